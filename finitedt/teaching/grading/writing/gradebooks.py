"""The gradebook's rows, and the files that hold them."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path

from ....model.files.sheets import about, read_sheet
from ....model.spreadsheet_text import as_text, as_typed
from ...books import in_points
from ..ledgers import Row
from ..manifests import Manifest
from ..platforms import key
from ..results import COLUMNS, Result, heading
from ..totals import EXCUSED, read_adjustment
from ..workbooks import is_workbook, read_workbook, write_workbook


def rows(manifest: Manifest, results: Sequence[Result]) -> list[Row]:
    """A row for each student, with any columns that the instructor has added."""
    ours = {*COLUMNS, *map(heading, manifest.exercises)}
    added = dict.fromkeys(c for result in results for c in result.by_hand if c not in ours)
    written = []
    for result in results:
        student, hand = result.student, result.by_hand
        row = {"id": student.id, "name": student.name, "email": student.email}
        row |= {heading(n): "" if p is None else in_points(p) for n, p in result.points.items()}
        row["total"] = EXCUSED if result.is_excused else in_points(result.total)
        row["possible"] = in_points(manifest.possible)
        row["status"] = hand.get("status", result.label)
        row |= {column: hand.get(column, "") for column in ("adjustment", "comment", *added)}
        # It starts with a letter, or a spreadsheet might take it for a number.
        row["key"] = "k" + manifest.sign(json.dumps([row, result.answers]))[:9]
        written.append(row)
    return written


def write_rows(path: Path, written: Sequence[Row], manifest: Manifest) -> None:
    """Write a workbook or, for any other name, CSV."""
    numeric = {*map(heading, manifest.exercises), "total", "possible", "adjustment"}
    is_csv = not is_workbook(path)

    def cell(column: str, text: str) -> str | Decimal:
        if column in numeric and read_adjustment(text):
            return text if is_csv or text.endswith("%") else Decimal(text)
        return as_text(text) if is_csv else text

    table = [[cell("", column) for column in written[0]]]
    table += [[cell(column, text) for column, text in row.items()] for row in written]
    if is_csv:
        # Without the byte-order mark, Excel reads the file in the system's own encoding.
        path.write_bytes(as_csv(table).encode("utf-8-sig", errors="replace"))
    else:
        write_workbook(path, table)


def as_csv(table: Iterable[Iterable[object]]) -> str:
    """The text of a CSV file."""
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue()


def read_rows(path: Path, manifest: Manifest) -> list[Row]:
    """A gradebook's rows, however a spreadsheet has saved it; none if it is no such table."""
    with about(path):
        table = read_workbook(path) if is_workbook(path) else read_sheet(path)[0]
    width = max(map(len, table), default=0)
    cells = [[*map(as_typed, row), *[""] * (width - len(row))] for row in table if any(row)]
    start = next((i for i, row in enumerate(cells) if {"id", "key"} & set(map(key, row))), None)
    if start is None:
        return []
    header = cells[start]
    ours = [*COLUMNS, *map(heading, manifest.exercises)]
    retyped = {key(column): column for column in ours if column not in header}
    names: list[str] = []
    for place, text in enumerate(header, 1):
        name = text if text in ours else retyped.get(key(text), text or f"column {place}")
        if name in names:
            raise ValueError(f"{path}: two columns are headed {name!r}; rename one")
        names.append(name)
    return [dict(zip(names, row)) for row in cells[start + 1 :] if row != header]
