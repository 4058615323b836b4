"""Cells of the priors' cone, and one step in cutting them by best action."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...model.arithmetic.numbers import Array, above_least, is_rounded, runs, sign, starts
from ..summands import Summands
from ..tree import TreeBuilder
from .cones import Cones

_OPEN = -1


@dataclass(frozen=True, eq=False)
class Corners:
    """The extreme rays of finished cells, and the actions that tie there with each cell's own."""

    codes: Array
    """`[ray, 2]`: the rule of the cell."""
    rays: Array
    """`[ray, state]`."""
    ties: Array
    """`[4, tie]`: a ray, an observation, the cell's action there and the one that ties."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells, and the pairs of a cell and an observation that still need a look, by cell."""

    cones: Cones
    nodes: Array
    codes: Array
    counts: Array
    x: Array
    action: Array
    """For each pair, the action that the tree holds already, or `_OPEN`."""

    @classmethod
    def orthants(cls, summands: Summands, *, signed: bool) -> "Cells":
        """The positive orthant, or all of them, with every observation open."""
        states, observations = summands.likelihood.shape
        directions = np.array(list(itertools.product([1, -1] if signed else [1], repeat=states)))
        count = len(directions)
        order = np.random.default_rng(0).permutation(observations)
        if states == 2:
            # The middle observation in this order halves a cell.
            order = np.argsort(summands.likelihood[0] - summands.likelihood[1], kind="stable")
        return cls(
            Cones.orthants(directions, summands.loss),
            np.zeros(count, dtype=int),
            np.zeros((count, 2), dtype="u8"),
            np.full(count, observations),
            np.tile(order, count),
            np.full(count * observations, _OPEN),
        )

    @cached_property
    def cell(self) -> Array:
        """The cell of each pair."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def costs(self, summands: Summands) -> Array:
        """About how many numbers a `Comparison` of each cell handles."""
        return np.asarray(self.cones.sizes * (self.counts + 1) * summands.loss.shape[1] // 2)

    def take(self, cells: Array, cones: Cones | None = None) -> "Cells":
        """The cells at these positions, perhaps cut down to other cones."""
        _, pairs = runs(starts(self.counts)[cells], self.counts[cells])
        cones = cones or self.cones.take(cells)
        kept = self.nodes[cells], self.codes[cells], self.counts[cells]
        return Cells(cones, *kept, self.x[pairs], self.action[pairs])

    def keep(self, pairs: Array) -> "Cells":
        """The same cells with only these pairs (a mask)."""
        counts = np.bincount(self.cell[pairs], minlength=len(self.counts))
        return Cells(self.cones, self.nodes, self.codes, counts, self.x[pairs], self.action[pairs])

    def fixing(self, builder: TreeBuilder, x: Array, action: Array) -> "Cells":
        """The cells, each with its own action fixed at its own observation."""
        nodes, codes = builder.add(self.nodes, self.codes, np.arange(len(x)), x, action)
        actions = np.where(self.x == x[self.cell], action[self.cell], self.action)
        return Cells(self.cones, nodes, codes, self.counts, self.x, actions)


class Comparison:
    """The actions compared at the corners of some cells.

    An observation with one best action on all of a cell is settled in the builder. The others are
    *contested*, and a cell with none of those is `done`.
    """

    def __init__(self, builder: TreeBuilder, cells: Cells) -> None:
        summands, cones, cell, x = builder.summands, cells.cones, cells.cell, cells.x
        is_open, everything = cells.action == _OPEN, np.arange(summands.loss.shape[1])[:, None]
        self._builder, self._cells = builder, cells
        self._best = best = np.where(is_open, _likely_best(summands, cells), cells.action)
        self._pair, self._ray = pair, ray = runs(cones.first[cell], cones.sizes[cell])
        rays = cones.rays.take(ray, 1)
        _, self._sides = _compare(summands, rays, x[pair], best[pair], everything)
        self._others = summands.distinct[x].T & (everything != best)
        self._worst = np.minimum.reduceat(self._sides, starts(cones.sizes[cell]), axis=1)
        self._rivals = (self._worst < 0) & self._others & is_open
        self._contested = self._rivals.any(axis=0)
        self._contests = np.bincount(cell[self._contested], minlength=len(cells.nodes))

        settled = is_open & ~self._contested
        fixed = cell[settled], x[settled], best[settled]
        self._nodes, self._codes = builder.add(cells.nodes, cells.codes, *fixed)
        self.done = self._contests == 0

    def leaves(self) -> tuple[Array, Array, Cones]:
        """The node, the code and the cone of each cell that is done."""
        done = np.flatnonzero(self.done)
        return self._nodes[done], self._codes[done], self._cells.cones.take(done)

    def corners(self) -> Corners:
        """Those of the cells that are done."""
        cones, done = self._cells.cones, self.done[self._cells.cones.owner]
        action, entry = np.nonzero(
            (self._sides <= 0) & self._others[:, self._pair] & done[self._ray]
        )
        pair = self._pair[entry]
        ties = np.stack([self._ray[entry], self._cells.x[pair], self._best[pair], action])
        ties = ties[:, _unbeaten(self._builder.summands, cones.rays[:, ties[0]], ties[1], action)]
        ties[0] = (np.cumsum(done) - 1)[ties[0]]
        return Corners(self._codes[cones.owner[done]], cones.rays.T[done], ties)

    def parts(self, *, with_ties: bool = False) -> tuple[Cells, Array]:
        """The other cells, each split by one contested observation; and the cell of each part.

        `with_ties` keeps the settled observations that tie at a corner, for `corners` to report.
        """
        cells, contested, contests = self._cells, self._contested, self._contests
        chosen = np.flatnonzero(contested)[(starts(contests) + contests // 2)[~self.done]]
        cell, x, contenders = cells.cell[chosen], cells.x[chosen], self._rivals[:, chosen].T
        contenders[np.arange(len(chosen)), self._best[chosen]] = True
        split, action, cones = _split(self._builder.summands, cells.cones, cell, x, contenders)

        kept = (
            contested | ((self._worst <= 0) & self._others).any(axis=0) if with_ties else contested
        )
        actions = np.where(contested, _OPEN, self._best)
        cells = Cells(cells.cones, self._nodes, self._codes, cells.counts, cells.x, actions)
        parts = cells.keep(kept).take(cell[split], cones).fixing(self._builder, x[split], action)
        return parts if with_ties else parts.keep(parts.action == _OPEN), cell[split]


def _likely_best(summands: Summands, cells: Cells) -> Array:
    """For each pair, the best action at the cell's centre. A wrong guess costs only time."""
    weights = cells.cones.centres.take(cells.cell, 1) * summands.likelihood.take(cells.x, 1)
    values = weights.T @ above_least(summands.loss)
    ceiling = values.max(axis=1, keepdims=True)
    best = np.where(summands.distinct[cells.x], values, 2 * abs(ceiling) + 1).argmin(axis=1)
    return np.asarray(best)


def _compare(
    summands: Summands, rays: Array, x: Array, own: Array, other: Array
) -> tuple[Array, Array]:
    """How much worse `other` is than `own` at x, along each ray, and the sign of that."""
    total: Any = 0
    terms: Any = 0
    for weights, likelihood, loss in zip(rays, summands.likelihood, summands.loss):
        term = loss[other] - loss[own]
        term *= weights * likelihood[x]
        total += term
        if is_rounded(loss):
            terms += np.abs(term, out=term)
    return total, sign(total, terms)


def _unbeaten(summands: Summands, rays: Array, x: Array, action: Array) -> Array:
    """Whether no action beats each of these, which tie with a best one at their x and ray.

    Rounded ties are not transitive: two actions can tie with a distant third, and yet differ.
    """
    if not is_rounded(summands.loss):
        return np.ones(len(x), dtype=bool)
    _, sides = _compare(summands, rays, x, action, np.arange(summands.loss.shape[1])[:, None])
    return np.asarray(~((sides < 0) & summands.distinct[x].T).any(axis=0))


def _split(
    summands: Summands, cones: Cones, cell: Array, x: Array, contenders: Array
) -> tuple[Array, Array, Cones]:
    """The part of each cell where each contender `[split, action]` is best, if it has an interior.

    Returns the split and the action of each part, and the parts.
    """
    split, action = np.nonzero(contenders)
    counts = contenders.sum(axis=1)
    first, counts = starts(counts)[split], counts[split]
    alive, parts = np.arange(len(split)), cones.take(cell[split])
    finished: list[tuple[Array, Cones]] = []
    for turn in itertools.count(1):
        rival = first[alive] + (alive - first[alive] + turn) % counts[alive]
        at, own, other = (v[parts.owner] for v in (x[split[alive]], action[alive], action[rival]))
        heights, sides = _compare(summands, parts.rays, at, own, other)
        # Of two actions that tie on all of a part, the first takes it.
        sides[(parts.count(sides != 0) == 0)[parts.owner] & (other < own)] = -1
        parts = parts.clip(heights, sides)
        last = counts[alive] == turn + 1
        done, going = (np.flatnonzero(flags & (parts.sizes > 0)) for flags in (last, ~last))
        finished.append((alive[done], parts.take(done)))
        if not len(going):
            break
        alive, parts = alive[going], parts.take(going)
    alive = np.concatenate([positions for positions, _ in finished])
    return split[alive], action[alive], Cones.join([cones for _, cones in finished])
