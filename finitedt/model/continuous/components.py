"""The independent parts of a likelihood, and what a family must say of itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import scipy

from ..arithmetic.numbers import Array
from ..experiment import Experiment
from ..kernels import Dense
from ..labels import Labels, quote
from ..pickling import Picklable
from ..reading.matching import locate
from ..reading.tables import SUM_TOLERANCE
from .sets import as_labels, named
from .spaces import Space

_LOG_OF_ZERO = -1e200
"""It stands for minus infinity, but gives 0 when it is multiplied by a count of 0."""


@dataclass(frozen=True, eq=False)
class Component(Picklable, ABC):
    """A likelihood that depends on some of the state's coordinates, and gets only those."""

    observations: Labels

    is_totally_positive = False
    """Whether it has one coordinate and a totally positive likelihood, in one of the two orders."""

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """How many coordinates it takes."""

    @abstractmethod
    def law(self, states: Array) -> Array:
        """`[state, observation]`, in floats."""

    def on_grid(self, states: Array) -> Experiment:
        """The finite experiment at these states."""
        return Experiment.of(Dense(self.law(states)), as_labels(states), self.observations)

    @property
    def counts(self) -> Array | None:
        """`[observation, outcome]`, if it is the multinomial law of these counts."""
        return None

    @property
    def has_series(self) -> bool:
        """Whether it has `taylor`."""
        return False

    def taylor(self, low: Array, high: Array, step: Array) -> Array:
        """A series for the sum of the sizes of the derivatives of all its probabilities.

        It must hold on every segment of states from `low` to `high` on which no coordinate moves
        by more than its `step`. The arguments are `[..., coordinate]`. Free the step of its units
        before taking any power, since its powers could pass the range of floats.
        """
        raise NotImplementedError

    def envelope(self, low: Array, high: Array) -> Array:
        """`[cell, observation]`: a bound on each probability in all states from `low` to `high`.

        Under total positivity the distribution function is monotone in the state. A probability
        is at most each of its two tails, and each tail is largest at one end.
        """
        if not self.is_totally_positive:
            return np.ones((len(low), len(self.observations)))
        laws = np.array([self.law(low), self.law(high)])
        below = laws.cumsum(axis=2).max(axis=0)
        above = laws[..., ::-1].cumsum(axis=2).max(axis=0)[:, ::-1]
        return np.asarray(np.minimum(below, above))


@dataclass(frozen=True, eq=False)
class Family(Component):
    """One of the library's families. A subclass gives `dimensions`, `law` and `taylor`."""

    finite: Callable[..., Any]
    """The same family on a grid, which keeps the tails that floats would lose."""

    def on_grid(self, states: Array) -> Experiment:
        return cast(Experiment, self.finite(as_labels(states)))

    @property
    def has_series(self) -> bool:
        return True

    @abstractmethod
    def taylor(self, low: Array, high: Array, step: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class NoData(Component):
    """One observation, which is certain in every state."""

    coordinates: int

    @property
    def dimensions(self) -> int:
        return self.coordinates

    def law(self, states: Array) -> Array:
        return np.ones((len(states), 1))


@dataclass(frozen=True, eq=False)
class Tabulated(Component):
    """A finite experiment with numeric states, for when only the actions are continuous."""

    experiment: Experiment
    states: Array

    @property
    def dimensions(self) -> int:
        return int(self.states.shape[1])

    def law(self, states: Array) -> Array:
        return self.on_grid(states).matrix

    def on_grid(self, states: Array) -> Experiment:
        rows = locate(as_labels(states), as_labels(self.states), "states", "state")
        kernel = self.experiment.kernel.reordered(rows, np.arange(len(self.observations)))
        return Experiment.of(kernel, as_labels(states), self.observations)


@dataclass(frozen=True, eq=False)
class UserFunction(Component):
    """A likelihood of the user's own, which is checked wherever it is evaluated."""

    function: Callable[..., Array]
    states: Space

    _USERS_OWN = ("function",)

    @property
    def dimensions(self) -> int:
        return self.states.dimensions

    def law(self, states: Array) -> Array:
        law = call_likelihood(self.function, states)
        if law.shape[1] != len(self.observations):
            raise ValueError(
                f"likelihood gave {law.shape[1]} probabilities for each state; expected "
                f"{len(self.observations)}, one for each observation"
            )
        for s, x in np.argwhere(~(law >= 0))[:1]:
            raise ValueError(
                f"likelihood for state {named(states[s])} and observation "
                f"{quote(self.observations[x])} is {law[s, x]}; expected a probability"
            )
        sums = law.sum(axis=1, keepdims=True)
        for s in np.flatnonzero(abs(sums - 1) > SUM_TOLERANCE)[:1]:
            raise ValueError(
                f"likelihood for state {named(states[s])} sums to {sums[s, 0]:.12g}; expected 1"
            )
        return np.asarray(law / sums)


def call_likelihood(function: Callable[..., Array], states: Array) -> Array:
    """What a user's function gives for some states, if it has a row for each."""
    expected = (
        "likelihood(state) gets a vector of states, or a tuple with a vector for each coordinate, "
        "and must give a row of probabilities for each state"
    )
    try:
        with np.errstate(all="ignore"):
            law = np.asarray(function(as_argument(states)), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{expected}, but it raised: {error}") from error
    if law.ndim != 2 or len(law) != len(states):
        raise ValueError(f"{expected}, but for {len(states)} states it gave the shape {law.shape}")
    return law


def as_argument(points: Array) -> Array | tuple[Array, ...]:
    """Points `[..., coordinate]` as a user's function gets them. It may change its own copy."""
    parts = tuple(np.moveaxis(points, -1, 0).copy())
    return parts[0] if len(parts) == 1 else parts


def multinomial_law(chances: Array, counts: Array) -> Array:
    """`[state, row]`, for chances `[state, outcome]` and counts `[row, outcome]` of one total."""
    logs = np.log(chances, out=np.full(chances.shape, _LOG_OF_ZERO), where=chances > 0)
    factorials = scipy.special.gammaln(np.arange(1, counts[0].sum() + 2))
    law = logs @ counts.T.astype(float)
    law += factorials[-1] - factorials[counts].sum(axis=1)
    np.exp(law, out=law)
    # The logarithms are large, and most of their rounding is common to a row.
    law /= law.sum(axis=1, keepdims=True)
    return np.asarray(law)
