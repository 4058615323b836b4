"""Tests whose size holds on all of a continuous null."""

import itertools

import numpy as np
import pytest
from scipy import stats

import finitedt as fdt

import zoo

p = fdt.Interval(0, 1)
DIAGONAL, HALF = fdt.Polytope([(0, 0), (1, 1)]), fdt.Polytope([(0, 0), (1, 0), (1, 1)])
RATES = np.linspace(0, 1, 1201)


def arms(n):
    return fdt.families.binomial(n, p).cross(fdt.families.binomial(n, p))


def chances(test, n):
    """The probability of rejecting on a fine grid, `[first rate, second rate]`."""
    return zoo.binomial(n, RATES) @ test.reject.reshape(n + 1, n + 1) @ zoo.binomial(n, RATES).T


def test_the_size_holds_at_every_common_rate_and_no_test_is_better():
    test = fdt.most_powerful_test(arms(25), DIAGONAL, zoo.table_hypotheses()[1], 0.025)
    assert test.proved and test.converged and test.power == pytest.approx(0.600749, abs=1e-6)
    assert 0.025 * (1 - 1e-5) < np.diag(chances(test, 25)).max() <= test.size <= 0.025
    null, alternative = (
        np.einsum("s,sx,sy->xy", prior, *(zoo.binomial(25, rates) for rates in support.T))
        for support, prior in [
            (test.null_support, test.null_prior),
            (test.alternative_support, test.alternative_prior),
        ]
    )
    bound = test.threshold * 0.025 + (alternative - test.threshold * null).clip(0).sum()
    assert test.power <= bound <= test.power * (1 + 2e-6)


@pytest.mark.parametrize("null", [DIAGONAL, HALF])
def test_a_convex_region_with_no_coin(null):
    options = {"subject_to": fdt.constraints.monotone((-1, 1)), "randomized": False}
    test = fdt.most_powerful_test(arms(10), null, zoo.table_hypotheses()[1], 0.025, **options)
    assert test.power == pytest.approx(0.385478, abs=1e-6) and test.rule.is_deterministic
    assert np.tril(chances(test, 10)).max() <= test.size <= 0.025


def test_non_inferiority_against_a_whole_region():
    worse = fdt.Polytope([(0.2, 0), (1, 0), (1, 0.8)])
    test = fdt.most_powerful_test(arms(8), worse, fdt.Polytope([(0, 0.1), (0, 1), (0.9, 1)]), 0.05)
    table = chances(test, 8)
    assert table[np.tril_indices(1201, -240)].max() <= test.size <= 0.05
    assert (
        test.converged
        and test.power <= table[np.triu_indices(1201, 120)].min() <= test.upper * 1.0001
    )


def test_a_one_sided_test_is_karlin_and_rubins():
    coin = fdt.families.binomial(20, p)
    test = fdt.most_powerful_test(coin, fdt.Interval(0, 0.3), fdt.Interval(0.6, 1), 0.05)
    simple = fdt.most_powerful_test(coin.on_grid([0.3, 0.6]), 0.3, 0.6, 0.05)
    assert test.reject == pytest.approx(simple.reject, abs=1e-8) and test.size <= 0.05
    assert test.power == pytest.approx(simple.power) == test.power_function(0.6)
    assert test.null_support == pytest.approx([0.3])


def test_equivalence_with_a_null_in_two_parts():
    edges = np.linspace(-3, 3, 121)
    normal = fdt.families.normal(fdt.Interval(-5, 5), edges, 0.5)
    test = fdt.most_powerful_test(normal, [fdt.Interval(-5, -1), fdt.Interval(1, 5)], 0, 0.05)
    means = np.r_[np.linspace(-5, -1, 999), np.linspace(1, 5, 999)]
    sizes = zoo.binned(stats.norm(means[:, None], 0.5), edges) @ test.reject
    assert sizes.max() == pytest.approx(0.05, rel=1e-6) and sizes.max() <= 0.05


def test_with_no_time_the_size_is_still_within_the_level():
    test = fdt.most_powerful_test(
        arms(30), DIAGONAL, zoo.table_hypotheses()[1], 0.025, time_limit=0
    )
    assert test.timed_out and "out of time" in repr(test) and test.power < test.upper
    assert np.diag(chances(test, 30)).max() <= 0.025


def sizes_below_the_margin(test, sizes, margin):
    """On a fine grid of the null `second <= first - margin`, and on a far finer one of its edge."""
    table = test.reject.reshape(sizes[0] + 1, -1)
    grid = zoo.binomial(sizes[0], RATES) @ table @ zoo.binomial(sizes[1], RATES).T
    edge = np.linspace(margin, 1, 20_001)
    along = zoo.binomial(sizes[0], edge) @ table * zoo.binomial(sizes[1], edge - margin)
    return np.r_[grid[RATES[:, None] - margin >= RATES], along.sum(axis=1)]


def non_inferiority(sizes, margin, alternative, **options):
    both = fdt.families.binomial(sizes[0], p).cross(fdt.families.binomial(sizes[1], p))
    null = fdt.Polytope([(margin, 0), (1, 0), (1, 1 - margin)])
    return fdt.most_powerful_test(both, null, alternative, 0.025, **options)


@pytest.mark.parametrize(
    ("sizes", "margin", "alternative", "power"),
    [
        ((100, 200), 0, (0.3, 0.45), 0.7175),
        pytest.param((200, 200), 0.1, (0.85, 0.85), 0.7934, marks=pytest.mark.slow),
        pytest.param((500, 500), 0.1, (0.85, 0.85), 0.9928, marks=pytest.mark.slow),
        pytest.param((350, 450), 0.05, (0.4, 0.45), None, marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_trials_of_real_size(sizes, margin, alternative, power):
    test = non_inferiority(sizes, margin, alternative)
    assert test.proved and test.converged
    assert power is None or test.power == pytest.approx(power, abs=5e-5)
    seen = sizes_below_the_margin(test, sizes, margin).max()
    assert 0.025 * (1 - 1e-5) < seen <= test.size <= 0.025
    first, second = (zoo.binomial(n, own) for n, own in zip(sizes, test.null_support.T))
    null = first.T @ (test.null_prior[:, None] * second)
    other = np.outer(*(zoo.binomial(n, np.array([own])) for n, own in zip(sizes, alternative)))
    bound = test.threshold * 0.025 + (other - test.threshold * null).clip(0).sum()
    assert test.power == pytest.approx(other.ravel() @ test.reject, rel=1e-11)
    assert bound <= test.upper * (1 + 1e-11)
    assert test.rule.act((sizes[0] // 4, sizes[1] * 3 // 4)) == "reject"


def power_of_chans_test(sizes, margin, alternative):
    """It orders the tables by the score statistic, and rejects as many as the level allows."""
    edge = np.linspace(margin + 1e-9, 1 - 1e-9, 2001)
    first, second = zoo.binomial(sizes[0], edge), zoo.binomial(sizes[1], edge - margin)
    x, y = np.indices((sizes[0] + 1, sizes[1] + 1)).reshape(2, -1)
    laws = first[:, x] * second[:, y]
    fitted = edge[laws.argmax(axis=0)]
    variance = fitted * (1 - fitted) / sizes[0]
    variance += (fitted - margin) * (1 - fitted + margin) / sizes[1]
    order = np.argsort(-(y / sizes[1] - x / sizes[0] + margin) / np.sqrt(variance))
    region = order[laws[:, order].cumsum(axis=1).max(axis=0) <= 0.025]
    other = np.outer(*(zoo.binomial(n, np.array([own])) for n, own in zip(sizes, alternative)))
    return other.ravel()[region].sum()


@pytest.mark.parametrize(
    ("sizes", "clear"),
    [((14, 17), (0, 12)), pytest.param((76, 88), (0, 44), marks=pytest.mark.slow)],
)
def test_a_monotone_region_is_as_good_as_chans(sizes, clear):
    convex = fdt.constraints.monotone((-1, 1))
    test = non_inferiority(sizes, 0.1, (0.85, 0.85), subject_to=convex, randomized=False)
    table = test.reject.reshape(sizes[0] + 1, -1)
    assert test.rule.is_deterministic and test.converged
    assert np.diff(table, axis=0).max() <= 0 <= np.diff(table, axis=1).min()
    assert sizes_below_the_margin(test, sizes, 0.1).max() <= test.size <= 0.025
    assert power_of_chans_test(sizes, 0.1, (0.85, 0.85)) <= test.power * (1 + 1e-12)
    # It also rejects after clear evidence at rates that the alternative does not mention.
    assert test.rule.act(clear) == "reject"


@pytest.mark.parametrize("seed", range(20))
def test_no_region_of_a_small_table_has_more_power(seed):
    rng = np.random.default_rng(seed)
    alpha, others = rng.uniform(0.02, 0.4), rng.uniform(0, 1, (1 + seed % 2, 2))
    both = fdt.families.binomial(2, p).cross(fdt.families.binomial(3, p))
    test = fdt.most_powerful_test(both, DIAGONAL, list(map(tuple, others)), alpha, randomized=False)

    def laws(first, second):
        return (zoo.binomial(2, first)[:, :, None] * zoo.binomial(3, second)[:, None]).reshape(
            -1, 12
        )

    regions = np.array(list(itertools.product([0, 1], repeat=12))).T
    valid = regions[:, (laws(RATES, RATES) @ regions).max(axis=0) <= alpha]
    assert test.converged and (laws(RATES, RATES) @ test.reject).max() <= alpha
    assert test.power == pytest.approx((laws(*others.T) @ valid).min(axis=0).max(), rel=1e-6)


def test_a_region_uses_its_level_even_when_the_power_is_all_but_sure():
    coin = fdt.families.binomial(400, p)
    test = fdt.most_powerful_test(
        coin, fdt.Interval(0, 0.3), fdt.Interval(0.6, 1), 0.05, randomized=False
    )
    assert test.reject.tolist() == (np.arange(401) > stats.binom.isf(0.05, 400, 0.3)).tolist()
    assert test.power == pytest.approx(1, abs=1e-14)


def test_a_search_that_is_cut_short_vouches_for_no_size():
    problem = fdt.ContinuousProblem(np.subtract, lambda rates: zoo.binomial(12, rates), states=p)
    test = fdt.most_powerful_test(problem.experiment, fdt.Interval(0, 0.3), 0.6, 0.05, time_limit=0)
    assert test.timed_out and (zoo.binomial(12, 0.3 * RATES) @ test.reject).max() <= 0.05


def test_constraints_that_no_region_meets():
    coin, null = fdt.families.binomial(2, p), fdt.Interval(0, 0.2)
    half = fdt.constraints.linear([[0, 0], [0, 0], [0, 1]], 0.5, equal=True)
    with pytest.raises(fdt.InfeasibleConstraints, match="though a randomized one does"):
        fdt.most_powerful_test(coin, null, 0.7, 0.05, subject_to=half, randomized=False)
    with pytest.raises(fdt.InfeasibleConstraints, match="no rule meets"):
        fdt.most_powerful_test(coin, null, 0.7, 0.001, subject_to=half, randomized=False)


@pytest.mark.parametrize("states", [[0.2, 0.4], p])
@pytest.mark.parametrize(("null", "alternative", "direction"), [(0.2, 0.4, ""), (0.4, 0.2, "-1")])
def test_a_region_with_holes_points_to_monotone(states, null, alternative, direction):
    coin = fdt.families.binomial(35, states)
    test = fdt.most_powerful_test(coin, null, alternative, 0.05, randomized=False)
    assert f"subject_to=fdt.constraints.monotone({direction})" in repr(test)
    monotone = fdt.constraints.monotone(int(direction or 1))
    cut = fdt.most_powerful_test(
        coin, null, alternative, 0.05, randomized=False, subject_to=monotone
    )
    assert "not monotone" not in repr(cut) and np.count_nonzero(np.diff(cut.reject)) == 1


def test_only_a_one_sided_test_is_expected_to_be_monotone():
    coin = fdt.families.binomial(10, [0.2, 0.5, 0.8])
    assert "monotone" not in repr(fdt.most_powerful_test(coin, 0.5, [0.2, 0.8], 0.05))
    rare = fdt.constraints.linear(np.outer(np.arange(11) == 0, [0, 1]), 1, equal=True)
    assert "monotone" not in repr(fdt.most_powerful_test(coin, 0.5, 0.8, 0.05, subject_to=rare))
    table = fdt.most_powerful_test(arms(9), (0.5, 0.4), (0.3, 0.7), 0.05, randomized=False)
    assert "monotone((-1, 1))" in repr(table)


@pytest.mark.parametrize(
    ("null", "alternative", "message"),
    [
        (HALF, (0.6, 0.2), r"overlap: both have the state \(0.6, 0.2\)"),
        (DIAGONAL, fdt.Polytope([(0, 1), (1, 0)]), r"overlap: both have the state \(0.5, 0.5\)"),
        (p, (0.2, 0.6), "null has states with 1 coordinates"),
        (DIAGONAL, (0.2, 1.6), r"alternative has the state \(0.2, 1.6\), outside"),
    ],
)
def test_bad_hypotheses_are_named(null, alternative, message):
    with pytest.raises(ValueError, match=message):
        fdt.most_powerful_test(arms(3), null, alternative, 0.05)
