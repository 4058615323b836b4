"""Sparse linear programs in which thousands of rows are tight, as those for garblings are.

Pivoting takes minutes on them, and the interior-point solvers that come with cvxpy stop near 1e-9.
Mehrotra's method with refined steps gets to rounding in a few dozen sparse factorisations.
"""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arithmetic.numbers import Array
from ..watch import Watch
from .factors import NormalEquations

_STEPS, _PATIENCE, _CONVERGED = 100, 6, 1e-14
"""It stops after so many steps, or so many with no gain near the end, or at this error."""

_REFINEMENTS = 6
"""How often each step is corrected for the rounding of the factorisation."""


class Point(NamedTuple):
    """Primal values `x`, the rows' prices `y`, and reduced costs `s`."""

    x: Array
    y: Array
    s: Array


def minimize(
    cost: Array, matrix: sparse.csr_array, limits: Array, links: int, watch: Watch
) -> Point:
    """Nearly minimise `cost @ x` with `matrix @ x == limits` and `x >= 0`, for data of size 1.

    The point is a guess, which the caller must prove. Among tied optima it is a central one.
    Without its last `links` rows the matrix should fall into small blocks.
    """
    order = np.arange(len(limits))
    if 2 * links > len(order):
        # The two sets of rows link each other. The smaller is eliminated last.
        order, links = np.roll(order, links), len(order) - links
    matrix, limits = matrix[order], limits[order]
    least, stalled = np.inf, 0
    with np.errstate(all="ignore"):
        for point in _central_path(cost, matrix, limits, links):
            x, y, s = point
            residuals = abs(limits - matrix @ x).max(), abs(cost - y @ matrix - s).max()
            error, stalled = sum(residuals) + x @ s / np.sqrt(len(x)), stalled + 1
            watch.tick(f"error {error:.0e}")
            if error < least:
                best, least, stalled = point, error, 0
            if least < _CONVERGED or (stalled > _PATIENCE and least < 1e-6):
                break
    return best._replace(y=best.y[np.argsort(order)])


def _central_path(
    cost: Array, matrix: sparse.csr_array, limits: Array, links: int
) -> Iterator[Point]:
    x, y, s = np.ones(len(cost)), np.zeros(len(limits)), np.ones(len(cost))
    equations = NormalEquations(matrix, links)
    for _ in range(_STEPS):
        yield Point(x, y, s)
        try:
            newton = _newton(cost, matrix, limits, Point(x, y, s), equations.solver(x / s))
        except RuntimeError:
            logging.getLogger("finitedt").info("the factorisation broke down; stopping here")
            return
        dx, dy, ds = newton(-x * s)
        centring = ((x + _reach(x, dx) * dx) @ (s + _reach(s, ds) * ds) / (x @ s)) ** 3
        dx, dy, ds = newton(centring * (x @ s) / len(x) - x * s - dx * ds)
        x, y, s = x + _reach(x, dx) * dx, y + _reach(s, ds) * dy, s + _reach(s, ds) * ds


def _newton(
    cost: Array,
    matrix: sparse.csr_array,
    limits: Array,
    point: Point,
    solve: Callable[[Array], Array],
) -> Callable[[Array], Point]:
    """The step that restores feasibility and changes `x * s` by a given amount."""
    x, y, s = point
    primal, dual, freedom = limits - matrix @ x, cost - y @ matrix - s, x / s

    def step(change: Array) -> Point:
        dx, dy = (change - x * dual) / s, np.zeros(len(y))
        for _ in range(_REFINEMENTS):
            correction = solve(primal - matrix @ dx)
            dx, dy = dx + freedom * (correction @ matrix), dy + correction
        return Point(dx, dy, dual - dy @ matrix)

    return step


def _reach(values: Array, step: Array) -> float:
    """The share of a step, at most all of it, that keeps the values safely positive."""
    return float(1 / max(1, (-step / values).max() / 0.995))
