"""One run of grading, from what earlier runs left to the files that this one writes.

It replaces only earlier reports, and only once all that the instructor wrote in them is stored.
"""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ..ledgers import LEDGER, Row, read_ledger
from ..manifests import Manifest
from ..results import Result, heading
from ..rosters import as_text
from ..submissions.papers import Paper
from . import gradebooks, reports
from .markup import SIGNATURE


class Outputs:
    """`grades.csv`, and beside it the other reports, which are named after it."""

    def __init__(self, manifest: Manifest, folder: Path, grades: Path) -> None:
        if grades.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise ValueError(f"the gradebook is written as CSV; name it {grades.stem}.csv")
        self._manifest, self._folder, self.grades = manifest, folder, grades
        self.ledger, stem = read_ledger(folder), grades.stem
        self.imports = grades.with_name(f"{stem}-import.csv")
        self.summary = grades.with_name(f"{stem}-summary.html")
        self.feedback = grades.with_name(f"{stem}-feedback")
        written = [name for name, item in manifest.exercises.items() if item.is_written]
        self.written = {name: grades.with_name(f"{stem}-written-{name}.html") for name in written}

    @property
    def paths(self) -> set[Path]:
        """All that grading writes or has written, and so must not read as a submission."""
        earlier = [self._folder / name for name in self.ledger.gradebooks]
        beside = [
            other
            for path in earlier
            for other in path.parent.glob(f"{path.stem}-*")
            if _is_report(path, other)
        ]
        ours = self.grades, self.imports, self.summary, self.feedback, *self.written.values()
        kept = self._folder, self._folder / "solutions", self._folder / LEDGER
        return {path.resolve() for path in (*earlier, *beside, *ours, *kept)}

    def take_edits(self) -> None:
        """Note what the instructor wrote in any gradebook. Raise if writing would lose anything."""
        pages = [self._page(student.stem) for student in self._manifest.enrolled]
        for path in self.summary, *self.written.values(), *pages:
            if (content := _content(path)) and SIGNATURE not in content:
                raise _in_the_way(path)
        if self.feedback.exists() and not self.feedback.is_dir():
            raise _in_the_way(self.feedback)
        is_known = self._name(self.grades) in self.ledger.gradebooks
        if _content(self.imports) and not is_known and not _content(self.summary):
            raise _in_the_way(self.imports)
        # Oldest first, so that the later of two edits to one mark stands.
        paths = {(self._folder / name).resolve() for name in self.ledger.gradebooks}
        present = [path for path in {*paths, self.grades.resolve()} if path.is_file()]
        for path in sorted(present, key=lambda path: path.stat().st_mtime_ns):
            if not self._read(path) and path == self.grades.resolve() and _content(self.grades):
                self._inherit()

    def with_earlier_marks(self, results: Sequence[Result]) -> list[Result]:
        """The results with the instructor's marks, or inherited ones if no answer is known."""
        whole = []
        for result in results:
            row = self.ledger.inherited.get(result.student.id)
            if row and (
                result.paper is None
                or (row["status"].startswith("graded") and result.status != "graded")
            ):
                earned: dict[str, Decimal | None] = {
                    name: Decimal(row[name]) for name in result.earned
                }
                result = replace(
                    result, status=row["status"].partition(";")[0], earned=earned, paper=None
                )
            whole.append(replace(result, by_hand=self.ledger.by_hand.get(result.student.id, {})))
        return whole

    def write(self, results: Sequence[Result], unclaimed: Sequence[Paper], column: str) -> None:
        """Write the ledger and then all the reports. `column` is the platform's, for the marks."""
        manifest, rows = self._manifest, gradebooks.rows(self._manifest, results)
        for row in rows:
            # Put last, as the latest row of its student.
            self.ledger.rows[row["key"]] = self.ledger.rows.pop(row["key"], row)
            self.ledger.edited.get(self._name(self.grades), {}).pop(row["key"], None)
        self.ledger.gradebooks.setdefault(self._name(self.grades), "")
        self.ledger.write(self._folder)
        self.feedback.mkdir(parents=True, exist_ok=True)
        grades = gradebooks.as_csv([map(as_text, rows[0]), *(row.values() for row in rows)])
        written = {name: path.name for name, path in self.written.items()}
        links = manifest.sign(grades), self.feedback.name, written
        texts = {
            self.grades: grades,
            self.imports: gradebooks.as_csv(gradebooks.import_table(manifest, results, column)),
            self.summary: reports.summary_page(manifest, results, unclaimed, *links),
            **{
                path: reports.written_page(manifest, results, n) for n, path in self.written.items()
            },
        }
        for result in results:
            path = self._page(result.student.stem)
            # An inherited mark's page has verdicts that cannot be worked out again.
            is_inherited = result.paper is None and result.status != "missing"
            if not (is_inherited and path.exists() and not result.by_hand):
                texts[path] = reports.feedback_page(manifest, result)
        for path, text in texts.items():
            # A file's name or an answer need not be valid Unicode.
            path.write_bytes(text.encode(errors="replace"))

    def _read(self, path: Path) -> bool:
        """Take the edits from a file, if it is a gradebook of this assignment."""
        name, digest = self._name(path), hashlib.sha256(path.read_bytes()).hexdigest()
        if self.ledger.gradebooks.get(name) == digest:
            return True
        try:
            rows = gradebooks.read_rows(path, self._manifest)
        except ValueError:
            if name in self.ledger.gradebooks:
                raise
            return False
        if not any(self._is_ours(row, name) for row in rows):
            return False
        gradebooks.take_edits(
            path, rows, self.ledger.edited.setdefault(name, {}), self.ledger, self._manifest
        )
        self.ledger.gradebooks[name] = digest
        return True

    def _is_ours(self, row: Row, name: str) -> bool:
        if "key" in row:
            return row["key"] in self.ledger.rows
        return name in self.ledger.gradebooks and {"id", "total"} <= row.keys()

    def _inherit(self) -> None:
        """Keep the marks of a gradebook older than the ledger, if its summary vouches for it."""
        if self._manifest.sign(_content(self.grades)) not in _content(self.summary):
            raise ValueError(
                f"{self.grades} is not a gradebook that {self._folder / LEDGER} knows, nor one of "
                "this assignment as it was last written; move it, or choose another --out"
            )
        for row in gradebooks.read_rows(self.grades, self._manifest):
            if row["status"] != "missing":
                marks = {
                    name: row.get(heading(name), row.get(name)) or "0"
                    for name in self._manifest.exercises
                }
                self.ledger.inherited[row["id"]] = {**marks, "status": row["status"]}

    def _name(self, path: Path) -> str:
        """The path from the assignment's folder, so that the two can move together."""
        try:
            return Path(os.path.relpath(path.resolve(), self._folder.resolve())).as_posix()
        except ValueError:  # Windows has no path from one drive to another.
            return str(path.resolve())

    def _page(self, stem: str) -> Path:
        return self.feedback / f"{stem}.html"


def _is_report(grades: Path, other: Path) -> bool:
    kind = other.name.removeprefix(f"{grades.stem}-")
    return kind in ("import.csv", "summary.html", "feedback") or kind.startswith("written-")


def _in_the_way(path: Path) -> ValueError:
    return ValueError(f"{path} is in the way; move it, or choose another --out")


def _content(path: Path) -> str:
    if path.is_symlink():
        raise ValueError(f"{path} is a link; remove it, or choose another --out")
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return file.read(10**7)
