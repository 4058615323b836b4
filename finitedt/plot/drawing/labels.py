"""The words and numbers in a picture. Labels stay text, and numbers are decimals, like the axes."""

import textwrap
from collections.abc import Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.ticker import Formatter

from ...geometry.names import MAX_LISTED, in_full
from ...model.labels import Bin
from ...model.report import Wording, show
from ...model.rule import Rule

SMALLEST, LARGEST = 1e-4, 1e12
"""Numbers between these are written without an exponent, in ticks and in legends."""


def number(value: Any, digits: int = 4) -> str:
    """A decimal with so many significant digits, or with its whole integer part."""
    value = float(value) + 0.0
    if np.isinf(value):
        return Formatter.fix_minus("∞" if value > 0 else "-∞")
    if value and not SMALLEST <= abs(value) < LARGEST:
        return scientific(value, digits)
    digits = max(digits, len(f"{abs(value):.0f}"))
    return Formatter.fix_minus(format(value, f"{',' * (abs(value) >= 1e4)}.{digits}g"))


def scientific(value: float, digits: int) -> str:
    """A number with an exponent, such as 4.5e-12."""
    mantissa, exponent = format(value, f".{digits - 1}e").split("e")
    return Formatter.fix_minus(f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}")


def numbers(values: Any) -> str:
    """A short vector in brackets."""
    return f"({', '.join(map(number, values))})"


def named_prior(title: str, prior: Any) -> str:
    """A prior's title and its weights, on one line if they are short."""
    weights = numbers(prior)
    return f"{title} {weights}" if len(title + weights) < 30 else f"{title}\n{weights}"


def name(label: Any, digits: int = 4) -> str:
    """A state, an action or an observation in words. Pass it through `text` before drawing it."""
    if isinstance(label, Bin):
        low, high = (number(end, digits) for end in label)
        if np.isinf(label).sum() == 1:
            return f"≤ {high}" if np.isinf(label[0]) else f"> {low}"
        return f"{low} to {high}"
    if isinstance(label, tuple):
        return f"({', '.join(name(part, digits) for part in label)})"
    if isinstance(label, Real) and abs(label) < 1e300:  # type: ignore[operator]
        return number(label, digits) if isinstance(label, float | Fraction) else _integer(label)
    return in_full(label)


def _integer(label: Any) -> str:
    return Formatter.fix_minus(show(label))


def names(labels: Sequence[Any]) -> list[str]:
    """The labels' names, with as many digits as it takes to tell them apart."""
    for digits in 4, 6, 10, 17:
        found = [name(label, digits) for label in labels]
        if len(set(found)) >= len(set(labels)):
            break
    return found


def phrases(labels: Sequence[Any], noun: str = "state") -> list[str]:
    """The labels as parts of a sentence, such as "state dry". A name of several words is quoted."""
    return [
        f"{noun} “{words}”" if isinstance(label, str) and " " in words else f"{noun} {words}"
        for label, words in zip(labels, names(labels))
    ]


def text(words: str, width: int = 34, lines: int = 3) -> str:
    """Words that matplotlib prints as they are, wrapped, and cut in the middle if they run on."""
    rows = textwrap.wrap(words, width, break_on_hyphens=False) if len(words) > width else [words]
    if len(rows) > lines:
        # Labels that begin alike often differ at the end.
        head = width // 2 if lines == 1 else 0
        rows = [*rows[: lines - 1], f"{words[:head]}…{words[head + 1 - width :]}"]
    # Legends skip a label that begins with an underscore.
    guard = "\N{ZERO WIDTH SPACE}" if words.startswith("_") else ""
    return guard + "\n".join(rows).replace("$", r"\$")


def rule_name(rule: Rule, otherwise: str) -> str:
    """The actions of a short deterministic rule, in the order of the observations."""
    if len(rule.observations) > MAX_LISTED or rule.actions is None:
        return otherwise
    listed = ", ".join(map(name, rule.actions))
    return listed if len(listed) <= 64 else otherwise


def quantity(words: Wording) -> str:
    """What an axis of risks measures."""
    return words.say(words.risk, "expected payoff")


def criterion(words: Wording, caption: str = "minimax") -> str:
    """A criterion's name, in the terms of the problem."""
    minimax = "minimax regret" if words.is_regret else words.say("minimax", "maximin")
    return caption.replace("minimax", minimax)
