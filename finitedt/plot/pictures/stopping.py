"""Where a sequential policy stops."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.ticker import MaxNLocator

from ...model.arithmetic.numbers import Array, floats
from ...model.counts import possible_counts
from ...model.labels import quote
from ...model.sequential.policy import Policy
from ...questions.sequential import Sequential
from ...typing import LabelsLike
from ..drawing.labels import name, phrases, text
from ..drawing.legends import legend
from ..drawing.style import FILLS, panels
from ..drawing.ticks import label_ticks

_MAX_NAMED = 6
_MAX_DOTS = 200_000
_DRAW_AGAIN = "#CFD4D9"


def stopping_regions(
    policy: Policy | Sequential,
    *,
    posterior: bool | None = None,
    path: LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Where a sequential policy draws again, and where it stops with each action.

    Parameters
    ----------
    policy : Sequential or Policy
        A policy for the draws of one experiment, or a result that has one. Where it tosses a
        coin, its likeliest move is drawn.
    posterior : bool, optional
        Whether the height is the posterior probability of the second of two states, and not the
        count of the second of two observations. By default, if there are more observations.
    path : sequence of labels, optional
        Observations to trace.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    policy = getattr(policy, "policy", policy)
    if not isinstance(policy, Policy):
        raise ValueError(f"policy is {quote(policy)}; expected the result of sequential(...)")
    problem = policy.problem
    if problem is None or policy.options[-1] is not None:
        raise ValueError(
            "stopping_regions draws a policy for the draws of one problem; draw a choice among "
            "experiments with policy_tree, and a design with boundaries"
        )
    posterior = len(problem.observations) != 2 if posterior is None else posterior
    if len(problem.states if posterior else problem.observations) != 2:
        raise ValueError(
            "stopping_regions needs two observations to draw counts, or two states to draw the "
            f"posterior; there are {len(problem.observations)} and {len(problem.states)}"
        )
    steps = [] if path is None else policy.trace(path)
    draws, heights, choices = _decisions(policy, posterior)
    ax = panels() if ax is None else ax
    colours = _colours(ax, policy, choices)
    if posterior:
        size = np.clip(200 / (policy.horizon + 1), 1.5, 6) ** 2
        ax.scatter(draws, heights, size, colours[choices] / 255, linewidths=0, gid="regions")
        ax.set(ylabel=text(f"posterior probability of {phrases(problem.states)[1]}", 42))
    else:
        image = np.zeros((policy.horizon + 1, policy.horizon + 1, 4), dtype=np.uint8)
        image[heights, draws] = colours[choices]
        ax.imshow(image, origin="lower", aspect="auto", interpolation="none", gid="regions")
        counted = phrases(problem.observations, "observation")[1]
        ax.set(ylabel=text(f"count of {counted}", 42))
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    if steps:
        trace = floats([step.posterior[1] if posterior else step.counts[1] for step in steps])
        ax.plot(trace, ".-", color="black", linewidth=1.2, label="the sample", gid="path")
    ax.set(xlabel="draws")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax)
    return ax


def _decisions(policy: Policy, posterior: bool) -> tuple[Array, Array, Array]:
    """For each count that can occur: its draws, its height, and the action or -1 to draw again."""
    kernel, found, dots = policy.problem.experiment.kernel, [], 0
    for draws in range(policy.horizon + 1):
        counts, stops, actions = policy.stage(draws)
        possible = possible_counts(kernel, counts).any(axis=0)
        if policy._decided is not None:
            possible = possible & policy._decided[draws]
        heights = counts[:, -1]
        if posterior:
            if (dots := dots + len(counts)) > _MAX_DOTS:
                raise ValueError(f"the policy has more than {_MAX_DOTS:,} posteriors to draw")
            chances = floats(policy.posteriors(draws))
            heights, possible = chances[1], chances.any(axis=0)
        choices = np.where(stops, actions.astype(np.int32), -1)
        found.append((np.full(possible.sum(), draws), heights[possible], choices[possible]))
    stages, heights, choices = map(np.concatenate, zip(*found))
    return stages, heights, choices


def _colours(ax: Axes, policy: Policy, choices: Array) -> Array:
    """Bytes of colour for each action, then for drawing again. Adds the key to them."""
    actions, used = policy.problem.actions, np.unique(choices[choices >= 0])
    colours = to_rgba_array([_DRAW_AGAIN] * (len(actions) + 1))
    key = [(-1, "draw again")] if (choices < 0).any() else []
    if len(used) <= _MAX_NAMED:
        colours[used] = to_rgba_array(FILLS[: len(used)])
        key += [(a, text(f"stop: {name(actions[a])}")) for a in used]
    else:
        scale = ScalarMappable(Normalize(0, len(actions) - 1), colormaps["viridis"])
        colours[:-1] = scale.to_rgba(np.arange(len(actions)))
        bar = ax.figure.colorbar(scale, ax=ax, location="top", label="stop, with the action")
        label_ticks(bar.ax.xaxis, actions)
    for position, label in key:
        ax.plot([], [], "s", color=colours[position], markersize=9, label=label)
    return np.asarray((255 * colours).round(), dtype=np.uint8)
