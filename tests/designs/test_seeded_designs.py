"""Seeded designs that are too large to list, judged again by forward sums of SciPy's laws."""

import design_oracle as oracle
import numpy as np
import pytest
from scipy import stats

import finitedt as fdt

RATE = fdt.Interval(0, 1)
pytestmark = pytest.mark.slow


def seeded_terms(rng, distance):
    """Error rates, and options with room enough for two states so many deviations apart."""
    alpha, beta = rng.uniform(0.02, 0.2, 2)
    horizon = int(1.6 * (stats.norm.isf([alpha, beta]).sum() / distance) ** 2) + 6
    looks = np.unique(np.r_[rng.integers(1, horizon, rng.integers(0, 4)), horizon]).tolist()
    options = {
        "looks": looks,
        "stop_early": str(rng.choice(["either", "accept", "reject"])),
        "randomized": bool(rng.integers(2)),
    }
    return alpha, beta, options


@pytest.mark.parametrize("seed", range(10))
def test_counts_keep_their_errors_on_whole_intervals(seed):
    rng = np.random.default_rng(seed)
    step = rng.uniform(0.12, 0.3)
    if seed % 2:
        trials = int(rng.integers(1, 4))
        angle = rng.uniform(0.1, 1.1)
        low, high = np.sin([angle, angle + step]) ** 2
        states = RATE
        family = fdt.families.binomial(trials, states)

        def law(state):
            return oracle.binomial(state, trials)
    else:
        low, high = (rng.uniform(0.2, 1.2) + np.array([0, step])) ** 2
        states = fdt.Interval(0, 3)
        family = fdt.families.poisson(states)
        law = oracle.poisson
    sides = [(states.low, low), (high, states.high)][:: rng.choice([1, -1])]
    alpha, beta, options = seeded_terms(rng, 2 * step)
    at = rng.choice([low, (low + high) / 2, high])
    null, alternative = (fdt.Interval(*side) for side in sides)
    design = fdt.sequential_test(family, null, alternative, alpha, beta, at=at, **options)
    nulls, alternatives = (
        [oracle.run_tables(design, law(state))[0] for state in np.linspace(*side, 9)]
        for side in sides
    )
    assert max(nulls) <= design.size + 1e-12 and design.size <= alpha
    assert min(alternatives) >= design.power - 1e-12 and design.power >= 1 - beta
    assert oracle.run_tables(design, law(at))[1] == pytest.approx(design.value)
    assert design.proved and design.prices.bound <= design.lower <= design.value


@pytest.mark.parametrize("seed", range(6))
def test_two_arms_keep_their_level_at_every_common_rate(seed):
    rng = np.random.default_rng(seed)
    step = rng.uniform(0.35, 0.6)
    rates = np.sin(rng.uniform(0.1, 0.9) + np.array([0, step])) ** 2
    alternative = tuple(rng.permutation(rates))
    alpha, beta, options = seeded_terms(rng, np.sqrt(2) * step)
    patient = fdt.families.binomial(1, RATE)
    equal = fdt.Polytope([(0, 0), (1, 1)])
    at = [alternative, (rates[0], rates[0])][rng.integers(2)]
    design = fdt.sequential_test(
        patient.cross(patient), equal, alternative, alpha, beta, at=at, **options
    )
    size = max(oracle.run_two_arms(design, (p, p))[0] for p in np.linspace(0, 1, 41))
    assert size <= design.size + 1e-12 and design.size <= alpha
    assert oracle.run_two_arms(design, alternative)[0] >= 1 - beta
    assert oracle.run_two_arms(design, at)[1] == pytest.approx(design.value)
    bound = oracle.least_lagrangian(design, options["looks"], options["stop_early"])
    assert bound == pytest.approx(design.prices.bound) and bound <= design.value * (1 + 1e-9)
