"""The ways to write a policy: as a function, as boundaries, as a frame, or as another policy."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ..arithmetic.numbers import Array, floats, full, is_exact, keep_positive, like
from ..exporting import tuple_parts
from ..labels import is_pandas, listing, plain, quote
from ..problem import Problem
from ..reading.cells import read_count, read_number
from ..reading.frames import as_pandas
from ..reading.matching import locate, order
from ..reading.tables import read_vector
from ..report import counted
from .policy import Policy
from .stages import DRAWS, Stages, simplest, total_names

_Chooser: TypeAlias = Callable[[int, Array], Array]
"""From a stage and counts `[node, observation]` to the moves at those nodes."""


def read_policy(spec: Any, stages: Stages, problem: Problem) -> Policy:
    """Any form of policy, on these stages. It is asked only at the nodes that it can reach."""
    if isinstance(getattr(spec, "policy", None), Policy):
        raise ValueError(f"policy is a {type(spec).__name__}; pass its .policy")
    if isinstance(spec, Policy):
        if spec._stages is stages or _is_alike(spec._stages, stages):
            return spec
        choose = _from_policy(spec, stages, problem.loss)
    elif is_pandas(spec, "DataFrame") and {"draws", "stop", "action"} <= set(spec.columns):
        choose = _from_frame(spec, stages, problem.loss)
    elif isinstance(spec, Mapping) or is_pandas(as_pandas(spec), "DataFrame"):
        choose = _from_boundaries(spec, stages)
    elif callable(spec):
        choose = _from_function(spec, stages, problem.loss)
    else:
        raise ValueError(
            f"policy is {quote(spec)}; expected a Policy, a function of the counts, or boundaries "
            "such as {10: (2, 8), 20: (9, 10)}"
        )
    return _walk(choose, stages, problem)


def _is_alike(theirs: Stages, ours: Stages) -> bool:
    """Whether a policy's moves mean the same here, and are allowed at every node."""
    same = all(
        getattr(theirs, name) == getattr(ours, name)
        for name in ("lattice", "actions", "experiments", "observations", "looks")
    )
    if not same or theirs.likelihood is None or ours.likelihood is None:
        return False
    digits, others = ours.likelihood.mantissas, theirs.likelihood.mantissas
    return digits.dtype == others.dtype and np.array_equal(digits > 0, others > 0)


def _walk(choose: _Chooser, stages: Stages, problem: Problem) -> Policy:
    moves: list[Array] = []
    decided: list[Array] = []
    places = np.zeros(1, dtype=np.intp)
    for stage in range(stages.horizon + 1):
        allowed = stages.allowed(stage)
        own = simplest(allowed & (allowed.cumsum(axis=1) == 1))
        decided.append(np.bincount(places, minlength=len(allowed)) > 0)
        if len(places):
            counts = stages.lattice.nodes(stage)[places]
            given = choose(stage, counts)
            used = stages.used(given)
            _require_allowed(stages, stage, counts, used & ~allowed[places])
            if given.ndim == 2:
                own = stages.chances(own, problem.loss)
            own[places] = given
            if stage < stages.horizon:
                places = stages.next_places(stage, places, used)
        moves.append(own)
    return Policy(stages, tuple(moves), problem, _decided=tuple(decided))


def _require_allowed(stages: Stages, stage: int, counts: Array, barred: Array) -> None:
    for node, option in np.argwhere(barred)[:1]:
        if option < len(stages.actions):
            reason = f"it may stop only after {listing(sorted(stages.looks))} draws"
        elif stage == stages.horizon:
            reason = f"it must stop at the horizon of {counted(stage, 'draw')}"
        else:
            reason = "that experiment has been made, and repeat is False"
        raise ValueError(
            f"at {quote(stages.as_seen(counts[node].tolist()))} the policy says to "
            f"{stages.in_words(option)}, but {reason}"
        )


def _from_function(function: Callable[[Any], Any], stages: Stages, model: Array) -> _Chooser:
    def choose(stage: int, counts: Array) -> Array:
        if stages.experiments == DRAWS and stage not in stages.looks:
            return np.full(len(counts), len(stages.actions))
        answers = [function(stages.as_seen(row)) for row in counts.tolist()]
        return _as_moves(answers, stages, model)

    return choose


def _as_moves(answers: list[Any], stages: Stages, model: Array) -> Array:
    """The moves for an option, or for `{option: probability}`, at each node."""
    options = stages.options
    name = "the policy"
    noun = "action" if stages.experiments == DRAWS else "option"
    is_mix = [isinstance(answer, Mapping) for answer in answers]
    if not any(is_mix):
        return locate(answers, options, name, noun)
    matrix = full((len(answers), len(options)), 0, model)
    for row, answer, mixes in zip(matrix, answers, is_mix):
        mix = answer if mixes else {plain(answer): 1}
        table = read_vector(list(mix.values()), name, noun, tuple(mix))
        row[locate(mix, options, name, noun)] = table.probabilities(is_exact(model))
    return simplest(matrix)


def _from_frame(frame: Any, stages: Stages, model: Array) -> _Chooser:
    """The inverse of `Policy.to_frame`."""
    names, values = _levels(list(frame.index.names), stages)
    nodes = map(tuple, frame.index.to_frame()[names].to_numpy().tolist())
    experiments = frame.get("experiment", [None] * len(frame))
    options = [a if stop else e for stop, a, e in zip(frame["stop"], frame["action"], experiments)]
    chances = frame.get("probability", [1] * len(frame))
    mixes: dict[Any, dict[Any, Any]] = {}
    for draws, node, option, chance in zip(frame["draws"], nodes, options, chances):
        mixes.setdefault((draws, node), {})[option] = chance

    def answer(stage: int, counts: Array) -> Any:
        mix = mixes.get((stage, tuple((counts @ values).tolist())))
        if mix is None:
            raise ValueError(
                f"the policy has no row for {quote(stages.as_seen(counts.tolist()))}, which this "
                "problem can reach"
            )
        return next(iter(mix)) if list(mix.values()) == [1] else mix

    def choose(stage: int, counts: Array) -> Array:
        return _as_moves([answer(stage, row) for row in counts], stages, model)

    return choose


def _levels(given: list[Any], stages: Stages) -> tuple[list[str], Array]:
    """The levels of a policy's frame, and `[observation, level]`: what a draw adds to each."""
    if set(given) == set(stages.count_names):
        return stages.count_names, np.eye(len(given), dtype=int)
    if given == total_names(1):
        return given, _values_of_observations(stages)[:, None]
    parts = tuple_parts(stages.observations[0]) or []
    if stages.experiments == DRAWS and given == total_names(len(parts)):
        return given, np.array(parts).T
    raise ValueError(
        f"the policy's index has the levels {listing(given)}; expected "
        f"{listing(stages.count_names)}, as Policy.to_frame gives them"
    )


def _from_policy(policy: Policy, stages: Stages, model: Array) -> _Chooser:
    theirs = policy._stages
    options = locate(theirs.options, stages.options, "the policy", "action or experiment")
    # A column of counts for each of their observations, in their order.
    columns = []
    for name, labels in zip(theirs.experiments, theirs.observations):
        (own,) = locate([name], stages.experiments, "the policy", "experiment")
        places = order(stages.observations[own], labels, "the problem", "observation")
        columns.append(np.arange(len(stages.owners))[stages.columns[own]][places])

    def choose(stage: int, counts: Array) -> Array:
        places = theirs.lattice.place(stage, counts[:, np.concatenate(columns)])
        if policy._decided is not None and not policy._decided[stage][places].all():
            raise ValueError(
                f"after {counted(stage, 'draw')}, this problem can reach counts for which the "
                "policy was never asked; pass the function or the boundaries that made it"
            )
        moves = policy._moves[stage][places]
        if moves.ndim == 1:
            return np.asarray(options[moves])
        matrix = full((len(counts), len(stages.options)), 0, model)
        matrix[:, options] = keep_positive(like(moves, model), moves > 0)
        return simplest(matrix / matrix.sum(axis=1, keepdims=True))

    return choose


def _from_boundaries(spec: Any, stages: Stages) -> _Chooser:
    values = _values_of_observations(stages)
    actions, rows = _boundary_rows(spec, stages)
    boundaries = {}
    for draws, pair in rows.items():
        draws = read_count(draws, "a number of draws in the boundaries")
        bounds = list(pair) if np.iterable(pair) and not isinstance(pair, str) else []
        if len(bounds) != 2:
            raise ValueError(f"boundaries at {draws} is {quote(pair)}; expected (low, high)")
        low = _read_bound(bounds[0], draws, missing=-np.inf)
        high = _read_bound(bounds[1], draws, missing=np.inf)
        if low >= high:
            raise ValueError(f"boundaries at {draws} is {quote(pair)}; low must be below high")
        boundaries[draws] = low, high

    def choose(stage: int, counts: Array) -> Array:
        low, high = boundaries.get(stage, (-np.inf, np.inf))
        totals = counts @ values
        return np.select([totals <= low, totals >= high], actions, len(stages.actions))

    return choose


def _values_of_observations(stages: Stages) -> Array:
    """What each observation adds to the count on which boundaries are drawn."""
    labels = stages.observations[0]
    if stages.experiments == DRAWS and all(isinstance(x, int) for x in labels):
        return floats(labels)
    if stages.experiments == DRAWS and len(labels) == 2:
        return np.array([0.0, 1.0])
    raise ValueError(
        "boundaries need one experiment, with two observations or with whole numbers as its "
        "observations; write the policy as a function of the counts"
    )


def _boundary_rows(spec: Any, stages: Stages) -> tuple[list[int], Mapping[Any, Any]]:
    """The positions of the low and the high action, and a pair of bounds for each look."""
    names: list[Any] = []
    if not isinstance(spec, Mapping):
        frame = as_pandas(spec)
        if {"accept", "reject"} <= set(frame.columns):
            frame = frame[["accept", "reject"]]
        names = [name for name in frame.columns if name in stages.actions]
        spec = dict(zip(frame.index, frame.astype(object).where(frame.notna(), None).to_numpy()))
    if len(names) == 2:
        return [stages.actions.index(name) for name in names], spec
    if len(stages.actions) != 2:
        raise ValueError(
            f"boundaries choose between two actions, but there are {len(stages.actions)}; give a "
            "DataFrame whose two columns are named after the low and the high action"
        )
    if set(stages.actions) == {"accept", "reject"}:
        return [stages.actions.index("accept"), stages.actions.index("reject")], spec
    return [0, 1], spec


def _read_bound(bound: Any, draws: int, missing: float) -> float:
    if bound is None or bound != bound or bound == missing:
        return missing
    return float(read_number(bound, f"a boundary at {draws}", np.zeros(0)))
