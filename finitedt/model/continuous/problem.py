"""A decision problem whose states or actions are continuous."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...typing import ContinuousPriorLike, LabelsLike, NumberLike, RuleLike, StatesLike, TableLike
from ..experiment import Experiment
from ..labels import Continuous, Labels, read_labels
from ..problem import Problem
from ..report import PAYOFFS, REGRETS, Part, Report, Wording, counted
from ..rule import Rule
from .arguments import (
    agreed_states,
    read_likelihood,
    read_loss,
    read_payoffs,
    read_user_loss,
)
from .experiment import ContinuousExperiment
from .integration.losses import average_risk
from .losses import ContinuousLoss
from .model import Model
from .priors import read_prior
from .risk import RiskFunction
from .sets import Interval, Polytope, read_points

LikelihoodLike = ContinuousExperiment | Experiment | Callable[[Any], Any]
StatesArgument = Interval | Polytope | Sequence[Interval] | LabelsLike | None


class ContinuousProblem(Report, Continuous):
    """A loss and a likelihood over an interval or a box of states. The observations are finite.

    `minimax` and `worst_risk` take one. With the library's families and losses, their bounds are
    proved for every state. With a function of your own, the states are searched.

    Parameters
    ----------
    loss : loss from `fdt.losses` on an `Interval`, or function
        A function `loss(state, action)` gets arrays that broadcast together. A state with several
        coordinates comes as a tuple of arrays.
    likelihood : family from `fdt.families` on an `Interval`, or function
        A function `likelihood(state)` gets a vector of states, or a tuple of vectors, and gives a
        row of probabilities for each state. If only the actions are continuous, an `Experiment`.
    states : Interval, tuple of up to three, or Polytope, optional
        Needed if both the loss and the likelihood are functions.
    actions : Interval or list of labels, optional
        For a loss that is a function. By default the interval of states.
    observations : list of labels, optional
        For a likelihood that is a function. By default 0, 1, 2, ...

    Raises
    ------
    ValueError
        If the parts disagree about the states, or if at some state the likelihood is not a
        distribution or the loss is not finite.

    Examples
    --------
    >>> import finitedt as fdt
    >>> p = fdt.Interval(0, 1)
    >>> proportion = fdt.ContinuousProblem(fdt.losses.squared(p), fdt.families.binomial(4, p))
    >>> proportion.risk(lambda x: x / 4, [0.2, 0.5])
    array([0.04  , 0.0625])
    """

    _model: Model

    def __init__(
        self,
        loss: ContinuousLoss | Callable[[Any, Any], Any],
        likelihood: LikelihoodLike,
        *,
        states: StatesArgument = None,
        actions: Interval | LabelsLike | None = None,
        observations: LabelsLike | None = None,
    ) -> None:
        domain = agreed_states(loss, likelihood, states)
        loss = read_loss(loss, domain, actions)
        model = Model(loss, read_likelihood(likelihood, domain, observations))
        # A user's functions are checked wherever they are evaluated, and first here.
        loss.table(model.mesh, model.first_actions)
        vars(self)["_model"] = model

    @classmethod
    def from_payoffs(
        cls,
        payoffs: Interval | Polytope | Sequence[Interval | NumberLike] | Callable[[Any, Any], Any],
        likelihood: LikelihoodLike,
        *,
        states: StatesArgument = None,
        actions: Interval | LabelsLike | None = None,
        observations: LabelsLike | None = None,
    ) -> "ContinuousProblem":
        """The problem with `loss = -payoffs`. Its results print as payoffs.

        Parameters
        ----------
        payoffs : sequence or function
            An entry for each action: a number that it pays in every state, or an `Interval`, which
            stands for the next coordinate of the state. With `arms.states`, each action pays its
            own arm's parameter. Or else a function `payoff(state, action)`.
        likelihood, states, actions, observations
            As for `ContinuousProblem`.

        Returns
        -------
        ContinuousProblem
        """
        domain = agreed_states(None, likelihood, states)
        if callable(payoffs):
            loss: ContinuousLoss = replace(read_user_loss(payoffs, domain, actions), sign=-1)
        else:
            loss = read_payoffs(payoffs, domain, actions)
        problem = cls(loss, likelihood, observations=observations)
        return problem_of(replace(problem._model, wording=PAYOFFS))

    @property
    def loss(self) -> ContinuousLoss:
        """The loss, before any regret is taken."""
        return self._model.loss

    @cached_property
    def experiment(self) -> ContinuousExperiment:
        """The likelihood."""
        return ContinuousExperiment(self._model.likelihood)

    @property
    def is_regret(self) -> bool:
        """Whether each state's least loss is taken off."""
        return self._model.is_regret

    @property
    def wording(self) -> Wording:
        """Whether its results print as losses, payoffs or regrets."""
        return self._model.wording

    @property
    def states(self) -> Any:
        """An interval, a tuple of them or a polytope; or labels, if only actions are continuous."""
        return self._model.states.public

    @property
    def actions(self) -> Any:
        """An interval, a tuple of intervals, or labels."""
        return self._model.actions.public

    @property
    def observations(self) -> Labels:
        """The labels of the observations."""
        return self._model.observations

    def regret(self) -> "ContinuousProblem":
        """The problem with each state's least loss subtracted."""
        return problem_of(replace(self._model, is_regret=True, wording=REGRETS))

    def rule(self, spec: RuleLike | None = None, *, matrix: TableLike | None = None) -> Rule:
        """A rule for this problem.

        Parameters
        ----------
        spec : Rule, sequence, mapping or function, optional
            As for `Problem.rule`. Where the actions are an interval, any numbers will do, so a
            rule that was solved on a grid is a rule here too.
        matrix : table `[observation, action]`, optional
            The probability of each action, in place of `spec`, where the actions are a list.

        Returns
        -------
        Rule
        """
        return self._model.rule(spec, matrix=matrix)

    def risk(self, rule: RuleLike, states: StatesLike) -> Any:
        """The rule's expected loss at some states.

        Parameters
        ----------
        rule : Rule, sequence, mapping or function
            In any form that `rule` takes.
        states : state or sequence of states
            Where to evaluate it.

        Returns
        -------
        float or array
            A float for one state, and a vector for a sequence of them.
        """
        return at_states(self._model.risk_function(self.rule(rule)), states)

    def bayes_risk(self, rule: RuleLike, prior: ContinuousPriorLike) -> float:
        """The rule's risk, averaged over a prior.

        Parameters
        ----------
        rule : Rule, sequence, mapping or function
            In any form that `rule` takes.
        prior : SciPy distribution, tuple of them, mapping from states to weights, or "uniform"
            As for `bayes`.

        Returns
        -------
        float
        """
        model = self._model
        risk = model.risk_function(self.rule(rule))
        return average_risk(risk, read_prior(prior, model.states))

    def on_grid(self, states: StatesLike, actions: StatesLike | None = None) -> Problem:
        """An ordinary finite problem, with some of the states and actions.

        Parameters
        ----------
        states : sequence of states
            For a box, a list of tuples, or one grid of numbers to use along every side.
        actions : sequence of actions, optional
            By default all the actions if they are a list, and otherwise the action nearest to
            each state, or to its target.

        Returns
        -------
        Problem
        """
        model = self._model
        points = model.likelihood.read_grid(states)
        if actions is None:
            return model.finite(points, model.loss.default_actions(points))
        labels = read_labels(actions, "actions")
        return model.finite(points, model.actions.read(labels, "actions"))

    def summary(self) -> list[Part]:
        kind = self.wording.loss
        return [
            f"Continuous problem ({kind}): states in {self._model.states}, actions in "
            f"{self._model.actions}, {counted(len(self.observations), 'observation')}"
        ]


def at_states(function: RiskFunction, states: Any) -> Any:
    """A function's value at one state, or its values at several."""
    space = function.likelihood.states
    values = function(space.checked(read_points(states, "states", space.dimensions), "states"))
    return float(values[0]) if np.ndim(states) == (space.dimensions > 1) else values


def model_of(problem: ContinuousProblem) -> Model:
    """What the methods work with."""
    return problem._model


def problem_of(model: Model) -> ContinuousProblem:
    """A model as users see it."""
    problem = object.__new__(ContinuousProblem)
    vars(problem)["_model"] = model
    return problem
