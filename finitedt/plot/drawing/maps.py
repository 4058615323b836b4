"""Maps over labels that are pairs, such as the two counts of a 2 x 2 table."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap

from ...model.arithmetic.numbers import Array, floats
from ...model.labels import Bin, Labels
from .labels import text
from .legends import legend
from .style import COLOURS, FILLS, MAX_MARKED, axes_or_new
from .ticks import WholeNumbers, label_ticks, parts_of

CHANCES = LinearSegmentedColormap.from_list("chances", ["#EAF1F7", COLOURS["frontier"]])

MAP_SIZE = (5.8, 4.6)

_MIN_FILLED = 0.25
"""Pairs that fill less than this share of their grid make no map."""

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Plane:
    """Labels laid out by two of their parts."""

    axes: tuple[Labels, Labels]
    """The values of those parts."""
    parts: tuple[int, int]
    """Their positions in a label."""
    cells: tuple[Array, Array]
    """The column and the row of each label."""

    def image(self, values: Array) -> Array:
        """`[row, column]`: a value for each label, and NaN where there is no label."""
        image = np.full([len(axis) for axis in self.axes], np.nan)
        image[self.cells] = values
        return image.T


def plane_of(labels: Labels) -> Plane | None:
    """The layout, if the labels are tuples that their first two varying parts tell apart.

    Pairs are such, and so are three counts with a fixed total.
    """
    rows = [tuple(parts_of(label)) for label in labels]
    if len({len(row) for row in rows}) > 1 or len(rows[0]) > len(_ORDINALS):
        return None
    columns = list(zip(*rows))
    varying = [i for i, column in enumerate(columns) if len(set(column)) > 1]
    if len(varying) < 2:
        return None
    first, second = varying[:2]
    if len(set(zip(columns[first], columns[second]))) < len(labels):
        return None
    (xs, across), (ys, up) = _levels(columns[first]), _levels(columns[second])
    if len(labels) < _MIN_FILLED * len(xs) * len(ys):
        return None
    return Plane((xs, ys), (first, second), (across, up))


def has_map(states: Labels) -> bool:
    """Whether the states are pairs, and too many to name one by one along an axis."""
    if len(states) <= MAX_MARKED:
        return False
    return plane_of(states) is not None or _as_points(states) is not None


def _as_points(states: Labels) -> Array | None:
    pairs = [tuple(parts_of(state)) for state in states]
    are_numbers = all(len(p) == 2 and all(isinstance(x, Real) for x in p) for p in pairs)
    return floats(pairs) if are_numbers else None


def draw_over_states(ax: Axes | None, states: Labels, values: Array, label: str) -> Axes:
    """A number at each of some states that have a map: in cells, or in dots if they are sparse."""
    ax = axes_or_new(ax, MAP_SIZE)
    plane = plane_of(states)
    if plane is not None:
        draw_values(ax, plane, values, "state", label, cmap=CHANCES)
        return ax
    points: Any = _as_points(states)
    size = np.clip(3e4 / len(states), 4, 40)
    look: dict[str, Any] = {"cmap": CHANCES, "edgecolors": COLOURS["muted"], "linewidths": 0.2}
    colour_bar(ax, ax.scatter(points[:, 0], points[:, 1], size, values, **look), label)
    ax.set(xlabel="first part of the state", ylabel="second part of the state")
    return ax


def _levels(column: Sequence[Any]) -> tuple[Labels, Array]:
    """The distinct values, sorted if they are numbers, and the position of each entry."""
    values = list(dict.fromkeys(column))
    if all(isinstance(v, Real) for v in values) or all(isinstance(v, Bin) for v in values):
        values.sort()
    position = {value: i for i, value in enumerate(values)}
    return tuple(values), np.array([position[value] for value in column])


def draw_values(ax: Axes, plane: Plane, values: Array, noun: str, label: str, **look: Any) -> None:
    """A number for each of the states or observations, which `noun` names, with a colour bar."""
    colour_bar(ax, _draw_image(ax, plane, values, noun, look), label)


def draw_choices(ax: Axes, plane: Plane, choices: Array, names: Sequence[str]) -> None:
    """One of a few named actions at each observation, or NaN for none."""
    colours = ["#DDE6EE", *FILLS][: len(names)]
    look = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(names) - 0.5}
    _draw_image(ax, plane, choices, "observation", look)
    for colour, name in zip(colours, names):
        swatch: dict[str, Any] = {"color": colour, "markeredgecolor": COLOURS["muted"]}
        ax.plot([], [], "s", markersize=10, label=text(name, 24), **swatch)
    legend(ax)


def _draw_image(ax: Axes, plane: Plane, values: Array, noun: str, look: dict[str, Any]) -> Any:
    cells = plane.image(values)
    image = ax.imshow(cells, origin="lower", aspect="auto", interpolation="none", **look)
    for rule_off, size in zip((ax.axhline, ax.axvline), cells.shape):
        for edge in range(1, size) if max(cells.shape) <= 31 else ():
            rule_off(edge - 0.5, color="white", linewidth=0.6)
    for axis, labels, part in zip((ax.xaxis, ax.yaxis), plane.axes, plane.parts):
        label_ticks(axis, labels)
        axis.set_label_text(f"{_ORDINALS[part]} part of the {noun}")
    return image


def colour_bar(ax: Axes, image: Any, label: str) -> Any:
    """A scale at the right of a map."""
    place = ax.inset_axes((1.03, 0, 0.04, 1))
    return ax.figure.colorbar(image, cax=place, label=text(label, 42), format=WholeNumbers())
