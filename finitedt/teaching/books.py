"""A lesson's exercises, in one variant."""

import importlib
import runpy
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..model.labels import listing, quote
from ..model.report import Grid, Part, Report, counted
from .checking.records import dicts, read_notebook
from .course.lessons import LESSONS, topic
from .definitions import Exercise
from .tasks import NOT_CHECKED, Marked, Task
from .work.reading import Cell, Origin, Work, checked_work, with_typed_work
from .work.session import Session, issued_variant, keep_answers, session

_BY_HAND = "marked by hand"
_OTHER_NUMBERS = (
    "This workbook has other numbers than the assignment, and answers to them earn nothing. "
    'The score is that of the assignment. To go back to it, use variant="{variant}".'
)


@dataclass(frozen=True, eq=False, repr=False)
class Score(Report):
    """The status of the answer that counts for each exercise."""

    statuses: dict[str, str]
    worth: Mapping[str, Decimal]
    """The points of each exercise."""
    unchecked: tuple[str, ...] = ()
    """The exercises whose cells are filled in, and were not checked as they stand."""
    found: Mapping[str, str] = field(default_factory=dict)
    """For a saved file, the answer that was found for each exercise, in a few words."""
    remarks: tuple[str, ...] = ()
    _book: "Workbook | None" = None
    """The workbook whose score this is in the open notebook."""

    @property
    def score(self) -> int:
        """The number of right answers."""
        return list(self.statuses.values()).count("right")

    @property
    def possible(self) -> int:
        """The number of exercises, apart from those that are marked by hand."""
        return sum(status != _BY_HAND for status in self.statuses.values())

    @property
    def points(self) -> Decimal:
        """The points that the right answers earn."""
        return self._points("right")

    def summary(self) -> list[Part]:
        title, total = f"{self.score} of {self.possible} right", sum(self.worth.values(), Decimal())
        if total != self.possible or self.points != self.score:
            title += f", for {in_points(self.points)} of {in_points(total)} points"
        if by_hand := self._points(_BY_HAND):
            title += f", before the {in_points(by_hand)} that your instructor marks by hand"
        cells = np.array([[status] for status in self.statuses.values()], dtype=object)
        table = Grid(list(self.statuses), ["status"], cells, "exercise", len(cells))
        found = [f"{name}: {words}" for name, words in self.found.items()]
        unchecked = [f"{name}: {NOT_CHECKED}" for name in self.unchecked]
        return [title, table, *found, *unchecked, *self.remarks]

    def _ipython_display_(self) -> None:
        """The score follows later answers, since a stale one would contradict them."""
        from IPython.display import display

        shown = display(self._formats(), raw=True, display_id=True)
        book = self._book
        if book is not None and (live := session()) is not None:
            live.followers[book.lesson] = lambda: shown.update(
                book._open_score(live)._formats(), raw=True
            )

    def _formats(self) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _points(self, status: str) -> Decimal:
        return sum((self.worth[n] for n, s in self.statuses.items() if s == status), Decimal())


def in_points(points: Decimal) -> str:
    """3 or 2.5, with no zeros after the point."""
    return f"{points.normalize():f}"


def _with_remark(score: Score, remark: str) -> Score:
    return replace(score, remarks=(*score.remarks, remark))


def _found(marked: Marked, work: Work) -> str:
    """What a file holds for an exercise. Empty if it holds nothing that can be quoted."""
    if marked.verdict.status == "written":
        words = work.words.split()
        ends = words if len(words) <= 24 else [*words[:12], "[...]", *words[-12:]]
        return f"Found {counted(len(words), 'word')}: {' '.join(ends)}"
    if marked.verdict.read:
        return f"Found {textwrap.shorten(marked.verdict.read, 100)}"
    return ""


class Workbook(Mapping[str, Task]):
    """The tasks by name, in order. Made by `workbook` or `sheet`.

    Parameters
    ----------
    lesson : str
        Its name.
    tasks : dict
        The tasks, by name.
    worth : mapping, optional
        The points of each, by default 1.
    """

    def __init__(
        self, lesson: str, tasks: dict[str, Task], worth: Mapping[str, Decimal] | None = None
    ) -> None:
        self.lesson, self._tasks = lesson, tasks
        self._worth = worth or dict.fromkeys(tasks, Decimal(1))
        keep_answers()

    @property
    def variant(self) -> str:
        """What seeds the numbers of its problems."""
        return next(iter(self.values())).variant

    @property
    def versions(self) -> dict[str, int]:
        """Each exercise's version. Given to `workbook`, these fix the problems for good."""
        return {name: task.exercise.version for name, task in self.items()}

    def progress(self) -> Score:
        """The score so far.

        In a notebook it is read as a grader reads it, from the cells that were saved or have been
        run since. Elsewhere it is from the latest check of each task.
        """
        if (live := session()) is not None:
            live.show_copies()
            return self._open_score(live)
        verdicts = {name: task.verdict for name, task in self.items()}
        return self._scored({name: v.status for name, v in verdicts.items() if v is not None})

    def check_saved(self, path: str | PathLike[str] | None = None) -> Score:
        """The score that the saved file earns, which is the one to hand in, with what it holds.

        Parameters
        ----------
        path : path, optional
            The notebook's file. JupyterLab and VS Code need none.
        """
        live = session()
        open_file = None if live is None else live.file
        file = open_file if path is None else Path(path)
        if file is None:
            remark = (
                "That is the score of the open notebook. To check a saved file, give its name: "
                'book.check_saved("homework.ipynb").'
            )
            return _with_remark(self.progress(), remark)
        try:
            notebook = read_notebook(file.read_bytes())
        except ValueError as error:
            raise ValueError(f"{file} cannot be read: {error}") from None
        saved = self.score_of(dicts(notebook["cells"]), issued_variant(notebook))
        remark = f"That is the score of {file.name} as it was last saved."
        if path is None and (now := self.progress()).statuses != saved.statuses:
            remark += (
                f" The cells that you have run have {now.score} right. If you have not saved "
                "since, save now and run this cell again."
            )
        return _with_remark(saved, remark)

    def score_of(self, cells: Sequence[Cell], issued: str | None = None) -> Score:
        """The score that some cells of a notebook earn.

        In an assignment only the variant that was issued counts. In a lesson any variant does.

        Parameters
        ----------
        cells : sequence of dict
            As a notebook's file holds them.
        issued : str, optional
            The variant that the notebook was issued with.

        Returns
        -------
        Score
        """
        origins = {
            name: Origin(task.lesson, task.exercise.name, task.exercise.verify is None)
            for name, task in self.items()
        }
        variant = issued or self.variant
        checked = {variant: dict[str, Work]()} | checked_work(cells, origins)[0]
        variants = {v: with_typed_work(part, cells, origins, v) for v, part in checked.items()}
        work = variants.pop(variant)
        marked = {
            name: task.in_variant(variant).mark_work(work.get(name, Work()))
            for name, task in self.items()
        }
        remarks = [_OTHER_NUMBERS.format(variant=variant)] if variant != self.variant else []
        is_lesson = issued is None and all(task._solutions for task in self.values())
        if is_lesson and (others := self._right_in(variants, marked)):
            marked |= others
            remarks.append(f"Right with the numbers of another variant: {', '.join(others)}.")
        found = {name: _found(mark, work.get(name, Work())) for name, mark in marked.items()}
        return replace(
            self._scored({name: mark.verdict.status for name, mark in marked.items()}),
            unchecked=tuple(name for name, mark in marked.items() if mark.is_unchecked),
            found={
                name: words or "No answer was found."
                for name, words in found.items()
                if words or origins[name].is_written
            },
            remarks=tuple(remarks),
        )

    def _right_in(
        self, variants: Mapping[str, Mapping[str, Work]], marked: Mapping[str, Marked]
    ) -> dict[str, Marked]:
        """The right answers in other variants, to the exercises that have none in this one."""
        right = {}
        for variant, work in variants.items():
            for name in (name for name in work if not marked[name].verdict):
                mark = self[name].in_variant(variant).mark_work(work[name])
                if mark.verdict:
                    right[name] = mark
        return right

    def _open_score(self, live: Session) -> Score:
        return replace(self.score_of(live.cells, live.issued_variant), found={}, _book=self)

    def _scored(self, statuses: Mapping[str, str]) -> Score:
        shown = {
            name: _BY_HAND if task.exercise.verify is None else statuses.get(name, "unanswered")
            for name, task in self.items()
        }
        return Score(shown, self._worth)

    def __getitem__(self, name: str) -> Task:
        if name not in self._tasks:
            names = listing(list(self), len(self))
            raise KeyError(f"{self.lesson} has no exercise {quote(name)}; it has {names}")
        return self._tasks[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tasks)

    def __len__(self) -> int:
        return len(self._tasks)

    def __repr__(self) -> str:
        lines = (f"  {name}: {task.exercise.title}" for name, task in self.items())
        return "\n".join([f"Workbook for {self.lesson}", *lines])


def workbook(
    lesson: str | PathLike[str],
    variant: str | int = 0,
    *,
    solutions: bool = True,
    versions: Mapping[str, int] | None = None,
    source: str | None = None,
) -> Workbook:
    """The exercises of a lesson, or of a Python file of your own.

    Parameters
    ----------
    lesson : str or path
        A lesson's name, such as "03_bayes", or a `.py` file.
    variant : str or int
        Each has its own numbers.
    solutions : bool
        With `False`, the worked solutions are withheld.
    versions : mapping, optional
        Chooses the exercises, and the version of each. By default, the latest of all.
    source : str, optional
        The text of the file, for a notebook that carries its own exercises.

    Returns
    -------
    Workbook

    Examples
    --------
    >>> workbook("01_risk")["count_rules"].check(1).status
    'wrong'
    """
    name, exercises = load(lesson, source)
    versions = latest(exercises) if versions is None else versions
    chosen = {n: _chosen(name, exercises, n, version) for n, version in versions.items()}
    return Workbook(name, {n: Task(e, name, str(variant), solutions) for n, e in chosen.items()})


def sheet(
    title: str,
    exercises: Mapping[str, tuple[str, str, int, Any]],
    variant: str | int = 0,
    *,
    solutions: bool = True,
    sources: Mapping[str, str] | None = None,
) -> Workbook:
    """Exercises from several lessons or files, with points. `finitedt assign` writes this call.

    Parameters
    ----------
    title : str
        Its heading.
    exercises : mapping
        From each task's name in the workbook to `(lesson, exercise, version, points)`.
    variant, solutions
        As for `workbook`.
    sources : mapping, optional
        The text of each Python file among the lessons.

    Examples
    --------
    >>> sheet("Week 1", {"count": ("01_risk", "count_rules", 1, 3)}).progress().summary()[0]
    '0 of 1 right, for 0 of 3 points'
    """
    lessons = {lesson for lesson, *_ in exercises.values()}
    loaded, tasks = {lesson: load(lesson, (sources or {}).get(lesson)) for lesson in lessons}, {}
    for key, (lesson, name, version, _) in exercises.items():
        exercise = _chosen(*loaded[lesson], name, version)
        tasks[key] = Task(exercise, loaded[lesson][0], str(variant), solutions, key)
    return Workbook(title, tasks, {key: Decimal(str(item[3])) for key, item in exercises.items()})


def latest(exercises: Sequence[Exercise]) -> dict[str, int]:
    """The latest version of each exercise, in their order."""
    return {e.name: max(o.version for o in exercises if o.name == e.name) for e in exercises}


def members(lesson: str | PathLike[str], source: str | None) -> dict[str, Any]:
    """What a lesson's module or an instructor's file defines."""
    if source is not None:
        names = dict[str, Any](__name__=__name__)
        exec(compile(source, lesson, "exec"), names)
        return names
    if lesson in LESSONS:
        return vars(importlib.import_module(f"{__package__}.exercises.{topic(str(lesson))}"))
    if str(lesson).endswith(".py"):
        return runpy.run_path(str(lesson))
    raise ValueError(
        f"lesson is {quote(lesson)}; expected a .py file or one of {listing(LESSONS, len(LESSONS))}"
    )


def load(lesson: str | PathLike[str], source: str | None = None) -> tuple[str, list[Exercise]]:
    """The lesson's name, which seeds its problems, and all versions of its exercises."""
    found = members(lesson, source).items()
    exercises = [replace(e, name=e.name or name) for name, e in found if isinstance(e, Exercise)]
    if not exercises:
        raise ValueError(f"{lesson} defines no exercise")
    return Path(lesson).stem, exercises


def _chosen(lesson: str, exercises: Sequence[Exercise], name: str, version: int) -> Exercise:
    for exercise in exercises[::-1]:
        if (exercise.name, exercise.version) == (name, version):
            return exercise
    raise ValueError(f"{lesson} has no version {quote(version)} of {quote(name)}")
