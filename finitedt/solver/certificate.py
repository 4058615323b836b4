"""The one check of optimality. Every method's proposal passes through it, and none is trusted.

For a rule, multipliers t and weights w in the region, the program's objective exceeds the least
weighted excess of any rule by the *duality gap*, a sum of terms that are never negative:

    sum over rows of (w - lower) * (-residual) where the residual is negative,
    sum over rows of (upper - w) * residual where it is positive,
    t @ (limits - w @ normals), and
    the weighted regret of the rule's actions against the best ones.

If that is small the rule is nearly optimal. Each term is computed from differences, so a small gap
is not lost in the rounding of two large numbers.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..model.arithmetic.extended import Extended
from ..model.arithmetic.numbers import ROUNDING, TIE, Array, is_exact, like
from .pricing import best_actions, is_bayes
from .program import Candidate, Program
from .rows import Sums
from .tolerances import ACCEPTED, CLEAR, RTOL


@dataclass(frozen=True, eq=False, kw_only=True)
class Certificate(Candidate):
    """A candidate that has passed the check."""

    signs: Array
    """The sign of each row's residual, with 0 for a tie."""


def check(program: Program, candidate: Candidate, rtol: float) -> Certificate | None:
    """The certificate, if the candidate is feasible, optimal to `rtol`, and Bayes for its witness.

    An exact program is allowed no gap and no ties. Against a reference rule the gap does not
    matter: the rule must be the reference itself or dominate it, and must have a witness.
    """
    rule, witness = candidate.rule, candidate.witness
    numbers = (
        part.mantissas
        for part in (candidate.multipliers, candidate.weights, witness)
        if part is not None
    )
    if not (
        _is_rule(program, rule)
        and (program.exact or all(np.isfinite(part).all() for part in numbers))
    ):
        return None
    residuals = program.residuals(rule, candidate.multipliers)
    signs = residuals.signs(ACCEPTED)
    allowed = allowance(program, candidate.multipliers, residuals, rtol, ACCEPTED)
    if np.any(program.region.is_hard & (residuals.total > allowed)):
        return None
    if (reference := program.rows.reference) is None:
        if not _is_optimal(program, candidate, residuals, rtol):
            return None
    elif witness is None:
        return None
    elif not (signs.any() or np.array_equal(rule, reference)):
        # Floats show no gain. Only a rule in fractions can still dominate, and exactly.
        if program.exact or not is_exact(rule):
            return None
        signs = program.rows.converted(partial(Extended.like, model=rule)).excess(rule).signs(0)
        if signs.max() > 0 or not signs.any():
            return None
    elif signs.any() and not candidate.is_pivoted and _is_residue(program, rule, signs < 0):
        return None
    if witness is not None and not (
        program.can_witness(witness)
        and not np.any(program.is_side & witness.positive & (signs != 0))
        and is_bayes(program.rows, witness, rule, program.barred)
    ):
        return None
    return Certificate(**{**vars(candidate), "signs": signs})


def refutes(program: Program, weights: Extended) -> bool:
    """Whether these weights show that no rule meets the constraints (Farkas's lemma).

    They must lie on rows that are constraints in the rule alone. If even the best rule for them
    has a positive weighted excess, every rule breaks one of those rows.
    """
    region = program.region
    if np.any((-weights).positive | (weights.positive & ~region.is_constraint)):
        return False

    def exceeds(choice: Array) -> bool:
        rule = like(1 * (choice[:, None] == np.arange(program.shape[2])), program.rows.model)
        total, terms = program.residuals(rule, Extended.of(0 * region.limits))
        return bool(Sums(weights @ total, weights @ terms).signs(TIE) > 0)

    # The rounded best rule nearly always shows that they prove nothing, and is quicker to find.
    rounded = program.scores(weights).table.argmin(axis=1)
    return exceeds(rounded) and exceeds(best_actions(program.rows, weights, program.barred)[0])


def allowance(
    program: Program, multipliers: Extended, residuals: Sums, rtol: float, share: float
) -> Extended:
    """How far above 0 each residual may be.

    That is a share of its terms, for rounding. A row that a multiplier covers, as the worst risk
    covers each state's, may also use a quarter of the relative gap.
    """
    if program.exact:
        return residuals.terms * 0
    region, rounding = program.region, residuals.terms * share
    if not len(region.limits):
        return rounding
    value = abs(multipliers @ region.limits) * (min(rtol, 1) / 4)
    return rounding + value * region.is_summed


def objective_size(program: Program, multipliers: Extended, residuals: Sums) -> Extended:
    """What the relative gap is a share of: the objective, or else the regret that it must count."""
    region, total = program.region, residuals.total
    is_over = total.positive & ~region.is_hard
    value = multipliers @ region.limits + total @ np.where(is_over, region.upper, region.lower)
    plain = ~region.is_summed & (region.lower > 0)
    if not plain.any():
        return abs(value)
    return abs(value).maximum((total - program.rows.ranges()[0]) @ (region.lower * plain))


def _is_rule(program: Program, rule: Array) -> bool:
    slack = 0 if program.exact else ACCEPTED
    if program.barred is not None and np.any(program.barred & (rule > 0)):
        return False
    return bool(np.all(rule >= 0) and np.all(abs(rule.sum(axis=1) - 1) <= slack))


def _is_residue(program: Program, rule: Array, gains: Array) -> bool:
    """Whether all the rule's `gains`, a mask, come from changes that are slight beside its largest.

    Tied moves that cancel leave a residue of rounding, and a slight move can turn that into one
    state's whole gain. To give up an action is never slight.
    """
    reference = program.rows.reference
    assert reference is not None
    shifts = abs(rule - reference)
    is_slight = (shifts < CLEAR * shifts.max()) & (rule > 0)
    clear = program.rows.excess(np.where(is_slight, reference, rule))
    return not np.any(gains & (clear.signs(ACCEPTED) < 0))


def _is_optimal(program: Program, candidate: Candidate, residuals: Sums, rtol: float) -> bool:
    region, weights, multipliers = program.region, candidate.weights, candidate.multipliers
    upper, room = np.where(region.is_hard, region.lower, region.upper), program.room(weights)
    above, below = weights - region.lower, (-weights + upper).where(~region.is_hard, 0)
    sides = room.signs(ACCEPTED)
    if (
        np.any(Sums(above, abs(weights)).signs(ACCEPTED) < 0)
        or np.any(Sums(below, abs(weights)).signs(ACCEPTED) < 0)
        or np.any(np.where(region.equal, sides != 0, (sides < 0) | (-multipliers).positive))
    ):
        return False
    total, regret = residuals.total, _regret(program, weights, candidate.rule)
    gap = below.where(total.positive, -above) @ total + multipliers @ room.total + regret.total
    if program.exact:
        return not gap.positive
    stakes = abs(weights) + abs(np.where(total.positive, upper, region.lower))
    terms = stakes @ residuals.terms + abs(multipliers) @ room.terms + regret.terms
    size = objective_size(program, multipliers, residuals)
    # Pivoting treats a tie as 0 in each of several sums. A float method must do better than a tie.
    rounding = ACCEPTED if candidate.is_pivoted else TIE
    allowed = terms * rounding
    if program.sides:
        # Nearly dependent constraints can take huge prices, whose rounding would excuse any gap.
        own = size + (stakes * ~program.is_side) @ residuals.terms
        most = own.where(own.positive, abs(np.subtract(*program.rows.ranges())).max()) * RTOL
        if terms * (TIE * float(ROUNDING)) > most:
            return False
        allowed = allowed.minimum(most)
    return not gap > size * (min(rtol, 1e300) / 2) + allowed


def _regret(program: Program, weights: Extended, rule: Array) -> Sums:
    """What the rule's weighted excess is above the least of any rule."""
    table, scale = program.scores(weights)
    x, a = np.nonzero(rule > 0)
    regret = (table[x, a] - table.min(axis=1)[x]) * rule[x, a]
    return Sums(scale[x] @ regret, scale[x] @ (abs(table[x, a]) * rule[x, a] * (regret > 0)))
