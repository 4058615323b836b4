"""Where the reports go. They replace only earlier reports, and never a file of the user's."""

from collections.abc import Sequence
from pathlib import Path

from .manifests import Manifest
from .papers import Paper
from .reports import SIGNATURE, feedback_page, gradebook, summary_page
from .results import Result


class Outputs:
    """`grades.csv`, and beside it `grades-summary.html` and the folder `grades-feedback`."""

    def __init__(self, manifest: Manifest, grades: Path) -> None:
        self._manifest, self.grades = manifest, grades
        self.summary = grades.with_name(f"{grades.stem}-summary.html")
        self.feedback = grades.with_name(f"{grades.stem}-feedback")
        self._pages = [self.feedback / f"{student.stem}.html" for student in manifest.students]

    def check(self) -> None:
        """Raise if writing would lose anything."""
        for page in self.summary, *self._pages:
            if (content := _content(page)) and SIGNATURE not in content:
                raise ValueError(f"{page} is in the way; move it, or choose another --out")
        if self.feedback.exists() and not self.feedback.is_dir():
            raise ValueError(f"{self.feedback} is in the way; move it, or choose another --out")
        earlier = _content(self.grades)
        if earlier and self._manifest.sign(earlier) not in _content(self.summary):
            raise ValueError(
                f"{self.grades} is not this assignment's gradebook as it was last written; "
                "move it, or choose another --out"
            )

    def write(self, results: Sequence[Result], unclaimed: Sequence[Paper]) -> None:
        """Write all the reports."""
        self.check()
        manifest = self._manifest
        self.feedback.mkdir(parents=True, exist_ok=True)
        grades = gradebook(manifest, results)
        self.grades.write_bytes(grades.encode())
        summary = summary_page(manifest, results, unclaimed, manifest.sign(grades))
        # A file's name or an answer need not be valid Unicode.
        self.summary.write_bytes(summary.encode(errors="replace"))
        for page, result in zip(self._pages, results):
            page.write_bytes(feedback_page(manifest, result).encode(errors="replace"))


def _content(path: Path) -> str:
    if path.is_symlink():
        raise ValueError(f"{path} is a link; remove it, or choose another --out")
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return file.read(10**7)
