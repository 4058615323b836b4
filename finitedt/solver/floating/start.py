"""Where row and column generation starts."""

from dataclasses import replace

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array
from ..program import Candidate, Program
from ..tolerances import ORDINARY, SCREEN
from ..watch import Watch
from .columns import Point
from .smoothing import smoothed

_FIRST_ROWS, _FIRST_COLUMNS = 120, 400
"""The size of a first working set, besides what smoothing leaves undecided."""

_WHOLE_ENTRIES = 20_000
"""A program with no more entries is its own working set."""

_MAX_GAME_ACTIONS = 1000
"""So is a game with no data and up to so many actions: its optimum uses a large share of them."""

_MAX_SPARSE_COLUMNS = 200_000
"""A sparse program with more columns than this is quicker to smooth than to solve whole."""

_MAX_WEIGHTED_ROWS = 2000
"""More rows than this cannot all start with weight, since each must then be in the working set."""


def first_point(program: Program, watch: Watch) -> Point:
    """A start from the smoothed solution where that applies and pays, or else from even weights."""
    region, risks = program.region, program.rows.risks
    count, observations, actions = program.shape
    is_modest = count * observations * (actions - 1) <= _WHOLE_ENTRIES or (
        observations == 1 and count <= 3 * actions and actions <= _MAX_GAME_ACTIONS
    )
    if is_modest:
        return point_at(
            program, even_weights(program), columns=np.ones((observations, actions), bool)
        )
    if risks is not None and risks.is_sparse:
        # The whole of a sparse program is cheap. An observation needs its own states' best actions.
        columns = np.zeros((observations, actions), bool, order="F")
        for best, chances in zip(risks.loss.argmin(axis=1), risks.kernel.matrix):
            columns[:, best] |= chances > 0
        if columns.sum() <= _MAX_SPARSE_COLUMNS:
            return point_at(program, even_weights(program), columns=columns)
    if risks is None or not region.without_inequalities.is_simple:
        return point_at(program, even_weights(program))
    soft, multipliers = smoothed(risks, region, program.barred, watch)
    return point_at(program, soft.extra, soft.weights, soft.in_play.T, soft.excess, multipliers)


def point_from(program: Program, start: Candidate) -> Point:
    """A warm start: the solution of a similar program, perhaps with fewer rows."""
    added = Extended.of(program.region.lower[len(start.weights) :])
    extra = (Extended.concatenate([start.weights, added]) - program.region.lower).maximum(0.0)
    point = point_at(program, extra.floats(), columns=start.rule > 0)
    return replace(point, rule=start.rule, multipliers=start.multipliers)


def even_weights(program: Program) -> Array:
    """Weights above the lower bounds that share out any fixed sum evenly."""
    region = program.region
    if not (len(region.limits) and region.is_simple):
        return np.zeros(len(region.lower))
    summed, total = region.is_summed, region.limits[0] - region.lower @ region.is_summed
    room = np.minimum(region.upper - region.lower, total) * summed
    return np.asarray(room * total / (room.sum() or 1))


def point_at(
    program: Program, extra: Array, weights: Array | None = None, columns: Array | None = None,
    excess: Array | None = None, multipliers: Array | None = None,
) -> Point:  # fmt: skip
    """The Bayes rule for some weights, with the rows and columns nearest to binding.

    `multipliers` are those of the region's inequalities, if they are known.
    """
    region, (count, observations, actions) = program.region, program.shape
    weights = region.lower + extra if weights is None else weights
    least = (abs(weights).max() or 1) / count / 1000
    weights = np.where((weights == 0) & ~program.is_side, least, weights)
    regrets = program.regrets(Extended.of(weights))
    rule = 1.0 * (regrets.argmin(axis=1)[:, None] == np.arange(actions))
    near = np.argpartition(regrets, min(observations + _FIRST_COLUMNS, regrets.size) - 1, axis=None)
    columns = np.zeros(rule.shape, bool) if columns is None else columns.copy()
    columns.flat[near[: observations + _FIRST_COLUMNS]] = True
    if (reference := program.rows.reference) is not None:
        rule, columns = reference, columns | (rule > 0)
    own = program.rows.excess(rule, rough=True).total
    own = own if abs(own).max() > ORDINARY else program.rows.excess(rule).total
    excess, level = own.scaled() if excess is None else excess, np.zeros(len(region.limits))
    if multipliers is not None and multipliers.any():
        level[~region.equal] = multipliers
        own, excess = own - region.normals @ level, excess - region.normals @ level
    is_full = extra >= (region.upper - region.lower) * (1 - SCREEN)
    extra = np.where(is_full, region.upper - region.lower, extra)
    summed, levels = region.is_summed & ~is_full, Extended.of(level)
    if (region.is_simple or multipliers is not None) and summed.any():
        worst = np.flatnonzero(summed)[own[summed].scaled().argmax()]
        levels = levels.where(~region.equal, own[worst])
    is_whole = program.rows.is_sparse or count * columns.sum() <= _WHOLE_ENTRIES
    distance = abs(excess - summed * excess[summed].max(initial=excess.min()))
    watched = np.argsort(distance, kind="stable")[: count if is_whole else _FIRST_ROWS]
    if count - program.sides <= 3 * _FIRST_ROWS:
        watched = np.union1d(watched, np.arange(count - program.sides))
    inside = np.flatnonzero((extra > 0) & ~is_full)
    if len(inside) > _MAX_WEIGHTED_ROWS:
        extra, inside = np.where(is_full, extra, 0), inside[:0]
    columns = (columns | (rule > 0)) & np.isfinite(regrets)
    return Point(rule, levels, Extended.of(extra), is_full, np.union1d(watched, inside), columns)
