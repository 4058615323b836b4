"""`shortest_intervals`, against published figures, brute force and grids."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from coverage_oracle import arms, binomial_law, least_on_a_grid, rate
from scipy import stats

import finitedt as fdt
from finitedt.inference.shortest import finite


def table_of(result):
    return np.array(list(result.intervals.values()))


def difference(n, m, alpha=0.05, target=(1, -1), **options):
    result = fdt.shortest_intervals(arms(n, m), alpha, target=target, **options)
    return result, table_of(result).reshape(n + 1, m + 1, 2)


def least_coverage(law, table, low, high):
    """For one parameter: on a grid, at every end, and at the floats on both sides of it."""
    beside = [table, np.nextafter(table, np.inf), np.nextafter(table, -np.inf)]
    states = np.r_[np.linspace(low, high, 1001), np.ravel(beside)].clip(low, high)
    is_covered = (table[:, 0] <= states[:, None]) & (states[:, None] <= table[:, 1])
    return (law(states) * is_covered).sum(axis=1).min()


@pytest.mark.parametrize(("n", "total"), [(1, "1.9"), (30, "8.77264"), (100, "15.8146")])
def test_one_rate_is_proved_least(n, total):
    best = fdt.shortest_intervals(rate(n), 0.05)
    assert f"{best.total_length:.6g}" == f"{best.lower * (n + 1):.6g}" == total
    assert best.lower <= best.value
    assert "proved least" in repr(best)
    assert fdt.coverage(rate(n), best).value == best.coverage >= 0.95
    assert best.to_frame().loc[n].tolist() == list(best.intervals[n])


@pytest.mark.parametrize("seed", range(40))
def test_one_rate_at_any_size_and_level(seed):
    rng = np.random.default_rng(seed)
    n, alpha = int(rng.integers(1, 60)), rng.choice([1e-6, 0.001, 0.05, 0.1, 0.25, 0.5, 0.8])
    best = fdt.shortest_intervals(rate(n), alpha)
    table = table_of(best)
    assert least_coverage(lambda p: binomial_law(n, p), table, 0, 1) >= best.coverage >= 1 - alpha
    assert np.all(np.diff(table, axis=0) >= 0)
    assert table == pytest.approx(1 - table[::-1, ::-1], abs=1e-15)
    assert not fdt.coverage(rate(n), best).slivers
    # Crow's bound by the midpoint rule, from the likeliest observations in each state.
    laws = np.sort(binomial_law(n, (np.arange(10_000) + 0.5) / 10_000), axis=1)
    crow = np.sum(laws.cumsum(axis=1) > alpha, axis=1).mean() / (n + 1)
    assert best.lower == pytest.approx(crow, rel=1e-3)
    assert best.lower <= best.value <= 1.01 * best.lower


def test_a_count():
    counts = fdt.families.poisson(fdt.Interval(0, 10))
    best = fdt.shortest_intervals(counts, 0.1)
    x = np.arange(len(counts.observations))
    law = lambda means: stats.poisson.pmf(x, means[:, None])  # noqa: E731
    assert least_coverage(law, table_of(best), 0, 10) >= 0.9
    assert best.converged


def test_a_count_that_falls_as_the_state_rises_with_a_scaled_target():
    failures = fdt.families.negative_binomial(3, fdt.Interval(0.3, 1))
    table = table_of(fdt.shortest_intervals(failures))
    x = np.arange(len(table))
    assert least_coverage(lambda p: stats.nbinom.pmf(x, 3, p[:, None]), table, 0.3, 1) >= 0.95
    assert np.all(np.diff(table, axis=0) <= 0)
    assert np.array_equal(
        table_of(fdt.shortest_intervals(failures, target=-2)), -2 * table[:, ::-1]
    )


def brute_force(matrix, values, alpha):
    """The least total length of monotone intervals whose ends are states."""
    states, count = matrix.shape
    rising = list(itertools.combinations_with_replacement(range(states), count))
    return min(
        sum(values[j] - values[i] for i, j in zip(lows, highs))
        for lows, highs in itertools.product(rising, rising)
        if all(i <= j for i, j in zip(lows, highs))
        and all(
            sum(p for p, i, j in zip(matrix[s], lows, highs) if i <= s <= j) >= 1 - alpha
            for s in range(states)
        )
    )


@pytest.mark.parametrize("seed", range(30))
def test_an_urn_against_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    population = int(rng.integers(4, 9)) if seed % 3 else 4
    marked = np.sort(rng.choice(population + 1, 5, replace=False)).tolist()
    urn = fdt.families.hypergeometric(population, marked, int(rng.integers(1, 4)))
    alpha = Fraction(1, int(rng.integers(2, 11)))
    least = brute_force(urn.matrix, marked, alpha)
    best = fdt.shortest_intervals(urn, alpha)
    assert (best.total_length, best.lower, best.converged) == (least, best.value, True)
    assert best.coverage >= 1 - alpha
    monkeypatch.setattr(finite, "_MAX_WINDOWS", 0)
    banded = fdt.shortest_intervals(urn, alpha)
    assert banded.lower <= best.value <= banded.value
    assert banded.coverage >= 1 - alpha


@pytest.mark.parametrize(("population", "n"), [(20, 5), (51, 10), (31, 7)])
def test_an_urn_is_symmetric_where_that_costs_nothing(population, n):
    urn = fdt.families.hypergeometric(population, range(population + 1), n)
    best = fdt.shortest_intervals(urn)
    table = table_of(best)
    assert best.converged
    assert np.array_equal(table, population - table[::-1, ::-1])


def test_an_urn_beats_equal_tails():
    best = fdt.shortest_intervals(fdt.families.hypergeometric(50, range(51), 10))
    x, marked = np.arange(11), np.arange(51)[:, None]
    tails = np.minimum(
        stats.hypergeom.cdf(x, 50, marked, 10), stats.hypergeom.sf(x - 1, 50, marked, 10)
    )
    assert best.total_length < np.sum(tails > 0.025) - 11


def test_two_urns():
    urn = fdt.families.hypergeometric(8, range(9), 3)
    best = fdt.shortest_intervals(urn.cross(urn), 0.1, target=(1, -1))
    assert best.coverage >= Fraction(9, 10)
    assert 0 < best.lower <= best.value < 16


@pytest.mark.parametrize(
    ("n", "most"), [(10, 0.6865), pytest.param(30, 0.4025, marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_a_difference(n, most):
    best, table = difference(n, n)
    assert 0.95 * best.value < best.lower < best.value <= most
    assert best.value == pytest.approx(np.diff(table).mean())
    assert least_on_a_grid((n, n), table.reshape(-1, 2), (1, -1), 101) >= best.coverage >= 0.95
    assert np.array_equal(table, -table[::-1, ::-1, ::-1])
    assert np.array_equal(table, -table.swapaxes(0, 1)[..., ::-1])


def checked_unequal_arms(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.choice(np.arange(1, 9), 2, replace=False)
    alpha, (a, b) = rng.choice([0.01, 0.1, 0.3]), [(1, -1), (1, 1), (-2, 1), (-1, -3)][seed % 4]
    best, table = difference(n, m, alpha, (a, b))
    assert least_on_a_grid((n, m), table.reshape(-1, 2), (a, b)) >= best.coverage >= 1 - alpha
    assert np.all(a * np.diff(table, axis=0) >= 0)
    assert np.all(b * np.diff(table, axis=1) >= 0)
    assert best.lower < best.value
    assert np.array_equal(difference(m, n, alpha, (-b, -a))[1], -table.swapaxes(0, 1)[..., ::-1])
    return best


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_unequal_arms_at_any_level(seed):
    # The bound is not promised to be so near. With an arm of one it can be 17% under.
    best = checked_unequal_arms(seed)
    assert 0.85 * best.value < best.lower


def test_pratts_bound_is_under_the_least_sizes_of_the_acceptance_sets():
    best, _ = difference(2, 1, 0.1)
    sets = np.array(list(itertools.product([0, 1], repeat=6)))
    sizes = []
    for d in (np.arange(1000) + 0.5) / 500 - 1:
        seconds = np.linspace(max(-d, 0), min(1 - d, 1), 41)
        laws = binomial_law(2, seconds + d)[:, :, None] * binomial_law(1, seconds)[:, None]
        sizes.append(sets[(sets @ laws.reshape(41, 6).T).min(axis=1) >= 0.9].sum(axis=1).min())
    least = 2 * np.mean(sizes) / 6
    assert 0.95 * least < best.lower <= least + 1e-3
    assert best.value < 1.03 * least


def test_out_of_time_the_coverage_is_still_proved():
    best, table = difference(6, 4, time_limit=0)
    assert best.timed_out
    assert "out of time" in repr(best)
    assert least_on_a_grid((6, 4), table.reshape(-1, 2), (1, -1)) >= best.coverage >= 0.95
    assert best.lower < best.value


@pytest.mark.slow
def test_paired_outcomes():
    pairs = fdt.families.multinomial(8)
    best = fdt.shortest_intervals(pairs, target=(0, 1, -1))
    states = np.random.default_rng(0).dirichlet([0.4] * 3, 20_000)
    values, table = (states @ (0, 1, -1))[:, None], table_of(best)
    is_covered = (table[:, 0] <= values) & (values <= table[:, 1])
    assert (pairs.on_grid(states).matrix * is_covered).sum(axis=1).min() >= best.coverage >= 0.95
    assert 0.9 * best.value < best.lower < best.value
    for (same, up, down), (low, high) in best.intervals.items():
        assert best.intervals[same, down, up] == (-high, -low)


@pytest.mark.slow
def test_one_parameter_without_total_positivity():
    both = rate(3).combine(rate(2))
    best = fdt.shortest_intervals(both)
    assert least_coverage(lambda p: both.on_grid(p).matrix, table_of(best), 0, 1) >= 0.95
    assert 0.8 * best.value < best.lower < best.value


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        (rate(3), {"alpha": 0}, "alpha is 0"),
        (rate(3), {"alpha": 95}, "alpha is 95"),
        (rate(3), {"alpha": np.nan}, "alpha"),
        (rate(3), {"target": np.sqrt}, "target is a function"),
        (rate(12_000), {}, "past the limit of 12,000"),
        (arms(2, 2), {}, "target is missing"),
        (arms(2, 2), {"target": (1, 0)}, "ignores an arm"),
        (arms(1, 1).cross(rate(1)), {"target": (1, 1, -2)}, "two nuisance parameters"),
    ],
)
def test_bad_arguments_are_refused_by_name(experiment, options, message):
    with pytest.raises(ValueError, match=message):
        fdt.shortest_intervals(experiment, **options)


def test_no_monotone_intervals_in_either_direction_are_shorter():
    rng = np.random.default_rng(0)
    for _ in range(60):
        matrix = rng.dirichlet([0.4] * 4, 3)
        values = np.sort(rng.choice(20, 3, replace=False))
        result = fdt.shortest_intervals(fdt.Experiment(matrix, states=values.tolist()), 0.25)
        pairs = itertools.combinations_with_replacement(values, 2)
        tables = np.array(list(itertools.product(pairs, repeat=4)))
        covers = (tables[..., :1] <= values) & (values <= tables[..., 1:])
        is_valid = np.all((covers * matrix.T).sum(axis=1) >= 0.75, axis=1)
        steps = np.diff(tables, axis=1)
        is_monotone = np.all(steps >= 0, axis=(1, 2)) | np.all(steps <= 0, axis=(1, 2))
        least = np.diff(tables[is_valid & is_monotone]).mean(axis=1).min()
        assert (result.lower, result.value) == pytest.approx((least, least))
        assert result.coverage >= 0.75
