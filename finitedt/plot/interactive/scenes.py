"""What the ready-made explorers draw on their two panels: the still part, and each frame."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...model.arithmetic.numbers import Array, floats
from ...model.problem import Problem
from ...questions.bayes import bayes
from ...results.bayes import Bayes
from ..drawing import shapes
from ..drawing.labels import number, numbers, rule_name, text
from ..drawing.legends import legend
from ..drawing.marks import marks
from ..drawing.numbering import number_vertices, numbered, worst_corner
from ..drawing.solids import draw_solid_mark
from ..drawing.style import COLOURS, mark
from ..pictures.priors import bayes_envelope, envelope_name, place, prior_regions
from ..pictures.risk_functions import risk_functions
from ..pictures.risk_sets import draw_mark, risk_set
from ..pictures.rules import rule


def has_risk_set(problem: Problem) -> bool:
    """Whether the whole risk set makes a picture."""
    return problem.is_bounded and len(problem.states) in (2, 3)


def before_rolling(problem: Problem, axes: list[Axes]) -> None:
    """The risk set and the priors' picture, with a legend for what will move."""
    left = risk_set(problem, ax=axes[0])
    _name_the_prior(left, problem)
    legend(left)
    if len(problem.states) == 2:
        bayes_envelope(problem, ax=axes[1])
    else:
        prior_regions(problem, ax=axes[1])


def roll(axes: list[Axes], problem: Problem, prior: Array) -> None:
    """A prior's supporting line or plane, and its place among the priors."""
    left, right = axes
    best, size = bayes(problem, prior), len(problem.states)
    (item,) = marks(problem, list(range(size)), prior, None, None)
    box = np.transpose([getattr(left, f"get_{axis}lim")() for axis in "xyz"[:size]])
    (draw_mark if size == 2 else draw_solid_mark)(left, item, box)
    signed = problem.wording.signed
    if size == 2:
        tangent = signed(floats(best.risk))
        right.plot([0, 1], tangent, color=COLOURS["bayes"], linewidth=1.4, gid="tangent")
    mark(right, place(prior, signed(float(best.value))), "bayes", "prior")
    _write_titles(axes, best)


def before_solving(problem: Problem, reach: Array, axes: list[Any]) -> None:
    """Axes wide enough for any losses within `reach[state, :]`, and the problem as given."""
    box = shapes.frame(problem.wording.signed(reach.T), margin=0.05)
    left = risk_set(problem, ax=axes[0])
    right = (bayes_envelope if len(problem.states) == 2 else prior_regions)(problem, ax=axes[1])
    for ax in left, right:
        marked = *ax.lines, *ax.patches, *ax.collections, *ax.texts, *ax.artists
        for artist in *ax.child_axes, *marked:
            artist.remove()
        if (key := ax.get_legend()) is not None:
            key.remove()
    left.set(**{f"{axis}lim": limits for axis, limits in zip("xyz", box.T)})
    if len(problem.states) == 2:
        _before_solving_two(problem, box, left, right)


def _before_solving_two(problem: Problem, box: Array, left: Axes, right: Axes) -> None:
    given: dict[str, Any] = {"color": COLOURS["ink"], "linestyle": "--", "linewidth": 0.9}
    words = problem.wording
    left.fill(
        *words.signed(shapes.outline(problem)).T, fill=False, label="as given", gid="given", **given
    )
    right.plot(*_envelope(problem).T, label="as given", gid="given", **given)
    for ax, name in (left, "admissible"), (right, envelope_name(words)):
        ax.plot([], [], color=COLOURS["frontier"], linewidth=3, label=name)
    _name_the_prior(left, problem)
    mark(right, np.empty((0, 2)), "minimax", "least favourable prior")
    left.set_aspect("auto")
    right.set_ylim(box[0].min(), box[1].max())
    legend(left)
    legend(right)


def solve(axes: list[Axes], problem: Problem, prior: Array) -> None:
    """A changed problem, and its Bayes rule."""
    left, right = axes
    if not has_risk_set(problem):
        best = bayes(problem, prior)
        risk_functions(problem, {_value(best): best.rule}, ax=left)
        rule(best.rule, ax=right).set_title("Bayes rule", fontsize="medium")
    elif len(problem.states) == 3:
        risk_set(problem, prior=prior, ax=left)
        prior_regions(problem, prior=prior, ax=right)
        _write_titles(axes, bayes(problem, prior))
    else:
        _draw_two_states(left, right, problem)
        roll(axes, problem, prior)


def _draw_two_states(left: Axes, right: Axes, problem: Problem) -> None:
    words = problem.wording
    blue = COLOURS["frontier"]
    lower = words.signed(shapes.lower_boundary(problem))
    left.fill(*words.signed(shapes.outline(problem)).T, color=blue, alpha=0.14, gid="set")
    left.plot(*lower.T, color=blue, linewidth=3, gid="frontier")
    vertices: Any = numbered(problem)
    number_vertices(left, vertices, lower, worst_corner(lower, words))
    corners = _envelope(problem)
    right.plot(*corners.T, color=blue, linewidth=3, gid="envelope")
    top = corners[words.signed(corners[:, 1]).argmax()]
    mark(right, top, "minimax", "least favourable prior")


def _envelope(problem: Problem) -> Array:
    weights, values = shapes.envelope(problem).corners.T
    return np.column_stack([weights, problem.wording.signed(values)])


def _name_the_prior(ax: Axes, problem: Problem) -> None:
    flat = "line" if len(problem.states) == 2 else "plane"
    ax.plot([], [], color=COLOURS["bayes"], linewidth=1.4, label=f"the prior's supporting {flat}")
    mark(ax, np.empty((0, len(problem.states))), "bayes", "Bayes rule")


def _value(best: Bayes) -> str:
    words = best.problem.wording
    return f"{words.bayes_risk.capitalize()} {number(words.signed(best.value))}"


def _write_titles(axes: list[Axes], best: Bayes) -> None:
    vertex = _vertex_of(best)
    title = "Bayes rule" if vertex is None else f"Bayes rule {vertex}"
    if name := rule_name(best.rule, ""):
        title += f": {name}"
    if best.face.count > 1:
        title += " (tied)"
    axes[0].set_title(text(title, 50, 1), fontsize="medium")
    prior = numbers(np.round(floats(best.prior), 3))
    axes[1].set_title(f"{_value(best)} at prior {prior}", fontsize="medium")


def _vertex_of(best: Bayes) -> int | None:
    """The number of the vertex at the Bayes rule's risk, unless several are too near to tell."""
    vertices = numbered(best.problem)
    if vertices is None:
        return None
    risk = floats(best.risk)
    near = np.flatnonzero((abs(vertices.risks - risk) <= 1e-12 * abs(risk)).all(axis=1))
    return int(near[0]) if len(near) == 1 else None
