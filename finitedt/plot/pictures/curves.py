"""The ROC curve."""

import numpy as np
from matplotlib.axes import Axes

from ...geometry import ratios
from ...model.arithmetic.numbers import floats
from ...model.reading.cells import read_probability
from ...typing import Label, NumberLike, TableLike
from ..drawing.labels import number, phrases, text
from ..drawing.legends import legend
from ..drawing.style import COLOURS, axes_or_new, mark

_MAX_MARKED = 40


def roc(
    experiment: TableLike | ratios.Roc,
    null: Label | None = None,
    alternative: Label | None = None,
    *,
    alpha: NumberLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Power against size: the best tests on the curve, and all the others shaded below it.

    Parameters
    ----------
    experiment : Experiment, table or Roc
        A likelihood, to go with `null` and `alternative`; or the result of `fdt.roc`.
    null : state, optional
        The state under the null hypothesis.
    alternative : state, optional
        The state under the alternative.
    alpha : number from 0 to 1, optional
        Marks the most powerful test of this level.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if isinstance(experiment, ratios.Roc) and null is None and alternative is None:
        curve = experiment
    elif isinstance(experiment, ratios.Roc) or null is None or alternative is None:
        raise ValueError("expected an experiment, a null and an alternative, or a Roc alone")
    else:
        curve = ratios.roc(experiment, null, alternative)
    level = None if alpha is None else read_probability(alpha, "alpha", curve.corners)
    corners = floats(curve.corners)
    ax = axes_or_new(ax, (6.8, 4.4))
    # Swapping a test's two actions turns its point about the centre.
    ax.fill(
        *np.vstack([corners, 1 - corners]).T, color=COLOURS["set"], label="all tests", gid="set"
    )
    ax.plot([0, 1], [0, 1], ":", color=COLOURS["muted"], label="ignoring the data", gid="chance")
    ax.plot(
        *corners.T,
        color=COLOURS["frontier"],
        linewidth=2,
        markersize=5,
        clip_on=False,
        marker="o" if len(corners) <= _MAX_MARKED else "",
        gid="roc",
        label=f"most powerful, area {number(curve.area)}",
    )
    if level is not None:
        power = curve.power_at(level)
        x, y = float(level), float(power)
        ax.plot([x, x, 0], [0, y, y], "--", color=COLOURS["rule"], linewidth=1)
        mark(ax, [x, y], "rule", f"level {number(level)}, power {number(power)}")
    null_name, alternative_name = phrases([curve.null, curve.alternative])
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        aspect="equal",
        xlabel=text(f"size: chance of rejecting in {null_name}", 46),
        ylabel=text(f"power in {alternative_name}", 46),
    )
    legend(ax)
    return ax
