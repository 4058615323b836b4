"""Reading the arguments of a continuous problem."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arithmetic.numbers import floats
from ..estimators import has_estimates, read_estimates
from ..experiment import Experiment, read_experiment
from ..labels import Labels, Positions, is_pandas, optional_labels, plain, quote, read_labels
from ..reading.cells import read_number
from ..rule import Rule
from .components import Tabulated, UserFunction, call_likelihood
from .experiment import ContinuousExperiment, likelihood_of
from .likelihood import Likelihood
from .losses import ContinuousLoss, ErrorLoss, LinearPayoff
from .sets import MAX_DIMENSIONS, Interval, Polytope
from .spaces import Box, Hull, Listed, Space
from .user_loss import UserLoss


def is_continuum(given: Any) -> bool:
    """Whether it is an interval, a tuple of intervals or a polytope."""
    sides = given if isinstance(given, tuple | list) else [given]
    is_box = len(sides) > 0 and all(isinstance(side, Interval) for side in sides)
    return is_box or isinstance(given, Polytope)


def read_space(given: Any, name: str, *, are_numbers: bool = True) -> Space:
    """An interval, a tuple of intervals or a polytope as such, and anything else as a list."""
    if not is_continuum(given):
        labels = read_labels(given, name)
        return Listed.of_numbers(labels, name) if are_numbers else Listed.of_labels(labels)
    space: Space
    if not isinstance(given, Polytope):
        space = Box([given] if isinstance(given, Interval) else given)
    elif name == "actions":
        raise ValueError("actions is a Polytope; expected an Interval for each coordinate")
    elif len(set(given.corners)) == 1:
        raise ValueError(f"{name} is {given}, a single state; give it in a list")
    else:
        space = Hull(given)
    if space.dimensions > MAX_DIMENSIONS:
        raise ValueError(
            f"{name} has {space.dimensions} coordinates, past the limit of {MAX_DIMENSIONS}"
        )
    return space


def agreed_states(loss: Any, likelihood: Any, states: Any) -> Space:
    """The states, on which all the arguments that name any must agree."""
    found = {} if states is None else {"states": read_space(states, "states")}
    if isinstance(loss, ContinuousLoss):
        found["loss"] = loss.states
    if isinstance(likelihood, ContinuousExperiment):
        found["likelihood"] = likelihood_of(likelihood).states
    elif isinstance(likelihood, Experiment):
        found["likelihood"] = Listed.of_numbers(likelihood.states, "states")
    if not found:
        raise ValueError(
            "states is missing; with functions of your own, pass states=Interval(low, high)"
        )
    (first, domain), *rest = found.items()
    for name, other in rest:
        if not domain.matches(other):
            raise ValueError(
                f"{first} has the states {domain}, but {name} has {other}; give them the same"
            )
    return domain


def read_loss(loss: Any, states: Space, actions: Any) -> ContinuousLoss:
    """A library loss or a function, with any actions given beside it."""
    if callable(loss):
        return read_user_loss(loss, states, actions)
    if not isinstance(loss, ContinuousLoss):
        raise ValueError(
            f"loss is a {type(loss).__name__}; expected a function of state and action, or a loss "
            "on an Interval, such as fdt.losses.squared(Interval(0, 1))"
        )
    if actions is None:
        return loss
    if not isinstance(loss, ErrorLoss):
        raise ValueError("actions is given, but this loss has its own")
    return replace(loss, actions=read_space(actions, "actions"))


def read_user_loss(function: Any, states: Space, actions: Any) -> UserLoss:
    """A function of state and action. The actions are the states unless they are given."""
    space = states if actions is None else read_space(actions, "actions", are_numbers=False)
    if space.is_finite:
        space = Listed.of_labels(space.public)
    if space.dimensions > 1:
        raise ValueError("for a function of your own, actions must be one Interval or a list")
    return UserLoss(states, space, function)


def read_payoffs(payoffs: Any, states: Space, actions: Any) -> LinearPayoff:
    """An entry for each action: a constant, or the interval of the coordinate that it pays."""
    entries = list(payoffs) if isinstance(payoffs, Iterable) else [payoffs]
    if isinstance(payoffs, Polytope):
        entries = list(map(Interval, *Hull(payoffs).ends))
    is_side = np.array([isinstance(entry, Interval) for entry in entries], dtype=bool)
    sides = Box(entry for entry in entries if isinstance(entry, Interval))
    is_fit = not sides or np.array_equal(sides.ends, states.ends)
    if states.is_finite or not entries or not is_fit:
        raise ValueError(
            f"payoffs is {quote(payoffs)}; expected a function, or an entry for each action, of "
            f"which the intervals are those of the states in order: {states}"
        )
    labels = optional_labels(actions, "actions") or Positions(range(len(entries)))
    if len(labels) != len(entries):
        raise ValueError(
            f"payoffs has {len(entries)} entries; expected {len(labels)}, one for each action"
        )
    constants = [
        0 if side else read_number(v, "a payoff", np.zeros(0)) for v, side in zip(entries, is_side)
    ]
    slopes = (
        np.eye(len(entries))[:, is_side] if sides else np.zeros((len(entries), states.dimensions))
    )
    return LinearPayoff(states, Listed.of_labels(labels), slopes, floats(constants))


def read_likelihood(likelihood: Any, states: Space, observations: Any) -> Likelihood:
    """A library family, a function, or a table if the states are a list."""
    labels = optional_labels(observations, "observations")
    if isinstance(likelihood, ContinuousExperiment):
        if labels not in (None, likelihood.observations):
            raise ValueError("observations is given, but this likelihood has its own")
        return likelihood_of(likelihood)
    if not states.is_finite:
        if not callable(likelihood):
            raise ValueError(
                f"likelihood is a {type(likelihood).__name__}; expected a function of the state, "
                "or a family on an Interval, such as fdt.families.binomial(10, Interval(0, 1))"
            )
        count = call_likelihood(likelihood, states.grid(7)).shape[1]
        own = UserFunction(labels or tuple(range(count)), likelihood, states)
        return Likelihood((own,), states)
    points = states.whole.points
    table = call_likelihood(likelihood, points) if callable(likelihood) else likelihood
    finite = read_experiment(table, states.public, labels, exact=False)
    return Likelihood((Tabulated(finite.observations, finite, points),), states)


def with_its_actions(spec: Any) -> tuple[Any, Labels]:
    """A rule whose actions are numbers, and those numbers."""
    if isinstance(spec, Rule):
        return spec, spec.action_labels
    if has_estimates(spec):
        choices = read_estimates(spec).values()
        return spec, _actions_in(choice for choice in choices if choice is not None)
    if is_pandas(spec, "DataFrame"):
        return spec, read_labels(spec.columns, "the rule's actions")
    if not isinstance(spec, Iterable):
        raise ValueError(
            f"rule is {quote(spec)}; expected a Rule, a sequence, a mapping or a function"
        )
    spec = (
        spec if isinstance(spec, Mapping) or is_pandas(spec, "Series") else list(map(plain, spec))
    )
    return spec, _actions_in(spec.values() if isinstance(spec, Mapping) else spec)


def _actions_in(entries: Iterable[Any]) -> Labels:
    actions = (a for entry in entries for a in (entry if isinstance(entry, Mapping) else [entry]))
    return read_labels(list(dict.fromkeys(map(plain, actions))), "the rule's actions")
