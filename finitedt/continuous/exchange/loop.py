"""The loop that every exchange shares, and the step that adds states.

Source: Blankenship and Falk (1976), "Infinitely constrained optimization problems", Journal of
Optimization Theory and Applications 19. They add the one worst state in a round. We add many peaks.
"""

import math
import time
from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from ...model.arithmetic.numbers import Array
from ...model.progress import Progress
from ...solver.errors import OutOfTime, SolverError
from ..bounds import Maximum

MAX_NEW_STATES = 200
"""The most states that join in a round. More make it slower, and fewer make more rounds."""

PATIENCE = 12
"""The exchange stops after so many rounds in a row that do not halve the gap."""


class Ending(Enum):
    """Why the rounds stopped."""

    DONE = auto()
    STALLED = auto()
    OUT_OF_TIME = auto()


def repeat(
    step: Callable[[], float],
    is_done: Callable[[], bool],
    deadline: float,
    has_answer: Callable[[], bool] = lambda: False,
) -> Ending:
    """Take steps until done, or until the gap that they return stops shrinking, or time is up.

    In late rounds the states nearly coincide, and floats may fail to solve the finite problem.
    The bounds of the earlier rounds still hold, so if there is an answer, that is a stall.
    """
    record = math.inf
    idle_rounds = 0
    with Progress("Exchanging states") as progress:
        while idle_rounds < PATIENCE:
            try:
                gap = step()
            except OutOfTime:
                return Ending.OUT_OF_TIME
            except SolverError:
                if not has_answer():
                    raise
                return Ending.STALLED
            progress.advance(note=f"gap {gap:.1e}")
            if is_done():
                return Ending.DONE
            if time.monotonic() > deadline:
                return Ending.OUT_OF_TIME
            if gap < record / 2:
                record = gap
                idle_rounds = 0
            else:
                idle_rounds += 1
    return Ending.STALLED


def extended(states: Array, peaks: Maximum, level: float) -> Array:
    """The states, and after them the highest new ones at which the risk passes a level."""
    return joined(states, peaks.states[peaks.risks > level])


def joined(states: Array, candidates: Array) -> Array:
    """The states, and after them the first candidates that are new."""
    found = np.vstack([states, candidates])
    firsts = np.sort(np.unique(found, axis=0, return_index=True)[1])
    return found[firsts[: len(states) + MAX_NEW_STATES]]


def seconds_until(deadline: float) -> float:
    """The time that is left, as the finite solver takes it."""
    return max(deadline - time.monotonic(), 0)
