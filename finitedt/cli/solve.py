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
from ..geometry.frontiers import Frontier
from ..geometry.tables import vertex_table
from ..model.arithmetic.numbers import Array
from ..model.arithmetic.rationals import rationals
from ..model.files.problem_files import read_file
from ..model.files.sheet_problems import Sheets, read_prior, read_sheets, workbook_notes
from ..model.problem import Problem
from ..model.report import Part, as_text, by_state, counted, show
from ..questions.bayes import bayes
from ..questions.frontier import frontier
from ..questions.minimax import minimax
from ..questions.value_of_information import value_of_information
from ..results.bayes import Bayes
from ..results.minimax import Minimax
from ..results.value_of_information import ValueOfInformation
from .criteria import Criteria, in_full

_SHOWN_VERTICES = 30
"""A larger frontier is left out."""

_SHOWN_ROWS = 60

_MAX_FRONTIER_ENTRIES = 20_000


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", required=False, type=_FILE)
@click.option("--example", type=click.Choice(list(examples.ALL)), help="Solve a classic problem.")
@click.option("--loss", type=_FILE, help="A spreadsheet of losses, with a row for each state.")
@click.option("--payoffs", type=_FILE, help="A spreadsheet of gains, in place of --loss.")
@click.option("--actions-in-rows", is_flag=True, help="That table has a row for each action.")
@click.option("--likelihood", type=_FILE, help="A spreadsheet of each observation's probability.")
@click.option("--posteriors", type=_FILE, help="Each state's probability after each observation.")
@click.option(
    "--prior",
    metavar="PRIOR",
    help="A spreadsheet, a list as in 0.3,0.7, uniform, or the name of a line of the table.",
)
@click.option("--ignore", metavar="NAME", multiple=True, help="Leave out this row or column.")
@click.option("--keep", metavar="NAME", multiple=True, help="This line is a state or an action.")
@click.option("--regret", is_flag=True, help="Subtract each state's least loss first.")
@click.option("--exact/--floats", default=None, help="Solve in fractions, or in floats.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Save a picture.")
def solve(
    file: Path | None,
    example: str | None,
    loss: Path | None,
    payoffs: Path | None,
    actions_in_rows: bool,
    likelihood: Path | None,
    posteriors: Path | None,
    prior: str | None,
    ignore: tuple[str, ...],
    keep: tuple[str, ...],
    regret: bool,
    exact: bool | None,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Solve the problem in a TOML FILE, or in spreadsheets (CSV, TSV or .xlsx).

    The report has the minimax rule, the Bayes rule if there is a prior, and the frontier. With no
    data it also has the best pure action by each textbook criterion. With data and a prior, it has
    the value of the data.
    """
    if sum(source is not None for source in (file, example, loss, payoffs)) != 1:
        raise click.UsageError("give one of a problem FILE, --loss, --payoffs and --example NAME")
    if likelihood and posteriors:
        raise click.UsageError("give --likelihood or --posteriors, but not both")
    if table := loss or payoffs:
        sheets = Sheets(
            table=table,
            is_payoff=loss is None,
            actions_in_rows=actions_in_rows,
            likelihood=likelihood,
            posteriors=posteriors,
            prior=prior,
            ignored=ignore,
            kept=keep,
            exact=exact,
        )
        problem, weights, notes = read_sheets(sheets)
    elif likelihood or posteriors or actions_in_rows or ignore or keep:
        raise click.UsageError(
            "--likelihood, --posteriors, --actions-in-rows, --ignore and --keep go with --loss "
            "or --payoffs"
        )
    else:
        problem, weights, notes = read_file(file, exact) if file else _example(example, exact)
        weights = weights if prior is None else read_prior(prior, problem)
        notes += workbook_notes(Path(prior)) if prior else []
    results = _Results.of(problem, weights, regret, notes)
    click.echo(json.dumps(_plain(results.record())) if as_json else results.text())
    if plot:
        from ..plot import save_overview

        save_overview(results.problem, plot, weights)


def _example(name: str | None, exact: bool | None) -> tuple[Problem, None, list[str]]:
    if exact is not None:
        raise click.UsageError("--exact and --floats go with a FILE, --loss or --payoffs")
    return examples.ALL[str(name)](), None, []


@dataclass(frozen=True)
class _Results:
    problem: Problem
    regret: bool
    minimax: Minimax | None
    bayes: Bayes | None
    frontier: Frontier | None
    criteria: Criteria | None
    information: ValueOfInformation | None
    notes: list[str]
    """How the files were read."""

    @classmethod
    def of(
        cls, problem: Problem, prior: Array | None, regret: bool, notes: list[str]
    ) -> "_Results":
        criteria = Criteria.of(problem, prior) if len(problem.observations) == 1 else None
        problem = problem.regret() if regret else problem
        information = None
        if criteria is None and prior is not None:
            information = value_of_information(problem, prior)
        small = None
        if (
            problem.is_bounded
            and problem.loss.size * len(problem.observations) <= _MAX_FRONTIER_ENTRIES
        ):
            with contextlib.suppress(ValueError):
                small = frontier(problem, max_vertices=_SHOWN_VERTICES)
        best = None if prior is None else bayes(problem, prior)
        is_hopeless = best is not None and len(problem.ruinous_observations())
        return cls(
            problem=problem,
            regret=regret,
            minimax=None if is_hopeless else minimax(problem),
            bayes=best,
            frontier=small,
            criteria=criteria,
            information=information,
            notes=notes,
        )

    def text(self) -> str:
        sections: list[list[Part]] = [[*self.notes]] if self.notes else []
        sections.append(self.problem.summary())
        if self.criteria:
            sections.append(self.criteria.summary(_SHOWN_ROWS))
        sections.append(self._minimax_section())
        if self.bayes:
            sections.append(self._bayes_section(self.bayes))
        if self.information:
            sections.append(self._information_section(self.information))
        return "\n\n".join(map(as_text, [*sections, self._frontier_section()]))

    def _bayes_section(self, best: Bayes) -> list[Part]:
        words = self.problem.wording
        ties = f"; {counted(best.face.count, 'deterministic rule')} tie" * (best.face.count > 1)
        columns = {**words.column(best.risk), "prior": best.prior}
        title = words.bayes_risk.capitalize()
        return [
            f"{title} {in_full(words.signed(best.value))}{ties}",
            best.rule.grid(_SHOWN_ROWS),
            by_state(self.problem.states, columns, _SHOWN_ROWS),
        ]

    def _information_section(self, worth: ValueOfInformation) -> list[Part]:
        words = self.problem.wording
        without = in_full(words.signed(worth.risk_without_data))
        return [
            "The value of information",
            f"  Without data: {show(worth.action)}, {words.bayes_risk} {without}",
            f"  EVSI {in_full(worth.evsi)}: what the data are worth, before any cost",
            f"  EVPI {in_full(worth.evpi)}: what knowing the state would be worth",
        ]

    def _minimax_section(self) -> list[Part]:
        if (worst := self.minimax) is None:
            return ["The minimax rule is left out: every rule's worst risk is infinite."]
        words = self.problem.wording
        columns = {**words.column(worst.risk), "least favourable prior": worst.prior}
        title = words.minimax_value.capitalize()
        mixed = ", by a random choice" * (self.criteria is not None and worst.rule.indices is None)
        return [
            f"{title} {in_full(words.signed(worst.value))}{mixed}",
            worst.rule.grid(_SHOWN_ROWS),
            by_state(self.problem.states, columns, _SHOWN_ROWS),
        ]

    def _frontier_section(self) -> list[Part]:
        if self.frontier is None:
            reason = "it is large" if self.problem.is_bounded else "some losses are infinite"
            return [f"The admissible frontier is left out: {reason}."]
        words = self.problem.wording
        vertices = self.frontier.vertices
        count = counted(len(vertices), "vertex", "vertices")
        title = f"Admissible frontier, {count}: the {words.risk} in each state"
        table = vertex_table(self.problem, vertices, self.frontier.vertex_rules, _SHOWN_VERTICES)
        return [title, *table]

    def record(self) -> dict[str, Any]:
        problem, worst, best, small = self.problem, self.minimax, self.bayes, self.frontier
        labels = {name: getattr(problem, name) for name in ("states", "actions", "observations")}
        worth = self.information
        possible = problem.experiment.kernel.possible
        return {
            **labels,
            "exact": problem.exact,
            "regret": self.regret,
            "payoffs": problem.wording.is_payoff,
            "impossible": [problem.observations[x] for x in np.flatnonzero(~possible)],
            "criteria": self.criteria and self.criteria.record(),
            "minimax": worst
            and {
                "value": worst.value,
                "lower": worst.lower,
                "rule": worst.rule.matrix,
                "risk": worst.risk,
                "prior": worst.prior,
                "witness": worst.witness,
            },
            "bayes": best
            and {
                "value": best.value,
                "rule": best.rule.matrix,
                "actions": best.rule.actions,
                "risk": best.risk,
                "prior": best.prior,
                "tied_actions": best.face.tied_actions,
            },
            "information": worth
            and {
                "action_without_data": worth.action,
                "risk_without_data": worth.risk_without_data,
                "evsi": worth.evsi,
                "evpi": worth.evpi,
            },
            "notes": self.notes,
            "frontier": small
            and {
                "vertices": small.vertices,
                "rules": [rule.actions for rule in small.vertex_rules],
            },
        }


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
