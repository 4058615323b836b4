"""One submission's marks, as the `results.json` of a Gradescope autograder."""

import json
from pathlib import Path
from typing import Any

from ...model.labels import listing
from .manifests import Manifest, Student
from .matching import Directory
from .reports import VERDICTS
from .results import STATUSES, Result, grade
from .uploads import uploads

_SIGNATURE = "finitedt grade"
_STRANGER = (
    "Your student id, email and name on Gradescope match nobody on this assignment's roster, "
    "so nothing was marked. Please tell your instructor."
)


def write_results(manifest: Manifest, submission: Path, out: Path, seconds: float) -> int:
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
    return int(report["score"])


def _report(manifest: Manifest, submission: Path, out: Path, seconds: float) -> dict[str, Any]:
    sender = _sender(manifest, submission.resolve().with_name("submission_metadata.json"))
    if sender == []:
        return {"score": 0, "output": _STRANGER}
    files = uploads(submission, [out.resolve()])
    results, unclaimed = grade(manifest, files, seconds=seconds, sender=sender)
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
            "score": int(mark.status == "right"),
            "max_score": 1,
            "status": "passed" if mark.status == "right" else "failed",
            "output": f"{VERDICTS[mark.status]}. {mark.reason}".strip(),
        }
        for name, mark in result.marks.items()
    ]
    return {
        "score": result.total,
        "output": f"{result.student.id}: {result.label}. {result.explanation}",
        "tests": tests,
        "extra_data": {"id": result.student.id, "status": result.label},
    }


def _sender(manifest: Manifest, metadata: Path) -> list[Student] | None:
    """Who Gradescope says handed the work in, or `None` away from Gradescope."""
    if not metadata.is_file():
        return None
    directory, found = Directory(manifest.students), []
    for user in json.loads(metadata.read_bytes()).get("users", []):
        # Not the user's "id", which is Gradescope's own number.
        matches = (directory.called(str(user.get(key) or "")) for key in ("sid", "email", "name"))
        found += next(filter(None, matches), [])
    return found
