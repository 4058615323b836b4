"""Finishing a program by exact pivoting: first an optimal vertex, then an admissible one."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..model.numbers import SLIGHT, Array
from ..model.rationals import ONE, ZERO, as_fractions
from .basis import Change
from .errors import SolverError
from .guess import Guess
from .program import Program, Solution
from .simplex import Simplex
from .verdict import verdict
from .watch import Watch

MAX_PIVOTED_ENTRIES = 20_000_000
"""The most entries of a likelihood or a loss that are turned into rationals."""

_DOUBLINGS = 12


def pivot(program: Program, guess: Guess, watch: Watch) -> Solution:
    """An optimal solution, with a witness if one is at hand."""
    states, observations, actions = program.shape
    if states * max(observations, actions) > MAX_PIVOTED_ENTRIES:
        raise SolverError(
            "floats could not prove an answer, and the problem is past the limit of "
            f"{MAX_PIVOTED_ENTRIES:,} entries in a table for exact pivoting"
        )
    simplex = Simplex(program, guess)
    values = simplex.run(watch)
    if program.anchor is not None:
        solution = verdict(simplex, values, watch) if simplex.noise else simplex.solution(values)
        return replace(solution, witness=solution.weights)
    solution = _admissible(simplex, values, watch)
    # A weight that is lost in the rounding of the others can hide a domination.
    witness = solution.witness
    if simplex.noise and witness is not None and witness.min() < SLIGHT * witness.max():
        return replace(solution, witness=None)
    return solution


def _admissible(simplex: Simplex, values: Change, watch: Watch) -> Solution:
    """From an optimal vertex, an optimal one with a witness, or else the same one without."""
    program, solution, weights = simplex.program, simplex.solution(values), simplex.weights
    if program.shape[1:] == (1, 1) or np.any(program.region.lower < 0):
        return solution
    # Among float ties, a gain in a light state is lost in the rounding of the heavy ones.
    if simplex.noise and simplex.has_ties():
        return solution
    if weights.min() > 0:
        return replace(solution, witness=solution.weights)
    tilt = _Tilt(simplex)
    if not simplex.noise:
        values = tilt.break_ties(values, watch)
    vertex = simplex.solution(values)
    return replace(vertex, weights=solution.weights, witness=tilt.witness(values))


class _Tilt:
    """Adds a small multiple of the summed risk to the objective, so that no weight is zero."""

    def __init__(self, simplex: Simplex) -> None:
        basis = simplex.basis
        self.simplex, self.size, self.unit = simplex, ZERO, simplex.weights.max() or ONE
        self.lower, self.upper, self.limits = basis.lower, basis.upper, basis.limits

    def break_ties(self, values: Change, watch: Watch) -> Change:
        """The optimum under a tilt so small that it is optimal without it too."""
        optimum, digits = self._objective(values), 16
        while True:
            self._set(digits)
            values = self.simplex.run(watch)
            if self._objective(values) == optimum:
                return values
            digits *= 2

    def witness(self, values: Change) -> Array | None:
        """The weights under the largest tilt that leaves the vertex optimal: the most even ones."""
        for doublings in range(_DOUBLINGS):
            self._set(2**doublings)
            if self.simplex.is_optimal(values):
                return as_fractions(self.simplex.weights)
        return None

    def _set(self, digits: int) -> None:
        size = self.unit / 10**digits
        self.simplex.basis.shift_region(size - self.size)
        self.size = size

    def _objective(self, values: Change) -> Any:
        """The objective without the tilt."""
        basis, excess = self.simplex.basis, values.excess[:, 0]
        reliefs = zip(basis.columns, values.basic[:, 0])
        cost = sum(
            self.limits[column] * value for column, value in reliefs if column < basis.reliefs
        )
        return cost + np.where(excess > 0, self.upper, self.lower) @ excess
