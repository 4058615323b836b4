"""A rule's risk, as a function of a continuous state."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..arithmetic.numbers import Array
from ..kernels import batches
from ..pickling import Picklable
from .likelihood import Likelihood, contracted, joint
from .losses import ContinuousLoss, Kinks
from .taylor import product


class NodeValues(NamedTuple):
    """The risk at the nodes of some cells."""

    branches: Array
    """`[cell, branch, ...]`, with an axis for each axis of the cells."""
    sizes: Array
    """For each cell, the size of the terms that were added, which bounds the rounding."""


@dataclass(frozen=True, eq=False)
class RiskFunction(Picklable):
    """`sum over x and a of P(x | state) * rule[x, a] * loss(state, a)`.

    A regret is the largest of several *branches*: the risk less each rival action's loss.
    """

    likelihood: Likelihood
    loss: ContinuousLoss
    is_regret: bool
    rule: Array
    """`[observation, action]`: a rule's matrix, as an array or a sparse array."""
    actions: Array
    is_difference: bool = False
    """Whether `rule` is one rule's matrix less another's."""

    def __call__(self, states: Array) -> Array:
        """The risk at each state."""
        parts = (states[part] for part in batches(len(states), self.cost))
        return np.concatenate([np.zeros(0), *map(self._at, parts)])

    def _at(self, states: Array) -> Array:
        states = self.likelihood.states.clip(states)
        chances = self._chances(self.likelihood.laws(states))
        risks = (chances * self.loss.table(states, self.actions)).sum(axis=1)
        return np.asarray(risks - self.loss.least(states).min(axis=1) if self.is_regret else risks)

    def less(self, other: "RiskFunction") -> "RiskFunction":
        """The excess of this risk over another in the same problem. The least losses cancel."""
        actions, places = np.unique(np.r_[self.actions, other.actions], axis=0, return_inverse=True)
        both = scipy.sparse.hstack([self.sparse, -other.sparse])
        merging = scipy.sparse.csr_array(scipy.sparse.identity(len(actions)))[places.ravel()]
        return RiskFunction(self.likelihood, self.loss, False, both @ merging, actions, True)

    @property
    def is_proved(self) -> bool:
        """Whether its derivatives have known bounds."""
        return self.likelihood.is_library and self.loss.has_series

    @property
    def kinks(self) -> list[Kinks]:
        """The states between which every branch is smooth."""
        own = self.loss.kinks(self.actions)
        if not self.is_regret:
            return own
        pairs = zip(own, self.loss.least_kinks)
        return [Kinks(a.normal, np.union1d(a.offsets, b.offsets)) for a, b in pairs]

    @property
    def cost(self) -> int:
        """About how many numbers the risk at one state takes."""
        return self.likelihood.cost(len(self.actions)) + self.is_regret * self.loss.least_cost

    def on_nodes(self, nodes: Array, centres: Array) -> NodeValues:
        """At nodes `[cell, ..., coordinate]`, of cells with these centres and no kink inside."""
        count, *shape, dimensions = nodes.shape
        nodes = self.likelihood.states.clip(nodes)
        laws = self.likelihood.on_nodes(nodes)
        # A step is read at its cell's centre, since rounding could put a node across the jump.
        places = centres[:, None] if self.loss.is_step else nodes.reshape(count, -1, dimensions)
        weights, means = self._terms(laws, places)
        means = np.broadcast_to(means, (count, *shape, means.shape[-1]))
        terms = weights * means.reshape(count, math.prod(shape), -1)
        values = np.einsum("cnt->cn", terms)[:, None]
        if self.is_regret:
            least = self.loss.least(places.reshape(-1, dimensions))
            values = values - np.moveaxis(least.reshape(*places.shape[:2], -1), 2, 1)
        sizes = np.einsum("cnt->cn", abs(terms)).max(axis=1)
        return NodeValues(values.reshape(count, -1, *shape), sizes)

    def node_cost(self, shape: list[int]) -> int:
        """About how many numbers `on_nodes` holds for one cell with so many nodes on each axis."""
        nodes = math.prod(shape)
        sizes = [len(own.observations) for own in self.likelihood.components]
        if self._is_separated:
            # A step has one term, and a quadratic has three for each coordinate.
            terms = 3 * self.actions.shape[1]
            own = self.rule.shape[0] * terms + nodes * self.likelihood.cost(1) * terms
        elif self.likelihood.is_factored(len(self.actions)):
            own = nodes * (sum(sizes) + sizes[-1] * len(self.actions))
        else:
            own = nodes * self.likelihood.cost(len(self.actions))
        return int(own + nodes * self.is_regret * self.loss.least_cost)

    def _terms(self, laws: list[Array], places: Array) -> tuple[Array, Array]:
        """Two tables `[cell, ..., term]`, whose products sum to the risk.

        They are the losses and the chances of the actions. If that needs the joint law of several
        components, the loss is instead written in a few terms, whose means do not.
        """
        if not self._is_separated:
            return self.loss.of(places[:, :, None], self.actions), self._chances(laws)
        weights, tables = self._separated(places)
        count, terms, actions = tables.shape
        by_observation = self.sparse @ tables.reshape(-1, actions).T
        by_cell = np.moveaxis(by_observation.reshape(-1, count, terms), 1, 0)
        return weights, contracted(laws, by_cell)

    def _separated(self, places: Array) -> Any:
        if self.loss.is_step:
            return np.ones((len(places), 1, 1)), self.loss.of(places[:, :, None], self.actions)
        return self.loss.separated(places, self.actions)

    @cached_property
    def _is_separated(self) -> bool:
        if len(self.likelihood.components) == 1 or self.likelihood.is_factored(len(self.actions)):
            return False
        return self._separated(self.likelihood.states.ends[None]) is not None

    def _chances(self, laws: list[Array]) -> Array:
        """`[..., action]`, from each component's law `[..., observation]`."""
        if self.likelihood.is_factored(len(self.actions)):
            return contracted(laws, self._dense)
        law = reduce(joint, laws)
        chances = law.reshape(-1, law.shape[-1]) @ self.sparse
        return np.asarray(chances.reshape(*law.shape[:-1], -1))

    @cached_property
    def sparse(self) -> Any:
        """The rule as a sparse array."""
        return scipy.sparse.csc_array(self.rule)

    @cached_property
    def _dense(self) -> Array:
        rule: Any = self.rule
        return np.ascontiguousarray(rule.toarray() if scipy.sparse.issparse(rule) else rule)

    def series(self, corners: Array, edges: Array) -> Array:
        """`[cell, axis, order]`: a series for every branch, less an affine function.

        The arguments are as for `ContinuousLoss.series`. Along an axis the state moves on a line,
        and the risk is a sum of products of a probability and a loss. A row of the rule has sizes
        that sum to 1, or to 2 at most for a difference. A rival's loss adds one more series of a
        loss, which is no greater than the product, since the likelihood's series starts with 1.
        """
        corners = self.likelihood.states.clip(corners)
        low, high = corners.min(axis=1, keepdims=True), corners.max(axis=1, keepdims=True)
        actions = np.r_[self.actions, self.loss.rivals(corners)] if self.is_regret else self.actions
        series = product(
            self.likelihood.taylor(low, high, abs(edges).max(axis=2)),
            self.loss.series(corners, edges, actions),
        )
        return 2 * series if self.is_regret or self.is_difference else series

    def ceiling(self, corners: Array) -> Array:
        """A quick bound on the risk within each cell with corners `[cell, corner, coordinate]`.

        Each action's loss is largest at a corner. So is its excess over the loss's minorant, which
        bounds a regret or a difference. The risk is a base plus the mean excess of the loss over
        it, and the components' envelopes bound the chance of each excess.
        """
        corners = self.likelihood.states.clip(corners)
        losses = self.loss.of(corners[:, :, None], self.actions)
        lows = self.loss.minorant(corners.reshape(-1, corners.shape[-1])).reshape(len(corners), -1)
        is_relative = self.is_regret or self.is_difference
        highest = (losses - lows[..., None] if is_relative else losses).max(axis=1)
        if self.is_difference:
            return np.asarray(highest.max(axis=1))
        base = highest.min(axis=1)
        chances = self._chances(self.likelihood.envelopes(corners.min(axis=1), corners.max(axis=1)))
        excess = (chances * (highest - base[:, None])).sum(axis=1)
        return np.asarray(np.minimum(base + excess, highest.max(axis=1)))
