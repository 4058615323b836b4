"""Minimax rules over a continuum: known values, and both bounds from scratch."""

import pickle

import numpy as np
import pytest
from scipy import stats

import finitedt as fdt
from finitedt import constraints

import zoo
from continuous_oracle import FAMILIES, LOSSES, seeded

p = fdt.Interval(0, 1)


def proportion(n, loss="squared", *arguments):
    return fdt.ContinuousProblem(
        getattr(fdt.losses, loss)(p, *arguments), fdt.families.binomial(n, p)
    )


def trial(*sizes):
    first, *rest = (fdt.families.binomial(n, p) for n in sizes)
    arms = first.cross(*rest)
    return fdt.ContinuousProblem.from_payoffs(arms.states, arms).regret()


@pytest.mark.parametrize("seed", range(len(FAMILIES) * (len(LOSSES) - 1) + 1))
def test_both_bounds_hold_from_scratch(seed):
    case = seeded(seed)
    best = fdt.minimax(case.problem)
    assert (
        case.risk(best.rule, case.fine_grid(np.array(best.rule.action_labels))).max() <= best.value
    )
    least = case.bayes_risk(best.support, best.prior)
    assert best.lower <= least * (1 + 1e-11) and best.lower == pytest.approx(least, rel=1e-5)
    assert best.proved and best.prior.sum() == pytest.approx(1) and np.all(best.prior > 0)
    if case.problem.loss.is_step:
        assert best.value - best.lower < 0.03 * best.value
    else:
        assert best.converged and best.rule.is_deterministic
        assert best.value - best.lower <= 1e-6 * best.value


@pytest.mark.parametrize("seed", [336, 916, 7236])
def test_a_small_risk_under_a_tolerance_loss_gets_a_finer_lattice(seed):
    test_both_bounds_hold_from_scratch(seed)


def test_hodges_and_lehmann():
    best = fdt.minimax(proportion(100))
    assert best.lower <= 1 / 484 <= best.value <= best.lower * (1 + 1e-6)
    counts = np.arange(25, 76)
    assert best.rule.act(counts) == pytest.approx((counts + 5) / 110, abs=1e-4)
    assert repr(pickle.loads(pickle.dumps(best))) == repr(best)


@pytest.mark.parametrize(("n", "value"), [(2, 0.1916026), (10, 0.0982653)])
def test_absolute_loss(n, value):
    assert fdt.minimax(proportion(n, "absolute")).value == pytest.approx(value, abs=1e-7)


def test_a_bounded_normal_mean_has_two_atoms():
    mean = fdt.Interval(-1, 1)
    normal = fdt.families.normal(mean, np.linspace(-5, 5, 401))
    best = fdt.minimax(fdt.ContinuousProblem(fdt.losses.squared(mean), normal))
    assert best.value == pytest.approx(0.4496, abs=2e-4) and best.support == pytest.approx([-1, 1])


@pytest.mark.parametrize(("sizes", "value"), [((20, 20), 0.0269471), ((10, 10, 10), 0.0591206)])
def test_picking_the_winner_is_minimax(sizes, value):
    best = fdt.minimax(trial(*sizes))
    assert best.converged and best.value == pytest.approx(value, abs=1e-7)
    assert best.support.shape == (len(sizes), len(sizes))


@pytest.mark.parametrize(
    "options", [{}, {"subject_to": constraints.monotone((-1, 1))}, {"randomized": False}]
)
def test_unequal_arms_from_scratch(options):
    best, rates = fdt.minimax(trial(4, 3), **options), np.linspace(0, 1, 801)
    second = (
        zoo.binomial(4, rates) @ best.rule.matrix[:, 1].reshape(5, 4) @ zoo.binomial(3, rates).T
    )
    lead = rates - rates[:, None]
    assert best.value * (1 - 1e-4) <= (lead.clip(0) - second * lead).max() <= best.value
    assert best.converged and best.value - best.lower <= 1e-6 * best.value
    if not options:
        first, second = best.support.T
        regret = best.prior[:, None] * (best.support.max(axis=1, keepdims=True) - best.support)
        costs = np.einsum("sx,sy,sa->xya", zoo.binomial(4, first), zoo.binomial(3, second), regret)
        assert costs.min(axis=2).sum() == pytest.approx(best.lower, rel=1e-12)
    assert best.rule.is_deterministic or "randomized" not in options


@pytest.mark.slow
def test_functions_of_the_users_own_agree_with_the_librarys():
    def likelihood(rate):
        return stats.binom.pmf(np.arange(7), 6, rate[:, None])

    for name, loss in ("squared", lambda s, a: (s - a) ** 2), ("absolute", lambda s, a: abs(s - a)):
        own = fdt.minimax(fdt.ContinuousProblem(loss, likelihood, states=p))
        assert own.value == pytest.approx(fdt.minimax(proportion(6, name)).value, rel=2e-6)
        assert own.converged and not own.proved and "searched" in repr(own)


def test_a_payoff_function_with_named_actions():
    def payoff(state, action):
        return np.where(action == "new", state, 0.3)

    coin, actions = fdt.families.binomial(12, p), ["old", "new"]
    own, listed = (
        fdt.ContinuousProblem.from_payoffs(v, coin, actions=actions) for v in (payoff, [0.3, p])
    )
    assert fdt.minimax(own.regret()).value == pytest.approx(
        fdt.minimax(listed.regret()).value, rel=2e-6
    )
    assert repr(fdt.minimax(listed)).startswith("Maximin payoff 0.3")


def test_only_the_actions_need_be_continuous():
    states = [0.2, 0.8]
    problem = fdt.ContinuousProblem(fdt.losses.squared(states, p), fdt.families.binomial(1, states))
    best = fdt.minimax(problem)
    assert best.rule.actions == pytest.approx([0.32, 0.68], abs=1e-4) and best.proved
    assert best.value == pytest.approx(0.8 * 0.2 * 0.36) and best.support.tolist() == states


def test_regret_when_the_actions_do_not_cover_the_states():
    for actions in fdt.Interval(0.3, 0.6), [0.1, 0.4, 0.9]:
        problem = proportion(5, "squared", actions).regret()
        best = fdt.minimax(problem)
        grid = np.linspace(0.3, 0.6, 301) if isinstance(actions, fdt.Interval) else None
        finite = problem.on_grid(np.linspace(0, 1, 401), grid)
        assert best.converged and best.value == pytest.approx(fdt.minimax(finite).value, rel=2e-3)


def test_constraints_on_an_interval_of_actions():
    problem = proportion(6)
    free = fdt.minimax(problem)
    mirror = constraints.symmetric(lambda x: 6 - x, lambda estimate: 1 - estimate)
    best = fdt.minimax(problem, subject_to=[mirror, constraints.monotone()])
    assert best.converged and best.value == pytest.approx(free.value, rel=2e-6)
    backwards = fdt.minimax(problem, subject_to=constraints.monotone(-1))
    assert 0.2499 < backwards.lower <= 1 / 4 <= backwards.value < 0.250001
    unbiased = fdt.minimax(problem, subject_to=constraints.unbiased(problem))
    assert unbiased.converged and unbiased.rule.actions == pytest.approx(np.arange(7) / 6)
    assert unbiased.lower <= 1 / 24 * (1 + 1e-10) and unbiased.value == pytest.approx(1 / 24)


def test_a_cap_holds_between_the_states_too():
    squared, absolute = proportion(4), proportion(4, "absolute")
    cap = 1.03 * fdt.minimax(absolute).value
    best = fdt.minimax(squared, subject_to=constraints.risk_at_most(absolute, cap))
    assert cap * (1 - 1e-6) < fdt.worst_risk(absolute, best.rule).lower <= cap
    assert best.converged and best.lower > 1.01 / 36


def test_with_no_time_the_bracket_is_still_true():
    for problem, value in (proportion(10, "absolute"), 0.0982653), (trial(20, 20), 0.0269471):
        best = fdt.minimax(problem, time_limit=0)
        assert not best.converged and best.lower < value < best.value + 1e-7
        assert best.value >= fdt.worst_risk(problem, best.rule).lower
        assert "between" in repr(best)


def test_units_do_not_matter():
    values = []
    for centre, unit in (0, 1), (1e6, 1e3), (0, 1e-9):
        mean = fdt.Interval(centre - 2 * unit, centre + 2 * unit)
        normal = fdt.families.normal(mean, centre + unit * np.linspace(-4, 4, 21), unit)
        best = fdt.minimax(fdt.ContinuousProblem(fdt.losses.squared(mean), normal))
        values.append(best.value / unit**2 * best.converged)
    assert values == pytest.approx([values[0]] * 3, rel=2e-6)


def coin(state):
    return np.c_[1 - state, state]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fdt.Interval(0, np.inf), "must be bounded, but high is inf"),
        (lambda: fdt.Interval(1, 0), "from 1 to 0 is empty"),
        (lambda: fdt.families.binomial(3, fdt.Interval(0, 2)), "state 2.0"),
        (lambda: fdt.ContinuousProblem(np.subtract, coin), "states is missing"),
        (
            lambda: fdt.ContinuousProblem(
                np.subtract, lambda s: coin(s) * (1 - (s == 1) / 2)[:, None], states=p
            ),
            "state 1 sums to 0.5",
        ),
        (
            lambda: fdt.ContinuousProblem(np.subtract, lambda s: [1 - s, s], states=p),
            "a row of probabilities",
        ),
        (
            lambda: fdt.ContinuousProblem(lambda s, a: s * np.log(s) + a, coin, states=p),
            "state 0 and action 0 is nan",
        ),
        (lambda: fdt.ContinuousProblem(max, coin, states=p), "gets arrays"),
        (
            lambda: fdt.ContinuousProblem(
                fdt.losses.squared(fdt.Interval(0, 2)), fdt.families.binomial(1, p)
            ),
            "give them the same",
        ),
        (
            lambda: fdt.Problem(fdt.losses.squared(p), fdt.families.binomial(1, p)),
            "ContinuousProblem",
        ),
        (lambda: fdt.frontier(proportion(2)), "on_grid"),
        (lambda: fdt.blackwell(fdt.families.binomial(1, p), [[1]]), "on_grid"),
        (lambda: trial(1, 1, 1, 1), "past the limit of 3"),
        (lambda: proportion(2).risk([0, 0.5, 1], 1.5), "the state 1.5, outside"),
        (
            lambda: fdt.minimax(proportion(1), subject_to=constraints.linear([[1], [1]], 1)),
            r"\(linear\): it needs a list",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
