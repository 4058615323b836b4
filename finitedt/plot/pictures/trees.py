"""A small policy, drawn as its tree."""

from typing import Any

from matplotlib.axes import Axes

from ...geometry.names import named_tree
from ...model.labels import quote
from ...model.sequential.policy import Policy
from ...model.sequential.stages import Stages
from ...model.sequential.tree import Branch, short_name
from ..drawing.labels import name, number, text
from ..drawing.style import COLOURS, PALETTE, panels, tint

_MAX_NODES = 63
_DRAW_AGAIN = "#E4E8EB"

_Place = tuple[float, float]


def policy_tree(policy: Policy, *, ax: Axes | None = None) -> Axes:
    """What a policy does after each run of observations, from left to right.

    A square box makes an experiment, and a round one stops. Where the policy tosses a coin, the box
    lists its options with their probabilities.

    Parameters
    ----------
    policy : Policy, or a result that has one
        Its tree may have up to 63 nodes.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
    """
    policy = getattr(policy, "policy", policy)
    if not isinstance(policy, Policy):
        raise ValueError(f"policy is {quote(policy)}; expected a Policy, or a result that has one")
    tree = named_tree(policy, name, _MAX_NODES)
    if tree is None:
        raise ValueError(
            f"the policy's tree has more than {_MAX_NODES} nodes; draw it with stopping_regions, "
            "or list it with its to_frame()"
        )
    parents, heights = _layout(tree)
    boxes = [_in_box(policy._stages, node) for node in tree]
    edges = [text(node.seen, 20, 2) for node in tree]
    # The axes are in inches, with a column for each depth that holds its longest words.
    box_width = 0.085 * _widest(boxes) + 0.25
    column = box_width + 0.07 * _widest(edges) + 0.5
    row = max(0.55, 0.17 * max(words.count("\n") + 1 for words in boxes) + 0.25)
    width = column * max(node.depth for node in tree) + box_width + 0.2
    leaves = max(heights) + 1
    if ax is None:
        ax = panels(size=(max(width + 0.1, 1.6), 0.3 + row * (leaves + 0.2)))
    for node, parent, height, box, edge in zip(tree, parents, heights, boxes, edges):
        end = column * node.depth, height
        if parent is not None:
            _draw_edge(ax, edge, (end[0] - column, heights[parent]), end, box_width / 2 + 0.2)
        _draw_box(ax, policy._stages, node, box, end)
    left = -box_width / 2 - 0.1
    ax.set(xlim=(left, left + width), ylim=(leaves - 0.4, -0.7))
    ax.set_axis_off()
    return ax


def _layout(tree: list[Branch]) -> tuple[list[int | None], list[float]]:
    """Each node's parent and height. Leaves are evenly spaced, with parents amid them."""
    latest: dict[int, int] = {}
    parents = []
    for position, node in enumerate(tree):
        parents.append(latest.get(node.depth - 1))
        latest[node.depth] = position
    leaves = [position for position in range(len(tree)) if position not in parents]
    heights = [0.0] * len(tree)
    for position in reversed(range(len(tree))):
        below = [heights[child] for child, parent in enumerate(parents) if parent == position]
        heights[position] = (below[0] + below[-1]) / 2 if below else leaves.index(position)
    return parents, heights


def _widest(texts: list[str]) -> int:
    return max(len(line) for words in texts for line in words.split("\n"))


def _draw_edge(ax: Axes, words: str, start: _Place, end: _Place, stem: float) -> None:
    fork = start[0] + stem
    across = [start[0], fork, fork, end[0]]
    up = [start[1], start[1], end[1], end[1]]
    ax.plot(across, up, color=COLOURS["muted"], linewidth=1, gid="edge")
    ax.annotate(
        words,
        (fork, end[1]),
        xytext=(3, 3),
        textcoords="offset points",
        fontsize="small",
        color=COLOURS["ink"],
    )


def _in_box(stages: Stages, node: Branch) -> str:
    lines = []
    for option, chance in node.chances.items():
        words = name(short_name(stages, option))
        lines.append(text(words if chance == 1 else f"{words}: {number(chance)}", 18))
    return "\n".join(lines)


def _draw_box(ax: Axes, stages: Stages, node: Branch, words: str, place: _Place) -> None:
    likeliest = max(node.chances, key=node.chances.__getitem__)
    stops = max(node.chances) < len(stages.actions)
    box: dict[str, Any] = {
        "boxstyle": "round,pad=0.4,rounding_size=0.6" if stops else "square,pad=0.4",
        "facecolor": tint(PALETTE[likeliest % len(PALETTE)], 0.3) if stops else _DRAW_AGAIN,
        "edgecolor": COLOURS["muted"],
    }
    ax.text(*place, words, ha="center", va="center", bbox=box, gid="node")
