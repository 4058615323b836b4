"""A loss that is a function of the user's own. Its shape is found by sampling it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..arithmetic.numbers import TIE, Array, scaled
from ..kernels import batches
from ..labels import label_array, quote
from .components import as_argument
from .losses import ContinuousLoss
from .minima import SAMPLES, golden_section, jumps, landmarks, least_values
from .sets import named

_SAMPLED_STATES = {1: 68, 2: 18, 3: 7}
"""By dimension, the states along each axis at which its convexity is tested. They are out of step
with the sampled actions, so that a dip which moves with the state meets some sample."""

_MOST_STATES = 400
"""A longer list of states is thinned for that test."""

_STEADY_ACTIONS = 520
"""Its curvature is compared at so many actions. At more, rounding would hide a slight one."""

_FIRST_BRACKET = 65
"""If it is convex, a best action is bracketed on a grid of this size."""

_DIPS, _JUMPS = 8, 256
"""The most rough places that are followed in one state: for its least loss, where only the lowest
count, and for a Bayes action, where all do."""


@dataclass(frozen=True, eq=False, repr=False)
class UserLoss(ContinuousLoss):
    """A function of the user's own, which is checked wherever it is evaluated."""

    function: Callable[[Any, Any], Any]
    sign: int = 1
    """-1 if it gives payoffs."""

    _USERS_OWN = ("function",)

    def of(self, states: Array, actions: Array) -> Array:
        states, actions = np.asarray(states), np.asarray(actions)
        shape = np.broadcast_shapes(states.shape[:-1], actions.shape[:-1])
        name = "loss" if self.sign > 0 else "payoff"
        try:
            with np.errstate(all="ignore"):
                values = self.function(as_argument(states), self._as_argument(actions))
            values = np.broadcast_to(np.asarray(values, dtype=float), shape)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{name}(state, action) gets arrays that broadcast together, and must give a "
                f"number for each pair, as NumPy's functions do; but it raised: {error}"
            ) from error
        if not np.isfinite(values).all():
            place = tuple(np.argwhere(~np.isfinite(values))[0])
            state, action = (
                np.broadcast_to(v, (*shape, v.shape[-1]))[place] for v in (states, actions)
            )
            label = (
                named(action)
                if not self.actions.is_finite
                else quote(self.actions.public[int(action[0])])
            )
            raise ValueError(
                f"{name} for state {named(state)} and action {label} is {values[place]}; "
                "expected a finite number"
            )
        return np.asarray(self.sign * values)

    def _as_argument(self, actions: Array) -> Any:
        if not self.actions.is_finite:
            return as_argument(actions)
        return as_argument(self._values[actions[..., 0].astype(np.intp)])

    @cached_property
    def _values(self) -> Array:
        """`[action, part]`: the labels, as numbers or text if they all are."""
        rows = [label if isinstance(label, tuple) else (label,) for label in self.actions.public]
        is_text = {isinstance(part, str) for row in rows for part in row}
        is_plain = len(is_text) == 1 and len(set(map(len, rows))) == 1
        return np.array(rows) if is_plain else label_array(self.actions.public)[:, None]

    @property
    def is_library(self) -> bool:
        return False

    @cached_property
    def is_convex(self) -> bool:
        return not self.actions.is_finite and bool(np.all(self._curvatures(SAMPLES) >= -TIE))

    @cached_property
    def is_smooth(self) -> bool:
        if not self.is_convex:
            return False
        curvatures = self._curvatures(_STEADY_ACTIONS)
        before, after = curvatures[:, :-1], curvatures[:, 1:]
        return bool(np.all(np.minimum(before, after) > np.maximum(before, after) / 2 + TIE))

    def _curvatures(self, count: int) -> Array:
        """Second differences over a grid of actions, as shares of each state's largest loss."""
        states = self.states.grid(_SAMPLED_STATES.get(self.states.dimensions, 2))
        states = states[:: len(states) // _MOST_STATES + 1]
        return np.diff(scaled(self.table(states, self.actions.line(count)), axis=1), 2)

    @property
    def least_cost(self) -> int:
        if self.actions.is_finite:
            return super().least_cost
        return 2 * _FIRST_BRACKET if self.is_convex else SAMPLES

    def least(self, states: Array) -> Array:
        parts = batches(len(states), self.least_cost)
        return np.concatenate([self._least(states[part]) for part in parts])[:, None]

    def _least(self, states: Array) -> Array:
        if self.actions.is_finite:
            return np.asarray(super().least(states).min(axis=1))
        if not self.is_convex:
            low, high = self.actions.ends[:, 0]
            return least_values(partial(self._rows, states), states, low, high, _DIPS)
        grid = self.actions.line(_FIRST_BRACKET)
        table = self.table(states, grid)
        low, high = (grid[:, 0].take(table.argmin(axis=1) + side, mode="clip") for side in (-1, 1))
        _, values = golden_section(lambda actions: self.of(states, actions[:, None]), low, high)
        return np.asarray(np.minimum(values, table.min(axis=1)))

    def action_kinks(self, states: Array) -> list[Array]:
        if self.actions.is_finite or self.is_convex:
            return super().action_kinks(states)
        return [self._found(jumps, states)]

    def landmarks(self, states: Array) -> list[Array]:
        return [np.r_[states.ravel(), self._found(landmarks, states)]]

    def _found(self, find: Callable[..., Array], states: Array) -> Array:
        """The actions that a function of `minima.py` finds in any of these states."""
        low, high = self.actions.ends[:, 0]
        parts = (states[part] for part in batches(len(states), SAMPLES))
        found = [find(partial(self._rows, own), own, low, high, _JUMPS) for own in parts]
        return np.concatenate([np.zeros(0), *found])

    def _rows(self, states: Array, rows: Array, actions: Array) -> Array:
        return self.of(states[rows, None], actions[..., None])
