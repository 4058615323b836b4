"""Coming back to the course: the scores, where to go on, and newer lessons."""

import json

import pytest
from click.testing import CliRunner

from finitedt.cli import main
from finitedt.teaching import course_progress, workbook
from finitedt.teaching.checking.records import MIME_TYPE
from finitedt.teaching.course.lessons import source


def course(folder, *options):
    return CliRunner().invoke(main, ["course", str(folder), "--no-launch", *options]).output


def edit(path, change):
    notebook = json.loads(path.read_bytes())
    change(notebook)
    path.write_text(json.dumps(notebook), encoding="utf-8")


def answer(folder, lesson, names, versions=None):
    """Store the worked answers in the learner's copy, as running their cells would."""
    outputs = []
    for name in names:
        variables = {"task": (task := workbook(lesson, versions=versions)[name])}
        exec(task.exercise.code, variables)
        outputs.append({"data": {MIME_TYPE: task.record(variables["answer"])}})
    cell = {"cell_type": "code", "source": "", "outputs": outputs}
    edit(folder / f"{lesson}.ipynb", lambda notebook: notebook["cells"].append(cell))


@pytest.fixture
def folder(tmp_path):
    assert "Begin with 1. Risk" in course(tmp_path)
    return tmp_path


def test_the_command_and_the_start_page_show_the_scores(folder):
    assert (folder / "00_start.ipynb").read_bytes() == source("00_start").read_bytes()
    note = {"cell_type": "markdown", "metadata": {}, "source": "my notes"}
    edit(folder / "00_start.ipynb", lambda notebook: notebook["cells"].append(note))
    answer(folder, "01_risk", ["count_rules", "dominate"])
    score = f"2 of {len(workbook('01_risk'))}"
    for text in course(folder), (folder / "00_start.ipynb").read_text(encoding="utf-8"):
        assert score in text and "Go on with" in text and "newer version" not in text
    assert json.loads((folder / "00_start.ipynb").read_bytes())["cells"][-1] == note


def test_the_start_pages_exercise_counts_for_the_first_lesson(folder):
    answer(folder, "01_risk", ["count_rules"])
    (folder / "01_risk.ipynb").replace(folder / "00_start.ipynb")
    assert [own.right for own in course_progress(folder).standings[:2]] == [1, 0]


def test_after_a_finished_lesson_comes_the_next(folder):
    answer(folder, "01_risk", ["count_rules"])
    answer(folder, "02_risk_set", list(workbook("02_risk_set")))
    assert course_progress(folder).next.lesson == "03_bayes"


@pytest.mark.slow
def test_a_newer_lesson_is_announced_and_no_work_is_lost(folder):
    answer(folder, "01_risk", ["crossing"], versions={"crossing": 1})
    for count in 1, 2:
        edit(folder / "01_risk.ipynb", lambda notebook: notebook["metadata"].pop("finitedt"))
        mine = (folder / "01_risk.ipynb").read_bytes()
        assert "newer version of lesson 1." in course(folder)
        assert (folder / "01_risk.ipynb").read_bytes() == mine
        assert "newer version" not in course(folder, "--update")
        assert (folder / "01_risk.ipynb").read_bytes() == source("01_risk").read_bytes()
        kept = [path.read_bytes() for path in (folder / "earlier").iterdir()]
        assert len(kept) == count and mine in kept
        assert course_progress(folder).standings[0].right == 1


def test_a_damaged_notebook_is_named_and_left_alone(folder):
    (folder / "02_risk_set.ipynb").write_text("{")
    assert "cannot be read" in course(folder, "--update")
    assert (folder / "02_risk_set.ipynb").read_text("utf-8") == "{"
