"""The vertices of a risk set that is known only through its Bayes risks.

The least Bayes risk is the lower envelope, over the simplex of priors, of one linear function for
each vertex. The envelope of the vertices found so far lies above it, and the two are equal if they
agree at the *corners* of that envelope. So each corner is priced once, and a better policy cuts off
the corners at which it is better. This is the dual of Benson's outer approximation, with the
corners kept by the double description method. It works in fractions, for floats too.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.arithmetic.numbers import TIE, Array, fractions, is_exact, like, like_if_held
from ..model.arithmetic.working import from_working, working

Pricing = Callable[[Array], Array]
"""From weights of either sign to the regret of a policy whose weighted risk is least."""


@dataclass(frozen=True, eq=False)
class Envelope:
    """Vertices, the admissible ones first, and the corners at which they meet."""

    regrets: Array
    """`[vertex, state]`: the risk less the least loss."""
    found_at: list[Array]
    """For each vertex, the weights whose pricing gave it."""
    corners: list[tuple[Array, frozenset[int]]]
    """Weights in fractions, each with the vertices that are best for them."""
    admissible_count: int


@dataclass(eq=False)
class _Corner:
    weights: Array
    """On the simplex. The signs of the orthant are applied to the risks instead."""
    value: Any
    tight: set[int]
    """The vertices that are best here; and `-1 - s` for each state s that has no weight."""
    is_checked: bool = False


def admissible_vertices(loss: Array, price: Pricing, limit: int) -> Envelope:
    """The vertices that are best for some prior with no zero weight."""
    return _over(_Points(loss, price, limit, TIE), [(1,) * len(loss)])


def every_vertex(
    loss: Array, price: Pricing, limit: int | None = None, tie: float = TIE
) -> Envelope:
    """All the vertices: those of each orthant of weights in turn.

    In floats, one that is better than the others by less than the share `tie` is left out.
    """
    signs = list(itertools.product((1, -1), repeat=len(loss)))
    return _over(_Points(loss, price, limit, tie), signs)


def _over(points: "_Points", orthants: list[tuple[int, ...]]) -> Envelope:
    corners = []
    kept: set[int] = set()
    admissible: set[int] = set()
    for signs in map(np.array, orthants):
        own = _corners(points, signs.astype(object))
        kept |= _with_a_region(own)
        if (signs > 0).all():
            admissible = _with_a_region(own)
        corners += [
            (from_working(corner.weights) * signs.astype(object), corner.tight) for corner in own
        ]
    # A corner with a zero weight lies in several orthants, and each saw only its own vertices.
    for weights, tight in corners if len(orthants) > 1 else ():
        if not weights.all():
            tight |= points.ties(weights, min(tight & kept), kept)
    order = sorted(kept, key=lambda i: (i not in admissible, *points.regrets[i]))
    position = {old: new for new, old in enumerate(order)}
    return Envelope(
        regrets=np.array([points.regrets[i] for i in order]),
        found_at=[points.found_at[i] for i in order],
        corners=[(w, frozenset(position[i] for i in tight & kept)) for w, tight in corners],
        admissible_count=len(admissible),
    )


class _Points:
    """The risks found so far. One that is found again, to rounding, keeps its number."""

    def __init__(self, loss: Array, price: Pricing, limit: int | None, tie: float) -> None:
        self.exact = is_exact(loss)
        self.regrets: list[Array] = []
        self.rationals: list[Array] = []
        self.found_at: list[Array] = []
        self._model = loss
        self.tie = tie
        self._price = price
        self._limit = limit

    def best(self, weights: Array) -> int:
        weights = like_if_held(from_working(weights), self._model)
        regret = self._price(weights)
        if self.regrets:
            known = np.array(self.regrets)
            same = known == regret if self.exact else abs(known - regret) <= TIE * regret
            for number in np.flatnonzero(same.all(axis=1))[:1]:
                return int(number)
        if len(self.regrets) == self._limit:
            raise ValueError(
                f"there are more than max_vertices={self._limit:,} vertices; raise it, or shorten "
                "the horizon"
            )
        self.regrets.append(regret)
        self.rationals.append(working(fractions(regret)))
        self.found_at.append(weights)
        return len(self.regrets) - 1

    def ties(self, weights: Array, best: int, among: set[int]) -> set[int]:
        """The points that are as good as the best one for these weights."""
        weights = working(weights)
        signs = np.where(weights < 0, -1, 1).astype(object)
        corner = _Corner(weights * signs, self.rationals[best] @ weights, set())
        return {number for number in among if self.compare(number, corner, signs) >= 0}

    def compare(self, number: int, corner: _Corner, signs: Array, tie: float = TIE) -> int:
        """1 if a point is better than the envelope at a corner beyond a tie, and -1 if worse."""
        terms = self.rationals[number] * corner.weights
        gain = corner.value - terms @ signs
        margin = 0 if self.exact else tie * float(terms.sum())
        gain = gain if self.exact else float(gain)
        return int(gain > margin) - int(gain < -margin)


def _corners(points: _Points, signs: Array) -> list[_Corner]:
    """The corners of the envelope over one orthant."""
    states = len(signs)
    units = working(like(np.eye(states, dtype=int), signs))
    first = points.best(units.sum(axis=0) * signs)
    corners = [
        _Corner(
            weights=units[s],
            value=points.rationals[first][s] * signs[s],
            tight={first, *(-1 - other for other in range(states) if other != s)},
        )
        for s in range(states)
    ]
    while corner := next((c for c in reversed(corners) if not c.is_checked), None):
        corner.is_checked = True
        number = points.best(corner.weights * signs)
        if number not in corner.tight and points.compare(number, corner, signs, points.tie) > 0:
            corners = _cut(corners, corner, number, points, signs)
    return corners


def _cut(
    corners: list[_Corner], start: _Corner, number: int, points: _Points, signs: Array
) -> list[_Corner]:
    """The corners after adding a point, which is better than the envelope at `start`.

    The corners that it cuts off are connected, so only their neighbours are looked at.
    """
    states, risk = len(signs), points.rationals[number] * signs
    verdicts = {start: 1}
    waiting = [start]
    added = []
    while waiting:
        gone = waiting.pop()
        # Above a corner of the simplex the envelope has a vertical edge, so that corner stays.
        if len(sides := {i for i in gone.tight if i < 0}) == states - 1:
            added.append(_Corner(gone.weights, gone.weights @ risk, {number, *sides}))
        for other in _neighbours(corners, gone):
            if other not in verdicts:
                verdicts[other] = points.compare(number, other, signs)
                if verdicts[other] > 0:
                    waiting.append(other)
            if verdicts[other] < 0:
                above = gone.value - gone.weights @ risk
                below = other.weights @ risk - other.value
                weights = (gone.weights * below + other.weights * above) / (above + below)
                added.append(_Corner(weights, weights @ risk, gone.tight & other.tight | {number}))
    for corner, verdict in verdicts.items():
        if verdict == 0:
            corner.tight.add(number)
    return [corner for corner in corners if verdicts.get(corner, 0) <= 0] + added


def _neighbours(corners: list[_Corner], corner: _Corner) -> list[_Corner]:
    """The corners joined to this one by an edge: no third has all that the two have in common."""
    least = len(corner.weights) - 1
    shared = [(other, other.tight & corner.tight) for other in corners if other is not corner]
    shared = [pair for pair in shared if len(pair[1]) >= least]
    return [
        other
        for other, common in shared
        if not any(common <= theirs for third, theirs in shared if third is not other)
    ]


def _with_a_region(corners: list[_Corner]) -> set[int]:
    """The points that are best on a whole region of weights, and not only along another's edge."""
    where: dict[int, set[int]] = {}
    for position, corner in enumerate(corners):
        for number in corner.tight:
            where.setdefault(number, set()).add(position)
    return {
        number
        for number, own in where.items()
        if number >= 0
        and not any(own < where[other] for other in corners[min(own)].tight if other >= 0)
    }
