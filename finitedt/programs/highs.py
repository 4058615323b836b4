"""A linear program, through cvxpy to HiGHS. The answer is a guess, which the caller must prove."""

import time
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from ..model.numbers import Array
from .watch import interruptibly

_QUICK = 300_000
"""A matrix with no more entries is solved within about a second."""

_PRIMAL, _DUAL = 2**7, 2**10
"""HiGHS's tolerances are absolute, and 1e-10 at best. Magnifying the point and the costs of a
program of size 1 brings them down to a tie."""

_OPTIONS = {
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
    "output_flag": False,
    # On top of the caller's scaling, HiGHS's own is slower and makes it miss these tolerances.
    "simplex_scale_strategy": 0,
    "presolve": "off",
}


def minimize(
    cost: Array, matrix: Any, limits: Array, bounds: tuple[Array, Array], deadline: float
) -> tuple[Array, Array] | None:
    """Minimise `cost @ x` with `matrix @ x <= limits` and x within `bounds`.

    Returns x and the rows' duals, or `None` if the data have overflowed or HiGHS ends with
    anything but an optimum.
    """
    if not len(cost):
        return cost, 0 * limits
    if not all(np.isfinite(part).all() for part in (cost, limits, matrix.sum())):
        return None
    x = cp.Variable(len(cost), bounds=[_PRIMAL * bound for bound in bounds])
    rows = cp.NonNeg(-matrix @ x + _PRIMAL * limits)
    # A new problem each time: one that is reused remembers its last solve.
    problem = cp.Problem(cp.Minimize((_DUAL * cost) @ x), [rows])
    options = {
        **_OPTIONS,
        "time_limit": max(deadline - time.monotonic(), 1e-3),
        "simplex_iteration_limit": 1000 + 20 * sum(matrix.shape),
    }
    try:
        # The steps of `problem.solve`, but for the last, which warns of what we handle.
        data, chain, inverse = problem.get_problem_data(cp.HIGHS)
        run = partial(chain.solve_via_data, problem, data, solver_opts=options)
        solution = chain.invert(interruptibly(run) if matrix.size > _QUICK else run(), inverse)
    except (cp.SolverError, ValueError):
        return None
    if solution.status != cp.OPTIMAL:
        return None
    return np.ravel(solution.primal_vars[x.id]) / _PRIMAL, np.ravel(
        solution.dual_vars[rows.id]
    ) / _DUAL
