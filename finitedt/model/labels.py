"""The names of states, actions and observations."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from .arithmetic.numbers import Array

Labels: TypeAlias = tuple[Any, ...]


class Bin(tuple[float, float]):
    """The label `(low, high)` of the measurements above `low` and at most `high`."""

    __slots__ = ()


class AtLeast(int):
    """The label of a count that stands for all larger counts too."""

    __slots__ = ()


class Positions(tuple[int, ...]):
    """The labels 0, 1, 2, ... of actions that were given none. They are not estimates."""

    __slots__ = ()


class Continuous:
    """Marks what has a continuum of states or actions, so that finite calls can say so."""

    __slots__ = ()


def refuse_continuous(value: Any, name: str) -> None:
    """Refuse something continuous in the place of a finite argument."""
    if isinstance(value, Continuous):
        raise ValueError(
            f"{name} is continuous ({type(value).__name__}), but this call needs a finite one. "
            "Build a ContinuousProblem, and use its on_grid(states, actions) for a finite problem"
        )


def is_pandas(value: Any, *classes: str) -> bool:
    """Whether the value is of one of these pandas classes. Does not import pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, c) for c in classes))


def read_labels(values: Any, name: str, *, repeats: bool = False) -> Labels:
    """Distinct, hashable labels, as plain Python values.

    With `repeats`, numbers may repeat, as the draws of a simulation do. A repeated name is a slip.
    """
    refuse_continuous(values, name)
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a sequence of labels, but is {quote(values)}")
    if len(getattr(values, "shape", ())) == 2 and hasattr(values, "to_numpy"):
        # Iterating over a frame would give its column names, or its columns. A row is one label.
        values = values.to_numpy()
    labels = tuple(map(plain, values.tolist() if hasattr(values, "tolist") else values))
    if not labels:
        raise ValueError(f"{name} is empty; it needs at least one label")
    try:
        distinct = set(labels)
    except TypeError as error:
        raise ValueError(f"{name} has a label that is not hashable ({error})") from None
    if any(isinstance(label, float) and label != label for label in distinct):
        raise ValueError(f"{name} has a missing label (nan)")
    if len(distinct) < len(labels) and not (repeats and all(map(is_numeric, distinct))):
        twice, _ = Counter(labels).most_common(1)[0]
        raise ValueError(f"{name} has the duplicate label {quote(twice)}")
    return labels


def is_numeric(label: Any) -> bool:
    """Whether it is a number, or a tuple of them."""
    return all(map(is_numeric, label)) if isinstance(label, tuple) else isinstance(label, Real)


def plain(label: Any) -> Any:
    """NumPy scalars as Python's, and lists as tuples."""
    if isinstance(label, np.ndarray):
        return plain(label.tolist())
    if isinstance(label, list) or type(label) is tuple:
        return tuple(map(plain, label))
    return label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label


def quote(value: Any) -> str:
    """A value as an error message shows it: on one short line."""
    text = repr(plain(value)) if isinstance(value, str | tuple) else str(value)
    text = " ".join(text.splitlines())
    return text if len(text) <= 60 else f"{text[:57]}..."


def listing(labels: Sequence[Any], most: int = 6) -> str:
    """The first few labels, for a message."""
    more = f", ... ({len(labels):,} in all)" if len(labels) > most else ""
    return ", ".join(map(quote, labels[:most])) + more


def positions(labels: Sequence[Hashable]) -> dict[Hashable, int]:
    """Each label's position."""
    return {label: i for i, label in enumerate(labels)}


def label_array(labels: Labels) -> Array:
    """The labels in an object array, one to a cell even if they are tuples."""
    return np.fromiter(labels, dtype=object, count=len(labels))


def grid_of_pairs(labels: Labels) -> tuple[Labels, Labels, Array] | None:
    """If the labels are all the pairs of two lists: those lists, and each pair's position."""
    if not all(type(label) is tuple and len(label) == 2 for label in labels):
        return None
    firsts, seconds = (tuple(dict.fromkeys(part)) for part in zip(*labels))
    if len(firsts) * len(seconds) != len(labels) or len(labels) in (len(firsts), len(seconds)):
        return None
    place = positions(labels)
    return firsts, seconds, np.array([[place[x, y] for y in seconds] for x in firsts])


def pandas_index(labels: Labels, name: str | None = None) -> Any:
    """The labels as a flat pandas index."""
    import pandas as pd

    return pd.Index(label_array(labels), name=name, dtype=object)


def optional_labels(values: Any, name: str, *, repeats: bool = False) -> Labels | None:
    """`read_labels`, for an argument that may be left out."""
    return None if values is None else read_labels(values, name, repeats=repeats)
