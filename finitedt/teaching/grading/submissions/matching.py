"""Whose each file is. Its content says whose problems it holds, and its path who handed it in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..manifests import Student
from ..platforms import key, layout_of, number_in, stamp
from .papers import Paper

Words = tuple[str, ...]
_MAX_WORDS = 12


@dataclass
class Pile:
    """The files that concern one student."""

    student: Student
    own: list[Paper] = field(default_factory=list)
    """They hold this student's problems, and no classmate is known to have sent them."""
    signed: list[Paper] = field(default_factory=list)
    """Those of `own` that this student is known to have sent."""
    other: list[Paper] = field(default_factory=list)
    """Sent by this student, with nothing of theirs inside."""
    borrowed: list[tuple[Paper, Student]] = field(default_factory=list)
    """This student's files that hold a classmate's problems, and that classmate."""
    lent: list[tuple[Paper, Student]] = field(default_factory=list)
    """Classmates' files that hold this student's problems, and that classmate."""


class Directory:
    """Finds students by id, name or email, however a platform spells those in a path."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._students: dict[Words, list[Student]] = defaultdict(list)
        self._numbers: dict[str, list[Student]] = defaultdict(list)
        for student in students:
            other_id = layout_of(student.cells).other_id
            for heading, cell in student.cells.items():
                if key(heading) == other_id and (number := number_in(cell)):
                    self._numbers[number].append(student)
            for spelling in set(_spellings(student)):
                self._students[spelling].append(student)

    def called(self, text: str) -> list[Student]:
        """The students whose id, name or email this is."""
        return self._students.get(words(text), [])

    def senders(self, path: PurePosixPath) -> tuple[list[Student], bool]:
        """Whom the path names first, and whether it opens with that name.

        A platform's folder or prefix comes before whatever the sender chose.
        """
        if stamped := stamp(path):
            said = words(stamped.sender)
            named = (self._students.get(said[start:]) for start in range(len(said)))
            if found := self._numbers.get(stamped.number) or next(filter(None, named), None):
                return found, True
        for depth, part in enumerate([*path.parent.parts, path.stem]):
            said = words(part.removesuffix(".zip"))
            for start in range(len(said)):
                for stop in range(min(len(said), start + _MAX_WORDS), start, -1):
                    spelling = said[start:stop]
                    if spelling in self._students and (spelling == said or _telling(spelling)):
                        return self._students[spelling], depth == start == 0
        return [], False


def sort_papers(
    papers: list[Paper], students: list[Student], sender: list[Student] | None = None
) -> tuple[list[Pile], list[Paper]]:
    """A pile for each student, and the files that are nobody's. `sender` overrides the paths."""
    piles, unclaimed = {s.variant: Pile(s) for s in students}, []
    directory = Directory(students)
    for paper in papers:
        path = PurePosixPath(*paper.path.parts[paper.wrapping :])
        named, signed = (sender, True) if sender else directory.senders(path)
        # Variants with answers come first; among them, the one that the notebook was set up with.
        held = sorted({*paper.variants, *paper.work}, key=lambda v: _claim(paper, v))
        senders = [student.variant for student in named]
        own = [variant for variant in held if variant in senders or not senders]
        if own:
            pile = piles[own[0]]
            pile.own.append(paper)
            pile.signed += [paper] if signed else []
        elif len(senders) == 1:
            pile = piles[senders[0]]
            pile.other.append(paper)
        else:
            unclaimed.append(paper)
            continue
        for classmate in (piles[variant] for variant in held if piles[variant] is not pile):
            pile.borrowed.append((paper, classmate.student))
            classmate.lent.append((paper, pile.student))
    return list(piles.values()), unclaimed


def words(text: str) -> Words:
    """The runs of letters and digits, without case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return tuple(
        re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    )


def _claim(paper: Paper, variant: str) -> tuple[bool, int, str]:
    place = paper.variants.index(variant) if variant in paper.variants else len(paper.variants)
    return variant not in paper.work, place, variant


def _spellings(student: Student) -> Iterator[Words]:
    ids = student.id, student.stem, student.email, *student.other_ids
    yield from filter(None, map(words, ids))
    # Some platforms drop the apostrophe or the hyphen of a name, and others write a space for it.
    for name in {
        words(re.sub(marks, "", student.name))[:_MAX_WORDS] for marks in ("$", "['’]", "['’-]")
    }:
        for turn in range(len(name) if len(name) > 1 else 0):
            # "Ann Lee", "Lee, Ann" and "leeann".
            yield name[turn:] + name[:turn]
            yield ("".join(name[turn:] + name[:turn]),)


def _telling(spelling: Words) -> bool:
    """Whether it names a student even inside a longer name, unlike the 2 in "attempt 2"."""
    text = "".join(spelling)
    if text.isdigit():
        return len(text) >= 5 or (len(text) >= 3 and text.startswith("0"))
    return len(text) >= 2
