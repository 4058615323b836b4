"""What a sample is worth, against its size."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...finite.value import finite_value_of_information
from ...model.arithmetic.numbers import floats, like
from ...model.experiment import read_experiment
from ...model.problem import Problem, require_problem
from ...model.reading.cells import read_count, read_nonnegative
from ...results.value_of_information import ValueOfInformation
from ...typing import NumberLike, PriorLike
from ..drawing.labels import number
from ..drawing.legends import legend
from ..drawing.style import COLOURS, PALETTE, mark, panels


def value_of_information(
    problem: Problem,
    prior: PriorLike,
    sizes: int | Iterable[int] = 20,
    *,
    cost: NumberLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The value of n independent draws against n, under the value of perfect information.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.
    sizes : int or sequence of int
        The largest n, or all of them.
    cost : number, optional
        The cost of one draw. With it the net value is drawn too, and the best size is marked.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    require_problem(problem, "value_of_information")
    draws: Sequence[int] = (
        sorted({read_count(n, "an entry of sizes") for n in sizes})
        if np.iterable(sizes)
        else range(read_count(sizes, "sizes") + 1)
    )
    if not draws:
        raise ValueError("sizes is empty; it needs at least one sample size")
    price = None if cost is None else read_nonnegative(cost, "cost", problem.loss)
    # The largest comes first, so that one past the limit is refused at once.
    worths = [_worth(problem, prior, n) for n in draws[::-1]][::-1]
    evpi, evsi = worths[0].evpi, like([worth.evsi for worth in worths], problem.loss)
    if evpi == np.inf:
        raise ValueError("with no data every action has an infinite risk, so no value can be drawn")
    ax = panels() if ax is None else ax
    dots: dict[str, Any] = {"marker": "o" if len(draws) <= 41 else "", "markersize": 4}
    label = f"perfect information, {number(evpi)}"
    ax.axhline(float(evpi), linestyle="--", color=COLOURS["muted"], label=label, gid="evpi")
    ax.plot(draws, floats(evsi), color=PALETTE[0], label="the sample", gid="evsi", **dots)
    if price is not None:
        net = evsi - price * like(draws, evsi)
        best = int(net.argmax())
        ax.axhline(0, color=COLOURS["muted"], linewidth=0.7)
        dots |= {"linestyle": "-.", "markerfacecolor": "white"}
        ax.plot(draws, floats(net), color=PALETTE[1], label="less its cost", gid="net", **dots)
        label = f"best size {draws[best]}, net {number(net[best])}"
        mark(ax, [draws[best], float(net[best])], "bayes", label)
    ax.set(xlabel="sample size", ylabel="expected value of the information")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax)
    return ax


def _worth(problem: Problem, prior: Any, n: int) -> ValueOfInformation:
    one = problem.experiment
    total = one.family and one.family.total(n)
    sample = read_experiment(total, one.states, exact=one.exact) if total else one.repeat(n)
    return finite_value_of_information(Problem.of(problem.loss, sample, problem.actions), prior)
