"""What the results of all searches for a best rule share: two bounds, and how far to trust them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from ..model.arithmetic.numbers import Number
from ..model.exporting import one_row
from ..model.report import Report, Wording, show

if TYPE_CHECKING:
    import pandas as pd

_DIGITS = range(6, 18)
"""Two bounds print with the fewest of these digits that tell them apart."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Optimum(Report):
    """A result whose best value lies between two bounds."""

    proved: bool = True
    """False if a function of the user's own could only be searched. The figures are then estimates,
    and not bounds."""
    converged: bool = True
    """False if the gap between the two bounds is still wider than the tolerance."""
    timed_out: bool = False
    """Whether the time limit stopped the search."""

    _is_integral: bool = False
    """Whether the value is an integral over a density, which is accurate but not proved."""

    _SAYS_PROVED: ClassVar[bool] = False
    """Whether "proved" is printed. Only results that could also be searched need to say so."""

    def _one_row(self, result: str, figures: Mapping[str, Any]) -> "pd.DataFrame":
        """Some figures as a frame, with how far to trust them."""
        return one_row(result, {**figures, "proved": self.proved, "converged": self.converged})

    def _figure(self, words: Wording, lower: Number, value: Number) -> str:
        """The value; or both bounds, if they are proved and apart."""
        if not self.proved:
            return f"about {words.show(value)}"
        if self.converged:
            return words.show(value)
        low, high = sorted([words.signed(lower), words.signed(value)])
        return "between {} and {}".format(*told_apart(low, high))

    def _status(self, best: str = "") -> str:
        """The remarks that end a title. `best` is the other bound, if the title lacks it."""
        remarks = []
        if self._is_integral:
            remarks.append("integrated" if self.proved else "searched")
        elif self._SAYS_PROVED or not self.proved:
            remarks.append("proved" if self.proved else "searched")
        if not self.converged:
            remarks.append("out of time" if self.timed_out else "the gap is not closed")
            if best:
                remarks.append(f"the best may reach {'' if self.proved else 'about '}{best}")
        return f" ({'; '.join(remarks)})" if remarks else ""

    def _value_and_status(self, words: Wording, lower: Number, value: Number) -> str:
        """The end of a title, for a least value."""
        best = "" if self.proved else words.show(lower)
        return self._figure(words, lower, value) + self._status(best)


def told_apart(first: Number, second: Number) -> tuple[str, str]:
    """Two numbers as text, with more digits than usual if they would look the same."""
    texts = show(first), show(second)
    for digits in _DIGITS:
        if texts[0] != texts[1] or first == second:
            break
        texts = f"{float(first):.{digits}g}", f"{float(second):.{digits}g}"
    return texts
