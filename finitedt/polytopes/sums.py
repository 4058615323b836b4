"""The vertices of a Minkowski sum: all of them, or the admissible ones.

A vertex of the sum is a sum of vertices that are all best for one direction, so the vertices are
the cells of the overlay of the summands' normal fans (Gritzmann and Sturmfels, Minkowski addition
of polytopes: computational complexity and applications to Gröbner bases, SIAM Journal on Discrete
Mathematics 6, 1993).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..model.arithmetic.numbers import Array, above_least, frozen, is_exact, scaled
from ..model.arithmetic.working import from_working, working
from .batches import batches
from .cells.overlay import overlay, sample_overlay, suits_overlay
from .limits import MAX_VERTICES, check_size, may_exceed
from .pivots.search import every_rule, sample_search, search
from .pivots.span import spanning_states
from .summands import Summands
from .tree import RuleTree, TreeBuilder

_PART_LOSSES, _PART_STATES = 2000, (16, 32)
"""A part has about so many entries in its loss, within this range of states."""

_SPARE = 30
"""A part has so many times the observations that would just reach the limit."""


@dataclass(frozen=True, eq=False)
class Vertices:
    """Vertices in order of their risk in the first state, unless `admissible_first` made them."""

    summands: Summands
    limit: int
    risks: Array
    """`[vertex, state]`."""
    keys: Array
    """The sum of each rule's codes, as one value."""
    tree: RuleTree
    leaves: Array

    def rules(self, which: slice | Array) -> Array:
        """`[vertex, observation]`: the actions of some of the vertices."""
        return self.tree.rules(self.leaves[which])

    def rule(self, vertex: int) -> Array:
        """`[observation]`: the actions of one vertex."""
        return np.array(self.rules(np.array([vertex]))[0], dtype=int)

    def each_rule(self) -> Iterator[Array]:
        """The actions of every vertex, with few in memory at a time."""
        for part in batches(np.full(len(self.leaves), self.tree.observations)):
            yield from self.rules(part)


def all_vertices(summands: Summands, limit: int) -> tuple[Vertices, Array]:
    """The vertices of the sum, and its `spanning_states`."""
    builder, states = _grow_all(summands, limit)
    return _vertices(summands, builder), states


def admissible_first(summands: Summands, limit: int) -> tuple[Vertices, Array, int]:
    """`all_vertices`, beginning with the `lower_vertices` in their order; and their count."""
    builder, states = _grow_all(summands, limit)
    lower = _vertices(summands, _grow(summands, limit, signed=False))
    keys = lower.keys.tolist()
    # In floats, a vertex that wins by little more than a tie may have been found only once.
    for vertex in [i for i, key in enumerate(keys) if key not in builder.leaves]:
        builder.add_rule(lower.rule(vertex))
    whole = _vertices(summands, builder)
    rows = {key: row for row, key in enumerate(whole.keys.tolist())}
    first = [rows.pop(key) for key in keys]
    order = np.array([*first, *rows.values()])
    risks = frozen(np.concatenate([lower.risks, whole.risks[order[len(first) :]]]))
    ordered = replace(whole, risks=risks, keys=whole.keys[order], leaves=whole.leaves[order])
    return ordered, states, len(first)


def lower_vertices(summands: Summands, limit: int) -> Vertices:
    """The vertices that minimise `p @ risk` for some p > 0."""
    _check_part(summands, limit, signed=False)
    return _vertices(summands, _grow(summands, limit, signed=False))


def _grow_all(summands: Summands, limit: int) -> tuple[TreeBuilder, Array]:
    # The admissible vertices are among them, and are much quicker to sample.
    for signed in False, True:
        _check_part(summands, limit, signed=signed)
    states = spanning_states(summands)
    if len(states) == summands.edge_count:
        return _grown(every_rule, limit, summands), states
    return _grow(summands.seen_from(states), limit, signed=True), states


def _grow(summands: Summands, limit: int, *, signed: bool) -> TreeBuilder:
    if not is_exact(summands.loss):
        _check(summands, limit, signed)
    elif may_exceed(summands, limit, signed=signed):
        # Floats reach the limit many times sooner.
        _grow(_rounded(summands), limit, signed=signed)
    method = overlay if suits_overlay(summands, signed=signed) else search
    return summands.computed(partial(_grown, partial(method, signed=signed), limit))


def _check_part(summands: Summands, limit: int, *, signed: bool) -> None:
    """Refuse a sum for the size of a part: fewer states or observations never add a vertex."""
    rng, (states, observations) = np.random.default_rng(0), summands.likelihood.shape
    kept = min(states, int(np.clip(_PART_LOSSES // summands.loss.shape[1], *_PART_STATES)))
    while True:
        # In general position, n observations make about n ** (states - 1) vertices.
        enough = int(_SPARE * limit ** (1 / np.clip(kept - 1, 1, 8)))
        if states > kept or observations > enough:
            seen, x = rng.permutation(states)[:kept], rng.permutation(observations)[:enough]
            tables = summands.likelihood[np.ix_(seen, x)], summands.loss[seen]
            _check(_rounded(Summands.of(*tables, summands.distinct[x])), limit, signed)
        # Under 0-1 loss, few states leave few distinct actions, so larger parts are tried too.
        if (kept := 2 * kept) >= states:
            return


def _check(summands: Summands, limit: int, signed: bool) -> None:
    # With two states the whole work is a sort, and a sample would save little of it.
    if len(summands.loss) > 2 and may_exceed(summands, limit, signed=signed):
        sampler = sample_overlay if suits_overlay(summands, signed=signed) else sample_search
        check_size(summands, limit, partial(sampler, signed=signed))


def _rounded(summands: Summands) -> Summands:
    regret = above_least(summands.loss / 2)
    return Summands.of(scaled(summands.likelihood, 0), scaled(regret, 1), summands.distinct)


def _grown(method: Callable[[TreeBuilder], object], limit: int, summands: Summands) -> TreeBuilder:
    builder = TreeBuilder(summands, limit)
    method(builder)
    return builder


def _vertices(summands: Summands, builder: TreeBuilder) -> Vertices:
    tree, leaves = builder.tree(), np.fromiter(builder.leaves.values(), dtype=int)
    likelihood, loss = working(summands.likelihood), working(summands.loss)
    risks = tree.risks(leaves, likelihood, loss)
    if is_exact(loss):
        places = risks
    else:
        # Risks that are equal but for rounding must not decide the order.
        regrets = tree.risks(leaves, likelihood, scaled(above_least(loss / 2), 1))
        mantissas, exponents = np.frexp(regrets)
        places = np.ldexp(np.round(mantissas * 2**40), exponents - 40)
    order = np.lexsort([*-places.T[:0:-1], places[:, 0]])
    keys = np.array(list(builder.leaves), dtype="V16")[order]
    return Vertices(
        summands, builder.limit, frozen(from_working(risks[order])), keys, tree, leaves[order]
    )


def _choices(likelihood: Array, loss: Array, allowed: Array) -> tuple[Summands, Array, Array]:
    """The summands that are more than a point, with their observations and actions."""
    x = np.flatnonzero(allowed.sum(axis=1) > 1)
    x = x if len(x) else np.zeros(1, dtype=int)
    actions = np.flatnonzero(allowed[x].any(axis=0))
    return Summands.of(likelihood[:, x], loss[:, actions], allowed[np.ix_(x, actions)]), x, actions


def dimension(likelihood: Array, loss: Array, allowed: Array) -> int:
    """The dimension of the sum over x of `conv{likelihood[:, x] * loss[:, a]: allowed[x, a]}`.

    Allowed actions must have finite losses.

    >>> likelihood = np.array([[0.75, 0.25], [0.5, 0.5], [0.25, 0.75]])
    >>> dimension(likelihood, np.array([[0.0, 1], [1, 0], [1, 0]]), np.ones((2, 2), dtype=bool))
    2
    """
    return len(spanning_states(_choices(likelihood, loss, allowed)[0]))


def vertices(
    likelihood: Array, loss: Array, allowed: Array, max_vertices: int = MAX_VERTICES
) -> Array:
    """`[vertex, x]`: the actions at each vertex of the sum that `dimension` describes.

    >>> vertices(np.ones((2, 1)), np.array([[0.0, 1, 2], [2, 1, 0]]), np.ones((1, 3), dtype=bool))
    array([[0],
           [2]], dtype=int8)
    """
    summands, x, actions = _choices(likelihood, loss, allowed)
    found, _ = all_vertices(summands, max_vertices)
    actions, fixed = (
        positions.astype(np.min_scalar_type(-loss.shape[1]))
        for positions in (actions, allowed.argmax(axis=1))
    )
    rules = np.tile(fixed, (len(found.leaves), 1))
    for part in batches(np.full(len(rules), len(x))):
        rules[part, x] = actions[found.rules(part)]
    return rules
