"""A task's statement with its data."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from ..model.labels import is_pandas, listing, quote
from ..model.report import Grid, Part, Report, as_html, as_text, show
from .checking.storage import Unordered
from .definitions import Data, Exercise, handle

_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")


def say(value: object) -> str:
    """A number, a label, a rule or a list of them, as a sentence of feedback would quote it.

    Parameters
    ----------
    value : number, label, rule, list or dict
        What to put into words.

    Returns
    -------
    str

    Examples
    --------
    >>> say([Fraction(21, 100), Fraction(2, 3), "wait"])
    "(0.21, 2/3, 'wait')"
    """
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{say(k)}: {say(v)}" for k, v in value.items()) + "}"
    if isinstance(value, Unordered):
        return "{" + ", ".join(map(say, value)) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return f"({', '.join(map(say, value))})"
    if isinstance(value, Fraction) and value.denominator > 1 and abs(value) < 10**6:
        decimal = f"{float(value):.6g}"
        if Fraction(decimal) == value:
            return decimal
        return show(value) if value.denominator < 1000 else f"about {decimal}"
    return quote(value) if isinstance(value, str) else show(value)


def check_placeholders(exercise: Exercise, data: Data) -> None:
    """Raise if a `{{name}}` in the statement, a hint or the solution stands for no datum."""
    hints = [("a hint", hint) for hint in exercise.hints]
    texts = [("the statement", exercise.statement), *hints, ("the solution", exercise.solution)]
    for place, text in texts:
        for match in _PLACEHOLDER.finditer(text):
            if match[1] not in data:
                raise ValueError(
                    f"{place} of {exercise.name} has {match[0]}, but its data are "
                    f"{listing(list(data), len(data)) or 'none'}; "
                    f"if the braces are LaTeX, space them: {{ {{{match[1]}}} }}"
                )


def filled(text: str, data: Data) -> str:
    """The text with the datum `name` in place of each `{{name}}`."""

    def datum(match: re.Match[str]) -> str:
        value = data[match[1]]
        return value if isinstance(value, str) else say(value)

    return _PLACEHOLDER.sub(datum, text)


def statement(exercise: Exercise, data: Data, key: str, *, markdown: bool) -> str:
    """The title, the question, the data and the tolerance. `key` is its name in the workbook."""
    blocks = [f"**{exercise.title}**", *question(exercise, data, markdown=markdown)]
    return "\n\n".join(
        [*blocks, f'{_terms(exercise, data)} In code, this is `{handle(key)} = book["{key}"]`.']
    )


def question(exercise: Exercise, data: Data, *, markdown: bool) -> list[str]:
    """The paragraphs that pose the question and show the data."""
    blocks = [filled(exercise.statement, data)]
    short = []
    for name, value in data.items():
        if name == "trials" or name.startswith("_"):
            continue
        if parts := _tables(value):
            blocks += [f"`task.{name}`", as_html(parts) if markdown else as_text(parts)]
        else:
            short.append(f"`task.{name} = {say(value)}`")
    return [*blocks, ", ".join(short)] if short else blocks


def _terms(exercise: Exercise, data: Data) -> str:
    if exercise.verify is None:
        return "Answer in words, in the text cell below. Your instructor marks this one."
    terms = (
        f"Tolerance: {say(exercise.tolerance)}."
        if exercise.tolerance
        else "No rounding is allowed."
    )
    if trials := data.get("trials"):
        terms = (
            f"Your function of `({', '.join(trials[0])})` is tried on the "
            f"{len(trials)} inputs in `task.trials`. {terms}"
        )
    return terms


def _tables(value: Any) -> list[Part]:
    if isinstance(value, Report):
        return [part for part in value.summary() if isinstance(part, Grid)] or value.summary()
    if is_pandas(value, "DataFrame"):
        corner = " \\ ".join(str(axis.name) for axis in value.axes if axis.name is not None)
        return [Grid(list(value.index), list(value.columns), value.to_numpy(), corner)]
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return [Grid(range(len(value)), range(value.shape[1]), value)]
    return []
