"""Blackwell's order: whether one experiment can imitate another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..model.experiment import Experiment
from ..model.labels import Labels
from ..model.numbers import (
    LARGEST_FLOAT,
    Array,
    Number,
    dot,
    expectation,
    frozen,
    full,
    infinite,
    is_exact,
    like,
    sign,
    tolerance,
)
from ..model.problem import Problem
from ..model.report import Grid, Part, Report, show
from ..optimal.bayes import bayes
from ..programs.sparse import SparseProgram
from .garblings import as_garbling, read_pair, unproved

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
    garbling: Array | None
    """`[observation of first, observation of second]`, with `first @ garbling == second`."""
    counterexample: Counterexample | None
    """If there is no garbling, a problem in which the second experiment does better."""
    risks: tuple[Number, Number] | None
    """The Bayes risks of the first and of the second in the counterexample, or `None`."""
    states: Labels
    observations: tuple[Labels, Labels]

    def __bool__(self) -> bool:
        return self.dominates

    def summary(self) -> list[Part]:
        if self.counterexample is None or self.risks is None:
            title = "The first experiment dominates the second, by this garbling"
            return [title, Grid(*self.observations, self.garbling, "observation")]
        first, second = map(show, self.risks)
        return [
            "The first experiment does not dominate the second",
            f"With equal prior weights and this loss, its Bayes risk is {first} against {second}",
            Grid(self.states, self.observations[1], self.counterexample.loss, "loss"),
        ]


def blackwell(first: Any, second: Any) -> Blackwell:
    """Whether `first @ garbling == second` for some garbling, whose rows are probabilities.

    By Blackwell's theorem, that is when `first` is at least as good in every decision problem.
    In floats each cell of `second` is matched relative to its own size, however small.

    >>> sharp, blunt = [["0.9", "0.1"], ["0.1", "0.9"]], [["0.7", "0.3"], ["0.3", "0.7"]]
    >>> print(*blackwell(sharp, blunt).garbling[0])
    3/4 1/4
    >>> blackwell(blunt, sharp).dominates
    False
    """
    one, other = read_pair(first, second)
    source, target = one.matrix, other.matrix
    labels = one.states, (one.observations, other.observations)
    for garbling, loss in _attempts(source, target):
        if risks := _separation(one, other, loss):
            proof = Counterexample(frozen(loss), frozen(_uniform(loss)))
            return Blackwell(False, None, proof, risks, *labels)
        if garbling is not None and _imitates(source, garbling, target):
            return Blackwell(True, garbling, None, None, *labels)
    raise unproved("the order of these experiments", source)


def _attempts(source: Array, target: Array) -> Iterator[tuple[Array | None, Array]]:
    """Garblings and losses, of which one or the other may be a proof."""
    barred: Array = (source > 0).T @ (target == 0)
    if np.any(barred.all(axis=1)):
        # After this observation, every report risks a state in which the second never gives it.
        yield None, like((target == 0).astype(int), target)
    x, z = np.nonzero(~barred & (source.sum(axis=0) > 0)[:, None])
    cells = target > 0
    unit = max(target[cells].min(), like(1e-150, target).item())
    for amounts, prices in _filling(source, target, x, z).solutions():
        garbling, loss = full(barred.shape, 0, target), full(target.shape, 0, target)
        garbling[x, z] = amounts
        for nudge in like([0, _NUDGE], target):
            loss.T[cells.T] = (prices[: cells.sum()] - 1 + nudge) * (unit / target.T[cells.T])
            yield as_garbling(garbling), _with_penalties(loss, source, target, barred)


def _filling(source: Array, target: Array, x: Array, z: Array) -> SparseProgram:
    """Fill as much as fits of `source @ garbling <= target` and of `garbling.sum(axis=1) <= 1`.

    The variables are `garbling[x, z]`. Each row counts by the share of it that is filled, so an
    improbable cell matters as much as any. If room is left, the prices say which loss shows it.
    """
    cells, one = target > 0, full(len(x), 1, target)
    cell_row = cells.T.cumsum().reshape(cells.T.shape).T - 1
    seen, sum_row = np.unique(x, return_inverse=True)
    state, column = np.nonzero(source[:, x] > 0)
    chance, room = source[state, x[column]], target[state, z[column]]
    ceilings, cost = one.copy(), full(len(x), 0, target)
    np.minimum.at(ceilings, column, room / np.maximum(chance, room))
    np.subtract.at(cost, column, chance * ceilings[column] / room)
    limits = np.concatenate([target.T[cells.T], full(len(seen), 1, target)])
    return SparseProgram(
        cost=cost - ceilings,
        rows=np.concatenate([cell_row[state, z[column]], cells.sum() + sum_row]),
        columns=np.concatenate([column, np.arange(len(x))]),
        values=np.concatenate([chance, one]),
        limits=limits,
        row_units=limits,
        column_units=ceilings,
        links=len(seen),
    )


def _with_penalties(loss: Array, source: Array, target: Array, barred: Array) -> Array:
    """The loss, raised where the second experiment never goes, until no barred report pays."""
    scores = dot(source.T, loss)
    temptation = np.where(barred, math.inf, scores).min(axis=1) - scores.min(axis=1)
    with np.errstate(over="ignore"):
        needed = 2 * temptation / np.where(source > 0, source, 1)
    penalty = np.where(source > 0, needed, full(1, 0, loss)).max(axis=1, keepdims=True)
    if not is_exact(loss):
        penalty[penalty > LARGEST_FLOAT] = math.inf
    return np.where(target > 0, loss, penalty)


def _separation(first: Experiment, second: Experiment, loss: Array) -> tuple[Number, Number] | None:
    """The two Bayes risks under this loss, if the second is smaller beyond a tie."""
    if not _bayes_sum(second.matrix, loss, 1) < _bayes_sum(first.matrix, loss, -1):
        return None
    problems = (Problem.of(loss, e, second.observations) for e in (first, second))
    worse, better = (bayes(problem, _uniform(loss)).value for problem in problems)
    return (worse, better) if better < worse else None


def _bayes_sum(likelihood: Array, loss: Array, side: int) -> Any:
    """The least summed risk, with each action's score moved up or down by a tie."""
    finite = np.where(infinite(loss), full(1, 0, loss), loss)
    return expectation(likelihood.T, loss + side * tolerance(loss) * abs(finite)).min(axis=1).sum()


def _imitates(source: Array, garbling: Array, target: Array) -> bool:
    return not sign(dot(source, garbling) - target, like(_LOOSEST, target) * target).any()


def _uniform(loss: Array) -> Array:
    return full(len(loss), 1, loss) / len(loss)
