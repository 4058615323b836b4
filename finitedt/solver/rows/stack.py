"""Several blocks as one."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ...model.extended import Extended
from ...model.numbers import Array
from .base import Convert, Rows, Scores, Sums


@dataclass(frozen=True, eq=False)
class Stack(Rows):
    """Several blocks, one under another."""

    blocks: tuple[Rows, ...]

    @property
    def shape(self) -> tuple[int, int, int]:
        return int(self._ends[-1]), *self.blocks[0].shape[1:]

    @property
    def model(self) -> Array:
        return self.blocks[0].model

    @cached_property
    def _ends(self) -> Array:
        return np.cumsum([0, *(block.shape[0] for block in self.blocks)])

    def excess(self, rule: Array, rough: Array | bool = False) -> Sums:
        masks = np.split(np.broadcast_to(rough, self.shape[0]), self._ends[1:-1])
        totals, terms = zip(*(block.excess(rule, mask) for block, mask in zip(self.blocks, masks)))
        return Sums(Extended.concatenate(totals), Extended.concatenate(terms))

    def scores(self, weights: Extended) -> Scores:
        bounds = zip(self.blocks, self._ends, self._ends[1:])
        parts = [block.scores(weights[start:stop]) for block, start, stop in bounds]
        scale = reduce(
            Extended.maximum, (part.scale * abs(part.table).max(axis=1) for part in parts)
        )
        shares = ((part.scale[:, None] * part.table / scale[:, None]).floats() for part in parts)
        return Scores(np.asarray(sum(shares)), scale)

    def effects(self, rows: Array, seen: Array, taken: Array, dropped: Array) -> Extended:
        home = np.searchsorted(self._ends, rows, side="right") - 1
        parts = [
            block.effects(rows[home == i] - self._ends[i], seen, taken, dropped)
            for i, block in enumerate(self.blocks)
        ]
        return Extended.concatenate(parts)[np.argsort(np.argsort(home, kind="stable"))]

    def ranges(self) -> tuple[Array, Array]:
        low, high = map(np.concatenate, zip(*(block.ranges() for block in self.blocks)))
        return low, high

    def converted(self, convert: Convert) -> "Stack":
        return Stack(tuple(block.converted(convert) for block in self.blocks))

    def in_units(self, unit: Any) -> "Stack":
        return Stack(tuple(block.in_units(unit) for block in self.blocks))

    def coefficients(self, observation: int, action: int) -> Array:
        return np.concatenate([block.coefficients(observation, action) for block in self.blocks])
