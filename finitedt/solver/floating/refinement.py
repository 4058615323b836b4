"""One round of iterative refinement on a working set.

HiGHS's tolerances are absolute, so one solve cannot be right both for a state of weight 1 and for
one of weight 1e-20. Each round therefore solves for the *correction* to the present point. Its
costs are the reduced costs and its right-hand sides the residuals, both computed here to relative
accuracy, and both magnified so that the worst violation has size 1. What already holds to a tie is
set to 0, and so stays as it is.

The variables are the changes in the working set's columns, and in the region's multipliers:

    minimise    reduced costs @ changes + (w - lower) @ under + (upper - w) @ over
    subject to  residual + effects @ changes = over - under,   with over, under >= 0.

The costs of `under` and `over` are cut off, which keeps the weights within a box around their
present values (the boxstep method). So the program is never infeasible, whatever the working set
lacks.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ...model.arithmetic.extended import Extended, Factor
from ...model.arithmetic.numbers import LARGEST_FLOAT, ROUNDING, TIE, Array
from ..program import Program
from ..rows import Sums
from ..tolerances import SOUGHT
from . import highs
from .columns import Columns, Point

BOX = 1e5
"""A round may move a weight, or a variable, by this many times the worst violation. With more,
HiGHS's own rounding would reach its tolerance."""

SEEN = 100 * highs.TOLERANCE
"""HiGHS may overlook what is under this share of the worst violation."""

FAR = 100 * BOX
"""Costs and limits that no step within the box can reach are cut to this."""

_REACH = 10.0
"""While the working set cannot meet a side constraint, its weight would grow until it drowned the
objective. So it may rise by the largest weight in a round, and by this much more for each idle
round in a row that has left a side constraint broken."""

_CYCLE = 4
"""After so many idle rounds, they may be undoing each other, and the box widens only gradually."""


class Round:
    """The working set, priced. Row s is in `units[s]`, and column j in `1 / masses[j]`."""

    def __init__(
        self, program: Program, point: Point, weights: Extended, residuals: Sums, wrong_rows: Array
    ) -> None:
        """`weights` include any perturbation. `wrong_rows` masks the residuals to be corrected."""
        self.program, self.point, self.wrong_rows = program, point, wrong_rows[point.rows]
        region, rows, self.columns = (
            program.region,
            point.rows,
            Columns(program.rows, point, weights),
        )
        self.weights, self.residuals = weights[rows], Sums(*(part[rows] for part in residuals))
        # A row is measured by its terms; but rows that are averaged, by their average at least.
        is_soft = region.is_summed | ~region.is_hard
        soft = abs(weights) * is_soft if weights.positive.any() else Extended.of(1.0 * is_soft)
        total = soft @ residuals.terms
        if program.sides:
            # What the broken ones are charged will pass to those rows as they are mended.
            total = total + weights @ (residuals.total.maximum(0.0) * program.is_side)
        average = total / soft.sum()
        units = self.residuals.terms.maximum(average * is_soft[rows])
        # A row with no terms yet, or measured from a reference rule, takes its largest effect.
        i, j, values = self.columns.entries
        largest = values.largest_by(i, len(rows))
        units = units if program.rows.reference is None else units.maximum(largest)
        self.units = _or(units, _or(largest, 1.0))
        values = values / self.units[i]
        self.masses = values.largest_by(j, len(self.columns.x))
        self.entries = i, j, (values / self.masses[j]).floats()

        self.normals = Extended.of(region.normals[rows]) / self.units[:, None]
        self.sizes = _or(abs(self.normals).max(axis=0), Extended.of(1.0) / self.units.max())
        self.room = program.room(point.extra + region.lower)
        sides = self.room.signs(SOUGHT)
        is_free = region.equal | point.multipliers.positive
        self.wrong_multipliers = np.where(is_free, sides != 0, sides < 0)

    @property
    def is_settled(self) -> bool:
        """Whether nothing in the working set needs correcting."""
        return not any(
            map(np.any, (self.wrong_rows, self.columns.is_wrong, self.wrong_multipliers))
        )

    def corrected(self, deadline: float, idle: int, unmet: int) -> Point | None:
        """The point after the correction, or `None` if HiGHS broke down.

        `idle` counts the rounds since the working set last grew, and `unmet` the last of those in
        which a side constraint was broken.
        """
        correction = _Correction(self, idle, unmet)
        vertex = highs.minimize(*correction.program(), correction.basis(), deadline)
        return None if vertex is None else correction.applied(vertex)


class _Correction:
    """A round's linear program. Its variables are in units of `primal`, and its costs of `dual`."""

    def __init__(self, step: Round, idle: int, unmet: int) -> None:
        self.step, rule = step, step.point.rule
        keys, is_dear = rule[step.columns.x, step.columns.key], step.columns.costs.total.positive
        misses = (abs(step.residuals.total) / step.units)[step.wrong_rows]
        moves = (step.masses * np.where(is_dear, step.columns.chances, keys))[step.columns.is_wrong]
        self.primal = _or(_largest(misses, moves.minimum(1.0), 1.0 * step.wrong_multipliers), 1.0)
        if step.point.held_at is not None:
            # Weights that press on their box mean that a slight miss can take a long move to mend.
            self.primal = self.primal.maximum((misses.max() * BOX).minimum(1.0))
        # HiGHS would take a column with less range than its tolerance for a fixed one.
        is_seen = step.masses > self.primal * SEEN
        costs, prices = step.columns.costs.total / step.masses, step.room.total / step.sizes
        stakes = abs(step.weights) * step.units
        stakes = _or(stakes, _or(stakes.max(), 1.0))
        wrong = costs[step.columns.is_wrong & is_seen], prices[step.wrong_multipliers]
        # A residual too small to show in this round waits for a later one.
        stakes, largest = stakes[step.wrong_rows][misses > self.primal * SEEN], stakes.max()
        self.dual = _or(_largest(*wrong, stakes), largest)
        if idle > _CYCLE and step.point.held_at is not None:
            # A leap to the scale of the weights would hide the costs that pressed on the box, and
            # a return to the scale of those costs would break the same row again.
            wider, own = step.point.held_at * (BOX / 100), _largest(*wrong)
            self.dual = _or(own.maximum(wider.minimum(stakes.max().maximum(own * BOX))), largest)
        self.rule = self._with_best(~is_seen)

        is_counted, margin = step.columns.signs != 0, SOUGHT
        if step.program.sides:
            # They chain columns together, and changes to the ties would add up along a chain. So
            # only a cost that is mere rounding is dropped, since no weight could cancel it.
            margin = TIE * float(ROUNDING)
            is_counted |= (self.dual > abs(costs)) & (step.columns.costs.signs(margin) != 0)
        reduced = (step.columns.against_keys(is_counted, margin) / step.masses / self.dual).floats()
        self.prices = (prices / self.dual).floats() * (step.room.signs(SOUGHT) != 0)
        # A column that is too dear to pay within the box is left out.
        is_live = is_seen & ((reduced < FAR) | (step.columns.chances > 0))
        self.live = live = np.flatnonzero(
            is_live & (self.rule[step.columns.x, step.columns.key] == keys)
        )
        self.x, self.a, self.chances, self.costs = (
            v[live] for v in (step.columns.x, step.columns.a, step.columns.chances, reduced)
        )
        self.ranges = (step.masses[live] / self.primal).floats().clip(max=LARGEST_FLOAT)
        # An observation with one column needs only a bound. One with more gets a row.
        self.is_shared = np.bincount(self.x, minlength=len(rule)) > 1
        self.lower = -self.chances * self.ranges
        self.upper = np.where(self.is_shared[self.x], 2, keys[live]) * self.ranges
        self.narrowest = np.full(len(rule), np.inf)
        np.minimum.at(self.narrowest, self.x, self.ranges)
        self.spare = (self.narrowest * self.rule[np.arange(len(rule)), step.columns.keys])[
            self.is_shared
        ]

        point, region, rows = step.point, step.program.region, step.point.rows
        self.worth, extra = step.units / self.dual, point.extra[rows]
        self.under = (extra * self.worth).floats().clip(0, BOX)
        over = ((-extra + region.span[rows]) * self.worth).floats() * ~point.is_full[rows]
        rise = np.where(
            step.program.is_side[rows], (largest * _REACH**unmet / self.dual).floats(), BOX
        )
        self.over = np.where(region.is_hard[rows], rise, over).clip(0, BOX)
        least = -(point.multipliers * step.sizes / self.primal).floats()
        self.least = np.where(region.equal, -np.inf, least)
        # A residual that should be 0, and is near enough, is left as it is.
        should = np.where(step.residuals.total.positive, ~point.is_full[rows], extra.positive)
        is_left = ~step.wrong_rows & (should | (step.residuals.signs(SOUGHT) == 0))
        target = -(step.residuals.total / step.units / self.primal).floats()
        self.target = np.where(is_left, 0, target).clip(-FAR, FAR)

    def program(self) -> tuple[Array, Any, tuple[Array, Array], tuple[Array, Array]]:
        """The costs, matrix, limits and bounds of the changes, multipliers, `under` and `over`."""
        step, count, width = self.step, len(self.target), len(self.live)
        i, j, values = step.entries
        place = np.full(len(step.columns.x), -1)
        place[self.live] = np.arange(width)
        kept = (place[j] >= 0) & (abs(values) > highs.SMALLEST_ENTRY)
        effects = sparse.csc_array((values[kept], (i[kept], place[j[kept]])), (count, width))
        shared, eye = np.flatnonzero(self.is_shared[self.x]), sparse.eye_array(count)
        places = np.cumsum(self.is_shared)[self.x[shared]] - 1, shared
        sums = (self.narrowest[self.x] / self.ranges)[shared], places
        matrix = sparse.block_array([
            [effects, sparse.csc_array(-(step.normals / step.sizes).floats()), eye, -eye],
            [sparse.csc_array(sums, (len(self.spare), width)), None, None, None],
        ], format="csc")  # fmt: skip
        cost = np.r_[self.costs, self.prices, self.under, self.over].clip(-FAR, FAR)
        limits = (
            np.r_[self.target, np.full(len(self.spare), -np.inf)],
            np.r_[self.target, self.spare.clip(max=FAR)],
        )
        lower = np.r_[np.r_[self.lower, self.least].clip(-BOX), np.zeros(2 * count)]
        upper = np.r_[
            self.upper.clip(max=BOX), np.full(len(self.least), BOX), np.full(2 * count, np.inf)
        ]
        return cost, matrix, limits, (lower, upper)

    def basis(self) -> tuple[Array, Array] | None:
        """The last round's basis, as masks of this round's columns and rows."""
        if self.step.point.basic is None:
            return None
        actions, loose, multipliers = self.step.point.basic
        is_key = actions[np.arange(len(actions)), self.step.columns.keys] | ~actions.any(axis=1)
        is_basic = actions[self.x, self.a] & (self.is_shared | is_key)[self.x]
        loose, is_under = loose[self.step.point.rows], self.target >= 0
        columns = np.r_[is_basic, multipliers, loose & is_under, loose & ~is_under]
        return columns, np.r_[np.zeros(len(loose), bool), is_key[self.is_shared]]

    def applied(self, vertex: highs.Vertex) -> Point:
        """The point with the correction added. What is at a bound is set to it exactly."""
        step, point, region, count = (
            self.step,
            self.step.point,
            self.step.program.region,
            len(self.target),
        )
        ends, rows = np.cumsum([len(self.live), len(self.least), count]), point.rows
        changes, steps, _, _ = np.split(vertex.point, ends)
        is_basic, basic_multipliers, is_under, is_over = np.split(vertex.columns, ends)
        rule, actions = self._moved(changes, is_basic, vertex.rows[count:])
        loose = np.ones(len(point.is_full), bool)
        loose[rows] = is_under | is_over | vertex.rows[:count]

        extra = _sum(point.extra[rows], -vertex.duals[:count], Extended.of(1.0) / self.worth)
        extra = extra.maximum(0.0) * ~(is_under & (self.under < BOX))
        is_full, span = point.is_full.copy(), region.span[rows]
        is_full[rows] = ~region.is_hard[rows] & ((is_over & (self.over < BOX)) | (extra > span))
        extra = point.extra.replaced(rows, extra.where(~is_full[rows], span))
        extra = step.program.rows.netted(extra)
        multipliers = _sum(point.multipliers, steps, self.primal / step.sizes)
        multipliers = multipliers * (region.equal | multipliers.positive)
        basic = actions, loose, basic_multipliers
        is_held = np.any(
            (is_over & (self.over == BOX)) | (is_under & (self.under == BOX) & (self.target == 0))
        )
        held_at = point.held_at if step.wrong_rows.any() else None
        if is_held:
            held_at = self.dual if held_at is None else self.dual.maximum(held_at)
        return Point(rule, multipliers, extra, is_full, rows, point.columns, basic, held_at)

    def _moved(self, changes: Array, is_basic: Array, is_loose: Array) -> tuple[Array, Array]:
        """The new rule, and the mask of its basic actions."""
        rule, x, a = self.rule.copy(), self.x, self.a
        chances = _sum(Extended.of(self.chances), changes, 1 / self.ranges)
        rule[x, a] = chances.floats().clip(0)
        is_spent, lone = np.zeros(len(rule), bool), ~self.is_shared[x]
        is_spent[self.is_shared] = ~is_loose & (self.spare < FAR)
        is_spent[x[lone]] = (~is_basic & (changes == self.upper))[lone]
        moved = np.unique(x)
        keys = moved, self.step.columns.keys[moved]
        rule[keys] = 0
        rest = 1 - rule[moved].sum(axis=1)
        rule[keys] = rest * (~is_spent[moved] & (rest > SOUGHT))
        rule[moved] /= rule[moved].sum(axis=1, keepdims=True)
        actions = rule > 0
        actions[moved] = False
        actions[x, a], actions[keys] = is_basic, ~is_spent[moved]
        return rule, actions

    def _with_best(self, is_unseen: Array) -> Array:
        """The rule with each wrong column that HiGHS cannot see put right by itself."""
        step = self.step
        rule, x, a, key = step.point.rule.copy(), step.columns.x, step.columns.a, step.columns.key
        wrong = np.flatnonzero(step.columns.is_wrong & is_unseen)
        dear = wrong[step.columns.costs.total[wrong].positive]
        np.add.at(rule, (x[dear], key[dear]), rule[x[dear], a[dear]])
        rule[x[dear], a[dear]] = 0
        cheap = np.setdiff1d(wrong, dear)
        cheap = cheap[abs(step.columns.costs.total[cheap]).argsort()[::-1]]
        cheap = cheap[np.unique(x[cheap], return_index=True)[1]]
        rule[x[cheap], a[cheap]] += rule[x[cheap], key[cheap]]
        rule[x[cheap], key[cheap]] = 0
        return rule


def _sum(value: Extended, change: Array, unit: Factor) -> Extended:
    """`value + change * unit`, or 0 if within HiGHS's error. A later round can put it back."""
    is_noise = (value.mantissas == 0) & (abs(change) < highs.TOLERANCE)
    total = value + Extended.of(change * ~is_noise) * unit
    return total * (abs(total) > abs(value) * highs.TOLERANCE)


def _or(sizes: Extended, other: Factor) -> Extended:
    return sizes.where(sizes.positive, other)


def _largest(*parts: Factor) -> Extended:
    return abs(Extended.concatenate([Extended.of(part) for part in parts])).max()
