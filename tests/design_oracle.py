"""Designs judged, bounded and searched for from scratch, with forward sums of SciPy's laws."""

import itertools
import math

import numpy as np
from scipy import optimize, signal, sparse, stats


def binomial(rate, trials=1):
    """From a number of draws to the law of their total."""
    return lambda draws: stats.binom.pmf(np.arange(draws * trials + 1), draws * trials, rate)


def poisson(rate):
    return lambda draws: stats.poisson.pmf(np.arange(int(3 * draws * rate) + 60), draws * rate)


def printed_rows(design):
    """The rows `(draws, accept, reject)` of a design's printed table, with None for a dash."""
    lines = str(design).split("Between")[0].splitlines()
    start = next(i for i, line in enumerate(lines) if line.split()[0] == "draws")
    cells = (line.split() for line in lines[start + 1 :])
    return [tuple(None if cell == "-" else int(cell) for cell in row) for row in cells]


def run(rows, law, direction=1, coins=None):
    """The chance of rejecting and the expected size, for rows `(draws, accept, reject)`."""
    going, done, rejected, size = np.ones(1), 0, 0, 0
    for draws, accept, reject in rows:
        size += (draws - done) * going.sum()
        going = np.convolve(going, law(draws - done))
        totals = direction * np.arange(len(going))
        accepts = 1.0 * (totals <= (-math.inf if accept is None else direction * accept))
        rejects = 1.0 * (totals >= (math.inf if reject is None else direction * reject))
        for (look, total), chances in (coins or {}).items():
            if look == draws and total < len(going):
                accepts[total], rejects[total] = chances["accept"], chances["reject"]
        rejected += going @ rejects
        going, done = going * (1 - accepts - rejects), draws
    assert abs(going.sum()) < 1e-14
    return rejected, size


def run_printed(design, law):
    """`run`, from the text that a deterministic design prints."""
    direction = 1 if "accept if at most" in str(design) else -1
    return run(printed_rows(design), law, direction)


def run_tables(design, law):
    """`run`, from the frames of boundaries and coins."""
    table = design.boundaries.reset_index().to_numpy(dtype=object, na_value=None)
    return run(table.tolist(), law, design.directions[0], design.coins.to_dict("index"))


def run_two_arms(design, rates):
    """`run_tables`, for two arms of single trials."""
    going, done, rejected, size = np.ones((1, 1)), 0, 0, 0
    sign, coins = design.directions[1], design.coins.to_dict("index")
    for draws, rows in design.boundaries.astype(float).groupby("draws"):
        size += (draws - done) * going.sum()
        first, second = (binomial(rate)(draws - done) for rate in rates)
        going = signal.convolve2d(signal.convolve2d(going, first[:, None]), second[None])
        rows = rows.loc[draws].reindex(range(draws + 1))
        totals = sign * np.arange(draws + 1)
        accepts = 1.0 * (totals <= sign * rows[["accept"]].to_numpy())
        rejects = 1.0 * (totals >= sign * rows[["reject"]].to_numpy())
        for (look, i, j), chances in coins.items():
            if look == draws:
                accepts[i, j], rejects[i, j] = chances["accept"], chances["reject"]
        rejected += (going * rejects).sum()
        going, done = going * (1 - accepts - rejects), draws
    assert abs(going.sum()) < 1e-14
    return rejected, size


def least_lagrangian(design, looks, stop_early="either"):
    """The bound that a design's prices prove, for single trials on one arm or two."""
    prices, arms = design.prices, len(design.directions)

    def weighed(weights, draws):
        """The weighted chance of one sequence of trials to each node."""
        x = np.arange(draws + 1)
        total = np.zeros((draws + 1,) * arms)
        for state, weight in weights.items():
            paths = [float(p) ** x * (1 - float(p)) ** (draws - x) for p in np.ravel(state)]
            total += weight * (paths[0] if arms == 1 else np.outer(*paths))
        return total

    value = np.minimum(weighed(prices.null, looks[-1]), weighed(prices.alternative, looks[-1]))
    for draws in reversed(range(looks[-1])):
        for axis in range(arms):
            value = np.delete(value, 0, axis) + np.delete(value, -1, axis)
        value += weighed(prices.at, draws)
        if draws in looks and stop_early != "reject":
            value = np.minimum(value, weighed(prices.alternative, draws))
        if draws in looks and stop_early != "accept":
            value = np.minimum(value, weighed(prices.null, draws))
    spent = design.alpha * sum(prices.null.values()) + design.beta * sum(
        prices.alternative.values()
    )
    return value.item() - spent


def brute_force(null, alternative, alpha, beta, looks, at, stop_early="either"):
    """The least worst size over `at` of all the boundaries at these looks, or infinity."""
    rates = [null, alternative, *at]
    steps = np.diff([0, *looks])
    laws = [np.array([binomial(rate)(step) for rate in rates]) for step in steps]

    def best(look, going, rejected, accepted, sizes):
        if rejected > alpha or accepted > beta:
            return math.inf
        if not going.any():
            return sizes.max()
        sizes = sizes + steps[look] * going[2:].sum(axis=1)
        going = np.array(list(map(np.convolve, going, laws[look])))
        if alternative < null:
            going = going[:, ::-1]
        least, width, is_last = math.inf, going.shape[1], look == len(looks) - 1
        for low, high in itertools.combinations_with_replacement(range(width + 1), 2):
            if is_last and low < high:
                continue
            if not is_last and {"accept": high < width, "reject": low > 0}.get(stop_early):
                continue
            left = np.zeros_like(going)
            left[:, low:high] = going[:, low:high]
            errors = rejected + going[0, high:].sum(), accepted + going[1, :low].sum()
            left = left[:, ::-1] if alternative < null else left
            least = min(least, best(look + 1, left, *errors, sizes))
        return least

    return best(0, np.ones((len(rates), 1)), 0, 0, np.zeros(len(at)))


def whole_program(null, alternative, alpha, beta, looks, at, stop_early="either"):
    """The least size of a randomized design, from one linear program in HiGHS; None if it fails.

    The variables are each node's chance of being reached and left in each way, given its total.
    """
    draws = np.concatenate([np.full(n + 1, n) for n in looks])
    totals = np.concatenate([np.arange(n + 1) for n in looks])
    gaps = np.repeat(np.diff(looks, append=looks[-1]), np.add(looks, 1))
    count = len(draws)
    steps = [
        sparse.csr_array(stats.hypergeom.pmf(np.arange(n + 1), m, np.arange(m + 1)[:, None], n))
        if m > n + 1
        else sparse.diags_array(
            [np.arange(m, 0, -1) / m, np.arange(1, m + 1) / m], offsets=[0, -1], shape=(m + 1, m)
        )
        for n, m in itertools.pairwise(looks)
    ]
    inflow = sparse.block_diag([np.zeros((looks[0] + 1, 0)), *steps, np.zeros((0, looks[-1] + 1))])
    same, none = sparse.eye_array(count), np.zeros(count)

    def law(rate):
        return stats.binom.pmf(totals, draws, rate)

    early = gaps > 0
    barred = np.r_[early & (stop_early == "reject"), ~early, early & (stop_early == "accept")]
    found = optimize.linprog(
        np.r_[none, gaps * law(at), none],
        A_ub=sparse.csr_array([np.r_[none, none, law(null)], np.r_[law(alternative), none, none]]),
        b_ub=[alpha, beta],
        A_eq=sparse.hstack([same, same - inflow, same]),
        b_eq=1.0 * (draws == looks[0]),
        bounds=np.c_[np.zeros(3 * count), np.where(barred, 0, np.inf)],
    )
    return looks[0] + found.fun if found.success else None
