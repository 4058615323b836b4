"""What a method needs of a constraint."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

from ..model.arithmetic.numbers import Array
from ..model.continuous.model import Model
from ..model.labels import quote
from ..model.pickling import Picklable
from ..model.problem import Problem
from ..solver.rows import Rows


@dataclass(frozen=True, eq=False)
class Block:
    """A constraint on one problem's rules: no row may have a positive excess."""

    rows: Rows
    rounding: Array
    """For each row, terms to add to its own, since its numbers were computed."""
    prices: Callable[[Array], Array]
    """From the rows' multipliers to the array that the user sees."""
    possible: Array | bool = False
    """The observations that the constraint's own likelihood can produce."""


class RiskCap(NamedTuple):
    """The risk in this problem is at most `cap`, in every one of its states."""

    model: Model
    cap: float


class FixedMeans(NamedTuple):
    """The only mean action at each observation that meets a constraint."""

    estimates: Array
    law: Array
    """`[state, observation]`. The constraint's prices multiply `law @ estimates`."""


class Constraint(Picklable, ABC):
    """A constraint on the rule, as the functions of `finitedt.constraints` make them.

    A new kind needs a `name` and `on`. The other members tell the methods for continuous problems
    what it needs and what it survives, and their defaults are safe for any constraint.
    """

    name: ClassVar[str]
    """What messages and printed results call it."""
    survives_scaling: ClassVar[bool] = False
    """Whether a test still meets it when every chance of rejecting is scaled down alike."""
    needs_reflected_actions: ClassVar[bool] = False
    """Whether a grid on an interval of actions must hold the reflection of each of its points."""
    pins_means: ClassVar[bool] = False
    """Whether it may leave a mean action no room to move, so that a grid needs points beside it."""

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def on(self, problem: Problem) -> Block:
        """Its rows, checked against a problem's observations and actions.

        Parameters
        ----------
        problem : Problem
            The problem whose rules are constrained.

        Returns
        -------
        Block
        """

    def require_interval(self, grid: Array) -> None:
        """Refuse an interval of actions, unless the constraint can be met and priced on one.

        For that, a rule must still meet it when each mixture of actions is replaced by its mean,
        and its prices on a grid must still give a bound when they are interpolated linearly.

        Parameters
        ----------
        grid : array
            Even points from one end of the interval to the other.
        """
        raise ValueError("it needs a list of actions, and these are an Interval")

    def risk_cap(self, model: Model) -> RiskCap | None:
        """The cap that it stands for, if it has a row for every state of a continuum.

        Parameters
        ----------
        model : Model
            The problem whose rules are constrained.

        Returns
        -------
        RiskCap or None
        """
        return None

    def fixed_means(self, model: Model) -> FixedMeans | None:
        """The mean actions, if it is known to allow only one at each observation.

        Parameters
        ----------
        model : Model
            The problem whose rules are constrained.

        Returns
        -------
        FixedMeans or None
        """
        return None


ConstraintsLike: TypeAlias = Constraint | Sequence[Constraint] | None


def as_list(subject_to: Any) -> list[Constraint]:
    """The constraints that a caller gave, of which there may be none."""
    given = [] if subject_to is None else subject_to
    members = list(given) if isinstance(given, list | tuple) else [given]
    for member in members:
        if not isinstance(member, Constraint):
            raise ValueError(
                f"subject_to has {quote(member)}; expected a constraint from "
                "finitedt.constraints, such as monotone(), or a list of them"
            )
    return members


def described_at(position: int, constraint: Constraint) -> str:
    """How a message names one of a call's constraints."""
    return f"subject_to[{position}] ({constraint})"


@contextmanager
def blaming(position: int, constraint: Constraint) -> Iterator[None]:
    """Say which constraint a `ValueError` in the block is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{described_at(position, constraint)}: {error}") from None
