"""Finding labels as users write them.

A label that is not there as written is still found if it differs from exactly one label only by
rounding (0.35 on `np.linspace(0, 1, 101)`) or only in type ("0.3" from a CSV file, for 0.3).
Tuples are matched part by part.
"""

import math
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..arithmetic.numbers import LARGEST_FLOAT, TIE, Array, Number
from ..labels import AtLeast, Bin, Labels, listing, plain, positions, quote
from ..spreadsheet_text import as_typed
from .cells import read_cell

UNKNOWN, AMBIGUOUS = -1, -2

_SMALL_LABEL = 1e-6
"""A grid's rounding is a tie of its largest point. A smaller point must also agree to this share
of itself, or be 0, since otherwise all the low points of a logarithmic grid would be alike."""


_BY_POSITION = (
    "If the rows are the same draws of a simulation, in the same order, drop a frame's labels with "
    "reset_index(drop=True) or to_numpy(). For draws of several parameters, cross their families "
    "over an Interval, and take on_grid(draws)"
)


def locate(
    wanted: Iterable[Any], labels: Labels, name: str, noun: str, *, measured: bool = False
) -> Array:
    """The position of each wanted label. A `measured` value also finds the bin that holds it."""
    wanted = list(wanted)
    places = matches(wanted, labels, measured=measured)
    for i in np.flatnonzero(places < 0)[:1]:
        if places[i] == AMBIGUOUS:
            raise ValueError(
                f"{name} has the {noun} {quote(wanted[i])}, which stands for more than one of the "
                f"{noun}s {listing(labels)}; give those distinct labels, or go by their order"
            )
        raise ValueError(
            f"{name} has the unknown {noun} {quote(wanted[i])}; the {noun}s are {listing(labels)}"
        )
    return places


def order(given: Labels, labels: Labels, name: str, noun: str) -> Array | slice:
    """The index that puts entries labelled `given` into the order of `labels`."""
    if given is labels or given == labels or _repeat_alike(given, labels):
        return slice(None)
    try:
        places = locate(given, labels, name, noun)
    except ValueError as error:
        if noun != "state" or len(given) != len(labels):
            raise
        raise ValueError(f"{error}. {_BY_POSITION}") from None
    counts = np.bincount(places, minlength=len(labels))
    if counts.max() > 1:
        raise ValueError(f"{name} has the {noun} {quote(labels[counts.argmax()])} more than once")
    if len(given) < len(labels):
        missing = [labels[i] for i in np.flatnonzero(counts == 0)]
        raise ValueError(f"{name} lacks the {noun} {listing(missing)}")
    return np.argsort(places)


def same_labels(first: Labels, second: Labels) -> bool:
    """Whether the two name the same things, in any order."""
    if first is second or len(first) != len(second):
        return first is second
    distinct = tuple(dict.fromkeys(second))
    return set(matches(first, distinct).tolist()) == set(range(len(distinct)))


def matches(wanted: Sequence[Any], labels: Labels, *, measured: bool = False) -> Array:
    """The position of each wanted label, or `UNKNOWN` or `AMBIGUOUS`."""
    places = _look_up(map(plain, wanted), labels)
    for method in _by_parts, _by_value, _by_text:
        if len(left := np.flatnonzero(places == UNKNOWN)):
            places[left] = method([plain(wanted[i]) for i in left.tolist()], labels, measured)
    return places


def as_numbers(labels: Labels) -> Array | None:
    """The labels as floats, if each is a finite number or the text of one."""
    values = _as_floats([_number(label) for label in labels])
    return values if np.isfinite(values).all() else None


def _look_up(keys: Iterable[Any], labels: Sequence[Hashable]) -> Array:
    """The position of each key among the labels that equal it. `None` stands for no label."""
    position, found = positions(labels), []
    if len(position) < len(labels):
        position.update((key, AMBIGUOUS) for i, key in enumerate(labels) if position[key] != i)
    for key in keys:
        try:
            found.append(position.get(key, UNKNOWN))
        except TypeError:
            found.append(UNKNOWN)
    return np.array(found, dtype=np.intp)


def _repeat_alike(given: Labels, labels: Labels) -> bool:
    """Labels that repeat cannot be put in order, so they must already be."""
    distinct = tuple(dict.fromkeys(labels))
    return len(distinct) < len(labels) == len(given) and np.array_equal(
        matches(given, distinct), _look_up(labels, distinct)
    )


def _by_parts(wanted: list[Any], labels: Labels, measured: bool) -> Array:
    places = np.full(len(wanted), UNKNOWN)
    for size in {len(label) for label in wanted if isinstance(label, tuple)}:
        ours, theirs = (
            np.flatnonzero([isinstance(label, tuple) and len(label) == size for label in side])
            for side in (wanted, labels)
        )
        if not size or not len(theirs):
            continue
        keys, known = [], []
        for k in range(size):
            column = [labels[i][k] for i in theirs]
            distinct = tuple(dict.fromkeys(column))
            keys.append(matches([wanted[i][k] for i in ours], distinct, measured=measured).tolist())
            known.append(_look_up(column, distinct).tolist())
        places[ours] = _among(theirs, _look_up(zip(*keys), list(zip(*known))))
    return places


def _by_value(wanted: list[Any], labels: Labels, measured: bool) -> Array:
    values, known = [_number(label) for label in wanted], [_number(label) for label in labels]
    places = _look_up([math.nan if value is None else value for value in values], known)
    points = _as_floats(values)
    places = np.where(places == UNKNOWN, _within_rounding(values, points, known), places)
    return np.where(places == UNKNOWN, _in_bins(points, labels), places) if measured else places


def _within_rounding(values: list[Number | None], points: Array, known: list[Any]) -> Array:
    grid = _as_floats(known)
    rising = np.argsort(grid)[: np.count_nonzero(~np.isnan(grid))]
    if not len(rising):
        return np.full(len(points), UNKNOWN)
    grid = grid[rising]
    finite = grid[np.isfinite(grid)]
    scale = TIE * abs(finite).max(initial=0)
    with np.errstate(over="ignore"):
        # A grid of single precision shows by its long digits. It rounds a number as they do.
        if np.all(finite == finite.astype(np.float32)) and any(
            len(repr(v)) > 16 for v in finite[:99].tolist()
        ):
            points = points.astype(np.float32).astype(float)
    own = np.minimum(scale, _SMALL_LABEL * abs(points))
    reach = np.where((points == 0) | ((abs(points) <= scale) & (0 in grid)), scale, own)
    first, last = (
        np.searchsorted(grid, points - reach),
        np.searchsorted(grid, points + reach, "right"),
    )
    places = np.where(last - first > 1, AMBIGUOUS, UNKNOWN)
    for i in np.flatnonzero(last - first == 1):
        label = rising[first[i]]
        # Only a float can have been rounded, and then not from one whole number to another.
        is_rounded = isinstance(values[i], float) or isinstance(known[label], float)
        if is_rounded and (points[i] % 1 or grid[first[i]] % 1 or points[i] == grid[first[i]]):
            places[i] = label
    return places


def _in_bins(points: Array, labels: Labels) -> Array:
    places = np.full(len(points), UNKNOWN)
    if bins := sorted((label[1], i) for i, label in enumerate(labels) if isinstance(label, Bin)):
        ends, index = map(np.array, zip(*bins))
        is_number = ~np.isnan(points)
        places[is_number] = index[np.searchsorted(ends[:-1], points[is_number])]
    for i, label in enumerate(labels):
        if isinstance(label, AtLeast):
            places[np.isfinite(points) & (points > label) & (points == np.floor(points))] = i
    return places


def _by_text(wanted: list[Any], labels: Labels, measured: bool) -> Array:
    """Such as a date or a truth value, against the text that a file holds for it."""

    def text(label: Any) -> str:
        word = " ".join(unicodedata.normalize("NFC", as_typed(str(label))).split())
        return word.lower() if word.lower() in ("true", "false") else word

    return _look_up(map(text, wanted), [text(label) for label in labels])


def _number(label: Any) -> Number | None:
    if isinstance(label, float):
        return label
    try:
        return read_cell(label, True) if isinstance(label, int | str | Fraction | Decimal) else None
    except ValueError:
        return None


def _as_floats(values: Sequence[Number | None]) -> Array:
    """NaN for whatever is not a number that floats can hold."""
    held = (v is not None and (isinstance(v, float) or abs(v) <= LARGEST_FLOAT) for v in values)
    return np.array([v if ok else math.nan for v, ok in zip(values, held)], dtype=float)


def _among(index: Array, places: Array) -> Array:
    return np.where(places < 0, places, index[np.maximum(places, 0)])
