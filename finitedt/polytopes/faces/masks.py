"""Admissible faces in many dimensions, as the largest masks `[x, a]` that hold no conflict.

A conflict is a few actions that no p > 0 makes all best. A mask that holds one branches: it drops
the first of them; or keeps the first and drops the second; and so on.
"""

import numpy as np

from ...model.arithmetic.numbers import Array, is_decimal, sign_of_sum
from ...model.arithmetic.working import exactly
from ...model.progress import Progress
from ..limits import refuse
from ..pivots.precision import perturbed_edges
from ..pivots.tableau import SOLVED, Tableaux
from ..summands import Summands, distinct_rows

_ORDERS = 4
"""In how many orders the observations are taken, when weights of very different sizes may hide."""

_MASKS_AT_ONCE, _PROGRAMS_AT_ONCE = 256, 16
"""Larger batches vectorise better, but a conflict found in one cannot prune the others in it."""


def admissible_masks(limit: int, summands: Summands) -> Array:
    """`[face, x, a]`: the maximal masks whose actions are all best for some p > 0."""
    everything = summands.distinct[None]
    faces = conflicts = everything[:0]
    stack = [(everything, np.zeros_like(everything))]
    with Progress("Finding faces") as progress:
        while stack:
            masks, kept = _pop(stack)
            fresh = _outside(masks, faces).all(axis=1)
            masks, kept = masks[fresh], kept[fresh]
            holds = ~_outside(conflicts, masks).T
            known = holds.any(axis=1)
            if known.any():
                sizes = np.where(holds[known], _missing(conflicts, kept[known]).T, np.inf)
                stack += _branches(masks[known], kept[known], conflicts[sizes.argmin(axis=1)])
            if not known.all():
                masks, kept = masks[~known], kept[~known]
                tried = masks[:_PROGRAMS_AT_ONCE]
                found = _conflicts(summands, tried, kept[:_PROGRAMS_AT_ONCE])
                failed = found.any(axis=(1, 2))
                faces = _with(faces, tried[~failed])
                conflicts = np.concatenate([conflicts, _each_once(found[failed])])
                stack.append((masks, kept))
            if len(faces) > limit:
                refuse(limit, "faces")
            progress.advance(note=f"{len(faces):,} so far")
    return faces


def _pop(stack: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    taken = [stack.pop()]
    while stack and sum(len(masks) for masks, _ in taken) < _MASKS_AT_ONCE:
        taken.append(stack.pop())
    masks, kept = map(np.concatenate, zip(*taken))
    if len(masks) > _MASKS_AT_ONCE:
        stack.append((masks[_MASKS_AT_ONCE:], kept[_MASKS_AT_ONCE:]))
    return masks[:_MASKS_AT_ONCE], kept[:_MASKS_AT_ONCE]


def _missing(inner: Array, outer: Array) -> Array:
    """`[i, j]`: how many of the actions of `inner[i]` are not in `outer[j]`."""
    return np.tensordot(inner.astype("f4"), (~outer).astype("f4"), axes=([1, 2], [1, 2]))


def _outside(inner: Array, outer: Array) -> Array:
    return _missing(inner, outer) > 0


def _each_once(masks: Array) -> Array:
    return masks[np.sort(distinct_rows(masks.reshape(len(masks), -1))[0])] if len(masks) else masks


def _with(faces: Array, new: Array) -> Array:
    """The maximal masks, given some more that no old one contains."""
    new = _each_once(new)
    new = new[(~_outside(new, new)).sum(axis=1) == 1]
    return np.concatenate([faces[_outside(faces, new).all(axis=1)], new])


def _branches(masks: Array, kept: Array, conflicts: Array) -> list[tuple[Array, Array]]:
    culprits = conflicts & ~kept
    node, x, action = np.nonzero(culprits)
    places = np.arange(masks[0].size).reshape(masks[0].shape)
    place = places[x, action][:, None, None]
    masks, kept = masks[node] & (places != place), kept[node] | culprits[node] & (places < place)
    valid = masks.any(axis=2).all(axis=1)
    return [(masks[valid], kept[valid])] if valid.any() else []


def _conflicts(summands: Summands, masks: Array, kept: Array) -> Array:
    """`[mask, x, a]`: a conflict in each mask; nothing where there is none."""
    rules = (masks.astype(int) + kept).argmax(axis=2)
    at, others = summands.rivals(rules)
    x, better, worse = np.r_[at, at], np.c_[rules[:, at], others], np.c_[others, rules[:, at]]
    asked = masks[np.arange(len(masks))[:, None], x, better].astype(int)
    forms = perturbed_edges(summands, x, better, worse) * asked[:, None, :, None]
    used, unproved = np.zeros(better.shape, dtype=bool), np.zeros(len(masks), dtype=bool)
    # Rows are taken in turn, and an early one can hide a light state's weight from later ones.
    for first in np.unique(x)[: _ORDERS if is_decimal(forms) else 1]:
        order = np.argsort((x - first) % masks.shape[1], kind="stable")
        if len(left := np.flatnonzero(~used.any(axis=1))):
            used[left[:, None], order], is_open = _refutations(forms[left][:, :, order])
            unproved[left] |= is_open
    if (unproved := unproved & ~used.any(axis=1)).any():
        used[unproved], _ = _refutations(exactly(forms[unproved, :1]))
    conflict = np.zeros_like(masks)
    node, form = np.nonzero(used)
    conflict[node, x[form], better[node, form]] = True
    return conflict


def _refutations(forms: Array) -> tuple[Array, Array]:
    """`[system, form]`: forms with a sum that is <= 0 and not 0, so that no p > 0 has them >= 0.

    Also the systems that rounding left with neither such forms nor such a p.
    """
    tableaux = Tableaux.of(forms.copy())
    rows = tableaux.solve(strict=forms.shape[3], bland=is_decimal(forms))
    used = np.zeros((len(forms), forms.shape[2]), dtype=bool)
    if (failed := rows >= 0).any():
        weights = tableaux.take(failed).multipliers(rows[failed])
        sides = sign_of_sum(forms[failed, 0] * weights[:, :, None], axis=1)
        proved = (sides <= 0).all(axis=1) & (sides < 0).any(axis=1)
        used[failed] = (weights > 0) & np.reshape(proved, (-1, 1))
    return used, (rows != SOLVED) & ~used.any(axis=1)
