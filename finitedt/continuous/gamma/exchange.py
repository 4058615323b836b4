"""The exchange method over a set of priors.

Each round solves the problem at the states so far. The peaks of the rule's risk then join the
states that the free part of the prior may weigh, and those where it breaks a cap join the cap's.
"""

import math
import time
from typing import NamedTuple

import numpy as np

from ...model.arithmetic.numbers import TIE
from ...model.rule import Rule
from ...solver.errors import OutOfTime, SolverError
from ...solver.floating.threads import one_blas_thread
from ..exchange.loop import Ending, extended, repeat
from ..exchange.task import Task
from .by_interior_point import GammaByInteriorPoint
from .by_linear_program import GammaByLinearProgram
from .criterion import Criterion, Proof

_FINER = 8
"""A rule's worst risk is bounded this many times more finely than the task asks."""


class GammaOutcome(NamedTuple):
    """A rule that meets the constraints, a bound on its worst Bayes risk, and a lower bound."""

    rule: Rule
    value: float
    proof: Proof
    converged: bool
    timed_out: bool
    tolerance: float = 0
    """The gap that counts as closed."""


class GammaExchange:
    """The states so far, and the best bounds."""

    def __init__(self, task: Task, criterion: Criterion) -> None:
        self.task = task
        self.criterion = criterion
        kind = (
            GammaByInteriorPoint
            if GammaByInteriorPoint.can_solve(task, criterion)
            else GammaByLinearProgram
        )
        self.strategy = kind(task, criterion)
        self.states = criterion.first_states
        self.rule: Rule | None = None
        self.upper = math.inf
        # With every price 0, the bound is that of the problem with no constraints.
        prices = tuple(np.zeros(1) for _ in task.constraints) if task.randomized else None
        self.proof = criterion.first_proof()._replace(prices=prices)
        model = task.model
        least = model.least(model.mesh) * (not model.is_regret)
        self.least_loss = float(least.min())
        """No Bayes risk is much less. Gaps are shares of the height above it."""
        self.rounding = float(100 * TIE * abs(least).max())

    def run(self) -> GammaOutcome:
        """The bounds when the gap closes or stops shrinking, or when the time is up."""
        ending = self._repeat()
        # At a kink, a cap that leaves no room has prices too high for a penalty in floats.
        has_kinked_cap = self.strategy.caps and not self.task.model.loss.is_smooth
        is_interior = isinstance(self.strategy, GammaByInteriorPoint)
        if ending is Ending.STALLED and is_interior and has_kinked_cap:
            self.strategy = GammaByLinearProgram(self.task, self.criterion)
            ending = self._repeat()
        if self.rule is None and ending is Ending.OUT_OF_TIME:
            raise OutOfTime
        if self.rule is None:
            raise SolverError("no rule was found that meets the caps in every state")
        if self.proof.value - self.upper > self.tolerance:
            raise SolverError(
                f"the lower bound {self.proof.value} is above the upper bound {self.upper}"
            )
        converged = self._is_closed()
        timed_out = not converged and time.monotonic() > self.task.deadline
        proof = self.proof._replace(value=min(self.proof.value, self.upper))
        return GammaOutcome(self.rule, self.upper, proof, converged, timed_out, self.tolerance)

    def _repeat(self) -> Ending:
        with one_blas_thread():
            return repeat(
                self._round, self._is_closed, self.task.deadline, lambda: self.rule is not None
            )

    @property
    def tolerance(self) -> float:
        return self.task.rtol * abs(self.upper - self.least_loss) + self.rounding

    def _is_closed(self) -> bool:
        return self.rule is not None and bool(self.upper - self.proof.value <= self.tolerance)

    def _round(self) -> float:
        """Take a proposal, improve the bounds and add states. Returns the breach, or the gap."""
        task = self.task
        rule, proof = self.strategy.propose(self.states)
        if proof.value >= self.proof.value:
            self.proof = proof

        breach = 0.0
        caps = self.strategy.caps
        for i, cap in caps.items():
            caps[i], excess = cap.against(rule, task.rtol, task.deadline)
            breach = max(breach, excess)

        upper, peaks = self.criterion.above(rule, self.states, task.rtol / _FINER, task.deadline)
        if peaks is not None:
            self.states = extended(self.states, peaks, -math.inf)
        # A search that was cut short may have missed the peak. A proof is true, if wide.
        is_true = task.is_proved or time.monotonic() < task.deadline
        if is_true and not breach and upper < self.upper:
            self.rule = rule
            self.upper = upper
        return breach or self.upper - self.proof.value
