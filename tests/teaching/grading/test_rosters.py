import csv
from pathlib import Path

import openpyxl
import pytest

from finitedt.teaching.grading import rosters
from finitedt.teaching.grading.rosters import Person, read_roster
from finitedt.teaching.grading.writing.gradebooks import as_csv

CLASS = [Person("007", "Zoë Müller", ""), Person("NA", "Li Na", "")]


def read(tmp_path, content):
    path = tmp_path / "roster.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_roster(path).people


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Zoë Müller\nNA,Li Na\n",
        "\ufeffID;Name\r\n007;Zoë Müller\r\nNA;Li Na",
        "id\tname\r007\tZoë Müller\rNA\tLi Na\r",
        "Statistics, autumn;;\n;;\n Id ; NAME ;\n\n 007 ; Zoë  Müller ;\n;;\nNA;Li Na;\n\n",
        'sep=,\n"Name","Student ID"\n"Zoë\nMüller", "007"\n"Li Na","NA"\n',
        "Last name,First name,id,username\nMüller,Zoë,007,zm\nNa,Li,NA,ln\n",
        "id,name\n007,Zoë Müller\0\nid,name\nNA,Li Na\n",
        "id,name\n007,Zoë Müller\nNA,Li Na\nTotal,2\n",
        "id,name\n007.0,Zoë Müller\nNA,Li Na\n",
        "name,id\nZoë Müller,007\nLi Na,NA\nTotal students:,2\n",
    ],
)
def test_a_roster_as_people_save_it_reads_as_a_clean_one(tmp_path, text):
    assert read(tmp_path, text) == CLASS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,name\n1,Zoë".encode("cp1252"), "CSV UTF-8"),
        ("id,name\n1,Zoë".encode("utf-16"), "CSV UTF-8"),
        ("", "no row has a column headed id"),
        ("007,Ann\n008,Bo", "no row has a column headed id"),
        ('"Nom"\t"Code"\nAnn\t7', "no row has a column headed id"),
        ("id,name\n", "no students"),
        ("id,name\n,Ann\n1,Bo\n=2,Cy\n1,Di", "line 2 has no id.*line 4 .*formula.*lines 3 and 5"),
        ("id,ID\n1,2", "could each be the id"),
        ("id,name\n1,Ann\n,Bo", "line 3 has no id"),
        ("id,name\n1,Ann\n\n1,Bo", "lines 2 and 4 have the same id"),
        ("id\nab\nAB", "same file name"),
        ("id\n\u00e9\ne\u0301", "same file name"),
        ("name,id\nLee, Ann,1", "line 2 has 3 cells"),
        ('id,name\n1,"Ann\n2,Bo', "line 2 has a stray or unclosed quote"),
        ("id\n=1+1", "formula"),
        ("```\nid\n1\n```", "line 4 .* no letter or digit"),
        ("id,name\na;@b,Ann", "formula"),
        ("id\n1.23457E+11", "rounded"),
        ("id\na\u200bb", "invisible"),
        ("id\n" + "a" * 201, "limit"),
        ("id\n" + "\n".join(map(str, range(rosters.MAX_STUDENTS + 1))), "limit"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_any_other_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


def test_a_total_is_told_from_a_student(tmp_path):
    people = read(tmp_path, "id,name\n007,Zoë Müller\n008,Li Na\nGesamt,2")
    assert [person.id for person in people] == ["007", "008"]
    people = read(tmp_path, "id,name\n007,Zoë Müller\n008,Li Na\nsum,Amy Sum")
    assert people[-1] == Person("sum", "Amy Sum", "")


@pytest.mark.parametrize(
    "text",
    [
        "Vorname,Nachname,E-Mail-Adresse,Gruppen\nZoë,Müller,z@example.org,A\nLi,Na,l@example.org,",
        "Classe 2\nNom;Courriel\nZoë Müller;z@example.org\nLi Na;l@example.org",
    ],
)
def test_names_and_emails_are_found_under_any_headings(tmp_path, text):
    found = [(person.name, person.email) for person in read(tmp_path, text)]
    assert found == [("Zoë Müller", "z@example.org"), ("Li Na", "l@example.org")]


def reversed_columns(name):
    text = Path(__file__).with_name("rosters").joinpath(name).read_text("utf-8-sig")
    return as_csv(row[::-1] for row in csv.reader(text.splitlines()))


def test_an_export_with_its_columns_reordered_keeps_its_maximum_or_is_refused(tmp_path):
    columns = {
        "canvas_gradebook.csv": "Homework 1 (88231)",
        "moodle_grading_worksheet.csv": "Grade",
    }
    for name, column in columns.items():
        assert len(read(tmp_path, reversed_columns(name))) == 3
        assert read_roster(tmp_path / "roster.csv").export.maximum(column) == 6
    with pytest.raises(ValueError, match="as it was downloaded"):
        read(tmp_path, reversed_columns("moodle_worksheet_german.csv"))


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "roster.xlsx"
    for row in ["Statistics"], [], ["ID", "Name"], [7, "Zoë Müller"], ["NA", "Li Na"], ["Total", 2]:
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.save(path)
    assert read_roster(path).people == CLASS
    path.write_text("id\n1")
    with pytest.raises(ValueError, match="not an Excel workbook"):
        read_roster(path)


def test_ids_become_distinct_and_safe_file_names():
    stems = {"CS/24/1": "CS%2F24%2F1", "CS%2F24": "CS%252F24", "..": "%2E.", "nul": "%6Eul"}
    assert {id: Person(id, "", "").stem for id in stems} == stems
