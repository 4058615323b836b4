"""Deterministic rules and policies in one line each, for the tables and legends of vertices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..model.labels import Bin
from ..model.report import show
from ..model.rule import Rule
from ..model.runs import Runs
from ..model.sequential.policy import Policy
from ..model.sequential.tree import Branch, short_name, unfold

MAX_LISTED = 8
"""Up to so many observations, a rule is always named by the list of its actions."""

UNFINISHED = "..."

_MAX_ITEMS = 40
"""A name is left unfinished after so many actions, runs or nodes."""

Namer = Callable[[Any], str]


def in_full(label: Any) -> str:
    """As `show`, but a string is not cut short, since two may differ only at their ends."""
    return label if isinstance(label, str) and label.isprintable() else show(label)


def rule_names(
    rules: Sequence[Any], name: Namer = in_full, action_name: Namer | None = None
) -> list[str]:
    """A line for each deterministic rule or policy of one problem, all in the same style.

    A rule is its actions in the order of the observations. With many observations it is its runs,
    as in "accept at 0 to 5; reject at 6 to 20", if that is shorter. A policy is its tree, as in
    "draw (good: sow; bad: return)". `name` writes a label, and `action_name` an action.
    """
    action_name = action_name or name
    if not rules or isinstance(rules[0], Policy):
        return [_tree(policy, name, action_name) for policy in rules]
    styles = [[_actions(rule, action_name) for rule in rules]]
    if len(rules[0].observations) > MAX_LISTED:
        styles.append([_runs(rule, name, action_name) for rule in rules])
    # A style that has to leave the end out may not tell the rules apart.
    return min(styles, key=lambda names: (len(names) - len(set(names)), sum(map(len, names))))


def _actions(rule: Rule, action_name: Namer) -> str:
    indices: Any = rule.indices
    names = [action_name(rule.action_labels[a]) for a in indices[: _MAX_ITEMS + 1]]
    return _joined(", ", names)


def _runs(rule: Rule, name: Namer, action_name: Namer) -> str:
    indices: Any = rule.indices
    labels = rule.observations
    starts = Runs.of(labels, indices).starts[: _MAX_ITEMS + 2].tolist()
    names = []
    for start, end in zip(starts, [*starts[1:], len(labels)]):
        first, last = labels[start], labels[end - 1]
        if isinstance(first, Bin) and isinstance(last, Bin) and first < last:
            run = name(Bin((first[0], last[1])))
        else:
            run = name(first) if end == start + 1 else f"{name(first)} to {name(last)}"
        names.append(f"{action_name(rule.action_labels[indices[start]])} at {run}")
    return _joined("; ", names)


def _joined(separator: str, names: list[str]) -> str:
    return separator.join(names if len(names) <= _MAX_ITEMS else [*names[:_MAX_ITEMS], UNFINISHED])


def named_tree(policy: Policy, name: Namer, most: int) -> list[Branch] | None:
    """As `unfold`, with the observations written by `name`."""
    stages = policy._stages
    observations = tuple(tuple(map(name, labels)) for labels in stages.observations)
    return unfold(replace(stages, observations=observations), policy._moves, most)


def _tree(policy: Policy, name: Namer, action_name: Namer) -> str:
    stages = policy._stages
    tree = named_tree(policy, name, _MAX_ITEMS)
    if tree is None:
        return f"a tree of over {_MAX_ITEMS} nodes{UNFINISHED}"
    line = ""
    depth = 0
    for node in tree:
        if node.depth > depth:
            line += f" ({node.seen}: "
        elif node.depth:
            line += ")" * (depth - node.depth) + f"; {node.seen}: "
        (option,) = node.chances
        write = action_name if option < len(stages.actions) else name
        line += write(short_name(stages, option))
        depth = node.depth
    return line + ")" * depth
