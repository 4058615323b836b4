"""A decision problem in which one also chooses what to observe, and when to stop."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ...typing import NumberLike, PolicyLike, PriorLike, TableLike, VectorLike
from ..arithmetic.extended import Extended
from ..arithmetic.numbers import Array, Number, floats, fractions, frozen, full, scalar
from ..experiment import Experiment, on_same_states, read_experiment
from ..labels import Labels, listing, quote, read_labels
from ..problem import Problem, require_problem
from ..reading.cells import read_count, read_flag, read_nonnegative
from ..reading.tables import one_each, read_vector
from ..report import Part, Report, Wording, counted, show
from .differences import risk_difference
from .flows import Outcomes, outcomes
from .lattice import Counts, Lattice, Results
from .policy import Policy
from .specs import read_policy
from .stages import DRAWS, Stages

if TYPE_CHECKING:
    import pandas as pd

MAX_HORIZON = 10_000

MAX_TERMS = 500_000_000
"""The most nodes times states times (observations + actions)."""

MAX_EXACT_TERMS = 10_000_000
"""The same in exact numbers, where a term counts once more for each 200 digits."""

MAX_STAGE = 20_000_000
"""The most entries of a table for one stage."""


class SequentialProblem(Report):
    """A problem whose data come in stages, each at a cost. Draws are independent given the state.

    A policy either stops with an action or makes one more draw, and may randomize. Its risk in a
    state is its expected loss plus the expected cost of its draws.

    Parameters
    ----------
    problem : Problem
        The loss, and the likelihood of one draw. With `experiments`, the loss alone.
    cost : number, sequence or mapping
        The cost of a draw, or of each draw in turn. With `experiments`, one cost for all of them
        or one for each.
    horizon : int, optional
        The most draws. By default the last look, or with `repeat=False` all the experiments.
    looks : sequence of int, optional
        The numbers of draws at which one may stop. The first is always reached, and may be 0.
        By default one may stop at the start and after every draw.
    experiments : mapping from names to experiments or likelihoods, optional
        The policy chooses which of these to make next.
    repeat : bool
        With `False`, each experiment is made at most once.

    Raises
    ------
    ValueError
        If a loss is infinite, a cost is negative, or the lattice of counts is past its limit.

    Examples
    --------
    >>> import finitedt as fdt
    >>> coin = fdt.Problem([[0, 20], [20, 0]], [["2/3", "1/3"], ["1/3", "2/3"]])
    >>> tosses = fdt.SequentialProblem(coin, cost=1, horizon=3)
    >>> print(fdt.minimax(tosses).value, *tosses.risk({1: (0, 1)}))
    206/27 23/3 23/3
    """

    problem: Problem
    """The loss, with the labels of the states and the actions."""
    experiments: Mapping[Any, Experiment]
    """Each experiment by its name. The problem's own has the name `None`."""
    costs: Array
    """Read-only, `[draws so far, experiment]`: the cost of the next draw."""
    _stages: Stages

    def __init__(
        self,
        problem: Problem,
        *,
        cost: NumberLike | VectorLike,
        horizon: int | None = None,
        looks: Iterable[int] | None = None,
        experiments: Mapping[Any, TableLike] | None = None,
        repeat: bool = True,
    ) -> None:
        require_problem(problem, "SequentialProblem")
        problem.require_bounded("SequentialProblem")
        repeat = read_flag(repeat, "repeat")
        if experiments is None:
            parts = {None: problem.experiment}
        else:
            problem, parts = _read_experiments(problem, experiments)
        horizon, sizes = _read_looks(horizon, looks, None if repeat else len(parts))
        observations = tuple(part.observations for part in parts.values())
        kinds = tuple(map(len, observations))
        lattice: Lattice = Counts(sum(kinds), horizon) if repeat else Results(kinds, horizon)
        likelihood = Extended.concatenate([part.kernel.whole() for part in parts.values()], axis=1)
        _refuse_too_large(problem, lattice, likelihood)
        stages = Stages(
            lattice=lattice,
            actions=problem.actions,
            experiments=tuple(parts),
            observations=observations,
            looks=sizes,
            repeat=repeat,
            likelihood=likelihood,
        )
        costs = frozen(_read_costs(cost, stages, problem))
        vars(self).update(problem=problem, experiments=parts, costs=costs, _stages=stages)

    @property
    def loss(self) -> Array:
        """Read-only, `[state, action]`."""
        return self.problem.loss

    @property
    def states(self) -> Labels:
        """The labels of the states."""
        return self.problem.states

    @property
    def actions(self) -> Labels:
        """The labels of the actions."""
        return self.problem.actions

    @property
    def horizon(self) -> int:
        """The most draws allowed."""
        return self._stages.horizon

    @property
    def looks(self) -> tuple[int, ...]:
        """The numbers of draws at which one may stop."""
        return tuple(sorted(self._stages.looks))

    @property
    def repeat(self) -> bool:
        """Whether an experiment may be made again."""
        return self._stages.repeat

    @property
    def exact(self) -> bool:
        """Whether the numbers are fractions."""
        return self.problem.exact

    @property
    def wording(self) -> Wording:
        """Whether results print as losses or as payoffs."""
        return self.problem.wording

    def prior(self, spec: PriorLike) -> Array:
        """A prior `[state]`, in the order of the states and in the problem's kind of number.

        Parameters
        ----------
        spec : sequence, mapping, Series or "uniform"
            A probability for each state.

        Returns
        -------
        array `[state]`
        """
        return self.problem.prior(spec)

    def policy(self, spec: PolicyLike) -> Policy:
        """A policy, from one of three forms.

        Parameters
        ----------
        spec : Policy, function, mapping or DataFrame
            A function takes the counts, in the form of `Step.counts`. It returns an action, an
            experiment's name, `None` for another draw, or `{option: probability}` over these. It
            is asked only where it can come and has a choice.
            Boundaries are `{draws: (low, high)}`, or a DataFrame with those two columns: stop with
            the first action at or below `low`, and with the second at or above `high`. Either may
            be `None`. They apply to the sum of observations that are whole numbers, or else to the
            count of the second of two. Columns named after actions name the actions to take.
            The frame from `Policy.to_frame` will do too.

        Returns
        -------
        Policy
        """
        return read_policy(spec, self._stages, self.problem)

    def risk(self, policy: PolicyLike) -> Array:
        """The expected loss plus cost of sampling, in each state.

        Parameters
        ----------
        policy : Policy, function, mapping or DataFrame
            In any form that `SequentialProblem.policy` takes.

        Returns
        -------
        array `[state]`
        """
        return self._outcomes(policy).risk(self.loss, self.costs)

    def risk_difference(self, policy: PolicyLike, other: PolicyLike) -> Array:
        """`risk(policy) - risk(other)`, in full even if they differ only at improbable counts.

        Parameters
        ----------
        policy : Policy, function, mapping or DataFrame
            In any form that `SequentialProblem.policy` takes.
        other : Policy, function, mapping or DataFrame
            Likewise.

        Returns
        -------
        array `[state]`
        """
        if self.exact:
            return np.asarray(self.risk(policy) - self.risk(other))
        moves = self.policy(policy)._moves, self.policy(other)._moves
        return risk_difference(self._stages, self.loss, self.costs, *moves)[0]

    def bayes_risk(self, policy: PolicyLike, prior: PriorLike) -> Number:
        """`prior @ risk`.

        Parameters
        ----------
        policy : Policy, function, mapping or DataFrame
            In any form that `SequentialProblem.policy` takes.
        prior : sequence, mapping, Series or "uniform"
            A probability for each state.

        Returns
        -------
        number
        """
        return scalar(self.prior(prior) @ self.risk(policy))

    def sample_size(self, policy: PolicyLike) -> Array:
        """The expected number of draws, in each state.

        Parameters
        ----------
        policy : Policy, function, mapping or DataFrame
            In any form that `SequentialProblem.policy` takes.

        Returns
        -------
        array `[state]`
        """
        return self._outcomes(policy).sample_size

    def action_probabilities(self, policy: PolicyLike) -> Array:
        """The chance of ending with each action, in each state.

        Parameters
        ----------
        policy : Policy, function, mapping or DataFrame
            In any form that `SequentialProblem.policy` takes.

        Returns
        -------
        array `[state, action]`
        """
        return self._outcomes(policy).actions

    def regret(self) -> "SequentialProblem":
        """The problem with each state's least loss subtracted."""
        regret = object.__new__(SequentialProblem)
        vars(regret).update(vars(self), problem=self.problem.regret())
        return regret

    def to_frame(self) -> "pd.DataFrame":
        """The table `[state, action]` of losses, or of payoffs, as for `Problem`."""
        return self.problem.to_frame()

    def summary(self) -> list[Part]:
        kind = "exact" if self.exact else "float"
        title = (
            f"Sequential problem: {counted(len(self.states), 'state')}, "
            f"{counted(len(self.actions), 'action')}, at most {counted(self.horizon, 'draw')}"
        )
        if len(self.looks) <= self.horizon:
            title += f", looks at {listing(self.looks)}"
        if not self.repeat:
            title += ", each experiment once"
        parts: list[Part] = [f"{title} ({kind})", self.problem._grid()]
        for (name, experiment), costs in zip(self.experiments.items(), self.costs.T):
            prices = " to ".join(map(show, sorted({*np.sort(costs)[[0, -1]]}))) if len(costs) else 0
            parts.append(experiment.grid(f"{'a draw' if name is None else show(name)} at {prices}"))
        return parts

    def _rounded(self, horizon: int) -> "SequentialProblem":
        """The same problem in floats, ending at one of its looks."""
        is_named = self._stages.experiments != DRAWS
        parts = {name: Experiment(part, exact=False) for name, part in self.experiments.items()}
        own = Experiment(self.problem.experiment, exact=False)
        costs = floats(self.costs)
        return SequentialProblem(
            Problem.of(floats(self.loss), own, self.actions, self.wording),
            cost=0 if not horizon else costs[0] if is_named else costs[:horizon, 0],
            looks=[look for look in self.looks if look <= horizon],
            experiments=parts if is_named else None,
            repeat=self.repeat,
        )

    def _outcomes(self, policy: Any) -> Outcomes:
        return outcomes(self._stages, self.policy(policy)._moves)


def _read_experiments(problem: Problem, given: Any) -> tuple[Problem, dict[Any, Experiment]]:
    """The loss and the experiments, on one order of states and in one kind of number."""
    if not isinstance(given, Mapping) or not given:
        raise ValueError(
            f"experiments is {quote(given)}; expected a mapping from names to experiments, "
            'such as {"screen": screen, "biopsy": biopsy}'
        )
    if len(problem.observations) > 1:
        raise ValueError(
            "problem has a likelihood, and experiments is given too; use Problem(loss) alone, and "
            "list its likelihood among the experiments"
        )
    names = read_labels(given, "experiments")
    for name in (name for name in names if name is None or name in problem.actions):
        raise ValueError(
            f"experiments has the name {quote(name)}, which a policy could not tell from an action "
            "or from another draw; rename it"
        )
    titles = [f"experiment {quote(name)}" for name in names]
    parts = on_same_states(list(given.values()), titles)
    # Whole numbers ask for neither kind of number, and unnamed states take the experiments' names.
    exact = problem.exact or (parts[0].exact and not (problem.loss % 1).any())
    states = problem.states
    if states == tuple(range(len(parts[0].states))) and set(states) != set(parts[0].states):
        states = parts[0].states
    experiments = {
        name: read_experiment(part, states, exact=exact, name=title)
        for name, part, title in zip(names, given.values(), titles)
    }
    loss = fractions(problem.loss) if exact else problem.loss
    blind = Problem(loss, states=states, exact=exact)
    return Problem.of(blind.loss, blind.experiment, problem.actions, problem.wording), experiments


def _read_looks(horizon: Any, looks: Any, most: int | None) -> tuple[int, frozenset[int]]:
    """The horizon and the looks. `most` is the number of experiments, if none may be repeated."""
    if horizon is not None:
        horizon = read_count(horizon, "horizon")
    if looks is None:
        if horizon is None and most is None:
            raise ValueError("a SequentialProblem needs horizon=, looks= or repeat=False")
        horizon = min(limit for limit in (horizon, most) if limit is not None)
        _require_near(horizon)
        return horizon, frozenset(range(horizon + 1))
    if isinstance(looks, str) or not np.iterable(looks):
        raise ValueError(f"looks is {quote(looks)}; expected numbers of draws, such as [20, 40]")
    sizes = [read_count(look, "a look") for look in looks]
    if not sizes or any(first >= second for first, second in itertools.pairwise(sizes)):
        raise ValueError(
            f"looks is {quote(sizes)}; expected increasing totals of draws, such as [20, 40]"
        )
    if horizon not in (None, sizes[-1]):
        raise ValueError(f"horizon is {horizon}, but the last look is {sizes[-1]}; leave it out")
    if most is not None and sizes[-1] > most:
        raise ValueError(
            f"looks ends at {sizes[-1]}, but repeat=False allows {counted(most, 'draw')}"
        )
    _require_near(sizes[-1])
    return sizes[-1], frozenset(sizes)


def _require_near(horizon: int) -> None:
    if horizon > MAX_HORIZON:
        raise ValueError(f"horizon is {horizon:,}, past the limit of {MAX_HORIZON:,}")


def _read_costs(cost: Any, stages: Stages, problem: Problem) -> Array:
    shape = stages.horizon, len(stages.experiments)
    if isinstance(cost, str) or not np.iterable(cost):
        return full(shape, read_nonnegative(cost, "cost", problem.loss), problem.loss)
    cost = cost if hasattr(cost, "keys") else list(cost)
    if stages.experiments != DRAWS:
        names = stages.experiments
        table = read_vector(one_each(cost, names), "cost", "experiment", names)
    elif not stages.horizon and not len(cost):
        return full(shape, 0, problem.loss)
    else:
        table = read_vector(cost, "cost", "draw", tuple(range(1, stages.horizon + 1)))
    costs = table.finite_numbers(problem.exact)
    table.refuse(costs < 0, "it cannot be negative")
    return costs[:, None] if stages.experiments == DRAWS else np.tile(costs, (stages.horizon, 1))


def _refuse_too_large(problem: Problem, lattice: Lattice, likelihood: Extended) -> None:
    states, actions = problem.loss.shape
    kinds = likelihood.shape[1]
    situation = (
        f"horizon is {lattice.horizon}: with {counted(kinds, 'observation')}, the counts need"
    )
    terms = 0
    for stage in range(lattice.horizon + 1):
        terms += lattice.size(stage) * states * (kinds + actions)
        if terms > MAX_TERMS or lattice.size(stage) * max(states, actions, kinds) > MAX_STAGE:
            raise ValueError(
                f"{situation} more than the limit of {MAX_TERMS:,} terms, or of {MAX_STAGE:,} "
                "entries at one stage; shorten it, or pool observations"
            )
    if problem.exact:
        unit = math.lcm(*(p.denominator for p in likelihood.mantissas.flat))
        if terms * (1 + lattice.horizon * math.log10(unit) / 200) > MAX_EXACT_TERMS:
            raise ValueError(f"{situation} more exact arithmetic than the limit; use floats")
