"""Games with many tight states, against the whole program in HiGHS."""

import numpy as np
import pytest
from solver.test_large import check_bracket

import finitedt as fdt
from finitedt.solver.floating import redundancy, start

import workloads
import zoo


@pytest.mark.parametrize(
    ("target", "kind"),
    [(np.maximum, "absolute"), (np.multiply, "pinball"), (np.subtract, "squared")],
)
def test_the_centre_is_nearly_optimal_and_leads_to_the_optimum(target, kind, monkeypatch):
    centres = []
    centred = start.centred
    monkeypatch.setattr(start, "_is_worth_centring", lambda *_: True)
    monkeypatch.setattr(start, "centred", lambda *a: centres.append(centred(*a)) or centres[-1])
    loss, likelihood = zoo.two_rates(target, kind, n=5, m=7, grid=11, actions=27)
    problem = fdt.Problem(loss, likelihood)
    best = fdt.minimax(problem)
    whole = workloads.minimax_by_scipy(loss, likelihood, "highs-ipm")
    assert best.value == pytest.approx(whole, rel=1e-6)
    check_bracket(problem, best)
    assert ((likelihood @ centres[0].rule) * loss).sum(axis=1).max() < 1.01 * whole


@pytest.mark.parametrize("shape", [(130, 150), (500, 150)])
def test_a_game_with_no_data_is_centred(shape, monkeypatch):
    centres = []
    centred = start.centred
    monkeypatch.setattr(start, "centred", lambda *a: centres.append(centred(*a)) or centres[-1])
    loss = np.random.default_rng(0).random(shape)
    best = fdt.minimax(fdt.Problem(loss))
    worst = (loss @ best.rule.matrix[0]).max()
    assert (best.prior @ loss).min() == pytest.approx(worst, rel=1e-7)
    assert (loss @ centres[0].rule[0]).max() == pytest.approx(worst, rel=1e-3)


def test_only_repeats_and_actions_between_two_kinks_are_redundant():
    actions = np.array([0, 1, 2, 2, 3, 4, 5, 6]) / 6
    errors = np.array([[0], [0.5], [1]]) - actions
    assert np.flatnonzero(~redundancy._is_redundant(abs(errors))).tolist() == [0, 4, 7]
    assert np.flatnonzero(redundancy._is_redundant(errors**2)).tolist() == [3]
    # The middle action is on the line through its neighbours, but beyond them.
    assert not redundancy._is_redundant(np.array([[1.0, 0, 1], [0, 1, 0]])).any()
