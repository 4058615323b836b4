"""The best time to stop drawing: the short form of `bayes` on a `SequentialProblem`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..model.arithmetic.numbers import Array, Number
from ..model.problem import Problem, require_problem
from ..model.reading.cells import read_count
from ..model.report import Grid, Part, Report, by_state, counted
from ..model.sequential.policy import Policy
from ..model.sequential.problem import SequentialProblem
from ..staged.bayes import staged_bayes
from ..typing import NumberLike, PriorLike, VectorLike

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Sequential(Report):
    """What `sequential` returns."""

    value: Number
    """`prior @ risk`: the least expected loss plus cost of sampling."""
    policy: Policy
    risk: Array
    """The expected loss plus cost of sampling in each state."""
    sample_size: Array
    """The expected number of draws in each state."""
    action_probabilities: Array
    """`[state, action]`: the chance that the policy ends with each action."""

    def to_frame(self) -> "pd.DataFrame":
        """By state: the prior, the risk and the sample size."""
        return self._by_state().to_frame()

    def _by_state(self) -> Grid:
        policy, words = self.policy, self.policy.problem.wording
        columns = {
            "prior": policy.prior,
            **words.column(self.risk),
            "sample size": self.sample_size,
        }
        return by_state(policy.problem.states, columns)

    def summary(self) -> list[Part]:
        words = self.policy.problem.wording
        return [
            f"Sequential {words.bayes_risk} {words.show(self.value)}, with at most "
            f"{counted(self.policy.horizon, 'draw')}",
            self._by_state(),
        ]


def sequential(
    problem: Problem, prior: PriorLike, *, cost: NumberLike | VectorLike, horizon: int
) -> Sequential:
    """Minimise the expected loss plus cost of sampling, with at most `horizon` independent draws.

    `value(counts) = min(least posterior loss, cost of the next draw + E[value(next counts)])`.

    Each draw follows the problem's likelihood. This is `bayes` on a `SequentialProblem`. The policy
    stops when a further draw only ties, unless that draw helps a state to which the prior gives no
    weight, so it is admissible.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform"
        A probability for each state.
    cost : number or sequence
        The cost of a draw, or of each draw in turn.
    horizon : int
        The most draws.

    Returns
    -------
    Sequential

    Examples
    --------
    >>> import finitedt as fdt
    >>> coin = fdt.Problem([[0, 20], [20, 0]], [["2/3", "1/3"], ["1/3", "2/3"]])
    >>> best = fdt.sequential(coin, ["1/2", "1/2"], cost=1, horizon=3)
    >>> print(best.value, *best.sample_size)
    206/27 22/9 22/9
    """
    require_problem(problem, "sequential")
    problem.require_bounded("sequential")
    weights = problem.prior(prior)
    staged = SequentialProblem(problem, cost=cost, horizon=read_count(horizon, "horizon"))
    best = staged_bayes(staged, weights)
    followed = staged._outcomes(best.policy)
    return Sequential(best.value, best.policy, best.risk, followed.sample_size, followed.actions)
