"""The rows of a round under a smooth loss, with the estimates as their variables."""

import numpy as np

from ...model.arithmetic.numbers import Array
from ..exchange.estimates import Estimates
from .criterion import Criterion, Member

_DIFFERENCE = 1e-4
"""The step of the finite differences, as a share of the range of actions."""


class _Parabolas:
    """A member's Bayes risk near some estimates, to second order. For squared loss it is exact."""

    def __init__(self, member: Member, estimates: Array) -> None:
        low, high = member.posterior.loss.actions.ends
        steps = _DIFFERENCE * (high - low)
        self.centres = estimates.clip(low + steps, high - steps)
        self.slopes = np.zeros(estimates.shape)
        self.curvatures = np.zeros(estimates.shape)
        self.constant = -member.least
        for k, (_, term) in enumerate(member.posterior.terms()):
            before, at, after = (
                member.marginal * term.of_each(self.centres[:, [k]] + side * steps[k])
                for side in (-1, 0, 1)
            )
            self.constant += at.sum()
            self.slopes[:, k] = (after - before) / (2 * steps[k])
            self.curvatures[:, k] = ((before + after - 2 * at) / steps[k] ** 2).clip(0)

    def at(self, estimates: Array) -> tuple[float, Array, Array]:
        """The value, and its first two derivatives."""
        moves = estimates - self.centres
        value = self.constant + np.sum(moves * (self.slopes + self.curvatures * moves / 2))
        return value, (self.slopes + self.curvatures * moves).ravel(), self.curvatures.ravel()


class EstimateRows(Estimates):
    """`mixing @ [risks at the states, Bayes risks of the members] - offsets`."""

    def __init__(
        self,
        criterion: Criterion,
        estimates: Array,
        states: Array,
        mixing: Array,
        offsets: Array | float,
    ) -> None:
        self.parabolas = [_Parabolas(member, estimates) for member in criterion.members]
        self.mixing = mixing
        self.row_offsets = offsets
        super().__init__(criterion.model, states, 0)
        if self.parabolas:
            self.values = self.parabolas[0].centres
            self._differentiate()

    def _differentiate(self) -> None:
        super()._differentiate()
        members = [own.at(self.values) for own in self.parabolas]
        risks = np.r_[self.totals - self.offsets, [own[0] for own in members]]
        self.rows = self.mixing @ risks - self.row_offsets
        self.slopes = self.mixing @ np.vstack([self.slopes, *(own[1] for own in members)])
        self.curvatures = self.mixing @ np.vstack([self.curvatures, *(own[2] for own in members)])

    def risks(self) -> Array:
        return np.asarray(self.rows)
