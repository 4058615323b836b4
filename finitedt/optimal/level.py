"""The programs over tests of level alpha.

The null's states have hard caps, and their weights are the threshold times the null prior. A test
and such weights prove each other when the test rejects where the weighted alternative is likelier
than the weighted null, accepts where it is less likely, and has size alpha in each weighted null.
"""

from dataclasses import dataclass

import numpy as np

from ..model.experiment import Experiment
from ..model.extended import Extended, Factor
from ..model.kernels import Dense, Kernel, expect_extended, part_of, weigh_extended
from ..model.numbers import (
    FAINT,
    Array,
    Number,
    floats,
    fractions,
    full,
    keep_positive,
    like,
    sign,
)
from ..model.problem import Problem
from ..programs.program import RTOL, Program, Region, Solution
from .admissibility import admissible_optimum
from .hypotheses import ACTIONS, Hypotheses
from .neyman_pearson import neyman_pearson

SMALL_LEVEL = 1e-4
"""Under this level, the power is likely to be tiny too."""

_LOOSE = 10
"""The ties by which a solution that was rounded to floats may miss its conditions."""

_FEW_STATES = 40
_FEW_ENTRIES = 200_000
_NEW_STATES = 4
_PAIRS = 4


@dataclass(frozen=True, eq=False)
class Optimum:
    """A program on some of the hypotheses' `states`, the null's among them, and its solution."""

    states: Array
    program: Program
    solution: Solution

    @property
    def test(self) -> Array:
        """`[observation, (accept, reject)]`."""
        return self.solution.matrix

    @property
    def weights(self) -> Array:
        return like(self.solution.weights, self.program.loss)

    @property
    def is_cheap_to_sharpen(self) -> bool:
        active = np.count_nonzero(self.solution.weights)
        return bool(active <= _FEW_STATES and active * len(self.test) <= _FEW_ENTRIES)


@dataclass(frozen=True, eq=False)
class Level:
    """The tests whose size is at most `alpha`."""

    hypotheses: Hypotheses
    alpha: Number

    def maximin(self) -> Optimum:
        """Maximise the least power."""
        problem = self.hypotheses.problem
        return self._solve(np.arange(len(problem.states)), problem.experiment.kernel)

    def against(self, pool: list[int]) -> Optimum:
        """Maximise the summed power in these states, which share one row of the program."""
        ones = full(len(pool), 1, self.hypotheses.problem.loss)
        kernel = self.hypotheses.pooled(np.array(pool), ones)
        return self._solve(np.r_[: self.hypotheses.nulls, pool], kernel)

    def _solve(self, states: Array, kernel: Kernel) -> Optimum:
        from ..programs.solve import solve

        problem, rows = self.hypotheses.problem, kernel.shape[0]
        loss, is_null = problem.loss[:rows], self.hypotheses.is_null[:rows]
        region = Region.between(full(rows, 0, loss)).summing_to_one(~is_null)
        # Floats keep the digits of what is minimised: with caps of 0 that is the type II error,
        # and with caps of 1 it is minus the power. It must not be the one that is near 1.
        first = int(self.alpha < SMALL_LEVEL)
        for cap in first, 1 - first:
            caps = np.where(is_null, like(self.alpha, loss), like(cap, loss))
            program = Program(loss, kernel, caps, region)
            if pair := self._by_hardest_pair(program):
                return Optimum(states, program, pair)
            # The tolerance is a share of the lesser of power and type II error.
            best = Optimum(states, program, solve(program, RTOL / 10))
            chances = best.weights[~is_null] @ kernel.expect(best.test)[~is_null]
            if problem.exact or chances[cap] <= 9 * chances[1 - cap]:
                break
        return best

    def _by_hardest_pair(self, program: Program) -> Solution | None:
        """The solution, if it is the test between one state of each side: a sort finds that."""
        kernel, loss, nulls = program.kernel, program.loss, self.hypotheses.nulls
        laws, pair = weigh_extended(kernel, loss)[:, ::-1].T, None
        for _ in range(_PAIRS):
            test, threshold = neyman_pearson(laws.shares(axis=1), self.alpha)
            in_full = expect_extended(kernel, test)
            chances, (accepts, rejects) = in_full.floats(), in_full[nulls:].T
            misses = accepts.scaled() if chances[nulls:, 0].max() < 0.5 else -rejects.floats()
            sizes = chances[:nulls, 1] if self.alpha < 0.5 else -chances[:nulls, 0]
            if pair is not None and np.all(self.over_level(test) <= 0):
                ours, worst = abs(misses[[[pair[1] - nulls], [misses.argmax()]]])
                if compare(ours, worst)[0] == 0:
                    break
            pair = np.array([sizes.argmax(), nulls + misses.argmax()])
            laws = kernel.extended(pair, np.arange(len(test)))
        else:
            return None
        weights, signs = fractions(np.zeros(len(loss))), np.full(len(loss), -1)
        weights[pair] = fractions([threshold, 1]) / laws.sum(axis=1).fractions()
        weights = weights / weights[pair[1]]
        signs[pair] = 0
        relief = chances[pair[1]] @ program.gaps[pair[1]]
        return Solution(test, weights, like([relief], loss), signs)

    def is_tight(self, test: Array) -> Array:
        """The mask of the null's states in which the test's size is alpha."""
        return np.asarray(self.over_level(test) == 0)

    def over_level(self, test: Array) -> Array:
        """The sign of `size - alpha` in each of the null's states."""
        chances = self.hypotheses.problem.experiment.kernel.expect(test)[: self.hypotheses.nulls]
        return compare(chances[:, 1] * (1 - self.alpha), chances[:, 0] * self.alpha)

    def is_proved(self, test: Array, proof: Optimum) -> bool:
        """Whether the test meets, to rounding, the conditions that the proof's weights set."""
        weighs = proof.solution.weights[: self.hypotheses.nulls] > 0
        binds = self.is_tight(test)[weighs].all()
        return bool(binds and is_rule(test) and follows(test, *self.mixtures(proof)))

    def mixtures(self, proof: Optimum) -> tuple[Extended, Extended]:
        """The weighted alternative and the weighted null, at each observation."""
        kernel, loss = proof.program.kernel, proof.program.loss
        mixed = weigh_extended(kernel, Extended.like(proof.solution.weights, loss)[:, None] * loss)
        return mixed[:, 0], mixed[:, 1]

    def sharpened(self, rough: Optimum) -> Optimum:
        """The optimum to rounding, from a program on just the few states that bind.

        A large float program is solved to `RTOL`, which lets a state that does not bind decide an
        improbable observation.
        """
        if self.hypotheses.problem.exact or self.is_proved(rough.test, rough):
            return rough
        program, solution = rough.program, rough.solution
        rows = np.flatnonzero(solution.weights > 0)
        while True:
            solution = _solved_on(program, rows)
            excess, terms = program.excess(solution.matrix)
            excess = excess - program.region.normals @ solution.relief
            is_broken = sign(excess, terms) > 0
            if solution.relief[0] < FAINT and not program.caps[-1]:
                # Errors that underflow are compared with the worst of those that were solved for.
                misses = (
                    expect_extended(program.kernel, solution.matrix[:, :1]) * program.loss[:, :1]
                )
                is_broken |= compare(misses[:, 0], misses[rows].max()) > 0
            broken = np.setdiff1d(np.flatnonzero(is_broken), rows)
            if not len(broken):
                return Optimum(rough.states, program, solution)
            worst = np.argsort(-excess[broken], kind="stable")[:_NEW_STATES]
            rows = np.union1d(rows, broken[worst])

    def admissible(self, best: Optimum) -> Array:
        """An admissible test whose errors are nowhere above the optimum's."""
        problem, nulls = self.hypotheses.problem, self.hypotheses.nulls
        if best.solution.witness is not None and len(best.states) == len(problem.states):
            return best.test
        # A test that dominates an optimal one is optimal too, so they differ only at ties.
        free = np.arange(len(best.test))
        if self.is_proved(best.test, best):
            free = np.flatnonzero(compare(*self.mixtures(best)) == 0)
        test, weights = best.test.copy(), full(len(problem.states), 0, best.solution.weights)
        if len(free):
            weights[:nulls] = best.solution.weights[:nulls]
            weights[best.states[nulls:]] = best.solution.weights[nulls:]
            kernel = part_of(problem.experiment.kernel, np.arange(len(weights)), free)
            ties = Problem.of(problem.loss, Experiment.of(kernel, None, None), ACTIONS)
            solution = Solution(test[free], weights, best.solution.relief, np.zeros(len(weights)))
            test[free] = admissible_optimum(ties, solution)[0].matrix
        return test


def _solved_on(program: Program, rows: Array) -> Solution:
    """The exact solution, rounded, of a float program in which only these rows count."""
    from ..programs.solve import solve

    laws = program.kernel.extended(rows, np.arange(program.shape[1])).fractions()
    loss, caps = fractions(program.loss[rows]), fractions(program.caps[rows])
    region = Region.between(full(len(rows), 0, loss)).summing_to_one(loss[:, 0] > 0)
    found = solve(Program(loss, Dense(laws), caps, region))
    weights, signs = full(len(program.loss), 0, found.weights), np.full(len(program.loss), -1)
    weights[rows], signs[rows] = found.weights, found.signs
    test = keep_positive(floats(found.matrix), found.matrix > 0)
    return Solution(test, weights, floats(found.relief), signs)


def compare(left: Factor, right: Factor) -> Array:
    """The sign of `left - right`, for sums of terms that are not negative."""
    ours, theirs = Extended.of(left).beside(right)
    return sign(ours - theirs, _LOOSE * (ours + theirs))


def is_rule(test: Array) -> bool:
    """Whether the chances of the two actions sum to 1 at each observation."""
    return not compare(test.sum(axis=1), full(len(test), 1, test)).any()


def follows(test: Array, alternative: Extended, null: Extended) -> Array:
    """Whether the test rejects where `alternative > null` and accepts where it is less.

    The last axis of the two is the observation.
    """
    signs = compare(alternative, null)
    wrong = ((signs > 0) & (test[:, 0] > 0)) | ((signs < 0) & (test[:, 1] > 0))
    return np.asarray(~wrong.any(axis=-1))
