"""Solving a program: floats find the answer, and exact pivoting settles what they cannot prove."""

from dataclasses import replace

import numpy as np

from ..model.extended import MAX_FRACTION_BITS
from ..model.numbers import is_exact
from .domination import find_witness
from .errors import Infeasible
from .guess import suggested_vertex
from .large import descend
from .pivoting import pivot
from .program import RTOL, Program, Solution
from .subprogram import solve_subprogram
from .threads import one_blas_thread
from .watch import Watch
from .working_set import cold, is_modest


def solve(program: Program, rtol: float = RTOL, watch: Watch | None = None) -> Solution:
    """An optimal solution: exact, or to rounding for a small float program, or else to `rtol`.

    If it has a witness, its rule is admissible.
    Raises `Infeasible`, `Unbounded` or `OutOfTime`.
    """
    if watch is None:
        with Watch("Solving") as watch:
            return solve(program, rtol, watch)
    if program.barred is not None and not program.barred.any():
        program = replace(program, barred=None)
    rough = program.in_floats()
    # An overflow can only spoil a guess: every proof is checked.
    with np.errstate(all="ignore"):
        estimate, proved = _estimate(program, rough, rtol, watch)
        if estimate and proved and not is_exact(program.loss):
            return estimate
        guess = suggested_vertex(rough, estimate or _no_estimate(rough))
    return pivot(program, guess, watch)


def is_small(program: Program) -> bool:
    """Whether exact pivoting is cheap enough to finish a float program to rounding."""
    states, observations, actions = program.shape
    if states * observations * actions > 20_000 or min(states, observations * actions) > 40:
        return False
    return (
        not program.kernel.underflows or program.kernel.whole().fraction_bits <= MAX_FRACTION_BITS
    )


def _estimate(
    program: Program, rough: Program, rtol: float, watch: Watch
) -> tuple[Solution | None, bool]:
    if is_modest(program) and (is_small(program) or is_exact(program.loss)):
        return solve_subprogram(rough, cold(rough), watch.deadline), False
    with one_blas_thread():
        if rough.anchor is not None and (witnessed := find_witness(rough, watch))[0]:
            return witnessed
        try:
            estimate, proved = descend(rough, rtol, watch)
        except Infeasible:
            if rough is program:
                raise
            return None, False
    return estimate, proved and not is_small(program)


def _no_estimate(program: Program) -> Solution:
    region = program.region
    return Solution(
        cold(program).base, region.lower, 0 * region.limits, np.full(len(region.lower), -1)
    )
