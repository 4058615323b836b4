"""All that differs between learning platforms, as data. Nothing else names a platform."""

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
NOT_A_PERSON = re.compile(
    r"points( possible)?|date|due date|(class )?average|max(imum)? points", re.I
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
    maximum: str = ""
    """The one of those that holds the most points."""
    id_prefix: str = ""
    other_id: str = ""
    """The column of the number that the platform writes into the names of files."""


_CANVAS = Layout(
    "Canvas", ("student", "id", "section"), ("integrationid", "rootaccount", "section"),
    suffix=r" \(\d+\)", points_row="Points Possible", other_id="id",
)  # fmt: skip
LAYOUTS = (
    _CANVAS,
    # It can also split the name in two.
    replace(_CANVAS, signs=("sisloginid", "id", "section")),
    Layout(
        "Brightspace", ("endoflineindicator",), heading="{title} Points Grade",
        suffix=r" Points Grade( <.*>)?", last=("endoflineindicator",), id_prefix="#",
    ),
    Layout("Blackboard", ("username", "lastaccess"), suffix=r" (\[.*\] )?\|\d+"),
    Layout(
        "Moodle's grading worksheet", ("identifier", "lastmodified(grade)"), heading="Grade",
        last=(
            "maximumgrade", "gradecanbechanged", "lastmodified(submission)", "lastmodified(grade)",
        ),
        maximum="maximumgrade", other_id="identifier",
    ),
    Layout("a plain table", ()),
)  # fmt: skip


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
