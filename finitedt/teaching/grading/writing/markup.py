"""HTML for the reports. What a student or a roster wrote is always escaped, and stays text."""

import html
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from ...checking.storage import decode
from ...checking.trials import inputs
from ...checking.verdicts import COLOURS
from ...statements import say
from ...tasks import Marked, Task
from ...typesetting import STYLE, typeset, with_shared_glyphs
from ...work.reading import Work

SIGNATURE = '<meta name="generator" content="finitedt grade">'

_MAX_ROWS = 40
"""An answer's table is cut after so many rows, or columns."""

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 52em; margin: 1.5em auto;
  padding: 0 .8em; overflow-wrap: anywhere }
h1 { margin-bottom: 0; font-size: 1.6em } h4 { margin: .8em 0 .2em } p { margin: .4em 0 }
h3 { margin: 0; font-size: 1.05em; display: flex; justify-content: space-between; gap: 1em }
h3 span { white-space: nowrap } code { font-size: .85em; color: #555 }
section { border-left: 5px solid #999; background: #f7f7f7; margin: 1em 0; padding: .6em .8em }
blockquote { margin: .4em 0; white-space: pre-wrap }
pre { white-space: pre-wrap; font-size: .85em; background: #fff; margin: .4em 0; padding: .5em }
pre code { font-size: 1em }
.text { background: #fff; margin: .4em 0; padding: .2em .6em; overflow-x: auto }
.text :is(h1, h2, h3) { font-size: 1em; display: block }
.text blockquote { white-space: normal; border-left: 3px solid #ddd; padding-left: .6em }
table { display: block; max-width: 100%; overflow-x: auto; margin: .4em 0 }
table { border-collapse: collapse } td table { margin: 0 } td td { border: 0 }
td td > table { border-left: 2px solid #ccc; padding-left: .5em }
td code { font-weight: 400 }
td, th { text-align: left; vertical-align: top; padding: .25em .9em .25em 0;
  border-bottom: 1px solid #ddd; overflow-wrap: normal }
td.long { overflow-wrap: anywhere; min-width: 7em }
@media (max-width: 40em) {
  .records, .records > tbody { display: block }
  .records > tbody > tr { display: flex; flex-wrap: wrap; gap: 0 1em; padding: .4em 0;
    border-bottom: 1px solid #ddd }
  .records > tbody > tr:first-child, .records > tbody > tr > td:empty { display: none }
  .records > tbody > tr > td { border: 0; padding: 0; min-width: 0; overflow-wrap: anywhere }
  .records > tbody > tr > td:first-child { flex-basis: 100%; font-weight: 600 }
  .records > tbody > tr > td + td::before { content: attr(data-label) ": "; color: #666 }
}
""" + "".join(f".{status} {{ border-color: {colour} }}\n" for status, colour in COLOURS.items())


class Html(str):
    """Markup of our own, which is not escaped again."""


def tag(name: str, *parts: object, **attributes: str) -> Html:
    """An element. A trailing underscore is dropped from an attribute's name."""
    inside = "".join(part if isinstance(part, Html) else html.escape(str(part)) for part in parts)
    named = "".join(f' {key.rstrip("_")}="{html.escape(v)}"' for key, v in attributes.items())
    return Html(f"<{name}{named}>{inside}</{name}>")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    """A table that scrolls sideways on a narrow screen, and breaks only its long texts."""
    lines = [tag("tr", *(tag("th", cell) for cell in header))] if header else []
    lines += [tag("tr", *map(_cell, row)) for row in rows]
    return tag("table", *lines)


def records(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """A table in which, on a narrow screen, each row becomes a few lines of labelled values."""
    lines = [tag("tr", *(tag("th", label) for label in header))]
    for row in rows:
        cells = (_cell(content, **{"data-label": label}) for label, content in zip(header, row))
        lines.append(tag("tr", *cells))
    return tag("table", *lines, class_="records")


def page(title: str, body: Iterable[str]) -> str:
    """A whole page, which loads nothing from elsewhere."""
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        SIGNATURE,
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        tag("title", title),
        f"<style>{_STYLE}{STYLE}</style>",
    ]
    return with_shared_glyphs("\n".join([*head, *body, "</html>\n"]))


def markdown_html(text: str) -> Html:
    """An exercise's own text, typeset. Its HTML is the instructor's or ours, and is kept."""
    return Html(typeset(text, _markdown(is_trusted=True)))


def student_html(text: str) -> Html:
    """A written answer or a comment, typeset. Its HTML, links and pictures stay text."""
    try:
        return tag("div", Html(typeset(text, _markdown(is_trusted=False))), class_="text")
    except RecursionError:
        return tag("pre", text)


def answer_html(task: Task, work: Work, marked: Marked) -> Html:
    """The answer that counts, and then any cell that was filled in and not checked."""
    if marked.verdict.status == "written":
        return student_html(work.words)
    parts = [_stored_answer(task, marked)]
    if marked.is_unchecked and work.source:
        parts += [tag("p", "This was typed, and not checked:"), tag("pre", work.source)]
    return Html("".join(parts))


def _stored_answer(task: Task, marked: Marked) -> Html:
    """The answer, as a table if it has parts. A function's outputs stand beside their inputs."""
    try:
        value = decode((marked.record or {})["answer"])
    except (KeyError, ValueError):
        return Html()
    trials = getattr(task, "trials", None)
    if not trials or not isinstance(value, list) or len(value) != len(trials):
        return _value(value)
    rows = [
        [tag("code", *(tag("div", line) for line in inputs(arguments))), _value(output)]
        for arguments, output in zip(trials, value)
    ]
    return records(["Inputs", "Your output"], rows)


def _cell(content: object, **attributes: str) -> Html:
    is_long = not isinstance(content, Html) and len(str(content)) > 20
    return tag("td", content, **attributes, **({"class_": "long"} if is_long else {}))


def _value(value: Any) -> Html:
    if not isinstance(value, dict | list) or not value:
        return tag(
            "span", "..." if value is None else value if isinstance(value, str) else say(value)
        )
    labels = list(value)[:_MAX_ROWS] if isinstance(value, dict) else []
    parts = (list(value.values()) if isinstance(value, dict) else value)[:_MAX_ROWS]
    more = [["..."]] if len(value) > _MAX_ROWS else []
    if not any(isinstance(part, dict | list) for part in parts):
        return table([_value(label) for label in labels], [[*map(_value, parts)], *more])
    names = [[tag("b", _value(label))] for label in labels] or [[] for _ in parts]
    first = parts[0]
    if not all(_is_row_like(part, first) for part in parts):
        return table([], [*([*name, _value(part)] for name, part in zip(names, parts)), *more])
    header = [*[""] * bool(labels), *map(_value, first)] if isinstance(first, dict) else []
    cells = (part.values() if isinstance(part, dict) else part for part in parts)
    return table(header, [*([*name, *map(_value, row)] for name, row in zip(names, cells)), *more])


def _is_row_like(part: Any, first: Any) -> bool:
    """Whether both are rows of one table."""
    if type(part) is not type(first) or not isinstance(part, dict | list) or len(part) > _MAX_ROWS:
        return False
    return list(part) == list(first) if isinstance(part, dict) else len(part) == len(first)


@cache
def _markdown(*, is_trusted: bool) -> Any:
    import mistune
    from mistune.plugins.table import table as table_plugin

    renderer = mistune.HTMLRenderer(escape=not is_trusted)
    markdown = mistune.Markdown(renderer, plugins=[table_plugin])
    if not is_trusted:
        # Pictures are links too. Left as text, they lead nowhere and load nothing.
        for rule in "link", "auto_link", "auto_email":
            markdown.inline.rules.remove(rule)
        markdown.block.rules.remove("ref_link")
    return markdown
