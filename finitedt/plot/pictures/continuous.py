"""Risk and power as functions of a continuous state, with a prior's atoms."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from ...model.arithmetic.numbers import Array, floats
from ...model.continuous.problem import ContinuousProblem, model_of
from ...model.continuous.risk import RiskFunction
from ...model.labels import is_pandas
from ...model.report import LOSSES, Wording
from ...model.rule import Rule
from ...questions.minimax import minimax
from ...results.solution import Solution
from ...results.tests import ContinuousTest, MostPowerfulTest
from ..drawing.labels import criterion, name, number, quantity, text
from ..drawing.legends import legend
from ..drawing.maps import colour_bar, draw_over_states, has_map
from ..drawing.style import COLOURS, MAX_MARKED, PALETTE, panels, series
from ..drawing.ticks import state_axis

_LINE, _MAP = 1501, 121
"""The states along each axis of a curve and of a map."""

_ATOMS = 0.2
"""The share of the height that is kept for the atoms."""


def draw_risks(problem: ContinuousProblem, rules: Any, ax: Axes | None) -> Axes:
    """`risk_functions`, for a continuous problem."""
    named = _named(problem, minimax(problem) if rules is None else rules)
    model = model_of(problem)
    functions = {
        label: model.risk_function(problem.rule(getattr(own, "rule", own)))
        for label, own in named.items()
    }
    if model.states.dimensions > 1 and len(functions) > 1:
        raise ValueError("a map over two coordinates shows one rule; draw each on axes of its own")
    solutions = [own for own in named.values() if isinstance(own, Solution)]
    prior_name, atoms = next(filter(None, map(_atoms, solutions)), ("", None))
    words = problem.wording
    ax = _drawn(functions, words, quantity(words), atoms, prior_name, ax)
    caps = {cap for own in solutions if (cap := own._cap()) is not None}
    for cap in () if ax.images else sorted(caps):
        label = f"{words.say('cap', 'at least')} {number(words.signed(cap))}"
        ax.axhline(words.signed(cap), color=COLOURS["muted"], linestyle=":", label=label)
        legend(ax)
    return ax


def _atoms(solution: Solution) -> tuple[str, tuple[Array, Array]] | None:
    """The name, the states and the weights of a result's atoms, if it has any."""
    label, weights = solution._weights()
    if weights is None or not weights.any() or isinstance(solution.states[0], str):
        return None
    return label, (floats(solution.states), weights)


def draw_power(test: MostPowerfulTest | ContinuousTest, *, ax: Axes | None = None) -> Axes:
    """`plot.power`, for a most powerful test."""
    if not isinstance(test, MostPowerfulTest | ContinuousTest):
        raise ValueError(
            "power takes the result of most_powerful_test or sequential_test, not a "
            f"{type(test).__name__}"
        )
    kind, level = "probability of rejecting", f"level {number(test.alpha)}"
    if isinstance(test, ContinuousTest):
        atoms = test.null_support, test.null_prior
        ax = _drawn({"power": test._function}, LOSSES, kind, atoms, "least favourable null", ax)
    elif has_map(test.states):
        return draw_over_states(ax, test.states, floats(test.power_function), kind)
    else:
        ax = panels() if ax is None else ax
        places = state_axis(ax, test.states)
        order, marker = np.argsort(places), "o" if len(places) <= MAX_MARKED else ""
        ax.plot(
            places[order],
            floats(test.power_function)[order],
            marker=marker,
            color=PALETTE[0],
            label="power",
        )
        ax.set(xlabel="state", ylabel=kind)
    if not ax.images:
        ax.axhline(float(test.alpha), color=COLOURS["muted"], linestyle=":", label=level)
        legend(ax)
    return ax


def _named(problem: ContinuousProblem, rules: Any) -> dict[str, Any]:
    def is_rule(entry: Any) -> bool:
        is_table = is_pandas(entry, "Series", "DataFrame")
        return is_table or callable(entry) or isinstance(entry, Rule | Solution | list | np.ndarray)

    if isinstance(rules, Mapping) and rules and all(map(is_rule, rules.values())):
        return {name(key): own for key, own in rules.items()}
    members = rules if isinstance(rules, list | tuple) and rules and is_rule(rules[0]) else [rules]
    kinds = [
        criterion(problem.wording, own.caption()) if isinstance(own, Solution) else "rule"
        for own in members
    ]
    return {
        kind if kinds.count(kind) == 1 else f"{kind} {i}": own
        for i, (kind, own) in enumerate(zip(kinds, members))
    }


def _drawn(
    functions: dict[str, RiskFunction],
    words: Wording,
    kind: str,
    atoms: Any,
    prior_name: str,
    ax: Axes | None,
) -> Axes:
    first = next(iter(functions.values()))
    ends = first.likelihood.states.ends
    support, prior = cast(tuple[Any, Any], atoms or (None, None))
    if ends.shape[1] > 1:
        values = words.signed(_map(first))
        ends = ends[:, :2]
        ax = panels(size=(5.8, 5.0)) if ax is None else ax
        image = ax.imshow(
            values, "Blues", origin="lower", extent=tuple(ends.T.ravel()), aspect="auto"
        )
        colour_bar(ax, image, kind)
        if support is not None:
            ax.scatter(
                support[:, 0],
                support[:, 1],
                s=10 + 90 * prior / prior.max(),
                c=COLOURS["minimax"],
                edgecolors="white",
                label=prior_name,
                gid="atoms",
                clip_on=False,
            )
            ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, fontsize="small")
        ax.set(xlabel="first parameter", ylabel="second parameter")
        return ax
    ax = panels() if ax is None else ax
    for i, (label, function) in enumerate(functions.items()):
        states = curve_states(function)
        ax.plot(
            states,
            words.signed(function(states[:, None])),
            linewidth=1.8,
            label=text(label),
            gid="risk",
            **series(i),
        )
    ax.set(xlabel="state", ylabel=kind)
    # From 0, a risk that is flat looks flat.
    low, high = min(ax.dataLim.y0, 0), max(ax.dataLim.y1, 0)
    height = (high - low) or 1
    ax.set_ylim(low, high + height / 20)
    if support is not None:
        ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high + height / 20])
        ax.set_ylim(low - 1.1 * _ATOMS * height, high + height / 20)
        tops = 0.75 * _ATOMS * prior / prior.max()
        look: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "color": COLOURS["ink"]}
        ax.vlines(support, 0, tops, linewidth=1, **look)
        ax.plot(support, tops, "o", markersize=3.5, label=prior_name, gid="atoms", **look)
        ax.axhline(low, color=COLOURS["muted"], linewidth=0.6)
    legend(ax)
    return ax


def _map(function: RiskFunction) -> Array:
    """The function over its first two coordinates, with NaN where there is no state."""
    states = function.likelihood.states
    low, high = states.ends[:, :2]
    axes = np.linspace(low, high, _MAP).T
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    if states.dimensions > 2:
        if not np.allclose(states.grid(2).sum(axis=1), 1):
            raise ValueError(
                "a picture has room for two coordinates; use problem.risk along a line of states"
            )
        # The third of three chances follows from the other two.
        points = np.c_[points, 1 - points.sum(axis=1)]
    is_state = states.whole.holds(points)
    values = np.full(len(points), np.nan)
    values[is_state] = function(points[is_state])
    return values.reshape(_MAP, _MAP)


def curve_states(function: RiskFunction) -> Array:
    """States for a curve, with one on each side of every kink."""
    if function.loss.states.is_finite:
        return np.sort(function.loss.states.whole.points[:, 0])
    low, high = function.likelihood.states.ends[:, 0]
    beside = [
        np.add.outer(
            kinks.offsets / kinks.normal[0], np.array([-1e-9, 1e-9]) * (high - low)
        ).ravel()
        for kinks in function.kinks
    ]
    return np.unique(np.r_[np.linspace(low, high, _LINE), *beside].clip(low, high))
