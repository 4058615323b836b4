"""The probabilities of actions, as variables of the interior-point method."""

import numpy as np
import scipy

from ...model.arithmetic.numbers import Array

_NEGLIGIBLE = 1e-40
"""An effect under this share of the largest is taken as 0."""


class Chances:
    """The probabilities of some actions, grouped by observation, with their dual slacks."""

    def __init__(self, effects: Array, seen: Array, rest: Array) -> None:
        """`effects[state, k]` is what action k adds to the risk, and `rest` what all else does.

        `seen[k]` is the observation after which action k is taken, in rising order.
        """
        # Products of negligible effects would be subnormal, which slows the processor manyfold.
        is_felt = abs(effects) > _NEGLIGIBLE * abs(effects).max(initial=0)
        self.effects = np.ascontiguousarray((effects * is_felt).T)
        self.rest = rest
        self.groups = np.unique(seen, return_inverse=True)[1]
        self.starts = np.flatnonzero(np.diff(seen, prepend=-1))
        self.chances = 1 / np.bincount(self.groups)[self.groups]
        self.slacks = abs(self.risks()).max() / len(rest) / self.chances

    def risks(self) -> Array:
        return np.asarray(self.rest + self.chances @ self.effects)

    def regret(self, prior: Array) -> float:
        costs = self.effects @ prior
        least = np.minimum.reduceat(costs, self.starts)
        return float(self.chances @ (costs - least[self.groups]))

    def linearized(self, prior: Array, target: float) -> tuple[Array, Array]:
        """An observation's chances keep their sum, so its easiest action, the key, takes the rest.

        With `d` the other actions' differences from the key, the curvature is the covariance of
        `d` under the weights `ease`. Its square root has one direction for each of those actions.
        """
        # The inverse of the barrier's curvature: a chance with more ease is cheaper to move.
        ease = self.chances / self.slacks
        keys = np.lexsort((-ease, self.groups))[self.starts]
        others = np.delete(np.arange(len(ease)), keys)
        groups = self.groups[others]
        totals = np.add.reduceat(ease, self.starts)
        shrinkage = 1 / (totals + np.sqrt(totals * ease[keys]))

        # These factors of the square root are kept for `_scaled`, and `_changes`, its transpose.
        self.keys = keys
        self.others = others
        self.homes = groups
        firsts = np.searchsorted(groups, np.arange(len(keys) + 1))
        self.summing = scipy.sparse.csr_array(
            (ease[others] * shrinkage[groups], np.arange(len(others)), firsts),
            (len(keys), len(others)),
        )
        self.roots = np.sqrt(ease[others])
        self.target = target
        costs = self.effects @ prior - target / self.chances
        return self._scaled(self.effects).T, self._scaled(costs[:, None])[:, 0]

    def _scaled(self, table: Array) -> Array:
        """From `[action, k]` to `[direction, k]`."""
        table = table[self.others] - table[self.keys[self.homes]]
        table -= (self.summing @ table)[self.homes]
        table *= self.roots[:, None]
        return np.asarray(table)

    def reach(self, moves: Array) -> float:
        change, loosening = self._changes(moves)
        return float(np.max([-change / self.chances, -loosening / self.slacks], initial=0))

    def move(self, moves: Array, length: float) -> None:
        change, loosening = self._changes(moves)
        self.chances = self.chances + length * change
        self.slacks = self.slacks + length * loosening

    def _changes(self, moves: Array) -> tuple[Array, Array]:
        """What the scaled moves do to the chances, and to their slacks."""
        scaled = moves * self.roots
        shared = np.bincount(self.homes, scaled, len(self.starts))
        taken = scaled - shared[self.homes] * self.summing.data
        change = np.empty(len(self.chances))
        change[self.others] = taken
        change[self.keys] = -np.bincount(self.homes, taken, len(self.starts))
        return change, (self.target - self.slacks * change) / self.chances - self.slacks
