"""The signed score statistic for the hypothesis `normal @ state == value`.

It is `gap / sqrt(variance)`, where the gap is the estimate of `normal @ state` less the value, and
the variance is that of the estimate, in the likeliest state of the hypothesis. For two rates that
is the statistic of Farrington and Manning, and for paired outcomes it is McNemar's or Tango's.

The likeliest state has a Lagrange multiplier, and its equations give `gap = multiplier * variance`.
So the squared statistic is `multiplier * gap`, and one root gives it. The multiplier is the slope
of the profile log-likelihood, which is concave. So it falls as the value rises, as the gap does,
and the two have one sign. Hence the statistic never rises with the value.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..families.counts import Poisson
from ..families.samples import Binomial, Multinomial
from ..model.arithmetic.numbers import Array
from ..model.continuous.likelihood import Likelihood

_EPSILON = 8 * float(np.finfo(float).eps)

_NEWTON_STEPS = 24
"""After so many steps the roots that are left are bisected, which cannot stall."""


class Score(ABC):
    """The statistic of one kind of experiment."""

    @abstractmethod
    def __call__(self, observations: Array, normal: Array, values: Array) -> Array:
        """At observations, by their positions, and a value for each."""

    @abstractmethod
    def pearson(self, state: Array) -> Array:
        """Every observation's score statistic for one state, which is Pearson's chi-squared."""


def score_of(likelihood: Likelihood) -> Score | None:
    """For binomial arms, Poisson counts or a multinomial."""
    parts = likelihood.components
    shape = tuple(len(own.observations) for own in parts)
    if all(isinstance(own, Binomial) for own in parts):
        return BinomialScore(shape)
    draws = [own.draws for own in parts if isinstance(own, Poisson) and not own.truncate]
    if len(draws) == len(parts) and all(draws):
        return PoissonScore(shape, np.array(draws))
    if len(parts) == 1 and isinstance(parts[0], Multinomial):
        return MultinomialScore(parts[0].counts)
    return None


@dataclass(frozen=True, eq=False)
class BinomialScore(Score):
    """An arm's likeliest rate p solves `observed - p = multiplier * c / n * p * (1 - p)`.

    With two arms, the statistic is monotone in each count, in the direction of its coefficient.
    docs/continuous-methods.md has the proof.
    """

    shape: tuple[int, ...]

    def __call__(self, observations: Array, normal: Array, values: Array) -> Array:
        sizes = np.maximum(np.array(self.shape)[:, None] - 1, 1)
        counts = np.array(np.unravel_index(observations, self.shape))
        weights = abs(normal)[:, None]
        gaps = _snapped(normal @ (counts / sizes) - values, weights.sum())
        # Count successes or failures, whichever the hypothesis makes rarer than they were.
        counts = np.where(normal[:, None] * gaps > 0, counts, sizes - counts)
        shares = counts / sizes
        room = np.where(gaps > 0, values - normal.clip(max=0).sum(), normal.clip(0).sum() - values)
        rises = weights / sizes

        def excess(multipliers: Array, index: Array) -> tuple[Array, Array]:
            pulls = rises * multipliers
            own = shares[:, index]
            roots = np.sqrt((1 - pulls) ** 2 + 4 * pulls * (1 - own))
            rates = 2 * own / (1 + pulls + roots)
            slopes = (weights * rises).T @ (rates * (1 - rates) / roots)
            return (weights.T @ rates)[0] / room[index] - 1, slopes[0] / room[index]

        # No variance passes that at a rate of one half, and no rate passes `share / pull`.
        with np.errstate(all="ignore"):
            low = 4 * abs(gaps) / (weights * rises).sum()
            high = np.where(room > 0, counts.sum(axis=0) / room, np.inf)
            middles = shares - abs(gaps) / (2 * weights.sum())
            first = abs(gaps) / (weights * rises * middles * (1 - middles)).clip(0).sum(axis=0)
        return _signed(gaps, excess, first, low, high)

    def pearson(self, state: Array) -> Array:
        means = (np.array(self.shape) - 1) * state
        return _chi_squared(_all_counts(self.shape), means, means * (1 - state))


@dataclass(frozen=True, eq=False)
class PoissonScore(Score):
    """A count's likeliest rate is `count / (draws + multiplier * c)`."""

    shape: tuple[int, ...]
    draws: Array

    def __call__(self, observations: Array, normal: Array, values: Array) -> Array:
        counts = np.array(np.unravel_index(observations, self.shape))
        return _of_counts(counts, self.draws[:, None], normal[:, None], values)

    def pearson(self, state: Array) -> Array:
        means = self.draws * state
        return _chi_squared(_all_counts(self.shape), means, means)


@dataclass(frozen=True, eq=False)
class MultinomialScore(Score):
    """An outcome's likeliest chance is `count / (n + multiplier * (c - value))`."""

    counts: Array

    def __call__(self, observations: Array, normal: Array, values: Array) -> Array:
        trials = np.full((len(normal), 1), max(self.counts[0].sum(), 1))
        centred = normal[:, None] - values
        return _of_counts(self.counts[observations].T, trials, centred, np.zeros(len(values)))

    def pearson(self, state: Array) -> Array:
        means = self.counts[0].sum() * state
        return _chi_squared(self.counts, means, means)


def _all_counts(shape: tuple[int, ...]) -> Array:
    return np.indices(shape).reshape(len(shape), -1).T


def _chi_squared(counts: Array, means: Array, variances: Array) -> Array:
    with np.errstate(all="ignore"):
        terms = np.where(counts == means, 0, (counts - means) ** 2 / variances)
    return np.asarray(terms.sum(axis=1))


def _of_counts(counts: Array, sizes: Array, weights: Array, values: Array) -> Array:
    """The statistic if `sum(weights * counts / (sizes + multiplier * weights))` is the value.

    No denominator may be negative. If one reaches 0 first, its count is 0, and its rate takes up
    what is left of the gap.
    """
    terms = weights * counts / sizes
    scales = abs(terms).sum(axis=0) + abs(values)
    gaps = _snapped(terms.sum(axis=0) - values, scales + abs(weights).max(axis=0) / sizes.max())
    weights = weights * np.sign(gaps)
    values = values * np.sign(gaps)

    def excess(multipliers: Array, index: Array) -> tuple[Array, Array]:
        ratios = weights[:, index] / (sizes + multipliers * weights[:, index])
        own = np.where(counts[:, index] > 0, ratios * counts[:, index], 0)
        size = abs(own).sum(axis=0) + abs(values[index])
        return (own.sum(axis=0) - values[index]) / size, (own * ratios).sum(axis=0) / size

    with np.errstate(all="ignore"):
        poles = np.where(weights < 0, sizes / -weights, np.inf).min(axis=0)
        high = np.minimum(poles, np.where(values > 0, counts.sum(axis=0) / values, np.inf))
    low = np.zeros(len(gaps))
    return _signed(gaps, excess, low, low, high * (1 - _EPSILON))


def _snapped(gaps: Array, sizes: Array | float) -> Array:
    """A gap that only rounding made is 0. Where the variance is 0, its square root would show."""
    return np.where(abs(gaps) > _EPSILON * sizes, gaps, 0)


def _signed(
    gaps: Array,
    excess: Callable[[Array, Array], tuple[Array, Array]],
    first: Array,
    low: Array,
    high: Array,
) -> Array:
    """The statistic, by Newton's method for the multiplier within a bracket that shrinks.

    `excess(multipliers, index)` gives a falling function, relative to the size of its terms, and
    how fast it falls. The multiplier is its root, or `high` if it has none. `first` is a guess.
    """
    multipliers = np.where(gaps == 0, 0, high)
    index = np.flatnonzero((gaps != 0) & np.isfinite(high))
    with np.errstate(all="ignore"):
        index = index[excess(high[index], index)[0] < 0]
        low = low[index]
        high = high[index]
        guess = np.where(low < first[index], np.minimum(first[index], (low + high) / 2), low)
        steps = 0
        while len(index):
            residuals, slopes = excess(guess, index)
            low = np.where(residuals > 0, guess, low)
            high = np.where(residuals > 0, high, guess)
            multipliers[index] = guess
            is_open = (abs(residuals) > _EPSILON) & (high - low > _EPSILON * high)
            guess = guess + residuals / slopes
            is_inside = (low < guess) & (guess < high) & (steps < _NEWTON_STEPS)
            guess = np.where(is_inside, guess, (low + high) / 2)
            index, low, high, guess = (own[is_open] for own in (index, low, high, guess))
            steps += 1
    return np.asarray(np.sign(gaps) * np.sqrt(multipliers * abs(gaps)))


def pooled_tail(shape: tuple[int, ...], observed: int, signs: list[int]) -> Array:
    """The tables at least as extreme as the one observed, under equal rates, with exact ties.

    The signs are those of the first rate less the second in the alternative. The squared statistic
    is a constant times `gap ** 2 / spread`, and both are whole numbers.
    """
    first, second = (size - 1 for size in shape)
    x, y = np.ogrid[: first + 1, : second + 1]
    gaps = x * second - y * first
    gaps = abs(gaps) if len(signs) == 2 else signs[0] * gaps
    spreads = np.maximum((x + y) * (first + second - x - y), 1)
    squares = gaps / spreads * abs(gaps)
    event = squares >= squares.flat[observed]
    gap = int(gaps.flat[observed])
    spread = int(spreads.flat[observed])
    near = np.nonzero(np.isclose(squares, squares.flat[observed], rtol=_EPSILON, atol=0))
    own = gaps[near].astype(object)
    event[near] = own * abs(own) * spread >= gap * abs(gap) * spreads[near].astype(object)
    return np.asarray(event)
