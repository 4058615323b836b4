"""The working set of row and column generation, and what joins or leaves it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array
from ..program import Candidate, Program
from ..tolerances import SOUGHT

_NEW_ROWS = 80
"""How many rows may join in a round, besides a quarter of those already there. More make each round
slower, and fewer make more rounds."""

_NEW_COLUMNS = 400
"""The same for columns, besides as many as are already there."""

_RUNNERS_UP = 3
"""Where the best action is new, so many of the best join, since the next round may want them."""

_KEPT_PER_ROW = 4
"""Pruning keeps so many columns for each tight row. With fewer, more would have to come back."""


class BasicMasks(NamedTuple):
    """A basis of HiGHS, in terms that outlast a change of the working set."""

    actions: Array
    """`[observation, action]`."""
    loose_rows: Array
    """The rows that are not tight."""
    multipliers: Array


@dataclass(frozen=True, eq=False)
class Point:
    """A rule and weights, with the working set and the basis that the next round starts from."""

    rule: Array
    multipliers: Extended
    extra: Extended
    """The weights above their lower bounds."""
    is_full: Array
    """The mask of the rows whose weight is at its upper bound."""
    rows: Array
    """The rows in the working set. The others keep their weights."""
    columns: Array
    """The mask `[observation, action]` of the actions in it."""
    basic: BasicMasks | None = None
    held_at: Extended | None = None
    """The largest unit of cost at which the box around the weights has made a round break a row,
    until the round after that row is mended."""
    anchor: Array | None = None
    """At a start, the actions of a nearly optimal rule. They never leave the working set."""

    def candidate(self, program: Program) -> Candidate:
        """The point as it stands."""
        return Candidate(self.rule, self.multipliers, self.extra + program.region.lower)


def new_rows(point: Point, violations: Array, rng: np.random.Generator) -> Array:
    """Some of the violated rows that the working set lacks."""
    outside = violations.copy()
    outside[point.rows] = 0
    return worst_few(outside, _NEW_ROWS + len(point.rows) // 4, rng)


def worst_few(violation: Array, count: int, rng: np.random.Generator) -> Array:
    """The largest violation and a sample of the rest, since the very worst tend to be alike."""
    places = np.flatnonzero(violation > 0)
    if len(places) <= count:
        return places
    # The largest of these keys are a sample without replacement, weighted by the squares.
    keys = (violation[places] / violation.max()) ** 2 / rng.exponential(size=len(places))
    keys[violation[places].argmax()] = np.inf
    return places[np.argpartition(-keys, count)[:count]]


def new_columns(point: Point, regrets: Array) -> Array:
    """The best few actions at the observations where the working set lacks the best."""
    observations, actions = regrets.shape
    best = regrets.argmin(axis=1)
    worst_in_use = np.where(point.rule > 0, regrets, 0).max(axis=1)
    gains = np.where(point.columns[np.arange(observations), best], 0, worst_in_use)

    budget = _NEW_COLUMNS + np.count_nonzero(point.columns) - observations
    lacking = np.flatnonzero(gains > SOUGHT)
    lacking = lacking[np.argsort(-gains[lacking], kind="stable")[:budget]]
    each = int(np.clip(budget // max(len(lacking), 1), 1, min(_RUNNERS_UP, actions)))
    runners_up = np.argpartition(regrets[lacking], each - 1, axis=1)[:, :each]

    columns = np.zeros(regrets.shape, dtype=bool)
    columns[lacking[:, None], runners_up] = True
    columns[lacking, best[lacking]] = True
    return np.asarray(columns & np.isfinite(regrets))


def closed(program: Program, point: Point) -> Point:
    """The working set with the actions that side constraints tie to its own, and those constraints.

    A round then cannot break one of them unseen.
    """
    columns = program.rows.closure(point.columns)
    if program.barred is not None:
        columns = columns & ~program.barred
    touched = np.flatnonzero(program.rows.touched(columns))
    return replace(point, rows=np.union1d(point.rows, touched), columns=columns)


def pruned(point: Point, regrets: Array) -> Point:
    """Only the columns in use, the best few at each observation, and a few for each tight row."""
    observations, actions = regrets.shape
    tight = int(np.count_nonzero(point.extra.mantissas))
    kept = max(_KEPT_PER_ROW * tight, _NEW_COLUMNS)
    is_lean = np.count_nonzero(point.columns) <= kept + _RUNNERS_UP * observations
    if is_lean or actions <= _RUNNERS_UP:
        return point
    own = np.where(point.columns, regrets, np.inf)
    overall = np.partition(own, kept, axis=None)[kept]
    at_each = np.partition(own, _RUNNERS_UP - 1)[:, [_RUNNERS_UP - 1]]
    is_cheap = point.columns & (own <= np.maximum(overall, at_each))
    return replace(point, columns=is_cheap | (point.rule > 0))
