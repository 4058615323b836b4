"""What the instructor has changed in a gradebook."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from ....model.labels import listing, quote
from ....model.spreadsheet_text import as_typed
from ...books import in_points
from ..ledgers import Ledger, Row, former_adjustment, points_in
from ..manifests import Manifest
from ..platforms import NOT_A_PERSON
from ..results import heading
from ..totals import adjusted, cells_for_total, is_excusal, read_adjustment, read_points

_NOT_EDITED = ("id", "name", "email", "possible", "key")
_MAX_FAULTS = 20


def take_edits(
    path: Path, rows: Sequence[Row], seen: dict[str, Row], ledger: Ledger, manifest: Manifest
) -> list[str]:
    """Note in the ledger each cell that differs from what was written. Returns what to report.

    `seen` has this file's rows as they were last read, by key or else by id. It is kept up to date.
    """
    latest = {row["id"]: row for row in ledger.rows.values()}
    written = [ledger.rows.get(row.get("key", "")) or latest.get(row.get("id", "")) for row in rows]
    students = [row for row, original in zip(rows, written) if original]
    notes, faults = [], []
    if lacked := _forget_another_copy(rows, written, seen, manifest):
        notes.append(
            f"{path.name} is a copy from before your changes for {listing(lacked)}. They stay; "
            "to undo one, empty its cell in the new gradebook."
        )
    for row, original in zip(rows, written):
        if original is None:
            label = quote(next(filter(None, row.values())))
            if _is_summary(row, students):
                notes.append(f"The row {label} of {path.name} is no student's, and is left out.")
            else:
                faults.append(
                    f"the row {label} is no student's, and would be lost; move it elsewhere"
                )
            continue
        identity = _identity(row, original)
        before = seen.get(identity, original)
        try:
            changes = _changes(row, before, manifest)
            kept = changes | _for_excusal(before, changes)
            kept |= _for_total(before | kept, changes, manifest)
        except ValueError as error:
            faults.append(f"for {before['id']!r}, {error}")
            continue
        if changes:
            seen[identity] = before | changes
            ledger.set_by_hand(before, kept)
        if kept.get("adjustment") and "adjustment" not in changes:
            notes.append(
                f"The total of {changes['total']} for {before['id']} is kept as an adjustment of "
                f"{kept['adjustment']}, so that later marks still count."
            )
    if faults:
        raise ValueError(f"{path}: {'; and '.join(faults[:_MAX_FAULTS])}")
    return notes


def _identity(row: Row, original: Row) -> str:
    return original["key" if row.get("key") else "id"]


def _forget_another_copy(
    rows: Sequence[Row], written: Sequence[Row | None], seen: dict[str, Row], manifest: Manifest
) -> list[str]:
    """Drop what was seen if it was of another copy. Returns the ids whose edits this one lacks.

    A file that stayed open still has earlier edits, and a cell put back in it is an undoing. One
    with only new edits is another marker's, saved under the same name, and undoes nothing.
    """
    originals = {}
    earlier: dict[tuple[str, str], str] = {}
    present: dict[tuple[str, str], str] = {}
    for row, original in zip(rows, written):
        if original is None:
            continue
        identity = _identity(row, original)
        originals[identity] = original
        # A bad cell is reported with the other faults.
        with suppress(ValueError):
            for edits, version in (earlier, seen.get(identity, original)), (present, row):
                for column, text in _changes(version, original, manifest).items():
                    edits[original["id"], column] = text
    if not present or not present.items().isdisjoint(earlier.items()):
        return []
    seen.update(originals)
    return list(dict.fromkeys(id for id, column in earlier if (id, column) not in present))


def _changes(row: Row, before: Row, manifest: Manifest) -> Row:
    """The cells that differ, with numbers written in one way."""
    former = former_adjustment(manifest)
    if former in before and former not in row:
        row = {former if column == "adjustment" else column: text for column, text in row.items()}
    exercises = set(map(heading, manifest.exercises))
    changes = {}
    for column, text in row.items():
        is_whole = column in ("total", "adjustment")
        if text and (column in exercises or (is_whole and not is_excusal(text))):
            text = _number(column, text)
        if column not in _NOT_EDITED and text != as_typed(before.get(column, "")):
            changes[column] = text
    return changes


def _number(column: str, text: str) -> str:
    number = read_adjustment(text) if column == "adjustment" else read_points(text)
    if number is None:
        examples = {"adjustment": "-0.5, -10% or EX", "total": "0.5, or EX"}.get(column, "0.5")
        raise ValueError(f"{column} is {quote(text)}; expected points, such as {examples}")
    return number


def _for_excusal(before: Row, changes: Row) -> Row:
    """Writing over a total of EX ends the excusal, in whichever cell that was given."""
    if not is_excusal(before["total"]) or is_excusal(changes.get("total", before["total"])):
        return {}
    row = before | changes
    return {column: "" for column in ("status", "adjustment") if is_excusal(row.get(column, ""))}


def _for_total(row: Row, changes: Row, manifest: Manifest) -> Row:
    """What a changed total means, given the rest of its row."""
    text, adjustment = row["total"], row.get("adjustment", "")
    if "total" not in changes or is_excusal(text) or is_excusal(adjustment):
        return {}
    points = points_in(row, manifest)
    expected = adjusted(points, adjustment)
    if not text or Decimal(text) == expected != 0:
        # It was emptied, or the instructor or a formula has only kept it in step with the row.
        return {"total": "", "adjustment": adjustment}
    if adjustment and Decimal(text) == expected:
        return {"total": ""}
    if adjustment and ("adjustment" in changes or Decimal(text) == points):
        raise ValueError(
            f"total is {text}, but with the adjustment of {adjustment} the points make "
            f"{in_points(expected)}; empty one of those two cells"
        )
    if emptied := [c for c in map(heading, manifest.exercises) if changes.get(c) == ""]:
        raise ValueError(
            f"total is {text}, but the points of {emptied[0]} are not known while its cell is "
            "empty; empty total too, grade again, and then change it"
        )
    return cells_for_total(Decimal(text), points)


def _is_summary(row: Row, students: Sequence[Row]) -> bool:
    """Whether the row holds only sums or means, by its label or, in any language, its numbers."""
    labels = [text for text in row.values() if text and not read_adjustment(text)]
    if labels and NOT_A_PERSON.fullmatch(labels[0]):
        return True
    numbers = {column: number for column, text in row.items() if (number := read_points(text))}
    for column, number in numbers.items():
        cells = [Decimal(n) for student in students if (n := read_points(student[column]))]
        total = sum(cells, Decimal())
        rounding = Decimal("0.005")
        if all(abs(Decimal(number) - total / count) > rounding for count in (1, len(cells) or 1)):
            return False
    return bool(numbers) and len(labels) <= 1
