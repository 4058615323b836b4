"""A primal-dual interior-point method for the least worst risk over finitely many states.

The simplex method's rule is a vertex, whose risk tends to rise between the finite problem's states,
and a grid of actions pins an estimate down only by halving. Both cost many rounds. The
interior-point method's rule is central among the optimal ones, and a smooth loss can have its
estimates as variables. The method only proposes a rule and a prior. The caller measures both.

The program is to minimise `value`, with `risk + slack == value` in each state. The multipliers of
those equations are the prior. Each step is Newton's for the conditions of optimality, in which
`prior * slack == 0` is relaxed to `prior * slack == target`.

Source: Boyd and Vandenberghe (2004), Convex Optimization, section 11.7. We eliminate the rule from
Newton's equations, which leaves one small system for the change in the prior.
"""

import math
import time
from typing import Protocol

import numpy as np
import scipy

from ...model.arithmetic.numbers import Array, shares

_STEPS = 100
"""It usually ends in a third as many."""

_TO_BOUNDARY = 0.99
"""A step goes at most this share of the way to a bound."""

_FIRST_CENTRING, _LEAST_CENTRING, _MOST_CENTRING = 0.3, 0.1, 0.5
"""The target is such a share of the present barrier weight: less after a long step."""


class Variables(Protocol):
    """A rule that the method can move.

    It chooses the *directions* of its moves so that the Lagrangian's Hessian in them is the
    identity. Newton's step for a fixed prior is then minus the gradient.
    """

    def risks(self) -> Array:
        """Each state's risk."""

    def regret(self, prior: Array) -> float:
        """About how far the rule's Bayes risk is above the least."""

    def linearized(self, prior: Array, target: float) -> tuple[Array, Array]:
        """The gradients of the risks, `[state, direction]`; and that of the Lagrangian."""

    def reach(self, moves: Array) -> float:
        """The largest share of the way to a bound that these moves would go."""

    def move(self, moves: Array, length: float) -> None:
        """Go this far along the moves."""


def minimize_worst(
    variables: Variables,
    rtol: float,
    atol: float = 0,
    deadline: float = math.inf,
    room: float = 0,
) -> Array:
    """Move the rule until it is minimax to a tolerance, and return a least favourable prior.

    With some `room`, `prior @ slack` falls only that far. The rule then gives up that much of its
    worst risk to stay under it in the states of slight weight, and so in the states beside them.

    At the deadline, or once rounding swamps Newton's equations, it stops where it is, which is
    still a rule and a prior.
    """
    risks = variables.risks()
    prior = np.full(len(risks), 1 / len(risks))
    value = 2 * abs(risks).max() or 1
    slack = value - risks
    centring = _FIRST_CENTRING
    barrier = prior @ slack / len(prior)
    for _ in range(_STEPS):
        gap = max(risks.max() - prior @ risks - 2 * room, 0) + variables.regret(prior)
        if gap <= rtol * abs(risks.max()) + atol or time.monotonic() > deadline:
            break

        # Newton's direction: `change` in the prior, `rise` in the value, `loosening` of the slacks
        # and `moves` of the rule. `pull` is the gradient of the Lagrangian in the rule.
        gradients, pull = variables.linearized(prior, centring * barrier)
        target = max(centring * barrier, room / len(prior))
        system = gradients @ gradients.T + np.diag(slack / prior)
        residual = risks - value + target / prior - gradients @ pull
        try:
            change, rise = _with_sum_zero(system, residual)
        except np.linalg.LinAlgError:
            break
        loosening = (target - slack * change) / prior - slack
        moves = -pull - change @ gradients

        # The longest step that keeps every weight, slack and probability positive.
        reach = max((-change / prior).max(), (-loosening / slack).max(), variables.reach(moves))
        length = _TO_BOUNDARY / max(reach, _TO_BOUNDARY)
        variables.move(moves, length)
        prior = prior + length * change
        slack = slack + length * loosening
        value = value + length * rise
        barrier = barrier * (1 - length * (1 - centring))
        risks = variables.risks()
        centring = np.clip(1 - length, _LEAST_CENTRING, _MOST_CENTRING)
    return shares(prior)


def _with_sum_zero(system: Array, residual: Array) -> tuple[Array, float]:
    """The `change` that sums to 0, and the `rise`, with `system @ change + rise == residual`."""
    count = len(residual)
    sizes = np.sqrt(np.diag(system))[:, None]
    # The ridge is at the level of the system's rounding, which could make it indefinite.
    ridge = np.finfo(float).eps * count * np.eye(count)
    root = scipy.linalg.cho_factor(system / sizes / sizes.T + ridge, check_finite=False)
    sides = np.c_[residual, np.ones(count)] / sizes
    free, unit = (scipy.linalg.cho_solve(root, sides, check_finite=False) / sizes).T
    rise = free.sum() / unit.sum()
    return free - rise * unit, rise
