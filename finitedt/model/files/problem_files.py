"""Problem files: TOML with the keys of `Problem`, an optional `prior` and `format = 1`."""

import tomllib
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from ..arithmetic.numbers import Array
from ..labels import listing, quote
from ..problem import Problem
from .precision import choose_exact
from .sheets import about, read_text

FORMAT = 1

_LABELS = ("states", "actions", "observations")
_KEYS = ("loss", "likelihood", *_LABELS, "exact", "prior", "format")


def load(path: str | PathLike[str]) -> Problem:
    """The problem in a TOML file. It is exact unless the file says `exact = false`.

    Parameters
    ----------
    path : str or path
        The file to read.

    Returns
    -------
    Problem
    """
    return read_file(path, default=True)[0]


def load_prior(path: str | PathLike[str]) -> Array | None:
    """The prior in a problem file, in the order of its states; `None` if it has none.

    Parameters
    ----------
    path : str or path
        The file to read.

    Returns
    -------
    array or None
    """
    return read_file(path, default=True)[1]


def read_file(
    path: str | PathLike[str], exact: bool | None = None, *, default: bool | None = None
) -> tuple[Problem, Array | None, list[str]]:
    """A file's problem, its prior and notes on the reading. Errors start with the file's name.

    Whether the problem is exact is said by `exact`, or else by the file, by `default`, or by
    `choose_exact`.
    """
    with about(path):
        entries = _entries(Path(path))
        prior = entries.pop("prior", None)
        stated = entries.pop("exact", default)
        asked = stated if exact is None else exact
        exact, notes = choose_exact(asked, entries["loss"], entries.get("likelihood"))
        problem = Problem(**entries, exact=exact)
        return problem, None if prior is None else problem.prior(prior), notes


def _entries(path: Path) -> dict[str, Any]:
    try:
        entries = tomllib.loads(read_text(path), parse_float=Decimal)
    except UnicodeDecodeError:
        raise ValueError(
            "the file is not UTF-8 text, which TOML requires; save it as UTF-8"
        ) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f'not valid TOML: {error}. Text and fractions need quotes: "3/10"'
        ) from None
    version = entries.pop("format", FORMAT)
    if version != FORMAT:
        raise ValueError(f"format is {quote(version)}; this version reads format = {FORMAT}")
    for key in entries:
        if key not in _KEYS:
            raise ValueError(f"unknown key {quote(key)}; the keys are {listing(_KEYS, len(_KEYS))}")
    if "loss" not in entries:
        raise ValueError(
            "there is no loss table; above any [section], write loss = [[0, 1], [1, 0]]"
        )
    for key in _LABELS:
        if isinstance(entries.get(key), list):
            entries[key] = [float(v) if isinstance(v, Decimal) else v for v in entries[key]]
    return entries
