"""The gradebook, the feedback pages and the summary, as text."""

import csv
import html
import io
from collections import Counter
from collections.abc import Iterable, Sequence

from ..verdicts import COLOURS, Status
from .manifests import Manifest
from .papers import Paper
from .results import STATUSES, Result

SIGNATURE = '<meta name="generator" content="finitedt grade">'
VERDICTS: dict[Status, str] = {
    "right": "Right",
    "wrong": "Wrong",
    "unreadable": "Unreadable",
    "unanswered": "Not answered",
    "unchecked": "Not checked",
}
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 52em; margin: 2em auto;
  padding: 0 1em; overflow-wrap: break-word }
h1 { margin-bottom: 0 } h3 { margin: 0; font-size: 1em } p { margin: .4em 0; white-space: pre-wrap }
section { border-left: 5px solid; background: #f7f7f7; margin: 1em 0; padding: .6em 1em }
h3 span { float: right } code { font-size: .85em; color: #555 }
table { border-collapse: collapse }
td, th { text-align: left; vertical-align: top; padding: .25em 1.2em .25em 0;
  border-bottom: 1px solid #ddd }
""" + "".join(f".{status} {{ border-color: {colour} }}\n" for status, colour in COLOURS.items())


def columns(exercises: Iterable[str] = ()) -> list[str]:
    """The gradebook's header."""
    return ["id", *exercises, "total", "possible", "status"]


def gradebook(manifest: Manifest, results: Iterable[Result]) -> str:
    """A row for each student. Its only text is ids, checked when issued, and our own words."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns(manifest.exercises))
    for result in results:
        points = [int(mark.status == "right") for mark in result.marks.values()]
        writer.writerow([result.student.id, *points, result.total, len(points), result.label])
    return text.getvalue()


def feedback_page(manifest: Manifest, result: Result) -> str:
    """What one student is told. It names no classmate and gives no solution."""
    student = result.student
    body = [
        _tag("h1", f"{manifest.lesson.removesuffix('.py')}: {result.total} of {len(result.marks)}"),
        _tag("p", f"{student.name} ({student.id})" if student.name else student.id),
        _tag("p", result.explanation),
    ]
    if "two files" in result.flags and result.paper:
        body.append(_tag("p", "Several notebooks were found. These marks are for one of them."))
    for name, mark in result.marks.items():
        title = html.escape(manifest.titles[name])
        heading = f"<h3>{title} {_tag('span', VERDICTS[mark.status])}</h3>"
        answer = f"<p>Your answer: {_tag('code', mark.answer)}</p>" if mark.answer else ""
        reason = _tag("p", mark.reason) if mark.reason else ""
        body.append(f'<section class="{mark.status}">{heading}{reason}{answer}</section>')
    return _page(f"Feedback for {student.id}", body)


def misses(manifest: Manifest, results: Sequence[Result]) -> dict[str, Counter[Status]]:
    """The verdicts on each exercise among graded notebooks, with the most missed first."""
    graded = [result for result in results if result.status == "graded"]
    counts = {name: Counter(r.marks[name].status for r in graded) for name in manifest.exercises}
    return dict(sorted(counts.items(), key=lambda entry: entry[1]["right"]))


def headcount(results: Iterable[Result]) -> str:
    """'28 graded, 2 missing'."""
    counts = Counter(result.status for result in results)
    return ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])


def summary_page(
    manifest: Manifest, results: Sequence[Result], unclaimed: Sequence[Paper], seal: str
) -> str:
    """What the instructor is told. `seal` identifies the gradebook that was written with it."""
    missed = [
        [f"{manifest.titles[name]} ({name})", *(counts[status] for status in VERDICTS)]
        for name, counts in misses(manifest, results).items()
    ]
    odd = [
        [r.student.id, r.student.name, r.label, " ".join(_details(r))]
        for r in results
        if r.flags or r.status != "graded"
    ]
    strays = [[p.path, p.fault or "it holds no student's problems"] for p in unclaimed]
    marks = [
        [r.student.id, r.student.name, r.total, r.paper.path if r.paper else ""] for r in results
    ]
    body = [
        f"<!-- {seal} -->",
        _tag("h1", f"{manifest.lesson.removesuffix('.py')}: the class"),
        _tag("p", f"{headcount(results)}."),
        _table("Exercises, the most missed first", ["Exercise", *VERDICTS.values()], missed),
        _table("To look at", ["Id", "Name", "Status", "Details"], odd),
        _table("Files matched to nobody", ["File", "Why"], strays),
        _table("Marks", ["Id", "Name", "Total", "File"], marks),
    ]
    return _page(f"Summary of {manifest.lesson}", body)


def _details(result: Result) -> list[str]:
    return [*([] if result.status == "graded" else [result.explanation]), *result.flags.values()]


def _table(title: str, header: list[str], rows: Sequence[Sequence[object]]) -> str:
    lines = ["".join(_tag("th", cell) for cell in header)]
    lines += ["".join(_tag("td", cell) for cell in row) for row in rows]
    table = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f"{_tag('h2', title)}\n<table>\n{table}\n</table>" if rows else ""


def _page(title: str, body: Iterable[str]) -> str:
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        SIGNATURE,
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _tag("title", title),
        f"<style>{_STYLE}</style>",
    ]
    return "\n".join([*head, *body, "</html>\n"])


def _tag(name: str, content: object) -> str:
    return f"<{name}>{html.escape(str(content))}</{name}>"
