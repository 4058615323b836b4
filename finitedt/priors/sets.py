"""Sets of priors that are given by bounds, inequalities or some of their members."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.arithmetic.numbers import Array, dot, full, shares, sign
from ..model.continuous.priors import read_prior
from ..model.continuous.spaces import Space
from ..model.labels import is_pandas, quote
from ..model.problem import Problem
from ..model.reading.cells import read_probability
from ..model.reading.frames import as_table
from ..model.reading.tables import one_each, read_table, read_vector
from ..model.report import show
from ..solver.linear import heaviest, is_empty
from ..solver.program import Region
from ..typing import ContinuousPriorLike, NumberLike, TableLike, VectorLike
from .base import Adversary, Mixtures, PriorSet


def box(lower: NumberLike | VectorLike = 0, upper: NumberLike | VectorLike = 1) -> PriorSet:
    """The priors with `lower <= prior <= upper`. One number stands for all states.

    Parameters
    ----------
    lower : number or vector
        The least weight of each state.
    upper : number or vector
        The greatest.

    Returns
    -------
    PriorSet
    """
    return PriorBox(lower, upper)


def contamination(prior: ContinuousPriorLike, epsilon: NumberLike) -> PriorSet:
    """The priors `(1 - epsilon) * prior + epsilon * other`, for any other prior.

    Parameters
    ----------
    prior : sequence, mapping, Series, SciPy distribution or "uniform"
        In any form that `bayes` takes.
    epsilon : number from 0 to 1
        How much of the prior may be wrong.

    Returns
    -------
    PriorSet
    """
    read_probability(epsilon, "epsilon", np.zeros(0, dtype=object))
    return Contamination(prior, epsilon)


def hull(priors: Iterable[ContinuousPriorLike] | TableLike) -> PriorSet:
    """The mixtures of these priors, which may be the rows of a table.

    Parameters
    ----------
    priors : sequence of priors, or table `[prior, state]`
        The corners of the hull.

    Returns
    -------
    PriorSet
    """
    if is_pandas(table := as_table(priors)[0], "DataFrame"):
        priors = [row for _, row in table.iterrows()]
    if not np.iterable(priors) or not (members := tuple(priors)):
        raise ValueError("the set of priors is empty: hull needs at least one prior")
    return Hull(members)


def linear(A: TableLike, b: VectorLike) -> PriorSet:
    """The priors with `A @ prior <= b`. `A` has a column for each state.

    Parameters
    ----------
    A : table `[constraint, state]`
        A row of coefficients for each inequality.
    b : sequence of numbers
        One for each constraint.

    Returns
    -------
    PriorSet
    """
    return Linear(A, b)


@dataclass(frozen=True, eq=False)
class PriorBox(PriorSet):
    lower: Any
    upper: Any

    def on(self, problem: Problem) -> Adversary:
        lower, upper = (
            read_vector(one_each(values, problem.states), name, "state", problem.states).numbers(
                problem.exact
            )
            for name, values in (("lower", self.lower), ("upper", self.upper))
        )
        zero = full(1, 0, problem.loss)
        lower, upper = np.where(lower > 0, lower, zero), np.where(upper < 1, upper, zero + 1)
        for s in np.flatnonzero(lower > upper)[:1]:
            raise ValueError(
                f"the set of priors is empty: for state {quote(problem.states[s])}, upper is "
                f"{show(upper[s])}, below the lower bound {show(lower[s])}"
            )
        for name, total, side in ("lower", lower.sum(), 1), ("upper", upper.sum(), -1):
            beyond = side * sign(np.asarray(total - 1), np.asarray(total + 1))
            if beyond > 0:
                raise ValueError(f"the set of priors is empty: {name} sums to {show(total)}")
            if beyond == 0:
                lower = upper = shares(lower if side > 0 else upper)
                return Adversary(Region.between(lower, upper), lambda _, only=lower: only)  # type: ignore[misc]
        return _between(lower, upper)


@dataclass(frozen=True, eq=False)
class Contamination(PriorSet):
    prior: Any
    epsilon: Any

    _USERS_OWN = ("prior",)

    def on(self, problem: Problem) -> Adversary:
        epsilon = read_probability(self.epsilon, "epsilon", problem.loss)
        lower = (1 - epsilon) * problem.prior(self.prior)
        return PriorBox(lower, 1).on(problem)

    def on_continuum(self, states: Space) -> Mixtures:
        epsilon = float(read_probability(self.epsilon, "epsilon", np.zeros(0)))
        return Mixtures((read_prior(self.prior, states),), epsilon)


def _between(lower: Array, upper: Array) -> Adversary:
    spare = 1 - lower.sum()

    def worst(values: Array) -> Array:
        order = np.argsort(-values, kind="stable")
        room, prior = (upper - lower)[order], lower.copy()
        prior[order] += np.minimum(np.maximum(spare - (np.cumsum(room) - room), 0), room)
        return prior

    region = Region.between(lower, np.where(upper - lower >= spare, np.inf, upper))
    return Adversary(region.summing_to_one(np.ones(len(lower), dtype=bool)), worst)


@dataclass(frozen=True, eq=False)
class Hull(PriorSet):
    members: tuple[Any, ...]

    _USERS_OWN = ("members",)

    def on(self, problem: Problem) -> Adversary:
        members = np.array([problem.prior(p, f"priors[{i}]") for i, p in enumerate(self.members)])
        return Adversary(members, lambda values: members[np.argmax(dot(members, values))])

    def on_continuum(self, states: Space) -> Mixtures:
        return Mixtures(
            tuple(read_prior(p, states, f"priors[{i}]") for i, p in enumerate(self.members))
        )


@dataclass(frozen=True, eq=False)
class Linear(PriorSet):
    matrix: Any
    bounds: Any

    def on(self, problem: Problem) -> Adversary:
        table = read_table(self.matrix, "A", "constraint", "state").arranged(None, problem.states)
        matrix = table.finite_numbers(problem.exact)
        bounds = read_vector(self.bounds, "b", "constraint", table.axis(0)).finite_numbers(
            problem.exact
        )
        # As the weights sum to 1, the bounds move into the rows, where a tie can be told as one.
        rows = matrix - bounds[:, None]
        region = _cut(Region.priors(len(problem.states), rows), rows)
        if is_empty(rows):
            raise ValueError("the set of priors is empty: no prior has A @ prior <= b")
        return Adversary(region, lambda values: shares(heaviest(region, values - values.min())))


def _cut(region: Region, rows: Array) -> Region:
    """The part with `rows @ prior <= 0`.

    Two opposite rows become one equality. Apart, their multipliers could grow together without
    bound, and their rounding would then hide the objective.
    """
    places = {tuple(row): i for i, row in enumerate(rows.tolist())}
    kept = np.array(sorted(places.values()))
    opposite = np.array([places.get(tuple(row), -1) for row in (-rows[kept]).tolist()])
    for part, equal in (rows[kept[opposite < 0]], False), (rows[kept[opposite > kept]], True):
        region = region.cut(part.T, full(len(part), 0, rows), equal)
    return region
