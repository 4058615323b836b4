"""How a likelihood is stored: whole, or as a product of two others.

`matrix`, `block`, `expect` and `weigh` work with the nearest floats, in which a probability under
about 1e-308 has lost digits or become 0. That is good enough for a risk. Whatever asks whether an
observation is possible, or compares states at one observation, uses `support` or `extended`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from .arithmetic.extended import Extended, Operand
from .arithmetic.numbers import NEAR_UNDERFLOW, SMALLEST, Array, dot, frozen, full, is_exact
from .pickling import Picklable

MAX_DENSE_ENTRIES = 200_000_000
"""The most entries (1.6 GB of floats) of a likelihood that is built on demand."""

_SPARSE_ENTRIES, _SPARSE_SHARE = 10_000, 0.04
"""From this size, and up to this share of non-zeros, sparse products beat dense ones."""

_BUILT_ENTRIES = 4_000_000
"""A combined likelihood up to this size is built. The solver is quicker on a whole table, but a
larger one costs more to build than it saves."""

BLOCK = 2**20
"""About how many entries one vectorised step handles. More would cost memory and save no time."""


@dataclass(frozen=True, eq=False)
class Dense(Picklable):
    """A likelihood `[state, observation]`, stored whole."""

    matrix: Array
    _extended: Extended | None = None
    """The same table in extended range, kept only if `matrix` has lost some of it."""

    @classmethod
    def of(cls, table: Extended) -> "Dense":
        """The likelihood with these entries."""
        return cls(frozen(table.floats()), None if table.fits_floats else table)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.matrix), self.matrix.shape[1]

    @property
    def underflows(self) -> bool:
        """Whether floats have lost digits of some probability."""
        return self._extended is not None

    @cached_property
    def smallest(self) -> float:
        """The least positive probability as a float, which is 0 if it underflows."""
        return 0 if self.underflows else float(self.matrix.min(where=self.matrix > 0, initial=1))

    @cached_property
    def peaks(self) -> Array:
        """The largest probability of each observation."""
        return np.asarray(self.matrix.max(axis=0))

    @cached_property
    def possible(self) -> Array:
        """The mask of the observations that some state can produce."""
        return np.asarray(self._signed.any(axis=0), dtype=bool)

    @cached_property
    def nonzeros(self) -> Any:
        """A large float table that is nearly all zeros as a sparse matrix; otherwise `None`."""
        if is_exact(self.matrix) or (self.underflows and sparse_if_rare(self._signed) is None):
            return None
        return sparse_if_rare(self.matrix)

    def expect(self, table: Array) -> Array:
        """`likelihood @ table`, from `[observation, k]` to `[state, k]`."""
        if self.nonzeros is not None:
            return np.asarray(self.nonzeros @ table)
        if self._is_by_vectors(table):
            return np.array([self.matrix @ column for column in table.T.copy()]).T
        return dot(self.matrix, table)

    def weigh(self, table: Array) -> Array:
        """`likelihood.T @ table`, from `[state, k]` to `[observation, k]`."""
        if self.nonzeros is not None:
            return np.asarray(self.nonzeros.T @ table)
        states = np.flatnonzero((table != 0).any(axis=1))
        if 4 * len(states) < len(table):
            return dot(table[states].T, self.matrix[states]).T
        if self._is_by_vectors(table):
            return np.array([column @ self.matrix for column in table.T.copy()]).T
        return dot(table.T, self.matrix).T

    def _is_by_vectors(self, table: Array) -> bool:
        """A matrix product first rearranges a large table, which costs about three passes."""
        return 1 < table.shape[1] <= 3 and self.matrix.size > BLOCK and not is_exact(table)

    def block(self, states: Array, observations: Array) -> Array:
        """The entries in these rows and columns."""
        return submatrix(self.matrix, states, observations)

    def extended(self, states: Array, observations: Array) -> Extended:
        """The entries in these rows and columns, with none lost to underflow."""
        if self._extended is None:
            return Extended.of(self.block(states, observations))
        return self._extended[states[:, None], observations]

    def whole(self) -> Extended:
        """All the entries, with none lost to underflow."""
        return Extended.of(self.matrix) if self._extended is None else self._extended

    def support(self) -> "Dense":
        """Ones where an observation is possible, and zeros elsewhere."""
        return Dense((self._signed > 0).astype(float))

    def reordered(self, states: Array, observations: Array) -> "Dense":
        """The rows and columns in a new order."""
        return part_of(self, states, observations)

    @property
    def _signed(self) -> Array:
        """A table whose entries have the signs of the true ones."""
        return self.matrix if self._extended is None else self._extended.mantissas


@dataclass(frozen=True, eq=False)
class _Product(Picklable, ABC):
    """Two independent likelihoods, whose joint table is never built unless it is asked for.

    It has the methods of `Dense`. `states` and `observations` pick its rows and columns.
    """

    first: "Kernel"
    second: "Kernel"
    states: Array
    observations: Array

    nonzeros = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.states), len(self.observations)

    @cached_property
    def matrix(self) -> Array:
        return frozen(self.block(*self._everything()))

    @cached_property
    def underflows(self) -> bool:
        corner = np.zeros(1, dtype=np.intp)
        return not is_exact(self.block(corner, corner)) and self.smallest < SMALLEST

    @property
    def smallest(self) -> float:
        return self.first.smallest * self.second.smallest

    def block(self, states: Array, observations: Array) -> Array:
        first, second = self._in_factors(states, observations)
        return np.asarray(self.first.block(*first) * self.second.block(*second))

    def extended(self, states: Array, observations: Array) -> Extended:
        if not self.underflows:
            return Extended.of(self.block(states, observations))
        first, second = self._in_factors(states, observations)
        return self.first.extended(*first) * self.second.extended(*second)

    def whole(self) -> Extended:
        return self.extended(*self._everything())

    def support(self) -> Self:
        return replace(self, first=self.first.support(), second=self.second.support())

    def reordered(self, states: Array, observations: Array) -> Self:
        rows = self.states[states]
        columns = self.observations[observations]
        return replace(self, states=rows, observations=columns)

    @abstractmethod
    def _factor_states(self, states: Array) -> tuple[Array, Array]:
        """The rows of each factor that these rows of the product come from."""

    def _in_factors(self, states: Array, observations: Array) -> list[tuple[Array, Array]]:
        """The rows and columns of each factor that these of the product come from."""
        rows = self._factor_states(self.states[states])
        columns = np.divmod(self.observations[observations], self.second.shape[1])
        return list(zip(rows, columns))

    def _everything(self) -> tuple[Array, Array]:
        states, observations = self.shape
        if states * observations > MAX_DENSE_ENTRIES:
            raise ValueError(
                f"this joint likelihood has {states:,} x {observations:,} entries, past the "
                f"limit of {MAX_DENSE_ENTRIES:,} for building it whole; risks and optimal rules "
                "use it in factored form"
            )
        return np.arange(states), np.arange(observations)


@dataclass(frozen=True, eq=False)
class Crossed(_Product):
    """The Kronecker product: each factor has a state of its own."""

    @classmethod
    def of(cls, first: "Kernel", second: "Kernel") -> "Crossed":
        """The product with its states and observations in `itertools.product` order."""
        return cls(first, second, *(np.arange(m * n) for m, n in zip(first.shape, second.shape)))

    @cached_property
    def possible(self) -> Array:
        if np.count_nonzero(np.bincount(self.states)) < self.first.shape[0] * self.second.shape[0]:
            return np.asarray(may_come_from(self, np.ones((len(self.states), 1)))[:, 0])
        return np.outer(self.first.possible, self.second.possible).ravel()[self.observations]

    def expect(self, table: Array) -> Array:
        grid = _on_grid(table, self.observations, self.first.shape[1], self.second.shape[1])
        half = self.first.expect(grid).reshape(self.first.shape[0], self.second.shape[1], -1)
        whole = self.second.expect(half.transpose(1, 0, 2).reshape(half.shape[1], -1))
        return _off_grid(whole, self.states, self.first.shape[0])

    def weigh(self, table: Array) -> Array:
        grid = _on_grid(table, self.states, self.first.shape[0], self.second.shape[0])
        half = self.first.weigh(grid).reshape(self.first.shape[1], self.second.shape[0], -1)
        whole = self.second.weigh(half.transpose(1, 0, 2).reshape(half.shape[1], -1))
        return _off_grid(whole, self.observations, self.first.shape[1])

    def _factor_states(self, states: Array) -> tuple[Array, Array]:
        first, second = np.divmod(states, self.second.shape[0])
        return first, second


@dataclass(frozen=True, eq=False)
class Combined(_Product):
    """The Kronecker product of each row: both factors have the one state."""

    @classmethod
    def of(cls, first: "Kernel", second: "Kernel") -> "Kernel":
        """The product, with its observations in `itertools.product` order. A small one is built."""
        states = first.shape[0]
        observations = first.shape[1] * second.shape[1]
        if states * observations > _BUILT_ENTRIES:
            return cls(first, second, np.arange(states), np.arange(observations))
        table = first.whole()[:, :, None] * second.whole()[:, None]
        return Dense.of(table.reshape(states, observations))

    @cached_property
    def possible(self) -> Array:
        return np.asarray(may_come_from(self, np.ones((len(self.states), 1)))[:, 0])

    def expect(self, table: Array) -> Array:
        sizes = self.first.shape[1], self.second.shape[1]
        grid = _on_grid(table, self.observations, *sizes).reshape(*sizes, -1)
        columns = [
            (self.first.expect(grid[:, :, k]) * self.second.matrix).sum(axis=1)
            for k in range(table.shape[1])
        ]
        return np.asarray(np.column_stack(columns)[self.states])

    def weigh(self, table: Array) -> Array:
        weights = _on_grid(table, self.states, self.first.shape[0], 1)
        columns = [
            self.first.weigh(column[:, None] * self.second.matrix).ravel() for column in weights.T
        ]
        return np.asarray(np.column_stack(columns)[self.observations])

    def _factor_states(self, states: Array) -> tuple[Array, Array]:
        return states, states


Kernel: TypeAlias = Dense | Crossed | Combined


def part_of(kernel: Kernel, states: Array, observations: Array) -> Dense:
    """These rows and columns as a likelihood of their own."""
    if kernel.underflows:
        return Dense.of(kernel.extended(states, observations))
    return Dense(frozen(kernel.block(states, observations)))


def by_states(rows: Callable[[slice], Extended], states: int, width: int) -> Dense:
    """A likelihood built a few rows at a time, so that the steps to it stay in the cache."""
    return Dense.of(Extended.concatenate([rows(part) for part in batches(states, 16 * width)]))


def sparse_if_rare(table: Array) -> Any:
    """A large table that is nearly all zeros as a sparse matrix; otherwise `None`."""
    if table.size < _SPARSE_ENTRIES or np.count_nonzero(table) > _SPARSE_SHARE * table.size:
        return None
    from scipy import sparse

    return sparse.csc_array(table)


def submatrix(table: Array, rows: Array, columns: Array) -> Array:
    """`table[np.ix_(rows, columns)]`, by way of whole rows where that is quicker."""
    if table.shape[1] > 4 * len(columns):
        return table[rows[:, None], columns]
    return table[rows].take(columns, axis=1)


def batches(count: int, width: int) -> list[slice]:
    """Slices of `count` items, each of `width` entries, that hold about `BLOCK` entries apiece."""
    step = max(BLOCK // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def may_meet(kernel: Kernel, flags: Array) -> Array:
    """`[state, k]`: whether the state can give an observation flagged in `[observation, k]`."""
    return kernel.support().expect(flags.astype(float)) > 0


def may_come_from(kernel: Kernel, flags: Array) -> Array:
    """`[observation, k]`: whether a state flagged in `[state, k]` can give the observation."""
    return kernel.support().weigh(flags.astype(float)) > 0


def expect_extended(kernel: Kernel, table: Operand) -> Extended:
    """`kernel.expect(table)` for a table with no negative entry, with nothing lost to underflow."""
    return _product(kernel.expect, kernel.extended, Extended.of(table))


def weigh_extended(kernel: Kernel, table: Operand) -> Extended:
    """`kernel.weigh(table)` for a table with no negative entry, with nothing lost to underflow."""
    return _product(kernel.weigh, lambda x, s: kernel.extended(s, x).T, Extended.of(table))


def _product(
    multiply: Callable[[Array], Array], entries: Callable[[Array, Array], Extended], table: Extended
) -> Extended:
    """A matrix product in floats, with each sum that may have lost terms done again."""
    if is_exact(table.mantissas):
        return Extended.of(multiply(table.mantissas))
    # Powers of two bring each column into range, and change no digit.
    largest = table.max(axis=0)
    sizes = Extended(largest.positive / 2, largest.exponents)
    rough = multiply((table / sizes).floats())
    product = Extended.of(rough) * sizes
    for k in np.flatnonzero((rough < NEAR_UNDERFLOW).any(axis=0) & sizes.positive):
        rows, terms = (
            np.flatnonzero(rough[:, k] < NEAR_UNDERFLOW),
            np.flatnonzero(table[:, k].positive),
        )
        for part in batches(len(rows), len(terms)):
            sums = (entries(rows[part], terms) * table[terms, k]).sum(axis=1)
            product.mantissas[rows[part], k] = sums.mantissas
            product.exponents[rows[part], k] = sums.exponents
    return product


def _on_grid(table: Array, places: Array, first: int, second: int) -> Array:
    """From `[pair, k]` to `[first, (second, k)]`, with 0 for a pair left out, and repeats added."""
    grid = full((first * second, table.shape[1]), 0, table)
    if np.bincount(places, minlength=1).max() > 1:
        np.add.at(grid, places, table)
    else:
        grid[places] = table
    return grid.reshape(first, -1)


def _off_grid(grid: Array, places: Array, size: int) -> Array:
    """From `[second, (first, k)]` to `[pair, k]`."""
    return (
        grid.reshape(len(grid), size, -1).transpose(1, 0, 2).reshape(len(grid) * size, -1)[places]
    )
