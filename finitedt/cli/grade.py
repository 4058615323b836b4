"""`finitedt grade`: a gradebook, feedback pages and a summary, with no student's code run."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np

from ..model.report import Grid, as_text, counted

if TYPE_CHECKING:
    from ..teaching.grading.manifests import Manifest
    from ..teaching.grading.results import Result
    from ..teaching.grading.submissions.papers import Paper
    from ..teaching.grading.writing.imports import Import
    from ..teaching.grading.writing.outputs import Outputs


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.argument("submissions", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A CSV or .xlsx gradebook.  [default: grades.csv, or Gradescope's results.json]",
)
@click.option(
    "--column",
    metavar="TITLE",
    help="The platform's column for the marks, from now on.  [default: the title]",
)
@click.option(
    "--out-of",
    type=click.FloatRange(0, 10**6, min_open=True),
    metavar="POINTS",
    help="That column's maximum on the platform, from now on, if the export does not state it.",
)
@click.option(
    "--start-again",
    is_flag=True,
    help="Forget the files that were graded before. Marks set by hand stay.",
)
@click.option("--gradescope", is_flag=True, help="Write only results.json, for one submission.")
@click.option(
    "--time-limit",
    "seconds",
    type=click.FloatRange(0, 86400, min_open=True),
    metavar="SECONDS",
    help="For verifying one answer.  [default: 20]",
)
def grade(
    folder: Path,
    submissions: Path | None,
    out: Path | None,
    column: str | None,
    out_of: float | None,
    start_again: bool,
    gradescope: bool,
    seconds: float | None,
) -> None:
    """Mark SUBMISSIONS, a folder, zip or notebook, for the assignment in DIR.

    They are added to those graded before, and all are verified again. A notebook that you give
    singly replaces that student's earlier files. A mark, an adjustment or a comment that you write
    in grades.csv is kept; run this with no SUBMISSIONS to pass it on to the other reports.

    Beside grades.csv go grades-import.csv, for your platform, grades-summary.html, for you, and a
    page for each student, in grades-feedback/.
    """
    from ..teaching.books import in_points
    from ..teaching.grading.manifests import read_manifest
    from ..teaching.grading.results import grade as grade_papers
    from ..teaching.grading.submissions.papers import read_papers
    from ..teaching.grading.submissions.uploads import uploads
    from ..teaching.grading.verifiers import TIME_LIMIT
    from ..teaching.grading.writing.gradescope import write_results
    from ..teaching.grading.writing.outputs import Outputs

    if submissions is None and (gradescope or start_again):
        raise click.UsageError("--gradescope and --start-again need SUBMISSIONS")
    manifest = read_manifest(folder)
    seconds = seconds or TIME_LIMIT
    if gradescope and submissions:
        out = out or Path("results.json")
        score = write_results(manifest, submissions, out, seconds)
        click.echo(f"Wrote {out}: {in_points(score)} of {in_points(manifest.possible)}.")
        return
    if not manifest.enrolled:
        raise ValueError(f"every student of {folder} has been removed")
    outputs = Outputs(manifest, folder, out or Path("grades.csv"))
    outputs.take_edits()
    ledger = outputs.ledger
    if column not in (None, ledger.column):
        ledger.column = column
        ledger.out_of = ""
    if out_of is not None:
        ledger.out_of = str(out_of)
    if start_again:
        ledger.forget_files()
    if submissions:
        papers = read_papers(uploads(submissions, outputs.paths), manifest)
        is_single = [str(paper.path) for paper in papers] == [submissions.name]
        ledger.add(papers, manifest, chosen=is_single)
        if earlier := len(ledger.papers) - len(papers):
            click.echo(f"Added {counted(len(papers), 'file')} to {earlier} graded before.")
    marked, unclaimed = grade_papers(manifest, ledger.papers, seconds=seconds, chosen=ledger.chosen)
    # Again, since the gradebook may have been saved while the answers were verified.
    outputs.take_edits()
    marked = list(map(ledger.completed, marked))
    upload = outputs.write(marked, unclaimed)
    if submissions and is_single:
        click.echo(_fate(papers[0], marked))
    _account(manifest, outputs, marked, unclaimed, upload)


def _fate(paper: "Paper", marked: "list[Result]") -> str:
    """What became of a file that was given singly."""
    for result in marked:
        if result.paper is paper:
            return f"{paper.path} is taken as the file of {result.student.id}: {result.label}."
    return f"{paper.path} does not count: {paper.fault or 'it has no answers to mark'}."


def _account(
    manifest: "Manifest",
    outputs: "Outputs",
    marked: "list[Result]",
    unclaimed: "list[Paper]",
    upload: "Import",
) -> None:
    from ..teaching.grading.writing import reports

    click.echo(f"{counted(len(marked), 'student')}: {reports.headcount(marked)}.")
    missed = reports.misses(manifest, marked)
    if any(missed.values()):
        counts = np.array([[row[status] for status in reports.VERDICTS] for row in missed.values()])
        table = Grid(list(missed), list(reports.VERDICTS), counts, "most missed first", len(missed))
        click.echo(as_text([table]))
    if flagged := sum(bool(result.flags) for result in marked):
        click.echo(f"{counted(flagged, 'student')} flagged: see the summary.")
    if unclaimed:
        click.echo(f"{counted(len(unclaimed), 'file')} matched to nobody: see the summary.")
    for name, path in outputs.written.items():
        if waiting := sum(name in result.waiting for result in marked):
            click.echo(
                f"{counted(waiting, 'written answer')} to mark before you import: see {path}"
            )
    for note in *outputs.notes, *upload.notes:
        click.echo(note)
    click.echo(f"Grades:   {outputs.grades}")
    if upload.table:
        click.echo(f"Import:   {outputs.imports}, into {upload.destination}")
    click.echo(f"Summary:  {outputs.summary}\nFeedback: {outputs.feedback}/")
