"""Minimax rules and least favourable priors."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array, Number, scalar
from ...model.labels import Labels, quote
from ...model.problem import Problem, require_problem
from ...model.reading.cells import read_flag, read_limit
from ...model.report import LOSSES, MAX_ROWS, Part, Report, Wording, by_state, show
from ...model.rule import Rule
from ...solver.errors import Infeasible, OutOfTime, SolverError, Unbounded
from ...solver.integer.search import NoDeterministicRule, Objective, best_deterministic
from ...solver.tolerances import RTOL
from ...solver.watch import Watch, read_seconds
from ...typing import MaybeNone
from ..admissibility import admissible_optimum
from ..constraint_set import ConstraintSet, ConstraintsLike, Prices, price_table
from .bracket import Bound, Bracket
from .game import Game
from .prior_set import Adversary, PriorSet


@dataclass(frozen=True, eq=False, repr=False)
class Minimax(Report):
    """What `minimax` returns. The minimax value lies between `lower` and `value`."""

    value: Number
    """The rule's worst risk."""
    rule: Rule
    risk: Array
    prior: Array | MaybeNone
    """A least favourable prior; `None` if only deterministic rules were searched."""
    lower: Number
    """The least Bayes risk under `prior`, with the constraints charged at their `prices`; for
    deterministic rules, the bound of the search."""
    witness: Array | MaybeNone
    """A prior with no zero weight for which the rule is Bayes; `None` when `prior` is."""
    states: Labels
    converged: bool
    """False if the time limit came before the gap closed."""
    priors: PriorSet | None = None
    """The set of priors over which the worst was taken; `None` for all of them."""
    prices: Prices | MaybeNone = ()
    """An array of multipliers for each constraint; `None` when `prior` is."""
    witness_prices: Prices | MaybeNone = ()
    """The multipliers that go with `witness`. Only constraints that the rule meets exactly have
    any, and with them charged the rule is Bayes."""
    _constraints: tuple[str, ...] = ()
    _wording: Wording = LOSSES

    def summary(self) -> list[Part]:
        words = self._wording
        title = words.say("minimax value", "maximin payoff")
        title = title.capitalize() if self.priors is None else f"Gamma-{title}"
        if self.converged:
            title += f" {words.show(self.value)}"
        else:
            low, high = sorted(map(words.signed, (self.lower, self.value)))
            title += f" between {show(low)} and {show(high)} (out of time)"
        if self.prior is None:
            title += ", among deterministic rules"
        size, shown = len(self.states), np.arange(len(self.states))
        parts: list[Part] = [title, self.rule.grid()]
        if size > MAX_ROWS:
            keys = [-self.risk] if self.prior is None else [-self.risk, -self.prior]
            shown = np.sort(np.lexsort(keys)[:MAX_ROWS])
            parts.append(f"The {MAX_ROWS} least favourable of {size:,} states")
        prior = None if self.prior is None else self.prior[shown]
        columns = {**words.column(self.risk[shown]), "least favourable prior": prior}
        parts.append(by_state(tuple(self.states[s] for s in shown), columns))
        return [*parts, *price_table(self._constraints, self.prices)]


def minimax(
    problem: Problem, *, randomized: bool = True, rtol: float = RTOL,
    time_limit: float | MaybeNone = None, priors: PriorSet | None = None,
    subject_to: ConstraintsLike = None,
) -> Minimax:  # fmt: skip
    """`finitedt.minimax`, for a finite problem."""
    require_problem(problem, "minimax")
    adversary = Adversary.all(problem) if priors is None else _read_priors(priors, problem)
    options = (
        read_flag(randomized, "randomized"),
        read_limit(rtol, "rtol"),
        read_seconds(time_limit),
    )
    best, _ = solve_game(Bracket(ConstraintSet(problem, subject_to), adversary), *options)
    return replace(best, priors=priors)


def solve_game(
    bracket: Bracket, randomized: bool, rtol: float, seconds: float
) -> tuple[Minimax, Extended]:
    """The result; and the weights, on the states and the constraints, of the randomized optimum."""
    best, proof = _randomized(bracket, rtol, seconds)
    best = best if randomized else _deterministic(bracket, best, proof, rtol)
    kinds, wording = bracket.constraints.kinds, bracket.problem.wording
    return replace(best, _constraints=kinds, _wording=wording), proof.weights


class _Proof(NamedTuple):
    """Weights on the states and the constraints; and the deadline, for a search that follows."""

    weights: Extended
    witness: Extended
    deadline: float


def _randomized(bracket: Bracket, rtol: float, seconds: float) -> tuple[Minimax, _Proof]:
    problem, constraints, game = bracket.problem, bracket.constraints, Game.of(bracket)
    listens = seconds < np.inf and game.has_states_as_rows and not constraints
    with Watch("Minimax", seconds, bracket.hear if listens else None) as watch:
        try:
            solution = constraints.solve(game.program, rtol, watch)
            weights = game.priced_prior(solution.weights)
            lower = bracket.below_priced(weights)
            if not game.has_states_as_rows:
                solution = replace(solution, witness=None)
            rule, witness = admissible_optimum(constraints, solution, watch)
        except Infeasible as error:
            raise constraints.conflict(error.weights) from None
        except Unbounded:
            raise SolverError("rounding has emptied the set of priors; try exact=True") from None
        except OutOfTime:
            # An unfinished solve has no rule that is sure to meet the constraints.
            if constraints:
                raise
            upper, positive, lower = bracket.best()
            weights, witness = (Extended.like(w, problem.loss) for w in (lower.prior, positive))
            converged = bracket.is_closed(upper, lower, rtol)
        else:
            upper, converged = bracket.above(rule), True
            _require_closed(bracket, upper, lower, solution.rule, rtol)
    value, states = _worst(bracket.adversary, upper.risk), len(problem.states)
    best = Minimax(
        value, upper.rule, upper.risk, lower.prior, min(lower.value, value),
        witness[:states].plain(), problem.states, converged,
        prices=constraints.prices(weights), witness_prices=constraints.prices(witness),
    )  # fmt: skip
    # A hull's own rows lie between the states and the constraints.
    witness = witness[np.r_[:states, len(witness) - len(weights) + states : len(witness)]]
    return best, _Proof(weights, witness, watch.deadline)


def _require_closed(
    bracket: Bracket, upper: Bound, lower: Bound, solved: Array, rtol: float
) -> None:
    """The rule dominates the one solved for, so a gap that is rounding for either is closed."""
    if not bracket.is_closed(upper, lower, rtol) and not bracket.is_closed(
        bracket.above(bracket.problem.valid_rule(solved)), lower, rtol
    ):
        raise SolverError(
            f"the minimax value lies between {show(lower.value)} and {show(upper.value)}, "
            "but floats could not close the gap; try exact=True"
        )


def _deterministic(bracket: Bracket, relaxed: Minimax, proof: _Proof, rtol: float) -> Minimax:
    """The search among deterministic rules, from the likeliest actions of the randomized one."""
    program, adversary, states = bracket.program, bracket.adversary, relaxed.states

    def worst(excess: Array) -> Array:
        return np.append(adversary.worst(excess[: len(states)]), 0 * excess[len(states) :])

    objective = Objective(worst, ~program.is_side & adversary.is_everything)
    try:
        found = best_deterministic(
            program, objective, relaxed.rule.matrix, *proof[:2], rtol, proof.deadline
        )
    except NoDeterministicRule:
        raise bracket.constraints.needs_randomization() from None
    upper = bracket.above(bracket.constraints.rule(found.choice))
    value = _worst(adversary, upper.risk)
    return Minimax(
        value, upper.rule, upper.risk, None, found.bound(value, relaxed.lower), None, states,
        found.gap is not None, prices=None, witness_prices=None,
    )  # fmt: skip


def _worst(adversary: Adversary, risk: Array) -> Number:
    return scalar(adversary.worst(risk) @ risk)


def _read_priors(priors: PriorSet, problem: Problem) -> Adversary:
    if not isinstance(priors, PriorSet):
        raise ValueError(
            f"priors is {quote(priors)}; expected a set from finitedt.priors, such as hull(...)"
        )
    return priors.on(problem)
