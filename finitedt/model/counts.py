"""The multinomial law of the counts in n independent draws."""

import itertools
import math

import numpy as np

from .labels import Labels
from .numbers import SMALLEST, Array, is_exact

MAX_LAW_ENTRIES = 20_000_000
"""The most counts times states, and counts times kinds of observation."""

MAX_EXACT_DIGITS = 500_000_000
"""The most digits, by estimate, in an exact law."""


def compositions(n: int, parts: int) -> Array:
    """Every way to split n into `parts` counts, one to a row, the first count descending."""
    bars = list(itertools.combinations(range(n + parts - 1), parts - 1))
    places = np.array(bars, dtype=np.intp).reshape(len(bars), parts - 1)
    return np.diff(places, prepend=-1, append=n + parts - 1)[::-1] - 1


def possible_counts(likelihood: Array, counts: Array) -> Array:
    """`[state, row]`: whether the state can produce each row of counts."""
    return np.asarray((likelihood == 0).astype(float) @ counts.T == 0)


def multinomial(likelihood: Array, n: int) -> tuple[Labels, Array]:
    """The tuples of counts, and their probabilities `[state, counts]`."""
    _refuse_too_large(likelihood, n)
    counts = compositions(n, likelihood.shape[1])
    law = _exact_law if is_exact(likelihood) else _float_law
    return tuple(map(tuple, counts.tolist())), law(likelihood, counts, n)


def _refuse_too_large(likelihood: Array, n: int) -> None:
    parts = likelihood.shape[1]
    too_many = min(n, parts - 1) > 30 or n > MAX_LAW_ENTRIES
    size = MAX_LAW_ENTRIES + 1 if too_many else math.comb(n + parts - 1, n)
    if size * max(likelihood.shape) > MAX_LAW_ENTRIES:
        raise ValueError(
            f"n is {n}: the counts of that many draws on {parts} observations and "
            f"{len(likelihood)} states need a table past the limit of {MAX_LAW_ENTRIES:,} entries"
        )
    if is_exact(likelihood):
        digits = n * math.log10(max(p.denominator for p in likelihood.flat))
        if size * len(likelihood) * (digits + 200) * (1 + digits / 2000) > MAX_EXACT_DIGITS:
            raise ValueError(f"n is {n}: the exact law is past the limit of size; use floats")


def _exact_law(likelihood: Array, counts: Array, n: int) -> Array:
    rows = counts.tolist()
    ways = [math.prod(map(math.comb, itertools.accumulate(row), row)) for row in rows]
    law = [[w * math.prod(map(pow, p, row)) for w, row in zip(ways, rows)] for p in likelihood]
    return np.array(law, dtype=object)


def _float_law(likelihood: Array, counts: Array, n: int) -> Array:
    """A chain of binomials, which SciPy evaluates to a few digits of rounding for any n."""
    from scipy.stats import binom

    law, left = np.ones((len(likelihood), len(counts))), np.full(len(counts), n)
    rests = np.cumsum(likelihood[:, ::-1], axis=1)[:, ::-1]
    for part in range(likelihood.shape[1] - 1):
        here, rest = likelihood[:, part, None], rests[:, part + 1, None]
        # The rarer side is the one whose chance is known to full relative accuracy.
        chance = np.minimum(here, rest) / np.where(here + rest == 0, 1, here + rest)
        law *= binom.pmf(
            np.where(here <= rest, counts[:, part], left - counts[:, part]), left, chance
        )
        left = left - counts[:, part]
    if np.any((law < SMALLEST) & possible_counts(likelihood, counts)):
        raise ValueError(
            f"n is {n}: some possible counts are too improbable for floats; "
            "use exact parameters, such as '0.3' or Fraction(3, 10)"
        )
    return law
