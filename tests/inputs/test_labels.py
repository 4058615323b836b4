"""Labels as users write them."""

import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finitedt as fdt
from finitedt import families, losses

GRID = np.linspace(0, 1, 101)


@pytest.mark.parametrize("grid", [GRID, np.arange(-10, 10, 0.01), np.linspace(-0.7, 0.7, 29)])
def test_a_number_within_rounding_is_that_label(grid):
    law = fdt.Experiment(np.full((len(grid), 2), 0.5), states=grid)
    for written in 0.35, "0.35", Fraction(7, 20), 0:
        (found,) = fdt.most_powerful_test(law, written, 0.6, 0.05).null
        assert found in grid and found == pytest.approx(float(written), abs=1e-11)


@pytest.mark.parametrize(
    ("labels", "written", "message"),
    [
        (GRID, 0.3500001, "unknown state"),
        ([1e-15, 1], 3e-15, "unknown state"),
        ([10**15, 2], 1e15 + 1, "unknown state"),
        (["01", "1.0"], 1, "more than one"),
        ([0.2, 0.2, 0.5], 0.2, "more than one"),
    ],
)
def test_other_numbers_are_refused(labels, written, message):
    law = fdt.Experiment(np.full((len(labels), 2), 0.5), states=labels)
    with pytest.raises(ValueError, match=message):
        fdt.most_powerful_test(law, written, labels[-1], 0.05)


def test_a_grid_in_single_precision():
    law = families.binomial(3, GRID.astype(np.float32))
    assert fdt.most_powerful_test(law, 0.35, 0.7, 0.05).null == (float(np.float32(0.35)),)


def test_tuples_match_part_by_part():
    arm = families.binomial(2, GRID)
    test = fdt.most_powerful_test(arm.cross(arm), (0.35, 0.35), (0.35, 0.7), 0.05)
    assert test.null == ((GRID[35], GRID[35]),)


@pytest.mark.parametrize(
    ("states", "actions"),
    [([0, 1], ["1", "0"]), ([False, True], ["True", "False"]), ([GRID[35], 0.5], ["1/2", 0.35])],
)
def test_zero_one_matches_labels_of_other_types(states, actions):
    assert losses.zero_one(states, actions).to_numpy().tolist() == [[1, 0], [0, 1]]


def test_zero_one_needs_a_right_answer():
    assert losses.zero_one(["a", "b"], ["a", "pass"]).to_numpy().tolist() == [[0, 1], [1, 1]]
    with pytest.raises(ValueError, match="'ill', 'well'.*'treat', 'wait'"):
        losses.zero_one(["ill", "well"], ["treat", "wait"])


@pytest.mark.parametrize("dtype", [None, str])
def test_the_csv_recipe(dtype):
    def read(text):
        return pd.read_csv(io.StringIO(text), index_col=0, dtype=dtype)

    problem = fdt.Problem(read(",0.3,0.7\n0.3,0,1\n0.7,1,0"), read(",0,1\n0.7,.3,.7\n0.3,.7,.3"))
    for prior in {"0.3": 0.5, "0.7": 0.5}, {0.3: 0.5, 0.7: 0.5}:
        best = fdt.bayes(problem, prior)
        assert float(best.value) == pytest.approx(0.3)
        assert best.rule.act(1) == "0.7"


def test_one_label_written_twice_is_refused():
    with pytest.raises(ValueError, match="more than once"):
        fdt.Problem([[0], [1]], states=[0, 1]).prior({0: 0.5, "0": 0.5})


def test_simulation_draws_may_repeat():
    draws = np.random.default_rng(0).poisson(4, 200)
    stock = fdt.Problem(losses.pinball(draws, range(12), tau=0.8))
    assert fdt.bayes(stock, "uniform").rule.actions == (np.sort(draws)[159],)
    rates = draws / 20
    problem = fdt.Problem(losses.squared(rates), families.binomial(5, rates))
    values, counts = np.unique(rates, return_counts=True)
    pooled = fdt.Problem(losses.squared(values), families.binomial(5, values))
    assert (
        fdt.bayes(problem, "uniform").rule.actions == fdt.bayes(pooled, counts / 200).rule.actions
    )
    with pytest.raises(ValueError, match="more than one"):
        fdt.Problem(losses.squared(rates[::-1]), families.binomial(5, rates))


def test_a_measurement_finds_its_bin():
    bins = families.normal([-1, 1], [-2, 0, 2])
    rule = fdt.bayes(fdt.Problem(losses.zero_one([-1, 1]), bins), "uniform").rule
    assert rule.act(-1.75) == rule.act((-2, 0)) == rule.act(0) == -1
    assert rule.act(np.array([[-9, 1e-9, 7]])).tolist() == [[-1, 1, 1]]
    assert rule.act(pd.Series([-0.1, 0.1])).tolist() == [-1, 1]
    with pytest.raises(ValueError, match="unknown observation nan"):
        rule.act(np.nan)


def test_a_large_count_finds_the_pooled_tail():
    counts, bins = families.poisson([1, 3], upto=4), families.normal([1, 3], [2])
    problem = fdt.Problem(losses.zero_one([1, 3]), counts.combine(bins))
    assert fdt.bayes(problem, "uniform").rule.act([(70, 0.3), (0, 0.3)]).tolist() == [3, 1]
    policy = fdt.sequential(problem, "uniform", cost=0.01, horizon=1).policy
    assert policy.run([(70, 2.5)]).action == 3
    for law, seen in (counts, 4.5), (counts, -1), (families.poisson([1, 3], 4, truncate=True), 5):
        with pytest.raises(ValueError, match="unknown observation"):
            fdt.Problem([[0, 1], [1, 0]], law).rule([0] * 5).act(seen)


def test_several_parts_give_flat_tuples():
    arm = families.binomial(5, [0.2, 0.8])
    arms = arm.cross(arm, arm)
    assert arms.matrix == pytest.approx(np.kron(arm.matrix, np.kron(arm.matrix, arm.matrix)))
    trial = fdt.Problem.from_payoffs(arms.states, arms, actions=list("abc"))
    assert fdt.bayes(trial, "uniform").rule.act([[3, 4, 5], [4, 1, 0]]).tolist() == ["c", "a"]
    thrice = arm.combine(arm, arm)
    assert thrice.observations[1] == (0, 0, 1) and fdt.sufficiency(thrice, sum)
    with pytest.raises(ValueError, match=r"a.cross\(b, c\)"):
        fdt.Problem.from_payoffs(arm.cross(arm).cross(arm).states)


class TestImpossibleObservations:
    table = stats.binom.pmf(np.arange(2001), 2000, [[0.02], [0.03]])
    problem = fdt.Problem([[0, 1], [1, 0]], table, actions=["accept", "reject"])

    @pytest.mark.parametrize(
        "solve",
        [
            lambda p: fdt.most_powerful_test(p.experiment, 0, 1, 0.05),
            lambda p: fdt.bayes(p, "uniform"),
            lambda p: fdt.restricted_bayes(p, "uniform", 0.09),
            fdt.minimax,
        ],
    )
    def test_an_optimiser_does_not_decide_there(self, solve):
        result = solve(self.problem)
        rule = result.rule
        assert rule.impossible == tuple(np.flatnonzero(~self.table.any(axis=0)))
        assert "impossible" in str(result) and "impossible" in rule._repr_html_()
        assert rule.act(100) == "reject"
        with pytest.raises(ValueError, match="observation 700.*impossible"):
            rule.act([100, 700])
        assert rule.otherwise("reject").act(700) == "reject"
        frame = rule.to_frame()
        assert frame.loc[700].isna().all()
        assert self.problem.risk(frame) == pytest.approx(self.problem.risk(rule))

    def test_a_users_rule_keeps_its_decision(self):
        assert self.problem.rule(lambda x: "reject").act(700) == "reject"

    def test_the_rule_is_not_judged_where_it_has_no_decision(self):
        fitted = fdt.bayes(fdt.Problem([[0, 1], [1, 0]], [[1, 0, 0], [0, 1, 0]]), "uniform").rule
        for exact in True, False:
            later = fdt.Problem([[0, 1], [1, 0]], [[1, 0, 0], [0, 0.5, 0.5]], exact=exact)
            with pytest.raises(ValueError, match="no decision at observation 2"):
                later.risk(fitted)
            assert later.risk(fitted.otherwise(1)).tolist() == [0, 0]
