"""The instructor's record of an assignment: who holds which problems."""

import hmac
import json
import tempfile
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from ...model.labels import quote
from ..books import Workbook, workbook
from ..lessons import LESSONS
from ..tasks import Task
from .rosters import Person

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Student(Person):
    """A person with a variant, and the fingerprint of each problem in it."""

    variant: str
    problems: dict[str, str]


@dataclass(frozen=True)
class Manifest:
    """All that grading needs."""

    lesson: str
    """A lesson's name, or the name of the instructor's file."""
    source: str | None
    """The text of that file."""
    salt: str
    exercises: dict[str, int]
    """The version of each."""
    students: list[Student]

    def sign(self, text: str) -> str:
        """Sixteen hex digits that take the salt to compute. Those of an id are its variant."""
        return hmac.new(self.salt.encode(), text.encode(), "sha256").hexdigest()[:16]

    def book(self, variant: str) -> Workbook:
        """The exercises as they were issued."""
        return workbook(self.lesson, variant, versions=self.exercises, source=self.source)

    @cached_property
    def titles(self) -> dict[str, str]:
        """The title of each exercise."""
        return {name: task.exercise.title for name, task in self.book("0").items()}

    def write(self, folder: Path) -> None:
        """Replace the folder's manifest in one step, with a file that only its owner can read."""
        fields = asdict(self)
        source = fields.pop("source")
        text = json.dumps({"format": FORMAT, "own_file": source is not None, **fields}, indent=1)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, MANIFEST)
            draft.touch(mode=0o600)
            draft.write_text(text + "\n", encoding="utf-8")
            draft.replace(folder / MANIFEST)


def read_manifest(folder: Path) -> Manifest:
    """The manifest that `finitedt assign` left in the folder."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ValueError(f"{folder} has no {MANIFEST}; expected the --out of finitedt assign")
    try:
        stored = json.loads(path.read_bytes())
        if (found := stored["format"]) == FORMAT:
            lesson, salt, exercises = stored["lesson"], stored["salt"], dict(stored["exercises"])
            students = [Student(**student) for student in stored["students"]]
            own_file = folder / lesson if stored["own_file"] else None
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error!r}); restore it from a backup") from None
    if found != FORMAT:
        raise ValueError(
            f"{path} has format {quote(found)}, and this finitedt reads {FORMAT}; upgrade it"
        )
    return Manifest(lesson, read_source(own_file) if own_file else None, salt, exercises, students)


def read_source(path: Path) -> str:
    """The text of an instructor's file of exercises."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def confirm(task: Task, student: Student) -> None:
    """Raise unless the task poses the problem that the student was issued."""
    name = task.exercise.name
    if task.fingerprint != student.problems.get(name):
        cure = "finitedt" if task.lesson in LESSONS else "the file of exercises"
        raise ValueError(
            f"{name} no longer generates the problem issued to {student.id!r}; "
            f"go back to the version of {cure} that issued it"
        )
