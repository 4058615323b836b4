"""Minimax rules by the exchange method.

With finitely many observations, a least favourable prior has finitely many atoms, so the answer is
that of some finite problem. In each round a strategy proposes a rule and a prior for the states so
far, and the states at which the rule's risk peaks join them. The prior bounds the value from
below, and the rule's worst risk bounds it from above, however they were found.

Source: Hettich and Kortanek (1993), "Semi-infinite programming", SIAM Review 35.
"""

import time
from dataclasses import replace
from typing import NamedTuple

from ...model.rule import Rule
from ...solver.errors import OutOfTime, SolverError
from ...solver.floating.threads import one_blas_thread
from ..bounds import Maximum, maximize
from .enclosure import Enclosure, Lower, Upper
from .loop import Ending, extended, repeat, seconds_until
from .strategies import strategy_for
from .task import Task
from .tidying import with_few_atoms, without_tiny_chances

_QUICK_SEARCH = 1 / 64
"""The effort of a search for peaks, until the gap seems closed and a thorough one is due."""

_FOR_ROUNDS = 0.75
"""If the states are only searched, the rounds take at most this share of a time limit."""

_BEFORE_TIDYING = 0.7
"""The rounds go on to this share of the tolerance. The rest is kept for tidying."""


class Outcome(NamedTuple):
    """The final bounds, and what they are worth."""

    upper: Upper
    lower: Lower
    converged: bool
    timed_out: bool


class Exchange:
    """The states of the finite problem so far, and the best bounds."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.deadline = task.deadline
        """That of the rounds. A search keeps some time back, to measure the last rule."""
        if not task.model.is_proved:
            self.deadline = time.monotonic() + _FOR_ROUNDS * seconds_until(task.deadline)
        self.strategy = strategy_for(replace(task, deadline=self.deadline))
        self.enclosure = Enclosure(task)
        self.states = task.model.mesh
        """States are only ever added, at the end."""
        self.effort = 1 if task.model.is_proved else _QUICK_SEARCH

    def run(self) -> Outcome:
        """The bounds when the gap closes or stops shrinking, or when the time is up."""
        task, enclosure = self.task, self.enclosure
        with one_blas_thread():
            ending = repeat(
                self._round, self._is_done, self.deadline, lambda: enclosure.upper is not None
            )
            self._search_thoroughly()
            if enclosure.upper is None and ending is Ending.OUT_OF_TIME:
                raise OutOfTime
            if enclosure.upper is None:
                raise SolverError("no rule was found that meets the caps in every state")
            timed_out = time.monotonic() > self.deadline
            upper = without_tiny_chances(task, enclosure, enclosure.upper, self._measured)
            lower = with_few_atoms(task, enclosure, upper)
        converged = enclosure.is_closed() and upper.is_measured
        return Outcome(upper, lower, converged, timed_out and not converged)

    def _round(self) -> float:
        """Take a proposal, improve the bounds and add states. Returns the breach, or the gap."""
        enclosure = self.enclosure
        rule, lower, breach = self.strategy.propose(self.states, enclosure)
        enclosure.offer_lower(lower)
        peaks = self._peaks(rule)
        if not breach:
            enclosure.offer_upper(self._upper(rule, peaks))
        self.states = extended(self.states, peaks, enclosure.lower.value)
        return breach or enclosure.gap

    def _is_done(self) -> bool:
        """Whether to stop. A thorough search can reopen a gap that a quick one showed closed."""
        if self.strategy.is_finished(self.enclosure):
            return True
        if self.enclosure.is_closed(_BEFORE_TIDYING):
            self._search_thoroughly()
        return self.enclosure.is_closed(_BEFORE_TIDYING)

    def _search_thoroughly(self) -> None:
        """Measure the best rule again, if a quick search may have missed a peak."""
        enclosure = self.enclosure
        if self.effort == 1 or enclosure.upper is None:
            return
        self.effort = 1
        peaks = self._peaks(enclosure.upper.rule)
        enclosure.upper = self._upper(enclosure.upper.rule, peaks)
        self.states = extended(self.states, peaks, enclosure.lower.value)

    def _measured(self, rule: Rule) -> Upper:
        return self._upper(rule, self._peaks(rule))

    def _upper(self, rule: Rule, peaks: Maximum) -> Upper:
        is_measured = self.task.model.is_proved or not peaks.timed_out
        return Upper(peaks.upper, rule, peaks.states[0], is_measured)

    def _peaks(self, rule: Rule) -> Maximum:
        """A bound on the rule's risk, and the states at which it peaks above the lower bound."""
        model = self.task.model
        return maximize(
            model.risk_function(rule),
            replace(model.domain, points=self.states),
            self.task.rtol / 8,
            floor=self.enclosure.floor,
            level=self.enclosure.lower.value,
            deadline=self.task.deadline,
            effort=self.effort,
        )
