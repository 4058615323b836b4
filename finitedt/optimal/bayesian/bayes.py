"""Bayes rules."""

from dataclasses import dataclass

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array, Number, expectation, infinite, scalar
from ...model.problem import Problem, require_problem
from ...model.report import Part, Report, by_state, counted
from ...model.rule import Rule
from ...solver.pricing import best_actions, undominated_choice
from ...solver.rows import Risks
from ...typing import PriorLike
from .face import Face


@dataclass(frozen=True, eq=False, repr=False)
class Bayes(Report):
    """What `bayes` returns. Its proof is `problem.posterior_loss(prior)`."""

    value: Number
    """The least Bayes risk."""
    rule: Rule
    """A deterministic, admissible Bayes rule."""
    risk: Array
    face: Face
    """All the Bayes rules."""

    @property
    def prior(self) -> Array:
        """The prior, in the problem's order and kind of number."""
        return self.face.prior

    def summary(self) -> list[Part]:
        ties = (
            f" ({counted(self.face.count, 'deterministic rule')} tie)"
            if self.face.count > 1
            else ""
        )
        words = self.face.problem.wording
        return [
            f"{words.say('Bayes risk', 'Expected payoff')} {words.show(self.value)}{ties}",
            self.rule.grid(),
            by_state(self.face.problem.states, {"prior": self.prior, **words.column(self.risk)}),
        ]


def bayes(problem: Problem, prior: PriorLike) -> Bayes:
    """Minimise `prior @ risk`, by taking an action of least posterior loss at each observation.

    Ties are broken so that the rule is admissible, even if the prior has zeros.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.

    Returns
    -------
    Bayes

    Examples
    --------
    >>> import finitedt as fdt
    >>> best = fdt.bayes(fdt.examples.oil(), {"oil": "1/5", "dry": "4/5"})
    >>> best.value, best.rule.actions
    (Fraction(14, 5), ('sell', 'sell'))
    """
    require_problem(problem, "bayes")
    weights = problem.prior(prior)
    support, risks = weights > 0, Risks.of(problem.finite_loss, problem.experiment.kernel)
    if problem.is_bounded:
        _, tied = best_actions(risks, Extended.of(weights))
        choice = undominated_choice(risks, tied, np.arange(len(weights)))
    else:
        harmful = problem.risks_infinity(support)
        lost = harmful.all(axis=1, keepdims=True)
        tied = best_actions(risks, Extended.of(weights), harmful & ~lost)[1] | lost
        choice = undominated_choice(risks, *_sparing(problem, tied))
    rule = problem.valid_rule(choice)
    risk = problem.risk(rule)
    value = expectation(weights, risk)[()]
    return Bayes(scalar(value), rule, risk, Face(problem, weights, tied))


def _sparing(problem: Problem, tied: Array) -> tuple[Array, Array]:
    """Narrow the ties to keep each state's risk finite in turn; and the states so spared.

    The others' risk is infinite whatever else is chosen, so they get no say.
    """
    spared = np.ones(len(problem.states), dtype=bool)
    for state in np.flatnonzero(infinite(problem.loss).any(axis=1)):
        safe = tied & ~problem.risks_infinity(np.arange(len(spared)) == state)
        spared[state] = safe.any(axis=1).all()
        tied = safe if spared[state] else tied
    return tied, np.flatnonzero(spared)
