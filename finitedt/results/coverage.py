"""What `coverage` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.arithmetic.numbers import Array, Number
from ..model.continuous.risk import RiskFunction
from ..model.labels import Labels
from ..model.report import LOSSES, Grid, Part, counted, show
from ..typing import StatesLike
from .optimum import Optimum

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Coverage(Optimum):
    """What `coverage` returns. The infimum of the coverage lies between `value` and `upper`.

    If the result is not `proved`, both are the least that a search met. The infimum may be less.
    """

    value: Number
    """In no state is the target covered with a smaller probability."""
    upper: Number
    """The coverage at `state`."""
    state: Any
    """A state at which the infimum is reached, or just beside a jump at which it is approached.
    In a sliver it is the nearest state that floats can hold."""
    mean_length: float
    """The mean over the observations of an interval's length, within the target's range."""
    slivers: tuple[tuple[float, float], ...]
    """The gaps of under 1e-12 of the range from one interval's upper end to another's lower end.
    They are most likely rounding, but neither interval covers them, so they count in `value`."""
    without_slivers: Number
    """What `value` would be if such narrow ranges of the target were left out."""

    _observations: Labels
    _ends: Array
    _function: Callable[[Any], Array]
    _reached: int = 0
    """How many ends were within rounding of the edge of the range, and were taken to reach it."""
    _miss: RiskFunction | None = None
    """The chance of a miss, on a continuum."""
    _listed: tuple[Array, Array] | None = None
    """The target and the coverage in each state of a finite experiment."""

    _SAYS_PROVED = True

    def coverage_function(self, states: StatesLike) -> Array:
        """The probability of covering the target in each of some states.

        Parameters
        ----------
        states : state, or sequence of states
            For a box, a list of tuples, or one grid of numbers to use along every side.

        Returns
        -------
        array
        """
        return self._function(states)

    @property
    def intervals(self) -> "pd.DataFrame":
        """The intervals that were judged: `low` and `high` for each observation."""
        return self._grid().to_frame()

    def _grid(self) -> Grid:
        return Grid(self._observations, ["low", "high"], self._ends, "observation")

    def to_frame(self) -> "pd.DataFrame":
        """One row: `value`, `upper`, `state`, `mean length`, `proved` and `converged`."""
        figures = {
            "value": self.value,
            "upper": self.upper,
            "state": self.state,
            "mean length": self.mean_length,
        }
        return self._one_row("least coverage", figures)

    def summary(self) -> list[Part]:
        figure = self._figure(LOSSES, self.upper, self.value)
        parts: list[Part] = [
            f"Least coverage {figure}, in state {show(self.state)}{self._status()}",
            f"Mean length {show(self.mean_length)}",
        ]
        if self.slivers:
            first = "from {!r} to {!r}".format(*self.slivers[0])
            parts.append(
                f"The intervals leave {counted(len(self.slivers), 'sliver')} uncovered, the first "
                f"{first}. With the ends rounded outward, the least coverage is "
                f"{show(self.without_slivers)}"
            )
        if self._reached:
            parts.append(
                f"Taken to reach the edge of the range: {counted(self._reached, 'end')} within "
                "rounding of it"
            )
        return parts
