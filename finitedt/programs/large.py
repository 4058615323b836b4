"""Large programs in floats: smooth, grow a working set, polish, and check the proof.

A small *tilt* adds every state's risk to the objective. The tilted weights are then positive, so
they are a witness, and the tilt is small enough to cost only a share of the tolerance.
"""

from dataclasses import replace

import numpy as np

from ..model.kernels import may_meet
from ..model.numbers import FAINT, TIE, Array
from .domination import hides_domination
from .errors import Infeasible
from .polish import level_weights, polished
from .pricing import risk_signs
from .program import Program, Solution
from .smoothing import can_smooth, cool
from .subprogram import WorkingSet
from .watch import Watch
from .working_set import cold, grow, is_modest, leeway, near

_TILTS = 1, 0, 1e3, 1e5, 100, 10, 1e4, 300, 30, 3, 1 / 30
"""The first always fits the tolerance, but where optima tie HiGHS may not resolve it. There a
larger one costs nothing, and the lower bound comes from the program without any."""

_CAUTION = 1e-9


def descend(program: Program, rtol: float, watch: Watch) -> tuple[Solution | None, bool]:
    """The last solution that floats reached, and whether it is proved to `rtol`."""
    first, value = _start(program, watch)
    work, estimate, bound = first, None, _BestWeights(program)
    # Positive weights need no tilt, only a second try with caution.
    for factor in (1, 1) if np.all(program.region.lower > 0) else _TILTS:
        tilt = _tilt(program, value, factor * max(rtol, 100 * TIE))
        tilted = replace(program, region=program.region.shifted(tilt))
        solution, complete = _grown(program, tilted, work, rtol, watch)
        if solution is not None:
            weights = _untilted(program, tilted, solution.weights)
            estimate = estimate or replace(solution, weights=weights)
        if solution is None or complete is None:
            if work is first:
                break
            continue
        bound.offer(weights)
        bound.offer(level_weights(program, replace(solution, weights=weights)))
        if factor and (proved := _proved(tilted, solution, bound, rtol, watch.deadline)):
            return proved, True
        work = replace(complete, caution=_caution(program, solution, rtol))
        value = abs(float(program.region.limits @ solution.relief)) or value
    watch.tick("floats could not settle it")
    return estimate, False


def _grown(
    program: Program, tilted: Program, work: WorkingSet, rtol: float, watch: Watch
) -> tuple[Solution | None, WorkingSet | None]:
    solution, complete = None, None
    for solution, complete in grow(tilted, work, rtol, watch.deadline):
        if watch.listener and not complete:
            matrix, witness = polished(tilted, solution)
            watch.listener(witness, matrix)
        _refuse_infeasible(program, solution.weights - tilted.region.lower)
        watch.tick(_standing(tilted, solution) if watch.is_shown else "")
    return solution, complete


class _BestWeights:
    """The weights in the region with the greatest lower bound so far."""

    def __init__(self, program: Program) -> None:
        self.program, self.weights, self.value = program, program.region.lower, -np.inf
        # When the value is the floor, only this bound is sharp enough for a relative gap.
        self.offer(1.0 * (np.arange(len(program.loss)) == program.gaps.min(axis=1).argmax()))

    def offer(self, weights: Array) -> None:
        region = self.program.region
        over = weights @ region.normals - region.limits
        margin = TIE * (abs(weights) @ abs(region.normals))
        is_inside = np.all(np.where(region.equal, abs(over), over) <= margin)
        is_inside &= np.all((region.lower <= weights) & (weights <= region.upper))
        if is_inside and (value := _envelope(self.program, weights)) > self.value:
            self.weights, self.value = weights, value


def _untilted(program: Program, tilted: Program, weights: Array) -> Array:
    """A state that the tilt alone weighs gets exactly its lower bound."""
    region = program.region
    return np.asarray(np.minimum(region.lower + (weights - tilted.region.lower), region.upper))


def _start(program: Program, watch: Watch) -> tuple[WorkingSet, float]:
    """A working set, and the rough size of the optimal value."""
    if is_modest(program) or not can_smooth(program.region):
        work = cold(program)
        return work, abs(program.excess(work.base)[0]).max()
    for soft in cool(program):
        if watch.listener:
            watch.listener(soft.weights, None)
        watch.tick(f"smoothing, blur {soft.blur / (abs(soft.envelope) or 1):.0e}")
    _refuse_infeasible(program, soft.extra)
    return near(soft), max(abs(soft.envelope), soft.blur) / soft.weights.sum()


def _tilt(program: Program, value: float, rtol: float) -> Array:
    """Weights under which no state's risk, between its least and the value, matters beyond rtol."""
    if np.all(program.region.lower > 0):
        return np.zeros(len(program.loss))
    value = value or np.ptp(program.loss) or 1
    return np.asarray(
        rtol / 8 / len(program.loss) * value / (value + abs(program.gaps.min(axis=1)))
    )


def _proved(
    tilted: Program, solution: Solution, bound: _BestWeights, rtol: float, deadline: float
) -> Solution | None:
    """The solution made Bayes for its tilted weights, if it is still feasible and optimal."""
    program, (matrix, witness) = bound.program, polished(tilted, solution)
    region, solution = program.region, replace(solution, matrix=matrix)
    excess, margin = leeway(program, solution, rtol)
    if np.any((excess > margin) & np.isinf(region.upper)):
        return None
    if program.kernel.underflows and _rests_on_underflow(program, solution, bound.weights):
        return None
    slopes = np.where((excess > 0) & np.isfinite(region.upper), region.upper, region.lower)
    value = region.limits @ solution.relief + slopes @ excess
    size = max(abs(value), _fixed_cost(program, excess))
    rounding = TIE * (bound.weights @ program.excess(solution.matrix)[1])
    if program.anchor is None and value - bound.value > rtol / 2 * size + rounding:
        return None
    signs = np.sign(excess) * (abs(excess) > margin)
    if program.anchor is not None and not signs.any():
        return None
    hidden = hides_domination(program, solution.matrix, witness, deadline)
    if hidden and program.anchor is not None:
        return None
    return Solution(
        solution.matrix, bound.weights, solution.relief, signs, None if hidden else witness
    )


def _rests_on_underflow(program: Program, solution: Solution, weights: Array) -> bool:
    """Whether the value, or a hard cap, turns on probabilities that floats have lost."""
    if program.anchor is not None:
        return bool(
            np.any(risk_signs(program.loss, program.kernel, solution.matrix, program.anchor) > 0)
        )
    gaps, kernel, region = program.gaps, program.kernel, program.region
    terms, lost = program.excess(solution.matrix)[1], FAINT * abs(gaps).max(axis=1)
    unseen = (terms < lost) & (may_meet(kernel, solution.matrix > 0) & (gaps > 0)).any(axis=1)
    room = abs(region.normals) @ abs(solution.relief)
    is_hard = np.isinf(region.upper) & (room < lost)
    return bool(np.any(unseen & is_hard) or (unseen.any() and weights @ terms < weights @ lost))


def _fixed_cost(program: Program, excess: Array) -> float:
    """The regret under the least weights: the objective's size, however near the caps are."""
    return float(program.region.lower @ (excess - program.gaps.min(axis=1)))


def _caution(program: Program, solution: Solution, rtol: float) -> float:
    """The most by which hard caps can be lowered at a cost, under these weights, that fits rtol."""
    if program.anchor is not None:
        return _CAUTION
    excess, terms = program.excess(solution.matrix)
    share = _fixed_cost(program, excess) / (solution.weights @ terms + FAINT)
    return min(_CAUTION, rtol / 100, rtol / 4 * share + TIE / 2 if share else 1)


def _envelope(program: Program, weights: Array) -> float:
    """The least weighted excess of any rule."""
    scores = program.kernel.weigh(weights[:, None] * program.gaps)
    if program.barred is not None:
        scores = np.where(program.barred, np.inf, scores)
    return float(scores.min(axis=1).sum())


def _refuse_infeasible(program: Program, extra: Array) -> None:
    """Weights on the hard caps alone, under which every rule exceeds them, prove that none fits."""
    region = program.region
    weights = np.maximum(extra, 0) * (np.isinf(region.upper) & ~region.normals.any(axis=1))
    if program.anchor is None and weights.any():
        sizes = weights @ (abs(program.gaps).max(axis=1) + abs(program.caps))
        if _envelope(program, weights) > TIE * sizes:
            raise Infeasible(weights)


def _standing(program: Program, solution: Solution) -> str:
    excess = leeway(program, solution, 0)[0][np.isinf(program.region.upper)].max(initial=0)
    value = (
        program.region.limits @ solution.relief
        + program.region.lower @ program.excess(solution.matrix)[0]
    )
    gap = excess + value - _envelope(program, solution.weights)
    return f"gap {gap / (abs(value) or 1):.1e}"
