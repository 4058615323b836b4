"""Which observations have proportional columns of the likelihood."""

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array, is_exact

_SAME = 1e-10
"""Float likelihood ratios this close, relatively, are equal."""

_WIDEST = 1e-8
"""A chain of ratios, each equal to the next, is cut at this length."""

_LOG_OF_ZERO = -1e18
"""Below the logarithm of any ratio, and yet finite, so that zeros are equal to each other."""


def proportional_classes(likelihood: Extended) -> Array:
    """Each observation's class, numbered by first appearance; -1 for an impossible one.

    Each state in turn splits the classes by sorting them, so no pairs are compared.
    """
    possible = np.flatnonzero(likelihood.positive.any(axis=0))
    reference = likelihood[likelihood.positive.argmax(axis=0), np.arange(likelihood.shape[1])]
    classes = np.zeros(len(possible), dtype=np.intp)
    for row in likelihood:
        shared = np.flatnonzero(np.bincount(classes)[classes] > 1)
        if not len(shared):
            break
        ratios = _comparable(row[possible[shared]] / reference[possible[shared]])
        classes[shared] = classes.max() + 1 + _split(classes[shared], ratios)
        classes = np.unique(classes, return_inverse=True)[1]
    first = np.unique(classes, return_index=True)[1]
    numbered = np.full(likelihood.shape[1], -1)
    numbered[possible] = np.argsort(np.argsort(first))[classes]
    return numbered


def _comparable(ratios: Extended) -> Array:
    """Exact ratios as they are; floats as logarithms, which cannot overflow."""
    return (
        ratios.mantissas if is_exact(ratios.mantissas) else np.maximum(ratios.logs(), _LOG_OF_ZERO)
    )


def _split(classes: Array, ratios: Array) -> Array:
    """Finer classes, within each of which the ratios are equal."""
    order = np.argsort(ratios, kind="stable")
    order = order[np.argsort(classes[order], kind="stable")]
    ratios, starts = ratios[order], np.diff(classes[order], prepend=-1) != 0
    if is_exact(ratios):
        starts[1:] |= ratios[1:] != ratios[:-1]
    else:
        starts[1:] |= np.diff(ratios) > _SAME
        along = ratios - ratios[starts][starts.cumsum() - 1]
        starts[1:] |= np.diff(along // _WIDEST) != 0
    finer = np.empty_like(classes)
    finer[order] = starts.cumsum()
    return finer
