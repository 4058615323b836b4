"""The program on a working set, scaled for HiGHS.

A *move* shifts probability at one observation from its key action to another. Only the moves and
states of the working set reach HiGHS; everything else is folded into constants.

    minimise    slopes @ e + (upper - lower) @ over + limits @ relief
    subject to  e = excess(base) + effects @ moved - normals @ relief <= over
                the moves at each observation sum to at most the key's probability

Only states whose weight has an upper bound have an `over`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..model.numbers import TIE, Array
from . import highs
from .pricing import move_effects
from .program import Program, Solution

_NEGLIGIBLE = 1e-8
_DENSE_ENTRIES = 10_000


@dataclass(frozen=True, eq=False)
class WorkingSet:
    """A rule to start from, the moves allowed from its keys, and the states watched."""

    base: Array
    moves: Array
    """A mask, `[observation, action]`."""
    states: Array
    over: Array
    """The mask of unwatched states that are taken to have `e > 0`, and so their largest weight."""
    weights: Array
    """The latest weights, which set the scale of the objective."""
    caution: float = 0
    """The share of their terms by which hard caps are lowered, to absorb HiGHS's tolerance."""


def solve_subprogram(program: Program, work: WorkingSet, deadline: float) -> Solution | None:
    """HiGHS's solution of a float program on a working set, or `None` if it has none."""
    part = _Subprogram(program, work)
    answer = highs.minimize(part.cost, *part.constraints(), deadline)
    return None if answer is None else part.solution(*answer)


class _Subprogram:
    """Each state's row is in `units` of its own, and the objective in units of `worth`.

    Each move is multiplied by its observation's `mass`, which puts its reduced cost on the scale
    of the posterior, however improbable the observation.
    """

    def __init__(self, program: Program, work: WorkingSet) -> None:
        region, states = program.region, work.states
        self.work, self.free, self.key = work, region.equal, work.base.argmax(axis=1)
        self.slopes = np.where(work.over, region.upper, region.lower)
        self.soft = np.flatnonzero(np.isfinite(region.upper[states]))
        x, a = np.nonzero(work.moves)
        self.x, self.a = x, a = x[a != self.key[x]], a[a != self.key[x]]
        effects = move_effects(program.loss, program.kernel, states, x, a, self.key[x])
        excess, terms = program.excess(work.base)
        normals = self._scale_rows(program, effects, excess[states], terms[states])
        effects, self.sizes = effects / self.units[:, None], _or_one(_largest(normals, 0))
        gains, prices, penalties = self._scale_costs(program, terms)

        masses = np.zeros(len(self.key))
        np.maximum.at(masses, x, np.maximum(_largest(effects, 0), abs(gains) / self.worth))
        self.masses = _or_one(masses)
        self.cost = np.concatenate([gains / self.masses[x], prices, penalties]) / self.worth
        overs = np.arange(len(states))[:, None] == self.soft
        self.rows = np.hstack([effects / self.masses[x], -normals / self.sizes, -1.0 * overs])

    def _scale_rows(self, program: Program, effects: Array, excess: Array, terms: Array) -> Array:
        """Set the watched states' `units` and `excess`, and return their normals in those units."""
        normals = program.region.normals[self.work.states]
        relieved = normals.any(axis=1)
        units = np.maximum(terms, relieved * excess.max(initial=0))
        has_scale = (units > 0) & (program.anchor is None)
        self.units = np.where(has_scale, units, _or_one(np.maximum(units, _largest(effects, 1))))
        self.excess = (excess + self.work.caution * terms * ~relieved) / self.units
        return np.asarray(normals / self.units[:, None])

    def _scale_costs(self, program: Program, terms: Array) -> tuple[Array, Array, Array]:
        """Set `worth`, and return the costs of the moves, the reliefs and the overs."""
        region, states, weights = program.region, self.work.states, abs(self.work.weights)
        scores = program.scores(self.slopes)
        gains = scores[self.x, self.a] - scores[self.x, self.key[self.x]]
        prices = (region.limits - self.slopes @ region.normals) / self.sizes
        penalties = ((region.upper - region.lower)[states] * self.units)[self.soft]
        stakes = weights @ terms, weights[states] @ self.units
        self.worth = max(*stakes, _largest(prices), _NEGLIGIBLE * _largest(gains)) or 1
        return gains, prices, penalties

    def constraints(self) -> tuple[Any, Array, tuple[Array, Array]]:
        """The matrix, its limits and the bounds. A lone move needs only a bound."""
        x, base = self.x, self.work.base
        room = self.masses * base[np.arange(len(base)), self.key]
        is_shared = np.bincount(x, minlength=len(base)) > 1
        lower = -self.masses[x] * base[x, self.a], np.where(self.free, -np.inf, 0), 0 * self.soft
        upper = np.full(len(self.cost), np.inf)
        upper[: len(x)] = np.where(is_shared[x], np.inf, room[x])
        limits = np.concatenate([-self.excess, room[is_shared]])
        return self._with_sums(is_shared), limits, (np.concatenate(lower), upper)

    def solution(self, point: Array, duals: Array) -> Solution:
        """HiGHS's point and duals in the program's own terms."""
        states, count = self.work.states, len(self.x)
        relief, over = np.split(point[count:], [len(self.sizes)])
        weights, signs = self.slopes.copy(), np.where(self.work.over, 1, -1)
        weights[states] += np.maximum(duals[: len(states)], 0) * self.worth / self.units
        slack = self.rows @ point + self.excess
        slack[self.soft] += over
        signs[states] = np.sign(slack) * (abs(slack) > _NEGLIGIBLE)
        return Solution(self._rule(point[:count]), weights, relief / self.sizes, signs)

    def _rule(self, moved: Array) -> Array:
        base, x, a = self.work.base, self.x, self.a
        matrix, keys = base.copy(), (np.arange(len(base)), self.key)
        is_used = moved + self.masses[x] * base[x, a] > TIE
        matrix[x, a] = np.where(is_used, base[x, a] + moved / self.masses[x], 0)
        matrix[keys] = 0
        rest = 1 - matrix.sum(axis=1)
        matrix[keys] = np.where(rest > TIE, rest, 0)
        unseen = self.masses < TIE
        matrix[unseen] = base[unseen]
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))

    def _with_sums(self, is_shared: Array) -> Any:
        """The rows, and under them one for each shared observation that sums its moves."""
        columns = np.flatnonzero(is_shared[self.x])
        places = np.cumsum(is_shared)[self.x[columns]] - 1, columns
        shape = np.count_nonzero(is_shared), self.rows.shape[1]
        if shape[0] * shape[1] > _DENSE_ENTRIES:
            sums = sparse.csr_array((np.ones(len(columns)), places), shape)
            return sparse.vstack([sparse.csr_array(self.rows), sums])
        sums = np.zeros(shape)
        sums[places] = 1
        return np.vstack([self.rows, sums])


def _largest(values: Array, axis: int | None = None) -> Any:
    return abs(values).max(axis=axis, initial=0)


def _or_one(sizes: Array) -> Array:
    return np.where(sizes > 0, sizes, 1)
