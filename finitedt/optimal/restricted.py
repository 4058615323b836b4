"""Bayes rules among those whose risk stays under given caps."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model.labels import Labels, listing
from ..model.numbers import (
    ROUNDING,
    TIE,
    Array,
    Number,
    infinite,
    is_exact,
    like,
    scalar,
    tolerance,
)
from ..model.problem import Problem, require_problem
from ..model.report import Part, Report, Wording, by_state, show
from ..model.rule import Rule
from ..model.tables import one_each, read_vector
from ..solver.certificate import Certificate
from ..solver.errors import Infeasible
from ..solver.program import Program, Region
from ..solver.rows import Risks
from ..solver.watch import within
from .admissibility import admissible_optimum


class InfeasibleCaps(ValueError):
    """No rule meets the caps: under `prior`, the least Bayes risk is above `prior @ caps`."""

    def __init__(self, message: str, prior: Array) -> None:
        super().__init__(message, prior)
        self.prior = prior

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, eq=False, repr=False)
class RestrictedBayes(Report):
    """What `restricted_bayes` returns.

    With `w = prior + multipliers`, no rule's `w @ risk` is below `value + multipliers @ caps`.
    """

    value: Number
    rule: Rule
    risk: Array
    multipliers: Array
    """The price of each cap: how fast the value falls as it rises. In fractions if floats cannot
    hold them."""
    witness: Array
    """A prior with no zero weight for which the rule is Bayes."""
    caps: Array
    states: Labels
    _wording: Wording

    def summary(self) -> list[Part]:
        words = self._wording
        bounds = {words.say("cap", "at least"): words.signed(self.caps)}
        columns = {**words.column(self.risk), **bounds, "multiplier": self.multipliers}
        title = f"Restricted {words.bayes_risk} {words.show(self.value)}"
        return [title, self.rule.grid(), by_state(self.states, columns)]


def restricted_bayes(
    problem: Problem, prior: Any, caps: Any, *, time_limit: float | None = None
) -> RestrictedBayes:
    """Minimise `prior @ risk` subject to `risk <= caps`. The rule is admissible.

    `caps` is one number for all states, or one for each, with `inf` for no cap. Raises
    `InfeasibleCaps` if no rule meets them, and `TimeoutError` if `time_limit` seconds pass first.

    >>> import finitedt as fdt
    >>> best = fdt.restricted_bayes(fdt.examples.oil(), ["1/5", "4/5"], caps=7)
    >>> print(best.value, *best.risk)
    25/7 7 19/7
    """
    require_problem(problem, "restricted_bayes")
    problem.require_bounded("restricted_bayes")
    weights, caps = problem.prior(prior), _read_caps(problem, caps)
    free, loss = infinite(caps), problem.loss
    region = Region.between(weights, np.where(free, weights, np.inf))
    levels = np.where(free, loss.min(axis=1), caps)
    try:
        with within(time_limit):
            solution = _solved(Risks(loss, problem.experiment.kernel, levels), region)
            rule, witness = admissible_optimum(problem, solution)
    except Infeasible as error:
        proof = error.weights.shares().plain()
        states = listing([problem.states[s] for s in np.flatnonzero(proof > 0)])
        average = like(proof, loss) @ levels
        raise InfeasibleCaps(
            "no rule meets the caps: under the prior in this error's .prior, on the states "
            f"{states}, every rule's Bayes risk is above their average, {show(average)}",
            proof,
        ) from None
    extra = solution.weights - weights
    multipliers = extra.where(extra > tolerance(loss) * weights, 0).plain()
    risk = problem.risk(rule)
    parts = rule, risk, multipliers, witness, caps
    return RestrictedBayes(scalar(weights @ risk), *parts, problem.states, problem.wording)


def _solved(risks: Risks, region: Region) -> Certificate:
    """Float caps that fail only by rounding, such as a rule's own computed risk, count as met."""
    from ..solver.solve import solve

    rounding = None if is_exact(risks.loss) else abs(risks.caps) * float(ROUNDING)
    try:
        return solve(Program(risks, region, rounding=rounding))
    except Infeasible:
        if rounding is None:
            raise
    caps = risks.caps + TIE * (abs(risks.gaps.min(axis=1)) + rounding)
    return solve(Program(replace(risks, caps=caps), region, rounding=rounding))


def _read_caps(problem: Problem, caps: Any) -> Array:
    table = read_vector(one_each(caps, problem.states), "caps", "state", problem.states)
    values = table.numbers(problem.exact)
    table.refuse(values == -np.inf, "no rule can meet that")
    return values
