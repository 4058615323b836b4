"""Constraints that compare a rule's actions at two observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model.arithmetic.numbers import TIE, Array, floats, full
from ..model.labels import Labels, listing, plain, quote
from ..model.problem import Problem
from ..model.reading.matching import locate
from ..solver.rows import SideConstraints, TailConstraints
from ..typing import Permutation
from .base import Block, Constraint
from .orders import neighbours, parts_of, ranks


def monotone(direction: int | Sequence[int] = 1) -> "Monotone":
    """Later actions follow later observations, in the order of stochastic dominance.

    "Later" is the order in which the problem lists them. Its prices are `[pair, action]`. For the
    pair `(x, y)` in `Monotone.pairs`, they multiply `rule[x, a:].sum() - rule[y, a:].sum()`.

    Parameters
    ----------
    direction : 1, -1, or a tuple
        With -1, later observations get earlier actions. Where observations are tuples, give a
        direction for each part, or 0 for a part that may have any effect. `(-1, 1)` is Barnard's
        convexity for a 2 x 2 table. One number stands for all the parts.

    Returns
    -------
    Monotone
    """
    directions = parts_of(plain(direction))
    if not any(directions) or any(isinstance(d, bool) or d not in (-1, 0, 1) for d in directions):
        raise ValueError(
            f"direction is {quote(direction)}; expected 1 or -1, or a tuple with 1, -1 or 0 for "
            "each part of an observation, not all 0"
        )
    return Monotone(directions if np.iterable(direction) else directions[0])


def symmetric(observations: Permutation, actions: Permutation | None = None) -> Constraint:
    """`rule[g(x), h(a)] == rule[x, a]`, for permutations g and h. Pass several to generate a group.

    Its prices, `[observation, action]`, multiply `rule[g(x), h(a)] - rule[x, a]`.

    Parameters
    ----------
    observations : function or mapping
        The permutation g of the observations' labels. What a mapping leaves out stays in place.
    actions : function or mapping, optional
        The permutation h of the actions' labels. By default each stays in place.

    Returns
    -------
    Constraint
    """
    actions = {} if actions is None else actions
    for name, given in ("observations", observations), ("actions", actions):
        if not (callable(given) or isinstance(given, Mapping)):
            raise ValueError(
                f"{name} is {quote(given)}; expected a function or a mapping from label to label"
            )
    return _Symmetric(observations, actions)


@dataclass(frozen=True, eq=False)
class Monotone(Constraint):
    """What `monotone` returns."""

    direction: int | tuple[int, ...]
    name = "monotone"
    survives_scaling = True

    def pairs(self, observations: Labels) -> Array:
        """The neighbours whose actions are compared.

        Parameters
        ----------
        observations : tuple of labels
            The problem's observations.

        Returns
        -------
        array `[pair, 2]`
            The positions of two observations, the second of which gets the later action.
        """
        widths = {len(parts_of(label)) for label in observations}
        is_each = isinstance(self.direction, tuple)
        if len(widths) > 1 or (is_each and widths != {np.size(self.direction)}):
            raise ValueError(
                f"direction is {quote(self.direction)}, but it needs an entry for each part of an "
                f"observation, and the observations are {listing(observations)}"
            )
        return neighbours(ranks(observations), np.broadcast_to(self.direction, widths.pop()))

    def require_interval(self, grid: Array) -> None:
        """Accept an interval of actions, since the means of a monotone rule are monotone.

        Parameters
        ----------
        grid : array
            Even points from one end of the interval to the other.
        """

    def on(self, problem: Problem) -> Block:
        """Its rows, checked against a problem's observations and actions.

        Parameters
        ----------
        problem : Problem
            The problem whose rules are constrained.

        Returns
        -------
        Block
        """
        pairs, width = self.pairs(problem.observations), len(problem.actions) - 1
        first, second = np.repeat(pairs, width, axis=0).T
        actions = np.tile(np.arange(width) + 1, len(pairs))
        rows, ones = _compared(TailConstraints, problem, (first, actions), (second, actions))

        def prices(weights: Array) -> Array:
            return np.hstack(
                [full((len(pairs), 1), 0, weights), weights.reshape(len(pairs), width)]
            )

        return Block(rows, ones, prices)


@dataclass(frozen=True, eq=False)
class _Symmetric(Constraint):
    observations: Any
    actions: Any

    _USERS_OWN = ("observations", "actions")
    name = "symmetric"
    needs_reflected_actions = True

    def require_interval(self, grid: Array) -> None:
        """Other permutations break both a rule's mean and the prices between points of the grid."""
        given = self.actions
        moved = floats([given(a) if callable(given) else given.get(a, a) for a in grid.tolist()])
        distance = min(abs(moved - grid).max(), abs(moved - grid[::-1]).max())
        if distance > TIE * abs(grid).max():
            raise ValueError(
                "on an Interval it must leave the actions in place, or reflect them about the "
                "middle"
            )

    def on(self, problem: Problem) -> Block:
        g = _permutation(self.observations, problem.observations, "observation")
        h = _permutation(self.actions, problem.actions, "action")
        x, a = np.nonzero((g != np.arange(len(g)))[:, None] | (h != np.arange(len(h))))
        # A permutation leads back to its start, so inequalities along it force equality.
        rows, ones = _compared(SideConstraints, problem, (g[x], h[a]), (x, a))
        rows = replace(rows, groups=_cycles(x * len(h) + a, g[x] * len(h) + h[a]))

        def prices(weights: Array) -> Array:
            table = full((len(g), len(h)), 0, weights)
            table[x, a] = weights
            return table

        return Block(rows, ones, prices)


def _cycles(points: Array, images: Array) -> Array:
    """A number from 0 for the cycle of each point that a permutation moves. Points are in order."""
    from scipy.sparse import csgraph, csr_array

    count = len(points)
    steps = np.ones(count), (np.arange(count), np.searchsorted(points, images))
    return np.asarray(csgraph.connected_components(csr_array(steps, (count, count)))[1])


def _compared(
    kind: type[SideConstraints],
    problem: Problem,
    lower: tuple[Array, Array],
    upper: tuple[Array, Array],
) -> tuple[SideConstraints, Array]:
    """Rows that keep each of some probabilities under another, and their rounding: that of 1."""
    ones = full(len(lower[0]), 1, problem.loss)
    x, a = map(np.concatenate, zip(lower, upper))
    size, rows = (len(problem.observations), len(problem.actions)), np.arange(len(ones))
    return kind(size, np.r_[rows, rows], x, a, np.r_[ones, -ones], 0 * ones), ones


def _permutation(given: Any, labels: Labels, noun: str) -> Array:
    """The position to which each label goes."""
    name, places = f"the permutation of the {noun}s", np.arange(len(labels))
    if isinstance(given, Mapping):
        places[locate(given, labels, name, noun)] = locate(given.values(), labels, name, noun)
    else:
        places = locate(map(given, labels), labels, name, noun)
    if (counts := np.bincount(places)).max() > 1:
        raise ValueError(
            f"{name} sends more than one to {quote(labels[counts.argmax()])}; "
            "it must be one to one, so a mapping names both directions of a swap"
        )
    return places
