"""What one submitted file holds. Nothing in it is trusted, and nothing in it is run."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from ...checking.records import dicts, read_notebook
from ...work.cells import source_of
from ...work.reading import Work, checked_work, with_typed_work
from ..manifests import Manifest, Student
from ..platforms import is_receipt
from .uploads import Upload

_VARIANT = re.compile(rb"variant\W{1,6}([0-9a-f]{16})")


@dataclass(frozen=True, eq=False)
class Paper:
    """A file, reduced to what grading needs."""

    path: PurePosixPath
    digest: str
    """Equal for files with the same content."""
    fault: str = ""
    """Why it cannot be read, if it cannot."""
    variants: list[str] = field(default_factory=list)
    """The class's variants that it mentions, in order: first that of its setup cell."""
    work: dict[str, dict[str, Work]] = field(default_factory=dict)
    """By variant and exercise."""
    was_run: bool = False
    has_strays: bool = False
    """Whether it also holds records that are no student's."""
    is_key: bool = False
    """Whether it is one of the instructor's answer keys."""
    wrapping: int = 0
    """How many folders of its path held the whole class, and so say nothing about a sender."""

    @property
    def is_notebook(self) -> bool:
        """Whether it is one, or was meant to be."""
        return not self.fault or self.path.suffix.lower() == ".ipynb"

    def answer(self, variant: str, name: str) -> Work:
        """What it holds for one problem."""
        return self.work.get(variant, {}).get(name, Work())

    def has_answers(self, variant: str) -> bool:
        """Whether it answers any of this variant's problems. A note or a flagged cell does not."""
        work = self.work.get(variant, {}).values()
        return any(answer.record or answer.typed or answer.text for answer in work)

    def needs_a_run(self, variant: str) -> bool:
        """Whether a cell is filled in with something that only a run could turn into an answer."""
        work = self.work.get(variant, {}).values()
        return any(answer.is_edited and not answer.typed for answer in work)

    def time(self, variant: str) -> str:
        """When the last answer of this variant was checked; empty if none was."""
        return max((work.time for work in self.work.get(variant, {}).values()), default="")

    def stored(self) -> dict[str, Any]:
        """The paper as JSON data."""
        return {**asdict(self), "path": str(self.path)}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Paper":
        work = {v: {n: Work(**w) for n, w in part.items()} for v, part in stored["work"].items()}
        return cls(**{**stored, "path": PurePosixPath(stored["path"]), "work": work})


def read_papers(uploads: Iterable[Upload], manifest: Manifest) -> list[Paper]:
    """The files of one export, without the platform's receipts."""
    students = {student.variant: student for student in manifest.students}
    papers = [_paper(u, manifest, students) for u in uploads if not is_receipt(u.path)]
    notebooks = [paper for paper in papers if paper.variants]
    if len({paper.variants[0] for paper in notebooks}) < 3:
        return papers
    levels = zip(*(paper.path.parent.parts for paper in notebooks))
    around = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    inside = [paper.path.parts[: len(around)] == around for paper in papers]
    return [replace(paper, wrapping=len(around) * flag) for paper, flag in zip(papers, inside)]


def _paper(upload: Upload, manifest: Manifest, students: dict[str, Student]) -> Paper:
    # Searched for in the bytes, so that even half a notebook finds its owner.
    found = (match[1].decode() for match in _VARIANT.finditer(upload.content))
    mentioned = list(dict.fromkeys(variant for variant in found if variant in students))
    digest = hashlib.sha256(upload.content).hexdigest()
    if upload.fault:
        return Paper(upload.path, digest, upload.fault)
    try:
        cells = dicts(read_notebook(upload.content)["cells"])
    except ValueError as error:
        return Paper(upload.path, digest, str(error), mentioned)
    checked, has_strays = checked_work(cells, manifest.origins)
    work = {variant: part for variant, part in checked.items() if variant in students}
    has_strays |= len(work) < len(checked)
    if owner := _owner(cells, mentioned):
        work[owner] = with_typed_work(work.get(owner, {}), cells, manifest.origins, owner)
    is_key = any(manifest.seal(students[v]).encode() in upload.content for v in mentioned)
    was_run = any(cell.get("execution_count") for cell in cells)
    work = {variant: part for variant, part in work.items() if part}
    return Paper(upload.path, digest, "", mentioned, work, was_run, has_strays, is_key)


def _owner(cells: list[dict[str, Any]], mentioned: list[str]) -> str | None:
    """The variant that the notebook's code sets up, whose problems its typed answers are to."""
    code = "".join(source_of(cell) for cell in cells if cell.get("cell_type") == "code")
    return min(mentioned, key=lambda variant: variant not in code, default=None)
