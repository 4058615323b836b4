"""The import file does no harm to the platform's gradebook."""

import csv
import json
import re
import zipfile
from pathlib import Path

import pytest

from finitedt.teaching.grading.manifests import read_manifest

ROSTERS = Path(__file__).with_name("rosters")
ANN, ZOE, PAT = "900112233", "900112301", "900110045"


def sample(name):
    return (ROSTERS / f"{name}.csv").read_text("utf-8-sig")


def assign(group, text, lesson="sums.py"):
    Path("export.csv").write_text(text, encoding="utf-8")
    options = "--roster", "export.csv", "--out", "hw", "--title", "Homework 1"
    group.run("assign", *lesson.split(), *options)
    return [student.id for student in read_manifest(Path("hw")).students]


def marks(group, heading="Homework 1", who="SIS User ID"):
    rows = group.rows("grades-import.csv")
    [column] = [name for name in rows[0] if name.startswith(heading)]
    return {row[who]: row[column] for row in rows if row[who]}


@pytest.mark.parametrize(
    ("roster", "old", "new", "third", "whole"),
    [
        ("canvas_gradebook", "6.00", "100.00", "33.33", "100"),
        ("canvas_gradebook", "6.00", '"1,000.00"', "333.33", "1000"),
        ("canvas_gradebook", "6.00", '"7,50"', "2.5", "7.5"),
        ("canvas_gradebook", "6.00", "0.00", "1", "3"),
        ("blackboard_gradecenter", "Pts: 6", "Pts: 20", "6.67", "20"),
        ("blackboard_gradecenter", "6 Score", "20 Percentage", "33.33", "100"),
        (
            "brightspace_grades",
            "MaxPoints:6",
            "maxpoints:1.5 Weight:10 Category:Week 2",
            "0.5",
            "1.5",
        ),
    ],
)
def test_marks_are_scaled_to_the_columns_maximum(group, roster, old, new, third, whole):
    assign(group, sample(roster).replace(old, new), "sums.py:add=3")
    group.hand_in({f"{id}.ipynb": group.notebook(id, True) for id in (ANN, PAT)})
    group.grade()
    group.edit(ANN, add="1")
    group.grade(None)
    who = next(c for c in group.rows("grades-import.csv")[0] if re.search("..ID|Id", c))
    assert list(marks(group, who=who).values()) == [third, whole]
    assert ("no maximum" if new == "0.00" else f"maximum of {whole}.") in group.output


@pytest.mark.slow
def test_canvas_gets_percentages_for_a_column_that_is_newer_than_the_export(group):
    assign(group, sample("canvas_gradebook").replace("Homework 1", "Quiz"))
    group.hand_in({f"{ANN}.ipynb": group.notebook(ANN, True)})
    group.grade()
    assert marks(group) == {ANN: "50%"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("roster", "old", "new"),
    [
        ("brightspace_grades", "Homework 1", "Quiz"),
        ("brightspace_grades", " <Numeric MaxPoints:6>", ""),
        ("blackboard_gradecenter", "[Total Pts: 6 Score] ", ""),
    ],
)
def test_no_marks_go_into_a_column_whose_maximum_is_not_known(group, roster, old, new):
    assign(group, sample(roster).replace(old, new))
    group.hand_in({"18-90 - Ann Lee - Sep 29, 2026 1001 AM/hw.ipynb": group.notebook(ANN, True)})
    group.grade()
    assert "--out-of" in group.output and not Path("grades-import.csv").exists()
    for options in ("--out-of", "30"), ():
        group.grade(None, *options)
        assert list(marks(group, who="Username").values()) == ["15"]
    group.grade(None, "--column", "Another")
    assert "of 30" not in group.output


@pytest.mark.slow
def test_code_that_was_saved_with_no_outputs_is_no_mark_of_zero(group):
    assign(group, sample("canvas_gradebook"))
    group.hand_in({f"{ANN}.ipynb": group.typed(ANN, add="answer = add.a + add.b")})
    group.grade()
    assert marks(group) == {} and "saved no check of any" in group.output
    group.edit(ANN, adjustment="0")
    group.grade(None)
    assert marks(group) == {ANN: "0"}


def test_a_student_with_no_mark_has_no_row(group):
    assign(group, sample("canvas_gradebook").replace("002,,", "002,85,", 1))
    group.hand_in({f"{ANN}.ipynb": group.notebook(ANN), f"{ZOE}.pdf": b"%PDF"})
    group.grade()
    group.edit(PAT, adjustment="-1")
    group.grade(None)
    assert marks(group) == {ANN: "0"} and f"import: '{ZOE}', '{PAT}'" in group.output
    group.edit(ZOE, adjustment="0")
    group.edit(PAT, total="1.5", adjustment="")
    group.grade(None)
    assert marks(group) == {ANN: "0", ZOE: "0", PAT: "4.5"}


def test_an_excusal_on_the_platform_stands_until_an_export_lacks_it(group):
    assign(group, sample("canvas_gradebook").replace("001,,", "001,EX,", 2))
    group.hand_in({f"{ANN}.ipynb": group.notebook(ANN, True)})
    group.grade()
    assert marks(group) == {} and "excused on the platform" in group.output
    assign(group, sample("canvas_gradebook"))
    group.grade(None)
    assert marks(group) == {ANN: "3"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("roster", "old", "new", "heading"),
    [
        ("canvas_gradebook", "001,,", "001,{},", "Homework 1"),
        ("blackboard_gradecenter", '"Yes",""', '"Yes","{}"', "Homework 1"),
        ("brightspace_grades", "edu,,", "edu,{},", "Homework 1"),
        ("moodle_grading_worksheet", ",,6.00", ',"{}",6.00', "Grade"),
    ],
)
def test_a_mark_entered_on_the_platform_is_not_lowered(group, roster, old, new, heading):
    def export(*entered):
        text = sample(roster)
        for mark in entered:
            text = text.replace(old, new.format(mark), 1)
        return assign(group, text)

    def imported():
        rows = group.rows("grades-import.csv")[-2:]
        column = next(name for name in rows[0] if name.startswith(heading))
        return [row[column] for row in rows if "Points Possible" not in str(row.values())]

    ann, zoe, _ = export()
    group.hand_in({"a.ipynb": group.notebook(ann), "z.ipynb": group.notebook(zoe, True)})
    group.grade()
    assert imported() == ["0", "3"] and group.output.count("assign again") == 1

    # Ann's work was marked on paper, and Zoë's mark was lowered on the platform.
    export("5.50", "1.00")
    group.grade(None)
    assert imported() == ["3"]
    assert f"'{ann}', with a higher mark" in group.output
    assert f"platform's own mark for '{zoe}'" in group.output

    # Zoë's mark is now the one that we gave, so it is ours to correct.
    export("5.50", "3.00")
    group.edit(ann, adjustment="0")
    group.edit(zoe, add="0.5")
    group.grade(None)
    assert imported() == ["0", "1.5"] and f"platform's own mark for '{ann}'." in group.output


@pytest.mark.slow
def test_a_list_of_newcomers_lifts_no_excusal(group):
    assign(group, sample("canvas_gradebook").replace("001,,", "001,EX,", 1))
    group.assign([f"{ANN},Ann Lee", "s9,Cy Orr"])
    group.hand_in({f"{ANN}.ipynb": group.notebook(ANN, True)})
    group.grade()
    assert marks(group) == {} and "excused on the platform" in group.output


@pytest.mark.slow
def test_the_exports_marks_are_not_sent_to_gradescope(group):
    assign(group, sample("canvas_gradebook").replace("001,,", "001,5.25,", 1))
    group.run("gradescope", "hw", "--out", "a.zip")
    assert b"5.25" in Path("hw/manifest.json").read_bytes()
    assert b"5.25" not in zipfile.Path("a.zip", "manifest.json").read_bytes()


@pytest.mark.parametrize("cell", [{"total": "ex"}, {"status": "Excused"}, {"adjustment": "EX"}])
def test_a_student_can_be_excused_in_the_gradebook(group, cell):
    assign(group, sample("canvas_gradebook"))
    group.hand_in({f"{ANN}.ipynb": group.notebook(ANN, True)})
    group.grade()
    group.edit(ANN, **cell)
    for _ in range(2):
        assert group.grade(None)[ANN][0] == "EX" and marks(group) == {ANN: "EX"}
    assign(group, sample("blackboard_gradecenter"))
    group.grade(None)
    assert group.rows("grades-import.csv") == [] and "on the platform too" in group.output
    group.edit(ANN, **dict.fromkeys(cell, ""))
    assert group.grade(None)[ANN] == (1, "graded")


def test_the_column_is_remembered_and_never_guessed(group):
    text = sample("canvas_gradebook").replace("Current Score", "Homework 1 (88232)")
    assign(group, text.replace("Final Score", "Sheet A (7)").replace("(read only)", "10"))
    group.hand_in({f"{ANN}.ipynb": group.notebook(ANN, True)})
    group.grade()
    assert "--column" in group.output and not Path("grades-import.csv").exists()
    for options in ("--column", "sheet a"), (), ("--start-again",):
        group.grade("in", *options)
        assert marks(group, "Sheet A (7)") == {ANN: "5"}
    group.grade(None, "--column", "Homework 1 (88231)")
    assert marks(group, "Homework 1 (88231)") == {ANN: "3"}


@pytest.mark.slow
def test_a_row_that_the_platform_cannot_place_is_left_out(group):
    assign(group, sample("blackboard_gradecenter"))
    group.assign(["s9,Cy Orr"])
    group.hand_in({f"{id}.ipynb": group.notebook(id, True) for id in (ANN, "s9")})
    group.grade()
    assert marks(group, who="Username") == {"alee7": "3"} and "another roster" in group.output


# The layouts follow Moodle's source. The translations are only like Moodle's own.
WORKSHEETS = {
    "German": (sample("moodle_worksheet_german"), "Bewertung", "Zuletzt geändert (Bewertung)", "1"),
    "French, with groups and grades": (
        "Identifiant,Nom complet,Numéro d’identification,Adresse de courriel,Statut,Groupe,Note,"
        "Note maximale,La note peut être modifiée,Dernière modification (travail remis),"
        "Texte en ligne,Dernière modification (note),Feedback par commentaires\n"
        'Participant7731,Anna Berg,21001,anna@example.org,Remis,,"2,00","5,00",Oui,'
        '"lundi 5 octobre 2026, 10:01",Voici,"mardi 6 octobre 2026, 09:00",Bien\n'
        'Participant7732,Jan Vogt,21002,jan@example.org,Remis,,"2,00","5,00",Oui,-,,-,\n',
        "Note",
        "Dernière modification (note)",
        "2,5",
    ),
    "Japanese, with due dates and no emails": (
        "識別子,フルネーム,ステータス,開始日時,終了日時,評点,最大評点,評点変更可,"
        "最終更新日時 (評定)\n"
        "参加者7731,Anna Berg,提出なし,-,2026年 10月 5日(月曜日) 00:00,,100.000,はい,-\n"
        "参加者7732,Jan Vogt,提出なし,-,2026年 10月 5日(月曜日) 00:00,,100.000,はい,-\n",
        "評点",
        "最終更新日時 (評定)",
        "50",
    ),
}


@pytest.mark.parametrize("language", WORKSHEETS)
def test_a_worksheet_works_in_any_language(group, language):
    text, grade, date, half = WORKSHEETS[language]
    anna, jan = assign(group, text)
    notebook = group.notebook(anna, True)
    folders = "Anna Berg_7731_assignsubmission_file", "Jan Vogt_7732_assignsubmission_file"
    group.hand_in({f"{folder}/hw.ipynb": notebook for folder in folders})
    assert group.grade()[jan] == (0, "wrong notebook; flagged: classmate's notebook")
    ours = group.rows()[0]
    assert (ours["name"], ours["email"]) == ("Anna Berg", "anna@example.org" * ("@" in text))
    # Moodle needs these three under its own headings.
    [row], theirs = group.rows("grades-import.csv"), next(csv.DictReader(text.splitlines()))
    identifier = next(iter(theirs))
    assert (row[identifier], row[grade], row[date]) == (theirs[identifier], half, theirs[date])
    assert 'tick "Allow updating records' in group.output and "another" not in group.output


def test_a_worksheet_that_does_not_say_where_its_grades_are_asks_for_the_column(group):
    anna, _ = assign(group, sample("moodle_worksheet_german").replace('"2,00"', "unbekannt"))
    group.hand_in({"hw.ipynb": group.notebook(anna, True)})
    group.grade()
    assert "--column with one of" in group.output and not Path("grades-import.csv").exists()
    group.grade(None, "--column", "Bewertung")
    assert "--out-of" in group.output and not Path("grades-import.csv").exists()
    group.grade(None, "--out-of", "15")
    assert group.rows("grades-import.csv")[0]["Bewertung"] == "7.5"


@pytest.mark.slow
@pytest.mark.parametrize("identifier", [r"uczestnik \1", r"学员\1", r"\1. résztvevő"])
def test_a_participants_number_tells_namesakes_apart_in_any_language(group, identifier):
    text = re.sub(r"Teilnehmer/in(\d+)", identifier, sample("moodle_worksheet_german"))
    anna, other = assign(group, text.replace("Jan Vogt", "Anna Berg"))
    group.hand_in({"Anna Berg_7732_assignsubmission_file/hw.ipynb": group.notebook(anna, True)})
    marks = group.grade()
    assert marks[anna][0] == 0 and marks[other][1].startswith("wrong notebook")
    assert "Bewertung" in Path("grades-import.csv").read_text("utf-8")


@pytest.mark.slow
def test_what_moodle_would_skip_is_capped_or_named(group):
    anna, _ = assign(group, sample("moodle_worksheet_german"))
    group.hand_in({"Anna Berg_9001_assignsubmission_file/hw.ipynb": group.notebook(anna, True)})
    group.grade()
    group.edit(anna, adjustment="5")
    group.grade(None)
    assert group.rows("grades-import.csv")[0]["Bewertung"] == "2"
    assert "another assignment's worksheet" in group.output


@pytest.mark.slow
def test_a_worksheet_that_format_2_misread_can_be_given_again(group):
    ids = assign(group, "ID\nTeilnehmer/in7731\nTeilnehmer/in7732")
    stored = json.loads(Path("hw/manifest.json").read_bytes())
    del stored["export"]
    headings = next(csv.reader(sample("moodle_worksheet_german").splitlines()))
    Path("hw/manifest.json").write_text(json.dumps(stored | {"format": 2, "headings": headings}))
    group.hand_in({"hw.ipynb": group.notebook(ids[0], True)})
    group.grade()
    assert "assign again" in group.output and not Path("grades-import.csv").exists()
    assert assign(group, sample("moodle_worksheet_german")) == ids
    group.grade(None)
    assert group.rows("grades-import.csv")[0]["Bewertung"] == "1"
