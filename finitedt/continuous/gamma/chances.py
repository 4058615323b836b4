"""The rows of a round under a convex loss with kinks, with chances as their variables.

Each observation mixes some actions of its own, which crowd round its last estimate. The mean of the
mixture is the next estimate, and by Jensen's inequality it is no worse in any row.
"""

import numpy as np

from ...model.arithmetic.numbers import Array
from ...model.continuous.model import Model
from ..exchange.chances import Chances
from .criterion import Criterion

_DISTANCES = 3.0 ** -np.arange(13)
"""How far from the last estimate the actions lie, as shares of their range. A round can then move
an estimate by any distance down to a millionth. A smaller ratio makes each round dearer."""

_KINKS = 2
"""So many kinks on each side of an estimate are actions too, since the best one is often a kink."""


class ChanceRows(Chances):
    """`mixing @ [risks at the states, Bayes risks of the members] - offsets`."""

    def __init__(
        self,
        criterion: Criterion,
        estimates: Array,
        states: Array,
        mixing: Array,
        offsets: Array | float,
    ) -> None:
        model = criterion.model
        self.space = model.actions
        near = _actions_near(model, estimates, states)
        is_new = np.diff(near, prepend=-np.inf) > 0
        seen = np.nonzero(is_new)[0]
        self.actions = near[is_new][:, None]

        risks = [model.likelihood.law(states)[:, seen] * model.table(states, self.actions)]
        for member in criterion.members:
            losses = np.column_stack([member.posterior.of_each(own[:, None]) for own in near.T])
            risks.append(member.marginal[seen] * losses[is_new])
        least = np.r_[np.zeros(len(states)), [member.least for member in criterion.members]]
        super().__init__(mixing @ np.vstack(risks), seen, -mixing @ least - offsets)

    @property
    def values(self) -> Array:
        """The mean action after each observation."""
        return self.space.clip(np.add.reduceat(self.chances[:, None] * self.actions, self.starts))


def _actions_near(model: Model, estimates: Array, states: Array) -> Array:
    """`[observation, action]`, in rising order and perhaps with repeats."""
    low, high = model.actions.ends[:, 0]
    kinks = np.unique(np.r_[low, high, model.loss.action_kinks(states)[0]])
    places = np.searchsorted(kinks, estimates) + np.arange(-_KINKS, _KINKS)
    spaced = estimates + (high - low) * np.r_[-_DISTANCES, 0, _DISTANCES]
    return np.sort(np.c_[spaced, kinks.take(places, mode="clip")].clip(low, high), axis=1)
