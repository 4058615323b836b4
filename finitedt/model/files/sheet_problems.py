"""A problem from the tables that people keep in a spreadsheet.

A table has names along its top and down its side, or is bare numbers. Titles, notes, a column of
remarks, and empty rows and columns are passed over.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arithmetic.numbers import Array
from ..labels import Labels, quote, read_labels
from ..problem import Problem
from ..reading.cells import is_name, read_cell
from ..reading.matching import matches
from ..reading.tables import Table
from .sheets import about, read_sheet

_PRIOR = re.compile(
    r"((prior|state) )?(priors?|prob\.?|probabilit(y|ies)|chances?)( ?\(.*\)| of .*| %)?", re.I
)
_PERHAPS_PRIOR = re.compile(r"pr?\.?( ?\(.*\))?|likelihoods?|weights?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|average|mean|best|worst|emv|ev|expected .*|(row |column )?"
    r"(min|max)(imum)?)( ?\(.*\))?",
    re.IGNORECASE,
)
_REMARKS = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)
_SHORT_NAME = re.compile(r"[^:.]{1,40}")
_STATES = re.compile(r"states?\b|scenario|event|outcome|theta|θ", re.IGNORECASE)
_ACTIONS = re.compile(r"act(ion)?s?\b|decision|alternative|option|strateg|choice", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})(?![\d,.])|(?<![\d.])0,\d|\.\d{3},\d")
_DECIMAL_POINT = re.compile(r"\d\.(\d{1,2}|\d{4,})(?![\d,.])|(?<![\d,])0\.\d|,\d{3}\.\d")
_THREE_DIGITS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")


def read_sheets(
    table: Path, likelihood: Path | None, *, is_payoff: bool, actions_in_rows: bool
) -> tuple[Problem, Array | None]:
    """The exact problem in these files, and its prior if the table has a line of probabilities."""
    name = "payoffs" if is_payoff else "loss"
    with about(table):
        given, corner = _table(table, name, ("state", "action"))
        if actions_in_rows:
            given = _transposed(given)
        _refuse_misplaced(given, corner, actions_in_rows)
        given, prior = _without_prior(_with_labels(given))
        _refuse_summaries(given)
        given = replace(given, negated=is_payoff)
        problem = Problem(given, exact=True)
    if likelihood is not None:
        with about(likelihood):
            law, _ = _table(likelihood, "likelihood", ("state", "observation"))
            # Where the states run across the payoffs, they often run across the likelihood too.
            if actions_in_rows and law.fits(1, problem.states) and not law.fits(0, problem.states):
                law = _transposed(law)
            problem = Problem(given, _without_totals(_with_labels(law)), exact=True)
    with about(table):
        return problem, None if prior is None else problem.prior(prior, "the line of probabilities")


def read_prior(path: Path, problem: Problem) -> Array:
    """The prior in a file with one row or one column of numbers, named by state or bare."""
    with about(path):
        cells, separator = _block(path)
        layouts = _names_first(cells), cells.T
        found = [matches(lines[:, 0].tolist(), problem.states) >= 0 for lines in layouts]
        for lines, is_state in sorted(zip(layouts, found), key=lambda pair: -pair[1].sum()):
            # The first line may be a heading.
            rows = lines[int(not is_state[0] and not _is_number(lines[0, -1])) :]
            is_named = rows.shape[1] == 2 and (is_state.any() or not any(map(_is_number, cells[0])))
            if len(rows) and (is_named or rows.shape[1] == 1):
                if len(rows) == 1 < len(problem.states):
                    continue
                labels = read_labels(rows[:, 0], "the states") if is_named else None
                prior = Table("prior", ("state",), _numbers(rows[:, -1], separator), (labels,))
                return problem.prior(_without_totals(prior))
        raise ValueError(
            f"expected one row or one column of {len(problem.states)} probabilities, with or "
            f"without the names of the states, but the table is {len(cells)} x {cells.shape[1]}"
        )


def _block(path: Path) -> tuple[Array, str]:
    """The table's cells without what surrounds them, and the file's separator."""
    rows, separator = read_sheet(path)
    is_comment = [
        bool(row) and row[0].startswith(("# ", "sep=")) and not any(map(_is_number, row[1:]))
        for row in rows
    ]
    rows = [row for row, flag in zip(rows, is_comment) if row and not flag]
    counts = np.array([sum(map(bool, row)) for row in rows], dtype=int)
    numbers = np.array([sum(map(_is_number, row)) for row in rows], dtype=int)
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
    start, end = [*headings, first][0], np.flatnonzero(is_wide)[-1] + 1
    # A short name straight under the table is a line whose numbers are missing, and not a note.
    while end < len(rows) and counts[end] and _SHORT_NAME.fullmatch(rows[end][0]):
        end += 1
    cells = np.array([row for row in rows[start:end] if any(row)], dtype=object)
    is_remark = [bool(_REMARKS.fullmatch(heading)) for heading in cells[0]]
    return cells[:, (cells != "").any(axis=0) & ~np.array(is_remark)], separator


def _names_first(cells: Array) -> Array:
    """The table with its one column of words, wherever that is, on the left."""
    words = [j for j, column in enumerate(cells[1:].T) if len(column) and all(map(is_name, column))]
    if len(words) != 1 or not cells[0, -1]:
        return cells
    return np.hstack([cells[:, words], np.delete(cells, words, axis=1)])


def _table(path: Path, name: str, nouns: tuple[str, str]) -> tuple[Table, str]:
    """The table with its labels unchecked, and the text in its top left corner."""
    cells, separator = _block(path)
    if cells.shape[1] == 1:
        raise ValueError("the table has one column; separate its cells by commas or semicolons")
    cells = _names_first(cells)
    if all(map(_is_number, cells[0])):
        return Table(name, nouns, _numbers(cells, separator), (None, None)), ""
    if not cells[0, -1] and all(cells[0, :-1]) and all(cells[1:, -1]):
        # R writes no cell above the rows' names.
        cells[0] = np.roll(cells[0], 1)
    corner, side = cells[0, 0], cells[1:, 0]
    if len(cells) > 1 and all(map(_is_number, cells[0, 1:])) and corner and not _is_heading(corner):
        raise ValueError(
            f"the first row, {quote(corner)}, could be numbers or the names of the columns; put "
            "the names above the table, and leave the top left cell empty"
        )
    if corner and all(map(_is_number, side)) and not _is_heading(corner):
        raise ValueError(
            f"the first column, {quote(corner)}, could be numbers or the names of the rows; put "
            "the names beside the table, and leave the top left cell empty"
        )
    if len(cells) == 1:
        raise ValueError("the table has a row of names and no numbers under it")
    labels = tuple(side), tuple(cells[0, 1:])
    return Table(name, nouns, _numbers(cells[1:, 1:], separator), labels), corner


def _is_heading(corner: str) -> bool:
    return bool(_STATES.search(corner) or _ACTIONS.search(corner) or re.search(r"[/\\]", corner))


def _transposed(table: Table) -> Table:
    return replace(table, cells=table.cells.T, labels=table.labels[::-1])


def _with_labels(table: Table) -> Table:
    for noun, labels in zip(table.nouns, table.labels):
        if labels is not None and "" in labels:
            raise ValueError(f"{table.name} has no name for {noun} number {labels.index('') + 1}")
        if labels is not None:
            read_labels(labels, f"the {noun} axis of {table.name}")
    return table


def _refuse_misplaced(table: Table, corner: str, actions_in_rows: bool) -> None:
    """Read the wrong way round, a table gives a wrong answer."""
    rows = re.split(r"[/\\]", corner)[0]
    ours, theirs = (_ACTIONS, _STATES) if actions_in_rows else (_STATES, _ACTIONS)
    has_prior_among_states = any(_is_prior_line(table, 0, i) for i in range(len(table.cells)))
    if has_prior_among_states or (theirs.search(rows) and not ours.search(rows)):
        cause = (
            "its line of probabilities"
            if has_prior_among_states
            else f"its heading {quote(corner)}"
        )
        advice = "leave out" if actions_in_rows else "add"
        raise ValueError(f"by {cause}, the table looks transposed; {advice} --actions-in-rows")


def _refuse_summaries(table: Table) -> None:
    """Such a line would be solved as one more state or action. "Best" may be one, after "Worst"."""
    for noun, labels in zip(table.nouns, table.labels):
        if labels and noun == "state" and any(map(_SUMMARY.fullmatch, labels[:1])):
            continue
        for label in filter(_SUMMARY.fullmatch, (labels or ())[-1:]):
            raise ValueError(
                f"{quote(label)} looks like a summary of the table, and not its last {noun}; "
                "delete it, or give it another name"
            )


def _is_prior_line(table: Table, axis: int, place: int) -> bool:
    """Whether a row or a column is named as probabilities. A "p" or the like must sum to 1."""
    labels = table.labels[axis]
    if labels is None or not _PERHAPS_PRIOR.fullmatch(labels[place]):
        return labels is not None and bool(_PRIOR.fullmatch(labels[place]))
    line = table.cells.take(place, axis)
    return _are_numbers(line) and sum(read_cell(value, True) for value in line) == 1


def _without_prior(table: Table) -> tuple[Table, Array | None]:
    actions: Labels = table.axis(1)
    for a in range(len(actions)):
        if len(actions) > 1 and _is_prior_line(table, 1, a):
            labels = table.labels[0], actions[:a] + actions[a + 1 :]
            return replace(table, cells=np.delete(table.cells, a, 1), labels=labels), table.cells[
                :, a
            ]
    return table, None


def _without_totals(table: Table) -> Table:
    """People keep a total beside probabilities, to see that they sum to 1."""
    *rest, labels = table.labels
    if labels is None or not re.fullmatch(r"totals?|sum", labels[-1], re.IGNORECASE):
        return table
    return replace(table, cells=table.cells[..., :-1], labels=(*rest, labels[:-1]))


def _numbers(cells: Array, separator: str) -> Array:
    """The cells with a decimal point and no marks between thousands. One table has one style."""
    text = " | ".join(cells.flat)
    comma, point = _DECIMAL_COMMA.search(text), _DECIMAL_POINT.search(text)
    if comma and not point:
        style = str.maketrans({".": None, ",": "."})
        return np.asarray(np.frompyfunc(lambda cell: cell.translate(style), 1, 1)(cells))
    if point and not comma:
        return np.asarray(
            np.frompyfunc(lambda cell: re.sub(r",(?=\d{3}\b)", "", cell), 1, 1)(cells)
        )
    if not point and (separator in (";", "\t") or "€" in text):
        for cell in filter(_THREE_DIGITS.search, cells.flat):
            raise ValueError(
                f"in {quote(cell)} the mark could be for decimals or for thousands; save the "
                "numbers with no mark between thousands, or as .xlsx"
            )
    return cells


def _is_number(cell: str) -> bool:
    try:
        read_cell(re.sub(r"(?<=\d)[.,](?=\d)", "", cell), True)
    except ValueError:
        return False
    return True


def _are_numbers(cells: Array) -> bool:
    return len(cells) > 0 and all(map(_is_number, cells))
