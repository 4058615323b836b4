"""What the questions return for a `SequentialProblem`: the same results, with a policy as rule."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..model.arithmetic.numbers import Array, frozen
from ..model.report import Grid, Part, by_state
from ..model.sequential.policy import Policy
from .admissibility import Admissibility
from .bayes import Bayes
from .minimax import Minimax
from .restricted_bayes import RestrictedBayes


class _WithPolicy:
    """What a result says of its policy."""

    rule: Any
    problem: Any

    @property
    def policy(self) -> Policy:
        """The same as `rule`."""
        policy: Policy = self.rule
        return policy

    @cached_property
    def sample_size(self) -> Array:
        """The expected number of draws in each state."""
        return frozen(self.problem.sample_size(self.rule))

    @cached_property
    def action_probabilities(self) -> Array:
        """`[state, action]`: the chance that the policy ends with each action."""
        return frozen(self.problem.action_probabilities(self.rule))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SequentialBayes(_WithPolicy, Bayes):
    """A `Bayes` with a `policy`. Its `face` holds all the Bayes policies."""

    rule: Any

    def summary(self) -> list[Part]:
        words = self.problem.wording
        return [
            f"{words.bayes_risk.capitalize()} {words.show(self.value)}",
            self.policy.grid(),
            self._by_state(),
        ]

    def _by_state(self) -> Grid:
        risk = self.problem.wording.column(self.risk)
        return by_state(self.states, {"prior": self.prior, **risk, "sample size": self.sample_size})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SequentialMinimax(_WithPolicy, Minimax):
    """A `Minimax` with a `policy`.

    If the time ran out before one induction was finished, the policy ignores the data, `witness` is
    `None`, and `lower` is the least loss under `prior`.
    """

    rule: Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SequentialRestrictedBayes(_WithPolicy, RestrictedBayes):
    """A `RestrictedBayes` with a `policy`."""

    rule: Any


@dataclass(frozen=True, eq=False, repr=False)
class SequentialAdmissibility(_WithPolicy, Admissibility):
    """An `Admissibility` for a `policy`. If it is dominated, `dominated_by` is a policy too."""

    dominated_by: Any
    rule: Any
    problem: Any

    def _change(self, better: Any) -> Array:
        return self.problem.risk_difference(better, self.rule)  # type: ignore[no-any-return]
