"""The risks that no rule dominates."""

from ..geometry.frontiers import Frontier, finite_frontier
from ..model.problem import Problem
from ..model.sequential.problem import SequentialProblem
from ..staged.geometry import staged_frontier


def frontier(problem: Problem | SequentialProblem, *, max_vertices: int | None = None) -> Frontier:
    """The risk vectors that minimise `prior @ risk` for some prior with no zero weight.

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
    Frontier

    Raises
    ------
    ValueError
        If a loss is infinite, or there are more than `max_vertices` vertices.

    Examples
    --------
    >>> import finitedt as fdt
    >>> test = fdt.Problem([[0, 1], [1, 0]], [["3/4", "1/4"], ["1/3", "2/3"]])
    >>> fdt.frontier(test)
    Admissible frontier with 3 vertices
      vertex  rule at 0, 1    0    1
      0       0, 0            0    1
      1       0, 1          1/4  1/3
      2       1, 1            1    0
    >>> for face in fdt.frontier(test).faces:
    ...     print(*face.prior)
    8/11 3/11
    4/13 9/13
    """
    if isinstance(problem, SequentialProblem):
        return staged_frontier(problem, max_vertices)
    return finite_frontier(problem, max_vertices=max_vertices)
