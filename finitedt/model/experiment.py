"""A likelihood with its labels."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .cells import asks_for_exact, read_count
from .counts import multinomial
from .kernels import MAX_DENSE_ENTRIES, Crossed, Dense, Kernel, may_meet
from .labels import Labels, optional_labels, order, pandas_index, quote
from .numbers import SMALLEST, Array, frozen, is_exact, shares
from .report import Grid, Part, Report, counted
from .tables import Table, read_table

MAX_LABELS = 20_000_000
"""The most states, or observations, of a crossed or combined experiment."""


class Experiment(Report):
    """`matrix[s, x]`: the probability of observation x in state s.

    Takes lists, an array, a DataFrame or another experiment. `states` and `observations` name
    bare input and reorder labelled input. It is exact by the same test as a `Problem`.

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
    _named: tuple[bool, bool]

    def __init__(
        self, likelihood: Any, *, states: Any = None, observations: Any = None,
        exact: bool | None = None,
    ) -> None:  # fmt: skip
        states = optional_labels(states, "states")
        observations = optional_labels(observations, "observations")
        vars(self).update(vars(read_experiment(likelihood, states, observations, exact)))

    @classmethod
    def of(cls, kernel: Kernel, states: Labels | None, observations: Labels | None) -> "Experiment":
        """An experiment from parts known to be valid."""
        experiment = object.__new__(cls)
        vars(experiment).update(
            kernel=kernel,
            states=states or tuple(range(kernel.shape[0])),
            observations=observations or tuple(range(kernel.shape[1])),
            _named=(states is not None, observations is not None),
        )
        return experiment

    @property
    def matrix(self) -> Array:
        """The read-only likelihood, `[state, observation]`. A crossed one is built on demand."""
        return frozen(self.kernel.matrix)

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
        """n independent draws, reduced to how often each observation came: a tuple of counts."""
        counts, matrix = multinomial(self.matrix, read_count(n, "n"))
        return Experiment.of(Dense(matrix), self.given_labels[0], counts)

    def combine(self, other: Any) -> "Experiment":
        """Two signals, independent given the one state. Observations are pairs."""
        first, second = on_same_states(self, other, "the experiment", "other")
        size = len(first.states) * len(first.observations) * len(second.observations)
        if size > (MAX_DENSE_ENTRIES // 100 if first.exact else MAX_DENSE_ENTRIES):
            raise ValueError(f"the combined likelihood would have {size:,} entries, past the limit")
        observations = _pairs(first.observations, second.observations, "observations")
        left, right = first.matrix[:, :, None], second.matrix[:, None, :]
        product = _without_underflow(left * right, (left > 0) & (right > 0))
        kernel = Dense(product.reshape(len(product), -1))
        return Experiment.of(kernel, first.given_labels[0], observations)

    def cross(self, other: Any) -> "Experiment":
        """Two independent parts, each with its own state. The likelihood stays factored.

        States and observations are pairs, in `itertools.product` order.
        """
        exact = asks_for_exact([self.sample, written_cells(other, "other")])
        first, second = (read_experiment(e, exact=exact, name="other") for e in (self, other))
        states = _pairs(first.states, second.states, "states")
        observations = _pairs(first.observations, second.observations, "observations")
        places = np.arange(len(states)), np.arange(len(observations))
        return Experiment.of(Crossed(first.kernel, second.kernel, *places), states, observations)

    def garble(self, matrix: Any) -> "Experiment":
        """Report z in place of x with probability `matrix[x, z]`."""
        table = read_likelihood(matrix, "matrix", "observation", "report").arranged(
            self.observations, None
        )
        exact = asks_for_exact([self.sample, table.cells])
        source, garbling = read_experiment(self, exact=exact), table.probabilities(exact)
        possible = may_meet(source.kernel, garbling > 0)
        product = _without_underflow(source.kernel.expect(garbling), possible)
        return Experiment.of(Dense(product), self.given_labels[0], table.labels[1])

    def to_frame(self) -> Any:
        """The likelihood as a pandas DataFrame."""
        import pandas as pd

        axes = pandas_index(self.states, "state"), pandas_index(self.observations, "observation")
        return pd.DataFrame(self.matrix, *axes, copy=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype=dtype, copy=copy)

    def summary(self) -> list[Part]:
        sizes = counted(len(self.states), "state"), counted(len(self.observations), "observation")
        title = f"Experiment: {', '.join(sizes)} ({'exact' if self.exact else 'float'})"
        return [title, self.grid("state")]

    def grid(self, corner: str) -> Grid:
        """The table to print, which builds only the entries that it shows."""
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
    likelihood: Any, states: Labels | None = None, observations: Labels | None = None,
    exact: bool | None = None, name: str = "likelihood",
) -> Experiment:  # fmt: skip
    """Any likelihood as an experiment with these labels and this kind of number."""
    if isinstance(likelihood, Experiment):
        exact = asks_for_exact([likelihood.sample], exact)
        if exact == likelihood.exact or isinstance(likelihood.kernel, Crossed):
            return _relabelled(likelihood, states, observations, exact, name)
    table = likelihood if isinstance(likelihood, Table) else read_likelihood(likelihood, name)
    table = table.arranged(states, observations)
    matrix = table.probabilities(asks_for_exact([table.cells], exact))
    return Experiment.of(Dense(matrix), *table.labels)


def on_same_states(
    first: Any, second: Any, name: str, other_name: str
) -> tuple[Experiment, Experiment]:
    """Two likelihoods as experiments with one order of states and one kind of number."""
    exact = asks_for_exact([written_cells(first, name), written_cells(second, other_name)])
    one = read_experiment(first, exact=exact, name=name)
    if one.given_labels[0] is None:
        states = read_experiment(second, name=other_name).given_labels[0]
        one = read_experiment(one, states, exact=exact, name=name)
    return one, read_experiment(second, one.states, exact=exact, name=other_name)


def from_joint(table: Any, *, exact: bool | None = None) -> tuple[Experiment, Any]:
    """The experiment and the prior of a joint law, or of counts, `[state, observation]`.

    If the table names its states, the prior is a Series, so that both follow a loss's order.

    >>> experiment, prior = from_joint([[3, 1], [2, 6]], exact=True)
    >>> print(*prior, "|", *experiment.matrix[0])
    1/3 2/3 | 3/4 1/4
    """
    given = read_likelihood(table, "table")
    joint = given.finite_numbers(asks_for_exact([given.cells], exact))
    given.refuse(joint < 0, "a count or probability cannot be negative")
    totals = joint.sum(axis=1)
    for state in np.flatnonzero(totals == 0)[:1]:
        label = quote(given.axis(0)[state])
        raise ValueError(f"table for state {label} is all zeros, so that state has no likelihood")
    if _has_margins(given):
        raise ValueError("table has a row and a column 'All'; make the crosstab without margins")
    experiment, prior = Experiment.of(Dense(shares(joint, axis=1)), *given.labels), shares(totals)
    if given.labels[0] is None:
        return experiment, prior
    import pandas as pd

    return experiment, pd.Series(prior, pandas_index(experiment.states, "state"), name="prior")


def _has_margins(table: Table) -> bool:
    return all(labels is not None and labels[-1] == "All" for labels in table.labels)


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
    return Experiment.of(kernel, *labels)


def _converted(kernel: Kernel, exact: bool) -> Kernel:
    if isinstance(kernel, Dense):
        return Dense(read_likelihood(kernel.matrix, "likelihood").probabilities(exact))
    first, second = _converted(kernel.first, exact), _converted(kernel.second, exact)
    return replace(kernel, first=first, second=second)


def _pairs(first: Labels, second: Labels, noun: str) -> Labels:
    size = math.prod(map(len, (first, second)))
    if size > MAX_LABELS:
        raise ValueError(f"the result would have {size:,} {noun}, past the limit of {MAX_LABELS:,}")
    return tuple(itertools.product(first, second))


def _without_underflow(matrix: Array, possible: Array) -> Array:
    if not is_exact(matrix) and np.any(possible & (matrix < SMALLEST)):
        raise ValueError("a probability of the result is too small for floats; use exact numbers")
    return matrix
