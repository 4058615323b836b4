"""Posterior expected losses and Bayes risks."""

from dataclasses import dataclass

import numpy as np

from ...arithmetic.numbers import Array
from ...kernels import batches
from ..losses import ContinuousLoss, LinearPayoff
from ..priors import Atoms, ContinuousPrior, ProductPrior
from ..risk import RiskFunction
from .axes import PanelAxis
from .expectations import IteratedIntegrals, Posteriors
from .gauss import WEIGHTS
from .posteriors import posteriors_of, resolution_for, without_data

_PLACES = np.array([0.1, 0.5, 0.9])
"""A user's loss is scanned for jumps in the action at the states so far along the landmarks."""


@dataclass(frozen=True, eq=False)
class PosteriorLoss:
    """The posterior expected loss of any action, after each observation."""

    loss: ContinuousLoss
    posteriors: Posteriors
    coordinate: int | None = None
    """If given, only the loss of this coordinate of the estimate counts."""

    @classmethod
    def of(cls, loss: ContinuousLoss, posteriors: Posteriors) -> "PosteriorLoss":
        has_kinks = any(len(own.offsets) for own in loss.kinks(loss.actions.line(2)))
        if loss.is_piecewise_quadratic and not has_kinks:
            posteriors = posteriors.for_quadratics()
        elif loss.is_piecewise_quadratic and not loss.is_step:
            posteriors = posteriors.for_bounded_slopes()
        return cls(loss, posteriors)

    @property
    def landmarks(self) -> Array:
        """The states whose kinks and dips in the action a search should know.

        A density smooths away the jumps of a user's loss that move with the state, and a few states
        show those that do not.
        """
        states = self.posteriors.landmarks
        if self.loss.is_library or not isinstance(self.posteriors, IteratedIntegrals):
            return states
        return np.asarray(states[(len(states) * _PLACES).astype(int)])

    def terms(self) -> "list[tuple[slice, PosteriorLoss]]":
        """Losses that add up to this one, each with the coordinates of the action that it takes.

        The library's convex losses on a box are sums over the coordinates.
        """
        count = self.loss.actions.dimensions
        if count == 1 or not self.loss.is_convex:
            return [(slice(None), self)]
        terms = []
        for k in range(count):
            own = self.posteriors.for_coordinate(k) if self.loss.is_of_state else self.posteriors
            terms.append((slice(k, k + 1), PosteriorLoss(self.loss, own, k)))
        return terms

    def table(self, actions: Array) -> Array:
        """`[observation, action]`."""
        loss = self.loss
        kinks = loss.kinks(actions.repeat(loss.actions.dimensions // actions.shape[1], axis=1))
        if self.coordinate is not None:
            kinks = kinks[self.coordinate : self.coordinate + 1]
        planes = [(own.normal, own.offsets.reshape(len(actions), -1)) for own in kinks]

        def losses(numbers: Array, states: Array) -> Array:
            own = actions[numbers, None]
            if self.coordinate is not None:
                # The other coordinates are estimated without error, which costs nothing.
                is_counted = np.arange(loss.actions.dimensions) == self.coordinate
                own = np.where(is_counted, own, loss.hints(states))
            return loss.of(states, own)

        return self.posteriors.expect(losses, len(actions), planes).T

    def of_each(self, actions: Array) -> Array:
        """After each observation, for an action `[observation, coordinate]` of its own."""
        losses = np.zeros(len(actions))
        seen = np.arange(len(actions))
        for part in batches(len(actions), len(actions) // 8):
            losses[part] = self.table(actions[part])[seen[part], seen[part] - part.start]
        return losses


def average_risk(risk: RiskFunction, prior: ContinuousPrior) -> float:
    """A rule's Bayes risk."""
    if isinstance(prior, Atoms):
        return float(prior.weights @ risk(prior.states))
    least = average_least_loss(risk.loss, prior) if risk.is_regret else 0
    return average_loss(risk, posteriors_of(risk.likelihood, prior, risk.loss)) - least


def average_loss(risk: RiskFunction, posteriors: Posteriors) -> float:
    """A rule's expected loss under the prior, before any regret is taken."""
    joint = risk.sparse.multiply(posteriors.marginal[:, None]).tocsc()
    total = 0.0
    for coordinates, term in PosteriorLoss.of(risk.loss, posteriors).terms():
        actions, column = np.unique(risk.actions[:, coordinates], axis=0, return_inverse=True)
        for part in batches(len(actions), joint.shape[0] // 8):
            table = term.table(actions[part])
            used = np.flatnonzero((part.start <= column) & (column < part.stop))
            total += float(joint[:, used].multiply(table[:, column[used] - part.start]).sum())
    return total


def average_least_loss(loss: ContinuousLoss, prior: ContinuousPrior) -> float:
    """The prior mean of each state's least loss: the Bayes risk under perfect information."""
    if isinstance(prior, Atoms):
        return float(prior.weights @ loss.least(prior.states).min(axis=1))
    alone = without_data(prior, resolution_for(loss))
    if isinstance(loss, LinearPayoff) and not prior.is_stick_breaking:
        return -_mean_greatest_payoff(loss, prior, alone)
    corners = loss.states.grid(2)
    if loss.has_series and loss.is_convex and not loss.least(corners).any():
        # The least of a convex loss is convex, and no library loss is negative.
        return 0.0
    # A least loss that is 0 but for rounding would look rough, so it is lifted to the losses' size.
    lift = float(abs(loss.table(loss.states.grid(5), loss.actions.line(5))).mean())

    def lifted(_: Array, states: Array) -> Array:
        least = loss.least(states.reshape(-1, states.shape[2])).min(axis=1)
        return np.asarray(least.reshape(states.shape[:2]) + lift)

    planes = [(own.normal, own.offsets[None]) for own in loss.least_kinks]
    return float(alone.expect(lifted, 1, planes)[0, 0] - lift)


def _mean_greatest_payoff(
    payoffs: LinearPayoff, prior: ProductPrior, alone: IteratedIntegrals
) -> float:
    """The payoffs are independent, so their greatest has the product of their distribution
    functions as its own. Its mean is one integral of that, however many arms there are."""
    is_constant = ~payoffs.slopes.any(axis=1)
    constant = payoffs.constants[is_constant].max(initial=-np.inf)
    if is_constant.all():
        return float(constant)
    edges = np.concatenate([axis.edges for axis in alone.axes])
    edges = np.unique(edges.clip(min=constant))
    widths = np.diff(edges)
    if not len(widths):
        return float(edges[0])

    def above(_: Array, values: Array) -> Array:
        below = np.prod([own.below(values) for own in prior.marginals], axis=0)
        return np.asarray(1 - below)[..., None]

    even = PanelAxis.of(
        edges[:-1], edges[1:], np.outer(widths / widths.sum(), WEIGHTS).reshape(1, -1)
    )
    mean = even.expect(above, np.zeros((1, 0)), alone.tolerance)[0, 0, 0]
    return float(edges[0] + widths.sum() * mean)
