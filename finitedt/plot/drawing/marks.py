"""The rules and priors that a picture of the risk set points out. Nothing here draws."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ...model.arithmetic.numbers import Array, floats, tolerance
from ...model.labels import quote
from ...model.problem import Problem
from ...model.report import Wording
from ...model.sequential.problem import SequentialProblem
from ...questions.bayes import bayes
from ...results.face import Face
from ...results.minimax import Minimax
from .labels import criterion, number, numbers, rule_name, text
from .shapes import around, is_intricate, solved_minimax

Drawn: TypeAlias = Problem | SequentialProblem


@dataclass(frozen=True)
class Mark:
    """Risk vectors `[point, drawn state]` that stand for one of the ideas in `COLOURS`."""

    idea: str
    points: Array
    label: str
    corner: Array | None = None
    """The top of a quadrant to shade: the points that are nowhere above it."""
    prior: Array | None = None
    """The normal of a supporting line through the points."""
    region_label: str = ""
    """The name of the quadrant or the line."""
    is_payoff: bool = False
    """Whether the points are payoffs, so that the quadrant lies above its corner."""
    bayes_for: Array | None = None
    """A prior on all the states for which the marked rule is Bayes, if one is known."""

    @property
    def linestyle(self) -> str:
        """That of the quadrant's edges, which tells two quadrants apart in greyscale."""
        return "--" if self.idea == "rule" else "-"

    def signed(self, words: Wording) -> "Mark":
        """The same mark, from risks to the numbers that are drawn."""
        corner = None if self.corner is None else words.signed(self.corner)
        points = words.signed(self.points)
        return replace(self, points=points, corner=corner, is_payoff=words.is_payoff)


def marks(problem: Drawn, rows: list[int], prior: Any, minimax: Any, rule: Any) -> list[Mark]:
    """A mark for each of the arguments that is given."""
    found = []
    if prior is not None:
        found.append(_bayes(problem, rows, prior))
    if best := read_minimax(problem, minimax):
        found.append(_minimax(problem.wording, rows, best))
    if rule is not None:
        found.append(_rule(problem, rows, rule))
    return [item.signed(problem.wording) for item in found]


def read_minimax(problem: Drawn, given: Any) -> Minimax | None:
    """A picture's `minimax=`: true to solve the problem, false for nothing, or a result for it."""
    if given is None or isinstance(given, bool | np.bool_):
        return solved_minimax(problem) if given else None
    if not isinstance(given, Minimax):
        raise ValueError(f"minimax is {quote(given)}; expected True or the result of minimax(...)")
    rule: Any = given.rule
    risk = floats(problem.risk(rule))
    if (
        given.states != problem.states
        or abs(risk - floats(given.risk)).max() > 1e-9 * abs(risk).max()
    ):
        raise ValueError("minimax is the result for another problem: its rule has other risks here")
    return given


def lies_on(prior: Array, rows: list[int]) -> bool:
    """Whether these states have all the weight."""
    return not np.delete(prior, rows).any()


def _bayes(problem: Drawn, rows: list[int], prior: Any) -> Mark:
    best = bayes(problem, prior)
    words = problem.wording
    label = f"{words.bayes_risk} {number(words.signed(best.value))}"
    if words.is_payoff or len(rows) > 3:
        label = f"Bayes rule, {label}"
    points = floats(best.risk[rows])[None]
    if len(rows) > 3 or not lies_on(best.prior, rows):
        return Mark("bayes", points, label)
    if isinstance(problem, SequentialProblem):
        if len(rows) == len(problem.states):
            points = around(floats(best.face.vertices)[:, rows])
    elif best.face.count > 1 and len(rows) == len(problem.states):
        points = _corners(best.face, rows, points)
    weights = best.prior[rows]
    line = f"prior {numbers(weights)}"
    return Mark("bayes", points, label, None, floats(weights), line, bayes_for=best.prior)


def _corners(face: Face, rows: list[int], point: Array) -> Array:
    if len(rows) == 3 and is_intricate(face.problem) and face.count > 10**6:
        return point
    return around(floats(face.vertices)[:, rows])


def _minimax(words: Wording, rows: list[int], best: Minimax) -> Mark:
    points = floats(best.risk[rows])[None]
    value = number(words.signed(best.value))
    kind = criterion(words)
    if float(best.risk.max() - best.value) > tolerance(best.risk) * abs(float(best.value)):
        return Mark("minimax", points, f"Γ-{kind}, value {value}", bayes_for=best.prior)
    label = f"{kind} rule" if best.prior is not None else f"deterministic {kind}"
    corner = np.full(len(rows), float(best.value))
    bound = f"worst {words.risk} {words.say('≤', '≥')} {value}"
    return Mark("minimax", points, label, corner, None, bound, bayes_for=best.prior)


def _rule(problem: Drawn, rows: list[int], spec: Any) -> Mark:
    if isinstance(problem, SequentialProblem):
        name = "the policy"
    else:
        spec = problem.rule(spec)
        name = text(rule_name(spec, "the rule"))
    risk = floats(problem.risk(spec)[rows])
    label = "would dominate it" if len(rows) == len(problem.states) else "no worse in these states"
    return Mark("rule", risk[None], name, risk, None, label)
