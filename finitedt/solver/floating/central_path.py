"""A sharper start for a minimax program with many tight states, by an interior-point method.

With hundreds of tight states, a round of generation takes thousands of dense pivots, and each of
its vertices breaks states that the working set lacks. Here the actions that smoothing left in play
get a few steps of Mehrotra's predictor-corrector method instead (On the implementation of a
primal-dual interior point method, SIAM Journal on Optimization 2, 1992). They solve

    minimise t   subject to   chances @ effects + slacks = t,   with chances, slacks >= 0,

where the chances at each observation sum to 1. Those sums are eliminated, so a step factorises a
matrix only as large as the states in sight. We begin with the riskiest states, and bring others
into sight as they come near the worst risk. Like smoothing, this need not be right.
"""

import logging
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ...model.arithmetic.numbers import Array
from ..rows import FactoredRows
from ..watch import Watch
from .softmin import Softmin

_STEPS = 40
"""The most steps. About twenty are usual."""

_GAP, _USEFUL_GAP = 1e-8, 1e-5
"""The relative gap at which to stop, since rounding would soon spoil the steps; and the largest at
which the result is a better start than smoothing's."""

_SPREAD = 1e-3
"""The share of the weight that lies evenly on all states. It decides the actions that the least
favourable prior leaves open, as the perturbation will. Less would not show within the gap."""

_MIXED = 0.1
"""The share of the smoothed solution that is evened out, to start well inside the bounds."""

_FIRST_STATES = 1.5
"""So many states are in sight at first, for each one that has weight."""

_TO_BOUNDARY = 0.95
"""The share of the way to the nearest bound that a step may go."""

_RIDGE = 1e-13
"""The share of its diagonal that is added to the matrix, whose rows are nearly dependent."""

_USED = 1e-4
"""An action with a smaller chance is left for generation to find, if it is needed."""

_IN_SIGHT = 0.1
"""A state comes into sight when its slack is under this share of the gap. With more, the first
steps would bring in nearly all the states."""

_NEARLY_TIGHT = 3e-3
"""States within this share of the worst risk start in the working set. More make its rows nearly
dependent, and fewer make more rounds."""


class Centre(NamedTuple):
    """A nearly optimal rule and prior, from the middle of the optimal ones."""

    rule: Array
    prior: Array
    weights: Array
    """The prior, with a little weight on every state."""
    rows: Array
    """The states that are nearly tight."""


@dataclass(frozen=True, eq=False)
class _Iterate:
    """A point, or a direction. Each chance pairs with a cost, and each slack with a weight."""

    chances: Array
    slacks: Array
    worst: float
    costs: Array
    weights: Array

    @property
    def gap(self) -> float:
        return float(self.chances @ self.costs + self.slacks @ self.weights)

    @property
    def mean_product(self) -> float:
        return self.gap / (len(self.chances) + len(self.slacks))

    def moved(self, direction: "_Iterate", share: float) -> "_Iterate":
        """A whole step, or this share of the way to a bound; the primal and the dual apart."""
        primal = share * _reach(
            np.r_[self.chances, self.slacks], np.r_[direction.chances, direction.slacks]
        )
        dual = share * _reach(
            np.r_[self.costs, self.weights], np.r_[direction.costs, direction.weights]
        )
        return _Iterate(
            chances=self.chances + primal * direction.chances,
            slacks=self.slacks + primal * direction.slacks,
            worst=self.worst + primal * direction.worst,
            costs=self.costs + dual * direction.costs,
            weights=self.weights + dual * direction.weights,
        )


def _reach(values: Array, changes: Array) -> float:
    """The share of the changes, at most 1, that leaves no value negative."""
    return float(1 / (-changes / values).max(initial=1))


def centred(risks: FactoredRows, soft: Softmin, watch: Watch) -> Centre | None:
    """The end of the path from a smoothed solution, or `None` if the steps fell short of it."""
    game = _Game(risks, soft)
    point = game.start(soft)
    for _ in range(_STEPS):
        watch.tick(f"centring, to {point.gap:.0e} of the value")
        point = game.with_near_states(point)
        try:
            point = _step(game, point)
        except linalg.LinAlgError:
            logging.getLogger("finitedt").info("centring met a singular matrix")
            break
        if not point.gap > _GAP:
            break
    return game.centre(point) if point.gap < _USEFUL_GAP else None


def _step(game: "_Game", point: _Iterate) -> _Iterate:
    """Aim at the optimum; then again, nearer the central path the less that would gain."""
    newton = _Newton(game, point)
    by_action = point.chances * point.costs
    by_state = point.slacks * point.weights
    predictor = newton.direction(-by_action, -by_state)
    target = point.mean_product * (point.moved(predictor, 1).gap / point.gap) ** 2
    corrector = newton.direction(
        target - by_action - predictor.chances * predictor.costs,
        target - by_state - predictor.slacks * predictor.weights,
    )
    return point.moved(corrector, _TO_BOUNDARY)


class _Game:
    """The actions in play, in order of observation, against the `states` in sight."""

    def __init__(self, risks: FactoredRows, soft: Softmin) -> None:
        self.risks = risks
        self.x, self.a = np.nonzero((soft.in_play | (soft.regret == 0)).T)
        self.sums = sparse.csr_array((np.ones(len(self.x)), (self.x, np.arange(len(self.x)))))
        """Adds up the actions at each observation."""
        self.gaps = risks.gaps / (abs(soft.excess).max() or 1)
        self.spread = _SPREAD / len(self.gaps)
        self.spread_costs = risks.kernel.weigh(self.spread * self.gaps)[self.x, self.a]

        has_weight = soft.extra > 0
        riskiest = np.argsort(-np.where(has_weight, np.inf, soft.excess), kind="stable")
        self.states = riskiest[: int(_FIRST_STATES * has_weight.sum())]
        self.effects = self._effects(self.states)
        """`[action in play, state in sight]`."""

    def start(self, soft: Softmin) -> _Iterate:
        """The smoothed solution, moved away from its bounds."""
        chances = self._shares(soft.rule[self.a, self.x])
        chances = (1 - _MIXED) * chances + _MIXED * self._shares(np.ones(len(chances)))
        weights = (1 - _MIXED) * soft.extra[self.states] + _MIXED / len(self.states)
        excess = chances @ self.effects
        worst = excess.max() + _MIXED**2
        slacks = worst - excess
        scores = self.scores(weights)
        least = np.minimum.reduceat(scores, self.sums.indptr[:-1])
        costs = scores - least[self.x] + np.mean(weights * slacks)
        return _Iterate(chances, slacks, worst, costs, weights)

    def scores(self, weights: Array) -> Array:
        """The weighted excess of each action in play."""
        return np.asarray(self.effects @ weights + self.spread_costs)

    def with_near_states(self, point: _Iterate) -> _Iterate:
        """Bring into sight the states that are nearly tight, each on the central path."""
        slacks = self._slacks(point)
        near = np.setdiff1d(np.flatnonzero(slacks < _IN_SIGHT * point.gap), self.states)
        if not len(near):
            return point
        self.states = np.r_[self.states, near]
        self.effects = np.hstack([self.effects, self._effects(near)])
        room = np.maximum(abs(slacks[near]), point.gap)
        return replace(
            point,
            slacks=np.r_[point.slacks, room],
            weights=np.r_[point.weights, point.mean_product / room],
        )

    def centre(self, point: _Iterate) -> Centre:
        """The point, without the chances and weights that are on their way to 0."""
        prior = np.zeros(len(self.gaps))
        prior[self.states] = point.weights
        weights = prior + self.spread
        slacks = self._slacks(point)
        prior[prior < np.minimum(slacks, prior.max())] = 0
        rule = self._rule(self._shares(point.chances * (point.chances > _USED)))
        return Centre(rule, prior / prior.sum(), weights, np.flatnonzero(slacks < _NEARLY_TIGHT))

    def _effects(self, states: Array) -> Array:
        chances = self.risks.kernel.block(states, np.arange(self.risks.shape[1]))
        return np.asarray(chances.T[self.x] * self.gaps[states].T[self.a])

    def _shares(self, amounts: Array) -> Array:
        return np.asarray(amounts / (self.sums @ amounts)[self.x])

    def _rule(self, chances: Array) -> Array:
        rule = np.zeros(self.risks.shape[1:])
        rule[self.x, self.a] = chances
        return rule

    def _slacks(self, point: _Iterate) -> Array:
        """Those of all the states."""
        taken = self.risks.kernel.expect(self._rule(point.chances))
        return np.asarray(point.worst - np.einsum("sa,sa->s", taken, self.gaps))


class _Newton:
    """Newton's equations at a point, reduced to the changes in the weights, and factorised."""

    def __init__(self, game: _Game, point: _Iterate) -> None:
        self.game = game
        self.point = point
        self.mobility = point.chances / point.costs
        """How far each chance moves for a change in its cost."""
        totals = game.sums @ self.mobility
        self.means = game.sums @ sparse.diags_array(self.mobility / totals[game.x])
        """Averages the actions at each observation, by their mobility."""
        vectors = game.effects - (self.means @ game.effects)[game.x]
        vectors *= np.sqrt(self.mobility)[:, None]
        matrix = vectors.T @ vectors
        diagonal = np.diag(matrix) * (1 + _RIDGE) + point.slacks / point.weights
        np.fill_diagonal(matrix, diagonal)
        self.root = linalg.cho_factor(matrix, overwrite_a=True, check_finite=False)
        self.per_worst = self._solved(np.ones(len(matrix)))
        """How the weights fall as the worst risk rises."""
        self.primal_miss = point.worst - point.chances @ game.effects - point.slacks
        self.dual_miss = self._deviations(game.scores(point.weights) - point.costs)

    def direction(self, by_action: Array, by_state: Array) -> _Iterate:
        """The step that mends the equations, and changes the pairs' products by these amounts."""
        point = self.point
        effects = self.game.effects
        pull = by_action / point.chances - self.dual_miss
        risen = (self.mobility * self._deviations(pull)) @ effects
        weights = self._solved(by_state / point.weights + risen - self.primal_miss)
        worst = (weights.sum() + point.weights.sum() - 1) / self.per_worst.sum()
        weights = weights - worst * self.per_worst
        chances = self.mobility * self._deviations(pull - effects @ weights)
        return _Iterate(
            chances=chances,
            slacks=(by_state - point.slacks * weights) / point.weights,
            worst=worst,
            costs=(by_action - point.costs * chances) / point.chances,
            weights=weights,
        )

    def _deviations(self, values: Array) -> Array:
        """Each action's value less the mean at its observation."""
        return np.asarray(values - (self.means @ values)[self.game.x])

    def _solved(self, side: Array) -> Array:
        return np.asarray(linalg.cho_solve(self.root, side, check_finite=False))
