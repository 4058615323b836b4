"""A likelihood with its labels."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..typing import LabelsLike, TableLike
from .arithmetic.extended import Extended
from .arithmetic.numbers import Array, frozen, is_exact, shares
from .counts import TooManyCounts, multinomial
from .kernels import MAX_DENSE_ENTRIES, Combined, Crossed, Dense, Kernel, expect_extended
from .labels import Labels, label_array, optional_labels
from .reading.cells import asks_for_exact, read_count
from .reading.matching import order
from .reading.tables import Table, read_table
from .report import Grid, Part, Report, counted

if TYPE_CHECKING:
    import pandas as pd

MAX_LABELS = 20_000_000
"""The most states, or observations, of a crossed or combined experiment."""


class SufficientTotal(Protocol):
    """A parametric family in which several draws reduce to one statistic, such as their total."""

    def call(self, draws: int) -> str:
        """The line of code that makes the experiment of that statistic."""

    def total(self, draws: int) -> "Experiment | None":
        """That experiment, if it is exactly as informative as the draws."""


class Experiment(Report):
    """`matrix[s, x]`: the probability of observation x in state s.

    Parameters
    ----------
    likelihood : table `[state, observation]` or Experiment
        Nested lists, an array, a data frame or a sparse matrix.
    states : sequence of labels, optional
        They name the parts of a bare table, and put those of a labelled one in order.
    observations : sequence of labels, optional
        Likewise.
    exact : bool, optional
        Whether to work in fractions. By default, if the input has a fraction, a decimal or a
        numeric string, and no finite float.

    Raises
    ------
    ValueError
        If a row is not a probability distribution, or the labels do not fit.

    Examples
    --------
    >>> coin = Experiment([["1/2", "1/2"], ["1/4", "3/4"]], observations=["tails", "heads"])
    >>> coin.repeat(2)
    Experiment: 2 states, 3 observations (exact)
      state  (2, 0)  (1, 1)  (0, 2)
      0         1/4     1/2     1/4
      1        1/16     3/8    9/16
    """

    kernel: Kernel
    """The likelihood as stored, with its products and blocks."""
    states: Labels
    observations: Labels
    family: SufficientTotal | None
    """The family in `fdt.families` that made the experiment, if one did."""
    _named: tuple[bool, bool]

    def __init__(
        self,
        likelihood: TableLike,
        *,
        states: LabelsLike | None = None,
        observations: LabelsLike | None = None,
        exact: bool | None = None,
    ) -> None:
        states = optional_labels(states, "states", repeats=True)
        observations = optional_labels(observations, "observations")
        vars(self).update(vars(read_experiment(likelihood, states, observations, exact)))

    @classmethod
    def of(
        cls,
        kernel: Kernel,
        states: Labels | None,
        observations: Labels | None,
        *,
        family: SufficientTotal | None = None,
    ) -> "Experiment":
        """An experiment from parts known to be valid.

        Parameters
        ----------
        kernel : Kernel
            The likelihood as it is stored.
        states : tuple or None
            The labels of the states.
        observations : tuple or None
            The labels of the observations.
        family : SufficientTotal, optional
            The family that made it, if any.

        Returns
        -------
        Experiment
        """
        experiment = object.__new__(cls)
        vars(experiment).update(
            kernel=kernel,
            family=family,
            states=states or tuple(range(kernel.shape[0])),
            observations=observations or tuple(range(kernel.shape[1])),
            _named=(states is not None, observations is not None),
        )
        return experiment

    @property
    def matrix(self) -> Array:
        """The read-only likelihood, `[state, observation]`. A crossed one is built on demand.

        A probability too small for a float shows here as 0. `log_matrix` still has it.
        """
        return frozen(self.kernel.matrix)

    @property
    def log_matrix(self) -> Array:
        """The natural logarithm of the likelihood, `-inf` only for what is impossible."""
        return frozen(self.kernel.whole().logs())

    @property
    def sample(self) -> Array:
        """One entry, as a model of the experiment's kind of number."""
        return self.kernel.block(np.zeros(1, np.intp), np.zeros(1, np.intp))

    @property
    def exact(self) -> bool:
        """Whether the probabilities are fractions."""
        return is_exact(self.sample)

    @property
    def given_labels(self) -> tuple[Labels | None, Labels | None]:
        """The states and the observations, or `None` where they were left to the default."""
        states, observations = self._named
        return self.states if states else None, self.observations if observations else None

    def repeat(self, n: int) -> "Experiment":
        """n independent draws, reduced to how often each observation came: a tuple of counts.

        Parameters
        ----------
        n : int
            The number of draws.

        Returns
        -------
        Experiment
        """
        n = read_count(n, "n")
        try:
            counts, law = multinomial(self.kernel, n)
        except TooManyCounts as error:
            if self.family is None:
                raise
            raise TooManyCounts(f"{error}. {self.family.call(n)}") from None
        return Experiment.of(law, self.given_labels[0], tuple(map(tuple, counts.tolist())))

    def combine(self, other: TableLike, *more: TableLike) -> "Experiment":
        """Signals that are independent given the one state.

        An observation is a tuple with a part for each signal, in `itertools.product` order. A large
        likelihood stays factored.

        Parameters
        ----------
        other : Experiment or table
            On the same states.
        *more : Experiment or table
            Further signals.

        Returns
        -------
        Experiment
        """
        names = ["the experiment", *_other_names(more)]
        parts = on_same_states([self, other, *more], names)
        # The last signal stays a factor in floats. In fractions, products cost as much as tables.
        built = parts if parts[0].exact else parts[:-1]
        size = len(parts[0].states) * math.prod(len(part.observations) for part in built)
        if size > (MAX_DENSE_ENTRIES // 100 if parts[0].exact else MAX_DENSE_ENTRIES):
            raise ValueError(f"the combined likelihood would have {size:,} entries, past the limit")
        observations = _tuples([part.observations for part in parts], "observations")
        kernel = reduce(Combined.of, (part.kernel for part in parts))
        return Experiment.of(kernel, parts[0].given_labels[0], observations)

    def cross(self, other: TableLike, *more: TableLike) -> "Experiment":
        """Independent parts, each with a state of its own. The likelihood stays factored.

        States and observations are tuples, one entry to a part, in `itertools.product` order.

        Parameters
        ----------
        other : Experiment or table
            An independent experiment, with states of its own.
        *more : Experiment or table
            Further parts.

        Returns
        -------
        Experiment
        """
        given = list(zip([self, other, *more], ["the experiment", *_other_names(more)]))
        exact = asks_for_exact([written_cells(*pair) for pair in given])
        parts = [read_experiment(part, exact=exact, name=name) for part, name in given]
        states = _tuples([part.states for part in parts], "states")
        observations = _tuples([part.observations for part in parts], "observations")
        kernel: Kernel = reduce(Crossed.of, (part.kernel for part in parts))
        return Experiment.of(kernel, states, observations)

    def garble(self, matrix: TableLike) -> "Experiment":
        """Report z in place of x with probability `matrix[x, z]`.

        Parameters
        ----------
        matrix : table `[observation, report]`
            Each row is a probability distribution.

        Returns
        -------
        Experiment
        """
        table = read_likelihood(matrix, "matrix", "observation", "report").arranged(
            self.observations, None
        )
        exact = asks_for_exact([self.sample, table.cells])
        source, garbling = read_experiment(self, exact=exact), table.probabilities(exact)
        kernel = Dense.of(expect_extended(source.kernel, garbling))
        return Experiment.of(kernel, self.given_labels[0], table.labels[1])

    def to_frame(self) -> "pd.DataFrame":
        """The likelihood, `[state, observation]`."""
        return replace(self.grid("state"), cells=self.matrix).to_frame(columns="observation")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype=dtype, copy=copy)

    def summary(self) -> list[Part]:
        sizes = counted(len(self.states), "state"), counted(len(self.observations), "observation")
        title = f"Experiment: {', '.join(sizes)} ({'exact' if self.exact else 'float'})"
        return [title, self.grid("state")]

    def grid(self, corner: str) -> Grid:
        """The table to print, which builds only the entries that it shows.

        Parameters
        ----------
        corner : str
            The heading of the states.

        Returns
        -------
        Grid
        """
        return Grid(self.states, self.observations, _Entries(self.kernel), corner)


@dataclass(frozen=True)
class _Entries:
    kernel: Kernel

    def __getitem__(self, cell: tuple[int, int]) -> Any:
        return self.kernel.block(np.array([cell[0]]), np.array([cell[1]]))[0, 0]


def written_cells(likelihood: Any, name: str = "likelihood") -> Array:
    """Cells that show which kind of number a likelihood is written in."""
    return (
        likelihood.sample
        if isinstance(likelihood, Experiment)
        else read_likelihood(likelihood, name).cells
    )


def read_experiment(
    likelihood: Any,
    states: Labels | None = None,
    observations: Labels | None = None,
    exact: bool | None = None,
    name: str = "likelihood",
) -> Experiment:
    """Any likelihood as an experiment with these labels and this kind of number."""
    if isinstance(likelihood, Experiment):
        exact = asks_for_exact([likelihood.sample], exact)
        return _relabelled(likelihood, states, observations, exact, name)
    table = read_likelihood(likelihood, name)
    table = table.arranged(states, observations)
    matrix = table.probabilities(asks_for_exact([table.cells], exact))
    return Experiment.of(Dense(matrix), *table.labels)


def on_same_states(likelihoods: Sequence[Any], names: Sequence[str]) -> list[Experiment]:
    """Likelihoods as experiments with one order of states and one kind of number."""
    exact = asks_for_exact([written_cells(*pair) for pair in zip(likelihoods, names)])
    parts = [read_experiment(e, exact=exact, name=name) for e, name in zip(likelihoods, names)]
    named = next(filter(None, (part.given_labels[0] for part in parts)), None)
    first = read_experiment(parts[0], named, name=names[0])
    others = zip(likelihoods[1:], names[1:])
    rest = (read_experiment(e, first.states, exact=exact, name=name) for e, name in others)
    return [first, *rest]


def read_likelihood(values: Any, name: str, *nouns: str) -> Table:
    """A likelihood as it was given, by default with the nouns state and observation."""
    nouns = nouns or ("state", "observation")
    if isinstance(values, Experiment):
        return Table(name, nouns, values.matrix, values.given_labels)
    if isinstance(getattr(values, "experiment", None), Experiment):
        raise ValueError(f"{name} is a {type(values).__name__}; pass its .experiment")
    return read_table(values, name, *nouns)


def _relabelled(
    source: Experiment, states: Labels | None, observations: Labels | None, exact: bool, name: str
) -> Experiment:
    kernel = source.kernel if exact == source.exact else _converted(source.kernel, exact)
    labels, places = [], []
    axes = zip(("state", "observation"), source.given_labels, (states, observations), kernel.shape)
    for noun, given, wanted, size in axes:
        if wanted is not None and given is None and len(wanted) != size:
            raise ValueError(f"{name} has {counted(size, noun)}; expected {len(wanted)}")
        labels.append(wanted or given)
        places.append(order(given, wanted, name, noun) if given and wanted else slice(None))
    if not all(isinstance(place, slice) for place in places):
        kernel = kernel.reordered(*(np.arange(n)[p] for n, p in zip(kernel.shape, places)))
    if source.given_labels[1] is not None and observations is not None:
        # The experiment's own labels know which measurements they stand for.
        labels[1] = tuple(label_array(source.observations)[places[1]])
    return Experiment.of(kernel, labels[0], labels[1], family=source.family)


def _converted(kernel: Kernel, exact: bool) -> Kernel:
    if not isinstance(kernel, Dense):
        first, second = _converted(kernel.first, exact), _converted(kernel.second, exact)
        return replace(kernel, first=first, second=second)
    if not exact:
        return Dense.of(Extended.rounded(kernel.matrix))
    if kernel.underflows:
        return Dense(frozen(shares(kernel.whole().fractions(), axis=1)))
    return Dense(read_likelihood(kernel.matrix, "likelihood").probabilities(exact))


def _other_names(more: Sequence[Any]) -> list[str]:
    return [f"experiment {i + 2}" for i in range(len(more) + 1)] if more else ["other"]


def _tuples(parts: Sequence[Labels], noun: str) -> Labels:
    size = math.prod(map(len, parts))
    if size > MAX_LABELS:
        raise ValueError(f"the result would have {size:,} {noun}, past the limit of {MAX_LABELS:,}")
    return tuple(itertools.product(*parts))
