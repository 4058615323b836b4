"""Many rules in little memory: a tree in which a rule shares most actions with its neighbours."""

from dataclasses import dataclass, field

import numpy as np

from ..model.arithmetic.numbers import Array, runs, starts
from .limits import refuse
from .summands import Summands, as_keys


@dataclass(frozen=True, eq=False)
class RuleTree:
    """Each node fixes the action at some observations; the path to a leaf fixes them all."""

    parent: Array
    """Node 0 is the root, which fixes nothing."""
    sizes: Array
    first: Array
    """Where each node's `sizes` entries begin in `observation` and `action`."""
    observation: Array
    action: Array
    generations: Array
    """The bounds of runs of nodes whose parents all come before the run."""
    observations: int

    def rules(self, leaves: Array) -> Array:
        """`[leaf, observation]`: the position of each action."""
        rules = np.zeros((len(leaves), self.observations), dtype=self.action.dtype)
        while leaves.any():
            leaf, entry = runs(self.first[leaves], self.sizes[leaves])
            rules[leaf, self.observation[entry]] = self.action[entry]
            leaves = self.parent[leaves]
        return rules

    def risks(self, leaves: Array, likelihood: Array, loss: Array) -> Array:
        """`[leaf, state]`, each a plain sum of its own terms, so that a tiny risk is accurate."""
        totals = np.zeros((len(self.parent), len(loss)), dtype=loss.dtype)
        for start, stop in zip(self.generations, self.generations[1:]):
            entries = slice(self.first[start], self.first[stop - 1] + self.sizes[stop - 1])
            terms = likelihood.T[self.observation[entries]] * loss.T[self.action[entries]]
            filled = start + np.flatnonzero(self.sizes[start:stop])
            totals[start:stop] = totals[self.parent[start:stop]]
            totals[filled] += np.add.reduceat(terms, self.first[filled] - entries.start)
        return np.asarray(totals[leaves])


@dataclass
class TreeBuilder:
    """A `RuleTree` as it grows, with each finished rule once."""

    summands: Summands
    limit: int
    leaves: dict[bytes, int] = field(default_factory=dict)
    """The node of each finished rule, by the sum of its codes."""
    _generations: list[tuple[Array, ...]] = field(default_factory=list)
    _nodes: int = 1

    def add(
        self, parent: Array, codes: Array, child: Array, x: Array, action: Array
    ) -> tuple[Array, Array]:
        """New nodes and their codes, from their parents'. Node `child[i]` fixes `action[i]`."""
        sizes = np.bincount(child, minlength=len(parent))
        small = np.min_scalar_type(-self.summands.loss.shape[1])
        self._generations.append((parent, sizes, x.astype(np.int32), action.astype(small)))
        self._nodes += len(parent)
        codes, filled = codes.copy(), sizes > 0
        codes[filled] += np.add.reduceat(self.summands.codes[x, action], starts(sizes)[filled])
        return np.arange(self._nodes - len(parent), self._nodes), codes

    def add_rule(self, rule: Array) -> None:
        """A leaf under the root, which fixes every action."""
        x = np.arange(len(rule))
        root = np.zeros(1, dtype=int)
        self.finish(*self.add(root, np.zeros((1, 2), dtype="u8"), np.zeros_like(x), x, rule))

    def finish(self, nodes: Array, codes: Array) -> None:
        """Mark nodes as leaves."""
        self.leaves.update(zip(as_keys(codes).tolist(), nodes.tolist()))
        if len(self.leaves) > self.limit:
            refuse(self.limit)

    def tree(self) -> RuleTree:
        """What has grown."""
        parents, sizes, x, action = zip(*self._generations)
        size = np.concatenate([[0], *sizes])
        return RuleTree(
            np.concatenate([[0], *parents]),
            size,
            starts(size),
            np.concatenate(x),
            np.concatenate(action),
            np.cumsum([1, *map(len, parents)]),
            len(self.summands.stand_in),
        )
