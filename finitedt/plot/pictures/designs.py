"""A sequential test's boundaries, and its power and expected size against the rate."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...model.arithmetic.numbers import Array
from ...model.labels import quote
from ...results.design import Design
from ...results.tests import ContinuousTest, MostPowerfulTest
from ..drawing import labels
from ..drawing.labels import number, text
from ..drawing.legends import legend
from ..drawing.style import COLOURS, PALETTE, panels, series, tint
from . import continuous

_DECISIONS = {"accept": PALETTE[1], "reject": PALETTE[0]}

_MOST_DOTS = 60
"""With a longer horizon, the totals at which a trial goes on are a band and not dots."""


def boundaries(design: Design, *, ax: Axes | None = None) -> Axes:
    """The totals at which a sequential test stops.

    For one count they are drawn against the number of draws. For two arms, each look has a pair of
    staircases in the plane of the two totals, and the trial goes on between them.

    Parameters
    ----------
    design : Design
        The result of `sequential_test`.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if not isinstance(design, Design):
        raise ValueError(f"design is {quote(design)}; expected the result of sequential_test(...)")
    ax = panels() if ax is None else ax
    if len(design.directions) == 1:
        _one_count(design, ax)
    else:
        _two_arms(design, ax)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    legend(ax)
    return ax


def _one_count(design: Design, ax: Axes) -> None:
    table = design.boundaries.astype(float)
    draws, low, high = design._trial.going_on()
    is_short = len(design.looks) <= _MOST_DOTS
    style: dict[str, Any] = {"color": tint(COLOURS["muted"], 0.6), "label": "go on", "gid": "go on"}
    if design.looks[-1] <= _MOST_DOTS and len(draws):
        totals = [np.arange(first, last + 1) for first, last in zip(low, high)]
        ax.plot(np.repeat(draws, high - low + 1), np.concatenate(totals), ".", **style)
    elif len(draws):
        ax.vlines(draws, low, high, linewidth=2, **style)
    markers = "v^" if design.directions[0] > 0 else "^v"
    for (decision, colour), marker in zip(_DECISIONS.items(), markers):
        side = "below" if marker == "v" else "above"
        ax.plot(
            table[decision].dropna(),
            marker=marker if is_short else ".",
            markersize=6 if is_short else 2,
            linestyle="none",
            color=colour,
            label=f"{decision} here or {side}",
            gid=decision,
        )
    if len(coins := design.coins):
        ring: dict[str, Any] = {"color": COLOURS["ink"], "fillstyle": "none"}
        ax.plot(*zip(*coins.index), "o", label="toss a coin", gid="coins", **ring)
    ax.set(xlabel="draws", ylabel="total so far")
    ax.set_xlim(left=0)


def _two_arms(design: Design, ax: Axes) -> None:
    table = design.boundaries.astype(float)
    # More staircases than colours could not be told apart.
    shown = np.unique(np.linspace(0, len(design.looks) - 1, len(PALETTE) - 1).round().astype(int))
    for colour, marker, draws in zip(PALETTE, "osD^vPX", np.array(design.looks)[shown]):
        own = table.loc[draws]
        look: dict[str, Any] = {"color": colour, "drawstyle": "steps-mid", "linewidth": 1.2}
        look |= {"marker": marker, "markersize": 3.5, "markevery": 1 + len(own) // 12}
        ax.plot(own["reject"], label=f"{draws} to an arm", gid="reject", **look)
        if draws < design.looks[-1]:
            ax.plot(own["accept"], linestyle=":", gid="accept", **look)
    sides = ["above", "below"][:: design.directions[1]]
    ax.plot([], [], color=COLOURS["muted"], label=f"reject here or {sides[0]}")
    ax.plot([], [], ":", color=COLOURS["muted"], label=f"accept here or {sides[1]}")
    ax.set(xlabel="total in the first arm", ylabel="total in the second arm")


def sample_size(designs: Design | Mapping[Any, Design], *, ax: Axes | None = None) -> Axes:
    """The expected number of draws against the rate, beside the size of the fixed-sample test.

    With two arms, the second arm's rate moves, and the first stays at its rate in `at`.

    Parameters
    ----------
    designs : Design, or a mapping from names to designs
        Results of `sequential_test`. The hypotheses that are marked are the first one's.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    named = _named(designs, "expected size")
    ax = _curves(named, "draws", ax)
    first = next(iter(named.values()))
    if first.fixed_size is not None:
        label = f"fixed sample, {first.fixed_size}"
        ax.axhline(first.fixed_size, color=COLOURS["muted"], linestyle="--", label=label)
    ax.set(ylabel="expected draws" + " to an arm" * (len(first.directions) == 2))
    ax.set_ylim(bottom=0)
    legend(ax)
    return ax


def power(
    test: MostPowerfulTest | ContinuousTest | Design | Mapping[Any, Design],
    *,
    ax: Axes | None = None,
) -> Axes:
    """A test's probability of rejecting, against the state, with its level.

    A most powerful test of a continuous family also shows the least favourable prior on the null,
    and with two parameters it is a map. Sequential tests are drawn as by `sample_size`.

    Parameters
    ----------
    test : result of `most_powerful_test` or `sequential_test`
        The test whose power is drawn. Several sequential tests go in a mapping from their names.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if not isinstance(test, Design | Mapping):
        return continuous.draw_power(test, ax=ax)
    named = _named(test, "power")
    ax = _curves(named, "reject", ax)
    first = next(iter(named.values()))
    label = f"level {number(first.alpha)}, power {number(1 - first.beta)}"
    for height in first.alpha, 1 - first.beta:
        ax.axhline(float(height), color=COLOURS["muted"], linestyle="--", linewidth=1, label=label)
        label = ""
    ax.set(ylabel="probability of rejecting")
    legend(ax)
    return ax


def _named(designs: Any, name: str) -> dict[str, Design]:
    named = designs if isinstance(designs, Mapping) else {name: designs}
    if not named or not all(isinstance(own, Design) for own in named.values()):
        raise ValueError(
            f"cannot draw {quote(designs)}; expected the result of sequential_test(...), or a "
            "mapping from names to such results"
        )
    if len({len(own.directions) for own in named.values()}) > 1:
        raise ValueError("there are tests of one arm and of two; draw each kind on its own axes")
    return {labels.name(key): own for key, own in named.items()}


def _curves(named: dict[str, Design], figure: str, ax: Axes | None) -> Axes:
    """One of each design's figures, along the first one's line of states."""
    ax = panels() if ax is None else ax
    line, marks = next(iter(named.values()))._trial.line()
    for i, (name, design) in enumerate(named.items()):
        own: Array = line[line[:, -1] <= design._trial.patient.box.ends[1, -1]]
        heights = design._trial.figure(figure, own)
        ax.plot(own[:, -1], heights, linewidth=1.8, label=text(name), gid=figure, **series(i))
    # With two arms, a hypothesis need not lie on the line that is drawn.
    suffix = "'s rate" if line.shape[1] == 2 else ""
    for name, rate in zip([f"null{suffix}", f"alternative{suffix}"], marks):
        ax.axvline(rate, color=COLOURS["muted"], linestyle=":", linewidth=1)
        side = "right" if rate == min(marks) else "left"
        place = ax.get_xaxis_transform()
        ax.text(rate, 1.01, name, transform=place, ha=side, color=COLOURS["muted"], size="small")
    two_arms = f"rate in the second arm, with {number(line[0, 0])} in the first"
    ax.set(xlabel="rate" if line.shape[1] == 1 else two_arms)
    return ax
