"""The least values of many functions of one action, about which nothing is known.

Each function is sampled on even panels. A panel is *rough* if its fourth differences are not
slight, as at a jump, a kink or the edge of a narrow dip. Rough panels are quartered and sampled
again, down to neighbouring floats. Smooth dips are settled by golden section search (Kiefer, 1953,
"Sequential minimax search for a maximum").
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arithmetic.numbers import TIE, Array

Functions = Callable[[Array, Array], Array]
"""From the numbers of some functions `[row]`, and actions `[row or 1, place]`, to their values."""

_GAPS = 8
"""The gaps between the samples of a panel."""

_PANELS = 512
"""More would find narrower dips, and cost more for each state of a regret."""

SAMPLES = _PANELS * _GAPS + 1
"""The first samples of a function."""

_QUARTERINGS = 22
"""These take a gap under the spacing of floats."""

_BESIDE = 12
"""After so many quarterings a sample is within 2e-11 of a jump, yet clear of its rounding."""

_LEAST_JUMP = 1e-6
"""A smaller share of the value may be the last step into a cusp."""

_ROUGH = 1e-8
"""A panel is rough if a fourth difference passes this share of its values."""

_SECTIONS = 55
"""Steps of the golden section search, which leave 3e-12 of the first bracket."""


class Panels(NamedTuple):
    """Even samples `[panel, place]`, each panel from one of the functions."""

    rows: Array
    actions: Array
    values: Array

    def kept(self, index: Array) -> "Panels":
        return Panels(self.rows[index], self.actions[index], self.values[index])


def least_values(functions: Functions, hints: Array, low: float, high: float, most: int) -> Array:
    """Each function's least value from `low` to `high`. The arguments are as for `sampled`."""
    count = len(hints)
    least = np.full(count, np.inf)
    best, spacing = np.zeros(count), np.zeros(count)
    for rows, actions, values in sampled(functions, hints, low, high, most):
        lows = values.min(axis=1)
        np.minimum.at(least, rows, lows)
        found = np.flatnonzero(lows == least[rows])
        best[rows[found]] = actions[found, values[found].argmin(axis=1)]
        spacing[rows[found]] = np.diff(actions[found]).max(axis=1)
    every = np.arange(count)
    _, settled = golden_section(
        lambda actions: functions(every, actions[:, None])[:, 0],
        np.maximum(best - spacing, low),
        np.minimum(best + spacing, high),
    )
    return np.asarray(np.minimum(least, settled))


def landmarks(functions: Functions, hints: Array, low: float, high: float, most: int) -> Array:
    """Both sides of every jump of the functions, and the bottom of every dip with its neighbours.

    Between these actions and an even grid, any weighted sum of the functions is smooth, or has a
    kink with no dip beside it.
    """
    found = []
    for level, (_, actions, values) in enumerate(sampled(functions, hints, low, high, most)):
        if level == _QUARTERINGS:
            found.append(actions.ravel())
        lowest = values.argmin(axis=1)
        # The foot of a jump looks like a dip at every level, but the last level marks it.
        is_jump = _is_sudden(np.diff(values)).any(axis=1)
        panels = np.flatnonzero((np.ptp(values, axis=1) > 0) & ~is_jump)
        inner = panels[(lowest[panels] > 0) & (lowest[panels] < _GAPS)]
        found.append(actions[inner[:, None], lowest[inner, None] + np.array([-1, 0, 1])].ravel())
    return np.unique(np.concatenate(found))


def jumps(functions: Functions, hints: Array, low: float, high: float, most: int) -> Array:
    """An action just on the lower side of each jump of the functions."""
    return sides_of_jumps(sampled(functions, hints, low, high, most), _BESIDE)[0]


def sides_of_jumps(levels: Iterator[Panels], level: int = _QUARTERINGS) -> tuple[Array, Array]:
    """The samples on the lower and the higher side of each jump, after so many quarterings."""
    for _, places, values in itertools.islice(levels, level, level + 1):
        rises = np.diff(values)
        panels, gaps = np.nonzero(
            _is_sudden(rises) & (abs(rises) > _LEAST_JUMP * abs(values[:, 1:]))
        )
        falls = rises[panels, gaps] < 0
        return np.unique(places[panels, gaps + falls]), np.unique(places[panels, gaps + ~falls])
    return np.zeros(0), np.zeros(0)


def _is_sudden(rises: Array) -> Array:
    """`[panel, gap]`. In a panel that is only steep, every gap has its share of the rise."""
    return np.asarray(abs(rises) > 0.9 * abs(rises).sum(axis=1, keepdims=True))


def sampled(
    functions: Functions, hints: Array, low: float, high: float, most: int
) -> Iterator[Panels]:
    """The first panels, and then those of each quartering.

    `hints` has a row for each function, of actions near which it may have a dip of any width. A
    quartering follows up to `most` panels of each function, the lowest first.
    """
    panels = _first_panels(functions, hints, low, high)
    # Where a function is nearly 0, its rounding is that of its terms and not of its value.
    first = abs(panels.values[:, 0]).reshape(len(hints), -1)
    noise = TIE / 10 * first.mean(axis=1)
    yield panels
    for _ in range(_QUARTERINGS):
        panels = _rough(panels, noise, most)
        if not len(panels.rows):
            return
        actions = np.linspace(panels.actions[:, 0], panels.actions[:, -1], 4 * _GAPS + 1, axis=1)
        values = functions(panels.rows, actions)
        panels = Panels(np.repeat(panels.rows, 4), _as_panels(actions), _as_panels(values))
        yield panels


def _first_panels(functions: Functions, hints: Array, low: float, high: float) -> Panels:
    """Even panels, and one more centred on each hint."""
    rows, even = np.arange(len(hints)), np.linspace(low, high, SAMPLES)[None]
    offsets = np.linspace(-0.5, 0.5, _GAPS + 1) * (high - low) / _PANELS
    near = (hints[..., None] + offsets).clip(low, high).reshape(len(rows), -1)

    def joined(evenly: Array, nearby: Array) -> Array:
        parts = _as_panels(evenly), nearby
        shaped = [part.reshape(len(rows), -1, _GAPS + 1) for part in parts]
        return np.concatenate(shaped, axis=1).reshape(-1, _GAPS + 1)

    return Panels(
        np.repeat(rows, _PANELS + hints.shape[1]),
        joined(np.broadcast_to(even, (len(rows), SAMPLES)), near),
        joined(functions(rows, even), functions(rows, near)),
    )


def _as_panels(samples: Array) -> Array:
    """Rows of samples, cut into panels that share their ends."""
    windows = np.lib.stride_tricks.sliding_window_view(samples, _GAPS + 1, axis=1)
    return windows[:, ::_GAPS].reshape(-1, _GAPS + 1)


def _rough(panels: Panels, noise: Array, most: int) -> Panels:
    """For each function, up to `most` of the rough panels, by how low they may reach."""
    fourth = np.diff(np.eye(_GAPS + 1), 4, axis=0)
    roughness = abs(fourth @ panels.values.T).max(axis=0)
    slight = _ROUGH * abs(panels.values[:, _GAPS // 2]) + noise[panels.rows]
    index = np.flatnonzero(roughness > slight)
    reach = panels.values[index].min(axis=1) - roughness[index]
    index = index[np.lexsort([reach, panels.rows[index]])]
    return panels.kept(index[ranks_within(panels.rows[index]) < most])


def ranks_within(groups: Array) -> Array:
    """For the sorted numbers of some items' groups, each item's place within its group."""
    return np.asarray(np.arange(len(groups)) - np.searchsorted(groups, groups))


def golden_section(
    function: Callable[[Array], Array], low: Array, high: Array
) -> tuple[Array, Array]:
    """The least point and value in each of many brackets, for a function with one dip in each."""
    share = (np.sqrt(5) - 1) / 2
    best = low + share * (high - low)
    least = function(best)
    for _ in range(_SECTIONS):
        # The two ends swap as needed, so that the best point is always the nearer to `high`.
        trial = high + share * (low - high)
        value = function(trial)
        is_better = value < least
        low, high = np.where(is_better, low, high), np.where(is_better, best, trial)
        best = np.where(is_better, trial, best)
        least = np.minimum(value, least)
    return best, least
