"""The gradebook: its rows, the marks that an instructor sets in it, and the platform's copy."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from ....model.files.sheets import about, read_sheet
from ....model.labels import listing, quote
from ...books import in_points
from ..ledgers import Ledger, Row
from ..manifests import Manifest, Student
from ..platforms import EMAIL_COLUMNS, ID_COLUMNS, NAME_COLUMNS, key, layout_of
from ..results import COLUMNS, Result, heading
from ..rosters import as_text

_NOT_EDITED = ("id", "name", "email", "possible", "key")
_NUMBER = re.compile(r"\d{1,6}([.,]\d{0,6})?|[.,]\d{1,6}")


def rows(manifest: Manifest, results: Sequence[Result]) -> list[Row]:
    """A row for each student, with any columns that the instructor has added."""
    ours = {*COLUMNS, *map(heading, manifest.exercises)}
    added = dict.fromkeys(c for result in results for c in result.by_hand if c not in ours)
    written = []
    for result in results:
        student, hand = result.student, result.by_hand
        row = {"id": student.id, "name": as_text(student.name), "email": as_text(student.email)}
        row |= {heading(n): "" if p is None else in_points(p) for n, p in result.points.items()}
        row |= {"total": in_points(result.total), "possible": in_points(manifest.possible)}
        row["status"] = as_text(hand.get("status", result.label))
        row |= {column: as_text(hand.get(column, "")) for column in ("comment", *added)}
        # It starts with a letter, or a spreadsheet might take it for a number.
        written.append(row | {"key": "k" + manifest.sign(json.dumps(row))[:9]})
    return written


def as_csv(table: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue()


def read_rows(path: Path, manifest: Manifest) -> list[Row]:
    """A gradebook's rows, however a spreadsheet has saved it; none if it is no such table."""
    with about(path):
        cells = [row for row in read_sheet(path)[0] if any(row)]
    start = next((i for i, row in enumerate(cells) if {"id", "key"} & set(map(key, row))), None)
    if start is None:
        return []
    ours = [*COLUMNS, *map(heading, manifest.exercises)]
    retyped = {key(column): column for column in ours}
    names = [
        name if name in ours else retyped.get(key(name), name or f"column {place}")
        for place, name in enumerate(cells[start], 1)
    ]
    return [dict(zip(names, row)) for row in cells[start + 1 :]]


def take_edits(
    path: Path, edited: Sequence[Row], seen: dict[str, Row], ledger: Ledger, manifest: Manifest
) -> None:
    """Note in the ledger each cell that differs from what was written. Emptying one undoes it.

    `seen` has, by key, the rows of this file that were edited before, and is brought up to date.
    """
    latest = {row["id"]: row for row in ledger.rows.values()}
    marks, faults = [*map(heading, manifest.exercises), "total"], []
    for row in edited:
        before = ledger.rows.get(row.get("key", "")) or latest.get(row.get("id", ""))
        if before is None:
            first = quote(next(filter(None, row.values())))
            faults.append(f"the row {first} is no student's, and would be lost; move it elsewhere")
            continue
        changes, before = {}, seen.get(before["key"], before)
        for column, text in row.items():
            if column in marks and _NUMBER.fullmatch(text):
                text = in_points(Decimal(text.replace(",", ".")))
            if column in _NOT_EDITED or text == before.get(column, ""):
                continue
            if column in marks and text and not _NUMBER.fullmatch(text):
                faults.append(
                    f"{column} for {before['id']!r} is {quote(text)}; expected points, such as 0.5"
                )
            changes[column] = text
        if changes:
            seen[before["key"]] = before | changes
        hand = ledger.by_hand.get(before["id"], {}) | changes
        if not faults and "total" in changes and _sums_up(before | changes, marks):
            # The instructor, or a formula, has only kept the total in step with the marks.
            hand["total"] = ""
        ledger.by_hand[before["id"]] = {column: text for column, text in hand.items() if text}
    if faults:
        raise ValueError(f"{path}: {'. '.join(faults[:20])}")


def _sums_up(row: Row, marks: list[str]) -> bool:
    *parts, total = (Decimal(row[column] or 0) for column in marks)
    return sum(parts) == total


def import_table(manifest: Manifest, results: Sequence[Result], title: str) -> list[list[str]]:
    """The roster's identifying columns and the total, as the roster's platform imports them.

    The totals go in the platform's column of this title, or else in a new one.
    """
    layout = layout_of(manifest.headings)
    known = {column for result in results for column in result.student.cells}
    columns = [column for column in manifest.headings if column in known] or ["id", "name", "email"]
    people = [_identity(result.student, columns) for result in results]
    first, last = (
        [c for c in columns if (key(c) in layout.last) == side] for side in (False, True)
    )
    table = [[*first, as_text(mark_column(manifest, title)), *last]]
    if layout.points_row:
        blanks = [""] * (len(first) - 1)
        table.append([f"    {layout.points_row}", *blanks, in_points(manifest.possible)])
    for cells, result in zip(people, results):
        before, after = (
            [as_text(cells.get(column, "")) for column in side] for side in (first, last)
        )
        table.append([*before, in_points(result.total), *after])
    return table


def _identity(student: Student, columns: list[str]) -> Row:
    """The student's cells. One who came from another roster has only an id, a name and an email."""
    by_key = {key(column): column for column in columns}
    kinds = (
        (ID_COLUMNS, student.id),
        (EMAIL_COLUMNS, student.email),
        (sum(NAME_COLUMNS, ()), student.name),
    )
    known = {next((by_key[k] for k in keys if k in by_key), ""): text for keys, text in kinds}
    return student.cells if student.cells.keys() >= set(columns) else known | student.cells


def cautions(manifest: Manifest, results: Sequence[Result]) -> Iterator[str]:
    """What to look at before the marks are imported."""
    possible, layout = in_points(manifest.possible), layout_of(manifest.headings)
    theirs = {
        cell
        for r in results
        for name, cell in r.student.cells.items()
        if key(name) == layout.maximum
    }
    for cell in sorted(theirs):
        if _NUMBER.fullmatch(cell) and Decimal(cell.replace(",", ".")) != manifest.possible:
            yield f"The marks are out of {possible}, so change the platform's maximum of {cell}."
    if strangers := [
        r.student.id
        for r in results
        if layout.signs and not r.student.cells.keys() & set(manifest.headings) - {"id"}
    ]:
        yield f"{listing(strangers)} came from another roster: assign again from a new export."
    for result in results:
        if result.total > manifest.possible or any(
            (p or 0) > manifest.points[n] for n, p in result.points.items()
        ):
            yield f"{result.student.id} has a mark above its maximum, set by hand."


def mark_column(manifest: Manifest, title: str) -> str:
    """The roster's heading for the assignment of this title, or else a new one."""
    layout = layout_of(manifest.headings)
    pattern = re.compile(f"{re.escape(title)}({layout.suffix})?", re.IGNORECASE)
    known = filter(pattern.fullmatch, manifest.headings) if "{" in layout.heading else iter(())
    return next(known, layout.heading.format(title=title))
