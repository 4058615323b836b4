"""Cases at the edges of the proofs, against formulas that share no code with the package."""

import numpy as np
import pytest
from scipy import stats

import finitedt as fdt
from finitedt.continuous.bayes import Prior, bayes_risk
from finitedt.continuous.exchange.minimax import Exchange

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
    assert bayes_risk([Prior(problem, states, weights)]) == pytest.approx(least, rel=1e-12)


@pytest.mark.parametrize("price", [1e-12, 0.1, 3])
def test_a_lower_bound_that_prices_a_window_beside_a_smooth_loss(price):
    coin, states, weights = fdt.families.binomial(4, p), np.array([0.2, 0.7]), np.array([0.4, 0.6])
    smooth, window = (
        fdt.ContinuousProblem(loss, coin)
        for loss in (fdt.losses.squared(p), fdt.losses.tolerance(p, width=0.3))
    )
    errors = abs(states[:, None] - np.linspace(0, 1, 100_001))
    costs = (weights * binomial(4, states).T) @ (errors**2 + price * (errors > 0.3 + 1e-12))
    priors = [Prior(own, states[:, None], k * weights) for own, k in ((smooth, 1), (window, price))]
    seen = costs.min(axis=1).sum()
    assert seen - 1e-9 <= bayes_risk(priors) <= seen + 1e-15


def test_bounds_that_cross_are_refused(monkeypatch):
    run = Exchange.run

    def with_a_low_upper_bound(self):
        upper, lower = run(self)
        return type(upper)(upper.value / 2, upper.rule), lower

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
    assert bayes_risk([Prior(problem, states[:, None], np.full(2, 0.5))]) <= least * (1 + 1e-12)
