"""What differs between learning platforms, as data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath


def key(heading: str) -> str:
    """A column's heading without case, spaces or punctuation."""
    return re.sub(r"[\s_.:#*-]", "", heading).casefold()


ID_COLUMNS = (
    "sisuserid", "id", "orgdefinedid", "studentid", "studentnumber", "studentno", "sid", "idnumber",
    "matriculationnumber", "uniqueuserid", "userid", "username", "sisloginid", "loginid", "netid",
)  # fmt: skip
"""Columns that identify a student, the registrar's own number first."""

EMAIL_COLUMNS = ("email", "emailaddress", "studentemail", "mail")
NAME_COLUMNS = (
    ("name",), ("fullname",), ("studentname",), ("firstname", "lastname"), ("firstname", "surname"),
    ("givenname", "familyname"), ("first", "last"), ("student",),
)  # fmt: skip
ROLE_COLUMNS = ("role", "roles", "courserole")

STAFF = re.compile(
    r"instructor|teach|lecturer|professor|\bta\b|assistant|tutor|grader|reader|marker|designer|"
    r"observer|manager|admin|staff",
    re.IGNORECASE,
)
MAXIMA_ROW = re.compile(r"points( possible)?|max(imum)? points", re.IGNORECASE)
NOT_A_PERSON = re.compile(
    rf"{MAXIMA_ROW.pattern}|(due )?date"
    r"|(class |grand )?(totals?|sum|count|average|mean|median)( students)?[:\s\d]*( students)?",
    re.IGNORECASE,
)
TEST_STUDENT = re.compile(r"^(test student|student, test)$|_?previewuser|zz(demo|student)", re.I)


@dataclass(frozen=True)
class Layout:
    """A platform's gradebook, as it is exported and imported."""

    name: str
    signs: tuple[str, ...]
    """The columns by which an export is known."""
    needs: tuple[str, ...] = ()
    """What an import needs besides the students' ids, names and emails."""
    heading: str = "{title}"
    """The heading of a new column of marks."""
    suffix: str = ""
    """A pattern for what follows the title in the heading of an existing one."""
    points_row: str = ""
    """The name of the row that holds each column's maximum."""
    last: tuple[str, ...] = ()
    """The columns that follow the marks."""
    identifiers: tuple[str, ...] = ()
    """An import finds a student by one of these."""
    takes_names: bool = True
    takes_percentages: bool = False
    matches_titles: bool = False
    """Whether marks under a bare title go into the platform's column of that name, if any."""
    skips_excess: bool = False
    """Whether a mark above the maximum is skipped."""
    has_local_numbers: bool = False
    """Whether an import is read with the export's decimal mark."""
    excusal: str = ""
    """The mark that excuses a student, if there is one."""
    new_column: str = ""
    """What to know about a column that an import creates."""
    advice: str = ""
    """What to know about any import."""
    numbers_by_assignment: bool = False
    """Whether its number for a student differs from one assignment to the next."""
    id_prefix: str = ""
    other_id: str = ""
    """The column of the number that the platform writes into the names of files."""


_CANVAS = Layout(
    "Canvas",
    signs=("student", "id", "section"),
    needs=("integrationid", "rootaccount", "section"),
    suffix=r" \(\d+\)",
    points_row="Points Possible",
    identifiers=("id", "sisuserid", "sisloginid"),
    takes_percentages=True,
    matches_titles=True,
    excusal="EX",
    other_id="id",
)
_BRIGHTSPACE = Layout(
    "Brightspace",
    signs=("endoflineindicator",),
    heading="{title} Points Grade",
    suffix=r" Points Grade( <.*>)?",
    last=("endoflineindicator",),
    identifiers=("orgdefinedid", "username"),
    takes_names=False,
    matches_titles=True,
    new_column="Give the new item that maximum when Brightspace asks. ",
    id_prefix="#",
)
_BLACKBOARD = Layout(
    "Blackboard",
    signs=("username", "lastaccess"),
    suffix=r" (\[[^\[]*\] ?)?\|\d+",
    identifiers=("username",),
    new_column="Blackboard makes a new column as text worth 0 points, so edit it afterwards. ",
)
_MOODLE = Layout(
    "Moodle's grading worksheet",
    signs=("identifier", "lastmodified(grade)"),
    heading="Grade",
    last=("maximumgrade", "gradecanbechanged", "lastmodified(submission)", "lastmodified(grade)"),
    identifiers=("identifier",),
    skips_excess=True,
    has_local_numbers=True,
    advice=(
        'In Moodle, tick "Allow updating records that have been modified more recently in Moodle '
        'than in the spreadsheet", or it skips every student graded since the export.'
    ),
    numbers_by_assignment=True,
    other_id="identifier",
)
LAYOUTS = (
    _CANVAS,
    # It can also split the name in two.
    replace(_CANVAS, signs=("sisloginid", "id", "section")),
    _BRIGHTSPACE,
    _BLACKBOARD,
    _MOODLE,
    Layout("a plain table", ()),
)
_MAXIMUM = re.compile(
    # Brightspace: "Homework 1 Points Grade <Numeric MaxPoints:6 Weight:10>"
    r"<[^<]*Max.?Points:\s*([\d.,]+)[^<]*>$"
    # Blackboard: "Homework 1 [Total Pts: 6 Score] |664001"
    r"|\[[^\[\d]*(\d[\d.,]*)[^\[]*\] ?\|\d+$",
    re.IGNORECASE,
)


def maximum_in(heading: str) -> str:
    """The maximum that a column's heading states, or nothing."""
    # Blackboard takes a mark in the form in which the column shows it.
    if re.search(r"Percentage\] ?\|\d+$", heading):
        return "100"
    match = _MAXIMUM.search(heading)
    return match[1] or match[2] if match else ""


def number_in(identifier: str) -> str:
    """The platform's number for a student, from "41207" or "Teilnehmer/in7731"; or nothing."""
    return re.sub(r"\D", "", identifier)


def layout_of(headings: Iterable[str]) -> Layout:
    """The layout of an export with these columns."""
    keys = set(map(key, headings))
    return next(layout for layout in LAYOUTS if keys >= set(layout.signs))


@dataclass(frozen=True)
class Stamp:
    """What a platform wrote into a path."""

    sender: str
    """Text that ends with the sender's username or name."""
    number: str
    """The platform's own number for the sender, which is no id of the registrar's; or empty."""
    time: str
    """When the file was handed in, in a form that sorts; or empty."""
    is_late: bool


_NAMES = {
    # Blackboard: "Homework 1_alee7_attempt_2026-09-29-10-00-01_hw.ipynb"
    r"(?P<name>.+?)_attempt_(?P<time>\d{4}(-\d\d){5})": "%Y-%m-%d-%H-%M-%S",
    # Brightspace: "183344-90211 - Ann Lee - Sep 29, 2026 1001 AM"
    r"\d+-\d+ ?- (?P<name>.+?) ?- (?P<time>\w+ \d+, \d{4} \d+ [AP]M)": "%b %d, %Y %I%M %p",
    # Moodle: "Ann Lee_7731_assignsubmission_file"
    r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission": "",
    # Canvas: "leeann_LATE_41207_5512001_hw.ipynb"
    r"(?P<name>[^_]*)_(?P<late>LATE_|late_)?(?P<id>\d+)_\d+_": "",
}
_RECEIPT = re.compile(
    r".*_attempt_\d{4}(-\d\d){5}\.txt|index\.html|submission_metadata\.(yml|json)"
)


def stamp(path: PurePosixPath) -> Stamp | None:
    """The outermost platform's name in the path, if there is one."""
    for part in path.parts:
        for pattern, time_format in _NAMES.items():
            if match := re.match(pattern, part):
                found = match.groupdict()
                who = found["name"], found.get("id", "")
                return Stamp(*who, _time(found.get("time"), time_format), bool(found.get("late")))
    return None


def is_receipt(path: PurePosixPath) -> bool:
    """Whether the platform, and no student, wrote the file."""
    return bool(_RECEIPT.fullmatch(path.name))


def _time(text: str | None, time_format: str) -> str:
    # An hour before 10 has one digit, which would be read together with the minutes.
    padded = re.sub(r" (\d{3} [AP]M)$", r" 0\1", text or "")
    try:
        return datetime.strptime(padded, time_format).isoformat() if text else ""
    except ValueError:
        return ""
