"""The quantity that an action estimates: the state, a linear function of it, or any function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arithmetic.numbers import ROUNDING, TIE, Array
from ..labels import quote
from ..pickling import Picklable
from ..reading.tables import Table, read_table
from .components import as_argument
from .sets import Interval, named
from .spaces import Box, Space

_RANGE_POINTS = 2**18
"""The range of a user's function is read from a grid of about so many states."""


class Target(Picklable, ABC):
    """A map from states `[..., coordinate]` to the values `[..., part]` that are estimated."""

    @property
    @abstractmethod
    def coefficients(self) -> Array | None:
        """`[part, coordinate]` if the map is linear, and otherwise `None`."""

    @abstractmethod
    def of(self, states: Array) -> Array:
        """Its values."""

    def sizes(self, states: Array) -> Array:
        """The size of the terms of each value, which bounds its rounding."""
        return np.asarray(abs(self.of(states)))

    def range(self, states: Space) -> Space:
        """Its values in all the states, which are the default actions."""
        values = self.of(states.grid(round(_RANGE_POINTS ** (1 / states.dimensions)) + 1))
        return _spanned(values)


@dataclass(frozen=True, eq=False)
class Linear(Target):
    """`matrix @ state`."""

    matrix: Array

    @property
    def coefficients(self) -> Array:
        return self.matrix

    def of(self, states: Array) -> Array:
        return np.asarray(states @ self.matrix.T)

    def sizes(self, states: Array) -> Array:
        return np.asarray(abs(states) @ abs(self.matrix.T))

    def range(self, states: Space) -> Space:
        return _spanned(self.of(states.grid(2)))


class Identity(Linear):
    """The state itself."""

    def of(self, states: Array) -> Array:
        return states

    def sizes(self, states: Array) -> Array:
        return np.asarray(abs(states))

    def range(self, states: Space) -> Space:
        return states if states.is_finite else _spanned(states.ends)


@dataclass(frozen=True, eq=False)
class UserTarget(Target):
    """A function of the user's own, which is checked wherever it is evaluated."""

    function: Callable[[Any], Any]

    _USERS_OWN = ("function",)

    @property
    def coefficients(self) -> None:
        return None

    def of(self, states: Array) -> Array:
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.function(as_argument(states)), dtype=float)
            values = np.broadcast_to(values, states.shape[:-1])
        except (TypeError, ValueError, IndexError) as error:
            raise ValueError(
                "target(state) gets an array, or a tuple with an array for each coordinate, and "
                f"must give a number for each state, as NumPy's functions do; it raised: {error}"
            ) from error
        for place in map(tuple, np.argwhere(~np.isfinite(values))[:1]):
            raise ValueError(
                f"target for state {named(states[place])} is {values[place]}; expected a finite "
                "number, so narrow the states to where it is one"
            )
        return values[..., None]


def read_target(given: Any, dimensions: int) -> Target:
    """`None` for the state itself, a coefficient for each coordinate, or a function."""
    if given is None:
        return Identity(np.eye(dimensions))
    if callable(given):
        return UserTarget(given)
    return Linear(read_coefficients(given, dimensions).finite_numbers(False)[None])


def read_coefficients(given: Any, dimensions: int) -> Table:
    """A coefficient for each coordinate, of which some is not 0."""
    is_one = isinstance(given, str) or not np.iterable(given)
    table = read_table([given] if is_one else list(given), "target", "position")
    if len(table.cells) != dimensions or not table.finite_numbers(False).any():
        raise ValueError(
            f"target is {quote(given)}; expected a function of the state, or a coefficient for "
            f"each of its {dimensions} coordinates, not all 0"
        )
    return table


def distinct_values(values: Array, sizes: Array) -> Array:
    """A target's values in order. Of floats that differ by rounding, the shortest is kept."""
    own = np.unique(values)
    rounding = np.zeros(len(own))
    np.maximum.at(rounding, np.searchsorted(own, values), TIE * float(ROUNDING) * sizes)
    groups = np.split(own, 1 + np.flatnonzero(np.diff(own) > rounding[1:] + rounding[:-1]))
    return np.array([min(group.tolist(), key=lambda value: len(repr(value))) for group in groups])


def _spanned(values: Array) -> Box:
    low, high = values.min(axis=0), values.max(axis=0)
    if np.any(low == high):
        raise ValueError(
            f"the target is {low[low == high][0]:g} in every state, so there is nothing to estimate"
        )
    return Box(map(Interval, low, high))
