"""What `minimax` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..model.arithmetic.numbers import Array, Number, floats, frozen
from ..model.labels import Labels, label_array
from ..model.report import MAX_ROWS, Part, by_state, show
from ..model.rule import Rule
from ..priors.base import PriorSet
from ..typing import MaybeNone
from .optimum import Optimum
from .prices import Prices, price_table
from .solution import Solution

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Minimax(Solution, Optimum):
    """What `minimax` returns. The minimax value lies between `lower` and `value`."""

    value: Number
    """The rule's worst risk."""
    rule: Rule
    states: Labels
    """The states that `risk`, `prior` and `witness` refer to."""
    risk: Array
    prior: Array | MaybeNone
    """A least favourable prior; `None` if only deterministic rules were searched."""
    lower: Number
    """The least Bayes risk under `prior`, with the constraints charged at their `prices`; for
    deterministic rules, the bound of the search."""
    witness: Array | MaybeNone = None
    """A prior with no zero weight for which the rule is Bayes; `None` when `prior` is."""
    priors: PriorSet | None = None
    """The set of priors over which the worst was taken; `None` for all of them."""
    prices: Prices | MaybeNone = None
    """An array of multipliers for each constraint; `None` when `prior` is."""
    witness_prices: Prices | MaybeNone = None
    """The multipliers that go with `witness`. Only constraints that the rule meets exactly have
    any, and with them charged the rule is Bayes."""
    _constraints: tuple[str, ...] = ()

    _CRITERION = "minimax"

    def _weights(self) -> tuple[str, Array | None]:
        return "least favourable prior", self.prior

    @property
    def support(self) -> Array | MaybeNone:
        """`states` as an array, beside the weights in `prior`; `None` when `prior` is."""
        return None if self.prior is None else frozen(label_array(self.states))

    def to_frame(self) -> "pd.DataFrame":
        """For each of the `states`: the risk and the least favourable prior."""
        return by_state(self.states, self._columns(slice(None))).to_frame()

    def summary(self) -> list[Part]:
        words = self.problem.wording
        title = words.minimax_value
        title = title.capitalize() if self.priors is None else f"Gamma-{title}"
        title += f" {self._value_and_status(words, self.lower, self.value)}"
        if self.prior is None:
            title += ", among deterministic rules"
        prices = price_table(self._constraints, self.prices)
        return [title, self.rule.grid(), *self._least_favourable(), *prices]

    def _least_favourable(self) -> list[Part]:
        """The risk and the prior in each state, or in the worst states if there are many."""
        parts: list[Part] = []
        shown = np.arange(len(self.states))
        if len(shown) > MAX_ROWS:
            keys = [-self.risk] if self.prior is None else [-self.risk, -self.prior]
            shown = np.sort(np.lexsort(keys)[:MAX_ROWS])
            parts.append(f"The {MAX_ROWS} least favourable of {len(self.states):,} states")
        states = self._named(tuple(self.states[s] for s in shown))
        return [*parts, by_state(states, self._columns(shown))]

    def _columns(self, shown: Array | slice) -> dict[str, Array | None]:
        return {
            **self.problem.wording.column(self.risk[shown]),
            "least favourable prior": None if self.prior is None else self.prior[shown],
        }

    def _named(self, states: Labels) -> Labels:
        """What the table calls these states."""
        return states


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContinuousMinimax(Minimax):
    """A `Minimax` for a continuous problem.

    `value` bounds the rule's risk in every state, and `lower` is a Bayes risk over all actions. The
    `states` are the atoms of the least favourable prior, or else the peak of the risk. There is no
    `witness`, since admissibility is not claimed on a continuum.

    Under `priors.contamination`, `prior` is the contaminating one. Under `priors.hull`, the
    `states` name the members, and `risk` has their Bayes risks.
    """

    _SAYS_PROVED = True

    @property
    def support(self) -> Array | MaybeNone:
        """The atoms of `prior`, with a column for each coordinate if there are several."""
        if self.prior is None or isinstance(self.states[0], str):
            return super().support
        return frozen(floats(self.states))

    def _named(self, states: Labels) -> Labels:
        """Atoms on the two sides of a jump in the loss get the digits that tell them apart."""
        texts = [show(state) for state in states]
        return tuple(
            state if texts.count(text) == 1 else repr(state) for state, text in zip(states, texts)
        )
