"""The record of an answer that `check` leaves in a cell's output."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

MIME_TYPE = "application/vnd.finitedt.answer+json"
FORMAT = 1

Record: TypeAlias = dict[str, Any]
"""The fields of `Identity`, `time` (ISO 8601, UTC), and one of:

- `answer`: the answer as `storage.encode` gives it; for a function, the list of its outputs;
- `failure`: why there was nothing to store, such as the error that a function raised.
"""


class Identity(NamedTuple):
    """The fields of a record that say which problem it answers, and in what format."""

    format: int
    lesson: str
    exercise: str
    version: int
    variant: str


def records(notebook: Mapping[str, Any]) -> Iterator[Record]:
    """A notebook's records in order, unchecked. A damaged cell or output loses only itself."""
    for cell in dicts(notebook["cells"]):
        for output in dicts(cell.get("outputs")):
            data = output.get("data")
            if isinstance(data, dict) and isinstance(data.get(MIME_TYPE), dict):
                yield data[MIME_TYPE]


def dicts(entries: Any) -> list[dict[str, Any]]:
    """The dicts in what should be a list of them."""
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []
