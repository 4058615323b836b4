"""A rule's Bayes risk, split by what is to blame for it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...model.arithmetic.numbers import TIE, Array, Number, scalar, sign
from ...model.exporting import one_row
from ...model.problem import Problem, require_problem
from ...model.reading.specs import rule_specs
from ...model.report import Grid, Part, Report, Wording
from ...model.rule import Rule
from ...solver.rows import Differences, Risks
from ...typing import PriorLike, RuleLike, RulesLike
from .bayes import finite_bayes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class RiskDecomposition(Report):
    """What `risk_decomposition` returns. `total` is the sum of the three parts."""

    bayes_risk: Number
    """The least Bayes risk of any rule."""
    approximation_error: Number
    """What the class's best rule adds to that."""
    estimation_error: Number
    """What the given rule adds to the class's best. Negative only for a rule outside the class."""
    total: Number
    """The given rule's Bayes risk."""
    bayes_rule: Rule
    best_in_class: Rule
    _wording: Wording

    def to_frame(self) -> "pd.DataFrame":
        """One row: the three parts and their `total`."""
        figures = {**self._parts(), "total": self._wording.signed(self.total)}
        return one_row("risk decomposition", figures)

    def _parts(self) -> dict[str, Number]:
        words = self._wording
        return {
            words.say(words.bayes_risk, "best payoff"): words.signed(self.bayes_risk),
            "approximation error": words.signed(self.approximation_error),
            "estimation error": words.signed(self.estimation_error),
        }

    def summary(self) -> list[Part]:
        words = self._wording
        parts = self._parts()
        table = Grid(list(parts), [words.risk], np.array([*parts.values()])[:, None], "part")
        return [f"The rule's {words.risk} is {words.show(self.total)}", table]


def risk_decomposition(
    problem: Problem, prior: PriorLike, rule: RuleLike, among: RulesLike
) -> RiskDecomposition:
    """`prior @ risk(rule) = Bayes risk + approximation error + estimation error`.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.
    rule : Rule, sequence, mapping or function
        In any form that `Problem.rule` takes.
    among : sequence of rules, or mapping from names to rules
        The class from which the rule was chosen.

    Returns
    -------
    RiskDecomposition

    Examples
    --------
    >>> import finitedt as fdt
    >>> blind = [["drill", "drill"], ["sell", "sell"], ["share", "share"]]
    >>> fdt.risk_decomposition(fdt.examples.oil(), ["1/2", "1/2"], ["drill", "drill"], blind)
    The rule's risk is 6
      part                  risk
      Bayes risk            21/5
      approximation error  13/10
      estimation error       1/2
    """
    require_problem(problem, "risk_decomposition")
    weights = problem.prior(prior)
    rule = problem.rule(rule)
    best = finite_bayes(problem, prior)
    champion = _best_of(problem, weights, among)
    total = problem.bayes_risk(rule, weights)
    approximation = _difference(problem, weights, champion, best.rule)[0]
    estimation = total if total == math.inf else _difference(problem, weights, rule, champion)[0]
    parts = best.value, approximation, estimation, total
    return RiskDecomposition(*parts, best.rule, champion, problem.wording)


def _best_of(problem: Problem, weights: Array, among: Iterable[Any]) -> Rule:
    """The member of least Bayes risk. Ties go to the first state's risk, then to the second's."""
    best = None
    count = 0
    for spec in rule_specs(among, "among"):
        member = problem.rule(spec)
        count = count + 1
        if not problem.is_bounded and problem.bayes_risk(member, weights) == math.inf:
            continue
        if best is None or _beats(problem, weights, member, best):
            best = member
    if not count:
        raise ValueError("among is empty; it needs at least one rule")
    if best is None:
        raise ValueError(
            "every rule in among has an infinite Bayes risk, so the estimation error is undefined"
        )
    return best


def _beats(problem: Problem, weights: Array, rule: Rule, other: Rule) -> bool:
    gap, signs = _difference(problem, weights, rule, other)
    if gap == 0 and not problem.is_bounded:
        ours, theirs = (problem.risk(r) == math.inf for r in (rule, other))
        signs = np.where(ours | theirs, 1 * ours - theirs, signs)
    return bool((gap or signs[(signs != 0).argmax()]) < 0)


def _difference(problem: Problem, weights: Array, rule: Rule, other: Rule) -> tuple[Number, Array]:
    """The Bayes risk of a rule less another's, and the sign of that in each state."""
    risks = Risks.of(problem.finite_loss, problem.experiment.kernel)
    change = Differences(risks, other.matrix).excess(rule.matrix)
    gaps, terms = change.total.floats(), change.terms.floats()
    gap = weights @ gaps
    is_tie = not sign(np.asarray(gap), np.asarray(weights @ terms))
    return scalar(0 * abs(gap) if is_tie else gap), change.signs(TIE)
