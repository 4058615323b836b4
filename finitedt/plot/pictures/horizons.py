"""The risk set of a problem in stages, growing with the horizon."""

from collections.abc import Iterable

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ...model.labels import listing, quote
from ...model.reading.cells import read_count
from ...model.report import counted
from ...model.sequential.problem import SequentialProblem
from ...typing import LabelsLike
from ..drawing import shapes
from ..drawing.legends import legend
from ..drawing.style import panels, series, tint
from .risk_sets import label_states

_MOST_HORIZONS = 6


def risk_set_by_horizon(
    problem: SequentialProblem,
    horizons: Iterable[int] | None = None,
    *,
    states: LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The risk sets of two states when at most so many draws are allowed, each inside the next.

    The view is of the admissible frontiers, which are drawn in bold.

    Parameters
    ----------
    problem : SequentialProblem
        The problem with the longest horizon.
    horizons : sequence of int, optional
        Each is one of the problem's looks. By default up to six, from the first to the last.
    states : sequence of two states, optional
        By default the first and the last. With more states, the picture is a projection.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if not isinstance(problem, SequentialProblem):
        raise ValueError(f"problem is {quote(problem)}; expected a SequentialProblem")
    rows = shapes.chosen_states(problem.problem, states)
    if len(rows) == 1 or (states is not None and len(rows) != 2):
        raise ValueError(f"risk_set_by_horizon draws two states, not {len(rows)}")
    rows = [rows[0], rows[-1]]
    chosen = _read_horizons(horizons, problem.looks)
    ax = panels() if ax is None else ax
    colours = colormaps["viridis"](np.linspace(0.8, 0.05, len(chosen)))
    signed = problem.wording.signed
    boundaries = []
    for order, (horizon, colour) in enumerate(zip(chosen, colours)):
        seen = shapes.stand_in(problem._rounded(horizon), *rows)
        boundaries.append(signed(shapes.lower_boundary(seen)))
        shade = tint(colour, 0.16)
        outline = signed(shapes.outline(seen))
        ax.fill(*outline.T, color=shade, zorder=1 - order / len(chosen), gid="set")
        ax.plot(
            *boundaries[-1].T,
            color=colour,
            linewidth=2,
            linestyle=series(len(chosen) - 1 - order)["linestyle"],
            marker="o" if len(boundaries[-1]) == 1 else "",
            label=f"at most {counted(horizon, 'draw')}",
            gid="frontier",
        )
    box = shapes.frame(np.concatenate(boundaries))
    ax.set(xlim=box[:, 0], ylim=box[:, 1])
    label_states(ax, problem, rows)
    legend(ax)
    return ax


def _read_horizons(horizons: Iterable[int] | None, looks: tuple[int, ...]) -> list[int]:
    if horizons is None:
        if len(looks) <= _MOST_HORIZONS:
            return list(looks)
        # The first draws add the most, so the steps grow.
        steps = np.geomspace(1, len(looks), _MOST_HORIZONS).round().astype(int)
        return [looks[step - 1] for step in np.unique(steps)]
    chosen = sorted({read_count(h, "a horizon") for h in horizons}) if np.iterable(horizons) else []
    if not chosen or not set(chosen) <= set(looks):
        raise ValueError(
            f"horizons is {quote(horizons)}; expected some of the looks, {listing(looks)}"
        )
    return chosen
