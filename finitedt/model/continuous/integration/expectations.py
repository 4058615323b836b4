"""Expectations under several distributions at once, as sums over atoms or iterated integrals."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...arithmetic.numbers import Array
from ...experiment import Experiment
from ...kernels import batches
from ...problem import Problem
from ..priors import Atoms, ProductPrior
from .axes import Axis

_TOLERANCE = 1e-11
"""For the innermost integral, as a share of the size of the function."""

_LOOSER = 30
"""Each further integral has a tolerance this many times as wide, so that it does not take the
errors of the one inside it for roughness."""

MAX_NODES = 50_000_000
"""The most states in the product of the coordinates' nodes. One function then takes seconds."""

Function = Callable[[Array, Array], Array]
"""From the numbers `[piece]` of some functions, and states `[piece, place, coordinate]`, to their
values `[piece, place]`."""

Planes = Sequence[tuple[Array, Array]]
"""Where functions are known to be rough: pairs of a normal and offsets `[function, plane]`."""


@dataclass(frozen=True, eq=False)
class Posteriors(ABC):
    """The posterior after each observation, as a means of taking expectations."""

    marginal: Array
    """The probability of each observation."""

    @property
    @abstractmethod
    def tolerance(self) -> float:
        """About the error of an expectation, as a share of the size of the function."""

    @property
    @abstractmethod
    def landmarks(self) -> Array:
        """States from end to end, so close that every posterior has mass at or around one."""

    @abstractmethod
    def expect(self, function: Function, count: int, planes: Planes = ()) -> Array:
        """`[function, observation]`: the posterior means of so many functions."""

    def for_quadratics(self) -> "Posteriors":
        """The same, made cheaper for functions that are polynomials of degree 2 at most."""
        return self

    def for_bounded_slopes(self) -> "Posteriors":
        """The same, made cheaper for functions that are nowhere steep, though they have kinks."""
        return self

    def for_coordinate(self, coordinate: int) -> "Posteriors":
        """The same, made cheaper for functions of one coordinate alone."""
        return self


@dataclass(frozen=True, eq=False)
class AtomSums(Posteriors):
    """Under a prior on atoms, an expectation is the posterior loss of a finite problem."""

    experiment: Experiment
    atoms: Atoms

    @property
    def tolerance(self) -> float:
        return _TOLERANCE

    @property
    def landmarks(self) -> Array:
        return self.atoms.states

    def expect(self, function: Function, count: int, planes: Planes = ()) -> Array:
        states = self.atoms.states
        weights = self.atoms.weights
        found = []
        for part in batches(count, len(states)):
            numbers = np.arange(count)[part]
            values = function(numbers, np.broadcast_to(states, (len(numbers), *states.shape)))
            problem = Problem.of(values.T.copy(), self.experiment, tuple(numbers))
            means = problem.posterior_loss(weights)
            # After an observation that the prior rules out, it still picks a sensible action.
            means[~self.experiment.kernel.possible] = values @ weights
            found.append(means.T)
        return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class IteratedIntegrals(Posteriors):
    """An expectation is an iterated integral, with the last coordinate innermost.

    Each axis has several distributions, and the integral is taken for every choice of one from
    each. If the posterior's coordinates are independent, those choices are the observations.
    """

    axes: tuple[Axis, ...]
    prior: ProductPrior
    mixing: Any = None
    """`[observation, choice]`: the posteriors as mixtures of the choices, if they are not those.
    It may be sparse."""

    @property
    def tolerance(self) -> float:
        return self._tolerance(0)

    @property
    def landmarks(self) -> Array:
        places = np.linspace(0, 1, max(len(axis.edges) for axis in self.axes))
        edges = [np.quantile(axis.edges, places, method="nearest") for axis in self.axes]
        return self.prior.states(np.column_stack(edges))

    def for_quadratics(self) -> "Posteriors":
        if len(self.axes) == 1:
            return self
        return replace(self, axes=tuple(axis.for_quadratics() for axis in self.axes))

    def for_bounded_slopes(self) -> "Posteriors":
        if len(self.axes) == 1:
            return self
        return replace(self, axes=tuple(axis.for_bounded_slopes() for axis in self.axes))

    def for_coordinate(self, coordinate: int) -> "Posteriors":
        first = 0 if self.prior.is_stick_breaking else coordinate
        axes = (
            own if first <= k <= coordinate else own.for_constants()
            for k, own in enumerate(self.axes)
        )
        return replace(self, axes=tuple(axes))

    def expect(self, function: Function, count: int, planes: Planes = ()) -> Array:
        if (nodes := math.prod(axis.shape[1] for axis in self.axes)) > MAX_NODES:
            raise ValueError(
                f"an integral of this loss over this prior needs {nodes:,} states, past the limit "
                f"of {MAX_NODES:,}; give draws from the prior as a mapping from states to weights"
            )
        means = self._inner(function, planes, np.arange(count), np.zeros((count, 0)))
        return means if self.mixing is None else np.asarray(self.mixing @ means.T).T

    def _inner(self, function: Function, planes: Planes, numbers: Array, outer: Array) -> Array:
        """`[line, choice]`: the integrals over the coordinates that follow those in `outer`."""
        level = outer.shape[1]
        axis = self.axes[level]
        choices = math.prod(own.shape[0] for own in self.axes[level + 1 :])

        def along(part: slice, lines: Array, values: Array) -> Array:
            count, places = values.shape
            fixed = np.broadcast_to(outer[part][lines, None], (count, places, level))
            points = np.concatenate([fixed, values[..., None]], axis=2)
            own = numbers[part][lines]
            if level + 1 == len(self.axes):
                return function(own, self.prior.states(points))[..., None]
            points = points.reshape(-1, level + 1)
            means = self._inner(function, planes, own.repeat(places), points)
            return means.reshape(count, places, choices)

        found = []
        for part in batches(len(numbers), max(axis.shape) * choices):
            kinks = self._crossings(planes, numbers[part], outer[part])
            means = axis.expect(partial(along, part), kinks, self._tolerance(level))
            found.append(means.reshape(len(means), -1))
        return np.concatenate(found)

    def _tolerance(self, level: int) -> float:
        inside = sum(axis.is_adaptive for axis in self.axes[level + 1 :])
        return float(_TOLERANCE * _LOOSER**inside)

    def _crossings(self, planes: Planes, numbers: Array, outer: Array) -> Array:
        """`[line, k]`: where each line meets the planes, at each corner of the inner coordinates.

        The inner integral is smooth along the line, except where a plane passes such a corner.
        """
        level = outer.shape[1]
        found = [np.zeros((len(numbers), 0))]
        low, high = self.axes[level].ends
        for corner in itertools.product(*(own.ends for own in self.axes[level + 1 :])):
            start, end = (
                self.prior.states(np.c_[outer, np.tile([value, *corner], (len(outer), 1))])
                for value in (low, high)
            )
            for normal, offsets in planes:
                rises = ((end - start) @ normal)[:, None]
                left = offsets[numbers] - (start @ normal)[:, None]
                shares = np.divide(left, rises, out=np.zeros(left.shape), where=rises != 0)
                found.append(low + (high - low) * shares)
        return np.hstack(found)
