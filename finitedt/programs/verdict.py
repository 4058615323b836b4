"""Whether a float rule is dominated, with a proof that holds for the rules as they are stored."""

from dataclasses import replace

import numpy as np

from ..model.kernels import Dense
from ..model.numbers import Array
from ..model.rationals import ZERO, rationals
from .basis import Change
from .pricing import risk_difference
from .program import Solution
from .simplex import Simplex
from .swaps import swaps
from .watch import Watch

_DUST = 1e-15
"""A probability that changes by this share of itself has only been rounded again."""


def verdict(simplex: Simplex, values: Change, watch: Watch) -> Solution:
    """From an optimal vertex, a rule that dominates the anchor, or the anchor and its witness.

    A domination can rest on a move too minute for floats to store. Its matrix is then given in
    fractions, unless it is one that only the tolerance allows.
    """
    anchor, unrounded = simplex.program.anchor, []
    assert anchor is not None
    while (solution := simplex.solution(values)).signs.any():
        matrix = np.where(abs(solution.matrix - anchor) <= _DUST * anchor, anchor, solution.matrix)
        if (gains := _gains(simplex, matrix)).any():
            return replace(solution, matrix=matrix, signs=-1 * gains)
        unrounded.append(replace(solution, matrix=simplex.basis.matrix(values, solution.weights)))
        if simplex.proves_anchor():
            break
        if not simplex.basis.tolerance:
            # The first has no dust from ties that rounding broke.
            return unrounded[0 if _gains(simplex, unrounded[0].matrix).any() else -1]
        simplex.basis.tolerance = ZERO
        values = simplex.run(watch)
    for matrix in swaps(simplex, anchor):
        if (gains := _gains(simplex, matrix)).any():
            return replace(solution, matrix=matrix, signs=-1 * gains)
    if solution.signs.any() and _gains(simplex, unrounded[-1].matrix).any():
        return unrounded[-1]
    return replace(solution, matrix=anchor, signs=0 * solution.signs)


def _gains(simplex: Simplex, matrix: Array) -> Array:
    """The states in which a rule beats the anchor by more than a tie; none if it loses in one."""
    basis, margin = simplex.basis, 8 * simplex.noise
    rules = map(rationals, (matrix, basis.anchor))
    excess, terms = risk_difference(basis.loss, Dense(basis.likelihood), *rules)
    return np.asarray((excess < -margin * terms) & np.all(excess <= margin * terms), dtype=bool)
