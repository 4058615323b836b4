"""One run of grading, from what earlier runs left to the files that this one writes.

It replaces only earlier reports, and only once all that the instructor wrote in them is stored.
"""

import csv
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from ..ledgers import LEDGER, Row, read_ledger
from ..manifests import Manifest, Student
from ..results import Result
from ..submissions.papers import Paper
from ..workbooks import is_workbook
from . import edits, gradebooks, reports
from .imports import Import, prepare_import
from .inheritance import inherit
from .markup import SIGNATURE


class Outputs:
    """`grades.csv`, and beside it the other reports, which are named after it."""

    def __init__(self, manifest: Manifest, folder: Path, grades: Path) -> None:
        if grades.suffix.lower() in (".xls", ".ods"):
            raise ValueError(f"name the gradebook {grades.stem}.csv or {grades.stem}.xlsx")
        self._manifest = manifest
        self._folder = folder
        self.grades = grades
        self.ledger = read_ledger(folder, manifest)
        stem = grades.stem
        self.notes: list[str] = []
        """What the instructor should be told about their edits."""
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
        self._read_gradebooks()

    def write(self, results: Sequence[Result], unclaimed: Sequence[Paper]) -> Import:
        """Write the ledger and then all the reports. Returns what was written for the platform."""
        manifest, ledger = self._manifest, self.ledger
        rows = gradebooks.rows(manifest, results)
        for row, result in zip(rows, results):
            # Put last, as the latest row of its student.
            ledger.rows[row["key"]] = ledger.rows.pop(row["key"], row)
            ledger.answers[row["key"]] = dict(result.answers)
            for identity in row["key"], row["id"]:
                ledger.edited.get(self._name(self.grades), {}).pop(identity, None)
        if ledger.column is None:
            ledger.column = self._column_of_last_import()
        ledger.gradebooks.setdefault(self._name(self.grades), "")
        ledger.write(self._folder)
        self.feedback.mkdir(parents=True, exist_ok=True)
        gradebooks.write_rows(self.grades, rows, manifest)
        upload = prepare_import(manifest, results, ledger)
        written = {name: path.name for name, path in self.written.items()}
        links = manifest.sign(_content(self.grades)), self.feedback.name, written
        texts = {self.summary: reports.summary_page(manifest, results, unclaimed, *links)}
        texts |= {
            path: reports.written_page(manifest, results, n) for n, path in self.written.items()
        }
        if upload.table:
            texts[self.imports] = gradebooks.as_csv(upload.table)
        else:
            self.imports.unlink(missing_ok=True)
        for result in results:
            path = self._page(result.student.stem)
            # An inherited mark's page has verdicts that cannot be worked out again.
            is_inherited = result.paper is None and result.status != "missing"
            if not (is_inherited and path.exists() and not result.by_hand):
                texts[path] = reports.feedback_page(manifest, result)
        for path, text in texts.items():
            # A file's name or an answer need not be valid Unicode.
            path.write_bytes(text.encode(errors="replace"))
        return upload

    def _read_gradebooks(self) -> None:
        """Read this gradebook, the earlier ones, and their copies in the other format."""
        out = self.grades.resolve()
        known = {(self._folder / name).resolve() for name in self.ledger.gradebooks}
        paths = {copy for path in (out, *known) for copy in (path, path.with_suffix(".xlsx"))}
        paths.add(out.with_suffix(".csv"))
        ours, faults = set(), {}
        # Oldest first, so that the later of two edits to one mark stands.
        for path in sorted(filter(Path.is_file, paths), key=lambda path: path.stat().st_mtime_ns):
            try:
                rows = gradebooks.read_rows(path, self._manifest)
            except ValueError as error:
                faults[path] = error
                continue
            if self._read(path, rows):
                ours.add(path)
                # An unreadable file has been saved again as this workbook, as its error advises.
                ours |= {bad for bad in faults if bad.with_suffix(".xlsx") == path}
        for path in (known & faults.keys()) - ours:
            raise faults[path]
        if _content(self.grades) and out not in ours:
            table = f"the first sheet of {self.grades}" if is_workbook(out) else self.grades
            fault = faults.get(out, f"{table} is not a gradebook of {self._folder}; move it")
            raise ValueError(f"{fault}, or choose another --out")

    def _read(self, path: Path, rows: list[Row]) -> bool:
        """Take the edits from a file, if it is a gradebook of this assignment."""
        ledger, manifest = self.ledger, self._manifest
        name, digest = self._name(path), hashlib.sha256(path.read_bytes()).hexdigest()
        if ledger.gradebooks.get(name) == digest:
            return True
        notes = None
        if any(self._is_ours(row, name) for row in rows):
            seen = ledger.edited.setdefault(name, {})
            notes = edits.take_edits(path, rows, seen, ledger, manifest)
        elif path.with_suffix("") == self.grades.resolve().with_suffix(""):
            notes = inherit(path, name, _content(self.summary), self._feedback_of, ledger, manifest)
        if notes is None:
            return False
        if is_workbook(path) and path != self.grades.resolve():
            notes.append(f"Read {path.name}, which is brought up to date only if it is the --out.")
        self.notes += notes
        ledger.gradebooks[name] = digest
        return True

    def _is_ours(self, row: Row, name: str) -> bool:
        if "key" in row:
            return row["key"] in self.ledger.rows
        return name in self.ledger.gradebooks and {"id", "total"} <= row.keys()

    def _column_of_last_import(self) -> str:
        """The platform's column that the file of an earlier finitedt went to, if it had one."""
        header = next(csv.reader(_content(self.imports).splitlines()), [])
        marks = set(header) - {c for student in self._manifest.students for c in student.cells}
        return next((column for column in self._manifest.export.headings if column in marks), "")

    def _name(self, path: Path) -> str:
        """The path from the assignment's folder, so that the two can move together."""
        try:
            return Path(os.path.relpath(path.resolve(), self._folder.resolve())).as_posix()
        except ValueError:  # Windows has no path from one drive to another.
            return str(path.resolve())

    def _feedback_of(self, student: Student) -> str:
        return _content(self._page(student.stem))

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
