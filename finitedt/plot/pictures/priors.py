"""Pictures over the set of priors."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from ...model.arithmetic.numbers import Array, floats
from ...model.labels import listing
from ...model.problem import Problem, require_problem
from ...questions.bayes import bayes
from ...results.minimax import Minimax
from ...typing import LabelsLike, PriorLike
from ..drawing import shapes
from ..drawing.marks import lies_on, read_minimax
from ..drawing.style import (
    COLOURS,
    PALETTE,
    legend,
    mark,
    number,
    numbers,
    panels,
    rule_name,
    text,
    tint,
)

_MAX_NAMED = 12
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
_TINTS = [tint(colour, strength) for strength in (0.45, 0.2) for colour in PALETTE[:6]]
_HEIGHTS = ListedColormap(colormaps["Blues"](np.linspace(0.03, 0.7, 64)))


def bayes_envelope(
    problem: Problem,
    *,
    prior: PriorLike | None = None,
    states: LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The least Bayes risk as a function of the prior, with its top: the least favourable prior.

    With two states each rule is a line and the envelope lies under them all; with three it is a map
    of heights over the triangle.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        A prior to mark.
    states : sequence of up to three states, optional
        With more than three states in the problem, the default is the first and the last.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    seen, weights, points = _view("bayes_envelope", problem, prior, True, states)
    ax = panels() if ax is None else ax
    if len(seen.states) == 3:
        _draw_heights(ax, seen)
        _draw_triangle(ax, seen)
    else:
        _draw_envelope(ax, seen, weights)
    for idea, name, at in points:
        value = bayes(seen, at).value
        label = f"{name}: risk {number(value)}\nat {numbers(at)}"
        mark(ax, place(at, float(value)), idea, label)
    legend(ax)
    return ax


def prior_regions(
    problem: Problem,
    *,
    prior: PriorLike | None = None,
    minimax: bool | Minimax = False,
    states: LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The triangle of priors on three states, or the interval on two, cut by Bayes rule.

    A few regions are named by their rules' actions. Where three states give too many to see, the
    least Bayes risk is drawn in their place.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        A prior to mark.
    minimax : bool or Minimax
        Whether to mark a least favourable prior, or the result whose prior it should be.
    states : sequence of up to three states, optional
        With more than three states in the problem, the default is the first and the last.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    seen, _, points = _view("prior_regions", problem, prior, minimax, states)
    ax = panels() if ax is None else ax
    if len(seen.states) == 3 and shapes.is_intricate(seen):
        _draw_heights(ax, seen)
        ax.set_title("too many regions to draw", fontsize="medium")
    else:
        _draw_regions(ax, seen, [place(at, 0.25) for _, _, at in points])
    if len(seen.states) == 3:
        _draw_triangle(ax, seen)
    else:
        _label_interval(ax, seen)
        ax.set(ylim=(0, 1), yticks=[], box_aspect=0.25)
        ax.spines["left"].set_visible(False)
    for idea, name, at in points:
        mark(ax, place(at, 0.25), idea, f"{name} {numbers(at)}")
    legend(ax)
    return ax


def _view(
    caller: str, problem: Problem, prior: Any, minimax: Any, states: Any
) -> tuple[Problem, Array | None, list[tuple[str, str, Array]]]:
    """On the states that are drawn: the problem, the prior, and the priors to mark."""
    require_problem(problem, caller)
    rows = shapes.chosen_states(problem, states)
    seen = shapes.projected(problem, rows)
    seen.require_bounded(caller)

    def drawn(weights: Array, name: str) -> Array:
        if not lies_on(weights, rows):
            raise ValueError(
                f"{name} has weight outside the states that {caller} draws "
                f"({listing(seen.states)}); choose up to three with states="
            )
        return weights[rows]

    weights = None if prior is None else drawn(problem.prior(prior), "prior")
    points = [] if weights is None else [("bayes", "prior", weights)]
    is_result = isinstance(minimax, Minimax)
    if best := read_minimax(problem if is_result else seen, minimax):
        if best.prior is None:
            raise ValueError("minimax is a result among deterministic rules, which has no prior")
        worst = drawn(best.prior, "the prior of minimax") if is_result else best.prior
        points.insert(0, ("minimax", "least favourable", worst))
    return seen, weights, points


def place(prior: Array, height: float) -> Array:
    """Where a prior is drawn: in the triangle, or at some height over the interval."""
    return floats(prior) @ _TRIANGLE if len(prior) == 3 else np.array([float(prior[-1]), height])


def _draw_envelope(ax: Axes, problem: Problem, prior: Array | None) -> None:
    single = len(problem.states) == 1
    lower = shapes.lower_boundary(problem)[:, [0, -1]]
    corners = np.array([[1, lower[0, 0]]]) if single else shapes.envelope(problem)
    risks, name = shapes.few_rules(problem)[1][:, [0, -1]], "deterministic rules"
    if not len(risks):
        even = np.linspace([0.96, 0.04], [0.04, 0.96], 12)[:, : len(problem.states)]
        risks, name = shapes.supports(problem, even)[:, [0, -1]], "some Bayes rules"
    low, high = corners[:, 1].min(), corners[:, 1].max()
    top = min(risks.max(), high + 0.8 * (high - low)) if high > low else risks.max()
    limits = shapes.frame(np.array([[low], [high], [top]]))[:, 0]
    left, right = (0.98, 1.02) if single else (0, 1)
    lines = [[(left, first), (right, second)] for first, second in risks]
    ax.add_collection(
        LineCollection(lines, colors=COLOURS["muted"], linewidths=0.7, label=name, gid="rules")
    )
    ax.fill_between(
        corners[:, 0], corners[:, 1], limits[0], color=COLOURS["set"], linewidth=0, zorder=0
    )
    ax.plot(
        *corners.T, color=COLOURS["frontier"], linewidth=3, label="least Bayes risk", gid="envelope"
    )
    if prior is not None:
        tangent = floats(bayes(problem, prior).risk)[[0, -1]]
        ax.plot([left, right], tangent, color=COLOURS["bayes"], linewidth=1.4, gid="tangent")
    ax.set(ylim=limits, ylabel="Bayes risk")
    _label_interval(ax, problem)


def _label_interval(ax: Axes, problem: Problem) -> None:
    ax.set(xlim=(0, 1), xlabel=f"prior probability of state {text(problem.states[-1])}")
    if len(problem.states) == 1:
        ax.set(xlim=(0.9, 1.1), xticks=[1])


def _draw_heights(ax: Axes, problem: Problem) -> None:
    priors, values = shapes.bayes_surface(problem)
    low, high = shapes.frame(values[:, None], margin=0)[:, 0]
    levels = np.array(MaxNLocator(10).tick_values(low, high))
    # A plateau at exactly the last level would be left unpainted.
    inside = np.clip(values, *(levels[[0, -1]] + np.diff(levels)[0] * np.array([1e-3, -1e-3])))
    across, up = (priors @ _TRIANGLE).T
    bands = ax.tricontourf(across, up, inside, levels, cmap=_HEIGHTS)
    bar = ax.inset_axes((0.13, 0.5, 0.025, 0.42))
    ax.figure.colorbar(bands, cax=bar, ticklocation="left")
    bar.locator_params(nbins=4)
    bar.tick_params(labelsize="small")
    bar.set_title("least Bayes risk", fontsize="small", pad=14)


def _draw_regions(ax: Axes, problem: Problem, marked: list[Array]) -> None:
    if len(problem.states) == 2 and len(shapes.lower_boundary(problem)) > _MAX_NAMED:
        cuts = shapes.envelope(problem)[:, 0]
        _draw_unnamed(ax, [_bar(*ends) for ends in pairwise(cuts)], width=0)
        return
    found = shapes.regions(problem)
    cells = [_cell(corners) for _, corners in found]
    names = [rule_name(rule, "") for rule, _ in found[:_MAX_NAMED]]
    if len(found) > _MAX_NAMED or not all(names):
        _draw_unnamed(ax, cells, width=0.8)
        return
    for i, (name, cell) in enumerate(zip(names, cells)):
        ax.fill(
            *cell.T,
            facecolor=_TINTS[i % len(_TINTS)],
            edgecolor="white",
            linewidth=1.2,
            label=f"{i}: {name}",
            gid="region",
        )
        if _has_room(cell):
            x, y = _clear_spot(cell, marked)
            ax.text(x, y, str(i), ha="center", va="center", fontsize="small")


def _draw_unnamed(ax: Axes, cells: list[Array], width: float) -> None:
    ax.add_collection(
        PolyCollection(
            cells,
            facecolors=_TINTS,
            edgecolors="white",
            linewidths=width,
            gid="regions",
            label="one Bayes rule in each region",
        )
    )


def _cell(corners: Array) -> Array:
    if corners.shape[1] == 3:
        return floats(corners @ _TRIANGLE)
    return _bar(*corners[[0, -1], 1]) if corners.shape[1] == 2 else _bar(0.98, 1.02)


def _bar(low: float, high: float) -> Array:
    return np.array([[low, 0], [high, 0], [high, 1], [low, 1]])


def _has_room(cell: Array) -> bool:
    """Whether a digit at the centre of a convex cell is clear of its sides."""
    (x, y), (dx, dy) = (cell - cell.mean(axis=0)).T, (np.roll(cell, -1, axis=0) - cell).T
    return bool((abs(x * dy - y * dx) > 0.016 * np.hypot(dx, dy)).all())


def _clear_spot(cell: Array, marked: list[Array]) -> Array:
    """The centre of a cell or, if a marker is there, a spot on the way to a corner."""
    centre = cell.mean(axis=0)
    spots = [centre, *(0.6 * centre + 0.4 * cell)]
    return floats(max(spots, key=lambda at: min([0.06, *(np.hypot(*(at - m)) for m in marked)])))


def _draw_triangle(ax: Axes, problem: Problem) -> None:
    ax.fill(*_TRIANGLE.T, fill=False, edgecolor=COLOURS["ink"], linewidth=1)
    places = [((-6, -7), "left", "top"), ((6, -7), "right", "top"), ((0, 7), "center", "bottom")]
    for state, corner, (offset, across, up) in zip(problem.states, _TRIANGLE, places):
        ax.annotate(text(state, 16), corner, offset, textcoords="offset points", ha=across, va=up)
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.08, 0.95), aspect="equal")
    ax.set_axis_off()
