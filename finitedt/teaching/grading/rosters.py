"""The class list, as a registrar or a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...model.labels import listing, quote

MAX_STUDENTS = 10_000
MAX_ROSTER_BYTES = 20 * 10**6
MAX_NAME_BYTES = 200

_IDS = {"studentid", "studentnumber", "studentno", "sid", "idnumber", "userid", "username"}
_NAMES = [
    ["name"], ["fullname"], ["studentname"], ["firstname", "lastname"], ["firstname", "surname"],
    ["givenname", "familyname"], ["first", "last"], ["student"],
]  # fmt: skip
_EMAILS = [["email"], ["emailaddress"]]
_UNSAFE = re.compile(r'[<>:"/\\|?*%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE)
# After a separator too, since a spreadsheet may split the line elsewhere than we do.
_FORMULA = re.compile(r'(^|[;,])[\s"]*[-=+@]')
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Person:
    """A row of the roster. The name and the email may be empty."""

    id: str
    name: str
    email: str

    @property
    def stem(self) -> str:
        """The id as a file name: what some system forbids there is written as in a URL."""
        return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", self.id)

    @property
    def slot(self) -> str:
        """Equal for two ids that some file system takes for one name."""
        return unicodedata.normalize("NFC", self.stem).casefold()


def read_roster(path: Path) -> list[Person]:
    """The students, in the roster's order."""
    with path.open("rb") as file:
        content = file.read(MAX_ROSTER_BYTES + 1)
    try:
        if len(content) > MAX_ROSTER_BYTES:
            raise ValueError(f"it is past the limit of {MAX_ROSTER_BYTES // 10**6} MB")
        return _people(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _people(text: str) -> list[Person]:
    delimiter, start, header = _header(text)
    column, people = _id_column(header), dict[str, tuple[int, Person]]()
    for line, cells in _rows(text, delimiter, strict=True):
        if line <= start or list(map(_key, cells)) == header:
            continue
        if len(cells) > len(header):
            raise ValueError(
                f"line {line} has {len(cells)} cells, but the header has {len(header)}; "
                f"put quotes around a cell that holds {delimiter!r}"
            )
        row = dict(zip(header, cells))
        person = Person(row.get(column, ""), _joined(row, _NAMES), _joined(row, _EMAILS))
        if fault := _fault(person):
            raise ValueError(f"line {line} {fault}")
        earlier, other = people.setdefault(person.slot, (line, person))
        if other is not person:
            alike = f"the ids {other.id!r} and {person.id!r}, which make the same file name"
            clash = f"the same id, {person.id!r}" if other.id == person.id else alike
            raise ValueError(f"lines {earlier} and {line} have {clash}")
        if len(people) > MAX_STUDENTS:
            raise ValueError(f"it is past the limit of {MAX_STUDENTS:,} students")
    if not people:
        raise ValueError("it has a header, but no students")
    return [person for _, person in people.values()]


def _header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the first row that names an id column."""
    found = []
    for delimiter in ",;\t|":
        for line, cells in _rows(text[:100_000], delimiter, strict=False):
            header = list(map(_key, cells))
            if {"id", *_IDS} & set(header):
                found.append((delimiter, line, header))
                break
    if not found:
        raise ValueError(
            "no row has a column headed id, among cells separated by commas, semicolons or tabs; "
            f"the file starts with {quote(text.strip())}"
        )
    return min(found, key=lambda candidate: (candidate[1], -len(candidate[2])))


def _id_column(header: list[str]) -> str:
    columns = [key for key in header if key == "id"] or [key for key in header if key in _IDS]
    if len(columns) > 1:
        raise ValueError(f"the columns {listing(columns)} could each be the id; head just one id")
    return columns[0]


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with its line, and without empty cells at the end."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray or unclosed quote ({error})") from None


def _key(heading: str) -> str:
    return re.sub(r"[\s_.:#*-]", "", heading).casefold()


def _joined(row: dict[str, str], choices: list[list[str]]) -> str:
    columns = next((choice for choice in choices if all(c in row for c in choice)), [])
    text = " ".join(row[column] for column in columns)
    return " ".join(re.sub(r"[\x00-\x1f]", " ", text).split())


def _fault(person: Person) -> str | None:
    """Why the id cannot stand as it is in a spreadsheet and in a file name."""
    has = f"has the id {quote(person.id)}"
    if not person.id:
        return "has no id; give it one, or delete the line"
    if not person.id.isprintable():
        return f"{has}, which holds an invisible character"
    if _FORMULA.search(person.id):
        return f"{has}, which a spreadsheet would run as a formula; start it with a letter or digit"
    if not any(map(str.isalnum, person.id)):
        return f"{has}, which has no letter or digit; correct it, or delete the line"
    if _ROUNDED.fullmatch(person.id):
        return f"{has}, a number that a spreadsheet has rounded; save the column as text"
    if len(person.stem.encode()) > MAX_NAME_BYTES:
        return f"{has}, which is past the limit of {MAX_NAME_BYTES} bytes for a file name"
    return None
