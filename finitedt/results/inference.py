"""What `p_value` and `confidence_interval` return."""

import decimal
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.arithmetic.numbers import Number
from ..model.report import Part, Wording, show
from .optimum import Optimum

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PValue(Optimum):
    """What `p_value` returns. The p-value lies between `lower` and `value`.

    If the result is not `proved`, both are the greatest that a search met, and the p-value may be
    greater.
    """

    value: Number
    """The figure to report. No state of the null gives the tail a greater probability."""
    lower: Number
    """The probability of the tail at `state`."""
    state: Any
    """A state of the null at which the tail is most probable."""

    _SAYS_PROVED = True

    def __float__(self) -> float:
        return float(self.value)

    def to_frame(self) -> "pd.DataFrame":
        """One row: `value`, `lower`, `state`, `proved` and `converged`."""
        figures = {"value": self.value, "lower": self.lower, "state": self.state}
        return self._one_row("p-value", figures)

    def summary(self) -> list[Part]:
        figure = self._figure(Wording(), self.lower, self.value)
        return [f"P-value {figure}, in state {show(self.state)}{self._status()}"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConfidenceInterval(Optimum):
    """What `confidence_interval` returns. It unpacks as `low, high`, and `in` tests a value.

    The ends are rounded outward, in print too. If it has not `converged`, the interval still has
    its coverage, but is wider than it need be.
    """

    low: Number
    """Every smaller value has a one-sided p-value of at most `alpha / 2`."""
    high: Number
    """So has every greater value, from the other side."""
    alpha: Number
    """In no state does the interval miss with a greater probability."""
    is_empty: bool = False
    """Whether the observation excludes all the states. Both ends are then the nearest value."""
    is_cut_short: bool = False
    """Whether it stops at an end of a continuum of states, past which the family could go on."""

    _SAYS_PROVED = True

    def __iter__(self) -> Iterator[Number]:
        return iter((self.low, self.high))

    def __contains__(self, value: Number) -> bool:
        return not self.is_empty and bool(self.low <= value <= self.high)

    def to_frame(self) -> "pd.DataFrame":
        """One row: `low`, `high`, `alpha`, `is empty`, `cut short`, `proved` and `converged`."""
        figures = {
            "low": self.low,
            "high": self.high,
            "alpha": self.alpha,
            "is empty": self.is_empty,
            "cut short": self.is_cut_short,
        }
        return self._one_row("confidence interval", figures)

    def summary(self) -> list[Part]:
        name = f"{100 * float(1 - self.alpha):.12g}% confidence interval"
        if self.is_empty:
            return [f"{name}: empty, since the observation excludes every state{self._status()}"]
        low = _rounded(self.low, decimal.ROUND_FLOOR)
        high = _rounded(self.high, decimal.ROUND_CEILING)
        remark = ", cut short by the range of the states" * self.is_cut_short
        return [f"{name} from {low} to {high}{remark}{self._status()}"]


def _rounded(end: Number, rounding: str) -> str:
    if not isinstance(end, float):
        return show(end)
    # The last digits of a value on a grid are only rounding.
    digits = f"{end:.14g}"
    return show(float(decimal.Context(prec=6, rounding=rounding).create_decimal(digits)))
