"""Statistics that lose nothing, and rules that use only them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...model.arithmetic.extended import Extended
from ...model.arithmetic.numbers import Array, full, keep_positive
from ...model.experiment import Experiment, read_experiment
from ...model.exporting import axis, frame
from ...model.kernels import Dense
from ...model.labels import Labels, label_array, plain, positions, quote, read_labels
from ...model.problem import Problem, require_problem
from ...model.reading.specs import per_observation
from ...model.report import Grid, Part, Report, counted, show
from ...model.rule import Rule
from ...typing import MaybeNone, RuleLike, StatisticLike, TableLike
from .proportional import proportional_classes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class MinimalSufficient(Report):
    """What `minimal_sufficient` returns. It goes wherever a statistic goes."""

    partition: tuple[Labels, ...]
    """The possible observations, in cells within which the likelihoods are proportional."""
    impossible: Labels
    """The observations that no state produces. They are in no cell."""
    statistic: Array
    """The number of each observation's cell. An impossible one could go anywhere, and has 0."""
    experiment: Experiment
    """The law of the statistic, `[state, cell]`."""
    observations: Labels

    def to_frame(self) -> "pd.DataFrame":
        """The `cell` of each observation, which is blank for an impossible one."""
        impossible = set(self.impossible)
        is_possible = np.array([x not in impossible for x in self.observations])
        cells = {"cell": np.where(is_possible, self.statistic, np.nan)}
        return frame(cells, axis(self.observations, "observation")).astype("Int64")

    def summary(self) -> list[Part]:
        cells = label_array(self.partition)[:, None]
        parts: list[Part] = [
            f"Minimal sufficient statistic: {counted(len(cells), 'cell')}",
            Grid(range(len(cells)), ["observations"], cells, "cell"),
        ]
        return [*parts, f"Impossible: {show(self.impossible)}"] if self.impossible else parts


@dataclass(frozen=True, eq=False, repr=False)
class Sufficiency(Report):
    """What `sufficiency` returns; true if the statistic is sufficient.

    If it is, `likelihood == experiment.matrix[:, index] * conditional`.
    """

    sufficient: bool
    experiment: Experiment
    """The law of the statistic, sufficient or not. Its observations are the statistic's values."""
    index: Array
    """For each observation, the position of its value in `experiment.observations`."""
    conditional: Array | MaybeNone
    """Each observation's probability given its value, in every state; `None` if not sufficient."""
    counterexample: tuple[Any, Any] | MaybeNone
    """Two observations with one value whose likelihoods are not proportional, or `None`."""

    def __bool__(self) -> bool:
        return self.sufficient

    def to_frame(self) -> "pd.DataFrame":
        """The law of the statistic, sufficient or not: the same as `experiment.to_frame()`."""
        return self.experiment.to_frame()

    def summary(self) -> list[Part]:
        if self.counterexample is not None:
            return [f"Not sufficient: {_objection(*map(show, self.counterexample))}"]
        return ["Sufficient, with this law", self.experiment.grid("state")]


def minimal_sufficient(experiment: TableLike) -> MinimalSufficient:
    """Group x with y when `likelihood[:, x]` is proportional to `likelihood[:, y]`.

    Parameters
    ----------
    experiment : Experiment or table `[state, observation]`
        For a problem, pass `problem.experiment`.

    Returns
    -------
    MinimalSufficient

    Examples
    --------
    >>> minimal_sufficient([["1/2", "1/4", "1/4"], ["1/4", "1/8", "5/8"]]).partition
    ((0, 1), (2,))
    """
    source = read_experiment(experiment, name="experiment")
    classes, labels = proportional_classes(source.kernel.whole()), label_array(source.observations)
    ends = np.bincount(classes + 1).cumsum()[:-1]
    impossible, *cells = map(tuple, np.split(labels[np.argsort(classes, kind="stable")], ends))
    statistic = np.maximum(classes, 0)
    law = _law(source, statistic, tuple(range(len(cells))))
    return MinimalSufficient(tuple(cells), impossible, statistic, law, source.observations)


def sufficiency(experiment: TableLike, statistic: StatisticLike) -> Sufficiency:
    """Whether `likelihood[s, x] = g[s, statistic(x)] * h[x]` for some g and h.

    Parameters
    ----------
    experiment : Experiment or table `[state, observation]`
        For a problem, pass `problem.experiment`.
    statistic : sequence, mapping or function
        A value for each observation.

    Returns
    -------
    Sufficiency
        True if the statistic is sufficient.

    Examples
    --------
    >>> coin = Experiment([["1/2", "1/2"], ["1/4", "3/4"]])
    >>> bool(sufficiency(coin.combine(coin), sum))
    True
    >>> sufficiency(coin.combine(coin), max).counterexample
    ((0, 1), (1, 1))
    """
    source = read_experiment(experiment, name="experiment")
    values, index = _read_statistic(statistic, source.observations)
    law, classes = _law(source, index, values), proportional_classes(source.kernel.whole())
    possible = np.flatnonzero(classes >= 0)
    _, first, cell = np.unique(index[possible], return_index=True, return_inverse=True)
    leader = possible[first[cell]]
    for i in np.flatnonzero(classes[possible] != classes[leader])[:1]:
        pair = source.observations[leader[i]], source.observations[possible[i]]
        return Sufficiency(False, law, index, None, pair)
    mass = source.kernel.whole().sum(axis=0)
    # Given a value that cannot occur, any conditional law will do.
    mass = mass.where(mass.sum_by(index)[index].positive, full(1, 1, source.sample))
    conditional = keep_positive((mass / mass.sum_by(index)[index]).floats(), mass.positive)
    return Sufficiency(True, law, index, conditional, None)


def condition(problem: Problem, rule: RuleLike, statistic: StatisticLike) -> Rule:
    """`E[rule[X] | statistic(X) = statistic(x)]`: a rule of equal risk on the statistic alone.

    The statistic must be sufficient. With `Rule.mean_actions`, this is Rao and Blackwell's step.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    rule : Rule, sequence, mapping or function
        In any form that `Problem.rule` takes.
    statistic : sequence, mapping or function
        A value for each observation.

    Returns
    -------
    Rule

    Examples
    --------
    >>> coin = Experiment([["1/2", "1/2"], ["1/4", "3/4"]])
    >>> tosses = Problem([[0, 1], [1, 0]], coin.combine(coin))
    >>> print(*condition(tosses, lambda pair: pair[0], sum).mean_actions())
    0 1/2 1/2 1
    """
    require_problem(problem, "condition")
    matrix, factors = problem.rule(rule).matrix, sufficiency(problem.experiment, statistic)
    if factors.counterexample is not None:
        raise ValueError(
            f"statistic is not sufficient: {_objection(*map(quote, factors.counterexample))}"
        )
    weights = np.asarray(factors.conditional)[:, None]
    parts = keep_positive(weights * matrix, (weights > 0) & (matrix > 0))
    averages = Extended.of(parts).sum_by(factors.index).shares(axis=1).floats()[factors.index]
    return problem.rule(rule).with_choice(averages, problem.loss)


def _objection(first: str, second: str) -> str:
    return f"observations {first} and {second} share a value, but not their likelihood ratios"


def _law(source: Experiment, index: Array, values: Labels) -> Experiment:
    kernel = Dense.of(source.kernel.whole().T.sum_by(index).T)
    return Experiment.of(kernel, source.given_labels[0], values)


def _read_statistic(statistic: Any, observations: Labels) -> tuple[Labels, Array]:
    """The distinct values, and the position among them of each observation's."""
    if isinstance(statistic, MinimalSufficient):
        statistic = dict(zip(statistic.observations, statistic.statistic))
    values = list(map(plain, per_observation(statistic, observations, "statistic", "a value")))
    try:
        distinct = read_labels(dict.fromkeys(values), "statistic")
    except TypeError as error:
        raise ValueError(f"statistic has a value that is not hashable ({error})") from None
    position = positions(distinct)
    return distinct, np.array([position[value] for value in values], dtype=np.intp)
