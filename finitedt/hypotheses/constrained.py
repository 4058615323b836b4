"""Tests that must meet constraints, or may not toss a coin."""

from dataclasses import replace

from ..model.arithmetic.numbers import Array
from ..model.kernels import expect_extended
from ..solver.integer.search import Objective, Outcome, best_deterministic
from ..solver.pricing import best_actions
from ..solver.program import Program
from ..solver.tolerances import ACCEPTED, RTOL
from ..solver.watch import Watch
from .level import Level, Optimum


def admissible(level: Level, best: Optimum) -> Array:
    """A test as good as the optimum, and admissible under the constraints.

    A test that dominates an optimal one is optimal too, so they differ only at ties. Those are
    broken by solving again among them, with every state's weight perturbed.
    """
    from ..solver.solve import solve

    if best.solution.witness is not None:
        return best.test
    program = level.constraints.added_to(Program(best.errors, best.region))
    tied = best_actions(program.rows, best.solution.weights, tie=ACCEPTED)[1] | (best.test > 0)
    return solve(replace(program, barred=~tied), RTOL / 100, start=best.solution).rule


def is_uniformly_best(level: Level, test: Array) -> bool:
    """Whether no test that meets the constraints has more power in any state of the alternative."""
    hypotheses = level.hypotheses
    chances = expect_extended(hypotheses.problem.experiment.kernel, test)
    states = hypotheses.nulls + chances[hypotheses.nulls :, 0].argsort()[::-1]
    return not any(
        level.falls_short(test, [state], [level.against([state]).test])
        for state in states[chances[states, 0].positive].tolist()
    )


def without_coin(level: Level, relaxed: Optimum, watch: Watch) -> Outcome:
    """The best deterministic test, from the best randomized one."""
    program = level.constraints.added_to(Program(relaxed.errors, relaxed.region))
    objective, weights = Objective.largest(program.region.is_summed), relaxed.solution.weights
    return best_deterministic(
        program, objective, relaxed.test, weights, weights, RTOL, watch.deadline
    )
