"""Seeded families, losses and priors, against quadrature and linear programs written in SciPy."""

import warnings

import numpy as np
import pytest
from scipy import optimize, special, stats

import finitedt as fdt

from continuous_oracle import FAMILIES, FORMULAS, arms_of, seeded

NODES, WEIGHTS = special.roots_legendre(12)


def seeded_case(seed, losses=tuple(FORMULAS)):
    """A problem, a beta prior stretched over its states, and the generator that drew them."""
    rng = np.random.default_rng([seed, 7])
    case = seeded(seed, rng.choice([*FAMILIES, "negative binomial"]), rng.choice(losses))
    return case, seeded_prior(rng, case.low, case.high), rng


def seeded_prior(rng, low=0, high=1):
    return stats.beta(*10 ** rng.uniform(-0.5, 1.3, 2), loc=low, scale=high - low)


def quadrature(prior, turns=()):
    """States and weights: Gauss's rule in the prior's quantiles, cut wherever the loss turns."""
    tails = np.geomspace(1e-15, 0.05, 30)
    edges = np.unique(np.r_[np.linspace(0, 1, 41), tails, 1 - tails, prior.cdf(turns)])
    halves = np.diff(edges)[:, None] / 2
    # SciPy warns when it cannot pin down a far quantile, which has next to no weight.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        states = prior.ppf(edges[:-1, None] + halves * (NODES + 1))
    return states.ravel(), (halves * WEIGHTS).ravel()


def joint_losses(case, prior, actions, atoms=(), weights=()):
    """`[observation, action]`: the expected loss on each observation, with some atoms added."""
    turns = np.add.outer(actions, [-case.width, 0, case.width]).ravel()
    states, masses = quadrature(prior, turns)
    states = np.r_[states, atoms]
    joint = np.r_[masses, weights][:, None] * case.law(states)
    # A window forgives the rounding of an error, and beside a pole that much has mass.
    errors = states[:, None] - actions
    rounding = 4e-15 * max(abs(case.low), abs(case.high))
    return joint.T @ case.loss(errors - errors.clip(-rounding, rounding))


def average_risk(case, prior, rule):
    return np.sum(rule.matrix * joint_losses(case, prior, np.array(rule.action_labels)))


def rivals(case, rule):
    """Even actions, and the rule's own with their neighbours."""
    own = np.array(rule.action_labels)
    near = np.add.outer(own[:: len(own) // 40 + 1], np.array([-1e-3, 1e-3]) * case.width).ravel()
    return np.r_[own, near, np.linspace(case.low, case.high, 101)].clip(case.low, case.high)


def risks_everywhere(case, rule):
    states = case.fine_grid(np.array(rule.action_labels))
    return states, case.risk(rule, states)


@pytest.mark.parametrize("seed", range(30))
def test_bayes_and_the_value_of_information(seed):
    case, prior, _ = seeded_case(seed)
    best = fdt.bayes(case.problem, prior)
    table = joint_losses(case, prior, rivals(case, best.rule))
    value = pytest.approx(best.value, rel=1e-7, abs=1e-12)
    assert average_risk(case, prior, best.rule) == value
    assert table.min(axis=1).sum() == value
    assert case.problem.bayes_risk(best.rule, prior) == value
    worth = fdt.value_of_information(case.problem, prior)
    blind = joint_losses(case, prior, np.array([worth.action])).sum()
    assert blind <= table.sum(axis=0).min() * (1 + 1e-7) + 1e-12
    expected = blind, blind - best.value
    assert (worth.evpi, worth.evsi) == pytest.approx(expected, abs=1e-7 * blind + 1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_the_value_of_a_trial(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 30, rng.integers(1, 4))
    priors = [seeded_prior(rng) for _ in sizes]
    sure = rng.random()
    rate = fdt.Interval(0, 1)
    arms = arms_of(*sizes) if len(sizes) > 1 else fdt.families.binomial(int(sizes[0]), rate)
    trial = fdt.ContinuousProblem.from_payoffs([*[rate] * len(sizes), sure], arms)
    worth = fdt.value_of_information(trial, tuple(priors) if len(sizes) > 1 else priors[0])
    chances = np.ones(())
    means = np.array(sure)
    for n, prior in zip(sizes, priors):
        x = np.arange(n + 1)
        chances = np.multiply.outer(chances, stats.betabinom.pmf(x, n, *prior.args))
        means = np.maximum.outer(means, (prior.args[0] + x) / (sum(prior.args) + n))
    blind = max(sure, *(prior.mean() for prior in priors))
    assert worth.evsi == pytest.approx(np.sum(chances * means) - blind, abs=1e-8)
    levels, weights = quadrature(stats.uniform(sure, 1 - sure))
    below = np.prod([prior.cdf(levels) for prior in priors], axis=0)
    assert worth.evpi == pytest.approx(1 - (1 - sure) * weights @ below - blind, abs=1e-8)


CONVEX = tuple(name for name in FORMULAS if name != "tolerance")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_a_cap_holds_and_its_multipliers_prove_the_bound(seed):
    case, prior, rng = seeded_case(seed, CONVEX)
    least = fdt.minimax(case.problem, rtol=1e-3).value
    most = fdt.worst_risk(case.problem, fdt.bayes(case.problem, prior).rule).value
    cap = 1.001 * least + rng.uniform(0, 1.1) ** 2 * max(most - least, 0)
    best = fdt.restricted_bayes(case.problem, prior, cap)
    assert best.proved and best.converged
    assert risks_everywhere(case, best.rule)[1].max() <= cap * (1 + 1e-10)
    assert average_risk(case, prior, best.rule) == pytest.approx(best.value, rel=1e-7)
    assert np.all(best.multipliers >= 0)
    actions = np.r_[rivals(case, best.rule), best.states]
    table = joint_losses(case, prior, actions, best.states, best.multipliers)
    bound = table.min(axis=1).sum() - cap * best.multipliers.sum()
    assert best.lower <= bound + 1e-7 * table.min(axis=1).sum()
    assert best.lower == pytest.approx(best.value, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(10), 60102])
def test_minimax_over_a_hull(seed):
    case, _, rng = seeded_case(seed, CONVEX)
    members = [seeded_prior(rng, case.low, case.high) for _ in range(rng.integers(1, 4))]
    best = fdt.minimax(case.problem, priors=fdt.priors.hull(members))
    assert best.converged
    worst = max(average_risk(case, member, best.rule) for member in members)
    assert worst == pytest.approx(best.value, rel=1e-7)
    actions = rivals(case, best.rule)
    table = sum(w * joint_losses(case, member, actions) for w, member in zip(best.prior, members))
    assert best.lower <= table.min(axis=1).sum() * (1 + 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_minimax_under_contamination(seed):
    case, prior, rng = seeded_case(seed, CONVEX)
    share = rng.choice([0.01, 0.1, 0.5])
    best = fdt.minimax(case.problem, priors=fdt.priors.contamination(prior, share))
    assert best.proved and best.converged
    worst = (1 - share) * average_risk(case, prior, best.rule)
    worst += share * risks_everywhere(case, best.rule)[1].max()
    assert best.value * (1 - 1e-5) <= worst <= best.value * (1 + 1e-7)
    actions = np.r_[rivals(case, best.rule), best.support]
    weights = best.prior / best.prior.sum() * share / (1 - share)
    table = (1 - share) * joint_losses(case, prior, actions, best.support, weights)
    assert best.lower <= table.min(axis=1).sum() * (1 + 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_minimax_over_the_priors_with_given_moments(seed):
    case, prior, _ = seeded_case(seed, CONVEX)
    mean, variance = prior.stats()
    best = fdt.minimax(case.problem, priors=fdt.priors.moments(float(mean), float(variance)))
    assert best.proved and best.converged
    standard = (best.support - mean) / prior.std()
    assert best.prior @ np.vander(standard, 3) == pytest.approx([1, 0, 1], abs=1e-6)
    assert best.lower <= case.bayes_risk(best.support, best.prior) * (1 + 1e-9)
    states, risks = risks_everywhere(case, best.rule)
    powers = np.vander((states - mean) / prior.std(), 3).T
    worst = optimize.linprog(-risks / best.value, A_eq=powers, b_eq=[1, 0, 1])
    assert -worst.fun <= 1 + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_quantile_of_the_difference_of_two_rates(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 4, 2)
    priors = [seeded_prior(rng) if rng.random() < 0.8 else stats.beta(0.5, 0.5) for _ in sizes]
    tau = rng.choice([0.025, 0.5, 0.9])
    arms = arms_of(*sizes)
    problem = fdt.ContinuousProblem(fdt.losses.pinball(arms.states, tau=tau, target=(1, -1)), arms)
    best = fdt.bayes(problem, tuple(priors))
    value = 0
    for counts, estimate in zip(arms.observations, best.rule.actions):
        shapes = np.array([prior.args for prior in priors]) + np.c_[counts, sizes - counts]
        first, second = (stats.beta(*own) for own in shapes)
        # The first rate's distribution function may be steep beside 0 and 1.
        steps = np.geomspace(1e-12, 1, 25)
        seconds, weights = quadrature(second, np.r_[steps, 1 - steps, 0, 1] - estimate)
        levels = seconds + estimate
        below = first.cdf(levels)
        assert weights @ below == pytest.approx(tau, abs=1e-5)
        shortfall = levels * below - first.mean() * stats.beta.cdf(levels, *shapes[0] + [1, 0])
        loss = weights @ (shortfall + tau * (first.mean() - levels))
        chances = (stats.betabinom.pmf(x, n, *p.args) for x, n, p in zip(counts, sizes, priors))
        value += np.prod(list(chances)) * loss
    assert best.value == pytest.approx(value, rel=1e-8)
