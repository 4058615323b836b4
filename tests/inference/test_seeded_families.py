"""Inference on one parameter in seeded families, against their laws written out in SciPy."""

import numpy as np
import pytest

import finitedt as fdt

from continuous_oracle import FAMILIES, seeded


def seeded_case(seed):
    """A family, its experiment, and the generator that drew them."""
    rng = np.random.default_rng([seed, 11])
    case = seeded(seed, rng.choice([*FAMILIES, "negative binomial"]))
    return case, case.problem.experiment, rng


def coverages(case, table):
    """On a grid, and on both sides of every end."""
    beside = np.add.outer(table, [-1e-11, 0, 1e-11]).ravel()
    states = np.r_[np.linspace(case.low, case.high, 4001), beside].clip(case.low, case.high)
    is_covered = (table[:, 0] <= states[:, None]) & (states[:, None] <= table[:, 1])
    return (case.law(states) * is_covered).sum(axis=1)


@pytest.mark.parametrize("seed", range(20))
def test_a_p_value_of_any_statistic(seed):
    case, experiment, rng = seeded_case(seed)
    statistic = rng.integers(0, 8, len(experiment.observations))
    seen = rng.integers(len(statistic))
    ends = np.sort(rng.uniform(case.low, case.high, 2))
    observation = experiment.observations[seen]
    found = fdt.p_value(experiment, fdt.Interval(*ends), observation, statistic=statistic)
    chances = case.law(np.r_[found.state, np.linspace(*ends, 2001)]) @ (
        statistic >= statistic[seen]
    )
    assert found.proved and ends[0] <= found.state <= ends[1]
    assert chances.max() <= found.value * (1 + 1e-11)
    assert chances[0] == pytest.approx(found.value, rel=1e-7, abs=0)


@pytest.mark.parametrize("seed", range(20))
def test_an_interval_keeps_the_states_that_neither_tail_rejects(seed):
    case, experiment, rng = seeded_case(seed)
    alpha = rng.choice([0.001, 0.05, 0.4])
    states = np.linspace(case.low, case.high, 4001)
    law = case.law(states)
    seen = rng.choice(law.shape[1], p=law.mean(axis=0))
    found = fdt.confidence_interval(experiment, experiment.observations[seen], alpha)
    tails = np.minimum(law[:, : seen + 1].sum(axis=1), law[:, seen:].sum(axis=1))
    kept = states[tails > alpha / 2]
    assert found.proved and found.is_empty == (not len(kept))
    if len(kept):
        assert found.low <= kept[0] and kept[-1] <= found.high
        assert tuple(found) == pytest.approx(kept[[0, -1]], abs=1.001 * (states[1] - states[0]))


@pytest.mark.parametrize("seed", range(20))
def test_the_coverage_of_any_intervals(seed):
    case, experiment, rng = seeded_case(seed)
    states = np.linspace(case.low, case.high, 101)
    estimates = states[case.law(states).argmax(axis=0)]
    reaches = rng.uniform(0.2, 0.9, (len(estimates), 2)) * (case.high - case.low)
    table = estimates[:, None] + reaches * [-1, 1]
    found = fdt.coverage(experiment, table)
    assert found.proved
    assert found.value - 1e-12 <= coverages(case, table).min() <= found.value + 1e-5


@pytest.mark.parametrize("seed", range(20))
def test_the_shortest_intervals_cover(seed):
    case, experiment, rng = seeded_case(seed)
    alpha = rng.choice([0.001, 0.05, 0.4])
    best = fdt.shortest_intervals(experiment, alpha)
    table = np.array(list(best.intervals.values()))
    assert coverages(case, table).min() >= best.coverage - 1e-12
    assert best.coverage >= 1 - alpha
    assert best.lower <= best.value == pytest.approx(np.diff(table).mean())
