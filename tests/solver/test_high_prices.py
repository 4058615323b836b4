"""Caps with no room, whose prices are so high that a tie in a cap could hide a gap."""

import logging
from dataclasses import replace

import numpy as np
import pytest

import finitedt as fdt
from finitedt.model.arithmetic.extended import Extended
from finitedt.model.arithmetic.numbers import dot
from finitedt.model.kernels import Dense
from finitedt.solver import solve
from finitedt.solver.certificate import check
from finitedt.solver.program import Candidate, Program, Region
from finitedt.solver.rows import Risks

import zoo
from certificates import check_in_floats, exactly


@pytest.mark.parametrize("price", [1e14, 1e21, 1e200])
@pytest.mark.parametrize("is_pivoted", [False, True])
def test_no_price_excuses_a_worse_rule(price, is_pivoted):
    # The first two states' risks add up to 1, so caps of 1/2 can have any equal prices. An even
    # mix of the first two actions meets them, and so does one of the last two, which is better.
    loss = np.array([[0, 1, 0.75, 0.25], [1, 0, 0.25, 0.75], [1, 1, 0, 0.01]])
    prior = np.array([0.25, 0.25, 0.5])
    risks = Risks(loss, Dense(np.ones((3, 1))), np.array([0.5, 0.5, 0]))
    program = Program(risks, Region.between(prior, np.array([np.inf, np.inf, 0.5])))
    weights = Extended.of(prior + price * np.array([1, 1, 0]))
    worse = Candidate(np.array([[0.5, 0.5, 0, 0]]), Extended.of(np.zeros(0)), weights)
    assert check(program, replace(worse, is_pivoted=is_pivoted), 1e-7) is None
    best = Candidate(
        np.array([[0, 0, 0.5, 0.5]]), worse.multipliers, Extended.of(prior + np.array([0.01, 0, 0]))
    )
    assert check(program, best, 1e-7)


def with_no_candidates(method):
    """The method leaves its estimate to the next, as it does when none of its candidates holds."""

    def spent(task):
        list(method(task))
        return iter(())

    return spent


@pytest.mark.parametrize(
    ("size", "by_penalty"),
    [
        ((82, 6, "absolute"), True),
        ((45, 7, "squared"), True),
        pytest.param((82, 6, "absolute"), False, marks=pytest.mark.slow),
        pytest.param((106, 5, "linex"), True, marks=pytest.mark.slow),
        pytest.param((103, 4, "zero_one"), False, marks=pytest.mark.slow),
    ],
)
def test_the_minimax_value_as_a_cap_gets_the_best_rule(size, by_penalty, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "finitedt")
    problem = fdt.Problem(*zoo.taxis(*size))
    prior = zoo.bump(size[0])
    minimax = fdt.minimax(problem)
    if by_penalty:
        # Whether generation alone succeeds here depends on how the processor rounds.
        generation = with_no_candidates(solve._row_and_column_generation)
        monkeypatch.setattr(solve, "_row_and_column_generation", generation)
    best = fdt.restricted_bayes(problem, prior, minimax.value)
    if by_penalty:
        assert "bounding the prices" in caplog.text
    assert "penalty_method proved nothing" not in caplog.text
    assert best.risk.max() <= minimax.value * (1 + 1e-11)
    assert best.value <= prior @ minimax.risk * (1 + 1e-7)
    check_in_floats(problem, best.rule, best.witness)

    # The Lagrangian bound, in fractions: no rule that meets the caps exactly is below it.
    prices = exactly(best.multipliers)
    weights = exactly(prior) + prices
    gaps = exactly(problem.loss) - exactly([minimax.value])
    scores = dot(exactly(problem.likelihood).T, weights[:, None] * gaps)
    assert best.value <= float(scores.min(axis=1).sum() + minimax.value) * (1 + 3e-7)


def test_a_small_problem_is_pivoted_again_with_room(caplog):
    caplog.set_level(logging.INFO, "finitedt")
    problem = fdt.Problem(*zoo.taxis(12, 15))
    prior = zoo.bump(12)
    minimax = fdt.minimax(problem)
    best = fdt.restricted_bayes(problem, prior, minimax.value)
    assert "simplex_method proved nothing" in caplog.text
    assert best.risk.max() <= minimax.value * (1 + 1e-11)
    assert best.value <= prior @ minimax.risk
    check_in_floats(problem, best.rule, best.witness)


@pytest.mark.parametrize("table", [(3, 21, "two_sided"), (5, 11, "one_sided")])
def test_a_tiny_objective_is_not_mistaken_for_a_high_price(table):
    law, null, alternative = zoo.table_test(*table)
    test = fdt.most_powerful_test(law, null, alternative, 1e-10)
    p, q = test.null_prior @ law[null], test.alternative_prior @ law[alternative]
    bound = test.threshold * 1e-10 + np.maximum(q - test.threshold * p, 0).sum()
    assert (law[null] @ test.reject).max() <= 1e-10 * (1 + 1e-10)
    assert test.power == pytest.approx(bound, rel=1e-3, abs=0)
