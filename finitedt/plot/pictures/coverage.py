"""The coverage of intervals, against the parameter."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm

from ...model.arithmetic.numbers import Array, floats
from ...model.continuous.risk import RiskFunction
from ...model.reading.cells import read_probability
from ...results.coverage import Coverage
from ...results.shortest_intervals import ShortestIntervals
from ...typing import NumberLike
from ..drawing import labels
from ..drawing.labels import number, text
from ..drawing.legends import legend
from ..drawing.maps import colour_bar
from ..drawing.style import COLOURS, panels, series
from .continuous import curve_states

_UNDER_AND_OVER = LinearSegmentedColormap.from_list(
    "coverage", ["#67001F", "#E58368", "white", "#CFE3F0", "#8FC0DD"]
)
"""Only too little coverage is dark, so that it stands out in greyscale too."""

_MAP = 401
"""The states along each axis of a map. Fewer would blur the narrow strips."""

_MAP_WORK = 4e8
"""But a map has no more probabilities than this to sum, some seconds' worth."""


def coverage(
    results: Coverage | ShortestIntervals | Mapping[Any, Any] | list[Any],
    *,
    alpha: NumberLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The probability that intervals cover their target, against the state.

    For one parameter it is a curve with its jumps, and for two a map. A dot marks the infimum,
    which may lie in a dip that is too narrow to see.

    Parameters
    ----------
    results : result of `coverage` or `shortest_intervals`, or a list or mapping of them
        A mapping's keys name the curves. A map shows one result.
    alpha : number, optional
        The nominal chance of a miss. A line is drawn at `1 - alpha`, and a map is red below it.
        By default that of a result of `shortest_intervals`, or else 0.05.
    ax : matplotlib Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib Axes
    """
    given = _named(results)
    if alpha is None:
        alpha = next((r.alpha for r in given.values() if isinstance(r, ShortestIntervals)), 0.05)
    level = 1 - float(read_probability(alpha, "alpha", np.zeros(0)))
    if level in (0, 1):
        raise ValueError(f"alpha is {alpha}; expected a chance between 0 and 1, such as 0.05")
    named = {
        name: own._coverage if isinstance(own, ShortestIntervals) else own
        for name, own in given.items()
    }
    for own in named.values():
        if own._miss is not None and own._miss.likelihood.states.dimensions > 1:
            if len(named) > 1:
                raise ValueError("a map shows one result; draw each on axes of its own")
            return _map(own, own._miss, level, ax)

    ax = panels() if ax is None else ax
    for i, (name, own) in enumerate(named.items()):
        _curve(own, text(f"{name}: least {number(own.value)}"), series(i), ax)
    ax.axhline(level, color=COLOURS["ink"], linestyle=":", label=f"nominal {number(level)}")
    is_listed = all(own._listed is not None for own in named.values())
    ax.set(xlabel="target" if is_listed else "state", ylabel="coverage")
    legend(ax)
    return ax


def _named(results: Any) -> dict[str, Coverage | ShortestIntervals]:
    if isinstance(results, Mapping):
        pairs = [(labels.name(name), own) for name, own in results.items()]
    elif isinstance(results, list | tuple):
        pairs = [(f"intervals {i}", own) for i, own in enumerate(results)]
    else:
        pairs = [("coverage", results)]
    strangers = [own for _, own in pairs if not isinstance(own, Coverage | ShortestIntervals)]
    if strangers or not pairs:
        found = f"a {type(strangers[0]).__name__}" if strangers else "nothing"
        raise ValueError(
            f"results has {found}; expected what fdt.coverage or fdt.shortest_intervals returns"
        )
    return dict(pairs)


def _curve(result: Coverage, label: str, look: dict[str, Any], ax: Axes) -> None:
    colour = look["color"]
    if result._miss is not None:
        states = curve_states(result._miss)
        ax.plot(states, result.coverage_function(states), lw=1, label=label, **look)
        worst = result.state
    elif result._listed is not None:
        values, chances = result._listed[0], floats(result._listed[1])
        ax.plot(values, chances, ".", color=colour, label=label)
        worst = values[chances.argmin()]
    ax.plot(worst, float(result.upper), "o", color=colour, markeredgecolor="white", gid="least")


def _map(result: Coverage, miss: RiskFunction, level: float, ax: Axes | None) -> Axes:
    """Over the first two coordinates, which fix the third chance of a multinomial."""
    states = miss.likelihood.states
    if states.is_product and states.dimensions > 2:
        raise ValueError(
            "a picture has room for two coordinates; use coverage_function along a line of states"
        )
    ax = panels(size=(5.8, 5.0)) if ax is None else ax
    side = min(_MAP, int((_MAP_WORK / len(miss.actions)) ** 0.5))
    low, high = states.ends[:, :2]
    grid = np.stack(np.meshgrid(*np.linspace(low, high, side).T), axis=-1).reshape(-1, 2)
    image = ax.imshow(
        _on_grid(miss, grid).reshape(side, side),
        _UNDER_AND_OVER,
        TwoSlopeNorm(level, min(float(result.value), 2 * level - 1), 1),
        origin="lower",
        extent=tuple(states.ends[:, :2].T.ravel()),
        aspect="auto",
    )
    bar = colour_bar(ax, image, "coverage")
    bar.ax.set_yscale("linear")
    label = f"least {number(result.value)}; white is the nominal {number(level)}"
    look: dict[str, Any] = {"color": COLOURS["ink"], "markeredgecolor": "white", "clip_on": False}
    ax.plot(*result.state[:2], "o", label=label, gid="least", **look)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, fontsize="small")
    ax.set(xlabel="first parameter", ylabel="second parameter")
    return ax


def _on_grid(miss: RiskFunction, grid: Array) -> Array:
    """The coverage at pairs of coordinates, and NaN where no state has them."""
    states = miss.likelihood.states
    if states.is_product:
        return 1 - miss(grid)
    points = np.c_[grid, 1 - grid.sum(axis=1)][:, : states.dimensions]
    is_held = states.whole.holds(points)
    values = np.full(len(points), np.nan)
    values[is_held] = 1 - miss(points[is_held])
    return values
