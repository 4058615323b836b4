"""The multinomial law of the counts in n independent draws."""

import itertools
import math

import numpy as np

from .arithmetic.extended import Extended
from .arithmetic.numbers import SMALLEST, Array, is_exact
from .kernels import Dense, Kernel, by_states

MAX_LAW_ENTRIES = 20_000_000
"""The most counts times states, and counts times kinds of observation."""

MAX_EXACT_DIGITS = 500_000_000
"""The most digits, by estimate, in an exact law."""


class TooManyCounts(ValueError):
    """The law of the counts would be past a limit of size."""


def compositions(n: int, parts: int) -> Array:
    """Every way to split n into `parts` counts, one to a row, the first count descending."""
    if parts == 2:
        return np.stack([np.arange(n, -1, -1), np.arange(n + 1)], axis=1)
    bars = list(itertools.combinations(range(n + parts - 1), parts - 1))
    places = np.array(bars, dtype=np.intp).reshape(len(bars), parts - 1)
    return np.diff(places, prepend=-1, append=n + parts - 1)[::-1] - 1


def possible_counts(kernel: Kernel, counts: Array) -> Array:
    """`[state, row]`: whether the state can produce each row of counts."""
    return np.asarray((1 - kernel.support().matrix) @ counts.T == 0)


def multinomial(kernel: Kernel, n: int) -> tuple[Array, Dense]:
    """The counts `[row, observation]`, and their probabilities `[state, row]`."""
    _refuse_too_large(kernel, n)
    counts = compositions(n, kernel.shape[1])
    if is_exact(kernel.matrix):
        return counts, Dense(_exact_law(kernel.matrix, counts))
    # The least probable counts have all the draws on the least probable observation.
    if n and kernel.smallest**n < SMALLEST:
        return counts, _extended_law(kernel.whole(), counts, n)
    return counts, Dense(_float_law(kernel.matrix, counts, n))


def factorials(n: int) -> Extended:
    """The factorials of 0 to n."""
    return Extended.of(np.arange(1.0, n + 1)).running_products()


def powers(values: Extended, n: int) -> Extended:
    """`[..., k]`: each value to the power k, from 0 to n."""
    return (values[..., None] * np.ones(n)).running_products()


def _refuse_too_large(kernel: Kernel, n: int) -> None:
    states, parts = kernel.shape
    too_many = min(n, parts - 1) > 30 or n > MAX_LAW_ENTRIES
    size = MAX_LAW_ENTRIES + 1 if too_many else math.comb(n + parts - 1, n)
    if size * max(states, parts) > MAX_LAW_ENTRIES:
        raise TooManyCounts(
            f"n is {n}: the counts of that many draws on {parts} observations and "
            f"{states} states need a table past the limit of {MAX_LAW_ENTRIES:,} entries"
        )
    if is_exact(kernel.matrix):
        digits = n * math.log10(max(p.denominator for p in kernel.matrix.flat))
        if size * states * (digits + 200) * (1 + digits / 2000) > MAX_EXACT_DIGITS:
            raise TooManyCounts(f"n is {n}: the exact law is past the limit of size; use floats")


def _exact_law(likelihood: Array, counts: Array) -> Array:
    rows = counts.tolist()
    ways = [math.prod(map(math.comb, itertools.accumulate(row), row)) for row in rows]
    law = [[w * math.prod(map(pow, p, row)) for w, row in zip(ways, rows)] for p in likelihood]
    return np.array(law, dtype=object)


def _float_law(likelihood: Array, counts: Array, n: int) -> Array:
    """A chain of binomials, so that a table which floats can hold has SciPy's digits."""
    from scipy.stats import binom

    law, left = np.ones((len(likelihood), len(counts))), np.full(len(counts), n)
    rests = np.cumsum(likelihood[:, ::-1], axis=1)[:, ::-1]
    for part in range(likelihood.shape[1] - 1):
        here, rest = likelihood[:, part, None], rests[:, part + 1, None]
        # The rarer side is the one whose chance is known to full relative accuracy.
        chance = np.minimum(here, rest) / np.where(here + rest == 0, 1, here + rest)
        # Many rows share a count and the draws that are left, and so share a factor.
        codes, places = np.unique(left * (n + 1) + counts[:, part], return_inverse=True)
        draws, taken = np.divmod(codes, n + 1)
        law *= binom.pmf(np.where(here <= rest, taken, draws - taken), draws, chance)[:, places]
        left = left - counts[:, part]
    return law


def _extended_law(likelihood: Extended, counts: Array, n: int) -> Dense:
    """`n! * product of p ** count / count!`.

    A row of the likelihood sums to 1 only up to rounding, and n draws raise that sum to the power
    n. Dividing each row of the law by its own sum undoes this.
    """
    divisors = factorials(n)

    def rows(states: slice) -> Extended:
        law = divisors[None, n, None]
        for chance, column in zip(likelihood[states].T, counts.T):
            law = law * (powers(chance, n) / divisors)[:, column]
        return law.shares(axis=1)

    return by_states(rows, len(likelihood), len(counts))
