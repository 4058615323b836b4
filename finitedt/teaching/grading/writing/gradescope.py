"""One submission's marks, as the `results.json` of a Gradescope autograder."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Any

from ....model.labels import listing
from ..manifests import Manifest, Student
from ..results import STATUSES, Result, grade
from ..submissions.matching import Directory
from ..submissions.papers import read_papers
from ..submissions.uploads import uploads
from .reports import verdict

_SIGNATURE = "finitedt grade"
_STRANGER = (
    "Your student id, email and name on Gradescope match nobody on this assignment's roster, "
    "so nothing was marked. Please tell your instructor."
)
_GROUP = (
    "This is a group's submission, but each student has problems of their own, and Gradescope "
    "would give everyone the same score. Nothing was marked: please each submit your own notebook."
)


def write_results(manifest: Manifest, submission: Path, out: Path, seconds: float) -> Decimal:
    """Grade the submission, write the file, and return the score."""
    if out.is_file() and out.stat().st_size and _SIGNATURE.encode() not in out.read_bytes():
        raise ValueError(f"{out} is in the way; move it, or choose another --out")
    report = _report(manifest, submission, out, seconds)
    formats = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
    report |= {**formats, "extra_data": {"generator": _SIGNATURE, **report.get("extra_data", {})}}
    out.parent.mkdir(parents=True, exist_ok=True)
    # Not escaped, since a strict parser refuses half a surrogate pair, which an answer may hold.
    text = json.dumps(report, indent=2, ensure_ascii=False)
    out.write_text(text + "\n", encoding="utf-8", errors="replace")
    return Decimal(str(report["score"]))


def _report(manifest: Manifest, submission: Path, out: Path, seconds: float) -> dict[str, Any]:
    users = _users(submission.resolve().with_name("submission_metadata.json"))
    if len(users) > 1:
        return {"score": 0, "output": _GROUP}
    papers = read_papers(uploads(submission, [out.resolve()]), manifest)
    sender = _sender(manifest, users[0]) if users else None
    if sender == []:
        # Only an instructor has an answer key, or may try out a student's notebook.
        is_staff = str(users[0].get("email")).casefold() in map(str.casefold, manifest.staff)
        if not is_staff and not any(paper.is_key for paper in papers):
            return {"score": 0, "output": _STRANGER}
        sender = None
    results, unclaimed = grade(manifest, papers, seconds=seconds, sender=sender)
    found = [result for result in results if result.paper]
    if len(found) > 1 and sender is None:
        ids = listing([result.student.id for result in found])
        raise ValueError(f"--gradescope takes one submission, but {submission} has those of {ids}")
    if found:
        return _marked(manifest, max(found, key=lambda result: result.total))
    faults = [f"{paper.path}: {paper.fault or 'it was issued to nobody'}." for paper in unclaimed]
    return {"score": 0, "output": "\n".join([STATUSES["missing"], *faults[:10]])}


def _marked(manifest: Manifest, result: Result) -> dict[str, Any]:
    tests = [
        {
            "name": manifest.titles[name],
            "score": _number(result.points[name] or Decimal()),
            "max_score": _number(manifest.points[name]),
            "status": "passed" if mark.status == "right" else "failed",
            "output": verdict(mark),
        }
        for name, mark in result.marks.items()
        # Gradescope has its own rubric for what is marked by hand.
        if not manifest.exercises[name].is_written
    ]
    return {
        "score": _number(result.total),
        "output": f"{result.student.id}: {result.label}. {result.explanation}",
        "tests": tests,
        "extra_data": {"id": result.student.id, "status": result.label},
    }


def _number(points: Decimal) -> int | float:
    return float(points) if points % 1 else int(points)


def _users(metadata: Path) -> list[dict[str, Any]]:
    """Who Gradescope says handed the work in. Nobody, in a test or away from Gradescope."""
    return list(json.loads(metadata.read_bytes()).get("users") or []) if metadata.is_file() else []


def _sender(manifest: Manifest, user: dict[str, Any]) -> list[Student]:
    directory = Directory(manifest.enrolled)
    # Not the user's "id", which is Gradescope's own number.
    matches = (directory.called(str(user.get(key) or "")) for key in ("sid", "email", "name"))
    return next(filter(None, matches), [])
