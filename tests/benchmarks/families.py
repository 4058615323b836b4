"""Time every kind of question on every family in the zoo, and with ten times the observations.

python tests/benchmarks/families.py [FAMILY ...]
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import finitedt as fdt

import workloads
import zoo

LIMIT, BASELINE_LIMIT = 30, 5
MAX_BASELINE_ENTRIES = 2 * 10**7

# The arguments for the larger size. Where the states are the observations, they grow too.
PROBLEMS = {
    "proportion": (zoo.proportion, {"n": 300}),
    "proportion-absolute": (partial(zoo.proportion, kind="absolute"), {"n": 300}),
    "proportion-window": (partial(zoo.proportion, kind="window"), {"n": 300}),
    "rate": (zoo.rate, {"top": 350}),
    "mean": (zoo.mean, {"bins": 800}),
    "taxis": (zoo.taxis, {"top": 1000}),
    "banded": (zoo.banded, {"size": 1000}),
    "difference": (zoo.difference, {"n": 34}),
    "interval": (zoo.interval, {"n": 200}),
    "newsvendor": (zoo.newsvendor, {"top": 490}),
    "arms": (zoo.arms, {"n": 34}),
    "one-sided": (zoo.one_sided, {"n": 500}),
    "acceptance": (zoo.acceptance, {"size": 1000, "n": 500}),
    "diagnosis": (zoo.diagnosis, {"symptoms": 11}),
    "channel": (zoo.channel, {"bits": 9}),
    "confusion": (zoo.confusion, {"classes": 1000}),
}
TESTS = {
    "binomial-test": (zoo.binomial_test, {"n": 500}),
    "normal-test": (zoo.normal_test, {"bins": 2000}),
    "table-test": (zoo.table_test, {"n": 34}),
    "fit-test": (zoo.fit_test, {"n": 66}),
    "mcnemar-test": (zoo.mcnemar_test, {"n": 66}),
}


def timed(call, *arguments, **options):
    """The seconds and the result; infinity and None past the limit."""
    start = time.perf_counter()
    try:
        result = call(*arguments, time_limit=LIMIT, **options)
    except TimeoutError:
        return np.inf, None
    return (
        (time.perf_counter() - start, result)
        if getattr(result, "converged", True)
        else (np.inf, None)
    )


def decisions(loss, likelihood):
    problem, prior = fdt.Problem(loss, likelihood), zoo.bump(len(loss))
    seconds, best = timed(fdt.minimax, problem)
    yield "minimax", seconds
    if loss.size * likelihood.shape[1] <= MAX_BASELINE_ENTRIES:
        yield "HiGHS", min(whole_program(loss, likelihood, m) for m in ("highs-ds", "highs-ipm"))
    yield "box", timed(fdt.minimax, problem, priors=fdt.priors.box(prior / 2, 2 * prior))[0]
    priors = fdt.priors.linear([np.linspace(0, 1, len(loss))], [0.3])
    yield "linear", timed(fdt.minimax, problem, priors=priors)[0]
    if best is not None:
        yield "restricted", timed(fdt.restricted_bayes, problem, prior, 1.1 * best.value)[0]
    rule = problem.rule(indices=zoo.plug_in(loss, likelihood))
    yield "admissibility", timed(fdt.admissibility, problem, rule)[0]


def whole_program(loss, likelihood, method):
    start = time.perf_counter()
    workloads.minimax_by_scipy(loss, likelihood, method, BASELINE_LIMIT)
    return time.perf_counter() - start


def test(likelihood, null, alternative):
    yield "test", timed(fdt.most_powerful_test, likelihood, null, alternative, 0.05)[0]


def comparison(n=20):
    pair = zoo.binomial(n, np.arange(1, 9) / n), zoo.poisson(np.arange(1.0, 9), 20)
    yield "blackwell", timed(fdt.blackwell, *pair)[0]
    yield "deficiency", timed(fdt.deficiency, *pair)[0]


ROWS = {name: (decisions, *row) for name, row in PROBLEMS.items()}
ROWS |= {name: (test, *row) for name, row in TESTS.items()}
ROWS["poisson-limit"] = comparison, lambda n=20: (n,), {"n": 200}

if __name__ == "__main__":
    fdt.minimax(fdt.examples.oil())
    for name in sys.argv[1:] or ROWS:
        questions, family, larger = ROWS[name]
        for size, options in ("default", {}), ("larger", larger):
            times = (f"{q} {seconds:.2f}" for q, seconds in questions(*family(**options)))
            print(f"| {name} | {size} |", ", ".join(times), "|", flush=True)
