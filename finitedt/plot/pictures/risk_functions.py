"""Risk against the state."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...model.arithmetic.numbers import floats
from ...model.continuous.problem import ContinuousProblem
from ...model.labels import Labels, is_pandas, plain
from ...model.problem import Problem, require_problem
from ...model.rule import Rule
from ...questions.bayes import bayes
from ...results.solution import Solution
from ...typing import RuleLike, RulesLike
from ..drawing import shapes
from ..drawing.labels import criterion, names, quantity, text
from ..drawing.legends import legend
from ..drawing.maps import draw_over_states, has_map
from ..drawing.numbering import MAX_NAME, short_names, write_note
from ..drawing.style import COLOURS, MAX_MARKED, panels, series
from ..drawing.ticks import is_grid, state_axis
from .continuous import draw_risks

_MAX_NAMED = 12


def risk_functions(
    problem: Problem | ContinuousProblem | Solution,
    rules: RuleLike | RulesLike | Solution | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Risk against the state, a line for each rule. A triangle at the top is an infinite risk.

    Parameters
    ----------
    problem : Problem or ContinuousProblem, or a result for one
        With two continuous parameters, or many states that are pairs, one rule's risk is a map.
    rules : rule, sequence of rules, or mapping from names to rules, optional
        The default is every deterministic rule if they are few, and otherwise the minimax rule and
        the Bayes rule for the uniform prior. For a continuous problem it is the minimax rule. A
        result of `bayes`, `restricted_bayes` or `minimax` may stand for its rule. On a continuum,
        its cap and the atoms of its least favourable prior are drawn too.
    ax : matplotlib Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib Axes
    """
    if isinstance(problem, Solution):
        return risk_functions(problem.problem, problem if rules is None else rules, ax=ax)
    if isinstance(problem, ContinuousProblem):
        return draw_risks(problem, rules, ax)
    require_problem(problem, "risk_functions")
    words = problem.wording
    named, notes = _named(problem, rules)
    curves = [(label, words.signed(floats(problem.risk(rule)))) for label, rule in named]
    if len(curves) == 1 and has_map(problem.states) and np.isfinite(curves[0][1]).all():
        return draw_over_states(ax, problem.states, curves[0][1], quantity(words))
    ax = panels() if ax is None else ax
    places = state_axis(ax, problem.states)
    order = np.argsort(places)
    for i, (label, risk) in enumerate(curves):
        look = _look(problem.states, i, len(curves), label)
        finite = np.where(np.isinf(risk), np.nan, risk)
        ax.plot(places[order], finite[order], linewidth=1.8, gid="risk", **look)
        if len(beyond := places[np.isinf(risk)]):
            ax.plot(
                beyond,
                np.full(len(beyond), float(not words.is_payoff)),
                words.say("^", "v"),
                color=look["color"],
                clip_on=False,
                transform=ax.get_xaxis_transform(),
                gid="infinite",
            )
    if any(np.isinf(risk).any() for _, risk in curves):
        label = words.say(f"infinite {words.risk}, at the top", "payoff of minus infinity")
        ax.plot([], [], words.say("^", "v"), color=COLOURS["muted"], label=label)
    for note in notes:
        write_note(ax, note)
    ax.set(xlabel="state", ylabel=quantity(words))
    legend(ax)
    return ax


def _look(states: Labels, index: int, count: int, label: str) -> dict[str, Any]:
    """How one of so many rules is drawn."""
    marker = "osD^v"[index % 5]
    look = series(index) | {"marker": marker, "markersize": 5, "label": text(label, MAX_NAME)}
    if count > _MAX_NAMED:
        look |= series(0) | {"alpha": 0.35, "label": None if index else f"{count:,} rules"}
    if len(states) <= MAX_MARKED:
        return look
    return look | ({"marker": ""} if is_grid(states) else {"linestyle": "none", "markersize": 2.5})


def _named(problem: Problem, rules: Any) -> tuple[list[tuple[str, Rule]], list[str]]:
    """Each rule with its name, and what any letters in the names stand for."""
    if rules is None:
        rules = _default_rules(problem)
    elif _is_one_rule(problem, rules):
        rules = [rules]
    given = list(rules.values() if isinstance(rules, Mapping) else rules)
    if not given:
        raise ValueError("rules is empty; it needs at least one rule")
    read = [problem.rule(getattr(spec, "rule", spec)) for spec in given]
    if isinstance(rules, Mapping):
        return list(zip(names(list(rules)), read)), []
    labels = [
        criterion(problem.wording, own.caption()) if isinstance(own, Solution) else f"rule {i}"
        for i, own in enumerate(given)
    ]
    plain_ones = [
        i
        for i, own in enumerate(given)
        if read[i].is_deterministic and not isinstance(own, Solution)
    ]
    spelled, notes = short_names([read[i] for i in plain_ones if len(read) <= _MAX_NAMED])
    for i, words in zip(plain_ones, spelled):
        labels[i] = words
    return list(zip(labels, read)), notes


def _is_one_rule(problem: Problem, rules: Any) -> bool:
    def is_choice(entry: Any) -> bool:
        if is_pandas(entry, "Series", "DataFrame"):
            return False
        if not isinstance(entry, Mapping):
            return plain(entry) in problem.actions
        # Where observations and actions share labels, a mapping that reads as a rule is one.
        is_rule = set(entry) == set(problem.observations) and all(map(is_choice, entry.values()))
        return all(plain(label) in problem.actions for label in entry) and not is_rule

    if isinstance(rules, Mapping):
        return set(rules) == set(problem.observations) and all(map(is_choice, rules.values()))
    if isinstance(rules, list | tuple | np.ndarray):
        return len(rules) > 0 and is_choice(rules[0])
    return (
        isinstance(rules, str)
        or is_pandas(rules, "Series", "DataFrame")
        or not isinstance(rules, Iterable)
    )


def _default_rules(problem: Problem) -> Any:
    few, _ = shapes.few_rules(problem)
    if 0 < len(few) <= _MAX_NAMED:
        return few
    return {
        criterion(problem.wording): shapes.solved_minimax(problem).rule,
        "Bayes, uniform prior": bayes(problem, "uniform").rule,
    }
