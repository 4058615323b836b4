"""The risk set: every risk vector that some rule has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..finite.attain import rule_at
from ..model.arithmetic.numbers import Array, Number, frozen, like, like_if_held, scalar
from ..model.exporting import axis
from ..model.labels import Labels, listing
from ..model.problem import Problem
from ..model.report import Grid, Part, Report, by_state, show
from ..model.rule import Rule
from ..polytopes.faces.facets import facets
from ..polytopes.summands import Summands
from ..polytopes.sums import admissible_first
from ..typing import VectorLike
from .arguments import checked_limit
from .listings import Listing, Spanned

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Facet(Report):
    """`normal @ risk <= offset` holds for every rule, with equality just on this facet."""

    states: Labels
    normal: Array
    """`[state]`: points outward, and its largest entry has size 1."""
    offset: Number
    vertices: Array
    """The rows of `RiskSet.vertices` that lie on the facet, in increasing order."""

    def to_frame(self) -> "pd.DataFrame":
        """The `normal`, by state."""
        return self._by_state().to_frame()

    def _by_state(self) -> Grid:
        return by_state(self.states, {"normal": self.normal})

    def summary(self) -> list[Part]:
        return [
            f"Facet normal @ risk = {show(self.offset)}, "
            f"through vertices {listing(self.vertices.tolist())}",
            self._by_state(),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class _Facets(Listing[Facet]):
    _problem: Problem
    _risks: Array
    _facets: list[tuple[Array, Array]]
    _nouns = "facet", "facets"

    def __len__(self) -> int:
        return len(self._facets)

    def _item(self, index: int) -> Facet:
        normal, vertices = self._facets[index]
        offset = scalar(like((self._risks[vertices] @ normal).max(), self._problem.loss).item())
        return Facet(
            self._problem.states, like_if_held(normal, self._problem.loss), offset, vertices
        )


@dataclass(frozen=True, eq=False, repr=False)
class RiskSet(Spanned):
    """The convex hull of the deterministic rules' risks. Made by `risk_set`."""

    _spanning_states: Array
    _admissible_count: int

    _KEPT = ("facets",)

    @property
    def admissible(self) -> Array:
        """`[vertex]`: whether each vertex is admissible. Those are the frontier's, in its order."""
        return frozen(np.arange(len(self.vertices)) < self._admissible_count)

    @property
    def dimension(self) -> int:
        """The dimension of the flat that the set spans."""
        return len(self._spanning_states)

    @cached_property
    def facets(self) -> Sequence[Facet]:
        """The faces of one dimension less than the set, each whole. A single point has none."""
        return _Facets(
            self.problem, self._vertices.risks, facets(self._vertices, self._spanning_states)
        )

    def rule_at(self, point: VectorLike) -> Rule:
        """A rule whose risk is `point`. A point outside the set raises a `ValueError`.

        Parameters
        ----------
        point : sequence, mapping or Series
            A risk for each state.

        Returns
        -------
        Rule
        """
        rule = self._rule_at(point)
        if rule is None:
            risks: Any = point.values() if isinstance(point, Mapping) else point
            raise ValueError(
                f"point {show(tuple(risks))} is outside the risk set: no rule has that risk"
            )
        return rule

    def __contains__(self, point: Any) -> bool:
        return self._rule_at(point) is not None

    def _rule_at(self, point: Any) -> Rule | None:
        return rule_at(self.problem, point)

    def to_frame(self) -> "pd.DataFrame":
        """As for a `Frontier`, with a third level of the index: whether it is `admissible`."""
        admissible = axis(self.admissible.tolist(), "admissible").astype(bool)
        return super().to_frame().set_index(admissible, append=True)

    def summary(self) -> list[Part]:
        last = self._admissible_count - 1
        note = f" (0 to {last} are admissible)" if last else " (0 is admissible)"
        return self._described(f"Risk set of dimension {self.dimension},", note)


def finite_risk_set(problem: Problem, *, max_vertices: int | None = None) -> RiskSet:
    """`finitedt.risk_set`, for a finite problem."""
    limit = checked_limit("risk_set", problem, max_vertices)
    summands = Summands.of(*problem.tables_in_full())
    return RiskSet(problem, *admissible_first(summands, limit))
