"""Telling the line of probabilities from the actions of a table, by its numbers.

Solved as one more action, that line gives a wrong decision. But an action's losses may also sum
to 1, so a line counts as the probabilities only if something else sets it apart. Otherwise the
user is asked.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..arithmetic.numbers import Array
from ..labels import quote
from ..reading.tables import SUM_TOLERANCE, Table
from .sheet_numbers import from_percent
from .working_lines import Core, in_one_series, is_expected_value

_NAME = re.compile(
    r"((prior|state) )?(priors?|prob\.?|probabilit(y|ies)|chances?)( ?\(.*\)| of .*| %)?", re.I
)
_SHORT_NAME = re.compile(r"pr?\.?( ?\(.*\))?|likelihoods?|weights?", re.IGNORECASE)

_APART = 10
"""How many times larger the other lines' typical entry must be to set a line apart. Lower, and a
cheap action passes for the probabilities; higher, and more users are asked."""


@dataclass(frozen=True)
class ProbabilityLine:
    """A column of a table `[state, action]` that may hold the states' probabilities."""

    place: int
    covered: Array
    """Which rows it gives a probability. A total or a working line has none."""
    total: int
    """1, or 100 for percentages with no sign."""

    @classmethod
    def at(cls, values: Array, place: int) -> "ProbabilityLine":
        """That column, whatever it sums to."""
        for total in 1, 100:
            if (covered := _summing_cells(values[:, place], total)) is not None:
                return cls(place, covered, total)
        return cls(place, np.ones(len(values), dtype=bool), 1)

    def weights(self, values: Array) -> Array:
        """The probabilities as floats, for the rows covered."""
        return np.asarray(values[self.covered, self.place] / self.total)

    def cells(self, table: Table) -> Array:
        """The probabilities as exact text or fractions, for the rows covered."""
        cells = table.cells[self.covered, self.place]
        return cells if self.total == 1 else from_percent(cells)


def could_be_probabilities(line: Array) -> bool:
    """Whether a line's numbers spread 1, or 100, over several states."""
    found = ProbabilityLine.at(line[:, None], 0)
    weights = found.weights(line[:, None])
    is_whole = _has_only_totals_left(found, line[:, None])
    return is_whole and _is_spread(weights) and _sums_to_one(weights)


def _summing_cells(line: Array, total: int) -> Array | None:
    """Which entries are the line's first numbers that sum to `total`, if there are any."""
    is_known = np.isfinite(line)
    sums = np.where(is_known, line.clip(-1, 2 * total), 0).cumsum()
    reached = np.flatnonzero(abs(sums - total) <= SUM_TOLERANCE * total)
    if not len(reached):
        return None
    covered = is_known & (np.arange(len(line)) <= reached[-1])
    return covered if (line[covered] >= 0).all() else None


def find_probabilities(
    table: Table, values: Array, kept: Collection[str], has_prior: bool
) -> tuple[list[ProbabilityLine], list[ProbabilityLine]]:
    """The columns that are surely probabilities, and those that could be.

    `values` has the table's cells as floats. The columns named in `kept` are actions. `has_prior`
    says that a prior is given elsewhere, so that none is to be expected here.
    """
    names = table.labels[1]
    if names is None or len(names) < 2:
        return [], []
    lines = [ProbabilityLine.at(values, a) for a, name in enumerate(names) if name not in kept]
    if named := [line for line in lines if _is_named(str(names[line.place]), line, values)]:
        return named, []
    size = _typical_size(values)
    sure, doubtful = [], []
    for line in lines:
        weights = line.weights(values)
        if not _is_spread(weights) or in_one_series(names, line.place):
            continue
        is_apart = size >= _APART * np.median(weights[weights > 0]) * line.total
        if not _sums_to_one(weights):
            is_sure = False
            is_doubtful = is_apart
        elif line.total == 100:
            # Payoffs such as 60 and 40 are common, so these need more reason for doubt.
            is_sure = _is_marked(table, values, line)
            is_doubtful = is_apart or (not has_prior and _is_at_an_end(table, values, line))
        else:
            # A skewed line has a small median, so certainty goes by its mean.
            is_far_apart = is_apart and size >= _APART * weights[weights > 0].mean()
            is_alone = is_far_apart and _stands_alone(line, values)
            is_sure = is_alone or _is_marked(table, values, line)
            is_doubtful = is_apart or _is_at_an_end(table, values, line)
        if is_sure:
            sure.append(line)
        elif is_doubtful or _expected_value_rows(values, line):
            doubtful.append(line)
    return sure, doubtful


def ask_about(table: Table, values: Array, line: ProbabilityLine) -> ValueError:
    """The error for a line that could be probabilities or an action."""
    name = quote(table.axis(1)[line.place])
    weights = line.weights(values)
    if not _sums_to_one(weights):
        return ValueError(
            f"{name} looks like a line of probabilities, but sums to {weights.sum():.12g}; "
            f"correct it, or add --keep {name} if it is an action"
        )
    return ValueError(
        f"{name} sums to {line.total}, so it could be the probabilities of the states or an "
        f"action; add --prior {name} or --keep {name} to say which, or --ignore {name}"
    )


def _sums_to_one(weights: Array) -> bool:
    return bool(np.isfinite(weights).all() and abs(weights.sum() - 1) <= SUM_TOLERANCE)


def _is_named(name: str, line: ProbabilityLine, values: Array) -> bool:
    """Whether the heading says so. A "p" or the like, or none, must also sum to 1."""
    if not name or _SHORT_NAME.fullmatch(name):
        return _sums_to_one(line.weights(values))
    return bool(_NAME.fullmatch(name))


def _is_spread(weights: Array) -> bool:
    """Whether it spreads over several states. Zeros and a single 1 are far more often losses."""
    is_share = (weights > 0) & (weights < 1)
    return bool(is_share.sum() > 1 and (is_share | (weights == 0)).all())


def _has_only_totals_left(line: ProbabilityLine, values: Array) -> bool:
    rest = values[~line.covered, line.place]
    return bool((np.isnan(rest) | (rest == line.total)).all())


def _is_at_an_end(table: Table, values: Array, line: ProbabilityLine) -> bool:
    """Whether the line is where people put probabilities: before or after all the actions."""
    if not _has_only_totals_left(line, values):
        return False
    if line.place in (0, values.shape[1] - 1) or not line.covered.all():
        return True
    core = Core(values[:, : line.place], table.negated, line.weights(values))
    return any(core.explain(values[:, [line.place + 1]].T, axis=1))


def _typical_size(values: Array) -> float:
    """The median size of the nonzero entries in the columns that pass 1, or else 0."""
    sizes = abs(values[:, (abs(values) > 1).any(axis=0)])
    sizes = sizes[sizes > 0]
    return float(np.median(sizes)) if len(sizes) else 0.0


def _is_marked(table: Table, values: Array, line: ProbabilityLine) -> bool:
    """Whether it alone has percent signs, or the table's expected values were worked from it."""
    names = table.axis(1)
    own = [str(names[line.place]), *table.cells[:, line.place]]
    if any("%" in text for text in own):
        others = np.delete(table.cells, line.place, axis=1)
        headings = names[: line.place] + names[line.place + 1 :]
        if not any("%" in str(text) for text in (*headings, *others.flat)):
            return True
    # An action has a number of its own in that row, and may match by chance.
    cells = values[_expected_value_rows(values, line), line.place]
    return bool((np.isnan(cells) | (cells == line.total)).any())


def _expected_value_rows(values: Array, line: ProbabilityLine) -> list[int]:
    """The rows that hold the other columns' expected values under the line."""
    weights = line.weights(values)
    if not _sums_to_one(weights):
        return []
    actions = np.delete(values, line.place, axis=1)
    actions = actions[:, np.isfinite(actions).all(axis=0)]
    rows = np.flatnonzero(~line.covered).tolist()
    return [row for row in rows if is_expected_value(actions[row], actions[line.covered], weights)]


def _stands_alone(line: ProbabilityLine, values: Array) -> bool:
    """Whether it could not pass for a cheap action, as the constant cost of abstaining does."""
    rest = values[~line.covered, line.place]
    if not (np.isnan(rest) | (abs(rest) <= 1)).all():
        return False
    # Costs of errors are 0 wherever the action is right, and then a small entry is no surprise.
    others = np.delete(values[line.covered], line.place, axis=1)
    sizes = others[np.isfinite(others)]
    are_error_costs = (others == 0).any(axis=1).all() and (sizes >= 0).all()
    return not are_error_costs or _typical_size(others) >= _APART**2
