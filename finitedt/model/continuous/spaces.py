"""The state space or the action space of a continuous problem: a box, a polytope or a list."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arithmetic.numbers import TIE, Array
from ..labels import Continuous, Labels
from ..pickling import Picklable
from ..reading.matching import locate, same_labels
from ..report import show
from .sets import Interval, Polytope, StateSet, as_labels, inside, named, patches_of, read_points


class Space(ABC):
    """All the states, or all the actions. Its points are rows of coordinates."""

    __slots__ = ()

    is_finite = False
    """Whether it is a list."""
    is_product = False
    """Whether it is all of the box between its `ends`."""

    @property
    @abstractmethod
    def ends(self) -> Array:
        """`[(low, high), coordinate]`: the least box that holds it."""

    @property
    @abstractmethod
    def public(self) -> Any:
        """The space as users see it."""

    @property
    @abstractmethod
    def whole(self) -> StateSet:
        """All its points."""

    @abstractmethod
    def line(self, count: int) -> Array:
        """Even points on a line across it, from which to start. A list gives all its points."""

    @abstractmethod
    def grid(self, count: int) -> Array:
        """Even points all over it, `count` along each axis. A list gives all its points."""

    @abstractmethod
    def checked(self, points: Array, name: str) -> Array:
        """The points, refused if one is outside by more than rounding."""

    @property
    def dimensions(self) -> int:
        """The number of coordinates of a point."""
        return int(self.ends.shape[1])

    def clip(self, points: Array) -> Array:
        """The nearest points within its `ends`."""
        return np.asarray(points.clip(*self.ends))

    @property
    def sides(self) -> tuple[Interval, ...]:
        """The intervals whose product it is, which `cross` needs."""
        raise ValueError(
            f"a part with the states {self} cannot be crossed; give each part an Interval, or put "
            "them on a grid with on_grid"
        )

    def product(self, values: Array) -> Array:
        """The points that have one of these values in each coordinate."""
        return np.array(list(itertools.product(values, repeat=self.dimensions)))

    def labels(self, points: Array) -> Labels:
        """What users call some of its points."""
        return as_labels(points)

    def read(self, labels: Labels, name: str) -> Array:
        """The points that have these labels."""
        return read_points(list(labels), name, self.dimensions)

    def matches(self, other: "Space") -> bool:
        """Whether the two have the same points, in any order."""
        return self == other

    def subset(self, given: Any, name: str) -> StateSet:
        """A state, an interval, a box or a polytope within the space, or a list of them."""
        points, patches = read_subset(given, name, self.dimensions)
        for i, patch in enumerate(patches):
            patches[i] = self.checked(patch.reshape(-1, self.dimensions), name).reshape(patch.shape)
        return StateSet(self.checked(points, name), patches)

    def __str__(self) -> str:
        return repr(self.public)


class Box(Space, tuple[Interval, ...], Continuous):
    """An interval for each coordinate. Users see it as a tuple of intervals."""

    __slots__ = ()

    is_product = True

    @property
    def ends(self) -> Array:
        return np.array([(side.low, side.high) for side in self]).T

    @property
    def public(self) -> "Interval | Box":
        return self[0] if len(self) == 1 else self

    @property
    def whole(self) -> StateSet:
        corners = self.grid(2)
        return StateSet(corners[:0], [corners.reshape(*[2] * len(self), len(self))])

    def line(self, count: int) -> Array:
        low, high = self.ends
        return np.asarray(np.linspace(low, high, count))

    def grid(self, count: int) -> Array:
        axes = np.meshgrid(*self.line(count).T, indexing="ij")
        return np.stack(axes, axis=-1).reshape(-1, len(self))

    @property
    def sides(self) -> tuple[Interval, ...]:
        return tuple(self)

    def checked(self, points: Array, name: str) -> Array:
        low, high = self.ends
        slack = TIE * abs(self.ends).max(axis=0)
        for i in np.flatnonzero(((points < low - slack) | (points > high + slack)).any(axis=1))[:1]:
            raise ValueError(f"{name} has the state {named(points[i])}, outside {self}")
        return self.clip(points)


@dataclass(frozen=True, eq=False)
class Hull(Space, Picklable):
    """A polytope of states, such as the triangle of the chances of three outcomes."""

    polytope: Polytope

    @cached_property
    def corners(self) -> Array:
        return np.unique(self.polytope.corners, axis=0)

    @cached_property
    def ends(self) -> Array:
        return np.array([self.corners.min(axis=0), self.corners.max(axis=0)])

    @property
    def public(self) -> Polytope:
        return self.polytope

    @cached_property
    def whole(self) -> StateSet:
        return StateSet(self.corners[:0], patches_of(self.polytope))

    def line(self, count: int) -> Array:
        return np.asarray(np.linspace(self.corners[0], self.corners[1:].mean(axis=0), count))

    def grid(self, count: int) -> Array:
        places = np.linspace(0, 1, count)
        parts = [inside(patch[None], [places] * (patch.ndim - 1)) for patch in self.whole.patches]
        return self.clip(np.vstack([part.reshape(-1, self.dimensions) for part in parts]))

    def product(self, values: Array) -> Array:
        points = super().product(values)
        is_held = self.whole.holds(points)
        return points[is_held] if is_held.any() else points

    def checked(self, points: Array, name: str) -> Array:
        for point in points[~self.whole.holds(points)][:1]:
            raise ValueError(f"{name} has the state {named(point)}, outside {self}")
        return self.clip(points)

    def matches(self, other: Space) -> bool:
        return isinstance(other, Hull) and np.array_equal(self.corners, other.corners)


@dataclass(frozen=True, eq=False)
class Listed(Space):
    """Finitely many points, each with a label."""

    names: Labels
    points: Array

    is_finite = True

    @classmethod
    def of_numbers(cls, labels: Labels, name: str) -> "Listed":
        """The labels are numbers or vectors, and are the points."""
        return cls(labels, read_points(list(labels), name))

    @classmethod
    def of_labels(cls, labels: Labels) -> "Listed":
        """The labels may be anything, and each point is a position among them."""
        return cls(labels, np.arange(len(labels), dtype=float)[:, None])

    @property
    def ends(self) -> Array:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    @property
    def public(self) -> Labels:
        return self.names

    @property
    def whole(self) -> StateSet:
        return StateSet(self.points)

    def line(self, count: int) -> Array:
        return self.points

    def grid(self, count: int) -> Array:
        return self.points

    def checked(self, points: Array, name: str) -> Array:
        places = locate(as_labels(points), as_labels(self.points), name, "state")
        return np.asarray(self.points[places])

    def labels(self, points: Array) -> Labels:
        # Two labels, such as "1/2" and 0.5, may share a point.
        if np.array_equal(points, self.points):
            return self.names
        names = dict(zip(as_labels(self.points), self.names))
        return tuple(names[point] for point in as_labels(points))

    def read(self, labels: Labels, name: str) -> Array:
        return np.asarray(self.points[locate(labels, self.names, name, "action")])

    def subset(self, given: Any, name: str) -> StateSet:
        points, patches = read_subset(given, name, self.dimensions)
        held = self.points[StateSet(points[:0], patches).holds(self.points)]
        if len(points):
            held = np.vstack([self.checked(points, name), held])
        if not len(held):
            raise ValueError(f"{name} holds none of the states, which are {self}")
        return StateSet(held)

    def matches(self, other: Space) -> bool:
        return other.is_finite and same_labels(self.names, other.public)

    def __str__(self) -> str:
        return described(self.names)


def described(labels: Labels) -> str:
    """The first few of some labels."""
    return f"[{', '.join(map(show, labels[:6]))}{', ...' * (len(labels) > 6)}]"


def read_subset(given: Any, name: str, dimensions: int) -> tuple[Array, list[Array]]:
    """The single states and the patches in a state, a set of states, or a list of these."""
    if isinstance(given, Mapping):
        raise ValueError(f"{name} has weights; expected a state, a set of them, or a list")
    if dimensions > 1 and isinstance(given, tuple) and _is_product(given):
        given = _product(given)
    is_one = isinstance(given, Continuous | str) or not np.iterable(given)
    members = [given] if is_one else list(given)
    sets = [member for member in members if is_set(member)]
    singles = [member for member in members if not is_set(member)]
    found = [patch for member in sets for patch in _patches(member)]
    for patch in found:
        if patch.shape[-1] != dimensions:
            raise ValueError(
                f"{name} has states with {patch.shape[-1]} coordinates; expected {dimensions}"
            )
    points = [np.zeros((0, dimensions)), *(patch for patch in found if patch.ndim == 1)]
    if singles or not sets:
        points.insert(0, read_points(singles, name, dimensions))
    return np.vstack(points), [patch for patch in found if patch.ndim > 1]


def is_set(member: Any) -> bool:
    """Whether it is an interval, a polytope, or a tuple that has one."""
    parts = member if isinstance(member, tuple) else [member]
    return any(isinstance(part, Continuous) for part in parts)


def _is_product(sides: tuple[Any, ...]) -> bool:
    return any(isinstance(side, Interval) for side in sides)


def _product(sides: tuple[Any, ...]) -> Box | Polytope:
    """A tuple of intervals and numbers is their product."""
    if all(isinstance(side, Interval) for side in sides):
        return Box(sides)
    ends = ((side.low, side.high) if isinstance(side, Interval) else (side,) for side in sides)
    return Polytope(list(itertools.product(*ends)))


def _patches(member: Any) -> list[Array]:
    if not isinstance(member, Polytope):
        member = _product(member if isinstance(member, tuple) else (member,))
    return patches_of(member) if isinstance(member, Polytope) else member.whole.patches
