"""What `value_of_information` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.arithmetic.numbers import Number
from ..model.exporting import one_row
from ..model.report import Part, Report, Wording, show
from ..model.rule import Rule

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ValueOfInformation(Report):
    """What `value_of_information` returns. Its proof is that `action` and `rule` are Bayes."""

    evpi: Number
    """The expected value of perfect information: of being told the state."""
    evsi: Number
    """The expected value of sample information, before any cost."""
    action: Any
    """A Bayes action with no data."""
    rule: Rule
    """A Bayes rule with the data."""
    risk_without_data: Number
    risk_with_data: Number
    _wording: Wording

    def to_frame(self) -> "pd.DataFrame":
        """One row: `evsi`, `evpi`, the Bayes risk without and with the data, and `action`."""
        words = self._wording
        figures = {
            "evsi": self.evsi,
            "evpi": self.evpi,
            f"{words.risk} without data": words.signed(self.risk_without_data),
            f"{words.risk} with data": words.signed(self.risk_with_data),
            "action": self.action,
        }
        return one_row("value of information", figures)

    def summary(self) -> list[Part]:
        words = self._wording
        without = f"{words.bayes_risk} {words.show(self.risk_without_data)}"
        return [
            f"Value of the data {show(self.evsi)}, of perfect information {show(self.evpi)}",
            f"Without data: {without}, by {show(self.action)}",
            f"With data: {words.bayes_risk} {words.show(self.risk_with_data)}",
            self.rule.grid(),
        ]
