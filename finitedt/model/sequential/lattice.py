"""The nodes that independent draws can reach.

A *node* is all that matters of the draws so far, and *stage* n lists the nodes after n draws. A
node's position in its stage is its *place*. The observations of all experiments stand in one list,
so a vector of *counts* says how often each observation of each experiment has come.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arithmetic.numbers import Array
from ..counts import compositions
from ..pickling import Picklable


class Lattice(Protocol):
    """The nodes of stages 0 to `horizon`."""

    @property
    def horizon(self) -> int:
        """The last stage."""

    def size(self, stage: int) -> int:
        """How many nodes a stage has."""

    def nodes(self, stage: int) -> Array:
        """A row of whole numbers for each node of a stage."""

    def place(self, stage: int, counts: Array) -> Array:
        """Where counts `[..., observation]` stand in their stage."""

    def children(self, stage: int) -> Array:
        """`[place, observation]`: the place in the next stage after one more draw."""


@dataclass(frozen=True)
class Counts(Picklable):
    """The counts of up to `horizon` draws on `kinds` observations, in the order of `compositions`.

    A node's place does not depend on its first count, so each stage is laid out like the start of
    the next.
    """

    kinds: int
    horizon: int

    def size(self, stage: int) -> int:
        return math.comb(stage + self.kinds - 1, stage)

    def nodes(self, stage: int) -> Array:
        counts = self._last[: self.size(stage)].copy()
        counts[:, 0] -= self.horizon - stage
        return counts

    def place(self, stage: int, counts: Array) -> Array:
        return np.asarray(self._ranks[np.arange(self.kinds - 1), _tails(counts)].sum(axis=-1))

    def children(self, stage: int) -> Array:
        return self._children[: self.size(stage)]

    @cached_property
    def _last(self) -> Array:
        return compositions(self.horizon, self.kinds)

    @cached_property
    def _ranks(self) -> Array:
        """`[j, t]`: the ways to put fewer than t draws on the observations after the j-th."""
        ranks = [
            [math.comb(t + parts - 1, parts) for t in range(self.horizon + 1)]
            for parts in range(self.kinds - 1, 0, -1)
        ]
        return np.array(ranks, dtype=np.intp).reshape(self.kinds - 1, self.horizon + 1)

    @cached_property
    def _children(self) -> Array:
        tails = _tails(self.nodes(self.horizon - 1))
        rows = np.arange(self.kinds - 1)
        steps = self._ranks[rows, tails + 1] - self._ranks[rows, tails]
        return np.column_stack([np.arange(len(tails)), steps]).cumsum(axis=1)


def _tails(counts: Array) -> Array:
    """The draws on the observations after the first, after the second, and so on."""
    return np.asarray(counts.sum(axis=-1, keepdims=True) - counts.cumsum(axis=-1))[..., :-1]


@dataclass(frozen=True)
class Results(Picklable):
    """The counts of up to `horizon` experiments, each made at most once.

    A node's code has a digit for each experiment: 0 if it has not been made, and otherwise one more
    than the position of its result. A stage is in the order of the codes. The children by an
    experiment that has been made mean nothing.
    """

    kinds: tuple[int, ...]
    """The number of observations of each experiment."""
    horizon: int

    def size(self, stage: int) -> int:
        return self._sizes[stage]

    def nodes(self, stage: int) -> Array:
        return np.asarray(self._digits(self._codes[stage]) == self._results, dtype=np.intp)

    def place(self, stage: int, counts: Array) -> Array:
        return np.asarray(np.searchsorted(self._codes[stage], counts @ self._steps))

    def children(self, stage: int) -> Array:
        later = self._codes[stage + 1]
        places = np.searchsorted(later, self._codes[stage][:, None] + self._steps)
        return np.asarray(np.minimum(places, len(later) - 1))

    @cached_property
    def _sizes(self) -> list[int]:
        """The coefficients of the product of `1 + kinds * t` over the experiments."""
        sizes = [1] + [0] * self.horizon
        for kinds in self.kinds:
            sizes = [own + kinds * fewer for own, fewer in zip(sizes, [0, *sizes])]
        return sizes

    @cached_property
    def _bases(self) -> Array:
        """`[observation]`: how many values its experiment's digit has."""
        return np.repeat(np.add(self.kinds, 1), self.kinds)

    @cached_property
    def _results(self) -> Array:
        """`[observation]`: its digit."""
        return np.concatenate([np.arange(1, kinds + 1) for kinds in self.kinds])

    @cached_property
    def _units(self) -> Array:
        """`[observation]`: what a 1 in its experiment's digit is worth."""
        units = np.cumprod(np.array([1, *(kinds + 1 for kinds in self.kinds)], dtype=object))
        fits = units[-1] < 2**62
        return np.repeat(units[:-1].astype(np.int64 if fits else object), self.kinds)

    @cached_property
    def _steps(self) -> Array:
        """`[observation]`: what it adds to a code."""
        return np.asarray(self._units * self._results)

    @cached_property
    def _codes(self) -> list[Array]:
        codes = [np.zeros(1, dtype=self._units.dtype)]
        for _ in range(self.horizon):
            # Adding only experiments past the last one made lists each node once.
            is_later = self._units > codes[-1][:, None]
            codes.append(np.sort((codes[-1][:, None] + self._steps)[is_later]))
        return codes

    def _digits(self, codes: Array) -> Array:
        return np.asarray(codes[:, None] // self._units % self._bases)


@dataclass(frozen=True)
class Totals:
    """The running totals of observations that are vectors of whole numbers, in C order.

    Draws from two arms have four observations, but only two totals, so their lattice is far smaller
    than that of their counts.
    """

    values: tuple[tuple[int, ...], ...]
    """`[observation][coordinate]`."""
    horizon: int

    def shape(self, stage: int) -> tuple[int, ...]:
        """How many values each total can take."""
        return tuple(stage * max(column) + 1 for column in zip(*self.values))

    def size(self, stage: int) -> int:
        return math.prod(self.shape(stage))

    def nodes(self, stage: int) -> Array:
        return np.indices(self.shape(stage)).reshape(-1, self.size(stage)).T

    def place(self, stage: int, counts: Array) -> Array:
        return self._ravel(stage, counts @ np.array(self.values))

    def children(self, stage: int) -> Array:
        return self._ravel(stage + 1, self.nodes(stage)[:, None] + np.array(self.values))

    def _ravel(self, stage: int, totals: Array) -> Array:
        indices = tuple(np.moveaxis(totals, -1, 0))
        return np.asarray(np.ravel_multi_index(indices, self.shape(stage)))
