"""The DataFrame and Series of results, whose labels stay text in CSV, Excel and LaTeX."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from . import latex
from .labels import is_numeric, pandas_index
from .reading.matching import as_numbers
from .spreadsheet_text import as_text


class Frame(pd.DataFrame):
    """A DataFrame that differs only in how it is written out."""

    @property
    def _constructor(self) -> type["Frame"]:
        return Frame

    @property
    def _constructor_sliced(self) -> type["Column"]:
        return Column

    to_latex = latex.to_latex  # type: ignore[assignment]

    def to_csv(self, *target: Any, **options: Any) -> Any:
        """As in pandas, with `'` before text that a spreadsheet would run as a formula."""
        return _escaped(self, _for_csv, options.pop("columns", None)).to_csv(*target, **options)

    def to_excel(self, *target: Any, **options: Any) -> None:  # type: ignore[misc]
        """As in pandas, with `'` before text that would be stored as a formula."""
        _escaped(self, _for_excel, options.pop("columns", None)).to_excel(*target, **options)


class Column(pd.Series):
    """One column or row of a `Frame`, which is written out as the frame is."""

    @property
    def _constructor(self) -> type["Column"]:
        return Column

    @property
    def _constructor_expanddim(self) -> type[Frame]:
        return Frame

    def to_latex(self, *target: Any, **options: Any) -> Any:
        return self.to_frame().to_latex(*target, **options)

    def to_csv(self, *target: Any, **options: Any) -> Any:
        return self.to_frame().to_csv(*target, **options)

    def to_excel(self, *target: Any, **options: Any) -> None:  # type: ignore[misc]
        self.to_frame().to_excel(*target, **options)


def _for_csv(value: Any) -> Any:
    if is_numeric(value):
        return value
    text = as_text(str(value))
    return value if text == str(value) or as_numbers((value,)) is not None else text


def _for_excel(value: Any) -> Any:
    # A workbook's cells have types, and its writers take only such text for a formula.
    is_formula = not is_numeric(value) and str(value).startswith(("=", "{="))
    return _for_csv(value) if is_formula else value


def _escaped(frame: Frame, escape: Callable[[Any], Any], columns: Any) -> pd.DataFrame:
    """A plain copy of these columns, or of all, with each label, name and cell escaped."""
    table = pd.DataFrame(frame if columns is None else frame[list(columns)], copy=True)
    for place, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            cells = _escaped_line(table.iloc[:, place], escape)
            table.isetitem(place, pd.Series(cells, table.index, object))  # type: ignore[arg-type]
    table.index = _escaped_axis(table.index, escape)
    table.columns = _escaped_axis(table.columns, escape)
    return table


def _escaped_axis(axis: Any, escape: Callable[[Any], Any]) -> Any:
    names = list(map(escape, axis.names))
    if not isinstance(axis, pd.MultiIndex):
        return _escaped_line(axis, escape).set_names(names)
    return axis.set_levels([_escaped_line(level, escape) for level in axis.levels]).set_names(names)


def _escaped_line(values: Any, escape: Callable[[Any], Any]) -> Any:
    return pandas_index(tuple(map(escape, values))) if values.dtype.kind == "O" else values
