"""Finding the table on a sheet, and its names.

A table has names along its top and down its side, or is bare numbers. Titles, notes, a column of
remarks, and empty rows and columns are passed over.
"""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ..arithmetic.numbers import Array
from ..labels import quote
from ..reading.cells import is_name
from ..reading.tables import Table
from ..spreadsheet_text import as_typed
from .probability_lines import could_be_probabilities
from .sheet_numbers import as_floats, is_number, with_decimal_points
from .sheets import read_sheet

STATES = re.compile(r"states?\b|scenario|event|outcome|theta|θ", re.IGNORECASE)
ACTIONS = re.compile(r"act(ion)?s?\b|decision|alternative|option|strateg|choice", re.IGNORECASE)

_REMARKS = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)
_SHORT_NAME = re.compile(r"[^:.]{1,40}")


def read_block(path: Path) -> tuple[Array, str]:
    """The table's cells without what surrounds them, and the file's separator."""
    rows, separator = read_sheet(path)
    rows = [list(map(as_typed, row)) for row in rows if row and not _is_comment(row)]
    start, end = _extent(rows)
    cells = np.array([row for row in rows[start:end] if any(row)], dtype=object)
    is_remark = np.array([bool(_REMARKS.fullmatch(heading)) for heading in cells[0]])
    return cells[:, (cells != "").any(axis=0) & ~is_remark], separator


def names_first(cells: Array) -> Array:
    """The table with its one column of words, wherever that is, on the left."""
    words = [j for j, column in enumerate(cells[1:].T) if len(column) and all(map(is_name, column))]
    if len(words) != 1 or not cells[0, -1]:
        return cells
    return np.hstack([cells[:, words], np.delete(cells, words, axis=1)])


def labelled_table(
    cells: Array, separator: str, name: str, nouns: tuple[str, str], ignored: Collection[str] = ()
) -> tuple[Table, str]:
    """The table with its labels unchecked, and the text in its top left corner."""
    if cells.shape[1] == 1:
        raise ValueError("the table has one column; separate its cells by commas or semicolons")
    cells = names_first(_names_on_top(cells))
    cells = _names_on_top(cells.T).T
    if all(map(is_number, cells[0])):
        return Table(name, nouns, with_decimal_points(cells, separator), (None, None)), ""
    if not cells[0, -1] and all(cells[0, :-1]) and all(cells[1:, -1]):
        # R writes no cell above the rows' names.
        cells[0] = np.roll(cells[0], 1)
    if len(cells) > 2 and not cells[1, 0] and not any(map(is_number, cells[1])):
        # A row of units may follow the headings.
        cells = np.delete(cells, 1, axis=0)
    rows = [i for i, label in enumerate(cells[:, 0]) if not i or label not in ignored]
    columns = [j for j, label in enumerate(cells[0]) if not j or label not in ignored]
    cells = cells[np.ix_(rows, columns)]
    if 1 in cells.shape:
        raise ValueError("the table has a row of names and no numbers under it")
    _refuse_numbers_as_names(cells)
    _refuse_second_table(cells)
    labels = tuple(cells[1:, 0]), tuple(cells[0, 1:])
    return Table(name, nouns, with_decimal_points(cells[1:, 1:], separator), labels), cells[0, 0]


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(("# ", "sep=")) and not any(map(is_number, row[1:]))


def _extent(rows: list[list[str]]) -> tuple[int, int]:
    """The table's first row, and the row after its last."""
    counts = np.array([sum(map(bool, row)) for row in rows], dtype=int)
    numbers = np.array([sum(map(is_number, row)) for row in rows], dtype=int)
    if not numbers.any():
        raise ValueError("the file has no table of numbers")
    # A line of the table fills its width, but perhaps for the corner. A title or a note does not.
    width = counts[numbers > 0].max()
    is_wide = counts >= min(2, width)
    is_full = is_wide & (counts >= width - 1)
    first = np.flatnonzero(is_full & (numbers > 0) | (numbers > 1))[0]
    named = np.array([sum(map(bool, row[1:])) for row in rows[:first]], dtype=int)
    headings = np.flatnonzero(is_full[:first] & (named == named.max(initial=0)))
    if not len(headings) and first and width == 2 and not rows[first - 1][0]:
        headings = np.array([first - 1])
    end = np.flatnonzero(is_wide)[-1] + 1
    # A short name straight under the table is a line whose numbers are missing, and not a note.
    while end < len(rows) and counts[end] and _SHORT_NAME.fullmatch(rows[end][0]):
        end += 1
    return [*headings, first][0], end


def _names_on_top(cells: Array) -> Array:
    """The table with a row of probabilities that stood above its names moved below them."""
    if len(cells) < 3 or is_number(cells[0, 0]):
        return cells
    top, second = as_floats(np.char.replace(cells[:2, 1:].astype(str), ",", "."))
    if not could_be_probabilities(top) or could_be_probabilities(second):
        return cells
    corner, side = cells[1, 0], cells[2:, 0]
    has_words = not any(map(is_number, cells[1]))
    is_corner = not is_number(corner) and (not corner or all(map(is_number, side)))
    if has_words or is_corner or re.search(r"\s[/\\]\s|\\", corner):
        return np.vstack([cells[[1, 0]], cells[2:]])
    return cells


def _refuse_numbers_as_names(cells: Array) -> None:
    """Under a word in the corner, a first row of numbers may be one more row of the table."""
    corner = cells[0, 0]
    if not corner or STATES.search(corner) or ACTIONS.search(corner) or re.search(r"[/\\]", corner):
        return
    top, side = ([is_number(cell) for cell in line] for line in (cells[0, 1:], cells[1:, 0]))
    if all(top) and sum(side) < 2:
        raise ValueError(
            f"the first row, {quote(corner)}, could be numbers or the names of the columns; put "
            "the names above the table, and leave the top left cell empty"
        )
    if all(side) and sum(top) < 2:
        raise ValueError(
            f"the first column, {quote(corner)}, could be numbers or the names of the rows; put "
            "the names beside the table, and leave the top left cell empty"
        )


def _refuse_second_table(cells: Array) -> None:
    """Such as a table of regrets under the payoffs, which repeats their headings."""
    for row in cells[2:]:
        if len(row) > 2 and all(map(is_name, row[1:3])) and (row[1:3] == cells[0, 1:3]).all():
            raise ValueError(
                f"a second table starts where the headings {quote(row[1])} and {quote(row[2])} "
                "come again; move it to another sheet"
            )
