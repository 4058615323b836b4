"""The digits that pivoting needs, and the changed copies of edges that show its rounding."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...model.arithmetic.numbers import Array, is_decimal
from ...model.arithmetic.stochastic import PERTURBATION, perturbed, random_changes
from ...model.arithmetic.working import DIGITS, with_digits
from ..summands import Summands

T = TypeVar("T")

_DEPTH = 12
"""Each pivot can cancel digits. Decimals get enough for so many."""


def for_pivoting(summands: Summands, compute: Callable[[Summands], T], depth: int = _DEPTH) -> T:
    """`compute(summands)` in numbers so long that `depth` pivots do not round small terms away."""
    if not summands.is_wide:
        return summands.computed(compute)
    depth = min(depth, len(summands.loss), summands.edge_count) + 1
    digits = DIGITS + depth * (summands.orders + DIGITS // 2)
    tables = summands.likelihood, summands.loss
    return with_digits(digits, lambda *two: compute(summands.in_numbers(*two)), *tables)


def perturbed_edges(summands: Summands, x: Array, start: Array, end: Array) -> Array:
    """`[..., copy, edge, state]`: edges, perturbed by more than the problem's own rounding.

    Decimals have digits to spare, so there the tables are perturbed and not each edge. Two edges
    that share a huge part then still show their small difference.
    """
    if not is_decimal(summands.loss):
        return perturbed(summands.edges(x, start, end)[..., None, :, :])
    loss, likelihood, grain = summands.loss, summands.likelihood, round(1 / PERTURBATION)
    # Perturbing the gaps between losses makes a large common part harmless.
    order = np.argsort(loss, axis=1)
    ordered = np.take_along_axis(loss, order, axis=1)
    gaps = np.diff(ordered, axis=1, prepend=ordered[:, :1])
    gaps = gaps * (1 + random_changes(loss.shape, 1, loss) / grain)
    losses = np.take_along_axis(gaps.cumsum(axis=2), np.argsort(order, axis=1)[None], axis=2)
    likelihoods = likelihood * (1 + random_changes(likelihood.shape, 2, loss) / grain)
    copies = [replace(summands, likelihood=p, loss=own) for p, own in zip(likelihoods, losses)]
    return perturbed(np.stack([copy.edges(x, start, end) for copy in copies], axis=-3))
