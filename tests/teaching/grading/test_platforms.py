"""The platforms' own files: rosters, names of submissions, imports and the autograder."""

import csv
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from finitedt.teaching.grading.manifests import read_manifest

ROSTERS = Path(__file__).with_name("rosters")
NUMBERS = ["900112233", "900112301", "900110045"]
EMAILS = ["alee7@example.edu", "zmuller@example.edu", "pobrien@example.edu"]


def assign(group, roster, *options):
    path = str(ROSTERS / f"{roster}.csv")
    return group.run("assign", "sums.py", "--roster", path, "--out", "hw", *options)


@pytest.mark.parametrize(
    ("roster", "ids", "skipped", "header", "row"),
    [
        (
            "canvas_gradebook", NUMBERS, ["Manual Posting", "Points Possible", "Student, Test"],
            "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (88231)",
            "O'Brien, Pat,40915,900110045,pobrien,STAT 410 002,3",
        ),
        (
            "blackboard_gradecenter", NUMBERS, [],
            "Last Name,First Name,Username,Student ID,Homework 1 [Total Pts: 6 Score] |664001",
            "O'Brien,Pat,pobrien,900110045,3",
        ),
        (
            "brightspace_grades", NUMBERS, [],
            "OrgDefinedId,Username,"
            "Homework 1 Points Grade <Numeric MaxPoints:6>,End-of-Line Indicator",
            "#900110045,#pobrien,3,#",
        ),
        (
            "moodle_grading_worksheet", EMAILS, [],
            "Identifier,Full name,Email address,Grade,Maximum grade,Grade can be changed,"
            "Last modified (submission),Last modified (grade)",
            "Participant 7733,Pat O'Brien,pobrien@example.edu,3,6.00,Yes,-,-",
        ),
        (
            "moodle_participants", NUMBERS, [],
            "First name,Last name,ID number,Email address,Homework 1",
            "Pat,O'Brien,900110045,pobrien@example.edu,1",
        ),
        (
            "moodle_participants_default", EMAILS, [],
            "First name,Last name,Email address,Homework 1", "Pat,O'Brien,pobrien@example.edu,1",
        ),
        (
            "classroom_grades", EMAILS, ["Date", "Points"],
            "Last Name,First Name,Email Address,Homework 1", "O'Brien,Pat,pobrien@example.edu,3",
        ),
        (
            "gradescope_roster", NUMBERS, ["Ruth Okafor"],
            "First Name,Last Name,SID,Email,Homework 1",
            "Pat,O'Brien,900110045,pobrien@example.edu,1",
        ),
    ],
)  # fmt: skip
def test_from_the_roster_to_the_import(group, roster, ids, skipped, header, row):
    output = assign(group, roster, "--title", "Homework 1")
    assert output.count("Skipped") == len(skipped) and all(name in output for name in skipped)
    group.hand_in({"homework.ipynb": group.notebook(ids[2], True)})
    assert list(group.grade()) == ids and "Pat" in group.rows()[2]["name"]
    with open("grades-import.csv", encoding="utf-8", newline="") as file:
        lines = [",".join(cells) for cells in csv.reader(file)]
    assert (lines[0], lines[-1]) == (header, row)
    assert ("maximum of 6." in group.output) == (",3" in row)


def test_another_assignments_column_is_never_filled(group):
    assign(group, "canvas_gradebook")
    group.grade(None)
    assert group.rows("grades-import.csv")[0]["sums"] == "2" and "a new column" in group.output
    group.grade(None, "--column", "homework 1")
    assert "Homework 1 (88231)" in group.rows("grades-import.csv")[0]


def test_a_later_export_with_other_ids_adds_nobody_twice(group):
    assign(group, "moodle_participants_default")
    assert "0 new notebooks" in assign(group, "brightspace_grades")
    group.hand_in({"hw.ipynb": group.notebook(EMAILS[0], True)})
    group.grade()
    assert [row["id"] for row in group.rows()] == EMAILS
    assert group.rows("grades-import.csv")[0]["OrgDefinedId"] == "#900112233"


def test_a_gap_in_one_column_of_ids_chooses_another(group):
    text = (ROSTERS / "blackboard_gradecenter.csv").read_text(encoding="utf-8")
    preview = '"Okafor_PreviewUser","Ruth","ro_previewuser","","","Yes",""\n'
    Path("roster.csv").write_text(text.replace("900112301", "") + preview, encoding="utf-8")
    group.run("assign", "sums.py", "--roster", "roster.csv", "--out", "hw")
    assert list(group.grade(None)) == ["alee7", "zmuller", "pobrien"]


@pytest.mark.parametrize(
    ("roster", "name"),
    [
        ("canvas_gradebook", "obrienpat_40915_5512001_900112233.ipynb"),
        ("canvas_gradebook", "obrienp_40915_5512001_900112233.ipynb"),
        ("moodle_participants", "Pat OBrien_7733_assignsubmission_file/900112233.ipynb"),
        ("blackboard_gradecenter", "Ann Lee_pobrien_attempt_2026-09-29-10-00-01_900112233.ipynb"),
        ("brightspace_grades", "183344-90211 - Pat O'Brien - Sep 29, 2026 901 AM/900112233.ipynb"),
    ],
)  # fmt: skip
def test_the_platforms_name_says_who_handed_a_file_in(group, roster, name):
    assign(group, roster)
    ann, _, pat = NUMBERS
    group.hand_in({name: group.notebook(ann, True)})
    assert group.grade()[pat] == (0, "wrong notebook; flagged: classmate's notebook")
    group.hand_in({name: group.notebook(pat, True)})
    assert group.grade()[pat] == (1, "graded")


def test_a_platforms_own_number_is_not_a_roster_id(group):
    group.assign(["1001,Ann Lee", "1002,Bo Chen"])
    group.hand_in({"Ann Lee_1002_assignsubmission_file/1001.ipynb": group.notebook("1001", True)})
    assert group.grade() == {"1001": (1, "graded"), "1002": (0, "missing")}


def test_a_short_list_of_newcomers_keeps_the_platforms_layout(group):
    assign(group, "canvas_gradebook")
    group.assign(["900119999,Cy Orr"])
    group.hand_in({f"{id}.ipynb": group.notebook(id) for id in [*NUMBERS, "900119999"]})
    group.grade()
    rows = group.rows("grades-import.csv")[1:]
    assert [row["SIS User ID"] for row in rows] == [*NUMBERS, "900119999"]
    assert rows[-1]["Student"] == "Cy Orr"


def test_receipts_late_files_and_second_attempts(group):
    assign(group, "canvas_gradebook")
    ann, zoe, pat = NUMBERS
    second, first = group.notebook(ann, True), group.notebook(ann, 0)
    group.hand_in({
        f"183344-90211 - Ann Lee - Sep 30, 2026 101 PM/{ann}.ipynb": first,
        f"183344-90211 - Ann Lee - Sep 30, 2026 1101 PM/{ann}.ipynb": second,
        "index.html": b"<html>",
        f"müllerzoë_LATE_41388_5512007_{zoe}-1.ipynb": group.notebook(zoe, True),
        "Homework 1_pobrien_attempt_2026-09-29-10-00-01.txt": b"Name: Pat O'Brien",
    })  # fmt: skip
    assert group.grade() == {
        ann: (1, "graded; flagged: two files"),
        zoe: (1, "graded; flagged: late"),
        pat: (0, "missing"),
    }
    assert "nobody" not in group.output


@pytest.mark.slow
def test_a_later_attempt_whose_cells_did_not_run_lowers_no_mark(group):
    assign(group, "brightspace_grades")
    ann = NUMBERS[0]
    attempt = "183344-90211 - Ann Lee - Sep {}, 2026 101 PM/hw.ipynb".format
    unrun = group.typed(ann, group.notebook(ann, 0), double="def answer(x):\n    return 2 * x")
    group.hand_in({attempt(28): group.notebook(ann, True), attempt(29): unrun})
    assert group.grade()[ann][0] == 1
    group.hand_in({attempt(30): group.notebook(ann, 0)})
    assert group.grade()[ann][0] == 0


def results(group, *emails):
    users = [{"email": email, "id": 1, "name": "A name"} for email in emails]
    Path("submission_metadata.json").write_text(json.dumps({"users": users}))
    group.run("grade", "hw", "in", "--gradescope")
    return json.loads(Path("results.json").read_text("utf-8"))


def test_gradescope_marks_the_student_who_it_says_submitted(group):
    assign(group, "gradescope_roster")
    group.hand_in({"homework.ipynb": group.notebook(NUMBERS[0], True)})
    report = results(group)
    assert report["score"] == 1 and report["test_output_format"] == "text"
    assert [(t["name"], t["score"], t["max_score"], t["status"]) for t in report["tests"]] == [
        ("Add", 1, 1, "passed"),
        ("Double", 0, 1, "failed"),
    ]
    assert results(group, EMAILS[0].title()) == results(group, "rokafor@example.edu") == report
    causes = {"classmate": EMAILS[1:2], "match nobody": ["cy@example.org"], "group": EMAILS[:2]}
    for cause, emails in causes.items():
        report = results(group, *emails)
        assert report["score"] == 0 and cause in report["output"]
    assert not Path("grades.csv").exists()


def test_gradescope_marks_an_instructors_answer_key(group):
    group.assign(["s1"], "--solutions")
    Path("hw/solutions/s1.ipynb").replace("hw/s1.ipynb")
    group.hand_in({"key.ipynb": group.notebook("s1", True)})
    assert results(group, "instructor@example.org")["score"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="the scripts are for Linux")
@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs its scripts on Linux")
def test_the_autograder_runs_the_finitedt_inside_it(group):
    group.assign(["s1"], lesson="sums.py=2.5 01_risk:crossing")
    assert "6 autograder points" in group.run("gradescope", "hw")
    assert "in the way" in group.run("gradescope", "hw", "--out", "roster.csv", fails=True)
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("root/source")
        assert archive.getinfo("setup.sh").external_attr >> 16 & 0o111
    assert read_manifest(Path("root/source")) == read_manifest(Path("hw"))
    assert "cvxpy" in Path("root/source/requirements.txt").read_text("utf-8")
    with open("root/source/packages/finitedt/__init__.py", "a") as package:
        package.write("open('inside', 'w').close()")
    # This interpreter stands in for the environment that setup.sh makes.
    Path("root/venv").symlink_to(sys.prefix)
    group.hand_in({"s1.ipynb": group.notebook("s1", True)})
    Path("in").rename("root/submission")
    root = os.environ | {"AUTOGRADER_ROOT": str(Path("root").resolve())}
    subprocess.run(["bash", "root/source/run_autograder"], env=root, check=True)
    assert json.loads(Path("root/results/results.json").read_text("utf-8"))["score"] == 2.5
    assert Path("inside").exists()
