"""Classes that the earlier releases stored regrade with no mark lowered and no edit lost."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")

pytestmark = pytest.mark.slow


def totals(group):
    return {row["id"]: float(row["total"]) for row in group.rows()}


def imported(group):
    return {
        row["SIS User ID"]: row["Homework 1 (88231)"] for row in group.rows("grades-import.csv")
    }


@pytest.mark.parametrize("lost", [None, "grades-feedback", "grades-summary.html"])
@pytest.mark.parametrize("submissions", [None, "in"])
def test_an_edited_gradebook_of_the_first_release_is_taken_over(group, lost, submissions):
    shutil.unpack_archive(STORED / "format_1.zip")
    group.edit("007", total="1.5", comment="Très tard")
    group.edit("s2", add="1", total="2")
    group.edit("s5", add="0.5", total="0.5", note="On paper")
    expected = totals(group)
    Path("grades.csv").write_bytes(Path("grades.csv").read_bytes().replace(b"007,", b"7,"))
    if lost:
        shutil.move(lost, "elsewhere")
    for given in submissions, "in":
        group.grade(given)
        assert totals(group) == expected
    assert group.rows()[0]["adjustment"] == "-0.5" and group.rows()[4]["note"] == "On paper"
    assert "Très tard" in Path("grades-feedback/007.html").read_text("utf-8")


def test_its_pages_tell_a_mark_taken_away_from_one_not_yet_earned(group):
    shutil.unpack_archive(STORED / "format_1.zip")
    group.edit("s3", add="0")
    Path("in/s5.ipynb").write_bytes(group.notebook("s5", True))
    marks = group.grade()
    assert (marks["s3"], marks["s5"]) == ((1, "graded; set by hand: add"), (1, "graded"))


def test_its_marks_stay_until_a_file_is_chosen_or_grading_starts_again(group):
    shutil.unpack_archive(STORED / "format_1.zip")
    Path("late.ipynb").write_bytes(group.notebook("s3", True))
    marks = group.grade("late.ipynb")
    assert (marks["007"], marks["s3"]) == ((2, "graded"), (1, "graded"))
    assert group.grade("late.ipynb", "--start-again")["007"] == (0, "missing")


def test_it_may_be_edited_further_while_the_gradebook_is_a_workbook(group):
    shutil.unpack_archive(STORED / "format_1.zip")
    group.edit("s2", add="0.5")
    Path("late.ipynb").write_bytes(group.notebook("s5", True))
    group.run("grade", "hw", "late.ipynb", "--out", "grades.xlsx")
    group.edit("007", double="0")
    group.grade(None)
    assert totals(group) == {"007": 1, "s2": 1.5, "s3": 2, "s4": 2, "s5": 1, "s6": 0}


def test_another_assignments_gradebook_is_not_taken_over(group):
    shutil.unpack_archive(STORED / "format_1.zip")
    manifest = json.loads(Path("hw/manifest.json").read_bytes())
    Path("hw/manifest.json").write_text(json.dumps(manifest | {"salt": "another"}))
    before = group.files()
    assert "another --out" in group.run("grade", "hw", fails=True) and group.files() == before


@pytest.mark.parametrize("submissions", [None, "in"])
def test_a_class_of_the_second_release_keeps_its_marks(group, submissions):
    shutil.unpack_archive(STORED / "format_2.zip")
    # That release ignored the late file of s4.
    expected = totals(group) | {"s4": 2}
    for _ in range(2):
        group.grade(submissions)
        assert totals(group) == expected
    first = group.rows()[0]
    assert (first["comment"], first["adjustment (own)"]) == ("Très bien", "'-1 next time")
    # It kept neither the column's maximum nor --column, but its file named the column.
    assert imported(group) == {"s1": "100%", "s3": "70%", "s4": "40%", "s5": "80%", "s6": "60%"}


def test_its_import_waits_for_a_maximum_that_it_did_not_store(group):
    shutil.unpack_archive(STORED / "format_2.zip")
    # Google Classroom's export states the maximum in a row, which that release did not keep.
    manifest = json.loads(Path("hw/manifest.json").read_bytes())
    manifest["headings"] = ["Last Name", "First Name", "Email Address", manifest["title"]]
    Path("hw/manifest.json").write_text(json.dumps(manifest))
    group.grade(None)
    assert "--out-of" in group.output and not Path("grades-import.csv").exists()


def test_its_totals_compose_with_later_marks_and_count_nothing_twice(group):
    shutil.unpack_archive(STORED / "format_2.zip")
    group.edit("s2", proof="3")
    group.edit("s6", proof="2")
    group.run("assign", "--roster", "roster.csv", "--out", "hw")
    Path("late.ipynb").write_bytes(group.written("s1", "By contradiction.", True))
    assert "to mark: proof" in group.grade("late.ipynb")["s1"][1]
    assert imported(group) == {
        "": "100",
        "s2": "90",
        "s3": "70",
        "s4": "40",
        "s5": "80",
        "s6": "60",
    }
