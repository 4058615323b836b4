"""Short printed forms, as text and as HTML, from one description."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .arithmetic.numbers import Array, frozen
from .exporting import axis, frame
from .labels import Labels
from .pickling import Picklable, State

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 12
MAX_COLUMNS = 8
_MAX_CHARACTERS = 40


def show(value: Any) -> str:
    """A number or a label in a few printable characters."""
    if isinstance(value, float | np.floating):
        return f"{value + 0.0:.6g}"
    if isinstance(value, Fraction | int) and not isinstance(value, bool):
        return _rational(Fraction(value))
    if isinstance(value, Report):
        value = value.caption()
    text = f"({', '.join(map(show, value))})" if isinstance(value, tuple) else str(value)
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return text if len(text) <= _MAX_CHARACTERS else text[: _MAX_CHARACTERS - 3] + "..."


def _rational(value: Fraction) -> str:
    if max(abs(value.numerator), value.denominator) < (10**9 if value.denominator > 1 else 10**30):
        return str(value)
    from .arithmetic.rationals import leading_digits

    digits = leading_digits(value)
    return (
        f"~{float(digits):.6g}"
        if abs(digits.adjusted()) < 300
        else f"~{digits:.5e}".replace("+", "")
    )


@dataclass(frozen=True)
class Grid:
    """A labelled table, of which only the first and last few rows and columns are shown."""

    rows: Sequence[Any]
    columns: Sequence[Any]
    cells: Any
    """Anything indexed by `[row, column]`."""
    corner: str = ""
    max_rows: int = MAX_ROWS

    def text_cells(self) -> list[list[str]]:
        """The header and the rows that are shown."""
        rows, columns = (
            _ends(len(self.rows), self.max_rows),
            _ends(len(self.columns), MAX_COLUMNS),
        )
        table = [[self.corner] + ["..." if j is None else show(self.columns[j]) for j in columns]]
        for i in rows:
            cells = ["..." if i is None or j is None else show(self.cells[i, j]) for j in columns]
            table.append(["..." if i is None else show(self.rows[i]), *cells])
        return table

    def to_frame(self, rows: str | None = None, columns: str | None = None) -> "pd.DataFrame":
        """The whole table, if `cells` is an array. The axes get these names, or `corner`."""
        axes = axis(self.rows, rows or self.corner), axis(self.columns, columns)
        return frame(self.cells, *axes).infer_objects()


Part: TypeAlias = str | Grid


@dataclass(frozen=True)
class Wording:
    """How results speak of a problem's numbers. Fields are losses, but payoffs print as payoffs."""

    is_payoff: bool = False
    is_regret: bool = False

    def say(self, loss: str, payoff: str) -> str:
        """The one of two phrases that fits."""
        return payoff if self.is_payoff else loss

    def signed(self, losses: Any) -> Any:
        """Losses or risks as they are printed."""
        return 0 - losses if self.is_payoff else losses

    def show(self, risk: Any) -> str:
        """One loss or risk, in a few characters."""
        return show(self.signed(risk))

    @property
    def loss(self) -> str:
        """The name of an entry of the table."""
        return "regret" if self.is_regret else self.say("loss", "payoff")

    @property
    def risk(self) -> str:
        """The name of a rule's expected loss or payoff in a state."""
        return "regret" if self.is_regret else self.say("risk", "payoff")

    @property
    def bayes_risk(self) -> str:
        """The name of that averaged over a prior."""
        return "Bayes regret" if self.is_regret else self.say("Bayes risk", "expected payoff")

    @property
    def minimax_value(self) -> str:
        """The name of the best worst case."""
        return "minimax regret" if self.is_regret else self.say("minimax value", "maximin payoff")

    def column(self, risks: Array) -> dict[str, Array]:
        """A named column of risks, for `by_state`."""
        return {self.risk: self.signed(risks)}


LOSSES = Wording()
PAYOFFS = Wording(is_payoff=True)
REGRETS = Wording(is_regret=True)


def by_state(states: Labels, columns: Mapping[str, Array | None], max_rows: int = MAX_ROWS) -> Grid:
    """A table with a row for each state and a column for each vector that is not `None`."""
    present = {name: vector for name, vector in columns.items() if vector is not None}
    return Grid(states, list(present), np.stack(list(present.values()), axis=1), "state", max_rows)


def _ends(size: int, most: int) -> list[int | None]:
    if size <= most:
        return list(range(size))
    return [*range(most // 2), None, *range(size - most // 2, size)]


def as_text(parts: Iterable[Part]) -> str:
    """Lines of text, with the tables indented."""
    lines = []
    for part in parts:
        if isinstance(part, str):
            lines.append(part)
            continue
        table = part.text_cells()
        widths = [max(map(len, column)) for column in zip(*table)]
        for label, *cells in table:
            lines.append(
                "  ".join(["", label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            )
    return "\n".join(lines)


def as_html(parts: Iterable[Part]) -> str:
    """HTML in which labels stay text: neither markup nor mathematics."""

    def tags(tag: str, texts: Iterable[str]) -> str:
        # Inside Markdown, JupyterLab would set the cells to the left of their headings.
        style = "" if tag == "p" else ' style="text-align:right"'
        return "".join(f"<{tag}{style}>{html.escape(text)}</{tag}>" for text in texts)

    blocks = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(tags("p", [part]))
            continue
        header, *rows = part.text_cells()
        body = "".join(f"<tr>{tags('th', row[:1])}{tags('td', row[1:])}</tr>" for row in rows)
        head = f"<thead><tr>{tags('th', header)}</tr></thead>"
        blocks.append(f'<table style="margin-left:0">{head}<tbody>{body}</tbody></table>')
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


class Report(Picklable):
    """An immutable object that prints its `summary()`, and whose arrays are read-only.

    Declare a result as `@dataclass(frozen=True, eq=False, repr=False)`.
    """

    def summary(self) -> list[Part]:
        """The sentences and tables of the printed form."""
        raise NotImplementedError

    def caption(self) -> str:
        """A few words for the object where it serves as a label."""
        return type(self).__name__

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                frozen(value)

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        Report.__post_init__(self)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} is immutable; cannot set {name}")

    def __repr__(self) -> str:
        return as_text(self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.summary())


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 state', '2 states'."""
    return f"{show(number)} {noun if number == 1 else plural or noun + 's'}"
