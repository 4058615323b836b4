"""Cutting work whose items differ in cost into batches of bounded memory."""

from collections.abc import Iterator

import numpy as np

from ..model.arithmetic.numbers import Array, starts

BATCH = 2**18
"""About how many numbers one vectorised step handles."""


def batches(costs: Array) -> Iterator[slice]:
    """Consecutive slices, at least one, that each cost about `BATCH`."""
    cuts = np.flatnonzero(np.diff(starts(costs) // BATCH)) + 1
    return map(slice, [0, *cuts], [*cuts, len(costs)])
