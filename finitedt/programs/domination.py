"""Admissibility in floats, for programs too large to pivot exactly from the start.

Whether a rule is admissible depends only on which actions it uses, and not on how likely each
observation is. So these programs give every observation the same mass, and every state its own
unit: what is improbable is then as visible to HiGHS as what is not.
"""

from dataclasses import replace

import numpy as np

from ..model.extended import scaled_product
from ..model.kernels import Dense, part_of, weigh_extended
from ..model.numbers import FAINT, TIE, Array, scaled, shares
from .polish import bayes_version, level_weights
from .pricing import best_actions, risk_signs
from .program import Program, Region, Solution
from .watch import Watch
from .working_set import cold, grow

_CLEAR = 1e-7
"""A gain of this share of its terms is no artefact of HiGHS's tolerances."""

_RESCALINGS = 4
_MAX_TIED_ENTRIES = 20_000_000
"""With more states times tied observations than this, the witness alone stands as the proof."""


def find_witness(program: Program, watch: Watch) -> tuple[Solution | None, bool]:
    """Weights for which the anchor is Bayes, if any turn up, and whether it is admissible."""
    assert program.anchor is not None
    anchor, weights = program.anchor, program.region.lower
    for _ in range(_RESCALINGS):
        even = _evened(program, anchor, weights)
        for solution, _ in grow(even, cold(even), 0, watch.deadline):
            watch.tick("looking for a witness")
            if _is_clear_domination(even, solution.matrix):
                return None, False
            found, weights = replace(solution, matrix=anchor), solution.weights
            if not _is_gainless(even, solution):
                continue
            loosened = replace(even, region=Region.between(even.region.lower / 2))
            witness = level_weights(loosened, found)
            if np.array_equal(bayes_version(program, anchor, witness), anchor):
                if hides_domination(program, anchor, witness, watch.deadline):
                    return found, False
                return Solution(anchor, witness, found.relief, np.zeros(len(witness))), True
            if np.all(_regrets(program, anchor, solution.weights) < _CLEAR):
                break
    return None, False


def hides_domination(program: Program, matrix: Array, witness: Array, deadline: float) -> bool:
    """Whether moves that tie under the witness may add up to a gain in states of tiny weight."""
    tied = best_actions(program.loss, program.kernel, witness, program.barred)[1] | (matrix > 0)
    seen = np.flatnonzero(tied.sum(axis=1) > 1)
    actions = np.flatnonzero(tied[seen].any(axis=0))
    if len(seen) * len(witness) > _MAX_TIED_ENTRIES or _are_independent(program, tied, witness):
        return False
    loss, states = program.loss[:, actions], np.arange(len(witness))
    kernel, barred = part_of(program.kernel, states, seen), ~tied[np.ix_(seen, actions)]
    part = Program(loss, kernel, program.caps, program.region, barred)
    even = _evened(part, matrix[np.ix_(seen, actions)], witness)
    sizes = np.zeros(len(witness))
    for column, allowed in zip(even.kernel.matrix.T, ~barred):
        sizes = np.maximum(sizes, column * np.ptp(loss[:, allowed], axis=1))
    even = replace(even, region=Region.between(1 / np.maximum(scaled(sizes), FAINT)))
    work = replace(cold(even), moves=~barred)
    for solution, _ in grow(even, work, 0, deadline):
        if _is_clear_domination(even, solution.matrix):
            return True
        if _is_gainless(even, solution):
            return False
    return True


def _are_independent(program: Program, tied: Array, witness: Array) -> bool:
    """Whether no mix of the tied moves cancels under the witness, as a domination would."""
    key, (x, a) = tied.argmax(axis=1), np.nonzero(tied)
    x, a = x[a != key[x]], a[a != key[x]]
    if not 0 < len(x) < min(len(witness), _MAX_TIED_ENTRIES / len(witness)):
        return not len(x)
    states = np.arange(len(witness))
    gaps = program.loss[:, a] - program.loss[:, key[x]]
    effects = scaled_product(witness[:, None], program.kernel.extended(states, x), gaps)
    effects /= abs(effects).sum(axis=0) + FAINT
    return bool(np.linalg.svd(effects, compute_uv=False)[-1] > 100 * TIE)


def _evened(program: Program, matrix: Array, weights: Array) -> Program:
    """The program that improves on a rule, with equal masses and equal shares for its actions."""
    weights = scaled(weights)
    marginal = weigh_extended(program.kernel, np.maximum(weights, FAINT)[:, None])[:, 0]
    kernel = Dense.of(program.kernel.whole() / marginal)
    anchor = shares((matrix > 0).astype(float), axis=1)
    return replace(program, kernel=kernel, anchor=anchor, region=Region.between(weights))


def _is_clear_domination(program: Program, matrix: Array) -> bool:
    excess, terms = program.excess(matrix)
    assert program.anchor is not None
    harms = risk_signs(program.loss, program.kernel, matrix, program.anchor) > 0
    return bool(np.any(excess < -_CLEAR * terms) and not harms.any())


def _is_gainless(program: Program, solution: Solution) -> bool:
    """Whether even the watched states alone allow no gain, so that more of them would not help."""
    excess, terms = program.excess(solution.matrix)
    return bool(program.region.lower @ (excess + _CLEAR * terms) >= 0)


def _regrets(program: Program, matrix: Array, weights: Array) -> Array:
    """By what share each action in use misses the best."""
    scores = program.scores(weights)
    return np.asarray(((scores - scores.min(axis=1, keepdims=True)) / (scores + FAINT))[matrix > 0])
