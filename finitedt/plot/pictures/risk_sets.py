"""The picture of the risk set."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Polygon
from matplotlib.path import Path

from ...model.arithmetic.numbers import Array
from ...model.problem import Problem, require_problem
from ...model.sequential.problem import SequentialProblem
from ...results.minimax import Minimax
from ...typing import LabelsLike, PriorLike, RuleLike
from ..drawing import shapes
from ..drawing.labels import phrases, quantity, text
from ..drawing.legends import legend
from ..drawing.marks import Drawn, Mark, marks
from ..drawing.numbering import (
    bayes_vertices,
    key_to_vertices,
    keyed_rules,
    number_vertices,
    numbered,
    well_apart,
    worst_corner,
)
from ..drawing.solids import draw_solid, make_room_for_labels
from ..drawing.style import COLOURS, axes_or_new, mark, row_size, uncover_marks
from .profiles import draw_profiles

_SOLID_SIZE = (7.4, 4.9)


def risk_set(
    problem: Problem | SequentialProblem,
    *,
    prior: PriorLike | None = None,
    minimax: bool | Minimax | None = None,
    rule: RuleLike | None = None,
    states: LabelsLike | None = None,
    numbers: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The risk set, its admissible frontier and, when they are few, the deterministic rules.

    Three states are drawn in 3-D, on axes that take the place of empty flat ones. With more,
    each risk vector is a line across the states. Vertices have their numbers in `fdt.risk_set`
    and `fdt.frontier`. A problem of payoffs is drawn in payoffs.

    Parameters
    ----------
    problem : Problem or SequentialProblem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        Adds its supporting line and Bayes face.
    minimax : bool or Minimax, optional
        Adds the corner that first touches the set.
    rule : Rule, sequence, mapping or function, optional
        Adds the quadrant that would dominate it. For a problem in stages, a policy in any form.
    states : sequence of up to three states, optional
        Draws the projection on these. Its lower boundary need not be admissible.
    numbers : bool
        Whether to number the vertices, and to say in the legend which rule each is.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if not isinstance(problem, SequentialProblem):
        require_problem(problem, "risk_set")
        problem.require_bounded("risk_set")
    count = len(problem.states)
    rows = list(range(count)) if states is None else shapes.chosen_states(problem, states)
    shown = marks(problem, rows, prior, minimax, rule)
    if len(rows) > 3:
        ax = axes_or_new(ax, row_size(1))
        draw_profiles(ax, problem, shown, numbers)
    else:
        ax = _draw_set(ax, problem, rows, shown)
        uncover_marks(ax)
        if numbers and len(rows) == count:
            _number(ax, problem, rows, shown)
    legend(ax)
    return ax


def _draw_set(ax: Axes | None, problem: Drawn, rows: list[int], shown: list[Mark]) -> Axes:
    if isinstance(problem, SequentialProblem):
        seen = shapes.stand_in(problem, *rows)
    else:
        seen = shapes.projected(problem, rows)
    whole, lower = f"{problem.wording.risk} set", "admissible"
    ax = axes_or_new(ax, _SOLID_SIZE if len(rows) == 3 else row_size(1))
    if len(rows) < len(problem.states):
        whole, lower = f"projected {whole}", "best in these states"
    if len(rows) == 3:
        ax = draw_solid(ax, seen, shown, whole, lower)
    elif len(rows) == 2:
        _draw_polygon(ax, seen, shown, whole, lower)
    else:
        _draw_interval(ax, seen, shown, whole, lower)
    label_states(ax, problem, rows)
    if len(rows) == 3:
        make_room_for_labels(ax)
    return ax


def label_states(ax: Axes, problem: Drawn, rows: list[int]) -> None:
    """Name an axis after each state, and say so if they are only some of the states."""
    for axis, state in zip("xyz", phrases([problem.states[row] for row in rows])):
        words = f"{quantity(problem.wording)} in {state}"
        ax.set(**{f"{axis}label": text(words, 36 if len(rows) == 3 else 42)})
    if len(rows) < len(problem.states):
        title = f"Projection on {len(rows)} of the {len(problem.states)} states"
        ax.set_title(title, fontsize="medium")


def _number(ax: Axes, problem: Drawn, rows: list[int], shown: list[Mark]) -> None:
    vertices = numbered(problem, True)
    if vertices is None:
        return
    places = problem.wording.signed(vertices.risks[:, rows])
    away = places.mean(axis=0)
    if len(rows) == 1:
        places, away = _on_line(places), np.r_[away, -1]
    elif len(rows) == 2 and len(places) == vertices.admissible_count:
        away = worst_corner(places, problem.wording)
    priors = [item.bayes_for for item in shown if item.bayes_for is not None]
    ranked = well_apart(places, [bayes_vertices(vertices, prior) for prior in priors])
    rules = keyed_rules(problem, vertices, ranked)
    number_vertices(ax, vertices, places, away, list(rules))
    key_to_vertices(ax, vertices, rules)


def _draw_polygon(ax: Axes, problem: Problem, shown: list[Mark], whole: str, lower: str) -> None:
    signed = problem.wording.signed
    outline = signed(shapes.outline(problem))
    corners = [item.corner[None] for item in shown if item.corner is not None]
    box = shapes.frame(np.concatenate([outline, *corners]), margin=0.1)
    ax.fill(
        *outline.T,
        facecolor=COLOURS["set"],
        edgecolor=COLOURS["muted"],
        linewidth=1,
        label=whole,
        gid="set",
    )
    risks = signed(shapes.few_rules(problem)[1])
    _draw_rules(ax, risks, signed(shapes.lower_boundary(problem)), lower)
    for item in shown:
        draw_mark(ax, item, box)
    width, height = box[1] - box[0]
    ax.set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal" if 0.5 < width / height < 2 else "auto")
    ax.locator_params(nbins=7, steps=[1, 2, 5, 10])


def _draw_rules(ax: Axes, risks: Array, boundary: Array, lower: str) -> None:
    alone = (boundary == boundary[0]).all()
    ax.plot(
        *boundary.T,
        color=COLOURS["frontier"],
        linewidth=3,
        solid_capstyle="round",
        marker="o" if alone else "",
        markersize=11,
        label=lower,
        gid="frontier",
    )
    if len(risks):
        ax.plot(
            *risks.T,
            "o",
            markersize=5,
            markerfacecolor="white",
            color=COLOURS["ink"],
            zorder=5,
            label="deterministic rules",
            gid="rules",
        )


def draw_mark(ax: Axes, item: Mark, box: Array) -> None:
    """A mark on the risk set of two states, whose limits are `box[(low, high), axis]`."""
    colour = COLOURS[item.idea]
    if item.prior is not None:
        first, second = item.prior.tolist()
        ax.axline(
            tuple(item.points[0]),
            slope=-first / second if second else np.inf,
            color=colour,
            linewidth=1.4,
            label=item.region_label,
            gid="support",
        )
    if len(item.points) > 1:
        ax.plot(*item.points.T, color=colour, linewidth=5, zorder=4, gid="face")
    mark(ax, item.points, item.idea, item.label)
    if item.corner is None:
        return
    right, top = item.corner
    quadrant = _Quadrant(
        _rectangle(box[int(item.is_payoff)], item.corner),
        facecolor=to_rgba(colour, 0.12),
        edgecolor=colour,
        linewidth=1,
        linestyle=item.linestyle,
        label=item.region_label,
        gid=f"{item.idea} quadrant",
    )
    ax.add_artist(quadrant)
    if item.idea == "minimax":
        ax.axline((right, top), slope=1, ls=":", color=COLOURS["muted"], lw=1, gid="diagonal")


class _Quadrant(Polygon):
    """A rectangle whose first corner moves off its axes, whatever their limits become."""

    def get_path(self) -> Path:
        ax: Any = self.axes
        far, _, corner = self.get_xy()[:3]
        view = ax.viewLim
        reach = abs(view.size) + abs(view.get_points() - corner).max(axis=0)
        return Path(_rectangle(corner + np.sign(far - corner) * reach, corner), closed=True)


def _rectangle(low: Array, high: Array) -> Array:
    return np.array([low, [high[0], low[1]], high, [low[0], high[1]], low])


def _on_line(points: Array) -> Array:
    return np.column_stack([points, np.zeros(len(points))])


def _draw_interval(ax: Axes, problem: Problem, shown: list[Mark], whole: str, lower: str) -> None:
    signed = problem.wording.signed
    ends = signed(shapes.outline(problem))
    ax.plot(
        *_on_line(ends).T,
        color=COLOURS["set"],
        linewidth=10,
        solid_capstyle="round",
        label=whole,
        gid="set",
    )
    risks = signed(shapes.few_rules(problem)[1])
    _draw_rules(ax, _on_line(risks), _on_line(signed(shapes.lower_boundary(problem))), lower)
    for item in shown:
        mark(ax, _on_line(item.points), item.idea, item.label)
    ax.set(xlim=shapes.frame(ends)[:, 0], ylim=(-1, 1), yticks=[], box_aspect=0.25)
    ax.spines["left"].set_visible(False)
