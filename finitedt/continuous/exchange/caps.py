"""Constraints in a continuous problem."""

from dataclasses import dataclass

import numpy as np

from ...model.arithmetic.numbers import ROUNDING, Array
from ...model.problem import Problem
from ...optimal.constraint_set import Block
from ...solver.rows import Risks
from ..model.losses import described
from ..model.problem import ContinuousProblem
from ..model.sets import Box, read_points


@dataclass(frozen=True, eq=False)
class Cap:
    """A cap on the risk in every state of a continuous problem."""

    problem: ContinuousProblem
    cap: float
    name = "risk_at_most"

    def on(self, problem: Problem) -> Block:
        raise ValueError(
            "its problem is continuous and the one being solved is not; put it on a grid with "
            "on_grid"
        )

    def require_fit(self, problem: ContinuousProblem) -> None:
        """Refuse a problem with other observations or actions."""
        own = self.problem
        if own.observations != problem.observations or own.loss.actions != problem.loss.actions:
            raise ValueError(
                f"its problem has the observations {described(own.observations)} and the actions "
                f"{described(own.loss.actions)}; expected those of the problem being solved, in "
                "order"
            )


@dataclass(frozen=True, eq=False)
class CapAtStates:
    """A cap at some of its states, lowered by a margin that covers the states in between."""

    whole: Cap
    states: Array
    margin: float
    name = "risk_at_most"

    def on(self, problem: Problem) -> Block:
        own = self.whole.problem
        if isinstance(own.loss.actions, Box):
            actions = read_points(list(problem.actions), "actions")
        else:
            actions = own.loss.listed
        finite, caps = own.finite(self.states, actions), np.full(len(self.states), self.whole.cap)
        rows = Risks(finite.loss, finite.experiment.kernel, caps - self.margin)
        return Block(rows, abs(caps) * float(ROUNDING), np.copy, own.possible)
