"""An estimator as a frame of estimates, and back."""

from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .exporting import axis, frame, part_names, tuple_parts
from .labels import Labels, Positions, is_pandas, label_array, listing, read_labels
from .reading.frames import as_table
from .reading.matching import as_numbers

if TYPE_CHECKING:
    import pandas as pd

    from .rule import Rule

_ESTIMATE = "estimate"
_PROBABILITY = "probability"


def are_estimates(actions: Labels) -> bool:
    """Whether the actions were labelled with numbers, or with vectors of one length."""
    values = (value for part in tuple_parts(actions) or [actions] for value in part)
    return not isinstance(actions, Positions) and all(map(_is_number, values))


def _is_number(label: Any) -> bool:
    if isinstance(label, str):
        return as_numbers((label,)) is not None
    return isinstance(label, Real | Decimal) and not isinstance(label, bool)


def estimates_frame(rule: "Rule") -> "pd.DataFrame":
    """A row for each estimate that the rule may give, and a blank one where it has no decision."""
    if rule.indices is None:
        used = rule.matrix > 0
        used[~rule.decided] = np.arange(used.shape[1]) == 0
        rows, actions = np.nonzero(used)
    else:
        rows, actions = np.arange(len(rule.observations)), rule.indices

    parts = tuple_parts(rule.action_labels)
    named = {_ESTIMATE: rule.action_labels}
    if parts is not None:
        named = dict(zip(part_names(_ESTIMATE, len(parts)), parts))
    columns = {name: label_array(values)[actions] for name, values in named.items()}
    if rule.indices is None:
        columns[_PROBABILITY] = rule.matrix[rows, actions]

    cells = {name: np.where(rule.decided[rows], own, np.nan) for name, own in columns.items()}
    return frame(cells, axis(rule.observations, "observation")[rows]).infer_objects()


def has_estimates(spec: Any, actions: Labels = ()) -> bool:
    """Whether this is a frame with a column of estimates, and not one with a column per action."""
    table = as_table(spec)[0]
    names = {_ESTIMATE, *part_names(_ESTIMATE, 1)}
    return is_pandas(table, "DataFrame") and any(
        name in names and name not in actions for name in table.columns
    )


def is_estimator_frame(table: "pd.DataFrame") -> bool:
    """Whether `estimates_frame` made this frame, where any table could have come."""
    return has_estimates(table) and str(table.index.names[0]).startswith("observation")


def read_estimates(spec: Any) -> dict[Any, Any]:
    """For each observation: its estimate, `{estimate: probability}`, or `None` if it is blank."""
    table = as_table(spec)[0]
    names = [name for name in table.columns if name != _PROBABILITY]
    is_vector = names != [_ESTIMATE]
    if is_vector and names != part_names(_ESTIMATE, len(names)):
        raise ValueError(
            f"rule has the columns {listing(list(table.columns))}; expected only the estimates, "
            "and their probability if it randomizes. The observations go in the index, as "
            "read_csv(..., index_col=0) puts them"
        )
    parts = [table[name].tolist() for name in names]
    estimates = list(zip(*parts)) if is_vector else parts[0]
    blanks = table[names].isna().any(axis=1).tolist()
    if _PROBABILITY not in table.columns:
        observations = read_labels(table.index, "the observation axis of rule")
        return {x: None if blank else a for x, a, blank in zip(observations, estimates, blanks)}

    mixes: dict[Any, Any] = {}
    for x, a, chance, blank in zip(table.index, estimates, table[_PROBABILITY], blanks):
        mix = mixes.setdefault(x, {})
        if not blank:
            mix[a] = chance
    return {x: mix or None for x, mix in mixes.items()}
