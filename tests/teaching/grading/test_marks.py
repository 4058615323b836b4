"""No mark is lost: not by grading again, by an unrun cell, or by an edit to the gradebook."""

import json
import shutil
from pathlib import Path

import pytest

from finitedt.teaching.work.cells import PLACEHOLDER

RIGHT, MISSING = (1, "graded"), (0, "missing")
UNCHECKED = "flagged: cell not checked"


def feedback(id):
    return Path(f"grades-feedback/{id}.html").read_text(encoding="utf-8")


@pytest.fixture
def graded(group):
    group.assign(["007,Zoë", "s2", "s3"])
    group.hand_in({"007.ipynb": group.notebook("007", True), "s2.ipynb": group.notebook("s2", 0)})
    assert group.grade() == {"007": RIGHT, "s2": (0, "graded"), "s3": MISSING}
    shutil.rmtree("in")
    Path("late.ipynb").write_bytes(group.notebook("s3", True))
    return group


def test_grading_adds_to_what_was_graded(graded):
    page = feedback("007")
    Path("empty").mkdir()
    assert graded.grade("empty") == {"007": RIGHT, "s2": (0, "graded"), "s3": MISSING}
    for _ in range(2):
        assert graded.grade("late.ipynb") == {"007": RIGHT, "s2": (0, "graded"), "s3": RIGHT}
    assert feedback("007") == page
    Path("s2.ipynb").write_bytes(graded.notebook("s2", True))
    assert graded.grade("s2.ipynb")["s2"] == RIGHT
    assert graded.grade("late.ipynb", "--start-again") == {
        "007": MISSING,
        "s2": MISSING,
        "s3": RIGHT,
    }


def test_a_corrected_verifier_regrades_everyone(graded):
    source = Path("hw/sums.py")
    source.write_text(
        source.read_text("utf-8").replace("!= task.a + task.b", "not in (0, task.a + task.b)")
    )
    assert graded.grade("late.ipynb") == dict.fromkeys(["007", "s2", "s3"], RIGHT)


def test_a_later_damaged_file_or_a_classmates_copy_costs_nothing(graded):
    good = graded.notebook("007", True)
    graded.hand_in({"007.ipynb": good[:-99], "s3.ipynb": good})
    marks = graded.grade()
    assert marks["007"] == RIGHT and marks["s3"][0] == 0


def test_renaming_a_file_overrules_a_match(group):
    group.assign(["s1", "s2"])
    group.hand_in({"s2.ipynb": group.notebook("s1", True)})
    assert group.grade()["s1"][0] == 0
    Path("in/s2.ipynb").rename("in/s1.ipynb")
    assert group.grade() == {"s1": RIGHT, "s2": MISSING}


def test_a_mark_set_by_hand_survives_and_reaches_the_feedback(graded):
    graded.edit("s2", add="0.5", comment="=A slip of <b>sign</b>", extension="yes")
    for submissions, *options in [None], ["late.ipynb"], ["late.ipynb", "--start-again"]:
        assert graded.grade(submissions, *options)["s2"][0] == 0.5
        assert "0.5 of 2" in feedback("s2") and "=A slip of &lt;b&gt;sign" in feedback("s2")
        assert graded.rows()[1]["extension"] == "yes" and graded.rows()[1]["comment"][0] == "'"
        assert {r["id"]: r["sums"] for r in graded.rows("grades-import.csv")}["s2"] == "0.5"
    graded.edit("s2", add="")
    assert graded.grade(None)["s2"] == MISSING


def test_a_total_set_by_hand_stands_unless_it_is_just_the_sum(graded):
    graded.edit("007", total="0.75")
    graded.edit("s3", double="1", total="1")
    marks = graded.grade("late.ipynb")
    assert marks["007"] == (0.75, "graded; set by hand: adjustment")
    assert marks["s3"] == (2, "graded; set by hand: double")


def test_an_edit_reaches_a_gradebook_of_another_name(graded):
    graded.edit("s2", add="1")
    graded.run("grade", "hw", "--out", "final.csv")
    assert graded.rows("final.csv")[1]["total"] == "1"
    graded.edit("s2", "final.csv", add="0.25")
    assert graded.grade(None)["s2"][0] == 0.25


def test_a_stale_copy_saved_by_a_spreadsheet_undoes_nothing(graded):
    graded.edit("007", double="0.5")
    header, *lines = Path("grades.csv").read_text(encoding="utf-8").splitlines()
    graded.grade("late.ipynb")
    resaved = "\r\n".join([header.title(), *lines[::-1]]).replace(",", ";").replace("0.5", "0,75")
    Path("grades.csv").write_text(resaved.replace("007;", "7;"), encoding="utf-8-sig")
    marks = graded.grade(None)
    assert (marks["007"][0], marks["s3"]) == (1.75, RIGHT)


def test_a_copy_that_stayed_open_can_be_corrected(graded):
    copy = Path("grades.csv").read_bytes()
    for mark in "1", "0":
        Path("grades.csv").write_bytes(copy)
        graded.edit("s2", add=mark)
        assert graded.grade(None)["s2"][0] == int(mark)


@pytest.mark.slow
def test_a_second_markers_copy_undoes_nothing(graded):
    copy = Path("grades.csv").read_bytes()
    graded.edit("s2", add="0.5")
    graded.edit("007", adjustment="-1")
    before = graded.grade(None)
    Path("grades.csv").write_bytes(copy)
    graded.edit("s2", double="0.25")
    graded.edit("s3", add="1")
    second = Path("grades.csv").read_bytes()
    marks = graded.grade(None)
    assert (marks["007"], marks["s2"][0], marks["s3"][0]) == (before["007"], 0.75, 1)
    assert "before your changes for '007', 's2'" in graded.output

    # That copy stayed open, and one of its own edits is taken back.
    Path("grades.csv").write_bytes(second)
    graded.edit("s3", add="0")
    marks = graded.grade(None)
    assert (marks["s2"][0], marks["s3"][0]) == (0.75, 0) and "copy" not in graded.output


def test_a_typed_answer_counts_beside_other_cells(group):
    group.assign(["s1", "s2"])
    for id, earlier, other in ("s1", (), "add.check(4)"), ("s2", (0,), "pass"):
        task, notebook = group.task(id), json.loads(group.notebook(id, *earlier))
        sources = f'add = book["add"]\nanswer = {task.a + task.b}', other
        notebook["cells"] += [{"cell_type": "code", "source": source} for source in sources]
        group.hand_in({f"{id}.ipynb": json.dumps(notebook).encode()})
    assert group.grade() == {"s1": RIGHT, "s2": RIGHT}


def test_an_edit_that_cannot_be_kept_stops_grading(graded):
    graded.edit("s2", add="half")
    Path("grades.csv").write_bytes(Path("grades.csv").read_bytes() + b"s9,,,0.7\r\n")
    before = graded.files()
    message = graded.run("grade", "hw", fails=True)
    assert "'half'" in message and "'s9'" in message and graded.files() == before


@pytest.mark.parametrize(
    "code",
    [
        "answer = {total}",
        "a, b = {a}, {b}\nanswer = (2 * a + 2 * b) / 2  # the sum",
        "from fractions import Fraction\nanswer = Fraction(2 * {total}, 2)\nprint(answer)",
        'answer = "{total}"',
    ],
)
def test_a_right_answer_typed_as_plain_data_needs_no_run(group, code):
    group.assign(["s1", "s2"])
    for id, earlier in ("s1", ()), ("s2", (0,)):
        task = group.task(id)
        typed = code.format(a=task.a, b=task.b, total=task.a + task.b)
        group.hand_in({f"{id}.ipynb": group.typed(id, group.notebook(id, *earlier), add=typed)})
    assert group.grade() == {"s1": RIGHT, "s2": RIGHT}


@pytest.mark.parametrize(
    "code",
    [
        "answer = add.a + add.b",
        "answer = 0",
        "answer = (",
        "answer = {total}\nanswer += 1",
        "x = [{total}]\ny = x\ny.append(1)\nanswer = x",
        "answer = open('ran', 'w')",
        "answer = 9 ** 9 ** 9 ** 9",
        "answer = [0] * 10**12",
        "answer = " + "-" * 5000 + "1",
        "a = (1, 1)\n" + "a = (a, a)\n" * 99 + "answer = {{a}}",
    ],
    ids=lambda code: code[:20],
)
def test_any_other_unchecked_cell_is_flagged_to_both(group, code):
    group.assign(["s1"])
    task = group.task("s1")
    group.hand_in({"s1.ipynb": group.typed("s1", add=code.format(total=task.a + task.b))})
    total, status = group.grade()["s1"]
    assert total == 0 and status.endswith(UNCHECKED) and not Path("ran").exists()
    assert "had not been checked" in feedback("s1")
    assert "not checked as it stands: add" in Path("grades-summary.html").read_text("utf-8")


def test_an_unrun_edit_never_lowers_a_checked_answer(group):
    group.assign(["s1"])
    edits = {"add": "answer = 0", "double": "answer = [2]"}
    group.hand_in({"s1.ipynb": group.typed("s1", group.notebook("s1", True), **edits)})
    assert group.grade() == {"s1": (1, f"graded; {UNCHECKED}")}


def test_written_answers_are_shown_on_one_page_and_marked_by_hand(group):
    Path("why.py").write_text(
        "from finitedt.teaching import written\n"
        "proof = written(title='Why?', statement='Prove $a < b$.', solution='It is plain to see.')"
    )
    group.assign(["s1", "s2", "s3"], "--solutions", lesson="why.py=4 sums.py:add")
    assert "plain to see" not in Path("hw/s1.ipynb").read_text("utf-8")
    assert "plain to see" in Path("hw/solutions/s1.ipynb").read_text("utf-8")
    for id, text in ("s1", "By <i>induction</i>."), ("s2", "First,"), ("s3", PLACEHOLDER):
        notebook = json.loads(group.notebook(id, True).replace(PLACEHOLDER.encode(), text.encode()))
        if id == "s2":
            place = [cell.get("source") for cell in notebook["cells"]].index(text)
            notebook["cells"].insert(place + 1, {"cell_type": "markdown", "source": ["second."]})
        group.hand_in({f"{id}.ipynb": json.dumps(notebook).encode()})
    waiting = 1, "graded; to mark: proof"
    assert group.grade() == {"s1": waiting, "s2": waiting, "s3": RIGHT}
    page = Path("grades-written-proof.html").read_text("utf-8")
    for text in (
        "&lt;i&gt;induction",
        "First,</p>\n<p>second.<",
        "plain to see",
        "No answer from s3",
        "<svg",
    ):
        assert text in page
    assert "plain to see" not in feedback("s1")
    Path("s3.ipynb").write_bytes(
        Path("in/s3.ipynb").read_bytes().replace(PLACEHOLDER.encode(), b"So.")
    )
    assert group.grade("s3.ipynb")["s3"] == group.grade()["s3"] == waiting
    group.edit("s1", proof="3", comment="State the base case.")
    assert group.grade(None)["s1"] == (4, "graded; set by hand: proof")
    assert "3 of 4" in feedback("s1") and "base case" in feedback("s1")


def test_feedback_shows_the_problem_and_the_answer_as_tables(group):
    group.assign(["CS/1"], lesson="01_risk:dominate")
    answer = "answer = {'low': 'treat', 'middle': 'treat', 'high': 'treat'}"
    group.hand_in({"a.ipynb": group.typed("CS%2F1", dominate=answer)})
    group.grade()
    page = feedback("CS%2F1")
    assert ">middle</th>" in page and "<th><span>middle</span></th>" in page
    assert 'href="grades-feedback/CS%252F1.html"' in Path("grades-summary.html").read_text("utf-8")
