"""Each student's marks, status and flags."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from ..work.reading import Work
from .manifests import Manifest, Student
from .platforms import stamp
from .submissions.matching import Pile, sort_papers
from .submissions.papers import Paper
from .verifiers import TIME_LIMIT, Job, Mark, verify_all

STATUSES = {
    "graded": "Each answer in the notebook was verified again.",
    "no answers": "The notebook was run, but holds no answer to these problems.",
    "never run": "The notebook was never run, or its outputs were cleared. It holds no answers.",
    "wrong notebook": "The notebook handed in is not the one issued to this student.",
    "unreadable": "The file handed in cannot be read",
    "missing": "No file was found for this student.",
}
COLUMNS = ("id", "name", "email", "total", "possible", "status", "comment", "key")
"""The gradebook's columns beside the exercises'. A row's `key` says what it held when written."""

_BLANK = Mark("unanswered", "")


def heading(exercise: str) -> str:
    """An exercise's column. One of format 1 may have a name that the gradebook also uses."""
    return f"{exercise} (exercise)" if exercise in COLUMNS else exercise


@dataclass(frozen=True)
class Result:
    """One row of the gradebook."""

    student: Student
    status: str
    """One of `STATUSES`."""
    marks: dict[str, Mark]
    earned: dict[str, Decimal | None]
    """The points that the verifiers gave; `None` for a written answer."""
    paper: Paper | None
    """The file that the status is about."""
    flags: dict[str, str]
    """What the instructor should look at, with details that may name a classmate."""
    by_hand: Mapping[str, str] = field(default_factory=dict)
    """By column, what the instructor has written in the gradebook."""

    @property
    def points(self) -> dict[str, Decimal | None]:
        """The points that count; `None` while a written answer waits for its mark."""
        hand = self.by_hand
        return {
            n: Decimal(hand[heading(n)]) if heading(n) in hand else p
            for n, p in self.earned.items()
        }

    @property
    def total(self) -> Decimal:
        """Their sum, unless the instructor has set another."""
        own = sum(filter(None, self.points.values()), Decimal())
        return Decimal(self.by_hand.get("total", own))

    @property
    def waiting(self) -> list[str]:
        """The written answers that have no mark yet."""
        return [] if "total" in self.by_hand else [n for n, p in self.points.items() if p is None]

    @property
    def label(self) -> str:
        """The status and the flags, in fixed words, and the marks that are the instructor's."""
        changed = [name for name in (*map(heading, self.marks), "total") if name in self.by_hand]
        lists = {"flagged": list(self.flags), "to mark": self.waiting, "set by hand": changed}
        return "; ".join([self.status, *(f"{k}: {', '.join(v)}" for k, v in lists.items() if v)])

    @property
    def explanation(self) -> str:
        """The status as a sentence, which the student may see."""
        fault = f": {self.paper.fault}." if self.paper and self.paper.fault else ""
        return STATUSES[self.status] + fault


def grade(
    manifest: Manifest, papers: list[Paper], *, seconds: float = TIME_LIMIT,
    sender: list[Student] | None = None,
) -> tuple[list[Result], list[Paper]]:  # fmt: skip
    """A result for each student in the class, and the files that are nobody's."""
    piles, unclaimed = sort_papers(papers, manifest.students, sender)
    piles = [pile for pile in piles if not pile.student.is_removed]
    jobs = [job for pile in piles for p in _contenders(pile) for job in _jobs(p, pile, manifest)]
    marks = verify_all(manifest, list(dict.fromkeys(jobs)), seconds)
    return [_result(pile, manifest, marks) for pile in piles], unclaimed


def _contenders(pile: Pile) -> list[Paper]:
    """The files that may count, latest first. The best of them does.

    A file that the student is known to have sent is put aside by a later one with answers. Any
    other file may be a classmate's copy, and so must not displace a better one.
    """
    variant = pile.student.variant

    def times(paper: Paper) -> tuple[str, str]:
        stamped = stamp(paper.path)
        return stamped.time if stamped else "", paper.time(variant)

    def is_later(paper: Paper, other: Paper) -> bool:
        # By the platform's clock if both have it, and otherwise by the last answer checked.
        known = [(a, b) for a, b in zip(times(paper), times(other)) if a and b and a != b]
        return variant in paper.work and bool(known) and known[0][0] > known[0][1]

    signed = [paper for paper in pile.signed if paper.is_notebook]
    standing = [paper for paper in signed if not any(is_later(other, paper) for other in signed)]
    # Papers come in the order in which they were graded, and a stable sort keeps the newest first.
    newest = (standing or signed or pile.own)[::-1]
    return sorted(
        newest, key=lambda p: (variant in p.work, *times(p), not p.fault, p.was_run), reverse=True
    )


def _jobs(paper: Paper, pile: Pile, manifest: Manifest) -> list[Job]:
    variant = pile.student.variant
    work = paper.work.get(variant, {})
    return [(variant, name, work.get(name, Work())) for name in manifest.exercises]


def _result(pile: Pile, manifest: Manifest, verified: dict[Job, Mark]) -> Result:
    def marks_of(paper: Paper) -> dict[str, Mark]:
        return {job[1]: verified[job] for job in _jobs(paper, pile, manifest)}

    def earned(marks: dict[str, Mark]) -> dict[str, Decimal | None]:
        return {
            name: None
            if mark.status == "written"
            else manifest.points[name] * (mark.status == "right")
            for name, mark in marks.items()
        }

    marks = dict.fromkeys(manifest.exercises, _BLANK)
    if contenders := _contenders(pile):
        paper: Paper | None = max(
            contenders, key=lambda p: sum(filter(None, earned(marks_of(p)).values()))
        )
        marks = marks_of(paper) if paper else marks
        # A written answer needs no run, so the newest file that has one supplies it.
        for other in (p for p in pile.own if p in contenders):
            marks |= {name: m for name, m in marks_of(other).items() if m.status == "written"}
    else:
        paper = max(pile.other, key=lambda p: (not p.fault, p.is_notebook), default=None)
    flags = _flags(pile, paper, marks)
    return Result(pile.student, _status(pile, paper), marks, earned(marks), paper, flags)


def _status(pile: Pile, paper: Paper | None) -> str:
    if paper is None:
        return "missing"
    if paper.fault:
        return "unreadable"
    work = paper.work.get(pile.student.variant, {})
    if any(answer.record or answer.typed or answer.text for answer in work.values()):
        return "graded"
    if paper in pile.other:
        return "wrong notebook"
    has_records = any(answer.record for part in paper.work.values() for answer in part.values())
    return "no answers" if paper.was_run or has_records or paper.has_strays else "never run"


def _flags(pile: Pile, paper: Paper | None, marks: dict[str, Mark]) -> dict[str, str]:
    flags = {}
    if paper and (rest := _rivals(pile, paper)):
        flags["two files"] = f"Counted {paper.path}, and not {_some(rest)}."
    if paper and (stamped := stamp(paper.path)) and stamped.is_late:
        flags["late"] = f"The platform marked {paper.path} as late."
    if pile.borrowed:
        held = _some(f"{p.path} holds the problems of {other.id}" for p, other in pile.borrowed)
        flags["classmate's notebook"] = f"{held}."
    if pile.lent and not pile.own:
        sent = _some(f"{p.path} is taken to come from {other.id}" for p, other in pile.lent)
        flags["handed in by another"] = f"It holds this student's problems, but {sent}."
    if paper and paper.has_strays and paper in pile.own:
        flags["other problems"] = f"{paper.path} has answers to problems that were not issued."
    if names := [name for name, mark in marks.items() if mark.is_unchecked]:
        flags["cell not checked"] = f"Filled in, but not checked as it stands: {', '.join(names)}."
    if failed := [
        f"{n}: {m.reason}" for n, m in marks.items() if m.status == "unchecked" and m.reason
    ]:
        flags["unchecked answer"] = " ".join(failed)
    return flags


def _rivals(pile: Pile, paper: Paper) -> list[str]:
    """The student's other notebooks. A copy of this one, or an earlier save of it, is none."""
    others = (p for p in pile.own + pile.other if p.is_notebook and p.digest != paper.digest)
    return list(dict.fromkeys(str(p.path) for p in others if p.path != paper.path))


def _some(phrases: Iterable[str], most: int = 5) -> str:
    found = list(dict.fromkeys(phrases))
    return "; ".join(found[:most]) + (f"; and {len(found) - most} more" if found[most:] else "")
