"""What the calls on a continuous problem return."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..hypotheses.regions import rejection_region
from ..model.arithmetic.numbers import Array, Number
from ..model.report import Part, Report, Wording, by_state, show
from ..model.rule import Rule
from ..optimal.constraint_set import Prices, price_table
from ..typing import MaybeNone, StatesLike
from .model.problem import ContinuousProblem, at_states
from .model.risk import RiskFunction
from .model.sets import as_labels


@dataclass(frozen=True, eq=False, repr=False)
class WorstRisk(Report):
    """What `worst_risk` returns. The supremum of the risk lies between `lower` and `value`."""

    value: Number
    """No state has a greater risk."""
    lower: Number
    """The risk at `state`."""
    state: Any
    """A state at which the supremum is reached, or just beside a jump at which it is approached."""
    proved: bool
    """False if a function of the user's own could only be searched."""
    _wording: Wording

    def summary(self) -> list[Part]:
        words = self._wording
        title = f"Worst {words.risk} {_bracket(words, self.lower, self.value)}"
        return [f"{title}, in state {show(self.state)} ({_basis(self.proved)})"]


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousMinimax(Report):
    """What `minimax` returns for a continuous problem: a rule, and two bounds."""

    value: float
    """A bound on the rule's risk in every state."""
    rule: Rule
    lower: float
    """The least Bayes risk under `prior`, over all actions, with any constraints charged at their
    `prices`; for deterministic rules from a list of actions, the bound of the search."""
    support: Array | MaybeNone
    """The atoms of a least favourable prior, with a column for each coordinate if there are
    several; `None` if only deterministic rules from a list of actions were searched."""
    prior: Array | MaybeNone
    """The weights of those atoms; `None` when `support` is."""
    prices: Prices | MaybeNone
    """The constraints' multipliers in the last finite problem; `None` when `support` is."""
    proved: bool
    """False if a function of the user's own could only be searched."""
    converged: bool
    """False if the gap is still wider than `rtol`. The bounds are true all the same."""
    problem: ContinuousProblem
    _constraints: tuple[str, ...]

    def summary(self) -> list[Part]:
        words = self.problem.wording
        title = words.say("Minimax value", "Maximin payoff")
        title += f" {_bracket(words, self.lower, self.value, self.converged)}"
        title += f" ({_basis(self.proved)}{'' if self.converged else '; the gap is not closed'})"
        parts: list[Part] = [
            title + ", among deterministic rules" * (self.prior is None),
            self.rule.grid(),
        ]
        if self.support is not None:
            atoms = as_labels(self.support.reshape(len(self.support), -1))
            parts.append(by_state(atoms, {"least favourable prior": self.prior}))
        return [*parts, *price_table(self._constraints, self.prices)]


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousTest(Report):
    """What `most_powerful_test` returns for a continuous family.

    The priors and the threshold bound every test's power, as for `MostPowerfulTest`.
    """

    power: float
    """A bound below on the power in all of the alternative, or the average if it has weights."""
    upper: float
    """No test of the level that meets the constraints has more."""
    size: float
    """A bound on the probability of rejecting in all of the null. It is at most `alpha`."""
    reject: Array
    """The probability of rejecting after each observation."""
    rule: Rule
    """The same test, with the actions "accept" and "reject"."""
    null_support: Array | MaybeNone
    """The atoms of a least favourable prior on the null; `None` if the threshold is 0 or `None`."""
    null_prior: Array | MaybeNone
    alternative_support: Array | MaybeNone
    """The same for the alternative; `None` when the threshold is."""
    alternative_prior: Array | MaybeNone
    threshold: Number | MaybeNone
    """`None` if only deterministic tests were searched."""
    prices: Prices | MaybeNone
    """An array of multipliers for each constraint; `None` when the threshold is."""
    alpha: float
    proved: bool
    """Whether the size and the power are proved for every state."""
    converged: bool
    """False if the power is not yet within 1e-6 of `upper`. The size is within `alpha` anyway."""
    _kind: str
    _function: RiskFunction
    _constraints: tuple[str, ...]

    @property
    def type_two_error(self) -> float:
        """`1 - power`."""
        return 1 - self.power

    def power_function(self, states: StatesLike) -> Any:
        """The probability of rejecting.

        Parameters
        ----------
        states : state or sequence of states
            Where to evaluate it.

        Returns
        -------
        float or array
            A float for one state, and a vector for a sequence of them.
        """
        return at_states(self._function, states)

    def summary(self) -> list[Part]:
        kind = {"least ": "Maximin", "average ": "Best weighted", "": "Most powerful"}[self._kind]
        title = (
            f"{kind}{' deterministic' * (self.threshold is None)} test at level {show(self.alpha)}"
        )
        title += f": size {show(self.size)}, {self._kind}power {show(self.power)}"
        late = "" if self.converged else f"; the best may reach {show(self.upper)}"
        title += f" ({_basis(self.proved)}{late})"
        return [title, rejection_region(self.rule), *price_table(self._constraints, self.prices)]


def _bracket(words: Wording, lower: Number, value: Number, is_closed: bool | None = None) -> str:
    if is_closed or (is_closed is None and np.isclose(float(lower), float(value), 1e-6, 0)):
        return words.show(value)
    low, high = sorted(map(words.signed, (lower, value)))
    return f"between {show(low)} and {show(high)}"


def _basis(proved: bool) -> str:
    return "proved" if proved else "searched"
