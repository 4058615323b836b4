"""A Markdown extension that typesets the manual's formulas as the course's are, with no script.

It reads `$...$` and `$$...$$` in pages and in docstrings. A formula that would show as raw LaTeX
stops the build.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.treeprocessors import Treeprocessor

from finitedt.teaching.typesetting import formula

# Pandoc's rule tells a formula from two sums of money: there is no space just inside either
# dollar sign, and no digit after the second.
_FORMULA = r"(?<!\\)(?:\$\$(?P<displayed>[^$]+)\$\$|\$(?!\s)(?P<inline>[^$]+)(?<!\s)\$(?!\d))"
_RAW_LATEX = re.compile(r"\$\$|\$[a-zA-Z\\]|\\[a-zA-Z]{2}|[_^]\{")


class _Typeset(InlineProcessor):
    def handleMatch(self, found: re.Match[str], data: str) -> tuple[str, int, int]:
        latex = found["displayed"] or found["inline"]
        drawing = formula(latex.strip(), is_displayed=found["displayed"] is not None)
        if drawing is None:
            raise ValueError(f"this formula cannot be typeset: {found[0]}")
        return self.md.htmlStash.store(drawing), found.start(), found.end()


class _RefuseRawLatex(Treeprocessor):
    def run(self, root: Element) -> None:
        for text in _prose(root):
            if _RAW_LATEX.search(text):
                raise ValueError(f"this text has LaTeX outside $...$ or $$...$$: {text}")


def _prose(element: Element) -> Iterator[str]:
    """Each piece of an element's text that is not code."""
    if element.tag in ("code", "pre"):
        return
    yield element.text or ""
    for child in element:
        yield from _prose(child)
        yield child.tail or ""


class _Formulas(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        # Formulas are read after code spans (priority 190), and before backslash escapes (180).
        md.inlinePatterns.register(_Typeset(_FORMULA, md), "formulas", 185)
        # What is left is checked once all inline patterns have run (priority 20).
        md.treeprocessors.register(_RefuseRawLatex(md), "raw_latex", 19)


def makeExtension() -> Extension:
    return _Formulas()
