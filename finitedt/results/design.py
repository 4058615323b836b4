"""What `sequential_test` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.arithmetic.numbers import Number
from ..model.exporting import frame
from ..model.report import Grid, Part, Report, counted, show
from ..typing import MaybeNone, StatesLike
from .optimum import Optimum, told_apart

if TYPE_CHECKING:
    import pandas as pd

    from ..model.sequential.policy import Policy
    from ..staged.designs.trial import Trial

CLOSED_GAP = 1e-6
"""A design this near to its bound is called the best."""

_MOST_COINS = 40
"""A longer table of coins prints only its ends."""

_SIDES = {1: ("at most", "at least"), -1: ("at least", "at most")}
"""By direction: how the total compares with the boundaries for accepting and for rejecting."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DesignPrices(Report):
    """Prices that prove a bound on the expected size of every design, even a randomized one.

    Charge each draw at the weights `at`, a rejection at the prices `null`, and an acceptance at the
    prices `alternative`, each times the chance of the data in its state. Backward induction gives
    the least total. Less `alpha` times the sum of `null`, and `beta` times the sum of
    `alternative`, that is `bound`.
    """

    at: dict[Any, float]
    """A weight for each state. They sum to 1."""
    null: dict[Any, float]
    """The draws that one unit of type I error is worth, in each state."""
    alternative: dict[Any, float]
    """The draws that one unit of type II error is worth, in each state."""
    bound: float
    """If the looks' sizes were chosen, it holds for designs that may stop either way after every
    draw up to the horizon."""

    def to_frame(self) -> "pd.DataFrame":
        """A row for each `state` that has a `price`, under the name of its field."""
        return self._grid().to_frame("field")

    def summary(self) -> list[Part]:
        title = f"Prices that prove an expected size of at least {show(self.bound)}"
        return [title, self._grid()]

    def _grid(self) -> Grid:
        named = {"at": self.at, "null": self.null, "alternative": self.alternative}
        rows = [(name, *pair) for name, prices in named.items() for pair in prices.items()]
        cells = np.empty((len(rows), 2), dtype=object)
        for i, (_, state, price) in enumerate(rows):
            cells[i, 0], cells[i, 1] = state, price
        return Grid([row[0] for row in rows], ["state", "price"], cells)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Design(Optimum):
    """A sequential test: when to stop, what to decide, and how many draws that takes.

    `value`, `size` and `power` hold in every state of their hypotheses. `converged` says whether
    `lower` is within 1e-6 of `value`, or 1e-4 with two arms on a continuum. A deterministic design
    for one arm on an exact binomial grid has its figures in fractions.
    """

    value: Number
    """The expected number of draws at `at`. With two arms, a draw takes one from each."""
    lower: Number
    """No design under the same terms has a lower value. It is `prices.bound`, or more if branching
    has shown that. Without a coin, the terms include having one boundary for each decision."""
    size: Number
    """The largest probability of rejecting, over the null. It is at most `alpha`."""
    power: Number
    """The least probability of rejecting over the alternative, or the average if it has weights."""
    type_two_error: Number
    """`1 - power`. It is at most `beta`."""
    alpha: Number
    beta: Number
    looks: tuple[int, ...]
    """The number of draws at each look that can be reached."""
    randomized: bool
    directions: tuple[int, ...]
    """For each arm: 1 if a high total speaks for the alternative, and -1 if a low one does."""
    prices: DesignPrices | MaybeNone
    """`None` if time ran out before there were any."""
    _trial: "Trial"

    _KEPT = ("fixed_size",)

    @property
    def boundaries(self) -> "pd.DataFrame":
        """Stop and `accept` at or below, and stop and `reject` at or above; missing if one cannot.

        The index is the number of draws. With two arms it also has the first arm's total, and the
        boundaries are on the second's. If the last of `directions` is -1, the two inequalities are
        reversed.
        """
        return self._trial.boundaries()

    @property
    def coins(self) -> "pd.DataFrame":
        """The chances to `accept` and to `reject` at totals between the boundaries.

        It is empty for a deterministic design. Where it lists nothing, the trial goes on.
        """
        return self._trial.coins()

    @cached_property
    def fixed_size(self) -> int | MaybeNone:
        """The least size of a test with one look and the same error rates; `None` past the limit.

        It is randomized if the design is. With two arms it takes a search of its own.
        """
        return self._trial.fixed_size()

    @cached_property
    def policy(self) -> "Policy":
        """The design as a policy, to run on the draws' observations."""
        return self._trial.policy()

    @cached_property
    def experiment(self) -> Any:
        """The experiment whose observations are the stopping points `(draws, total)`.

        They are in the stagewise order, from the one that speaks most for a low rate. With two arms
        `total` is a pair, and that is the second arm's rate. It is continuous if the draw's was.
        """
        return self._trial.experiment()

    def power_function(self, states: StatesLike) -> Any:
        """The probability of rejecting.

        Parameters
        ----------
        states : state or sequence of states
            Where to evaluate it. If a grid is labelled by its rates, other rates will do too.

        Returns
        -------
        number or array
            A number for one state, and a vector for a sequence of them.
        """
        return self._trial.at_states("reject", states)

    def sample_size(self, states: StatesLike) -> Any:
        """The expected number of draws.

        Parameters
        ----------
        states : state or sequence of states
            As for `power_function`.

        Returns
        -------
        number or array
            A number for one state, and a vector for a sequence of them.
        """
        return self._trial.at_states("draws", states)

    def to_frame(self) -> "pd.DataFrame":
        """The `boundaries` of the looks that can stop, headed as they print.

        If there are `coins`, a look has a row for each, with the `total` at which it is tossed, and
        its `chance to accept` and `chance to reject`.
        """
        table = self.boundaries.set_axis(self._headings(), axis=1)
        if len(coins := self.coins):
            totals = coins.index.get_level_values(-1).astype("Int64")
            chances = coins.add_prefix("chance to ").droplevel(-1)
            chances.insert(0, "total", totals)
            table = table.join(chances)
        table = table.dropna(how="all")
        return frame(table, table.index)

    def summary(self) -> list[Part]:
        other = self.value if self.converged else self.lower
        value, best = told_apart(float(self.value), float(other))
        kind = "Randomized sequential test" if self.randomized else "Sequential test"
        unit = " to an arm" if len(self.directions) == 2 else ""
        is_best = self.lower >= self.value * (1 - CLOSED_GAP)
        status = self._status(best) or (" (proved best)" if is_best else " (within 0.01% of best)")
        fixed = "" if self.fixed_size is None else f"; a fixed sample needs {self.fixed_size}"
        errors = f"size {show(float(self.size))}, power {show(float(self.power))}"
        parts: list[Part] = [
            f"{kind}: expected size {value}{unit}{status}",
            f"At most {counted(self.looks[-1], 'draw')}{unit}{fixed}. Proved: {errors}",
        ]
        parts += self._one_count() if len(self.directions) == 1 else self._two_arms()
        if len(coins := self.coins):
            corner = f"({', '.join(map(str, coins.index.names))})"
            parts.append("Between the boundaries, stop with these chances")
            parts.append(
                Grid(list(coins.index), list(coins), coins.to_numpy(), corner, _MOST_COINS)
            )
        return parts

    def _headings(self) -> list[str]:
        accept, reject = _SIDES[self.directions[-1]]
        return [f"accept if {accept}", f"reject if {reject}"]

    def _one_count(self) -> list[Part]:
        table = self.boundaries.dropna(how="all")
        cells = table.to_numpy(dtype=object, na_value="-")
        return [Grid(table.index.tolist(), self._headings(), cells, "draws", len(table))]

    def _two_arms(self) -> list[Part]:
        texts = self.boundaries.astype("string").fillna("-")
        table = (texts["accept"] + " / " + texts["reject"]).unstack("draws").fillna("")
        accept, reject = _SIDES[self.directions[1]]
        return [
            f"At each look, accept if the second arm's total is {accept} a, and reject if it is "
            f"{reject} r: a / r",
            Grid(table.index.tolist(), list(table), table.to_numpy(), "first arm", len(table)),
        ]
