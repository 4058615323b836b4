"""The law of a rule's loss."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...finite.bayesian import distribution
from ...model.arithmetic.numbers import Array, floats
from ...model.problem import Problem
from ...model.reading.cells import read_probability
from ...typing import NumberLike, PriorLike, RuleLike
from ..drawing.labels import number
from ..drawing.legends import legend
from ..drawing.style import COLOURS, panels, tint

_MAX_STEMS = 60
_BINS = 50


def loss_distribution(
    problem: Problem | distribution.LossDistribution,
    rule: RuleLike | None = None,
    prior: PriorLike | None = None,
    *,
    quantile: NumberLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The probability of each loss, and the mean. A triangle at the right is an infinite loss.

    Past 60 values, neighbours share a bar.

    Parameters
    ----------
    problem : Problem or LossDistribution
        A problem, to go with `rule` and `prior`; or the result of `fdt.loss_distribution`.
    rule : Rule, sequence, mapping or function, optional
        In any form that `Problem.rule` takes.
    prior : sequence, mapping, Series or "uniform", optional
        A probability for each state.
    quantile : number from 0 to 1, optional
        A level to mark, such as 0.95.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if isinstance(problem, distribution.LossDistribution) and rule is None and prior is None:
        law = problem
    elif isinstance(problem, distribution.LossDistribution) or rule is None or prior is None:
        raise ValueError("expected a problem, a rule and a prior, or a LossDistribution alone")
    else:
        law = distribution.loss_distribution(problem, rule, prior)
    words = law._wording
    lines = [("mean", law.mean, "bayes", "--")]
    if quantile is not None:
        level = read_probability(quantile, "quantile", law.values)
        # A quantile of the loss is the opposite one of the payoff.
        share = 1 - level if words.is_payoff else level
        lines.append((f"{number(share)} quantile", law.quantile(level), "minimax", ":"))
    values, chances = words.signed(floats(law.values)), floats(law.probabilities)
    finite = np.isfinite(values)
    ax = panels() if ax is None else ax
    _draw_chances(ax, values[finite], chances[finite])
    for name, value, idea, style in lines:
        label = f"{name} {number(words.signed(value))}"
        look: dict[str, Any] = {"color": COLOURS[idea], "linestyle": style, "label": label}
        if value < np.inf:
            ax.axvline(float(words.signed(value)), gid=name.split()[-1], zorder=3, **look)
        else:
            ax.plot([], [], **look)
    if not finite.all():
        endless = words.say("infinite", "minus infinity")
        ax.plot(
            [0 if words.is_payoff else 1],
            chances[-1:],
            words.say(">", "<"),
            color=COLOURS["frontier"],
            clip_on=False,
            gid="infinite",
            transform=ax.get_yaxis_transform(),
            label=f"{endless}, probability {number(law.probabilities[-1])}",
        )
    ax.set(xlabel=words.loss, ylim=(0, max(ax.get_ylim()[1], 1.05 * chances.max())))
    legend(ax)
    return ax


def _draw_chances(ax: Axes, values: Array, chances: Array) -> None:
    colour = COLOURS["frontier"]
    if len(values) <= _MAX_STEMS:
        ax.vlines(values, 0, chances, color=colour, linewidth=2)
        ax.plot(values, chances, "o", color=colour, markersize=5, clip_on=False, gid="chances")
        ax.set_ylabel("probability")
    else:
        ax.stairs(
            *np.histogram(values, _BINS, weights=chances),
            fill=True,
            color=tint(colour, 0.45),
            gid="bars",
        )
        ax.set_ylabel("probability of each bar")
