"""What `worst_risk` returns."""

from dataclasses import dataclass
from typing import Any

from ..model.arithmetic.numbers import Number
from ..model.report import Part, Wording, show
from .optimum import Optimum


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

    def summary(self) -> list[Part]:
        words, name = self._wording, f"Worst {self._wording.risk}"
        if self._is_excess:
            name = words.say(f"Greatest excess {words.risk}", "Least gain in expected payoff")
        figure = self._figure(words, self.lower, self.value)
        return [f"{name} {figure}, in state {show(self.state)}{self._status()}"]
