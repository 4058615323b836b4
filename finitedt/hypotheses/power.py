"""Most powerful tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.cells import read_probability
from ..model.extended import Extended
from ..model.kernels import expect_extended, may_come_from, weigh_extended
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
from ..model.rule import IMPOSSIBLE, Rule
from ..solver.errors import SolverError
from ..solver.tolerances import RTOL
from ..solver.watch import within
from .hypotheses import Hypotheses
from .level import SMALL_LEVEL, Level, is_rule
from .uniform import is_uniformly_most_powerful, uniformly_most_powerful


@dataclass(frozen=True, eq=False, repr=False)
class MostPowerfulTest(Report):
    """What `most_powerful_test` returns.

    With `q = alternative_prior @ likelihood[alternative]` and `p = null_prior @ likelihood[null]`,
    no test of the level has a least power above `threshold * alpha + maximum(q - threshold * p,
    0).sum()`, and this test attains that. For an alternative with weights, `alternative_prior` is
    those weights, and the bound is on the weighted average power.
    """

    power: Number
    """The least probability of rejecting over the alternative, or the average if it has weights."""
    type_two_error: Number
    """`1 - power`, with all its digits when it is tiny."""
    size: Number
    """The largest probability of rejecting, over the null. It may be under `alpha`."""
    reject: Array
    """The probability of rejecting after each observation; 0 after one in `rule.impossible`."""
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
    is_weighted: bool
    """Whether the alternative had weights."""

    def summary(self) -> list[Part]:
        kind = "Best weighted" if self.is_weighted else "Maximin"
        kind = "Uniformly most powerful" if self.is_uniformly_most_powerful else kind
        kind = "Most powerful" if len(self.alternative) == 1 else kind
        power = show(self.power)
        if power in ("1", "~1") and self.type_two_error:
            power = f"1 - {show(self.type_two_error)}"
        least = ("average " if self.is_weighted else "least ") * (len(self.alternative) > 1)
        title = f"{kind} test at level {show(self.alpha)}: size {show(self.size)}"
        return [f"{title}, {least}power {power}", _runs(self.rule)]


def _runs(rule: Rule) -> Grid:
    """A row for each run of observations that are treated alike, so that a cut-off shows."""
    observations = rule.observations
    reject = np.where(rule.decided, rule.matrix[:, 1].astype(object), IMPOSSIBLE)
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
    experiment: Any, null: Any, alternative: Any, alpha: Any, *, time_limit: float | None = None
) -> MostPowerfulTest:
    """Maximise the least `likelihood[alternative] @ reject`, with the null's at most `alpha`.

    The test is admissible, and is the uniformly most powerful one if there is one.

    Parameters
    ----------
    experiment : Experiment or likelihood table
    null : state or list of states
    alternative : state, list of states, or a mapping or Series from states to weights
        With weights, the test has the greatest weighted average power. They need not sum to 1.
    alpha : number from 0 to 1
        The level.
    time_limit : float, optional
        If so many seconds pass before the test is proved, `TimeoutError` is raised.

    Examples
    --------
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
    problem, nulls, mixture = hypotheses.problem, hypotheses.nulls, hypotheses.weights
    # The weighted average power is the power against the mixture of the alternative's states.
    solved = level if mixture is None else Level(hypotheses.mixed(mixture), level.alpha)
    with within(time_limit):
        test, weights, is_uniform = _without_trade_off(solved) or _by_program(solved, level)
    if level.alpha < SMALL_LEVEL:
        # Rounded down, the threshold would add more to the bound at a tie than a tiny power is.
        weights = np.r_[weights[:nulls] * like(1 + tolerance(test), weights), weights[nulls:]]
    _check(solved, test, weights)
    chances = np.minimum(solved.hypotheses.problem.experiment.kernel.expect(test), like(1, test))
    prior = like_if_held(shares(weights[nulls:]), test) if mixture is None else mixture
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
        alternative_prior=prior,
        threshold=scalar(like_if_held(threshold, test)[0]),
        alpha=level.alpha,
        null=hypotheses.null,
        alternative=hypotheses.alternative,
        is_weighted=mixture is not None,
    )


def _by_program(level: Level, whole: Level) -> tuple[Array, Array, bool]:
    """The test, its weights, and whether it is uniformly most powerful at the `whole` level."""
    maximin = level.maximin()
    if level is not whole:
        is_uniform = is_uniformly_most_powerful(whole, maximin)
        return level.admissible(maximin), maximin.weights.fractions(), is_uniform
    uniform = uniformly_most_powerful(level, maximin)
    return level.admissible(uniform or maximin), maximin.weights.fractions(), uniform is not None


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
    law, null = level.hypotheses.laws(np.array([hardest]))[0], weigh_extended(kernel, loss)[:, 1]
    if (covered := ~reject & law.positive).any():
        # Rounded up, so that the weighted null covers the alternative to the last digit.
        ratio = (law[covered] / null[covered]).max() * like([1 + tolerance(test) / 100], test)
        weights[:nulls] = ratio.fractions()[0]
    return test, weights, True


def _check(level: Level, test: Array, weights: Array) -> None:
    """Recompute both bounds from the likelihood."""
    problem, nulls, alpha = level.hypotheses.problem, level.hypotheses.nulls, level.alpha
    if not is_rule(test) or np.any(level.over_level(test) > 0):
        raise SolverError("floats could not find a test of size within alpha; try exact numbers")
    if alpha == 0:
        return
    kernel, shared = problem.experiment.kernel, Extended.like(weights / weights[nulls:].sum(), test)
    q, p = weigh_extended(kernel, shared[:, None] * problem.loss).T
    spent = shared[:nulls].sum(keepdims=True) * like(alpha, test)
    miss, power = expect_extended(kernel, test)[nulls:].T
    miss, power, rejects = miss.max(keepdims=True), power[[power.floats().argmin()]], q > p
    # The gap is summed from the smaller of the error and the power, which has all its digits.
    if power > miss:
        terms = [miss, spent, p.where(rejects, q).sum(keepdims=True)]
        least, spent_here, overlap = Extended.concatenate(terms).scaled()
        gap = least + spent_here - overlap
    else:
        least, spent_here = power.floats()[0], spent.floats()[0]
        gap = spent_here + (q.floats() - p.floats())[rejects].sum() - least
    if gap > (0 if problem.exact else RTOL * least + 10 * TIE * spent_here):
        raise SolverError(
            f"the power is {show(power.floats()[0])}, but floats could not close the gap to its "
            "bound; try exact numbers"
        )
