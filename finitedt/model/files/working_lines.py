"""Finding the rows and columns that someone worked out beside a table, by their numbers.

A column of row maxima or of expected values, solved as one more state, gives a wrong decision. Its
heading may be in any language, so it is found by working it out again. Floats will do for that.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arithmetic.numbers import TIE, Array
from ..labels import Labels

MAX_WORKING_LINES = 12
"""How far in from the end of a table they are sought."""

_MAX_FITTED = 20
"""Unknown weights are sought for at most this many states, since the time grows with the cube."""

_ODDS = 100
"""A line of whole numbers counts as rounded, or as one of the rarer summaries, only at these odds
against a coincidence. Lower, and more honest tables of small losses are asked about."""

_LEAST_CUT = 20
"""Decimals count as cut off, and not only as rounded, from this many units of their last digit."""


@dataclass(frozen=True)
class Core:
    """The part of a table that holds the problem itself."""

    values: Array
    """`[state, action]`."""
    is_payoff: bool
    prior: Array | None

    @np.errstate(all="ignore")
    def explain(self, lines: Array, axis: int) -> list[str | None]:
        """What each line was worked out as, or `None`. Axis 0 adds states, and axis 1 actions."""
        if not len(lines) or min(self.values.shape) < 2:
            return [None] * len(lines)
        if block := self._first_block(lines, axis):
            return block + self.explain(lines[len(block) :], axis)
        meanings = [self._meaning(line, axis, _ODDS) for line in lines]
        if not any(meanings):
            return meanings
        # Beside other working, a match is unlikely to be a coincidence.
        return [meaning or self._meaning(line, axis, 1) for line, meaning in zip(lines, meanings)]

    @np.errstate(all="ignore")
    def are_working(self, lines: Array, axis: int) -> bool:
        """Whether the first of these lines is worked from the core, and half of all of them are."""
        if not len(lines):
            return True
        if min(self.values.shape) < 2:
            return False
        if axis == 1 and len(lines) == 1 and self._is_safe_action(lines[0]):
            return False
        # The first line alone settles nearly every case, at a fraction of the cost.
        if not self._first_block(lines, axis) and not self._meaning(lines[0], axis, 1):
            return False
        meanings = self.explain(lines, axis)
        return meanings[0] is not None and 2 * meanings.count(None) <= len(meanings)

    @np.errstate(all="ignore")
    def explain_leading(self, line: Array, axis: int) -> str | None:
        """What a line before the table was worked out as. A mean there is often a base case."""
        if min(self.values.shape) < 2 or (axis == 1 and self._is_safe_action(line)):
            return None
        values = self.values.T if axis else self.values
        summary = _extreme_or_total(line, values)
        if not summary and axis == 0 and _equals(line, self._regret.max(axis=0)):
            summary = "worst regret"
        if not summary and _is_numbering(line, values, _ODDS):
            summary = "number or rank"
        return summary and f"each {'state' if axis else 'action'}'s {summary}"

    def _first_block(self, lines: Array, axis: int) -> list[str | None]:
        """The meaning of each line of a whole table of working, if the lines start with one."""
        length = self.values.shape[axis]
        if len(lines) >= length:
            for meaning, block in self._blocks():
                if _agrees(lines[:length], block.T if axis else block):
                    return [meaning] * length
        return []

    def _meaning(self, line: Array, axis: int, odds: int) -> str | None:
        return self._as_action(line, odds) if axis else self._as_state(line, odds)

    def _is_safe_action(self, line: Array) -> bool:
        """Whether an action is like doing nothing: 0 in each state, or a constant that is worst.

        Such a line often equals a minimum or a mean by chance.
        """
        worst = self.values.min(axis=1) if self.is_payoff else self.values.max(axis=1)
        is_constant = bool((line == line[0]).all())
        is_idle = is_constant and (not line.any() or _equals(line, worst))
        is_repeated = any(_equals(line, action) for action in self.values.T)
        return is_idle and not is_repeated and not _equals(line, self._best)

    @property
    def _best(self) -> Array:
        return np.asarray(self.values.max(axis=1) if self.is_payoff else self.values.min(axis=1))

    @property
    def _regret(self) -> Array:
        return np.asarray(abs(self.values - self._best[:, None]))

    def _blocks(self) -> Iterator[tuple[str, Array]]:
        """Whole tables that people set beside the first."""
        yield "regrets", self._regret
        if self.prior is not None:
            yield "entries times their probabilities", self.prior[:, None] * self.values
            yield "regrets times their probabilities", self.prior[:, None] * self._regret

    def _as_state(self, line: Array, odds: int) -> str | None:
        values, regret = self.values, self._regret
        if meaning := _plain_summary(line, values):
            return f"each action's {meaning}"
        if _equals(line, regret.max(axis=0)):
            return "each action's worst regret"
        prior = np.full(len(values), 1 / len(values)) if self.prior is None else self.prior
        if _agrees(line, prior @ values) or _is_weighted_mean(line, values):
            return "each action's expected value"
        if _agrees(line, prior @ regret):
            return "each action's expected regret"
        if _is_weighted_mean(line, np.stack([values.max(axis=0), values.min(axis=0)])):
            return "a weighted mean of each action's best and worst"
        if _equals(line, np.ptp(values, axis=0)):
            return "each action's range"
        if _equals(line, np.median(values, axis=0)):
            return "each action's median"
        losses = -values if self.is_payoff else values
        scores = prior @ losses, losses.max(axis=0), losses.min(axis=0), regret.max(axis=0)
        if any(_is_ranking(line, score) for score in scores):
            return "each action's rank"
        if meaning := _rarer_summary(line, values, prior, odds):
            return f"each action's {meaning}"
        return None

    def _as_action(self, line: Array, odds: int) -> str | None:
        if meaning := _plain_summary(line, self.values.T):
            return f"each state's {meaning}"
        if self.prior is not None and _agrees(line, self.prior * self._best):
            return "each state's best times its probability"
        actions = self.values.shape[1]
        if meaning := _rarer_summary(line, self.values.T, np.full(actions, 1 / actions), odds):
            return f"each state's {meaning}"
        return None


@np.errstate(all="ignore")
def is_expected_value(line: Array, values: Array, prior: Array) -> bool:
    """Whether a line is `prior @ values`, for at least two actions and not by coarse rounding."""
    if len(line) < 2:
        return False
    worked = prior @ values
    is_near = _LEAST_CUT * abs(line - worked).max() <= abs(line).max()
    return bool(is_near) and _agrees(line, worked)


def in_one_series(names: Labels, place: int) -> bool:
    """Whether a name continues its neighbour's, as in S1, S2, S3, or A, B, C, or 100, 150, 200."""
    neighbour = names[place - 1] if place else names[1]
    pattern = _pattern(names[place])
    return "#" in pattern and pattern == _pattern(neighbour)


def _pattern(name: Any) -> str:
    text = re.sub(r"[-+]?\d+([.,]\d+)*|\b[IVX]+\b", "#", str(name))
    # The letter P alone is more often a probability than the sixteenth of a series.
    return re.sub(r"\b[A-Oa-o]$", "#", text)


def _plain_summary(line: Array, values: Array) -> str | None:
    """The summary of the rows of `values` that the line equals, if any."""
    if name := _extreme_or_total(line, values):
        return name
    return "mean" if _agrees(line, values.mean(axis=0)) else None


def _extreme_or_total(line: Array, values: Array) -> str | None:
    for name, summary in ("maximum", np.max), ("minimum", np.min), ("total", np.sum):
        if _equals(line, summary(values, axis=0)):
            return name
    return None


def _rarer_summary(line: Array, values: Array, weights: Array, odds: int) -> str | None:
    """The rank, median or spread of the rows of `values` that the line equals, at these odds."""
    if _is_numbering(line, values, odds):
        return "number or rank"
    if _equals(line.round(), line) and not _is_one_of_many(line, odds):
        return None
    if _agrees(line, np.median(values, axis=0)):
        return "median"
    if _equals(line, np.ptp(values, axis=0)):
        return "range"
    if len(values) == 2 and any(_equals(line, sign * (values[0] - values[1])) for sign in (1, -1)):
        return "difference"
    weighted = weights @ (values - weights @ values) ** 2
    for variance in weighted, values.var(axis=0), values.var(axis=0, ddof=1):
        if _agrees(line, variance):
            return "variance"
        if _agrees(line, np.sqrt(variance)):
            return "standard deviation"
    return None


def _is_ranking(line: Array, scores: Array) -> bool:
    """Whether the line ranks the scores from the least, with ties shared or broken in any way."""
    rising = np.sort(scores)
    slack = 1e3 * TIE * abs(scores)
    first = np.searchsorted(rising, scores - slack) + 1
    last = np.searchsorted(rising, scores + slack, "right")
    is_shared = (line == first).all() or (line == (first + last) / 2).all()
    is_broken = _is_order(line) and ((first <= line) & (line <= last)).all()
    return bool(np.isfinite(scores).all() and (is_shared or is_broken))


def _is_order(line: Array) -> bool:
    return bool((np.sort(line) == np.arange(1, len(line) + 1)).all())


def _is_numbering(line: Array, values: Array, odds: int) -> bool:
    """Whether the line holds 1, 2, ... in some order, which entries like the others seldom do."""
    count = len(line)
    if not _is_order(line):
        return False
    if (values != values.round()).any():
        return True
    # Of all the lines of whole numbers in the others' range, count! are such orders.
    log_lines = count * math.log1p(np.ptp(values))
    return log_lines - math.lgamma(count + 1) >= math.log(odds)


def _is_one_of_many(line: Array, odds: int) -> bool:
    """Whether `odds` lines of whole numbers are no larger, so that a match is hardly by chance."""
    return bool(abs(line).max() >= odds ** (1 / len(line)))


def _is_weighted_mean(line: Array, values: Array) -> bool:
    """Whether the line is a mean of several rows, by weights that the table does not give."""
    rows, entries = values.shape
    if rows > min(entries, _MAX_FITTED) or not np.isfinite([line, *values]).all():
        return False
    if not ((values.min(axis=0) <= line) & (line <= values.max(axis=0))).all():
        return False
    # The weights sum to 1, so the first is what the others leave.
    rest = np.linalg.lstsq((values[1:] - values[0]).T, line - values[0], rcond=None)[0]
    weights = np.array([1 - rest.sum(), *rest]).round(2)
    # Weights fit almost any short line, so only whole percentages count, and no rounding unless
    # there are entries to spare.
    matches = _agrees if entries > rows else _equals
    return bool((weights > 0).all() and matches(line, weights @ values))


def _equals(line: Array, worked: Array) -> bool:
    return bool(np.allclose(line, worked, rtol=1e3 * TIE, atol=0))


def _agrees(line: Array, worked: Array) -> bool:
    """Whether the line is `worked`, perhaps rounded or cut off at its last digit."""
    for decimals in range(7):
        if not _equals(line.round(decimals), line):
            continue
        gap = abs(line - worked).max() * 10**decimals
        if decimals and abs(line).max() * 10**decimals >= _LEAST_CUT:
            return bool(gap <= 0.99)
        if decimals or _is_one_of_many(line, _ODDS):
            return bool(gap <= 0.501)
    return bool(np.allclose(line, worked, rtol=1e-6, atol=0))
