"""What the comparisons of experiments share: their arguments, their limits and garblings."""

from typing import Any

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array, is_exact, like
from ...model.experiment import Experiment, on_same_states
from ...solver.errors import SolverError

MAX_WORK = 2_000_000_000
"""The most multiplications, by estimate, in one step from the interior."""

MAX_PAIR_ENTRIES = 5_000_000
"""The most states times observations of the first times observations of the second."""


def read_pair(first: Any, second: Any) -> tuple[Experiment, Experiment]:
    """Two experiments on the same states, in one kind of number and within the limits."""
    one, other = on_same_states([first, second], ["first", "second"])
    states, given, wanted = len(one.states), len(one.observations), len(other.observations)
    rows, limit = states * wanted, MAX_PAIR_ENTRIES // (10 if one.exact else 1)
    if rows * given > limit or rows * (states + given) * (states + min(given, rows)) > MAX_WORK:
        raise ValueError(
            f"experiments with {states:,} states and {given:,} and {wanted:,} observations are "
            "past the limit of size for a comparison; minimal_sufficient may shrink them"
        )
    return one, other


def unproved(claim: str, model: Array) -> SolverError:
    """The error for when no solution held up."""
    advice = " in fractions at this size; use floats" if is_exact(model) else ""
    return SolverError(f"{claim} could not be proved{advice}")


def as_garbling(amounts: Extended) -> Extended:
    """Each row over its sum. An empty row, that of an impossible observation, reports the first."""
    first = like(np.eye(1, amounts.shape[1], dtype=int), amounts.mantissas)
    return amounts.where(amounts.positive.any(axis=1, keepdims=True), first).shares(axis=1)
