"""The file of marks that the instructor uploads to the platform.

A student has a row only if we have their whole mark, and it is out of the platform's maximum.
No row lifts an excusal in the export, and only the instructor's own total or adjustment lowers a
mark there that did not come from us. Whatever else the platform holds is left as it is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ....model.labels import listing
from ....model.spreadsheet_text import as_text
from ...books import in_points
from ..headings import are_participants
from ..ledgers import Ledger, Row
from ..manifests import Manifest, Student
from ..platforms import EMAIL_COLUMNS, ID_COLUMNS, NAME_COLUMNS, key, number_in, stamp
from ..results import Result
from ..rosters import Export
from ..totals import in_hundredths, is_excusal

_MAX_LISTED = 30
_REASSIGN = "run finitedt assign again with a new export as the --roster"


@dataclass(frozen=True)
class Import:
    """What to upload, and what the instructor should know first."""

    table: list[list[str]]
    """Empty if it is not known where the marks go."""
    destination: str
    """A phrase for the column."""
    notes: list[str]


def prepare_import(manifest: Manifest, results: Sequence[Result], ledger: Ledger) -> Import:
    """The marks for the platform's column of the assignment, or else for a new one."""
    export, layout = manifest.export, manifest.export.layout
    identifying = _identifying_columns(manifest)
    out_of = Decimal(ledger.out_of) if ledger.out_of else None
    try:
        column = _mark_column(manifest, ledger.column or manifest.title, identifying)
        maximum = _maximum(manifest, results, column, out_of)
    except ValueError as error:
        return Import([], "", [f"There is no file to import: {error}."])
    is_new = column not in export.headings
    first = [c for c in identifying if key(c) not in layout.last]
    last = [c for c in identifying if key(c) in layout.last]
    table = [[as_text(export.spelling(c)) for c in (*first, column, *last)]]
    if layout.points_row and (is_new or maximum is not None):
        worth = in_points(manifest.possible if maximum is None else maximum)
        table.append([f"    {layout.points_row}", *[""] * (len(first) - 1), worth])
    entered = _entered_on_the_platform(manifest, ledger, column, maximum)
    left_out = defaultdict(list)
    replaced = []
    for result in results:
        id = result.student.id
        cells = _identity(result.student, identifying)
        would_lower = id in entered and _scaled(result.total, manifest, maximum) < entered[id]
        if reason := _why_no_row(result, cells, column, export, would_lower=would_lower):
            left_out[reason].append(id)
        else:
            cells[column] = _mark(result, manifest, column, maximum)
            table.append([as_text(cells.get(c, "")) for c in (*first, column, *last)])
            replaced += [id] if id in entered else []
    notes = [
        f"Not in the import: {listing(ids, _MAX_LISTED)}, {reason}."
        for reason, ids in left_out.items()
    ]
    if replaced:
        notes.append(
            f"The import replaces the platform's own mark for {listing(replaced, _MAX_LISTED)}."
        )
    notes += _cautions(manifest, results, column, maximum)
    place = "a new column," if is_new else "the column"
    scale = f", out of {in_points(maximum)}" if maximum else ""
    return Import(table, f"{place} {export.spelling(column)!r}{scale}", notes)


def _maximum(
    manifest: Manifest, results: Sequence[Result], column: str, out_of: Decimal | None
) -> Decimal | None:
    """What the marks must be out of; `None` for percentages. Raises if neither is safe."""
    export, layout = manifest.export, manifest.export.layout
    is_exported = column in export.headings
    if is_exported and (stated := export.maximum(column)) is not None:
        return stated
    if out_of is not None or layout.takes_percentages:
        return out_of
    # Files that the platform collected show that it has the assignment, though the export is older.
    was_collected = any(result.paper and stamp(result.paper.path) for result in results)
    if is_exported or (layout.matches_titles and was_collected):
        raise ValueError(
            f"the platform's maximum for {export.spelling(column)!r} is not known; "
            f"give it as in --out-of {in_points(manifest.possible)}, or {_REASSIGN}"
        )
    return manifest.possible


def _identifying_columns(manifest: Manifest) -> list[str]:
    """The export's columns that go back to the platform with the marks."""
    known = {column for student in manifest.enrolled for column in student.cells}
    columns = [column for column in manifest.export.headings if column in known]
    layout = manifest.export.layout
    if not layout.takes_names:
        columns = [c for c in columns if key(c) in (*layout.identifiers, *layout.last)]
    return columns or ["id", "name", "email"]


def _entered_on_the_platform(
    manifest: Manifest, ledger: Ledger, column: str, maximum: Decimal | None
) -> dict[str, Decimal]:
    """By id, the export's marks that cannot have come from a file of ours."""
    totals = {(row["id"], row["total"]) for row in ledger.rows.values()}
    ours = {(id, _scaled(Decimal(t), manifest, maximum)) for id, t in totals if not is_excusal(t)}
    marks = {s.id: manifest.export.number(s.exported.get(column, "")) for s in manifest.enrolled}
    return {id: mark for id, mark in marks.items() if mark is not None and (id, mark) not in ours}


def _why_no_row(
    result: Result, cells: Row, column: str, export: Export, *, would_lower: bool
) -> str | None:
    layout = export.layout
    if layout.identifiers and not any(cells[c] for c in cells if key(c) in layout.identifiers):
        return f"who came from another roster; {_REASSIGN}"
    if result.is_excused:
        return None if layout.excusal else "excused here; excuse them on the platform too"
    if is_excusal(result.student.exported.get(column, "")):
        return "excused on the platform"
    if result.waiting and "total" not in result.by_hand:
        return "with a written answer still to mark"
    if would_lower and not (result.adjustment or "total" in result.by_hand):
        return "with a higher mark on the platform; to replace it, write 0 under adjustment"
    if result.has_mark:
        return None
    if result.is_unchecked:
        return (
            "who filled in cells and saved no check of any; ask them to run all and save, "
            "or write 0 under adjustment to keep the mark"
        )
    return "with no notebook to mark; to give 0, write 0 under adjustment"


def _mark(result: Result, manifest: Manifest, column: str, maximum: Decimal | None) -> str:
    layout = manifest.export.layout
    if result.is_excused:
        return layout.excusal
    mark = in_points(_scaled(result.total, manifest, maximum))
    if maximum is None and manifest.possible:
        return f"{mark}%"
    has_commas = layout.has_local_numbers and "," in manifest.export.maxima.get(column, "")
    return mark.replace(".", ",") if has_commas else mark


def _scaled(total: Decimal, manifest: Manifest, maximum: Decimal | None) -> Decimal:
    """The total out of the maximum, or as a percentage. Nothing is scaled from 0 or to 0."""
    whole = Decimal(100) if maximum is None else maximum
    if not whole or not manifest.possible:
        return total
    if total == manifest.possible:
        return whole
    if whole != manifest.possible:
        total = in_hundredths(total * whole / manifest.possible)
    return min(total, whole) if manifest.export.layout.skips_excess else total


def _mark_column(manifest: Manifest, title: str, identifying: list[str]) -> str:
    """The export's heading for the assignment of this title, or else a new one."""
    export, layout = manifest.export, manifest.export.layout
    others = [column for column in export.headings if column not in identifying]
    was_misread = not layout.signs and export.headings[:1] == identifying and len(others) > 3
    if was_misread and are_participants([student.id for student in manifest.students]):
        raise ValueError(f"an earlier finitedt kept too little of the worksheet; {_REASSIGN}")
    pattern = re.compile(f"{re.escape(title)}({layout.suffix})?", re.IGNORECASE)
    named = [column for column in others if pattern.fullmatch(export.spelling(column))]
    if len(named) > 1:
        raise ValueError(f"give --column with one of {listing(named, len(named))}")
    new = layout.heading.format(title=title)
    if named or new in others:
        return named[0] if named else new
    if "{title}" not in layout.heading:
        choices = [export.spelling(column) for column in others]
        raise ValueError(
            f"it is not plain which column of {layout.name} holds the grades; "
            f"give --column with one of {listing(choices, len(choices))}"
        )
    if key(new) in map(key, identifying):
        raise ValueError(f"{title!r} heads a column of the roster; give another with --column")
    return new


def _identity(student: Student, columns: list[str]) -> Row:
    """The student's cells. One who came from another roster has only an id, a name and an email."""
    by_key = {key(column): column for column in columns}
    kinds = (
        (ID_COLUMNS, student.id),
        (EMAIL_COLUMNS, student.email),
        (sum(NAME_COLUMNS, ()), student.name),
    )
    known = {next((by_key[k] for k in keys if k in by_key), ""): text for keys, text in kinds}
    if "endoflineindicator" in by_key:
        known[by_key["endoflineindicator"]] = "#"
    return {column: student.cells.get(column, known.get(column, "")) for column in columns}


def _cautions(
    manifest: Manifest, results: Sequence[Result], column: str, maximum: Decimal | None
) -> Iterator[str]:
    export, layout = manifest.export, manifest.export.layout
    possible = in_points(manifest.possible)
    if column not in export.headings and layout.signs:
        yield (
            f"The export has no column of that name. {layout.new_column}"
            f"If the platform has one, name it with --column, or {_REASSIGN}."
        )
    if maximum is None:
        yield "The marks are imported as percentages, which suit any maximum on the platform."
    elif not maximum:
        yield f"The column has no maximum on the platform, so the marks are out of {possible}."
    elif maximum != manifest.possible:
        yield f"Marks are scaled from {possible} to the column's maximum of {in_points(maximum)}."
    above = [
        result.student.id
        for result in results
        if result.total > manifest.possible
        or any((points or 0) > manifest.points[name] for name, points in result.points.items())
    ]
    if above:
        capped = " The import stops at the maximum, or the row would be skipped."
        yield f"Above the maximum, by hand: {listing(above)}.{capped * layout.skips_excess}"
    if layout.numbers_by_assignment and any(map(_has_another_number, results)):
        yield f"The roster is another assignment's worksheet, whose rows are skipped; {_REASSIGN}."
    if layout.signs:
        yield (
            "Each row replaces what the platform holds. If you have marked or excused anyone there "
            f"since the export, first {_REASSIGN}, and grade again."
        )
    if layout.advice:
        yield layout.advice


def _has_another_number(result: Result) -> bool:
    """Whether the platform's number in the file's path differs from that on the roster."""
    stamped = stamp(result.paper.path) if result.paper else None
    ours = number_in(result.student.cells.get("Identifier", ""))
    return bool(stamped and stamped.number and ours and ours != stamped.number)
