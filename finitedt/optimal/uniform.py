"""Finding the uniformly most powerful test, or showing that there is none.

Such a test maximises the summed power in any pool of the alternative's states. So a candidate is
checked against each state, and one at which it fails joins the pool that gives the next candidate.
When the pool's best test fails inside the pool, no test is best in all of it.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ..model.numbers import Array, dot, keep_positive, like
from ..programs.program import RTOL
from .level import Level, Optimum, compare, follows

_BLOCK = 2**20
_FIRST_STATES = 32
_MAX_SINGLES = 8
_MAX_TIES = 100


def uniformly_most_powerful(level: Level, maximin: Optimum) -> Optimum | None:
    """An optimum whose test has the most power in every state of the alternative, if any has."""
    search, nulls = _Search(level), level.hypotheses.nulls
    if len(maximin.states) == nulls + 1:
        return maximin
    candidate, pool = maximin, [nulls + int(maximin.weights[nulls:].argmax())]
    while (state := search.failure(candidate)) is not None:
        if state in pool and candidate is not maximin:
            return None
        pool = sorted({*pool, state})
        candidate = search.best(*pool)
        if search.falls_short(candidate.test, pool):
            return None
        candidate = level.sharpened(candidate)
    # Floats can miss a cap's last digits, and so pass a test that the maximin proof refutes.
    if level.is_proved(maximin.test, maximin) and not level.is_proved(candidate.test, maximin):
        return None
    return candidate


class _Search:
    def __init__(self, level: Level) -> None:
        self.level, self.hypotheses = level, level.hypotheses
        self.best = cache(lambda *pool: level.against(list(pool)))

    def failure(self, candidate: Optimum) -> int | None:
        """A state of the alternative in which some test has more power, if there is one."""
        test, nulls = candidate.test, self.hypotheses.nulls
        misses = self.hypotheses.problem.experiment.kernel.expect(test)[nulls:, 0]
        left = nulls + np.argsort(-misses, kind="stable")[: np.count_nonzero(misses)]
        # Where no test is uniformly best, a few states nearly always show it.
        few = self._failure_among(left[:_FIRST_STATES], candidate)
        return self._failure_among(left[_FIRST_STATES:], candidate) if few is None else few

    def _failure_among(self, left: Array, candidate: Optimum) -> int | None:
        test = candidate.test
        tight, proof = self.level.is_tight(test), candidate
        while len(left := self._unproved(test, left, tight, proof)):
            # The hardest state is in the pool already, so another tells more.
            state = int(left[min(1, len(left) - 1)])
            if self.falls_short(test, [state]):
                return state
            proof = self.level.sharpened(self.best(state))
            if not self.level.is_proved(test, proof):
                return state
            left = left[left != state]
        return None

    def falls_short(self, test: Array, pool: list[int]) -> bool:
        """Whether the pool's states have clearly more power under their own best tests."""
        laws = self.hypotheses.laws(np.array(pool))
        ours = dot(laws, test).sum(axis=0)
        theirs = sum(dot(law, self.best(state).test) for law, state in zip(laws, pool))
        side = int(ours.argmin())
        gap = (ours - theirs)[side] * (1 - 2 * side)
        return bool(gap > (0 if self.hypotheses.problem.exact else 10 * RTOL * ours[side]))

    def _unproved(self, test: Array, states: Array, tight: Array, proof: Optimum) -> Array:
        """The states for which no guess at the null's weights proves the test most powerful."""
        if not len(states):
            return states
        left = []
        for part in np.array_split(states, 1 + len(states) * len(test) // _BLOCK):
            laws, open_ = self.hypotheses.laws(part), np.ones(len(part), dtype=bool)
            with np.errstate(all="ignore"):
                for null in self._guesses(test, laws, tight, proof):
                    open_ &= ~(follows(test, laws, null) & (null < np.inf).all(axis=1))
                    if not open_.any():
                        break
            left.append(part[open_])
        return np.concatenate(left)

    def _guesses(self, test: Array, laws: Array, tight: Array, proof: Optimum) -> Iterator[Array]:
        """Weighted tight nulls, `[state, observation]`, for each of the laws."""
        weights = proof.weights[: len(tight)]
        support = np.flatnonzero((weights > 0) & tight)
        if len(support) > 1:
            nulls = self.hypotheses.laws(support)
            yield _stretched(test, laws, _mixed_laws(weights[support], nulls))
            ties = (compare(*self.level.mixtures(proof)) == 0) | (test > 0).all(axis=1)
            ties = np.flatnonzero(ties & (nulls > 0).any(axis=0))[:_MAX_TIES]
            yield from _fitted(laws, nulls, ties)
        singles = np.flatnonzero(tight)[np.argsort(-weights[tight], kind="stable")]
        for null in self.hypotheses.laws(singles[:_MAX_SINGLES]):
            yield _stretched(test, laws, null)


def _stretched(test: Array, laws: Array, null: Array) -> Array:
    """For each law, the least multiple of the null that covers it wherever the test accepts."""
    accepted = (test[:, 0] > 0) & (null > 0)
    factors = (laws[:, accepted] / null[accepted]).max(axis=1, keepdims=True, initial=0)
    return _mixed_laws(like(factors, null), null[None])


def _fitted(laws: Array, nulls: Array, ties: Array) -> Iterator[Array]:
    """For each law, the weighted null that equals it at the ties, if they determine one."""
    if not len(nulls) <= len(ties) or len(nulls) > _MAX_SINGLES:
        return
    from ..model.rationals import as_fractions, product, rationals, solve

    known, wanted = rationals(nulls[:, ties]), rationals(laws[:, ties].T)
    try:
        weights = as_fractions(solve(product(known, known.T), product(known, wanted)))
        yield _mixed_laws(like(np.maximum(weights.T, 0), nulls), nulls)
    except (ZeroDivisionError, OverflowError):
        return


def _mixed_laws(weights: Array, laws: Array) -> Array:
    """`weights @ laws`, in which nothing possible becomes impossible."""
    possible = (weights > 0).astype(float) @ (laws > 0).astype(float) > 0
    return keep_positive(dot(weights, laws), possible)
