"""Bayes policies."""

from typing import Any

from ..model.arithmetic.numbers import scalar
from ..model.sequential.policy import Policy
from ..model.sequential.problem import SequentialProblem
from ..results.policies import SequentialBayes
from .face import PolicyFace
from .induction import Induction


def staged_bayes(problem: SequentialProblem, prior: Any) -> SequentialBayes:
    """`finitedt.bayes`, for a problem in stages."""
    prior = problem.prior(prior)
    best = Induction(problem).admissible(prior)
    risk = best.regret + problem.loss.min(axis=1)
    return SequentialBayes(
        value=scalar(prior @ risk),
        rule=Policy(problem._stages, best.moves, problem.problem, prior, best.best_actions),
        states=problem.states,
        prior=prior,
        risk=risk,
        face=PolicyFace(problem, prior),
        problem=problem,
    )
