"""Rough prices for the master, straight from HiGHS.

The finite solver proves each of its answers, which takes many times longer than a small program
needs. The early rounds of a decomposition only have to find good columns, so they use these.
"""

import numpy as np

from ..model.arithmetic.numbers import Array, floats, like, scaled
from ..solver.program import Region

_LARGEST_PRICE = 1e4
"""Until the columns can meet the caps, the prices of the caps would have no bound."""


def rough_prices(excess: Array, region: Region) -> Array | None:
    """Weights w in the region that maximise the least entry of `w @ excess[state, column]`.

    `None` if HiGHS finds none.
    """
    # These are slow to load, and every `minimax` imports this module.
    from scipy import sparse

    from ..solver.floating.highs import minimize

    states, columns = excess.shape
    limits = floats(region.limits)
    # The variables are w and then z, with `z <= w @ excess` in each column.
    matrix = np.block(
        [
            [-scaled(excess).T, np.ones((columns, 1))],
            [floats(region.normals).T, np.zeros((len(limits), 1))],
        ]
    )
    lowest = np.r_[np.full(columns, -np.inf), np.where(region.equal, limits, -np.inf)]
    highest = np.r_[np.zeros(columns), limits]
    lower = np.r_[floats(region.lower), -np.inf]
    upper = np.r_[np.minimum(floats(region.upper), _LARGEST_PRICE), np.inf]
    cost = np.r_[np.zeros(states), -1]
    found = minimize(
        cost, sparse.csc_array(matrix), (lowest, highest), (lower, upper), None, np.inf
    )
    if found is None or not (weights := found.values[:states].clip(0)).any():
        return None
    return like(weights / weights.sum(), excess)
