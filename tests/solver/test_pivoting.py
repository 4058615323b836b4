"""The smallest known inputs on which treating rounding as zero needs care."""

import numpy as np
import pytest

import finitedt as fdt
from finitedt.solver.errors import Infeasible, Unbounded
from finitedt.solver.linear import minimize
from finitedt.solver.program import Program, Region
from finitedt.solver.rows import Risks
from finitedt.solver.solve import solve

import oracle
from certificates import check_minimax, check_witness, exactly
from problems import both_kinds, light_tables, random_rule, tied_prior, tied_tables, wild_tables


def test_an_unused_action_with_a_huge_loss_blurs_nothing():
    problem = fdt.Problem([[0, 0.3, 3e13], [0.3, 0.2, 0], [0.1, 0, 0.3]])
    assert fdt.minimax(problem).rule.matrix[0] == pytest.approx([0.25, 0.75, 0], rel=1e-14, abs=0)


def test_a_light_state_decides_between_observations_that_tie():
    likelihood = [[1, 1e-114, 1e-146], [0.6, 0.2, 0.2], [0, 0.5, 0.5]]
    for order in [0, 1, 2], [0, 2, 1]:
        problem = fdt.Problem([[0, 1e-13], [1, 0], [0, 1]], np.array(likelihood)[:, order])
        best = fdt.minimax(problem)
        check_minimax(problem, best)
        assert best.rule.matrix[order.index(1), 1] == 0


def test_probabilities_that_rounding_leaves_open_still_sum_to_one():
    kernel = fdt.Experiment(wild_tables(110, 6, 6)[1], exact=False).kernel
    side = np.array([0, 0, 1, 1, 1, 1.0])
    region = Region.between(0 * side).summing_to_one(side > 0)
    solution = solve(Program(Risks(np.c_[side, 1 - side], kernel, 0.999 * (1 - side)), region))
    assert solution.rule.sum(axis=1) == pytest.approx(1)


def test_caps_that_fail_only_by_rounding_are_met():
    exact = fdt.Problem(*wild_tables(29, 6, 5, 4))
    for seed in range(25, 30):
        caps = exact.risk(exact.rule(matrix=random_rule(np.random.default_rng(seed), exact)))
        rounded = fdt.Problem(exact.loss, exact.likelihood, exact=False)
        risk = fdt.restricted_bayes(rounded, [1 / len(caps)] * len(caps), caps).risk
        assert np.all(risk <= caps * (1 + 1e-11))


@pytest.mark.parametrize("seed", range(30))
def test_plain_programs_match_the_textbook_tableau(seed):
    rng = np.random.default_rng(seed)
    cost, bounds = (exactly(rng.integers(-2, 4, 3).tolist()) for _ in range(2))
    matrix = exactly(rng.integers(-2, 3, (3, 3)).tolist())
    try:
        x, duals = minimize(cost, matrix, bounds)
    except Infeasible:
        assert oracle.maximize([0] * 6, np.c_[matrix, np.eye(3)], bounds) is None
    except Unbounded:
        assert oracle.maximize([0] * 6, np.c_[-matrix.T, np.eye(3)], cost) is None
    else:
        assert min(*x, *duals, *(bounds - matrix @ x), *(cost + duals @ matrix)) >= 0
        assert cost @ x == -duals @ bounds


@pytest.mark.parametrize("seed", [857, 3869])
def test_a_swap_that_pivoting_would_undo_stands(seed):
    problem = fdt.Problem(*light_tables(seed, 6, 5, 4), exact=False)
    best = fdt.minimax(problem)
    check_minimax(problem, best)
    assert fdt.admissibility(problem, best.rule)


def test_a_bound_that_was_flushed_away_still_binds():
    exact, rounded = both_kinds(*wild_tables(3395, 6, 5, 4))
    rng = np.random.default_rng(3395)
    prior = tied_prior(rng, len(exact.states))
    caps = exact.risk(exact.rule(matrix=random_rule(rng, exact)))
    assert np.all(fdt.restricted_bayes(rounded, prior, caps).risk <= caps * (1 + 1e-11))


def test_a_program_that_overflows_for_highs_is_pivoted_from_the_start():
    problem = fdt.Problem(*wild_tables(10148, 6, 5, 4), exact=False)
    check_minimax(problem, fdt.minimax(problem))


def test_a_tie_in_the_last_improvement_does_not_reopen_the_gap():
    exact, rounded = both_kinds(*light_tables(2498, 6, 5, 4))
    best = fdt.minimax(rounded)
    assert best.value == best.lower == float(fdt.minimax(exact).value)
    assert fdt.admissibility(rounded, best.rule)


def test_a_rule_always_meets_its_own_caps():
    matrix = [[0, 0, 1, 0], [0, "1/2", "1/2", 0], ["1/4"] * 4, ["1/2", 0, 0, "1/2"]]
    for problem in both_kinds(*tied_tables(30713, 6, 5, 4)):
        verdict = fdt.admissibility(problem, problem.rule(matrix=matrix))
        check_witness(problem, verdict.rule, verdict.witness)


def test_actions_given_up_at_one_observation_each_count_among_the_terms():
    problem = fdt.Problem(*tied_tables(2326, 6, 5, 4), exact=False)
    rule = [{0: 0.5, 2: 0.5}, {0: 1 / 3, 1: 1 / 3, 3: 1 / 3}, 0, 2, 0]
    better = fdt.admissibility(problem, rule).dominated_by
    assert not better.exact
    assert better.matrix[better.matrix > 0].min() > 1e-9


def test_a_small_test_with_many_states_is_admissible_in_its_light_ones():
    likelihood = light_tables(640, 60, 4, 2)[1]
    test = fdt.most_powerful_test(fdt.Experiment(likelihood, exact=False), range(57), [57, 58], 0.5)
    problem = fdt.Problem([[0, 1]] * 57 + [[1, 0]] * 2, likelihood, exact=False)
    assert fdt.admissibility(problem, problem.rule(matrix=test.rule.matrix))
