"""Likelihood ratios: the ROC curve, which is their order, and families in which they only rise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..finite.hypotheses.hypotheses import Hypotheses
from ..finite.hypotheses.neyman_pearson import ranked, steps
from ..model.arithmetic.extended import Extended
from ..model.arithmetic.numbers import Array, Number, frozen, full, like, scalar
from ..model.experiment import read_experiment
from ..model.labels import Labels, listing
from ..model.problem import Problem
from ..model.reading.cells import read_probability
from ..model.report import Grid, Part, Report, counted, show
from ..model.rule import Rule
from ..typing import Label, MaybeNone, NumberLike, TableLike
from .listings import Listing

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class _CornerRules(Listing[Rule]):
    _problem: Problem
    _joins: Array
    """The first corner whose test rejects at each observation."""
    _count: int
    _nouns = "corner rule", "corner rules"

    def __len__(self) -> int:
        return self._count

    def _item(self, index: int) -> Rule:
        return self._problem.valid_rule((self._joins <= index).astype(np.intp))


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Report):
    """What `roc` returns: the most power at each size, a concave curve from (0, 0) to (1, 1)."""

    corners: Array
    """`[corner, (size, power)]`."""
    rules: Sequence[Rule]
    """The deterministic test at each corner, with the actions "accept" and "reject"."""
    null: Any
    alternative: Any
    _laws: Extended
    """`[(null, alternative), segment]`: the chances of an observation on each segment."""

    @cached_property
    def slopes(self) -> Array:
        """The likelihood ratio along each segment, falling; `inf` where the null is impossible.

        They are fractions if floats cannot hold them.
        """
        null, alternative = self._laws
        return frozen(np.where(null.positive, (alternative / null).floats_or_fractions(), np.inf))

    @property
    def size(self) -> Array:
        """The probability of rejecting under the null, at each corner."""
        return self.corners[:, 0]

    @property
    def power(self) -> Array:
        """The probability of rejecting under the alternative, at each corner."""
        return self.corners[:, 1]

    @property
    def area(self) -> Number:
        """The area under the curve."""
        return scalar(np.diff(self.size) @ (self.power[1:] + self.power[:-1]) / 2)

    def power_at(self, alpha: NumberLike) -> Number:
        """The most power at this level.

        Parameters
        ----------
        alpha : number from 0 to 1
            The level.

        Returns
        -------
        number
        """
        level = read_probability(alpha, "alpha", self.corners)
        last = int(np.count_nonzero(self.size <= like(level, self.size))) - 1
        if last == len(self.corners) - 1:
            return scalar(self.power[last])
        (size, power), (run, rise) = self.corners[last], self.corners[last + 1] - self.corners[last]
        return scalar(power + (level - size) / run * rise)

    def to_frame(self) -> "pd.DataFrame":
        """The `size` and the `power` at each corner."""
        return self._grid().to_frame()

    def _grid(self) -> Grid:
        return Grid(range(len(self.corners)), ["size", "power"], self.corners, "corner")

    def summary(self) -> list[Part]:
        return [
            f"ROC curve of {show(self.alternative)} against the null {show(self.null)}: "
            f"{counted(len(self.corners), 'corner')}, area {show(self.area)}",
            self._grid(),
        ]


def roc(experiment: TableLike, null: Label, alternative: Label) -> Roc:
    """The corners `(size, power)` of the tests that reject where the likelihood ratio is largest.

    Observations of equal ratio share a segment.

    Parameters
    ----------
    experiment : Experiment or table `[state, observation]`
        For a problem, pass `problem.experiment`.
    null : state
        The state under the null hypothesis.
    alternative : state
        The state under the alternative.

    Returns
    -------
    Roc

    Examples
    --------
    >>> roc([["3/4", "1/4"], ["1/3", "2/3"]], null=0, alternative=1)
    ROC curve of 1 against the null 0: 3 corners, area 17/24
      corner  size  power
      0          0      0
      1        1/4    2/3
      2          1      1
    """
    hypotheses = Hypotheses.read(experiment, null, alternative)
    for name, states in ("null", hypotheses.null), ("alternative", hypotheses.alternative):
        if len(states) > 1:
            raise ValueError(
                f"an ROC curve compares two states, but {name} has {listing(states)}; "
                "most_powerful_test takes composite hypotheses"
            )
    laws = hypotheses.laws(np.arange(2))
    seen, starts = ranked(laws)
    totals = np.add.reduceat(laws[:, seen].floats(), starts, axis=1).cumsum(axis=1).T
    corners = np.vstack([full((1, 2), 0, totals), totals / totals[-1]])
    joins = np.full(laws.shape[1], len(corners))
    joins[seen] = np.searchsorted(starts, np.arange(len(seen)), side="right")
    rules = _CornerRules(hypotheses.problem, joins, len(corners))
    return Roc(corners, rules, hypotheses.null[0], hypotheses.alternative[0], laws[:, seen[starts]])


@dataclass(frozen=True, eq=False, repr=False)
class MonotoneLikelihoodRatio(Report):
    """What `monotone_likelihood_ratio` returns. True if the ratio never falls."""

    holds: bool
    states: Labels | MaybeNone
    """Two states, in order, between which the ratio falls; `None` if it never does."""
    observations: Labels | MaybeNone
    """Two observations, in order, between which it falls; `None` if it never does."""
    cells: Array | MaybeNone
    """Their 2 x 2 part of the likelihood, whose determinant is negative; or `None`. It is in
    fractions if floats cannot hold it."""

    def __bool__(self) -> bool:
        return self.holds

    def to_frame(self) -> "pd.DataFrame":
        """The `cells` at which the ratio falls, `[state, observation]`; empty if it never does."""
        return self._grid().to_frame("state", "observation")

    def _grid(self) -> Grid:
        return Grid(self.states or (), self.observations or (), self.cells, "likelihood")

    def summary(self) -> list[Part]:
        if self.states is None or self.observations is None:
            return ["Monotone likelihood ratio: later observations favour later states"]
        return [
            f"No monotone likelihood ratio: that of state {show(self.states[1])} to "
            f"{show(self.states[0])} falls here",
            self._grid(),
        ]


def monotone_likelihood_ratio(experiment: TableLike) -> MonotoneLikelihoodRatio:
    """Whether `p[t, x] / p[s, x]` never falls as x rises, for all states s before t.

    The order is that of the experiment's states and observations, whatever their labels. Ratios
    are compared as `p[s, x] * p[t, y] >= p[s, y] * p[t, x]`, so zeros are allowed.

    Parameters
    ----------
    experiment : Experiment or table `[state, observation]`
        For a problem, pass `problem.experiment`.

    Returns
    -------
    MonotoneLikelihoodRatio
        True if the ratio is monotone.

    Examples
    --------
    >>> monotone_likelihood_ratio([["1/2", "1/4", "1/4"], ["1/4", "1/2", "1/4"]])
    No monotone likelihood ratio: that of state 1 to 0 falls here
      likelihood    1    2
      0           1/4  1/4
      1           1/2  1/4
    """
    source = read_experiment(experiment, name="experiment")
    everywhere = np.arange(len(source.observations))
    # The order of likelihood ratios is transitive, so neighbours suffice.
    for s in range(len(source.states) - 1):
        laws = source.kernel.extended(np.array([s, s + 1]), everywhere)
        seen = np.flatnonzero(laws.positive.any(axis=0))
        for i in np.flatnonzero(steps(laws[:, seen]) < 0)[:1]:
            observations = tuple(source.observations[x] for x in seen[i : i + 2])
            cells = laws[:, seen[i : i + 2]].floats_or_fractions()
            return MonotoneLikelihoodRatio(False, source.states[s : s + 2], observations, cells)
    return MonotoneLikelihoodRatio(True, None, None, None)
