"""The mathematics that several lessons' exercises share. Issued problems depend on all of it."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np

from ...model.arithmetic.numbers import Array
from .. import Draw


def binomial(n: int, p: Any) -> Array:
    """The chance of each number of successes, in the kind of number that p is."""
    return np.array([comb(n, x) * p**x * (1 - p) ** (n - x) for x in range(n + 1)])


def joint_costs(loss: Array, likelihood: Array, prior: Array) -> Array:
    """`[observation, action]`: the posterior loss, times the chance of the observation."""
    return np.asarray((likelihood.T * prior) @ loss)


def least_bayes_risk(loss: Array, likelihood: Array, prior: Array) -> Fraction:
    """The sum of each observation's least joint cost. Any weights may stand for the prior."""
    return Fraction(joint_costs(loss, likelihood, prior).min(axis=1).sum())


def tie_priors(loss: Array, likelihood: Array) -> Array:
    """`[observation, a]`: the prior of the second of two states at which `a` and `a + 1` tie.

    The states must disagree on which of each two neighbouring actions is better.
    """
    first, second = likelihood[:, :, None] * np.diff(loss)[:, None, :]
    return np.asarray(first / (first - second))


def ratio_rises(first: Sequence[Fraction], second: Sequence[Fraction]) -> bool:
    """Whether each observation points to the second state more strongly than the one before."""
    return all(a < b for a, b in pairwise(q / p for p, q in zip(first, second)))


def rising_likelihood(draw: Draw) -> list[list[Fraction]]:
    """Two states' chances of three observations, in twentieths, with a rising ratio."""
    while True:
        rows = draw.likelihood(2, 3, denominator=20)
        if ratio_rises(*rows):
            return rows
