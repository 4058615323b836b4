"""The numbers that `risk_set` and `frontier` give the vertices, and the key to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...geometry.listings import Spanned
from ...geometry.names import MAX_LISTED, UNFINISHED, rule_names
from ...model.arithmetic.numbers import Array, floats, scaled
from ...model.problem import Problem
from ...model.report import Wording
from ...model.rule import Rule
from ...questions.frontier import frontier
from ...questions.risk_set import risk_set
from . import shapes
from .callouts import Callouts
from .labels import name, names, text
from .legends import HEADING, KEY
from .style import COLOURS

MAX_NAMED = 12
"""So many vertices are all numbered, and have a key."""

_SPACING = 0.09
"""Of more vertices, those that get a number are this share of the picture apart."""

_SOLID_SPACING = 0.42
"""The same, for more than twice as many on a solid."""

_UNRESOLVED = 0.025
"""Successive vertices within this share of the picture have one label, which is their range."""

_MAX_EXACT_HORIZON = 25
"""The frontier of a longer exact problem in stages takes far more time than its picture."""

MAX_NAME = 40
"""A rule with a longer name is abbreviated, or takes several lines."""

_INADMISSIBLE = "#66707A"


@dataclass(frozen=True)
class Numbered:
    """Vertices from number 0 on, the admissible ones first."""

    risks: Array
    """`[vertex, state]`, in floats."""
    rules: Sequence[Any]
    admissible_count: int


@shapes.remembered
def numbered(problem: Any, with_inadmissible: bool = False) -> Numbered | None:
    """The frontier, or the whole risk set if that is asked for and small. `None` if too large."""
    lower: Spanned | None
    if isinstance(problem, Problem):
        lower = shapes.small_frontier(problem)
    elif problem.exact and problem.horizon > _MAX_EXACT_HORIZON:
        lower = None
    else:
        lower = shapes.within(frontier, problem, 8 * MAX_NAMED)
    if lower is None:
        return None
    count = len(lower.vertices)
    if with_inadmissible and count <= MAX_NAMED and isinstance(problem, Problem):
        lower = shapes.within(risk_set, problem, MAX_NAMED) or lower
    rules = lower.vertex_rules
    return Numbered(floats(lower.vertices), rules[:] if len(rules) <= MAX_NAMED else [], count)


def number_vertices(ax: Any, vertices: Numbered, places: Array, away: Array) -> None:
    """A dot and a number at the `places` of the vertices, or of some that are well apart."""
    points = scaled(places - places.min(axis=0), axis=0)
    is_few = len(places) <= MAX_NAMED
    chosen = np.arange(len(places)) if is_few else _spread(points)
    dotted = chosen[chosen < vertices.admissible_count]
    ax.plot(*places[dotted].T, zorder=5.5, gid="vertices", **dot(True))
    runs = _unresolved(points, vertices.admissible_count) if is_few else [[i] for i in chosen]
    labels = [f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    colours = [COLOURS["ink"] if run[0] in dotted else _INADMISSIBLE for run in runs]
    anchors = np.array([places[run].mean(axis=0) for run in runs])
    Callouts(ax, anchors, labels, away=away, colours=colours, optional=not is_few)


def _unresolved(points: Array, admissible_count: int) -> list[list[int]]:
    """Runs of vertices that look like one point, and are all admissible or all not."""
    runs = [[0]]
    for vertex in range(1, len(points)):
        is_near = np.linalg.norm(points[vertex] - points[runs[-1][0]]) < _UNRESOLVED
        if is_near and vertex != admissible_count:
            runs[-1].append(vertex)
        else:
            runs.append([vertex])
    return runs


def dot(is_admissible: bool) -> dict[str, Any]:
    """The marker of a vertex."""
    return {
        "linestyle": "none",
        "marker": "o",
        "markersize": 5.5 if is_admissible else 5,
        "markeredgecolor": COLOURS["ink"],
        "markerfacecolor": COLOURS["frontier"] if is_admissible else "white",
    }


def _spread(points: Array) -> Array:
    """The first vertex, and then always the one farthest from those that are chosen."""
    is_crowded = points.shape[1] == 3 and len(points) > 2 * MAX_NAMED
    spacing = _SOLID_SPACING if is_crowded else _SPACING
    chosen = [0]
    distances = np.linalg.norm(points - points[0], axis=1)
    while distances.max() > spacing:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return np.sort(chosen)


def key_to_vertices(ax: Axes, vertices: Numbered) -> None:
    """Legend entries that say which rule each number is, or else how many vertices there are."""
    count = len(vertices.risks)
    looks = [dot(i < vertices.admissible_count) for i in range(len(vertices.rules))]
    if not write_key(ax, [str(i) for i in range(len(looks))], vertices.rules, looks):
        label = f"vertices 0 to {count - 1}" if count > 1 else "vertex 0"
        ax.plot([], [], label=f"some of {label}" if count > MAX_NAMED else label, **dot(True))


def write_key(
    ax: Axes, tags: Sequence[str], rules: Sequence[Any], looks: Sequence[dict[str, Any]]
) -> bool:
    """A legend entry for each rule, under a heading. False if there are none, or they run on."""
    named, notes = short_names(rules)
    if not named:
        return False
    write_note(ax, _heading(rules[0]), HEADING)
    for tag, words, look in zip(tags, named, looks):
        ax.plot([], [], label=text(f"{tag}: {words}", MAX_NAME + 4), gid=KEY, **look)
    for note in notes:
        write_note(ax, note)
    return True


def short_names(rules: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The names of deterministic rules, and what their letters stand for; none if they run on."""
    named = rule_names(rules, name)
    letters: dict[Any, str] = {}
    if max(map(len, named), default=0) > MAX_NAME and isinstance(rules[0], Rule):
        named, letters = _abbreviated(rules, named)
    if any(len(words) > 3 * MAX_NAME - 10 or words.endswith(UNFINISHED) for words in named):
        return [], []
    return named, [f"{letter} = {name(action)}" for action, letter in letters.items()]


def _abbreviated(rules: Sequence[Rule], named: list[str]) -> tuple[list[str], dict[Any, str]]:
    """The names with a letter for each action, and those letters, if that is much shorter."""
    used = np.unique([rule.indices for rule in rules])
    if len(used) > MAX_NAMED or len(rules[0].observations) == 1:
        return named, {}
    actions = [rules[0].action_labels[a] for a in used]
    initials = [name(action)[:1].upper() for action in actions]
    are_apt = len(set(initials)) == len(actions) and all(map(str.isalpha, initials))
    letters = dict(zip(actions, initials if are_apt else ascii_uppercase))
    short = rule_names(rules, name, letters.__getitem__)
    return (short, letters) if 3 * max(map(len, short)) < 2 * max(map(len, named)) else (named, {})


def _heading(rule: Any) -> str:
    if not isinstance(rule, Rule):
        return "Policies"
    if len(rule.observations) == 1:
        return "Actions"
    if len(rule.observations) > MAX_LISTED:
        return "Rules"
    seen = names(rule.observations)
    return f"Actions after {('; ' if max(map(len, seen)) > 15 else ', ').join(seen)}"


def write_note(ax: Axes, words: str, gid: str = KEY) -> None:
    """A legend entry with no marker."""
    ax.plot([], [], linestyle="none", label=text(words, 34, 4), gid=gid)


def worst_corner(points: Array, words: Wording) -> Array:
    """The corner of the points' box that is farthest from the frontier."""
    return np.asarray(points.min(axis=0) if words.is_payoff else points.max(axis=0))
