"""Le Cam's deficiency: how nearly one experiment can imitate another."""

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
    source, target = one.matrix, other.matrix
    labels = one.states, (one.observations, other.observations)
    shape, slack = (source.shape[1], target.shape[1]), _LOOSEST * tolerance(source)
    may_dominate = not one.exact
    for amounts, prices in _imitation(source, target).solutions():
        amounts = np.where(amounts > 0, amounts, full(1, 0, amounts))[: shape[0] * shape[1]]
        garbling = as_garbling(Extended.of(amounts.reshape(shape))).floats()
        value = scalar(abs(dot(source, garbling) - target).sum(axis=1).max() / 2)
        loss, prior = _hardest_problem(prices[: target.size].reshape(target.shape[::-1]).T)
        lower = _bayes_risk(source, loss, prior) - _bayes_risk(target, loss, prior)
        if lower <= 0:
            loss, lower = 0 * loss, abs(0 * lower)
        result = Deficiency(value, garbling, min(lower, value), loss, prior, *labels)
        # At a deficiency of 0 every row ties. Blackwell's program is then the better conditioned.
        if may_dominate and value > 0 and lower <= slack:
            if (order := blackwell(one, other)).garbling is not None:
                zero = 0 * value
                return replace(
                    result,
                    value=zero,
                    garbling=like(order.garbling, source),
                    lower=zero,
                    loss=0 * loss,
                )
            may_dominate = False
        if value - lower <= slack:
            return result
    raise unproved("the deficiency", source)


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
