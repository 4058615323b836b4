"""Deterministic rules and policies in one line each, for the tables and legends of vertices."""

from collections.abc import Sequence
from typing import Any

from ..model.report import show
from ..model.rule import Rule
from ..model.runs import Runs
from ..model.sequential.policy import Policy
from ..model.sequential.tree import short_name, unfold

MAX_LISTED = 8
"""Up to so many observations, a rule is always named by the list of its actions."""

_MAX_ITEMS = 40
"""A name ends in "..." after so many actions, runs or nodes."""


def rule_names(rules: Sequence[Any]) -> list[str]:
    """A line for each deterministic rule or policy of one problem, all in the same style.

    A rule is its actions in the order of the observations. With many observations it is its runs,
    as in "accept at 0 to 5; reject at 6 to 20", if that is shorter. A policy is its tree, as in
    "draw (good: sow; bad: return)".
    """
    if not rules or isinstance(rules[0], Policy):
        return [_tree(policy) for policy in rules]
    styles = [[_actions(rule) for rule in rules]]
    if len(rules[0].observations) > MAX_LISTED:
        styles.append([_runs(rule) for rule in rules])
    # A style that has to leave the end out may not tell the rules apart.
    return min(styles, key=lambda names: (len(names) - len(set(names)), sum(map(len, names))))


def _actions(rule: Rule) -> str:
    indices: Any = rule.indices
    names = [show(rule.action_labels[a]) for a in indices[: _MAX_ITEMS + 1]]
    return _joined(", ", names)


def _runs(rule: Rule) -> str:
    indices: Any = rule.indices
    runs = Runs.of(rule.observations, indices)
    names = [
        f"{show(rule.action_labels[indices[start]])} at {show(runs[i])}"
        for i, start in enumerate(runs.starts[: _MAX_ITEMS + 1])
    ]
    return _joined("; ", names)


def _joined(separator: str, names: list[str]) -> str:
    return separator.join(names if len(names) <= _MAX_ITEMS else [*names[:_MAX_ITEMS], "..."])


def _tree(policy: Policy) -> str:
    stages = policy._stages
    tree = unfold(stages, policy._moves, _MAX_ITEMS)
    if tree is None:
        return f"a tree of over {_MAX_ITEMS} nodes"
    line = ""
    depth = 0
    for node in tree:
        if node.depth > depth:
            line += f" ({node.seen}: "
        elif node.depth:
            line += ")" * (depth - node.depth) + f"; {node.seen}: "
        line += show(short_name(stages, *node.chances))
        depth = node.depth
    return line + ")" * depth
