"""Coverage over a continuum of states: proved for a linear target, and otherwise searched."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...continuous.bounds import maximize
from ...model.arithmetic.numbers import Array
from ...model.continuous.likelihood import Likelihood
from ...model.continuous.risk import RiskFunction
from ...model.continuous.spaces import Space
from ...model.continuous.targets import Target, read_target
from ...results.coverage import Coverage
from .misses import miss_function
from .proof import RTOL, greatest_miss
from .strips import Strips

_LAST_DIGITS = 4 * np.finfo(float).eps
"""An end that is short of the edge of the target's range by this share is taken to reach it.
Formulas such as Wilson's give 1 or 0.9999999999999999 there, as the rounding falls."""

_SHOWN = 1e-7
"""Bounds on a coverage that are as near as this print as one figure."""


class _Least(NamedTuple):
    """A bound on the coverage in some strips, and the coverage in one state of them."""

    value: float
    upper: float
    state: Array
    timed_out: bool


def read_one_target(given: Any, dimensions: int) -> Target:
    """A target with a single value in each state."""
    if given is None and dimensions > 1:
        example = (1, -1, *[0] * (dimensions - 2))
        raise ValueError(
            f"target is missing, but a state has {dimensions} coordinates; give a coefficient for "
            f"each, such as target={example} for the first less the second"
        )
    return read_target(given, dimensions)


def continuous_coverage(
    likelihood: Likelihood, target: Target, given: Array, deadline: float = math.inf
) -> Coverage:
    """`finitedt.coverage`, for the ends `[observation, (low, high)]`."""
    ends, reached = _within_range(given, target, likelihood.states)
    miss = miss_function(likelihood, target, ends)
    slivers = np.zeros((0, 2))
    proved = likelihood.is_library and target.coefficients is not None
    if target.coefficients is not None and proved:
        strips = Strips(likelihood.states, target.coefficients[0], ends)
        slivers = strips.slivers
        value, upper, state, timed_out = _least(likelihood, strips, ~strips.is_thin, 1.0, deadline)
        without_slivers = value
        if strips.is_thin.any():
            thin = _least(likelihood, strips, strips.is_thin, upper, deadline)
            value = min(value, thin.value)
            timed_out = timed_out or thin.timed_out
            # Floats may hold no state of a thin strip, so one is named only if it is really worse.
            if thin.upper < without_slivers - RTOL:
                upper, state = thin.upper, thin.state
    else:
        found = maximize(miss, likelihood.states.whole, RTOL, deadline=deadline)
        value = upper = without_slivers = max(1 - found.upper, 0.0)
        state = found.states[0]
        timed_out = found.timed_out
    converged = upper - value <= _SHOWN if proved else not timed_out
    low, high = target.range(likelihood.states).ends[:, 0]
    return Coverage(
        value=value,
        upper=upper,
        state=likelihood.states.labels(state[None])[0],
        mean_length=float(np.diff(given.clip(low, high)).mean()),
        slivers=tuple((low, high) for low, high in slivers.tolist()),
        without_slivers=without_slivers,
        proved=proved,
        converged=converged,
        timed_out=timed_out and not converged,
        _observations=likelihood.observations,
        _ends=given,
        _reached=reached,
        _function=partial(_coverage_at, miss),
        _miss=miss,
    )


def _within_range(given: Array, target: Target, states: Space) -> tuple[Array, int]:
    """The ends, kept near the target's range; and how many were moved out to its edges."""
    if target.coefficients is None:
        return given, 0
    low, high = target.range(states).ends[:, 0]
    reach = _LAST_DIGITS * max(abs(low), abs(high))
    is_short = np.c_[
        (low < given[:, 0]) & (given[:, 0] <= low + reach),
        (high > given[:, 1]) & (given[:, 1] >= high - reach),
    ]
    # An interval that lies wholly outside the range must not be drawn in to touch it.
    span = high - low
    ends = np.where(is_short, [low, high], given.clip(low - span, high + span))
    return ends, int(is_short.sum())


def _least(
    likelihood: Likelihood, strips: Strips, wanted: Array, ceiling: float, deadline: float
) -> _Least:
    """Over the wanted strips. No work is spent on states whose coverage is over the ceiling."""
    found = greatest_miss(likelihood, strips, wanted, 1 - ceiling, deadline)
    strip = np.array([found.chances.argmax()])
    state = strips.within(found.states[strip[0]], strip[0])
    miss = float(likelihood.law(state[None])[0] @ strips.missing(strip, strip + 1)[0])
    value = max(1 - max(found.bound, miss), 0.0)
    return _Least(value, max(1 - miss, 0.0), state, found.timed_out)


def _coverage_at(miss: RiskFunction, states: Any) -> Array:
    return np.asarray((1 - miss(miss.likelihood.read_grid(states))).clip(0, 1))
