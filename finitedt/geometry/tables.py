"""The printed table of vertices: for each, its number, its rule and its risks."""

from dataclasses import dataclass, field
from typing import Any

from ..model.arithmetic.numbers import Array
from ..model.report import MAX_ROWS, Grid, Part, show
from .names import MAX_LISTED, rule_names

_MAX_WIDTH = 60
"""Longer names go under the table, where they do not push the risks out of sight."""


@dataclass(frozen=True)
class _NamedGrid(Grid):
    """A grid with a column of text, never cut short, after the row labels."""

    texts: list[str] = field(default_factory=list)
    """One for the header, and one for each row that is shown."""

    def text_cells(self) -> list[list[str]]:
        width = max(map(len, self.texts))
        rows = zip(super().text_cells(), self.texts, strict=True)
        return [[label, text.ljust(width), *cells] for (label, *cells), text in rows]


def risk_grid(problem: Any, vertices: Array, max_rows: int = MAX_ROWS) -> Grid:
    """Each vertex's number, and its risks or payoffs."""
    risks = problem.wording.signed(vertices)
    return Grid(range(len(vertices)), problem.states, risks, "vertex", max_rows)


def vertex_table(problem: Any, vertices: Array, rules: Any, max_rows: int) -> list[Part]:
    """The first and last few vertices. Only the rules that are shown are built."""
    grid = risk_grid(problem, vertices, max_rows)
    labels = [row[0] for row in grid.text_cells()[1:]]
    numbers = [label for label in labels if label.isdigit()]
    shown = [rules[int(number)] for number in numbers]
    names = dict(zip(numbers, rule_names(shown)))
    header = _header(shown[0])
    if max(map(len, [header, *names.values()])) > _MAX_WIDTH:
        lines = [f"  {number}: {name}" for number, name in names.items()]
        return [grid, f"Each vertex's {header}:", *lines]
    texts = [header, *(names.get(label, label) for label in labels)]
    return [_NamedGrid(**vars(grid), texts=texts)]


def _header(rule: Any) -> str:
    if hasattr(rule, "horizon"):
        return "policy"
    if len(rule.observations) == 1:
        return "action"
    if len(rule.observations) > MAX_LISTED:
        return "rule"
    return f"rule at {', '.join(map(show, rule.observations))}"
