"""The Gauss-Legendre rule on a panel, and a test of whether its nodes resolve a function."""

import numpy as np
from numpy.polynomial import legendre

from ...arithmetic.numbers import Array

ORDER = 16
"""The nodes in a panel. More allow wider panels, but cost more wherever a panel must be narrow."""

_ROOTS, _WEIGHTS = legendre.leggauss(ORDER)

NODES = (_ROOTS + 1) / 2
WEIGHTS = _WEIGHTS / 2

_INSIDE = 1e-11
"""The ends are read this far inside, so that a jump or a pole at an end itself is not seen."""

PLACES = np.r_[NODES, _INSIDE, 1 - _INSIDE]
"""Where a function is read, as shares of a panel: at the nodes, and then at the two ends."""

_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_ROOTS, ORDER - 1))


def points(low: Array, high: Array, places: Array = PLACES) -> Array:
    """`[panel, place]`."""
    return np.asarray(low[:, None] + (high - low)[:, None] * places)


def lagrange(places: Array) -> Array:
    """`[..., node]`: at some places, the polynomials that are 1 at one node and 0 at the others."""
    table = legendre.legvander(2 * places.ravel() - 1, ORDER - 1) @ _TO_LEGENDRE
    return np.asarray(table.reshape(*places.shape, ORDER))


def projection(start: Array, width: Array) -> Array:
    """`[piece, node, node of the piece]`: from values on a piece of a panel, to their share of the
    projection onto the panel's polynomials. The ends of a piece are shares of the panel."""
    basis = lagrange(points(start, start + width, NODES))
    basis *= width[:, None, None] * (WEIGHTS[:, None] / WEIGHTS)
    return basis.transpose(0, 2, 1)


def applied(matrix: Array, values: Array) -> Array:
    """`matrix @ values`, for values `[panel, place, k]`. If k is 1, as one large product."""
    if values.shape[2] == 1:
        return np.asarray(values[:, :, 0] @ matrix.T)[:, :, None]
    return np.asarray(matrix @ values)


_MISFIT = np.c_[lagrange(PLACES[ORDER:]), -np.eye(2)]


def misfit(values: Array) -> Array:
    """How far the polynomial through the nodes misses the ends, for values `[panel, place, k]`.

    Interpolation is at its worst at the ends. They also show a jump beyond the outermost nodes.
    """
    misses = abs(applied(_MISFIT, values))
    return np.asarray(np.maximum(misses[:, 0], misses[:, 1]))
