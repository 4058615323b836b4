"""From HiGHS's tolerances to ties that hold at every observation."""

from dataclasses import replace

import numpy as np

from ..model.numbers import FAINT, TIE, Array
from .pricing import best_actions, move_effects
from .program import Program, Region, Solution

_NEAR = 1e-7
_LEVEL = TIE / 100
_MAX_TIES = 2000
_MAX_LEVELLED_ENTRIES = 1_000_000


def polished(program: Program, solution: Solution) -> tuple[Array, Array]:
    """A rule near the solution, and positive weights for which that rule is Bayes."""
    witness = level_weights(program, solution)
    matrix = bayes_version(program, solution.matrix, witness)
    ties = np.count_nonzero(solution.matrix) - len(matrix)
    if np.array_equal(matrix, solution.matrix) or len(witness) * ties > _MAX_LEVELLED_ENTRIES:
        return matrix, witness
    # A witness need only be positive, so the weights at their bounds may move too.
    region = Region.between(solution.weights / 2)
    witness = level_weights(
        replace(program, region=region), replace(solution, relief=region.limits)
    )
    return bayes_version(program, solution.matrix, witness), witness


def level_weights(program: Program, solution: Solution) -> Array:
    """The weights after the least relative change that makes the actions in use tie exactly."""
    region, weights = program.region, solution.weights.copy()
    room = np.minimum(weights - region.lower, region.upper - weights)
    tight = np.flatnonzero(room > 0)
    key = solution.matrix.argmax(axis=1)
    x, a = _near_ties(program, solution, key)
    if not len(tight) or not len(x):
        return weights
    # The states at their bounds enter as sums; the tight ones, which cancel, as differences.
    fixed = np.where(room > 0, 0, weights)
    scores = program.scores(fixed)
    effects = move_effects(program.loss, program.kernel, tight, x, a, key[x])
    known = scores[x, a] - scores[x, key[x]]
    terms = weights[tight] @ abs(effects) + scores[x, a] + scores[x, key[x]]
    active = region.equal | (solution.relief > 0)
    normals = region.normals[:, active]
    rows = np.vstack([effects.T, normals[tight].T])
    offsets = np.r_[known, fixed @ normals - region.limits[active]]
    terms = np.r_[terms, abs(weights) @ abs(normals)] + FAINT
    for _ in range(2):
        residual = (rows @ weights[tight] + offsets) / terms
        if abs(residual).max() < _LEVEL:
            break
        change = np.linalg.lstsq(rows * room[tight] / terms[:, None], -residual, rcond=1e-13)[0]
        weights[tight] += room[tight] * change.clip(-1, 1)
    return np.asarray(weights.clip(region.lower, region.upper))


def _near_ties(program: Program, solution: Solution, key: Array) -> tuple[Array, Array]:
    """The moves in use, and those that beat their key by a hair."""
    scores, rows = program.scores(solution.weights), np.arange(len(key))
    level = scores[rows, key, None]
    ties = (solution.matrix > 0) | ((scores < level) & (scores > level - _NEAR * abs(level)))
    ties[rows, key] = False
    x, a = np.nonzero(ties)
    return x[:_MAX_TIES], a[:_MAX_TIES]


def bayes_version(program: Program, matrix: Array, weights: Array) -> Array:
    """The rule, with each action that is not best under the weights replaced by one that is."""
    choice, tied = best_actions(program.loss, program.kernel, weights, program.barred)
    wrong = np.flatnonzero(((matrix > 0) & ~tied).any(axis=1))
    matrix = matrix.copy()
    moved = (matrix[wrong] * ~tied[wrong]).sum(axis=1)
    matrix[wrong] *= tied[wrong]
    matrix[wrong, choice[wrong]] += moved
    matrix[wrong] /= matrix[wrong].sum(axis=1, keepdims=True)
    return matrix
