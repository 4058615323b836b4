"""Legends that keep clear of the data, and figures that grow to hold them."""

import textwrap
from typing import Any
from weakref import WeakKeyDictionary

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

KEY, HEADING = "key", "heading"
"""The `gid` of an entry that says which rule a vertex is, and of the entry above those."""

_ELASTIC: WeakKeyDictionary[Any, tuple[float, ...]] = WeakKeyDictionary()
"""Figures whose size nobody chose, each with the size that it was last given here."""

_PANEL = (5.0, 3.7)
"""The inches across and up that a panel keeps, with its labels, however large its legend."""

_CHARACTER = 0.066
"""The width of a character in a legend, in inches."""

_GAP = " " * 5

_MAX_UNDER = 0.5
"""The share of a figure's height that a key and its legend may take from the panel above."""


def make_elastic(figure: Any) -> None:
    """Let legends resize the figure, until its user does."""
    _ELASTIC[figure] = tuple(figure.get_size_inches())


def _is_elastic(figure: Any) -> bool:
    return figure in _ELASTIC and _ELASTIC[figure] == tuple(figure.get_size_inches())


def legend(ax: Axes) -> None:
    """A legend clear of the data: beside a lone panel, and under one of several.

    A figure with no layout engine makes no room under its panels. If it has several, the legend
    goes inside the axes, and leaves out the key to the vertices. So does a legend that would be
    too tall for a figure of your own size.

    Parameters
    ----------
    ax : matplotlib Axes
        The axes whose labelled marks are listed.
    """
    figure: Any = ax.figure
    panels = [other for other in figure.axes if other.get_label() != "<colorbar>"]
    handles: list[Any] = ax.get_legend_handles_labels()[0]
    # A heading over lines that need their samples stays among them.
    in_key = (KEY, HEADING) if KEY in map(_role, handles) else ()
    key = [handle for handle in handles if _role(handle) in in_key]
    marks = [handle for handle in handles if _role(handle) not in in_key]
    has_layout = figure.get_layout_engine() is not None
    if not handles:
        return
    if len(panels) == 1 and (has_layout or (key and ax.get_subplotspec() is not None)):
        _beside(ax, marks, key)
    elif has_layout:
        _under(ax, marks, [] if _is_elsewhere(key, ax, panels) else key)
    elif marks:
        _draw(ax, marks, edgecolor="none")


def _role(handle: Any) -> str | None:
    """The `gid` of a legend's handle. A group of bars has none."""
    return handle.get_gid() if isinstance(handle, Artist) else None


def _draw(ax: Axes, handles: list[Any], **look: Any) -> Any:
    drawn = ax.legend(handles=handles, fontsize="small", **look)
    for handle, entry in zip(handles, drawn.get_texts()):
        if _role(handle) == HEADING:
            entry.set_fontweight("bold")
    return drawn


def _is_elsewhere(key: list[Any], ax: Axes, panels: list[Axes]) -> bool:
    """Whether another panel shows all of this key."""
    own = {handle.get_label() for handle in key}
    for other in panels:
        theirs = other.get_legend()
        is_shown = other is not ax and theirs is not None and theirs.get_title().get_text()
        if is_shown and own <= set(other.get_legend_handles_labels()[1]):
            return True
    return False


def _one_line(handle: Any) -> str:
    return str(handle.get_label().replace("\n", " "))


def _running(key: list[Any], width: int) -> str:
    """The key as running text, which takes much less height than a list."""
    lines: list[str] = []
    for i, handle in enumerate(key):
        entry = _one_line(handle)
        if i > 1 and len(lines[-1] + _GAP + entry) <= width:
            lines[-1] += _GAP + entry
        else:
            lines += textwrap.wrap(entry, width)
    return "\n".join(lines)


def _beside(ax: Axes, marks: list[Any], key: list[Any]) -> None:
    figure: Any = ax.figure
    handles = marks + key
    # Axes of fixed shape must shrink away from the legend, or the layout misjudges its room.
    ax.set_anchor("E")
    beside = offset_copy(ax.transAxes, figure, x=20 if ax.name == "3d" else 6, units="points")
    lines = sum(1 + handle.get_label().count("\n") for handle in handles)
    drawn = _draw(
        ax,
        handles,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        bbox_transform=beside,
        frameon=False,
        labelspacing=0.8 if lines <= 10 else 0.45,
    )
    width, height = drawn.get_window_extent().size / figure.dpi
    if key and not _is_elastic(figure) and height > figure.bbox.height / figure.dpi - 0.5:
        _beside(ax, marks, [])
    elif figure.get_layout_engine() is None:
        # As a colour bar does, the legend takes its room from the axes.
        figure.subplots_adjust(right=max(0.4, 1 - (width + 0.4) / figure.get_figwidth()))
    elif _is_elastic(figure):
        height = max(figure.get_figheight(), height + 0.9)
        _resize(figure, _panel_width(ax, height) + width, height)


def _panel_width(ax: Axes, height: float) -> float:
    """The inches that a lone panel takes with its labels, in a figure of this height."""
    if ax.name == "3d":
        # The axes are a square as tall as the figure, with their labels outside it.
        return height + 0.9
    if ax.get_aspect() == 1 and ax.axison:
        return max(3.5, (height - 0.65) / ax.get_data_ratio()) + _width_of_labels(ax) + 0.3
    return _PANEL[0] + max(0, _width_of_labels(ax) - 0.7)


def _width_of_labels(ax: Axes) -> float:
    """The inches that the ticks and the label of the y-axis take."""
    box = ax.yaxis.get_tightbbox() if ax.axison else None
    return 0 if box is None else box.width / ax.figure.dpi + 0.1


def _under(ax: Axes, handles: list[Any], key: list[Any]) -> None:
    figure: Any = ax.figure
    ax.set_anchor("S")
    lines = [line for handle in handles for line in handle.get_label().split("\n")]
    widest = max(map(len, lines), default=0)
    place: Any = ax.get_subplotspec()
    inches = figure.bbox.width / figure.dpi / (place.get_geometry()[1] if place else 1)
    drop = _depth_of_labels(ax)
    drawn = _draw(
        ax,
        handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, figure, y=-drop, units="points"),
        frameon=False,
        ncols=2 if 2 * (widest * _CHARACTER + 0.4) <= inches else 1,
        columnspacing=1,
        title=_running(key, int((inches - 0.6) / _CHARACTER)),
        title_fontsize="small",
        alignment="left",
    )
    if _is_elastic(figure):
        height = _PANEL[1] + drawn.get_window_extent().height / figure.dpi + drop / 144
        _resize(figure, figure.get_figwidth(), max(figure.get_figheight(), height))
    elif key and drawn.get_window_extent().height > _MAX_UNDER * figure.bbox.height:
        _under(ax, handles, [])


def _depth_of_labels(ax: Axes) -> float:
    """The points that the ticks and the label of the x-axis take."""
    extra = 12 * ax.get_xlabel().count("\n")
    if ax.name == "3d":
        return 22 + extra
    if not ax.axison:
        return 4
    named = getattr(ax.xaxis.get_major_locator(), "locs", None) is not None
    ticks = ax.get_xticklabels() if named else []
    heights = [tick.get_window_extent().height * 72 / ax.figure.dpi for tick in ticks]
    return 24 + max([10, *heights]) + extra


def _resize(figure: Any, width: float, height: float) -> None:
    figure.set_size_inches(width, height)
    make_elastic(figure)
