"""The law of the loss, of which the Bayes risk is only the mean."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...model.arithmetic.numbers import Array, Number, keep_positive, like, scalar, sign, tolerance
from ...model.kernels import may_meet
from ...model.problem import Problem, require_problem
from ...model.reading.cells import read_number, read_probability
from ...model.report import Grid, Part, Report, Wording
from ...typing import NumberLike, PriorLike, RuleLike

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class LossDistribution(Report):
    """What `loss_distribution` returns."""

    values: Array
    """The possible losses, rising. Floats that differ only by rounding count as one."""
    probabilities: Array
    mean: Number
    """The rule's Bayes risk."""
    _spread: Number
    _wording: Wording

    @property
    def tails(self) -> Array:
        """`P(loss > value)` for each of the values."""
        above = self.probabilities[:0:-1].cumsum()[::-1]
        return np.minimum(np.r_[above, like([0], above)], like(1, above))

    def tail(self, threshold: NumberLike) -> Number:
        """`P(loss > threshold)`.

        Parameters
        ----------
        threshold : number
            A loss.

        Returns
        -------
        number
        """
        bound = read_number(threshold, "threshold", self.values)
        passed = np.count_nonzero(~_exceeds(self.values, like(bound, self.values), self._spread))
        return scalar(self.tails[passed - 1] if passed else like(1, self.values).item())

    def quantile(self, level: NumberLike) -> Number:
        """The least of the values with `P(loss <= value) >= level`.

        Parameters
        ----------
        level : number from 0 to 1
            0.5 gives the median.

        Returns
        -------
        number
        """
        share = read_probability(level, "level", self.values)
        below, above = self.probabilities.cumsum(), self.tails
        # Each side is summed from its own end, so that a tiny tail is not rounded away.
        have, need = below * (1 - share), above * share
        reached = sign(have - need, have + need) >= 0
        if 0.5 < share < 1:
            reached |= 1 - above >= share
        return scalar(self.values[reached.argmax()])

    def to_frame(self) -> "pd.DataFrame":
        """For each loss or payoff: its `probability`, and that of a worse one."""
        return self._grid().to_frame()

    def _grid(self) -> Grid:
        words = self._wording
        table = np.stack([self.probabilities, self.tails], axis=1)
        worse = words.say("above it", "below it")
        return Grid(words.signed(self.values).tolist(), ["probability", worse], table, words.loss)

    def summary(self) -> list[Part]:
        words = self._wording
        mean, median = words.show(self.mean), words.show(self.quantile("1/2"))
        return [f"{words.loss.capitalize()} with mean {mean} and median {median}", self._grid()]


def loss_distribution(problem: Problem, rule: RuleLike, prior: PriorLike) -> LossDistribution:
    """The law of `loss[state, action]`, over the prior, the observation and the rule's own coin.

    A prior with all its weight on one state gives the law in that state.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    rule : Rule, sequence, mapping or function
        In any form that `Problem.rule` takes.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.

    Returns
    -------
    LossDistribution

    Examples
    --------
    >>> import finitedt as fdt
    >>> law = fdt.loss_distribution(fdt.examples.oil(), ["sell", "drill"], ["1/2", "1/2"])
    >>> print(law.mean, law.quantile("3/4"), law.tail(5))
    21/5 10 7/20
    """
    require_problem(problem, "loss_distribution")
    weights = problem.prior(prior)[:, None]
    matrix = problem.rule(rule).matrix
    kernel = problem.experiment.kernel
    possible = (weights > 0) & may_meet(kernel, matrix > 0)
    chances = keep_positive(weights * kernel.expect(matrix), possible)[possible]
    order = np.argsort(problem.loss[possible], kind="stable")
    values, chances = problem.loss[possible][order], chances[order]
    mean = math.inf if values[-1] == math.inf else scalar(chances @ values)
    spread = scalar(np.ptp(problem.loss[problem.loss < math.inf]))
    starts = np.flatnonzero(np.r_[True, _exceeds(values[1:], values[:-1], spread)])
    chances = np.add.reduceat(chances, starts)
    return LossDistribution(values[starts], chances, mean, spread, problem.wording)


def _exceeds(values: Array, bounds: Array, spread: Number) -> Array:
    """Whether `values > bounds` beyond rounding. An offset in all the losses widens no tie."""
    return np.asarray(
        values > bounds + tolerance(values) * np.minimum(abs(bounds), like(spread, values))
    )
