"""A loss table and a likelihood."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..typing import LabelsLike, PriorLike, RuleLike, RulesLike, TableLike, VectorLike
from .arithmetic.numbers import (
    NEAR_UNDERFLOW,
    Array,
    Number,
    dot,
    expectation,
    fractions,
    frozen,
    full,
    infinite,
    is_exact,
    keep_positive,
    scalar,
)
from .experiment import Experiment, read_experiment, read_likelihood
from .kernels import Dense, batches, may_come_from, may_meet
from .labels import Continuous, Labels, Positions, optional_labels, quote
from .reading.cells import asks_for_exact
from .reading.matching import locate, same_labels
from .reading.specs import read_indices, read_matrix, read_spec, rule_specs
from .reading.tables import Table, read_table
from .report import LOSSES, PAYOFFS, REGRETS, Grid, Part, Report, Wording, counted
from .rule import Rule

if TYPE_CHECKING:
    import pandas as pd


class Problem(Report):
    """`loss[state, action]` and `likelihood[state, observation]`, validated once and immutable.

    Parameters
    ----------
    loss : table `[state, action]`
        Nested lists, an array, a data frame or a sparse matrix. A loss may be `inf`.
    likelihood : table `[state, observation]` or Experiment, optional
        Each row is a probability distribution. Left out, there are no data: one observation.
    states : sequence of labels, optional
        They name the parts of a bare table, and put those of a labelled one in order.
    actions : sequence of labels, optional
        Likewise.
    observations : sequence of labels, optional
        Likewise.
    exact : bool, optional
        Whether to work in fractions. By default, if the input has a fraction, a decimal or a
        numeric string, and no finite float.

    Raises
    ------
    ValueError
        If a cell is not a number, a row of the likelihood is not a distribution, or the tables do
        not fit together.

    Examples
    --------
    >>> umbrella = Problem([[0, 1], [5, 1]], [["0.8", "0.2"], ["0.3", "0.7"]],
    ...                    states=["dry", "wet"], actions=["leave", "take"])
    >>> print(*umbrella.risk(["leave", "take"]))
    1/5 11/5
    """

    loss: Array
    """Read-only, `[state, action]`."""
    experiment: Experiment
    """The likelihood with its labels."""
    actions: Labels
    wording: Wording
    """Whether results print as losses, payoffs or regrets."""

    def __init__(
        self,
        loss: TableLike,
        likelihood: TableLike | None = None,
        *,
        states: LabelsLike | None = None,
        actions: LabelsLike | None = None,
        observations: LabelsLike | None = None,
        exact: bool | None = None,
    ) -> None:
        table = read_table(loss, "loss", "state", "action")
        table = table.arranged(
            optional_labels(states, "states", repeats=True), optional_labels(actions, "actions")
        )
        if likelihood is None:
            likelihood = np.ones((len(table.cells), 1), dtype=int)
        labels: tuple[Labels | None, ...]
        if isinstance(likelihood, Experiment):
            cells, labels, shape = (
                likelihood.sample,
                likelihood.given_labels,
                likelihood.kernel.shape,
            )
        else:
            likelihood = given = read_likelihood(likelihood, "likelihood")
            cells, labels, shape = given.cells, given.labels, given.cells.shape
        _refuse_both_transposed(table, labels, shape)
        if states is None:
            table = _without_row_numbers(table, labels[0])
        table = _aligned(table, labels[0], shape[0])
        exact = asks_for_exact([table.cells, cells], exact)
        observations = optional_labels(observations, "observations")
        experiment = read_experiment(likelihood, table.axis(0), observations, exact)
        wording = PAYOFFS if table.negated else LOSSES
        actions = table.labels[1] or Positions(table.axis(1))
        vars(self).update(vars(Problem.of(_losses(table, exact), experiment, actions, wording)))

    @classmethod
    def from_payoffs(
        cls, payoffs: TableLike, likelihood: TableLike | None = None, **options: Any
    ) -> "Problem":
        """The problem with `loss = -payoffs`. Takes the same options as `Problem`.

        Its results print as payoffs. Their fields, such as `value` and `risk`, are still losses.

        Parameters
        ----------
        payoffs : table `[state, action]`
            Gains, of which more is better.
        likelihood : table `[state, observation]` or Experiment, optional
            Each row is a probability distribution. Left out, there are no data: one observation.
        **options : keywords
            `states`, `actions`, `observations` and `exact`, as for `Problem`.

        Returns
        -------
        Problem
        """
        table = read_table(payoffs, "payoffs", "state", "action")
        return cls(replace(table, negated=True), likelihood, **options)

    @classmethod
    def of(
        cls, loss: Array, experiment: Experiment, actions: Labels, wording: Wording = LOSSES
    ) -> "Problem":
        """A problem from parts known to be valid and of one kind of number.

        Parameters
        ----------
        loss : array
            The table `[state, action]`.
        experiment : Experiment
            The likelihood.
        actions : tuple
            The labels of the actions.
        wording : Wording
            Whether results print as losses, payoffs or regrets.

        Returns
        -------
        Problem
        """
        problem = object.__new__(cls)
        vars(problem).update(
            loss=frozen(loss), experiment=experiment, actions=actions, wording=wording
        )
        return problem

    @property
    def likelihood(self) -> Array:
        """Read-only, `[state, observation]`."""
        return self.experiment.matrix

    @property
    def states(self) -> Labels:
        """The labels of the states."""
        return self.experiment.states

    @property
    def observations(self) -> Labels:
        """The labels of the observations."""
        return self.experiment.observations

    @property
    def exact(self) -> bool:
        """Whether the numbers are fractions."""
        return is_exact(self.loss)

    def rule(
        self,
        spec: RuleLike | None = None,
        *,
        matrix: TableLike | Rule | None = None,
        indices: VectorLike | None = None,
    ) -> Rule:
        """A rule, from one of three forms.

        Parameters
        ----------
        spec : Rule, sequence, mapping or function, optional
            An action's label (never its position) for each observation; or a mapping or function
            from observation to a label or to `{action: probability}`.
        matrix : table `[observation, action]`, optional
            The probability of each action.
        indices : sequence of int, optional
            An action's position for each observation.

        Returns
        -------
        Rule
        """
        if sum(form is not None for form in (spec, matrix, indices)) != 1:
            raise ValueError("a rule needs exactly one of spec, matrix= and indices=")
        labels, possible = (self.observations, self.actions), self.experiment.kernel.possible
        if isinstance(source := spec if matrix is None else matrix, Rule):
            return self._adopted(source)
        if indices is not None:
            choice = read_indices(indices, *labels)
        elif matrix is not None:
            choice = read_matrix(matrix, *labels, self.exact, possible)
        else:
            choice = read_spec(spec, *labels, self.exact, possible)
        return Rule(*labels, choice, self.loss)

    def _adopted(self, rule: Rule) -> Rule:
        """A rule from any problem, if it decides wherever this one's observations are possible."""
        labels, possible = (self.observations, self.actions), self.experiment.kernel.possible
        if (rule.observations, rule.action_labels, rule.exact) == (*labels, self.exact):
            rule.require_decisions(np.flatnonzero(possible & ~rule.decided))
            return rule
        matrix = read_matrix(rule, *labels, self.exact, possible)
        if rule.decided.all():
            return Rule(*labels, matrix, self.loss)
        rows = locate(self.observations, rule.observations, "rule", "observation")
        rule.require_decisions(rows[possible])
        return Rule(*labels, matrix, self.loss, rule.decided[rows])

    def valid_rule(self, choice: Array) -> Rule:
        """An optimiser's rule, with these positions or this matrix, which are not checked.

        Parameters
        ----------
        choice : array
            The position of an action at each observation, or a matrix of probabilities.

        Returns
        -------
        Rule
        """
        possible = self.experiment.kernel.possible
        return Rule(self.observations, self.actions, choice, self.loss, possible)

    def deterministic_rules(self) -> Iterator[Rule]:
        """All `actions ** observations` of them, lazily."""
        for choice in itertools.product(range(len(self.actions)), repeat=len(self.observations)):
            yield Rule(self.observations, self.actions, np.array(choice), self.loss)

    def prior(self, spec: PriorLike, name: str = "prior") -> Array:
        """A prior `[state]`: from a sequence, a mapping of every state, a Series or "uniform".

        Parameters
        ----------
        spec : sequence, mapping, Series or "uniform"
            A probability for each state.
        name : str
            What an error calls it.

        Returns
        -------
        array `[state]`
            In the order of the states, and in the problem's kind of number.
        """
        if isinstance(spec, str) and spec.strip().lower() == "uniform":
            return frozen(full(len(self.states), 1, self.loss) / len(self.states))
        table = read_table(spec, name, "state")
        self._refuse_prior_on_actions(table)
        return table.arranged(self.states).probabilities(self.exact)

    def _refuse_prior_on_actions(self, prior: Table) -> None:
        """Textbooks print a payoff table with the actions in its rows."""
        if prior.fits(0, self.states) or not prior.fits(0, self.actions):
            return
        table = self.wording.say("loss", "payoff")
        raise ValueError(
            f"{prior.name} fits the {counted(len(self.actions), 'action')} and not the "
            f"{counted(len(self.states), 'state')}, so the {table} table looks transposed: it "
            "needs a row for each state and a column for each action (on the command line, "
            "--actions-in-rows reads it the other way)"
        )

    def risk(self, rule: RuleLike) -> Array:
        """`sum over x, a of likelihood[s, x] * rule[x, a] * loss[s, a]`, for each state s.

        Parameters
        ----------
        rule : Rule, sequence, mapping or function
            In any form that `Problem.rule` takes.

        Returns
        -------
        array `[state]`
        """
        matrix, kernel = self.rule(rule).matrix, self.experiment.kernel
        risk: Array = (kernel.expect(matrix) * self.finite_loss).sum(axis=1)
        if not self.is_bounded:
            taken = may_meet(kernel, matrix > 0)
            risk[(taken & infinite(self.loss)).any(axis=1)] = math.inf
        return risk

    def bayes_risk(self, rule: RuleLike, prior: PriorLike) -> Number:
        """`prior @ risk`, with `0 * inf = 0`.

        Parameters
        ----------
        rule : Rule, sequence, mapping or function
            In any form that `Problem.rule` takes.
        prior : sequence, mapping, Series or "uniform"
            A probability for each state.

        Returns
        -------
        number
        """
        return scalar(expectation(self.prior(prior), self.risk(rule))[()])

    def marginal(self, prior: PriorLike) -> Array:
        """`prior @ likelihood`: the probability of each observation.

        Parameters
        ----------
        prior : sequence, mapping, Series or "uniform"
            A probability for each state.

        Returns
        -------
        array `[observation]`
        """
        return self.experiment.kernel.weigh(self.prior(prior)[:, None])[:, 0]

    def posterior(self, prior: PriorLike) -> Array:
        """`[state, observation]`, with zeros at an observation of probability zero.

        Parameters
        ----------
        prior : sequence, mapping, Series or "uniform"
            A probability for each state.

        Returns
        -------
        array `[state, observation]`
        """
        joint = self.experiment.kernel.whole() * self.prior(prior)[:, None]
        return keep_positive(joint.shares(axis=0).floats(), joint.positive)

    def posterior_loss(self, prior: PriorLike) -> Array:
        """`[observation, action]`, with zeros at an observation of probability zero.

        Parameters
        ----------
        prior : sequence, mapping, Series or "uniform"
            A probability for each state.

        Returns
        -------
        array `[observation, action]`
        """
        kernel, weights, marginal = self.experiment.kernel, self.prior(prior), self.marginal(prior)
        if isinstance(kernel, Dense):
            expected = dot(self.posterior(prior).T, self.finite_loss)
        else:
            expected = kernel.weigh(weights[:, None] * self.finite_loss)
            expected /= np.where(marginal == 0, 1, marginal)[:, None]
            states, rare = np.flatnonzero(weights), np.flatnonzero(marginal < NEAR_UNDERFLOW)
            for part in batches(len(rare), len(states)):
                joint = kernel.extended(states, rare[part]) * weights[states, None]
                expected[rare[part]] = dot(joint.shares(0).floats().T, self.finite_loss[states])
        expected[self.risks_infinity(self.prior(prior) > 0)] = math.inf
        return expected

    def regret(self) -> "Problem":
        """The problem with each state's least loss subtracted."""
        regret = self.finite_loss - self.loss.min(axis=1, keepdims=True)
        return Problem.of(
            np.where(infinite(self.loss), math.inf, regret), self.experiment, self.actions, REGRETS
        )

    def among(self, rules: RulesLike) -> "Problem":
        """The problem with no data whose actions are these rules and whose losses are their risks.

        The actions' labels are the `Rule`s themselves, each once, or the keys of a mapping from
        names to rules.

        Parameters
        ----------
        rules : sequence of rules, or mapping from names to rules
            Each in any form that `Problem.rule` takes.

        Returns
        -------
        Problem
        """
        members = [self.rule(spec) for spec in rule_specs(rules, "rules")]
        if not isinstance(rules, Mapping):
            members = list(dict.fromkeys(members))
        labels = tuple(rules if isinstance(rules, Mapping) else members)
        if not members:
            raise ValueError("rules is empty; it needs at least one rule")
        risks = np.stack([self.risk(rule) for rule in members], axis=1)
        for state in np.flatnonzero(infinite(risks).all(axis=1))[:1]:
            raise ValueError(
                f"each of these rules has an infinite risk in state {quote(self.states[state])}"
            )
        blind = Problem(risks, states=self.states, actions=labels, exact=self.exact)
        return Problem.of(blind.loss, blind.experiment, labels, self.wording)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether every loss is finite."""
        return not infinite(self.loss).any()

    @cached_property
    def finite_loss(self) -> Array:
        """The loss with 0 in place of infinity."""
        if self.is_bounded:
            return self.loss
        return frozen(np.where(infinite(self.loss), full(1, 0, self.loss), self.loss))

    def tables_in_full(self) -> tuple[Array, Array]:
        """The likelihood and `finite_loss` as plain arrays: in fractions, if floats lose a tail."""
        if self.experiment.kernel.underflows:
            return self.experiment.kernel.whole().fractions(), fractions(self.finite_loss)
        return self.likelihood, self.finite_loss

    def risks_infinity(self, states: Array | None = None) -> Array:
        """`[observation, action]`: where one of the states (a mask) can have an infinite loss.

        Parameters
        ----------
        states : array of bool, optional
            By default, all of them.

        Returns
        -------
        array of bool
        """
        if self.is_bounded:
            return np.zeros((len(self.observations), len(self.actions)), dtype=bool)
        harm = infinite(self.loss) if states is None else infinite(self.loss) & states[:, None]
        return may_come_from(self.experiment.kernel, harm)

    def ruinous_observations(self) -> Array:
        """Where every action risks an infinite loss. One makes every worst risk infinite."""
        return np.flatnonzero(self.risks_infinity().all(axis=1))

    def require_bounded(self, caller: str) -> None:
        """Refuse an infinite loss on behalf of a call that needs a bounded risk set.

        Parameters
        ----------
        caller : str
            The name that the error gives.
        """
        if not self.is_bounded:
            state, action = np.argwhere(infinite(self.loss))[0]
            raise ValueError(
                f"{caller} needs finite losses, but loss for state {quote(self.states[state])} "
                f"and action {quote(self.actions[action])} is infinite (inf)"
            )

    def to_frame(self) -> "pd.DataFrame":
        """The table `[state, action]` of losses, or of payoffs if the problem was given by them.

        The likelihood is `experiment.to_frame()`.
        """
        return self._grid().to_frame("state", "action")

    def _grid(self) -> Grid:
        return Grid(self.states, self.actions, self.wording.signed(self.loss), self.wording.loss)

    def summary(self) -> list[Part]:
        sizes = zip((*self.loss.shape, len(self.observations)), ("state", "action", "observation"))
        kind = "exact" if self.exact else "float"
        parts: list[Part] = [
            f"Problem: {', '.join(counted(*size) for size in sizes)} ({kind})",
            self._grid(),
        ]
        if len(self.observations) > 1:
            parts.append(self.experiment.grid("likelihood"))
        return parts


def require_problem(value: Any, caller: str) -> None:
    """Refuse anything else in the place of a call's problem."""
    if isinstance(value, Continuous):
        raise ValueError(
            f"{caller} needs a finite Problem, not a {type(value).__name__}; put a continuous "
            "problem on a grid with its on_grid(states, actions)"
        )
    if isinstance(getattr(value, "problem", None), Problem) and hasattr(value, "horizon"):
        raise ValueError(
            f"{caller} needs a Problem with a fixed sample, not a {type(value).__name__}; for n "
            "draws, make one with Problem(loss, experiment.repeat(n))"
        )
    if not isinstance(value, Problem):
        raise ValueError(
            f"{caller} takes a Problem first, not a {type(value).__name__}; "
            "make one with Problem(loss, likelihood)"
        )


def _refuse_both_transposed(
    loss: Table, labels: tuple[Labels | None, ...], shape: tuple[int, ...]
) -> None:
    """Refuse a loss and a likelihood that agree on their columns and not on their rows."""

    def agree(axis: int) -> bool:
        ours, theirs = loss.labels[axis], labels[axis]
        return loss.cells.shape[axis] == shape[axis] and (
            not ours or not theirs or same_labels(ours, theirs)
        )

    if agree(1) and not agree(0) and shape[1] not in (1, shape[0], len(loss.cells)):
        raise ValueError(
            f"{loss.name} and likelihood differ in their rows and agree in their {shape[1]} "
            "columns, so both may be transposed: each needs a row for each state"
        )


def _without_row_numbers(loss: Table, states: Labels | None) -> Table:
    """A frame of simulation draws has row numbers, which do not name the likelihood's states."""
    if not loss.has_row_numbers or states is None or len(states) != len(loss.cells):
        return loss
    if same_labels(loss.axis(0), states) or same_labels(loss.axis(1), states):
        return loss
    return replace(loss, labels=(None, loss.labels[1]))


def _aligned(loss: Table, states: Labels | None, size: int) -> Table:
    """The loss with the likelihood's states if it has none, unless it is the transposed one."""
    if loss.labels[0] is None and states is not None and len(loss.cells) == size:
        return loss.arranged(states, None)
    rows, columns = loss.cells.shape
    if states is not None and loss.labels[0] is not None:
        if same_labels(loss.labels[1] or (), states) and not same_labels(loss.labels[0], states):
            loss.arranged(states, None)  # Raises, with the message for a transposed table.
    elif loss.labels[0] is None and rows != size == columns:
        raise ValueError(
            f"{loss.name} has {rows} rows and likelihood has {size}, but each needs a row for "
            f"each state: one of them may be transposed ({loss.name} is {rows} x {columns})"
        )
    return replace(loss, labels=(loss.axis(0), loss.labels[1]))


def _losses(table: Table, exact: bool) -> Array:
    loss = table.numbers(exact)
    if table.negated:
        loss = 0 - loss
    table.refuse(loss == -math.inf, "an infinite gain is not allowed")
    for state in np.flatnonzero(infinite(loss).all(axis=1))[:1]:
        raise ValueError(
            f"{table.name} for state {quote(table.axis(0)[state])} is infinite for every action; "
            "a state needs a finite one"
        )
    return loss
