"""Each student's marks, status and flags."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from .manifests import Manifest, Student
from .platforms import stamp
from .submissions.matching import Pile, sort_papers
from .submissions.papers import Paper
from .submissions.precedence import contenders
from .totals import adjusted, is_excusal
from .verifiers import TIME_LIMIT, Job, Mark, verify_all

STATUSES = {
    "graded": "Each answer in the notebook was verified again.",
    "no answers": "The notebook was run, but holds no answer to these problems.",
    "never run": "The notebook was never run, or its outputs were cleared. It holds no answers.",
    "wrong notebook": "The notebook handed in is not the one issued to this student.",
    "unreadable": "The file handed in cannot be read",
    "missing": "No file was found for this student.",
}
COLUMNS = ("id", "name", "email", "total", "possible", "status", "adjustment", "comment", "key")
"""The gradebook's columns beside the exercises'. A row's `key` says what it held when written."""

_BLANK = Mark("unanswered", "")


def heading(exercise: str) -> str:
    """An exercise's column. An older assignment may use a name that the gradebook has taken."""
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
    answers: Mapping[str, list[str]] = field(default_factory=dict)
    """By written exercise, the `answer_digests` of the file that supplies it."""
    rewritten: Mapping[str, str] = field(default_factory=dict)
    """By written exercise, the mark of an earlier answer, while this one waits for its own."""

    @property
    def points(self) -> dict[str, Decimal | None]:
        """The points that count; `None` while a written answer waits for its mark."""
        hand = self.by_hand
        return {
            n: Decimal(hand[heading(n)]) if heading(n) in hand else p
            for n, p in self.earned.items()
        }

    @property
    def subtotal(self) -> Decimal:
        """Their sum, or a higher total that the instructor has set."""
        least = "" if is_excusal(self.by_hand.get("total", "")) else self.by_hand.get("total")
        return max(sum(filter(None, self.points.values()), Decimal()), Decimal(least or 0))

    @property
    def adjustment(self) -> str:
        """What the instructor adds to that, such as -0.5 or -10%; empty if nothing."""
        text = self.by_hand.get("adjustment", "")
        return "" if is_excusal(text) else text

    @property
    def total(self) -> Decimal:
        """The subtotal after the adjustment."""
        return adjusted(self.subtotal, self.adjustment)

    @property
    def is_excused(self) -> bool:
        """Whether the instructor has excused the student from the assignment."""
        return any(is_excusal(self.by_hand.get(c, "")) for c in ("total", "status", "adjustment"))

    @property
    def has_mark(self) -> bool:
        """Whether the total rests on the student's own notebook, or on the instructor's word."""
        # A penalty alone is no mark. It may have been entered before the file came.
        is_penalty = self._set_by_hand == ["adjustment"] and self.adjustment.startswith("-")
        is_given = bool(self._set_by_hand) and not is_penalty
        is_marked = self.status in ("graded", "no answers", "never run")
        return is_given or (is_marked and not self.is_unchecked)

    @property
    def is_unchecked(self) -> bool:
        """Whether the file has code for answers and no check at all, so its mark is unknown."""
        if self.paper is None:
            return False
        variant = self.student.variant
        is_checked = any(answer.record for answer in self.paper.work.get(variant, {}).values())
        return self.paper.needs_a_run(variant) and not is_checked

    @property
    def waiting(self) -> list[str]:
        """The written answers that have no mark yet."""
        return [] if self.is_excused else [n for n, p in self.points.items() if p is None]

    @property
    def label(self) -> str:
        """The status and the flags, in fixed words, and the marks that are the instructor's."""
        lists = {
            "flagged": list(self.flags),
            "to mark": self.waiting,
            "set by hand": self._set_by_hand,
        }
        details = [f"{kind}: {', '.join(names)}" for kind, names in lists.items() if names]
        return "; ".join([self.status, *["excused"] * self.is_excused, *details])

    @property
    def _set_by_hand(self) -> list[str]:
        columns = (*map(heading, self.marks), "total", "adjustment")
        return [c for c in columns if c in self.by_hand and not is_excusal(self.by_hand[c])]

    @property
    def explanation(self) -> str:
        """The status as a sentence, which the student may see."""
        fault = f": {self.paper.fault}." if self.paper and self.paper.fault else ""
        return STATUSES[self.status] + fault


def grade(
    manifest: Manifest,
    papers: list[Paper],
    *,
    seconds: float = TIME_LIMIT,
    sender: list[Student] | None = None,
    chosen: Collection[Paper] = (),
) -> tuple[list[Result], list[Paper]]:
    """A result for each student in the class, and the files that are nobody's.

    The papers are in the order of their arrival. The instructor gave the `chosen` ones singly.
    """
    piles, unclaimed = sort_papers(papers, manifest.students, sender)
    contests = [(pile, contenders(pile, chosen)) for pile in piles if not pile.student.is_removed]
    jobs = [job for pile, files in contests for p in files for job in _jobs(p, pile, manifest)]
    marks = verify_all(manifest, list(dict.fromkeys(jobs)), seconds)
    return [_result(pile, files, manifest, marks) for pile, files in contests], unclaimed


def answer_digests(paper: Paper, student: Student, name: str) -> list[str]:
    """What identifies a written answer: its file, or its text without the spacing."""
    work = paper.answer(student.variant, name)
    text = "".join((work.text or work.source).split())
    digests = paper.digest, hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return [digest[:16] for digest in digests]


def _jobs(paper: Paper, pile: Pile, manifest: Manifest) -> list[Job]:
    variant = pile.student.variant
    return [(variant, name, paper.answer(variant, name)) for name in manifest.exercises]


def _result(
    pile: Pile, files: list[Paper], manifest: Manifest, verified: dict[Job, Mark]
) -> Result:
    def marks_of(paper: Paper) -> dict[str, Mark]:
        return {job[1]: verified[job] for job in _jobs(paper, pile, manifest)}

    def score(paper: Paper) -> Decimal:
        right = (name for name, mark in marks_of(paper).items() if mark.status == "right")
        return sum((manifest.points[name] for name in right), Decimal())

    ranked = sorted(files, key=score, reverse=True)
    stray = max(pile.other, key=lambda p: (not p.fault, p.is_notebook), default=None)
    paper = ranked[0] if ranked else stray
    marks = marks_of(ranked[0]) if ranked else dict.fromkeys(manifest.exercises, _BLANK)
    answers: dict[str, list[str]] = {n: [] for n, i in manifest.exercises.items() if i.is_written}
    for name in answers:
        # If the best file lacks a written answer, the next best supplies it.
        work = {p: p.answer(pile.student.variant, name) for p in ranked}
        if source := max(
            work, key=lambda p: (bool(work[p].text), bool(work[p].words)), default=None
        ):
            marks[name] = marks_of(source)[name]
            answers[name] = answer_digests(source, pile.student, name)
    earned = {
        name: None if mark.status == "written" else manifest.points[name] * (mark.status == "right")
        for name, mark in marks.items()
    }
    flags = _flags(pile, paper, marks)
    return Result(pile.student, _status(pile, paper), marks, earned, paper, flags, answers=answers)


def _status(pile: Pile, paper: Paper | None) -> str:
    if paper is None:
        return "missing"
    if paper.fault:
        return "unreadable"
    if paper.has_answers(pile.student.variant):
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
