"""Decision rules."""

from functools import cached_property
from typing import Any

import numpy as np

from .cells import read_cell
from .labels import Labels, is_pandas, label_array, locate, pandas_index, quote
from .numbers import Array, dot, floats, frozen, full, is_exact, like, tolerance
from .report import MAX_COLUMNS, MAX_ROWS, Grid, Part, Report, show


class Rule(Report):
    """`matrix[x, a]`: the probability of action a after observation x. Made by `Problem.rule`."""

    observations: Labels
    action_labels: Labels
    """The labels of the matrix's columns."""
    _model: Array

    def __init__(self, observations: Labels, actions: Labels, choice: Array, model: Array) -> None:
        """From a valid matrix or a vector of positions, in the kind of number of `model`."""
        vars(self).update(observations=observations, action_labels=actions, _model=model[:0].copy())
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
    def actions(self) -> Labels | None:
        """The label of the action at each observation, or `None` if the rule randomizes."""
        return (
            None if self.indices is None else tuple(label_array(self.action_labels)[self.indices])
        )

    def act(self, observation: Any, rng: np.random.Generator | int | None = None) -> Any:
        """The action after an observation, drawn with `rng` where the rule randomizes.

        A list, an array or a Series of observations gives an array or a Series of actions. Where
        observations are tuples, an array's last axis, or a DataFrame's row, is one observation.
        """
        tabular = is_pandas(observation, "Series", "DataFrame")
        if not tabular and not isinstance(observation, list | range | np.ndarray):
            return self.action_labels[self._draw([observation], rng)[0]]
        seen = observation.to_numpy() if tabular else observation
        shape: tuple[int, ...] = (len(seen),) if not isinstance(seen, np.ndarray) else seen.shape
        if isinstance(seen, np.ndarray):
            if isinstance(self.observations[0], tuple) and seen.ndim > 1:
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
        rows = locate(seen, self.observations, "the argument of act", "observation")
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
            rules.append(Rule(self.observations, self.action_labels, choice, self._model))
            left[rows, choice] -= weights[-1]
            left[left <= tolerance(left) * self.matrix] = 0
        return like(weights, self._model), tuple(rules)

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

    def to_frame(self) -> Any:
        """The matrix as a pandas DataFrame."""
        import pandas as pd

        rows = pandas_index(self.observations, "observation")
        return pd.DataFrame(
            self.matrix, rows, pandas_index(self.action_labels, "action"), copy=True
        )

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
        """The table to print: the matrix, or the actions in words if that is shorter."""
        if self.indices is None and len(self.action_labels) <= MAX_COLUMNS:
            return Grid(self.observations, self.action_labels, self.matrix, "observation", max_rows)
        return Grid(self.observations, ["action"], _InWords(self), "observation", max_rows)

    def caption(self) -> str:
        shown = range(min(len(self.observations), MAX_COLUMNS))
        more = "/..." if len(self.observations) > MAX_COLUMNS else ""
        return "/".join(show(_InWords(self)[x, 0]) for x in shown) + more

    def summary(self) -> list[Part]:
        return ["Deterministic rule" if self.is_deterministic else "Randomized rule", self.grid()]


class _InWords:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def __getitem__(self, cell: tuple[int, int]) -> Any:
        labels = self._rule.action_labels
        if self._rule.indices is not None:
            return labels[self._rule.indices[cell[0]]]
        row = self._rule.matrix[cell[0]]
        used = np.flatnonzero(row > 0)[:MAX_COLUMNS]
        if len(used) == 1:
            return labels[used[0]]
        return ", ".join(f"{show(labels[a])} ({float(row[a]):.0%})" for a in used)
