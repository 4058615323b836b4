import json
from pathlib import Path

import nbformat
import pytest

from finitedt.teaching import workbook
from finitedt.teaching.grading.manifests import read_manifest
from finitedt.teaching.lessons import LESSONS


def test_a_notebook_has_the_lessons_pictures_and_no_secret(group):
    group.assign(["007,<b>Ann</b> $x$", "s2,Bo"], "--solutions", lesson="01_risk")
    manifest = read_manifest(Path("hw"))
    assert len({student.variant for student in manifest.students}) == 2
    for student in manifest.students:
        issued, key = (Path(folder, f"{student.id}.ipynb") for folder in ("hw", "hw/solutions"))
        notebook = nbformat.read(issued, as_version=4)
        nbformat.validate(notebook)
        nbformat.validate(nbformat.read(key, as_version=4))
        assert manifest.salt not in issued.read_text() + key.read_text()
        assert f"\n\n    {student.id}  {student.name}\n" in notebook.cells[0].source
        outputs = [o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", ())]
        assert any("image/png" in data for data in outputs)
        for task in workbook("01_risk").values():
            code = json.dumps(task.exercise.code)[1:-1]
            assert code in key.read_text() and code not in issued.read_text()


@pytest.mark.parametrize("lesson", LESSONS)
def test_each_lesson_is_issued_with_the_students_variant_alone(group, lesson):
    group.assign(["s1"], lesson=lesson)
    [student], cells = read_manifest(Path("hw")).students, nbformat.read("hw/s1.ipynb", 4).cells
    [setup] = [c.source for c in cells if c.cell_type == "code" and "workbook(" in c.source]
    assert student.variant in setup and "solutions=False" in setup
    shown = [o.get("data", {}).get("text/markdown") for c in cells for o in c.get("outputs", ())]
    for task in workbook(lesson, student.variant).values():
        assert task._repr_markdown_() in shown


def test_own_exercises_travel_in_the_notebook_without_their_solutions(group):
    group.assign(["s1"])
    text, names = Path("hw/s1.ipynb").read_text(), {}
    assert not any(secret in text for secret in ("Carry the one", "Multiply", "sum([", "x + x"))
    Path("sums.py").unlink()
    for cell in json.loads(text)["cells"][1:]:
        exec(cell["source"], names)
    task = names["book"]["add"]
    assert task.fingerprint == read_manifest(Path("hw")).students[0].problems["add"]
    assert task.check(task.a + task.b) and "Count on" in task.hint().text
    assert "no worked solutions" in task.solution().text


def test_assigning_again_only_adds(group):
    group.assign(["s1", "s2", "s3"])
    Path("hw/s1.ipynb").write_text("annotated")
    before, students = group.files("hw"), read_manifest(Path("hw")).students
    Path("hw/s2.ipynb").unlink()
    output = group.assign(["s0", "s2", "s1"])
    after = group.files("hw")
    assert [path.name for path in before if after[path] != before[path]] == ["manifest.json"]
    assert after.keys() - before.keys() == {Path("hw/s0.ipynb")}
    assert read_manifest(Path("hw")).students[:3] == students
    assert "kept: 's3'" in output


def test_what_would_change_an_assignment_is_refused(group):
    group.assign(["007", "ab"])
    Path("hw/new.ipynb").write_text("mine")
    before = group.files("hw")
    assert "leading zeros" in group.assign(["7", "ab"], fails=True)
    assert "in case" in group.assign(["007", "AB"], fails=True)
    assert "in the way" in group.assign(["new"], fails=True)
    assert "already holds sums.py" in group.assign(["007"], lesson="01_risk", fails=True)
    Path("sums.py").write_text(Path("sums.py").read_text().replace("10**6", "10**5"))
    assert "differs from" in group.assign(["007"], fails=True)
    assert group.files("hw") == before


def test_collisions_are_reported(group):
    output = group.assign(["s1", "s2", "s3"])
    assert "collide in double" in output and "collide in add" not in output
    assert "every exercise" not in output
    Path("few.py").write_text(Path("sums.py").read_text().replace("10**6", "1"))
    output = group.run("assign", "few.py", "--roster", "roster.csv", "--out", "other")
    assert "every exercise" in output


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import itertools", "import (", "sums.py, line 3: SyntaxError"),
        ("draw.integer(1, 10**6)", "1 // 0", "sums.py, line 11: ZeroDivisionError"),
        ("draw.integer(1, 10**6)", "__import__('random').random()", "randomness from `draw`"),
        ("def add(", "def total(", "named 'total'"),
        ("{{b}}", "{{bb}}", "statement of add has {{bb}}, but its data are 'a', 'b'"),
        ("Count on.", "Count on from {{A}}.", "hint of add has {{A}}"),
        ("Carry the one", "Carry {{one}}", "solution of add has {{one}}"),
    ],
)
def test_a_fault_in_own_exercises_is_named_before_anything_is_written(group, old, new, cause):
    Path("sums.py").write_text(Path("sums.py").read_text().replace(old, new))
    assert cause in group.assign(["s1"], fails=True)
    assert not Path("hw").exists()
