"""Two ways to render an explorer's frames: whole, or over a background that is drawn once."""

import io
from collections.abc import Callable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from ..drawing.style import SafeLayout, row_of_axes

Draw = Callable[..., object]

DPI = 90


class Redrawn:
    """Each frame is a new figure."""

    figure: Figure

    def __init__(self, draw: Draw, panels: int, size: tuple[float, float]) -> None:
        self._draw, self._panels, self._size = draw, panels, size
        self._places: list[Bbox] = []

    def frame(self, values: dict[str, Any]) -> bytes:
        """A PNG. Layout is slow and makes axes jump, so the last one is kept while it fits."""
        figure = self._drawn(values)
        if len(self._places) == len(figure.axes):
            figure.set_layout_engine("none")
            for ax, place in zip(figure.axes, self._places):
                ax.set_position(place)
            figure.canvas.draw()
            if not fits(figure):
                figure, self._places = self._drawn(values), []
        if len(self._places) != len(figure.axes):
            figure.canvas.draw()
            self._places = [ax.get_position(original=True) for ax in figure.axes]
        self.figure = figure
        return encoded(figure)

    def _drawn(self, values: dict[str, Any]) -> Figure:
        figure = _blank(self._size)
        self._draw(row_of_axes(figure, self._panels), **values)
        return figure


class Layered:
    """Each frame paints what `draw` adds, and the titles, over a copy of the background."""

    def __init__(
        self, draw: Draw, background: Draw, panels: int, size: tuple[float, float]
    ) -> None:
        self._draw, self.figure = draw, _blank(size)
        background(row_of_axes(self.figure, panels))
        # A 3-D picture replaces its axes, which moves them to the end of the figure's list.
        self._axes = sorted(self.figure.axes, key=lambda ax: ax.get_position().x0)[:panels]
        self._views = [_view(ax) for ax in self._axes]
        self._still = {artist for ax in self._axes for artist in ax.get_children()}
        self._titles = [ax.get_title() for ax in self._axes]
        self._pixels: Any = None

    def frame(self, values: dict[str, Any]) -> bytes:
        """A PNG."""
        for ax, title in zip(self._axes, self._titles):
            ax.title.set_text(title)
            ax.set_prop_cycle(None)
            # A colour bar must go before the image that it explains.
            for artist in reversed(self._added(ax)):
                artist.remove()
        self._draw(self._axes if len(self._axes) > 1 else self._axes[0], **values)
        for ax, view in zip(self._axes, self._views):
            ax.set(**view)
        if self._pixels is not None:
            self._paint()
        if self._pixels is None or not fits(self.figure, self._moving_text()):
            self._lay_out()
            self._paint()
        return encoded(self.figure)

    def _added(self, ax: Axes) -> list[Artist]:
        return [artist for artist in ax.get_children() if artist not in self._still]

    def _moving_text(self) -> list[Any]:
        legends = (ax.get_legend() for ax in self._axes)
        return [part for part in legends if part is not None and part not in self._still]

    def _lay_out(self) -> None:
        """Make room for the whole frame, and keep the pixels of the part that stays."""
        canvas: Any = self.figure.canvas
        self.figure.set_layout_engine(SafeLayout())
        canvas.draw()
        self.figure.set_layout_engine("none")
        moving = [artist for ax in self._axes for artist in self._added(ax)]
        titles = [ax.get_title() for ax in self._axes]
        for artist in moving:
            artist.set_visible(False)
        for ax in self._axes:
            ax.title.set_text("")
        canvas.draw()
        self._pixels = canvas.copy_from_bbox(self.figure.bbox)
        for artist in moving:
            artist.set_visible(True)
        for ax, title in zip(self._axes, titles):
            ax.title.set_text(title)
        self.figure.set_layout_engine(SafeLayout())

    def _paint(self) -> None:
        self.figure.canvas.restore_region(self._pixels)  # type: ignore[attr-defined]
        for ax in self._axes:
            for artist in sorted([*self._added(ax), ax.title], key=Artist.get_zorder):
                if hasattr(artist, "do_3d_projection"):
                    artist.do_3d_projection()
                ax.draw_artist(artist)


def _view(ax: Any) -> dict[str, Any]:
    if ax.name == "3d":
        return {"xlim": ax.get_xlim(), "ylim": ax.get_ylim(), "zlim": ax.get_zlim()}
    return {"xlim": ax.get_xlim(), "ylim": ax.get_ylim(), "aspect": ax.get_aspect()}


def _blank(size: tuple[float, float]) -> Figure:
    figure = Figure(figsize=size, dpi=DPI, layout=SafeLayout(), facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def fits(figure: Figure, parts: list[Any] | None = None) -> bool:
    """Whether the parts, by default all legends, titles and axis labels, are inside the figure."""
    if parts is None:
        parts = []
        for ax in figure.axes:
            labels = [ax.xaxis.label, ax.yaxis.label] if ax.axison else []
            parts += [text for text in (ax.title, *labels) if text.get_text()]
            parts += filter(None, [ax.get_legend()])
    page = figure.bbox.padded(1)
    boxes = (part.get_window_extent() for part in parts)
    return all(page.contains(*box.p0) and page.contains(*box.p1) for box in boxes)


def encoded(figure: Figure) -> bytes:
    """A PNG with a palette, which is much smaller and quicker to write."""
    canvas: Any = figure.canvas
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image = image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # Quantising averages the page's white with its near neighbours.
    palette: Any = image.getpalette()
    page: Any = image.getpixel((0, 0))
    palette[3 * page : 3 * page + 3] = 255, 255, 255
    image.putpalette(palette)
    file = io.BytesIO()
    image.save(file, "png")
    return file.getvalue()
