"""A rule's worst Bayes risk over a set of priors, bounded from above and from below."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from ...model.arithmetic.numbers import TIE, Array, shares
from ...model.continuous.integration.losses import PosteriorLoss, average_least_loss, average_loss
from ...model.continuous.integration.posteriors import posteriors_of
from ...model.continuous.model import Model
from ...model.continuous.priors import Atoms, ContinuousPrior
from ...model.continuous.risk import NodeValues, RiskFunction
from ...model.rule import Rule
from ...priors.base import Mixtures
from ...results.prices import Prices
from ..bayes_estimates import Weighted, bayes_estimates
from ..bounds import Maximum, maximize
from ..exchange.actions import even_prior
from ..lower_bounds import DiscretePrior, Penalty


class Proof(NamedTuple):
    """A prior of the set, with prices for the constraints. No rule does better under them."""

    value: float
    members: Array | None = None
    """The weight of each of the set's given priors."""
    free: DiscretePrior | None = None
    """The part of the prior that the set leaves free, with weights that sum to its share."""
    caps: tuple[DiscretePrior, ...] = ()
    """The prices of the caps, as weights on the states of their problems."""
    prices: Prices | None = None


class Member(NamedTuple):
    """One of the given priors, ready to be integrated over."""

    posterior: PosteriorLoss
    least: float
    """What regret takes off its Bayes risks."""

    @classmethod
    def of(cls, model: Model, prior: ContinuousPrior) -> "Member":
        posterior = PosteriorLoss.of(model.loss, posteriors_of(model.likelihood, prior, model.loss))
        return cls(posterior, average_least_loss(model.loss, prior) if model.is_regret else 0)

    @property
    def marginal(self) -> Array:
        return self.posterior.posteriors.marginal


@dataclass(frozen=True, eq=False)
class Criterion:
    """`(1 - free) * max over members of Bayes risk + free * sup over the free priors`."""

    model: Model
    priors: Mixtures

    @cached_property
    def members(self) -> list[Member]:
        return [Member.of(self.model, prior) for prior in self.priors.members]

    @property
    def first_states(self) -> Array:
        """Where the free part starts. Some prior on these has the moments that are asked for."""
        if not self.priors.free:
            return self.model.mesh[:0]
        if self.priors.example is None:
            return self.model.mesh
        return np.unique(np.r_[self.model.mesh, self.priors.example.states], axis=0)

    def first_estimates(self) -> Array:
        """The Bayes estimates under the given priors, or else under an even prior."""
        atoms = [] if self.members else [even_prior(self.model)]
        return self.lagrangian(np.ones(len(self.members)), atoms)[0]

    def first_proof(self) -> Proof:
        """The Bayes risk of one prior of the set, which bounds every rule's worst."""
        free = self.priors.free
        example = self.priors.example
        members = np.full(len(self.members), (1 - free) / max(len(self.members), 1))
        if not free:
            return Proof(self.least_total(members, []), members)
        if example is not None:
            atoms: DiscretePrior | None = DiscretePrior(self.model, example.states, example.weights)
        else:
            atoms = self.free_part(self.model.mesh, np.ones(len(self.model.mesh)))
        if atoms is None:
            return Proof(-np.inf)
        return Proof(self.least_total(members, [atoms]), members, atoms)

    def bayes_risks(self, rule: Rule) -> Array:
        """Under each of the given priors."""
        risk = self.model.risk_function(rule)
        return np.array(
            [average_loss(risk, own.posterior.posteriors) - own.least for own in self.members]
        )

    def above(
        self, rule: Rule, states: Array, rtol: float, deadline: float
    ) -> tuple[float, Maximum | None]:
        """A bound on the rule's worst Bayes risk, and the peaks that the free part should add.

        For prices that are not negative, a free prior's mean of `risk - prices @ conditions` is at
        least its mean risk. So the supremum of that over all states is a bound.
        """
        free = self.priors.free
        given = (1 - free) * self.bayes_risks(rule).max() if self.members else 0.0
        if not free:
            return given, None
        risk = self.model.risk_function(rule)
        if len(self.priors.conditions):
            prices = _best_prices(risk(states), self.priors.at(states))
            fields = {name: getattr(risk, name) for name in risk.__dataclass_fields__}
            risk = _LessQuadratic(**fields, priors=self.priors, prices=prices)
        domain = replace(self.model.domain, points=states)
        level = float(risk(states).max())
        peaks = maximize(risk, domain, rtol, level=level, deadline=deadline)
        return given + free * peaks.upper, peaks._replace(
            states=peaks.states[peaks.risks > level], risks=peaks.risks[peaks.risks > level]
        )

    def free_part(self, states: Array, weights: Array) -> DiscretePrior | None:
        """A method's weights as a prior of the set, or `None` if they are too far from one.

        Tilting them by a combination of the conditions removes what the method's tolerance left.
        """
        weights = shares(weights.clip(0))
        conditions = np.c_[np.ones(len(states)), self.priors.at(states)]
        excess = (weights @ conditions)[1:]
        is_tight = np.r_[True, excess > -abs(excess.max(initial=0))]
        if np.any(excess > 0):
            tight = conditions[:, is_tight]
            missed = np.r_[0, excess][is_tight]
            roots = np.sqrt(weights)
            tilt = np.linalg.lstsq((roots[:, None] * tight).T, -missed, rcond=TIE)[0]
            weights = shares((weights + roots * tilt).clip(0))
        if np.any(weights @ conditions[:, 1:] > TIE):
            return None
        return DiscretePrior(self.model, states, self.priors.free * weights)

    def lagrangian(
        self, members: Array, atoms: Sequence[DiscretePrior], penalty: Penalty | None = None
    ) -> tuple[Array, float]:
        """The best estimates under weights on the members and on atoms; and the least total."""
        parts, least = self._weighted(members, atoms)
        estimates, total = bayes_estimates(parts, penalty)
        return estimates, total - least

    def least_total(self, members: Array, atoms: Sequence[DiscretePrior]) -> float:
        """That least total, for a list of actions too."""
        if not self.model.actions.is_finite:
            return self.lagrangian(members, atoms)[1]
        parts, least = self._weighted(members, atoms)
        table = sum(
            weights[:, None] * own.table(self.model.first_actions) for weights, own in parts
        )
        return float(np.min(table, axis=1).sum() - least)

    def _weighted(
        self, members: Array, atoms: Sequence[DiscretePrior]
    ) -> tuple[list[Weighted], float]:
        """Each part's posterior loss and weights; and what regret takes off their total."""
        parts = [(weight, own) for weight, own in zip(members, self.members) if weight > 0]
        for own in (own.atoms for own in atoms if own.weights.any()):
            prior = Atoms(own.states, shares(own.weights))
            parts.append((own.weights.sum(), Member.of(own.model, prior)))
        weighted = [(weight * own.marginal, own.posterior) for weight, own in parts]
        return weighted, sum(weight * own.least for weight, own in parts)


def _best_prices(risks: Array, conditions: Array) -> Array:
    """The prices, none negative, with the least maximum of `risks - conditions @ prices`."""
    size = np.ptp(risks) or 1
    count = conditions.shape[1]
    found = scipy.optimize.linprog(
        np.r_[1, np.zeros(count)],
        -np.c_[np.ones(len(risks)), conditions],
        (risks.min() - risks) / size,
        bounds=[(0, None)] * (count + 1),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    # Any prices give a true bound, so a failure costs only a round.
    return np.asarray(found.x[1:].clip(0) * size) if found.success else np.zeros(count)


@dataclass(frozen=True, eq=False, kw_only=True)
class _LessQuadratic(RiskFunction):
    """A risk less the priced conditions. Interpolation is exact for those, so no error grows."""

    priors: Mixtures
    prices: Array

    def _at(self, states: Array) -> Array:
        return np.asarray(super()._at(states) - self.priors.at(states) @ self.prices)

    def on_nodes(self, nodes: Array, centres: Array) -> NodeValues:
        branches, sizes = super().on_nodes(nodes, centres)
        conditions = self.priors.at(nodes)
        terms = (abs(conditions) @ self.prices).max(axis=1)
        return NodeValues(branches - (conditions @ self.prices)[:, None], sizes + terms)

    def ceiling(self, corners: Array) -> Array:
        # Each condition is at least -1 in every state.
        return np.asarray(super().ceiling(corners) + self.prices.sum())
