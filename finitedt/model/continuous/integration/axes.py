"""Posterior expectations along one coordinate, by product integration.

On each panel a posterior density is the polynomial through its values at the nodes. Its integral
against any function f, however rough, is therefore a sum over the nodes, with f replaced by its
projection onto the polynomials. That projection is the same for every observation. So the kinks
and jumps of a loss are followed once, and all the posteriors then cost one matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arithmetic.numbers import Array
from ...kernels import batches
from . import gauss

_PARTS = 4
"""A piece with a jump in it is cut into so many. More take fewer rounds, and more values."""

_FROM_PARTS = np.hstack(
    list(gauss.projection(np.arange(_PARTS) / _PARTS, np.full(_PARTS, 1 / _PARTS)))
)
"""`[node, part and its node]`."""

_MERGING = 3e-9
"""Two panels are merged if the probability that this misplaces, times their width, is under this
share of each distribution's mean deviation. A kink's error is a few hundredths of that."""

_NEGLIGIBLE = 1e-4
"""A function is resolved relative to its size in the panel, but no finer than at this share of its
size on the whole axis. Near a zero, its own rounding would otherwise look like roughness."""

_MOST_PIECES = 20_000
"""For each function. A rougher one, such as one that is random, cannot be integrated."""

Functions = Callable[[Array, Array], Array]
"""From the numbers `[piece]` of some functions, and points `[piece, place]`, to their values
`[piece, place, k]`."""


@dataclass(frozen=True, eq=False)
class Axis:
    """Several distributions of one coordinate, as weights on nodes.

    That is exact for the functions that the nodes determine, such as a quadratic on three.
    """

    edges: Array
    """Increasing values, from the least that the coordinate takes to the greatest."""
    nodes: Array
    weights: Array
    """`[distribution, node]`, with rows that sum to 1."""

    is_adaptive = False

    @property
    def ends(self) -> Array:
        return self.edges[[0, -1]]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of distributions and of nodes."""
        return len(self.weights), len(self.nodes)

    def expect(self, functions: Functions, kinks: Array, tolerance: float) -> Array:
        """`[function, distribution, k]`. `kinks[function]` are where it is known to be rough."""
        count = len(kinks)
        values = functions(np.arange(count), np.tile(self.nodes, (count, 1)))
        return np.asarray(self.weights @ values)

    def for_constants(self) -> "Axis":
        """The same distributions, with one node."""
        return Axis(self.edges, self.nodes[:1], np.ones((len(self.weights), 1)))

    def for_bounded_slopes(self) -> "Axis":
        """The same distributions, made cheaper for functions that are nowhere steep."""
        return self

    def for_quadratics(self) -> "Axis":
        """The same distributions, with three nodes. Those near the mass lose the fewest digits."""
        overall = self.weights.mean(axis=0)
        centre = overall @ self.nodes
        deviation = np.sqrt(overall @ (self.nodes - centre) ** 2)
        if np.ptp(self.nodes) == 0:
            return self.for_constants()
        z = (self.nodes - centre) / deviation
        basis = np.c_[z * (z - 1) / 2, 1 - z**2, z * (z + 1) / 2]
        return Axis(self.edges, centre + deviation * np.array([-1, 0, 1]), self.weights @ basis)


@dataclass(frozen=True, eq=False)
class PanelAxis(Axis):
    """Distributions with a polynomial density on each panel, which integrate any function."""

    low: Array
    high: Array

    is_adaptive = True

    @classmethod
    def of(cls, low: Array, high: Array, weights: Array) -> "PanelAxis":
        """From the ends of the panels, and the weights at their Gauss nodes."""
        nodes = gauss.points(low, high, gauss.NODES).ravel()
        return cls(np.union1d(low, high), nodes, weights, low, high)

    @cached_property
    def _importance(self) -> Array:
        """The most probability that any distribution gives to each panel."""
        by_panel = self.weights.reshape(len(self.weights), -1, gauss.ORDER).sum(axis=2)
        return np.asarray(by_panel.max(axis=0))

    def expect(self, functions: Functions, kinks: Array, tolerance: float) -> Array:
        projected = self._projected(functions, kinks, tolerance)
        return np.moveaxis(np.tensordot(projected, self.weights, (1, 1)), 2, 1)

    def for_bounded_slopes(self) -> "Axis":
        """Neighbouring panels are merged, so that most of the hundred beside a pole become one.

        A merged panel keeps the moments of its halves. So it integrates polynomials as they did,
        and its error at a kink is of the order of its width.
        """
        if np.any(self.low == self.high):
            return self
        means = self.weights @ self.nodes
        deviations = (self.weights * abs(self.nodes - means[:, None])).sum(axis=1)
        axis = self
        while True:
            merged = axis._merged(0, deviations)._merged(1, deviations)
            if len(merged.low) == len(axis.low):
                return axis
            axis = merged

    def _merged(self, parity: int, deviations: Array) -> "PanelAxis":
        """With each even panel, or each odd one, joined to the next if that costs little."""
        weights = self.weights.reshape(len(self.weights), -1, gauss.ORDER).transpose(1, 2, 0).copy()
        left = np.arange(parity, len(self.low) - 1, 2)
        width = self.high[left + 1] - self.low[left]
        share = ((self.high - self.low)[left] / width)[:, None]
        places = np.hstack([share * gauss.NODES, share + (1 - share) * gauss.NODES])
        lengths = np.hstack([share * gauss.WEIGHTS, (1 - share) * gauss.WEIGHTS])
        basis = gauss.lagrange(places)
        halves = np.hstack([weights[left], weights[left + 1]])
        joined = basis.transpose(0, 2, 1) @ halves
        implied = (lengths[:, :, None] * basis / gauss.WEIGHTS) @ joined
        misplaced = abs(implied - halves).sum(axis=1)
        # A loss may grow as the square of the error, so a panel wider than a posterior counts more.
        errors = misplaced * width[:, None] * (width[:, None] + deviations)
        is_merged = np.all(errors < _MERGING * deviations**2, axis=1)
        left = left[is_merged]
        weights[left] = joined[is_merged]
        kept = np.delete(weights, left + 1, axis=0).reshape(-1, len(self.weights))
        return PanelAxis.of(np.delete(self.low, left + 1), np.delete(self.high, left), kept.T)

    def _projected(self, functions: Functions, kinks: Array, tolerance: float) -> Array:
        """`[function, node, k]`. Pieces are cut until polynomials fit the functions on them."""
        count = len(kinks)
        panels = len(self.low)
        first = pieces = self._between(kinks)
        sizes = np.zeros(count * panels)
        levels = []
        while len(pieces.cell):
            if len(pieces.cell) > max(_MOST_PIECES * count, len(first.cell)):
                raise ValueError(
                    "the loss is too rough to integrate: it has thousands of jumps, or is not the "
                    "same at each call; give the prior as a mapping from states to weights"
                )
            values = self._values(functions, pieces)
            np.maximum.at(sizes, pieces.cell, abs(values).max(axis=(1, 2)))
            least = _NEGLIGIBLE * sizes.reshape(count, panels).max(axis=1).repeat(panels)
            allowed = tolerance * np.maximum(sizes, least)[pieces.cell]
            weights = pieces.width * self._importance[pieces.cell % panels]
            is_rough = gauss.misfit(values).max(axis=1) * weights > allowed
            levels.append((values[:, : gauss.ORDER], is_rough))
            pieces = pieces[is_rough].cut()
        # From the last cuts back to the first, each rough piece takes its parts' projection.
        projected, _ = levels.pop()
        for values, is_rough in reversed(levels):
            parts = projected.reshape(-1, _PARTS * gauss.ORDER, values.shape[2])
            values[is_rough] = gauss.applied(_FROM_PARTS, parts)
            projected = values
        return first.on_panels(projected).reshape(count, panels * gauss.ORDER, -1)

    def _between(self, kinks: Array) -> "_Pieces":
        """Each function's panels, cut at its kinks."""
        cells = np.arange(len(kinks) * len(self.low))
        panel = (np.searchsorted(self.low, kinks, "right") - 1).clip(0)
        function, k = np.nonzero((self.low[panel] < kinks) & (kinks < self.high[panel]))
        panel = panel[function, k]
        places = (kinks[function, k] - self.low[panel]) / (self.high - self.low)[panel]
        cell = np.r_[cells, function * len(self.low) + panel]
        start = np.r_[np.zeros(len(cells)), places]
        order = np.lexsort((start, cell))
        cell = cell[order]
        start = start[order]
        is_last = np.r_[cell[1:] != cell[:-1], True]
        return _Pieces(cell, start, np.where(is_last, 1, np.roll(start, -1)) - start)

    def _values(self, functions: Functions, pieces: "_Pieces") -> Array:
        function, panel = np.divmod(pieces.cell, len(self.low))
        points = gauss.points(self.low[panel], self.high[panel], pieces.places(gauss.PLACES))
        parts = batches(len(points), 4 * len(gauss.PLACES))
        return np.concatenate([functions(function[part], points[part]) for part in parts])


@dataclass(frozen=True, eq=False)
class _Pieces:
    """Parts of panels. Their ends are shares of the panel."""

    cell: Array
    """The number of the function and of the panel, as one index."""
    start: Array
    width: Array

    def __getitem__(self, mask: Array) -> "_Pieces":
        return _Pieces(self.cell[mask], self.start[mask], self.width[mask])

    def places(self, within: Array) -> Array:
        return gauss.points(self.start, self.start + self.width, within)

    def cut(self) -> "_Pieces":
        starts = self.places(np.arange(_PARTS) / _PARTS).ravel()
        return _Pieces(self.cell.repeat(_PARTS), starts, (self.width / _PARTS).repeat(_PARTS))

    def on_panels(self, values: Array) -> Array:
        """`[cell, node, k]`: the projections on whole panels, from those on all their pieces.

        The values are overwritten.
        """
        is_first = np.r_[True, self.cell[1:] != self.cell[:-1]]
        is_part = self.width < 1
        parts = self[is_part]
        values[is_part] = gauss.projection(parts.start, parts.width) @ values[is_part]
        projected = values[is_first]
        np.add.at(projected, self.cell[~is_first], values[~is_first])
        return projected
