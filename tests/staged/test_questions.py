"""The questions on problems in stages, against a list of every policy."""

from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt

from policies import checked_risk, listed, random_policy, small_problems
from problems import tied_prior, wild_tables

COIN = [[0, 20], [20, 0]], [["2/3", "1/3"], ["1/3", "2/3"]]
RATES = [[0, 50], [100, 0]], [["0.7", "0.3"], ["0.4", "0.6"]]


def assert_same(found, truth, problem):
    found, truth = np.ravel(found), np.ravel(truth)
    if problem.exact:
        assert found.tolist() == truth.tolist()
        assert all(isinstance(number, Fraction) for number in found)
    else:
        assert found == pytest.approx(truth.astype(float), rel=1e-10, abs=1e-11)


def assert_admissible(problem, policy, witness, risk):
    assert (witness > 0).all()
    tolerance = 0 if problem.exact else 1e-11
    assert_same(risk, checked_risk(problem, policy, witness, tolerance), problem)


def test_the_minimax_values_of_two_coins():
    coin = fdt.SequentialProblem(fdt.Problem(*COIN), cost=1, horizon=3)
    assert fdt.minimax(coin).value == Fraction(206, 27)
    for exact in True, False:
        rates = fdt.SequentialProblem(fdt.Problem(*RATES, exact=exact), cost=1, horizon=30)
        best = fdt.minimax(rates)
        assert float(best.value) == pytest.approx(16.573725, abs=5e-7)
        assert_same(best.lower, fdt.bayes(rates, best.prior).value, rates)
        assert_same(rates.risk(best.policy), [best.lower] * 2, rates)
        assert not best.policy.is_deterministic


@pytest.mark.parametrize("seed", range(60))
def test_bayes(seed):
    problems = small_problems(seed)
    whole = listed(problems[0])
    prior = tied_prior(np.random.default_rng(seed), len(whole.states))
    truth = fdt.bayes(whole, prior)
    for problem in problems:
        best = fdt.bayes(problem, prior)
        assert_same(best.value, truth.value, problem)
        assert_same(best.risk, checked_risk(problem, best.policy, best.prior, 1e-11), problem)
        assert_same(in_order(best.face.vertices), in_order(truth.face.vertices), problem)
        assert best.policy in best.face
        assert fdt.admissibility(problem, best.policy)


@pytest.mark.parametrize("seed", range(60))
def test_minimax(seed):
    problems = small_problems(seed, states=4)
    whole = listed(problems[0])
    rng = np.random.default_rng(seed)
    members = [tied_prior(rng, len(whole.states)) for _ in range(2)]
    sets = None, fdt.priors.hull(members), fdt.priors.contamination(members[0], "1/4")
    for priors in sets:
        truth = fdt.minimax(whole, priors=priors).value
        for problem in problems:
            best = fdt.minimax(problem, priors=priors)
            assert_same([best.value, best.lower], [truth, truth], problem)
            assert_same(fdt.bayes(problem, best.prior).value, truth, problem)
            assert_admissible(problem, best.policy, best.witness, best.risk)


@pytest.mark.parametrize("seed", range(60))
def test_restricted_bayes(seed):
    problems = small_problems(seed, states=4)
    whole = listed(problems[0])
    prior = tied_prior(np.random.default_rng(seed), len(whole.states))
    value = fdt.minimax(whole).value
    for cap in value, value + Fraction(1, 3):
        truth = fdt.restricted_bayes(whole, prior, cap).value
        for problem in problems:
            best = fdt.restricted_bayes(problem, prior, cap)
            assert_same(best.value, truth, problem)
            assert best.risk.max() <= cap + (0 if problem.exact else 1e-11)
            assert_admissible(problem, best.policy, best.witness, best.risk)
            checked_risk(problem, best.policy, problem.prior(prior) + best.multipliers, 1e-11)
    for problem in problems:
        with pytest.raises(fdt.InfeasibleCaps, match="no policy meets the caps") as error:
            fdt.restricted_bayes(problem, prior, value - Fraction(1, 100))
        assert fdt.bayes(problem, error.value.prior).value > value - Fraction(1, 100)


@pytest.mark.parametrize("seed", range(60))
def test_admissibility(seed):
    problems = small_problems(seed, states=4)
    whole = listed(problems[0])
    spec = random_policy(problems[0], seed)
    risk = checked_risk(problems[0], problems[0].policy(spec))
    is_admissible = fdt.restricted_bayes(whole, "uniform", risk).risk.tolist() == risk.tolist()
    for problem in problems:
        assert_same(problem.risk(spec), risk, problem)
        verdict = fdt.admissibility(problem, spec)
        assert verdict.admissible == is_admissible
        if not verdict:
            gain = problem.risk(spec) - problem.risk(verdict.dominated_by)
            assert gain.min() >= (0 if problem.exact else -1e-11) and gain.max() > 1e-9
            verdict = fdt.admissibility(problem, verdict.dominated_by)
        assert_admissible(problem, verdict.policy, verdict.witness, problem.risk(verdict.policy))


def in_order(points):
    return sorted(np.asarray(points).tolist(), key=lambda row: [round(float(v), 9) for v in row])


@pytest.mark.parametrize("states", [2, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("seed", range(12))
def test_the_risk_set_and_its_frontier(seed, states):
    problems = small_problems(seed, states)
    whole = listed(problems[0])
    solid, lower = fdt.risk_set(whole), fdt.frontier(whole)
    for problem in problems:
        found, frontier = fdt.risk_set(problem), fdt.frontier(problem)
        assert_same(in_order(found.vertices), in_order(solid.vertices), problem)
        assert_same(in_order(frontier.vertices), in_order(lower.vertices), problem)
        assert (found.dimension, len(found.facets)) == (solid.dimension, len(solid.facets))
        for facet in found.facets:
            assert_same((found.vertices @ facet.normal).max(), facet.offset, problem)
        assert len(frontier.faces) == len(lower.faces)
        for face in frontier.faces[:1]:
            assert any(
                in_order(face.vertices.astype(float).round(9))
                == in_order(other.vertices.astype(float).round(9))
                for other in lower.faces
            )
        for risk, policy in zip(frontier.vertices, frontier.vertex_rules):
            assert_same(checked_risk(problem, policy), risk, problem)
        centre = found.vertices.mean(axis=0)
        assert_same(problem.risk(found.rule_at(centre)), centre, problem)
        assert centre + 100 not in found
    exact = fdt.frontier(problems[0])
    for vertex, risk in enumerate(exact.vertices.tolist()):
        same = lower.vertices.tolist().index(risk)
        assert in_order(exact.region(vertex)) == in_order(lower.region(same))


def test_the_worst_risk_of_a_policy():
    problem = fdt.SequentialProblem(fdt.Problem(*RATES), cost=1, horizon=1)
    worst = fdt.worst_risk(problem, {1: (0, 1)})
    assert (worst.value, worst.state) == (41, 1)
    assert fdt.worst_risk(problem, {1: (0, 1)}, over=0).value == 16
    assert fdt.worst_risk(problem, {1: (0, 1)}, against=lambda counts: 0).value == 16


def is_bayes_everywhere(problem, policy, prior):
    """Backward induction on the posterior of two states, with no care for speed."""
    likelihood = problem.experiments[None].matrix
    value = None
    for n in range(problem.horizon, -1, -1):
        logs = np.log(prior) + policy.stage(n)[0] @ np.log(likelihood).T
        posterior = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        draw = np.full(n + 1, np.inf)
        if value is not None:
            tails, heads = (posterior @ likelihood).T
            draw = problem.costs[n, 0] + tails * value[:-1] + heads * value[1:]
        risks = np.column_stack([posterior @ problem.loss, draw])
        value = risks.min(axis=1)
        if ((policy.probabilities(n) > 0) & (risks > value[:, None] * (1 + 1e-9))).any():
            return False
    return True


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_a_long_float_policy_is_right_at_every_node(seed):
    rng = np.random.default_rng(seed)
    rates = np.sort(rng.uniform(0.1, 0.9, 2))
    base = fdt.Problem([[0, 50], [rng.uniform(20, 200), 0]], np.c_[1 - rates, rates])
    problem = fdt.SequentialProblem(base, cost=10 ** rng.uniform(-4, 0), horizon=80)
    best = fdt.minimax(problem)
    assert best.value == pytest.approx(fdt.bayes(problem, best.prior).value, rel=1e-10)
    assert is_bayes_everywhere(problem, best.policy, best.witness)
    assert fdt.admissibility(problem, lambda counts: best.policy.at(counts).probabilities)
    capped = fdt.restricted_bayes(problem, [0.99, 0.01], best.value * 1.001)
    assert capped.risk.max() <= best.value * 1.001 * (1 + 1e-10)
    assert is_bayes_everywhere(problem, capped.policy, capped.witness)


@pytest.mark.parametrize("seed", range(40))
def test_floats_give_the_exact_value_at_wild_scales(seed):
    exact, rounded = (
        fdt.SequentialProblem(fdt.Problem(*wild_tables(seed), exact=kind), cost="0.01", horizon=2)
        for kind in (True, False)
    )
    truth = float(fdt.minimax(exact).value)
    try:
        assert fdt.minimax(rounded).value == pytest.approx(truth, rel=1e-7, abs=0)
    except fdt.SolverError:
        # The manual allows this only if a draw costs less than a tie of the losses.
        assert 1e-12 * rounded.loss.max() > 0.01


def test_one_wrong_move_at_an_improbable_node_is_dominated():
    problem = fdt.SequentialProblem(fdt.Problem(*RATES, exact=False), cost=0.01, looks=[70, 80])
    best = fdt.bayes(problem, "uniform").policy

    def wasteful(counts):
        return None if counts == (0, 70) else best.at(counts).action

    verdict = fdt.admissibility(problem, wasteful)
    assert not verdict
    assert verdict.dominated_by.at((0, 70)).stop
    waste = problem.risk_difference(wasteful, best)
    assert waste == pytest.approx([0.1 * 0.3**70, 0.1 * 0.6**70], rel=1e-12, abs=0)


@pytest.mark.parametrize(("unit", "shift"), [(1e-12, 0), (1e15, 0), (1, 2.0**30)])
def test_units_do_not_matter(unit, shift):
    def solved(unit, shift):
        problem = fdt.Problem(np.array(RATES[0], dtype=float) * unit + shift, RATES[1])
        return fdt.minimax(fdt.SequentialProblem(problem, cost=unit, horizon=20))

    plain, other = solved(1, 0), solved(unit, shift)
    assert other.prior == pytest.approx(plain.prior, rel=1e-10)
    assert other.sample_size == pytest.approx(plain.sample_size, rel=1e-10)


def test_free_draws_serve_a_state_with_no_weight():
    problem = fdt.Problem([[0, 1], [1, 0]], [[1, 0], ["1/2", "1/2"]])
    staged = fdt.SequentialProblem(problem, cost=0, horizon=3)
    assert fdt.bayes(staged, [1, 0]).risk.tolist() == [0, Fraction(1, 8)]
    assert fdt.sequential(problem, [1, 0], cost=0, horizon=3).risk.tolist() == [0, Fraction(1, 8)]


def test_out_of_time():
    problem = fdt.SequentialProblem(fdt.Problem(*RATES, exact=False), cost=1, looks=[5, 30])
    best = fdt.minimax(problem, time_limit=0)
    assert best.timed_out and not best.converged
    assert best.lower <= fdt.minimax(problem).value <= best.value
    assert problem.risk(best.policy) == pytest.approx(best.risk)
    with pytest.raises(TimeoutError):
        fdt.restricted_bayes(problem, "uniform", 30, time_limit=0)
    with pytest.raises(TimeoutError):
        fdt.admissibility(problem, best.policy, time_limit=0)


def test_what_has_no_method_says_what_to_do_instead():
    problem = fdt.SequentialProblem(fdt.Problem(*COIN), cost=1, horizon=3)
    with pytest.raises(ValueError, match="The net value of sampling"):
        fdt.value_of_information(problem, "uniform")
    with pytest.raises(ValueError, match="sequential_test finds deterministic"):
        fdt.minimax(problem, randomized=False)
    with pytest.raises(ValueError, match="no subject_to"):
        fdt.restricted_bayes(problem, "uniform", subject_to=fdt.constraints.monotone())
    with pytest.raises(ValueError, match=r"experiment.repeat\(n\)"):
        fdt.complete_class(problem)
    with pytest.raises(ValueError, match="more than max_vertices=2"):
        fdt.frontier(problem, max_vertices=2)
    with pytest.raises(ValueError, match="at most 3 states"):
        fdt.risk_set(fdt.SequentialProblem(fdt.Problem(np.eye(4)), cost=1, horizon=1))
