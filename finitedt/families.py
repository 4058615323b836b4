"""Experiments over a grid of parameters, which become the labels of the states.

A probability of 0 means impossible. So where a possible observation is too improbable for floats,
a family raises an error that says what to do.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from .model.cells import asks_for_exact, read_count, read_number
from .model.counts import MAX_LAW_ENTRIES, multinomial
from .model.experiment import Experiment, read_experiment
from .model.kernels import Dense
from .model.labels import Labels, quote, read_labels
from .model.numbers import SMALLEST, Array, is_exact, shares
from .model.tables import Table, one_each, read_table

__all__ = ["binomial", "hypergeometric", "normal", "poisson"]


def binomial(n: int, p: Any, *, exact: bool | None = None) -> Experiment:
    """The number of successes, 0 to n, in n trials, for each chance in `p`.

    >>> print(*binomial(2, ["1/3", "1/2"]).matrix[0])
    4/9 4/9 1/9
    """
    table, chance = _grid(p, "p", exact)
    coin, n = table.beliefs(is_exact(chance)), read_count(n, "n")
    _, law = multinomial(coin, n)
    return Experiment.of(Dense(law), table.axis(0), tuple(range(n + 1)))


def hypergeometric(population: int, marked: Any, n: int, *, exact: bool = True) -> Experiment:
    """The number of marked items, 0 to n, among n drawn without replacement.

    The states are the numbers in `marked`: how many of the population are marked.

    >>> print(*hypergeometric(10, [4, 9], 2).matrix[0])
    1/3 8/15 2/15
    """
    population, n = read_count(population, "population"), read_count(n, "n")
    states = tuple(read_count(k, "marked") for k in read_labels(one_each(marked, (0,)), "marked"))
    for name, count in [("n", n), *(("marked", k) for k in states)]:
        if count > population:
            raise ValueError(f"{name} is {count}, more than the population of {population}")
    _refuse_too_large(len(states), (n + 1) * (1 + n // 100), "n")
    total = math.comb(population, n)
    law = [
        [Fraction(math.comb(k, x) * math.comb(population - k, n - x), total) for x in range(n + 1)]
        for k in states
    ]
    return read_experiment(law, states, tuple(range(n + 1)), exact)


def poisson(
    rates: Any, upto: int | None = None, *, truncate: bool = False, exact: bool | None = None
) -> Experiment:
    """A count from 0 to `upto`, for each of the `rates`.

    The last observation stands for `upto` or more. With `truncate=True` the law is conditioned on
    the count being at most `upto` instead: that keeps the sum of several draws sufficient, and is
    exact for exact rates. By default the largest rate passes `upto` with probability under 1e-12.

    >>> print(*poisson(["1", "2"], upto=2, truncate=True).matrix[0])
    2/5 2/5 1/5
    """
    from scipy import special, stats

    if exact and not truncate:
        raise ValueError("the Poisson law is not rational; exact=True needs truncate=True")
    table, rate = _grid(rates, "rates", exact if truncate else False)
    table.refuse(rate < 0, "a rate cannot be negative")
    if upto is None:
        _refuse_too_large(len(rate), int(rate.max()), "rates")
        upto = int(stats.poisson.isf(1e-12, float(rate.max()))) + 1 if rate.max() > 0 else 1
    upto = read_count(upto, "upto")
    _refuse_too_large(len(rate), (upto + 1) ** (1 + is_exact(rate)), "upto")
    counts = np.arange(upto + 1)
    if is_exact(rate):
        terms = [[r**x / math.factorial(x) for x in range(upto + 1)] for r in rate]
        law = shares(np.array(terms, dtype=object), axis=1)
    elif truncate:
        law = special.softmax(stats.poisson.logpmf(counts, rate[:, None]), axis=1)
    else:
        law = stats.poisson.pmf(counts, rate[:, None])
        law[:, -1] = stats.poisson.sf(upto - 1, rate)
    cure = "lower upto, or use exact rates with truncate=True"
    return _checked(law, (rate[:, None] > 0) | (counts == 0), table, tuple(range(upto + 1)), cure)


def normal(means: Any, edges: Any, sd: float = 1.0) -> Experiment:
    """The cell in which a normal draw falls, for each of the `means`.

    The increasing `edges` cut the line into cells, with the tails in the two end cells. A cell's
    label is its pair of ends.

    >>> normal([0, 1], [0.5]).observations
    ((-inf, 0.5), (0.5, inf))
    """
    from scipy.special import ndtr

    table, mean = _grid(means, "means", False)
    given = read_table(edges, "edges", "position")
    cuts = given.numbers(False)
    given.refuse(np.r_[False, cuts[1:] <= cuts[:-1]], "edges must increase")
    cuts = np.r_[-np.inf, cuts[np.isfinite(cuts)], np.inf]
    spread = float(read_number(sd, "sd", mean))
    if spread <= 0:
        raise ValueError(f"sd is {quote(sd)}; expected a positive number")
    _refuse_too_large(len(mean), len(cuts) // 10, "edges")
    z = (cuts - mean[:, None]) / spread
    # Each cell is a difference in its own tail, where both terms are small.
    law = np.where(z[:, :-1] > 0, -np.diff(ndtr(-z)), np.diff(ndtr(z)))
    cells = tuple(zip(cuts[:-1].tolist(), cuts[1:].tolist()))
    cure = "pool the tail, with edges within 37 standard deviations of every mean"
    return _checked(law, np.ones(law.shape, dtype=bool), table, cells, cure)


def _grid(values: Any, name: str, exact: bool | None) -> tuple[Table, Array]:
    """The parameters, labelled by themselves, and as numbers."""
    labels = read_labels(one_each(values, (0,)), name)
    table = read_table(list(labels), name, "state").arranged(labels)
    return table, table.finite_numbers(asks_for_exact([table.cells], exact))


def _refuse_too_large(states: int, cost: int, name: str) -> None:
    if states * cost > MAX_LAW_ENTRIES:
        raise ValueError(f"{name} makes a likelihood too large to hold for {states:,} states")


def _checked(
    law: Array, possible: Array, grid: Table, observations: Labels, cure: str
) -> Experiment:
    if not is_exact(law):
        for s, x in np.argwhere(possible & (law < SMALLEST))[:1]:
            raise ValueError(
                f"observation {quote(observations[x])} is possible in state "
                f"{quote(grid.axis(0)[s])}, but too improbable for floats; {cure}"
            )
    return read_experiment(law, grid.axis(0), observations)
