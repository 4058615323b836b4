"""Vertices, rules and faces in long lists, whose items are built only when asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from ..finite.admissibility import finite_admissibility
from ..model.arithmetic.numbers import Array, floats, fractions, frozen, like, like_if_held, shares
from ..model.exporting import axis
from ..model.problem import Problem
from ..model.report import LOSSES, MAX_ROWS, Part, Report, counted
from ..model.rule import Rule
from ..polytopes.faces.admissible import LowerFace
from ..polytopes.limits import UNDECIDED
from ..polytopes.summands import Summands
from ..polytopes.sums import Vertices
from ..results.face import Face
from ..solver.errors import SolverError
from .names import rule_names
from .tables import risk_grid, vertex_table

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


def position(index: Any, count: int, noun: str, plural: str) -> int:
    """An index into so many things, counted from the end if it is negative."""
    if not isinstance(index, int | np.integer):
        raise TypeError(f"a {noun} is named by an integer position, not by {index!r}")
    if not -count <= index < count:
        raise IndexError(f"there is no {noun} {index} among {counted(count, noun, plural)}")
    return int(index) % count


class Listing(Sequence[T]):
    """A read-only sequence that prints as its length."""

    _nouns: tuple[str, str]

    def _item(self, index: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self._item(i) for i in range(len(self))[index]]
        return self._item(position(index, len(self), *self._nouns))

    def __repr__(self) -> str:
        return f"<{counted(len(self), *self._nouns)}>"


@dataclass(frozen=True, eq=False, repr=False)
class VertexRules(Listing[Rule]):
    """A deterministic rule for each vertex."""

    _problem: Problem
    _vertices: Vertices
    _nouns = "vertex rule", "vertex rules"

    def __len__(self) -> int:
        return len(self._vertices.risks)

    def _item(self, index: int) -> Rule:
        return self._problem.valid_rule(self._vertices.rule(index))

    def __iter__(self) -> Iterator[Rule]:
        return (self._problem.valid_rule(rule.astype(int)) for rule in self._vertices.each_rule())


@dataclass(frozen=True, eq=False, repr=False)
class Faces(Listing[Face]):
    """The maximal admissible faces."""

    _problem: Problem
    _summands: Summands
    _faces: list[LowerFace]
    _nouns = "face", "faces"

    def __len__(self) -> int:
        return len(self._faces)

    def _item(self, index: int) -> Face:
        problem, face = self._problem, self._faces[index]
        tied = self._summands.with_duplicates(face.mask())
        if face.weights is not None:
            return Face(problem, like_if_held(shares(fractions(face.weights)), problem.loss), tied)
        # The witness of a rule that uses every action of a maximal face has just that face.
        mixture = problem.valid_rule(shares(like(tied.astype(int), problem.loss), axis=1))
        witness = finite_admissibility(problem, mixture).witness
        if witness is None:
            raise SolverError(UNDECIDED)
        return Face(problem, witness, tied)


@dataclass(frozen=True, eq=False, repr=False)
class Spanned(Report):
    """A set of risk vectors, held by its vertices."""

    problem: Problem
    _vertices: Vertices

    @cached_property
    def vertices(self) -> Array:
        """`[vertex, state]`: the extreme points. A vertex's number is its row, counted from 0.

        The admissible ones come first, so that each has the same number in the risk set, in the
        frontier and in the pictures. Each group is in order of risk in the first state.
        """
        risks = self._vertices.risks
        return frozen(risks if self.problem.exact else floats(risks))

    @property
    def vertex_rules(self) -> Sequence[Rule]:
        """A deterministic rule with each vertex's risk."""
        return VertexRules(self.problem, self._vertices)

    def to_frame(self) -> "pd.DataFrame":
        """The risks or payoffs, `[vertex, state]`. The index has each vertex's number and `rule`.

        The rule is named as in print. `vertex_rules[vertex].to_frame()` has it in full.
        """
        table = risk_grid(self.problem, self.vertices).to_frame(columns="state")
        names = axis(rule_names(list(self.vertex_rules)), "rule")
        return table.set_index(names, append=True)

    def _described(self, name: str, note: str = "", max_rows: int = MAX_ROWS) -> list[Part]:
        count = counted(len(self.vertices), "vertex", "vertices")
        words = self.problem.wording
        units = "" if words == LOSSES else f", as {words.loss}s"
        table = vertex_table(self.problem, self.vertices, self.vertex_rules, max_rows)
        return [f"{name} with {count}{note}{units}", *table]
