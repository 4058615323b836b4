"""The triangle of priors on three states, with a scale along each side."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ...model.labels import Labels
from .labels import names, number, phrases, text
from .style import COLOURS

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
"""Where the priors that are certain of each state are drawn."""

_TICKS = np.array([0.2, 0.4, 0.6, 0.8])
_TICK_LENGTH = 0.022
_SIDE_CHARACTERS = 40


def draw_triangle(ax: Axes, states: Labels) -> None:
    """The outline, a grid, and each state's probability along the side that ends in its corner."""
    ax.fill(*CORNERS.T, fill=False, edgecolor=COLOURS["ink"], linewidth=1, zorder=3)
    lines = [_draw_scale(ax, state, words) for state, words in enumerate(phrases(states))]
    # A bare number at a corner would be taken for a tick.
    named = names(states) if all(isinstance(s, str) for s in states) else phrases(states)
    # Long names would run off the corners, and the sides have them too.
    if max(map(len, named)) <= 12:
        offsets = [(-4, -15), (4, -15), (0, 11)]
        look: dict[str, Any] = {"ha": "center", "va": "center", "fontweight": "bold"}
        for words, corner, offset in zip(named, CORNERS, offsets):
            ax.annotate(text(words), corner, offset, textcoords="offset points", **look)
    ax.set(xlim=(-0.1, 1.1), ylim=(-0.14 - 0.05 * lines[1], 0.95), aspect="equal")
    ax.set_axis_off()


def _draw_scale(ax: Axes, state: int, words: str) -> int:
    """A tick points along the grid line on which the state's probability is constant.

    Returns the number of lines in the scale's title.
    """
    end, start, opposite = CORNERS[state], CORNERS[state - 1], CORNERS[state - 2]
    feet = start + np.outer(_TICKS, end - start)
    heads = opposite + np.outer(_TICKS, end - opposite)
    outward = start - opposite
    grid = np.stack([feet, heads], axis=1)
    ticks = np.stack([feet, feet + _TICK_LENGTH * outward], axis=1)
    look: dict[str, Any] = {"colors": COLOURS["ink"], "zorder": 2}
    ax.add_collection(LineCollection(list(grid), linewidths=0.4, alpha=0.2, gid="grid", **look))
    ax.add_collection(LineCollection(list(ticks), linewidths=0.8, gid="ticks", **look))
    for value, tip in zip(_TICKS, ticks[:, 1]):
        ax.annotate(
            number(value),
            tip,
            tuple(outward * [10, 8]),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize="small",
            gid=f"tick {state}",
        )
    middle = (start + end) / 2
    normal = (middle - opposite) / np.linalg.norm(middle - opposite)
    title = text(f"prior probability of {words}", _SIDE_CHARACTERS)
    ax.annotate(
        title,
        middle,
        tuple((29, 22, 32)[state] * normal),
        textcoords="offset points",
        ha="center",
        va="top" if state == 1 else "bottom",
        rotation=(60, 0, -60)[state],
        rotation_mode="anchor",
        fontsize=9,
    )
    return 1 + title.count("\n")
