"""Blackwell's order: whether one experiment can imitate another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import (
    LARGEST_FLOAT,
    Array,
    Number,
    dot,
    expectation,
    fractions,
    frozen,
    full,
    infinite,
    is_exact,
    like,
    like_if_held,
    scalar,
    sign,
    tolerance,
)
from ...model.experiment import Experiment
from ...model.kernels import Dense, expect_extended
from ...model.labels import Labels
from ...model.problem import Problem
from ...model.report import Grid, Part, Report, show
from ...questions.bayes import bayes
from ...solver.sparse.program import SparseProgram
from ...solver.watch import within
from ...typing import MaybeNone, TableLike
from .garblings import as_garbling, read_pair, unproved

if TYPE_CHECKING:
    import pandas as pd

_LOOSEST = 1e5
"""In ties: how far a float garbling may be off in a cell, if no counterexample exceeds a tie."""

_NUDGE = 4e-12
"""Added to the prices, so that their rounding cannot tempt a rule into an improbable report."""


class Counterexample(NamedTuple):
    """A loss `[state, action]` and a prior, with an action for each observation of the second."""

    loss: Array
    prior: Array


@dataclass(frozen=True, eq=False, repr=False)
class Blackwell(Report):
    """What `blackwell` returns; true if the first experiment dominates the second."""

    dominates: bool
    garbling: Array | MaybeNone
    """`[observation of first, observation of second]`, with `first @ garbling == second`."""
    counterexample: Counterexample | MaybeNone
    """If there is no garbling, a problem in which the second experiment does better."""
    risks: tuple[Number, Number] | MaybeNone
    """The Bayes risks of the first and of the second in the counterexample, or `None`."""
    states: Labels
    observations: tuple[Labels, Labels]

    def __bool__(self) -> bool:
        return self.dominates

    def to_frame(self) -> "pd.DataFrame":
        """The garbling; or, if there is none, the counterexample's loss `[state, action]`."""
        if self.counterexample is None:
            return self._grid().to_frame("first", "second")
        return self._grid().to_frame("state", "action")

    def _grid(self) -> Grid:
        if self.counterexample is None:
            return Grid(*self.observations, self.garbling, "observation")
        return Grid(self.states, self.observations[1], self.counterexample.loss, "loss")

    def summary(self) -> list[Part]:
        if self.risks is None:
            return ["The first experiment dominates the second, by this garbling", self._grid()]
        first, second = map(show, self.risks)
        return [
            "The first experiment does not dominate the second",
            f"With equal prior weights and this loss, its Bayes risk is {first} against {second}",
            self._grid(),
        ]


def blackwell(first: TableLike, second: TableLike, *, time_limit: float | None = None) -> Blackwell:
    """Whether `first @ garbling == second` for some garbling, whose rows are probabilities.

    By Blackwell's theorem, that is when `first` is at least as good in every decision problem. In
    floats each cell of `second` is matched relative to its own size, however small. A garbling or a
    loss whose entries floats cannot hold is given in fractions.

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
    Blackwell
        True if the first dominates. It holds a garbling, or else a counterexample.

    Raises
    ------
    TimeoutError
        If the time limit comes before the answer is proved.

    Examples
    --------
    >>> sharp, blunt = [["0.9", "0.1"], ["0.1", "0.9"]], [["0.7", "0.3"], ["0.3", "0.7"]]
    >>> print(*blackwell(sharp, blunt).garbling[0])
    3/4 1/4
    >>> blackwell(blunt, sharp).dominates
    False
    """
    one, other = read_pair(first, second)
    source, target = one.kernel.whole(), other.kernel.whole()
    labels = one.states, (one.observations, other.observations)
    with within(time_limit):
        for garbling, loss in _attempts(source, target):
            if risks := _separation(one, other, loss):
                proof = Counterexample(frozen(loss), frozen(_uniform(loss)))
                return Blackwell(False, None, proof, risks, *labels)
            if garbling is not None and _imitates(one, garbling, target):
                return Blackwell(True, garbling.floats_or_fractions(), None, None, *labels)
    raise unproved("the order of these experiments", one.sample)


def _attempts(source: Extended, target: Extended) -> Iterator[tuple[Extended | None, Array]]:
    """Garblings and losses, of which one or the other may be a proof."""
    cells, model = target.positive, target.mantissas
    barred: Array = source.positive.T @ ~cells
    if np.any(barred.all(axis=1)):
        # After this observation, every report risks a state in which the second never gives it.
        yield None, like(1 * ~cells, model)
    x, z = np.nonzero(~barred & source.positive.any(axis=0, keepdims=True).T)
    program, ceilings = _filling(source, target, x, z)
    # A cell's price is for all of its probability, so a loss is a price over that probability.
    sizes = Extended.of(full(1, 1, model)) / target.T[cells.T]
    sizes = sizes / sizes.max() * _largest_loss(sizes)
    for amounts, prices in program.solutions():
        filled = ceilings * np.where(amounts > 0, amounts, full(1, 0, model))
        garbling = Extended.of(full(barred.shape, 0, model)).replaced((x, z), filled)
        for nudge in like([0, _NUDGE], model):
            losses = (sizes * (prices[: cells.sum()] - 1 + nudge)).floats_or_fractions()
            loss = full(target.shape, 0, losses)
            loss.T[cells.T] = losses
            yield as_garbling(garbling), _with_penalties(loss, source, cells, barred)


def _largest_loss(sizes: Extended) -> Array:
    """1, unless the losses span so much that the least of them would then underflow."""
    span = np.ptp(sizes.logs()) / math.log(10)
    return like([10 ** int(np.clip(span - 150, 0, 280))], sizes.mantissas)


def _filling(
    source: Extended, target: Extended, x: Array, z: Array
) -> tuple[SparseProgram, Extended]:
    """Fill as much as fits of `source @ garbling <= target` and of `garbling.sum(axis=1) <= 1`.

    The variables are `garbling[x, z]`, each as a share of the most that it could be alone. Those
    ceilings are returned too. Each row counts by the share of it that is filled, so an improbable
    cell matters as much as any. If room is left, the prices say which loss shows it.
    """
    cells, model = target.positive, target.mantissas
    cell_row = cells.T.cumsum().reshape(cells.T.shape).T - 1
    seen, sum_row = np.unique(x, return_inverse=True)
    ratios, one = source[:, x] / target[:, z], Extended.of(full((1, len(x)), 1, model))
    ceilings = one[0] / Extended.concatenate([ratios, one]).max(axis=0)
    state, column = np.nonzero(ratios.positive)
    fills, sums = (ratios * ceilings).floats(), ceilings.floats()
    program = SparseProgram(
        cost=-fills.sum(axis=0) - sums,
        rows=np.concatenate([cell_row[state, z[column]], cells.sum() + sum_row]),
        columns=np.concatenate([column, np.arange(len(x))]),
        values=np.concatenate([fills[state, column], sums]),
        limits=full(cells.sum() + len(seen), 1, model),
        links=len(seen),
    )
    return program, ceilings


def _with_penalties(loss: Array, source: Extended, cells: Array, barred: Array) -> Array:
    """The loss, raised where the second experiment never goes, until no barred report pays."""
    if cells.all():
        return loss
    likelihood, loss = _alike(source, loss)
    scores = dot(likelihood.T, loss)
    temptation = np.where(barred, math.inf, scores).min(axis=1) - scores.min(axis=1)
    with np.errstate(over="ignore"):
        needed = 2 * temptation / np.where(likelihood > 0, likelihood, 1)
    penalty = np.where(likelihood > 0, needed, full(1, 0, loss)).max(axis=1, keepdims=True)
    if not is_exact(loss):
        penalty[penalty > LARGEST_FLOAT] = math.inf
    return like_if_held(np.where(cells, loss, penalty), source.mantissas)


def _alike(likelihood: Extended, loss: Array) -> tuple[Array, Array]:
    """Both as floats if those hold them, and otherwise both as fractions."""
    if likelihood.fits_floats and not is_exact(loss):
        return likelihood.floats(), loss
    return likelihood.fractions(), fractions(loss)


def _separation(first: Experiment, second: Experiment, loss: Array) -> tuple[Number, Number] | None:
    """The two Bayes risks under this loss, if the second is smaller beyond a tie."""
    tables = [_alike(experiment.kernel.whole(), loss) for experiment in (first, second)]
    tie = tolerance(first.sample)
    if not _bayes_sum(*tables[1], tie) < _bayes_sum(*tables[0], -tie):
        return None
    risks = []
    for likelihood, own in tables:
        problem = Problem.of(own, Experiment.of(Dense(likelihood), None, None), second.observations)
        risks.append(bayes(problem, "uniform").value)
    worse, better = map(scalar, like_if_held(fractions(risks), first.sample))
    return (worse, better) if better < worse else None


def _bayes_sum(likelihood: Array, loss: Array, shift: float) -> Any:
    """The least summed risk, with each loss moved by this share of its size."""
    finite = np.where(infinite(loss), full(1, 0, loss), loss)
    return expectation(likelihood.T, loss + like(shift, loss) * abs(finite)).min(axis=1).sum()


def _imitates(source: Experiment, garbling: Extended, target: Extended) -> bool:
    ours, theirs = expect_extended(source.kernel, garbling).beside(target)
    return not sign(ours - theirs, like(_LOOSEST, theirs) * theirs).any()


def _uniform(loss: Array) -> Array:
    return full(len(loss), 1, loss) / len(loss)
