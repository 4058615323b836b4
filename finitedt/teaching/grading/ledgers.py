"""What grading remembers between runs. It lies beside the manifest, and serves every gradebook."""

import json
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Any

from .manifests import Manifest, write_private
from .results import Result, answer_digests, heading
from .submissions.matching import sort_papers
from .submissions.papers import Paper
from .totals import cells_for_total
from .verifiers import Mark

FORMAT = 2
LEDGER = "graded.json"

Row = dict[str, str]
"""A gradebook's cells by their columns."""
Digests = dict[str, list[str]]
"""By written exercise, what identifies an answer to it."""


@dataclass
class Ledger:
    """The submissions so far and the instructor's own marks. Verdicts are worked out afresh."""

    papers: list[Paper] = field(default_factory=list)
    """In the order of their arrival."""
    chosen: list[Paper] = field(default_factory=list)
    """Those of them that the instructor gave singly."""
    by_hand: dict[str, Row] = field(default_factory=dict)
    """By id, the cells that the instructor has written."""
    marked: dict[str, Digests] = field(default_factory=dict)
    """By id, the written answers that those marks were given to."""
    rows: dict[str, Row] = field(default_factory=dict)
    """By its key, each row that was ever written, so that an edit shows even in an old copy."""
    answers: dict[str, Digests] = field(default_factory=dict)
    """By its key, the written answers that a row stood for."""
    gradebooks: dict[str, str] = field(default_factory=dict)
    """By its path from the assignment's folder, the digest of each gradebook when last seen."""
    edited: dict[str, dict[str, Row]] = field(default_factory=dict)
    """By gradebook and key or id, each edited row as last read, so that a second edit shows."""
    inherited: dict[str, Row] = field(default_factory=dict)
    """By id, the marks in a gradebook that is older than the ledger, whose files are not known."""
    column: str | None = ""
    """The last `--column`. It is `None` after format 1, which did not record it."""
    out_of: str = ""
    """The last `--out-of`, if it was given for that column."""

    def add(self, papers: list[Paper], manifest: Manifest, *, chosen: bool = False) -> None:
        """Take in an export, or a file that the instructor has chosen."""
        piles, _ = sort_papers(self.papers, manifest.students)
        owned = {paper for pile in piles for paper in pile.own}
        fresh = {(paper.path, paper.digest): paper for paper in papers}
        digests = {paper.digest for paper in papers}
        paths = {paper.path for paper in papers}
        kept: dict[tuple[PurePosixPath, str], Paper] = {}
        for paper in self.papers:
            identity = paper.path, paper.digest
            if identity in fresh:
                # A file that was graded before keeps its place, unless it is now chosen.
                kept |= {} if chosen else {identity: fresh[identity]}
            # One that was not its owner's, and is here again, was renamed or replaced.
            elif paper in owned or not (paper.digest in digests or paper.path in paths):
                kept[identity] = paper
        kept |= fresh
        singles = {(paper.path, paper.digest) for paper in self.chosen + papers * chosen}
        self.papers = list(kept.values())
        self.chosen = [paper for identity, paper in kept.items() if identity in singles]

    def forget_files(self) -> None:
        """Drop all that was graded before. The instructor's own marks stay."""
        self.papers = []
        self.chosen = []
        self.inherited = {}

    def set_by_hand(self, row: Row, changes: Row) -> None:
        """Keep the instructor's changes to a row that was written. An empty cell undoes one."""
        cells = self.by_hand.get(row["id"], {}) | changes
        self.by_hand[row["id"]] = {column: text for column, text in cells.items() if text}
        for name, digests in self.answers.get(row["key"], {}).items():
            if heading(name) in changes:
                self.marked.setdefault(row["id"], {})[name] = digests

    def completed(self, result: Result) -> Result:
        """The result with the marks that are not worked out from its file."""
        id = result.student.id
        result = self._with_inherited(result)
        by_hand = dict(self.by_hand.get(id, {}))
        rewritten = {}
        for name, digests in self.marked.get(id, {}).items():
            is_another = set(digests).isdisjoint(result.answers[name])
            if is_another and result.marks[name].status == "written" and heading(name) in by_hand:
                rewritten[name] = by_hand.pop(heading(name))
        flags = dict(result.flags)
        if rewritten:
            earlier = ", ".join(f"{name} had {points}" for name, points in rewritten.items())
            flags["rewritten answer"] = f"Changed since it was marked: {earlier}."
        return replace(result, by_hand=by_hand, rewritten=rewritten, flags=flags)

    def _with_inherited(self, result: Result) -> Result:
        """An inherited row competes as a file of unknown date would."""
        row = self.inherited.get(result.student.id)
        if row is None or (result.paper in self.chosen and result.status == "graded"):
            return result
        earned: dict[str, Decimal | None] = {name: Decimal(row[name]) for name in result.earned}
        status = row["status"].partition(";")[0]
        verdicts: list[Any] = row.get("the verdicts", "").split() or [
            "right" if points else "unchecked" for points in earned.values()
        ]
        marks = {name: Mark(verdict, "") for name, verdict in zip(earned, verdicts)}
        earlier = Result(result.student, status, marks, earned, None, result.flags)
        return max(
            result, earlier, key=lambda r: (r.total, r.status == "graded", r.status != "missing")
        )

    def write(self, folder: Path) -> None:
        """Replace the folder's ledger."""
        stored = {"format": FORMAT, **vars(self)}
        stored["papers"] = [paper.stored() for paper in self.papers]
        stored["chosen"] = [self.papers.index(paper) for paper in self.chosen]
        write_private(folder / LEDGER, stored)


def read_ledger(folder: Path, manifest: Manifest) -> Ledger:
    """The folder's ledger, which is empty before the first grading."""
    path = folder / LEDGER
    if not path.exists():
        return Ledger()
    try:
        stored = json.loads(path.read_bytes())
        if (found := stored.pop("format")) in (1, FORMAT):
            papers = list(map(Paper.from_stored, stored["papers"]))
            chosen = [papers[place] for place in stored.get("chosen", [])]
            ledger = Ledger(**{**stored, "papers": papers, "chosen": chosen})
            return _from_format_1(ledger, manifest) if found == 1 else ledger
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"{path} is damaged ({error!r}); restore it from a backup") from None
    raise ValueError(
        f"{path} has format {found}, and this finitedt reads up to {FORMAT}; upgrade it"
    )


def _from_format_1(ledger: Ledger, manifest: Manifest) -> Ledger:
    """Format 1 had totals in place of adjustments, and did not say which answer a mark was for."""
    edited = [row for rows in ledger.edited.values() for row in rows.values()]
    for row in *ledger.by_hand.values(), *ledger.rows.values(), *edited:
        if "adjustment" in row:
            row[former_adjustment(manifest)] = row.pop("adjustment")
    written = [name for name, item in manifest.exercises.items() if item.is_written]
    piles, _ = sort_papers(ledger.papers, manifest.students)
    for pile in piles:
        ledger.marked[pile.student.id] = {
            name: [d for paper in pile.own for d in answer_digests(paper, pile.student, name)]
            for name in written
        }
    ledger.answers = {key: dict(ledger.marked[row["id"]]) for key, row in ledger.rows.items()}
    for id, row in {row["id"]: row for row in ledger.rows.values()}.items():
        if total := ledger.by_hand.get(id, {}).get("total"):
            ledger.set_by_hand(row, cells_for_total(Decimal(total), points_in(row, manifest)))
    return replace(ledger, column=None)


def former_adjustment(manifest: Manifest) -> str:
    """The new heading of a column that was headed adjustment before that had a meaning."""
    return heading("adjustment") if "adjustment" in manifest.exercises else "adjustment (own)"


def points_in(row: Row, manifest: Manifest) -> Decimal:
    """The sum of a row's exercises."""
    return sum((Decimal(row[heading(name)] or 0) for name in manifest.exercises), Decimal())
