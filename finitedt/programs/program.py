"""The one linear program to which every question is reduced.

With `excess = risk(rule) - caps`, it is the game

    minimise over rules    the maximum over weights w in a region of    w @ excess.

Minimax takes the priors as its region. Weights with no upper bound make the caps hard, which gives
restricted Bayes rules, tests and domination. By duality, with `e = excess - normals @ relief`:

    minimise    limits @ relief + sum over states of max(lower * e, upper * e)
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..model.extended import Extended
from ..model.kernels import Dense, Kernel
from ..model.numbers import Array, above_least, floats, full, infinite, is_exact, scaled
from .pricing import risk_difference

RTOL = 1e-7
"""How near a large float program gets to its optimum, unless the caller says otherwise."""


@dataclass(frozen=True, eq=False)
class Region:
    """The weights w with `lower <= w <= upper` and `w @ normals <= limits`.

    `upper` may be infinite. The columns of `normals` marked in `equal` are equalities.
    """

    lower: Array
    upper: Array
    normals: Array
    limits: Array
    equal: Array

    @classmethod
    def between(cls, lower: Array, upper: Array | None = None) -> "Region":
        """Bounds alone."""
        upper = full(len(lower), np.inf, lower) if upper is None else upper
        normals = full((len(lower), 0), 0, lower)
        return cls(lower, upper, normals, full(0, 0, lower), np.zeros(0, dtype=bool))

    @classmethod
    def priors(cls, states: int, model: Array) -> "Region":
        """All priors."""
        return cls.between(full(states, 0, model)).summing_to_one(np.ones(states, dtype=bool))

    def cut(self, normals: Array, limits: Array, equal: bool = False) -> "Region":
        """The region with more constraints."""
        return replace(
            self,
            normals=np.hstack([self.normals, normals]),
            limits=np.concatenate([self.limits, limits]),
            equal=np.concatenate([self.equal, np.full(len(limits), equal)]),
        )

    def shifted(self, by: Array) -> "Region":
        """The region with `by` added to each of its weights."""
        limits = self.limits + by @ self.normals
        return replace(self, lower=self.lower + by, upper=self.upper + by, limits=limits)

    def summing_to_one(self, states: Array) -> "Region":
        """The part in which the weights of these states (a mask) sum to 1."""
        one = full(1, 1, self.lower)
        return self.cut(np.where(states, one, 0 * one)[:, None], one, equal=True)


@dataclass(frozen=True, eq=False)
class Program:
    """The game above. All its numbers are of one kind, and only `region.upper` may be infinite."""

    loss: Array
    kernel: Kernel
    caps: Array
    region: Region
    barred: Array | None = None
    """`[observation, action]`: what no rule may do."""
    anchor: Array | None = None
    """A rule's matrix. If given, `caps` is its risk, and excess is summed as differences."""
    rounded_caps: bool = False
    """Whether float caps were computed, so that their last digits are noise."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """States, observations and actions."""
        return len(self.loss), self.kernel.shape[1], self.loss.shape[1]

    @cached_property
    def gaps(self) -> Array:
        """`loss - caps`, whose expectation is the excess."""
        return np.asarray(self.loss - self.caps[:, None])

    @cached_property
    def _regret(self) -> Array:
        return above_least(self.loss)

    def scores(self, weights: Array) -> Array:
        """`[observation, action]`: the weighted regret of each action, infinite if it is barred."""
        scores = self.kernel.weigh(weights[:, None] * self._regret)
        return scores if self.barred is None else np.where(self.barred, np.inf, scores)

    def excess(self, matrix: Array) -> tuple[Array, Array]:
        """A rule's excess in each state, in floats, and the sum of its absolute terms."""
        if self.anchor is not None:
            return risk_difference(self.loss, self.kernel, matrix, self.anchor)
        parts = self.kernel.expect(matrix) * self.gaps
        return parts.sum(axis=1), abs(parts).sum(axis=1)

    def in_floats(self) -> "Program":
        """A float program with nearly the same optimal rules, whatever the size of its numbers."""
        if not is_exact(self.loss):
            return self
        loss, region = self.gaps, self.region
        unlimited = infinite(region.upper)
        sizes = abs(region.normals).max(axis=0, initial=0)
        sizes = np.where(sizes == 0, 1, sizes)
        parts = region.lower, np.where(unlimited, 0, region.upper), region.limits / sizes
        lower, upper, limits = np.split(scaled(np.concatenate(parts)), [len(loss), 2 * len(loss)])
        upper[unlimited] = np.inf
        region = Region(lower, upper, floats(region.normals / sizes), limits, region.equal)
        anchor = None if self.anchor is None else floats(self.anchor)
        kernel = Dense.of(Extended.rounded(self.kernel.matrix))
        return Program(scaled(loss), kernel, np.zeros(len(loss)), region, self.barred, anchor)


@dataclass(frozen=True, eq=False)
class Solution:
    """An optimal rule's `matrix`, the `weights` that prove it, and the `relief`.

    `signs` has the sign of `e` in each state, with 0 for a tie. Even for a float program, the
    weights are fractions if they came from exact pivoting, and so is a matrix that dominates the
    anchor by moves too minute for floats.
    """

    matrix: Array
    weights: Array
    relief: Array
    signs: Array
    witness: Array | None = None
    """Positive weights for which the rule is Bayes too, if they were found on the way."""
