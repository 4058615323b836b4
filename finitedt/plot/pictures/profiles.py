"""The risk set of many states, in parallel coordinates: each risk vector is a line."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ...model.arithmetic.numbers import Array, floats
from ...model.problem import Problem
from ...questions.bayes import bayes
from ..drawing import shapes
from ..drawing.labels import quantity, text
from ..drawing.marks import Drawn, Mark
from ..drawing.numbering import (
    MAX_NAME,
    MAX_NAMED,
    Numbered,
    numbered,
    short_names,
    write_heading,
    write_note,
)
from ..drawing.style import COLOURS, MARKS, MAX_MARKED, PALETTE, series, tint
from ..drawing.ticks import state_axis

_MAX_STATES = 10
"""With more states, even finding that the frontier is too large can take minutes."""

_SAMPLE = 12
"""So many Bayes rules stand for a frontier that is too large to draw."""

_THIN_COLOURS = (PALETTE[0], PALETTE[6], PALETTE[5], PALETTE[4], COLOURS["muted"])
"""Colours that no mark has."""


def draw_profiles(ax: Axes, problem: Drawn, shown: list[Mark], with_numbers: bool) -> None:
    """The admissible vertices and the marks, each with its risk in every state.

    One rule dominates another just when its line is nowhere worse, so nothing is hidden.
    """
    words = problem.wording
    places = state_axis(ax, problem.states)
    order = np.argsort(places)
    vertices = numbered(problem) if _is_quick_to_list(problem) else None
    if vertices is not None:
        risks, label = vertices.risks, f"the {len(vertices.risks)} admissible vertices"
    else:
        vertices, risks, label = None, _some_bayes_risks(problem), "some admissible rules"
    for item in shown:
        _draw_mark(ax, places[order], item.points[0, order], item)
    lines = words.signed(risks)[:, order]
    if vertices is not None and with_numbers and len(risks) <= MAX_NAMED:
        _draw_named(ax, places[order], lines, vertices)
    else:
        segments = [np.column_stack([places[order], line]) for line in lines]
        colour = tint(COLOURS["frontier"], 0.45)
        ax.add_collection(
            LineCollection(segments, colors=colour, linewidths=0.8, label=label, gid="frontier")
        )
    ax.autoscale_view()
    ax.set(xlabel="state", ylabel=quantity(words), ylim=_limits(lines, shown, vertices is None))


def _is_quick_to_list(problem: Drawn) -> bool:
    if not isinstance(problem, Problem):
        return False
    return len(problem.states) <= _MAX_STATES or len(shapes.few_rules(problem)[0]) > 0


def _some_bayes_risks(problem: Drawn) -> Array:
    """The risks of the Bayes rules for random priors with no zero weight."""
    priors = np.random.default_rng(0).dirichlet(np.full(len(problem.states), 0.7), _SAMPLE)
    if isinstance(problem, Problem):
        return np.unique(shapes.supports(problem, priors), axis=0)
    rounded = problem._rounded(problem.horizon)
    return np.unique([floats(bayes(rounded, prior).risk) for prior in priors], axis=0)


def _draw_named(ax: Axes, places: Array, lines: Array, vertices: Numbered) -> None:
    """Thin lines, which the key tells apart by their colours, dashes and markers."""
    named, notes = short_names(vertices.rules)
    if named:
        write_heading(ax, vertices.rules[0])
    for vertex, line in enumerate(lines):
        look = series(vertex)
        look |= {"linewidth": 1.1, "markersize": 4, "markerfacecolor": "white"}
        look["color"] = _THIN_COLOURS[vertex % len(_THIN_COLOURS)]
        look["marker"] = "s^vPXp"[vertex % 6] if len(places) <= MAX_MARKED else ""
        label = f"vertex {vertex}: {named[vertex]}" if named else f"vertex {vertex}"
        ax.plot(places, line, label=text(label, MAX_NAME + 11), gid="vertex", **look)
    for note in notes:
        write_note(ax, note, "note")


def _draw_mark(ax: Axes, places: Array, line: Array, item: Mark) -> None:
    marker, size = MARKS[item.idea]
    look: dict[str, Any] = {"color": COLOURS[item.idea], "markeredgecolor": "white"}
    ax.plot(
        places,
        line,
        linewidth=2.6,
        marker=marker,
        markersize=size,
        markevery=-(-len(places) // 12),
        label=item.label,
        zorder=6,
        gid=item.idea,
        **look,
    )
    if item.idea == "minimax" and item.corner is not None:
        ax.axhline(item.corner[0], linestyle=":", linewidth=1.2, label=item.region_label, **look)


def _limits(lines: Array, shown: list[Mark], is_sample: bool) -> Array:
    """The range of all the lines. But a sample is only a backdrop, and must not dwarf the marks."""
    marked = np.array([item.points[0] for item in shown]).ravel()
    values = np.r_[lines.ravel(), marked]
    if is_sample and len(marked):
        best = values.max() if shown[0].is_payoff else values.min()
        reach = 2.5 * abs(marked - best).max()
        values = values.clip(best - reach, best + reach) if reach else values
    return shapes.frame(values[:, None], margin=0.06)[:, 0]
