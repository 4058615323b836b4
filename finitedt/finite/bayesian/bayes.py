"""Bayes rules."""

from typing import Any

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array, expectation, infinite, scalar
from ...model.problem import Problem, require_problem
from ...results.bayes import Bayes
from ...results.face import Face
from ...solver.pricing import best_actions, undominated_choice
from ...solver.rows import Risks


def finite_bayes(problem: Problem, prior: Any) -> Bayes:
    """`finitedt.bayes`, for a finite problem."""
    require_problem(problem, "bayes")
    weights = problem.prior(prior)
    support = weights > 0
    risks = Risks.of(problem.finite_loss, problem.experiment.kernel)
    if problem.is_bounded:
        _, tied = best_actions(risks, Extended.of(weights))
        choice = undominated_choice(risks, tied, np.arange(len(weights)))
    else:
        harmful = problem.risks_infinity(support)
        lost = harmful.all(axis=1, keepdims=True)
        tied = best_actions(risks, Extended.of(weights), harmful & ~lost)[1] | lost
        choice = _sparing_choice(problem, risks, weights, tied)
    rule = problem.valid_rule(choice)
    risk = problem.risk(rule)
    value = expectation(weights, risk)[()]
    return Bayes(
        value=scalar(value),
        rule=rule,
        states=problem.states,
        prior=weights,
        risk=risk,
        face=Face(problem, weights, tied),
        problem=problem,
    )


def _sparing_choice(problem: Problem, risks: Risks, prior: Array, tied: Array) -> Array:
    """A choice within the ties that no other one dominates, where some losses are infinite.

    Where every action has infinite posterior loss, all of them tie. The prior on the states whose
    risk stays finite then decides, so that those states are weighed alike at all observations.
    """
    safe, spared = _sparing(problem, prior, tied)
    _, best = best_actions(risks, Extended.of(prior * spared), ~safe)
    return undominated_choice(risks, best, np.flatnonzero(spared))


def _sparing(problem: Problem, prior: Array, tied: Array) -> tuple[Array, Array]:
    """Narrow the ties to keep each state's risk finite, likeliest first; and a mask of those kept.

    The others' risk is infinite whatever else is chosen, so they get no say.
    """
    spared = np.ones(len(problem.states), dtype=bool)
    exposed = np.flatnonzero(infinite(problem.loss).any(axis=1))
    for state in exposed[np.argsort(-prior[exposed], kind="stable")]:
        safe = tied & ~problem.risks_infinity(np.arange(len(spared)) == state)
        spared[state] = safe.any(axis=1).all()
        tied = safe if spared[state] else tied
    return tied, spared
