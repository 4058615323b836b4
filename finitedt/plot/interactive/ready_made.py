"""Ready-made explorers of the prior, the losses and the quality of the test."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...model.arithmetic.numbers import Array, floats
from ...model.labels import quote
from ...model.problem import Problem, require_problem
from ...model.reading.matching import locate
from ...model.report import counted, show
from ...typing import LabelsLike, PriorLike
from . import scenes
from .explorer import Explorer, explore
from .frames import Draw
from .sliders import Slider, literal

_MAX_SLIDERS = 9


def explore_prior(problem: Problem, prior: PriorLike | None = None) -> Explorer:
    """Drag the prior, from `prior` or the uniform one, and watch the Bayes rule change.

    With two states the supporting line rolls around the risk set, beside the Bayes envelope.
    With three a plane does, beside the triangle of priors. With up to nine, the Bayes rule and
    its risk function are shown. Past two states, the sliders are weights, scaled to sum to 1.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        By default the uniform one.

    Returns
    -------
    Explorer
    """
    require_problem(problem, "explore_prior")
    start, names = floats(_start(problem, prior)), [f"weight_{i}" for i in range(_MAX_SLIDERS)]
    if len(start) > _MAX_SLIDERS:
        raise ValueError(
            f"the problem has {counted(len(start), 'state')}, but there is room for "
            f"{_MAX_SLIDERS} sliders; use explore with a family of priors"
        )
    sliders: dict[str, Any] = {
        name: Slider(0, 1, weight, 0.01, literal(f"weight of {show(state)}"))
        for name, state, weight in zip(names, problem.states, start)
    }
    if len(start) == 2:
        sliders = {
            "p": Slider(0, 1, start[1], 0.01, literal(f"prior of {show(problem.states[1])}"))
        }

    def draw(axes: list[Axes], **values: float) -> None:
        weights = np.array([1 - values["p"], values["p"]] if "p" in values else [*values.values()])
        if not weights.any():
            raise ValueError("every weight is 0; a prior needs a positive one")
        weights = np.round(weights / weights.sum(), 14)
        (scenes.roll if scenes.has_risk_set(problem) else scenes.solve)(axes, problem, weights)

    still = partial(scenes.before_rolling, problem) if scenes.has_risk_set(problem) else None
    return explore(draw, background=still, panels=2, figsize=_size(problem), **sliders)


def explore_loss(
    problem: Problem, prior: PriorLike | None = None, *, cells: LabelsLike | None = None
) -> Explorer:
    """Drag losses, and watch the risk set stretch and the Bayes rule for `prior` change.

    In a problem of payoffs, the sliders hold payoffs.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        By default the uniform one.
    cells : list of `(state, action)` pairs, optional
        The losses that get sliders: by default all of up to nine, or else the largest in each of
        the first nine states.

    Returns
    -------
    Explorer
    """
    require_problem(problem, "explore_loss")
    weights, loss = floats(_start(problem, prior)), floats(problem.loss)
    problem.require_bounded("explore_loss")
    places = _cells(problem, cells)
    ranges = np.array([_loss_range(row if np.ptp(row) else loss) for row in loss])
    words = problem.wording
    sliders: dict[str, Any] = {}
    for s, a in places:
        low, high = sorted(words.signed(ranges[s, :2]))
        label = f"{show(problem.actions[a])} if {show(problem.states[s])}"
        slider = Slider(low, high, words.signed(loss[s, a]), ranges[s, 2], literal(label))
        sliders[f"{words.say('loss', 'payoff')}_{s}_{a}"] = slider
    labels: dict[str, Any] = {"states": problem.states, "actions": problem.actions}
    original = _worded_as(problem, Problem(loss, problem.experiment, **labels))

    def draw(axes: list[Axes], **values: float) -> None:
        changed = loss.copy()
        changed[tuple(np.transpose(places))] = words.signed(np.array(list(values.values())))
        scenes.solve(
            axes, Problem.of(changed, original.experiment, problem.actions, words), weights
        )

    still = _fixed_axes(original, ranges[:, :2])
    return explore(draw, background=still, panels=2, figsize=_size(problem), **sliders)


def explore_test(problem: Problem, prior: PriorLike | None = None) -> Explorer:
    """Drag the quality of the test from -1 (useless) through 0 (as given) to 1 (perfect).

    At quality -q, noise takes the observation's place with probability q. At q, the state is
    revealed with probability q. Each test is a garbling of every better one, so the risk set
    only grows.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    prior : sequence, mapping, Series or "uniform", optional
        By default the uniform one.

    Returns
    -------
    Explorer
    """
    require_problem(problem, "explore_test")
    weights, loss = floats(_start(problem, prior)), floats(problem.loss)
    likelihood = floats(problem.likelihood)

    def draw(axes: list[Axes], quality: float) -> None:
        if quality > 0:
            table = np.c_[(1 - quality) * likelihood, quality * np.eye(len(loss))]
        else:
            table = (1 + quality) * likelihood - quality * likelihood.mean(axis=0)
        scenes.solve(axes, _in_floats(problem, table), weights)

    quality = Slider(-1, 1, 0, 0.02, "useless … perfect")
    return explore(
        draw,
        background=_fixed_axes(problem, loss),
        panels=2,
        figsize=_size(problem),
        quality=quality,
    )


def _size(problem: Problem) -> tuple[float, float]:
    """The inches for two panels and the key under them."""
    return (10.0, 6.2) if len(problem.states) == 3 else (9.2, 5.2)


def _fixed_axes(problem: Problem, reach: Array) -> Draw | None:
    return partial(scenes.before_solving, problem, reach) if scenes.has_risk_set(problem) else None


def _loss_range(loss: Array) -> tuple[float, float, float]:
    """Round ends and a round step, with room above the losses, and below them unless that is 0."""
    span = np.ptp(loss) or abs(loss).max() or 1.0
    step = 10.0 ** np.floor(np.log10(span / 10)) / 2
    low = max(loss.min() - span / 4, 0 if loss.min() >= 0 else -np.inf)
    return min(np.floor(low / step) * step, loss.min()), loss.max() + span / 2, step


def _start(problem: Problem, prior: Any) -> Array:
    return problem.prior("uniform" if prior is None else prior)


def _cells(problem: Problem, cells: Any) -> list[tuple[int, int]]:
    if cells is None and problem.loss.size <= _MAX_SLIDERS:
        return [(s, a) for s, a in np.ndindex(problem.loss.shape)]
    if cells is None:
        return list(enumerate(problem.loss[:_MAX_SLIDERS].argmax(axis=1).tolist()))
    pairs = list(cells) if np.iterable(cells) else []
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ValueError(f"cells is {quote(cells)}; expected a list of (state, action) pairs")
    states, actions = zip(*pairs)
    rows = locate(states, problem.states, "cells", "state").tolist()
    columns = locate(actions, problem.actions, "cells", "action").tolist()
    return list(dict.fromkeys(zip(rows, columns)))


def _in_floats(problem: Problem, likelihood: Array) -> Problem:
    """A float problem with the same labels. Any further observations reveal the states."""
    revealed = [_Revealed(state) for state in problem.states]
    observations = [*problem.observations, *revealed][: likelihood.shape[1]]
    labels: dict[str, Any] = {"states": problem.states, "actions": problem.actions}
    rounded = Problem(floats(problem.loss), likelihood, observations=observations, **labels)
    return _worded_as(problem, rounded)


def _worded_as(model: Problem, problem: Problem) -> Problem:
    return Problem.of(problem.loss, problem.experiment, problem.actions, model.wording)


class _Revealed:
    """An observation that names the state, and equals none of the problem's own."""

    def __init__(self, state: Any) -> None:
        self.state = state

    def __str__(self) -> str:
        return f"told {show(self.state)}"
