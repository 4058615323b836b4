"""Ticks that do not run into each other, on axes of numbers and on axes of labels."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, MaxNLocator, ScalarFormatter

from ...model.arithmetic.numbers import Array, floats
from ...model.labels import Bin, Labels
from .labels import LARGEST, SMALLEST, names, number, scientific, text

_CHARACTER = 0.085
"""The width of a character of a tick label, in inches."""

_MAX_WRAPPED = 12
"""With no more labels than this along an axis, long ones take several lines."""


class WholeNumbers(ScalarFormatter):
    """Each tick has its whole value, as in a legend, with no factor or offset at the axis's end."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_scientific(False)

    def format_ticks(self, values: Any) -> list[str]:
        largest = np.abs(values).max(initial=0)
        if SMALLEST <= largest < 1e4:
            return super().format_ticks(values)
        write = _grouped if SMALLEST <= largest < LARGEST else scientific
        # A tick at zero may be off by rounding.
        return [write(value, 12) if abs(value) > 1e-12 * largest else "0" for value in values]


def _grouped(value: float, digits: int) -> str:
    """A number with commas, even if it has only four digits, as its larger neighbours have."""
    return ScalarFormatter.fix_minus(f"{value:,.{digits}g}")


class RoomyLocator(AutoLocator):
    """Matplotlib's usual ticks along x, but fewer if their numbers are long."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        axes: Any = self.axis.axes  # type: ignore[union-attr]
        inches = axes.bbox.width / axes.figure.dpi
        width = _CHARACTER * (1.5 + max(map(len, _written(ticks))))
        step = ticks[1] - ticks[0]
        needed = width / max(inches * step / abs(vmax - vmin or 1), 1e-9)
        every = next((k for k in (1, 2, 4) if k >= needed), 5)
        return ticks[np.round(ticks / step) % every == 0]


class InnerLocator(MaxNLocator):
    """Long ticks are few, and keep away from the corners where 3-D axes meet."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        inner = ticks[abs(ticks - (vmin + vmax) / 2) < 0.4 * abs(vmax - vmin)]
        if max(map(len, _written(ticks))) <= 5 or len(inner) < 2:
            return ticks
        return inner[::2] if len(inner) > 3 else inner


def _written(ticks: Array) -> list[str]:
    rounded = np.where(abs(ticks) > 1e-12 * abs(ticks).max(), ticks, 0)
    return [number(tick, 12) for tick in rounded]


def label_ticks(axis: Axis, labels: Sequence[Any]) -> None:
    """Name positions 0, 1, ... along an axis, leaving out those that there is no room for."""
    box = axis.axes.get_position(original=True).transformed(axis.axes.figure.transSubfigure)
    if axis.axis_name == "x":  # type: ignore[attr-defined]
        _label_across(axis, labels, 0.8 * box.width / axis.axes.figure.dpi)
        return
    inches = 0.8 * box.height / axis.axes.figure.dpi
    places = _evenly(len(labels), inches / 0.2)
    lines = int(np.clip(inches / 0.18 / len(places), 1, 3))
    rows = _rows([labels[i] for i in places])
    axis.set_ticks(places, [text(", ".join(parts), 22, lines) for parts in rows])


def _label_across(axis: Axis, labels: Sequence[Any], inches: float) -> None:
    """The parts of a tuple go one under another. Long words are wrapped, or else slanted."""
    places = _evenly(len(labels), inches / 0.3)
    rows = _rows([labels[i] for i in places])
    room = int(inches / len(places) / _CHARACTER) - 1
    longest = max(len(part) for parts in rows for part in parts)
    longest_word = max(
        (len(word) for parts in rows for part in parts for word in part.split()), default=0
    )
    if longest > room and (len(labels) > _MAX_WRAPPED or longest_word > room or longest > 4 * room):
        if longest > 6:
            _slant(axis, places, [", ".join(parts) for parts in rows], room)
            return
        places = _evenly(len(labels), inches / (_CHARACTER * longest + 0.1))
        rows = _rows([labels[i] for i in places])
        room = 12
    axis.set_ticks(places, ["\n".join(text(part, room, 5) for part in parts) for parts in rows])


def _slant(axis: Axis, places: range, labels: list[str], room: int) -> None:
    """Slanted labels, `room` characters apart. Steeper ones can take more lines, and stay whole."""
    angle, lines = 35, 1 + (room > 7)
    if max(map(len, labels)) > 22 * lines and room > 3:
        angle, lines = 60, min(3, room // 2)
    slanted = [text(words, 22, lines) for words in labels]
    axis.set_ticks(places, slanted, rotation=angle, ha="right", rotation_mode="anchor")


def parts_of(label: Any) -> Iterator[Any]:
    """The entries of a tuple, however it is nested; or else the label itself."""
    if isinstance(label, tuple) and not isinstance(label, Bin):
        for part in label:
            yield from parts_of(part)
    else:
        yield label


def _rows(labels: list[Any]) -> list[list[str]]:
    """The names of each label's parts. Past six parts, the middle ones are left out."""
    split = [list(parts_of(label)) or [""] for label in labels]
    named = iter(names([part for parts in split for part in parts]))
    rows = [[next(named) for _ in parts] for parts in split]
    return [row if len(row) <= 6 else [*row[:3], "⋮", *row[-2:]] for row in rows]


def is_grid(states: Labels) -> bool:
    """Whether the states are enough numbers to go at their values along an axis."""
    return len(states) > 5 and all(isinstance(state, Real) for state in states)


def state_axis(ax: Axes, states: Labels) -> Array:
    """Where each state goes: at its value if the states are a grid of numbers."""
    if is_grid(states):
        return floats(states)
    label_ticks(ax.xaxis, states)
    margin = max(0.25, len(states) / 50)
    ax.set_xlim(-margin, len(states) - 1 + margin)
    return np.arange(len(states))


def _evenly(count: int, room: float) -> range:
    """Positions at a round step, no more than there is room for."""
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return range(0, count, next(step for step in steps if count <= step * max(room, 2)))
