"""What is read from a notebook, by the code that the grader and the student share."""

import json

import pytest

from finitedt.teaching import sheet, workbook
from finitedt.teaching.checking.records import MIME_TYPE
from finitedt.teaching.course import lessons
from finitedt.teaching.work.backups import as_output
from finitedt.teaching.work.cells import KEEP_GOING, PLACEHOLDER, answer_cell, statement_cell
from finitedt.teaching.work.saving import carry_answers
from finitedt.teaching.work.sections import SCORE_HEADING, heading_of

EXERCISES = """
from finitedt.teaching import exercise, written

@exercise(lambda draw: {}, title="", statement="", hints=["."], solution="", code="")
def five(task, answer):
    assert answer.number() == 5
    return "Yes."

first = written(title="", statement="")
second = written(title="", statement="")
"""
BOOK = sheet(
    "Sheet",
    {name: ("own.py", name, 1, 1) for name in ("first", "five", "second")},
    "mine",
    solutions=False,
    sources={"own.py": EXERCISES},
)


def code(source, *data):
    return {"cell_type": "code", "source": source, "outputs": [{"data": part} for part in data]}


def text(source):
    return {"cell_type": "markdown", "source": source}


def notebook(first=(), five=None, second=(), end=(), has_headings=True):
    five = five or [code(answer_cell("five", "answer = ..."))]
    cells = []
    for number, (name, own) in enumerate(zip(BOOK, [first, five, second]), 1):
        cells += [text(heading_of(number, "1 point"))] * has_headings
        cells += [code(statement_cell(name)), *own]
    return [*cells, text(SCORE_HEADING), code("book.progress()"), *end]


def checked(source, answer, **changes):
    return BOOK["five"].record(answer) | {"cell": answer_cell("five", source)} | changes


@pytest.mark.parametrize("has_headings", [True, False])
@pytest.mark.parametrize(
    "scratch", ['book["five"].hint()', "book.progress()", 'book["second"]', 'x = book["five"]']
)
def test_a_scratch_cell_does_not_end_a_written_answer(scratch, has_headings):
    first = [text("Before."), code(scratch), text("After.")]
    found = BOOK.score_of(notebook(first, has_headings=has_headings)).found
    assert found == {"first": "Found 2 words: Before. After.", "second": "No answer was found."}


@pytest.mark.parametrize(
    "cells",
    [
        notebook([code("Toss a coin.")]),
        notebook([code("# Toss a coin.")]),
        notebook([{"cell_type": "raw", "source": "Toss a coin."}]),
        notebook([text(f"{PLACEHOLDER} Toss a coin.")]),
        notebook([code(statement_cell("five")), text("Toss a coin.")]),
        notebook(end=[text("Toss a coin.")]),
        notebook(five=[text("Toss a coin.")]),
        [text("Toss a coin."), *notebook()],
        [text(heading_of(1, "1 point") + "\nToss a coin."), *notebook()[1:]],
        [notebook()[0], code(statement_cell("first") + "\n# Toss a coin."), *notebook()[2:]],
    ],
)
def test_words_are_found_wherever_they_were_typed(cells):
    assert "Toss a coin." in BOOK.score_of(cells).found["first"]


def test_a_copy_of_another_answers_cell_belongs_where_it_stands():
    copied = text("Second.") | {"metadata": {"finitedt": {"answers": "first"}}}
    found = BOOK.score_of(notebook([text(PLACEHOLDER)], second=[copied])).found
    assert found == {"first": "No answer was found.", "second": "Found 1 word: Second."}


@pytest.mark.parametrize(
    ("cell", "score", "is_flagged"),
    [
        (text(answer_cell("five", "answer = 2 + 3")), 1, False),
        (text(answer_cell("five", "answer = sum([2, 3])")), 0, True),
        (text(answer_cell("five", "answer = ...")), 0, False),
        (text("It is 5."), 0, True),
        (text("It is 5.") | {"id": "cell-4", "metadata": {"tags": [KEEP_GOING]}}, 0, True),
        (text("A lesson's own remark.") | {"id": "cell-4"}, 0, False),
        (code("answer = 5"), 1, False),
        (code("five.hint()"), 0, False),
        (
            code(answer_cell("five", "answer = 5"), {MIME_TYPE: checked("", 5, variant="7")}),
            1,
            False,
        ),
    ],
)
def test_a_typed_answer_counts_or_is_flagged(cell, score, is_flagged):
    found = BOOK.score_of(notebook(five=[cell]))
    assert (found.score, bool(found.unchecked)) == (score, is_flagged)


def test_a_copy_counts_until_it_is_withdrawn_or_other_code_is_checked():
    source = "answer = f()"
    copy = checked(source, 5, copied="1")
    withdrawal = {key: copy[key] for key in ("lesson", "exercise", "variant")} | {"copied": "2"}

    def score(*data):
        cells = notebook(five=[code(answer_cell("five", source), *data)])
        return BOOK.score_of([*cells, code("", as_output([copy]))]).score

    assert score() == score({MIME_TYPE: checked(source, 6)}) == 1
    assert score({MIME_TYPE: checked("answer = g()", 6)}) == 0
    assert score(as_output([withdrawal])) == 0
    forged = code("", as_output([checked(source, 6, copied="3")]))
    assert BOOK.score_of([forged]).score == 0


@pytest.mark.parametrize(
    ("verdict", "variant", "source", "is_carried"),
    [
        ("Right.", "mine", "answer = f()", True),
        ("Right.", "mine", "answer = f( )  # At last.", True),
        ("Right.", "mine", "answer = ...", False),
        ("Right.", "7", "answer = f()", False),
        ("Not yet.", "mine", "answer = f()", False),
    ],
)
def test_a_save_carries_only_a_right_answer_with_its_code(verdict, variant, source, is_carried):
    output = {MIME_TYPE: checked("answer = f()", 5, variant=variant), "text/plain": verdict}
    saved = {"cells": notebook(five=[code(answer_cell("five", "answer = f()"), output)])}
    cells = notebook(five=[code(answer_cell("five", source))])
    cleared = {"cells": cells, "metadata": {"finitedt": {"variant": "mine"}}}
    for _ in range(2):
        carry_answers(saved, cleared)
        assert BOOK.score_of(cells).score == is_carried
        assert sum(len(cell.get("outputs", [])) for cell in cells) == is_carried
        saved = json.loads(json.dumps(cleared))


def test_check_saved_shows_what_it_found_for_the_variant_that_was_issued(tmp_path):
    five = code(answer_cell("five", "answer = f()"), {MIME_TYPE: checked("answer = f()", 5)})
    cells = notebook([text(" ".join(map(str, range(100))))], [five])
    path = tmp_path / "homework.ipynb"
    path.write_text(json.dumps({"cells": cells, "metadata": {"finitedt": {"variant": "mine"}}}))
    choices = {name: ("own.py", name, 1, 1) for name in BOOK}
    shown = repr(sheet("Sheet", choices, 7, sources={"own.py": EXERCISES}).check_saved(path))
    for part in "1 of 1 right", "five: Found 5", "Found 100 words: 0 1", "98 99", '"mine"':
        assert part in shown


@pytest.mark.parametrize("name", lessons.NOTEBOOKS)
def test_nothing_in_a_shipped_lesson_passes_for_an_answer(name):
    book = workbook("01_risk" if name == lessons.START else name)
    score = book.score_of(json.loads(lessons.source(name).read_bytes())["cells"])
    assert set(score.statuses.values()) == {"unanswered"} and not score.unchecked
