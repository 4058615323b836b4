"""What `admissibility` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..model.arithmetic.numbers import TIE, Array
from ..model.problem import Problem
from ..model.report import Grid, Part, Report, by_state
from ..model.rule import Rule
from ..solver.rows import Differences, Risks
from ..typing import MaybeNone

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Admissibility(Report):
    """What `admissibility` returns. True if the rule is admissible."""

    admissible: bool
    witness: Array | MaybeNone
    """A prior with no zero weight for which the rule is Bayes; `None` if it is dominated."""
    dominated_by: Rule | MaybeNone
    """An admissible rule that dominates it; `None` if it is admissible. It is in fractions, even
    for a float problem, if it needs a probability such as `0.5 + 1e-38`."""
    rule: Rule
    problem: Problem

    def __bool__(self) -> bool:
        return self.admissible

    def to_frame(self) -> "pd.DataFrame":
        """By state: the rule's risk, with the witness or with the improved risk."""
        return self._by_state().to_frame()

    def summary(self) -> list[Part]:
        if self.dominated_by is None:
            return ["Admissible: Bayes for a prior with no zero weight", self._by_state()]
        return ["Inadmissible: dominated by this rule", self.dominated_by.grid(), self._by_state()]

    def _by_state(self) -> Grid:
        words = self.problem.wording
        risk = self.problem.risk(self.rule)
        columns = {**words.column(risk), "witness": self.witness}
        if self.dominated_by is not None:
            improved = self.problem.risk(self.dominated_by)
            columns["improved"] = words.signed(improved)
            if np.all(abs(improved - risk) * 10**5 <= abs(risk)):
                columns["change"] = words.signed(self._change(self.dominated_by))
        return by_state(self.problem.states, columns)

    def _change(self, better: Rule) -> Array:
        """The change in risk, for when the printed digits cannot show it."""
        risks = Risks.of(self.problem.loss, self.problem.experiment.kernel)
        change = Differences(risks, self.rule.matrix).excess(better.matrix)
        return np.asarray(change.total.floats() * abs(change.signs(TIE)))
