"""A finished design in the user's terms: its tables, its policy, and its figures in any state."""

import itertools
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...finite.hypotheses.hypotheses import ACTIONS
from ...model.arithmetic.numbers import Array, floats, is_exact
from ...model.continuous.experiment import ContinuousExperiment
from ...model.experiment import Experiment
from ...model.pickling import Picklable
from ...model.sequential.policy import Policy
from ...solver.watch import Watch
from .counts import Successes
from .exact import exact_figures, is_rational
from .fixed_sample import fixed_size
from .patient import Patient
from .plan import Plan
from .stopping_points import stopping_experiment
from .terms import Terms

if TYPE_CHECKING:
    import pandas as pd

_LINE = 401
"""The states along a curve."""


@dataclass(frozen=True, eq=False)
class Trial(Picklable):
    """What a `Design` asks for its fields that are computed on demand."""

    patient: Patient
    terms: Terms
    plan: Plan

    @property
    def is_exact(self) -> bool:
        """Whether its figures on the grid are fractions."""
        rates = self.patient.rates
        has_fractions = rates is not None and is_exact(rates)
        return has_fractions and not self.terms.randomized and is_rational(self.plan)

    def figure(self, name: str, points: Array) -> Array:
        """The mean of the curve "accept", "reject" or "draws", at the rates `[state, arm]`."""
        if self.is_exact and is_exact(points):
            rates = list(map(Fraction, points[:, 0]))
            return np.asarray(getattr(exact_figures(self.plan, rates), name))
        return self.plan.mean(getattr(self.plan.curves, name), floats(points))

    def at_states(self, name: str, states: Any) -> Any:
        """A figure at one of the user's states, or at several."""
        is_one = self.patient.is_one(states)
        values = self.figure(name, self.patient.anywhere(states if is_one else list(states)))
        return values.tolist()[0] if is_one else values

    def fixed_size(self) -> int | None:
        """The least size of a test with one look."""
        with Watch("Fixed-sample test") as watch:
            return fixed_size(self.terms, watch)

    @cached_property
    def looks(self) -> tuple[int, ...]:
        """The sizes of the looks that can be reached."""
        return self.plan.lattice.looks[: sum(bool(own.any()) for own in self.reached)]

    @cached_property
    def reached(self) -> list[Array]:
        """For each look, the mask of the nodes that can be reached."""
        lattice = self.plan.lattice
        # The plan's own chances of reaching them could underflow at a long horizon.
        reached = [np.ones(lattice.shapes[0], dtype=bool)]
        for step, goes_on in zip(lattice.steps, lattice.split(self.plan.proceed > 0)):
            reached.append(step.forth(1.0 * (reached[-1] & goes_on)) > 0)
        return reached

    def boundaries(self) -> "pd.DataFrame":
        """The totals of the last arm at which it surely stops, for each look and earlier total."""
        import pandas as pd

        lattice = self.plan.lattice
        sure = zip(lattice.split(self.plan.accept == 1), lattice.split(self.plan.reject == 1))
        columns: list[Array] = []
        for draws, reached, (accept, reject) in zip(self.looks, self.reached, sure):
            if reached.ndim == 2 and not self.terms.randomized:
                # A staircase is easier to read, and to check, without gaps.
                reached = np.ones_like(reached)
            totals = lattice.arms[-1].totals(draws)
            low = _edge(accept, reached, totals)
            high = _edge(reject[..., ::-1], reached[..., ::-1], totals[::-1])
            rows = np.flatnonzero(np.atleast_2d(reached).any(axis=1))
            first = lattice.arms[0].totals(draws)[rows]
            own = np.c_[np.full(len(rows), draws), first, low[rows], high[rows]]
            columns.append(own[np.argsort(first)])
        draws, first, low, high = np.vstack(columns).T
        index = pd.Index(draws, name="draws")
        if len(lattice.arms) == 2:
            index = pd.MultiIndex.from_arrays([draws, first], names=["draws", "first"])
        edges = [pd.arrays.IntegerArray(edge, edge < 0) for edge in (low, high)]
        return pd.DataFrame(dict(zip(ACTIONS, edges)), index)

    def going_on(self) -> tuple[Array, Array, Array]:
        """For one count: the looks that can be passed, and the least and most totals that do."""
        lattice = self.plan.lattice
        passes = np.concatenate(self.reached) & (self.plan.proceed > 0)
        draws, totals = (part[passes].ravel() for part in lattice.labels)
        looks, firsts = np.unique(draws, return_index=True)
        return looks, np.minimum.reduceat(totals, firsts), np.maximum.reduceat(totals, firsts)

    def line(self) -> tuple[Array, list[float]]:
        """States for a curve, along which the last arm's rate moves; and the hypotheses' rates.

        The first of two arms stays at its rate in `at`. The hypotheses' rates are the two that are
        nearest to each other there.
        """
        terms = self.terms
        weights = terms.at.weights
        centre = terms.at.held[0 if weights is None else weights.argmax()]
        pairs = itertools.product(
            *(_last_rates(part.held, centre) for part in terms.hypotheses[1:])
        )
        marks = list(min(pairs, key=lambda pair: abs(pair[0] - pair[1])))
        room = 1.5 * abs(marks[0] - marks[1])
        low, high = np.clip([min(marks) - room, max(marks) + room], *self.patient.box.ends[:, -1])
        line = np.tile(centre, (_LINE, 1))
        line[:, -1] = np.linspace(low, high, _LINE)
        return line, marks

    def coins(self) -> "pd.DataFrame":
        """The chances of stopping at the nodes that the boundaries leave between them."""
        import pandas as pd

        plan, lattice = self.plan, self.plan.lattice
        is_left = np.concatenate(self.reached, axis=None) & (plan.proceed < 1)
        sure = zip(lattice.split(plan.accept == 1), lattice.split(plan.reject == 1))
        for own, reached, (accept, reject) in zip(lattice.split(is_left), self.reached, sure):
            own &= ~_leading(accept, reached)
            own &= ~_leading(reject[..., ::-1], reached[..., ::-1])[..., ::-1]
        draws, totals = (part[is_left] for part in lattice.labels)
        names = ["draws", "total"] if len(lattice.arms) == 1 else ["draws", "first", "second"]
        index = pd.MultiIndex.from_arrays([draws, *totals.T], names=names)
        chances = 1.0 * plan.accept[is_left], 1.0 * plan.reject[is_left]
        return pd.DataFrame(dict(zip(ACTIONS, chances)), index).sort_index()

    def policy(self) -> Policy:
        """The plan as a policy on the observations of single draws."""
        lattice = self.plan.lattice
        counts = [range(int(arm.top(np.array(1))) + 1) for arm in lattice.arms]
        observations = counts[0] if len(counts) == 1 else list(itertools.product(*counts))
        ascending = tuple(slice(None, None, arm.sign) for arm in lattice.arms)
        stopping = {}
        parts = lattice.split(self.plan.accept), lattice.split(self.plan.reject)
        for draws, accept, reject in zip(lattice.looks, *parts):
            table = np.stack([accept, reject], axis=-1)[ascending]
            # A Poisson total past the lattice is treated as the last one in it.
            places = [np.arange(draws * own[-1] + 1) for own in counts]
            stopping[draws] = table[np.ix_(*map(np.minimum, places, np.array(accept.shape) - 1))]
        policy = Policy.from_looks(observations, ACTIONS, stopping)
        grid = self.patient.grid
        if grid is None or not all(isinstance(arm, Successes) for arm in lattice.arms):
            return policy
        # A table's outcomes have labels of their own, in the order of the counts.
        return replace(policy, _stages=replace(policy._stages, observations=(grid.observations,)))

    def experiment(self) -> Experiment | ContinuousExperiment:
        """The experiment of the stopping points."""
        return stopping_experiment(self.patient, self.plan, self.is_exact)


def _last_rates(states: Array, centre: Array) -> list[float]:
    """The last arm's rate in the states whose first of two arms is nearest to the centre's."""
    distances = abs(states - centre)[:, :-1].sum(axis=1)
    return list(states[distances == distances.min(), -1])


def _leading(stops: Array, reached: Array) -> Array:
    """The reached nodes that stop, with none before them along the last axis that does not."""
    return np.asarray(np.logical_and.accumulate(stops | ~reached, axis=-1) & reached)


def _edge(stops: Array, reached: Array, totals: Array) -> Array:
    """For each row, the total of the last of the leading nodes; -1 if there is none."""
    leading = np.atleast_2d(_leading(stops, reached))
    return np.where(leading.any(axis=1), totals[::-1][leading[:, ::-1].argmax(axis=1)], -1)
