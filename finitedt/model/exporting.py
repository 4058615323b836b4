"""The frames that `to_frame` gives. pandas is imported only when one is made."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .labels import Labels, label_array, pandas_index

if TYPE_CHECKING:
    import pandas as pd


def part_names(name: str, count: int) -> list[str]:
    """What the parts of a tuple are called: `name[0]`, `name[1]`, ..."""
    return [f"{name}[{i}]" for i in range(count)]


def tuple_parts(labels: Labels) -> list[Labels] | None:
    """The first parts, the second parts, and so on, if the labels are tuples of one length.

    A bin is one measurement, and so is not split.
    """
    if not all(type(label) is tuple for label in labels) or len(set(map(len, labels))) != 1:
        return None
    return list(zip(*labels)) or None


def axis(labels: Sequence[Any], name: str | None) -> "pd.Index[Any]":
    """The labels as an index, or as a MultiIndex if they are tuples."""
    import pandas as pd

    labels = tuple(labels)
    parts = tuple_parts(labels)
    # A MultiIndex would turn None into NaN, which is another label.
    if name is None or parts is None or any(None in part for part in parts):
        return _flat(labels, name)
    levels = [_flat(part, None) for part in parts]
    return pd.MultiIndex.from_arrays(levels, names=part_names(name, len(parts)))


def _flat(labels: Labels, name: str | None) -> "pd.Index[Any]":
    index: pd.Index[Any] = pandas_index(labels, name)
    # pandas would make floats of a mix, and plain numbers of a pooled count.
    is_numeric = set(map(type, labels)) in ({int}, {float})
    return index.infer_objects() if is_numeric else index


def frame(
    cells: Any, rows: "pd.Index[Any]", columns: "pd.Index[Any] | None" = None
) -> "pd.DataFrame":
    """A new frame from a table, or from a mapping of names to columns."""
    from .frames import Frame

    return Frame(cells, rows, columns, copy=True)


def one_row(result: str, figures: Mapping[str, Any]) -> "pd.DataFrame":
    """A few named figures as a row, so that `pd.concat` puts several results in one table."""
    columns = {name: label_array((value,)) for name, value in figures.items()}
    return frame(columns, axis([result], "result")).infer_objects()
