"""Each method, on a problem that needs it; and the blocks of rows, against a whole program."""

import logging
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

import finitedt as fdt
from finitedt.model.arithmetic.extended import Extended
from finitedt.model.kernels import Crossed, Dense
from finitedt.solver import solve as solving
from finitedt.solver.certificate import check
from finitedt.solver.errors import Infeasible
from finitedt.solver.floating import generation
from finitedt.solver.program import Candidate, Program, Region
from finitedt.solver.rows import Differences, Risks, SideConstraints, Stack

import workloads
import zoo
from certificates import check_in_floats, exactly, slack


@pytest.fixture
def floats_alone(monkeypatch):
    monkeypatch.setattr(solving, "_last_resort", lambda task: iter(()))


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "finitedt")
    return caplog


@pytest.mark.parametrize(
    "family",
    [
        zoo.banded(150, 4),
        zoo.confusion(200),
        zoo.channel(6, 0.1, "bits"),
        zoo.taxis(40, 3, "relative"),
        zoo.interval(10, 31, 11),
        zoo.banded(120, 12, "zero_one"),
        zoo.taxis(110, 2, "zero_one"),
    ],
)
def test_minimax_agrees_with_the_whole_program(family, floats_alone):
    problem = fdt.Problem(*family)
    best = fdt.minimax(problem)
    assert best.value == pytest.approx(workloads.minimax_by_scipy(*family, "highs-ds"), rel=1e-6)
    check_in_floats(problem, best.rule, best.witness)


def test_a_witness_may_span_any_range(floats_alone):
    # A trace of noise leaves no forcing rows, so the search must find every weight.
    loss, likelihood = zoo.banded(100, 3)
    verdict = zoo.judge(fdt, (loss, likelihood + 1e-200))
    assert verdict.witness.min() < 1e-12 * verdict.witness.max()
    check_in_floats(verdict.problem, verdict.rule, verdict.witness)


def test_a_threshold_far_in_the_tail_is_admissible(floats_alone):
    coins = fdt.Problem(1 - np.eye(2), fdt.families.binomial(6000, [0.3, 0.7]))
    low, high = fdt.admissibility(coins, coins.rule(indices=1 * (np.arange(6001) > 100))).witness
    odds = Fraction(7, 3)
    assert odds**5798 * Fraction(999, 1000) < high / low < odds**5800 * Fraction(1001, 1000)


def test_a_domination_among_wide_weights_is_followed_in_steps(floats_alone, log):
    verdict = zoo.judge(fdt, zoo.proportion(60, 201, "window"))
    assert "row_and_column_generation proved nothing" in log.text
    problem, change = verdict.problem, verdict.dominated_by.matrix - verdict.rule.matrix
    x, a = np.nonzero(change)
    gaps = problem.loss[:, a] - problem.loss[:, verdict.rule.matrix.argmax(axis=1)[x]]
    terms = problem.likelihood[:, x] * gaps * change[x, a]
    total, sizes = terms.sum(axis=1), abs(terms).sum(axis=1)
    assert np.all(total <= 1e-11 * sizes) and np.any(total < -1e-6 * sizes)
    assert fdt.admissibility(verdict.problem, verdict.dominated_by)


@pytest.mark.slow
def test_a_domination_that_floats_cannot_hold_is_pivoted(log):
    coins = fdt.Problem(1 - np.eye(2), fdt.families.binomial(5001, [0.3, 0.7]))
    choice = 1 * (np.arange(5002) > 2500)
    choice[4900] = 0
    better = fdt.admissibility(coins, coins.rule(indices=choice)).dominated_by
    assert "row_and_column_generation proved nothing" in log.text
    assert better.exact and better.matrix[4900, 1] == 1
    assert np.all(np.diff(better.matrix[:, 1]) >= 0)


@pytest.mark.parametrize(("n", "states", "upto"), [(40, 8, 20), (40, 15, 40)])
def test_le_cams_example_needs_the_simplex_method(n, states, upto, log):
    rates = np.arange(1.0, states + 1)
    pair = zoo.binomial(n, rates / n), zoo.poisson(rates, upto)
    gap = fdt.deficiency(*pair)
    assert "interior-point method proved nothing" in log.text
    assert abs(pair[0] @ gap.garbling - pair[1]).sum(axis=1).max() / 2 == pytest.approx(gap.value)
    first, second = ((law.T @ (gap.prior[:, None] * gap.loss)).min(axis=1).sum() for law in pair)
    assert first - second == pytest.approx(gap.value, abs=1e-9)


@pytest.mark.slow
def test_the_interior_point_method_takes_over_from_a_singular_basis(floats_alone, log):
    problem, z = fdt.Problem(*zoo.banded(437, 3)), np.linspace(0, 1, 437)
    best = fdt.minimax(problem, priors=fdt.priors.linear([z, -(z**2)], [0.4, -0.1]))
    assert "simplex method broke down" in log.text
    assert fdt.bayes(problem, best.prior).value == pytest.approx(best.value, rel=1e-7)


def test_weights_are_found_again_when_the_perturbation_spoils_their_bound(floats_alone, log):
    with np.load(Path(__file__).parents[1] / "data" / "wild_losses.npz") as tables:
        problem = fdt.Problem(tables["loss"], tables["likelihood"])
    best = fdt.minimax(problem)
    assert "without the perturbation" in log.text
    assert fdt.bayes(problem, best.prior).value == pytest.approx(best.value, rel=1e-7)
    check_in_floats(problem, best.rule, best.witness)


def test_linear_priors_start_from_smoothing(floats_alone):
    problem, p = fdt.Problem(*zoo.proportion(60, 81)), np.linspace(0, 1, 81)
    moments, limits = np.array([p, -p, p**2]), [0.3, -0.29, 0.1]
    best = fdt.minimax(problem, priors=fdt.priors.linear(moments, limits))
    worst = optimize.linprog(-1000 * best.risk, moments, limits, np.ones((1, 81)), [1])
    assert np.all(moments @ best.prior <= np.add(limits, 1e-12))
    assert fdt.bayes(problem, best.prior).value == pytest.approx(-worst.fun / 1000, rel=1e-6)


def test_more_trials_have_no_deficiency():
    rates = np.linspace(0.05, 0.3, 6)
    assert fdt.deficiency(zoo.binomial(45, rates), zoo.binomial(40, rates)).value == 0


def test_a_crossed_likelihood_stays_factored(monkeypatch):
    trial = zoo.two_arms(fdt, 30, 51)
    monkeypatch.setattr(Crossed, "_everything", None)
    assert fdt.admissibility(trial, trial.rule(indices=zoo.wald(30)))
    members = np.zeros((2, 51**2))
    members[0, [60, 900]] = members[1, [700, 1500]] = 0.5
    monkeypatch.setattr("finitedt.finite.games.game._FEW_STATES", np.inf)
    best = fdt.minimax(trial, priors=fdt.priors.hull(members))
    assert fdt.bayes(trial, best.prior).value == pytest.approx(best.value, rel=1e-6)

    law, null, alternative = zoo.table_test(30, 51)
    hypotheses = ([trial.states[s] for s in side] for side in (null, alternative))
    factored = fdt.most_powerful_test(trial.experiment, *hypotheses, 0.05)
    assert factored.power == pytest.approx(
        fdt.most_powerful_test(law, null, alternative, 0.05).power
    )


def test_every_optimiser_keeps_to_a_time_limit():
    family = zoo.proportion(30, 61)
    problem, pair = fdt.Problem(*family), [zoo.binomial(n, [0.2, 0.4, 0.5]) for n in (30, 35)]
    calls = [
        (fdt.restricted_bayes, problem, zoo.bump(61), 0.01),
        (fdt.admissibility, problem, problem.rule(indices=zoo.plug_in(*family))),
        (fdt.most_powerful_test, *zoo.binomial_test(), 0.05),
        (fdt.blackwell, *pair),
        (fdt.deficiency, *pair),
    ]
    for call, *arguments in calls:
        with pytest.raises(TimeoutError, match="out of time.*time_limit"):
            call(*arguments, time_limit=0)
        with pytest.raises(ValueError, match="time_limit"):
            call(*arguments, time_limit=-1)
    assert fdt.minimax(problem).converged


def capped(loss, likelihood, limit):
    """Minimax, with the summed chance of action 1 over the observations at most `limit`."""
    states, observations = likelihood.shape
    zeros, seen = 0 * loss[:, 0], np.arange(observations)
    ones = zeros[0] + np.ones(observations, dtype=int)
    side = SideConstraints(
        (observations, loss.shape[1]), 0 * seen, seen, 0 * seen + 1, ones, ones[:1] * limit
    )
    region = Region.between(np.r_[zeros, zeros[:1]]).summing_to_one(np.arange(states + 1) < states)
    return Program(Stack((Risks.of(loss, Dense(likelihood)), side)), region)


@pytest.mark.parametrize(("n", "grid", "exact"), [(6, 9, True), (6, 9, False), (150, 101, False)])
def test_a_side_constraint_agrees_with_the_whole_program(n, grid, exact):
    loss, likelihood = zoo.one_sided(n, grid)
    risks = (likelihood[:, :, None] * loss[:, None]).reshape(grid, -1)
    rows = np.r_[np.c_[risks, -np.ones(grid)], [[0, 1] * (n + 1) + [0]]]
    sums = np.c_[np.kron(np.eye(n + 1), [1, 1]), np.zeros(n + 1)]
    cost, limit = np.eye(2 * n + 3)[-1], n // 3
    whole = optimize.linprog(cost, rows, np.r_[np.zeros(grid), limit], sums, np.ones(n + 1))
    tables = (exactly(loss), exactly(likelihood)) if exact else (loss, likelihood)
    found = solving.solve(capped(*tables, limit))
    assert float(found.multipliers.floats()[0]) == pytest.approx(whole.fun, rel=1e-5)
    assert found.rule[:, 1].sum() <= limit * (1 + 1e-11)
    with pytest.raises(Infeasible):
        solving.solve(capped(*tables, -1))


def test_each_block_has_coefficients_that_sum_to_its_excess():
    stack = capped(*map(exactly, zoo.one_sided(3, 5, 0.2)), 1).rows
    choice, reference = [2, 0, 1, 1], exactly([[0.25, 0.75, 0]] * 4)
    for rows in stack, *stack.blocks, Differences(stack.blocks[0], reference):
        total = sum(rows.coefficients(x, a) for x, a in enumerate(choice))
        assert np.all(total == rows.excess(exactly(np.eye(3)[choice])).total.floats())


@pytest.mark.parametrize("family", [zoo.taxis(110, 2, "zero_one"), zoo.banded(150, 2)])
def test_sparse_entries_are_the_effects_that_are_not_zero(family):
    risks, rng = Risks.of(family[0], Dense(family[1])), np.random.default_rng(0)
    rows, exchanges = rng.permutation(110)[:90], rng.integers(0, 110, (3, 2000))
    i, j, values = risks.entries(rows, *exchanges)
    table = risks.effects(rows, *exchanges).floats()
    assert risks.is_sparse and len(i) == np.count_nonzero(table) > 0
    assert np.array_equal(table[i, j], values.floats())


def test_an_effect_keeps_its_digits_where_a_product_of_floats_would_underflow():
    risks = Risks.of(np.array([[0, 1e-200]]), Dense(np.array([[1e-200, 1]])))
    effect = risks.effects(*np.array([[0], [0], [1], [0]]))
    assert effect.logs().item() == pytest.approx(-400 * np.log(10))


def test_added_states_start_from_the_last_solution(monkeypatch):
    loss, likelihood = zoo.proportion(20, 121)
    order = np.r_[0:121:2, 1:121:2]

    def program(count):
        risks = Risks.of(loss[order[:count]], Dense(likelihood[order[:count]]))
        return Program(risks, Region.priors(count, loss))

    coarse, cold = solving.solve(program(61)), solving.solve(program(121))
    monkeypatch.delattr(solving, "first_point")
    warm = solving.solve(program(121), start=coarse)
    assert warm.multipliers.floats() == pytest.approx(cold.multipliers.floats(), rel=1e-7)


def test_the_checker_refuses_each_kind_of_wrong_answer():
    loss, likelihood = zoo.proportion(8, 11)
    program = Program(Risks.of(loss, Dense(likelihood)), Region.priors(11, loss))
    rule, value, weights = (found := solving.solve(program)).rule, found.multipliers, found.weights
    even = Extended.of(np.full(11, 1 / 11))
    assert check(program, Candidate(rule, value, weights), 1e-7)
    for wrong in [
        Candidate(rule, value * 0.999, weights),
        Candidate(rule, value * 1.001, weights),
        Candidate(rule, value, even),
        Candidate(rule, value * np.nan, weights),
        Candidate(rule, value, weights * 1.001),
        Candidate(rule * 0.999, value, weights),
        Candidate(rule, value, weights, even),
    ]:
        assert check(program, wrong, 1e-7) is None


@pytest.mark.parametrize("cost", [2.5e-12, 1e-10, 2.5e-10, 1e-9, 2.5e-8])
def test_a_swap_that_is_nearly_a_tie_still_dominates(cost):
    loss = [[0, 1]] * 25 + [[1, 0]] * 25 + [[cost, 0]]
    problem = fdt.Problem(np.array(loss), np.array([[0.5, 0.5]] * 50 + [[2 / 3, 1 / 3]]))
    assert fdt.admissibility(problem, [0, 1]).dominated_by.actions == (1, 0)


def test_the_checker_keeps_fractions_past_the_range_of_floats():
    tiny = Fraction(1, 10**400)
    problem = fdt.Problem([[0, 1], [1, 0]], [[1 - tiny, tiny], [Fraction(1, 2)] * 2])
    best = fdt.restricted_bayes(problem, ["1/2", "1/2"], [tiny / 2, 1])
    assert best.value == (tiny / 2 + Fraction(3, 4)) / 2


def test_a_test_with_many_ties_is_made_admissible_in_its_own_program(floats_alone):
    law, null, alternative = zoo.table_test(4, 31, m=42)
    test = fdt.most_powerful_test(law, null, alternative, 0.001)
    assert (law[null] @ test.reject).max() <= 0.001 * (1 + 1e-10)
    # No table is more than so many times likelier at the rates (0, 0.2) than at (0.2, 0.2).
    assert test.power == pytest.approx(0.001 / 0.8**4, rel=1e-9)


def test_a_chain_of_ties_is_mended_in_one_round(floats_alone):
    # Neighbouring estimates differ only in states of little weight.
    p = np.linspace(0, 1, 101)
    problem = fdt.Problem(fdt.losses.tolerance(p, width=0.1), fdt.families.binomial(6, p))
    mirror = fdt.constraints.symmetric(lambda x: 6 - x, lambda a: 1 - a)
    best = fdt.minimax(problem, subject_to=mirror)
    assert best.rule.matrix == pytest.approx(best.rule.matrix[::-1, ::-1], abs=1e-10)
    whole = workloads.minimax_by_scipy(problem.loss, problem.likelihood, "highs-ds")
    assert best.value == pytest.approx(whole, rel=1e-6)


def mirrored(problem):
    return fdt.constraints.symmetric(lambda x: len(problem.observations) - 1 - x, lambda a: 1 - a)


def fair(problem):
    return fdt.constraints.same_actions(problem, [0, problem.states[len(problem.states) // 2]])


def monotone(problem):
    return fdt.constraints.monotone()


def unbiased(problem):
    return fdt.constraints.unbiased(problem)


@pytest.mark.parametrize(
    ("family", "constraint"),
    [
        pytest.param(zoo.proportion(109, 8, "absolute"), fair, id="a perturbation is too large"),
        pytest.param(zoo.banded(16, 8, "window"), mirrored, id="costs that are only rounding"),
        pytest.param(zoo.proportion(16, 3), unbiased, id="prices with no upper bound"),
        pytest.param(zoo.proportion(53, 3, "linex"), fair, id="the value rises by 15 orders"),
        pytest.param(zoo.confusion(10, 2, 18), monotone, id="scores that cancel"),
        pytest.param(zoo.rate(16, 27, "window"), mirrored, id="light states decide a tie"),
        pytest.param(zoo.banded(56, 9, "window"), fair, id="ties that would enter at random"),
        pytest.param(zoo.banded(94, 10, "window"), fair, id="a tie that another tie beats"),
    ],
)
def test_constraints_need_no_pivoting(family, constraint, floats_alone):
    grid = np.linspace(0, 1, len(family[0])).tolist()
    problem = fdt.Problem(*family, **dict.fromkeys(["states", "actions"], grid))
    best = fdt.minimax(problem, subject_to=constraint(problem))
    assert best.value == pytest.approx(best.lower, rel=1e-7)
    assert best.value >= fdt.minimax(problem).lower * (1 - 1e-12) and np.all(best.witness > 0)


@pytest.mark.parametrize("family", [zoo.taxis(30, 1, "window"), zoo.banded(60, 15, "window")])
def test_ties_among_heavy_states_need_no_pivoting(family, floats_alone):
    test_minimax_agrees_with_the_whole_program(family, floats_alone)


@pytest.mark.parametrize("top", [57, 120])
@pytest.mark.slow
def test_many_tied_states_settle_with_their_witness(top, floats_alone, monkeypatch):
    monkeypatch.delattr("finitedt.finite.admissibility.improve")
    monkeypatch.setattr(generation, "PATIENCE", 5)
    test_minimax_agrees_with_the_whole_program(zoo.taxis(top, 1, "window"), floats_alone)


@pytest.mark.slow
@pytest.mark.parametrize("size", [(207, 5), (248, 5), (276, 3), (276, 5), (237, 5)])
def test_a_witness_is_found_among_columns_that_nearly_cancel(size, floats_alone):
    problem = fdt.Problem(*zoo.taxis(*size, "window"))
    verdict = fdt.admissibility(problem, fdt.minimax(problem).rule)
    assert verdict
    check_in_floats(problem, verdict.rule, verdict.witness, tie=float(slack(problem)))


@pytest.mark.parametrize("size", [(147, 5, "window"), (270, 4, "window"), (284, 2, "zero_one")])
@pytest.mark.slow
def test_the_residue_of_tied_moves_is_no_domination(size, floats_alone):
    problem = fdt.Problem(*zoo.taxis(*size))
    verdict = fdt.admissibility(problem, fdt.minimax(problem).rule)
    assert verdict
    check_in_floats(problem, verdict.rule, verdict.witness)


def unknown_trials(most, chance):
    trials = np.arange(1, most + 1)
    likelihood = stats.binom.pmf(np.arange(most + 1), trials[:, None], chance)
    return zoo.estimation_loss("squared", 1.0 * trials), likelihood


@pytest.mark.parametrize(
    "family",
    [
        unknown_trials(52, 0.9),
        zoo.proportion(314, 61, "pinball"),
        zoo.proportion(348, 105, "linex"),
        zoo.taxis(128, 6, "pinball"),
        zoo.taxis(28, 5, "window"),
    ],
)
@pytest.mark.slow
def test_the_minimax_value_may_be_the_cap(family, floats_alone):
    problem, prior = fdt.Problem(*family), zoo.bump(len(family[0]))
    minimax = fdt.minimax(problem)
    best = fdt.restricted_bayes(problem, prior, minimax.value)
    assert best.risk.max() <= minimax.value * (1 + 1e-11)
    assert best.value <= prior @ minimax.risk * (1 + 1e-7)
    check_in_floats(problem, best.rule, best.witness)


def test_a_box_of_priors_on_many_states_is_not_pivoted(monkeypatch):
    monkeypatch.delattr(solving, "_simplex_method")
    loss, likelihood = zoo.acceptance(947, 17)
    prior = zoo.bump(len(loss))
    best = fdt.minimax(fdt.Problem(loss, likelihood), priors=fdt.priors.box(prior / 2, 2 * prior))
    assert best.value == pytest.approx(947, rel=1e-12) == best.lower


def test_a_value_that_rounding_puts_under_the_floor():
    loss, likelihood = zoo.acceptance(449, 85)
    z = np.linspace(0, 1, len(loss))
    priors = fdt.priors.linear([z, -(z**2)], [0.4, -0.1])
    assert fdt.minimax(fdt.Problem(loss, likelihood), priors=priors).value == pytest.approx(449)


def test_few_states_follow_a_domination_in_steps_too(floats_alone):
    verdict = zoo.judge(fdt, zoo.proportion(326, 40, "window", 34))
    assert not verdict and fdt.admissibility(verdict.problem, verdict.dominated_by)


def test_a_banded_basis_is_factorised_stably(floats_alone):
    problem, z = fdt.Problem(*zoo.banded(201, 3, "pinball")), np.linspace(0, 1, 201)
    best = fdt.minimax(problem, priors=fdt.priors.linear([z, -(z**2)], [0.4, -0.1]))
    worst = optimize.linprog(-best.risk, [z, -(z**2)], [0.4, -0.1], np.ones((1, 201)), [1])
    assert fdt.bayes(problem, best.prior).value == pytest.approx(-worst.fun, rel=1e-6)


@pytest.mark.parametrize(("n", "grid", "m", "alpha"), [(11, 21, 33, 1e-3), (19, 11, 26, 1e-6)])
def test_a_row_that_the_box_broke_stays_mended(n, grid, m, alpha, floats_alone):
    law, null, alternative = zoo.table_test(n, grid, "two_sided", m=m)
    test = fdt.most_powerful_test(law, null, alternative, alpha)
    p, q = test.null_prior @ law[null], test.alternative_prior @ law[alternative]
    bound = test.threshold * alpha + np.maximum(q - test.threshold * p, 0).sum()
    assert (law[null] @ test.reject).max() <= alpha * (1 + 1e-10)
    assert (law[alternative] @ test.reject).min() == pytest.approx(bound, rel=1e-7)
