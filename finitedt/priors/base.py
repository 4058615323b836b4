"""What `minimax` needs of a set of priors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..model.arithmetic.numbers import Array, full
from ..model.continuous.priors import Atoms, ContinuousPrior
from ..model.continuous.spaces import Space
from ..model.pickling import Picklable
from ..model.problem import Problem
from ..solver.program import Region


@dataclass(frozen=True, eq=False)
class Adversary:
    """A closed convex set of priors on one problem's states, in its kind of number."""

    priors: Region | Array
    """A region, or the priors `[member, state]` whose hull the set is."""
    worst: Callable[[Array], Array]
    """From a vector `[state]` to a prior in the set with the largest average of it."""
    is_everything: bool = False

    @classmethod
    def all(cls, problem: Problem) -> "Adversary":
        """Every prior."""

        def worst(values: Array) -> Array:
            prior = full(len(values), 0, values)
            prior[np.argmax(values)] += 1
            return prior

        return cls(Region.priors(len(problem.states), problem.loss), worst, is_everything=True)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """A set of priors on a continuum: `(1 - free) * member + free * other`.

    `member` is any mixture of the `members`. `other` is any prior that meets the `conditions`.
    """

    members: tuple[ContinuousPrior, ...]
    free: float = 0
    conditions: Array = field(default_factory=lambda: np.zeros((0, 3)))
    """`[condition, power]`: quadratics in `state - centre`, whose means are at most 0. No state
    takes one of them beyond -1 or 1."""
    centre: float = 0
    example: Atoms | None = None
    """A prior that meets the conditions. Its states, some of no weight, show their scale."""

    def at(self, states: Array) -> Array:
        """`[..., condition]`, for states `[..., coordinate]`."""
        powers = (states[..., :1] - self.centre) ** np.arange(3)
        return np.asarray(powers @ self.conditions.T)


class PriorSet(Picklable, ABC):
    """A set of priors, as the functions of `finitedt.priors` make them."""

    @abstractmethod
    def on(self, problem: Problem) -> Adversary:
        """The set, checked against a problem's states."""

    def on_continuum(self, states: Space) -> Mixtures:
        """The set, checked against the states of a continuous problem."""
        raise ValueError(
            "priors gives a weight to each of finitely many states; on a continuum use "
            "contamination, hull or moments, or else the problem's on_grid(states, actions)"
        )
