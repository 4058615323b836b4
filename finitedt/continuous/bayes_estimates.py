"""The estimate of least posterior loss after each observation.

Averaging over a density smooths the loss, so the posterior loss is piecewise smooth in the
estimate. It is interpolated at Chebyshev points, on pieces that all observations share. A piece is
dropped once it cannot hold an observation's minimum, and halved until the interpolant fits. The
minimum is then that of a polynomial. Chebfun minimises in the same way (Battles and Trefethen,
2004), and it finds the best of several dips.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from ..model.arithmetic.numbers import NEAR_UNDERFLOW, Array
from ..model.continuous.integration.losses import PosteriorLoss
from ..model.kernels import batches
from .lower_bounds import Penalty

_DEGREE = 16

_POINTS = chebyshev.chebpts2(_DEGREE + 1)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_POINTS, _DEGREE))

_FINE = chebyshev.chebpts2(4 * _DEGREE + 1)
"""Newton's method starts from the best of these points, and stays between its neighbours."""

_NEWTON_STEPS = 6

_MARGIN = 30
"""An interpolant need only fit to this many times the error of the values, or noise would count."""

_STEEP = 100
"""Values over this many times a piece's least do not loosen its fit."""

_FLAT = 0.01
"""Differences under this share of that error, as a share of an observation's typical posterior
regret, are ties."""

_FIRST_PIECES = 32
"""For a loss that is not convex. A dip that is far narrower than one of them can be missed."""

_FEW_PIECES = 6
"""For a convex loss, which has one dip."""

_INSIDE = 1e-9

_MOST_PIECES = 20_000


Weighted = tuple[Array, PosteriorLoss]
"""A posterior loss, with its weight at each observation."""


def bayes_estimates(parts: list[Weighted], penalty: Penalty | None = None) -> tuple[Array, float]:
    """The estimates `[observation, coordinate]` with the least weighted sum of losses; and the sum.

    A Bayes rule has one part, weighted by the marginal. Further parts price the caps on risks.
    """
    weights = np.array([own for own, _ in parts])
    # Where the weights underflow, the first part alone still has a posterior.
    weights[0, weights.sum(axis=0) < NEAR_UNDERFLOW] = NEAR_UNDERFLOW
    scale = weights.sum(axis=0)
    ends = parts[0][1].loss.actions.ends
    estimates = []
    total = 0.0 if penalty is None else penalty.constant
    if penalty is not None and not penalty.table.any():
        penalty = None
    for pairs in zip(*(own.terms() for _, own in parts)):
        low, high = ends[:, pairs[0][0]].ravel()
        terms = [term for _, term in pairs]
        best, least = _settled(terms, weights / scale, penalty, scale, low, high)
        estimates.append(best)
        total += float(scale @ least)
    return np.column_stack(estimates), total


def _settled(
    terms: list[PosteriorLoss],
    shares: Array,
    penalty: Penalty | None,
    scale: Array,
    low: float,
    high: float,
) -> tuple[Array, Array]:
    """The best value of one coordinate after each observation, and the mixed posterior loss."""

    def table(values: Array) -> Array:
        mixed = sum(own[:, None] * term.table(values[:, None]) for own, term in zip(shares, terms))
        if penalty is not None:
            mixed += penalty.at(np.arange(len(scale))[:, None], values) / scale[:, None]
        return np.asarray(mixed)

    found = [term.loss.action_kinks(term.landmarks)[term.coordinate or 0] for term in terms]
    if penalty is not None:
        found.append(penalty.actions)
    kinks = np.unique(np.concatenate([[low, high], *found]).clip(low, high))
    is_convex = all(term.loss.is_convex for term in terms) and penalty is None
    error = max(term.posteriors.tolerance for term in terms)
    edges = _first_edges(terms[0], kinks, is_convex)
    # The library's convex losses have no flat stretch.
    flat = 0 if is_convex and all(term.loss.is_library for term in terms) else _FLAT
    return minimize_each(table, edges, kinks, error, flat=flat, is_convex=is_convex)


def _first_edges(term: PosteriorLoss, kinks: Array, is_convex: bool) -> Array:
    """Where to cut the estimates at first. The kinks are in order, and include the two ends."""
    loss = term.loss
    low, high = kinks[[0, -1]]
    states = np.zeros(0)
    if loss.is_library or loss.states == loss.actions:
        states = loss.hints(term.posteriors.landmarks)[:, term.coordinate or 0].clip(low, high)
    if not is_convex:
        # A window at a landmark catches some of a posterior's mass, so no dip lies unseen.
        dips = loss.landmarks(term.landmarks)[0].clip(low, high)
        edges = np.unique(np.r_[np.linspace(low, high, _FIRST_PIECES + 1), kinks, dips, states])
        # A jump is marked by a run of neighbouring floats, of which the two ends are enough.
        is_wide = np.diff(edges) > _narrowest(edges)
        return np.asarray(edges[np.r_[True, is_wide] | np.r_[is_wide, True]])
    # A piece that is far wider than a posterior would round away the last digits of its loss.
    return np.unique(np.r_[low, np.sort(states)[:: len(states) // _FEW_PIECES + 1], high])


def minimize_each(
    table: Callable[[Array], Array],
    edges: Array,
    kinks: Array,
    error: float,
    *,
    flat: float,
    is_convex: bool,
) -> tuple[Array, Array]:
    """The least point and value of each of several functions, between the first and last edges.

    `table` gives their values `[function, point]`, to a relative `error`. Pieces are cut at the
    `kinks` if they can be, so that a minimum at a kink, as a median of atoms is, is found exactly.
    """
    first = table(edges)
    bounds = first.min(axis=1)
    tie = flat * error * (np.quantile(first, 0.5, axis=1, method="higher") - bounds)
    narrowest = _narrowest(edges)
    low = edges[:-1]
    high = edges[1:]
    is_open = np.ones((len(first), len(low)), dtype=bool)
    # At a jump the least value may be at the edge itself, and each piece is read just inside it.
    inside = 1 if is_convex else 1 - _INSIDE
    found = [] if is_convex else [(np.arange(len(first)), edges[first.argmin(axis=1)], bounds)]
    while len(low):
        for part in batches(len(low), len(first) * len(_POINTS) // 4):
            points = _between(low[part, None], high[part, None], inside * _POINTS)
            values = table(points.ravel()).reshape(len(first), *points.shape)
            bounds = np.minimum(bounds, values.min(axis=(1, 2)))
            is_open[:, part] &= _lowest(values) <= (bounds + tie)[:, None]

            function, piece = np.nonzero(is_open[:, part])
            values = values[function, piece]
            series = values @ _TO_CHEBYSHEV.T
            allowed = _allowed(abs(values), error) + tie[function]
            fits = abs(series[:, -3:]).max(axis=1) <= allowed
            is_done = fits | ((high - low)[part][piece] <= narrowest)
            # A piece that ends without a fit holds a jump, beside which a polynomial undershoots.
            places = _POINTS[values.argmin(axis=1)]
            least = values.min(axis=1)
            places[fits], least[fits] = _least_of_series(series[fits])
            function, piece, places, least = (
                own[is_done] for own in (function, piece, places, least)
            )
            found.append(
                (function, _between(low[part][piece], high[part][piece], inside * places), least)
            )
            is_open[:, part][function, piece] = False

        is_halved = is_open.any(axis=0)
        middles = _cuts(low[is_halved], high[is_halved], kinks)
        low = np.r_[low[is_halved], middles]
        high = np.r_[middles, high[is_halved]]
        is_open = np.tile(is_open[:, is_halved], 2)
        if len(low) > _MOST_PIECES:
            raise ValueError(
                "the posterior loss is too rough in the action to be minimised; give the actions "
                "as a list"
            )
    function, points, least = map(np.concatenate, zip(*found))
    best = _middle_of_ties(function, points, least, tie * (not is_convex))
    return np.asarray(points[best]), np.asarray(least[best])


def _narrowest(edges: Array) -> float:
    """A piece of this width holds too few floats to be cut."""
    return float(8 * np.spacing(abs(edges).max()))


def _allowed(sizes: Array, error: float) -> Array:
    """The misfit that counts as none. A steep piece must fit its low end, down to rounding."""
    largest = sizes.max(axis=1)
    relevant = np.minimum(largest, _STEEP * sizes.min(axis=1))
    return np.asarray(_MARGIN * (error * relevant + np.spacing(largest)))


def _between(low: Array, high: Array, places: Array) -> Array:
    """The points at places from -1 to 1. The ends are exact."""
    return np.asarray((low * (1 - places) / 2 + high * (1 + places) / 2).clip(low, high))


def _cuts(low: Array, high: Array, kinks: Array) -> Array:
    """In each piece, the kink that is nearest to its middle, or else the middle."""
    middles = (low + high) / 2
    nearest = kinks[np.searchsorted((kinks[1:] + kinks[:-1]) / 2, middles)]
    return np.asarray(np.where((low < nearest) & (nearest < high), nearest, middles))


def _lowest(values: Array) -> Array:
    """About the least that a function can be between its points, if it is no steeper there."""
    steps = abs(np.diff(values))
    dips = np.minimum(values[..., 1:], values[..., :-1])
    dips[..., 1:] -= steps[..., :-1]
    dips[..., :-1] -= steps[..., 1:]
    return np.asarray((dips - steps).min(axis=-1))


def _least_of_series(series: Array) -> tuple[Array, Array]:
    """The least point from -1 to 1 of each row's Chebyshev series, and its value."""
    nearest = (series @ chebyshev.chebvander(_FINE, _DEGREE).T).argmin(axis=1)
    low = _FINE[(nearest - 1).clip(0)]
    high = _FINE[(nearest + 1).clip(max=len(_FINE) - 1)]
    slopes = chebyshev.chebder(series.T)
    curvatures = chebyshev.chebder(slopes)
    places = _FINE[nearest]
    for _ in range(_NEWTON_STEPS):
        slope = chebyshev.chebval(places, slopes, tensor=False)
        curvature = chebyshev.chebval(places, curvatures, tensor=False)
        step = np.divide(slope, curvature, out=np.zeros(len(places)), where=curvature > 0)
        places = (places - step).clip(low, high)
    return places, chebyshev.chebval(places, series.T, tensor=False)


def _middle_of_ties(function: Array, points: Array, values: Array, tie: Array) -> Array:
    """For each function, the position of the middle one among its least values.

    A window that is far wider than the posterior ties over a long stretch, and is safest there.
    """
    least = np.full(len(tie), np.inf)
    np.minimum.at(least, function, values)
    tied = np.flatnonzero(values <= (least + tie)[function])
    tied = tied[np.lexsort((points[tied], function[tied]))]
    counts = np.bincount(function[tied])
    return np.asarray(tied[counts.cumsum() - counts + (counts - 1) // 2])
