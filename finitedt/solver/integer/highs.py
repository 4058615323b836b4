"""Choosing one action at each observation, by HiGHS's integer solver."""

import threading
import time
from typing import Any

import numpy as np

from ...model.numbers import Array, floats, scaled
from ...model.progress import Progress
from ..watch import interruptibly
from .branching import Options


def least_worst(options: Options, excess: Array, gap: float, deadline: float) -> tuple[Array, bool]:
    """HiGHS's rule of least `max(excess + summed effects)`, and whether it finished.

    `gap` is the share of `max(excess)` by which the rule may miss.
    """
    # The objective's scale is that of the present worst excess, which is positive.
    table = 1000 * floats(
        (np.vstack([options.effects, excess]) / excess.max()).clip(-(10**9), 10**9)
    )
    rows = np.hstack([table[:-1].T, -np.ones((len(excess), 1))])
    cost = np.r_[np.zeros(len(options.actions)), 1]
    return _solve(options, cost, rows, -table[-1], 1000 * gap, deadline)


def least_sum(options: Options, deadline: float) -> tuple[Array, bool]:
    """HiGHS's rule of least total effect among those with no positive summed effect."""
    rows = 1000 * scaled(options.effects, axis=0).T
    return _solve(options, rows.sum(axis=0), rows, np.zeros(len(rows)), 1e-7, deadline)


def _solve(
    options: Options, cost: Array, rows: Array, limits: Array, gap: float, deadline: float
) -> tuple[Array, bool]:
    """Binary options, then free variables. Direct, as cvxpy has no way to stop a search."""
    import highspy
    from scipy import sparse

    count, free = len(options.actions), len(cost) - len(options.actions)
    _, group = np.unique(options.observations, return_inverse=True)
    once = sparse.csr_array((np.ones(count), (group, np.arange(count))), (group[-1] + 1, len(cost)))
    matrix = sparse.vstack([sparse.csr_array(rows), once], format="csr")
    upper = np.r_[limits, np.ones(once.shape[0])]
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    settings = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": gap}
    settings |= {"mip_feasibility_tolerance": 1e-9, "small_matrix_value": 1e-12}
    for name, value in (settings | {"time_limit": max(deadline - time.monotonic(), 1e-3)}).items():
        solver.setOptionValue(name, value)
    solver.addVars(
        len(cost), np.r_[[0.0] * count, [-np.inf] * free], np.r_[[1.0] * count, [np.inf] * free]
    )
    solver.changeColsCost(len(cost), np.arange(len(cost)), cost)
    solver.changeColsIntegrality(count, np.arange(count), np.ones(count, dtype=np.uint8))
    solver.addRows(
        len(upper),
        np.full(len(upper), -np.inf),
        upper,
        matrix.nnz,
        matrix.indptr,
        matrix.indices,
        matrix.data,
    )
    _run(solver)
    taken = np.flatnonzero(np.array(solver.getSolution().col_value[:count]) > 0.5)
    return options.rule(taken), solver.getModelStatus() == highspy.HighsModelStatus.kOptimal


def _run(solver: Any) -> None:
    """Solve with a progress line. After Ctrl-C, HiGHS stops at its next report."""
    abandoned = threading.Event()

    def report(event: Any) -> None:
        progress.advance(note=f"gap {event.data_out.mip_gap:.1e}")
        event.interrupt(abandoned.is_set())

    with Progress("Integer program") as progress:
        solver.cbMipInterrupt.subscribe(report)
        interruptibly(solver.run, abandoned.set)
