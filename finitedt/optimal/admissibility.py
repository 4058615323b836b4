"""Admissibility and domination."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..model.arithmetic.extended import Extended
from ..model.arithmetic.numbers import TIE, Array, fractions, full
from ..model.problem import Problem, require_problem
from ..model.report import Part, Report, by_state
from ..model.rule import Rule
from ..solver.certificate import Certificate
from ..solver.errors import SolverError
from ..solver.program import Candidate, Program, Region
from ..solver.rows import Differences, Risks
from ..solver.watch import Watch, within
from ..typing import MaybeNone, RuleLike
from .constraint_set import ConstraintSet

_MAX_IMPROVEMENTS = 100
"""A float rule that rounding still improves after so many steps is reported as unproved."""


@dataclass(frozen=True, eq=False, repr=False)
class Admissibility(Report):
    """What `admissibility` returns. True if the rule is admissible."""

    admissible: bool
    witness: Array | MaybeNone
    """A prior with no zero weight for which the rule is Bayes; `None` if it is dominated."""
    dominated_by: Rule | MaybeNone
    """An admissible rule that dominates it; `None` if it is admissible. It is in fractions, even
    for a float problem, if it needs a probability such as `0.5 + 1e-38`."""
    rule: Rule
    problem: Problem

    def __bool__(self) -> bool:
        return self.admissible

    def summary(self) -> list[Part]:
        states, risk, words = (
            self.problem.states,
            self.problem.risk(self.rule),
            self.problem.wording,
        )
        if self.dominated_by is None:
            table = by_state(states, {**words.column(risk), "witness": self.witness})
            return ["Admissible: Bayes for a prior with no zero weight", table]
        improved = self.problem.risk(self.dominated_by)
        columns = {**words.column(risk), "improved": words.signed(improved)}
        if np.all(abs(improved - risk) * 10**5 <= abs(risk)):
            columns["change"] = words.signed(self._change(self.dominated_by))
        title = "Inadmissible: dominated by this rule"
        return [title, self.dominated_by.grid(), by_state(states, columns)]

    def _change(self, better: Rule) -> Array:
        """The change in risk, for when the printed digits cannot show it."""
        risks = Risks.of(self.problem.loss, self.problem.experiment.kernel)
        change = Differences(risks, self.rule.matrix).excess(better.matrix)
        return np.asarray(change.total.floats() * abs(change.signs(TIE)))


def admissibility(
    problem: Problem, rule: RuleLike, *, time_limit: float | None = None
) -> Admissibility:
    """Whether no rule, randomized or not, has `risk <= risk(rule)` with one state strict.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    rule : Rule, sequence, mapping or function
        In any form that `Problem.rule` takes.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    Admissibility
        True if the rule is admissible. It holds a witness, or else a rule that dominates this one.

    Raises
    ------
    TimeoutError
        If the time limit comes before the answer is proved.

    Examples
    --------
    >>> import finitedt as fdt
    >>> oil = fdt.examples.oil()
    >>> verdict = fdt.admissibility(oil, ["drill", "sell"])
    >>> verdict.admissible, bool(all(oil.risk(verdict.dominated_by) <= oil.risk(["drill", "sell"])))
    (False, True)
    """
    require_problem(problem, "admissibility")
    problem.require_bounded("admissibility")
    rule = problem.rule(rule)
    with within(time_limit):
        better, witness = improve(problem, rule)
    if better is rule:
        return Admissibility(True, witness, None, rule, problem)
    return Admissibility(False, None, better, rule, problem)


def improve(problem: Problem, rule: Any, watch: Watch | None = None) -> tuple[Rule, Array]:
    """The rule itself if it is admissible, else an admissible one that dominates it; and a witness.

    Minimises the summed risk with the rule's own risks as caps. One plus the caps' duals is the
    witness. Actions that risk an infinite loss are barred.
    """
    steps, current = list[_Step](), problem.rule(rule)
    while len(steps) < _MAX_IMPROVEMENTS:
        solution = _improvement(problem, current, watch)
        assert solution.witness is not None
        witness = solution.witness.shares().plain()
        if not solution.signs.any():
            return _restored(current, steps), witness
        better = problem.valid_rule(solution.rule).with_choice(solution.rule, solution.rule)
        if problem.exact or not solution.is_pivoted:
            return better, witness
        # Float ties are not transitive, so a pivoted rule is put to the same test again.
        steps.append(_Step(current, witness, better, problem.rule(better)))
        current = steps[-1].rounded
        same = [np.array_equal(s.start.matrix > 0, current.matrix > 0) for s in steps]
        if any(same):
            # A circle ends at the rule that only a move too minute for floats would improve.
            end = max(range(same.index(True), len(steps)), key=lambda i: steps[i].better.exact)
            return _restored(steps[end].start, steps[:end]), steps[end].witness
    raise SolverError("rounding keeps improving this rule; try exact=True")


class _Step(NamedTuple):
    start: Rule
    witness: Array
    better: Rule
    rounded: Rule


def _restored(rule: Rule, steps: list[_Step]) -> Rule:
    """The rule with what rounding took from it, wherever its actions are still the same."""
    residues = [s.better.matrix - fractions(s.rounded.matrix) for s in steps if s.better.exact]
    if not residues:
        return rule
    stored = fractions(rule.matrix)
    matrix = stored + sum(residues)
    fits = (np.sign(matrix) == np.sign(stored)).all(axis=1, keepdims=True)
    return rule.with_choice(np.where(fits, matrix, stored), stored)


def _improvement(problem: Problem, rule: Rule, watch: Watch | None) -> Certificate:
    from ..solver.solve import solve

    loss = problem.finite_loss
    region = Region.between(full(len(loss), 1, loss))
    kernel, barred = problem.experiment.kernel, problem.risks_infinity()
    program = Program(Differences(Risks.of(loss, kernel), rule.matrix), region, barred)
    return solve(program, watch=watch)


def admissible_optimum(
    constraints: ConstraintSet, solution: Candidate, watch: Watch | None = None
) -> tuple[Rule, Extended]:
    """A rule as good in every state as a program's solution, and admissible under the constraints.

    Its witness has weights on the states that sum to 1, and ends with those of the constraints.
    """
    problem, rule, witness = constraints.problem, constraints.rule(solution.rule), solution.witness
    if witness is not None:
        return rule, witness / witness[: len(problem.states)].sum()
    if constraints:
        raise SolverError("floats could not prove the rule admissible; try exact numbers")
    improved, weights = improve(problem, rule, watch)
    return problem.rule(improved), Extended.like(weights, problem.loss)
