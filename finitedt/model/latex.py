"""A frame as LaTeX that can go into a paper as it is.

By default pandas escapes nothing, so a label such as "5%" comments out the rest of its row. It also
rounds to six decimals, so a small p-value prints as 0.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

import pandas as pd

from .report import Report, show

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
    }
)

_INDEX_OPTIONS = frozenset({"bold_rows", "header", "index", "index_names", "sparsify"})
"""With any of these options of `to_latex`, the index is laid out as pandas does it."""


def to_latex(
    frame: pd.DataFrame,
    buf: Any = None,
    *,
    escape: bool = True,
    float_format: str | Callable[[float], str] | None = None,
    na_rep: str = "",
    **options: Any,
) -> str | None:
    """A `tabular` that needs only the package booktabs.

    Parameters
    ----------
    buf : path or file, optional
        Where to write it. By default it is returned.
    escape : bool
        With `False`, labels are taken to be LaTeX already.
    float_format : str or function, optional
        For the floats and fractions in the cells, such as `"%.3f"`. By default they appear as
        they print: a float has six significant digits, and a short fraction stays a fraction.
    na_rep : str
        For a missing value.
    **options : keywords
        As for `pandas.DataFrame.to_latex`.

    Returns
    -------
    str or None
    """
    table: Any = pd.DataFrame(frame)
    formatters = options.pop("formatters", None) or {}
    if not isinstance(formatters, dict):
        formatters = dict(zip(table.columns, formatters))
    if (columns := options.pop("columns", None)) is not None:
        table = table[list(columns)]

    label = partial(_typeset, escape=escape, float_format=None, na_rep=na_rep)
    cell = partial(label, float_format=float_format)
    defaults: dict[Any, Any] = dict.fromkeys(table.columns, cell)
    defaults.update(__index__=label, __columns__=label)
    alignment = "l" * table.index.nlevels if options.get("index", True) else ""
    alignment += "".join(_alignment(column) for _, column in table.items())

    if table.columns.nlevels == 1 and _INDEX_OPTIONS.isdisjoint(options):
        # pandas would give the index's names a second line of the header.
        names = [name or "" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True).rename_axis(columns=None)
        defaults = dict.fromkeys(names, formatters.get("__index__", label)) | defaults
        options["index"] = False

    layout = {"column_format": alignment, "multirow": False, "multicolumn_format": "c"}
    return table.to_latex(  # type: ignore[no-any-return]
        buf, escape=False, na_rep=na_rep, formatters=defaults | formatters, **layout | options
    )


def _alignment(column: "pd.Series[Any]") -> str:
    is_numeric = all(_is_number(value) for value in column.dropna())
    return "r" if is_numeric else "l"


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _typeset(
    value: Any, *, escape: bool, float_format: str | Callable[[float], str] | None, na_rep: str
) -> str:
    """A label or a cell in LaTeX."""
    if isinstance(value, tuple):
        parts = (
            _typeset(part, escape=escape, float_format=float_format, na_rep=na_rep)
            for part in value
        )
        return f"({', '.join(parts)})"
    if value is None:
        return na_rep
    if float_format is not None and isinstance(value, float | Fraction):
        number = float(value)
        return float_format % number if isinstance(float_format, str) else float_format(number)
    if _is_number(value):
        return _number(show(value))
    text = value.caption() if isinstance(value, Report) else str(value)
    if not escape:
        return text
    # At the start of a row, these would be read as options of the command that ends the last one.
    guard = "{}" if text.lstrip().startswith(("[", "*")) else ""
    return guard + text.translate(_ESCAPES)


def _number(printed: str) -> str:
    """A printed number, in math mode if it has more than digits."""
    formula = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", printed)
    formula = formula.replace("inf", r"\infty").replace("~", r"\approx ")
    return formula if re.fullmatch(r"[\d./]+", formula) else f"${formula}$"
