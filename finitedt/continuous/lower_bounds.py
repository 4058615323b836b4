"""Lower bounds on every rule's worst risk: the Bayes risk of a discrete prior.

No rule's worst risk is under its average risk, and none has a smaller average than the Bayes rule
(Wald, 1950, "Statistical Decision Functions"). The bound is true only if each observation's best
action is really found. docs/continuous-methods.md has the argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from ..model.arithmetic.numbers import NEAR_UNDERFLOW, ROUNDING, TIE, Array, shares
from ..model.continuous.losses import ContinuousLoss
from ..model.continuous.minima import SAMPLES, golden_section, ranks_within
from ..model.continuous.model import Model
from ..model.kernels import batches

_FIRST_ACTIONS = 65
"""Even actions that are tried under a library loss or a convex one. They only save later work."""

_DIPS = 4
"""Under a user's loss, so many of the lowest dips are settled at each observation."""

_LEAST_MARGINAL = 1e-250
"""A penalty is divided by its observation's weight, or by this if that is less."""

_ROUNDING = TIE * float(ROUNDING)
"""The relative rounding of a posterior loss."""


@dataclass(frozen=True, eq=False)
class DiscretePrior:
    """Weights on some states of a problem."""

    model: Model
    states: Array
    weights: Array

    @property
    def atoms(self) -> "DiscretePrior":
        """The states that have weight, in order."""
        kept = np.lexsort(self.states.T[::-1])
        kept = kept[self.weights[kept] > 0]
        return DiscretePrior(self.model, self.states[kept], self.weights[kept])

    def without_atoms_under(self, least: float) -> "DiscretePrior":
        """The prior with its slightest atoms shared out among the others."""
        return DiscretePrior(
            self.model, self.states, shares(self.weights * (self.weights > least))
        ).atoms

    def merged(self, radius: float) -> "DiscretePrior":
        """Atoms within so many standard errors of a heavier one join it, at their mean."""
        states, weights = self.states, self.weights
        roots = np.sqrt(self.model.likelihood.law(states))
        # States that the data cannot tell apart may still differ in their losses.
        spans = np.ptp(self.model.states.ends, axis=0)
        is_near = (abs(states[:, None] - states) <= radius * spans / 4).all(axis=2)
        is_near &= 8 * (1 - roots @ roots.T) < radius**2
        homes = np.full(len(states), -1)
        for i in np.argsort(-weights):
            if homes[i] < 0:
                homes[is_near[i] & (homes < 0)] = i
                homes[i] = i
        heads = np.unique(homes)
        members = weights * (homes == heads[:, None])
        masses = members.sum(axis=1)
        shifts = np.einsum("hs,hsc->hc", members, states - states[heads, None])
        return DiscretePrior(self.model, states[heads] + shifts / masses[:, None], masses)


@dataclass(frozen=True, eq=False)
class Penalty:
    """What priced constraints add for each action, on a grid and linearly in between."""

    actions: Array
    table: Array
    """`[observation, action]`."""
    constant: float

    def at(self, seen: Array, actions: Array) -> Array:
        """At pairs of an observation and an action."""
        i = np.searchsorted(self.actions, actions).clip(1, len(self.actions) - 1)
        share = (actions - self.actions[i - 1]) / (self.actions[i] - self.actions[i - 1])
        return np.asarray((1 - share) * self.table[seen, i - 1] + share * self.table[seen, i])


def bayes_risk(priors: list[DiscretePrior], penalty: Penalty | None = None) -> float:
    """The least Bayes risk over all actions. For an interval or a box, as in `best_estimates`.

    For a list of actions only the first prior counts, and the penalty does not. With constraints,
    the bound for a list comes from the finite solver.
    """
    model, states = priors[0].model, priors[0].states
    if not model.actions.is_finite:
        return best_estimates(priors, penalty)[1]
    weighted = priors[0].weights[:, None] * model.table(states, model.first_actions)
    return float(model.likelihood.at(states).kernel.weigh(weighted).min(axis=1).sum())


def best_estimates(
    priors: list[DiscretePrior], penalty: Penalty | None = None
) -> tuple[Array, float]:
    """The best action at each observation, and the least summed Bayes risk and penalty.

    The first prior is on the problem itself, and any others price caps in other problems.
    """
    posterior = _Posterior(priors, penalty)
    model = priors[0].model
    # While one coordinate is settled the others wait near the states. Far off, their losses would
    # swamp its digits.
    base = model.actions.ends[0]
    if len(base) > 1:
        base = model.actions.clip(model.loss.hints(priors[0].states).mean(axis=0))
    # The library's losses on a box are sums over the coordinates, so each is settled by itself.
    lines = [_Line(posterior, base, axis, ends) for axis, ends in enumerate(model.actions.ends.T)]
    estimates = np.column_stack([line.best() for line in lines])
    values = posterior.at(np.arange(len(estimates)), estimates)
    return estimates, float(values @ posterior.scale + posterior.constant)


class _Term(NamedTuple):
    """One prior's part of the posterior loss."""

    loss: ContinuousLoss
    states: Array
    chances: Array
    """`[state, observation]`: the posterior probabilities."""


def _posterior_chances(priors: list[DiscretePrior]) -> tuple[Array, list[Array]]:
    """Each observation's total weight, and the share of it that each prior's states have."""
    joints = [prior.weights[:, None] * prior.model.likelihood.law(prior.states) for prior in priors]
    marginal = np.sum([joint.sum(axis=0) for joint in joints], axis=0)
    if marginal.min() > NEAR_UNDERFLOW:
        return marginal, [joint / marginal for joint in joints]
    # The finite experiments keep the tails that floats lose.
    logs = np.vstack([prior.model.likelihood.at(prior.states).log_matrix for prior in priors])
    logs = logs + np.log(np.concatenate([prior.weights for prior in priors]))[:, None]
    is_possible = (logs > -np.inf).any(axis=0)
    chances = scipy.special.softmax(np.where(is_possible, logs, 0), axis=0) * is_possible
    return marginal, np.split(
        chances, np.cumsum([len(prior.states) for prior in priors[:-1]], dtype=int)
    )


class _Posterior:
    """The posterior expected loss and the penalty at each observation, given that it is seen."""

    def __init__(self, priors: list[DiscretePrior], penalty: Penalty | None) -> None:
        self.penalty = penalty
        self.constant = 0.0 if penalty is None else penalty.constant
        priors = [prior.atoms for prior in priors if np.any(prior.weights > 0)]
        for prior in priors:
            if prior.model.is_regret:
                self.constant -= prior.weights @ prior.model.least(prior.states)
        marginal, chances = _posterior_chances(priors)
        self.scale = np.maximum(marginal, _LEAST_MARGINAL)
        self.terms = [_Term(p.model.loss, p.states, own) for p, own in zip(priors, chances)]

    def table(self, seen: Array, actions: Array, terms: list[_Term]) -> Array:
        """`[observation, action]`: the part of the loss that comes from these terms."""
        table = np.zeros((len(seen), len(actions)))
        for loss, states, chances in terms:
            weights = chances[:, seen].T
            for part in batches(len(actions), len(states)):
                table[:, part] += weights @ loss.table(states, actions[part])
        return table

    def charge(self, seen: Array, values: Array) -> Array | float:
        """The penalty, for observations and actions that broadcast."""
        return 0 if self.penalty is None else self.penalty.at(seen, values) / self.scale[seen]

    def at(self, seen: Array, actions: Array) -> Array:
        """The loss and the penalty, at pairs of an observation and an action."""
        total = np.zeros(len(seen))
        for loss, states, chances in self.terms:
            for part in batches(len(seen), len(states)):
                losses = loss.table(states, actions[part])
                total[part] += np.einsum("sk,sk->k", chances[:, seen[part]], losses)
        return np.asarray(total + self.charge(seen, actions[:, 0]))


class _Line:
    """The posterior loss as one coordinate of the action moves, with the others at `base`."""

    def __init__(self, posterior: _Posterior, base: Array, axis: int, ends: Array) -> None:
        self.posterior = posterior
        self.base = base
        self.axis = axis
        losses = [term.loss for term in posterior.terms]
        self.is_library = all(loss.is_library for loss in losses)
        self.is_quadratic = all(loss.is_piecewise_quadratic for loss in losses)
        self.steps = [term for term in posterior.terms if term.loss.is_step]
        self.others = [term for term in posterior.terms if not term.loss.is_step]
        self.grid = self._grid(*ends)

    def _grid(self, low: float, high: float) -> Array:
        """Actions between which each loss and the penalty keep their formulas."""
        terms = self.posterior.terms
        is_plain = all(term.loss.is_library or term.loss.is_convex for term in terms)
        parts = [np.linspace(low, high, _FIRST_ACTIONS if is_plain else SAMPLES)]
        for loss, states, chances in terms:
            parts.append(loss.landmarks(states)[self.axis])
            # The states may be a speck in the range of actions. One that is nearly sure is itself
            # the best action, more nearly than rounding lets a gap show.
            hints = loss.hints(states)[:, self.axis]
            parts.append(np.linspace(hints.min(), hints.max(), _FIRST_ACTIONS))
            parts.append(hints[chances.max(axis=1) > 0.5])
        if self.posterior.penalty is not None:
            parts.append(self.posterior.penalty.actions)
        grid = np.unique(np.concatenate(parts).clip(low, high))
        if self.others:
            return grid
        # Among equals the middle of a gap comes first, since rounding cannot move it across a jump.
        return np.asarray(np.r_[(grid[1:] + grid[:-1]) / 2, grid])

    def _moved(self, values: Array) -> Array:
        return np.where(np.arange(len(self.base)) == self.axis, values[:, None], self.base)

    def best(self) -> Array:
        """The best value of the coordinate at each observation."""
        every = np.arange(len(self.posterior.scale))
        # A larger batch holds more memory, and a smaller one evaluates the losses more often.
        parts = batches(len(every), len(self.grid) // 4)
        return np.concatenate([self._best(every[part]) for part in parts])

    def _best(self, seen: Array) -> Array:
        """The best of the grid, unless a gap of it holds a better action."""
        posterior, grid = self.posterior, self.grid
        unbroken = posterior.table(seen, self._moved(grid), self.others)
        table = unbroken + posterior.charge(seen[:, None], grid)
        if self.steps:
            table += posterior.table(seen, self._moved(grid), self.steps)
        best = grid[table.argmin(axis=1) if self.is_library else _middle_of_least(table)]
        if not self.others:
            return np.asarray(best)
        rows, gaps = _convex_gaps(grid, unbroken, table) if self.is_library else _lowest_gaps(table)
        settle = _vertex if self.is_quadratic else golden_section
        found, values = settle(
            lambda trials: posterior.at(seen[rows], self._moved(trials)), grid[gaps], grid[gaps + 1]
        )
        on_grid = table.min(axis=1)
        least = on_grid.copy()
        np.minimum.at(least, rows, values)
        # At a user's jump, a gain of mere rounding is not worth leaving the middle of a level.
        margin = 0 if self.is_library else _ROUNDING * abs(on_grid)
        is_best = (values == least[rows]) & (values < (on_grid - margin)[rows])
        best[rows[is_best]] = found[is_best]
        return np.asarray(best)


def _middle_of_least(table: Array) -> Array:
    """For each row, the middle of the first run of least values, which is away from any jump."""
    least = table.min(axis=1, keepdims=True)
    is_least = table <= least + _ROUNDING * abs(least)
    first = is_least.argmax(axis=1)
    is_past = ~is_least & (np.arange(table.shape[1]) > first[:, None])
    stop = np.where(is_past.any(axis=1), is_past.argmax(axis=1), table.shape[1])
    return np.asarray((first + stop - 1) // 2)


def _convex_gaps(grid: Array, convex: Array, table: Array) -> tuple[Array, ...]:
    """The rows and gaps in which the table may dip under its least, if it has this convex part.

    A convex function dips under a chord by at most a quarter of its width times the rise in slope
    between the chords beside it. The rest is linear or constant inside a gap, and no lower there
    than at the ends.
    """
    widths = np.diff(grid)
    slopes = np.diff(convex) / widths
    # Over a gap between two points that nearly meet, the slope is mostly rounding.
    errors = _ROUNDING * (abs(convex[:, 1:]) + abs(convex[:, :-1])) / widths
    rises = abs(np.diff(slopes)) + errors[:, 1:] + errors[:, :-1]
    dips = np.full(slopes.shape, np.inf)
    dips[:, 1:-1] = (rises[:, 1:] + rises[:, :-1]) / 4
    lows = np.minimum(table[:, 1:], table[:, :-1]) - dips * widths
    return np.nonzero(lows < table.min(axis=1, keepdims=True))


def _lowest_gaps(table: Array) -> tuple[Array, ...]:
    """The rows and gaps on both sides of each row's lowest few dips."""
    padded = np.pad(table, [(0, 0), (1, 1)], constant_values=np.inf)
    rows, places = np.nonzero((table < padded[:, :-2]) & (table <= padded[:, 2:]))
    order = np.lexsort([table[rows, places], rows])
    kept = order[ranks_within(rows[order]) < _DIPS]
    gaps = np.r_[places[kept] - 1, places[kept]].clip(0, table.shape[1] - 2)
    return np.tile(rows[kept], 2), gaps


def _vertex(function: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    """The least point and value in each of many gaps, for a function that is a parabola in each.

    It is read away from the ends, where a step may jump. A straight line is least at an end, which
    the caller has tried.
    """
    middle = (low + high) / 2
    step = (high - low) / 4
    before, at, after = (function(middle + side * step) for side in (-1, 0, 1))
    bend = 2 * (before + after - 2 * at)
    steps = np.divide(before - after, bend, out=np.zeros(len(at)), where=bend > 0)
    best = (middle + steps * step).clip(low, high)
    return best, function(best)
