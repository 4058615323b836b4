import numpy as np
import pytest

import finitedt as fdt
from finitedt.polytopes import sums
from finitedt.polytopes.cells.overlay import sample_overlay
from finitedt.polytopes.limits import check_size, resampled
from finitedt.polytopes.pivots.search import sample_search
from finitedt.polytopes.summands import Summands

from workloads import estimation, generic


@pytest.mark.parametrize("call", [fdt.frontier, fdt.risk_set])
@pytest.mark.parametrize(
    ("tables", "exact"),
    [
        (estimation(10, 21), False),
        (generic(3, 4000, 3), False),
        (generic(5, 150, 5), False),
        (generic(10, 1000, 10), False),
        (generic(10, 40, 4), True),
    ],
)
@pytest.mark.slow
def test_a_huge_sum_is_refused_before_any_of_it_is_listed(call, tables, exact, monkeypatch):
    monkeypatch.delattr(sums, "_grown")
    with pytest.raises(ValueError, match=r"more than [\d,]+ vertices"):
        call(fdt.Problem(*tables, exact=exact))


@pytest.mark.parametrize("call", [fdt.frontier, fdt.risk_set])
def test_equal_observations_add_no_vertex_however_many_there_are(call):
    loss, likelihood = generic(7, 2, 3)
    once, often = fdt.Problem(loss, likelihood), fdt.Problem(loss, np.tile(likelihood / 8, 8))
    assert len(call(often, max_vertices=9).vertices) == len(call(once).vertices)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(
    ("sampler", "size"), [(sample_overlay, (3, 25, 3)), (sample_search, (4, 10, 3))]
)
@pytest.mark.slow
def test_sampled_counts_average_the_true_one(sampler, size, signed):
    loss, likelihood = generic(*size)
    true = len((fdt.risk_set if signed else fdt.frontier)(fdt.Problem(loss, likelihood)).vertices)
    summands, rng = Summands.of(likelihood, loss), np.random.default_rng(0)
    counts = [sampler(summands, rng, np.inf, signed=signed) for _ in range(30)]
    assert 0 < np.std(counts) < true / 3
    assert abs(np.mean(counts) - true) < 4 * np.std(counts) / np.sqrt(len(counts))


def test_a_cell_that_the_orthants_cut_apart_counts_once():
    loss, likelihood = generic(3, 2, 3)
    count = sample_overlay(Summands.of(likelihood, loss), np.random.default_rng(0), 0, signed=True)
    assert count == len(fdt.risk_set(fdt.Problem(loss, likelihood)).vertices)


@pytest.mark.parametrize("spread", [0.1, 1, 3])
def test_counts_that_average_the_limit_are_not_refused_and_thrice_it_are(spread):
    noise = np.random.default_rng(1)

    def sampler(mean, spread):
        return lambda *_: mean * noise.lognormal(-(spread**2) / 2, spread)

    for _ in range(200):
        check_size(None, 10**6, sampler(1e6, spread))
    with pytest.raises(ValueError, match=r"more than [\d,]+ vertices"):
        check_size(None, 10**6, sampler(3e6, spread / 10))


def test_a_thinned_sample_keeps_each_weight_on_average():
    rng = np.random.default_rng(0)
    weights, promise, totals = rng.uniform(1, 3, 10), rng.uniform(1, 9, 10), np.zeros(10)
    for _ in range(5000):
        kept, heavier = resampled(weights, promise, 4, rng)
        totals[kept] += heavier / 5000
    assert totals == pytest.approx(weights, rel=0.15)
