"""Answers as JSON, and back as plain numbers, text, lists and dicts.

A browser rewrites JSON numbers and a notebook sorts keys, so all but small integers are stored as
text, and a mapping as a list of pairs. Both directions enforce the limits.
"""

import itertools
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ...model.estimators import is_estimator_frame, read_estimates
from ...model.experiment import Experiment
from ...model.labels import is_pandas, plain
from ...model.problem import Problem
from ...model.rule import Rule

MAX_ENTRIES = 20_000
MAX_DEPTH = 12
MAX_DIGITS = 100
MAX_CHARACTERS = 250


class Unordered(list[Any]):
    """The members of a set. It cannot stand where the order of the entries matters."""


def encode(value: Any) -> Any:
    """The value as JSON data. A `ValueError` says why it cannot be stored."""
    return _Walk().encode(value, 0)


def decode(stored: Any) -> Any:
    """The value that JSON data stands for. The data may come from anywhere."""
    return _Walk().decode(stored, 0)


def is_blank(stored: Any) -> bool:
    """Whether an encoded answer is `...` or `None`, or a list or dict of nothing else."""
    if isinstance(stored, dict) and "pairs" in stored:
        stored = [entry for _, entry in stored["pairs"]]
    if isinstance(stored, dict) and "set" in stored:
        stored = stored["set"]
    if isinstance(stored, list):
        return bool(stored) and all(map(is_blank, stored))
    return stored is None


def bounded(number: Fraction) -> Fraction:
    """The number, unless it is too long to compute with."""
    if max(abs(number.numerator), number.denominator) >= 10**MAX_DIGITS:
        raise ValueError(f"the answer has a number past the limit of {MAX_DIGITS} digits")
    return number


class _Walk:
    def __init__(self) -> None:
        self._entries = itertools.count(1)

    def encode(self, value: Any, depth: int) -> Any:
        self._visit(depth)
        value = _simplified(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return _text(value)
        if isinstance(value, float):
            return {"float": repr(float(value))}
        if isinstance(value, int | Fraction):
            number = bounded(Fraction(value))
            small = isinstance(value, int) and abs(value) < 2**53
            return int(value) if small else {"fraction": str(number)}
        if isinstance(value, Mapping):
            return {"pairs": [[self.encode(v, depth + 1) for v in pair] for pair in value.items()]}
        if isinstance(value, set | frozenset):
            return {"set": self.encode(sorted(value, key=repr), depth)}
        if isinstance(value, Iterable):
            return [self.encode(entry, depth + 1) for entry in value]
        if callable(value):
            raise ValueError("the answer holds a function where a value is expected; call it first")
        raise ValueError(
            f"the answer holds an object of type {type(value).__name__}; "
            "expected numbers, labels, rules, or lists and dicts of them"
        )

    def decode(self, stored: Any, depth: int) -> Any:
        self._visit(depth)
        match stored:
            case None | bool():
                return stored
            case int():
                return int(bounded(Fraction(stored)))
            case str():
                return _text(stored)
            case list():
                return [self.decode(entry, depth + 1) for entry in stored]
            case {"set": list(members)}:
                return Unordered(self.decode(members, depth))
            case {"float": str(text)}:
                return float(_text(text))
            case {"fraction": str(text)}:
                top, _, bottom = _text(text).partition("/")
                if int(bottom or 1) > 0:
                    return bounded(Fraction(int(top), int(bottom or 1)))
            case {"pairs": list(pairs)}:
                try:
                    return {
                        plain(self.decode(key, depth + 1)): self.decode(entry, depth + 1)
                        for key, entry in pairs
                    }
                except TypeError:
                    raise ValueError("the answer has a key that is not a label") from None
        raise ValueError("the stored answer is damaged")

    def _visit(self, depth: int) -> None:
        if next(self._entries) > MAX_ENTRIES:
            raise ValueError(f"the answer is past the limit of {MAX_ENTRIES:,} entries")
        if depth > MAX_DEPTH:
            raise ValueError(f"the answer is nested past the limit of {MAX_DEPTH} levels")


def _text(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the answer has text past the limit of {MAX_CHARACTERS} characters")
    return text


def _simplified(value: Any) -> Any:
    """The library's, NumPy's and pandas's objects as plain ones. A table is a dict of rows."""
    if value is ...:
        return None
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, np.floating):
        return float(str(value))
    if isinstance(value, np.ndarray):
        return _simplified(value.item()) if value.ndim == 0 else np.asarray(value)
    if isinstance(value, np.generic):
        return value.item()
    if is_pandas(value, "DataFrame") and is_estimator_frame(value):
        return read_estimates(value)
    if is_pandas(value, "Series", "DataFrame"):
        if not all(axis.is_unique for axis in value.axes):
            raise ValueError("the answer has a label twice")
        if value.ndim == 1:
            return dict(value.items())
        return _rows(value.index, value.columns, value.to_numpy(dtype=object))
    if isinstance(value, Rule):
        return _rows(value.observations, value.action_labels, value.matrix)
    if isinstance(value, Experiment):
        return _rows(value.states, value.observations, value.matrix)
    if isinstance(value, Problem):
        loss = _rows(value.states, value.actions, value.loss)
        return {"loss": loss, "likelihood": value.experiment}
    return value


def _rows(rows: Any, columns: Any, cells: Any) -> dict[Any, Any]:
    if cells.size > MAX_ENTRIES:
        raise ValueError(f"the answer is past the limit of {MAX_ENTRIES:,} entries")
    return {label: dict(zip(columns, row)) for label, row in zip(rows, cells)}
