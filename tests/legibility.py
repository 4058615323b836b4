"""What a reader would see wrong in a figure's text, found from the text as it is drawn."""

import itertools
import re
from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D


def drawn_text(figure):
    """Each line of text that the renderer is given, with its outline in pixels."""
    found = []

    def record(renderer, gc, x, y, line, font, angle, ismath=False, mtext=None):
        width, height, descent = renderer.get_text_width_height_descent(line, font, ismath)
        box = Path.unit_rectangle().vertices * [width - 1, height - 2] + [0.5, 1 - descent]
        place = Affine2D().rotate_deg(angle).translate(x, renderer.height - y)
        if line.strip():
            found.append((line, Path(place.transform(box))))

    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    with mock.patch.object(RendererAgg, "draw_text", record):
        figure.draw(RendererAgg(*np.ceil(figure.bbox.size).astype(int), figure.dpi))
    return found


def faults(figure):
    """Text that is cut off or overlaps other text, and fractions."""
    lines = drawn_text(figure)
    page = figure.bbox.padded(1)
    found = [
        f"cut off: {line}"
        for line, box in lines
        if not all(page.contains(*corner) for corner in box.vertices)
    ]
    found += [f"fraction: {line}" for line, _ in lines if re.search(r"\d/\d", line)]
    for (first, one), (second, other) in itertools.combinations(lines, 2):
        if one.intersects_path(other):
            found.append(f"overlap: {first} and {second}")
    return found
