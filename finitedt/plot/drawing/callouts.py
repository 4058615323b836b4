"""Short labels beside points, placed afresh each time that the picture is drawn.

The places depend on the figure's size, on the limits, on what the user adds and on the angle of a
3-D view, and none of those is final before then. Each label in turn takes the cheapest of some
places around its point: the greedy method for labelling points on a map.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.transforms import IdentityTransform
from mpl_toolkits.mplot3d.proj3d import proj_transform

from ...model.arithmetic.numbers import Array
from .style import COLOURS

_GAPS = np.array([4.5, 8, 15, 24, 36])
"""The distances between a point and the edge of its label, in points."""

_LEADER = 10
"""A label farther than this is joined to its point by a line."""

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])

_CROSSING = 14
"""Lying on a line costs a label as much as being so many points farther away."""

_MAX_SAMPLES = 400
_BACKING = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}


class Callouts(Artist):
    """Labels that keep clear of each other, of markers and, where they can, of lines."""

    zorder = 4.5

    def __init__(
        self,
        ax: Any,
        points: Array,
        labels: Sequence[str],
        *,
        away: Array | None = None,
        cells: Sequence[Array] | None = None,
        colours: Sequence[str] | None = None,
    ) -> None:
        """Add the labels to `ax`.

        They prefer the side of their points that faces `away` from a place. A label with a convex
        cell goes right on its point, if the cell has room.
        """
        super().__init__()
        self._points = points
        self._away = points.mean(axis=0) if away is None else away
        self._cells = cells
        self._labels = [
            ax.annotate(
                label,
                point[:2],
                (0, 0),
                textcoords="offset points",
                ha="center",
                va="center_baseline",
                fontsize="small",
                color=colour,
                bbox=_BACKING if ax.name == "3d" else None,
                annotation_clip=False,
                in_layout=False,
                zorder=8,
                gid="number",
            )
            for point, label, colour in zip(
                points, labels, colours or [COLOURS["ink"]] * len(labels)
            )
        ]
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        if not self.get_visible():
            return
        scale = renderer.points_to_pixels(1)
        flat = _flattened(ax, self._points)
        anchors = ax.transData.transform(flat) / scale
        centre = ax.transData.transform(_flattened(ax, self._away[None]))[0] / scale
        page = ax.bbox.get_points() / scale
        taken, lines = _obstacles(ax, scale)
        writing = _writing(ax, renderer, scale)
        for i, (label, anchor) in enumerate(zip(self._labels, anchors)):
            half = label.get_fontsize() * np.array([0.33 * len(label.get_text()) + 0.1, 0.48])
            offset = None
            if (page[0] - 1 <= anchor).all() and (anchor <= page[1] + 1).all():
                offset = self._inside(i, anchor, half, taken, scale)
                if offset is None:
                    boxes = np.vstack([taken, writing])
                    offset = self._beside(anchor, half, anchor - centre, page, boxes, lines)
            label.set_visible(offset is not None)
            if offset is None:
                continue
            label.xy = tuple(flat[i])
            label.xyann = tuple(offset)
            taken = np.vstack([taken, np.r_[anchor + offset, half + 1]])
            gap = np.hypot(*np.maximum(abs(offset) - half, 0))
            if gap > _LEADER or (self._cells is not None and offset.any()):
                end = anchor + offset * (1 - (half / np.maximum(abs(offset), 1e-9)).min())
                _draw_leader(renderer, np.array([anchor, end]) * scale)
                lines = np.vstack([lines, np.linspace(anchor, end, 12)])

    def _inside(
        self, i: int, anchor: Array, half: Array, taken: Array, scale: float
    ) -> Array | None:
        """No offset, if the label fits on its point within its cell."""
        if self._cells is None or _collides(anchor[None], half, taken)[0]:
            return None
        ax: Any = self.axes
        corners = ax.transData.transform(self._cells[i]) / scale - anchor
        sides = np.roll(corners, -1, axis=0) - corners
        heights = abs(corners[:, 0] * sides[:, 1] - corners[:, 1] * sides[:, 0])
        return np.zeros(2) if (heights >= abs(sides[:, ::-1]) @ half).all() else None

    def _beside(
        self, anchor: Array, half: Array, outward: Array, page: Array, taken: Array, lines: Array
    ) -> Array | None:
        """The cheapest offset at which the label covers nothing and is on the axes."""
        reach = (half / np.maximum(abs(_DIRECTIONS), 1e-9)).min(axis=1)
        offsets = ((_GAPS[:, None] + reach)[:, :, None] * _DIRECTIONS).reshape(-1, 2)
        places = anchor + offsets
        turn = 1 - _DIRECTIONS @ outward / (np.hypot(*outward) or 1)
        costs = (_GAPS[:, None] + 2 * turn).ravel()
        near = lines[(abs(lines - anchor) < _GAPS[-1] + 2 * half + 3).all(axis=1)]
        costs += _CROSSING * _collides(places, half + 1.5, np.c_[near, 0 * near])
        is_off = ((places - half < page[0]) | (places + half > page[1])).any(axis=1)
        costs[is_off | _collides(places, half, taken)] = np.inf
        return offsets[costs.argmin()] if np.isfinite(costs).any() else None


def _flattened(ax: Any, points: Array) -> Array:
    """Points in the coordinates of `ax.transData`."""
    return np.column_stack(proj_transform(*points.T, ax.M)[:2]) if ax.name == "3d" else points


def _collides(places: Array, half: Array, boxes: Array) -> Array:
    """Whether a label at each place meets any of `boxes[box, (x, y, half width, half height)]`."""
    apart = abs(places[:, None] - boxes[:, :2]) >= half + boxes[:, 2:]
    return np.asarray(np.any(~np.any(apart, axis=2), axis=1))


def _obstacles(ax: Any, scale: float) -> tuple[Array, Array]:
    """The boxes of the markers, and points along the lines, all in points."""
    boxes = [np.empty((0, 4))]
    lines = [np.empty((0, 2))]
    for line in ax.lines:
        is_solid = hasattr(line, "get_data_3d")
        data = np.transpose(line.get_data_3d()) if is_solid else line.get_xydata()
        if not len(data):
            continue
        places = line.get_transform().transform(_flattened(ax, data) if is_solid else data) / scale
        places = places[np.isfinite(places).all(axis=1)]
        if line.get_marker() not in ("", "None") and len(places) <= _MAX_SAMPLES:
            boxes.append(np.c_[places, np.full(places.shape, 0.42 * line.get_markersize())])
        if line.get_linestyle() != "None" and len(places):
            lines.append(_along(places))
    for patch in ax.patches if ax.name != "3d" else ():
        lines.append(_along(patch.get_transform().transform(patch.get_path().vertices) / scale))
    return np.vstack(boxes), np.vstack(lines)


def _writing(ax: Any, renderer: Any, scale: float) -> Array:
    """The boxes of the other text. Slanted text is covered by small boxes along its diagonal."""
    boxes = [np.empty((0, 4))]
    for label in ax.texts if ax.name != "3d" else ():
        if label.get_gid() == "number" or not label.get_text():
            continue
        corners = label.get_window_extent(renderer).get_points() / scale
        if label.get_rotation() % 90 == 0:
            boxes.append(np.r_[corners.mean(axis=0), np.ptp(corners, axis=0) / 2][None])
            continue
        if label.get_rotation() % 180 > 90:
            corners[:, 1] = corners[::-1, 1]
        middles = _along(corners)
        boxes.append(np.c_[middles, np.full(middles.shape, 5 + 5 * label.get_text().count("\n"))])
    return np.vstack(boxes)


def _along(corners: Array) -> Array:
    """Evenly spaced points on a path."""
    lengths = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    steps = np.linspace(0, lengths[-1], int(min(lengths[-1] / 3 + 2, _MAX_SAMPLES)))
    return np.column_stack([np.interp(steps, lengths, side) for side in corners.T])


def _draw_leader(renderer: Any, ends: Array) -> None:
    look: dict[str, Any] = {"color": COLOURS["ink"], "linewidth": 0.5}
    Line2D(ends[:, 0], ends[:, 1], transform=IdentityTransform(), **look).draw(renderer)
