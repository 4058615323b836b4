"""The risk set and the admissible frontier of a problem in stages."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..finite.attain import rule_at
from ..geometry.frontiers import Frontier, in_order_around
from ..geometry.listings import Listing, position
from ..geometry.risk_sets import Facet, RiskSet
from ..model.arithmetic.numbers import (
    NEGLIGIBLE,
    Array,
    frozen,
    is_exact,
    like,
    like_if_held,
    normalised,
    scalar,
)
from ..model.reading.cells import read_count
from ..model.sequential.flows import mixture
from ..model.sequential.policy import Policy
from ..model.sequential.problem import SequentialProblem
from .decomposition import blind
from .envelope import Envelope, admissible_vertices, every_vertex
from .face import PolicyFace
from .induction import Induction

MAX_STATES = 3

MAX_VERTICES = 20_000
"""The default limit. Each vertex takes two or three inductions."""

_UNSEEN = {1: 1e-4, 2: 1e-4, 3: 3e-3}
"""By the number of states drawn, the share of a risk under which a picture omits a vertex."""


def staged_risk_set(problem: SequentialProblem, max_vertices: int | None) -> "SequentialRiskSet":
    """`finitedt.risk_set`, for a problem in stages."""
    limit = _checked_limit("risk_set", problem, max_vertices)
    induction = Induction(problem)
    found = every_vertex(problem.loss, lambda w: induction.admissible(w).regret, limit)
    return SequentialRiskSet(problem, found)


def staged_frontier(problem: SequentialProblem, max_vertices: int | None) -> "SequentialFrontier":
    """`finitedt.frontier`, for a problem in stages."""
    limit = _checked_limit("frontier", problem, max_vertices)
    induction = Induction(problem)
    found = admissible_vertices(problem.loss, lambda w: induction.admissible(w).regret, limit)
    return SequentialFrontier(problem, found)


def visible_vertices(problem: SequentialProblem, rows: list[int]) -> Array:
    """`[vertex, state]`: enough vertices of the risk set in some states to draw it, in floats."""
    rounded = problem._rounded(problem.horizon)
    induction = Induction(rounded)

    def price(direction: Array) -> Array:
        weights = np.zeros(len(problem.states))
        weights[rows] = direction
        return induction.solve(weights).regret[rows]

    found = every_vertex(rounded.loss[rows], price, tie=_UNSEEN[len(rows)])
    return np.asarray(found.regrets + rounded.loss[rows].min(axis=1))


def _checked_limit(caller: str, problem: SequentialProblem, max_vertices: Any) -> int:
    if len(problem.states) > MAX_STATES:
        raise ValueError(
            f"{caller} takes a SequentialProblem of at most {MAX_STATES} states, but this one has "
            f"{len(problem.states)}; bayes(problem, prior) gives the vertex for one prior, and "
            "admissibility(problem, policy) tests one policy"
        )
    if max_vertices is None:
        return MAX_VERTICES
    return read_count(max_vertices, "max_vertices", least=1)


@dataclass(frozen=True, eq=False, repr=False)
class _VertexPolicies(Listing[Policy]):
    """A deterministic policy for each vertex, found again when it is asked for."""

    _problem: SequentialProblem
    _weights: list[Array]
    _nouns = "vertex policy", "vertex policies"

    def __len__(self) -> int:
        return len(self._weights)

    def _item(self, index: int) -> Policy:
        problem = self._problem
        moves = Induction(problem).admissible(self._weights[index]).moves
        return Policy(problem._stages, moves, problem.problem)


class _ByEnvelope:
    """The vertices of a set that `envelope` found."""

    problem: Any
    _vertices: Any

    @cached_property
    def vertices(self) -> Array:
        """`[vertex, state]`: the extreme points, the admissible ones first."""
        return frozen(self._vertices.regrets + self.problem.loss.min(axis=1))

    @property
    def vertex_rules(self) -> Sequence[Any]:
        """A deterministic policy with each vertex's risk."""
        return _VertexPolicies(self.problem, self._vertices.found_at)


class SequentialFrontier(_ByEnvelope, Frontier):
    """A `Frontier` whose rules are policies."""

    def __init__(self, problem: SequentialProblem, found: Envelope) -> None:
        vars(self).update(problem=problem, _vertices=found)

    @cached_property
    def faces(self) -> Sequence[Any]:
        """The maximal admissible faces. Each is the Bayes face of its prior, which is positive."""
        corners = self._vertices.corners
        rim = [corner for corner in corners if not (corner[0] > 0).all()]
        priors = {best: w for w, best in corners if (w > 0).all()}
        # A face with no corner inside the simplex is best between two on its rim, or everywhere.
        groups = [*itertools.combinations(rim, 2), rim] if rim else []
        for group in groups:
            prior = np.sum([w for w, _ in group], axis=0) / len(group)
            best = frozenset.intersection(*(best for _, best in group))
            if best and (prior > 0).all() and not any(best <= other for other in priors):
                priors = {other: w for other, w in priors.items() if not other < best}
                priors[best] = prior
        return [
            PolicyFace(self.problem, like_if_held(priors[best], self.problem.loss))
            for best in sorted(priors, key=sorted)
        ]

    def region(self, vertex: int) -> Array:
        """`[corner, state]`: the corners of the set of priors for which a vertex is Bayes."""
        vertex = position(vertex, len(self.vertices), "vertex", "vertices")
        priors = np.array([w for w, best in self._vertices.corners if vertex in best])
        return frozen(like_if_held(priors[in_order_around(priors)], self.problem.loss))


class SequentialRiskSet(_ByEnvelope, RiskSet):
    """A `RiskSet` whose rules are policies."""

    def __init__(self, problem: SequentialProblem, found: Envelope) -> None:
        vars(self).update(
            problem=problem, _vertices=found, _admissible_count=found.admissible_count
        )

    @cached_property
    def dimension(self) -> int:
        """The dimension of the flat that the set spans."""
        return _dimension(self._vertices.regrets)

    @cached_property
    def facets(self) -> Sequence[Facet]:
        """The faces of one dimension less than the set, each whole. A single point has none."""
        faces = {best: w for w, best in self._vertices.corners}
        faces.pop(frozenset(range(len(self.vertices))), None)
        loss, facets = self.problem.loss, []
        for best in sorted(faces, key=sorted):
            if len(best) >= self.dimension and not any(best < other for other in faces):
                normal = normalised(-faces[best])
                rows = np.array(sorted(best))
                offset = scalar((self.vertices[rows] @ like(normal, loss)).max())
                facets.append(Facet(self.problem.states, like_if_held(normal, loss), offset, rows))
        return facets

    def _rule_at(self, point: Any) -> Any:
        problem = self.problem
        rule = rule_at(blind(problem, self.vertices.T.copy()), point)
        if rule is None:
            return None
        used = np.flatnonzero(rule.matrix[0])
        policies = [self.vertex_rules[int(vertex)]._moves for vertex in used]
        moves = mixture(problem._stages, policies, rule.matrix[0, used])
        return Policy(problem._stages, moves, problem.problem)


def _dimension(points: Array) -> int:
    steps = points - points[0]
    if is_exact(points):
        from ..model.arithmetic.rationals import echelon, rationals

        return len(echelon(rationals(steps)))
    sizes = abs(points).max(axis=0)
    return int(np.linalg.matrix_rank(steps / np.where(sizes > 0, sizes, 1), float(NEGLIGIBLE)))
