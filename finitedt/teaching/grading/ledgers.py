"""What grading remembers between runs. It lies beside the manifest, and serves every gradebook."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from .manifests import Manifest, write_private
from .submissions.matching import sort_papers
from .submissions.papers import Paper

FORMAT = 1
LEDGER = "graded.json"

Row = dict[str, str]
"""A gradebook's cells by their columns."""


@dataclass
class Ledger:
    """The submissions so far and the instructor's own marks. Verdicts are worked out afresh."""

    papers: list[Paper] = field(default_factory=list)
    by_hand: dict[str, Row] = field(default_factory=dict)
    """By id, the cells that the instructor has written."""
    rows: dict[str, Row] = field(default_factory=dict)
    """By its key, each row that was ever written, so that an edit shows even in an old copy."""
    gradebooks: dict[str, str] = field(default_factory=dict)
    """By its path from the assignment's folder, the digest of each gradebook when last seen."""
    edited: dict[str, dict[str, Row]] = field(default_factory=dict)
    """By gradebook and key, each edited row as it was last read, so that a second edit shows."""
    inherited: dict[str, Row] = field(default_factory=dict)
    """By id, the marks in a gradebook that is older than the ledger, whose files are not known."""

    def add(self, papers: list[Paper], manifest: Manifest) -> None:
        """Take in an export. A file that was not its owner's, and is here again, was renamed."""
        piles, _ = sort_papers(self.papers, manifest.students)
        owned = {paper for pile in piles for paper in pile.own}
        known, fresh = (
            {(p.path, p.digest) for p in self.papers},
            {(p.path, p.digest) for p in papers},
        )
        digests, paths = {p.digest for p in papers}, {p.path for p in papers}
        kept = [
            paper
            for paper in self.papers
            if paper in owned
            or (paper.path, paper.digest) in fresh
            or not (paper.digest in digests or paper.path in paths)
        ]
        # A file that was graded before keeps its place, so the order is that of first arrival.
        self.papers = kept + [p for p in papers if (p.path, p.digest) not in known]

    def write(self, folder: Path) -> None:
        """Replace the folder's ledger."""
        papers = [paper.stored() for paper in self.papers]
        write_private(folder / LEDGER, {"format": FORMAT, **vars(self), "papers": papers})


def read_ledger(folder: Path) -> Ledger:
    """The folder's ledger, which is empty before the first grading."""
    path = folder / LEDGER
    if not path.exists():
        return Ledger()
    try:
        stored = json.loads(path.read_bytes())
        if (found := stored.pop("format")) == FORMAT:
            return Ledger(**{**stored, "papers": list(map(Paper.from_stored, stored["papers"]))})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged ({error!r}); restore it from a backup") from None
    raise ValueError(f"{path} has format {found}, and this finitedt reads {FORMAT}; upgrade it")
