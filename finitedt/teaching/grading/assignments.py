"""Issuing an assignment, and adding students to it. Needs the `course` extra."""

import re
import secrets
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...model.labels import listing, quote
from ...model.progress import Progress
from ..books import Workbook, workbook
from ..copies import create
from ..lessons import LESSONS
from .handouts import answer_key, handout, template, without_solutions
from .manifests import MANIFEST, Manifest, Student, confirm, read_manifest, read_source
from .reports import columns
from .rosters import Person


@dataclass(frozen=True)
class Issued:
    """What a call of `assign` did."""

    manifest: Manifest
    written: list[Path]
    absent: list[str]
    """The ids that were issued earlier, and that this roster lacks. They stay in the manifest."""


def assign(lesson: str, roster: list[Person], folder: Path, *, solutions: bool = False) -> Issued:
    """Write the manifest, and each notebook that is missing. Nothing issued is ever changed."""
    with _blaming(lesson):
        manifest = _manifest(lesson, folder)
        students = {student.id: student for student in manifest.students}
        listed = {person.id for person in roster}
        absent = [id for id in students if id not in listed]
        _check_newcomers([p for p in roster if p.id not in students], students, absent, folder)
        shared, books = template(manifest), dict[str, Workbook]()
        with Progress("Generating problems", len(roster)) as progress:
            for person in roster:
                students[person.id], books[person.id] = _enrol(person, manifest, students)
                progress.advance()
        manifest = replace(manifest, students=list(students.values()))
        _check_student_copy(manifest, students[roster[0].id])

    # The manifest goes first, so that no notebook ever exists without it.
    folder.mkdir(parents=True, exist_ok=True)
    if manifest.source is not None:
        create(folder / manifest.lesson, manifest.source.encode())
    manifest.write(folder)
    written = []
    for place, make in [(folder, handout), (folder / "solutions", answer_key)][: 1 + solutions]:
        place.mkdir(exist_ok=True)
        for id, book in books.items():
            path = place / f"{students[id].stem}.ipynb"
            if not path.exists() and create(path, make(shared, manifest, students[id], book)):
                written.append(path)
    return Issued(manifest, written, absent)


def collisions(manifest: Manifest, exercises: list[str]) -> list[list[str]]:
    """The groups of ids that have the same problem in each of these exercises."""
    groups = defaultdict(list)
    for student in manifest.students:
        groups[tuple(student.problems[name] for name in exercises)].append(student.id)
    return [group for group in groups.values() if len(group) > 1]


def _manifest(lesson: str, folder: Path) -> Manifest:
    """The folder's manifest if it has one, and otherwise one with a new salt and no students."""
    source = read_source(Path(lesson)) if lesson.endswith(".py") else None
    name = lesson if source is None else Path(lesson).name
    if source is not None and (folder / name).exists() and read_source(folder / name) != source:
        raise ValueError(
            f"{lesson} differs from {folder / name}, the copy that this assignment uses; "
            "assign that copy, or choose another folder"
        )
    if (folder / MANIFEST).exists():
        manifest = read_manifest(folder)
        if manifest.lesson != name:
            raise ValueError(f"{folder} already holds {manifest.lesson}; choose another folder")
        return manifest
    versions = workbook(name, source=source).versions
    for exercise in versions:
        if exercise in columns() or not re.fullmatch(r"\w+", exercise):
            raise ValueError(
                f"an exercise is named {quote(exercise)}; expected letters, digits and _, "
                f"and none of {listing(columns())}"
            )
    return Manifest(name, source, secrets.token_hex(32), versions, [])


def _check_newcomers(
    newcomers: list[Person], students: dict[str, Student], absent: list[str], folder: Path
) -> None:
    slots = {student.slot: id for id, student in students.items()}
    unpadded = {id.lstrip("0"): id for id in absent}
    for person in newcomers:
        if earlier := slots.get(person.slot) or unpadded.get(person.id.lstrip("0")):
            raise ValueError(
                f"the roster's id {person.id!r} differs from {earlier!r}, which was issued, only "
                "in case or leading zeros; write it as it was, or give it a distinct id"
            )
        for place in folder, folder / "solutions":
            if (path := place / f"{person.stem}.ipynb").exists():
                raise ValueError(
                    f"{path} is in the way, and {folder / MANIFEST} does not list it; "
                    "restore the manifest that issued it, or choose another folder"
                )


def _enrol(
    person: Person, manifest: Manifest, students: dict[str, Student]
) -> tuple[Student, Workbook]:
    if known := students.get(person.id):
        book = manifest.book(known.variant)
        for task in book.values():
            confirm(task, known)
        name, email = person.name or known.name, person.email or known.email
        return replace(known, name=name, email=email), book
    variant = manifest.sign(person.id)
    book = manifest.book(variant)
    problems = {name: task.fingerprint for name, task in book.items()}
    return Student(person.id, person.name, person.email, variant, problems), book


def _check_student_copy(manifest: Manifest, student: Student) -> None:
    """Raise unless the exercises inside a notebook pose the problems that will be graded."""
    if manifest.source is None:
        return
    source = without_solutions(manifest.source, manifest.book("0"))
    for name, task in replace(manifest, source=source).book(student.variant).items():
        if task.fingerprint != student.problems[name]:
            raise ValueError(
                f"{name} generates other data each time; take all randomness from `draw`"
            )


@contextmanager
def _blaming(lesson: str) -> Iterator[None]:
    """Report an error in the instructor's own file by its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == Path(lesson).name]
        if isinstance(error, SyntaxError):
            lines.append(error.lineno)
        if lesson in LESSONS or not lines:
            raise
        raise ValueError(f"{lesson}, line {lines[-1]}: {type(error).__name__}: {error}") from None
