"""What `restricted_bayes` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..model.arithmetic.numbers import Array, Number, infinite
from ..model.labels import Labels
from ..model.report import Grid, Part, by_state
from ..model.rule import Rule
from ..typing import MaybeNone
from .optimum import Optimum
from .prices import Prices, price_table
from .solution import Solution

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RestrictedBayes(Solution, Optimum):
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
    witness: Array | MaybeNone = None
    """A prior with no zero weight for which the rule is Bayes; `None` when `multipliers` is, and on
    a continuum."""
    caps: Array
    states: Labels
    """The states that `risk`, `caps` and `multipliers` refer to. On a continuum they are those at
    which the cap binds, or else the riskiest one, and `proved` says that it holds in all."""
    prices: Prices | MaybeNone
    """An array of multipliers for each constraint; `None` when `multipliers` is."""
    witness_prices: Prices | MaybeNone = None
    """The multipliers that go with `witness`, as in `Minimax`."""
    lower: Number
    """A bound on the best value. For a finite problem it is `value` itself, unless a deterministic
    search stopped."""
    _constraints: tuple[str, ...]

    _CRITERION = "restricted Bayes"

    def _weights(self) -> tuple[str, Array | None]:
        return "multipliers of the cap", self.multipliers

    def _cap(self) -> float | None:
        is_one = not infinite(self.caps).any() and len(set(self.caps)) == 1
        return float(self.caps[0]) if is_one else None

    def to_frame(self) -> "pd.DataFrame":
        """For each of the `states`: the risk and, if there are caps, the cap and its multiplier."""
        return self._by_state().to_frame()

    def _by_state(self) -> Grid:
        words = self.problem.wording
        columns: dict[str, Array | None] = {**words.column(self.risk)}
        if not infinite(self.caps).all():
            columns[words.say("cap", "at least")] = words.signed(self.caps)
            columns["multiplier"] = self.multipliers
        return by_state(self.states, columns)

    def summary(self) -> list[Part]:
        words = self.problem.wording
        title = f"Restricted {words.bayes_risk} "
        title += self._value_and_status(words, self.lower, self.value)
        if self.multipliers is None:
            title += ", among deterministic rules"
        parts: list[Part] = [title, self.rule.grid()]
        if self._is_integral and not infinite(self.caps).all():
            parts.append(f"The cap is {'proved' if self.proved else 'searched'} in every state")
        prices = price_table(self._constraints, self.prices)
        return [*parts, self._by_state(), *prices]
