"""All the risks that rules can have."""

from ..geometry.risk_sets import RiskSet, finite_risk_set
from ..model.problem import Problem
from ..model.sequential.problem import SequentialProblem
from ..staged.geometry import staged_risk_set


def risk_set(problem: Problem | SequentialProblem, *, max_vertices: int | None = None) -> RiskSet:
    """The sum over observations x of `conv{likelihood[:, x] * loss[:, a]}`.

    A problem in stages may have up to three states, and its rules are policies.

    Parameters
    ----------
    problem : Problem or SequentialProblem
        The loss and the likelihood.
    max_vertices : int, optional
        The most vertices to list. By default a million, or fewer with seven states or more, and
        20,000 for a problem in stages.

    Returns
    -------
    RiskSet

    Raises
    ------
    ValueError
        If a loss is infinite, or there are more than `max_vertices` vertices.

    Examples
    --------
    >>> import finitedt as fdt
    >>> test = fdt.Problem([[0, 1], [1, 0]], [["3/4", "1/4"], ["1/3", "2/3"]])
    >>> fdt.risk_set(test)
    Risk set of dimension 2, with 4 vertices (0 to 2 are admissible)
      vertex  rule at 0, 1    0    1
      0       0, 0            0    1
      1       0, 1          1/4  1/3
      2       1, 1            1    0
      3       1, 0          3/4  2/3
    """
    if isinstance(problem, SequentialProblem):
        return staged_risk_set(problem, max_vertices)
    return finite_risk_set(problem, max_vertices=max_vertices)
