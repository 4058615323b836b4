"""Whether the command line solves a file's problem in fractions or in floats."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

MAX_LONG_ENTRIES = 20_000
"""The most states x observations x actions at which long decimals are still solved exactly. That
takes about a second, and the time grows faster than the size."""

_FLOATS_NOTE = (
    "The problem is large and has long decimals, so it is solved in floats; add --exact for "
    "fractions, which may take many minutes."
)

_LONG_DECIMAL = re.compile(r"[.,]0*[1-9]\d{7}")


def choose_exact(asked: bool | None, loss: Any, likelihood: Any) -> tuple[bool, list[str]]:
    """Whether to solve in fractions, and a note if floats were chosen unasked."""
    if asked is not None:
        return asked, []
    return (False, [_FLOATS_NOTE]) if _needs_floats(loss, likelihood) else (True, [])


def _needs_floats(loss: Any, likelihood: Any) -> bool:
    """Whether these tables of cells are large, and hold floats that a program wrote out.

    Such numbers are rounded already, so their fractions are slow and say nothing more.
    """
    losses = np.array(loss, dtype=object)
    chances = np.array([[1]] if likelihood is None else likelihood, dtype=object)
    observations = chances.shape[1] if chances.ndim == 2 else 1
    if losses.size * observations <= MAX_LONG_ENTRIES:
        return False
    return _has_long_decimals(losses.flat) or _has_long_decimals(chances.flat)


def _has_long_decimals(cells: Iterable[Any]) -> bool:
    return any(_LONG_DECIMAL.search(str(cell)) for cell in cells)
