"""The admissible frontier: the risk vectors that no rule dominates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.arithmetic.numbers import (
    Array,
    floats,
    fractions,
    frozen,
    like_if_held,
    scaled,
    shares,
)
from ..model.problem import Problem
from ..model.report import Part
from ..polytopes.faces.admissible import lower_faces
from ..polytopes.faces.regions import region
from ..polytopes.summands import Summands
from ..polytopes.sums import lower_vertices
from ..results.face import Face
from .arguments import checked_limit
from .listings import Faces, Spanned, position


@dataclass(frozen=True, eq=False, repr=False)
class Frontier(Spanned):
    """The admissible part of the risk set's boundary. Made by `frontier`."""

    _KEPT = ("faces",)

    @cached_property
    def faces(self) -> Sequence[Face]:
        """The maximal admissible faces. Each is the Bayes face of its prior, which is positive."""
        return Faces(self.problem, self._vertices.summands, lower_faces(self._vertices))

    def region(self, vertex: int) -> Array:
        """`[corner, state]`: the corners of the set of priors for which a vertex is Bayes.

        With two states they go by the weight of the second, and with three around the polygon.
        Weights that would underflow are given in fractions.

        Parameters
        ----------
        vertex : int
            A position in `vertices`.

        Returns
        -------
        array `[corner, state]`
        """
        found = self._vertices
        rule = found.rule(position(vertex, len(found.risks), "vertex", "vertices"))
        priors = shares(fractions(region(found.summands, rule, found.limit)), axis=1)
        priors = priors[in_order_around(priors)]
        return frozen(like_if_held(priors, self.problem.loss))

    def summary(self) -> list[Part]:
        return self._described("Admissible frontier")


def in_order_around(priors: Array) -> Array:
    """An order for the corners of a region."""
    if priors.shape[1] != 3:
        return np.lexsort(-priors.T[::-1])
    across, up = scaled(priors - priors.mean(axis=0), axis=0).T[np.argsort(floats(priors[0]))[:2]]
    return np.argsort(np.arctan2(up, across))


def finite_frontier(problem: Problem, *, max_vertices: int | None = None) -> Frontier:
    """`finitedt.frontier`, for a finite problem."""
    limit = checked_limit("frontier", problem, max_vertices)
    return Frontier(problem, lower_vertices(Summands.of(*problem.tables_in_full()), limit))
