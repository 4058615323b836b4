"""Caps and sets of priors on a continuum, against closed forms and programs on fine grids."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats

import finitedt as fdt
from finitedt import constraints, losses, priors
from finitedt.continuous.exchange.strategies import by_linear_program

P = fdt.Interval(0, 1)
FINE = np.linspace(0, 1, 20001)
BETA = stats.beta(2, 8)


def proportion(n, loss=None):
    return fdt.ContinuousProblem(loss or losses.squared(P), fdt.families.binomial(n, P))


def risks(rule, n, states, loss=np.square):
    """A deterministic rule's risk, from SciPy alone."""
    law = stats.binom.pmf(np.arange(n + 1), n, states[:, None])
    return (law * loss(states[:, None] - np.array(rule.actions))).sum(axis=1)


def squared_program(n, a, b):
    """Estimates as cvxpy's variables, their Bayes risk under a beta prior, and risks on a grid."""
    x = np.arange(n + 1)
    grid = np.linspace(0, 1, 401)
    law = stats.binom.pmf(x, n, grid[:, None])
    posterior = stats.beta(a + x, b + n - x)
    estimates = cp.Variable(n + 1)
    average = stats.betabinom.pmf(x, n, a, b) @ (
        cp.square(estimates - posterior.mean()) + posterior.var()
    )
    risk = law @ cp.square(estimates) - 2 * (grid[:, None] * law) @ estimates + grid**2
    return average, risk


def test_the_cap_holds_at_every_rate():
    best = fdt.restricted_bayes(proportion(20), BETA, caps=0.012)
    assert round(best.value, 7) == 0.0053066
    assert best.proved and best.converged
    assert risks(best.rule, 20, FINE).max() <= 0.012
    assert "The cap is proved in every state" in repr(best)
    assert round(fdt.restricted_bayes(proportion(20), BETA).value, 7) == 0.0048485


def test_the_multipliers_prove_the_bound():
    best = fdt.restricted_bayes(proportion(20), BETA, caps=0.012)
    x = np.arange(21)
    atoms = np.array(best.states)[:, None]
    joint = best.multipliers[:, None] * stats.binom.pmf(x, 20, atoms)
    marginal = stats.betabinom.pmf(x, 20, 2, 8)
    posterior = stats.beta(2 + x, 28 - x)
    mass, first, second = (
        (joint * atoms**k).sum(axis=0) + marginal * posterior.moment(k) for k in range(3)
    )
    bound = np.sum(second - first**2 / mass) - 0.012 * best.multipliers.sum()
    assert bound == pytest.approx(best.lower, rel=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_restricted_bayes_agrees_with_a_convex_program(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 25))
    a, b = 10 ** rng.uniform(-0.4, 1.3, 2)
    cap = rng.uniform(1.02, 1.6) / (4 * (1 + np.sqrt(n)) ** 2)
    best = fdt.restricted_bayes(proportion(n), stats.beta(a, b), cap)
    average, risk = squared_program(n, a, b)
    assert best.converged
    assert best.value == pytest.approx(
        cp.Problem(cp.Minimize(average), [risk <= cap]).solve(), 1e-4
    )
    assert risks(best.rule, n, FINE).max() <= cap


def test_a_cap_under_absolute_loss():
    problem = proportion(8, losses.absolute(P))
    best = fdt.restricted_bayes(problem, BETA, 0.13)
    assert best.converged
    assert risks(best.rule, 8, np.r_[FINE, best.rule.actions], abs).max() <= 0.13 * (1 + 1e-10)
    assert best.value == pytest.approx(problem.bayes_risk(best.rule, BETA))
    grid = np.linspace(0, 1, 301)
    weights = np.diff(np.r_[0, BETA.cdf((grid[1:] + grid[:-1]) / 2), 1])
    assert best.value == pytest.approx(
        fdt.restricted_bayes(problem.on_grid(grid), weights, 0.13).value, 1e-3
    )


@pytest.mark.slow
def test_a_cap_under_absolute_loss_in_a_larger_sample():
    problem = proportion(40, losses.absolute(P))
    cap = 1.1 * fdt.minimax(problem).value
    best = fdt.restricted_bayes(problem, BETA, cap)
    assert best.converged and best.proved
    assert risks(best.rule, 40, np.r_[FINE, best.rule.actions], abs).max() <= cap * (1 + 1e-10)


@pytest.mark.slow
def test_the_minimax_value_as_a_cap_leaves_the_minimax_rule():
    best = fdt.restricted_bayes(proportion(1, losses.absolute(P)), BETA, 0.25)
    assert best.converged and best.lower <= best.value
    assert best.rule.actions == pytest.approx([0.25, 0.75], abs=1e-5)


def test_a_cap_on_the_regret_of_a_trial():
    arm = fdt.families.binomial(6, P)
    trial = fdt.ContinuousProblem.from_payoffs((P, P), arm.cross(arm)).regret()
    prior = stats.beta(6, 14), stats.beta(2, 3)
    best = fdt.restricted_bayes(trial, prior, 0.06)
    assert best.converged and best.proved
    assert (
        fdt.bayes(trial, prior).value
        < best.value
        < trial.bayes_risk(fdt.minimax(trial).rule, prior)
    )
    assert trial.on_grid(np.linspace(0, 1, 201)).risk(best.rule).max() <= 0.06


def test_the_best_deterministic_rule_under_a_cap_is_the_best_of_all_listed():
    problem = proportion(3, losses.squared(P, [0.1, 0.3, 0.5, 0.8]))
    best = fdt.restricted_bayes(problem, BETA, 0.07, randomized=False)
    fine = problem.on_grid(np.linspace(0, 1, 1001))
    allowed = [rule for rule in fine.deterministic_rules() if fine.risk(rule).max() <= 0.07]
    assert best.value == pytest.approx(min(problem.bayes_risk(rule, BETA) for rule in allowed))
    assert best.multipliers is None


def test_the_best_unbiased_estimator_is_the_proportion():
    problem = proportion(5)
    best = fdt.restricted_bayes(problem, BETA, subject_to=constraints.unbiased(problem))
    assert best.rule.actions == pytest.approx(np.arange(6) / 5, abs=1e-8)


@pytest.mark.parametrize("loss", [losses.squared(P), losses.absolute(P)])
def test_a_cap_under_the_minimax_value_is_refused_with_its_proof(loss):
    problem = proportion(4, loss)
    cap = 0.99 * fdt.minimax(problem).value
    with pytest.raises(fdt.InfeasibleCaps) as error:
        fdt.restricted_bayes(problem, BETA, cap)
    assert fdt.bayes(problem, dict(zip(error.value.support, error.value.prior))).value > cap


@pytest.mark.parametrize(("n", "a", "b"), [(20, 2, 8), (7, 0.5, 0.5), (60, 30, 12)])
def test_a_beta_prior_is_least_favourable_for_its_mean_and_variance(n, a, b):
    beta = stats.beta(a, b)
    best = fdt.minimax(proportion(n), priors=priors.moments(beta.mean(), beta.var()))
    conjugate = fdt.bayes(proportion(n), beta)
    assert best.proved and best.converged
    assert best.lower <= conjugate.value * (1 + 1e-12) <= best.value * (1 + 2e-12)
    likely = stats.betabinom.pmf(np.arange(n + 1), n, a, b) > 1e-6
    assert np.array(best.rule.actions)[likely] == pytest.approx(
        np.array(conjugate.rule.actions)[likely], abs=1e-4
    )
    assert best.prior @ best.support == pytest.approx(beta.mean(), rel=1e-10)
    assert best.prior @ best.support**2 == pytest.approx(beta.moment(2), rel=1e-10)


@pytest.mark.parametrize(
    "loss", [losses.squared(P), pytest.param(losses.pinball(P, tau=0.7), marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(
    "moments",
    [
        priors.moments(0.3),
        priors.moments(fdt.Interval(0.1, 0.2)),
        priors.moments(0.3, (0, 0.02)),
        priors.moments((0.6, 0.9), second=(0.5, 0.6)),
    ],
)
def test_moments_agree_with_a_grid(loss, moments):
    problem = proportion(3, loss)
    best = fdt.minimax(problem, priors=moments)
    grid = np.linspace(0, 1, 121)
    assert best.converged
    assert best.value == pytest.approx(
        fdt.minimax(problem.on_grid(grid), priors=moments).value, 3e-3
    )
    only = problem.on_grid(np.linspace(0, 1, 1001), best.rule.action_labels).among([best.rule])
    assert fdt.minimax(only, priors=moments).value <= best.value * (1 + 1e-9)


@pytest.mark.parametrize(
    "set_of_priors", [priors.moments(0.3, 0.02), None], ids=["moments", "all priors"]
)
def test_a_round_that_floats_cannot_solve_leaves_the_earlier_bounds(monkeypatch, set_of_priors):
    # The constraint sends every round to the finite solver.
    options = {"priors": set_of_priors, "subject_to": constraints.monotone()}
    problem = proportion(2, losses.absolute(P))
    truth = fdt.minimax(problem, rtol=1e-3, **options)
    solvers = [by_linear_program.solve_game]

    def solve_once(*arguments):
        if not solvers:
            raise fdt.SolverError("floats could not prove an answer")
        return solvers.pop()(*arguments)

    monkeypatch.setattr(by_linear_program, "solve_game", solve_once)
    best = fdt.minimax(problem, **options)
    assert best.lower <= truth.value and truth.lower <= best.value
    assert not best.converged and "the gap is not closed" in repr(best)
    with pytest.raises(fdt.SolverError):
        fdt.minimax(problem, **options)


def test_moments_on_an_exact_grid():
    states = [Fraction(k, 4) for k in range(5)]
    problem = fdt.Problem(losses.squared(states))
    best = fdt.minimax(problem, priors=priors.moments("1/4", ("0", "1/20")))
    assert best.value == Fraction(1, 20)
    assert best.prior @ states == Fraction(1, 4)


def test_contamination_agrees_with_a_convex_program():
    best = fdt.minimax(proportion(12), priors=priors.contamination(BETA, 0.1))
    average, risk = squared_program(12, 2, 8)
    assert best.converged
    assert best.value == pytest.approx(
        cp.Problem(cp.Minimize(0.9 * average + 0.1 * cp.max(risk))).solve(), 1e-4
    )


@pytest.mark.parametrize("loss", [losses.squared(P), losses.absolute(P)])
def test_contamination_runs_from_bayes_to_minimax(loss):
    problem = proportion(4, loss)
    ends = [fdt.minimax(problem, priors=priors.contamination(BETA, e)).value for e in (0, 1)]
    assert ends == pytest.approx([fdt.bayes(problem, BETA).value, fdt.minimax(problem).value], 2e-6)


@pytest.mark.parametrize("loss", [losses.squared(P), losses.absolute(P)])
def test_a_hull_of_mirrored_priors_has_their_even_mixture(loss):
    problem = proportion(6, loss)
    best = fdt.minimax(problem, priors=priors.hull([BETA, stats.beta(8, 2)]))
    beta = stats.make_distribution(stats.beta)
    even = stats.Mixture([beta(a=2, b=8), beta(a=8, b=2)])
    assert best.value == pytest.approx(fdt.bayes(problem, even).value, 2e-6)
    assert best.prior == pytest.approx([0.5, 0.5], abs=2e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: priors.moments(), "needs a mean"),
        (lambda: priors.moments((0.1, 0.3), 0.01), "no convex set"),
        (lambda: priors.moments((0.3, 0.1)), r"range \(low, high\)"),
        (lambda: fdt.minimax(proportion(2), priors=priors.moments(0.2, 0.17)), "is empty"),
        (lambda: fdt.minimax(proportion(2), priors=priors.moments(1.2)), "is empty"),
        (lambda: fdt.minimax(proportion(2), priors=priors.box(0, 0.5)), "on_grid"),
        (lambda: fdt.restricted_bayes(proportion(2), BETA, [0.1, 0.2]), "takes one number"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("loss", [losses.squared(P), losses.absolute(P)])
def test_with_no_time_a_cap_is_not_blamed(loss):
    problem = proportion(4, loss)
    with pytest.raises(TimeoutError, match="out of time"):
        fdt.restricted_bayes(problem, BETA, 1.05 * fdt.minimax(problem).value, time_limit=0)
