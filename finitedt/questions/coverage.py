"""The least chance that given intervals cover their target."""

import time

from ..inference.coverage.continuous import continuous_coverage, read_one_target
from ..inference.coverage.finite import finite_coverage, target_values
from ..inference.coverage.tables import read_intervals, read_observed
from ..model.continuous.experiment import ContinuousExperiment, likelihood_of
from ..results.coverage import Coverage
from ..results.shortest_intervals import ShortestIntervals
from ..solver.watch import read_seconds
from ..typing import StatisticLike, TableLike, TargetLike

MAX_OBSERVATIONS = 100_000
"""Two arms of 315 have about so many."""


def coverage(
    experiment: ContinuousExperiment | TableLike,
    intervals: StatisticLike | TableLike | ShortestIntervals,
    *,
    target: TargetLike | None = None,
    time_limit: float | None = None,
) -> Coverage:
    """The infimum over the states of `P(low(X) <= target(state) <= high(X) | state)`.

    Coverage jumps at every end of an interval, and is often least just beside one, where a grid
    does not look. Here it is bounded between each two neighbouring ends.

    Parameters
    ----------
    experiment : ContinuousExperiment or Experiment
        The law of the observation.
    intervals : function, mapping, table, or result of `shortest_intervals`
        For each observation, `(low, high)` or an object with `.low` and `.high`, such as SciPy's
        intervals and those of `confidence_interval`. A function gets one observation, which is a
        tuple for crossed arms. Both ends are included, and may be infinite. An end within four
        units of rounding of the edge of the target's range is taken to reach it.
    target : sequence of numbers, or function, optional
        A coefficient for each coordinate of the state, such as `(1, -1)` for a difference. By
        default the state itself. On a continuum a function of the state is searched, not proved.
    time_limit : float, optional
        On a continuum, after so many seconds the bounds so far come back, with `converged` false.
        A function that gives the intervals is still called for every observation.

    Returns
    -------
    Coverage

    Raises
    ------
    ValueError
        If an interval is missing, has a NaN or has its ends reversed, or if there are more than
        100,000 observations.

    Examples
    --------
    >>> import finitedt as fdt
    >>> from scipy import stats
    >>> trials = fdt.families.binomial(30, fdt.Interval(0, 1))
    >>> found = fdt.coverage(trials, lambda x: stats.binomtest(x, 30).proportion_ci(0.95, "wilson"))
    >>> round(found.value, 7), found.proved
    (0.8371237, True)
    """
    deadline = time.monotonic() + read_seconds(time_limit)
    experiment = read_observed(experiment, "coverage", MAX_OBSERVATIONS)
    if isinstance(experiment, ContinuousExperiment):
        likelihood = likelihood_of(experiment)
        wanted = read_one_target(target, likelihood.states.dimensions)
        ends = read_intervals(intervals, experiment.observations)
        return continuous_coverage(likelihood, wanted, ends, deadline)
    values = target_values(experiment.states, target)
    return finite_coverage(experiment, values, read_intervals(intervals, experiment.observations))
