"""Dominations that pivoting cannot see in float data.

Two moves can cancel in the heavy states and leave a gain in a light one. If the light state is
tight, the basis spends that gain on a minute third move, and it vanishes in the heavy states'
rounding. So each level edge is tried again here, without its minute parts.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..model.numbers import Array, floats, shares
from ..model.rationals import ONE, ZERO, rationals
from .simplex import Simplex

_MINUTE = ONE / 10**9
_CLEAR = ONE / 10**7


def swaps(simplex: Simplex, anchor: Array) -> Iterator[Array]:
    """Rules that dominate the anchor along a level edge, before they are rounded."""
    basis = simplex.basis
    effects = basis.effects(basis.columns)
    for columns in simplex.level_columns():
        for column, rates in zip(columns.tolist(), basis.edges(columns).basic.T):
            amounts = np.array([*rates, ONE], dtype=object)
            parts = np.hstack([effects, basis.effects([column])]) * amounts
            sizes = simplex.weights @ abs(parts)
            kept = sizes > _MINUTE * sizes.max()
            total, terms = parts[:, kept].sum(axis=1), abs(parts[:, kept]).sum(axis=1)
            for side in 1, -1:
                gains = np.asarray(side * total < -_CLEAR * terms, dtype=bool)
                if gains.any() and np.all(side * total <= simplex.noise * terms):
                    moves = np.array([*basis.columns, column])[kept].tolist()
                    rule = _stepped(simplex, anchor, moves, side * amounts[kept])
                    if rule is not None:
                        yield rule


def _stepped(simplex: Simplex, anchor: Array, moves: list[int], amounts: Array) -> Array | None:
    """The anchor, moved as far as it can go; `None` if it cannot move at all."""
    changes: dict[tuple[int, int], Any] = defaultdict(lambda: ZERO)
    for column, amount in zip(moves, amounts):
        x, action = simplex.basis.move(column)
        changes[x, action] += amount
        changes[x, int(simplex.basis.key[x])] -= amount
    cells = tuple(np.array(list(changes)).T)
    start, rates = rationals(anchor[cells]), np.array(list(changes.values()), dtype=object)
    length = min(start[rates < 0] / -rates[rates < 0])
    if not length:
        return None
    rule, end = anchor.copy(), start + length * rates
    rule[cells] = floats(np.where(end > simplex.noise * start, end, ZERO))
    return shares(rule, axis=1)
