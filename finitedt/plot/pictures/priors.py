"""Pictures over the set of priors."""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase
from typing import Any, NamedTuple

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
from ..drawing.numbering import MAX_AT_MARK, bayes_vertices, keyed_rules, numbered, write_key
from ..drawing.style import COLOURS, PALETTE, axes_or_new, mark, row_size, tint, uncover_marks
from ..drawing.ticks import WholeNumbers
from ..drawing.triangle import CORNERS, draw_triangle

_TINTS = [tint(colour, strength) for strength in (0.42, 0.2) for colour in PALETTE[:6]]
_HEIGHTS = ListedColormap(colormaps["Blues"](np.linspace(0.03, 0.7, 64)))
_BORDER = "#5A636B"
_TRIANGLE_SIZE = (7.2, 4.8)
_BAR_SIZE = (6.8, 2.4)

_MAX_BORDERS = 150
"""With more regions on the interval, their borders would hide them."""

_ROOMY = {2: 0.035, 3: 0.055}
"""By the number of states, the width of a region that has room for a tag. The priors span 1."""


_Look = dict[str, Any]


class _Entry(NamedTuple):
    """A line of the key: the number or letter of a Bayes rule, and that rule."""

    tag: str
    rule: Rule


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
    uncover_marks(ax)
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
    uncover_marks(ax)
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
    corners = envelope.corners * [1, view.problem.wording.signed(1)]
    middles = (corners[:-1] + corners[1:]) / 2
    key = _key(view, envelope.vertices, np.diff(corners[:, 0]))
    is_tagged = np.isin(envelope.vertices, list(key))
    if not is_tagged.any():
        return
    bends = corners[1:-1] if len(corners) <= 40 else corners[:0]
    ax.plot(*bends.T, "|", color=COLOURS["ink"], markersize=7, zorder=3)
    # Far under the envelope, so that each label prefers the shaded side.
    depth = view.problem.wording.signed(10 * np.ptp(ax.get_ylim()))
    shown = [key[vertex].tag for vertex in envelope.vertices[is_tagged]]
    away = middles.mean(axis=0) + np.array([0, depth])
    Callouts(ax, middles[is_tagged], shown, away=away)
    _write_key(ax, view, key, {}, {"linestyle": "none"})


def _key(view: _View, vertices: Array, widths: Array) -> dict[int, _Entry]:
    """The entries for those admissible vertices of the drawn problem that get a tag.

    The regions have these `vertices` and `widths`. On only some of the states the vertices are not
    the frontier's, so they get letters.
    """
    listed: Any = numbered(view.seen)
    ranked = range(len(listed.rules)) or _widest(view, vertices, widths)
    rules = keyed_rules(view.seen, listed, ranked)
    if not view.is_whole:
        tags = list(ascii_lowercase)
    elif view.seen is view.problem:
        tags = list(map(str, rules))
    else:
        # The states are in another order, and so are the vertices.
        own = {rule: str(i) for i, rule in enumerate(frontier(view.problem).vertex_rules)}
        tags = [own.get(rule, "") for rule in rules.values()]
    return {vertex: _Entry(tag, rules[vertex]) for vertex, tag in zip(rules, tags) if tag}


def _widest(view: _View, vertices: Array, widths: Array) -> list[int]:
    """The vertices of the regions at the marked priors, and then of those with room for a tag."""
    listed: Any = numbered(view.seen)
    order = np.argsort(-widths, kind="stable")
    order = order[vertices[order] >= 0]
    ranked = []
    for _, _, prior in view.points:
        is_bayes = np.isin(vertices[order], bayes_vertices(listed, prior))
        ranked += vertices[order[is_bayes]][:MAX_AT_MARK].tolist()
    ranked += vertices[order[widths[order] > _ROOMY[len(view.rows)]]].tolist()
    return list(dict.fromkeys(ranked))


def _write_key(
    ax: Axes, view: _View, key: dict[int, _Entry], looks: dict[int, _Look], plain: _Look
) -> None:
    """The key in order of its tags, and a `plain` entry for any rules that it leaves out."""
    listed: Any = numbered(view.seen)
    count = len(listed.risks)
    order = sorted(key, key=lambda vertex: (len(key[vertex].tag), key[vertex].tag))
    tags = [key[vertex].tag for vertex in order]
    rules = [key[vertex].rule for vertex in order]
    has_key = write_key(ax, tags, rules, [looks.get(vertex, plain) for vertex in order])
    if has_key and len(key) == count:
        return
    label = f"Bayes rules 0 to {count - 1}" if view.is_whole and count > 1 else "the Bayes rules"
    ax.plot([], [], label=f"some of {label}" if len(key) < count else label, **plain)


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
    listed: Any = numbered(view.seen)
    if len(view.rows) == 2 and not listed.rules:
        envelope = shapes.envelope(view.seen)
        cells = [_bar(*ends) for ends in pairwise(envelope.corners[:, 0])]
        vertices = envelope.vertices
    else:
        cells = [_cell(corners) for corners in shapes.regions(view.seen) or []]
        vertices = np.arange(len(cells))
    width = 0.6 if listed.rules else 0.3 * (len(view.rows) == 3 or len(cells) <= _MAX_BORDERS)
    ax.add_collection(
        PolyCollection(
            cells, facecolors=_TINTS, edgecolors=_BORDER, linewidths=width, gid="regions"
        )
    )
    widths = [_width(cell) if len(view.rows) == 3 else np.ptp(cell[:, 0]) for cell in cells]
    key = _key(view, vertices, np.array(widths)) if with_numbers else {}
    if not key:
        ax.plot([], [], label="one Bayes rule in each region", **_swatch(_TINTS[0]))
        return
    tagged = np.flatnonzero(np.isin(vertices, list(key)))
    _number_cells(ax, view, [(cells[i], key[vertices[i]].tag) for i in tagged])
    looks = {vertices[i]: _swatch(_TINTS[i % len(_TINTS)]) for i in tagged}
    _write_key(ax, view, key, looks, _swatch(_TINTS[0]))


def _width(cell: Array) -> float:
    """Four times the area over the perimeter, which for a triangle is its incircle's diameter."""
    sides = np.roll(cell, -1, axis=0) - cell
    area = abs(cell[:, 0] @ sides[:, 1] - cell[:, 1] @ sides[:, 0]) / 2
    return float(4 * area / (np.hypot(*sides.T).sum() or 1))


def _number_cells(ax: Axes, view: _View, tagged: list[tuple[Array, str]]) -> None:
    """A tag in or beside each cell. The largest are placed first."""
    largest = sorted(tagged, key=lambda pair: -np.ptp(pair[0], axis=0).min())
    marked = [place(at, 0.25) for _, _, at in view.points]
    cells, tags = zip(*largest)
    spots = np.array([_clear_spot(cell, marked) for cell in cells])
    centre = CORNERS.mean(axis=0) if len(view.rows) == 3 else np.array([0.5, -9])
    Callouts(ax, spots, tags, away=centre, cells=cells)


def _swatch(colour: Any) -> _Look:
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
