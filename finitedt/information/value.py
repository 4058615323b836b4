"""How much an observation, or knowing the state, lowers the Bayes risk."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.arithmetic.numbers import Array, Number, full, scalar, sign
from ..model.experiment import Experiment
from ..model.kernels import Dense
from ..model.problem import Problem, require_problem
from ..model.report import Part, Report, Wording, show
from ..model.rule import Rule
from ..optimal.bayesian.bayes import bayes
from ..typing import PriorLike


@dataclass(frozen=True, eq=False, repr=False)
class ValueOfInformation(Report):
    """What `value_of_information` returns. Its proof is that `action` and `rule` are Bayes."""

    evpi: Number
    """The expected value of perfect information: of being told the state."""
    evsi: Number
    """The expected value of sample information, before any cost."""
    action: Any
    """A Bayes action with no data."""
    rule: Rule
    """A Bayes rule with the data."""
    risk_without_data: Number
    risk_with_data: Number
    _wording: Wording

    def summary(self) -> list[Part]:
        words = self._wording
        without = f"{words.bayes_risk} {words.show(self.risk_without_data)}"
        return [
            f"Value of the data {show(self.evsi)}, of perfect information {show(self.evpi)}",
            f"Without data: {without}, by {show(self.action)}",
            f"With data: {words.bayes_risk} {words.show(self.risk_with_data)}",
            self.rule.grid(),
        ]


def value_of_information(problem: Problem, prior: PriorLike) -> ValueOfInformation:
    """`evsi = min_a prior @ loss[:, a] - bayes(problem, prior).value`, and `evpi` for the state.

    Both are summed from differences of losses, so `0 <= evsi <= evpi`, and `evsi` is exactly 0 if
    no observation changes the best action. It is also 0 if the Bayes risk stays infinite.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.

    Returns
    -------
    ValueOfInformation

    Examples
    --------
    >>> import finitedt as fdt
    >>> worth = fdt.value_of_information(fdt.examples.wildcatter(), ["0.5", "0.3", "0.2"])
    >>> print(worth.evsi, worth.evpi)
    25/2 35
    """
    require_problem(problem, "value_of_information")
    weights, loss = problem.prior(prior), problem.finite_loss
    nothing = Experiment.of(Dense(full((len(loss), 1), 1, loss)), problem.states, None)
    before = bayes(Problem.of(problem.loss, nothing, problem.actions), weights)
    after = bayes(problem, weights)
    action = int(before.rule.matrix.argmax())
    if before.value == math.inf:
        evpi, evsi = math.inf, math.inf if after.value < math.inf else full(1, 0, loss)[0]
    else:
        evpi = weights @ (loss[:, action] - problem.loss.min(axis=1))
        evsi = min(evpi, _savings(problem, weights, action, after.rule).sum())
    best = problem.actions[action], after.rule, before.value, after.value
    return ValueOfInformation(scalar(evpi), scalar(evsi), *best, problem.wording)


def _savings(problem: Problem, prior: Array, action: int, rule: Rule) -> Array:
    """What the rule saves over the action at each observation, with 0 for a tie."""
    loss, kernel = problem.finite_loss, problem.experiment.kernel
    used, column = np.unique(np.asarray(rule.indices), return_inverse=True)
    differences = prior[:, None] * (loss[:, [action]] - loss[:, used])
    cells = np.arange(len(column)), column
    savings, terms = kernel.weigh(differences)[cells], kernel.weigh(abs(differences))[cells]
    return np.where(sign(savings, terms) > 0, savings, full(1, 0, loss))
