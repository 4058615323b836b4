"""The class list, as a registrar, a spreadsheet or a learning platform saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise, zip_longest
from pathlib import Path

from ...model.labels import quote
from ...model.spreadsheet_text import as_text
from . import platforms
from .headings import EMAIL, are_participants, in_english, worksheet_maxima
from .platforms import EMAIL_COLUMNS, ID_COLUMNS, NAME_COLUMNS, ROLE_COLUMNS, Layout, key
from .totals import is_excusal, read_points
from .workbooks import is_workbook, read_workbook

MAX_STUDENTS = 10_000
MAX_ROSTER_BYTES = 20 * 10**6
MAX_NAME_BYTES = 200

_MAX_FAULTS = 50
_DELIMITERS = ",;\t|"

_UNSAFE = re.compile(r'[<>:"/\\|?*%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE)
_COUNT = re.compile(r"\d{1,4}( \w+)?")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)

Line = tuple[int, list[str]]
"""A row's number in its file, and its cells."""


@dataclass(frozen=True)
class Person:
    """A row of the roster. The name and the email may be empty."""

    id: str
    name: str
    email: str
    cells: dict[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    """By heading, the row's cells that the platform needs back with the mark."""
    exported: dict[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    """By heading, the marks and excusals that the export holds for the student."""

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
class Export:
    """A roster's columns, which say what its platform imports."""

    headings: list[str] = field(default_factory=list)
    """In English, where a column was known by its contents."""
    spellings: dict[str, str] = field(default_factory=dict)
    """The file's own heading for each such column."""
    maxima: dict[str, str] = field(default_factory=dict)
    """By heading, the maxima that are stated in cells."""

    @property
    def layout(self) -> Layout:
        """The platform's layout."""
        return platforms.layout_of(self.headings)

    def spelling(self, heading: str) -> str:
        """The heading as the file has it."""
        return self.spellings.get(heading, heading)

    def maximum(self, heading: str) -> Decimal | None:
        """What a column of marks is out of, if the export says."""
        return self.number(self.maxima.get(heading) or platforms.maximum_in(heading))

    def number(self, text: str) -> Decimal | None:
        """The points in a cell, or `None` if it holds none."""
        if not self.layout.has_local_numbers:
            # A mark between thousands, as in 1,000 and 1.000,00.
            text = re.sub(r"(?<=\d)(,(?=\d{3}\b)|[.\s](?=\d{3},))", "", text)
        points = read_points(text)
        return Decimal(points) if points else None


@dataclass(frozen=True)
class Roster:
    """The students in the roster's order, and what else it held."""

    people: list[Person]
    export: Export = field(default_factory=Export)
    skipped: list[str] = field(default_factory=list)
    """A phrase for each row that is no student."""
    staff: list[str] = field(default_factory=list)
    """The emails of the instructors and assistants among those."""


def read_roster(path: Path) -> Roster:
    """The roster in a CSV file or a workbook. An error names every bad row."""
    with path.open("rb") as file:
        content = file.read(MAX_ROSTER_BYTES + 1)
    try:
        if len(content) > MAX_ROSTER_BYTES:
            raise ValueError(f"it is past the limit of {MAX_ROSTER_BYTES // 10**6} MB")
        if is_workbook(path):
            return _roster(list(_filled(enumerate(read_workbook(path), 1))))
        text = content.decode("utf-8-sig")
        return _roster(list(_filled(_lines(text, _delimiter(text), strict=True))))
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text; save it as "CSV UTF-8" or as .xlsx') from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _roster(lines: list[Line]) -> Roster:
    header = _header(lines)
    if header is None:
        first = " ".join(lines[0][1]) if lines else ""
        raise ValueError(
            "no row has a column headed id or email, among cells separated by commas, semicolons "
            f"or tabs, or in a workbook's first sheet; it starts with {quote(first)}"
        )
    start, own = header
    titles = list(map(key, own))
    body = [(n, cells) for n, cells in lines if n > start and list(map(key, cells)) != titles]
    export = _export(own, [cells for _, cells in body])
    keys = list(map(key, export.headings))
    students, faults, skipped, staff = {}, {}, {}, []
    for line, cells in body:
        row = dict(zip_longest(keys, cells, fillvalue=""))
        # A column of numbers with a gap is often saved as floats.
        row |= {k: row[k][:-2] for k in ID_COLUMNS if re.fullmatch(r"\d{3,}\.0", row.get(k, ""))}
        if len(cells) > len(keys):
            faults[line] = (
                f"line {line} has {len(cells)} cells, but the header has {len(keys)}; "
                "put quotes around a cell that holds the separator, or give the column a heading"
            )
        elif reason := _why_no_student(row, export.layout):
            skipped[line] = f"{quote(_name(row) or next(filter(None, cells)))}: {reason}"
            staff += [_email(row)] if _is_staff(row) and _email(row) else []
        else:
            students[line] = row
        if len(students) > MAX_STUDENTS:
            raise ValueError(f"it is past the limit of {MAX_STUDENTS:,} students")
    if _ends_with_a_total(list(students.values())):
        line, row = students.popitem()
        skipped[line] = f"{quote(next(filter(None, row.values())))}: not a person"
    people = _people(students, export, faults, skipped)
    if faults:
        more = [f"And {len(faults) - _MAX_FAULTS} more"] * (len(faults) > _MAX_FAULTS)
        raise ValueError(
            ". ".join([*(faults[line] for line in sorted(faults)[:_MAX_FAULTS]), *more])
        )
    if not people:
        raise ValueError("it has a header, but no students")
    return Roster(people, export, [f"line {n}, {skipped[n]}" for n in sorted(skipped)], staff)


def _export(own: list[str], rows: list[list[str]]) -> Export:
    """What the columns under these headings hold."""
    # A row that lacks the others' ids and emails, such as a total, says nothing about the columns.
    typical = [cells for cells in rows if _is_personal(cells)]
    columns = [[cells[i] if i < len(cells) else "" for cells in typical] for i in range(len(own))]
    headings = in_english(own, columns) if typical else own
    maxima = {}
    if typical and platforms.layout_of(headings).numbers_by_assignment:
        maxima = worksheet_maxima(headings, columns)
    for cells in rows:
        if any(map(platforms.MAXIMA_ROW.fullmatch, cells)):
            maxima |= {heading: cell for heading, cell in zip(headings, cells) if cell}
    spellings = {heading: text for heading, text in zip(headings, own) if heading != text}
    return Export(headings, spellings, maxima)


def _people(
    rows: dict[int, dict[str, str]], export: Export, faults: dict[int, str], skipped: dict[int, str]
) -> list[Person]:
    """A person for each row. By line, a bad row is added to `faults` and a repeat to `skipped`."""
    layout, keys = export.layout, {heading: key(heading) for heading in export.headings}
    column = _id_column(list(map(key, export.headings)), layout, list(rows.values()))
    kept = {
        *_id_columns(layout),
        *EMAIL_COLUMNS,
        *sum(NAME_COLUMNS, ()),
        *layout.needs,
        *layout.last,
    }
    people: dict[str, tuple[int, Person]] = {}
    for line, row in rows.items():
        cells = {heading: row[k] for heading, k in keys.items() if k in kept}
        exported = {
            heading: row[k]
            for heading, k in keys.items()
            if k not in kept and (is_excusal(row[k]) or export.number(row[k]) is not None)
        }
        id = row[column].removeprefix(layout.id_prefix)
        person = Person(id, _name(row), _email(row), cells=cells, exported=exported)
        if fault := _fault(person):
            faults[line] = f"line {line} {fault}"
            continue
        earlier, other = people.setdefault(person.slot, (line, person))
        if other is not person and other == person and (person.name or person.email):
            skipped[line] = f"{quote(person.id)}: the student of line {earlier} again"
        elif other is not person:
            alike = f"the ids {other.id!r} and {person.id!r}, which make the same file name"
            clash = f"the same id, {person.id!r}" if other.id == person.id else alike
            faults[line] = f"lines {earlier} and {line} have {clash}"
    return [person for _, person in people.values()]


def _ends_with_a_total(rows: list[dict[str, str]]) -> bool:
    """Whether the last row is a word and then counts, in any language, unlike all the others."""
    if len(rows) < 3:
        return False
    *others, last = rows
    first, *rest = last
    is_label = bool(last[first]) and not re.search(r"[\d@]", last[first])
    are_counts = all(read_points(last[k]) or _COUNT.fullmatch(last[k]) for k in rest if last[k])
    are_people = all(re.search(r"[\d@]", r[first]) and (_name(r) or _email(r)) for r in others)
    return is_label and are_counts and are_people


def _why_no_student(row: dict[str, str], layout: Layout) -> str | None:
    ids = [row.get(column, "") for column in (*_id_columns(layout), *EMAIL_COLUMNS)]
    first = next(filter(None, row.values()), "")
    label = next(filter(platforms.NOT_A_PERSON.fullmatch, [first, _name(row)]), "")
    personal = {*ids, *(row.get(column, "") for column in sum(NAME_COLUMNS, ()))} - {"", label}
    if label and all(map(_COUNT.fullmatch, personal)):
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


def _delimiter(text: str) -> str:
    """The one that gives the earliest header, and of those the widest; or else the commonest."""
    ranks = {}
    for delimiter in _DELIMITERS:
        if header := _header(list(_filled(_lines(text[:100_000], delimiter, strict=False)))):
            line, cells = header
            ranks[delimiter] = not _names_ids(cells), line, -len(cells)
    return min(ranks, key=ranks.__getitem__, default=max(_DELIMITERS, key=text.count))


def _header(lines: list[Line]) -> Line | None:
    """The first row that names a column of ids or emails, or else the one above the people."""
    named = (line for line in lines if _names_ids(line[1]))
    above = (
        line
        for line, (_, below) in pairwise(lines)
        if _is_personal(below) and not _is_personal(line[1]) and len(line[1]) >= len(below) > 1
    )
    return next(named, None) or next(above, None)


def _names_ids(cells: list[str]) -> bool:
    return not {*_id_columns(platforms.layout_of(cells)), *EMAIL_COLUMNS}.isdisjoint(
        map(key, cells)
    )


def _is_personal(cells: list[str]) -> bool:
    is_participant = are_participants(cells[:1]) and not platforms.NOT_A_PERSON.fullmatch(cells[0])
    return is_participant or any(map(EMAIL.fullmatch, cells))


def _id_columns(layout: Layout) -> tuple[str, ...]:
    return (*ID_COLUMNS, layout.other_id) if layout.other_id else ID_COLUMNS


def _id_column(keys: list[str], layout: Layout, rows: list[dict[str, str]]) -> str:
    """The first column that every student has filled in, or else the one with the fewest gaps.

    In a roster of the instructor's own making, a column headed id is the id.
    """
    order = ["id"] if "id" in keys and not layout.signs else [*ID_COLUMNS, *EMAIL_COLUMNS]
    columns = [column for column in (*order, layout.other_id) if column and column in keys]
    gaps = {c: sum(not row[c].removeprefix(layout.id_prefix) for row in rows) for c in columns}
    if not columns:
        raise ValueError(
            "no row has a column headed id or email; give the column of ids that heading"
        )
    column = min(columns, key=gaps.__getitem__)
    if keys.count(column) > 1:
        raise ValueError(f"two columns are headed {column}, and could each be the id; rename one")
    return column


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    """The rows that hold something, without empty cells at the end."""
    for line, row in lines:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _lines(text: str, delimiter: str, *, strict: bool) -> Iterator[Line]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            yield line, row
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
    if as_text(person.id) != person.id:
        return f"{has}, which a spreadsheet would run as a formula; start it with a letter or digit"
    if not any(map(str.isalnum, person.id)):
        return f"{has}, which has no letter or digit; correct it, or delete the line"
    if _ROUNDED.fullmatch(person.id):
        return f"{has}, a number that a spreadsheet has rounded; save the column as text"
    if len(person.stem.encode()) > MAX_NAME_BYTES:
        return f"{has}, which is past the limit of {MAX_NAME_BYTES} bytes for a file name"
    return None
