"""The small polytopes `conv{likelihood[:, x] * loss[:, a]}`, one for each observation x."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..model.arithmetic.numbers import TIE, Array, fractions, is_exact, normalised
from ..model.arithmetic.working import in_range
from ..model.pickling import Picklable

T = TypeVar("T")

_FLOAT_ORDERS = 9
"""Floats serve while the edges span at most so many powers of ten. Decimals are far slower."""


@dataclass(frozen=True, eq=False)
class Summands(Picklable):
    """`likelihood[state, x]`, `loss[state, a]`, and which points each polytope holds."""

    likelihood: Array
    loss: Array
    stand_in: Array
    """`[x, a]`: the first allowed action that gives the same point as a; -1 if a is not allowed."""

    @classmethod
    def of(cls, likelihood: Array, loss: Array, allowed: Array | None = None) -> "Summands":
        """From the tables and a mask `[x, a]`, by default of every action."""
        states, observations = likelihood.shape
        if allowed is None:
            allowed = np.ones((observations, loss.shape[1]), dtype=bool)
        ranks = np.unique(loss, return_inverse=True)[1].reshape(loss.shape)
        patterns = np.c_[likelihood.T != 0, allowed]
        first, pattern = distinct_rows(np.packbits(patterns, axis=1))
        stand_in = np.full((len(first), loss.shape[1]), -1)
        for row, flags in zip(stand_in, patterns[first]):
            actions = np.flatnonzero(flags[states:])
            leader, group = distinct_rows(ranks[:, actions].T * flags[:states])
            row[actions] = actions[leader][group]
        return cls(likelihood, loss, stand_in[pattern])

    @cached_property
    def distinct(self) -> Array:
        """`[x, a]`: the actions that stand in for themselves."""
        return np.asarray(self.stand_in == np.arange(self.loss.shape[1]))

    @cached_property
    def choices(self) -> Array:
        """How many points each polytope holds."""
        return np.asarray(self.distinct.sum(axis=1))

    @cached_property
    def edge_count(self) -> int:
        """How many edges lead from one rule to those that differ at one observation."""
        return int((self.choices - 1).sum())

    @cached_property
    def codes(self) -> Array:
        """`[x, a, 2]`: 128 random bits. Their sum names a rule or a face without listing it."""
        return np.random.default_rng(0).integers(2**64, size=(*self.stand_in.shape, 2), dtype="u8")

    @cached_property
    def orders(self) -> int:
        """For floats: how many orders of magnitude the terms of one comparison can span."""
        ordered = np.sort(self.loss / 2)
        steps = np.diff(ordered, axis=1)
        # Losses that differ by rounding alone are not worth longer numbers.
        steps[steps < TIE / 10 * abs(ordered[:, 1:])] = 0
        return math.ceil(_span(self.likelihood.T) + _span(np.c_[steps, steps.sum(axis=1)]))

    @property
    def is_wide(self) -> bool:
        """Whether these are floats of such different sizes that a pivot would lose some."""
        return not is_exact(self.loss) and self.orders > _FLOAT_ORDERS

    def in_numbers(self, likelihood: Array, loss: Array) -> "Summands":
        """The same in working numbers, each polytope rescaled, which changes no face."""
        return replace(self, likelihood=normalised(likelihood, axis=0), loss=loss)

    def in_fractions(self) -> "Summands":
        """The same, to the last bit."""
        return replace(self, likelihood=fractions(self.likelihood), loss=fractions(self.loss))

    def computed(self, compute: Callable[["Summands"], T]) -> T:
        """`compute(self)` in working numbers with range enough."""
        return in_range(lambda *two: compute(self.in_numbers(*two)), self.likelihood, self.loss)

    def seen_from(self, states: Array) -> "Summands":
        """The projection on some of the states."""
        return replace(self, likelihood=self.likelihood[states], loss=self.loss[states])

    def edges(self, x: Array, start: Array, end: Array) -> Array:
        """`[..., state]`: what the risk gains when the action at x goes from `start` to `end`."""
        return np.asarray(self.likelihood.T[x] * (self.loss.T[end] - self.loss.T[start]))

    def rivals(self, rules: Array) -> tuple[Array, Array]:
        """For rules `[rule, x]`: the observations `[k]` and actions `[rule, k]` that they forgo."""
        others = self.distinct & (np.arange(self.loss.shape[1]) != rules[:, :, None])
        x = np.repeat(np.arange(len(self.choices)), self.choices - 1)
        return x, np.nonzero(others)[2].reshape(len(rules), len(x))

    def departures(self, rule: Array) -> Array:
        """`[k, state]`: the edges from a rule to each of its `rivals`."""
        x, (others,) = self.rivals(rule[None])
        return self.edges(x, rule[x], others)

    def key(self, rule: Array) -> bytes:
        """The sum of the codes of a rule's actions."""
        return bytes(self.codes[np.arange(len(rule)), rule].sum(axis=0))

    def with_duplicates(self, mask: Array) -> Array:
        """A mask `[x, a]` of distinct actions, with those that they stand in for."""
        return np.asarray(np.take_along_axis(mask, self.stand_in, axis=1) & (self.stand_in >= 0))


def _span(sizes: Array) -> float:
    """The most orders of magnitude between the positive entries of a row."""
    logs = np.ma.log10(sizes)
    return float(np.ma.filled(logs.max(axis=1) - logs.min(axis=1), 0).max())


def as_keys(rows: Array) -> Array:
    """Each row of a matrix of integers as one value that can be sorted and hashed."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first row of each kind, and the kind of each row."""
    _, first, kind = np.unique(as_keys(rows), return_index=True, return_inverse=True)
    return first, kind
