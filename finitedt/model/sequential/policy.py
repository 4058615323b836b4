"""A rule for when to stop drawing and what to do then, and a way to follow it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...typing import Label, LabelsLike, MaybeNone
from ..arithmetic.numbers import TIE, Array, floats, fractions, frozen, is_exact
from ..exporting import frame, one_row
from ..labels import Labels, label_array, quote, read_labels
from ..problem import Problem
from ..reading.cells import read_count
from ..reading.matching import locate
from ..report import Part, Report, counted, show
from .lattice import Totals
from .stages import DRAWS, Moves, Stages, simplest
from .tree import as_grid, chances_at, short_name, unfold
from .weights import posterior

if TYPE_CHECKING:
    import pandas as pd

_MAX_PRINTED = 31
"""A policy prints as its tree if that has no more nodes than this."""


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Report):
    """At every count of up to `horizon` draws: the action to stop with, or the next experiment.

    It may toss a coin to choose. `SequentialProblem.policy` makes one from a function of the
    counts, or from boundaries.

    >>> import finitedt as fdt
    >>> coin = fdt.Problem([[0, 20], [20, 0]], [["2/3", "1/3"], ["1/3", "2/3"]])
    >>> policy = fdt.sequential(coin, ["1/2", "1/2"], cost=1, horizon=10).policy
    >>> policy.start().observe(1)
    After 1 draw: draw again
    >>> policy.run([1, 0, 1, 1, 0, 0])
    After 4 draws: stop and choose 1
    """

    _stages: Stages
    _moves: Moves
    problem: Problem | MaybeNone = None
    """The losses and the states; `None` for a policy made by `from_looks`."""
    prior: Array | MaybeNone = None
    """A prior for which the policy is Bayes; `None` if no optimiser made it."""
    _best_actions: Moves | None = None
    """The action that would be best at each node, also where the policy goes on."""
    _decided: tuple[Array, ...] | None = None
    """Masks of the nodes at which a user's policy was asked. It reaches no others."""

    @classmethod
    def from_looks(
        cls, observations: LabelsLike, actions: LabelsLike, stopping: Mapping[int, Array]
    ) -> "Policy":
        """A policy that looks at the running totals of its observations. It needs no problem.

        Parameters
        ----------
        observations : sequence of labels
            What one draw can give: whole numbers, or tuples of them, none negative.
        actions : sequence of labels
            What it can stop with.
        stopping : mapping from a number of draws to an array
            `[total, action]`, with an axis for each total if there are several: the chance of
            stopping with each action at that look. What is left goes on to the next look.

        Returns
        -------
        Policy
        """
        labels = read_labels(observations, "observations")
        values = tuple(
            tuple(read_count(part, "observations") for part in np.ravel(x).tolist()) for x in labels
        )
        tables = {read_count(look, "a look"): np.asarray(table) for look, table in stopping.items()}
        if not tables:
            raise ValueError("stopping is empty; it needs at least one look")
        lattice = Totals(values, max(tables))
        actions = read_labels(actions, "actions")
        stages = Stages(lattice, actions, DRAWS, (labels,), frozenset(tables))
        moves = [
            _moves_at_look(tables[n], (*lattice.shape(n), len(actions)), n, n == lattice.horizon)
            if n in tables
            else np.broadcast_to(len(actions), lattice.size(n))
            for n in range(lattice.horizon + 1)
        ]
        return cls(stages, tuple(moves))

    @property
    def horizon(self) -> int:
        """The most draws allowed."""
        return self._stages.horizon

    @property
    def options(self) -> Labels:
        """The actions, and then the experiments' names, with `None` for another draw."""
        return self._stages.options

    @property
    def is_deterministic(self) -> bool:
        """Whether it never tosses a coin."""
        return all(moves.ndim == 1 for moves in self._moves)

    def start(self, *, seed: int | np.random.Generator | None = None) -> "Step":
        """The step before any draw.

        Parameters
        ----------
        seed : int or Generator, optional
            For the coins that a randomized policy tosses. By default they differ at each call.

        Returns
        -------
        Step
        """
        return self._step((0,) * len(self._stages.owners), np.random.default_rng(seed))

    def run(
        self, observations: Iterable[Any], *, seed: int | np.random.Generator | None = None
    ) -> "Step":
        """Take observations one by one, until the policy stops or they run out.

        Parameters
        ----------
        observations : iterable of labels, or mapping
            The draws, in order. If each experiment is made at most once, a mapping from their names
            to their results will do.
        seed : int or Generator, optional
            For the coins that a randomized policy tosses. By default they differ at each call.

        Returns
        -------
        Step
        """
        return self.trace(observations, seed=seed)[-1]

    def trace(
        self, observations: Iterable[Any], *, seed: int | np.random.Generator | None = None
    ) -> list["Step"]:
        """Every step of `run`, from the start.

        Parameters
        ----------
        observations : iterable of labels, or mapping
            As for `run`.
        seed : int or Generator, optional
            As for `run`.

        Returns
        -------
        list of Step
        """
        if not np.iterable(observations):
            raise ValueError(f"observations is {quote(observations)}; expected a sequence")
        steps = [self.start(seed=seed)]
        if isinstance(observations, Mapping):
            observations = self._when_asked(observations, steps)
        for observation in () if steps[0].stop else observations:
            steps.append(steps[-1].observe(observation))
            if steps[-1].stop:
                break
        return steps

    def at(self, counts: Iterable[Any], *, seed: int | np.random.Generator | None = None) -> "Step":
        """The step after these counts, even if the policy would have stopped on the way.

        Parameters
        ----------
        counts : sequence or mapping
            In the form of `Step.counts`. A mapping may leave out the zeros.
        seed : int or Generator, optional
            As for `run`.

        Returns
        -------
        Step
        """
        return self._step(self._stages.read_counts(counts), np.random.default_rng(seed))

    def stage(self, draws: int) -> tuple[Array, Array, Array]:
        """All counts of so many draws, `[row, observation]`, with two vectors `[row]`.

        They are whether to stop, and the position of the best action if one did stop. Where the
        policy tosses a coin they give its likeliest move, and `probabilities` gives them all.

        Parameters
        ----------
        draws : int
            From 0 to the horizon.

        Returns
        -------
        tuple of three arrays
        """
        draws = self._read_stage(draws)
        moves = self._moves[draws]
        likeliest = moves if moves.ndim == 1 else moves.argmax(axis=1)
        stops = likeliest < len(self._stages.actions)
        otherwise = 0 if self._best_actions is None else self._best_actions[draws]
        choices = np.where(stops, likeliest, otherwise)
        return self._stages.lattice.nodes(draws), frozen(stops), frozen(choices)

    def probabilities(self, draws: int) -> Array:
        """`[row, option]` for the rows of `stage(draws)`: the chance of each of the `options`.

        Parameters
        ----------
        draws : int
            From 0 to the horizon.

        Returns
        -------
        array
        """
        moves = self._moves[self._read_stage(draws)]
        model = moves if self.problem is None else self.problem.loss
        return frozen(self._stages.chances(moves, model))

    def posteriors(self, draws: int) -> Array:
        """`[state, row]` for the rows of `stage(draws)`; zeros where the prior gives no chance.

        Parameters
        ----------
        draws : int
            From 0 to the horizon.

        Returns
        -------
        array
        """
        return self._posterior(self.stage(draws)[0])

    def to_frame(self) -> "pd.DataFrame":
        """A row for each count, with `draws`, `stop` and `action`. It goes back in as a policy.

        A choice among experiments adds the column `experiment`. A randomized policy has a row for
        each move that it may make, with its `probability`.
        """
        import pandas as pd

        stages = self._stages
        parts = [self._rows(n) for n in range(self.horizon + 1)]
        draws, counts, options, chances = map(np.concatenate, zip(*parts))
        stops = options < len(stages.actions)
        labels = label_array(self.options)[options]
        index = stages.index(counts)
        table = frame({"draws": draws, "stop": stops}, index)
        table["action"] = pd.Series(np.where(stops, labels, np.array(None)), index, object)
        if stages.experiments != DRAWS:
            table["experiment"] = pd.Series(np.where(stops, np.array(None), labels), index, object)
        return table if self.is_deterministic else table.assign(probability=chances)

    def grid(self) -> Part:
        """What a result prints of the policy: its tree if that is small, and else one line."""
        return self.summary()[-1]

    def summary(self) -> list[Part]:
        stages = self._stages
        first = chances_at(stages, self._moves, np.zeros(len(stages.owners), dtype=np.intp))
        opening = " or ".join(
            f"stop at once and choose {show(stages.actions[option])}"
            if option < len(stages.actions)
            else show(short_name(stages, option))
            for option in first
        )
        kind = "Policy" if self.is_deterministic else "Randomized policy"
        title = f"{kind} for at most {counted(self.horizon, 'draw')}; first step: {opening}"
        tree = unfold(stages, self._moves, _MAX_PRINTED)
        if tree is None or len(tree) == len(first) == 1:
            return [title]
        return [title, as_grid(stages, tree)]

    def _rows(self, stage: int) -> tuple[Array, Array, Array, Array]:
        """The draws, node, option and probability of each move that a stage may make."""
        chances = self.probabilities(stage)
        used = chances > 0
        if self._decided is not None:
            used &= self._decided[stage][:, None]
        places, options = np.nonzero(used)
        nodes = self._stages.lattice.nodes(stage)[places]
        return np.full(len(places), stage), nodes, options, chances[used]

    def _when_asked(self, results: Mapping[Any, Any], steps: list["Step"]) -> Iterable[Any]:
        """The result of each experiment in turn, as the last of the steps asks for it."""
        if self._stages.repeat:
            raise ValueError(
                "observations is a mapping; expected the draws in order. "
                "Policy.at(counts) takes their counts"
            )
        self._stages.read_counts(results)
        while steps[-1].experiment in results:
            yield results[steps[-1].experiment]

    def _read_stage(self, draws: int) -> int:
        draws = read_count(draws, "draws")
        self._stages.require_within(draws)
        return draws

    def _posterior(self, counts: Array) -> Array:
        if self.prior is None:
            raise ValueError(
                "this policy has no prior, so it has no posterior; the policy from "
                "bayes(problem, prior) has one"
            )
        return posterior(self.prior, self._stages.likelihoods.at(counts))

    def _step(self, counts: tuple[int, ...], coins: np.random.Generator) -> "Step":
        stages = self._stages
        draws = self._read_stage(sum(counts))
        vector = np.array(counts)
        if not stages.possible(vector[None]).any():
            labels = (x for own in stages.observations for x in own)
            seen = tuple(x for x, count in zip(labels, counts) if count)
            raise ValueError(f"no state can produce all of the observations {quote(seen)}")
        if self._decided and not self._decided[draws][stages.lattice.place(draws, vector)]:
            raise ValueError(f"the policy never reaches {quote(stages.as_seen(counts))}")
        chances = chances_at(stages, self._moves, vector)
        option = int(coins.choice(list(chances), p=floats(list(chances.values()))))
        return Step(self, counts, option, chances, coins)


def _moves_at_look(table: Array, shape: tuple[int, ...], look: int, is_last: bool) -> Array:
    if table.shape != shape:
        raise ValueError(f"stopping at {look} has the shape {table.shape}; expected {shape}")
    stopping = (fractions if is_exact(table) else floats)(table).reshape(-1, shape[-1])
    going = 1 - stopping.sum(axis=1)
    if not is_exact(table):
        going[abs(going) < TIE] = 0
    if not (stopping >= 0).all() or (going != 0 if is_last else going < 0).any():
        raise ValueError(
            f"stopping at {look} needs probabilities that sum to {'' if is_last else 'at most '}1 "
            "over the actions"
        )
    return simplest(np.column_stack([stopping, going]))


@dataclass(frozen=True, eq=False, repr=False)
class Step(Report):
    """Where a policy stands after some draws. If it had a coin to toss here, it has tossed it."""

    policy: Policy
    _counts: tuple[int, ...]
    _option: int
    _chances: dict[int, Any]
    _coins: np.random.Generator

    @property
    def stop(self) -> bool:
        """Whether the policy stops."""
        return self._option < len(self.policy._stages.actions)

    @property
    def action(self) -> Any:
        """The action to take; `None` if the policy draws again."""
        return self.policy.options[self._option] if self.stop else None

    @property
    def experiment(self) -> Any:
        """The name of the experiment to make next; `None` if it stops, or there are no names."""
        return None if self.stop else self.policy.options[self._option]

    @property
    def probabilities(self) -> dict[Any, Any]:
        """The chance that each of the policy's `options` had here, without the zeros."""
        return {self.policy.options[option]: chance for option, chance in self._chances.items()}

    @property
    def counts(self) -> Any:
        """How often each observation has come, as a tuple.

        With named experiments it is a dictionary from each name to such a tuple; or, if each is
        made at most once, from those made so far to their results.
        """
        return self.policy._stages.as_seen(self._counts)

    @property
    def draws(self) -> int:
        """The number of draws so far."""
        return sum(self._counts)

    @property
    def posterior(self) -> Array:
        """`[state]`, from the policy's `prior`; zeros if that gave these draws no chance."""
        return self.policy._posterior(np.array([self._counts]))[:, 0]

    def observe(self, observation: Label) -> "Step":
        """The step after one more draw.

        Parameters
        ----------
        observation : label
            What the next draw gave.

        Returns
        -------
        Step
        """
        if self.stop:
            raise ValueError(
                f"the policy has stopped, after {counted(self.draws, 'draw')}; "
                "Policy.at(counts) gives its advice at any count within the horizon"
            )
        stages = self.policy._stages
        experiment = self._option - len(stages.actions)
        labels = stages.observations[experiment]
        (x,) = locate([observation], labels, "the sample", "observation", measured=True)
        counts = list(self._counts)
        counts[stages.columns[experiment].start + x] += 1
        return self.policy._step(tuple(counts), self._coins)

    def to_frame(self) -> "pd.DataFrame":
        """One row: `draws`, `stop`, `action`, and `experiment` if the experiments have names."""
        figures = {"draws": self.draws, "stop": self.stop, "action": self.action}
        if self.policy._stages.experiments != DRAWS:
            figures["experiment"] = self.experiment
        return one_row("step", figures)

    def summary(self) -> list[Part]:
        advice = self.policy._stages.in_words(self._option)
        if len(self._chances) > 1:
            advice += f" (by a coin that gave this the chance {show(self._chances[self._option])})"
        return [f"After {counted(self.draws, 'draw')}: {advice}"]
