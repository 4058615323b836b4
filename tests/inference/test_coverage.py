"""`coverage`, against published figures and against grids that share no code with it."""

import itertools
import pickle
import time
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from coverage_oracle import arms, least_on_a_grid, newcombe, rate, wilson
from scipy import stats

import finitedt as fdt

TRIALS = rate(30)


def test_wilsons_intervals_as_scipy_gives_them():
    found = fdt.coverage(TRIALS, lambda x: stats.binomtest(x, 30).proportion_ci(0.95, "wilson"))
    assert (round(found.value, 7), found.proved, found.converged) == (0.8371237, True, True)
    # Just under the lower end for one success, only no success is covered.
    assert found.value <= (1 - wilson(1, 30)[0]) ** 30 <= found.upper + 1e-14
    assert found.coverage_function(found.state) == pytest.approx(found.upper, abs=1e-14)


def test_agresti_and_coulls_intervals():
    z = stats.norm.ppf(0.975)
    centres = (np.arange(31) + z**2 / 2) / (30 + z**2)
    errors = z * np.sqrt(centres * (1 - centres) / (30 + z**2))
    table = np.c_[centres - errors, centres + errors]
    found = fdt.coverage(TRIALS, table)
    assert round(found.value, 7) == 0.9338105
    assert found.mean_length == pytest.approx(np.diff(table.clip(0, 1)).mean())


def test_newcombes_intervals_are_worse_than_a_grid_says():
    found = fdt.coverage(arms(10, 10), lambda x: newcombe(x, 10, 10), target=(1, -1))
    assert (round(found.value, 6), found.proved) == (0.834954, True)
    assert round(found.coverage_function(np.linspace(0.01, 0.99, 99)).min(), 3) == 0.879


@pytest.mark.parametrize("seed", range(30))
def test_seeded_tables_against_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 8, 2)
    target = [(1, -1), (1, 1), (-2, 0.5), (0, -1), (-1, 1)][seed % 5]
    experiment = arms(*sizes)
    estimates = np.array(experiment.observations) / sizes @ target
    table = estimates[:, None] + rng.uniform(0.3, 1, (len(estimates), 2)) * [-1, 1]
    found = fdt.coverage(experiment, table, target=target)
    assert found.value <= least_on_a_grid(sizes, table, target) <= found.value + 2e-5
    assert found.upper - found.value < 1e-8
    assert found.coverage_function([found.state]) == pytest.approx(found.upper, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_swapping_the_arms_or_the_outcomes_keeps_the_coverage(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 15, 2)
    table = np.array([newcombe(x, n, m) for x in arms(n, m).observations]).reshape(n + 1, m + 1, 2)
    table += rng.uniform(0, 0.05, table.shape) * [-1, 1]
    value = pytest.approx(fdt.coverage(arms(n, m), table, target=(1, -1)).value, abs=1e-9)
    assert fdt.coverage(arms(m, n), table.swapaxes(0, 1), target=(-1, 1)).value == value
    assert fdt.coverage(arms(n, m), -table[::-1, ::-1, ::-1], target=(1, -1)).value == value


@pytest.mark.parametrize("target", [(1, -1), lambda rates: rates[0] - rates[1]])
@pytest.mark.parametrize("checks", [0, 2])
def test_a_deadline_leaves_true_bounds(monkeypatch, checks, target):
    clock = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    found = fdt.coverage(
        arms(10, 10), lambda x: newcombe(x, 10, 10), target=target, time_limit=checks
    )
    assert found.timed_out and not found.converged and "out of time" in repr(found)
    assert found.upper > 0.834953 and (not found.proved or found.value < 0.834955)
    assert found.coverage_function([found.state]) == pytest.approx(found.upper)


def test_an_infimum_inside_a_strip():
    # Every state misses one success in three, whose chance is greatest at 1/3.
    found = fdt.coverage(rate(3), [(0, 1), (2, 3), (0, 1), (0, 1)])
    assert 5 / 9 - 1e-9 <= found.value <= 5 / 9 <= found.upper + 1e-15
    assert found.state == pytest.approx(1 / 3, abs=1e-4)


def test_garwoods_intervals_for_a_count():
    counts = fdt.families.poisson(fdt.Interval(0, 12))
    x = np.array(counts.observations)
    table = np.c_[np.nan_to_num(stats.gamma.ppf(0.05, x)), stats.gamma.ppf(0.95, x + 1)]
    means = np.add.outer(table[(table > 0) & (table < 12)], [-1e-11, 1e-11]).reshape(-1, 1)
    chances = stats.poisson.pmf(x, means) * ((table[:, 0] <= means) & (means <= table[:, 1]))
    assert fdt.coverage(counts, table).value == pytest.approx(chances.sum(axis=1).min(), abs=1e-9)


@pytest.mark.parametrize(
    ("experiment", "target", "sizes"),
    [
        (fdt.families.multinomial(6), (0, 1, -1), 6),
        (rate(3).cross(rate(2), rate(2)), (1, 1, -1), 2),
    ],
)
def test_three_coordinates_against_random_states(experiment, target, sizes):
    rng = np.random.default_rng(0)
    estimates = np.array(experiment.observations) / sizes @ target
    table = estimates[:, None] + rng.uniform(0.5, 1, (len(estimates), 2)) * [-1, 1]
    found = fdt.coverage(experiment, table, target=target)
    states = rng.dirichlet([0.3] * 3, 5000) if sizes == 6 else rng.beta(0.3, 0.3, (5000, 3))
    states = np.vstack([states, found.state])
    values = (states @ target)[:, None]
    is_covered = (table[:, 0] <= values) & (values <= table[:, 1])
    chances = (experiment.on_grid(states).matrix * is_covered).sum(axis=1)
    assert found.value <= chances.min() <= found.value + 1e-8


def test_a_sliver_counts_and_is_reported():
    above = np.nextafter(0.5, 1)
    whole = fdt.coverage(rate(2), [(0, 0.5), (0, 1), (0.5, 1)])
    assert (whole.value, whole.slivers) == (pytest.approx(0.75), ())
    found = fdt.coverage(rate(2), [(0, 0.5), (0, 1), (above, 1)])
    assert (found.value, found.without_slivers) == pytest.approx((0.5, 0.75))
    assert found.slivers == ((0.5, above),)
    assert "1 sliver uncovered" in repr(found)


def test_a_sliver_between_two_arms():
    table = {(0, 0): (-1, 1), (1, 1): (-1, 1), (0, 1): (-1, 0), (1, 0): (1e-300, 1)}
    found = fdt.coverage(arms(1, 1), table, target=(1, -1))
    assert (found.value, found.without_slivers) == pytest.approx((0.5, 0.75))


def test_only_rounding_is_forgiven_at_the_edge_of_the_range():
    rounded = fdt.coverage(rate(1), [(1e-17, 0.9), (0.1, np.nextafter(1, 0))])
    assert rounded.value == pytest.approx(0.9)
    assert "2 ends within rounding" in repr(rounded)
    assert fdt.coverage(rate(1), [(1e-13, 0.9), (0.1, 1)]).value == 0


def test_intervals_that_hold_everything_or_nothing():
    assert fdt.coverage(arms(3, 2), lambda x: (-np.inf, np.inf), target=(1, -1)).value == 1
    assert fdt.coverage(TRIALS, lambda x: (np.inf, np.inf)).value == 0
    assert fdt.coverage(TRIALS, lambda x: (x / 30, x / 30)).value == 0


def test_a_function_as_the_target_is_searched():
    found = fdt.coverage(TRIALS, lambda x: np.square(wilson(x, 30)), target=np.square)
    assert (round(found.value, 6), found.proved) == (0.837124, False)
    assert "searched" in repr(found)


def test_a_finite_experiment_is_exact():
    urn = fdt.families.hypergeometric(20, range(21), 5)
    found = fdt.coverage(urn, lambda x: (4 * x - 5, 4 * x + 5))
    chances = [
        sum(stats.hypergeom.pmf(x, 20, k, 5) for x in range(6) if abs(4 * x - k) <= 5)
        for k in range(21)
    ]
    assert isinstance(found.value, Fraction)
    assert found.value == pytest.approx(min(chances)) == chances[found.state]
    assert found.coverage_function(range(21)).astype(float) == pytest.approx(chances)


def test_a_finite_target_is_not_missed_by_rounding():
    pair = fdt.families.binomial(1, [0.3]).cross(fdt.families.binomial(1, [0.1]))
    assert fdt.coverage(pair, lambda x: (0.2, 0.5), target=(1, -1)).value == 1


def test_named_states_take_a_function():
    test = fdt.Experiment([[0.9, 0.1], [0.2, 0.8]], states=["well", "ill"])
    found = fdt.coverage(test, [(0, 0), (1, 1)], target=lambda state: float(state == "ill"))
    assert (found.value, found.state) == (pytest.approx(0.8), "ill")
    with pytest.raises(ValueError, match="give target a function"):
        fdt.coverage(test, [(0, 0), (1, 1)])


def test_every_form_of_a_table_gives_the_same():
    experiment = arms(3, 2)
    table = {x: newcombe(x, 3, 2) for x in experiment.observations}
    found = fdt.coverage(experiment, table, target=(1, -1))
    frame = found.intervals
    forms = [
        dict(reversed(table.items())),
        list(table.values()),
        frame.iloc[::-1, ::-1],
        frame.reset_index(),
        frame.set_axis(pd.MultiIndex.from_tuples(frame.index)).iloc[::-1],
        lambda x: SimpleNamespace(low=table[x][0], high=table[x][1]),
    ]
    for form in forms:
        assert fdt.coverage(experiment, form, target=(1, -1)).value == found.value
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


@pytest.mark.parametrize(
    ("intervals", "message"),
    [
        (lambda x: (1, 0) if x == 2 else (0, 1), "observation 2, whose ends are reversed"),
        (lambda x: (0, np.nan if x == 3 else 1), "observation 3, which has a NaN"),
        (lambda x: x / 3, "observation 0; expected two numbers"),
        (lambda x: None, "observation 0; expected two numbers"),
        ({0: (0, 1)}, "lacks the observation 1"),
        (dict.fromkeys(range(5), (0, 1)), "unknown observation 4"),
        ([(0, 1)], "has 1 entries; expected 4"),
        (np.zeros((2, 2, 2)), "has the shape"),
    ],
)
def test_bad_intervals_are_refused_by_name(intervals, message):
    with pytest.raises(ValueError, match=message):
        fdt.coverage(rate(3), intervals)


def test_other_bad_arguments_are_refused_before_any_interval_is_asked_for():
    def unasked(x):
        raise AssertionError

    with pytest.raises(ValueError, match=r"target is missing.*\(1, -1\)"):
        fdt.coverage(arms(2, 2), unasked)
    with pytest.raises(ValueError, match="past the limit of 100,000"):
        fdt.coverage(arms(400, 400), unasked, target=(1, -1))
    with pytest.raises(ValueError, match="pass its .experiment"):
        fdt.coverage(fdt.ContinuousProblem(fdt.losses.squared(TRIALS.states), TRIALS), unasked)
