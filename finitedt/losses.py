"""Loss tables, as DataFrames labelled by the states and actions given.

A table is exact if a fraction, decimal or numeric string went in and no float did. Whole numbers
give whole numbers where they can, which leave the kind of a problem to its likelihood. Left out,
`actions` are the states.

States and actions may be vectors of one length, given as tuples or as the rows of an array. The
loss is then summed over the coordinates, except that `tolerance` counts a miss in any of them.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from .model.cells import asks_for_exact, holds_finite_float, read_nonnegative
from .model.labels import Labels, listing, pandas_index, quote, read_labels
from .model.matching import AMBIGUOUS, UNKNOWN, locate, matches
from .model.numbers import ROUNDING, Array, like, sign
from .model.tables import Table, read_table

__all__ = ["absolute", "brier", "huber", "log", "pinball", "squared", "tolerance", "zero_one"]


def squared(states: Any, actions: Any = None) -> Any:
    """`(state - action) ** 2`.

    >>> squared(["0", "1/2", "1"])
    action    0  1/2    1
    state
    0         0  1/4    1
    1/2     1/4    0  1/4
    1         1  1/4    0
    """
    return _of_error(lambda error, _: error**2, states, actions)


def absolute(states: Any, actions: Any = None) -> Any:
    """`abs(state - action)`."""
    return _of_error(lambda error, _: abs(error), states, actions)


def pinball(states: Any, actions: Any = None, tau: Any = None) -> Any:
    """`tau * (state - action)` when the state is larger, else `(1 - tau) * (action - state)`."""

    def loss(error: Array, _: Array, level: Any) -> Any:
        if level > 1:
            raise ValueError(f"tau is {quote(tau)}; expected a number from 0 to 1")
        return np.where(error > 0, level * error, (1 - level) * abs(error))

    return _of_error(loss, states, actions, tau=tau)


def huber(states: Any, actions: Any = None, delta: Any = 1) -> Any:
    """`error ** 2 / 2` up to `abs(error) = delta`, then `delta * (abs(error) - delta / 2)`."""

    def loss(error: Array, _: Array, bend: Any) -> Any:
        return np.where(abs(error) <= bend, error**2 / 2, bend * (abs(error) - bend / 2))

    return _of_error(loss, states, actions, delta=delta)


def tolerance(states: Any, actions: Any = None, width: Any = None) -> Any:
    """0 when `abs(state - action) <= width`, else 1. Rounding never breaks the equality."""

    def loss(error: Array, sizes: Array, reach: Any) -> Array:
        # The error is off by a few units of the last digit of its two terms, far less than a tie.
        return like(
            (sign(abs(error) - reach, (sizes + reach) * like(ROUNDING, error)) > 0).astype(int),
            error,
        )

    return _of_error(loss, states, actions, np.maximum, width=width)


def zero_one(states: Any, actions: Any = None) -> Any:
    """0 when the action's label is the state's, else 1.

    Labels that differ only in type or by rounding, such as 1 and "1", are the same label. Some
    action must name a state, or the table would be all ones.
    """
    rows, columns = _axes(states, actions)
    distinct = tuple(dict.fromkeys(rows))
    named = matches(columns, distinct)
    if np.all(named == UNKNOWN):
        raise ValueError(
            f"zero_one has no right answer, since no action is a state: the states are "
            f"{listing(rows)} and the actions are {listing(columns)}"
        )
    locate([columns[a] for a in np.flatnonzero(named == AMBIGUOUS)], distinct, "actions", "state")
    return _frame((matches(rows, distinct)[:, None] != named).astype(int), rows, columns)


def log(states: Any, actions: Any) -> Any:
    """`-log(report[state])` in floats, infinite where the report gave the state no chance.

    Each action is a report: a probability for each state, or with two states that of the second.
    """
    rows, columns, reports = _reports(states, actions, exact=False)
    with np.errstate(divide="ignore"):
        # Near certainty, the other classes' chances hold the digits.
        rest = (1 - np.eye(len(rows))) @ reports.T
        loss = np.where(rest < 0.5, -np.log1p(-np.minimum(rest, 0.5)), -np.log(reports.T))
    return _frame(loss + 0, rows, columns)


def brier(states: Any, actions: Any) -> Any:
    """`sum over classes k of (report[k] - (k == state)) ** 2`, for reports as in `log`."""
    rows, columns, reports = _reports(states, actions, exact=None)
    others = (1 - np.eye(len(rows), dtype=int)) @ reports.T**2
    return _frame(others + (1 - reports.T) ** 2, rows, columns)


def _axes(states: Any, actions: Any) -> tuple[Labels, Labels]:
    rows = read_labels(states, "states", repeats=True)
    return rows, tuple(dict.fromkeys(rows)) if actions is None else read_labels(actions, "actions")


def _points(labels: Labels, name: str) -> Table:
    """A number, or a row of coordinates, for each label."""
    if any(isinstance(label, tuple) for label in labels):
        return read_table(list(labels), name, "position", "coordinate")
    return read_table(list(labels), name, "position")


def _of_error(
    loss: Callable[..., Array], states: Any, actions: Any, join: np.ufunc = np.add,
    **parameters: Any,
) -> Any:  # fmt: skip
    """`loss` takes `state - action`, the sum of their sizes, and the parameters.

    `join` makes one loss of those in the coordinates.
    """
    for name, value in parameters.items():
        if value is None:
            raise ValueError(f"this loss needs {name}")
    rows, columns = _axes(states, actions)
    tables = [
        _points(rows, "states"),
        _points(columns, "actions"),
        *(read_table([value], name, "position") for name, value in parameters.items()),
    ]
    cells = [table.cells for table in tables]
    exact, whole = asks_for_exact(cells), not any(map(holds_finite_float, cells))
    state, action = (t.finite_numbers(whole).reshape(len(t.cells), -1).T for t in tables[:2])
    if len(state) != len(action):
        raise ValueError(
            f"states have {len(state)} coordinates and actions have {len(action)}; "
            "expected vectors of one length"
        )
    values = [read_nonnegative(value, name, state) for name, value in parameters.items()]
    parts = (loss(s[:, None] - a, abs(s[:, None]) + abs(a), *values) for s, a in zip(state, action))
    table = reduce(join, parts)
    if (
        whole
        and not exact
        and all(value.denominator == 1 and value < 2**63 for value in table.flat)
    ):
        table = np.array([[int(value) for value in row] for row in table])
    return _frame(table, rows, columns)


def _reports(states: Any, actions: Any, exact: bool | None) -> tuple[Labels, Labels, Array]:
    rows, columns = _axes(states, actions)
    reports: list[Any] = list(columns)
    if len(rows) == 2 and not isinstance(columns[0], tuple):
        table = read_table(reports, "actions", "position")
    else:
        table = read_table(reports, "actions", "report", "state").arranged(columns, rows)
    return rows, columns, table.beliefs(asks_for_exact([table.cells], exact))


def _frame(table: Array, states: Labels, actions: Labels) -> Any:
    import pandas as pd

    return pd.DataFrame(table, pandas_index(states, "state"), pandas_index(actions, "action"))
