"""What a rule does after each observation."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...model.arithmetic.numbers import Array, floats
from ...model.continuous.problem import ContinuousProblem
from ...model.labels import Bin, Labels
from ...model.problem import Problem
from ...model.reading.matching import as_numbers
from ...model.rule import IMPOSSIBLE, Rule
from ...results.solution import Solution
from ...results.tests import BestTest
from ...typing import RuleLike
from ..drawing.labels import name, names, number
from ..drawing.legends import legend
from ..drawing.maps import CHANCES, MAP_SIZE, Plane, colour_bar, draw_choices, draw_values, plane_of
from ..drawing.style import COLOURS, FILLS, axes_or_new
from ..drawing.ticks import label_ticks, state_axis

_MAX_NAMED = 12
_MAX_MARKED = 40
_MAX_CELLS = 200


def rule(
    problem: Problem | ContinuousProblem | Rule | Solution | BestTest,
    rule: RuleLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """What a rule does after each observation.

    A numeric estimate is drawn as a curve. Where observations are pairs, as in a 2 x 2 table, or
    three counts with a fixed total, a choice of a few actions is drawn as regions, and an estimate
    as a map. Any other rule is a heat map of each action's probability, in which neighbours share a
    cell past 200 rows or columns.

    Parameters
    ----------
    problem : Problem, ContinuousProblem, Rule, test or other result
        A problem, to go with `rule`; or else the rule itself, or a result that has one.
    rule : rule in any form, optional
        The rule to draw.
    ax : matplotlib Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if isinstance(problem, Problem | ContinuousProblem) and rule is not None:
        shown = problem.rule(rule)
    elif isinstance(problem, Rule | Solution | BestTest) and rule is None:
        shown = problem if isinstance(problem, Rule) else problem.rule
    else:
        raise ValueError("expected a Problem and a rule, or a Rule alone, or a result that has one")
    estimates = _estimates(shown.action_labels)
    plane = plane_of(shown.observations)
    if plane is not None and (estimates is not None or _has_regions(shown)):
        return _map(axes_or_new(ax, MAP_SIZE), shown, estimates, plane)
    ax = axes_or_new(ax, (6.4, 3.6))
    return _heat_map(ax, shown) if estimates is None else _curve(ax, shown, estimates)


def _estimates(actions: Labels) -> Array | None:
    """The actions as numbers, unless they are only two, or a few that go by their positions."""
    if len(actions) <= 2 or (len(actions) <= _MAX_NAMED and actions == tuple(range(len(actions)))):
        return None
    return as_numbers(actions)


def _curve(ax: Axes, shown: Rule, estimates: Array) -> Axes:
    """The mean estimate, and where the rule randomizes, a dot for each that it may give."""
    places, chances = _observation_axis(ax, shown.observations), floats(shown.matrix)
    means, order = np.where(shown.decided, chances @ estimates, np.nan), np.argsort(places)
    label = "estimate" if shown.is_deterministic else "mean estimate"
    ax.plot(
        places[order],
        means[order],
        color=COLOURS["frontier"],
        linewidth=1.8,
        markersize=4,
        marker="o" if len(places) <= _MAX_MARKED else "",
        label=label,
        gid="estimate",
    )
    x, a = np.nonzero((chances > 0) & (chances.max(axis=1) < 1)[:, None] & shown.decided[:, None])
    if len(x):
        ax.scatter(
            places[x],
            estimates[a],
            6 + 40 * chances[x, a],
            COLOURS["rule"],
            linewidths=0,
            label="drawn at random,\nlarger if likelier",
            gid="random",
        )
        legend(ax)
    ax.set(xlabel="observation", ylabel="estimate")
    return ax


def _observation_axis(ax: Axes, observations: Labels) -> Array:
    """Where each observation goes. A bin goes at its middle, or at its one finite end."""
    if len(observations) > 2 and all(isinstance(label, Bin) for label in observations):
        ends = np.array(observations)
        return np.asarray(np.where(np.isinf(ends), ends[:, ::-1], ends).mean(axis=1))
    if all(isinstance(label, int) for label in observations):
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return state_axis(ax, observations)


def _has_regions(shown: Rule) -> bool:
    """Whether one colour can say what the rule does at an observation."""
    if len(shown.action_labels) == 2:
        return True
    return shown.indices is not None and len(np.unique(shown.indices)) <= len(FILLS) + 1


def _map(ax: Axes, shown: Rule, estimates: Array | None, plane: Plane) -> Axes:
    """At each pair: the mean estimate, the action, or the chance of the second of two actions."""
    blank = np.where(shown.decided, 0, np.nan)
    if estimates is not None:
        means = floats(shown.matrix) @ estimates
        draw_values(ax, plane, means + blank, "observation", "estimate", cmap="viridis")
    elif shown.indices is not None:
        is_pair = len(shown.action_labels) == 2
        used = np.arange(2) if is_pair else np.unique(shown.indices[shown.decided])
        actions = names([shown.action_labels[a] for a in used])
        draw_choices(ax, plane, np.searchsorted(used, shown.indices) + blank, actions)
    else:
        chances = floats(shown.matrix[:, 1]) + blank
        label = f"probability of {name(shown.action_labels[1])}"
        draw_values(ax, plane, chances, "observation", label, cmap=CHANCES, vmin=0, vmax=1)
    return ax


def _heat_map(ax: Axes, shown: Rule) -> Axes:
    (width, height), chances = shown.matrix.shape, shown.matrix * shown.decided[:, None]
    image = ax.imshow(
        _pooled(floats(chances)).T,
        cmap=CHANCES,
        vmin=0,
        vmax=1,
        origin="lower",
        aspect="auto",
        interpolation="none",
        extent=(-0.5, width - 0.5, -0.5, height - 0.5),
    )
    if width <= 8 and height <= 14:
        _write_cells(ax, chances)
    else:
        colour_bar(ax, image, "probability")
    _hatch_impossible(ax, shown.decided)
    label_ticks(ax.xaxis, shown.observations)
    label_ticks(ax.yaxis, shown.action_labels)
    ax.set(xlabel="observation", ylabel="action")
    return ax


def _hatch_impossible(ax: Axes, decided: Array) -> None:
    """Cover each run of observations at which the rule has no decision, and name the longest."""
    runs = np.flatnonzero(np.diff(np.r_[True, decided, True])).reshape(-1, 2) - 0.5
    if not len(runs):
        return
    style: dict[str, Any] = {"facecolor": "white", "edgecolor": "lightgrey", "hatch": "//"}
    ax.broken_barh(
        np.c_[runs[:, 0], np.diff(runs)].tolist(), (-0.5, np.ptp(ax.get_ylim())), **style
    )
    longest = runs[np.diff(runs).argmax()]
    turn = 90 * (4 * np.ptp(longest) < len(decided))
    ax.text(
        longest.mean(), sum(ax.get_ylim()) / 2, IMPOSSIBLE, ha="center", va="center", rotation=turn
    )


def _pooled(matrix: Array) -> Array:
    """The mean over neighbouring observations of the chance of a run of neighbouring actions."""
    rows, columns = (
        np.linspace(0, size, min(size, _MAX_CELLS) + 1).astype(int) for size in matrix.shape
    )
    sums = np.add.reduceat(np.add.reduceat(matrix, rows[:-1], axis=0), columns[:-1], axis=1)
    return np.asarray(sums / np.diff(rows)[:, None])


def _write_cells(ax: Axes, matrix: Array) -> None:
    for x, action in np.argwhere(matrix > 0):
        chance = matrix[x, action]
        colour = "white" if chance > 0.7 else "black"
        ax.text(x, action, number(chance), ha="center", va="center", color=colour, size="small")
    for rule_off, size in zip((ax.axvline, ax.axhline), matrix.shape):
        for edge in range(1, size):
            rule_off(edge - 0.5, color="white", linewidth=2)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
