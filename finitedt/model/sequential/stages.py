"""What a policy can see and do at each stage.

At a node, a policy takes one of its *options*: the actions, with which it stops, and then the
experiments. Its *moves* at a stage are an option's position for each node, or else a matrix
`[node, option]` of probabilities.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..arithmetic.extended import Extended
from ..arithmetic.numbers import Array, full, like
from ..exporting import part_names
from ..labels import Labels, quote
from ..pickling import Picklable
from ..reading.cells import read_count
from ..reading.matching import locate
from ..reading.tables import read_vector
from ..report import counted, show
from .lattice import Lattice, Totals
from .weights import Likelihoods

if TYPE_CHECKING:
    import pandas as pd

Moves: TypeAlias = tuple[Array, ...]
"""A policy's moves at each stage."""

DRAWS: Labels = (None,)
"""The experiments' names when there is only the problem's own."""


@dataclass(frozen=True, eq=False)
class Stages(Picklable):
    """A lattice with its labels."""

    lattice: Lattice
    actions: Labels
    experiments: Labels
    observations: tuple[Labels, ...]
    """The observations of each experiment."""
    looks: frozenset[int]
    """The stages at which one may stop. The horizon is one of them."""
    repeat: bool = True
    likelihood: Extended | None = None
    """`[state, observation]`, with the experiments side by side; `None` if there are no states."""

    @property
    def horizon(self) -> int:
        return self.lattice.horizon

    @property
    def options(self) -> Labels:
        return (*self.actions, *self.experiments)

    @cached_property
    def columns(self) -> tuple[slice, ...]:
        """Where each experiment's observations stand among all of them."""
        ends = np.cumsum([0, *map(len, self.observations)]).tolist()
        return tuple(map(slice, ends, ends[1:]))

    @cached_property
    def owners(self) -> Array:
        """`[observation]`: the position among the options of its experiment."""
        sizes = list(map(len, self.observations))
        return np.repeat(len(self.actions) + np.arange(len(sizes)), sizes)

    @cached_property
    def likelihoods(self) -> Likelihoods:
        assert self.likelihood is not None
        return Likelihoods(self.likelihood, self.horizon if self.repeat else 1)

    def allowed(self, stage: int) -> Array:
        """The mask `[node, option]` of what may be done."""
        mask = np.empty((self.lattice.size(stage), len(self.options)), dtype=bool)
        mask[:, : len(self.actions)] = stage in self.looks
        mask[:, len(self.actions) :] = stage < self.horizon
        if not self.repeat:
            counts = self.lattice.nodes(stage)
            made = np.column_stack([counts[:, own].any(axis=1) for own in self.columns])
            mask[:, len(self.actions) :] &= ~made
        return mask

    def possible(self, counts: Array) -> Array:
        """`[state, node]`: whether the state can produce the counts `[node, observation]`."""
        if self.likelihood is None:
            return np.ones((1, len(counts)), dtype=bool)
        return np.asarray(~self.likelihood.positive @ counts.T == 0)

    def next_places(self, stage: int, places: Array, used: Array) -> Array:
        """The nodes that can follow these, if the options in the mask `used` are taken."""
        children = np.unique(self.lattice.children(stage)[places][used[:, self.owners]])
        return children[self.possible(self.lattice.nodes(stage + 1)[children]).any(axis=0)]

    def chances(self, moves: Array, model: Array) -> Array:
        """Some nodes' moves as a matrix `[node, option]`, in `model`'s kind of number."""
        if moves.ndim == 2:
            return like(moves, model)
        matrix = full((len(moves), len(self.options)), 0, model)
        matrix[np.arange(len(moves)), moves] = full(1, 1, model)
        return matrix

    def used(self, moves: Array) -> Array:
        """The mask `[node, option]` of the options that some nodes' moves may take."""
        if moves.ndim == 2:
            return np.asarray(moves > 0)
        return np.asarray(moves[:, None] == np.arange(len(self.options)))

    def in_words(self, option: int) -> str:
        """What an option tells one to do."""
        if option < len(self.actions):
            return f"stop and choose {show(self.actions[option])}"
        return "draw again" if self.experiments == DRAWS else f"try {show(self.options[option])}"

    def as_seen(self, counts: Sequence[int]) -> Any:
        """Counts in the form that users see and give."""
        if self.experiments == DRAWS:
            return tuple(counts)
        parts = {name: tuple(counts[own]) for name, own in zip(self.experiments, self.columns)}
        if self.repeat:
            return parts
        labelled = zip(parts.items(), self.observations)
        return {name: labels[own.index(1)] for (name, own), labels in labelled if any(own)}

    @property
    def count_names(self) -> list[str]:
        """What a frame calls the count of each observation."""
        return [
            f"count of {x}" if name is None else f"{name}: {x}"
            for name, labels in zip(self.experiments, self.observations)
            for x in labels
        ]

    def index(self, nodes: Array) -> "pd.MultiIndex":
        """Nodes as a frame's index, with a level for each count, or for each total."""
        import pandas as pd

        is_totals = isinstance(self.lattice, Totals)
        names = total_names(nodes.shape[1]) if is_totals else self.count_names
        return pd.MultiIndex.from_arrays(list(nodes.T), names=names)

    def read_counts(self, seen: Any) -> tuple[int, ...]:
        """The inverse of `as_seen`. A mapping may leave out what has not come."""
        if self.experiments == DRAWS:
            return _read_counts(seen, self.observations[0])
        if not isinstance(seen, Mapping):
            raise ValueError(
                f"counts is {quote(seen)}; expected a mapping from experiments to "
                f"{'their counts' if self.repeat else 'their results'}"
            )
        given = dict(zip(locate(seen, self.experiments, "counts", "experiment"), seen.values()))
        counts: list[int] = []
        for e, labels in enumerate(self.observations):
            if e not in given:
                counts += [0] * len(labels)
            else:
                counts += _read_counts(given[e] if self.repeat else {given[e]: 1}, labels)
        return tuple(counts)

    def require_within(self, draws: int) -> None:
        if draws > self.horizon:
            raise ValueError(f"{counted(draws, 'draw')} would pass the horizon of {self.horizon}")


def _read_counts(counts: Any, labels: Labels) -> tuple[int, ...]:
    if isinstance(counts, Mapping):
        named = set(locate(counts, labels, "counts", "observation").tolist())
        counts = {**{x: 0 for i, x in enumerate(labels) if i not in named}, **counts}
    cells = read_vector(counts, "counts", "observation", labels).cells
    return tuple(read_count(n, f"counts for {quote(x)}") for x, n in zip(labels, cells))


def total_names(count: int) -> list[str]:
    """What a frame calls so many running totals."""
    return ["total"] if count == 1 else part_names("total", count)


def simplest(chances: Array) -> Array:
    """A matrix `[node, option]` as moves: as positions, if no node has a choice to toss for."""
    used = chances > 0
    if np.count_nonzero(used) > len(used):
        return chances
    return np.asarray(used.argmax(axis=1), dtype=np.min_scalar_type(used.shape[1]))
