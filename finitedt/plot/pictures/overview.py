"""The one picture that fits a problem."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ...model.problem import Problem, require_problem
from ...questions.bayes import bayes
from ...typing import PriorLike
from ..drawing import shapes
from ..drawing.labels import criterion
from ..drawing.legends import make_elastic
from ..drawing.style import SafeLayout, row_of_axes
from .priors import bayes_envelope, prior_regions
from .risk_functions import risk_functions
from .risk_sets import risk_set
from .rules import rule


def save_overview(
    problem: Problem, path: str | PathLike[str], prior: PriorLike | None = None
) -> None:
    """Save two panels that show the minimax rule and, with a prior, the Bayes rule.

    Two states give the risk set and the Bayes envelope, and three the risk set and the triangle of
    priors. Any other number, or an infinite loss, gives risk functions and a picture of the rule.
    No display is needed.

    Parameters
    ----------
    problem : Problem
        The loss and the likelihood.
    path : str or path
        Its suffix names the format, such as .png, .pdf or .svg.
    prior : sequence, mapping, Series or "uniform", optional
        A probability for each state.
    """
    require_problem(problem, "save_overview")
    figure, path = Figure(figsize=(10, 5.6), dpi=150, layout=SafeLayout()), Path(path)
    formats, suffix = figure.canvas.get_supported_filetypes(), path.suffix[1:].lower()
    if suffix not in formats:
        raise ValueError(f"path {str(path)!r} must end in a picture format, such as .png or .pdf")
    make_elastic(figure)
    _draw_overview(row_of_axes(figure, 2), problem, prior)
    # A failure while rendering must not cost the file that is there.
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix)
    path.write_bytes(picture.getvalue())


def _draw_overview(axes: Any, problem: Problem, prior: Any) -> None:
    """The picture of `save_overview`, on two axes."""
    left, right = axes
    if problem.is_bounded and len(problem.states) == 2:
        risk_set(problem, prior=prior, minimax=True, ax=left)
        bayes_envelope(problem, prior=prior, ax=right)
    elif problem.is_bounded and len(problem.states) == 3:
        risk_set(problem, prior=prior, minimax=True, ax=left)
        prior_regions(problem, prior=prior, minimax=True, ax=right)
    else:
        rules = {}
        if prior is None or not len(problem.ruinous_observations()):
            rules[f"{criterion(problem.wording)} rule"] = shapes.solved_minimax(problem).rule
        if prior is not None:
            rules["Bayes rule"] = bayes(problem, prior).rule
        risk_functions(problem, rules, ax=left)
        name, last = rules.popitem()
        rule(last, ax=right).set_title(name, fontsize="medium")
