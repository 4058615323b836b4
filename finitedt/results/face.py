"""A face of the risk set: a set of tied actions for each observation."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.arithmetic.numbers import Array, frozen
from ..model.labels import Labels, label_array
from ..model.problem import Problem
from ..model.report import Grid, Part, Report, by_state, counted, show
from ..model.rule import IMPOSSIBLE, Rule

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Face(Report):
    """All the Bayes rules for `prior`. `rule in face` if it uses only tied actions."""

    problem: Problem
    prior: Array
    tied: Array
    """The mask `[observation, action]` of least posterior loss."""

    @cached_property
    def tied_actions(self) -> tuple[Labels, ...]:
        """The labels of the tied actions at each observation."""
        labels = label_array(self.problem.actions)
        return tuple(tuple(labels[row]) for row in self.tied)

    @cached_property
    def count(self) -> int:
        """The number of deterministic rules in the face."""
        times = np.bincount(self.tied.sum(axis=1)).tolist()
        return math.prod(ties**n for ties, n in enumerate(times))

    def deterministic_rules(self) -> Iterator[Rule]:
        """The `count` deterministic rules, lazily."""
        problem = self.problem
        for choice in itertools.product(*map(np.flatnonzero, self.tied)):
            yield Rule(problem.observations, problem.actions, np.array(choice), problem.loss)

    @cached_property
    def dimension(self) -> int:
        """The dimension of the face in risk space."""
        from .. import polytopes

        return polytopes.dimension(*self._summands("dimension"))

    @cached_property
    def vertices(self) -> Array:
        """The face's corners in risk space, `[vertex, state]`."""
        from .. import polytopes

        choices = polytopes.vertices(*self._summands("vertices"))
        return frozen(np.array([self.problem.risk(self.problem.valid_rule(c)) for c in choices]))

    def _summands(self, asked: str) -> tuple[Array, Array, Array]:
        if (self.tied & self.problem.risks_infinity()).any():
            self.problem.require_bounded(f"the face's {asked}")
        return *self.problem.tables_in_full(), self.tied

    def __contains__(self, rule: Any) -> bool:
        return not np.any((self.problem.rule(rule).matrix > 0) & ~self.tied)

    def to_frame(self) -> "pd.DataFrame":
        """The mask `tied`, `[observation, action]`. An impossible observation's row is blank."""
        problem = self.problem
        cells = np.where(problem.experiment.kernel.possible[:, None], self.tied, np.array(None))
        table = Grid(problem.observations, problem.actions, cells)
        return table.to_frame("observation", "action").astype("boolean")

    def summary(self) -> list[Part]:
        return [
            f"Face with {counted(self.count, 'deterministic rule')}",
            Grid(self.problem.observations, ["tied actions"], _Ties(self), "observation"),
            by_state(self.problem.states, {"prior": self.prior}),
        ]


@dataclass(frozen=True)
class _Ties:
    face: Face

    def __getitem__(self, cell: tuple[int, int]) -> str:
        if not self.face.problem.experiment.kernel.possible[cell[0]]:
            return IMPOSSIBLE
        tied = np.flatnonzero(self.face.tied[cell[0]])[:20]
        return ", ".join(show(self.face.problem.actions[a]) for a in tied)
