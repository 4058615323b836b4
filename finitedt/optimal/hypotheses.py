"""A null and an alternative, as a problem whose risks are the two kinds of error."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.experiment import Experiment, read_experiment
from ..model.kernels import MAX_DENSE_ENTRIES, Dense, Kernel
from ..model.labels import Labels, listing, locate, plain, quote
from ..model.numbers import Array, like
from ..model.problem import Problem

ACTIONS = ("accept", "reject")


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """The `problem` has the null's states first, then the alternative's, and the 0-1 loss."""

    experiment: Experiment
    problem: Problem
    nulls: int

    @classmethod
    def read(cls, experiment: Any, null: Any, alternative: Any) -> "Hypotheses":
        """From a likelihood and two lists of its states. One label stands for a list of one."""
        whole = read_experiment(experiment, name="experiment")
        first = _places(null, whole.states, "null")
        second = _places(alternative, whole.states, "alternative")
        if shared := [whole.states[s] for s in np.intersect1d(first, second)]:
            raise ValueError(
                f"null and alternative overlap: both have the state {listing(shared)}; "
                "a state belongs to one of them at most"
            )
        rows = np.r_[first, second]
        states = tuple(whole.states[s] for s in rows)
        part = Experiment.of(_rows(whole.kernel, rows), states, whole.observations)
        errors = np.repeat([[0, 1], [1, 0]], [len(first), len(second)], axis=0)
        return cls(whole, Problem.of(like(errors, whole.sample), part, ACTIONS), len(first))

    @property
    def null(self) -> Labels:
        return self.problem.states[: self.nulls]

    @property
    def alternative(self) -> Labels:
        return self.problem.states[self.nulls :]

    @property
    def is_null(self) -> Array:
        """The mask of the null among the problem's states."""
        return np.arange(len(self.problem.states)) < self.nulls

    def laws(self, states: Array) -> Array:
        """`[state, observation]`: the likelihood at these positions among the problem's states."""
        kernel = self.problem.experiment.kernel
        return kernel.block(states, np.arange(kernel.shape[1]))


def _places(given: Any, states: Labels, name: str) -> Array:
    is_one = isinstance(given, str | bytes) or not np.iterable(given)
    if is_one or (isinstance(given, tuple) and plain(given) in states):
        given = [given]
    places = locate(given, states, name, "state")
    if not len(places):
        raise ValueError(f"{name} is empty; it needs at least one state")
    if (counts := np.bincount(places)).max() > 1:
        raise ValueError(
            f"{name} has the state {quote(states[counts.argmax()])} more than once; "
            "expected the labels of distinct states"
        )
    return np.sort(places) if isinstance(given, set | frozenset) else places


def _rows(kernel: Kernel, rows: Array) -> Kernel:
    """A factored likelihood stays factored only with all of its states."""
    states, observations = kernel.shape
    if len(rows) == states:
        return kernel.reordered(rows, np.arange(observations))
    if len(rows) * observations > MAX_DENSE_ENTRIES and not isinstance(kernel, Dense):
        raise ValueError(
            f"null and alternative take {len(rows):,} x {observations:,} entries of a crossed "
            f"likelihood, past the limit of {MAX_DENSE_ENTRIES:,}"
        )
    return Dense(kernel.block(rows, np.arange(observations)))
