"""What all the pictures share: colours, markers and axes."""

from itertools import combinations
from types import MappingProxyType
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ...model.reading.cells import read_count
from .legends import make_elastic
from .ticks import RoomyLocator, WholeNumbers

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#F0E442")
"""Okabe and Ito's colours, which colour-blind readers can tell apart, for series in order."""

COLOURS = MappingProxyType(
    {
        "set": "#DCEBF5",
        "frontier": PALETTE[0],
        "minimax": PALETTE[1],
        "bayes": PALETTE[2],
        "rule": PALETTE[3],
        "ink": PALETTE[6],
        "muted": "#8A949C",
    }
)
"""The colour that each idea has in every picture."""

FILLS = (PALETTE[0], PALETTE[4], PALETTE[6], PALETTE[3], PALETTE[7], PALETTE[2])
"""Colours for areas, in an order that keeps the first few apart in greyscale."""

MARKS = {"minimax": ("*", 15), "bayes": ("o", 9), "rule": ("D", 8)}
"""The marker of each idea, and its size."""

MAX_MARKED = 25
"""A line through more states than this has no markers."""

_HIDDEN = 0.02
"""A marker hides another that is within this share of each axis."""

_DASHES = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)), (0, (8, 2)), (0, (2, 2)))


class SafeLayout(ConstrainedLayoutEngine):
    """The constrained layout, measured while axes of equal scales fill their cells.

    Otherwise it counts on the room beside such axes, takes that room away, and cuts labels off.
    """

    def execute(self, fig: Figure) -> Any:
        fixed = [ax for ax in fig.axes if ax.name != "3d" and ax.axison and ax.get_aspect() == 1]
        for ax in fixed:
            ax.set_aspect("auto")
        try:
            return super().execute(fig)
        finally:
            for ax in fixed:
                ax.set_aspect("equal")


def panels(count: int = 1, size: tuple[float, float] | None = None) -> Any:
    """The axes of a new pyplot figure in the pictures' style; a list of them if `count` > 1.

    Parameters
    ----------
    count : int
        How many, side by side.
    size : pair of numbers, optional
        The figure's width and height, in inches. By default it grows to hold its legends.

    Returns
    -------
    matplotlib Axes, or a list of them
    """
    import matplotlib.pyplot as plt

    count = read_count(count, "count", least=1)
    figure = plt.figure(figsize=size or row_size(count), layout=SafeLayout())
    if size is None:
        make_elastic(figure)
    return row_of_axes(figure, count)


def axes_or_new(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """The given axes, or those of a new figure of at least this size."""
    if ax is None:
        ax = panels(size=size)
        make_elastic(ax.figure)
    return ax


def row_size(count: int) -> tuple[float, float]:
    """The inches that suit so many panels side by side."""
    return (6.8, 4.2) if count == 1 else (min(4.6 * count, 11.0), 4.8)


def row_of_axes(figure: Figure, count: int) -> Any:
    """Panels side by side, without their top and right frames."""
    axes = [figure.add_subplot(1, count, i + 1) for i in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.xaxis.set_major_locator(RoomyLocator())
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_formatter(WholeNumbers())
            # Only defaults give way to the ticks of categories and dates.
            axis.isDefault_majloc = axis.isDefault_majfmt = True
    return axes if count > 1 else axes[0]


def mark(ax: Axes, point: Any, idea: str, label: str) -> None:
    """The marker of one of the ideas "minimax", "bayes" and "rule"."""
    marker, size = MARKS[idea]
    ax.plot(
        *np.atleast_2d(point).T,
        linestyle="none",
        marker=marker,
        markersize=size,
        color=COLOURS[idea],
        markeredgecolor="white",
        markeredgewidth=0.8,
        zorder=6,
        label=label,
        gid=idea,
        clip_on=False,
        in_layout=False,
    )


def uncover_marks(ax: Any) -> None:
    """Enlarge each marker that a later one would hide. The limits must be set first."""
    is_solid = ax.name == "3d"
    spans = np.ptp([getattr(ax, f"get_{axis}lim")() for axis in "xyz"[: 2 + is_solid]], axis=1)
    lines = [line for line in ax.lines if line.get_gid() in MARKS]
    places = [np.transpose(line.get_data_3d() if is_solid else line.get_data()) for line in lines]
    for i, j in combinations(range(len(lines)), 2):
        if len(places[i]) == 1 and (abs(places[j] - places[i]) < _HIDDEN * spans).all(axis=1).any():
            lines[i].set_markersize(MARKS[lines[i].get_gid()][1] + 9)


def tint(colour: str, strength: float) -> tuple[float, float, float]:
    """The colour mixed with white."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return red, green, blue


def series(index: int) -> dict[str, Any]:
    """The colour and the dashes of one of several lines, which then differ in greyscale too."""
    # Yellow is too pale for a line.
    return {"color": PALETTE[index % 7], "linestyle": _DASHES[index % len(_DASHES)]}
