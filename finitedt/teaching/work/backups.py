"""Copies of right answers, in other outputs than the one that `check` made.

Running a cell clears its output first. Without a copy, a right answer would be lost whenever its
cell then failed to run, or ran on another variant.
"""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeAlias

from ..checking.records import Identity, Record, dicts
from ..checking.verdicts import right_records_in

MIME_TYPE = "application/vnd.finitedt.copies+json"
"""Its data are `{"copies": [...]}`. Each is a record with the time when it was `copied`.

One with no `answer` withdraws the earlier copies for its problem.
"""

Key: TypeAlias = tuple[str, str, str]


def problem_of(record: Record) -> Key:
    """The lesson, the exercise and the variant that a record is for."""
    return str(record.get("lesson")), str(record.get("exercise")), str(record.get("variant"))


def copies_in(cells: Iterable[Mapping[str, Any]]) -> dict[Key, Record]:
    """The latest copy for each problem. An output from an earlier kernel may have an older one."""
    found = []
    for cell in cells:
        for output in dicts(cell.get("outputs")):
            data = output.get("data")
            if isinstance(data, dict) and isinstance(data.get(MIME_TYPE), dict):
                found += dicts(data[MIME_TYPE].get("copies"))
    found.sort(key=lambda copy: str(copy.get("copied")))
    return {problem_of(copy): copy for copy in found}


def copied_answers(cells: Iterable[Mapping[str, Any]]) -> dict[Key, Record]:
    """The copies that have not been withdrawn."""
    return {key: copy for key, copy in copies_in(cells).items() if "answer" in copy}


def with_right_answers(
    copies: Mapping[Key, Record], cells: Iterable[Mapping[str, Any]], issued: str | None
) -> dict[Key, Record]:
    """The copies, with a new one of each later right answer in the cells' outputs."""
    latest = dict(copies)
    for cell in cells:
        for record in right_records_in(cell):
            # Practice on other numbers earns nothing in an assignment.
            if issued not in (None, record.get("variant")):
                continue
            copy = latest.get(problem_of(record), {})
            if "answer" not in copy or str(record.get("time")) > str(copy.get("time")):
                latest[problem_of(record)] = {**record, "copied": _now()}
    return latest


def withdrawal(copy: Record) -> Record:
    """What takes the place of a copy whose answer no longer counts."""
    identity = {field: copy.get(field) for field in Identity._fields}
    return {**identity, "copied": _now()}


def as_output(copies: Iterable[Record]) -> dict[str, Any]:
    """The data of an output that holds the copies, and shows nothing."""
    return {MIME_TYPE: {"copies": list(copies)}, "text/plain": ""}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
