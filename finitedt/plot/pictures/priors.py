"""Pictures over the set of priors."""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from ...model.arithmetic.numbers import Array, floats
from ...model.labels import listing
from ...model.problem import Problem, require_problem
from ...model.report import Wording
from ...model.rule import Rule
from ...questions.bayes import bayes
from ...questions.frontier import frontier
from ...results.minimax import Minimax
from ...typing import LabelsLike, PriorLike
from ..drawing import shapes
from ..drawing.callouts import Callouts
from ..drawing.labels import named_prior, number, phrases, text
from ..drawing.legends import legend
from ..drawing.marks import lies_on, read_minimax
from ..drawing.numbering import MAX_NAMED, numbered, write_key
from ..drawing.style import COLOURS, PALETTE, axes_or_new, mark, row_size, tint
from ..drawing.ticks import WholeNumbers
from ..drawing.triangle import CORNERS, draw_triangle

_TINTS = [tint(colour, strength) for strength in (0.42, 0.2) for colour in PALETTE[:6]]
_HEIGHTS = ListedColormap(colormaps["Blues"](np.linspace(0.03, 0.7, 64)))
_BORDER = "#5A636B"
_TRIANGLE_SIZE = (7.2, 4.8)
_BAR_SIZE = (6.8, 2.4)

_MAX_BORDERS = 150
"""With more regions on the interval, their borders would hide them."""


@dataclass(frozen=True)
class _View:
    """A problem on the states that are drawn."""

    problem: Problem
    rows: list[int]
    seen: Problem
    prior: Array | None
    points: list[tuple[str, str, Array]]
    """The idea, the name and the weights of each prior to mark."""

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == len(self.problem.states)


def bayes_envelope(
    problem: Problem,
    *,
    prior: PriorLike | None = None,
    states: LabelsLike | None = None,
    numbers: bool = True,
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
        Keeps to the priors on these. With more than three states in the problem, the default is
        the first and the last.
    numbers : bool
        Whether to number each Bayes rule as in `fdt.frontier`, and to name it in the legend.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    view = _view("bayes_envelope", problem, prior, True, states)
    words = problem.wording
    ax = axes_or_new(ax, _TRIANGLE_SIZE if len(view.rows) == 3 else row_size(1))
    if len(view.rows) == 3:
        _draw_heights(ax, view.seen)
    else:
        _draw_envelope(ax, view.seen, view.prior)
    for idea, name, at in view.points:
        value = words.signed(bayes(view.seen, at).value)
        label = f"{named_prior(name, at)}\n{words.bayes_risk} {number(value)}"
        mark(ax, place(at, float(value)), idea, label)
    if numbers and len(view.rows) == 2:
        _number_envelope(ax, view)
    _label_priors(ax, view)
    legend(ax)
    return ax


def prior_regions(
    problem: Problem,
    *,
    prior: PriorLike | None = None,
    minimax: bool | Minimax = False,
    states: LabelsLike | None = None,
    numbers: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The triangle of priors on three states, or the interval on two, cut by Bayes rule.

    Where three states give more than 500 regions, the least Bayes risk is drawn in their place.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        A prior to mark.
    minimax : bool or Minimax
        Whether to mark a least favourable prior, or the result whose prior it should be.
    states : sequence of up to three states, optional
        Keeps to the priors on these. With more than three states in the problem, the default is
        the first and the last.
    numbers : bool
        Whether to number each Bayes rule as in `fdt.frontier`, and to name it in the legend.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    view = _view("prior_regions", problem, prior, minimax, states)
    is_triangle = len(view.rows) == 3
    ax = axes_or_new(ax, _TRIANGLE_SIZE if is_triangle else _BAR_SIZE)
    for idea, name, at in view.points:
        mark(ax, place(at, 0.25), idea, named_prior(name, at))
    if is_triangle and shapes.regions(view.seen) is None:
        _draw_heights(ax, view.seen)
        ax.plot([], [], linestyle="none", label=f"over {shapes.MAX_REGIONS} regions, not drawn")
    else:
        _draw_regions(ax, view, numbers)
    if not is_triangle:
        ax.set(ylim=(0, 1), yticks=[], box_aspect=0.25)
        ax.spines["left"].set_visible(False)
    _label_priors(ax, view)
    legend(ax)
    return ax


def _view(caller: str, problem: Problem, prior: Any, minimax: Any, states: Any) -> _View:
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
        among = "" if is_result or len(rows) == len(problem.states) else " of these"
        points.insert(0, ("minimax", f"least favourable{among or ' prior'}", worst))
    return _View(problem, rows, seen, weights, points)


def place(prior: Array, height: float) -> Array:
    """Where a prior is drawn: in the triangle, or at some height over the interval."""
    return floats(prior) @ CORNERS if len(prior) == 3 else np.array([float(prior[-1]), height])


def envelope_name(words: Wording) -> str:
    """What the envelope is the graph of."""
    return f"{words.say('least', 'greatest')} {words.bayes_risk}"


def _label_priors(ax: Axes, view: _View) -> None:
    states = view.seen.states
    if not view.is_whole:
        title = f"Priors on {len(states)} of the {len(view.problem.states)} states"
        ax.set_title(title, fontsize="medium")
    if len(states) == 3:
        draw_triangle(ax, states)
        return
    first, *_, last = phrases(states) * 2
    rest = "" if view.is_whole or len(states) == 1 else f", with the rest on {first}"
    ax.set(xlim=(0, 1), xlabel=text(f"prior probability of {last}{rest}", 48, 4))
    if len(states) == 1:
        ax.set(xlim=(0.9, 1.1), xticks=[1])


def _draw_envelope(ax: Axes, problem: Problem, prior: Array | None) -> None:
    words = problem.wording
    single = len(problem.states) == 1
    if single:
        weights, values = np.ones(1), shapes.lower_boundary(problem)[:1, 0]
    else:
        weights, values = shapes.envelope(problem).corners.T
    risks, name = shapes.few_rules(problem)[1][:, [0, -1]], "deterministic rules"
    if not len(risks):
        even = np.linspace([0.96, 0.04], [0.04, 0.96], 12)[:, : len(problem.states)]
        risks, name = shapes.supports(problem, even)[:, [0, -1]], "some Bayes rules"
    low, high = values.min(), values.max()
    top = min(risks.max(), high + 0.8 * (high - low)) if high > low else risks.max()
    limits = words.signed(shapes.frame(np.array([[low], [high], [top]]))[:, 0])
    left, right = (0.98, 1.02) if single else (0, 1)
    lines = [[(left, first), (right, second)] for first, second in words.signed(risks)]
    ax.add_collection(
        LineCollection(lines, colors=COLOURS["muted"], linewidths=0.7, label=name, gid="rules")
    )
    heights = words.signed(values)
    ax.fill_between(weights, heights, limits[0], color=COLOURS["set"], linewidth=0, zorder=0)
    look: dict[str, Any] = {"color": COLOURS["frontier"], "linewidth": 3, "gid": "envelope"}
    ax.plot(weights, heights, label=envelope_name(words), **look)
    if prior is not None:
        tangent = words.signed(floats(bayes(problem, prior).risk)[[0, -1]])
        ax.plot([left, right], tangent, color=COLOURS["bayes"], linewidth=1.4, gid="tangent")
    ax.set(ylim=np.sort(limits), ylabel=words.bayes_risk)


def _number_envelope(ax: Axes, view: _View) -> None:
    """A number beside each straight piece, and a stroke at each bend."""
    envelope = shapes.envelope(view.seen)
    tags, rules = _tags(view)
    corners = envelope.corners * [1, view.problem.wording.signed(1)]
    middles = (corners[:-1] + corners[1:]) / 2
    is_tagged = envelope.vertices >= 0
    if not rules:
        is_tagged &= np.diff(corners[:, 0]) > 0.04
    if not tags or not is_tagged.any():
        return
    bends = corners[1:-1] if len(corners) <= 40 else corners[:0]
    ax.plot(*bends.T, "|", color=COLOURS["ink"], markersize=7, zorder=3)
    # Far under the envelope, so that each label prefers the shaded side.
    depth = view.problem.wording.signed(10 * np.ptp(ax.get_ylim()))
    shown = [tags[vertex] for vertex in envelope.vertices[is_tagged]]
    away = middles.mean(axis=0) + np.array([0, depth])
    Callouts(ax, middles[is_tagged], shown, away=away, optional=not rules)
    if not write_key(ax, _in_order(tags), _in_order(tags, rules), [{"ls": "none"}] * len(rules)):
        ax.plot([], [], linestyle="none", label=_without_key(view, len(tags)))


def _tags(view: _View) -> tuple[list[str], list[Rule]]:
    """What each admissible vertex of the drawn problem is called, and its rule if they are few.

    On only some of the states the vertices are not the frontier's, so they get letters.
    """
    vertices: Any = numbered(view.seen)
    count = len(vertices.risks)
    if not view.is_whole:
        return list(ascii_lowercase[:count]) if vertices.rules else [], vertices.rules
    if view.seen is view.problem:
        return [str(vertex) for vertex in range(count)], vertices.rules
    # The states are in another order, and so are the vertices.
    own = {rule: str(i) for i, rule in enumerate(frontier(view.problem).vertex_rules)}
    return [own.get(rule, "") for rule in frontier(view.seen).vertex_rules], vertices.rules


def _in_order(tags: list[str], items: list[Any] | None = None) -> list[Any]:
    """The items, by default the tags themselves, in the order of their tags."""
    pairs = sorted(zip(tags, tags if items is None else items), key=lambda p: (len(p[0]), p[0]))
    return [item for _, item in pairs]


def _without_key(view: _View, count: int) -> str:
    return f"Bayes rules 0 to {count - 1}" if view.is_whole and count > 1 else "Bayes rules"


def _draw_heights(ax: Axes, problem: Problem) -> None:
    priors, risks = shapes.bayes_surface(problem)
    values = problem.wording.signed(risks)
    low, high = shapes.frame(values[:, None], margin=0)[:, 0]
    levels = np.array(MaxNLocator(10).tick_values(low, high))
    # A plateau at exactly the last level would be left unpainted.
    inside = np.clip(values, *(levels[[0, -1]] + np.diff(levels)[0] * np.array([1e-3, -1e-3])))
    across, up = (priors @ CORNERS).T
    bands = ax.tricontourf(Triangulation(across, up), inside, levels, cmap=_HEIGHTS)
    bar = ax.inset_axes((0.02, 0.7, 0.025, 0.22))
    ax.figure.colorbar(bands, cax=bar, format=WholeNumbers())
    bar.locator_params(nbins=4)
    bar.tick_params(labelsize="small")
    bar.set_title(envelope_name(problem.wording), fontsize="small", loc="left", pad=8)


def _draw_regions(ax: Axes, view: _View, with_numbers: bool) -> None:
    tags, rules = _tags(view)
    if len(view.rows) == 2 and not rules:
        envelope = shapes.envelope(view.seen)
        cells = [_bar(*ends) for ends in pairwise(envelope.corners[:, 0])]
        vertices = envelope.vertices
    else:
        cells = [_cell(corners) for corners in shapes.regions(view.seen) or []]
        vertices = np.arange(len(cells))
    width = 0.6 if rules else 0.3 * (len(view.rows) == 3 or len(cells) <= _MAX_BORDERS)
    ax.add_collection(
        PolyCollection(
            cells, facecolors=_TINTS, edgecolors=_BORDER, linewidths=width, gid="regions"
        )
    )
    looks = [_swatch(colour) for colour in _TINTS[: len(rules)]]
    tagged = [(cell, tags[i]) for cell, i in zip(cells, vertices) if i >= 0] if tags else []
    if not with_numbers or not tagged:
        ax.plot([], [], label="one Bayes rule in each region", **_swatch(_TINTS[0]))
        return
    _number_cells(ax, view, tagged, optional=not rules)
    if not write_key(ax, _in_order(tags), _in_order(tags, rules), _in_order(tags, looks)):
        ax.plot([], [], label=_without_key(view, len(tags)), **_swatch(_TINTS[0]))


def _number_cells(ax: Axes, view: _View, tagged: list[tuple[Array, str]], optional: bool) -> None:
    """A number in each cell. Where there are many, only the largest can have room for theirs."""
    largest = sorted(tagged, key=lambda pair: -np.ptp(pair[0], axis=0).min())[: 5 * MAX_NAMED]
    marked = [place(at, 0.25) for _, _, at in view.points]
    cells, tags = zip(*largest)
    spots = np.array([_clear_spot(cell, marked) for cell in cells])
    centre = CORNERS.mean(axis=0) if len(view.rows) == 3 else np.array([0.5, -9])
    Callouts(ax, spots, tags, away=centre, cells=cells, optional=optional)


def _swatch(colour: Any) -> dict[str, Any]:
    return {"ls": "none", "marker": "s", "ms": 9, "mfc": colour, "mec": _BORDER, "mew": 0.6}


def _cell(corners: Array) -> Array:
    if corners.shape[1] == 3:
        return floats(corners @ CORNERS)
    return _bar(*corners[[0, -1], 1]) if corners.shape[1] == 2 else _bar(0.98, 1.02)


def _bar(low: float, high: float) -> Array:
    return np.array([[low, 0], [high, 0], [high, 1], [low, 1]])


def _clear_spot(cell: Array, marked: list[Array]) -> Array:
    """The centre of a cell or, if a marker is there, a spot on the way to a corner."""
    centre = cell.mean(axis=0)
    spots = [centre, *(0.6 * centre + 0.4 * cell)]
    return floats(max(spots, key=lambda at: min([0.06, *(np.hypot(*(at - m)) for m in marked)])))
