"""`finitedt solve`: a problem's answers, for a reader or for a program."""

import contextlib
import json
import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import click
import numpy as np

from .. import examples
from ..geometry import Frontier, frontier
from ..model.files import read_file
from ..model.numbers import Array
from ..model.problem import Problem
from ..model.rationals import rationals
from ..model.report import Grid, Part, as_text, by_state, counted, show
from ..optimal.bayes import Bayes, bayes
from ..optimal.minimax import Minimax, minimax

_SHOWN_VERTICES = 30
"""A larger frontier is left out."""

_SHOWN_ROWS = 60

_MAX_FRONTIER_ENTRIES = 20_000


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--example", type=click.Choice(list(examples.ALL)), help="Solve a classic problem.")
@click.option("--regret", is_flag=True, help="Subtract each state's least loss first.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Save a picture.")
def solve(
    file: Path | None, example: str | None, regret: bool, as_json: bool, plot: Path | None
) -> None:
    """Solve the problem in a TOML FILE: minimax, Bayes if it has a prior, and the frontier."""
    if (file is None) == (example is None):
        raise click.UsageError("give either a problem FILE or --example NAME")
    problem, prior = read_file(file) if file else (examples.ALL[str(example)](), None)
    results = _Results.of(problem.regret() if regret else problem, prior, regret)
    click.echo(json.dumps(_plain(results.record())) if as_json else results.text())
    if plot:
        from ..plot import save_overview

        save_overview(results.problem, plot, prior)


@dataclass(frozen=True)
class _Results:
    problem: Problem
    regret: bool
    minimax: Minimax | None
    bayes: Bayes | None
    frontier: Frontier | None

    @classmethod
    def of(cls, problem: Problem, prior: Array | None, regret: bool) -> "_Results":
        small = None
        if (
            problem.is_bounded
            and problem.loss.size * len(problem.observations) <= _MAX_FRONTIER_ENTRIES
        ):
            with contextlib.suppress(ValueError):
                small = frontier(problem, max_vertices=_SHOWN_VERTICES)
        best = None if prior is None else bayes(problem, prior)
        is_hopeless = best is not None and len(problem.ruinous_observations())
        return cls(problem, regret, None if is_hopeless else minimax(problem), best, small)

    def text(self) -> str:
        sections = [self.problem.summary(), self._minimax_section()]
        if best := self.bayes:
            ties = f"; {counted(best.face.count, 'deterministic rule')} tie" * (best.face.count > 1)
            columns = {"risk": best.risk, "prior": best.prior}
            sections.append([
                f"Bayes {'regret' if self.regret else 'risk'} {_in_full(best.value)}{ties}",
                best.rule.grid(_SHOWN_ROWS),
                by_state(self.problem.states, columns, _SHOWN_ROWS),
            ])  # fmt: skip
        return "\n\n".join(map(as_text, [*sections, self._frontier_section()]))

    def _minimax_section(self) -> list[Part]:
        if (worst := self.minimax) is None:
            return ["The minimax rule is left out: every rule's worst risk is infinite."]
        columns = {"risk": worst.risk, "least favourable prior": worst.prior}
        return [
            f"Minimax {'regret' if self.regret else 'value'} {_in_full(worst.value)}",
            worst.rule.grid(_SHOWN_ROWS),
            by_state(self.problem.states, columns, _SHOWN_ROWS),
        ]

    def _frontier_section(self) -> list[Part]:
        if self.frontier is None:
            reason = "it is large" if self.problem.is_bounded else "some losses are infinite"
            return [f"The admissible frontier is left out: {reason}."]
        rules, risks = list(self.frontier.vertex_rules), self.frontier.vertices
        count = counted(len(rules), "vertex", "vertices")
        title = f"Admissible frontier, {count}: the risk in each state"
        return [title, Grid(rules, self.problem.states, risks, "rule", _SHOWN_VERTICES)]

    def record(self) -> dict[str, Any]:
        problem, worst, best, small = self.problem, self.minimax, self.bayes, self.frontier
        labels = {name: getattr(problem, name) for name in ("states", "actions", "observations")}
        return {
            **labels,
            "exact": problem.exact,
            "regret": self.regret,
            "minimax": worst and {
                "value": worst.value, "lower": worst.lower, "rule": worst.rule.matrix,
                "risk": worst.risk, "prior": worst.prior, "witness": worst.witness,
            },
            "bayes": best and {
                "value": best.value, "rule": best.rule.matrix, "actions": best.rule.actions,
                "risk": best.risk, "prior": best.prior, "tied_actions": best.face.tied_actions,
            },
            "frontier": small and {
                "vertices": small.vertices, "rules": [rule.actions for rule in small.vertex_rules],
            },
        }  # fmt: skip


def _in_full(value: Any) -> str:
    text = show(value)
    return f"{text} ({show(float(value))})" if "/" in text else text


def _plain(value: Any) -> Any:
    """JSON's types, with fractions and infinity as strings."""
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, np.ndarray | list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, Fraction):
        # Unlike Python's, flint's printing has no limit on digits.
        return str(rationals(value).item())
    is_json = (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and math.isfinite(value))
    )
    return value if is_json else str(value)
