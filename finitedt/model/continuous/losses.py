"""The library's losses over a continuum. States and actions are the points of their spaces."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..arithmetic.numbers import Array
from ..labels import Continuous
from ..report import Part, Report
from .formulas import Formula
from .sets import read_points
from .spaces import Space
from .targets import Identity, Target, distinct_values
from .taylor import series_of

_LARGEST = 1e150
"""A loss must stay under this, so that its square is a float."""


class Kinks(NamedTuple):
    """Parallel planes of states, `state @ normal == offset`, where a loss changes its formula."""

    normal: Array
    offsets: Array


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousLoss(Report, Continuous, ABC):
    """A loss for each state and action, where one or both range over a continuum."""

    states: Space
    actions: Space

    @abstractmethod
    def of(self, states: Array, actions: Array) -> Array:
        """The loss, for states and actions `[..., coordinate]` that broadcast."""

    def table(self, states: Array, actions: Array) -> Array:
        """`[state, action]`."""
        return self.of(states[:, None], actions[None])

    def least(self, states: Array) -> Array:
        """`[state, branch]`: losses whose least is the state's least loss.

        Each branch has a formula between the `least_kinks`, which their minimum does not.
        """
        return self.table(states, self.actions.whole.points)

    @property
    def least_cost(self) -> int:
        """About how many losses `least` evaluates for a state."""
        return max(len(self.actions.whole.points), 1)

    def default_actions(self, states: Array) -> Array:
        """The actions for a grid of states: all of a list, and otherwise the nearest to each."""
        if self.actions.is_finite:
            return self.actions.whole.points
        chosen = read_points(states, "the default for actions", self.actions.dimensions)
        return np.unique(self.actions.clip(chosen), axis=0)

    # How it depends on the action.

    @property
    def is_library(self) -> bool:
        """Whether its formula in the action is known, so that a best action is found for sure."""
        return True

    @property
    def is_piecewise_quadratic(self) -> bool:
        """Whether between its kinks it is a polynomial of degree 2 at most, in the state too."""
        return False

    @property
    def is_step(self) -> bool:
        """Whether it is 0 or 1, and jumps at its kinks."""
        return False

    @property
    def is_convex(self) -> bool:
        """Whether the actions fill a box, over which the loss is convex."""
        return False

    @property
    def is_smooth(self) -> bool:
        """Whether the actions fill a box, over which its curvature is positive and steady."""
        return False

    @property
    def is_of_state(self) -> bool:
        """Whether it is one of the library's losses, for an estimate of the state itself."""
        return False

    def hints(self, states: Array) -> Array:
        """`[state, coordinate]`: values near which each state's best action may lie."""
        return states

    def action_kinks(self, states: Array) -> list[Array]:
        """For each coordinate, the actions at which the loss in these states bends or jumps."""
        return [np.zeros(0)] * self.actions.dimensions

    def landmarks(self, states: Array) -> list[Array]:
        """For each coordinate, the actions that a search for a Bayes action must try."""
        return self.action_kinks(states)

    # How it depends on the state. A proof needs `minorant`, `series` and `rivals`.

    @property
    def has_series(self) -> bool:
        """Whether its derivatives in the state have known bounds.

        It is then also quasi-convex in the state, and so is largest at a corner of any cell.
        """
        return False

    def kinks(self, actions: Array) -> list[Kinks]:
        """The states at which the loss of one of these actions is known to change its formula."""
        return []

    @property
    def least_kinks(self) -> list[Kinks]:
        """The states at which `least` changes a formula, with the same normals as `kinks`."""
        return self.kinks(self.actions.whole.points)

    def separated(self, nodes: Array, actions: Array) -> tuple[Array, Array] | None:
        """Its table on cells without kinks as a short product, if it is one.

        For nodes `[cell, node, coordinate]`, these are `[cell, node, term]` and
        `[cell, term, action]`.
        """
        return None

    def minorant(self, states: Array) -> Array:
        """A concave function of the state that is at most its least loss."""
        raise NotImplementedError

    def series(self, corners: Array, edges: Array, actions: Array) -> Array:
        """`[cell, axis, order]`: a series that holds for each of these actions, on each cell.

        A cell has no kink inside. It has `corners` `[cell, corner, coordinate]`, and `edges`
        `[cell, axis, edge, coordinate]`. One affine function of the state may first be taken from
        the losses of all the actions, since interpolation reproduces it.
        """
        raise NotImplementedError

    def rivals(self, corners: Array) -> Array:
        """Actions among whose losses are the branches of `least`, on cells with these corners."""
        return self.actions.whole.points

    def summary(self) -> list[Part]:
        return [f"Loss for states in {self.states} and actions in {self.actions}"]


@dataclass(frozen=True, eq=False, repr=False)
class ErrorLoss(ContinuousLoss):
    """A formula of `target - action`, summed over the coordinates. Steps take their largest."""

    formula: Formula
    target: Target

    def __post_init__(self) -> None:
        corners = self.states.grid(2)
        parts = self.target.of(corners).shape[1]
        if parts != self.actions.dimensions:
            subject = "states have" if self.is_of_state else "the target has"
            raise ValueError(
                f"{subject} {parts} coordinates and actions have {self.actions.dimensions}; "
                "expected vectors of one length"
            )
        with np.errstate(over="ignore"):
            largest = self.table(corners, self.actions.ends).max()
        if not largest < _LARGEST:
            raise ValueError(
                f"the loss reaches {largest:.3g} for states in {self.states} and actions in "
                f"{self.actions}, past the limit of {_LARGEST:g}; narrow them, or change the units"
            )

    def of(self, states: Array, actions: Array) -> Array:
        values = np.moveaxis(self.target.of(states), -1, 0)
        # Only a step can be changed by rounding.
        sizes = np.moveaxis(self.target.sizes(states), -1, 0) if self.is_step else values
        parts = (
            self._part(value, size, action)
            for value, size, action in zip(values, sizes, np.moveaxis(actions, -1, 0))
        )
        return np.asarray(reduce(np.maximum if self.is_step else np.add, parts))

    def _part(self, value: Array, size: Array, action: Array) -> Array:
        return self.formula.of(value - action, size + abs(action) if self.is_step else size)

    def least(self, states: Array) -> Array:
        if self.actions.is_finite:
            return super().least(states)
        return self.of(states, self.actions.clip(self.hints(states)))[:, None]

    def default_actions(self, states: Array) -> Array:
        if self.actions.is_finite or self.is_of_state:
            return super().default_actions(states)
        values = distinct_values(self.target.of(states)[:, 0], self.target.sizes(states)[:, 0])
        return np.unique(self.actions.clip(values[:, None]), axis=0)

    @property
    def is_piecewise_quadratic(self) -> bool:
        return self.formula.degree <= 2 and self.has_series

    @property
    def is_step(self) -> bool:
        return self.formula.degree == 0

    @property
    def is_convex(self) -> bool:
        return not self.actions.is_finite and not self.is_step

    @property
    def is_smooth(self) -> bool:
        return self.is_convex and not self.formula.kinks

    @property
    def is_of_state(self) -> bool:
        return isinstance(self.target, Identity)

    def hints(self, states: Array) -> Array:
        return self.target.of(states)

    def action_kinks(self, states: Array) -> list[Array]:
        return [np.subtract.outer(own, self.formula.kinks).ravel() for own in self.hints(states).T]

    @property
    def has_series(self) -> bool:
        return self.target.coefficients is not None

    def kinks(self, actions: Array) -> list[Kinks]:
        return self._planes(actions, self.formula.kinks)

    @property
    def least_kinks(self) -> list[Kinks]:
        if self.actions.is_finite:
            return super().least_kinks
        # The best action stops following the target at each end, however smooth the loss is.
        return self._planes(self.actions.ends, (0, *self.formula.kinks))

    def _planes(self, actions: Array, errors: tuple[float, ...]) -> list[Kinks]:
        """The states in which one of the actions makes one of the errors."""
        if (normals := self.target.coefficients) is None:
            return []
        offsets = (np.add.outer(own, errors).ravel() for own in actions.T)
        return list(map(Kinks, normals, offsets))

    def separated(self, nodes: Array, actions: Array) -> tuple[Array, Array] | None:
        # A polynomial in a part of the target is the interpolant of its values at a few knots.
        if self.is_step or not self.is_piecewise_quadratic:
            return None
        bases, tables = [], []
        for values, own in zip(np.moveaxis(self.target.of(nodes), -1, 0), actions.T):
            low, width = values.min(axis=1, keepdims=True), np.ptp(values, axis=1, keepdims=True)
            t = (values - low) / np.where(width > 0, width, 1)
            if self.formula.degree == 1:
                knots, basis = [0, 1.0], [1 - t, t]
            else:
                knots, basis = (
                    [0, 0.5, 1],
                    [(1 - t) * (1 - 2 * t), 4 * t * (1 - t), t * (2 * t - 1)],
                )
            at_knots = (low + width * knots)[..., None]
            bases += basis
            tables.append(self._part(at_knots, abs(at_knots), own))
        return np.stack(bases, axis=-1), np.concatenate(tables, axis=1)

    def minorant(self, states: Array) -> Array:
        return np.zeros(len(states))

    def series(self, corners: Array, edges: Array, actions: Array) -> Array:
        values = self.target.of(corners)
        low = values.min(axis=1) - actions.max(axis=0)
        high = values.max(axis=1) - actions.min(axis=0)
        steps = abs(self.target.of(edges)).max(axis=2)
        parts = self.formula.taylor(low[:, None, :, None], high[:, None, :, None], steps[..., None])
        return np.asarray(parts.sum(axis=2))

    def rivals(self, corners: Array) -> Array:
        if self.actions.is_finite:
            return super().rivals(corners)
        return self.actions.clip(self.hints(corners.reshape(-1, corners.shape[-1])))


@dataclass(frozen=True, eq=False, repr=False)
class LinearPayoff(ContinuousLoss):
    """Each action pays one coordinate of the state, or a constant."""

    slopes: Array
    """`[action, coordinate]`."""
    constants: Array

    def of(self, states: Array, actions: Array) -> Array:
        places = actions[..., 0].astype(np.intp)
        payoffs = self.constants[places]
        for values, slopes in zip(np.moveaxis(states, -1, 0), self.slopes.T):
            payoffs = payoffs + values * slopes[places]
        return np.asarray(-payoffs)

    @property
    def is_piecewise_quadratic(self) -> bool:
        return True

    @property
    def has_series(self) -> bool:
        return True

    def minorant(self, states: Array) -> Array:
        return np.asarray(self.least(states).min(axis=1))

    def series(self, corners: Array, edges: Array, actions: Array) -> Array:
        # The first action's loss is taken from all, so that only their differences count.
        places = actions[:, 0].astype(np.intp)
        slopes = self.slopes[places] - self.slopes[places[0]]
        constants = self.constants[places] - self.constants[places[0]]
        sizes = abs(corners @ slopes.T + constants).max(axis=(1, 2))
        rises = abs(edges @ slopes.T).max(axis=(2, 3))
        return series_of(sizes[:, None, None], rises[..., None])
