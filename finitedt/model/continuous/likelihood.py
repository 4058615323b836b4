"""The probabilities of the observations at any states, as the methods need them."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from ...typing import StatesLike
from ..arithmetic.numbers import Array
from ..experiment import Experiment
from ..kernels import Combined, Crossed, Kernel
from ..labels import Labels
from ..pickling import Picklable
from .components import Component, NoData
from .sets import StateSet, as_labels, inside, read_points
from .spaces import Space
from .taylor import ORDERS, product

_FEW_ACTIONS = 8
"""Up to so many actions, a rule is summed one component at a time. More need a sparse product."""

_MESHES = {1: (4, 21), 2: (1.5, 11), 3: (0.7, 6)}
"""By dimension: the first states for each standard error, and the fewest, along an axis. A finer
mesh makes each round of the exchange slower, and a coarser one makes more rounds."""


@dataclass(frozen=True, eq=False)
class Likelihood(Picklable):
    """A product of independent components, which take the state's coordinates in turn."""

    components: tuple[Component, ...]
    states: Space

    def __post_init__(self) -> None:
        taken = sum(component.dimensions for component in self.components)
        if taken != self.states.dimensions:
            raise ValueError(
                f"the likelihood takes {taken} coordinates, but the states {self.states} have "
                f"{self.states.dimensions}"
            )

    @cached_property
    def observations(self) -> Labels:
        """The labels of the observations."""
        parts = [component.observations for component in self.components]
        return parts[0] if len(parts) == 1 else tuple(itertools.product(*parts))

    def without_data(self) -> "Likelihood":
        """The likelihood on the same states of one certain observation."""
        return Likelihood((NoData((0,), self.states.dimensions),), self.states)

    def read_grid(self, states: StatesLike) -> Array:
        """The points that `on_grid` is asked for."""
        points = read_points(states, "states")
        if points.shape[1] == 1:
            points = self.states.product(points[:, 0])
        return self.states.checked(read_points(points, "states", self.states.dimensions), "states")

    def at(self, points: Array) -> Experiment:
        """The finite experiment at these points, factored if that makes its products cheaper."""
        kernels = []
        places = []
        for component, (own, place) in zip(self.components, self._distinct(points)):
            kernels.append(component.on_grid(own).kernel)
            places.append(place)
        sizes = [kernel.shape[0] for kernel in kernels]
        rows = np.ravel_multi_index(places, sizes)
        columns = np.arange(len(self.observations))
        kernel: Kernel
        if 2 * math.prod(sizes) * kernels[-1].shape[1] < len(points) * len(columns):
            whole = reduce(Crossed.of, kernels)
            kernel = whole.reordered(rows, columns)
        else:
            parts = (
                own.reordered(place, np.arange(own.shape[1])) for own, place in zip(kernels, places)
            )
            kernel = reduce(Combined.of, parts)
        return Experiment.of(kernel, as_labels(points), self.observations)

    def law(self, points: Array) -> Array:
        """`[point, observation]`, in floats."""
        return np.asarray(reduce(joint, self.laws(points)))

    def is_factored(self, columns: int) -> bool:
        """Whether a table with so many columns is best summed one component at a time."""
        return len(self.components) > 1 and columns <= _FEW_ACTIONS

    def cost(self, columns: int) -> int:
        """About how many numbers the expectation of such a table holds for one state."""
        sizes = [len(component.observations) for component in self.components]
        if self.is_factored(columns):
            return sum(sizes) + math.prod(sizes[1:]) * columns
        return math.prod(sizes) + columns

    def on_nodes(self, nodes: Array) -> list[Array]:
        """Each component's law at nodes `[cell, ..., coordinate]`.

        An axis along which its coordinates never move is cut to a length of 1.
        """
        laws = []
        for component, own in zip(self.components, self._split(nodes)):
            for axis in range(1, own.ndim - 1):
                first = own.take([0], axis)
                own = first if np.all(own == first) else own
            law = component.law(own.reshape(-1, own.shape[-1]))
            laws.append(law.reshape(*own.shape[:-1], -1))
        return laws

    @property
    def is_library(self) -> bool:
        """Whether all its parts are the library's families, whose derivatives have known bounds."""
        return all(component.has_series for component in self.components)

    def taylor(self, low: Array, high: Array, step: Array) -> Array:
        """`Component.taylor`, for the whole likelihood."""
        parts = zip(self.components, self._split(low), self._split(high), self._split(step))
        # Probabilities sum to 1, whatever bound a family's formula gives for the first term.
        series = (np.where(ORDERS == 0, 1, component.taylor(*own)) for component, *own in parts)
        return reduce(product, series)

    def envelopes(self, low: Array, high: Array) -> list[Array]:
        """Each component's `envelope`."""
        parts = zip(self.components, self._split(low), self._split(high))
        return [component.envelope(*own) for component, *own in parts]

    @property
    def is_totally_positive(self) -> bool:
        """Whether each part is a family of one coordinate that is known to be totally positive."""
        return all(own.is_totally_positive for own in self.components)

    def mesh(self, states: StateSet) -> Array:
        """Some of the states, about evenly spread when distance is counted in standard errors."""
        points = [states.points]
        for patch in states.patches:
            density, fewest = _MESHES[patch.ndim - 1]
            counts = (density * self._length(patch, axis) for axis in range(patch.ndim - 1))
            places = [_chebyshev(max(fewest, int(count) | 1)) for count in counts]
            points.append(inside(patch[None], places).reshape(-1, patch.shape[-1]))
        return np.unique(np.vstack(points).clip(*self.states.ends), axis=0)

    def _length(self, patch: Array, axis: int) -> float:
        """A line through the middle of a patch, in standard errors: twice its Hellinger length."""
        places = [_chebyshev(257 if a == axis else 1) for a in range(patch.ndim - 1)]
        line = inside(patch[None], places).reshape(-1, patch.shape[-1]).clip(*self.states.ends)
        squares = sum((np.diff(np.sqrt(law), axis=0) ** 2).sum(axis=1) for law in self.laws(line))
        return float(2 * np.sqrt(squares).sum())

    def _split(self, points: Array) -> list[Array]:
        """Each component's coordinates of points `[..., coordinate]`."""
        stops = np.cumsum([component.dimensions for component in self.components])
        return np.split(points, stops[:-1], axis=-1)

    def _distinct(self, points: Array) -> list[tuple[Array, Array]]:
        """For each component, the distinct values of its state, and each point's among them."""
        if len(self.components) == 1:
            return [(points, np.arange(len(points)))]
        found = []
        for own in self._split(points):
            # Sorting rows is far slower than sorting numbers.
            values, place = np.unique(
                own, return_inverse=True, axis=0 if own.shape[1] > 1 else None
            )
            found.append((values.reshape(-1, own.shape[1]), place.ravel()))
        return found

    def laws(self, points: Array) -> list[Array]:
        """Each component's law, `[point, observation]`."""
        pairs = zip(self.components, self._distinct(points))
        return [component.law(own)[place] for component, (own, place) in pairs]


def joint(first: Array, second: Array) -> Array:
    """The law of two independent observations, from their laws `[..., observation]`."""
    table = first[..., :, None] * second[..., None, :]
    return np.asarray(table.reshape(*table.shape[:-2], -1))


def contracted(laws: list[Array], table: Array) -> Array:
    """`[..., column]`: the expectation of a table under independent laws `[..., observation]`.

    The table is `[observation, column]`, or has a first axis that goes with that of the laws.
    """
    first, *others = laws
    size = first.shape[-1]
    if table.ndim == 2:
        sums = first.reshape(-1, size) @ table.reshape(size, -1)
    else:
        sums = first.reshape(len(table), -1, size) @ table.reshape(len(table), size, -1)
    sums = sums.reshape(*first.shape[:-1], -1)
    for law in others:
        sums = sums.reshape(*sums.shape[:-1], law.shape[-1], -1)
        sums = (law[..., None, :] @ sums)[..., 0, :]
    return np.asarray(sums)


def _chebyshev(count: int) -> Array:
    """Places from 0 to 1 that crowd the ends, as a proportion's standard errors do."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, count) * (count > 1)
    return np.asarray((1 + np.sin(angles)) / 2)
