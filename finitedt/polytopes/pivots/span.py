"""The flat that a sum spans."""

import numpy as np

from ...model.arithmetic.numbers import Array
from ..summands import Summands
from .precision import for_pivoting, perturbed_edges
from .tableau import Tableaux


def spanning_states(summands: Summands) -> Array:
    """As many states as the sum has dimensions, whose risks determine those of the others."""
    if not summands.edge_count:
        return np.zeros(0, dtype=int)
    states = summands.computed(_spanning_states)
    if not summands.is_wide or len(states) == min(len(summands.loss), summands.edge_count):
        return states
    # Floats can lose a very small direction, but do not invent one.
    return for_pivoting(summands, _spanning_states, depth=2)


def _spanning_states(summands: Summands) -> Array:
    rule = summands.distinct.argmax(axis=1)
    x, others = summands.rivals(rule[None])
    forms = perturbed_edges(summands, x, rule[x], others)
    # Pivots are chosen by size, so states and edges are first brought to one scale.
    for axis in 2, 3:
        sizes = abs(forms[:, :1]).max(axis=axis, keepdims=True)
        forms = forms / np.where(sizes == 0, 1, sizes)
    tableau = Tableaux.of(forms)
    tableau.eliminate()
    return np.sort(tableau.rows[tableau.rows < len(summands.loss)])
