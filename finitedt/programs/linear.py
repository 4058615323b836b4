"""A plain linear program, as the game in which no rule has a say."""

from ..model.kernels import Dense
from ..model.numbers import Array, full, like
from .program import Program, Region


def minimize(cost: Array, matrix: Array, limits: Array) -> tuple[Array, Array]:
    """Minimise `cost @ x` with `matrix @ x <= limits` and `x >= 0`; x and the rows' duals.

    Raises `Infeasible` or `Unbounded`.
    """
    from .solve import solve

    zeros = full(len(limits), 0, limits)
    region = Region.between(zeros).cut(-matrix, cost)
    solution = solve(Program(zeros[:, None], Dense(zeros[:, None] + 1), limits, region))
    return solution.relief, like(solution.weights, limits)
