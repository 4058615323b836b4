"""The calls that take a finite problem or a continuous one."""

from typing import overload

import numpy as np

from ..hypotheses import power
from ..model.arithmetic.numbers import scalar
from ..model.problem import Problem, require_problem
from ..model.reading.cells import read_flag, read_limit, read_probability
from ..optimal.constraint_set import ConstraintsLike
from ..optimal.games import minimax as finite
from ..optimal.games.prior_set import PriorSet
from ..solver.errors import SolverError
from ..solver.tolerances import RTOL
from ..solver.watch import read_seconds
from ..typing import HypothesisLike, NumberLike, RuleLike, TableLike
from .bounds import maximize
from .exchange.minimax import Exchange
from .exchange.tests import continuous_test
from .model.experiment import ContinuousExperiment
from .model.problem import ContinuousProblem
from .model.sets import Box, as_labels, as_public
from .results import ContinuousMinimax, ContinuousTest, WorstRisk

CONTINUOUS_RTOL = 1e-6


@overload
def minimax(
    problem: Problem, *, randomized: bool = ..., rtol: float | None = ...,
    time_limit: float | None = ...,
    priors: PriorSet | None = ..., subject_to: ConstraintsLike = ...,
) -> finite.Minimax: ...  # fmt: skip
@overload
def minimax(
    problem: ContinuousProblem, *, randomized: bool = ..., rtol: float | None = ...,
    time_limit: float | None = ..., subject_to: ConstraintsLike = ...,
) -> ContinuousMinimax: ...  # fmt: skip
def minimax(
    problem: Problem | ContinuousProblem, *, randomized: bool = True, rtol: float | None = None,
    time_limit: float | None = None, priors: PriorSet | None = None,
    subject_to: ConstraintsLike = None,
) -> finite.Minimax | ContinuousMinimax:  # fmt: skip
    """The rule whose worst risk is least, with a least favourable prior that proves it.

    For a finite problem the rule is admissible, and actions are barred wherever they risk an
    infinite loss. For a continuous one, `value` bounds the rule's risk in every state.

    Parameters
    ----------
    problem : Problem or ContinuousProblem
        The loss and the likelihood.
    randomized : bool
        With `False`, the rule is the best deterministic one. With a convex loss and an interval of
        actions, it is deterministic anyway.
    rtol : float, optional
        The search stops when `value - lower <= rtol * (value - floor)`, where `floor` is the
        largest of the states' least losses. The default is 1e-7, or 1e-6 for a continuous problem.
        Small float problems are solved to rounding, and exact ones exactly.
    time_limit : float, optional
        After so many seconds the best bounds so far come back, with `converged` false.
    priors : set from `fdt.priors`, optional
        Minimises the largest Bayes risk over this set instead. For finite problems only.
    subject_to : constraint or list of constraints, optional
        From `fdt.constraints`.

    Returns
    -------
    Minimax or ContinuousMinimax

    Raises
    ------
    InfeasibleConstraints
        If no rule meets the constraints.
    TimeoutError
        If the time limit comes before any rule is known to meet the constraints.
    SolverError
        If floats cannot prove an answer.

    Examples
    --------
    >>> import finitedt as fdt
    >>> fdt.minimax(fdt.examples.oil())
    Minimax value 261/59
      observation  drill   sell  share
      flat             0      1      0
      dome         35/59      0  24/59
      state    risk  least favourable prior
      oil    261/59                   24/59
      dry    261/59                   35/59
    """
    if not isinstance(problem, ContinuousProblem):
        return finite.minimax(
            problem, randomized=randomized, rtol=RTOL if rtol is None else rtol,
            time_limit=time_limit, priors=priors, subject_to=subject_to,
        )  # fmt: skip
    if priors is not None:
        raise ValueError(
            "priors needs finitely many states; use the problem's on_grid(states, actions)"
        )
    rtol = CONTINUOUS_RTOL if rtol is None else read_limit(rtol, "rtol")
    exchange = Exchange(
        problem, subject_to, read_flag(randomized, "randomized"), rtol, read_seconds(time_limit)
    )
    upper, lower = exchange.run()
    # Bounds may cross by rounding. More than that shows that one of them is false.
    if lower.value - upper.value > CONTINUOUS_RTOL * abs(upper.value) + exchange.rounding:
        raise SolverError(f"the lower bound {lower.value} is above the upper bound {upper.value}")
    support, prior = (
        (None, None)
        if lower.prior is None
        else (as_public(lower.prior.states), lower.prior.weights)
    )
    return ContinuousMinimax(
        upper.value, upper.rule, min(lower.value, upper.value), support, prior, lower.prices,
        exchange.is_proved, exchange.is_closed(upper.value, lower.value), problem,
        tuple(member.name for member in exchange.members),
    )  # fmt: skip


def worst_risk(
    problem: Problem | ContinuousProblem, rule: RuleLike, *, rtol: float = 1e-8
) -> WorstRisk:
    """The supremum of a rule's risk over all the states.

    Parameters
    ----------
    problem : Problem or ContinuousProblem
        The loss and the likelihood.
    rule : Rule, sequence, mapping or function
        Any rule on the problem's observations, including one that was solved on a grid.
    rtol : float
        The relative gap between the two bounds, for a continuous problem.

    Returns
    -------
    WorstRisk

    Examples
    --------
    >>> import finitedt as fdt
    >>> p = fdt.Interval(0, 1)
    >>> proportion = fdt.ContinuousProblem(fdt.losses.squared(p), fdt.families.binomial(25, p))
    >>> fdt.worst_risk(proportion, lambda x: x / 25)
    Worst risk 0.01, in state 0.5 (proved)
    """
    rtol = read_limit(rtol, "rtol")
    if not isinstance(problem, ContinuousProblem):
        require_problem(problem, "worst_risk")
        risk = problem.risk(rule)
        value = scalar(risk.max())
        return WorstRisk(value, value, problem.states[risk.argmax()], True, problem.wording)
    found = maximize(problem.risk_function(problem.rule(rule)), problem.domain, rtol)
    state = as_labels(found.states[:1])[0]
    # Listed states are all evaluated, but a regret may still need a search among the actions.
    is_sought = problem.is_regret and isinstance(problem.loss.actions, Box)
    proved = problem.is_proved or not (problem.domain.patches or is_sought)
    return WorstRisk(found.upper, float(found.risks[0]), state, proved, problem.wording)


@overload
def most_powerful_test(
    experiment: ContinuousExperiment, null: HypothesisLike, alternative: HypothesisLike,
    alpha: NumberLike,
    *, subject_to: ConstraintsLike = ..., randomized: bool = ..., time_limit: float | None = ...,
) -> ContinuousTest: ...  # fmt: skip
@overload
def most_powerful_test(
    experiment: TableLike, null: HypothesisLike, alternative: HypothesisLike, alpha: NumberLike,
    *, subject_to: ConstraintsLike = ..., randomized: bool = ..., time_limit: float | None = ...,
) -> power.MostPowerfulTest: ...  # fmt: skip
def most_powerful_test(
    experiment: TableLike | ContinuousExperiment, null: HypothesisLike, alternative: HypothesisLike,
    alpha: NumberLike, *, subject_to: ConstraintsLike = None, randomized: bool = True,
    time_limit: float | None = None,
) -> power.MostPowerfulTest | ContinuousTest:  # fmt: skip
    """Maximise the least `likelihood[alternative] @ reject`, with the null's at most `alpha`.

    For a finite experiment the test is admissible, and is the uniformly most powerful one if there
    is one. For a continuous family, its size is within `alpha` in every state of the null.

    Parameters
    ----------
    experiment : Experiment, likelihood table or ContinuousExperiment
        The likelihood.
    null : state or list of states
        For a continuous family, also an `Interval`, a `Polytope`, or a list of them.
    alternative : the same, or a mapping or Series from states to weights
        With weights, the test has the greatest weighted average power. They need not sum to 1.
    alpha : number from 0 to 1
        The level.
    subject_to : constraint or list of constraints, optional
        From `finitedt.constraints`. The test's actions are "accept" and "reject", in that order.
    randomized : bool
        With `False`, the test is the best one that never tosses a coin.
    time_limit : float, optional
        Seconds. A search among deterministic tests then gives the best that it has found.

    Returns
    -------
    MostPowerfulTest or ContinuousTest

    Raises
    ------
    InfeasibleConstraints
        If no test of the level meets the constraints.
    TimeoutError
        If the time limit comes before there is a test to give.

    Examples
    --------
    >>> import finitedt as fdt
    >>> coin = fdt.families.binomial(5, ["1/4", "1/2", "3/4", "9/10"])
    >>> fdt.most_powerful_test(coin, ["1/4", "1/2"], ["3/4", "9/10"], alpha="1/10")
    Uniformly most powerful test at level 1/10: size 1/10, least power 1053/2560
      observation  reject
      0 to 3            0
      4             11/25
      5                 1
    """
    if not isinstance(experiment, ContinuousExperiment):
        return power.most_powerful_test(
            experiment, null, alternative, alpha, subject_to=subject_to, randomized=randomized,
            time_limit=time_limit,
        )  # fmt: skip
    level, is_mixed = (
        float(read_probability(alpha, "alpha", np.zeros(0))),
        read_flag(randomized, "randomized"),
    )
    return continuous_test(
        experiment, null, alternative, level, subject_to, is_mixed, read_seconds(time_limit)
    )
