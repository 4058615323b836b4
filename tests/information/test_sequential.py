"""Sequential sampling, against a recursion over every path."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt

import oracle
from problems import both_kinds, tied_prior, tied_tables

COIN = [[0, 20], [20, 0]], [["2/3", "1/3"], ["1/3", "2/3"]]
EVEN = ["1/2", "1/2"]


def stop_and_go(loss, likelihood, weights, costs):
    """The weighted risks of stopping now and of drawing once more."""
    stop = min(weights @ loss)
    if not costs:
        return stop, math.inf
    later = (min(stop_and_go(loss, likelihood, weights * p, costs[1:])) for p in likelihood.T)
    return stop, costs[0] * weights.sum() + sum(later)


def walk(step, loss, likelihood, prior, costs, chances):
    """Check each step that can be reached; return risk and sample size in each state."""
    stop, go = stop_and_go(loss, likelihood, prior * chances, costs)
    # A tie is broken for the states with no weight, if any of them is still possible.
    if stop != go or not chances[prior == 0].any():
        assert step.stop == (stop <= go)
    if total := prior @ chances:
        assert step.posterior == pytest.approx(prior * chances / total, rel=1e-12, abs=0)
    if step.stop:
        assert (prior * chances) @ loss[:, step.action] == stop
        columns = [tuple(column) for column in loss[chances > 0].T]
        assert oracle.is_admissible(columns, columns[step.action])
        return np.array([chances * loss[:, step.action], 0 * chances])
    return np.array([costs[0] * chances, chances]) + sum(
        walk(step.observe(x), loss, likelihood, prior, costs[1:], chances * p)
        for x, p in enumerate(likelihood.T)
        if (chances * p).any()
    )


@pytest.mark.parametrize("seed", range(50))
def test_against_every_path(seed):
    rng = np.random.default_rng(seed)
    loss, likelihood = map(np.array, tied_tables(seed))
    if seed % 2:
        loss = np.array(1 - np.eye(len(loss), dtype=int), dtype=object)
    prior = np.array(tied_prior(rng, len(loss)))
    costs = [Fraction(int(k), 60) for k in rng.integers(0, 3, rng.integers(0, 5))]
    value = min(stop_and_go(loss, likelihood, prior, costs))
    for problem in both_kinds(loss, likelihood):
        best = fdt.sequential(problem, prior, cost=costs, horizon=len(costs))
        risk, size = walk(best.policy.start(), loss, likelihood, prior, costs, 0 * prior + 1)
        found, truth = [best.value, *best.risk, *best.sample_size], [value, *risk, *size]
        assert found == (truth if problem.exact else pytest.approx(truth, rel=1e-12, abs=0))
        assert not problem.exact or {type(number) for number in found} == {Fraction}
        assert best.action_probabilities.sum(axis=1) == pytest.approx(1)
        staged = fdt.SequentialProblem(problem, cost=costs, horizon=len(costs))
        assert fdt.admissibility(staged, best.policy).admissible


@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (1e-12, 0), (1e15, 0), (1, 1e9)])
def test_floats_give_the_exact_policy_in_any_units(unit, shift):
    exact = fdt.sequential(fdt.Problem(*COIN), EVEN, cost="1/10", horizon=40)
    problem = fdt.Problem(np.array(COIN[0], dtype=float) * unit + shift, COIN[1])
    rounded = fdt.sequential(problem, EVEN, cost=unit / 10, horizon=40)
    assert rounded.policy.to_frame().equals(exact.policy.to_frame())


def test_a_long_horizon_does_not_underflow():
    problem = fdt.Problem([[0, 1], [1, 0]], [[0.999, 0.001], [0.001, 0.999]])
    policy = fdt.sequential(problem, EVEN, cost=1e-9, horizon=400).policy
    assert not policy.at([199, 199]).stop
    assert policy.at([199, 199]).posterior == pytest.approx([0.5, 0.5])
    assert (policy.at([201, 199]).action, policy.at({0: 199, 1: 201}).action) == (0, 1)


def test_faint_states_choose_when_the_likely_one_is_indifferent():
    likelihood = [[1e-3, 1 - 1e-3], [0.9, 0.1], [0.89, 0.11]]
    problem = fdt.Problem([[0, 0], [0, 1], [1, 0]], likelihood)
    assert fdt.sequential(problem, [1 / 3] * 3, cost=1, horizon=400).policy.at({1: 400}).action == 1


def test_following_the_policy():
    best = pickle.loads(pickle.dumps(fdt.sequential(fdt.Problem(*COIN), EVEN, cost=1, horizon=10)))
    assert best.value == Fraction(149642, 19683)
    stream = iter([1, 1, 0])
    last = best.policy.run(stream)
    assert (last.action, last.counts, list(stream)) == (1, (0, 2), [0])
    assert best.policy.run([1, 0]).action is None
    with pytest.raises(ValueError, match="has stopped"):
        last.observe(0)
    with pytest.raises(ValueError, match="unknown observation 2"):
        best.policy.run([2])
    with pytest.raises(ValueError, match="11 draws would pass the horizon of 10"):
        best.policy.at([5, 6])
    with pytest.raises(ValueError, match="no state can produce"):
        fdt.sequential(fdt.Problem(COIN[0], np.eye(2)), EVEN, cost=1, horizon=2).policy.at([1, 1])


@pytest.mark.parametrize(
    ("cost", "horizon", "message"),
    [
        (-1, 2, "cost is -1"),
        ([1, -1], 2, "cost for draw 2 is -1"),
        ([1], 2, "cost has 1 entries; expected 2"),
        ([1], 0, "cost has 1 entries; expected 0"),
        (1, 2.5, "horizon is 2.5"),
        (1, 10**12, "past the limit"),
        (1, 5000, "more than the limit"),
        (1, 200, "use floats"),
    ],
)
def test_refusals(cost, horizon, message):
    with pytest.raises(ValueError, match=message):
        fdt.sequential(fdt.examples.wildcatter(), [1, 0, 0], cost=cost, horizon=horizon)


def test_infinite_losses_are_refused():
    with pytest.raises(ValueError, match="sequential needs finite losses"):
        fdt.sequential(fdt.Problem([[0, math.inf]]), [1], cost=1, horizon=1)


def test_a_whole_float_names_a_stage():
    coin = fdt.Problem([[0, 20], [20, 0]], [["2/3", "1/3"], ["1/3", "2/3"]])
    policy = fdt.sequential(coin, ["1/2", "1/2"], cost=1, horizon=3).policy
    assert policy.stage(2.0)[0].tolist() == [[2, 0], [1, 1], [0, 2]]
