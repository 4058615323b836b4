"""Reading vectors and tables: their shape, their labels and their cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arithmetic.numbers import LARGEST_FLOAT, Array, frozen, infinite, is_exact
from ..kernels import MAX_DENSE_ENTRIES
from ..labels import Labels, is_pandas, quote, read_labels, refuse_continuous
from .cells import is_name, read_cell
from .frames import as_table
from .matching import order, same_labels

SUM_TOLERANCE = 1e-9
SUM_TOLERANCE_FLOAT32 = 1e-6


@dataclass(frozen=True)
class Table:
    """An argument as the user gave it. Each axis has a noun, and labels or `None`."""

    name: str
    nouns: tuple[str, ...]
    cells: Array
    labels: tuple[Labels | None, ...]
    sum_tolerance: float = SUM_TOLERANCE
    negated: bool = False
    """Whether the cells are gains that stand for losses."""
    has_row_numbers: bool = False
    """Whether the row labels are only those that pandas gives to a frame with none."""

    def axis(self, number: int) -> Labels:
        """The labels along an axis, by default 0, 1, 2, ..."""
        return self.labels[number] or tuple(range(self.cells.shape[number]))

    def fits(self, number: int, labels: Labels | None) -> bool:
        """Whether an axis has these labels or, if it is bare, their number."""
        given = self.labels[number]
        if labels is None or given == labels:
            return True
        return (
            self.cells.shape[number] == len(labels) if given is None else same_labels(given, labels)
        )

    def arranged(self, *wanted: Labels | None) -> "Table":
        """The table with these labels, which name a bare axis and reorder a labelled one."""
        self._refuse_transposed(wanted)
        cells = self.cells
        for number, (noun, given, labels) in enumerate(zip(self.nouns, self.labels, wanted)):
            if labels is not None and given is not None:
                cells = cells[(slice(None),) * number + (order(given, labels, self.name, noun),)]
            elif labels is not None and len(labels) != cells.shape[number]:
                parts = ("rows", "columns")[number] if cells.ndim == 2 else "entries"
                raise ValueError(
                    f"{self.name} has {cells.shape[number]} {parts}; "
                    f"expected {len(labels)}, one for each {noun}"
                )
        return replace(self, cells=cells, labels=tuple(w or g for w, g in zip(wanted, self.labels)))

    def numbers(self, exact: bool) -> Array:
        """A new array of the cells as numbers, which may be infinite."""
        if not exact and (not is_exact(self.cells) or _holds_only_floats(self.cells)):
            values = self.cells.astype(float, order="C")
            if not (values.min() >= -LARGEST_FLOAT and values.max() <= LARGEST_FLOAT):
                for index in np.argwhere(~(abs(values) <= LARGEST_FLOAT) & ~np.isinf(values)):
                    self._read(tuple(index), exact)
            return values
        numbers = [self._read(index, exact) for index in np.ndindex(self.cells.shape)]
        return np.array(numbers, dtype=object if exact else float).reshape(self.cells.shape)

    def finite_numbers(self, exact: bool) -> Array:
        """A new array of the cells as finite numbers."""
        values = self.numbers(exact)
        self.refuse(infinite(values) | (values == -np.inf), "expected a finite number")
        return values

    def probabilities(self, exact: bool) -> Array:
        """The cells as a probability vector, or one in each row, normalised."""
        values = self.finite_numbers(exact)
        self.refuse(values < 0, "a probability cannot be negative")
        sums = values.sum(axis=-1, keepdims=True)
        for row in np.flatnonzero(abs(sums - 1) > self.sum_tolerance)[:1]:
            raise ValueError(self._bad_sum(values, row, sums.flat[row]))
        # Dividing by a sum that is 1 but for rounding would only disturb the user's digits.
        off = abs(sums - 1) > (0 if exact else 1e-15)
        np.divide(values, sums, out=values, where=off)
        return frozen(values)

    def beliefs(self, exact: bool) -> Array:
        """A probability vector for each row, or for each lone chance p the pair `(1 - p, p)`."""
        if self.cells.ndim == 2:
            return self.probabilities(exact)
        chance = self.finite_numbers(exact)
        self.refuse((chance < 0) | (chance > 1), "expected a number from 0 to 1")
        return frozen(np.stack([1 - chance, chance], axis=1))

    def refuse(self, wrong: Array, reason: str) -> None:
        """Raise for the first wrong cell, if there is one."""
        if wrong.any():
            index = np.unravel_index(wrong.argmax(), wrong.shape)
            raise ValueError(f"{self._cell_name(index)} is {quote(self.cells[index])}; {reason}")

    def _read(self, index: tuple[Any, ...], exact: bool) -> Any:
        try:
            return read_cell(self.cells[index], exact)
        except ValueError as error:
            raise ValueError(f"{self._cell_name(index)} {error}") from None

    def _cell_name(self, index: tuple[Any, ...]) -> str:
        places = (f"{self.nouns[n]} {quote(self.axis(n)[i])}" for n, i in enumerate(index))
        return f"{self.name} for {' and '.join(places)}"

    def _bad_sum(self, values: Array, row: int, total: Any) -> str:
        shown = quote(total) if is_exact(values) else f"{total:.12g}"
        if is_exact(values) and total.denominator > 1 and total < LARGEST_FLOAT:
            shown += f" ({float(total):.12g})"
        if values.ndim == 1:
            return f"{self.name} sums to {shown}; expected 1"
        message = f"{self._cell_name((row,))} sums to {shown}; expected 1"
        if np.all(abs(values.sum(axis=0) - 1) <= self.sum_tolerance):
            message += f". Its columns sum to 1, so it looks transposed: {self._layout()}"
        return message

    def _layout(self) -> str:
        return f"it needs a row for each {self.nouns[0]} and a column for each {self.nouns[1]}"

    def _refuse_transposed(self, wanted: Sequence[Labels | None]) -> None:
        if self.cells.ndim != 2 or all(self.fits(n, labels) for n, labels in enumerate(wanted)):
            return
        # Where a table has labels, they are the evidence, and a length that happens to fit is not.
        is_shown = not any(self.labels) or any(a and b for a, b in zip(self.labels[::-1], wanted))
        if is_shown and all(self.fits(1 - n, labels) for n, labels in enumerate(wanted)):
            rows, columns = self.cells.shape
            number = 0 if wanted[0] is not None else 1
            raise ValueError(
                f"{self.name} looks transposed: it is {rows} x {columns}, and its "
                f"{('columns', 'rows')[number]} match the {len(wanted[number] or ())} "
                f"{self.nouns[number]}s, but {self._layout()}"
            )


def read_table(values: Any, name: str, *nouns: str) -> Table:
    """A vector (one noun) or a table (two) from lists, an array, a mapping or a frame."""
    if isinstance(values, Table):
        return values
    refuse_continuous(values, name)
    labels: tuple[Labels | None, ...] = (None,) * len(nouns)
    values, has_bare_rows = as_table(values)
    has_row_numbers = _has_row_numbers(values)
    types = []
    if is_pandas(values, "DataFrame", "Series"):
        labels = tuple(
            read_labels(axis, f"the {noun} axis of {name}", repeats=noun == "state")
            for axis, noun in zip(values.axes, nouns)
        )
        labels = (None, *labels[1:]) if has_bare_rows else labels
        if len(labels) == 2:
            _refuse_labels_as_data(values, name)
        types = [getattr(kind, "numpy_dtype", kind) for kind in np.atleast_1d(values.dtypes)]
        single = all(kind == np.float32 for kind in types)
        values = values.to_numpy(np.float32, na_value=np.nan) if single else values.to_numpy()
    elif isinstance(values, Mapping) and len(nouns) == 1:
        labels, values = (read_labels(values.keys(), name),), list(values.values())
    cells = _cells(values, name, nouns)
    types += [cells.dtype, *({type(v) for v in cells.flat} if is_exact(cells) else ())]
    single = any(kind == np.float32 for kind in types)
    tolerance = SUM_TOLERANCE_FLOAT32 if single else SUM_TOLERANCE
    return Table(name, nouns, cells, labels, tolerance, has_row_numbers=has_row_numbers)


def _holds_only_floats(cells: Array) -> bool:
    """Whether the cells of a list can be converted at once, and need no reading one by one."""
    return set(map(type, cells.flat)) <= {float, np.float64}


def _has_row_numbers(values: Any) -> bool:
    index = getattr(values, "index", None)
    if not is_pandas(index, "RangeIndex"):
        return False
    return bool(values.index.name is None and values.index.start == 0 and values.index.step == 1)


def read_vector(values: Any, name: str, noun: str, labels: Labels) -> Table:
    """One cell for each label, from a sequence, a mapping or a Series."""
    return read_table(values, name, noun).arranged(labels)


def one_each(values: Any, labels: Labels) -> Any:
    """A single number repeated for each label; anything else as it is."""
    return [values] * len(labels) if isinstance(values, str) or not np.iterable(values) else values


def _cells(values: Any, name: str, nouns: Sequence[str]) -> Array:
    _refuse_distributions(values, name, nouns)
    if hasattr(values, "toarray"):
        if math.prod(values.shape) > MAX_DENSE_ENTRIES:
            raise ValueError(
                f"{name} has the shape {values.shape}, past the limit of "
                f"{MAX_DENSE_ENTRIES:,} entries, zeros included"
            )
        values = values.toarray()
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    if isinstance(values, list | tuple) and len(nouns) == 2:
        _refuse_bad_rows(values, name)
    cells = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    if cells.dtype.kind not in "biufO":
        cells = cells.astype(object)
    if cells.ndim != len(nouns):
        expected = "a sequence with a number" if len(nouns) == 1 else "a table with a row"
        found = f"has shape {cells.shape}" if cells.ndim else f"is {quote(values)}"
        raise ValueError(f"{name} {found}; expected {expected} for each {nouns[0]}")
    if not cells.size:
        raise ValueError(f"{name} is empty; it needs at least one {' and one '.join(nouns)}")
    return cells


def _refuse_distributions(values: Any, name: str, nouns: Sequence[str]) -> None:
    """A distribution of `scipy.stats`, or a list of them, is not yet a table."""
    law = values[0] if isinstance(values, list | tuple) and values else values
    if not hasattr(law, "logcdf"):
        return
    is_discrete = hasattr(law, "pmf") and not hasattr(getattr(law, "dist", None), "pdf")
    points = f"s = np.array(problem.{nouns[0]}s, float)"
    if len(nouns) == 2:
        edges = "" if is_discrete else ", edges=edges"
        remedy = f"tabulate it with: fdt.families.from_scipy({name}, states=states{edges})"
    elif is_discrete:
        remedy = f"tabulate its pmf with: {points}; w = {name}.pmf(s); {name} = w / w.sum()"
    else:
        # A density may be infinite at a point of the grid, but a cell's mass never is.
        remedy = (
            "a ContinuousProblem takes it as it is. On an increasing grid, tabulate its cdf with: "
            f"{points}; {name} = np.diff(np.r_[0, {name}.cdf((s[1:] + s[:-1]) / 2), 1])"
        )
    raise ValueError(f"{name} is a scipy.stats distribution; {remedy}")


def _refuse_labels_as_data(frame: Any, name: str) -> None:
    """A CSV file read without `index_col` has its row labels as a first column."""
    if frame.columns[0] == "Unnamed: 0" or (
        is_pandas(frame.index, "RangeIndex")
        and frame.shape[1] > 1
        and all(map(is_name, frame.iloc[:, 0]))
    ):
        raise ValueError(
            f"{name} has its row labels in the column {quote(frame.columns[0])}; "
            "make that the index, as read_csv(..., index_col=0) does"
        )


def _refuse_bad_rows(rows: Sequence[Any], name: str) -> None:
    lengths = [len(r) if hasattr(r, "__len__") and not isinstance(r, str) else 1 for r in rows]
    for number, (row, length) in enumerate(zip(rows, lengths)):
        if length != lengths[0]:
            raise ValueError(
                f"{name} is ragged: row {number} has {length} entries, but row 0 has {lengths[0]}"
            )
        if is_pandas(row, "Series") or isinstance(row, Mapping):
            raise ValueError(f"{name} has labelled rows in a list; make them a pandas DataFrame")
