"""Priors and regions on a continuum, with targets in seconds, as in `intervals.py`."""

import numpy as np
from scipy import stats

from intervals import estimation

JEFFREYS = stats.beta(0.5, 0.5)


def bayes(n, prior, loss, **options):
    return lambda fdt: lambda: fdt.bayes(estimation(fdt, n, loss, **options), prior).value


def capped(n, prior, cap, loss="squared"):
    def work(fdt):
        best = fdt.restricted_bayes(estimation(fdt, n, loss), prior, cap)
        return best.value, 1 - best.lower / best.value

    return lambda fdt: lambda: work(fdt)


def robust(n, priors, loss="squared"):
    def work(fdt):
        best = fdt.minimax(estimation(fdt, n, loss), priors=priors(fdt.priors))
        return best.value, 1 - best.lower / best.value

    return lambda fdt: lambda: work(fdt)


def arms(fdt, *sizes):
    first, *others = (fdt.families.binomial(n, fdt.Interval(0, 1)) for n in sizes)
    return first.cross(*others)


def worth(sizes, priors):
    def work(fdt):
        parts = arms(fdt, *sizes)
        trial = fdt.ContinuousProblem.from_payoffs(parts.states, parts)
        return fdt.value_of_information(trial, priors).evsi

    return lambda fdt: lambda: work(fdt)


def draws(fdt):
    table = np.random.default_rng(0).beta([6, 2], [14, 3], (10_000, 2))

    def work():
        trial = fdt.Problem.from_payoffs(table, arms(fdt, 200, 200).on_grid(table))
        return fdt.value_of_information(trial, "uniform").evsi

    return work


def wald(fdt):
    old, new = np.meshgrid(*[np.arange(21) / 20] * 2, indexing="ij")
    rejects = new - old + 0.1 > 1.959964 * np.sqrt((old * (1 - old) + new * (1 - new)) / 20)
    size = fdt.ContinuousProblem.from_payoffs([0, -1], arms(fdt, 20, 20))
    null = fdt.Polytope([(0.1, 0), (1, 0), (1, 0.9)])
    return lambda: fdt.worst_risk(size, 1 * rejects.ravel(), over=null).value


def difference(*sizes):
    def work(fdt):
        both = arms(fdt, *sizes)
        loss = fdt.losses.squared(both.states, target=(1, -1))
        return fdt.minimax(fdt.ContinuousProblem(loss, both)).value

    return lambda fdt: lambda: work(fdt)


CALLS = {
    "squared-64": (bayes(64, stats.beta(1, 1), "squared"), 0.2),
    "squared-1000": (bayes(1000, JEFFREYS, "squared"), 5),
    "absolute-64": (bayes(64, JEFFREYS, "absolute"), 1),
    "pinball-200": (bayes(200, stats.beta(1, 5000), "pinball", tau=0.9), 1),
    "tolerance-64": (bayes(64, stats.beta(2, 3), "tolerance", width=0.05), 1),
    "cap-20": (capped(20, stats.beta(2, 8), 0.012), 2),
    "cap-200": (capped(200, stats.beta(3, 40), 0.0013), 2),
    "cap-absolute": (capped(20, stats.beta(2, 8), 0.09, "absolute"), 2),
    "cap-absolute-80": (capped(80, stats.beta(2, 8), 0.048, "absolute"), 5),
    "moments-20": (robust(20, lambda sets: sets.moments(0.2, 16 / 1100)), 2),
    "moments-absolute": (robust(20, lambda sets: sets.moments(0.2, (0, 0.01)), "absolute"), 2),
    "contamination-100": (robust(100, lambda sets: sets.contamination(JEFFREYS, 0.1)), 2),
    "evsi-100": (worth((100, 100), (stats.beta(6, 14), stats.beta(2, 3))), 1),
    "evsi-three-arms": (worth((40, 50, 60), (JEFFREYS,) * 3), 1),
    "wald-size": (wald, 1),
    "difference-20": (difference(20, 20), 5),
    "difference-20-25": (difference(20, 25), 5),
    "draws-200": (draws, 5),
}
