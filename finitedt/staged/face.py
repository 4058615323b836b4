"""All the Bayes policies for a prior."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.arithmetic.numbers import Array, frozen
from ..model.exporting import axis, frame
from ..model.report import Part, Report, by_state
from ..model.sequential.flows import reached
from ..model.sequential.problem import SequentialProblem
from ..model.sequential.stages import Moves, Stages, simplest
from .envelope import every_vertex
from .induction import Induction, Solution

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class PolicyFace(Report):
    """All the Bayes policies for `prior`.

    `policy in face` if it takes only tied options wherever it can come.
    """

    problem: SequentialProblem
    prior: Array

    @cached_property
    def tied(self) -> tuple[Array, ...]:
        """For each stage, the mask `[node, option]` of least posterior risk."""
        return tuple(map(frozen, Induction(self.problem).solve(self.prior).tied))

    @cached_property
    def vertices(self) -> Array:
        """The face's corners in risk space, `[vertex, state]`."""
        induction = Induction(self.problem)
        found = every_vertex(self.problem.loss, lambda w: induction.solve(self.prior, w).regret)
        return frozen(found.regrets + self.problem.loss.min(axis=1))

    def __contains__(self, policy: Any) -> bool:
        return keeps_to(self.problem._stages, self.problem.policy(policy)._moves, self.tied)

    def to_frame(self) -> "pd.DataFrame":
        """The masks in `tied` as one table `[counts, option]`."""
        stages = self.problem._stages
        nodes = np.concatenate([stages.lattice.nodes(n) for n in range(len(self.tied))])
        names = ["draw again" if option is None else option for option in stages.options]
        return frame(np.concatenate(self.tied), stages.index(nodes), axis(names, "option"))

    def summary(self) -> list[Part]:
        return ["The Bayes policies for", by_state(self.problem.states, {"prior": self.prior})]


def keeps_to(stages: Stages, moves: Moves, tied: tuple[Array, ...]) -> bool:
    """Whether a policy takes only tied options, at every node that some state can reach."""
    return not any((used & ~tied[n][places]).any() for n, places, used in reached(stages, moves))


def nearest_bayes(stages: Stages, moves: Moves, best: Solution) -> Moves:
    """The policy, with the probability of each option that is not tied given to the best one."""
    nearest = []
    for own, tied, choice in zip(moves, best.tied, best.moves):
        nodes = np.arange(len(own))
        if own.ndim == 1:
            nearest.append(np.where(tied[nodes, own], own, choice))
            continue
        chances = own * tied
        chances[nodes, choice] += (own * ~tied).sum(axis=1)
        nearest.append(simplest(chances))
    return tuple(nearest)
