"""Row and column generation.

An optimal rule randomizes at fewer observations than there are tight rows. So HiGHS gets only a
working set: the rows that are nearly tight, and the actions that nearly tie. After each round the
whole program is priced, and the most violated rows and columns join the set (Lübbecke and
Desrosiers, Selected topics in column generation, Operations Research 53, 2005).

The usual method solves each working set to the end. Here a round is one step of iterative
refinement, so the set grows while the digits are gained.
"""

import logging
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import TIE, Array
from ..certificate import allowance, objective_size, refutes
from ..errors import Infeasible
from ..pricing import best_actions, moved_to
from ..program import Candidate, Program
from ..rows import Sums
from ..tolerances import ACCEPTED, PATIENCE, RTOL, SCREEN, SOUGHT
from ..watch import Watch
from .columns import overlooked
from .correction import corrected
from .perturbation import Perturbation
from .refinement import Round
from .working_set import Point, closed, new_columns, new_rows, pruned

_log = logging.getLogger("finitedt")

_PRUNED_ROUNDS = 30
"""In so many first rounds, dear columns also leave, which keeps the rounds quick. Later the set
only grows, so it cannot cycle."""

_LEAP, _LEAPS = 1000, 4
"""Weights are running away if they grow by such a factor in more than so many rounds."""

_DROWNED_ROUNDS = 3
"""Such weights get so many rounds in a row with no growth to settle, if they hide the objective."""

_MARGIN = 8
"""The rounds aim at this many times less than the gap allowed, which leaves some to the rest."""


class Generation:
    """Iterating gives the candidates. `point` is then the last one reached."""

    def __init__(
        self, program: Program, point: Point, rtol: float, watch: Watch, cost: float | None
    ) -> None:
        """`cost` is the relative gap of which a perturbation may use a share; `None` for none."""
        self.point = point
        self._program = program
        self._rtol = rtol
        self._watch = watch
        self._anchor = point.anchor
        self._rng = np.random.default_rng(0)
        lower = program.region.lower[~program.is_side]
        needs_perturbation = bool(np.any(lower <= 0) and np.all(lower >= 0))
        self._cost = cost if needs_perturbation else None
        self._has_witness = self._cost is not None or bool(np.all(lower > 0))

    def __iter__(self) -> Iterator[Candidate]:
        if self._cost is None:
            yield from self._rounds(None)
            return
        had_candidate = yield from self._perturbed(self._cost)
        if had_candidate and self._cost > self._rtol:
            _log.info("the perturbation moved the optimum; going on with a smaller one")
            yield from self._perturbed(self._rtol)

    def _perturbed(self, cost: float) -> Generator[Candidate, None, bool]:
        """The perturbed rounds' candidates, and then their last rule with unperturbed weights.

        Returns whether there were any.
        """
        last = None
        for last in self._rounds(Perturbation(self._program, cost)):
            yield last
        if last is None:
            return False
        _log.info("the perturbed weights bound too loosely; going on without the perturbation")
        for candidate in self._rounds(None):
            yield replace(last, weights=candidate.weights)
        return True

    def _rounds(self, perturbation: Perturbation | None) -> Iterator[Candidate]:
        """Price, propose, grow the working set and correct the point, until told to stop."""
        program = self._program
        stopping = _Stopping(program)
        caps = _Caps(program)
        for number in count():
            point = self.point
            priced = self._priced(perturbation)
            self.point = caps.deflated(point, priced)
            if self.point is not point:
                continue
            self._watch.tick(f"{len(point.rows):,} rows in the working set")
            self._watch.offer(priced.own, priced.weights, point.rule)

            columns = new_columns(point, priced.regrets)
            if self._is_worth_checking(priced):
                candidate, missed = self._proposal(priced)
                columns |= missed
                yield candidate
            if priced.violations.any():
                self._raise_if_refuted()
            rows = new_rows(point, priced.violations, self._rng)
            stopping.count_round(bool(len(rows) or np.any(columns & ~point.columns)), priced)
            point = caps.with_feasible(self._grown(rows, columns, priced.regrets, number))

            step = self._round(point, priced)
            if stopping.is_due(step):
                break
            better = corrected(step, self._watch.deadline, stopping.idle, stopping.unmet)
            if better is not None:
                self.point = self._with_useful_basis(better)
            if stopping.is_due_after(better, priced.weights):
                break
        _log.info("generation stopped in round %d, because %s", number + 1, stopping.reason)

    def _priced(self, perturbation: Perturbation | None) -> "_Priced":
        """The whole program, at the present point."""
        program = self._program
        point = self.point
        residuals = program.residuals(point.rule, point.multipliers)
        own = point.extra + program.region.lower
        weights = own
        if perturbation is not None:
            perturbation.follow(point, residuals)
            weights = own + perturbation.weights
        regrets = program.regrets(weights)
        return _Priced(own, weights, residuals, self._violations(residuals), regrets)

    def _violations(self, residuals: Sums) -> Array:
        """How far each residual is on the wrong side for its weight, as a share of its terms."""
        point = self.point
        total = residuals.total
        gap = self._rtol / _MARGIN
        allowed = allowance(self._program, point.multipliers, residuals, gap, 2 * SOUGHT)
        should_vanish = np.where(total.positive, ~point.is_full, point.extra.positive)
        is_wrong = should_vanish & (abs(total) > allowed)
        return np.asarray((abs(total) / residuals.terms).floats() * is_wrong)

    def _is_worth_checking(self, priced: "_Priced") -> bool:
        """Whether the rule is feasible once its clearly worse actions are given up."""
        program = self._program
        point = self.point
        # A rule with no witness must be Bayes for weights that are optimal, not nearly so.
        if not (self._has_witness or priced.violations.max() <= TIE):
            return False
        rule = moved_to(point.rule, priced.regrets.argmin(axis=1), priced.regrets <= SCREEN)
        residuals = priced.residuals
        if rule is not point.rule:
            residuals = program.residuals(rule, point.multipliers)
        allowed = allowance(program, point.multipliers, residuals, self._rtol, ACCEPTED)
        return not np.any((residuals.total > allowed) & ~point.is_full)

    def _proposal(self, priced: "_Priced") -> tuple[Candidate, Array]:
        """The point with its rule made Bayes; and the best actions where that changed the rule."""
        program = self._program
        point = self.point
        choice, tied = best_actions(program.rows, priced.weights, program.barred)
        is_changed = ((point.rule > 0) & ~tied).any(axis=1, keepdims=True)
        is_witnessed = self._has_witness and program.can_witness(priced.weights)
        witness = priced.weights if is_witnessed else None
        rule = moved_to(point.rule, choice, tied)
        return Candidate(rule, point.multipliers, priced.own, witness), tied & is_changed

    def _raise_if_refuted(self) -> None:
        """The constraints' prices may already prove that no rule meets them."""
        program = self._program
        proof = self.point.extra * program.region.is_constraint
        if program.rows.reference is None and proof.positive.any() and refutes(program, proof):
            raise Infeasible(proof)

    def _grown(self, rows: Array, columns: Array, regrets: Array, number: int) -> Point:
        """The point with these rows and columns in its working set."""
        program = self._program
        point = self.point
        point = replace(
            point,
            rows=np.union1d(point.rows, rows),
            columns=point.columns | columns | (point.rule > 0),
        )
        if program.sides:
            return closed(program, point)
        if number < _PRUNED_ROUNDS and not program.rows.is_sparse:
            point = pruned(point, regrets)
        if self._anchor is not None:
            point = replace(point, columns=point.columns | self._anchor)
        return point

    def _with_useful_basis(self, point: Point) -> Point:
        """The point, without its basis if the box held it and the start was nearly optimal.

        The next box has another size. Among many tight rows, mending that basis takes several
        times the pivots of a fresh start.
        """
        if self._anchor is None or point.held_at is None:
            return point
        return replace(point, basic=None)

    def _round(self, point: Point, priced: "_Priced") -> Round:
        """The next round. Before it counts as settled, the checker's own pricing adds columns."""
        program = self._program
        is_wrong = priced.violations > 0
        step = Round(program, point, priced.weights, priced.residuals, is_wrong)
        if step.is_settled and np.any(late := overlooked(program, point, priced.weights)):
            point = replace(point, columns=point.columns | late)
            return Round(program, point, priced.weights, priced.residuals, is_wrong)
        return step


@dataclass(frozen=True, eq=False)
class _Priced:
    """All the rows and actions, as they stand at one point."""

    own: Extended
    """The point's weights."""
    weights: Extended
    """The same, with any perturbation."""
    residuals: Sums
    violations: Array
    regrets: Array


class _Stopping:
    """Says when the rounds should stop. `reason` then says why."""

    def __init__(self, program: Program) -> None:
        self.reason = ""
        self.idle = 0
        """The rounds since the working set last grew."""
        self.unmet = 0
        """The last of those in which a side constraint was broken."""
        self._program = program
        self._leaps = 0

    def count_round(self, has_grown: bool, priced: _Priced) -> None:
        self.idle = 0 if has_grown else self.idle + 1
        is_broken = priced.violations[self._program.is_side].any()
        self.unmet = self.unmet + 1 if self.idle and is_broken else 0

    def is_due(self, step: Round) -> bool:
        """Whether to stop before correcting this round."""
        if step.is_settled:
            self.reason = "nothing was left to correct"
        elif self.idle > PATIENCE:
            self.reason = "the rounds were getting no further"
        return bool(self.reason)

    def is_due_after(self, better: Point | None, weights: Extended) -> bool:
        """Whether to stop now that a round at these weights has given this point."""
        if better is None:
            self.reason = "HiGHS broke down"
            return True
        self._leaps += bool(better.extra.max() > weights.max() * _LEAP)
        # Weights that keep growing call for the search for a witness, against a reference rule.
        # Under side constraints they mean that only rounding decides whether a rule meets them.
        program = self._program
        has_reference = program.rows.reference is not None
        if self._leaps > _LEAPS and (program.sides or has_reference):
            self.reason = "the weights were running away"
        elif has_reference and self.idle > _DROWNED_ROUNDS and _is_drowned(program, better):
            self.reason = "the weights had drowned the objective"
        return bool(self.reason)


def _is_drowned(program: Program, point: Point) -> bool:
    """Whether the objective's own weights are less than a tie of the largest price."""
    return bool(point.extra.max() * TIE > program.region.lower.max())


class _Caps:
    """Brings the caps' prices down, once, when a rule first meets the caps.

    The prices rise by a whole box in each round in which the working set cannot meet the caps. If
    the caps leave no room, nothing would bring them down, and they would drown the objective.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._is_waiting = bool(
            program.is_cap.any() and not program.sides and program.rows.reference is None
        )
        self._feasible: Array | None = None
        """The actions of the first rule that met the caps."""

    def deflated(self, point: Point, priced: _Priced) -> Point:
        """The point itself, or with the prices cut until a tie in the caps is within `RTOL`."""
        residuals = priced.residuals
        if not self._is_waiting or priced.violations[residuals.total.positive].any():
            return point
        self._is_waiting = False
        self._feasible = point.rule > 0
        program = self._program
        is_cap = self._program.is_cap
        others = point.extra * ~is_cap
        size = objective_size(program, point.multipliers, residuals)
        most = (size + abs(others + program.region.lower) @ residuals.terms) * (RTOL / TIE)
        charged = (point.extra * is_cap) @ residuals.terms
        if not (most.positive and charged > most):
            return point
        extra = others.where(~is_cap, point.extra * (most / charged))
        return replace(point, extra=extra, held_at=None)

    def with_feasible(self, point: Point) -> Point:
        """The point with those actions kept, so that its working set can still meet the caps."""
        if self._feasible is None:
            return point
        return replace(point, columns=point.columns | self._feasible)
