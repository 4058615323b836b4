"""Sorting the lines of a table into states, actions, probabilities and working.

A line is left out only if its numbers show it to be working and the table's structure agrees: it
has no probability or no name, the other files lack it, or it lies past the probabilities. If only
its numbers say so, it could be an honest state or action, and the user is asked.
"""

import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..arithmetic.numbers import Array
from ..labels import Labels, listing, quote, read_labels
from ..reading.matching import matches
from ..reading.tables import Table
from .probability_lines import ProbabilityLine, ask_about, find_probabilities
from .sheet_layout import ACTIONS, STATES
from .sheet_numbers import as_floats
from .working_lines import MAX_WORKING_LINES, Core, in_one_series

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|average|mean|best|worst|emv|ev|expected .*|(row |column )?"
    r"(min|max)(imum)?|range|rank(ing)?)( ?\(.*\))?",
    re.IGNORECASE,
)
_REMARKS = "only remarks or a total"


@dataclass(frozen=True)
class Hints:
    """What the user and the other files say about a table."""

    actions_in_rows: bool = False
    kept: Collection[str] = ()
    """Names of lines that are states or actions, whatever they look like."""
    prior_line: str | None = None
    """The name of the line of probabilities."""
    has_prior: bool = False
    """Whether a prior is given elsewhere."""
    listed_prior: Array | None = None
    """That prior as floats, if it is a list."""
    names_elsewhere: Labels = ()
    """The texts in the files that go with this one, which name each state."""


@dataclass
class _Lines:
    """A table `[state, action]` while its lines are sorted."""

    table: Table
    values: Array
    hints: Hints
    notes: list[str] = field(default_factory=list)

    def drop(self, axis: int, places: Array | list[int]) -> None:
        names = self.table.axis(axis)
        labels = list(self.table.labels)
        labels[axis] = tuple(names[i] for i in np.delete(np.arange(len(names)), places))
        cells = np.delete(self.table.cells, places, axis)
        self.table = replace(self.table, cells=cells, labels=tuple(labels))
        self.values = np.delete(self.values, places, axis)

    def name(self, axis: int, place: int) -> str:
        return str(self.table.axis(axis)[place])


def transposed(table: Table) -> Table:
    """The table with its rows and columns exchanged, under the same nouns."""
    return replace(table, cells=table.cells.T, labels=table.labels[::-1])


def check_labels(table: Table) -> None:
    """Refuse a missing or repeated name."""
    for noun, labels in zip(table.nouns, table.labels):
        if labels is not None and "" in labels:
            raise ValueError(f"{table.name} has no name for {noun} number {labels.index('') + 1}")
        if labels is not None:
            read_labels(labels, f"the {noun} axis of {table.name}")


def sort_lines(table: Table, corner: str, hints: Hints) -> tuple[Table, Array | None, list[str]]:
    """The states and actions of a table `[state, action]`, its prior, and notes on the rest."""
    if table.labels[0] is None:
        return table, None, []
    lines = _Lines(table, as_floats(table.cells), hints)
    probabilities = _probabilities(lines)
    _refuse_misplaced(lines, corner, probabilities is not None)
    is_state, weights, prior = _states_elsewhere(lines), hints.listed_prior, None
    actions = len(table.axis(1))
    if probabilities is not None:
        is_state, weights = probabilities.covered, probabilities.weights(lines.values)
        prior = probabilities.cells(table)
        lines.notes.append(f"The prior in the table is {_called(lines, 1, probabilities.place)}.")
        lines.drop(1, [probabilities.place])
        actions = probabilities.place if probabilities.place > 1 else actions - 1
    is_passed_over = np.zeros(lines.values.shape[1], dtype=bool)
    if is_state is not None:
        is_passed_over = _passed_over(lines.values[~is_state])
        _drop_other_states(lines, is_state, weights, actions, probabilities is not None)
    _drop_late_actions(lines, actions, weights, is_passed_over)
    _refuse_working(lines, weights, are_states_known=is_state is not None)
    check_labels(lines.table)
    return lines.table, prior, lines.notes


def _probabilities(lines: _Lines) -> ProbabilityLine | None:
    table, hints = lines.table, lines.hints
    if hints.prior_line in table.axis(1):
        return ProbabilityLine.at(lines.values, table.axis(1).index(hints.prior_line))
    sure, doubtful = find_probabilities(table, lines.values, hints.kept, hints.has_prior)
    if len(sure) > 1:
        names = [quote(lines.name(1, line.place)) for line in sure]
        raise ValueError(
            f"{names[0]} and {names[1]} both look like the probabilities of the states; leave "
            f"one out, as with --ignore {names[1]}, or add --keep {names[1]} if it is an action"
        )
    if doubtful and not sure:
        _refuse_misplaced(lines, "", has_probabilities=False)
        raise ask_about(table, lines.values, doubtful[-1])
    return sure[0] if sure else None


def _refuse_misplaced(lines: _Lines, corner: str, has_probabilities: bool) -> None:
    """Read the wrong way round, a table gives a wrong answer."""
    hints = lines.hints
    advice = f"{'leave out' if hints.actions_in_rows else 'add'} --actions-in-rows"
    rows = re.split(r"[/\\]", corner)[0]
    ours, theirs = (ACTIONS, STATES) if hints.actions_in_rows else (STATES, ACTIONS)
    if theirs.search(rows) and not ours.search(rows):
        raise ValueError(f"by its heading {quote(corner)}, the table looks transposed; {advice}")
    if has_probabilities:
        return
    sure, _ = find_probabilities(transposed(lines.table), lines.values.T, hints.kept, True)
    names = [lines.name(0, line.place) for line in sure]
    if hints.prior_line is not None:
        names = [hints.prior_line]
    for name in names:
        raise ValueError(
            f"by its line of probabilities, {quote(name)}, the table looks transposed; {advice}, "
            f"or add --keep {quote(name)} if that is a state"
        )


def _states_elsewhere(lines: _Lines) -> Array | None:
    """Which rows the prior or the likelihood has as states, if they say."""
    names, listed = lines.table.axis(0), lines.hints.listed_prior
    if lines.hints.names_elsewhere:
        is_named = matches(names, lines.hints.names_elsewhere) != -1
        if is_named.sum() > 1:
            return np.asarray(is_named)
    if listed is not None and 1 < len(listed) <= len(names):
        return np.arange(len(names)) < len(listed)
    return None


def _drop_other_states(
    lines: _Lines, is_state: Array, prior: Array | None, actions: int, is_own_prior: bool
) -> None:
    """Leave out the rows that have no probability, if they are working or remarks."""
    others = np.flatnonzero(~is_state)
    if not len(others):
        return
    states = lines.values[is_state]
    # Working under the actions has its own gaps and summaries, so the last few are tried without.
    for count in range(actions, max(1, actions - MAX_WORKING_LINES), -1):
        core = _core(lines, states[:, :count], prior)
        meanings = _explained(lines, 0, others, core, lines.values[others, :count])
        if all(meanings):
            _leave_out(lines, 0, others, meanings)
            return
    if is_own_prior:
        # A cell that is no number would keep the working from matching, so it is reported first.
        names = lines.table.axis(0)
        labels = tuple(itertools.compress(names, is_state)), lines.table.axis(1)[:actions]
        replace(lines.table, cells=lines.table.cells[is_state, :actions], labels=labels).numbers(
            True
        )
        core = _core(lines, states[:, :actions], prior)
        meanings = _explained(lines, 0, others, core, lines.values[others, :actions])
        place = others[meanings.index(None)]
        name = quote(lines.name(0, place))
        raise ValueError(
            f"the probabilities sum to 1 without {name}; correct them, with 0 for a state that "
            f"cannot occur, or add --ignore {name} if it is not a state"
        )


def _passed_over(working: Array) -> Array:
    """Which columns come after the last that these rows of working have a number for."""
    is_filled = np.isfinite(working)
    is_filled = is_filled[is_filled.sum(axis=1) > 1].any(axis=0)
    reach = np.flatnonzero(is_filled)[-1] if is_filled.any() else len(is_filled)
    return np.arange(len(is_filled)) > reach


def _drop_late_actions(
    lines: _Lines, actions: int, prior: Array | None, is_passed_over: Array
) -> None:
    """Leave out the columns past the probabilities, if they are working or remarks.

    One that we cannot work out is asked about, if it stands among working or has none of its own.
    """
    late = np.arange(actions, lines.values.shape[1])
    core = _core(lines, lines.values[:, :actions], prior)
    meanings = _explained(lines, 1, late, core, lines.values[:, late].T)
    found = [i for i, meaning in enumerate(meanings) if meaning]
    is_doubtful = is_passed_over.copy()
    is_doubtful[late] |= any(meaning != _REMARKS for meaning in meanings if meaning)
    is_doubtful[late[found]] = False
    names = [lines.name(1, place) for place in np.flatnonzero(is_doubtful).tolist()]
    if names := [name for name in names if name not in lines.hints.kept]:
        raise ValueError(
            f"by its place, {quote(names[0])} could be working and not an action; "
            + _remedies(names, names)
        )
    _leave_out(lines, 1, late[found], [meanings[i] for i in found])


def _remedies(ignored: list[str], kept: list[str]) -> str:
    ignore = " ".join(f"--ignore {quote(name)}" for name in ignored)
    keep = " ".join(f"--keep {quote(name)}" for name in dict.fromkeys(kept))
    return f"add {ignore}, or {keep} if that is part of the problem"


def _core(lines: _Lines, values: Array, prior: Array | None) -> Core:
    fits = prior is not None and len(prior) == len(values)
    return Core(values, lines.table.negated, prior if fits else None)


def _explained(
    lines: _Lines, axis: int, places: Array, core: Core, values: Array
) -> list[str | None]:
    """What each line holds, for lines that the table's structure has already set aside."""
    meanings = core.explain(values, axis)
    for i, place in enumerate(places):
        name = lines.name(axis, place)
        if name in lines.hints.kept or in_one_series(lines.table.axis(axis), place):
            meanings[i] = None
        elif not meanings[i] and np.isfinite(values[i]).sum() <= min(1, len(values[i]) - 1):
            meanings[i] = _REMARKS
    return meanings


def _leave_out(lines: _Lines, axis: int, places: Array, meanings: list[str | None]) -> None:
    for place, meaning in zip(places, meanings):
        lines.notes.append(f"Left out {_called(lines, axis, place)}, which holds {meaning}.")
    lines.drop(axis, places)


def _called(lines: _Lines, axis: int, place: int) -> str:
    kind = "column" if axis != lines.hints.actions_in_rows else "row"
    name = lines.name(axis, place)
    return f"the {kind} {quote(name)}" if name else f"the {kind} with no name"


def _refuse_working(lines: _Lines, prior: Array | None, are_states_known: bool) -> None:
    """Ask about lines that only their numbers, or only their names, show to be working."""
    readings = list(_working(lines, prior, are_states_known))
    if readings:
        first_line = readings[0][0]
        names = [lines.name(axis, place) for axis, place, _ in readings[0]]
        # A total of two lines makes each of them a difference, so --keep must answer every reading.
        suspects = [lines.name(axis, place) for found in readings for axis, place, _ in found]
        also = f", and {listing(names[1:])} like working too" if names[1:] else ""
        raise ValueError(
            f"{quote(names[0])} looks like a summary of the table ({first_line[2]}){also}; "
            + _remedies(names, suspects)
        )
    for axis in (1,) if are_states_known else (0, 1):
        first, last = lines.name(axis, 0), lines.name(axis, -1)
        # "Best" may be a state, after "Worst".
        is_scale = axis == 0 and _SUMMARY.fullmatch(first)
        if _SUMMARY.fullmatch(last) and last not in lines.hints.kept and not is_scale:
            raise ValueError(
                f"{quote(last)} looks like a summary of the table; add --ignore {quote(last)}, or "
                f"--keep {quote(last)} if it is the last {lines.table.nouns[axis]}"
            )
    _refuse_wordy(lines)


def _working(
    lines: _Lines, prior: Array | None, are_states_known: bool
) -> Iterator[list[tuple[int, int, str | None]]]:
    """Each way to see some lines as working, with their axes, places and meanings."""
    for axis in (1,) if are_states_known else (0, 1):
        names = lines.table.axis(axis)
        if len(names) < 3 or names[0] in lines.hints.kept or in_one_series(names, 0):
            continue
        core = _core(lines, np.delete(lines.values, 0, axis), prior)
        if meaning := core.explain_leading(lines.values.take(0, axis), axis):
            yield [(axis, 0, meaning)]
    state_counts = [len(lines.values)] if are_states_known else _core_sizes(lines, 0)
    for rows, columns in itertools.product(state_counts, _core_sizes(lines, 1)):
        core = _core(lines, lines.values[:rows, :columns], prior)
        beside = lines.values[rows:, :columns], lines.values[:rows, columns:].T
        if all(core.are_working(beside[axis], axis) for axis in (0, 1)):
            found = [
                (axis, start + i, meaning)
                for axis, start in enumerate((rows, columns))
                for i, meaning in enumerate(core.explain(beside[axis], axis))
            ]
            if found:
                yield found


def _core_sizes(lines: _Lines, axis: int) -> list[int]:
    """How many lines the problem itself may have along an axis, the fewest first."""
    names = lines.table.axis(axis)
    kept = [i + 1 for i, name in enumerate(names) if name in lines.hints.kept]
    least = max(2, len(names) - MAX_WORKING_LINES, *kept)
    return [*(n for n in range(least, len(names)) if not in_one_series(names, n)), len(names)]


def _refuse_wordy(lines: _Lines) -> None:
    """A line with no number in it holds remarks, or is still to be filled in."""
    for axis in 0, 1:
        for place in np.flatnonzero(np.isnan(lines.values).all(axis=1 - axis)).tolist():
            name = quote(lines.name(axis, place))
            try:
                lines.table.numbers(True)
            except ValueError as error:
                raise ValueError(
                    f"{error}. If {name} is not part of the problem, add --ignore {name}"
                ) from None
