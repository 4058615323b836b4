"""What `bayes` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..model.arithmetic.numbers import Array, Number
from ..model.labels import Labels
from ..model.report import Grid, Part, by_state, counted
from ..model.rule import Rule
from ..typing import MaybeNone
from .face import Face
from .solution import Solution

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bayes(Solution):
    """What `bayes` returns. For a finite problem, its proof is `problem.posterior_loss(prior)`."""

    value: Number
    """The least Bayes risk."""
    rule: Rule
    """A deterministic Bayes rule. With finitely many states it is admissible."""
    states: Labels | MaybeNone
    """The states that `prior` and `risk` refer to; `None` if the prior has a density."""
    prior: Array | MaybeNone
    """In the order of `states`, and in the problem's kind of number. A density is kept as given."""
    risk: Array | MaybeNone
    """`None` when `states` is. `problem.risk(rule, states)` then gives the risk anywhere."""
    face: Face | MaybeNone = None
    """All the Bayes rules, or all the Bayes policies; `None` for a continuous problem."""
    proved: bool = True
    """False if the value is an integral, or if a function of the user's own was searched."""

    _CRITERION = "Bayes"
    _USERS_OWN = ("prior",)

    def to_frame(self) -> "pd.DataFrame":
        """By state: the prior and the risk. Under a density, the same as `rule.to_frame()`."""
        return self.rule.to_frame() if self.states is None else self._by_state().to_frame()

    def summary(self) -> list[Part]:
        words = self.problem.wording
        title = f"{words.bayes_risk.capitalize()} {words.show(self.value)}"
        if self.states is None:
            return [f"{title} (integrated)", self.rule.grid()]
        if not self.proved:
            title += " (searched)"
        if self.face is not None and self.face.count > 1:
            title += f" ({counted(self.face.count, 'deterministic rule')} tie)"
        return [title, self.rule.grid(), self._by_state()]

    def _by_state(self) -> Grid:
        columns = {"prior": self.prior, **self.problem.wording.column(self.risk)}
        return by_state(self.states, columns)
