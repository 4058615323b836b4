"""Whether a scoring rule rewards an honest report."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.arithmetic.numbers import (
    ROUNDING,
    Array,
    Number,
    dot,
    expectation,
    full,
    infinite,
    is_exact,
    scalar,
    sign,
)
from ..model.exporting import one_row
from ..model.labels import Labels, is_pandas, plain, quote, read_labels
from ..model.reading.cells import asks_for_exact
from ..model.reading.frames import as_pandas
from ..model.reading.tables import Table, read_table
from ..model.report import Part, Report, counted, show
from ..typing import LabelsLike, MaybeNone, ScoreLike
from .score import Score

if TYPE_CHECKING:
    import pandas as pd

MAX_PAIRED_TERMS = 500_000_000
"""The most beliefs times beliefs times outcomes; a hundredth of it in exact numbers."""


@dataclass(frozen=True, eq=False, repr=False)
class Properness(Report):
    """What `properness` returns; true if the score is proper on the beliefs given."""

    proper: bool
    strict: bool
    """Whether every other report is worse than the honest one."""
    belief: Any
    """The belief with the most to gain from a lie; `None` if the score is proper."""
    lie: Any
    """The best report under that belief, or `None`."""
    gain: Number
    """By how much the lie lowers the expected loss; 0 if the score is proper."""
    tie: tuple[Any, Any] | MaybeNone
    """If proper but not strictly, a belief and another report that is as good. Else `None`."""
    beliefs: Array
    """`[belief, outcome]`."""
    loss: Array
    """`[outcome, report]`, with a report for each belief."""
    called_as: str | MaybeNone
    """The order in which a function got its arguments; `None` if the loss was a table."""

    def __bool__(self) -> bool:
        return self.proper

    @property
    def expected_loss(self) -> Array:
        """`beliefs @ loss`, `[belief, report]`, with `0 * inf = 0`."""
        return expectation(self.beliefs, self.loss)

    def to_frame(self) -> "pd.DataFrame":
        """One row: `proper`, `strict`, `belief`, `lie` and `gain`."""
        figures = {
            "proper": self.proper,
            "strict": self.strict,
            "belief": self.belief,
            "lie": self.lie,
            "gain": self.gain,
        }
        return one_row("properness", figures)

    def summary(self) -> list[Part]:
        call = [] if self.called_as is None else [f"The function was called as {self.called_as}"]
        return [self._verdict(), *call]

    def _verdict(self) -> str:
        if not self.proper:
            belief, lie, gain = map(show, (self.belief, self.lie, self.gain))
            return f"Not proper: believing {belief}, it saves {gain} to report {lie}"
        scope = f"on {counted(len(self.beliefs), 'belief')}"
        if self.tie is None:
            return f"Strictly proper {scope}"
        belief, other = map(show, self.tie)
        return f"Proper {scope}, not strictly: believing {belief}, {other} is as good a report"


def properness(loss: ScoreLike, beliefs: LabelsLike | None = None) -> Properness:
    """Whether `sum over k of belief[k] * loss(report, k)` is least at `report = belief`.

    Each belief is tried as a report under each other.

    Parameters
    ----------
    loss : function, or table `[outcome, report]`
        A function gets the report first, unless its parameters' names say otherwise, as scikit-
        learn's `(y_true, y_pred)` do. The result says which order was used.
    beliefs : sequence of numbers or of probability vectors, optional
        A belief is a probability for each outcome 0, 1, 2, ...; or with two outcomes one number,
        the chance of 1. For a table, the default is its column labels.

    Returns
    -------
    Properness
        True if the score is proper on these beliefs.

    Examples
    --------
    >>> grid = ["0", "1/4", "1/2", "3/4", "1"]
    >>> properness(lambda report, outcome: (report - outcome) ** 2, grid)
    Strictly proper on 5 beliefs
    The function was called as loss(report, outcome)
    >>> properness(lambda y_true, y_pred: abs(y_true - y_pred), grid)
    Not proper: believing 1/4, it saves 1/8 to report 0
    The function was called as loss(outcome, report)
    """
    score = Score.of(loss) if callable(loss) else None
    chances, table = _read(score or loss, beliefs)
    called_as = None if score is None else score.call
    is_binary, exact = chances.cells.ndim == 1, _is_exact(chances, table)
    losses = table.numbers(exact)
    table.refuse(losses == -math.inf, "an infinite gain is not allowed")
    weights = chances.beliefs(exact)
    names = [row[1] if is_binary else tuple(row) for row in weights.tolist()]
    lies, tie = [], None
    for b in range(len(weights)):
        gains, signs = _gains(weights[b], losses, b)
        if (signs > 0).any():
            best = np.flatnonzero(signs > 0)[gains[signs > 0].argmax()]
            lies.append((scalar(gains[best]), names[b], names[best]))
        if tie is None:
            rivals = np.flatnonzero(signs == 0)
            differs = sign(weights[rivals] - weights[b], weights[rivals] + weights[b]).any(axis=1)
            tie = next(((names[b], names[r]) for r in rivals[differs]), None)
    if lies:
        gain, belief, lie = max(lies, key=lambda found: found[0])
        return Properness(False, False, belief, lie, gain, None, weights, losses, called_as)
    zero = scalar(full(1, 0, losses)[0])
    return Properness(True, tie is None, None, None, zero, tie, weights, losses, called_as)


def _gains(belief: Array, loss: Array, honest: int) -> tuple[Array, Array]:
    """What each report saves over the honest one, and the sign of that, with 0 for a tie."""
    belief, loss = belief[belief > 0], loss[belief > 0]
    ruinous = np.asarray(infinite(loss).any(axis=0))
    if ruinous[honest]:
        return np.where(ruinous, 0, math.inf), (~ruinous).astype(int)
    loss = np.where(ruinous, loss[:, [honest]], loss)
    differences = loss[:, [honest]] - loss
    gains = terms = dot(belief, differences)
    if not is_exact(loss):
        terms = belief @ (abs(differences) + float(ROUNDING) * abs(loss))
    return gains, np.where(ruinous, -1, sign(gains, terms))


def _is_exact(*tables: Table) -> bool:
    return asks_for_exact([table.cells for table in tables])


def _read(loss: Any, beliefs: Any) -> tuple[Table, Table]:
    """The beliefs and the losses `[outcome, report]`, as they were written."""
    beliefs, table = (
        as_pandas(beliefs),
        None if isinstance(loss, Score) else read_table(loss, "loss", "outcome", "report"),
    )
    if beliefs is None and table is not None:
        beliefs = table.labels[1]
    if isinstance(beliefs, str) or not np.iterable(beliefs):
        raise ValueError(f"beliefs is {quote(beliefs)}; expected a sequence of beliefs")
    beliefs = beliefs if is_pandas(beliefs, "DataFrame") else list(beliefs)
    rows = beliefs.to_numpy() if is_pandas(beliefs, "DataFrame") else beliefs
    is_binary = not len(rows) or isinstance(rows[0], str) or not np.iterable(rows[0])
    chances = read_table(beliefs, "beliefs", *("position", "outcome")[: 1 if is_binary else 2])
    count, outcomes = len(rows), 2 if is_binary else chances.cells.shape[1]
    limit = MAX_PAIRED_TERMS // (100 if _is_exact(chances) else 1)
    if count * count * outcomes > limit:
        raise ValueError(
            f"beliefs has {count:,} entries: comparing them in pairs on {outcomes:,} outcomes "
            f"takes more than the limit of {limit:,} terms"
        )
    if table is None:
        return chances, _tabulated(loss, chances)
    named: Labels | MaybeNone = None if is_binary else chances.labels[1]
    reports = table.labels[1] and read_labels([plain(row) for row in rows], "beliefs")
    table = table.arranged(named, reports)
    if table.cells.shape != (outcomes, count):
        raise ValueError(
            f"loss has shape {table.cells.shape}; expected {(outcomes, count)}: "
            "a row for each outcome and a column for each belief"
        )
    return chances, table


def _tabulated(loss: Score, beliefs: Table) -> Table:
    weights = beliefs.beliefs(_is_exact(beliefs))
    reports = list(weights[:, 1] if beliefs.cells.ndim == 1 else weights)
    cells = np.empty(weights.shape[::-1], dtype=object)
    for outcome, r in np.ndindex(cells.shape):
        try:
            with np.errstate(divide="ignore"):
                cells[outcome, r] = loss(reports[r], outcome)
        except (ArithmeticError, ValueError) as error:
            raise ValueError(
                f"loss failed for report {show(plain(reports[r]))} and outcome {outcome} "
                f"when called as {loss.call} ({error}); for an infinite loss, return math.inf"
            ) from error
    return Table("loss", ("outcome", "report"), cells, (None, tuple(map(plain, reports))))
