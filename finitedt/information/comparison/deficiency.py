"""Le Cam's deficiency: how nearly one experiment can imitate another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import (
    Array,
    Number,
    above_least,
    dot,
    full,
    like,
    scalar,
    shares,
    tolerance,
)
from ...model.experiment import Experiment
from ...model.labels import Labels
from ...model.report import Grid, Part, Report, show
from ...solver.sparse.program import SparseProgram
from ...solver.watch import within
from ...typing import TableLike
from .blackwell import blackwell
from .garblings import as_garbling, read_pair, unproved

if TYPE_CHECKING:
    import pandas as pd

_LOOSEST = 1e3
"""In ties of the total probability: the widest gap between the float bounds that is accepted."""

_MANY_STATES = 60
"""With fewer, one program in all the states is as quick as several in some of them."""

_NEW_STATES = 16
"""So many states join the program in a round, or half as many as it has. Fewer make more rounds."""


@dataclass(frozen=True, eq=False, repr=False)
class Deficiency(Report):
    """What `deficiency` returns. The garbling proves `value`, and the loss and prior `lower`."""

    value: Number
    """The garbling's total variation from the second experiment, in its worst state."""
    garbling: Array
    """`[observation of first, observation of second]`."""
    lower: Number
    """No garbling does better. It equals `value`, in floats to rounding."""
    loss: Array
    """`[state, observation of second]`, from 0 to 1.

    With it and `prior`, the first experiment's Bayes risk exceeds the second's by `lower`.
    """
    prior: Array
    states: Labels
    observations: tuple[Labels, Labels]

    def to_frame(self) -> "pd.DataFrame":
        """The garbling, from the first experiment's observations to the second's."""
        return self._grid().to_frame("first", "second")

    def _grid(self) -> Grid:
        return Grid(*self.observations, self.garbling, "observation")

    def summary(self) -> list[Part]:
        return [f"Deficiency {show(self.value)}, by this garbling", self._grid()]


def deficiency(
    first: TableLike, second: TableLike, *, time_limit: float | None = None
) -> Deficiency:
    """`min over garblings of max over s of sum(abs(first @ garbling - second)[s]) / 2`.

    It is the most that `first` can trail `second` in Bayes risk when losses lie between 0 and 1,
    and is 0 exactly when `blackwell(first, second)` holds.

    Parameters
    ----------
    first : Experiment or table `[state, observation]`
        The experiment that would imitate the other.
    second : Experiment or table `[state, observation]`
        On the same states.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    Deficiency

    Raises
    ------
    TimeoutError
        If the time limit comes before the answer is proved.

    Examples
    --------
    >>> sharp, blunt = [["0.9", "0.1"], ["0.1", "0.9"]], [["0.7", "0.3"], ["0.3", "0.7"]]
    >>> print(deficiency(blunt, sharp).value, deficiency(sharp, blunt).value)
    1/5 0
    """
    with within(time_limit):
        return _proved(*read_pair(first, second))


def _proved(one: Experiment, other: Experiment) -> Deficiency:
    """By row generation: solve in some states, and add those in which the garbling does worse."""
    count = len(one.states)
    slack = _LOOSEST * tolerance(one.matrix)
    working = np.arange(count)
    if count > _MANY_STATES and not one.exact:
        working = _spread(working, _NEW_STATES)
    may_dominate = not one.exact
    while True:
        for result, distances in _attempts(one, other, working):
            # At a deficiency of 0 every row ties, and Blackwell's program is better conditioned.
            if may_dominate and result.value > 0 and result.lower <= slack:
                if (order := blackwell(one, other)).garbling is not None:
                    zero = 0 * result.value
                    garbling = like(order.garbling, one.matrix)
                    loss = 0 * result.loss
                    return replace(result, value=zero, garbling=garbling, lower=zero, loss=loss)
                may_dominate = False
            is_worse = distances - result.lower > slack
            if not is_worse.any():
                return result
            if not is_worse[working].any():
                break
        else:
            raise unproved("the deficiency", one.matrix)
        # Neighbouring states are much alike, so the very worst would add little to each other.
        worse = np.argsort(-distances)[: is_worse.sum()]
        working = np.union1d(working, _spread(worse, max(_NEW_STATES, len(working) // 2)))


def _spread(items: Array, count: int) -> Array:
    """At most so many of the items, evenly spaced from the first to the last."""
    return np.asarray(items[np.unique(np.linspace(0, len(items) - 1, count).astype(int))])


def _attempts(
    one: Experiment, other: Experiment, working: Array
) -> Iterator[tuple[Deficiency, Array]]:
    """Bounds from the program in the working states, and the distance in every state."""
    source = one.matrix
    target = other.matrix
    labels = one.states, (one.observations, other.observations)
    given = source.shape[1]
    wanted = target.shape[1]
    for amounts, prices in _imitation(source[working], target[working]).solutions():
        amounts = np.where(amounts > 0, amounts, full(1, 0, amounts))[: given * wanted]
        garbling = as_garbling(Extended.of(amounts.reshape(given, wanted))).floats()
        distances = abs(dot(source, garbling) - target).sum(axis=1) / 2
        value = scalar(distances.max())
        cell_prices = full(target.shape, 0, prices)
        cell_prices[working] = prices[: wanted * len(working)].reshape(wanted, -1).T
        loss, prior = _hardest_problem(cell_prices)
        lower = _bayes_risk(source, loss, prior) - _bayes_risk(target, loss, prior)
        if lower <= 0:
            loss = 0 * loss
            lower = abs(0 * lower)
        yield Deficiency(value, garbling, min(lower, value), loss, prior, *labels), distances


def _imitation(source: Array, target: Array) -> SparseProgram:
    """Minimise t over a garbling, a surplus `[state, report]` and t, in that order, subject to

    source @ garbling - surplus <= target
    surplus.sum(axis=1) <= t
    garbling.sum(axis=1) >= 1
    """
    (states, given), wanted = source.shape, target.shape[1]
    cell = np.arange(states * wanted).reshape(wanted, states).T
    garbling = np.arange(given * wanted).reshape(given, wanted)
    surplus, t = garbling.size + cell, garbling.size + cell.size
    worst, whole = cell.size + np.arange(states), cell.size + states + np.arange(given)
    s, x = np.nonzero(source > 0)
    one = like(1, source)
    blocks = [
        np.broadcast_arrays(*block)
        for block in [
            (cell[s], garbling[x], source[s, x, None]),
            (cell, surplus, full(1, -1, one)),
            (worst[:, None], surplus, one),
            (worst, np.array(t), full(1, -1, one)),
            (whole[:, None], garbling, full(1, -1, one)),
        ]
    ]
    rows, columns, values = (np.concatenate([b[i].ravel() for b in blocks]) for i in range(3))
    cost = np.concatenate([full(t, 0, one), full(1, 1, one)])
    limits = np.concatenate([target.T.ravel(), full(states, 0, one), full(given, -1, one)])
    return SparseProgram(cost, rows, columns, values, limits, links=states + given)


def _hardest_problem(prices: Array) -> tuple[Array, Array]:
    """A loss from 0 to 1 and a prior whose product is the prices of the cells, or better."""
    prices = above_least(prices)
    spans = prices.max(axis=1)
    loss = prices / np.where(spans > 0, spans, 1)[:, None]
    return loss, shares(spans if spans.any() else spans + 1)


def _bayes_risk(likelihood: Array, loss: Array, prior: Array) -> Number:
    return scalar(dot(likelihood.T, prior[:, None] * loss).min(axis=1).sum())
