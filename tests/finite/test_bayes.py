import math
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest

import finitedt as fdt

import oracle
from certificates import check_bayes, exactly
from problems import both_kinds, tied_prior, tied_tables, wild_tables


@pytest.mark.parametrize("seed", range(60))
def test_faces_match_brute_force(seed):
    loss, likelihood = tied_tables(seed)
    prior, risks = (
        tied_prior(np.random.default_rng(seed), len(loss)),
        oracle.risks(loss, likelihood),
    )
    value = min(oracle.dot(prior, risk) for risk in risks.values())
    optimal = {rule for rule, risk in risks.items() if oracle.dot(prior, risk) == value}
    points = {risks[rule] for rule in optimal}
    corners = sorted(p for p in points if not oracle.in_hull(points - {p}, p))
    spans = np.array(corners, dtype=float) - np.array(corners[0], dtype=float)
    for problem in both_kinds(loss, likelihood):
        best = fdt.bayes(problem, prior)
        assert best.value == (value if problem.exact else pytest.approx(value))
        assert {rule.actions for rule in best.face.deterministic_rules()} == optimal
        assert {r.actions for r in problem.deterministic_rules() if r in best.face} == optimal
        assert best.face.count == len(optimal)
        assert best.face.dimension == np.linalg.matrix_rank(spans, tol=1e-9)
        found = sorted(best.face.vertices.astype(float).round(10).tolist())
        assert found == pytest.approx(np.array(corners, dtype=float))
        assert oracle.is_admissible(risks.values(), risks[best.rule.actions])
        assert fdt.admissibility(problem, best.rule)


@pytest.mark.parametrize("seed", range(10))
def test_faces_match_the_cvxpy_model(seed):
    problem = fdt.Problem(*tied_tables(seed), exact=False)
    best = fdt.bayes(problem, tied_prior(np.random.default_rng(seed), len(problem.states)))
    model = fdt.cvxpy_model(problem)
    value = cp.Problem(cp.Minimize(best.prior @ model.risk), model.constraints).solve(cp.HIGHS)
    assert value == pytest.approx(best.value)
    on_face = [*model.constraints, best.prior @ model.risk <= value + 1e-9]
    for x, a in np.ndindex(model.rule.shape):
        most = cp.Problem(cp.Maximize(model.rule[x, a]), on_face).solve(cp.HIGHS)
        assert (most > 0.5) == (a in best.face.tied_actions[x])


@pytest.mark.parametrize("seed", range(40))
def test_wild_scales(seed):
    problem = fdt.Problem(*wild_tables(seed), exact=False)
    best = fdt.bayes(problem, tied_prior(np.random.default_rng(seed), len(problem.states)))
    check_bayes(problem, best.rule, best.prior)
    assert fdt.admissibility(problem, best.rule)


def test_a_joint_probability_below_the_floats_still_counts():
    problem = fdt.Problem([[0, 0], [1e-30, 0], [0, 2e-30]], [[1, 0], [1, 3e-300], [1, 1e-300]])
    assert fdt.bayes(problem, [1, 1e-100, 1e-100]).face.tied_actions == ((0,), (1,))


@pytest.mark.parametrize("seed", range(60))
def test_infinite_losses(seed):
    rng = np.random.default_rng(seed)
    loss, likelihood = tied_tables(seed)
    loss = [[math.inf if rng.random() < 0.3 else v for v in row[1:]] + row[:1] for row in loss]
    loss, prior = [rng.permutation(row).tolist() for row in loss], tied_prior(rng, len(loss))
    for problem in both_kinds(loss, likelihood):
        best, rules = fdt.bayes(problem, prior), list(problem.deterministic_rules())
        assert best.value == pytest.approx(min(problem.bayes_risk(rule, prior) for rule in rules))
        if problem.exact and best.value < math.inf:
            assert not any(oracle.dominates(problem.risk(rule), best.risk) for rule in rules)


@pytest.mark.parametrize("seed", range(60))
def test_an_infinite_bayes_risk_leaves_the_other_states_their_bayes_rule(seed):
    loss, likelihood = tied_tables(seed)
    prior = tied_prior(np.random.default_rng(seed), len(loss))
    actions, observations = len(loss[0]), len(likelihood[0])
    # Two more states give only a new observation, where each action ruins one of them.
    ruined = [[math.inf] * actions + [0], [0] * actions + [math.inf]]
    problem = fdt.Problem(
        [[*row, 100] for row in loss] + ruined,
        [[p / 2 for p in row] + [Fraction(1, 2)] for row in exactly(likelihood)]
        + [[0] * observations + [1]] * 2,
    )
    best = fdt.bayes(problem, [p / 2 for p in prior] + [Fraction(1, 8), Fraction(3, 8)])
    assert best.value == math.inf
    assert best.risk[-1] == 0
    before = problem.bayes_risk(best.rule, [*prior, 0, 0])
    assert before == fdt.bayes(problem, [*prior, 0, 0]).value


def test_a_least_posterior_loss_is_taken_even_for_a_state_whose_risk_is_infinite():
    # No rule has both: the second observation cannot change the first state's infinite risk.
    loss = [[math.inf, 0, 1], [0, math.inf, math.inf], [1, 1, 0]]
    problem = fdt.Problem(loss, [["1/2", "1/2"], [1, 0], [0, 1]])
    best = fdt.bayes(problem, ["3/7", "1/2", "1/14"])
    assert best.rule.indices.tolist() == [0, 1]
    assert best.risk.tolist() == [math.inf, 0, 1]
    assert problem.risk([0, 2]).tolist() == [math.inf, 0, 0]


def test_two_actions_that_tie_with_a_third_are_compared_with_each_other():
    problem = fdt.Problem([[0, -1e-21, 0], [0, 1e-20, 1], [0, 0, -1]])
    assert fdt.bayes(problem, [1 / 3] * 3).face.tied_actions == ((0, 2),)
