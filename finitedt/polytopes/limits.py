"""Refusing an enumeration that is too large, where possible before it starts."""

import math
from collections.abc import Callable
from typing import NoReturn, TypeAlias

import numpy as np

from ..model.numbers import Array, shares
from ..model.progress import Progress
from .summands import Summands

MAX_VERTICES = 1_000_000

UNDECIDED = "rounding hides the shape of this risk set; build the problem with exact=True"

_ODDS = 10**4
"""Against refusing a sum that is within its limit."""

_STAKE = 0.8
_GIVE_UP = 0.02
_ROUNDS = 4, 100
_ROUND_WORK = 10_000
"""About how many vertices could be listed in the time of a round."""

Sampler: TypeAlias = Callable[[Summands, np.random.Generator, float], float]
"""A random count whose mean is at most the sum's vertices. It may stop once past a given bound."""


def refuse(limit: int, things: str = "vertices") -> NoReturn:
    """Say that the limit is passed, and how to raise it."""
    raise ValueError(
        f"there are more than {limit:,} {things}; to list them, pass a larger max_vertices "
        f"(now {limit}), which takes time and memory in proportion"
    )


def may_exceed(summands: Summands, count: int, *, signed: bool) -> bool:
    """Whether polytopes with so many points can have a sum with more than `count` vertices."""
    choices = summands.choices
    walls = int((choices * (choices - 1) // 2).sum())
    cells = (1 + signed) * sum(math.comb(walls, k) for k in range(min(len(summands.loss), 64)))
    return cells > count and np.log(choices).sum() > math.log(count)


def check_size(summands: Summands, limit: int, sampler: Sampler) -> None:
    """Refuse a sum whose sampled counts are over the limit too often for chance.

    Each round stakes part of a purse on `count / limit`. For a sum within the limit that bet is at
    best fair, so the purse ever reaches `_ODDS` with a chance under `1 / _ODDS` (Ville's
    inequality), however the counts are distributed.
    """
    rng, purse, total = np.random.default_rng(0), 1.0, 0.0
    with Progress("Estimating the size") as progress:
        for rounds in range(1, 1 + np.clip(limit // _ROUND_WORK, *_ROUNDS)):
            enough = limit * min(_ODDS / purse, math.sqrt(_ODDS)) / _STAKE
            ratio = sampler(summands, rng, enough) / limit
            purse, total = purse * (1 - _STAKE + _STAKE * ratio), total + ratio
            if purse >= _ODDS:
                refuse(limit)
            # The longer the betting goes on, the nearer the limit the mean must be.
            if purse < _GIVE_UP or total / rounds < rounds / (rounds + 8):
                return
            progress.advance()


def thinned(
    weights: Array, promise: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """About `size` positions, favouring those of promise, with weights that stand for them all."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    chances = np.minimum(size * shares(weights * promise), 1)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(np.r_[rng.random(), chances]))))
    return kept, weights[kept] / chances[kept]
