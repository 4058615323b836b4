"""Row and column generation.

An optimal rule randomizes at fewer observations than there are tight rows. So HiGHS gets only a
working set: the rows that are nearly tight, and the actions that nearly tie. After each round the
whole program is priced, and the most violated rows and columns join the set.

The weights are also *perturbed*: a small positive amount is added to each. The rule is then Bayes
for weights with no zero, and so is admissible, at a cost that is a small share of the gap allowed.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import TIE, Array
from ..certificate import allowance, objective_size, refutes
from ..errors import Infeasible
from ..pricing import best_actions, better_actions, moved_to
from ..program import Candidate, Program
from ..rows import Sums
from ..tolerances import ACCEPTED, RTOL, SCREEN, SOUGHT
from ..watch import Watch
from .columns import Point
from .refinement import Round
from .smoothing import worst_few

_log = logging.getLogger("finitedt")

_NEW_ROWS, _NEW_COLUMNS = 80, 400
"""How many may join in a round, besides a share of those already there. More make each round
slower, and fewer make more rounds."""

_RUNNERS_UP = 3
"""Where the best action is new, so many of the best join, since the next round may want them."""

_PRUNED_ROUNDS, _KEPT_PER_ROW = 30, 4
"""In the first rounds, dear columns also leave. Later the set only grows, so it cannot cycle."""

_LEAP, _LEAPS = 1000, 4
"""Weights are running away if they grow by such a factor in more than so many rounds."""

PATIENCE = 60
"""The most rounds in a row in which the working set does not grow. Each gains several digits."""


class Generation:
    """Iterating gives the candidates. `point` is then the last one reached."""

    def __init__(
        self, program: Program, point: Point, rtol: float, watch: Watch, cost: float | None
    ) -> None:
        """`cost` is the relative gap of which a perturbation may use a share; `None` for none."""
        self.program, self.point, self.rtol, self.watch = program, point, rtol, watch
        self.cost = cost or 0
        self.rng = np.random.default_rng(0)
        self.perturbation = Extended.of(np.zeros(program.shape[0]))
        self.size: Extended | None = None
        """The objective's size for which the perturbation was made."""
        lower = program.region.lower[~program.is_side]
        self.is_perturbed = cost is not None and bool(np.any(lower <= 0) and np.all(lower >= 0))
        self.has_witness = self.is_perturbed or bool(np.all(lower > 0))

    def __iter__(self) -> Iterator[Candidate]:
        for cost in [self.cost, self.rtol] if self.cost > self.rtol else [self.cost]:
            if cost < self.cost:
                _log.info("the perturbation moved the optimum; going on with a smaller one")
                self.is_perturbed, self.cost, self.size = True, cost, None
            last = None
            for last in self._rounds():
                yield last
            if self.is_perturbed and not self.program.sides:
                # Rounding has upset the ties among light states. The caller can make the rule
                # admissible, though not under side constraints.
                yield self.point.candidate(self.program)
            if last is None or not self.is_perturbed:
                return
            _log.info("the perturbed weights bound too loosely; going on without the perturbation")
            self.is_perturbed, self.perturbation = False, self.perturbation * 0
            for candidate in self._rounds():
                yield replace(last, weights=candidate.weights)

    def _rounds(self) -> Iterator[Candidate]:
        program, region, idle, growing = self.program, self.program.region, 0, 0
        unmet, feasible = 0, None
        has_caps = (
            region.is_constraint.any() and not program.sides and program.rows.reference is None
        )
        for rounds in count():
            point = self.point
            residuals = program.residuals(point.rule, point.multipliers)
            self._perturb(residuals)
            own = point.extra + region.lower
            weights = own + self.perturbation
            regrets = program.regrets(weights)
            wrong = self._violations(residuals)
            if has_caps and feasible is None and not wrong[residuals.total.positive].any():
                # These columns stay, so that the working set can meet the caps from now on.
                feasible, self.point = point.rule > 0, self._deflated(residuals)
                if self.point is not point:
                    continue
            self.watch.tick(f"{len(point.rows):,} rows in the working set")
            self.watch.offer(own, weights, point.rule)
            columns = new_columns(point, regrets)
            rounded = moved_to(point.rule, regrets.argmin(axis=1), regrets <= SCREEN)
            # A rule with no witness must be Bayes for weights that are optimal, not nearly so.
            if (self.has_witness or wrong.max() <= TIE) and self._is_feasible(rounded, residuals):
                choice, tied = best_actions(program.rows, weights, program.barred)
                missed = np.flatnonzero(((point.rule > 0) & ~tied).any(axis=1))
                columns[missed] |= tied[missed]
                witness = weights if self.has_witness and program.can_witness(weights) else None
                yield Candidate(moved_to(point.rule, choice, tied), point.multipliers, own, witness)
            if wrong.any():
                self._raise_if_refuted()
            rows = new_rows(point, wrong, self.rng)
            idle = 0 if len(rows) or np.any(columns & ~point.columns) else idle + 1
            unmet = unmet + 1 if idle and wrong[program.is_side].any() else 0
            point = replace(
                point,
                rows=np.union1d(point.rows, rows),
                columns=point.columns | columns | (point.rule > 0),
            )
            if program.sides:
                point = _closed(program, point)
            elif rounds < _PRUNED_ROUNDS and not program.rows.is_sparse:
                point = replace(point, columns=_pruned(point, regrets))
            if feasible is not None:
                point = replace(point, columns=point.columns | feasible)
            step = self._round(point, weights, residuals, wrong > 0)
            if (
                step.is_settled
                or idle > PATIENCE
                or (better := step.corrected(self.watch.deadline, idle, unmet)) is None
            ):
                return
            self.point = better
            # Weights that keep growing call for the search for a witness, against a reference rule.
            # Under side constraints they mean that only rounding decides whether a rule meets them.
            growing = growing + bool(better.extra.max() > weights.max() * _LEAP)
            if growing > _LEAPS and (program.sides or program.rows.reference is not None):
                return

    def _round(self, point: Point, weights: Extended, residuals: Sums, wrong: Array) -> Round:
        """The next round. Before it counts as settled, the checker's own pricing adds columns."""
        program = self.program
        step = Round(program, point, weights, residuals, wrong)
        if step.is_settled:
            late = better_actions(program.rows, weights, point.rule, program.barred)
            if np.any(late & ~point.columns):
                point = replace(point, columns=point.columns | late)
                return Round(program, point, weights, residuals, wrong)
        return step

    def _raise_if_refuted(self) -> None:
        """The constraints' prices may already prove that no rule meets them."""
        program, proof = self.program, self.point.extra * self.program.region.is_constraint
        if program.rows.reference is None and proof.positive.any() and refutes(program, proof):
            raise Infeasible(proof)

    def _deflated(self, residuals: Sums) -> Point:
        """The point with the caps' prices cut until their rounding is within the gap allowed.

        Prices soar while the working set cannot meet the caps. If the caps leave no room, as the
        minimax value does, nothing would bring them down, and they would drown the objective.
        """
        point, region = self.point, self.program.region
        own = point.extra * ~region.is_constraint
        size = objective_size(self.program, point.multipliers, residuals)
        most = (size + abs(own + region.lower) @ residuals.terms) * (RTOL / TIE)
        prices = (point.extra * region.is_constraint) @ residuals.terms
        if not (most.positive and prices > most):
            return point
        extra = own.where(~region.is_constraint, point.extra * (most / prices))
        return replace(point, extra=extra, held_at=None)

    def _violations(self, residuals: Sums) -> Array:
        """How far each residual is on the wrong side for its weight, as a share of its terms."""
        point, total = self.point, residuals.total
        allowed = allowance(self.program, point.multipliers, residuals, self.rtol / 8, 2 * SOUGHT)
        is_wrong = np.where(total.positive, ~point.is_full, point.extra.positive) & (
            abs(total) > allowed
        )
        return np.asarray((abs(total) / residuals.terms).floats() * is_wrong)

    def _is_feasible(self, rule: Array, residuals: Sums) -> bool:
        """Whether the rule is worth a full check."""
        program, point = self.program, self.point
        if rule is not point.rule:
            residuals = program.residuals(rule, point.multipliers)
        allowed = allowance(program, point.multipliers, residuals, self.rtol, ACCEPTED)
        return not np.any((residuals.total > allowed) & ~point.is_full)

    def _perturb(self, residuals: Sums) -> None:
        """Keep the perturbation's cost under an eighth of the gap, as the objective's size changes.

        It costs at most its weights times what an optimal rule's rows are above their least values.
        """
        if not self.is_perturbed:
            return
        program, point, region = self.program, self.point, self.program.region
        stake = (abs(point.extra + region.lower) * ~program.is_side) @ residuals.terms
        objective = objective_size(program, point.multipliers, residuals)
        size = objective * min(self.cost, 1) + stake * SOUGHT
        if self.size is not None and not (
            size.positive and (self.size > size * 2 or size > self.size * 100)
        ):
            return
        self.size = size = size.where(size.positive, self.cost or SOUGHT)
        low, high = program.rows.ranges()
        spans = Extended.of(high - low)
        if region.is_simple:
            # No row of an optimal rule is above its cap, or above the worst risk.
            ceilings = abs(point.multipliers).sum() * region.is_summed
            spans = spans.where(~region.is_hard, spans.minimum(ceilings + abs(low)))
        spans = spans.where(spans.positive, spans.max().where(spans.max().positive, 1.0))
        self.perturbation = size / spans / (16 * (len(low) - program.sides)) * ~program.is_side


def new_columns(point: Point, regrets: Array) -> Array:
    """The best few actions at the observations where the working set lacks the best."""
    best, seen = regrets.argmin(axis=1), np.arange(len(regrets))
    used = np.where(point.rule > 0, regrets, 0).max(axis=1)
    gains = np.where(point.columns[seen, best], 0, used)
    budget = _NEW_COLUMNS + np.count_nonzero(point.columns) - len(best)
    wrong = np.flatnonzero(gains > SOUGHT)
    wrong = wrong[np.argsort(-gains[wrong], kind="stable")[:budget]]
    columns = np.zeros(regrets.shape, dtype=bool)
    count = int(np.clip(budget // max(len(wrong), 1), 1, min(_RUNNERS_UP, regrets.shape[1])))
    columns[wrong[:, None], np.argpartition(regrets[wrong], count - 1, axis=1)[:, :count]] = True
    columns[wrong, best[wrong]] = True
    return np.asarray(columns & np.isfinite(regrets))


def _closed(program: Program, point: Point) -> Point:
    """The working set with the actions that side constraints tie to its own, and those constraints.

    A round then cannot break one of them unseen.
    """
    columns = program.rows.closure(point.columns)
    columns = columns if program.barred is None else columns & ~program.barred
    rows = np.union1d(point.rows, np.flatnonzero(program.rows.touched(columns)))
    return replace(point, rows=rows, columns=columns)


def _pruned(point: Point, regrets: Array) -> Array:
    """The columns in use, the best few at each observation, and the best few for each tight row."""
    kept = max(_KEPT_PER_ROW * int(np.count_nonzero(point.extra.mantissas)), _NEW_COLUMNS)
    if (
        np.count_nonzero(point.columns) <= kept + _RUNNERS_UP * len(regrets)
        or regrets.shape[1] <= _RUNNERS_UP
    ):
        return point.columns
    own = np.where(point.columns, regrets, np.inf)
    bound = np.maximum(
        np.partition(own, kept, axis=None)[kept],
        np.partition(own, _RUNNERS_UP - 1)[:, [_RUNNERS_UP - 1]],
    )
    return np.asarray((point.columns & (own <= bound)) | (point.rule > 0))


def new_rows(point: Point, violations: Array, rng: np.random.Generator) -> Array:
    """Some of the violated rows that the working set lacks."""
    outside = violations.copy()
    outside[point.rows] = 0
    return worst_few(outside, _NEW_ROWS + len(point.rows) // 4, rng)
