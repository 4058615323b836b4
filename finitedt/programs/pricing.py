"""The best actions at each observation under given weights on the states.

Action a beats b at x when `weights @ (likelihood[:, x] * (loss[:, a] - loss[:, b]))` is negative
beyond a tie. One matrix product screens out the clear losers; the rest are compared in pairs.
"""

from collections.abc import Callable

import numpy as np

from ..model.extended import Extended, scaled_product
from ..model.kernels import Kernel, batches
from ..model.numbers import FAINT, TIE, Array, above_least, is_exact, sign

_SCREEN = 1000
"""The screen's margin, in ties. It covers the rounding of a sum over millions of states."""

_RARE = 1e-200
"""Above this chance of an observation, what underflow takes from it is far below rounding."""

_NEIGHBOURS = 8

Order = Callable[[Extended, Array], Array]
"""From likelihood columns and loss differences, `[state, pair]`, to a sign for each pair."""


def move_effects(
    loss: Array, kernel: Kernel, states: Array, seen: Array, taken: Array, dropped: Array
) -> Array:
    """`[state, move]`: the change in risk from taking one action for another at an observation."""
    rows = states[:, None]
    return np.asarray(kernel.block(states, seen) * (loss[rows, taken] - loss[rows, dropped]))


def risk_difference(loss: Array, kernel: Kernel, rule: Array, other: Array) -> tuple[Array, Array]:
    """`risk(rule) - risk(other)` for two matrices, and its absolute terms, in each state.

    It is summed over the moves from one rule to the other, so what they share costs no digits.
    """
    states, (x, taken, dropped, amounts) = np.arange(len(loss)), _moves(rule, other)
    total, terms = np.zeros((2, len(states)), dtype=loss.dtype)
    for part in batches(len(x), len(states)):
        parts = move_effects(loss, kernel, states, x[part], taken[part], dropped[part])
        parts = parts * amounts[part]
        total, terms = total + parts.sum(axis=1), terms + abs(parts).sum(axis=1)
    return total, terms


def risk_signs(loss: Array, kernel: Kernel, rule: Array, other: Array) -> Array:
    """The sign of `risk_difference` in each state, with 0 for a tie, even where it underflows."""
    if not kernel.underflows:
        return sign(*risk_difference(loss, kernel, rule, other))
    (x, taken, dropped, amounts), signs = _moves(rule, other), np.zeros(len(loss), dtype=np.int8)
    for part in batches(len(loss), len(x)):
        states = np.arange(len(loss))[part]
        gaps = loss[states[:, None], taken] - loss[states[:, None], dropped]
        terms = scaled_product(kernel.extended(states, x).T, gaps.T, amounts[:, None])
        signs[part] = sign(terms.sum(axis=0), abs(terms).sum(axis=0))
    return signs


def _moves(rule: Array, other: Array) -> tuple[Array, Array, Array, Array]:
    """Where two matrices differ: the observation, an action, the likeliest one, and the amount."""
    changed = np.flatnonzero((rule != other).any(axis=1))
    shift, likeliest = rule[changed] - other[changed], other[changed].argmax(axis=1)
    shift[np.arange(len(changed)), likeliest] = 0
    i, action = np.nonzero(shift != 0)
    return changed[i], action, likeliest[i], shift[i, action]


def posterior_scores(loss: Array, kernel: Kernel, weights: Array) -> Array:
    """`[observation, action]`: the weighted regret, times a positive number for each observation.

    That number lifts an observation whose weighted likelihood has underflowed back into range.
    """
    regret = above_least(loss)
    scores = kernel.weigh(weights[:, None] * regret)
    if kernel.underflows:
        states, sizes = np.flatnonzero(weights), abs(weights)
        rare = np.flatnonzero(kernel.weigh(sizes[:, None])[:, 0] <= _RARE * sizes.max())
        for part in batches(len(rare), len(states)):
            joint = scaled_product(weights[states, None], kernel.extended(states, rare[part]))
            scores[rare[part]] = (joint * sizes.max()).T @ regret[states]
    return scores


def best_actions(
    loss: Array, kernel: Kernel, weights: Array, barred: Array | None = None
) -> tuple[Array, Array]:
    """One best action at each observation, and the mask `[observation, action]` of all of them."""
    scores = posterior_scores(loss, kernel, weights).T
    if barred is not None:
        scores[barred.T] = np.inf
    bound = scores.min(axis=0)
    if not is_exact(loss):
        lost = abs(weights).max() * np.ptp(loss) if kernel.underflows else 1
        bound = bound * (1 + _SCREEN * TIE) + FAINT * max(lost, 1)
    tied = (scores <= bound).T
    choice = _last(tied)
    if not is_exact(loss):
        states = np.flatnonzero(weights)

        def order(columns: Extended, differences: Array) -> Array:
            terms = scaled_product(weights[states, None], columns, differences)
            return sign(terms.sum(axis=0), abs(terms).sum(axis=0))

        _knock_out(loss, kernel, states, order, choice, tied)
        _drop_beaten(loss, kernel, states, order, choice, tied)
    return choice, tied


def undominated_choice(loss: Array, kernel: Kernel, tied: Array, states: Array) -> Array:
    """Among tied actions, the best for the first of `states`, then for the second, and so on.

    Any change within the ties then harms the first state that it touches, so nothing dominates
    the rule. Only entries of the loss are compared, so rounding plays no part.
    """

    def order(columns: Extended, differences: Array) -> Array:
        signs = np.where(columns.positive, sign(differences, abs(differences)), 0)
        return np.asarray(signs[(signs != 0).argmax(axis=0), np.arange(signs.shape[1])])

    left = tied.copy(order="K")
    choice = _last(left)
    if len(states):
        _knock_out(loss, kernel, states, order, choice, left)
    return choice


def _last(mask: Array) -> Array:
    """The last true column in each row; for few columns, faster than `argmax`."""
    columns = np.arange(mask.shape[1], dtype=np.min_scalar_type(mask.shape[1]))
    return np.asarray((mask * columns).max(axis=1), dtype=np.intp)


def _knock_out(
    loss: Array, kernel: Kernel, states: Array, order: Order, choice: Array, left: Array
) -> None:
    """Move `choice` to an action that none beats, and clear from `left` those that it beats."""
    if np.count_nonzero(left) == len(left):
        return
    contested = np.flatnonzero(left.sum(axis=1) > 1)
    while len(contested):
        rows, rivals = np.nonzero(left[contested])
        seen = contested[rows]
        seen, rivals = seen[rivals != choice[seen]], rivals[rivals != choice[seen]]
        signs = _compare(loss, kernel, states, order, seen, rivals, choice[seen])
        left[seen[signs > 0], rivals[signs > 0]] = False
        contested, first, count = np.unique(seen[signs < 0], return_index=True, return_counts=True)
        left[contested, choice[contested]] = False
        # The middle winner halves the field when the actions lie along a line.
        choice[contested] = rivals[signs < 0][first + count // 2]


def _drop_beaten(
    loss: Array, kernel: Kernel, states: Array, order: Order, choice: Array, tied: Array
) -> None:
    """Ties are not transitive: of two actions that tie with the choice, one may beat the other."""
    if np.count_nonzero(tied) < len(tied) + 2:
        return
    crowded = np.flatnonzero(tied.sum(axis=1) > 2)
    rows, rivals = np.nonzero(tied[crowded])
    seen = crowded[rows]
    apart = _compare(
        loss, kernel, states, lambda p, d: order(p, abs(d)), seen, rivals, choice[seen]
    )
    seen, rivals = seen[apart > 0], rivals[apart > 0]
    # Actions that beat each other within a tie are nearly equal, so sorting brings them together.
    probe = np.random.default_rng(0).random(len(states)) @ loss[states]
    places = np.lexsort((probe[rivals], seen))
    seen, rivals = seen[places], rivals[places]
    for step in range(1, min(np.bincount(seen).max(initial=0), _NEIGHBOURS)):
        pairs = np.flatnonzero(seen[step:] == seen[:-step])
        signs = _compare(
            loss, kernel, states, order, seen[pairs], rivals[pairs], rivals[pairs + step]
        )
        beaten = np.r_[pairs[signs > 0], pairs[signs < 0] + step]
        tied[seen[beaten], rivals[beaten]] = False


def _compare(
    loss: Array,
    kernel: Kernel,
    states: Array,
    order: Order,
    seen: Array,
    first: Array,
    second: Array,
) -> Array:
    """At each of these observations, 1 if the first action is worse and -1 if it is better."""
    signs = np.zeros(len(seen), dtype=np.int8)
    for part in batches(len(seen), len(states)):
        differences = loss[states[:, None], first[part]] - loss[states[:, None], second[part]]
        signs[part] = order(kernel.extended(states, seen[part]), differences)
    return signs
