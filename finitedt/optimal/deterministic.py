"""The minimax rule among deterministic rules.

The randomized solution's prior prices each change of action, and a change that costs more than
the present gap is never tried. What is left is searched exhaustively. If that is too long, HiGHS
takes over a float problem; for an exact one it only supplies a better rule to beat.
"""

import numpy as np

from ..model.numbers import TIE, Array, Number, above_least, dot, tolerance
from ..solver.errors import OutOfTime, SolverError
from ..solver.integer.branching import Options, SearchTooLong, search
from ..solver.integer.highs import least_sum, least_worst
from ..solver.rows import Differences
from .bracket import Bracket

QUICK_NODES = 20_000
MAX_NODES = 300_000
"""The limit of the exact search."""

MAX_EFFECTS = 30_000_000
"""The most states times changes of action that survive the pricing."""


class DeterministicSearch:
    """Improves `choice`, the position of an action at each observation."""

    def __init__(self, bracket: Bracket, choice: Array, deadline: float) -> None:
        self.bracket, self.problem, self.adversary = bracket, bracket.problem, bracket.adversary
        self.loss, self.kernel = self.problem.finite_loss, self.problem.experiment.kernel
        self.choice, self.deadline, self.tie = choice, deadline, tolerance(self.loss)
        self.final_nodes = MAX_NODES if self.problem.exact else QUICK_NODES

    def minimize_worst(self, prior: Array, rtol: float) -> float:
        """Minimise the worst risk, and return the share of it that is left unproved."""
        priors = [prior]
        while True:
            start = self.choice
            gap = self._minimize_over(np.array(priors), rtol)
            excess = self._excess(self.choice)
            worst = self.adversary.worst(excess)
            if self.adversary.is_everything or any(np.array_equal(worst, p) for p in priors):
                return gap
            priors.append(worst)
            self.choice = min(start, self.choice, key=self._worst)

    def remove_domination(self, witness: Array) -> None:
        """Move to dominating deterministic rules until there is none."""
        visited = set()
        while self.choice.tobytes() not in visited:
            visited.add(self.choice.tobytes())
            options = self._options(witness, 0)
            try:
                self._dominate(options, witness, self.final_nodes)
            except SearchTooLong:
                self._refuse_if_exact()
                self._dominate_by_highs(options)

    def _minimize_over(self, priors: Array, rtol: float) -> float:
        """Against these priors, and against each state if every prior is allowed."""
        try:
            self._search_worst(priors, QUICK_NODES)
            return 0
        except SearchTooLong:
            options, excess = self._against(priors)
        found, finished = least_worst(options, excess, rtol / 2, self.deadline)
        if self._rows(priors, self._excess(found)).max() < excess.max():
            self.choice = found
        if not finished:
            raise OutOfTime if self.deadline < np.inf else SolverError("the integer program failed")
        try:
            self._search_worst(priors, self.final_nodes)
            return 0
        except SearchTooLong:
            self._refuse_if_exact()
            return (
                rtol / 2 * float(excess.max() / self._rows(priors, self._excess(self.choice)).max())
            )

    def _search_worst(self, priors: Array, nodes: int) -> None:
        options, excess = self._against(priors)
        record = excess.max()
        if record <= 0:
            return

        def hopeful(sums: Array) -> Array:
            return np.asarray((excess + sums).max(axis=1) < record - self.tie * abs(record))

        for self.choice, sums in search(options, hopeful, nodes, self.deadline):  # noqa: B020
            record = (excess + sums).max()

    def _against(self, priors: Array) -> tuple[Options, Array]:
        excess = self._rows(priors, self._excess(self.choice))
        options = self._options(priors[0], excess.max() - excess[0])
        effects = self._rows(priors, options.effects.T).T
        return Options(options.base, options.observations, options.actions, effects), excess

    def _rows(self, priors: Array, by_state: Array) -> Array:
        averages = dot(priors, by_state)
        return np.concatenate([averages, by_state]) if self.adversary.is_everything else averages

    def _dominate(self, options: Options, witness: Array, nodes: int) -> None:
        effects, states = options.effects, len(witness)
        margin = self.tie * abs(effects)
        table = np.hstack(
            [dot(effects - margin, witness)[:, None], effects - margin, effects + margin]
        )

        def hopeful(sums: Array) -> Array:
            return np.asarray(
                (sums[:, :-states] <= 0).all(axis=1) & (sums[:, -states:] < 0).any(axis=1)
            )

        options = Options(options.base, options.observations, options.actions, table)
        for found, _ in search(options, hopeful, nodes, self.deadline):
            if self._dominates(found):
                self.choice = found
                return

    def _dominate_by_highs(self, options: Options) -> None:
        found, finished = least_sum(options, self.deadline)
        if self._dominates(found):
            self.choice = found
        elif not finished:
            raise OutOfTime if self.deadline < np.inf else SolverError("the integer program failed")

    def _dominates(self, choice: Array) -> bool:
        """Whether it dominates the present rule, counting the effects that floats have lost."""
        rule, present = (self.problem.valid_rule(picks).matrix for picks in (choice, self.choice))
        signs = Differences(self.bracket.risks, present).excess(rule).signs(TIE)
        return bool(np.all(signs <= 0) and signs.any())

    def _options(self, prior: Array, allowance: Number) -> Options:
        """The changes open to a rule whose Bayes risk is at most `allowance` above the present."""
        rows, barred = np.arange(len(self.choice)), self.problem.risks_infinity()
        scores = self.kernel.weigh(prior[:, None] * above_least(self.loss))
        least = np.where(barred, np.inf, scores).min(axis=1, keepdims=True)
        costs, present = scores - least, scores[rows, self.choice]
        budget = allowance + costs[rows, self.choice].sum() + 100 * self.tie * present.sum()
        open_ = (costs <= budget) & ~barred
        open_[rows, self.choice] = False
        x, a = np.nonzero(open_)
        if len(x) * len(prior) > MAX_EFFECTS:
            raise ValueError(
                f"randomized=False leaves {len(x):,} changes of action in {len(prior):,} states, "
                f"past the limit of {MAX_EFFECTS:,} for their product"
            )
        states = np.arange(len(prior))
        effects = self.bracket.risks.effects(states, x, a, self.choice[x]).floats().T
        useful = (effects < 0).any(axis=1)
        return Options(self.choice, x[useful], a[useful], effects[useful])

    def _excess(self, choice: Array) -> Array:
        return self.bracket.above(self.problem.valid_rule(choice)).excesses

    def _worst(self, choice: Array) -> Number:
        return self.bracket.above(self.problem.valid_rule(choice)).excess

    def _refuse_if_exact(self) -> None:
        if self.problem.exact:
            raise ValueError(
                f"randomized=False: the exact search passed its limit of {MAX_NODES:,} nodes; "
                "solve the problem in floats (exact=False), or give a time_limit"
            )
