"""For a convex loss: each round is solved by the interior-point method.

That method finds the least maximum of some rows. Each problem is put in that form.

- A set of priors has a row for each member, or for each state that its free part may weigh.
- A cap adds the row `Bayes risk + steepness * (risk - cap)` for each of its states.
- A condition on the moments takes `price * condition` off each row, and its price is a further
  variable.

Under a cap, the optimum is the real one once `steepness` is above the sum of the true multipliers.
This is the exact minimax penalty method; see Antczak (2015), doi:10.1007/s10483-015-1929-9.
"""

import numpy as np

from ...finite.constraint_set import InfeasibleConstraints
from ...model.arithmetic.numbers import Array, shares
from ...model.rule import Rule
from ...solver.tolerances import LAST_DIGITS
from ..exchange.actions import estimator
from ..exchange.caps import CapAtStates
from ..exchange.interior import Variables, minimize_worst
from ..exchange.task import Task
from ..lower_bounds import bayes_risk
from .chances import ChanceRows
from .criterion import Criterion, Proof
from .estimates import EstimateRows

_FINER = 1000
"""Rounds are solved this many times more finely than the task. An estimate is right only to the
square root of that, and the few extra steps cost little."""

_FIRST_STEEPNESS, _STEEPER, _STEEPEST = 10.0, 30, 1e9
"""A steeper penalty is exact for more problems, but costs steps and digits."""

_BINDING = 0.5
"""The penalty is made steeper once a multiplier passes this share of it."""

_PROXIMAL = 1e-6
"""The curvature of the prices, over the size of the risks. Less takes fewer steps, but makes
Newton's equations lose digits."""


class GammaByInteriorPoint:
    """The only constraint that it takes is one cap on the problem's own risk, under one prior."""

    def __init__(self, task: Task, criterion: Criterion) -> None:
        self.task = task
        self.criterion = criterion
        self.caps = CapAtStates.all_of(task)
        self.steepness = _FIRST_STEEPNESS
        self.rows = EstimateRows if task.model.loss.is_smooth else ChanceRows
        self.estimates = criterion.first_estimates()

    @staticmethod
    def can_solve(task: Task, criterion: Criterion) -> bool:
        loss = task.model.loss
        is_interval = not loss.actions.is_finite and loss.actions.dimensions == 1
        if not (loss.is_smooth or (loss.is_convex and is_interval)):
            return False
        is_own_cap = [cap.model is task.model for cap in task.caps.values()] == [True]
        is_one_prior = len(criterion.members) == 1 and not criterion.priors.free
        return not task.constraints or (len(task.constraints) == 1 and is_own_cap and is_one_prior)

    def propose(self, states: Array) -> tuple[Rule, Proof]:
        """A rule that is best at these free states and at the cap's, and a lower bound."""
        if self.caps:
            self.estimates, proof = self._under_cap()
        elif self.criterion.priors.free:
            self.estimates, proof = self._over_states(states)
        else:
            self.estimates, proof = self._over_members()
        return estimator(self.task.model, self.estimates), proof

    def _under_cap(self) -> tuple[Array, Proof]:
        (cap,) = self.caps.values()
        count = len(cap.states)
        while True:
            # The first row is the Bayes risk alone.
            steep = self.steepness * np.eye(count + 1)[:, 1:]
            offsets = steep.sum(axis=1) * (cap.cap - cap.margin)
            rows = self._rows(cap.states, np.c_[steep, np.ones(count + 1)], offsets)
            weights = self._minimize(rows)[1:]
            if weights.sum() < _BINDING or self.steepness > _STEEPEST:
                break
            if bayes_risk([cap.priced(shares(weights))]) > cap.cap + cap.rounding:
                raise InfeasibleConstraints("no rule meets the cap", (0,))
            # Under a loss with kinks, the next actions then crowd round a better estimate.
            self.estimates = rows.values
            self.steepness *= _STEEPER
        prices = cap.priced(self.steepness * weights)
        charge = cap.cap * prices.weights.sum()
        total = self.criterion.least_total(np.ones(1), [prices])
        # At high prices these nearly cancel, and their rounding could lift the bound.
        value = total - charge - LAST_DIGITS * (abs(total) + abs(charge))
        return rows.values, Proof(value, np.ones(1), None, (prices,), (prices.weights,))

    def _over_members(self) -> tuple[Array, Proof]:
        # The estimates need some state, but no row weighs it.
        mixing = np.eye(len(self.criterion.members) + 1)[1:]
        rows = self._rows(self.task.model.mesh[:1], mixing, 0)
        members = self._minimize(rows)
        return rows.values, Proof(self.criterion.least_total(members, []), members, prices=())

    def _over_states(self, states: Array) -> tuple[Array, Proof]:
        criterion = self.criterion
        share = criterion.priors.free
        members = np.full(len(self.criterion.members), 1 - share)
        mixing = np.c_[share * np.eye(len(states)), np.tile(members, (len(states), 1))]
        rows = self._rows(states, mixing, 0)
        conditions = criterion.priors.at(states)
        weights = self._minimize(_WithPrices(rows, conditions) if conditions.size else rows)
        free = criterion.free_part(states, weights)
        value = -np.inf if free is None else criterion.least_total(members, [free])
        return rows.values, Proof(value, members, free, prices=())

    def _rows(
        self, states: Array, mixing: Array, offsets: Array | float
    ) -> EstimateRows | ChanceRows:
        """`mixing @ [risks at the states, Bayes risks of the members] - offsets`."""
        return self.rows(self.criterion, self.estimates, states, mixing, offsets)

    def _minimize(self, variables: Variables) -> Array:
        return minimize_worst(variables, self.task.rtol / _FINER, deadline=self.task.deadline)


class _WithPrices:
    """Rows less `conditions @ prices`, where the prices are further variables, none negative.

    The rows are linear in the prices, so a slight proximal term gives them a curvature.
    """

    def __init__(self, rows: Variables, conditions: Array) -> None:
        self.rows = rows
        self.conditions = conditions
        self.prices = np.zeros(conditions.shape[1])
        self.roots = 0 * self.prices

    def risks(self) -> Array:
        return np.asarray(self.rows.risks() - self.conditions @ self.prices)

    def regret(self, prior: Array) -> float:
        pull = prior @ self._gradients(prior)
        return self.rows.regret(prior) + float(np.sum(pull**2) / 2)

    def linearized(self, prior: Array, target: float) -> tuple[Array, Array]:
        gradients, pull = self.rows.linearized(prior, target)
        own = self._gradients(prior)
        return np.c_[gradients, own], np.r_[pull, prior @ own]

    def _gradients(self, prior: Array) -> Array:
        """Those of the rows in the prices, each of which is scaled by its curvature."""
        excess = prior @ self.conditions
        # Both sizes are taken under the present prior, which may be far narrower than the states.
        curvatures = _PROXIMAL * (prior @ self.conditions**2) / (prior @ abs(self.rows.risks()))
        self.roots = ((self.prices > 0) | (excess > 0)) / np.sqrt(curvatures)
        return np.asarray(-self.conditions * self.roots)

    def reach(self, moves: Array) -> float:
        """Prices are clipped at 0, so they do not shorten a step."""
        return self.rows.reach(moves[: -len(self.prices)])

    def move(self, moves: Array, length: float) -> None:
        own = moves[-len(self.prices) :]
        self.rows.move(moves[: -len(self.prices)], length)
        self.prices = (self.prices + length * own * self.roots).clip(0)
