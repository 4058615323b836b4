"""From a float solution to the vertex at which exact pivoting starts."""

from dataclasses import dataclass

import numpy as np

from ..model.numbers import Array
from .pricing import posterior_scores
from .program import Program, Solution

_NEAR = 1e-8


@dataclass(frozen=True, eq=False)
class Guess:
    """Where pivoting starts. The spare columns and states make up a square if the others do not."""

    key: Array
    columns: Array
    tight: Array
    spare_columns: Array
    spare_tight: Array
    over: Array
    """The states with `e > 0`, as a mask."""


def suggested_vertex(program: Program, estimate: Solution) -> Guess:
    """The vertex that a float solution suggests. The weights decide what HiGHS could not see."""
    region, weights, matrix = program.region, estimate.weights, estimate.matrix
    scores = posterior_scores(program.loss, program.kernel, weights)
    scores = scores if program.barred is None else np.where(program.barred, np.inf, scores)
    least = scores.min(axis=1, keepdims=True)
    near = scores <= least + _NEAR * abs(least)
    key, rows = matrix.argmax(axis=1), np.arange(len(matrix))
    used = matrix > 0
    if program.anchor is None:
        key, used = np.where(near[rows, key], key, scores.argmin(axis=1)), used & near
    used[rows, key] = near[rows, key] = False
    reliefs = (estimate.relief != 0) | region.equal
    level = abs(weights @ region.normals - region.limits) <= _NEAR * (
        abs(weights) @ abs(region.normals)
    )
    columns = np.flatnonzero(np.concatenate([reliefs, used.ravel()]))
    spare = np.flatnonzero(np.concatenate([level & ~reliefs, (near & ~used).ravel()]))
    tight = (weights > region.lower) & (estimate.signs == 0)
    spare_tight = np.flatnonzero((estimate.signs == 0) & ~tight)[: 20 * len(columns)]
    spare = spare[: 20 * tight.sum()] if tight.sum() > len(columns) else spare[:0]
    return Guess(key, columns, np.flatnonzero(tight), spare, spare_tight, estimate.signs > 0)
