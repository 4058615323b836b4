"""What a design does at each node, and how often it then errs and how long it takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ...model.arithmetic.numbers import Array
from ...model.kernels import batches
from ...model.pickling import Picklable
from .lattice import Lattice

ACCEPT, CONTINUE, REJECT = -1, 0, 1
"""The decisions. A design has boundaries if they never fall along any axis of a look."""


class Curves(NamedTuple):
    """Expectations given the totals that the trial would have had at its last look.

    Their means under the law of those totals are the design's figures in any state.
    """

    accept: Array
    reject: Array
    draws: Array


@dataclass(frozen=True, eq=False)
class Plan(Picklable):
    """The chance of each decision at each node, once it is reached. Booleans if no coin is used."""

    lattice: Lattice
    accept: Array
    proceed: Array
    reject: Array

    @classmethod
    def of(cls, lattice: Lattice, decisions: Array) -> "Plan":
        """The deterministic plan that takes these decisions."""
        return cls(lattice, decisions == ACCEPT, decisions == CONTINUE, decisions == REJECT)

    @classmethod
    def mixed(cls, weighted: Iterable[tuple[float, "Plan"]]) -> "Plan":
        """The plan that behaves as one drawn with these weights would (Kuhn's theorem).

        Where none of them arrives, it does as the first does.
        """
        flows: Array | None = None
        for weight, plan in weighted:
            chances = np.array([plan.accept, plan.proceed, plan.reject], dtype=float)
            if flows is None:
                flows, first = np.zeros_like(chances), chances
            flows += chances * (weight * plan.reach)
        assert flows is not None
        reach = flows.sum(axis=0)
        return cls(plan.lattice, *np.divide(flows, reach, out=first, where=reach > 0))

    def curtailed(self, stop_early: str) -> "Plan":
        """The plan with the same decisions, each taken as soon as it is certain and allowed."""
        lattice = self.lattice
        accept, proceed, reject = self.accept.copy(), self.proceed.copy(), self.reject.copy()
        looks = list(zip(*map(lattice.split, (accept, proceed, reject))))
        is_possible = np.array([looks[-1][0], looks[-1][2]]) > 0
        for step, (accepts, goes_on, rejects) in zip(lattice.steps[::-1], looks[-2::-1]):
            is_ahead = (step.back(1.0 * is_possible) > 0) & (goes_on > 0)
            is_possible = is_ahead | (np.array([accepts, rejects]) > 0)
            may_accept, may_reject = is_possible
            for name, stops, is_certain in [
                ("accept", accepts, may_accept & ~may_reject),
                ("reject", rejects, may_reject & ~may_accept),
            ]:
                if stop_early in (name, "either"):
                    stops[is_certain] = 1
                    goes_on[is_certain] = 0
        return Plan(lattice, accept, proceed, reject)

    @property
    def decisions(self) -> Array:
        """Those of a deterministic plan."""
        return self.reject.astype(np.int8) - self.accept.astype(np.int8)

    @cached_property
    def reach(self) -> Array:
        """The chance of reaching each node, given its totals. It is the same in every state."""
        proceed = self.lattice.split(self.proceed.astype(float))
        reach = [np.ones(self.lattice.shapes[0])]
        for step, leaving in zip(self.lattice.steps, proceed):
            reach.append(step.forth(reach[-1] * leaving))
        return np.concatenate(reach, axis=None)

    @cached_property
    def curves(self) -> Curves:
        """The chances of accepting and of rejecting, and the number of draws."""
        lattice = self.lattice
        choices = self.accept, self.reject, self.proceed * lattice.gaps
        gains = map(np.array, zip(*(lattice.split(self.reach * part) for part in choices)))
        sums = next(gains)
        for step, gain in zip(lattice.steps, gains):
            sums = step.forth(sums) + gain
        return Curves(sums[0].clip(0, 1), sums[1].clip(0, 1), sums[2] + lattice.looks[0])

    def mean(self, curve: Array, states: Array) -> Array:
        """The mean of one of the curves in each of the states `[state, arm]`."""
        horizon = self.lattice.looks[-1]
        means = []
        for part in batches(len(states), sum(curve.shape)):
            arms = zip(self.lattice.arms, states[part].T)
            first, *others = (arm.law(rates, horizon, arm.totals(horizon)) for arm, rates in arms)
            means.append(reduce(np.vecdot, others, first @ curve))
        return np.concatenate(means)
