"""Admissibility in floats: a search for a witness, and for a domination behind one.

Whether a rule is admissible depends only on which actions it uses. By Stiemke's lemma, either some
positive weights make those actions best, or some direction of change helps a state and harms none.
Each round solves for such a direction, with every column scaled by its terms under the present
weights, and the duals correct those weights. What is improbable is then as visible to HiGHS as what
is not, and the weights can come to span any range, a few more digits in each round.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from ...model.arithmetic.extended import Extended, scaled_product
from ...model.arithmetic.numbers import NEAR_UNDERFLOW, TIE, Array
from ...model.kernels import batches
from ..certificate import Certificate, check
from ..pricing import best_actions, better_actions, moved_to
from ..program import Candidate, Program, Region
from ..rows import Differences, Rows, Sums
from ..tolerances import ACCEPTED, CLEAR, MAX_TIED_ENTRIES, SCREEN
from ..watch import Watch
from . import highs
from .columns import Columns
from .generation import PATIENCE, Generation, new_columns, new_rows
from .refinement import BOX, FAR
from .start import point_at

_NEAR_TIE = 10 * ACCEPTED
"""A move that the checker forgives may be cancelled by one that is slightly worse than a tie."""


class WitnessSearch:
    """Iterating gives a rule with weights for which it may be Bayes.

    The rule is the reference at first. Where it proves to be dominated, the search pauses with
    `None`. It then improves the rule on the actions that showed the domination, and goes on.
    """

    def __init__(self, program: Program, watch: Watch) -> None:
        self.program, self.watch = program, watch
        self.is_dominated = False
        """Whether some change was seen to dominate the reference."""

    def __iter__(self) -> Iterator[Candidate | None]:
        program, rows, rng = self.program, self.program.rows, np.random.default_rng(0)
        assert isinstance(rows, Differences)
        rule, weights = rows.rule, Extended.of(program.region.lower)
        point, fewest, idle = point_at(program, 0 * program.region.lower), np.inf, 0
        while idle <= PATIENCE:
            used, regrets = rule > 0, program.regrets(weights)
            missed = int(np.count_nonzero(regrets[used] > SCREEN))
            self.watch.tick(f"looking for a witness; {missed:,} actions are not yet best")
            columns = point.columns | used | new_columns(point, regrets)
            if not missed or rule is not rows.rule:
                choice, tied = best_actions(rows, weights, program.barred)
                best = rule if rule is rows.rule else moved_to(rule, choice, tied)
                yield Candidate(best, point.multipliers, weights, weights)
                columns |= tied & (used & ~tied).any(axis=1, keepdims=True)
            point = replace(point, rule=rule, columns=columns)
            priced = Columns(rows, point, weights)
            if not priced.is_wrong.any():
                late = better_actions(rows, weights, rule, program.barred)
                if np.any(late & ~columns):
                    point = replace(point, columns=columns | late)
                    priced = Columns(rows, point, weights)
            if (
                not priced.is_wrong.any()
                or (step := _direction(priced, point.rows, weights, self.watch.deadline)) is None
            ):
                return
            amounts, weights, is_harmless = step
            change = self._change(priced, amounts)
            harms = (change.total / change.terms).floats() * (change.signs(ACCEPTED) > 0)
            more, gains = new_rows(point, harms, rng), change.signs(CLEAR) < 0
            if gains.any():
                clear = _without_residue(priced, amounts, weights[point.rows])
                gains &= self._change(priced, clear).signs(CLEAR) < 0
            self.is_dominated |= bool(gains.any() and not harms.any())
            if gains.any() and is_harmless and not len(more):
                yield None
                used[priced.x, priced.a] |= amounts.mantissas != 0
                if (better := self._improved(rule, used, weights)) is None:
                    return
                rule, weights = better.rule, better.weights
            fewest, idle = min(fewest, missed), 0 if missed < fewest or len(more) else idle + 1
            # Once most rows have joined, the rest would cost less than the rounds that find them.
            joined, every = np.union1d(point.rows, more), np.arange(program.shape[0])
            point = replace(point, rows=every if 2 * len(joined) > len(every) else joined)

    def _change(self, columns: Columns, amounts: Extended) -> Sums:
        """What these amounts of the columns do to every row."""
        rows, j = self.program.rows, np.flatnonzero(amounts.mantissas)
        assert isinstance(rows, Differences)
        moves = columns.x[j], columns.a[j], columns.key[j], amounts[j]
        return rows.rows.changes(np.arange(rows.shape[0]), *moves)

    def _improved(self, rule: Array, allowed: Array, weights: Extended) -> Candidate | None:
        """The best rule for the weights on the allowed actions, and weights that prove it so.

        This also raises the weight of any state whose harm was too slight for HiGHS to see.
        """
        region = Region.between(weights.scaled().clip(NEAR_UNDERFLOW))
        part = Program(self.program.rows, region, ~allowed)
        point = replace(point_at(part, 0 * region.lower, columns=allowed), rule=rule)
        last = None
        for candidate in Generation(part, point, 0, self.watch, None):
            if check(part, candidate, 0):
                return candidate
            # If the gain was only HiGHS's tolerance, the rule stands and the weights move on.
            last = replace(candidate, rule=rule)
            if check(part, last, 0):
                break
        return last


def _direction(
    columns: Columns, rows: Array, weights: Extended, deadline: float
) -> tuple[Extended, Extended, bool] | None:
    """The amounts of the columns, new weights, and whether HiGHS sees no harm in the amounts.

    A weight may halve at most, since the cheapest way to a tie would be to drop them all.
    """
    (i, j, values), count, width = columns.entries, len(rows), len(columns.x)
    values = values / columns.terms[j]
    units = values.largest_by(i, count)
    costs = (columns.against_keys(columns.signs != 0) / columns.terms).floats()
    worst = abs(columns.costs.total / columns.terms)[columns.is_wrong].floats().max() or TIE
    entries = (values / units[i]).floats()
    kept, eye = abs(entries) > highs.SMALLEST_ENTRY, sparse.eye_array(count)
    matrix = sparse.csc_array((entries[kept], (i[kept], j[kept])), (count, width))
    under = (weights[rows] * units / (2 * worst)).floats().clip(max=BOX)
    cost = np.r_[(costs / worst).clip(-FAR, FAR), under, np.full(count, BOX)]
    bounds = (
        np.r_[-1.0 * (columns.chances > 0), np.zeros(2 * count)],
        np.r_[np.ones(width), np.full(2 * count, np.inf)],
    )
    matrix = sparse.hstack([matrix, eye, -eye], format="csc")
    if (
        vertex := highs.minimize(cost, matrix, (np.zeros(count),) * 2, bounds, None, deadline)
    ) is None:
        return None
    duals = vertex.duals * (abs(vertex.duals) > highs.TOLERANCE)
    found = (weights[rows] - Extended.of(duals * worst) / units).maximum(weights[rows] / 2)
    found = _raised(columns, found, -duals >= BOX / 2)
    amounts, _, over = np.split(
        vertex.point * (abs(vertex.point) > highs.TOLERANCE), [width, width + count]
    )
    return Extended.of(amounts) / columns.terms, weights.replaced(rows, found), not over.any()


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
    (i, j, values), width = columns.entries, len(columns.x)
    held, rest = ((values * (weights * mask)[i]).sum_by(j, width) for mask in (is_held, ~is_held))
    ties = abs(rest / held)
    helped, harmed = ties[held.positive & (-rest).positive], ties[(-held).positive & rest.positive]
    factor = helped.max() * 2
    if len(harmed):
        factor = factor.minimum(harmed[harmed.argsort()[0]])
    return weights.where(~is_held, weights * factor.maximum(1.0))


def undominated(program: Program, found: Certificate, watch: Watch) -> Certificate | None:
    """The certificate, or one for a better rule if its ties hide a domination.

    Moves that tie under the witness can add up to a gain in a state whose weight is tiny. So they
    get a program of their own, in which every state counts alike. If a domination shows there and
    floats cannot follow it, the witness is withdrawn. Under side constraints it stands as it is.
    """
    if found.witness is None or found.is_pivoted or program.sides:
        return found
    rows, witness, key = program.rows, found.witness, found.rule.argmax(axis=1)
    tied = best_actions(rows, witness, program.barred, _NEAR_TIE)[1] | (found.rule > 0)
    x, a = np.nonzero(tied)
    x, a = x[a != key[x]], a[a != key[x]]
    if len(np.unique(x)) * len(witness) > MAX_TIED_ENTRIES or _are_independent(
        rows, witness, x, a, key[x]
    ):
        return found
    i, j, effects = rows.entries(np.arange(len(witness)), x, a, key[x])
    sizes = (effects / effects.largest_by(j, len(x))[j]).largest_by(i, len(witness)).floats()
    region = Region.between(1 / np.where(sizes > 0, sizes, 1).clip(NEAR_UNDERFLOW**0.5))
    ties = Program(Differences(rows, found.rule), region, ~tied)
    search = WitnessSearch(ties, watch)
    for candidate in filter(None, search):
        if check(ties, candidate, 0):
            if not search.is_dominated:
                return found
            if candidate.rule is not found.rule and (
                better := check(program, replace(found, rule=candidate.rule), np.inf)
            ):
                return better
    if not search.is_dominated:
        return found
    return None if rows.reference is not None else replace(found, witness=None)


def _are_independent(
    block: Rows, witness: Extended, seen: Array, taken: Array, dropped: Array
) -> bool:
    """Whether no mix of the tied moves cancels under the witness, as a domination would."""
    if not 0 < len(seen) < min(len(witness), MAX_TIED_ENTRIES / len(witness)):
        return not len(seen)
    moves, rows = np.empty((len(witness), len(seen)), order="F"), np.arange(len(witness))
    for part in batches(len(seen), len(rows)):
        effects = scaled_product(
            witness[:, None], block.effects(rows, seen[part], taken[part], dropped[part])
        )
        moves[:, part] = effects / (abs(effects).sum(axis=0) + NEAR_UNDERFLOW)
    return bool(linalg.svdvals(moves, overwrite_a=True, check_finite=False)[-1] > 10 * _NEAR_TIE)
