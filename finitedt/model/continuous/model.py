"""A continuous problem as the methods see it: arrays of points in, arrays of numbers out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ...typing import RuleLike, TableLike
from ..arithmetic.numbers import Array, floats, shares
from ..experiment import Experiment
from ..kernels import Dense
from ..labels import Labels
from ..pickling import Picklable
from ..problem import Problem
from ..report import LOSSES, Wording
from ..rule import Rule
from .arguments import with_its_actions
from .likelihood import Likelihood
from .losses import ContinuousLoss
from .risk import RiskFunction
from .sets import StateSet
from .spaces import Space

_FIRST_ACTIONS = 65
"""The actions of an interval in a first finite problem. More slow it, and fewer add rounds."""


@dataclass(frozen=True, eq=False)
class Model(Picklable):
    """A loss and a likelihood on the same states. Points are `[point, coordinate]`."""

    loss: ContinuousLoss
    likelihood: Likelihood
    is_regret: bool = False
    wording: Wording = LOSSES

    @property
    def states(self) -> Space:
        return self.loss.states

    @property
    def actions(self) -> Space:
        return self.loss.actions

    @property
    def observations(self) -> Labels:
        return self.likelihood.observations

    def rule(self, spec: RuleLike | None = None, *, matrix: TableLike | None = None) -> Rule:
        """`ContinuousProblem.rule`."""
        actions: Any = self.actions.public
        if not self.actions.is_finite:
            if spec is None or matrix is not None:
                raise ValueError(
                    "the actions are an interval, so a rule cannot be a matrix; give an action, "
                    "or {action: probability}, for each observation"
                )
            if callable(spec):
                spec = [spec(observation) for observation in self.observations]
            spec, actions = with_its_actions(spec)
            self.actions.read(actions, "the rule's actions")
        marginal = Dense(shares(1.0 * self.possible)[None])
        experiment = Experiment.of(marginal, None, self.observations)
        blank = Problem.of(np.zeros((1, len(actions))), experiment, actions)
        return blank.rule(spec, matrix=matrix)

    def finite(self, states: Array, actions: Array) -> Problem:
        """The finite problem at these points."""
        experiment = self.likelihood.at(states)
        return Problem.of(
            self.table(states, actions), experiment, self.actions.labels(actions), self.wording
        )

    def table(self, states: Array, actions: Array) -> Array:
        """`[state, action]`: the loss, or the regret."""
        table = self.loss.table(states, actions)
        return np.asarray(table - self.least(states)[:, None]) if self.is_regret else table

    def least(self, states: Array) -> Array:
        """Each state's least loss, before any regret is taken."""
        return np.asarray(self.loss.least(states).min(axis=1))

    def risk_function(self, rule: Rule) -> RiskFunction:
        """The risk of a rule for this problem."""
        matrix: Any
        if rule.indices is not None:
            # With an estimate for each observation, the full matrix would be square.
            used, columns = np.unique(rule.indices, return_inverse=True)
            rows = np.arange(len(columns))
            matrix = scipy.sparse.csc_array((np.ones(len(rows)), (rows, columns)))
        else:
            used = np.flatnonzero(rule.matrix.any(axis=0))
            matrix = floats(rule.matrix[:, used])
        labels = tuple(rule.action_labels[a] for a in used)
        actions = self.actions.read(labels, "the rule's actions")
        return RiskFunction(self.likelihood, self.loss, self.is_regret, matrix, actions)

    @cached_property
    def domain(self) -> StateSet:
        """All the states."""
        return self.states.whole

    @property
    def is_proved(self) -> bool:
        """Whether bounds on its risks are proved, and not only searched for."""
        is_bounded = self.likelihood.is_library and self.loss.has_series
        return self.loss.is_library and (is_bounded or self.states.is_finite)

    @cached_property
    def mesh(self) -> Array:
        """The states of a first finite problem."""
        return self.likelihood.mesh(self.domain)

    @cached_property
    def first_actions(self) -> Array:
        """The actions of a first finite problem: all of a list."""
        return self.actions.line(_FIRST_ACTIONS)

    @cached_property
    def possible(self) -> Array:
        """The mask of the observations that some state of the mesh can produce."""
        if self.likelihood.is_library:
            return np.ones(len(self.observations), dtype=bool)
        return self.likelihood.at(self.mesh).kernel.possible
