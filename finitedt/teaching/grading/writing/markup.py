"""HTML for the reports. What a student or a roster wrote is always escaped, and stays text."""

import html
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from ...checking.records import Record
from ...checking.storage import decode
from ...checking.verdicts import COLOURS
from ...statements import say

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
blockquote { margin: .4em 0; white-space: pre-wrap } pre { overflow-x: auto }
table, math[display=block] { display: block; max-width: 100%; overflow-x: auto; margin: .4em 0 }
table { border-collapse: collapse } td table { margin: 0 }
td, th { text-align: left; vertical-align: top; padding: .25em .9em .25em 0;
  border-bottom: 1px solid #ddd; overflow-wrap: normal }
td.long { overflow-wrap: anywhere; min-width: 7em }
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


def page(title: str, body: Iterable[str]) -> str:
    """A whole page, which loads nothing from elsewhere."""
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        SIGNATURE,
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        tag("title", title),
        f"<style>{_STYLE}</style>",
    ]
    return "\n".join([*head, *body, "</html>\n"])


def markdown_html(text: str) -> Html:
    """An exercise's own text, with its mathematics as MathML, which browsers draw by themselves."""
    return Html(_markdown()(text))


def answer_html(record: Record | None, text: str = "") -> Html:
    """A stored answer, as a table if it has parts; or a written one."""
    if text:
        return tag("blockquote", text)
    try:
        return Html() if record is None else _value(decode(record["answer"]))
    except (KeyError, ValueError):
        return Html()


def _cell(content: object) -> Html:
    is_long = not isinstance(content, Html) and len(str(content)) > 20
    return tag("td", content, class_="long") if is_long else tag("td", content)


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
def _markdown() -> Any:
    import mistune

    markdown = mistune.create_markdown(escape=False, plugins=["math", "table"])
    renderer: Any = markdown.renderer
    renderer.register("inline_math", lambda _, latex: _mathml(latex, "inline"))
    renderer.register("block_math", lambda _, latex: _mathml(latex, "block"))
    return markdown


@lru_cache(maxsize=4096)
def _mathml(latex: str, display: str) -> str:
    from latex2mathml.converter import convert

    try:
        return convert(latex, display=display)
    except Exception:  # The converter has many kinds of error, and the LaTeX can still be read.
        return tag("code", latex)
