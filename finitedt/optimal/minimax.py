"""Minimax rules and least favourable priors."""

from dataclasses import dataclass, replace

import numpy as np

from ..model.cells import read_limit
from ..model.labels import Labels, quote
from ..model.numbers import Array, Number, floats, is_exact, scalar
from ..model.problem import Problem, require_problem
from ..model.report import LOSSES, MAX_ROWS, Part, Report, Wording, by_state, show
from ..model.rule import Rule
from ..solver.errors import OutOfTime, SolverError, Unbounded
from ..solver.tolerances import RTOL
from ..solver.watch import Watch, read_seconds
from .admissibility import admissible_optimum
from .bracket import Bound, Bracket
from .deterministic import DeterministicSearch
from .game import Game
from .prior_set import Adversary, PriorSet


@dataclass(frozen=True, eq=False, repr=False)
class Minimax(Report):
    """What `minimax` returns. The minimax value lies between `lower` and `value`."""

    value: Number
    """The rule's worst risk."""
    rule: Rule
    risk: Array
    prior: Array | None
    """A least favourable prior; `None` if only deterministic rules were searched."""
    lower: Number
    """The least Bayes risk under `prior`; for deterministic rules, the bound of the search."""
    witness: Array | None
    """A prior with no zero weight for which the rule is Bayes; `None` when `prior` is."""
    states: Labels
    converged: bool
    """False if the time limit came before the gap closed."""
    priors: PriorSet | None = None
    """The set of priors over which the worst was taken; `None` for all of them."""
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
        return [*parts, by_state(tuple(self.states[s] for s in shown), columns)]


def minimax(
    problem: Problem, *, randomized: bool = True, rtol: float = RTOL,
    time_limit: float | None = None, priors: PriorSet | None = None,
) -> Minimax:  # fmt: skip
    """Minimise `max(risk)`, or with `priors` the largest Bayes risk over that set.

    The rule is admissible. With `floor` the largest of the states' least losses, the search stops
    when `value - lower <= rtol * (value - floor)`; small float problems are solved to rounding and
    exact ones exactly. Only after `time_limit` seconds may a wider bracket come back. Actions are
    barred wherever they risk an infinite loss.

    With `randomized=False` the rule is the best deterministic one, and no other dominates it.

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
    require_problem(problem, "minimax")
    if not isinstance(randomized, bool | np.bool_):
        raise ValueError(f"randomized is {quote(randomized)}; expected True or False")
    seconds = read_seconds(time_limit)
    rtol = read_limit(rtol, "rtol")
    adversary = Adversary.all(problem) if priors is None else _read_priors(priors, problem)
    bracket = Bracket(problem, adversary)
    best, deadline = _randomized(bracket, rtol, seconds)
    best = best if randomized else _deterministic(bracket, best, rtol, deadline)
    return replace(best, priors=priors, _wording=problem.wording)


def _randomized(bracket: Bracket, rtol: float, seconds: float) -> tuple[Minimax, float]:
    """The result, and the deadline, whose clock starts once the solver is imported."""
    from ..solver.solve import solve

    problem, game = bracket.problem, Game.of(bracket)
    listener = bracket.hear if seconds < np.inf and game.has_states_as_rows else None
    with Watch("Minimax", seconds, listener) as watch:
        try:
            solution = solve(game.program, rtol, watch)
            lower = bracket.below(game.prior(solution.weights))
            if not game.has_states_as_rows:
                solution = replace(solution, witness=None)
            rule, witness = admissible_optimum(problem, solution, watch)
        except Unbounded:
            raise SolverError("rounding has emptied the set of priors; try exact=True") from None
        except OutOfTime:
            upper, witness, lower = bracket.best()
            converged = bracket.is_closed(upper, lower, rtol)
        else:
            upper, converged = bracket.above(rule), True
            _require_closed(bracket, upper, lower, solution.rule, rtol)
    value = _worst(bracket.adversary, upper.risk)
    proof = lower.prior, min(lower.value, value), witness
    return Minimax(value, upper.rule, upper.risk, *proof, problem.states, converged), watch.deadline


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


def _deterministic(bracket: Bracket, relaxed: Minimax, rtol: float, deadline: float) -> Minimax:
    """The search among deterministic rules, from the likeliest actions of the randomized one."""
    problem, adversary, witness = bracket.problem, bracket.adversary, relaxed.witness
    assert relaxed.prior is not None and witness is not None
    search = DeterministicSearch(bracket, relaxed.rule.matrix.argmax(axis=1), deadline)
    try:
        unproved = search.minimize_worst(relaxed.prior, rtol)
        search.remove_domination(witness if is_exact(witness) == problem.exact else floats(witness))
    except OutOfTime:
        unproved = None
    upper = bracket.above(problem.valid_rule(search.choice))
    value = _worst(adversary, upper.risk)
    bound = min(relaxed.lower, value)
    if unproved is not None:
        bound = max(bound, value - unproved * upper.excess)
    return Minimax(
        value, upper.rule, upper.risk, None, bound, None, problem.states, unproved is not None
    )


def _worst(adversary: Adversary, risk: Array) -> Number:
    return scalar(adversary.worst(risk) @ risk)


def _read_priors(priors: PriorSet, problem: Problem) -> Adversary:
    if not isinstance(priors, PriorSet):
        raise ValueError(
            f"priors is {quote(priors)}; expected a set from finitedt.priors, such as hull(...)"
        )
    return priors.on(problem)
