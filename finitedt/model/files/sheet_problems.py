"""A problem from the tables that people keep in a spreadsheet."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arithmetic.numbers import Array
from ..labels import Labels, quote, read_labels
from ..problem import Problem
from ..reading.matching import matches
from ..reading.tables import SUM_TOLERANCE, Table
from .posteriors import from_posteriors
from .precision import choose_exact
from .sheet_layout import labelled_table, names_first, read_block
from .sheet_numbers import as_floats, from_percent, is_number, with_decimal_points
from .sheet_tables import Hints, check_labels, sort_lines, transposed
from .sheets import about, sheet_names


@dataclass(frozen=True, kw_only=True)
class Sheets:
    """The files and options of `finitedt solve` that state a problem."""

    table: Path
    is_payoff: bool
    actions_in_rows: bool = False
    likelihood: Path | None = None
    posteriors: Path | None = None
    prior: str | None = None
    """A file, a list of numbers, "uniform", or the name of a line of the table."""
    ignored: Collection[str] = ()
    kept: Collection[str] = ()
    exact: bool | None = None
    """`None` leaves it to `choose_exact`."""


def read_sheets(sheets: Sheets) -> tuple[Problem, Array | None, list[str]]:
    """The problem in these files, its prior if it has one, and notes on the reading."""
    with _about(sheets.table):
        cells, separator = read_block(sheets.table)
        _refuse_unknown_names(sheets, cells)
    hints = _hints(sheets, cells)
    with _about(sheets.table):
        name = "payoffs" if sheets.is_payoff else "loss"
        table, corner = labelled_table(cells, separator, name, ("state", "action"), sheets.ignored)
        table = replace(table, negated=sheets.is_payoff)
        table = transposed(table) if sheets.actions_in_rows else table
        table, line, line_notes = sort_lines(table, corner, hints)

    # The likelihood or the posteriors, as `[state, observation]`.
    data, chances = None, None
    data_file = sheets.likelihood or sheets.posteriors or sheets.table
    with _about(data_file):
        if sheets.likelihood is not None:
            data = _likelihood(data_file, table.axis(0))
        if sheets.posteriors is not None:
            data, chances = _posteriors(data_file, table.axis(0))
    exact, float_notes = choose_exact(sheets.exact, table.cells, data and data.cells)

    with _about(sheets.table):
        problem = Problem(table, exact=exact)
        prior = None if line is None else problem.prior(line, "the line of probabilities")
    if sheets.prior is not None and hints.prior_line is None:
        prior = read_prior(sheets.prior, problem)
    if data is not None:
        with _about(data_file):
            if sheets.posteriors is not None:
                data, implied = from_posteriors(data, chances, prior)
                prior = problem.prior(implied)
            problem = Problem(table, data, exact=exact)
    notes = [*workbook_notes(sheets.table, *_companions(sheets)), *line_notes, *float_notes]
    return problem, prior, notes


def read_prior(given: str, problem: Problem) -> Array:
    """The prior in a file, a list of numbers, or the word "uniform"."""
    if os.path.isfile(given):
        with _about(Path(given)):
            return _prior_in_file(Path(given), problem)
    if given.lower() == "uniform":
        return problem.prior(given)
    if re.search(r"[^\W\de]", given, re.IGNORECASE):
        raise ValueError(
            f"--prior {given} is not a file, a list of numbers, a line of the table or the word "
            "uniform"
        )
    return problem.prior(given.split(","))


def workbook_notes(*paths: Path) -> list[str]:
    """A sentence for each workbook that has sheets which were not read."""
    return [
        f"Only the first sheet of {path.name}, {quote(names[0])}, was read; it has {len(names)}."
        for path in dict.fromkeys(paths)
        if len(names := sheet_names(path)) > 1
    ]


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """Name the file in an error, and its sheet if the table may be on another."""
    with about(path):
        names = sheet_names(path)
    with about(f"{path} (only its first sheet, {quote(names[0])}, is read)" if names[1:] else path):
        yield


def _companions(sheets: Sheets) -> list[Path]:
    """The files that go with the table."""
    prior = Path(sheets.prior) if sheets.prior and os.path.isfile(sheets.prior) else None
    return [path for path in (sheets.likelihood, sheets.posteriors, prior) if path is not None]


def _refuse_unknown_names(sheets: Sheets, cells: Array) -> None:
    texts = set(cells.flat)
    for option, names in ("--ignore", sheets.ignored), ("--keep", sheets.kept):
        for name in names:
            if name not in texts:
                raise ValueError(f"{option} {quote(name)} names no row or column of the table")


def _hints(sheets: Sheets, cells: Array) -> Hints:
    names: dict[str, None] = {}
    for path in _companions(sheets):
        with _about(path):
            other = read_block(path)[0]
        # The numbers inside the file are probabilities, and could equal a state's name by chance.
        words = (cell for cell in other.flat if cell and not is_number(cell))
        names |= dict.fromkeys(words)
    prior = sheets.prior or ""
    is_line = bool(prior) and not os.path.isfile(prior) and not is_number(prior) and prior in cells
    listed = as_floats(np.array(prior.split(","), dtype=object))
    return Hints(
        actions_in_rows=sheets.actions_in_rows,
        kept=sheets.kept,
        prior_line=prior if is_line else None,
        has_prior=sheets.prior is not None,
        listed_prior=listed if np.isfinite(listed).all() else None,
        names_elsewhere=tuple(names),
    )


def _prior_in_file(path: Path, problem: Problem) -> Array:
    """One row or one column of numbers, named by state or bare."""
    cells, separator = read_block(path)
    layouts = names_first(cells), cells.T
    found = [matches(lines[:, 0].tolist(), problem.states) >= 0 for lines in layouts]
    for lines, is_state in sorted(zip(layouts, found), key=lambda pair: -pair[1].sum()):
        # The first lines may be headings.
        is_entry = is_state | np.array([is_number(cell) for cell in lines[:, -1]])
        rows = lines[is_entry.argmax() if is_state.any() else int(not is_entry[0]) :]
        is_named = rows.shape[1] == 2 and (is_state.any() or not any(map(is_number, cells[0])))
        if not len(rows) or not (is_named or rows.shape[1] == 1):
            continue
        if len(rows) == 1 < len(problem.states):
            continue
        numbers = with_decimal_points(rows[:, -1], separator)
        values = as_floats(numbers)
        if len(rows) == len(problem.states) + 1 and _are_sums(values[-1:], values[:-1].sum()[None]):
            rows = rows[:-1]
        numbers = numbers[: len(rows)]
        if np.isclose(values[: len(rows)].sum(), 100):
            numbers = from_percent(numbers)
        labels = read_labels(rows[:, 0], "the states") if is_named else None
        return problem.prior(Table("prior", ("state",), numbers, (labels,)))
    raise ValueError(
        f"expected one row or one column of {len(problem.states)} probabilities, with or "
        f"without the names of the states, but the table is {len(cells)} x {cells.shape[1]}"
    )


def _by_state(path: Path, name: str, states: Labels, usual_axis: int) -> Table:
    """A table with its states in the rows. They are on `usual_axis` unless its names say not."""
    table, _ = labelled_table(*read_block(path), name, ("state", "observation"))
    rows, columns = table.labels
    if rows is None or columns is None:
        return table
    in_rows, in_columns = (np.sum(matches(names, states) >= 0) for names in (rows, columns))
    is_across = bool(usual_axis) if in_rows == in_columns else in_columns > in_rows
    return transposed(table) if is_across else table


def _without_totals(table: Table, states: Labels) -> Table:
    """People keep totals beside probabilities, to see that they sum to 1."""
    rows, columns = table.labels
    if rows is None or columns is None:
        return table
    values = as_floats(table.cells)
    is_extra = len(rows) == len(states) + 1 and matches(rows[-1:], states)[0] < 0
    if is_extra and _are_sums(values[-1], values[:-1].sum(axis=0)):
        rows = rows[:-1]
    values = values[: len(rows)]
    # An observation may be as likely as all the others together, but then the rows sum to 1.
    if _are_sums(values[:, -1], values[:, :-1].sum(axis=1)) and not _sum_to_one(values, axis=1):
        columns = columns[:-1]
    return replace(table, cells=table.cells[: len(rows), : len(columns)], labels=(rows, columns))


def _are_sums(line: Array, sums: Array) -> bool:
    is_filled = ~np.isnan(line)
    return bool(is_filled.any() and np.allclose(line[is_filled], sums[is_filled]))


def _sum_to_one(values: Array, axis: int) -> bool:
    return bool(np.allclose(values.sum(axis=axis), 1, rtol=0, atol=SUM_TOLERANCE))


def _likelihood(path: Path, states: Labels) -> Table:
    table = _without_totals(_by_state(path, "likelihood", states, usual_axis=0), states)
    check_labels(table)
    if table.labels[0] is None:
        return table
    values = as_floats(table.cells)[matches(table.axis(0), states) >= 0]
    if len(values) and _sum_to_one(values, axis=0) and not _sum_to_one(values, axis=1):
        raise ValueError(
            "its probabilities sum to 1 for each observation, and not for each state, so the "
            "table may hold posteriors, P(state | observation); if so, give it with --posteriors "
            "in place of --likelihood"
        )
    return table


def _posteriors(path: Path, states: Labels) -> tuple[Table, Array | None]:
    """The posteriors `[state, observation]`, and the observations' probabilities if given."""
    table = _by_state(path, "posteriors", states, usual_axis=1)
    if table.labels[0] is None:
        raise ValueError("name the states and the observations, along the top and down the side")
    table = _without_totals(table, states)
    names, chances = table.axis(0), None
    others = np.flatnonzero(matches(names, states) < 0)
    if len(others) == 1 and len(names) == len(states) + 1:
        [place] = others
        line = Table(quote(names[place]), ("observation",), table.cells[place], table.labels[1:])
        chances = line.probabilities(True)
        labels = names[:place] + names[place + 1 :], table.labels[1]
        table = replace(table, cells=np.delete(table.cells, place, axis=0), labels=labels)
    check_labels(table)
    return table.arranged(states, None), chances
