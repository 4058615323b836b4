"""The working-set method, in floats.

An optimal rule randomizes at fewer observations than there are tight states. So HiGHS gets only the
near-ties and the near-tight states. Whatever the full check shows to be violated joins them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..model.numbers import FAINT, TIE, Array
from .program import Program, Solution
from .smoothing import FEW_IN_PLAY, can_smooth, worst_few
from .softmin import Softmin
from .subprogram import WorkingSet, solve_subprogram

_FIRST_STATES = 120
_NEW_STATES = 80
_FEW_WRONG = 100
_RUNNERS_UP = 8
_MAX_MOVES = 3000
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_ROUNDS = 200
_MAX_STRAINS = 15
_PENALTY = 10


def cold(program: Program) -> WorkingSet:
    """From the anchor or a Bayes rule: all of a modest program, or else its likeliest part."""
    states, _, actions = program.shape
    scores = program.scores(np.ones(states))
    base = _matrix(scores.argmin(axis=1), actions) if program.anchor is None else program.anchor
    moves, watched = scores < np.inf, np.arange(states)
    if not is_modest(program):
        moves = _cheapest(_relative(scores))
    if not is_modest(program) and can_smooth(program.region):
        watched = np.sort(np.argsort(-program.excess(base)[0])[:_FIRST_STATES])
    return WorkingSet(
        base, moves | (base > 0), watched, np.zeros(states, dtype=bool), program.region.lower
    )


def is_modest(program: Program) -> bool:
    """Whether HiGHS solves the whole program sooner than a good working set can be found."""
    states, observations, actions = program.shape
    moves = observations * (actions - 1)
    # Without data there is little to settle, unless most of the states are slack.
    is_square_game = observations == 1 and states <= 3 * moves and states * moves <= 10**6
    return is_square_game or (states * moves <= 20_000 and moves <= 1000)


def _relative(scores: Array) -> Array:
    """Each score's excess over the best, as a share of itself."""
    share = 1 - scores.min(axis=1, keepdims=True) / np.where(scores > 0, scores, 1)
    return np.where(scores < np.inf, np.where(scores > 0, share, 0), np.inf)


def _cheapest(regret: Array, rivals: int = FEW_IN_PLAY // 2) -> Array:
    """The best action at each observation, and the few closest rivals overall."""
    finite = regret[np.isfinite(regret)]
    count = min(len(regret) + rivals, len(finite) - 1)
    return np.asarray(regret <= np.partition(finite, count)[count])


def near(soft: Softmin) -> WorkingSet:
    """The moves and states that a smoothed solution leaves in doubt."""
    program, regret, extra = soft.program, soft.regret.T, soft.extra
    region, (states, _, actions) = program.region, program.shape
    key = regret.argmin(axis=1)
    moves = _cheapest(regret) | soft.in_play.T
    if np.count_nonzero(moves) - len(key) > _MAX_MOVES:
        key, moves = _thinned(soft, moves)
    if program.anchor is not None:
        moves |= program.anchor > 0
    full = extra >= (region.upper - region.lower) * (1 - 1e-9)
    inside = (extra > 0) & ~full
    summed = region.normals.any(axis=1)
    level = soft.excess[summed & ~full].max(initial=-np.inf)
    distance = abs(soft.excess - np.where(summed, max(level, soft.excess.min()), 0))
    watched = inside | (states <= 3 * _FIRST_STATES)
    watched[np.argpartition(distance, min(_FIRST_STATES, states - 1))[: _FIRST_STATES + 1]] = True
    return WorkingSet(
        _matrix(key, actions), moves, np.flatnonzero(watched), full & ~watched, soft.weights
    )


def _thinned(soft: Softmin, moves: Array) -> tuple[Array, Array]:
    """When very many actions tie, draw each key from the smoothed rule, and free only a sample.

    The draws have nearly the smoothed rule's risk, and the sample can make up the difference.
    """
    rng, size = np.random.default_rng(0), len(moves)
    draws = np.arange(1, size + 1) * _GOLDEN_RATIO % 1
    key = (np.cumsum(soft.rule, axis=0)[:-1] < draws).sum(axis=0)
    urgency = np.argsort(
        rng.exponential(size=size) / np.where(moves.sum(axis=1) > 1, soft.marginal, FAINT)
    )
    moves[urgency[np.cumsum(moves.sum(axis=1)[urgency] - 1) > _MAX_MOVES]] = False
    moves[np.arange(size), key] = True
    return key, moves


def grow(
    program: Program, work: WorkingSet, rtol: float, deadline: float
) -> Iterator[tuple[Solution, WorkingSet | None]]:
    """Each round's solution. The last comes with its working set if the full check passed."""
    rng, strains = np.random.default_rng(0), 0
    for _ in range(_ROUNDS):
        solution = solve_subprogram(program, work, deadline)
        strained = solution is None
        solution = solution or solve_subprogram(_softened(program, work.weights), work, deadline)
        if solution is None:
            return
        excess, margin = leeway(program, solution, rtol)
        violation = np.where(work.over, -excess, excess) - margin
        violation[work.states] = 0
        states = worst_few(violation, _NEW_STATES + len(work.states) // 4, rng)
        moves = _better_moves(program, work, solution)
        over = work.over.copy()
        over[states] = False
        # From the anchor, standing still is feasible without any cancellation.
        anchored = work.base is program.anchor
        base = work.base if anchored else _matrix(solution.matrix.argmax(axis=1), moves.shape[1])
        allowed, watched = work.moves | moves | (work.base > 0), np.union1d(work.states, states)
        work = replace(
            work, base=base, moves=allowed, states=watched, over=over, weights=solution.weights
        )
        if strained:
            strains += 1
            strained = bool(np.any((solution.signs > 0) & np.isinf(program.region.upper)))
        complete = not len(states) and not moves.any() and not strained
        yield solution, work if complete else None
        if complete or strains > _MAX_STRAINS:
            return


def leeway(program: Program, solution: Solution, rtol: float) -> tuple[Array, Array]:
    """e in every state, and by how much it may be off: a share of the relief, and rounding."""
    excess, terms = program.excess(solution.matrix)
    normals, relief = program.region.normals, solution.relief
    value = abs(program.region.limits @ relief) * normals.any(axis=1)
    return excess - normals @ relief, rtol / 4 * value + TIE * (terms + abs(normals) @ abs(relief))


def _better_moves(program: Program, work: WorkingSet, solution: Solution) -> Array:
    """At each observation its best action, if that is new and beats one in use."""
    scores, rows = program.scores(solution.weights), np.arange(len(work.base))
    best = scores.argmin(axis=1)
    used = scores[rows, solution.matrix.argmax(axis=1)]
    gain = (used - scores[rows, best] * (1 + TIE)) / np.where(used > 0, used, 1)
    gain[work.moves[rows, best]] = 0
    budget = FEW_IN_PLAY + np.count_nonzero(work.moves) - len(rows)
    if np.count_nonzero(gain > 0) > budget:
        gain[np.argpartition(-gain, budget)[budget:]] = 0
    moves = np.zeros(scores.shape, dtype=bool)
    moves[rows[gain > 0], best[gain > 0]] = True
    if 0 < np.count_nonzero(gain > 0) <= _FEW_WRONG:
        # The next round would most likely ask for the runners-up there, and for the near-ties.
        ranks = np.argsort(scores[gain > 0], axis=1)[:, :_RUNNERS_UP]
        moves[rows[gain > 0, None], ranks] = True
        moves |= _cheapest(_relative(scores), _FEW_WRONG)
        moves &= scores < np.inf
    return moves


def _softened(program: Program, weights: Array) -> Program:
    """Hard caps as steep penalties, whose weights show which moves a working set lacks."""
    region = program.region
    steep = _PENALTY * max(abs(weights).max(), abs(region.limits).max(initial=0)) or 1
    return replace(
        program, region=replace(region, upper=np.minimum(region.upper, region.lower + steep))
    )


def _matrix(choice: Array, actions: int) -> Array:
    return np.asarray(choice[:, None] == np.arange(actions), dtype=float)
