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
"""So many vertices are all numbered."""

MAX_NUMBERED = 20
"""Of more vertices, at most so many are numbered, so that the key is about as tall as the axes."""

MAX_AT_MARK = 6
"""Of the vertices that are Bayes for one marked prior, so many are numbered before any others."""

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
    """Empty if there are more than `MAX_NAMED`."""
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


def keyed_rules(problem: Any, vertices: Numbered, ranked: Sequence[int]) -> dict[int, Any]:
    """The rules of as many of the `ranked` vertices as a key has room for, in order of number."""
    if vertices.rules or not ranked:
        return {vertex: vertices.rules[vertex] for vertex in sorted(ranked)}
    rules = _rules_at(problem, *ranked[:MAX_NUMBERED])
    is_wrapped = any(len(words) > MAX_NAME for words in short_names(rules)[0])
    kept = ranked[:MAX_NAMED] if is_wrapped else ranked
    return dict(sorted(zip(kept, rules)))


@shapes.remembered
def _rules_at(problem: Any, *vertices: int) -> list[Any]:
    # The frontier itself is not remembered, since it would keep its problem alive.
    rules = frontier(problem).vertex_rules
    return [rules[vertex] for vertex in vertices]


def bayes_vertices(vertices: Numbered, prior: Array) -> Array:
    """The vertices whose Bayes risk is the least, as far as a picture can show."""
    values = vertices.risks @ floats(prior)
    return np.flatnonzero(values - values.min() <= 1e-6 * np.ptp(values))


def well_apart(places: Array, at_marks: Sequence[Array] = ()) -> list[int]:
    """The vertices to number: all of a few, or else those at marks and then some of the rest.

    Each is the farthest of its group from those before it.
    """
    if len(places) <= MAX_NAMED:
        return list(range(len(places)))
    points = _in_unit_box(places)
    is_crowded = points.shape[1] == 3 and len(points) > 2 * MAX_NAMED
    groups = [(group, _UNRESOLVED, MAX_AT_MARK) for group in at_marks]
    groups += [(np.arange(len(points)), _SOLID_SPACING if is_crowded else _SPACING, MAX_NUMBERED)]
    chosen: list[int] = []
    distances = np.full(len(points), np.inf)
    for group, spacing, most in groups:
        for _ in range(min(most, MAX_NUMBERED - len(chosen))):
            vertex = int(group[distances[group].argmax()])
            if distances[vertex] <= spacing:
                break
            chosen.append(vertex)
            distances = np.minimum(distances, np.linalg.norm(points - points[vertex], axis=1))
    return chosen


def _in_unit_box(places: Array) -> Array:
    return scaled(places - places.min(axis=0), axis=0)


def number_vertices(
    ax: Any, vertices: Numbered, places: Array, away: Array, chosen: Sequence[int] = ()
) -> None:
    """A dot and a number at the `places` of the `chosen` vertices, or of some well apart."""
    chosen = chosen or well_apart(places)
    dotted = [vertex for vertex in chosen if vertex < vertices.admissible_count]
    ax.plot(*places[dotted].T, zorder=5.5, gid="vertices", **dot(True))
    if len(places) <= MAX_NAMED:
        runs = _unresolved(_in_unit_box(places), vertices.admissible_count)
    else:
        runs = [[vertex] for vertex in chosen]
    labels = [f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    colours = [COLOURS["ink"] if run[0] in dotted else _INADMISSIBLE for run in runs]
    anchors = np.array([places[run].mean(axis=0) for run in runs])
    Callouts(ax, anchors, labels, away=away, colours=colours)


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


def key_to_vertices(ax: Axes, vertices: Numbered, rules: dict[int, Any]) -> None:
    """Legend entries that say which rule each number is, and whether there are other vertices."""
    count = len(vertices.risks)
    looks = [dot(vertex < vertices.admissible_count) for vertex in rules]
    has_key = write_key(ax, list(map(str, rules)), list(rules.values()), looks)
    label = f"vertices 0 to {count - 1}" if count > 1 else "vertex 0"
    if len(rules) < count:
        ax.plot([], [], label=f"some of {label}", **dot(True))
    elif not has_key:
        ax.plot([], [], label=label, **dot(True))


def write_key(
    ax: Axes, tags: Sequence[str], rules: Sequence[Any], looks: Sequence[dict[str, Any]]
) -> bool:
    """A legend entry for each rule, under a heading. False if there are none, or they run on."""
    named, notes = short_names(rules)
    if not named:
        return False
    write_heading(ax, rules[0])
    for tag, words, look in zip(tags, named, looks):
        ax.plot([], [], label=text(f"{tag}: {words}", MAX_NAME + 4), gid=KEY, **look)
    for note in notes:
        write_note(ax, note)
    return True


def short_names(rules: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The names of deterministic rules, and what their letters stand for; none if they run on."""
    named = rule_names(rules, name)
    letters: dict[Any, str] = {}
    if max(map(len, named), default=0) > MAX_NAME:
        named, letters = _abbreviated(rules, named)
    if any(len(words) > 3 * MAX_NAME - 10 or words.endswith(UNFINISHED) for words in named):
        return [], []
    return named, [f"{letter} = {name(action)}" for action, letter in letters.items()]


def _abbreviated(rules: Sequence[Any], named: list[str]) -> tuple[list[str], dict[Any, str]]:
    """The names with a letter for each action, and those letters, if that is much shorter."""
    first = rules[0]
    if not isinstance(first, Rule):
        actions = used = list(first._stages.actions)
    elif len(first.observations) > 1:
        used = [first.action_labels[a] for a in np.unique([rule.indices for rule in rules])]
        # If all the actions have letters, then pictures that name different rules agree on them.
        actions = list(first.action_labels) if len(first.action_labels) <= MAX_NAMED else used
    else:
        return named, {}
    if len(actions) > MAX_NAMED:
        return named, {}
    initials = [name(action)[:1].upper() for action in actions]
    are_apt = len(set(initials)) == len(actions) and all(map(str.isalpha, initials))
    alphabet = dict(zip(actions, initials if are_apt else ascii_uppercase))
    letters = {action: alphabet[action] for action in used}
    short = rule_names(rules, name, letters.__getitem__)
    return (short, letters) if 3 * max(map(len, short)) < 2 * max(map(len, named)) else (named, {})


def write_heading(ax: Axes, rule: Any) -> None:
    """The legend entry that says how to read the names of rules like this one."""
    write_note(ax, _heading(rule), HEADING)


def _heading(rule: Any) -> str:
    if not isinstance(rule, Rule):
        return "Policies"
    if len(rule.observations) == 1:
        return "Actions"
    if len(rule.observations) > MAX_LISTED:
        first, second, last = names([rule.observations[x] for x in (0, 1, -1)])
        return f"Rules on {_listed([first, second, '…', last])}"
    return f"Actions after {_listed(names(rule.observations))}"


def _listed(seen: list[str]) -> str:
    return ("; " if max(map(len, seen)) > 15 else ", ").join(seen)


def write_note(ax: Axes, words: str, gid: str = KEY) -> None:
    """A legend entry with no marker."""
    ax.plot([], [], linestyle="none", label=text(words, 34, 4), gid=gid)


def worst_corner(points: Array, words: Wording) -> Array:
    """The corner of the points' box that is farthest from the frontier."""
    return np.asarray(points.min(axis=0) if words.is_payoff else points.max(axis=0))
