"""What one submitted file holds. Nothing in it is trusted, and nothing in it is run."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from ..records import Identity, Record, dicts, records
from .uploads import Upload

MAX_RECORD_BYTES = 6 * 10**6
NEVER = datetime.min.replace(tzinfo=UTC)

_VARIANT = re.compile(rb"variant\W{1,6}([0-9a-f]{16})")


@dataclass(frozen=True, eq=False)
class Paper:
    """A file, reduced to what grading needs."""

    path: PurePosixPath
    fault: str = ""
    """Why it cannot be read, if it cannot."""
    variants: list[str] = field(default_factory=list)
    """The class's variants that it mentions, in order: first that of its setup cell."""
    answers: dict[str, dict[str, tuple[datetime, str]]] = field(default_factory=dict)
    """By variant and exercise, the latest record's time and JSON."""
    was_run: bool = False
    has_strays: bool = False
    """Whether it also holds records that are no student's."""

    @property
    def is_notebook(self) -> bool:
        """Whether it is one, or was meant to be."""
        return not self.fault or self.path.suffix.lower() == ".ipynb"

    def time(self, variant: str) -> datetime:
        """When the last answer of this variant was checked."""
        return max((time for time, _ in self.answers.get(variant, {}).values()), default=NEVER)


def read_paper(upload: Upload, variants: Collection[str], exercises: Collection[str]) -> Paper:
    """The answers to these exercises, in these variants."""
    # Searched for in the bytes, so that even half a notebook finds its owner.
    found = (match[1].decode() for match in _VARIANT.finditer(upload.content))
    mentioned = list(dict.fromkeys(variant for variant in found if variant in variants))
    try:
        notebook = _notebook(upload)
    except ValueError as error:
        return Paper(upload.path, str(error), mentioned)
    answers: dict[str, dict[str, tuple[datetime, str]]] = {}
    has_strays = False
    for record in records(notebook):
        variant, name = record.get("variant"), record.get("exercise")
        if not (_among(variant, variants) and _among(name, exercises)):
            has_strays = True
            continue
        latest, time = answers.setdefault(record["variant"], {}), _time(record)
        if name not in latest or time >= latest[name][0]:
            latest[record["exercise"]] = time, _text(record)
    was_run = any(cell.get("execution_count") for cell in dicts(notebook["cells"]))
    return Paper(upload.path, "", mentioned, answers, was_run, has_strays)


def _notebook(upload: Upload) -> dict[str, Any]:
    if upload.fault or not upload.content:
        raise ValueError(upload.fault or "it is empty")
    try:
        notebook = json.loads(upload.content)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it from Jupyter as an .ipynb file") from None
    except (ValueError, RecursionError, MemoryError):
        raise ValueError("it is not a notebook, or is cut short or damaged") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise ValueError("it is JSON, but not a notebook")
    return notebook


def _among(value: Any, names: Collection[str]) -> bool:
    return isinstance(value, str) and value in names


def _time(record: Record) -> datetime:
    try:
        time = datetime.fromisoformat(record["time"])
    except (KeyError, TypeError, ValueError):
        return NEVER
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _text(record: Record) -> str:
    text = json.dumps(record)
    if len(text) <= MAX_RECORD_BYTES:
        return text
    identity = {key: record.get(key) for key in Identity._fields}
    failure = f"the answer is past the limit of {MAX_RECORD_BYTES // 10**6} MB"
    return json.dumps({**identity, "failure": failure})
