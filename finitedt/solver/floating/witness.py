"""Admissibility in floats: the search for a witness.

Whether a rule is admissible depends only on which actions it uses. Either some positive weights
make those actions best, or some direction of change helps a state and harms none (Stiemke, Über
positive Lösungen homogener linearer Gleichungen, Mathematische Annalen 76, 1915).

One linear program would settle that in exact arithmetic. We solve a sequence of them, each with
every column scaled by its terms under the present weights, and the duals correct those weights.
What is improbable is then as visible to HiGHS as what is not, and the weights can come to span any
range, a few more digits in each round.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import NEAR_UNDERFLOW, TIE, Array
from ..certificate import check
from ..pricing import best_actions, better_actions, moved_to
from ..program import Candidate, Program, Region
from ..rows import Differences, Sums
from ..tolerances import ACCEPTED, CLEAR, PATIENCE, SCREEN
from ..watch import Watch
from . import highs
from .columns import Columns, overlooked
from .correction import FAR, MAX_STEP
from .generation import Generation
from .start import point_at
from .working_set import Point, new_columns, new_rows

_MOST_WAITING = 3
"""Each round gains several digits, so a longer wait would seldom give a better witness."""

_WIDENING, _WIDEST = 100, 1e6
"""The factor by which a box that holds the weights back widens in a round, and the most in all. In
a wider one, the worst reduced cost would near HiGHS's tolerance."""


class _Direction(NamedTuple):
    """A change of the rule, and the weights that its program's duals give."""

    amounts: Extended
    """Of each column."""
    weights: Extended
    is_harmless: bool
    """Whether HiGHS sees no harm in it to a working row."""


class _Box:
    """The unit of cost of each round, of which the weights may move by `MAX_STEP`.

    It is the worst reduced cost. But where columns nearly cancel, a slight cost takes a long move
    to mend. So the unit rises for as long as the box holds the weights back and that cost stays.
    """

    def __init__(self) -> None:
        self._worst = np.inf
        self._widening = 1.0

    def unit(self, columns: Columns, was_held: bool) -> float:
        worst = abs(columns.costs.total / columns.terms)[columns.is_wrong].floats().max() or TIE
        is_slow = was_held and worst > self._worst / _WIDENING
        self._widening = min(self._widening * _WIDENING, _WIDEST) if is_slow else 1.0
        self._worst = worst
        return float(max(worst, min(worst * self._widening, 1 / MAX_STEP)))


class _Stopping:
    """Says when the search has gone too long with no new row and no fewer actions to mend."""

    def __init__(self) -> None:
        self._fewest = np.inf
        self._idle = 0

    @property
    def is_due(self) -> bool:
        return self._idle > PATIENCE

    def count_round(self, missed: int, has_grown: bool) -> None:
        self._idle = 0 if missed < self._fewest or has_grown else self._idle + 1
        self._fewest = min(self._fewest, missed)


class WitnessSearch:
    """Iterating gives a rule with weights for which it may be Bayes.

    The rule is the reference at first. Where it proves to be dominated, the search pauses with
    `None`. It then improves the rule on the actions that showed the domination, and goes on.
    """

    def __init__(self, program: Program, watch: Watch) -> None:
        assert isinstance(program.rows, Differences)
        self._program = program
        self._rows = program.rows
        self._watch = watch
        self.is_dominated = False
        """Whether some change was seen to dominate the reference."""

    def __iter__(self) -> Iterator[Candidate | None]:
        program = self._program
        reference = rule = self._rows.rule
        weights = Extended.of(program.region.lower)
        point = point_at(program, 0 * program.region.lower)
        rng = np.random.default_rng(0)
        stopping = _Stopping()
        box = _Box()
        is_held = False
        while not stopping.is_due:
            self._watch.check()
            used = rule > 0
            regrets = program.regrets(weights)
            missed = int(np.count_nonzero(regrets[used] > SCREEN))
            self._watch.tick(f"looking for a witness; {missed:,} actions are not yet best")
            columns = point.columns | used | new_columns(point, regrets)
            if not missed or rule is not reference:
                choice, tied = best_actions(self._rows, weights, program.barred)
                best = rule if rule is reference else moved_to(rule, choice, tied)
                yield Candidate(best, point.multipliers, weights, weights)
                columns |= tied & (used & ~tied).any(axis=1, keepdims=True)

            point, priced = self._priced(replace(point, rule=rule, columns=columns), weights)
            if not priced.is_wrong.any():
                return
            unit = box.unit(priced, is_held)
            direction = _direction(priced, point.rows, weights, unit, self._watch.deadline)
            if direction is None:
                return
            weights = direction.weights
            is_held = not direction.is_harmless

            harms, has_gain = self._judged(priced, direction, point.rows)
            harmed = new_rows(point, harms, rng)
            self.is_dominated |= has_gain and not harms.any()
            if has_gain and direction.is_harmless and not len(harmed):
                yield None
                used[priced.x, priced.a] |= direction.amounts.mantissas != 0
                better = self._improved(rule, used, weights)
                if better is not None:
                    rule = better.rule
                    weights = better.weights
                elif self.is_dominated:
                    return
            stopping.count_round(missed, has_grown=len(harmed) > 0)
            point = self._with_rows(point, harmed)

    def _priced(self, point: Point, weights: Extended) -> tuple[Point, Columns]:
        """The point's columns. Before none counts as wrong, the checker's own pricing adds some."""
        columns = Columns(self._rows, point, weights)
        if not columns.is_wrong.any() and np.any(late := overlooked(self._program, point, weights)):
            point = replace(point, columns=point.columns | late)
            columns = Columns(self._rows, point, weights)
        return point, columns.against_rivals()

    def _judged(self, columns: Columns, direction: _Direction, rows: Array) -> tuple[Array, bool]:
        """The direction's harm to each row, as a share of its terms; and whether any row gains."""
        change = self._change(columns, direction.amounts)
        harms = (change.total / change.terms).floats() * (change.signs(ACCEPTED) > 0)
        gains = change.signs(CLEAR) < 0
        if gains.any():
            clear = _without_residue(columns, direction.amounts, direction.weights[rows])
            gains &= self._change(columns, clear).signs(CLEAR) < 0
        return harms, bool(gains.any())

    def _change(self, columns: Columns, amounts: Extended) -> Sums:
        """What these amounts of the columns do to every row."""
        self._watch.check()
        j = np.flatnonzero(amounts.mantissas)
        every = np.arange(self._program.shape[0])
        return self._rows.rows.changes(
            every, columns.x[j], columns.a[j], columns.key[j], amounts[j]
        )

    def _with_rows(self, point: Point, rows: Array) -> Point:
        """Once most rows have joined, the rest would cost less than the rounds that find them."""
        joined = np.union1d(point.rows, rows)
        count = self._program.shape[0]
        return replace(point, rows=np.arange(count) if 2 * len(joined) > count else joined)

    def _improved(self, rule: Array, allowed: Array, weights: Extended) -> Candidate | None:
        """The best rule for the weights on the allowed actions, and weights that prove it so.

        This also raises the weight of any state whose harm was too slight for HiGHS to see.
        """
        region = Region.between(weights.scaled().clip(NEAR_UNDERFLOW))
        part = Program(self._rows, region, ~allowed)
        point = replace(point_at(part, 0 * region.lower, columns=allowed), rule=rule)
        last = None
        for candidate in Generation(part, point, 0, self._watch, None):
            if check(part, candidate, 0):
                return candidate
            # If the gain was only HiGHS's tolerance, the rule stands and the weights move on.
            last = replace(candidate, rule=rule)
            if check(part, last, 0):
                break
        return last


def sharpest_first(program: Program, found: Iterable[Candidate | None]) -> Iterator[Candidate]:
    """A search's candidates, of which one that misses a tie waits for the next few.

    The checker might accept such a candidate, but its allowance is meant for rounding.
    """
    waiting = deque[Candidate]()
    for candidate in filter(None, found):
        better = better_actions(
            program.rows, candidate.weights, candidate.rule, program.barred, TIE
        )
        if not better.any():
            yield candidate
            continue
        waiting.append(candidate)
        if len(waiting) > _MOST_WAITING:
            yield waiting.popleft()
    yield from reversed(waiting)


def _direction(
    columns: Columns, rows: Array, weights: Extended, unit: float, deadline: float
) -> _Direction | None:
    """Solve this program, or return `None` if HiGHS broke down:

        minimise    reduced costs @ amounts + (w / 2) @ under + MAX_STEP * sum(over)
        subject to  effects @ amounts = over - under,   with over, under >= 0.

    An amount is at most 1 in size, and is negative only for an action in use. A weight may halve at
    most, since the cheapest way to a tie would be to drop them all.
    """
    count, width = len(rows), len(columns.x)
    i, j, effects = columns.entries
    effects = effects / columns.terms[j]
    units = effects.largest_by(i, count)
    entries = (effects / units[i]).floats()
    kept = abs(entries) > highs.SMALLEST_ENTRY
    block = sparse.csc_array((entries[kept], (i[kept], j[kept])), (count, width))
    eye = sparse.eye_array(count)
    matrix = sparse.hstack([block, eye, -eye], format="csc")

    costs = (columns.against_keys(columns.signs != 0) / columns.terms).floats()
    under = (weights[rows] * units / (2 * unit)).floats().clip(max=MAX_STEP)
    cost = np.r_[(costs / unit).clip(-FAR, FAR), under, np.full(count, MAX_STEP)]
    lower = np.r_[-1.0 * (columns.chances > 0), np.zeros(2 * count)]
    upper = np.r_[np.ones(width), np.full(2 * count, np.inf)]
    zeros = np.zeros(count)
    vertex = highs.minimize(cost, matrix, (zeros, zeros), (lower, upper), None, deadline)
    if vertex is None:
        return None

    duals = vertex.duals * (abs(vertex.duals) > highs.TOLERANCE)
    found = (weights[rows] - Extended.of(duals * unit) / units).maximum(weights[rows] / 2)
    found = _raised(columns, found, is_held=-duals >= MAX_STEP / 2)
    values = vertex.values * (abs(vertex.values) > highs.TOLERANCE)
    amounts, _, over = np.split(values, [width, width + count])
    return _Direction(
        amounts=Extended.of(amounts) / columns.terms,
        weights=weights.replaced(rows, found),
        is_harmless=not over.any(),
    )


def _without_residue(columns: Columns, amounts: Extended, weights: Extended) -> Extended:
    """The amounts, less those that the rounding of the others could pay for.

    Tied moves that cancel leave a residue, which one small move can turn into a state's whole gain.
    """
    i, j, values = columns.entries
    sizes = (abs(values) * weights[i]).sum_by(j, len(columns.x)) * abs(amounts)
    return amounts * (sizes > sizes.sum() * TIE)


def _raised(columns: Columns, weights: Extended, is_held: Array) -> Extended:
    """The weights, with those that the box held back raised as far as helps and does no harm.

    A large sample can need a ratio of 1e7000, which the box alone would take many rounds to reach.
    """
    i, j, values = columns.entries
    held = (values * (weights * is_held)[i]).sum_by(j, len(columns.x))
    rest = (values * (weights * ~is_held)[i]).sum_by(j, len(columns.x))
    # The factor on the held weights at which each column would tie.
    ties = abs(rest / held)
    helped = ties[held.positive & (-rest).positive]
    harmed = ties[(-held).positive & rest.positive]
    factor = helped.max() * 2
    if len(harmed):
        factor = factor.minimum(harmed[harmed.argsort()[0]])
    return weights.where(~is_held, weights * factor.maximum(1.0))
