"""Complete and essentially complete classes of rules."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..finite.admissibility import finite_admissibility, improve
from ..model.arithmetic.numbers import Array, like_if_held, shares
from ..model.exporting import axis, frame
from ..model.problem import Problem
from ..model.reading.specs import rule_specs
from ..model.report import Grid, Part, Report, by_state, counted
from ..model.rule import Rule
from ..polytopes.faces.regions import sole_prior, some_vertices
from ..polytopes.limits import may_exceed
from ..polytopes.summands import Summands
from ..polytopes.sums import lower_vertices
from ..results.face import Face
from ..typing import MaybeNone, RuleLike, RulesLike
from .arguments import checked_limit
from .frontiers import Frontier, finite_frontier

if TYPE_CHECKING:
    import pandas as pd

_MAX_PRINTED = 2000
"""Printing lists the frontier if the problem cannot have more vertices than this."""


@dataclass(frozen=True, eq=False, repr=False)
class CompleteClass(Report):
    """All the admissible rules, randomized ones included. Made by `complete_class`."""

    problem: Problem
    max_vertices: int
    """The limit on the frontier, which `in` and `improve` never enumerate."""

    _KEPT = ("frontier", "faces")

    @cached_property
    def frontier(self) -> Frontier:
        """The admissible vertices. Every member has the risk of a mixture of their rules."""
        return finite_frontier(self.problem, max_vertices=self.max_vertices)

    @cached_property
    def faces(self) -> Sequence[Face]:
        """The maximal admissible faces. A rule is in the class just when it is in one of them."""
        return self.frontier.faces

    def deterministic_rules(self) -> Iterator[Rule]:
        """Each admissible deterministic rule once, lazily, whether or not it is a vertex."""
        seen = set()
        for face in self.faces:
            for rule in face.deterministic_rules():
                digest = hashlib.blake2b(np.array(rule.indices, int).data, digest_size=16).digest()
                if digest not in seen:
                    seen.add(digest)
                    yield rule

    def improve(self, rule: RuleLike) -> Rule:
        """A member that dominates the rule, or the rule itself if it is a member.

        Parameters
        ----------
        rule : Rule, sequence, mapping or function
            In any form that `Problem.rule` takes.

        Returns
        -------
        Rule
        """
        return improve(self.problem, self.problem.rule(rule))[0]

    def __contains__(self, rule: Any) -> bool:
        return bool(finite_admissibility(self.problem, rule))

    def to_frame(self) -> "pd.DataFrame":
        """The admissible vertices and their rules: the same as `frontier.to_frame()`."""
        return self.frontier.to_frame()

    def summary(self) -> list[Part]:
        text = "Minimal complete class: the rules that are Bayes for a prior with no zero weight"
        if "faces" in vars(self):
            text += f", in {counted(len(self.faces), 'face')}"
        summands = Summands.of(*self.problem.tables_in_full())
        limit = min(self.max_vertices, _MAX_PRINTED)
        if "frontier" not in vars(self) and may_exceed(summands, limit, signed=False):
            return [text, "It may have many vertices. Its .frontier lists them, with their rules."]
        return [text, *self.frontier.summary()]


def complete_class(problem: Problem, *, max_vertices: int | None = None) -> CompleteClass:
    """The least class that has, for each rule outside it, a member that dominates that rule.

    The losses must be finite. Membership and `improve` work at any size.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    max_vertices : int, optional
        The limit on the frontier, which `frontier`, `faces` and `deterministic_rules` list.

    Returns
    -------
    CompleteClass

    Examples
    --------
    >>> admissible = complete_class(Problem([[0, 3, 4], [4, 3, 0]], exact=True))
    >>> [rule.actions for rule in admissible.deterministic_rules()]
    [(0,), (2,)]
    >>> [1] in admissible, [{0: "1/2", 2: "1/2"}] in admissible
    (False, True)
    """
    return CompleteClass(problem, checked_limit("complete_class", problem, max_vertices))


@dataclass(frozen=True, eq=False, repr=False)
class EssentialCompleteness(Report):
    """Whether every rule is matched or beaten by a mixture of some listed rules."""

    problem: Problem
    holds: bool
    missing: Rule | MaybeNone
    """An admissible rule that no such mixture matches; `None` if it holds."""
    prior: Array | MaybeNone
    """Positive weights under which `missing` beats every listed rule; `None` if it holds."""

    def __bool__(self) -> bool:
        return self.holds

    def to_frame(self) -> "pd.DataFrame":
        """By state: the prior and the missing rule's risk. It has no rows if none is missing."""
        if self.missing is None:
            return frame(None, axis([], "state"), axis(["prior", self.problem.wording.risk], None))
        return self._by_state().to_frame()

    def _by_state(self) -> Grid:
        risk = self.problem.wording.column(self.problem.risk(self.missing))
        return by_state(self.problem.states, {"prior": self.prior, **risk})

    def summary(self) -> list[Part]:
        if self.missing is None:
            return ["Essentially complete: every vertex of the frontier is a listed rule's risk"]
        return [
            "Not essentially complete: under this prior, the missing rule beats every listed one",
            self.missing.grid(),
            self._by_state(),
        ]


def essential_completeness(
    problem: Problem, rules: RulesLike, *, max_vertices: int | MaybeNone = None
) -> EssentialCompleteness:
    """Whether for every rule some mixture of `rules` has `risk <=` that rule's in every state.

    That holds just when each vertex of the frontier is the risk of a listed rule.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    rules : sequence of rules, or mapping from names to rules
        Each in any form that `Problem.rule` takes.
    max_vertices : int, optional
        The most vertices to list. By default a million, or fewer with seven states or more.

    Returns
    -------
    EssentialCompleteness
        True if the rules are essentially complete.

    Raises
    ------
    ValueError
        If a loss is infinite, or there are more than `max_vertices` vertices.

    Examples
    --------
    >>> test = Problem([[0, 1], [1, 0]], [["3/4", "1/4"], ["1/3", "2/3"]])
    >>> essential_completeness(test, [[0, 0], [1, 1]]).missing.actions
    (0, 1)
    >>> bool(essential_completeness(test, [[0, 0], [0, 1], [1, 1]]))
    True
    """
    limit = checked_limit("essential_completeness", problem, max_vertices)
    specs = rule_specs(rules, "rules")
    summands = Summands.of(*problem.tables_in_full())
    listed = {_key(summands, problem.rule(spec)) for spec in specs}
    for rule, weights in _unlisted(summands, listed, limit):
        prior = like_if_held(shares(weights), problem.loss)
        return EssentialCompleteness(problem, False, problem.valid_rule(rule), prior)
    return EssentialCompleteness(problem, True, None, None)


def _key(summands: Summands, rule: Rule) -> bytes | None:
    """What names the rule's point in each summand; `None` if it mixes points, as no vertex does."""
    if rule.indices is not None:
        return summands.key(summands.stand_in[np.arange(len(rule.indices)), rule.indices])
    used = rule.matrix > 0
    points = np.where(used, summands.stand_in, -1).max(axis=1)
    return None if (used & (summands.stand_in != points[:, None])).any() else summands.key(points)


def _unlisted(
    summands: Summands, listed: set[bytes | None], limit: int
) -> Iterator[tuple[Array, Array]]:
    """Vertices of the frontier that are not listed, each with weights under which it alone wins."""
    yield from (pair for pair in some_vertices(summands) if summands.key(pair[0]) not in listed)
    vertices = lower_vertices(summands, limit)
    for vertex, key in enumerate(vertices.keys.tolist()):
        if key not in listed:
            rule = vertices.rule(vertex)
            if (weights := sole_prior(summands, rule, limit)) is not None:
                yield rule, weights
