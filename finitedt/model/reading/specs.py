"""The ways to write a rule."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arithmetic.numbers import Array, floats, keep_positive
from ..estimators import has_estimates, read_estimates
from ..labels import Labels, is_pandas, label_array, plain, quote, read_labels
from ..rule import Rule
from .frames import as_pandas
from .matching import locate, order
from .tables import Table, read_table


def read_matrix(
    matrix: Any, observations: Labels, actions: Labels, exact: bool, possible: Array
) -> Array:
    """A rule's matrix from a table or from another rule; or positions, from a frame of estimates.

    A table may be blank at an observation that is not `possible`, as `Rule.to_frame` leaves it.
    """
    if has_estimates(matrix, actions):
        return _read_estimator(matrix, observations, actions, exact, possible)
    nouns = "observation", "action"
    if isinstance(matrix, Rule):
        cells = matrix.matrix
        if matrix.exact and not exact:
            cells = keep_positive(floats(cells), cells > 0)
        table = Table("rule", nouns, cells, (matrix.observations, matrix.action_labels))
    else:
        table = read_table(matrix, "rule matrix", *nouns)
    table = table.arranged(observations, actions)
    if not possible.all():
        blank = ~possible & (table.cells != table.cells).all(axis=1)
        first = np.eye(1, len(actions), dtype=int)
        table = replace(table, cells=np.where(blank[:, None], first, table.cells))
    return table.probabilities(exact)


def _read_estimator(
    frame: Any, observations: Labels, actions: Labels, exact: bool, possible: Array
) -> Array:
    choices = per_observation(read_estimates(frame), observations, "rule", "an estimate")
    for x, choice in enumerate(choices):
        if choice is None and possible[x]:
            raise ValueError(
                f"rule has no estimate for observation {quote(observations[x])}, which can occur"
            )
    filled = [actions[0] if choice is None else choice for choice in choices]
    return read_spec(filled, observations, actions, exact, possible)


def read_indices(indices: Any, observations: Labels, actions: Labels) -> Array:
    """The position of an action for each observation."""
    table = read_table(indices, "indices", "observation").arranged(observations)
    cells, reason = table.cells, f"expected a whole number from 0 to {len(actions) - 1}"
    if cells.dtype.kind not in "iu":
        table.refuse(np.array([not isinstance(v, int | np.integer) for v in cells]), reason)
    table.refuse((cells < 0) | (cells >= len(actions)), reason)
    return cells.astype(np.intp)


def read_spec(
    spec: Any, observations: Labels, actions: Labels, exact: bool, possible: Array
) -> Array:
    """Positions, or a matrix, from a label or `{action: probability}` for each observation."""
    if isinstance(spec, Rule) or is_pandas(as_pandas(spec), "DataFrame"):
        return read_matrix(spec, observations, actions, exact, possible)
    if isinstance(getattr(spec, "rule", None), Rule):
        raise ValueError(f"rule is a {type(spec).__name__}; pass its .rule")
    if isinstance(spec, np.ndarray) and spec.ndim == 2 and not isinstance(actions[0], tuple):
        raise ValueError("rule is a table; give it as problem.rule(matrix=...)")
    choices = per_observation(spec, observations, "rule", "an action")
    if not any(isinstance(choice, Mapping) for choice in choices):
        return locate(choices, actions, "rule", "action")
    mixes = [choice if isinstance(choice, Mapping) else {plain(choice): 1} for choice in choices]
    cells = np.zeros((len(observations), len(actions)), dtype=object)
    rows = [row for row, mix in enumerate(mixes) for _ in mix]
    columns = locate((action for mix in mixes for action in mix), actions, "rule", "action")
    cells[rows, columns] = label_array(tuple(p for mix in mixes for p in mix.values()))
    table = read_table(cells, "rule", "observation", "action")
    return table.arranged(observations, actions).probabilities(exact)


def rule_specs(rules: Any, name: str) -> Iterable[Any]:
    """The members of a class of rules: a collection, or a mapping from names to rules."""
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        raise ValueError(
            f"{name} must be a list of rules, but it is a {type(rules).__name__}; "
            "any collection will do, or a mapping from names to rules"
        )
    return rules.values() if isinstance(rules, Mapping) else rules


def per_observation(spec: Any, observations: Labels, name: str, entry: str) -> list[Any]:
    """One entry for each observation, from a sequence, a mapping or a function."""
    if isinstance(spec, Mapping) or is_pandas(spec, "Series"):
        keys = read_labels(spec.keys(), name)
        values = label_array(tuple(value for _, value in spec.items()))
        return list(values[order(keys, observations, name, "observation")])
    if callable(spec):
        return [spec(observation) for observation in observations]
    if (
        isinstance(spec, str | set | frozenset)
        or is_pandas(as_pandas(spec), "DataFrame")
        or not np.iterable(spec)
    ):
        raise ValueError(
            f"{name} is {quote(spec)}; expected a sequence with {entry} for each observation, "
            "a mapping or a function"
        )
    entries = list(spec)
    if len(entries) != len(observations):
        raise ValueError(
            f"{name} has {len(entries)} entries; expected {len(observations)}, "
            "one for each observation"
        )
    return entries
