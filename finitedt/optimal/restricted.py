"""Bayes rules among those whose risk stays under given caps."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model.arithmetic.extended import Extended
from ..model.arithmetic.numbers import ROUNDING, Array, Number, infinite, like, scalar, tolerance
from ..model.labels import Labels, listing
from ..model.problem import Problem, require_problem
from ..model.reading.cells import read_flag
from ..model.reading.tables import one_each, read_vector
from ..model.report import Part, Report, Wording, by_state, show
from ..model.rule import Rule
from ..solver.errors import Infeasible
from ..solver.integer.search import NoDeterministicRule, Objective, best_deterministic
from ..solver.program import Program, Region
from ..solver.rows import Risks
from ..solver.tolerances import RTOL
from ..solver.watch import Watch, read_seconds
from ..typing import MaybeNone, NumberLike, PriorLike, VectorLike
from .admissibility import admissible_optimum
from .constraint_set import ConstraintSet, ConstraintsLike, Prices, price_table


class InfeasibleCaps(ValueError):
    """No rule meets the caps: under `prior`, the least Bayes risk is above `prior @ caps`."""

    def __init__(self, message: str, prior: Array) -> None:
        super().__init__(message, prior)
        self.prior = prior

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, eq=False, repr=False)
class RestrictedBayes(Report):
    """What `restricted_bayes` returns.

    With `w = prior + multipliers`, no rule's `w @ risk`, plus its constraints charged at their
    `prices`, is below `value + multipliers @ caps`.
    """

    value: Number
    rule: Rule
    risk: Array
    multipliers: Array | MaybeNone
    """The price of each cap: how fast the value falls as it rises. In fractions if floats cannot
    hold them. `None` if only deterministic rules were searched."""
    witness: Array | MaybeNone
    """A prior with no zero weight for which the rule is Bayes; `None` when `multipliers` is."""
    caps: Array
    states: Labels
    prices: Prices | MaybeNone
    """An array of multipliers for each constraint; `None` when `multipliers` is."""
    witness_prices: Prices | MaybeNone
    """The multipliers that go with `witness`, as in `Minimax`."""
    lower: Number
    """A bound on the best value. It is `value` itself unless a deterministic search stopped."""
    converged: bool
    """False if the time limit stopped the search among deterministic rules."""
    _constraints: tuple[str, ...]
    _wording: Wording

    def summary(self) -> list[Part]:
        words = self._wording
        columns: dict[str, Array | None] = {**words.column(self.risk)}
        if not infinite(self.caps).all():
            columns[words.say("cap", "at least")] = words.signed(self.caps)
            columns["multiplier"] = self.multipliers
        title = f"Restricted {words.bayes_risk} {words.show(self.value)}"
        if self.witness is None:
            title += ", among deterministic rules"
        if not self.converged:
            title += f" (out of time; the best may be {words.show(self.lower)})"
        prices = price_table(self._constraints, self.prices)
        return [title, self.rule.grid(), by_state(self.states, columns), *prices]


def restricted_bayes(
    problem: Problem, prior: PriorLike, caps: NumberLike | VectorLike | MaybeNone = None, *,
    subject_to: ConstraintsLike = None, randomized: bool = True,
    time_limit: float | MaybeNone = None,
) -> RestrictedBayes:  # fmt: skip
    """Minimise `prior @ risk` subject to `risk <= caps`. The rule is admissible.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.
    caps : number or vector, optional
        One number for all states, or one for each, with `inf` for no cap.
    subject_to : constraint or list of constraints, optional
        From `fdt.constraints`.
    randomized : bool
        With `False`, the rule is the best deterministic one.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    RestrictedBayes

    Raises
    ------
    InfeasibleCaps, InfeasibleConstraints
        If no rule meets the caps, or the constraints.
    TimeoutError
        If the time limit comes before there is a rule to give.

    Examples
    --------
    >>> import finitedt as fdt
    >>> best = fdt.restricted_bayes(fdt.examples.oil(), ["1/5", "4/5"], caps=7)
    >>> print(best.value, *best.risk)
    25/7 7 19/7
    """
    require_problem(problem, "restricted_bayes")
    problem.require_bounded("restricted_bayes")
    weights, caps = problem.prior(prior), _read_caps(problem, np.inf if caps is None else caps)
    randomized, constraints = (
        read_flag(randomized, "randomized"),
        ConstraintSet(problem, subject_to),
    )
    free, loss, states = infinite(caps), problem.loss, len(weights)
    levels = np.where(free, loss.min(axis=1), caps)
    program = Program(
        Risks(loss, problem.experiment.kernel, levels),
        Region.between(weights, np.where(free, weights, np.inf)),
        rounding=None if problem.exact else abs(levels) * float(ROUNDING),
    )
    with Watch("Restricted Bayes", read_seconds(time_limit)) as watch:
        try:
            solution = constraints.solve(program, RTOL, watch)
            rule, witness = admissible_optimum(constraints, solution, watch)
        except Infeasible as error:
            raise _conflict(constraints, error.weights, levels) from None
    extra, risk = solution.weights[:states] - weights, problem.risk(rule)
    best = RestrictedBayes(
        value=scalar(weights @ risk),
        rule=rule,
        risk=risk,
        multipliers=extra.where(extra > tolerance(loss) * weights, 0).plain(),
        witness=witness[:states].plain(),
        caps=caps,
        states=problem.states,
        prices=constraints.prices(solution.weights),
        witness_prices=constraints.prices(witness),
        lower=scalar(weights @ risk),
        converged=True,
        _constraints=constraints.kinds,
        _wording=problem.wording,
    )
    if randomized:
        return best
    program = constraints.added_to(program)
    average = program.region.lower
    objective = Objective(lambda _: average, average < 0, weights @ (loss.min(axis=1) - levels))
    try:
        found = best_deterministic(
            program, objective, rule.matrix, solution.weights, witness, RTOL, watch.deadline
        )
    except NoDeterministicRule:
        raise constraints.needs_randomization("" if free.all() else "the caps") from None
    risk = problem.risk(rule := constraints.rule(found.choice))
    value = scalar(weights @ risk)
    return replace(
        best, value=value, rule=rule, risk=risk, lower=found.bound(value, best.value),
        converged=found.gap is not None, multipliers=None, witness=None, prices=None,
        witness_prices=None,
    )  # fmt: skip


def _conflict(constraints: ConstraintSet, proof: Extended, levels: Array) -> ValueError:
    if proof[len(levels) :].positive.any():
        return constraints.conflict(proof, len(levels), "the caps")
    prior = proof[: len(levels)].shares().plain()
    states = listing([constraints.problem.states[s] for s in np.flatnonzero(prior > 0)])
    return InfeasibleCaps(
        "no rule meets the caps: under the prior in this error's .prior, on the states "
        f"{states}, every rule's Bayes risk is above their average, "
        f"{show(like(prior, levels) @ levels)}",
        prior,
    )


def _read_caps(problem: Problem, caps: Any) -> Array:
    table = read_vector(one_each(caps, problem.states), "caps", "state", problem.states)
    values = table.numbers(problem.exact)
    table.refuse(values == -np.inf, "no rule can meet that")
    return values
