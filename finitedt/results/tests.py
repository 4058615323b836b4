"""What `most_powerful_test` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.arithmetic.numbers import Array, Number
from ..model.continuous.problem import at_states
from ..model.continuous.risk import RiskFunction
from ..model.kernels import Kernel
from ..model.labels import Labels
from ..model.report import Part, show
from ..model.rule import Rule
from ..typing import MaybeNone, StatesLike
from .optimum import Optimum, told_apart
from .prices import Prices, price_table
from .regions import rejection_region
from .shapes import missed_direction

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BestTest(Optimum):
    """The fields and the printed form that tests on a grid and on a continuum share."""

    power: Number
    """The least probability of rejecting over the alternative, or the average if it has weights."""
    type_two_error: Number
    """`1 - power`. On a grid it has all its digits when it is tiny."""
    upper: Number
    """No test of the level that meets the constraints has more power."""
    size: Number
    """The largest probability of rejecting, over the null. It is at most `alpha`."""
    alpha: Number
    reject: Array
    """The probability of rejecting after each observation; 0 after one in `rule.impossible`."""
    rule: Rule
    """The same test, with the actions "accept" and "reject"."""
    is_uniformly_most_powerful: bool | MaybeNone = None
    """Among the tests that meet the constraints. If false, none of this level is. `None` on a
    continuum, and if only deterministic tests were searched, against several states."""
    is_weighted: bool
    """Whether the alternative had weights."""
    null_prior: Array | MaybeNone
    """A least favourable prior on the null; `None` if the threshold is 0 or `None`."""
    alternative_prior: Array | MaybeNone
    """A least favourable prior on the alternative; `None` when the threshold is."""
    threshold: Number | MaybeNone
    """With no constraints, the test rejects where `q > threshold * p`, and accepts where `q` is
    less. `None` if only deterministic tests were searched."""
    prices: Prices | MaybeNone
    """An array of multipliers for each constraint, in units of type II error; `None` when the
    threshold is."""
    _is_composite: bool
    """Whether the alternative has several states."""
    _constraints: tuple[str, ...]
    _laws: Kernel
    """The likelihood in the states for which it was solved, with the null's `_nulls` first."""
    _nulls: int

    def to_frame(self) -> "pd.DataFrame":
        """The same as `rule.to_frame()`: the chances to accept and reject, by observation."""
        return self.rule.to_frame()

    def summary(self) -> list[Part]:
        kind, averaged = self._kind()
        if self.threshold is None:
            kind += " deterministic"
        power, best = told_apart(self.power, self.power if self.converged else self.upper)
        if power in ("1", "~1") and self.type_two_error:
            power = f"1 - {show(self.type_two_error)}"
        about = "" if self.proved else "about "
        title = f"{kind} test at level {show(self.alpha)}: size {about}{show(self.size)}"
        title += f", {averaged} {about}{power}{self._status(best)}"
        prices = price_table(self._constraints, self.prices)
        return [title, rejection_region(self.rule), *prices, *self._advice()]

    def _advice(self) -> list[Part]:
        """How to get a monotone test, if one would expect this one to be and it is not."""
        if self._constraints:
            # They may be the reason, as for an unbiased test.
            return []
        direction = missed_direction(self.rule, self._laws, self._nulls)
        if direction is None:
            return []
        argument = str(direction if len(direction) > 1 else direction[0])
        argument = "" if argument == "1" else argument
        return [
            "This test is not monotone: it rejects more readily after some weaker evidence. "
            f"For one that is, pass subject_to=fdt.constraints.monotone({argument})"
        ]

    def _kind(self) -> tuple[str, str]:
        """The name of the test, and that of its power."""
        if not self._is_composite:
            return "Most powerful", "power"
        power = "average power" if self.is_weighted else "least power"
        if self.is_uniformly_most_powerful:
            return "Uniformly most powerful", power
        return "Best weighted" if self.is_weighted else "Maximin", power


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MostPowerfulTest(BestTest):
    """What `most_powerful_test` returns for a finite experiment.

    With `q = alternative_prior @ likelihood[alternative]` and `p = null_prior @ likelihood[null]`,
    no test of the level has a least power above `threshold * alpha + maximum(q - threshold * p,
    0).sum()`, and this test attains that. For an alternative with weights, `alternative_prior` is
    those weights, and the bound is on the weighted average power. Under constraints the bound also
    charges for them, at their `prices`. The best deterministic test has no such short proof.
    """

    power_function: Array
    """The probability of rejecting in every state of the experiment."""
    states: Labels
    """All the experiment's states, in the order of `power_function`."""
    null: Labels
    """In the order of `null_prior`."""
    alternative: Labels
    """In the order of `alternative_prior`."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContinuousTest(BestTest):
    """What `most_powerful_test` returns for a continuous family.

    `size` and `power` are bounds that hold in every state of their hypotheses. The priors and the
    threshold bound every test's power, as for `MostPowerfulTest`. `converged` says whether the
    power is within 1e-6 of `upper`. Many tests may come that near, since the power does not depend
    on the decisions after observations that the alternative can hardly give.
    """

    null_support: Array | MaybeNone
    """The atoms of `null_prior`; `None` when it is."""
    alternative_support: Array | MaybeNone
    """The atoms of `alternative_prior`; `None` when it is."""
    _function: RiskFunction

    _SAYS_PROVED = True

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
