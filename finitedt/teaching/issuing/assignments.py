"""Issuing an assignment, and adding students to it. Needs the `course` extra."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...model.labels import quote
from ...model.progress import Progress
from ..books import Workbook
from ..course.copies import create
from ..course.lessons import LESSONS
from ..grading.manifests import MANIFEST, Manifest, Student, confirm, read_manifest, read_source
from ..grading.rosters import Person, Roster
from ..grading.submissions.matching import Directory
from .choices import blaming, read_choices, read_sources, written_sources
from .handouts import answer_key, handout, template
from .student_copies import without_solutions


@dataclass(frozen=True)
class Issued:
    """What a call of `assign` did."""

    manifest: Manifest
    written: list[Path]
    absent: list[str]
    """The ids that were issued earlier, and that this roster lacks. They stay in the class."""
    restored: list[str]
    """The ids that had been removed, and that this roster lists."""


def assign(
    choices: Sequence[str],
    roster: Roster,
    folder: Path,
    *,
    title: str | None = None,
    solutions: bool = False,
) -> Issued:
    """Write the manifest, and each notebook that is missing. Nothing issued is ever changed.

    With no choices, the folder's assignment is meant.
    """
    with blaming():
        manifest = _manifest(choices, title, folder)
        students = {student.id: student for student in manifest.students}
        people = _under_issued_ids(roster.people, manifest.students)
        listed = {person.id for person in people}
        absent = [student.id for student in manifest.enrolled if student.id not in listed]
        restored = [s.id for s in manifest.students if s.is_removed and s.id in listed]
        _check_newcomers([p for p in people if p.id not in students], students, absent, folder)
        # A short list of newcomers must not replace what the platform's export said.
        is_addition = absent and manifest.export.headings and not roster.export.layout.signs
        if is_addition:
            exported = {id: student.exported for id, student in students.items()}
            people = [replace(person, exported=exported.get(person.id, {})) for person in people]
        books = dict[str, Workbook]()
        with Progress("Generating problems", len(people)) as progress:
            for person in people:
                students[person.id], books[person.id] = _enrol(person, manifest, students)
                progress.advance()
        manifest = replace(
            manifest,
            students=list(students.values()),
            export=manifest.export if is_addition else roster.export,
            staff=sorted({*manifest.staff, *roster.staff}),
        )
        shared = template(manifest, _student_copies(manifest, students[people[0].id]))

    # The manifest goes first, so that no notebook ever exists without it.
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in manifest.sources.items():
        create(folder / name, source.encode())
    manifest.write(folder)
    written = []
    for place, make in [(folder, handout), (folder / "solutions", answer_key)][: 1 + solutions]:
        place.mkdir(exist_ok=True)
        for id, book in books.items():
            path = place / f"{students[id].stem}.ipynb"
            if not path.exists() and create(path, make(shared, manifest, students[id], book)):
                written.append(path)
    return Issued(manifest, written, absent, restored)


def remove(names: Sequence[str], folder: Path) -> list[str]:
    """Take students out of the class, each by an id, name or email. Returns their ids.

    Their notebooks and marks are kept, and a roster that lists them again brings them back.
    """
    manifest, ids = read_manifest(folder), []
    directory = Directory(manifest.students)
    for name in names:
        found = [s for s in manifest.students if s.id == name] or directory.called(name)
        if len(found) != 1:
            who = "more than one student; give the id" if found else "no student"
            raise ValueError(f"in {folder}, {quote(name)} names {who}")
        ids.append(found[0].id)
    students = [replace(s, is_removed=True) if s.id in ids else s for s in manifest.students]
    replace(manifest, students=students).write(folder)
    return ids


def collisions(manifest: Manifest, exercises: list[str]) -> list[list[str]]:
    """The groups of ids that have the same problem in each of these exercises."""
    groups = defaultdict(list)
    for student in manifest.enrolled:
        groups[tuple(student.problems[name] for name in exercises)].append(student.id)
    return [group for group in groups.values() if len(group) > 1]


def _manifest(choices: Sequence[str], title: str | None, folder: Path) -> Manifest:
    """The folder's manifest if it has one, and otherwise one with a new salt and no students."""
    sources = read_sources(choices)
    is_issued = (folder / MANIFEST).exists()
    # Written problems that were issued keep their wording, whatever the lesson says now.
    for name, source in () if is_issued else written_sources(choices).items():
        if sources.setdefault(name, source) != source:
            raise ValueError(f"{name} has the name of a lesson's written problems; rename it")
    for name, source in sources.items():
        if (folder / name).exists() and read_source(folder / name) != source:
            raise ValueError(
                f"{name} differs from {folder / name}, the copy that this assignment uses; "
                "assign that copy, or choose another folder"
            )
    title = title and " ".join(title.split())
    if is_issued or not choices:
        manifest = read_manifest(folder)
        issued = {(i.lesson, i.exercise): i.points for i in manifest.exercises.values()}
        wanted = {(i.lesson, i.exercise): i.points for i in read_choices(choices, sources).values()}
        # A whole lesson may have gained exercises since it was issued.
        is_whole = not any(":" in Path(choice).name for choice in choices)
        lessons = [dict.fromkeys(lesson for lesson, _ in side) for side in (issued, wanted)]
        is_grown = is_whole and lessons[0] == lessons[1] and issued.items() <= wanted.items()
        if choices and issued != wanted and not is_grown:
            raise ValueError(
                f"{folder} already holds {', '.join(lessons[0])}, with other exercises or points; "
                "choose another folder, or name no exercises to add students to this one"
            )
        return replace(manifest, title=title or manifest.title)
    exercises = read_choices(choices, sources)
    lesson = choices[0] if len(choices) == 1 and choices[0] in LESSONS else None
    named = lesson or (
        Path(choices[0]).stem if [*sources] == [Path(c).name for c in choices] else ""
    )
    return Manifest(
        title or named or folder.resolve().name, exercises, sources, secrets.token_hex(32), lesson
    )


def _under_issued_ids(people: list[Person], students: list[Student]) -> list[Person]:
    """A later export may lead with another of a student's ids. The issued one stays."""
    listed = {person.id for person in people}
    unlisted = [student for student in students if student.id not in listed]
    by_id = {student.id: student for student in unlisted}
    by_email = {student.email.casefold(): student for student in unlisted if student.email}
    known, issued = [], {student.id for student in students}
    for person in people:
        same = [by_id.get(id) for id in person.other_ids] + [by_email.get(person.email.casefold())]
        earlier = next((s for s in same if s and s.id not in listed), None)
        if earlier and person.id not in issued:
            listed.add(earlier.id)
            person = replace(person, id=earlier.id)
        known.append(person)
    return known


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
        for name, task in book.items():
            confirm(name, task, known)
        student = replace(
            known,
            name=person.name or known.name,
            email=person.email or known.email,
            cells=known.cells | person.cells,
            exported=person.exported,
            is_removed=False,
        )
        return student, book
    variant = manifest.sign(person.id)
    book = manifest.book(variant)
    problems = {name: task.fingerprint for name, task in book.items()}
    return Student(**vars(person), variant=variant, problems=problems), book


def _student_copies(manifest: Manifest, student: Student) -> dict[str, str]:
    """The instructor's files for the notebooks, once they are seen to pose the same problems."""
    copies = {}
    for name, source in manifest.sources.items():
        chosen = [item.exercise for item in manifest.exercises.values() if item.lesson == name]
        copies[name] = without_solutions(name, source, chosen)
    for name, task in replace(manifest, sources=copies).book(student.variant).items():
        if task.fingerprint != student.problems[name]:
            raise ValueError(
                f"{name} generates other data each time; take all randomness from `draw`"
            )
    return copies
