"""The maximal admissible faces of a sum: those that minimise `p @ risk` for some p > 0."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import compress
from typing import TypeAlias

import numpy as np

from ..model.extended import scaled_product
from ..model.numbers import SLIGHT, Array, is_exact, like, scaled
from ..model.progress import Progress
from .arithmetic import plain
from .masks import admissible_masks
from .overlay import suits_overlay
from .patches import Patch, Quilt, Tied, Ties, cell_corners, largest
from .summands import Summands
from .sums import Vertices
from .twins import for_pivoting


@dataclass(frozen=True, eq=False, slots=True)
class _AtVertex:
    vertices: Vertices
    vertex: int
    ties: Ties
    weights: Array

    def mask(self) -> Array:
        mask = np.zeros_like(self.vertices.summands.distinct)
        mask[np.arange(len(mask)), self.vertices.rule(self.vertex)] = True
        for x, _, other in self.ties:
            mask[x, other] = True
        return mask


@dataclass(frozen=True, eq=False, slots=True)
class _Masked:
    tied: Array
    weights: None = None

    def mask(self) -> Array:
        return self.tied


LowerFace: TypeAlias = _AtVertex | _Masked
"""`.mask()` has its distinct actions `[x, a]`, and `.weights` its p if the search came by one."""


def lower_faces(vertices: Vertices) -> list[LowerFace]:
    """The faces, given the sum's `lower_vertices`."""
    summands = vertices.summands
    if not summands.edge_count:
        return [_Masked(summands.distinct)]
    if not suits_overlay(summands):
        masks = for_pivoting(summands, partial(admissible_masks, vertices.limit))
        return list(map(_Masked, masks))
    quilt, parts = Quilt(vertices), cache(partial(_admissible_parts, summands, vertices.limit))
    with Progress("Finding faces", len(vertices.keys)) as progress:
        for cell in cell_corners(vertices, summands, signed=False):
            patches = []
            for patch, joined in _positive_faces(cell):
                if _may_be_dominated(summands, patch, joined):
                    patches += _within(patch, parts(patch.tied))
                else:
                    patches.append(patch)
            quilt.add(largest(patches))
            progress.advance()
    return [
        _AtVertex(vertices, face.vertex, face.ties, plain(face.ray)) for face, _ in quilt.faces()
    ]


def _positive_faces(cell: list[Patch]) -> list[tuple[Patch, int]]:
    """Faces at positive points of a cell, and how many corners were summed for each point.

    A corner with a zero weight is joined by others until each state has weight. The maximal faces
    are all among these.
    """
    corners = [(sum(1 << s for s, p in enumerate(c.ray.tolist()) if p), c) for c in cell]
    everywhere = 2 ** len(cell[0].ray) - 1
    found = {corner.ties: (corner, 1) for support, corner in corners if support == everywhere}
    rim = [(support, corner) for support, corner in corners if support != everywhere]
    stack, seen = [(support, corner, 1) for support, corner in rim if support & 1], set()
    while stack:
        support, patch, joined = stack.pop()
        if any(map(patch.ties.__le__, found)):
            continue
        if support == everywhere:
            found[patch.ties] = patch, joined
            continue
        first_empty = (support + 1) & ~support
        for more, corner in rim:
            wider, ties = support | more, patch.ties & corner.ties
            if more & first_empty and (wider, ties) not in seen:
                seen.add((wider, ties))
                stack.append((wider, Patch(patch.vertex, ties, patch.ray + corner.ray), joined + 1))
    return [found[patch.ties] for patch in largest(patch for patch, _ in found.values())]


def _may_be_dominated(summands: Summands, patch: Patch, joined: int) -> bool:
    """Whether a mix of a face's ties cancels under its weights, with a faint term in one.

    Rounded ties can cancel in the heavy states and all lose in one of tiny weight, so that a
    mixture of them is dominated in spite of its witness.
    """
    if is_exact(summands.loss) or len(patch.ties) <= 1:
        return False
    if not summands.is_wide and len(patch.ties) <= len(patch.ray) - joined:
        return False
    x, own, other = np.array(list(patch.ties)).T
    gaps = summands.loss[:, other] / 2 - summands.loss[:, own] / 2
    weights = plain(patch.ray)[:, None]
    factors = weights, like(summands.likelihood[:, x], weights), like(gaps, weights)
    terms = scaled(scaled_product(*factors), axis=0)
    is_faint = (abs(terms) < float(SLIGHT)) & (weights != 0) & (factors[1] != 0) & (gaps != 0)
    return bool(is_faint.any() and np.linalg.matrix_rank(terms, tol=float(SLIGHT)) < len(x))


def _admissible_parts(summands: Summands, limit: int, tied: Tied) -> list[Tied]:
    """The maximal subsets of some tied actions of which no mixture is dominated by another."""
    x, action = np.array(sorted(tied)).T
    columns, place = np.unique(x, return_inverse=True)
    allowed = np.zeros((len(columns), summands.loss.shape[1]), dtype=bool)
    allowed[place, action] = True
    face = Summands.of(summands.likelihood[:, columns], summands.loss, allowed)
    masks = for_pivoting(face, partial(admissible_masks, limit))
    return [frozenset(compress(sorted(tied), mask[place, action])) for mask in masks]


def _within(patch: Patch, parts: list[Tied]) -> list[Patch]:
    """What the patch's vertex sees of each part of its face."""
    own = {(x, action) for x, action, _ in patch.ties}
    return [
        patch._replace(ties=frozenset(tie for tie in patch.ties if (tie[0], tie[2]) in part))
        for part in parts
        if own <= part
    ]
