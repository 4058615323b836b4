"""One round's linear program, handed straight to HiGHS, since cvxpy cannot pass on a basis."""

import logging
import threading
import time
from typing import Any, NamedTuple

import highspy
import numpy as np

from ...model.arithmetic.numbers import Array
from ..errors import OutOfTime
from ..watch import interruptibly

TOLERANCE = 1e-9
"""HiGHS's tolerances are absolute. The caller scales the largest violation to 1, so one round
removes all those down to this share of it."""

SMALLEST_ENTRY = 1e-12
"""HiGHS drops anything smaller from the matrix."""

_OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": TOLERANCE,
    "dual_feasibility_tolerance": TOLERANCE,
    "small_matrix_value": SMALLEST_ENTRY,
    # The caller has scaled the program. HiGHS's own scaling would change what its tolerances mean.
    "simplex_scale_strategy": 0,
    "presolve": "off",
    # The most stable factorisation. Along a band, errors would otherwise grow from row to row.
    "factor_pivot_threshold": 0.5,
    # Devex pricing: steepest edges would cost a solve for every row at each warm start.
    "simplex_dual_edge_weight_strategy": 1,
}
_QUICK = 5_000_000
"""A matrix with no more entries times rows is solved so soon that Ctrl-C can wait for it."""

_LOWER, _BASIC, _UPPER = (
    getattr(highspy.HighsBasisStatus, n) for n in ("kLower", "kBasic", "kUpper")
)


class Vertex(NamedTuple):
    """Values of the columns, duals of the rows, and the masks of the basic ones."""

    point: Array
    duals: Array
    columns: Array
    rows: Array


def minimize(
    cost: Array, matrix: Any, limits: tuple[Array, Array], bounds: tuple[Array, Array],
    basis: tuple[Array, Array] | None, deadline: float,
) -> Vertex | None:  # fmt: skip
    """Minimise `cost @ x` with `matrix @ x` within `limits` and x within `bounds`.

    `matrix` is a CSC array. `basis` has masks of the columns and rows to start from, and need not
    be a true basis. If the simplex method meets a singular basis, the interior-point method starts
    afresh. Returns the last vertex reached, or `None` if both broke down.
    """
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    seconds = max(deadline - time.monotonic(), 1e-3)
    steps = 1000 + 20 * sum(matrix.shape)
    for name, value in {
        **_OPTIONS,
        "time_limit": seconds,
        "simplex_iteration_limit": steps,
    }.items():
        solver.setOptionValue(name, value)
    rows, columns = matrix.shape
    entries = matrix.indptr, matrix.indices, matrix.data
    solver.passModel(
        columns,
        rows,
        matrix.nnz,
        1,
        1,
        0.0,
        cost,
        *bounds,
        *limits,
        *entries,
        np.zeros(columns, np.int32),
    )
    if basis is not None:
        start = highspy.HighsBasis()
        nearer = np.where(abs(bounds[1]) < abs(bounds[0]), 2, 0)
        start.col_status = [(_LOWER, _BASIC, _UPPER)[i] for i in np.where(basis[0], 1, nearer)]
        start.row_status = [_BASIC if is_basic else _UPPER for is_basic in basis[1]]
        solver.setBasis(start)
    for method in "simplex", "ipm":
        solver.setOptionValue("solver", method)
        _run(solver, is_quick=matrix.nnz * rows <= _QUICK)
        if time.monotonic() > deadline:
            raise OutOfTime
        solution = solver.getSolution()
        point, duals = np.array(solution.col_value), np.array(solution.row_dual)
        if solution.value_valid and solution.dual_valid and np.isfinite(np.r_[point, duals]).all():
            break
        logging.getLogger("finitedt").info("HiGHS's %s method broke down", method)
        solver.clearSolver()
    else:
        return None
    end = solver.getBasis()
    basic = (
        np.array([s == _BASIC for s in part], bool) for part in (end.col_status, end.row_status)
    )
    return Vertex(point, duals, *basic)


def _run(solver: Any, is_quick: bool) -> None:
    if is_quick:
        solver.run()
        return
    stopped = threading.Event()
    for callback in solver.cbSimplexInterrupt, solver.cbIpmInterrupt:
        callback.clear()
        callback.subscribe(lambda event: event.interrupt(stopped.is_set()))
    interruptibly(solver.run, stopped.set)
