"""Sparse linear constraints on the rule itself."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...model.extended import Extended
from ...model.numbers import Array, above_least, full
from .base import Convert, Rows, Scores, Sums, plain


@dataclass(frozen=True, eq=False)
class SideConstraints(Rows):
    """`sum of values * rule[observations, actions] - limits`, with few entries in each row."""

    size: tuple[int, int]
    """The numbers of observations and actions."""
    rows: Array
    observations: Array
    actions: Array
    values: Array
    limits: Array

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.limits), *self.size

    @property
    def model(self) -> Array:
        return self.values

    def excess(self, rule: Array, rough: Array | bool = False) -> Sums:
        parts = self.values * rule[self.observations, self.actions]
        total, terms = (
            self._by_row(parts) - self.limits,
            self._by_row(abs(parts)) + abs(self.limits),
        )
        return Sums(Extended.of(total), Extended.of(terms))

    def scores(self, weights: Extended) -> Scores:
        parts, (observations, actions) = weights[self.rows] * self.values, self.size
        cells = np.r_[self.observations * actions + self.actions, observations * actions - 1]
        sums = (
            Extended.concatenate([parts, Extended.of(full(1, 0, self.limits))])
            .sum_by(cells)
            .reshape(*self.size)
        )
        scale = abs(sums).max(axis=1)
        return Scores(above_least((sums / scale[:, None]).floats()), scale)

    def effects(self, rows: Array, seen: Array, taken: Array, dropped: Array) -> Extended:
        return Extended.of(self._columns(rows, seen, taken) - self._columns(rows, seen, dropped))

    def ranges(self) -> tuple[Array, Array]:
        zero = full(1, 0, self.values)
        low, high = (self._by_row(pick(self.values, zero)) for pick in (np.minimum, np.maximum))
        return low - self.limits, high - self.limits

    def converted(self, convert: Convert) -> "SideConstraints":
        return replace(self, values=plain(convert(self.values)), limits=plain(convert(self.limits)))

    def in_units(self, unit: Any) -> "SideConstraints":
        return replace(self, values=self.values / unit, limits=self.limits / unit)

    def coefficients(self, observation: int, action: int) -> Array:
        here = (self.observations == observation) & (self.actions == action)
        return np.asarray(self._by_row(self.values * here) - self.limits * (observation == 0))

    def _by_row(self, parts: Array) -> Array:
        sums = 0 * self.limits
        np.add.at(sums, self.rows, parts)
        return np.asarray(sums)

    def _columns(self, rows: Array, seen: Array, actions: Array) -> Array:
        cells, column = np.unique(seen * self.size[1] + actions, return_inverse=True)
        own, place = self.observations * self.size[1] + self.actions, np.full(len(self.limits), -1)
        place[rows] = np.arange(len(rows))
        kept = np.isin(own, cells) & (place[self.rows] >= 0)
        block = np.zeros((len(rows), len(cells)), dtype=self.values.dtype) + 0 * self.limits[0]
        np.add.at(
            block, (place[self.rows[kept]], np.searchsorted(cells, own[kept])), self.values[kept]
        )
        return np.asarray(block[:, column])
