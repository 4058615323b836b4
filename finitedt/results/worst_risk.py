"""What `worst_risk` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.arithmetic.numbers import Number
from ..model.report import Part, Wording, show
from .optimum import Optimum

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WorstRisk(Optimum):
    """What `worst_risk` returns. The supremum of the risk lies between `lower` and `value`.

    With `against`, both are of the excess of the risk over the other rule's. If the result is not
    `proved`, both are the greatest that a search met, and the supremum may be greater.
    """

    value: Number
    """No state has a greater risk."""
    lower: Number
    """The risk at `state`."""
    state: Any
    """A state at which the supremum is reached, or just beside a jump at which it is approached."""
    _wording: Wording
    _is_excess: bool = False

    _SAYS_PROVED = True

    def to_frame(self) -> "pd.DataFrame":
        """One row: `value`, `lower`, `state`, `proved` and `converged`.

        For payoffs the figures are payoffs, so `lower` becomes `upper`.
        """
        words = self._wording
        figures = {
            "value": words.signed(self.value),
            words.say("lower", "upper"): words.signed(self.lower),
            "state": self.state,
        }
        return self._one_row(self._name().lower(), figures)

    def summary(self) -> list[Part]:
        figure = self._figure(self._wording, self.lower, self.value)
        return [f"{self._name()} {figure}, in state {show(self.state)}{self._status()}"]

    def _name(self) -> str:
        words = self._wording
        if self._is_excess:
            return words.say(f"Greatest excess {words.risk}", "Least gain in expected payoff")
        return f"Worst {words.risk}"
