"""How a likelihood is stored: whole, or as the Kronecker product of two others."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from .numbers import Array, dot, frozen, keep_positive

MAX_DENSE_ENTRIES = 200_000_000
"""The most entries (1.6 GB of floats) of a likelihood that is built on demand."""


@dataclass(frozen=True, eq=False)
class Dense:
    """A likelihood `[state, observation]`, stored whole."""

    matrix: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.matrix), self.matrix.shape[1]

    @cached_property
    def peaks(self) -> Array:
        """The largest probability of each observation."""
        return np.asarray(self.matrix.max(axis=0))

    def expect(self, table: Array) -> Array:
        """`likelihood @ table`, from `[observation, k]` to `[state, k]`."""
        return dot(self.matrix, table)

    def weigh(self, table: Array) -> Array:
        """`likelihood.T @ table`, from `[state, k]` to `[observation, k]`."""
        states = np.flatnonzero((table != 0).any(axis=1))
        if 4 * len(states) < len(table):
            return dot(table[states].T, self.matrix[states]).T
        return dot(table.T, self.matrix).T

    def block(self, states: Array, observations: Array) -> Array:
        """The entries in these rows and columns."""
        return self.matrix[states[:, None], observations]

    def support(self) -> "Dense":
        """Ones where an observation is possible, and zeros elsewhere."""
        return Dense((self.matrix > 0).astype(float))

    def reordered(self, states: Array, observations: Array) -> "Dense":
        """The rows and columns in a new order."""
        return Dense(frozen(self.block(states, observations)))


@dataclass(frozen=True, eq=False)
class Crossed:
    """`kron(first, second)[states][:, observations]`, with the methods of `Dense`."""

    first: "Kernel"
    second: "Kernel"
    states: Array
    observations: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.states), len(self.observations)

    @cached_property
    def matrix(self) -> Array:
        states, observations = self.shape
        if states * observations > MAX_DENSE_ENTRIES:
            raise ValueError(
                f"this crossed likelihood has {states:,} x {observations:,} entries, past the "
                f"limit of {MAX_DENSE_ENTRIES:,} for building it whole; risk, bayes and minimax "
                "use it in factored form"
            )
        return frozen(self.block(np.arange(states), np.arange(observations)))

    @cached_property
    def peaks(self) -> Array:
        return np.outer(self.first.peaks, self.second.peaks).ravel()[self.observations]

    def expect(self, table: Array) -> Array:
        grid = _on_grid(table, self.observations, self.first.shape[1])
        half = self.first.expect(grid).reshape(self.first.shape[0], self.second.shape[1], -1)
        whole = self.second.expect(half.transpose(1, 0, 2).reshape(half.shape[1], -1))
        return _off_grid(whole, self.states, self.first.shape[0])

    def weigh(self, table: Array) -> Array:
        grid = _on_grid(table, self.states, self.first.shape[0])
        half = self.first.weigh(grid).reshape(self.first.shape[1], self.second.shape[0], -1)
        whole = self.second.weigh(half.transpose(1, 0, 2).reshape(half.shape[1], -1))
        return _off_grid(whole, self.observations, self.first.shape[1])

    def block(self, states: Array, observations: Array) -> Array:
        rows = np.divmod(self.states[states], self.second.shape[0])
        columns = np.divmod(self.observations[observations], self.second.shape[1])
        first = self.first.block(rows[0], columns[0])
        second = self.second.block(rows[1], columns[1])
        return keep_positive(first * second, (first > 0) & (second > 0))

    def support(self) -> "Crossed":
        return Crossed(self.first.support(), self.second.support(), self.states, self.observations)

    def reordered(self, states: Array, observations: Array) -> "Crossed":
        rows, columns = self.states[states], self.observations[observations]
        return Crossed(self.first, self.second, rows, columns)


Kernel: TypeAlias = Dense | Crossed


def may_meet(kernel: Kernel, flags: Array) -> Array:
    """`[state, k]`: whether the state can give an observation flagged in `[observation, k]`."""
    return kernel.support().expect(flags.astype(float)) > 0


def may_come_from(kernel: Kernel, flags: Array) -> Array:
    """`[observation, k]`: whether a state flagged in `[state, k]` can give the observation."""
    return kernel.support().weigh(flags.astype(float)) > 0


def _on_grid(table: Array, places: Array, size: int) -> Array:
    """From `[pair, k]` to `[first, (second, k)]`."""
    grid = np.empty(table.shape, table.dtype)
    grid[places] = table
    return grid.reshape(size, -1)


def _off_grid(grid: Array, places: Array, size: int) -> Array:
    """From `[second, (first, k)]` to `[pair, k]`."""
    return grid.reshape(len(grid), size, -1).transpose(1, 0, 2).reshape(len(places), -1)[places]
