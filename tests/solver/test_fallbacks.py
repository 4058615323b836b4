"""A stored problem for each branch that ordinary problems do not reach."""

import logging
from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt
from finitedt.solver import solve as solving
from finitedt.solver.certificate import check
from finitedt.solver.exact.simplex import Simplex
from finitedt.solver.exact.start import Start
from finitedt.solver.floating import highs
from finitedt.solver.integer import highs as integer
from finitedt.solver.integer import search
from finitedt.solver.program import Program, Region
from finitedt.solver.rows import Risks
from finitedt.solver.watch import Watch

import workloads
import zoo
from certificates import check_dominates, check_minimax, check_witness, exactly
from problems import both_kinds, light_tables, random_rule


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "finitedt")
    return caplog


@pytest.fixture
def by_highs(monkeypatch):
    monkeypatch.setattr(search, "QUICK_NODES", 1)


def test_caps_that_are_a_rules_own_rounded_risks_are_met(monkeypatch):
    loosened, original = [], Program.loosened
    monkeypatch.setattr(Program, "loosened", lambda self: loosened.append(self) or original(self))
    likelihood = [
        [4e-40, 3e-40, 3e-40, 3e-40, 1],
        [1 / 5, 0, 3 / 5, 0, 1 / 5],
        [7 / 40, 7 / 120, 21 / 40, 1 / 120, 7 / 30],
    ]
    problem = fdt.Problem([[1.0, 3, 2], [3, 3, 0], [2, 1, 0]], likelihood)
    caps = fdt.bayes(problem, [0.37, 0.27, 0.36]).risk
    best = fdt.minimax(problem, subject_to=fdt.constraints.risk_at_most(problem, caps))
    assert best.risk == pytest.approx(caps, rel=1e-10)
    assert loosened


def test_a_domination_that_only_fractions_hold():
    likelihood = [[3e-40, 1e-40, 4e-40, 3e-40, 3e-40, 1], [2e-40, 2e-40, 2e-40, 4e-40, 2e-40, 1]]
    problem = fdt.Problem([[0.2, 0.3], [0.3, 0.1]], likelihood)
    matrix = [[2 / 3, 1 / 3], [1, 0], [1, 0], [1 / 2, 1 / 2], [1, 0], [2 / 3, 1 / 3]]
    verdict = fdt.admissibility(problem, problem.rule(matrix=matrix))
    check_dominates(problem, verdict.dominated_by, verdict.rule)
    assert verdict.dominated_by.exact


def test_a_start_that_is_singular_beyond_floats_is_dropped(log):
    first, third = exactly([1 / 3, 1 / 7, 1 / 11]), exactly([1 / 5, -1 / 3, 1 / 2])
    loss = np.c_[0 * first, first, first + third * Fraction(1, 10**8), third] + np.c_[[1, 1, 1]]
    problem, none = fdt.Problem(loss), np.zeros(0, int)
    program = Program(Risks.of(problem.loss, problem.experiment.kernel), Region.priors(3, loss))
    start = Start(np.zeros(1, int), np.arange(2, 5), np.arange(3), none, none, np.zeros(3, bool))
    simplex = Simplex(program, program.in_floats(), start, Watch("Pivoting"))
    with pytest.raises(ZeroDivisionError):
        simplex.basis.values()
    assert check(program, simplex.candidate(simplex.run()), 0)
    assert "the basis is singular" in log.text


def test_pivoting_on_a_large_float_problem_has_a_deadline(monkeypatch, log):
    monkeypatch.setattr(solving, "MAX_PIVOTING_SECONDS", 0)
    coins = fdt.Problem(1 - np.eye(2), fdt.families.binomial(5001, [0.3, 0.7]))
    choice = 1 * (np.arange(5002) > 2500)
    choice[4900] = 0
    with pytest.raises(fdt.SolverError, match="floats could not prove"):
        fdt.admissibility(coins, coins.rule(indices=choice))
    assert "pivoting has had its time" in log.text


def test_pivoting_goes_on_when_what_it_took_for_zero_does_not_add_up(log):
    problem = fdt.Problem(*zoo.interval(6, 11, 11, 5))
    best = fdt.minimax(problem)
    check_minimax(problem, best)
    assert fdt.admissibility(problem, best.rule)
    assert "no tolerance, because its proof does not hold up" in log.text


def test_smoothing_may_stall_before_it_is_cold(log):
    family = zoo.arms(3, 7, 3)
    best = fdt.minimax(fdt.Problem(*family))
    assert best.value == pytest.approx(workloads.minimax_by_scipy(*family, "highs-ds"), rel=1e-6)
    assert "smoothing stalled" in log.text


def test_smoothing_may_meet_a_singular_hessian(log):
    problem, z = fdt.Problem(*zoo.banded(77, 1, "window")), np.linspace(0, 1, 77)
    best = fdt.minimax(problem, priors=fdt.priors.linear([z, -(z**2)], [0.4, -0.1]))
    assert best.value == 0 == best.lower
    assert "singular Hessian" in log.text


def test_a_witness_is_withdrawn_when_floats_cannot_follow_a_domination(monkeypatch, log):
    monkeypatch.setattr(solving, "is_small", lambda program: False)
    exact, rounded = both_kinds(*light_tables(3530, 6, 5, 4))
    rule = rounded.rule(matrix=random_rule(np.random.default_rng(3530), exact))
    better = fdt.admissibility(rounded, rule).dominated_by
    check_dominates(rounded, better, rule)
    assert fdt.admissibility(rounded, better)
    assert "the witness is withdrawn" in log.text


@pytest.mark.slow
def test_generation_gives_way_once_its_prices_drown_the_objective(log):
    verdict = zoo.judge(fdt, zoo.proportion(50, 101, "window"))
    check_dominates(verdict.problem, verdict.dominated_by, verdict.rule)
    assert "the weights had drowned the objective" in log.text


def test_pivoting_takes_over_if_highs_breaks_down(monkeypatch, log):
    monkeypatch.setattr(highs, "_run", lambda solver, is_quick: None)
    problem = fdt.Problem(*zoo.one_sided(30, 61, 0.2))
    monkeypatch.setattr(solving, "is_small", lambda program: False)
    check_minimax(problem, fdt.minimax(problem))
    verdict = fdt.admissibility(problem, [1] * 31)
    check_witness(problem, verdict.rule, verdict.witness)
    assert "because HiGHS broke down" in log.text


def test_too_many_states_to_start_with_weight(log):
    family = zoo.one_sided(3, 3001)
    best = fdt.minimax(fdt.Problem(*family))
    assert best.value == pytest.approx(workloads.minimax_by_scipy(*family, "highs-ds"), rel=1e-7)
    assert "too many rows have weight" in log.text


def test_a_narrow_box_of_priors_over_many_states(log):
    problem, upper = fdt.Problem(*zoo.proportion(30, 101)), np.full(101, 2 / 101)
    best = fdt.minimax(problem, priors=fdt.priors.box(0, upper))
    worst = np.sort(best.risk)[::-1] @ np.diff(upper.cumsum().clip(max=1), prepend=0)
    assert fdt.bayes(problem, best.prior).value == pytest.approx(worst, rel=1e-7)
    assert np.all(best.prior <= upper * (1 + 1e-12))
    assert "spread over the riskiest" in log.text


def test_a_constraint_that_highs_lets_pass_is_cut_off(by_highs, log, monkeypatch):
    # Versions of HiGHS differ in what they let pass, so it gets a tolerance at which all do.
    monkeypatch.setitem(integer._OPTIONS, "mip_feasibility_tolerance", 1e-6)
    problem, costs = fdt.Problem([[1.0, 0]], [[0.25] * 4]), np.outer([1, 1, 1, 1e6], [0, 1])
    under_two = fdt.constraints.linear(costs, 2 - 1e-8)
    assert fdt.minimax(problem, randomized=False, subject_to=under_two).value == 0.75
    assert "cutting it off" in log.text


def test_highs_finds_a_dominating_deterministic_rule(by_highs, log):
    loss = [[0, 0, 1, 1], [3, 3, 0, 1], [3, 0, 3, 0], [1, 3, 1, 1], [1, 2, 1, 3]]
    counts = [[1, 1, 2, 2, 2, 2, 3], [3, 2, 2, 1, 3, 1, 0], [0, 3, 2, 0, 0, 1, 0]]
    counts = np.array([*counts, [2, 3, 1, 3, 3, 3, 2], [2, 1, 1, 1, 0, 3, 0]])
    problem = fdt.Problem(np.divide(loss, 10), counts / counts.sum(axis=1, keepdims=True))
    best = fdt.minimax(problem, randomized=False)
    choices = np.indices([4] * 7).reshape(7, -1).T
    risks = np.einsum("sx,skx->ks", problem.likelihood, problem.loss[:, choices])
    assert best.value == pytest.approx(risks.max(axis=1).min())
    is_no_worse = (risks <= best.risk + 1e-12).all(axis=1)
    assert not (risks[is_no_worse] < best.risk - 1e-12).any()
    assert "asking HiGHS for a dominating rule" in log.text


def test_observations_that_highs_cannot_see_get_the_right_action(by_highs, log):
    rates = np.linspace(0.3, 0.7, 5)
    problem = fdt.Problem(1 - np.eye(5), zoo.binomial(200, rates))
    actions = fdt.minimax(problem, randomized=False).rule.indices
    assert not actions[:40].any() and np.all(actions[-40:] == 4)
    assert "asking HiGHS for the best" in log.text
