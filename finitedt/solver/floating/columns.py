"""The columns of a working set, with their reduced costs.

At each observation the likeliest action, the *key*, takes whatever probability the others leave.
This is generalised upper bounding (Dantzig and Van Slyke, 1967). A column is an exchange of the key
for one of the others, so the sums of the probabilities need few rows of their own.
"""

from copy import copy

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import ROUNDING, Array
from ...model.kernels import batches
from ..pricing import better_actions
from ..program import Program
from ..rows import Rows, Sums
from ..tolerances import SOUGHT
from .working_set import Point

_SCORE_ROUNDING = 10 * float(ROUNDING)
"""A difference of two scores counts this share of them among its terms, so that their rounding,
which comes from a long sum, is a tie. A larger share would hide real differences."""


class Columns:
    """The exchanges `key -> a` at observations `x`, priced under some weights."""

    def __init__(self, block: Rows, point: Point, weights: Extended) -> None:
        self._block = block
        self._rows = point.rows
        self._weights = weights[point.rows]
        outside = weights.replaced(point.rows, self._weights * 0)
        self._outside = block.scores(outside) if outside.mantissas.any() else None
        """The actions priced under the weights of the rows outside the working set."""
        self.keys = point.rule.argmax(axis=1)
        """The key at every observation."""
        x, a = np.nonzero(point.columns)
        is_exchange = a != self.keys[x]
        self.x = x[is_exchange]
        self.a = a[is_exchange]
        self.key = self.keys[self.x]
        self.chances = point.rule[self.x, self.a]
        self.entries, self.costs = self._priced(self.x, self.a, self.key)
        self.terms = self.costs.terms
        """The terms of each cost against the key."""
        self._rivals = np.full(len(self.x), -1)
        """The column against which each is priced, or -1 for the key."""
        self._compare_ties(point.rule.shape)
        self.signs = self.costs.signs(SOUGHT)
        self.is_wrong = (self.signs < 0) | ((self.signs > 0) & (self.chances > 0))
        """The mask of the columns that would gain, and of those in use that lose."""

    def against_keys(self, is_counted: Array, margin: float = SOUGHT) -> Extended:
        """The costs for a round, each summed along its rivals to the key.

        One that is not counted is a tie. It is 0 for a column in use, and this share of its terms
        for the others. At no cost they would enter and leave at random, and each entry would upset
        the comparisons among light states, which the rounding of the heavy ones had hidden.
        """
        shifted = self.costs.terms * margin * (self.chances == 0)
        costs = self.costs.total.where(is_counted, shifted)
        rivals = self._rivals
        while np.any(has_rival := rivals >= 0):
            costs = costs + costs[rivals] * has_rival
            rivals = np.where(has_rival, rivals[rivals], -1)
        return costs

    def against_rivals(self) -> "Columns":
        """The same columns, each as an exchange of the action against which it is priced.

        What tells two tied actions apart can be far under the rounding of their effects against
        the key. It is all that is left of an exchange of one for the other.
        """
        has_rival = self._rivals >= 0
        if not has_rival.any():
            return self
        columns = copy(self)
        columns.key = np.where(has_rival, self.a[self._rivals], self.key)
        columns.entries = self._block.entries(self._rows, self.x, self.a, columns.key)
        columns.terms = self.costs.terms
        columns._rivals = np.full(len(self.x), -1)
        return columns

    def _compare_ties(self, shape: tuple[int, ...]) -> None:
        """Price each column that ties with the key against the nearest action in use.

        Ties are not transitive, and the two may differ only in light states.
        """
        x, a = self.x, self.a
        j, rival = self._tied_pairs(shape)
        if not len(j):
            return
        costs = self._costs_in_batches(x[j], a[j], rival)
        # The nearest rival is the one with the least terms, if they are under the key's.
        order = costs.terms.argsort()
        nearest = order[np.unique(j[order], return_index=True)[1]]
        nearest = nearest[self.terms[j[nearest]] > costs.terms[nearest]]
        repriced = j[nearest]
        places = np.full(shape, -1)
        places[x, a] = np.arange(len(x))
        self._rivals[repriced] = places[x[repriced], rival[nearest]]
        self.costs = Sums(
            self.costs.total.replaced(repriced, costs.total[nearest]),
            self.costs.terms.replaced(repriced, costs.terms[nearest]),
        )

    def _tied_pairs(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """Each column that ties with the key, beside each tied action in use at its observation."""
        x, a = self.x, self.a
        tied = np.flatnonzero(self.costs.signs(SOUGHT) == 0)
        is_used = np.zeros(shape, bool)
        is_used[x[tied], a[tied]] = self.chances[tied] > 0
        place, rival = np.nonzero(is_used[x[tied]])
        j = tied[place]
        # Of two actions in use, only the later is priced against the other, so there is no circle.
        kept = (rival < a[j]) | ~is_used[x[j], a[j]]
        return j[kept], rival[kept]

    def _costs_in_batches(self, x: Array, taken: Array, dropped: Array) -> Sums:
        """The costs alone. The pairs of tied actions are too many to hold all their effects."""
        width = 1 if self._block.is_sparse else len(self._rows)
        parts = [self._priced(x[k], taken[k], dropped[k])[1] for k in batches(len(x), width)]
        return Sums(*map(Extended.concatenate, zip(*parts)))

    def _priced(
        self, x: Array, taken: Array, dropped: Array
    ) -> tuple[tuple[Array, Array, Extended], Sums]:
        """The effects of some exchanges on the working rows, and their costs over all rows."""
        i, j, values = self._block.entries(self._rows, x, taken, dropped)
        weighted = values * self._weights[i]
        total = weighted.sum_by(j, len(x))
        terms = abs(weighted).sum_by(j, len(x))
        if self._outside is not None:
            table, scale = self._outside
            one, other = table[x, taken], table[x, dropped]
            rounding = (abs(one) + abs(other)) * _SCORE_ROUNDING
            total = total + scale[x] * (one - other)
            terms = terms + scale[x] * (abs(one - other) + rounding)
        return (i, j, values), Sums(total, terms)


def overlooked(program: Program, point: Point, weights: Extended) -> Array:
    """The actions outside the working set that, by the checker's pricing, beat one in use."""
    better = better_actions(program.rows, weights, point.rule, program.barred)
    return np.asarray(better & ~point.columns)
