"""An assignment as a student meets it in JupyterLab, and the mark that the saved file gets."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook

from finitedt.cli import main
from finitedt.teaching.grading.manifests import read_manifest

from jupyterlab_driver import Notebook

pytestmark = pytest.mark.course

EXERCISES = """
from finitedt.teaching import Wrong, exercise


def multiple(k):
    def verify(task, answer):
        if answer.number() != k * task.n:
            raise Wrong("That is another number.")
        return "That is it."

    words = {"title": f"Times {k}", "statement": f"What is {k} times `task.n`?", "hints": ["Add."]}
    data = lambda draw: {"n": draw.integer(2, 999)}
    return exercise(data, name=f"x{k}", solution="", code="", **words)(verify)


a, b, c, d, e, f = map(multiple, range(1, 7))
"""


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def homework(page, own_lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tables.py").write_text(EXERCISES)
    Path("roster.csv").write_text("id\ns1")
    command("assign", "tables.py", "--roster", "roster.csv", "--out", "hw")
    shutil.copy("hw/s1.ipynb", own_lab["root_dir"])
    page.goto(f"{own_lab['url']}lab/tree/s1.ipynb?token={own_lab['token']}")
    return Notebook(page, own_lab, "s1.ipynb", "belongs to")


def graded(homework):
    """Save and grade."""
    homework.save()
    command("grade", "hw", homework.path, "--start-again")
    [row] = csv.DictReader(Path("grades.csv").read_text("utf-8-sig").splitlines())
    return int(row["total"]), row["status"]


def mark(homework):
    """Likewise. The student's own check of the saved file must agree with the gradebook."""
    total, status = graded(homework)
    check = homework.run("book.check_saved()")
    check.get_by_text("as it was last saved").wait_for()
    assert f"{total} of 6 right" in check.inner_text()
    assert ("not checked as it stands" in check.inner_text()) == ("flagged" in status)
    return total, status


def progress(homework):
    return homework.run("book.progress()").get_by_text("of 6 right").inner_text()


def test_one_bad_cell_stops_nothing(homework):
    homework.answer("x1", "1 / 0", run=False)
    for k in range(2, 7):
        homework.answer(f"x{k}", f"{k} * x{k}.n", run=False)
    homework.run_all()
    homework.cell("book.progress()").get_by_text("5 of 6 right").wait_for()
    homework.cell("book.check_saved()").get_by_text("save now").wait_for()
    assert mark(homework) == (5, "graded; flagged: cell not checked")


def test_the_score_that_a_student_sees_is_the_mark(homework):
    homework.run_all()
    homework.cell("book.check_saved()").get_by_text("as it was last saved").wait_for()
    assert not homework.panel.get_by_text("NameError").count()
    for k in 1, 2, 3:
        homework.answer(f"x{k}", f"{k} * x{k}.n").get_by_text("Right.").wait_for()
    assert progress(homework) == "3 of 6 right"
    homework.answer("x2", "...").get_by_text("Not answered yet.").wait_for()
    homework.answer("x3", "3 * x3.n +").get_by_text("SyntaxError").wait_for()
    assert progress(homework) == "1 of 6 right"
    assert mark(homework) == (1, "graded; flagged: cell not checked")

    # After Run All, a hint is still that of the exercise whose name is used.
    hint = homework.answer("x3", "...; x1.hint(); task.hint()")
    hint.get_by_text("for “Times 1”").wait_for()
    hint.get_by_text("name 'task' is not defined").wait_for()


def test_answers_that_were_typed_and_not_run(homework):
    manifest = read_manifest(Path("hw"))
    book = manifest.book(manifest.students[0].variant)
    homework.run_all()
    homework.answer("x1", "0").get_by_text("Not yet.").wait_for()
    homework.answer("x1", book["x1"].n, run=False)
    homework.answer("x2", f"2 * {book['x2'].n}", run=False)
    assert mark(homework) == (2, "graded")

    homework.answer("x3", "x3.n").get_by_text("Not yet.").wait_for()
    homework.answer("x3", "3 * x3.n", run=False)
    assert mark(homework) == (2, "graded; flagged: cell not checked")
    homework.answer("x3", "3 * x3.n").get_by_text("Right.").wait_for()
    assert mark(homework) == (3, "graded")
    homework.answer("x4", "4 * x4.n", run=False)
    homework.menu("Edit", "Clear Outputs of All Cells")
    assert mark(homework) == (3, "graded; flagged: cell not checked")


def answer_five(homework):
    """By code that only a run can turn into an answer."""
    for k in range(1, 6):
        homework.answer(f"x{k}", f"{k} * x{k}.n", run=False)
    homework.finish_run_all()
    assert mark(homework) == (5, "graded")


def test_an_error_in_a_students_own_cell_stops_nothing(homework):
    homework.add_cell('book["x2"].check', "x2.hnit()")
    answer_five(homework)
    assert homework.panel.get_by_text("Right.", exact=True).count() == 5
    assert homework.panel.get_by_text("this task has no hnit").count()


def test_a_cell_that_cannot_run_in_a_fresh_kernel_keeps_its_answer(homework):
    answer_five(homework)
    homework.restart()
    homework.run('book["x3"].check').get_by_text("name 'book' is not defined").wait_for()
    assert graded(homework) == (5, "graded")
    homework.press_on("book = sheet(")
    homework.menu("Run", "Run All Above Selected Cell")
    homework.run("book = sheet(")
    assert progress(homework) == "5 of 6 right"
    assert mark(homework) == (5, "graded")


def rerun_under(homework, code):
    """Put a cell above all of ours, and run all the cells in a fresh kernel."""
    # A kernel drops only the cells that have reached it, so give the browser time to send them.
    homework.add_first_cell(f"import os, time; time.sleep(3); {code}")
    homework.restart()
    homework.run_all()


def test_an_error_above_the_first_cell_stops_nothing_in_a_fresh_kernel(homework):
    answer_five(homework)
    homework.answer("x6", "6 * x6.n", run=False)
    rerun_under(homework, "import pandsa")
    homework.cell("import pandsa").get_by_text("No module named").wait_for()
    homework.cell("book.check_saved()").get_by_text("as it was last saved").wait_for()
    assert graded(homework) == (6, "graded")
    assert homework.panel.get_by_text("Right.", exact=True).count() == 6
    assert progress(homework) == "6 of 6 right"
    assert mark(homework) == (6, "graded")


@pytest.mark.parametrize("is_user_install", [True])
def test_answers_outlive_an_error_that_stops_run_all(homework):
    answer_five(homework)
    rerun_under(homework, "import pandsa")
    homework.cell("import pandsa").get_by_text("No module named").wait_for()
    assert graded(homework) == (5, "graded")
    assert not homework.panel.get_by_text("Right.", exact=True).count()


def test_answers_outlive_a_fault_in_the_cell_that_makes_the_workbook(homework):
    answer_five(homework)
    homework.cell("book = sheet(").locator(".cm-line", has_text="import math").click()
    homework.page.keyboard.press("End")
    homework.page.keyboard.insert_text(", pandsa")
    homework.restart()
    for _ in range(2):
        homework.finish_run_all()
        assert not homework.panel.get_by_text("Right.", exact=True).count()
        assert graded(homework) == (5, "graded")


def test_answers_outlive_a_kernel_that_dies_above_the_first_cell(homework):
    answer_five(homework)
    rerun_under(homework, "os._exit(1)")
    homework.page.locator(".jp-Dialog .jp-mod-accept").click()
    assert not homework.panel.get_by_text("Right.", exact=True).count()
    assert graded(homework) == (5, "graded")


def test_trying_another_variant_costs_nothing(homework):
    answer_five(homework)
    homework.cell("book = sheet(").locator(".cm-line", has_text="variant=").click()
    for key in "End", "Shift+Home":
        homework.page.keyboard.press(key)
    homework.page.keyboard.insert_text("variant=7,")
    homework.answer("x1", "0", run=False)
    homework.answer("x2", "...", run=False)
    homework.finish_run_all()
    homework.cell("book.progress()").get_by_text("other numbers than the assignment").wait_for()
    assert progress(homework) == "5 of 6 right"
    assert graded(homework)[0] == 5
    assert "5 of 6 right" in homework.run("book.check_saved()").inner_text()


def test_saved_answers_outlive_clearing_the_outputs(homework):
    answer_five(homework)
    homework.restart()
    for _ in range(2):
        homework.menu("Edit", "Clear Outputs of All Cells")
        assert graded(homework) == (5, "graded")


def test_the_score_shown_after_clearing_the_outputs_is_the_mark(homework):
    answer_five(homework)
    homework.answer("x6", "6 * x6.n").get_by_text("Right.").wait_for()
    homework.menu("Edit", "Clear Outputs of All Cells")
    assert progress(homework) == "6 of 6 right"
    assert mark(homework) == (6, "graded")
    homework.answer("x1", "...").get_by_text("Not answered yet.").wait_for()
    homework.cell("book.progress()").get_by_text("5 of 6 right").wait_for()
    assert mark(homework) == (5, "graded")


def test_a_renamed_notebook_is_still_read(homework):
    manifest = read_manifest(Path("hw"))
    book = manifest.book(manifest.students[0].variant)
    answer_five(homework)
    homework.rename("ann.ipynb")
    homework.answer("x6", 6 * book["x6"].n, run=False)
    assert mark(homework) == (6, "graded")
    assert progress(homework) == "6 of 6 right"


def test_an_answer_can_be_changed_in_a_cell_that_was_moved_or_restored(homework):
    answer_five(homework)
    for name, keys in ("x1", "xv"), ("x2", "ddz"):
        homework.press_on(f'book["{name}"].check', *keys)
        homework.answer(name, "...").get_by_text("Not answered yet.").wait_for()
    assert progress(homework) == "3 of 6 right"
    assert mark(homework) == (3, "graded")


def test_an_answer_cell_that_became_markdown_counts_or_is_flagged(homework):
    answer_five(homework)
    homework.answer("x6", "6 * x6.n", run=False)
    for name in "x1", "x6":
        homework.press_on(f'book["{name}"].check', "m")
    assert mark(homework) == (5, "graded; flagged: cell not checked")
    assert "answer = 6 * x6.n" in Path("grades-feedback/s1.html").read_text("utf-8")


def test_a_proof_after_a_scratch_cell_is_found(page, own_lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("why.py").write_text(
        "from finitedt.teaching import written\nproof = written(title='Why', statement='Say.')"
    )
    Path("roster.csv").write_text("id\ns1")
    command("assign", "01_risk:count_rules", "why.py", "--roster", "roster.csv", "--out", "hw")
    page.goto(f"{own_lab['url']}lab/tree/hw/s1.ipynb?token={own_lab['token']}")
    notebook = Notebook(page, own_lab, "hw/s1.ipynb", "belongs to")
    notebook.add_cell('proof = book["proof"]', 'print(book["count_rules"].ages)')
    notebook.add_cell("].ages", "Toss a coin.", "m")
    notebook.finish_run_all()
    notebook.save()
    notebook.run("book.check_saved()").get_by_text("Toss a coin.").wait_for()
    shutil.copy(notebook.path, "s1.ipynb")
    command("grade", "hw", "s1.ipynb")
    assert "<p>Toss a coin.</p>" in Path("grades-written-proof.html").read_text("utf-8")


SLOW = """
import time
from finitedt.model.progress import DELAY, Progress
from finitedt.teaching import workbook

with Progress("Solving") as progress:
    while not progress.is_shown:
        time.sleep(DELAY)
    time.sleep(DELAY)
task = workbook("01_risk", versions={"crossing": 1})["crossing"]
task.require((["wait", "wait", "treat"], ["wait", "treat", "treat"]))
"""


def test_nbgrader_gives_the_point_after_a_slow_solve(tmp_path):
    pytest.importorskip("nbgrader")

    def nbgrader(*arguments):
        path = {"PATH": str(Path(sys.executable).parent), "HOME": str(tmp_path)}
        subprocess.run(
            [sys.executable, "-m", "nbgrader", *arguments], cwd=tmp_path, env=path, check=True
        )

    test = {"grade": True, "grade_id": "slow", "locked": True, "points": 1, "solution": False}
    cell = new_code_cell(SLOW, metadata={"nbgrader": {**test, "schema_version": 3}})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    (tmp_path / "source/hw").mkdir(parents=True)
    nbformat.write(
        new_notebook(cells=[cell], metadata={"kernelspec": kernel}), tmp_path / "source/hw/a.ipynb"
    )
    nbgrader("generate_assignment", "hw")
    shutil.copytree(tmp_path / "release/hw", tmp_path / "submitted/ann/hw")
    nbgrader("autograde", "hw")
    nbgrader("export")
    [row] = csv.DictReader((tmp_path / "grades.csv").read_text("utf-8").splitlines())
    assert float(row["score"]) == 1
