"""A working set, and its columns with their reduced costs.

At each observation the likeliest action, the *key*, takes whatever probability the others leave
(generalised upper bounding). A column is an exchange of the key for one of the others.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import ROUNDING, Array
from ..program import Candidate, Program
from ..rows import Rows, Sums
from ..tolerances import SOUGHT


@dataclass(frozen=True, eq=False)
class Point:
    """A rule and weights, with the working set and the basis that the next round starts from."""

    rule: Array
    multipliers: Extended
    extra: Extended
    """The weights above their lower bounds."""
    is_full: Array
    """The mask of the rows whose weight is at its upper bound."""
    rows: Array
    """The rows in the working set. The others keep their weights."""
    columns: Array
    """The mask `[observation, action]` of the actions in it."""
    basic: tuple[Array, Array, Array] | None = None
    """The masks of the basic actions, the rows that are not tight, and the basic multipliers."""
    held_at: Extended | None = None
    """The largest unit of cost at which the box around the weights has made a round break a row,
    until the round after that row is mended."""

    def candidate(self, program: Program) -> Candidate:
        """The point as it stands."""
        return Candidate(self.rule, self.multipliers, self.extra + program.region.lower)


class Columns:
    """The exchanges `key -> a` at observations `x`, priced under some weights."""

    def __init__(self, block: Rows, point: Point, weights: Extended) -> None:
        self._block, self._rows, self._weights = block, point.rows, weights
        self.keys = point.rule.argmax(axis=1)
        x, a = np.nonzero(point.columns)
        self.x, self.a = x, a = x[a != self.keys[x]], a[a != self.keys[x]]
        self.key, self.chances = self.keys[x], point.rule[x, a]
        self.entries, self.costs = self._priced(x, a, self.key)
        self.terms = self.costs.terms
        self._rivals = np.full(len(x), -1)
        """The column against which each is priced, or -1 for the key."""
        self._compare_ties(point.rule.shape)
        self.signs = self.costs.signs(SOUGHT)
        self.is_wrong = (self.signs < 0) | ((self.signs > 0) & (self.chances > 0))

    def against_keys(self, is_counted: Array, margin: float = SOUGHT) -> Extended:
        """The costs for a round, each summed along its rivals to the key.

        One that is not counted is a tie. It is 0 for a column in use, and this share of its terms
        for the others. At no cost they would enter and leave at random, and each entry would upset
        the comparisons among light states, which the rounding of the heavy ones had hidden.
        """
        shifted = self.costs.terms * margin * (self.chances == 0)
        costs, rivals = self.costs.total.where(is_counted, shifted), self._rivals
        while np.any(has_rival := rivals >= 0):
            costs, rivals = (
                costs + costs[rivals] * has_rival,
                np.where(has_rival, rivals[rivals], -1),
            )
        return costs

    def _compare_ties(self, shape: tuple[int, ...]) -> None:
        """Price each column that ties with the key against the nearest action in use.

        Ties are not transitive, and the two may differ only in light states.
        """
        x, a, level = self.x, self.a, np.flatnonzero(self.costs.signs(SOUGHT) == 0)
        is_used = np.zeros(shape, bool)
        is_used[x[level], a[level]] = self.chances[level] > 0
        place, rival = np.nonzero(is_used[x[level]])
        j = level[place]
        kept = (rival < a[j]) | ~is_used[x[j], a[j]]
        j, rival = j[kept], rival[kept]
        if len(j):
            costs = self._priced(x[j], a[j], rival)[1]
            order = costs.terms.argsort()
            nearest = order[np.unique(j[order], return_index=True)[1]]
            nearest = nearest[self.terms[j[nearest]] > costs.terms[nearest]]
            places = np.full(shape, -1)
            places[x, a] = np.arange(len(x))
            self._rivals[j[nearest]] = places[x[j], rival][nearest]
            self.costs = Sums(
                *(old.replaced(j[nearest], new[nearest]) for old, new in zip(self.costs, costs))
            )

    def _priced(
        self, x: Array, taken: Array, dropped: Array
    ) -> tuple[tuple[Array, Array, Extended], Sums]:
        """The effects of some exchanges on the working rows, and their costs over all rows."""
        weights = self._weights[self._rows]
        i, j, values = self._block.entries(self._rows, x, taken, dropped)
        weighted = values * weights[i]
        total, terms = weighted.sum_by(j, len(x)), abs(weighted).sum_by(j, len(x))
        outside = self._weights.replaced(self._rows, weights * 0)
        if outside.mantissas.any():
            table, scale = self._block.scores(outside)
            one, other = table[x, taken], table[x, dropped]
            rounding = (abs(one) + abs(other)) * (10 * float(ROUNDING))
            total, terms = (
                total + scale[x] * (one - other),
                terms + scale[x] * (abs(one - other) + rounding),
            )
        return (i, j, values), Sums(total, terms)
