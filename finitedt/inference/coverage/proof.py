"""A proved bound on the chance of a miss, by branch and bound over runs of strips.

Every state lies in a block that is waiting, or in one whose bound has been noted. A block's bound
has three steps.

1. Let M be the observations whose intervals miss some strip of the block's run. In each of its
   states, the chance of a miss is at most P(M). In a single strip the two are equal.
2. P(M) is a sum of some of the likelihood's probabilities, so the likelihood's series bounds its
   Taylor coefficients, and with them the error of its interpolant at Chebyshev nodes.
3. The interpolant is at most its largest Bernstein coefficient.

Steps 2 and 3 are those of `continuous.bounds`. Step 1 lets a whole run be closed at once, so that
only the strips near the worst are fitted closely. Where a miss is rare, a block is closed without
a fit: P(M) is at most the sum over M of the likelihood's envelopes.
"""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...continuous.bounds.bernstein import Pieces, chebyshev_nodes
from ...continuous.bounds.cells import axes_of, corners_of, edges_of, flat
from ...continuous.bounds.proof import in_bernstein_form, interpolation_errors, node_counts
from ...model.arithmetic.numbers import TIE, Array
from ...model.continuous.likelihood import Likelihood, contracted
from ...model.continuous.sets import inside
from ...model.continuous.taylor import ORDERS
from ...model.kernels import batches
from .strips import Blocks, Strips, joined

RTOL = 1e-9
"""The bound passes the greatest chance of a miss by about this share of it."""

_ATOL = 1e-15
"""Or by this, which a coverage in floats would hardly show."""

_SCREENING = 4e-3
"""A block is first fitted to this share of the chance that matters. A coarser fit has fewer nodes,
but closes fewer blocks."""

_BATCH = 2**22
"""About how many numbers are held at once."""

_MAX_HALVINGS = 2e7
"""One batch of pieces is halved until so many coefficients were seen. The bound is then true, but
wider."""


class Misses(NamedTuple):
    """A bound on the chance of a miss; and for each strip the greatest chance met, and where."""

    bound: float
    chances: Array
    states: Array
    timed_out: bool


def drift(likelihood: Likelihood, low: Array, high: Array) -> Array:
    """How far the rounding of a state from `low` to `high` can move the chance of an event."""
    step = 4 * np.spacing(np.maximum(abs(low), abs(high)))
    return np.asarray(likelihood.taylor(low, high, step)[..., 1])


def greatest_miss(
    likelihood: Likelihood, strips: Strips, wanted: Array, floor: float, deadline: float
) -> Misses:
    """The supremum of the chance of a miss over the `wanted` strips, if it passes the floor.

    After the deadline, which is by `time.monotonic`, the bound is still true, but wider.
    """
    return _Proof(likelihood, strips, wanted, floor, None).run(deadline)


def misses_over(likelihood: Likelihood, strips: Strips, wanted: Array, level: float) -> Misses:
    """The supremum in each wanted strip in which it passes the level."""
    return _Proof(likelihood, strips, wanted, level, level).run(math.inf)


class _Proof:
    def __init__(
        self,
        likelihood: Likelihood,
        strips: Strips,
        wanted: Array,
        floor: float,
        level: float | None,
    ) -> None:
        self.likelihood = likelihood
        self.strips = strips
        self.wanted = wanted
        self.wanted_before = np.r_[0, np.cumsum(wanted)]
        self.floor = floor
        self.level = level
        self.bound = 0.0
        self.chances = np.full(len(wanted), -np.inf)
        self.states = np.zeros((len(wanted), likelihood.states.dimensions))

    def run(self, deadline: float) -> Misses:
        waiting = self.strips.whole()
        close_fits = waiting[:0]
        sizes = [len(own.observations) for own in self.likelihood.components]
        nodes = 8 ** axes_of(waiting.cells)
        count = max(_BATCH // (nodes * self.likelihood.cost(1) + np.prod(sizes)), 4)
        while len(waiting) or len(close_fits):
            if self._has_met and time.monotonic() > deadline:
                break
            # The highest go first, since what they meet closes the others.
            waiting, close_fits = self._open(waiting), self._open(close_fits)
            if len(waiting):
                highest = np.argsort(-waiting.bounds)
                halves, singles = self._screen(waiting[highest[:count]])
                waiting = joined(waiting[highest[count:]], halves)
                close_fits = joined(close_fits, singles)
            elif len(close_fits):
                highest = np.argsort(-close_fits.bounds)
                halves = self._settle(close_fits[highest[:count]])
                close_fits = joined(close_fits[highest[count:]], halves)
        left = self._open(joined(waiting, close_fits))
        self._close(left.bounds)
        bound = max(self.bound, self.chances.max())
        return Misses(bound, self.chances, self.states, timed_out=len(left) > 0)

    @property
    def _has_met(self) -> bool:
        """Whether some state of a wanted strip has been evaluated."""
        return bool(self.chances.max() > -np.inf)

    @property
    def _scale(self) -> float:
        """The chance that matters."""
        return max(self.chances.max(), self.floor) if self.level is None else self.level

    @property
    def _tolerance(self) -> float:
        return RTOL * self._scale + _ATOL

    def _allowed(self, strips: Array) -> Array:
        """The bounds at which blocks that start in these strips are closed."""
        if self.level is None:
            return np.full(len(strips), self._scale + self._tolerance)
        return np.asarray(np.maximum(self.chances[strips], self.level) + self._tolerance)

    def _close(self, bounds: Array) -> None:
        self.bound = float(np.max(bounds, initial=self.bound))

    def _open(self, blocks: Blocks) -> Blocks:
        """Drop the blocks that are not wanted, and close those that are low enough."""
        blocks = blocks[self.wanted_before[blocks.stop] > self.wanted_before[blocks.first]]
        allowed = self._allowed(blocks.first)
        if self.level is not None:
            allowed[~blocks.is_single] = self.level
        is_low = (blocks.bounds <= allowed) & self._has_met
        self._close(blocks.bounds[is_low])
        return blocks[~is_low]

    def _screen(self, blocks: Blocks) -> tuple[Blocks, Blocks]:
        """Bound the blocks roughly. Returns their parts, and those that lie in a single strip."""
        blocks = self._open(
            replace(blocks, bounds=np.minimum(self._ceilings(blocks), blocks.bounds))
        )
        if not len(blocks):
            return blocks, blocks
        # Until a state is met, there is no chance to measure the fit against.
        scale = self._scale if self._has_met else _SCREENING
        blocks, halves, pieces = self._fitted(blocks, max(_SCREENING * scale, self._tolerance))
        if pieces is None:
            return halves, blocks
        bounds = pieces.greatest + pieces.errors + pieces.rounding
        blocks = self._open(replace(blocks, bounds=np.minimum(bounds, blocks.bounds)))
        runs = blocks[~blocks.is_single]
        parts = self.strips.split(runs, np.zeros(len(runs), dtype=np.intp))
        return joined(halves, parts), blocks[blocks.is_single]

    def _ceilings(self, blocks: Blocks) -> Array:
        """A quick bound, from each probability's greatest in the block. It closes rare misses."""
        corners = self.likelihood.states.clip(corners_of(blocks.cells))
        envelopes = self.likelihood.envelopes(corners.min(axis=1), corners.max(axis=1))
        events = self.strips.missing(blocks.first, blocks.stop)[..., None].astype(float)
        return np.asarray(contracted(envelopes, events)[:, 0] * (1 + TIE))

    def _settle(self, blocks: Blocks) -> Blocks:
        """Close the blocks in single strips that can be fitted closely. Returns the others."""
        blocks, halves, pieces = self._fitted(blocks, self._tolerance / 4)
        work = 0
        while pieces is not None and len(pieces):
            strips = blocks.first[pieces.homes]
            values = pieces.at_corners
            reached = values.max(axis=1)
            places = corners_of(pieces.cells)[np.arange(len(pieces)), values.argmax(axis=1)]
            self._note(strips, reached - pieces.errors - pieces.rounding, places)
            bounds = pieces.greatest + pieces.errors + pieces.rounding
            is_open = bounds > self._allowed(strips)
            is_open &= pieces.greatest - reached > self._tolerance / 8 + pieces.rounding
            work += pieces.coefficients.size
            is_open &= work < _MAX_HALVINGS
            self._close(bounds[~is_open])
            pieces = pieces[is_open].halved() if is_open.any() else None
        return halves

    def _fitted(self, blocks: Blocks, accuracy: float) -> tuple[Blocks, Blocks, Pieces | None]:
        """The blocks that can be fitted so well, the halves of the others, and the interpolants."""
        is_missed = self.strips.missing(blocks.first, blocks.stop)
        corners = self.likelihood.states.clip(corners_of(blocks.cells))
        low, high = corners.min(axis=1, keepdims=True), corners.max(axis=1, keepdims=True)
        series = self.likelihood.taylor(low, high, abs(edges_of(blocks.cells)).max(axis=2))
        # The chance of no observation is 0 in every state.
        series[~is_missed.any(axis=1)] = 0
        errors = interpolation_errors(series, [ORDERS[-1]] * axes_of(blocks.cells))
        is_fitted = errors.sum(axis=1) <= accuracy
        halves = self.strips.split(blocks[~is_fitted], errors[~is_fitted].argmax(axis=1))
        blocks, series = blocks[is_fitted], series[is_fitted]
        if not len(blocks):
            return blocks, halves, None

        shape = node_counts(series, 16 * accuracy)
        nodes = self.likelihood.states.clip(inside(blocks.cells, list(map(chebyshev_nodes, shape))))
        values = self._chances(nodes, is_missed[is_fitted])
        index = np.arange(len(blocks))
        self._visit(nodes.reshape(len(blocks), -1, nodes.shape[-1]), flat(values), blocks)
        coefficients, rounding = in_bernstein_form(values[:, None], flat(values).max(axis=1))
        rounding += (drift(self.likelihood, low, high)[:, 0] * is_missed.any(axis=1))[is_fitted]
        errors = interpolation_errors(series, shape).sum(axis=1)
        return blocks, halves, Pieces(blocks.cells, coefficients[:, 0], errors, rounding, index)

    def _chances(self, nodes: Array, events: Array) -> Array:
        """The chance of each cell's event `[cell, observation]` at its nodes."""
        width = nodes[0].size * self.likelihood.cost(1) // nodes.shape[-1]
        found = []
        for part in batches(len(nodes), width):
            laws = self.likelihood.on_nodes(nodes[part])
            chances = contracted(laws, events[part, :, None].astype(float))[..., 0]
            found.append(np.broadcast_to(chances, nodes[part].shape[:-1]))
        return np.concatenate(found)

    def _visit(self, nodes: Array, values: Array, blocks: Blocks) -> None:
        """Note the true chance of a miss at each block's highest node."""
        states = nodes[np.arange(len(blocks)), values.argmax(axis=1)]
        strips = self.strips.holding(states, blocks)
        events = self.strips.missing(strips, strips + 1)
        self._note(strips, self._chances(states[:, None], events)[:, 0], states)

    def _note(self, strips: Array, chances: Array, states: Array) -> None:
        """Keep the highest state in each wanted strip."""
        is_wanted = self.wanted[strips]
        np.maximum.at(self.chances, strips[is_wanted], chances[is_wanted])
        is_best = chances == self.chances[strips]
        self.states[strips[is_best]] = states[is_best]
