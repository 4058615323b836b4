"""The expected score of each report."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...information.scoring import Properness, properness
from ...model.arithmetic.numbers import Array, expectation, floats, like, sign
from ...model.labels import quote
from ...model.reading.cells import read_probability
from ...model.reading.tables import one_each
from ...typing import GridLike, LabelsLike, ScoreLike
from ..drawing.labels import number
from ..drawing.legends import legend
from ..drawing.style import COLOURS, panels, series


def expected_score(
    loss: ScoreLike | Properness,
    beliefs: LabelsLike | None = None,
    *,
    held: GridLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The expected loss against the reported chance of outcome 1, for a few beliefs.

    There must be two outcomes. Each curve has a ring at the honest report and a dot at the best.

    Parameters
    ----------
    loss : function, table or Properness
        As for `properness`, or its result.
    beliefs : sequence of numbers, optional
        As for `properness`.
    held : sequence of numbers, optional
        The beliefs that get a curve.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if isinstance(loss, Properness) and beliefs is not None:
        raise ValueError("a Properness has its beliefs already; choose among them with held=")
    score = loss if isinstance(loss, Properness) else properness(loss, beliefs)
    if len(score.loss) != 2:
        raise ValueError(f"expected_score draws two outcomes, but there are {len(score.loss)}")
    reports, order = np.unique(score.beliefs[:, 1], return_index=True)
    chosen = _places(reports, held)
    curves = expectation(score.beliefs[order[chosen]], score.loss[:, order])
    ax = panels() if ax is None else ax
    for i, (place, curve) in enumerate(zip(chosen, curves)):
        colour = series(i)["color"]
        best = _best(curve, place)
        points = np.column_stack([floats(reports), floats(curve)])
        ax.plot(*points.T, label=f"belief {number(reports[place])}", gid="score", **series(i))
        ax.plot(*points[place], "o", color=colour, fillstyle="none", markersize=11, gid="honest")
        ax.plot(*points[best], "o", color=colour, markersize=5, gid="best")
    ink = COLOURS["ink"]
    ax.plot([], [], "o", color=ink, fillstyle="none", markersize=11, label="honest report")
    ax.plot([], [], "o", color=ink, markersize=5, label="best report")
    ax.set(xlim=(-0.03, 1.03), xlabel="reported probability", ylabel="expected loss")
    legend(ax)
    return ax


def _places(reports: Array, held: Any) -> list[int]:
    """Where the beliefs to draw stand among the reports."""
    if held is None:
        return sorted({round(share * (len(reports) - 1)) for share in (0.2, 0.5, 0.7)})
    places = []
    for belief in one_each(held, (0,)):
        chance = like(read_probability(belief, "held", reports), reports)
        matches = np.flatnonzero(sign(reports - chance, reports + chance) == 0)
        if not len(matches):
            raise ValueError(f"held has {quote(belief)}, which is not among the beliefs")
        places.append(int(matches[0]))
    if not places:
        raise ValueError("held is empty; it needs at least one belief")
    return places


def _best(curve: Array, honest: int) -> int:
    """The best report: the honest one unless another beats it."""
    best = int(curve.argmin())
    if curve[honest] == np.inf:
        return honest if curve[best] == np.inf else best
    return best if sign(curve[[honest]] - curve[best], abs(curve[[best]]))[0] > 0 else honest
