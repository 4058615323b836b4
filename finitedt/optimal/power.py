"""Most powerful tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.cells import read_probability
from ..model.kernels import may_come_from
from ..model.labels import Labels
from ..model.numbers import (
    TIE,
    Array,
    Number,
    fractions,
    like,
    like_if_held,
    scalar,
    shares,
    tolerance,
)
from ..model.report import Grid, Part, Report, show
from ..model.rule import Rule
from ..programs.errors import SolverError
from ..programs.program import RTOL
from .hypotheses import Hypotheses
from .level import SMALL_LEVEL, Level, is_rule
from .uniform import uniformly_most_powerful


@dataclass(frozen=True, eq=False, repr=False)
class MostPowerfulTest(Report):
    """What `most_powerful_test` returns.

    With `q = alternative_prior @ likelihood[alternative]` and `p = null_prior @ likelihood[null]`,
    no test of the level has a least power above `threshold * alpha + maximum(q - threshold * p,
    0).sum()`, and this test attains that.
    """

    power: Number
    """The least probability of rejecting, over the alternative."""
    type_two_error: Number
    """`1 - power`, with all its digits when it is tiny."""
    size: Number
    """The largest probability of rejecting, over the null. It may be under `alpha`."""
    reject: Array
    """The probability of rejecting after each observation."""
    rule: Rule
    """The same test, with the actions "accept" and "reject"."""
    power_function: Array
    """The probability of rejecting in every state of the experiment."""
    is_uniformly_most_powerful: bool
    """If false, no test of this level is."""
    null_prior: Array | None
    """A least favourable prior, in the order of `null`; `None` when the threshold is 0."""
    alternative_prior: Array
    """A least favourable prior, in the order of `alternative`."""
    threshold: Number
    """The test rejects where `q > threshold * p`, and accepts where `q` is less."""
    alpha: Number
    null: Labels
    alternative: Labels

    def summary(self) -> list[Part]:
        kind = "Uniformly most powerful" if self.is_uniformly_most_powerful else "Maximin"
        kind = "Most powerful" if len(self.alternative) == 1 else kind
        power = show(self.power)
        if power in ("1", "~1") and self.type_two_error:
            power = f"1 - {show(self.type_two_error)}"
        least = "least " if len(self.alternative) > 1 else ""
        title = f"{kind} test at level {show(self.alpha)}: size {show(self.size)}"
        return [f"{title}, {least}power {power}", _runs(self.rule.observations, self.reject)]


def _runs(observations: Labels, reject: Array) -> Grid:
    """A row for each run of observations that are treated alike, so that a cut-off shows."""
    starts = np.flatnonzero(np.r_[True, reject[1:] != reject[:-1]])
    ends = np.r_[starts[1:], len(reject)] - 1
    names = [
        observations[i] if i == j else _Run(observations[i], observations[j])
        for i, j in zip(starts, ends)
    ]
    return Grid(names, ["reject"], reject[starts, None], "observation")


@dataclass(frozen=True)
class _Run:
    first: Any
    last: Any

    def __str__(self) -> str:
        return f"{show(self.first)} to {show(self.last)}"


def most_powerful_test(
    experiment: Any, null: Any, alternative: Any, alpha: Any
) -> MostPowerfulTest:
    """Maximise the least `likelihood[alternative] @ reject`, with the null's at most `alpha`.

    `null` and `alternative` are lists of states, or one state each. The test is admissible, and is
    the uniformly most powerful one if there is one.

    >>> import finitedt as fdt
    >>> coin = fdt.families.binomial(5, ["1/4", "1/2", "3/4", "9/10"])
    >>> fdt.most_powerful_test(coin, ["1/4", "1/2"], ["3/4", "9/10"], alpha="1/10")
    Uniformly most powerful test at level 1/10: size 1/10, least power 1053/2560
      observation  reject
      0 to 3            0
      4             11/25
      5                 1
    """
    hypotheses = Hypotheses.read(experiment, null, alternative)
    level = Level(hypotheses, read_probability(alpha, "alpha", hypotheses.problem.loss))
    test, weights, is_uniform = _without_trade_off(level) or _by_program(level)
    problem, nulls = hypotheses.problem, hypotheses.nulls
    if level.alpha < SMALL_LEVEL:
        # Rounded down, the threshold would add more to the bound at a tie than a tiny power is.
        weights = np.r_[weights[:nulls] * like(1 + tolerance(test), weights), weights[nulls:]]
    _check(level, test, weights)
    chances = np.minimum(problem.experiment.kernel.expect(test), like(1, test))
    threshold = weights[:nulls].sum(keepdims=True) / weights[nulls:].sum()
    return MostPowerfulTest(
        power=scalar(chances[nulls:, 1].min()),
        type_two_error=scalar(chances[nulls:, 0].max()),
        size=scalar(chances[:nulls, 1].max()),
        reject=test[:, 1],
        rule=problem.valid_rule(test),
        power_function=np.minimum(hypotheses.experiment.kernel.expect(test)[:, 1], like(1, test)),
        is_uniformly_most_powerful=is_uniform,
        null_prior=like_if_held(shares(weights[:nulls]), test) if threshold[0] else None,
        alternative_prior=like_if_held(shares(weights[nulls:]), test),
        threshold=scalar(like_if_held(threshold, test)[0]),
        alpha=level.alpha,
        null=hypotheses.null,
        alternative=hypotheses.alternative,
    )


def _by_program(level: Level) -> tuple[Array, Array, bool]:
    maximin = level.maximin()
    if maximin.is_cheap_to_sharpen:
        maximin = level.sharpened(maximin)
    uniform = uniformly_most_powerful(level, maximin)
    return level.admissible(uniform or maximin), maximin.solution.weights, uniform is not None


def _without_trade_off(level: Level) -> tuple[Array, Array, bool] | None:
    """The answer where supports alone decide: the level allows power 1, or it is 0."""
    problem, nulls = level.hypotheses.problem, level.hypotheses.nulls
    kernel, loss = problem.experiment.kernel, problem.loss
    possible, possible_in_null = may_come_from(kernel, loss > 0).T
    reject = possible & ~possible_in_null if level.alpha == 0 else possible
    test, weights = like(np.c_[1 - reject, 1 * reject], loss), fractions(np.zeros(len(loss)))
    chances = kernel.expect(test)
    if np.any(chances[:nulls, 1] * (1 - level.alpha) > chances[:nulls, 0] * level.alpha):
        return None
    hardest = nulls + int(chances[nulls:, 1].argmin())
    weights[hardest] += 1
    law, null = level.hypotheses.laws(np.array([hardest]))[0], kernel.weigh(loss)[:, 1]
    if (covered := ~reject & (law > 0)).any():
        weights[:nulls] = (fractions(law[covered]) / fractions(null[covered])).max()
    return test, weights, True


def _check(level: Level, test: Array, weights: Array) -> None:
    """Recompute both bounds from the likelihood."""
    problem, nulls, alpha = level.hypotheses.problem, level.hypotheses.nulls, level.alpha
    if not is_rule(test) or np.any(level.over_level(test) > 0):
        raise SolverError("floats could not find a test of size within alpha; try exact numbers")
    if alpha == 0:
        return
    weights, kernel = like(weights / weights[nulls:].sum(), test), problem.experiment.kernel
    (q, p), threshold = kernel.weigh(weights[:, None] * problem.loss).T, weights[:nulls].sum()
    chances = kernel.expect(test)[nulls:]
    miss, power = chances[:, 0].max(), chances[:, 1].min()
    if miss < power:
        gap = miss - (p[p < q].sum() + q[p >= q].sum() - threshold * alpha)
    else:
        gap = threshold * alpha + (q - p)[p < q].sum() - power
    if gap > (0 if problem.exact else RTOL * min(miss, power) + 10 * TIE * threshold * alpha):
        raise SolverError(
            f"the power is {show(power)}, but floats could not close a gap of {show(gap)} to its "
            "bound; try exact numbers"
        )
