from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt
from finitedt.finite.attain import rule_at

import oracle
from certificates import check_dominates, check_witness
from problems import both_kinds, light_tables, random_rule, tied_tables, wild_tables


def checked(problem, rule):
    verdict = fdt.admissibility(problem, rule)
    if verdict:
        assert verdict.dominated_by is None
        check_witness(problem, verdict.rule, verdict.witness)
    else:
        assert verdict.witness is None
        check_dominates(problem, verdict.dominated_by, verdict.rule)
        assert fdt.admissibility(problem, verdict.dominated_by)
    return verdict.admissible


def binomial_test(n, p):
    return fdt.Problem(fdt.losses.zero_one(p), fdt.families.binomial(n, p))


@pytest.mark.parametrize("seed", range(80))
def test_verdicts_match_brute_force(seed):
    loss, likelihood = tied_tables(seed)
    exact, rounded = both_kinds(loss, likelihood)
    matrix = random_rule(np.random.default_rng(seed), exact)
    risk = exact.risk(exact.rule(matrix=matrix))
    expected = oracle.is_admissible(oracle.risks(loss, likelihood).values(), risk)
    moved = fdt.Problem(30 * np.array(loss) + 10**9, likelihood, exact=False)
    scaled = [fdt.Problem(rounded.loss * unit, rounded.likelihood) for unit in (1e-12, 1e15)]
    for problem in exact, rounded, moved, *scaled:
        assert checked(problem, problem.rule(matrix=matrix)) == expected


@pytest.mark.parametrize("seed", [*range(40), 62, 203, 206])
def test_wild_scales_never_hide_a_domination(seed):
    exact, rounded = both_kinds(*wild_tables(seed))
    matrix = random_rule(np.random.default_rng(seed), exact)
    verdict = fdt.admissibility(rounded, rounded.rule(matrix=matrix))
    if verdict:
        check_witness(rounded, verdict.rule, verdict.witness)
        assert checked(exact, exact.rule(matrix=matrix))
    else:
        check_dominates(rounded, verdict.dominated_by, verdict.rule)
        assert fdt.admissibility(rounded, verdict.dominated_by)


@pytest.mark.parametrize("seed", [*range(20), 215, 236])
def test_light_states_decide_between_twin_observations(seed):
    exact, rounded = both_kinds(*light_tables(seed, 4, 2, 3))
    matrix = fdt.minimax(exact).rule.matrix.copy()
    matrix[0] = matrix[-3] = (matrix[0] + 3 * matrix[-3]) / 4
    verdict = fdt.admissibility(rounded, rounded.rule(matrix=matrix))
    assert verdict.admissible == checked(exact, exact.rule(matrix=matrix))
    assert verdict or fdt.admissibility(rounded, verdict.dominated_by)


@pytest.mark.slow
def test_every_threshold_test_is_admissible():
    problem = binomial_test(100, [0.4, 0.6])
    for threshold in range(102):
        assert checked(problem, [0.4] * threshold + [0.6] * (101 - threshold))


def test_one_wrong_action_at_an_improbable_observation_is_not():
    assert not checked(binomial_test(100, [0.4, 0.6]), [0.6] + [0.4] * 49 + [0.6] * 51)


def test_a_dominating_rule_that_floats_cannot_hold_is_given_in_fractions():
    problem = binomial_test(100, [0.4, 0.6])
    matrix = fdt.minimax(problem).rule.matrix.copy()
    matrix[0] = 0, 1
    verdict = fdt.admissibility(problem, problem.rule(matrix=matrix))
    assert "-6.53319e-23" in repr(verdict)  # 0.6 ** 100
    assert 0 < abs(verdict.dominated_by.matrix[50, 0] - Fraction(matrix[50, 0])) < 1e-18
    check_dominates(problem, verdict.dominated_by, verdict.rule)
    assert fdt.admissibility(problem, verdict.dominated_by)


def test_a_probability_under_the_least_float_stays_positive_when_it_is_rounded():
    tiny = Fraction(1, 10**400)
    exact, rounded = both_kinds([[0, 1], [1, 0]])
    assert rounded.rule(exact.rule(matrix=[[tiny, 1 - tiny]])).matrix.tolist() == [[5e-324, 1]]


@pytest.mark.parametrize("tables", [wild_tables(3930, 4, 3, 3), light_tables(215, 6, 5, 4)])
def test_the_minimax_rule_is_accepted_when_its_witness_spans_thirty_orders(tables):
    problem = fdt.Problem(*tables, exact=False)
    assert checked(problem, fdt.minimax(problem).rule)


@pytest.mark.parametrize("seed", [371, 884, 3530, 21215])
def test_a_dominating_rule_is_improved_until_it_is_accepted(seed):
    exact, rounded = both_kinds(*light_tables(seed, 6, 5, 4))
    rule = rounded.rule(matrix=random_rule(np.random.default_rng(seed), exact))
    better = fdt.admissibility(rounded, rule).dominated_by
    check_dominates(rounded, better, rule)
    assert fdt.admissibility(rounded, better)


def test_a_minute_move_that_pays_for_a_clear_gain_overrides_a_witness():
    exact, rounded = both_kinds(*light_tables(4017, 4, 3, 3))
    matrix = random_rule(np.random.default_rng(4017), exact)
    for problem in exact, rounded:
        assert not checked(problem, problem.rule(matrix=matrix))


def test_a_tie_in_heavy_states_does_not_hide_a_light_one():
    likelihood = [[0.1 + 0.2, 0.3, 0.4], [0.3, 0.3, 0.4], [1e-40, 2e-40, 1]]
    problem = fdt.Problem([[0, 1], [1, 0], [0, 1]], likelihood)
    assert not checked(problem, [0, 1, 0])
    assert checked(problem, [1, 0, 0])


def test_a_witness_that_would_underflow_is_given_in_fractions():
    problem = fdt.Problem([[0, 1e-20], [1e20, 0]], [[1e-300, 1], [0.5, 0.5]])
    verdict = fdt.admissibility(problem, [0, 0])
    assert isinstance(verdict.witness[1], Fraction)
    check_witness(problem, verdict.rule, verdict.witness)


def test_infinite_losses_are_refused_by_name():
    with pytest.raises(ValueError, match="admissibility needs finite losses.*action 1"):
        fdt.admissibility(fdt.Problem([[0, np.inf]]), [0])


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 226, 438, 447, 788])
def test_a_rule_is_found_for_any_risk_at_wild_scales(seed):
    problem = fdt.Problem(*wild_tables(seed), exact=False)
    risk = problem.risk(problem.rule(matrix=random_rule(np.random.default_rng(seed), problem)))
    assert problem.risk(rule_at(problem, risk)) == pytest.approx(risk, rel=1e-10, abs=0)
