"""The nodes (look, totals) of a trial, the steps between looks, and the laws of the nodes.

A quantity with a value at each node is one flat array. `Lattice.split` gives its part for each
look, with an axis for each arm. Along every axis the evidence for the alternative grows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from ...model.arithmetic.numbers import Array
from ...model.pickling import Picklable
from .counts import Count, Successes

MAX_DRAWS = 20_000
"""The logarithm of a binomial coefficient loses digits as it grows, and this keeps ten of them."""

MAX_NODES = 10_000_000
MAX_STEP_ENTRIES = 50_000_000
"""The most entries in the matrices of all the steps together."""


class Step(Protocol):
    """The law of the totals at one look, given those at the next. Leading axes are batches."""

    def back(self, values: Array) -> Array:
        """Values at the next look, each shared out among the nodes that lead to it."""

    def forth(self, reach: Array) -> Array:
        """The chance of reaching the next look given its totals, from that of leaving this one."""


class OneTrial:
    """The step of a single trial, whose matrix has two diagonals."""

    def __init__(self, trials: int) -> None:
        self.rise = np.arange(1, trials + 2) / (trials + 1)
        self.stay = self.rise[::-1].copy()

    def back(self, values: Array) -> Array:
        return np.asarray(values[..., :-1] * self.stay + values[..., 1:] * self.rise)

    def forth(self, reach: Array) -> Array:
        return self.forth_from(reach, 0)[0]

    def forth_from(self, reach: Array, start: int) -> tuple[Array, int]:
        """`forth` for the nodes from `start` on; and where its result starts."""
        width = reach.shape[-1]
        ahead = np.zeros((*reach.shape[:-1], width + 1))
        ahead[..., :-1] = reach * self.stay[start : start + width]
        ahead[..., 1:] += reach * self.rise[start : start + width]
        return ahead, start


@dataclass(frozen=True)
class Group:
    """The step of any number of draws on one count."""

    matrix: Array

    def back(self, values: Array) -> Array:
        return np.asarray(values @ self.matrix.T)

    def forth(self, reach: Array) -> Array:
        return np.asarray(reach @ self.matrix)

    def forth_from(self, reach: Array, start: int) -> tuple[Array, int]:
        """`forth` for the nodes from `start` on; and where its result starts."""
        return reach @ self.matrix[start : start + reach.shape[-1]], 0


@dataclass(frozen=True)
class TwoArms:
    """The arms are independent, so their step is two matrix products and needs no joint table."""

    first: Array
    second: Array

    def back(self, values: Array) -> Array:
        return np.asarray(self.first @ values @ self.second.T)

    def forth(self, reach: Array) -> Array:
        return np.asarray(self.first.T @ reach @ self.second)


class Lattice(Picklable):
    """All the totals at each look."""

    def __init__(self, arms: Sequence[Count], looks: Sequence[int]) -> None:
        refuse_large(arms, looks)
        self.arms = tuple(arms)
        self.looks = tuple(looks)
        widths = _widths(arms, looks)
        self.shapes = [tuple(shape) for shape in widths.tolist()]
        self.sizes = widths.prod(axis=1)
        self.starts = np.r_[0, self.sizes.cumsum()]
        self.slices = list(map(slice, self.starts[:-1].tolist(), self.starts[1:].tolist()))
        self.nodes = int(self.starts[-1])

    @cached_property
    def steps(self) -> list[Step]:
        """From each look but the last to the next."""
        return [self._step(early, late) for early, late in zip(self.looks, self.looks[1:])]

    def _step(self, early: int, late: int) -> Step:
        if late == early + 1 and _is_one_trial(self.arms):
            return OneTrial(early)
        matrices = [arm.thinning(early, late) for arm in self.arms]
        return Group(*matrices) if len(matrices) == 1 else TwoArms(*matrices)

    @cached_property
    def gaps(self) -> Array:
        """At each node, the number of draws to the next look."""
        return self.spread(np.diff(self.looks, append=self.looks[-1]).astype(float))

    @cached_property
    def labels(self) -> tuple[Array, Array]:
        """The draws at each node, and its totals `[node, arm]`."""
        places = np.arange(self.nodes) - self.spread(self.starts[:-1])
        draws = self.spread(np.array(self.looks))
        totals = np.empty((self.nodes, len(self.arms)), dtype=int)
        for axis, arm in reversed(list(enumerate(self.arms))):
            top = self.spread(arm.top(np.array(self.looks)))
            places, own = np.divmod(places, top + 1)
            totals[:, axis] = own if arm.sign > 0 else top - own
        return draws, totals

    def spread(self, by_look: Array) -> Array:
        """A value for each look, at each of its nodes."""
        return np.repeat(by_look, self.sizes)

    def split(self, flat: Array) -> list[Array]:
        """Views of a flat array, one for each look."""
        if len(self.arms) == 1:
            return [flat[part] for part in self.slices]
        return [flat[part].reshape(shape) for part, shape in zip(self.slices, self.shapes)]


class Laws(Protocol):
    """The chance of each node if the trial never stopped early, in each of some states."""

    def mix(self, weights: Array) -> Array:
        """The weighted sum of the states' laws, at each node."""

    def expect(self, flat: Array) -> Array:
        """For each state, the sum over the nodes of its law times a value."""

    def at(self, look: int) -> Array:
        """`[state, total, ...]`: the laws at one look."""


@dataclass(frozen=True)
class _Table:
    lattice: Lattice
    table: Array

    def mix(self, weights: Array) -> Array:
        return np.asarray(np.dot(weights, self.table))

    def expect(self, flat: Array) -> Array:
        return np.asarray(self.table @ flat)

    def at(self, look: int) -> Array:
        return self.table[:, self.lattice.slices[look]].reshape(-1, *self.lattice.shapes[look])


class _Factored:
    def __init__(self, lattice: Lattice, states: Array) -> None:
        self.lattice = lattice
        self.factors = [
            [arm.law(rates, draws, arm.totals(draws)) for arm, rates in zip(lattice.arms, states.T)]
            for draws in lattice.looks
        ]

    def mix(self, weights: Array) -> Array:
        used = np.flatnonzero(weights)
        parts = ((first[used].T * weights[used]) @ second[used] for first, second in self.factors)
        return np.concatenate([part.ravel() for part in parts])

    def expect(self, flat: Array) -> Array:
        looks = zip(self.factors, self.lattice.split(flat))
        sums = [((first @ values) * second).sum(axis=1) for (first, second), values in looks]
        return np.asarray(np.sum(sums, axis=0))

    def at(self, look: int) -> Array:
        first, second = self.factors[look]
        return np.asarray(first[:, :, None] * second[:, None])


def laws(lattice: Lattice, states: Array, weights: Array | None = None) -> Laws:
    """The laws in the states `[state, arm]`; or, with weights, the one law of their mixture."""
    if len(lattice.arms) == 2:
        factored = _Factored(lattice, states)
        return factored if weights is None else _Table(lattice, factored.mix(weights)[None])
    draws, totals = lattice.labels
    rows = (lattice.arms[0].law(rate, draws, totals[:, 0]) for rate in states)
    if weights is None:
        return _Table(lattice, np.vstack(list(rows)))
    return _Table(lattice, reduce(np.add, map(np.multiply, weights, rows)))


def refuse_large(arms: Sequence[Count], looks: Sequence[int]) -> None:
    """Raise the error of a lattice that is past a limit, before any of it is built."""
    if excess := past_the_limit(arms, looks):
        raise ValueError(
            f"the lattice up to {looks[-1]:,} draws would have {excess}; list fewer looks, or "
            "lower the horizon"
        )


def past_the_limit(arms: Sequence[Count], looks: Sequence[int]) -> str:
    """What a lattice would have too much of, if anything."""
    if looks[-1] > MAX_DRAWS:
        return f"a horizon past the limit of {MAX_DRAWS:,}"
    widths = _widths(arms, looks).astype(float)
    entries = (widths[:-1] * widths[1:]).sum(axis=1)
    if _is_one_trial(arms):
        entries[np.diff(looks) == 1] = 0
    for count, noun, limit in [
        (widths.prod(axis=1).sum(), "nodes", MAX_NODES),
        (entries.sum(), "transition probabilities", MAX_STEP_ENTRIES),
    ]:
        if count > limit:
            return f"{count:,.0f} {noun}, past the limit of {limit:,}"
    return ""


def _widths(arms: Sequence[Count], looks: Sequence[int]) -> Array:
    """`[look, arm]`: the number of totals."""
    draws = np.array(looks)
    return np.stack([arm.top(draws) + 1 for arm in arms], axis=1)


def _is_one_trial(arms: Sequence[Count]) -> bool:
    return len(arms) == 1 and isinstance(arms[0], Successes) and arms[0].trials == 1
