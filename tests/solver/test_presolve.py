"""Forcing rows, against the verdicts of exact arithmetic."""

import numpy as np
import pytest

import finitedt as fdt
from finitedt.solver import solve as solving
from finitedt.solver.floating import witness

import zoo
from certificates import check_dominates, check_in_floats


@pytest.mark.parametrize("family", [zoo.taxis(150), zoo.taxis(90, 2, "absolute"), zoo.banded(150)])
def test_a_stepwise_bayes_rule_needs_no_linear_program(family, monkeypatch):
    monkeypatch.delattr(witness, "_direction")
    verdict = zoo.judge(fdt, family)
    check_in_floats(verdict.problem, verdict.rule, verdict.witness)


@pytest.mark.parametrize("seed", range(60))
def test_partly_forced_rules_get_the_exact_verdict(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    loss, counts = rng.integers(0, 4, (7, 4)), np.tril(rng.integers(0, 3, (7, 7)), seed % 2)
    counts[np.arange(7), np.arange(7)] += 1
    # Rows that sum to 32 are the same in floats and in fractions.
    counts[:, 0] += 32 - counts.sum(axis=1)
    choice = loss.argmin(axis=1)
    choice[rng.integers(2, 7, seed % 3)] = rng.integers(4)
    exact = fdt.Problem(loss, [[f"{count}/32" for count in row] for row in counts])
    expected = fdt.admissibility(exact, exact.rule(indices=choice))

    monkeypatch.setattr(solving, "is_small", lambda program: False)
    problem = fdt.Problem(1.0 * loss, counts / 32)
    verdict = fdt.admissibility(problem, problem.rule(indices=choice))
    assert verdict.admissible == expected.admissible
    if verdict:
        check_in_floats(problem, verdict.rule, verdict.witness)
    else:
        check_dominates(problem, verdict.dominated_by, verdict.rule)
