"""Decision rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..typing import Label, LabelsLike, MaybeNone
from .arithmetic.numbers import Array, dot, floats, frozen, full, is_exact, like, tolerance
from .estimators import are_estimates, estimates_frame
from .labels import Bin, Labels, grid_of_pairs, is_pandas, label_array, quote
from .pickling import State
from .reading.cells import read_cell
from .reading.frames import as_pandas
from .reading.matching import locate
from .report import MAX_COLUMNS, MAX_ROWS, Grid, Part, Report, show
from .runs import Runs

if TYPE_CHECKING:
    import pandas as pd

IMPOSSIBLE = "impossible"
"""What prints in place of a decision at an observation that no state can produce."""


class Rule(Report):
    """`matrix[x, a]`: the probability of action a after observation x. Made by `Problem.rule`.

    An optimiser's rule has no decision at an observation that no state can produce. Such
    observations are listed in `impossible`, and `act` refuses them. `matrix`, `indices` and
    `actions` hold an arbitrary action there, which adds nothing to any risk.

    Parameters
    ----------
    observations : tuple
        The labels of the observations.
    actions : tuple
        The labels of the actions.
    choice : array
        A valid matrix, or the position of an action for each observation.
    model : array
        One in the rule's kind of number.
    decided : array of bool, optional
        The observations that have a decision. By default, all.
    """

    observations: Labels
    action_labels: Labels
    """The labels of the matrix's columns."""
    decided: Array
    """The mask of the observations at which the rule has a decision."""
    _model: Array

    def __init__(
        self,
        observations: Labels,
        actions: Labels,
        choice: Array,
        model: Array,
        decided: Array | None = None,
    ) -> None:
        """From a valid matrix or a vector of positions, in the kind of number of `model`.

        `decided` is the mask of the observations that have a decision: by default, all.
        """
        vars(self).update(observations=observations, action_labels=actions, _model=model[:0].copy())
        vars(self)["decided"] = np.ones(len(observations), bool) if decided is None else decided
        vars(self)["matrix" if choice.ndim == 2 else "indices"] = frozen(choice)

    @cached_property
    def matrix(self) -> Array:
        """The read-only probabilities, `[observation, action]`."""
        matrix = full((len(self.observations), len(self.action_labels)), 0, self._model)
        matrix[np.arange(len(matrix)), self.indices] = like(1, self._model).item()
        return frozen(matrix)

    @cached_property
    def indices(self) -> Array | None:
        """The position of the action at each observation, or `None` if the rule randomizes."""
        used = self.matrix > 0
        return frozen(used.argmax(axis=1)) if used.sum() == len(used) else None

    @property
    def exact(self) -> bool:
        """Whether the probabilities are fractions."""
        return is_exact(self._model)

    @property
    def is_deterministic(self) -> bool:
        """Whether each observation has one action."""
        return self.indices is not None

    @property
    def actions(self) -> Labels | MaybeNone:
        """The label of the action at each observation, or `None` if the rule randomizes."""
        return (
            None if self.indices is None else tuple(label_array(self.action_labels)[self.indices])
        )

    @property
    def impossible(self) -> Labels:
        """The observations at which the rule has no decision, as no state can produce them."""
        return tuple(self.observations[x] for x in np.flatnonzero(~self.decided))

    def otherwise(self, action: Label) -> "Rule":
        """The rule that also takes this action at each of the `impossible` observations.

        Parameters
        ----------
        action : label
            What to do at the observations for which the rule has no action.

        Returns
        -------
        Rule
        """
        (place,) = locate([action], self.action_labels, "otherwise", "action")
        row = like(1 * (np.arange(len(self.action_labels)) == place), self._model)
        matrix = np.where(self.decided[:, None], self.matrix, row)
        return Rule(self.observations, self.action_labels, matrix, self._model)

    def require_decisions(self, rows: Array) -> None:
        """Refuse the first of these observations, given by position, that has no decision.

        Parameters
        ----------
        rows : array of int
            The positions of the observations at which the rule must have an action.
        """
        for x in rows[~self.decided[rows]][:1]:
            raise ValueError(
                f"the rule has no decision at observation {quote(self.observations[x])}, which is "
                "impossible in the problem that it was found for: its probability is 0 in every "
                "state. Choose an action with rule.otherwise(action); or, if those zeros are "
                "rounded tails, take the likelihood from fdt.families, which keeps them"
            )

    def act(
        self, observation: Label | LabelsLike, rng: np.random.Generator | int | None = None
    ) -> Any:
        """The action after an observation, drawn with `rng` where the rule randomizes.

        A list, an array or a Series of observations gives an array or a Series of actions. Where
        observations are tuples, an array's last axis, or a DataFrame's row, is one observation.
        A measurement finds the bin that holds it, and a large count finds the pooled tail.

        Parameters
        ----------
        observation : label, or list, array, Series or DataFrame of them
            What was seen.
        rng : numpy Generator or int, optional
            A generator or a seed.

        Returns
        -------
        label, array or Series

        Raises
        ------
        ValueError
            If an observation is unknown, or is one of `impossible`.
        """
        observation = as_pandas(observation)
        tabular = is_pandas(observation, "Series", "DataFrame")
        seen = observation.to_numpy() if hasattr(observation, "to_numpy") else observation
        if not isinstance(seen, list | range | np.ndarray):
            return self.action_labels[self._draw([observation], rng)[0]]
        shape: tuple[int, ...] = (len(seen),) if not isinstance(seen, np.ndarray) else seen.shape
        if isinstance(seen, np.ndarray):
            first = self.observations[0]
            is_measured = isinstance(first, Bin) and seen.shape[-1:] != (2,) and not tabular
            if isinstance(first, tuple) and seen.ndim > 1 and not is_measured:
                shape = shape[:-1]
            seen = seen.reshape(-1, *seen.shape[len(shape) :]).tolist()
        labels = label_array(self.action_labels)
        if {type(label) for label in labels} in ({int}, {float}, {bool}):
            labels = np.array(self.action_labels)
        actions = labels[self._draw(seen, rng)].reshape(shape)
        if not tabular:
            return actions
        import pandas as pd

        return pd.Series(actions, observation.index, name="action")

    def _draw(self, seen: Any, rng: np.random.Generator | int | None) -> Array:
        rows = locate(seen, self.observations, "the argument of act", "observation", measured=True)
        self.require_decisions(rows)
        if self.indices is not None:
            return np.asarray(self.indices[rows])
        distinct, inverse = np.unique(rows, return_inverse=True)
        cumulative = floats(self.matrix[distinct]).cumsum(axis=1)
        draws = np.random.default_rng(rng).random(len(rows)) * cumulative[inverse, -1]
        return sum((column[inverse] <= draws for column in cumulative.T), np.zeros_like(rows))

    def mixture(self) -> tuple[Array, tuple["Rule", ...]]:
        """Weights, and deterministic rules whose average with those weights is this rule."""
        left, rows = self.matrix.copy(), np.arange(len(self.observations))
        weights, rules = [], []
        while (left > 0).any(axis=1).all():
            # Small probabilities go first, before a large one can round them away.
            choice = np.where(left > 0, left, 2).argmin(axis=1)
            weights.append(left[rows, choice].min())
            rules.append(self.with_choice(choice, self._model))
            left[rows, choice] -= weights[-1]
            left[left <= tolerance(left) * self.matrix] = 0
        return like(weights, self._model), tuple(rules)

    def with_choice(self, choice: Array, model: Array) -> "Rule":
        """A rule on the same labels, with other positions or another matrix, not checked.

        Parameters
        ----------
        choice : array
            The position of an action at each observation, or a matrix of probabilities.
        model : array
            One in the rule's kind of number.

        Returns
        -------
        Rule
        """
        return Rule(self.observations, self.action_labels, choice, model, self.decided)

    def mean_actions(self) -> Array:
        """`sum over a of matrix[x, a] * a` at each observation, for numeric action labels."""
        values = []
        for label in self.action_labels:
            try:
                values.append(read_cell(label, self.exact))
            except ValueError:
                raise ValueError(
                    f"mean_actions needs numeric actions, but one is {quote(label)}"
                ) from None
        return dot(self.matrix, like(values, self._model))

    def to_frame(self) -> "pd.DataFrame":
        """The matrix `[observation, action]`, or an estimator's column `estimate`.

        A rule is an estimator if its actions were labelled with numbers. Vectors get a column for
        each coordinate. If it randomizes, it has a row for each estimate that it may give, with its
        `probability`. A row is blank where there is no decision. Whatever takes a rule takes this.
        """
        if are_estimates(self.action_labels):
            return estimates_frame(self)
        cells = np.where(self.decided[:, None], self.matrix, np.nan)
        return Grid(self.observations, self.action_labels, cells).to_frame("observation", "action")

    def __getstate__(self) -> State:
        # Each of these gives the other, and an estimator's positions are far smaller.
        choice = {"matrix": self.matrix} if self.indices is None else {"indices": self.indices}
        attributes, own = super().__getstate__()
        return attributes | choice, own

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        if (self.observations, self.action_labels) != (other.observations, other.action_labels):
            return False
        if self.indices is not None and other.indices is not None:
            return bool(np.array_equal(self.indices, other.indices))
        return bool(np.array_equal(self.matrix, other.matrix))

    def __hash__(self) -> int:
        choice = floats(self.matrix if self.indices is None else self.indices) + 0.0
        return hash((self.observations, self.action_labels, choice.tobytes()))

    def grid(self, max_rows: int = MAX_ROWS) -> Grid:
        """The table to print: the matrix, or the actions in words if that is shorter.

        In a long table, neighbouring observations that are treated alike share a row.

        Parameters
        ----------
        max_rows : int
            The most observations to show.

        Returns
        -------
        Grid
        """
        is_long = len(self.observations) > max_rows
        has_few_actions = len(self.action_labels) <= MAX_COLUMNS
        is_region = is_long and has_few_actions and self.is_deterministic and self.decided.all()
        if is_region and (pairs := grid_of_pairs(self.observations)) is not None:
            return _regions(self, *pairs, max_rows)
        runs = Runs(self.observations, np.arange(len(self.observations)))
        if is_long:
            choices = self.matrix if self.indices is None else self.indices[:, None]
            runs = Runs.of(self.observations, np.where(self.decided[:, None], choices, -1))
        if has_few_actions and not self.is_deterministic:
            cells = _Chances(self, runs.starts)
            return Grid(runs, self.action_labels, cells, "observation", max_rows)
        return Grid(runs, ["action"], _InWords(self, runs.starts), "observation", max_rows)

    def caption(self) -> str:
        shown = np.arange(min(len(self.observations), MAX_COLUMNS))
        more = "/..." if len(self.observations) > MAX_COLUMNS else ""
        return "/".join(show(_InWords(self, shown)[x, 0]) for x in shown.tolist()) + more

    def summary(self) -> list[Part]:
        return ["Deterministic rule" if self.is_deterministic else "Randomized rule", self.grid()]


def _regions(rule: Rule, firsts: Labels, seconds: Labels, places: Array, max_rows: int) -> Grid:
    """For observations that are pairs: given the first, the second parts that get each action."""
    choices = np.asarray(rule.indices)[places]
    rows = Runs.of(firsts, choices)
    columns = [f"{show(action)} if x[1] is" for action in rule.action_labels]
    return Grid(rows, columns, _Ranges(seconds, choices[rows.starts]), "x[0]", max_rows)


@dataclass(frozen=True)
class _Ranges:
    _labels: Labels
    _choices: Array

    def __getitem__(self, cell: tuple[int, int]) -> str:
        row, action = cell
        runs = Runs.of(self._labels, self._choices[row])
        taken = np.flatnonzero(self._choices[row, runs.starts] == action)
        return ", ".join(show(runs[i]) for i in taken) or "-"


@dataclass(frozen=True)
class _Chances:
    _rule: Rule
    _observations: Array

    def __getitem__(self, cell: tuple[int, int]) -> Any:
        x = self._observations[cell[0]]
        return self._rule.matrix[x, cell[1]] if self._rule.decided[x] else IMPOSSIBLE


@dataclass(frozen=True)
class _InWords:
    _rule: Rule
    _observations: Array

    def __getitem__(self, cell: tuple[int, int]) -> Any:
        x = self._observations[cell[0]]
        labels = self._rule.action_labels
        if not self._rule.decided[x]:
            return IMPOSSIBLE
        if self._rule.indices is not None:
            return labels[self._rule.indices[x]]
        row = self._rule.matrix[x]
        used = np.flatnonzero(row > 0)[:MAX_COLUMNS]
        if len(used) == 1:
            return labels[used[0]]
        return ", ".join(f"{show(labels[a])} ({float(row[a]):.0%})" for a in used)
