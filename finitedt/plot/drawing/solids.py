"""The risk set of three states, in 3-D."""

from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from ...model.arithmetic.numbers import Array
from ...model.problem import Problem
from . import shapes
from .marks import Mark
from .style import COLOURS, mark, tint
from .ticks import InnerLocator, WholeNumbers

_LIGHT = np.array([0.25, 0.45, 0.86])

_LINE = 10
"""The height of a line of an axis's label, in points."""

_VIEW = {"elev": 16.0, "azim": -125.0}
_PAYOFF_VIEW = {"elev": 22.0, "azim": 40.0}


def draw_solid(flat: Axes, problem: Problem, shown: list[Mark], whole: str, lower: str) -> Axes:
    """Draw the set from the side where its frontier is. `whole` and `lower` name the two."""
    words = problem.wording
    solid = shapes.solid(problem)
    faces = [words.signed(face) for face in solid.faces]
    admissible = [words.signed(face) for face in solid.admissible]
    ax = _in_three_dimensions(flat, _PAYOFF_VIEW if words.is_payoff else _VIEW)
    corners = [item.corner[None] for item in shown if item.corner is not None]
    box = shapes.frame(np.concatenate([*faces, *corners]), margin=0.06)
    width = 0 if solid.is_sampled else 0.6
    _faces(ax, faces, to_rgba(COLOURS["set"], 0.4), COLOURS["muted"], width, "set")
    shades = [_shade(face / (box[1] - box[0])) for face in admissible]
    has_edges = not solid.is_sampled or len(admissible) <= shapes.MAX_LINES
    _faces(ax, admissible, shades, COLOURS["frontier"], 1.2 * has_edges, "frontier")
    ax.plot([], [], "s", color=COLOURS["set"], markersize=10, label=whole)
    ax.plot([], [], "s", color=tint(COLOURS["frontier"], 0.6), markersize=10, label=lower)
    for face in admissible:
        if len(face) < 3:
            ax.plot(*face.T, "o-" if len(face) == 1 else "-", color=COLOURS["frontier"], lw=3)
    if len(risks := shapes.few_rules(problem)[1]):
        ax.plot(
            *words.signed(risks).T,
            "o",
            markersize=4,
            markerfacecolor="white",
            color=COLOURS["ink"],
            zorder=5,
            label="deterministic rules",
            gid="rules",
        )
    for item in shown:
        draw_solid_mark(ax, item, box)
    ax.set(xlim=box[:, 0], ylim=box[:, 1], zlim=box[:, 2])
    return ax  # type: ignore[no-any-return]


def _in_three_dimensions(ax: Any, view: dict[str, float]) -> Any:
    if ax.name != "3d":
        if ax.has_data() or ax.get_subplotspec() is None:
            raise ValueError("ax is flat, but three states need projection='3d'; or pass states=")
        figure, place = ax.figure, ax.get_subplotspec()
        ax.remove()
        with rc_context({"grid.color": "#E1E4E7", "grid.linewidth": 0.5}):
            ax = figure.add_subplot(place, projection="3d", **view)
        ax.tick_params(labelsize="small", pad=1)
        for axis in ax.xaxis, ax.yaxis, ax.zaxis:
            axis.set_pane_color("#F7F8F9")
            axis.set_major_locator(InnerLocator(nbins=5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(WholeNumbers())
            axis.label.set_size("small")
        ax.zaxis.set_rotate_label(False)
        ax.zaxis.label.set_rotation(90)
    ax.computed_zorder = False
    return ax


def make_room_for_labels(ax: Any) -> None:
    """Move each axis's label clear of its ticks, and keep a margin for the labels.

    Matplotlib does neither on 3-D axes.
    """
    for axis in ax.xaxis, ax.yaxis, ax.zaxis:
        ticks = axis.get_major_formatter().format_ticks(axis.get_major_locator()())
        width = max(map(len, ticks))
        lines = axis.get_label_text().count("\n")
        is_upright = axis is ax.zaxis
        axis.set_tick_params(pad=width * (1.3 if is_upright else 0.6) - 1)
        axis.labelpad = width * (3.4 if is_upright else 1.9) + 4 * lines - 3
    widest = max(axis.labelpad for axis in (ax.xaxis, ax.yaxis, ax.zaxis))
    ax.set_box_aspect((1, 1, 0.9), zoom=np.clip(1 - widest / 230, 0.75, 0.95))
    left = 1.5 * ax.zaxis.labelpad + _LINE * ax.get_zlabel().count("\n")
    below = 8 + _LINE * max(ax.get_xlabel().count("\n"), ax.get_ylabel().count("\n"))
    for place, offset in [((0, 0.5), (-left, 0)), ((0.5, 0), (0, -below))]:
        ax.annotate(" ", place, offset, xycoords="axes fraction", textcoords="offset points")


def _faces(ax: Any, faces: list[Array], fill: Any, edge: str, width: float, name: str) -> None:
    # Matplotlib leaves a side undrawn on polygons with fewer corners than the rest.
    most = max(map(len, faces))
    faces = [np.pad(face, ((0, most - len(face)), (0, 0)), mode="edge") for face in faces]
    drawn = Poly3DCollection(faces, facecolors=fill, edgecolors=edge, linewidths=width, gid=name)
    drawn.set_in_layout(False)
    ax.add_collection(drawn, autolim=False)


def _shade(face: Array) -> tuple[float, ...]:
    """A tint by the face's slope, so that neighbours differ."""
    normal = np.cross(face[len(face) // 3] - face[0], face[-1] - face[0])
    facing = abs(normal @ _LIGHT) / (np.linalg.norm(normal) or 1)
    return (*tint(COLOURS["frontier"], 0.2 + 0.55 * facing**2), 0.85)


def draw_solid_mark(ax: Any, item: Mark, box: Array) -> None:
    """A mark on the risk set of three states, whose limits are `box[(low, high), axis]`."""
    colour = COLOURS[item.idea]
    if item.prior is not None:
        plane = shapes.slice_of_box(box, item.prior, item.prior @ item.points[0])
        _faces(ax, [plane], to_rgba(colour, 0.13), colour, 1, "support")
        ax.plot([], [], color=colour, linewidth=1, label=item.region_label)
    if len(item.points) > 1:
        _faces(ax, [item.points], to_rgba(colour, 0.6), colour, 3, "face")
    mark(ax, item.points, item.idea, item.label)
    if item.corner is not None:
        feet = np.where(np.eye(3, dtype=bool), box[int(item.is_payoff)], item.corner)
        edges = np.array([point for foot in feet for point in (item.corner, foot)])
        ax.plot(
            *edges.T,
            color=colour,
            linewidth=1.2,
            linestyle=item.linestyle,
            zorder=5,
            label=item.region_label,
            gid=f"{item.idea} quadrant",
        )
