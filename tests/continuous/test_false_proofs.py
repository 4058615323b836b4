"""Cases at the edges of the proofs, against formulas that share no code with the package."""

import numpy as np
import pytest
from scipy import stats

import finitedt as fdt
from finitedt import constraints
from finitedt.continuous.exchange.minimax import Exchange
from finitedt.continuous.lower_bounds import DiscretePrior, bayes_risk
from finitedt.model.continuous.problem import model_of

from continuous_oracle import seeded

p = fdt.Interval(0, 1)


def binomial(n, states):
    return stats.binom.pmf(np.arange(n + 1), n, states[:, None])


def squared_risks(law, states, estimates):
    return (law * (states[:, None] - estimates) ** 2).sum(axis=1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("loss", "scale"), [(fdt.losses.squared, 1), (fdt.losses.huber, 0.5)])
def test_a_regret_bends_where_the_actions_end(seed, loss, scale):
    rng, states = np.random.default_rng(seed), np.linspace(0, 1, 20001)
    low, high = np.sort(rng.uniform(0, 1, 2))
    estimates = rng.uniform(low, high, 3)
    problem = fdt.ContinuousProblem(loss(p, fdt.Interval(low, high)), fdt.families.binomial(2, p))
    worst = fdt.worst_risk(problem.regret(), estimates)
    least = (states - states.clip(low, high)) ** 2
    seen = scale * (squared_risks(binomial(2, states), states, estimates) - least).max()
    assert worst.proved and seen <= worst.value <= seen * (1 + 1e-6)


@pytest.mark.parametrize("draws", [1, 10**10, 10**15])
def test_rare_events_in_many_draws(draws):
    rates, means = fdt.Interval(0, 60 / draws), np.linspace(0, 60, 5001)
    family = fdt.families.poisson(rates, draws=draws)
    counts = np.arange(len(family.observations))
    estimates = np.where(counts == 3, 60, counts)
    problem = fdt.ContinuousProblem(fdt.losses.squared(rates), family)
    worst = fdt.worst_risk(problem, estimates / draws)
    seen = squared_risks(stats.poisson.pmf(counts, means[:, None]), means, estimates).max()
    assert worst.proved and seen <= worst.value * draws**2 <= seen * (1 + 1e-5)


@pytest.mark.parametrize("unit", [1e-24, 1, 1e24])
def test_a_normal_mean_in_any_units(unit):
    means, edges, z = fdt.Interval(-5 * unit, 5 * unit), np.arange(-6, 7), np.linspace(-5, 5, 5001)
    family = fdt.families.normal(means, edges * unit, sd=unit)
    estimates = np.where(np.arange(14) == 8, -5, np.arange(14) - 6.5)
    problem = fdt.ContinuousProblem(fdt.losses.squared(means), family)
    worst = fdt.worst_risk(problem, estimates * unit)
    law = np.diff(stats.norm.cdf(np.r_[-np.inf, edges, np.inf] - z[:, None]))
    seen = squared_risks(law, z, estimates).max()
    assert worst.proved and seen <= worst.value / unit**2 <= seen * (1 + 1e-5)


@pytest.mark.parametrize("sides", [2, 3])
def test_a_window_that_touches_the_states_from_outside(sides):
    arm = fdt.families.binomial(2, p)
    arms = arm.cross(*[arm] * (sides - 1))
    touching, far = (*[-0.5] * (sides - 1), 0.5), (5,) * sides
    loss = fdt.losses.tolerance(arms.states, [touching, far], width=0.5)
    problem = fdt.ContinuousProblem(loss, arms).regret()
    worst = fdt.worst_risk(problem, lambda x: far if x[-1] == 1 else touching)
    assert worst.lower <= 0.5 + 1e-15 and 0.5 <= worst.value == pytest.approx(worst.lower)


def test_a_loss_that_is_nothing_on_one_side():
    rates = fdt.Interval(0, 2)
    loss = fdt.losses.pinball(rates, tau=0)
    problem = fdt.ContinuousProblem(loss, fdt.families.poisson(rates))
    assert fdt.worst_risk(problem, lambda x: 0.5).value == pytest.approx(0.5)


def test_a_regret_that_needs_a_search_among_actions_is_not_proved():
    def loss(state, action):
        return (state - action) ** 2 - 5 * np.exp(-(((action - 0.7071) / 1e-3) ** 2))

    problem = fdt.ContinuousProblem(loss, fdt.families.binomial(2, [0.2, 0.6]), actions=p)
    assert fdt.worst_risk(problem, [0.2, 0.4, 0.6]).proved
    assert not fdt.worst_risk(problem.regret(), [0.2, 0.4, 0.6]).proved


def test_a_lower_bound_among_a_vast_range_of_actions():
    loss = fdt.losses.squared(p, fdt.Interval(-1e9, 1e9))
    best = fdt.minimax(fdt.ContinuousProblem(loss, fdt.families.binomial(4, p)))
    assert best.converged and best.lower <= 1 / 36 * (1 + 1e-13) and best.value >= 1 / 36


def test_a_lower_bound_among_a_vast_box_of_actions():
    arm, line = fdt.families.binomial(1, p), fdt.Interval(-1e7, 1e7)
    arms, weights = arm.cross(arm), np.array([0.4, 0.6])
    problem = fdt.ContinuousProblem(fdt.losses.squared(arms.states, (line, line)), arms)
    states = np.random.default_rng(0).random((2, 2))
    law = np.einsum("sx,sy->sxy", *(binomial(1, own) for own in states.T)).reshape(2, 4)
    means = (weights * states.T) @ law / (weights @ law)
    least = sum(weights @ squared_risks(law, *pair) for pair in zip(states.T, means))
    assert bayes_risk([DiscretePrior(model_of(problem), states, weights)]) == pytest.approx(
        least, rel=1e-12
    )


@pytest.mark.parametrize("price", [1e-12, 0.1, 3])
def test_a_lower_bound_that_prices_a_window_beside_a_smooth_loss(price):
    coin, states, weights = fdt.families.binomial(4, p), np.array([0.2, 0.7]), np.array([0.4, 0.6])
    smooth, window = (
        fdt.ContinuousProblem(loss, coin)
        for loss in (fdt.losses.squared(p), fdt.losses.tolerance(p, width=0.3))
    )
    errors = abs(states[:, None] - np.linspace(0, 1, 100_001))
    costs = (weights * binomial(4, states).T) @ (errors**2 + price * (errors > 0.3 + 1e-12))
    priors = [
        DiscretePrior(model_of(own), states[:, None], k * weights)
        for own, k in ((smooth, 1), (window, price))
    ]
    seen = costs.min(axis=1).sum()
    assert seen - 1e-9 <= bayes_risk(priors) <= seen + 1e-15


def test_bounds_that_cross_are_refused(monkeypatch):
    run = Exchange.run

    def with_a_low_upper_bound(self):
        outcome = run(self)
        return outcome._replace(upper=outcome.upper._replace(value=outcome.upper.value / 2))

    monkeypatch.setattr(Exchange, "run", with_a_low_upper_bound)
    rate = fdt.Interval(0, 1)
    with pytest.raises(fdt.SolverError, match="above the upper bound"):
        fdt.minimax(fdt.ContinuousProblem(fdt.losses.squared(rate), fdt.families.binomial(2, rate)))


def test_windows_cover_the_ends_without_an_allowance_for_ties():
    case = seeded(318)
    best = fdt.minimax(case.problem)
    assert case.risk(best.rule, [case.low, case.high]).max() <= best.value


@pytest.mark.parametrize("bend", [0.25, 0.3125, 0.375])
def test_a_lower_bound_between_kinks_that_nearly_meet_the_grid(bend):
    # Each state's kink is a rounding away from an end of the gap that holds the best action.
    states = np.array([33 / 64 + 2**-53 - bend, 1 / 2 - 2**-53 + bend])
    problem = fdt.ContinuousProblem(
        fdt.losses.huber(p, delta=bend), lambda s: np.ones((len(s), 1)), states=p
    )
    least = (np.ptp(states) / 2) ** 2 / 2
    assert bayes_risk(
        [DiscretePrior(model_of(problem), states[:, None], np.full(2, 0.5))]
    ) <= least * (1 + 1e-12)


@pytest.mark.parametrize("apart", [16, 20, 30])
def test_a_lower_bound_where_the_state_is_nearly_sure(apart):
    means, edges = apart * np.arange(5.0), np.arange(-1, 4 * apart + 1, 0.5)
    loss = fdt.losses.squared(means, fdt.Interval(-7.3, 4 * apart + 11))
    best = fdt.minimax(fdt.ContinuousProblem(loss, fdt.families.normal(means, edges)))
    z = np.r_[-np.inf, edges, np.inf] - best.support[:, None]
    law = np.where(z[:, 1:] > 0, -np.diff(stats.norm.sf(z)), np.diff(stats.norm.cdf(z)))
    joint, gaps = best.prior[:, None] * law, best.support[:, None] - best.support
    least = np.einsum("ix,jx,ij->", joint, joint / joint.sum(axis=0), gaps**2) / 2
    assert best.lower == pytest.approx(least, rel=1e-11, abs=0)


@pytest.mark.parametrize("actions", [p, fdt.Interval(-10, 10)])
@pytest.mark.parametrize("others", [[], [constraints.monotone()]])
@pytest.mark.slow
def test_a_cap_that_only_actions_off_the_first_grid_meet(actions, others):
    problem = fdt.ContinuousProblem(fdt.losses.squared(p, actions), fdt.families.binomial(3, p))
    least, states = 1 / (2 + 2 * np.sqrt(3)) ** 2, np.linspace(0, 1, 1001)
    loose, tight = (constraints.risk_at_most(problem, k * least) for k in (1.0001, 0.9999))
    best = fdt.minimax(problem, subject_to=[loose, *others], rtol=1e-3)
    estimates = np.array(best.rule.actions, dtype=float)
    assert squared_risks(binomial(3, states), states, estimates).max() <= 1.0001 * least
    with pytest.raises(fdt.InfeasibleConstraints):
        fdt.minimax(problem, subject_to=[tight, *others], rtol=1e-3)


def test_a_cap_that_leaves_no_room_for_a_margin():
    coin, actions = fdt.families.binomial(1, p), [0, 0.25, 0.75, 1]
    capped = fdt.ContinuousProblem(fdt.losses.squared(p, actions), coin)
    other = fdt.ContinuousProblem(fdt.losses.absolute(p, actions), coin)
    cap = constraints.risk_at_most(capped, 1 / 16)
    best = fdt.minimax(other, subject_to=cap)
    assert best.rule.matrix == pytest.approx(np.eye(4)[1:3], abs=1e-8)


def test_a_symmetry_of_an_interval_must_be_a_reflection():
    problem = fdt.ContinuousProblem(fdt.losses.squared(p), fdt.families.binomial(2, p))
    ends_alone = constraints.symmetric({0: 2, 2: 0}, {0: 1, 1: 0})
    with pytest.raises(ValueError, match="reflect them about the middle"):
        fdt.minimax(problem, subject_to=ends_alone)


def test_a_test_that_never_rejects_has_no_negative_power():
    coin, middle = fdt.families.binomial(80, p), fdt.Interval(0.45, 0.55)
    test = fdt.most_powerful_test(coin, fdt.Interval(0, 0.2), middle, 0, randomized=False)
    assert test.power == 0 and test.converged
