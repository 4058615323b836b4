"""What `shortest_intervals` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.arithmetic.numbers import Number
from ..model.report import Part, show
from .coverage import Coverage
from .optimum import Optimum, told_apart

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShortestIntervals(Optimum):
    """What `shortest_intervals` returns. The least mean length lies between `lower` and `value`.

    `converged` says whether the two agree to six digits, so that these intervals are proved to be
    the shortest.
    """

    intervals: dict[Any, tuple[float, float]]
    """For each observation, `(low, high)`. Both ends are included."""
    value: float
    """The mean over the observations of the length of `intervals`."""
    lower: float
    """No monotone intervals with a coverage of `1 - alpha` have a smaller mean length."""
    alpha: Number
    """The chance of a miss that was allowed."""

    _coverage: Coverage

    @property
    def coverage(self) -> Number:
        """A proved bound on their coverage in every state. It is at least `1 - alpha`."""
        return self._coverage.value

    @property
    def total_length(self) -> float:
        """The sum of their lengths."""
        return float(np.diff(self._coverage._ends).sum())

    def to_frame(self) -> "pd.DataFrame":
        """The intervals: `low` and `high` for each observation."""
        return self._coverage.intervals

    def summary(self) -> list[Part]:
        value, lower = told_apart(self.value, self.lower)
        if self.converged:
            title = f"Mean length {show(self.value)} (proved least among monotone intervals)"
        else:
            late = "out of time; " * self.timed_out
            title = f"Mean length {value} ({late}the least is at least {lower})"
        return [
            f"{title}, with coverage {show(self.coverage)} (proved)",
            self._coverage._grid(),
        ]
