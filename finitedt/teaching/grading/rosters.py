"""The class list, as a registrar, a spreadsheet or a learning platform saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...model.labels import quote
from . import platforms
from .platforms import EMAIL_COLUMNS, ID_COLUMNS, NAME_COLUMNS, ROLE_COLUMNS, Layout, key

MAX_STUDENTS = 10_000
MAX_ROSTER_BYTES = 20 * 10**6
MAX_NAME_BYTES = 200

_MAX_FAULTS = 50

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
    cells: dict[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    """By heading, the row's cells that the platform needs back with the mark."""

    @property
    def other_ids(self) -> list[str]:
        """The student's ids in all the roster's columns, such as a number and a username."""
        layout = platforms.layout_of(self.cells)
        ids = [cell for heading, cell in self.cells.items() if key(heading) in _id_columns(layout)]
        return [id.removeprefix(layout.id_prefix) for id in ids if id]

    @property
    def stem(self) -> str:
        """The id as a file name: what some system forbids there is written as in a URL."""
        return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", self.id)

    @property
    def slot(self) -> str:
        """Equal for two ids that some file system takes for one name."""
        return unicodedata.normalize("NFC", self.stem).casefold()


@dataclass(frozen=True)
class Roster:
    """The students in the roster's order, and what else it held."""

    people: list[Person]
    headings: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """A phrase for each row that is no student."""
    staff: list[str] = field(default_factory=list)
    """The emails of the instructors and assistants among those."""


def read_roster(path: Path) -> Roster:
    """The roster in a CSV file. An error names every bad row."""
    with path.open("rb") as file:
        content = file.read(MAX_ROSTER_BYTES + 1)
    try:
        if len(content) > MAX_ROSTER_BYTES:
            raise ValueError(f"it is past the limit of {MAX_ROSTER_BYTES // 10**6} MB")
        return _roster(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def as_text(cell: str) -> str:
    """The cell with a quotation mark wherever a spreadsheet would start a formula in it."""
    return cell if len(cell) < 2 else _FORMULA.sub(lambda m: f"{m[0][:-1]}'{m[0][-1]}", cell)


def _roster(text: str) -> Roster:
    delimiter, start, headings = _header(text)
    keys, layout = list(map(key, headings)), platforms.layout_of(headings)
    rows, faults, skipped, staff = {}, {}, [], []
    for line, cells in _rows(text, delimiter, strict=True):
        if line <= start or list(map(key, cells)) == keys:
            continue
        row = dict(zip(keys, cells + [""] * len(keys)))
        if len(cells) > len(keys):
            faults[line] = (
                f"line {line} has {len(cells)} cells, but the header has {len(keys)}; "
                f"put quotes around a cell that holds {delimiter!r}"
            )
        elif reason := _why_no_student(row, layout):
            skipped.append(
                f"line {line}, {quote(_name(row) or next(filter(None, cells)))}: {reason}"
            )
            staff += [_email(row)] if _is_staff(row) and _email(row) else []
        else:
            rows[line] = row
        if len(rows) > MAX_STUDENTS:
            raise ValueError(f"it is past the limit of {MAX_STUDENTS:,} students")
    column, people = _id_column(keys, layout, list(rows.values())), dict[str, tuple[int, Person]]()
    kept = {
        *_id_columns(layout),
        *EMAIL_COLUMNS,
        *sum(NAME_COLUMNS, ()),
        *layout.needs,
        *layout.last,
    }
    for line, row in rows.items():
        cells_kept = {heading: row[k] for heading, k in zip(headings, keys) if k in kept}
        id = row[column].removeprefix(layout.id_prefix)
        person = Person(id, _name(row), _email(row), cells=cells_kept)
        if fault := _fault(person):
            faults[line] = f"line {line} {fault}"
            continue
        earlier, other = people.setdefault(person.slot, (line, person))
        if other is not person and other == person and (person.name or person.email):
            skipped.append(f"line {line}, {quote(person.id)}: the student of line {earlier} again")
        elif other is not person:
            alike = f"the ids {other.id!r} and {person.id!r}, which make the same file name"
            clash = f"the same id, {person.id!r}" if other.id == person.id else alike
            faults[line] = f"lines {earlier} and {line} have {clash}"
    if faults:
        more = [f"And {len(faults) - _MAX_FAULTS} more"] * (len(faults) > _MAX_FAULTS)
        raise ValueError(
            ". ".join([*(faults[line] for line in sorted(faults)[:_MAX_FAULTS]), *more])
        )
    if not people:
        raise ValueError("it has a header, but no students")
    return Roster([person for _, person in people.values()], headings, skipped, staff)


def _why_no_student(row: dict[str, str], layout: Layout) -> str | None:
    ids = [row.get(column, "") for column in (*_id_columns(layout), *EMAIL_COLUMNS)]
    labels = set(filter(platforms.NOT_A_PERSON.fullmatch, [next(iter(row.values())), _name(row)]))
    if labels and set(ids) <= {"", *labels}:
        return "not a person"
    if layout.points_row and not any(ids) and not _name(row):
        return "not a person"
    if _is_staff(row):
        return "staff"
    # In a roster of the instructor's own making, a test student is there on purpose.
    is_export = layout.signs or "id" not in row
    if is_export and any(map(platforms.TEST_STUDENT.search, [_name(row), *ids])):
        return "a test student"
    return None


def _is_staff(row: dict[str, str]) -> bool:
    role = next((row[column] for column in ROLE_COLUMNS if column in row), "")
    return bool(platforms.STAFF.search(role)) and "student" not in role.casefold()


def _header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the first row that names a column of ids or emails."""
    found = []
    for delimiter in ",;\t|":
        for line, cells in _rows(text[:100_000], delimiter, strict=False):
            if {*_id_columns(platforms.layout_of(cells)), *EMAIL_COLUMNS} & set(map(key, cells)):
                found.append((delimiter, line, cells))
                break
    if not found:
        raise ValueError(
            "no row has a column headed id or email, among cells separated by commas, semicolons "
            f"or tabs; the file starts with {quote(text.strip())}"
        )
    return min(found, key=lambda candidate: (candidate[1], -len(candidate[2])))


def _id_columns(layout: Layout) -> tuple[str, ...]:
    return (*ID_COLUMNS, layout.other_id) if layout.other_id else ID_COLUMNS


def _id_column(keys: list[str], layout: Layout, rows: list[dict[str, str]]) -> str:
    """The first column that every student has filled in, or else the one with the fewest gaps.

    In a roster of the instructor's own making, a column headed id is the id.
    """
    order = ["id"] if "id" in keys and not layout.signs else [*ID_COLUMNS, *EMAIL_COLUMNS]
    columns = [column for column in (*order, layout.other_id) if column and column in keys]
    gaps = {c: sum(not row[c].removeprefix(layout.id_prefix) for row in rows) for c in columns}
    column = min(columns, key=gaps.__getitem__)
    if keys.count(column) > 1:
        raise ValueError(f"two columns are headed {column}, and could each be the id; rename one")
    return column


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


def _name(row: dict[str, str]) -> str:
    columns = next((choice for choice in NAME_COLUMNS if all(c in row for c in choice)), ())
    return _tidy(" ".join(row[column] for column in columns))


def _email(row: dict[str, str]) -> str:
    return _tidy(next((row[column] for column in EMAIL_COLUMNS if column in row), ""))


def _tidy(text: str) -> str:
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
