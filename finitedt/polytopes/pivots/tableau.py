"""Many simplex tableaux at once: ranks, and whether a cone has an interior.

Both depend only on the signs of entries, so units do not matter.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from ...model.arithmetic.numbers import Array, is_rounded, like, sign
from ...model.arithmetic.stochastic import drop_residue, perturbed, uncertainty

SOLVED, STUCK = -1, -2

_SPARE_PIVOTS = 16
"""A tableau gets two pivots for each column, and so many more, before it is taken to cycle."""


@dataclass(eq=False)
class Tableaux:
    """Each row's linear form of p as a combination of the columns' forms.

    A form has a label: s for `p[s]` itself, and then on in the order of arrival.
    """

    values: Array
    """`[tableau, copy, row, column]`."""
    rows: Array
    columns: Array
    """The labels, `[tableau, row]` and `[tableau, column]`."""
    free: int = 0
    """The labels under this may take any sign."""

    @classmethod
    def of(cls, forms: Array, *, signed: bool = False) -> "Tableaux":
        """From the coefficients `[tableau, copy, form, state]`."""
        count, _, size, states = forms.shape
        labels = np.tile(np.arange(states + size), (count, 1))
        return cls(forms, labels[:, states:], labels[:, :states], states * signed)

    def take(self, chosen: Array) -> "Tableaux":
        """A copy of some of the tableaux."""
        return Tableaux(self.values[chosen], self.rows[chosen], self.columns[chosen], self.free)

    def extended(self, forms: Array) -> "Tableaux":
        """With further forms `[tableau, form, state]`, put in terms of the present columns."""
        count, size, states = forms.shape
        known = states + self.rows.shape[1]
        padded = np.pad(perturbed(forms[:, None], known), [(0, 0)] * 3 + [(0, 1)])
        direct, through = (
            np.take_along_axis(padded, np.minimum(labels, states)[:, None, None], axis=3)
            for labels in (self.columns, self.rows)
        )
        values = direct + through @ self.values
        if is_rounded(values):
            drop_residue(
                values[:, 0], abs(direct[:, 0]) + abs(through[:, 0]) @ abs(self.values[:, 0])
            )
        labels = np.tile(known + np.arange(size), (count, 1))
        values = np.concatenate([self.values, values], axis=2)
        return Tableaux(values, np.c_[self.rows, labels], self.columns, self.free)

    def signs(self) -> Array:
        """`[tableau, row, column]`, with 0 for a tie."""
        return sign(self.values[:, 0], uncertainty(self.values))

    def pivot(self, row: Array, column: Array) -> None:
        """Exchange one row and one column in each tableau."""
        each, old = np.arange(len(row)), self.values
        pivot = old[each, :, row, column][:, :, None]
        across, down = old[each, :, row], old[each, :, :, column] / pivot
        new = old - down[:, :, :, None] * across[:, :, None]
        if is_rounded(new):
            drop_residue(new[:, 0], abs(old[:, 0]))
        new[each, :, :, column], new[each, :, row] = down, -across / pivot
        new[each, :, row, column] = 1 / pivot[:, :, 0]
        self.values = new
        entering, leaving = self.columns[each, column], self.rows[each, row]
        self.rows[each, row], self.columns[each, column] = entering, leaving

    def eliminate(self) -> None:
        """Pivot a single tableau until no other form is independent of those in the columns."""
        states = self.columns.shape[1]
        while True:
            free = (self.rows[0, :, None] >= states) & (self.columns[0] < states)
            sizes, terms = abs(self.values[0, 0]), uncertainty(self.values)[0]
            row, column = np.nonzero(free & (sign(sizes, terms) != 0))
            if not len(row):
                return
            sizes = sizes[row, column]
            if is_rounded(sizes):
                accuracy = sizes / terms[row, column]
                sizes = np.where(accuracy * 100 >= accuracy.max(), sizes, 0)
            self.pivot(row[[sizes.argmax()]], column[[sizes.argmax()]])

    def solve(self, strict: int | None = None, *, effort: int = 10, bland: bool = False) -> Array:
        """Seek p with every form >= 0, and > 0 for the labels under `strict` (by default all).

        Returns for each tableau `SOLVED`, a row that proves it impossible, or `STUCK` if rounding
        makes it cycle. Form k is asked to be at least `e ** k` for an infinitesimal e. This is the
        dual simplex method, with costs that favour large pivots. If that stalls in exact numbers,
        Bland's rule ends it; `bland` takes the rows in turn from the start.
        """
        labels = self.rows.shape[1] + self.columns.shape[1]
        strict = labels if strict is None else strict
        patience = effort * (2 * self.columns.shape[1] + _SPARE_PIVOTS)
        proof = np.full(len(self.rows), STUCK)
        going, part, costs = np.arange(len(proof)), self, abs(self.values[:, 0]).max(axis=1)
        for turn in range(patience) if is_rounded(self.values) else itertools.count():
            sides, bland = part.signs(), bland or turn >= patience
            row = _violated(part, sides, strict, bland=bland)
            own = sides[np.arange(len(row)), row]
            free = (own != 0) & (part.columns < self.free)
            raises = np.where(free.any(axis=1, keepdims=True), free, own > 0)
            on = (row >= 0) & raises.any(axis=1)
            proof[going[~on]] = row[~on]
            if part is not self:
                self._put(going[~on], part.take(~on))
            if not on.any():
                break
            going, part, row, raises = going[on], part.take(on), row[on], raises[on]
            if not bland:
                slopes = part.values[np.arange(len(row)), 0, row]
                column, costs = _ratio_test(costs[on], slopes, raises, free[on].any(axis=1))
            else:
                column = np.where(raises, part.columns, labels).argmin(axis=1)
            part.pivot(row, column)
        return proof

    def _put(self, places: Array, part: "Tableaux") -> None:
        self.values[places] = part.values
        self.rows[places], self.columns[places] = part.rows, part.columns

    def points(self) -> Array:
        """`[tableau, state]`: the p of solved tableaux, with numbers for the infinitesimals."""
        values, each = self.values[:, 0] * abs(self.signs()).astype(int), np.arange(len(self.rows))
        rows, columns = (like(0 * labels, values) for labels in (self.rows, self.columns))
        for column in np.argsort(self.columns, axis=1).T:
            slopes, most = values[each, :, column], columns.max(axis=1, keepdims=True) + 1
            falling = (slopes < 0) & (self.rows >= self.free)
            room = np.where(falling, rows / np.where(falling, -2 * slopes, 1), most)
            step = np.c_[room, most].min(axis=1)
            columns[each, column] = step = np.where(
                self.columns[each, column] < self.free, 0 * step, step
            )
            rows = rows + slopes * step[:, None]
        order = np.argsort(np.c_[self.rows, self.columns], axis=1)[:, : columns.shape[1]]
        return np.take_along_axis(np.c_[rows, columns], order, axis=1)

    def multipliers(self, row: Array) -> Array:
        """`[tableau, form]`: weights >= 0 on the forms, whose sum a refuting row shows is <= 0."""
        each, states = np.arange(len(row)), self.columns.shape[1]
        own = -self.values[each, 0, row] * (self.signs()[each, row] < 0).astype(int)
        weights = like(0 * np.c_[self.rows, self.columns], self.values)
        weights[each[:, None], self.columns] = own
        weights[each, self.rows[each, row]] += 1
        return weights[:, states:]


def _violated(tableaux: Tableaux, sides: Array, strict: int, *, bland: bool) -> Array:
    """A row that is under its bound in each tableau, or `SOLVED`.

    Bland's rule takes the least label. Otherwise a row that no column raises comes first, and then
    the one that is furthest under.
    """
    rows, columns = tableaux.rows, tableaux.columns[:, None]
    rising, falling = (
        np.where(flags, columns, strict).min(axis=2, initial=strict)
        for flags in (sides > 0, sides < 0)
    )
    depth = np.minimum(falling, rows)
    # A row with a part in a free column takes that column's place, so that the rest are bounded.
    violated = ((depth < rising) | (rising < tableaux.free)) & (rows >= tableaux.free)
    order = rows if bland else np.where((sides > 0).any(axis=2), depth, -1)
    first = np.where(violated, order, np.iinfo(rows.dtype).max).argmin(axis=1)
    return np.where(violated.any(axis=1), first, SOLVED)


@np.errstate(all="ignore")
def _ratio_test(costs: Array, slopes: Array, raises: Array, free: Array) -> tuple[Array, Array]:
    """The column that raises each row most cheaply, and the costs after that pivot."""
    each, ratios = np.arange(len(costs)), costs / np.where(raises, abs(slopes), 1)
    column = np.lexsort((ratios, ~raises))[:, 0]
    step = ratios[each, column]
    # A cost that fell to zero would leave every later choice to chance.
    costs = np.maximum(costs - np.where(free, 0, step)[:, None] * slopes, costs / 10**9)
    costs[each, column] = step
    return column, costs
