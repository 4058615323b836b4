"""Where row and column generation starts."""

import logging
from dataclasses import replace

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array
from ..program import Candidate, Program, Region
from ..rows import FactoredRows
from ..tolerances import ORDINARY, SCREEN
from ..watch import Watch
from .central_path import centred
from .smoothing import smoothed
from .softmin import Background, RiskTables, Softmin
from .working_set import BasicMasks, Point

_FIRST_ROWS, _FIRST_COLUMNS = 120, 400
"""The size of a first working set, besides what smoothing leaves undecided. A larger one makes the
first rounds slower, and a smaller one makes more of them."""

_WHOLE_ENTRIES = 20_000
"""A program with no more entries is its own working set."""

_MAX_GAME_ACTIONS = 1000
"""So is a game with no data and up to so many actions: its optimum uses a large share of them."""

_MAX_SPARSE_COLUMNS = 200_000
"""A sparse program with more columns than this is quicker to smooth than to solve whole."""

_MAX_WEIGHTED_ROWS = 2000
"""More rows than this cannot all start with weight, since each must then be in the working set."""

_MANY_TIGHT = 60
"""With more tight states than this, an interior-point method is quicker than the first rounds."""

_IN_PLAY_PER_TIGHT = 30
"""More actions in play for each tight state truly tie, and that method would keep them all."""

_MAX_CENTRED_ENTRIES = 5_000_000
"""The most tight states times actions in play for that method, whose matrix is dense."""

_TRACE = 1000
"""The states with no weight share one part in so many of the largest. That is enough to choose an
action where only they are possible, and too little to move the others."""


def first_point(program: Program, watch: Watch) -> Point:
    """A start from the smoothed solution where that applies and pays, or else from even weights."""
    region = program.region
    risks = program.rows.risks
    if _is_modest(program):
        return _centred_game(program, watch) or _whole(program, even_weights(program))
    if risks is not None and risks.is_sparse:
        # The whole of a sparse program is cheap.
        columns = _best_for_some_state(risks)
        if columns.sum() <= _MAX_SPARSE_COLUMNS:
            return point_at(program, even_weights(program), columns=columns)
    if risks is None or not region.without_inequalities.is_simple:
        return point_at(program, even_weights(program))
    soft, multipliers = smoothed(risks, region, program.barred, watch)
    if np.count_nonzero(soft.extra) > _MANY_TIGHT and (point := _centred_game(program, watch)):
        return point
    if _is_worth_centring(program, soft) and (centre := centred(risks, soft, watch)):
        point = point_at(program, centre.prior, weights=centre.weights, columns=centre.rule > 0)
        rows = np.union1d(np.flatnonzero(centre.prior), centre.rows)
        return replace(point, rows=rows, anchor=centre.rule > 0)
    return point_at(
        program,
        soft.extra,
        weights=soft.weights,
        columns=soft.in_play.T,
        excess=soft.excess,
        multipliers=multipliers,
    )


def point_from(program: Program, start: Candidate) -> Point:
    """A warm start: the solution of a similar program, perhaps with fewer rows."""
    lower = program.region.lower
    weights = Extended.concatenate([start.weights, Extended.of(lower[len(start.weights) :])])
    extra = (weights - lower).maximum(0.0)
    point = point_at(program, extra.floats(), columns=start.rule > 0)
    return replace(point, rule=start.rule, multipliers=start.multipliers)


def even_weights(program: Program) -> Array:
    """Weights above the lower bounds that share out any fixed sum evenly."""
    region = program.region
    if not (len(region.limits) and region.is_simple):
        return np.zeros(len(region.lower))
    total = region.limits[0] - region.lower @ region.is_summed
    room = np.minimum(region.upper - region.lower, total) * region.is_summed
    return np.asarray(room * total / (room.sum() or 1))


def point_at(
    program: Program,
    extra: Array,
    *,
    weights: Array | None = None,
    columns: Array | None = None,
    excess: Array | None = None,
    multipliers: Array | None = None,
) -> Point:
    """The Bayes rule for some weights, with the rows and columns nearest to binding.

    `extra` is what the point's weights are above their lower bounds. The rest come from smoothing,
    if it was done: the `weights` to price with, `columns` to include, the `excess` by which to rank
    the rows, and the `multipliers` of the region's inequalities.
    """
    region = program.region
    weights = region.lower + extra if weights is None else weights
    rule, columns = _first_rule(program, weights, columns)
    residual = program.rows.excess(rule, rough=True).total
    if not abs(residual).max() > ORDINARY:
        residual = program.rows.excess(rule).total
    if excess is None:
        excess = residual.scaled()

    known = np.zeros(len(region.limits))
    if multipliers is not None and multipliers.any():
        known[~region.equal] = multipliers
        residual = residual - region.normals @ known
        excess = excess - region.normals @ known
    extra, is_full = _snapped(region, extra)
    is_summed = region.is_summed & ~is_full
    levels = Extended.of(known)
    if (region.is_simple or multipliers is not None) and is_summed.any():
        # The multiplier of the weights' sum starts at the worst risk.
        worst = np.flatnonzero(is_summed)[residual[is_summed].scaled().argmax()]
        levels = levels.where(~region.equal, residual[worst])

    rows = _first_rows(program, excess, is_summed, columns)
    weighted = np.flatnonzero((extra > 0) & ~is_full)
    if len(weighted) > _MAX_WEIGHTED_ROWS:
        logging.getLogger("finitedt").info("too many rows have weight; starting with none")
        extra = np.where(is_full, extra, 0)
    else:
        rows = np.union1d(rows, weighted)
    columns = columns | (rule > 0)
    if program.barred is not None:
        columns &= ~program.barred
    return Point(rule, levels, Extended.of(extra), is_full, rows, columns)


def _whole(program: Program, extra: Array) -> Point:
    """The point at these weights, with every action in its working set."""
    return point_at(program, extra, columns=np.ones(program.shape[1:], bool))


def _is_modest(program: Program) -> bool:
    """Whether the program is best solved whole."""
    rows, observations, actions = program.shape
    if rows * observations * (actions - 1) <= _WHOLE_ENTRIES:
        return True
    return observations == 1 and rows <= 3 * actions and actions <= _MAX_GAME_ACTIONS


def _is_all_priors(region: Region) -> bool:
    is_sum = region.is_simple and region.is_summed.all() and region.limits[0] == 1
    return bool(is_sum and region.is_hard.all() and not region.lower.any())


def _is_large_game(program: Program) -> bool:
    """Whether it is a minimax with no data, in which many states are likely to be tight."""
    rows, observations, actions = program.shape
    # In a game with no pattern, about half of the smaller side is used.
    is_large = min(rows, actions) > 2 * _MANY_TIGHT
    most_rows = min(3 * actions, _MAX_WEIGHTED_ROWS, _MAX_CENTRED_ENTRIES // actions)
    return observations == 1 and is_large and rows <= most_rows and _is_all_priors(program.region)


def _centred_game(program: Program, watch: Watch) -> Point | None:
    """A large game whole, with the basis that centring suggests; `None` for any other program."""
    risks = program.rows.risks
    if risks is None or not _is_large_game(program):
        return None
    even = even_weights(program)
    base = Background(RiskTables(risks.gaps, risks.kernel, program.barred), 0 * even)
    # At this temperature every action is in play.
    centre = centred(risks, Softmin.at(base, even, np.ptp(risks.gaps) or 1), watch)
    if centre is None:
        return None
    basic = BasicMasks(centre.rule > 0, centre.prior == 0, np.ones(1, bool))
    return replace(_whole(program, centre.prior), rows=np.arange(len(even)), basic=basic)


def _is_worth_centring(program: Program, soft: Softmin) -> bool:
    """Whether the weights range over all priors, and many states are tight but more are not."""
    if not _is_all_priors(program.region):
        return False
    tight = int(np.count_nonzero(soft.extra))
    in_play = int(np.count_nonzero(soft.in_play))
    # With few states, or most of them tight, the first working set lacks none that matters.
    lacks_states = program.shape[0] > max(3 * _FIRST_ROWS, 2 * tight)
    is_compact = in_play <= _IN_PLAY_PER_TIGHT * tight and tight * in_play <= _MAX_CENTRED_ENTRIES
    return bool(tight > _MANY_TIGHT and lacks_states and is_compact)


def _best_for_some_state(risks: FactoredRows) -> Array:
    """`[observation, action]`: the best action of each state that can give the observation."""
    columns = np.zeros(risks.shape[1:], bool, order="F")
    for best, chances in zip(risks.loss.argmin(axis=1), risks.kernel.matrix):
        columns[:, best] |= chances > 0
    return columns


def _first_rule(program: Program, weights: Array, columns: Array | None) -> tuple[Array, Array]:
    """The reference rule or else the Bayes rule; and the columns, with the nearest ties added."""
    count, observations, actions = program.shape
    trace = (abs(weights).max() or 1) / count / _TRACE
    weights = np.where((weights == 0) & ~program.is_side, trace, weights)
    regrets = program.regrets(Extended.of(weights))
    bayes = 1.0 * (regrets.argmin(axis=1)[:, None] == np.arange(actions))
    wanted = min(observations + _FIRST_COLUMNS, regrets.size)
    nearest = np.argpartition(regrets, wanted - 1, axis=None)[:wanted]
    columns = np.zeros(bayes.shape, bool) if columns is None else columns.copy()
    columns.flat[nearest] = True
    if program.rows.reference is None:
        return bayes, columns
    return program.rows.reference, columns | (bayes > 0)


def _snapped(region: Region, extra: Array) -> tuple[Array, Array]:
    """The weights, with those near their upper bounds set to them; and the mask of those."""
    span = region.upper - region.lower
    is_full = extra >= span * (1 - SCREEN)
    return np.where(is_full, span, extra), is_full


def _first_rows(program: Program, excess: Array, is_summed: Array, columns: Array) -> Array:
    """The rows whose excess is nearest to its cap, or to the worst risk; or all, if cheap."""
    count = program.shape[0]
    states = count - program.sides
    if program.rows.is_sparse or count * columns.sum() <= _WHOLE_ENTRIES:
        return np.arange(count)
    distance = abs(excess - is_summed * excess[is_summed].max(initial=excess.min()))
    rows = np.sort(np.argsort(distance, kind="stable")[:_FIRST_ROWS])
    return np.union1d(rows, np.arange(states)) if states <= 3 * _FIRST_ROWS else rows
