"""The names of states, actions and observations."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .numbers import Array

Labels: TypeAlias = tuple[Any, ...]


def is_pandas(value: Any, *classes: str) -> bool:
    """Whether the value is of one of these pandas classes. Does not import pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, c) for c in classes))


def read_labels(values: Any, name: str) -> Labels:
    """Distinct, hashable labels, as plain Python values."""
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a sequence of labels, but is {quote(values)}")
    labels = tuple(map(plain, values.tolist() if hasattr(values, "tolist") else values))
    if not labels:
        raise ValueError(f"{name} is empty; it needs at least one label")
    try:
        distinct = set(labels)
    except TypeError as error:
        raise ValueError(f"{name} has a label that is not hashable ({error})") from None
    if any(isinstance(label, float) and label != label for label in distinct):
        raise ValueError(f"{name} has a missing label (nan)")
    if len(distinct) < len(labels):
        twice, _ = Counter(labels).most_common(1)[0]
        raise ValueError(f"{name} has the duplicate label {quote(twice)}")
    return labels


def plain(label: Any) -> Any:
    """NumPy scalars as Python's, and lists as tuples."""
    if isinstance(label, list | np.ndarray) or type(label) is tuple:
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


def positions(labels: Labels) -> dict[Hashable, int]:
    """Each label's position."""
    return {label: i for i, label in enumerate(labels)}


def locate(wanted: Iterable[Any], labels: Labels, name: str, noun: str) -> Array:
    """The position of each wanted label."""
    position, found = positions(labels), []
    for label in wanted:
        try:
            found.append(position[plain(label)])
        except (KeyError, TypeError):
            raise ValueError(
                f"{name} has the unknown {noun} {quote(label)}; the {noun}s are {listing(labels)}"
            ) from None
    return np.array(found, dtype=np.intp)


def order(given: Labels, labels: Labels, name: str, noun: str) -> Array | slice:
    """The index that puts entries labelled `given` into the order of `labels`."""
    if given is labels or given == labels:
        return slice(None)
    places = locate(given, labels, name, noun)
    if len(given) < len(labels):
        missing = [labels[i] for i in np.setdiff1d(np.arange(len(labels)), places)]
        raise ValueError(f"{name} lacks the {noun} {listing(missing)}")
    return np.argsort(places)


def label_array(labels: Labels) -> Array:
    """The labels in an object array, one to a cell even if they are tuples."""
    return np.fromiter(labels, dtype=object, count=len(labels))


def pandas_index(labels: Labels, name: str | None = None) -> Any:
    """The labels as a flat pandas index."""
    import pandas as pd

    return pd.Index(label_array(labels), name=name, dtype=object)


def optional_labels(values: Any, name: str) -> Labels | None:
    """`read_labels`, for an argument that may be left out."""
    return None if values is None else read_labels(values, name)
