"""With no constraints: the probabilities of some actions are the variables.

After a first rule, each round gives the interior-point method a working set: the states whose risk
lately came near the worst, and the actions that are in use or nearly Bayes.

A least favourable prior often has a few atoms, and its Bayes rule can be poor far from them. So
with a list of actions, every known state also pushes its own risk down, through a logarithmic
barrier. The barrier costs a small share of the present gap, so that the gap keeps shrinking.
"""

from typing import NamedTuple

import numpy as np

from ....model.arithmetic.extended import Extended
from ....model.arithmetic.numbers import NEAR_UNDERFLOW, Array, above_least, shares
from ....model.reading.matching import locate
from ....solver.rows import Risks
from ....solver.tolerances import SCREEN
from ...lower_bounds import DiscretePrior, best_estimates
from ..actions import WorkingActions, even_prior
from ..chances import Chances
from ..enclosure import Enclosure, Lower
from ..interior import minimize_worst
from ..task import Task
from .base import Proposal, Strategy

_MOST_STATES, _MOST_ACTIONS = 500, 2000
"""The size of the working set. A step costs the second times the square of the first."""

_NEAR, _NEAR_ON_INTERVAL = 0.85, 0.6
"""A state joins the working set once its risk has been this share of the worst. The others are
held down by the barrier, or on an interval by nothing."""

_FEWEST_STATES = 120
"""So many of the riskiest states join in any case. They cost little, and save rounds."""

_RIVALS, _RIVALS_ON_INTERVAL = 4, 40
"""An observation has at most so many actions, on average, besides its Bayes action. On an
interval many of them are nearly alike."""

_SLIGHT = 1e-3
"""An action or a state with less than this share of the usual weight is no longer in use."""

_ROOM = 1 / 20
"""The share of the present gap that the barrier costs. More makes the gap shrink slowly, and less
lets the risk pass the worst between the states."""

_FINER = 50
"""A round is solved this many times more finely than the gap that it should leave."""

_NEGLIGIBLE = 1 / 100
"""A probability under this share of `rtol` becomes 0."""

_DISTANCES = 8
"""On an interval, so many estimates join at distances that grow geometrically."""


class _Barrier(NamedTuple):
    """How central a round's solution is to be."""

    costs: Array
    """`[observation, action]`: what the states outside the working set charge."""
    room: float
    """The part of the gap that the states within it are given."""
    tolerance: float


class ByChances(Strategy):
    """For a list of actions."""

    near = _NEAR
    rivals = _RIVALS

    def __init__(self, task: Task, actions: WorkingActions) -> None:
        self.task = task
        self.model = task.model
        self.actions = actions
        self.cutoff = _NEGLIGIBLE * task.rtol
        self.last_cost = 0.0
        """What the last barrier added to the gap."""
        self.watched = np.zeros(0, dtype=np.intp)
        """The positions of the working states. After the first round, `prior` is on them."""

    def propose(self, states: Array, enclosure: Enclosure) -> Proposal:
        if enclosure.upper is None:
            self._start()
        else:
            self.actions.renew(states)
            risks = self.model.risk_function(self.mixture)(states) - enclosure.floor
            self._watch(risks)
            barrier = self._barrier(states, risks, enclosure)
            self._solve(states[self.watched], enclosure.floor, barrier)
        self.actions.remember(self.matrix, *self._bayes_actions())
        return Proposal(self.actions.rule(self.matrix), Lower.of(self.prior))

    def _start(self) -> None:
        """The Bayes rule for the even prior, with its ties split evenly."""
        prior = even_prior(self.model)
        finite = self.model.finite(prior.states, self.actions.points)
        # Scores keep their digits after observations that are too improbable for floats.
        risks = Risks.of(finite.loss, finite.experiment.kernel)
        costs = risks.scores(Extended.of(prior.weights)).table
        is_best = costs <= costs.min(axis=1, keepdims=True) * (1 + SCREEN)
        self._keep(shares(1.0 * is_best, axis=1), prior)

    def _keep(self, matrix: Array, prior: DiscretePrior) -> None:
        """Take a round's solution. `mixture` keeps its actions' labels, as the grid may change."""
        self.matrix = matrix
        self.mixture = self.actions.mixture(matrix)
        self.prior = prior

    def _watch(self, risks: Array) -> None:
        """Choose the working states. Those that the prior uses stay, and then the riskiest."""
        is_near = risks >= min(self.near * risks.max(), risks.max())
        is_near[np.argsort(-risks)[:_FEWEST_STATES]] = True
        is_near[self.watched] = True
        priority = risks.copy()
        if len(self.watched):
            weights = self.prior.weights
            priority[self.watched[weights > _SLIGHT * weights.mean()]] = np.inf
        riskiest_first = np.argsort(-priority[is_near])
        self.watched = np.flatnonzero(is_near)[riskiest_first[:_MOST_STATES]]

    def _solve(self, states: Array, floor: float, barrier: _Barrier) -> None:
        """Keep the solution on the working set."""
        columns = self._columns()
        # An observation with one working action takes it for sure. The rest are the variables.
        is_free = columns.sum(axis=1, keepdims=True) > 1
        matrix = 1.0 * (columns & ~is_free)
        x, a = np.nonzero(columns & is_free)

        kernel = self.model.likelihood.at(states).kernel
        loss = self.model.table(states, self.actions.points) - floor
        effects = kernel.block(np.arange(len(states)), x) * loss[:, a]
        rest = (kernel.expect(matrix) * loss).sum(axis=1)
        chances = Chances(effects + barrier.costs[x, a], x, rest)
        weights = minimize_worst(chances, 0, barrier.tolerance, self.task.deadline, barrier.room)

        matrix[x, a] = chances.chances * (chances.chances > self.cutoff)
        self._keep(shares(matrix, axis=1), DiscretePrior(self.model, states, weights))

    def _columns(self) -> Array:
        """The mask `[observation, action]` of the working actions."""
        costs, marginal = self.actions.weighted_regrets(self.prior)
        last = self.mixture.matrix
        labels = self.model.actions.labels(self.actions.points)
        places = locate(self.mixture.action_labels, labels, "rule", "action")
        columns = np.zeros(costs.shape, dtype=bool)
        columns[:, places] = (last > _SLIGHT) | (last == last.max(axis=1, keepdims=True))
        seen = np.flatnonzero(marginal > self.cutoff / 100)
        regrets = above_least(costs[seen]) / (marginal[seen, None] + NEAR_UNDERFLOW)
        columns[seen] |= self._candidates(regrets)
        return columns

    def _candidates(self, regrets: Array) -> Array:
        """The mask of the Bayes actions, and of those with the next least posterior regrets."""
        chosen = np.zeros(regrets.shape, dtype=bool)
        count = len(regrets) + min(_MOST_ACTIONS, self.rivals * len(regrets))
        chosen.flat[np.argsort(regrets, axis=None)[:count]] = True
        return chosen

    def _barrier(self, states: Array, risks: Array, enclosure: Enclosure) -> _Barrier:
        """Each state adds `-weight * log(height - risk)`, with both measured from the floor.

        The working states get it from the interior-point method, as `room`. For the others its
        tangent at the last rule stands in, which is linear in the rule and so is a table of costs.
        """
        height = enclosure.height
        # If the last barrier caused most of the gap, the working set is right, and needs less room.
        share = _ROOM**2 if self.last_cost > enclosure.gap / 2 else _ROOM
        cost = share * min(enclosure.gap, height / 10)
        self.last_cost = cost
        others = np.delete(np.arange(len(states)), self.watched)
        slopes = 1 / np.maximum(height - risks[others], (1 - self.near) * height)
        weight = cost / (len(self.watched) + slopes @ risks[others].clip(0, height))
        tangents = np.zeros(len(states))
        tangents[others] = weight * slopes
        costs, _ = self.actions.weighted_regrets(DiscretePrior(self.model, states, tangents))
        return _Barrier(costs, weight * len(self.watched), cost / _FINER)

    def _bayes_actions(self) -> list[Array]:
        """Actions that the next round should have. A list has them all already."""
        return []


class ByMixedEstimates(ByChances):
    """For an interval or a box of actions, under a loss with kinks or jumps."""

    near = _NEAR_ON_INTERVAL
    rivals = _RIVALS_ON_INTERVAL

    def _start(self) -> None:
        """The linear program on the first grid finds about where each estimate belongs."""
        self._keep(*self.actions.minimax(self.model.mesh, self.task.rtol, self.task.deadline))

    def _candidates(self, regrets: Array) -> Array:
        """The nearest estimates are nearly alike, so a few from every distance join them."""
        chosen = super()._candidates(regrets)
        ranks = np.geomspace(1, regrets.shape[1], _DISTANCES).astype(int) - 1
        np.put_along_axis(chosen, np.argsort(regrets, axis=1)[:, ranks], True, axis=1)
        return chosen

    def _barrier(self, states: Array, risks: Array, enclosure: Enclosure) -> _Barrier:
        """There is none, since only an accurate prior shows which estimates are missing."""
        costs = np.zeros((len(self.model.observations), len(self.actions.points)))
        return _Barrier(costs, 0, enclosure.tolerance(enclosure.floor + enclosure.height) / _FINER)

    def _bayes_actions(self) -> list[Array]:
        return [best_estimates([self.prior])[0]]
