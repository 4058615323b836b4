"""LaTeX in Markdown, drawn as SVG, so that a page needs no script, font or network."""

import html
import re
import secrets
from collections.abc import Callable
from functools import lru_cache

import mathra

STYLE = """
.formula { display: inline-flex; max-width: 100%; overflow: auto hidden;
  padding: .1em; margin: -.1em }
.formula.display { display: block; margin: .7em 0; text-align: center; box-sizing: border-box }
.formula svg { flex: none; max-width: none; font-size: 1.1em; overflow: visible }
.formula code { color: #a33; white-space: pre-wrap }
"""

# As in JupyterLab, a formula ends within its paragraph, and its content is not Markdown.
_INSIDE = r"(?:\\[^\n]|\\(?=\n)|(?!\n[ \t]*\n)[^\\])"
_NO_DOLLAR = rf"(?:\\text\{{[^{{}}]*\}}|(?!\$){_INSIDE})++"
_TOKEN = re.compile(
    rf"""
    ^[ ]{{0,3}}(?P<fence>```|~~~).*?(?:^[ ]{{0,3}}(?P=fence)|\Z)
    | (?P<ticks>`++)[^\n]*?(?P=ticks)
    | <div[ ]class="tex2jax_ignore.*?</div>
    | \$\$(?P<dollars>{_NO_DOLLAR})\$\$
    | \$(?P<dollar>{_NO_DOLLAR})\$
    | \\\\\[(?P<brackets>{_INSIDE}+?)\\\\\]
    | \\\\\((?P<parentheses>{_INSIDE}+?)\\\\\)
    | (?P<environment>\\begin\{{(?P<name>[a-zA-Z]+\*?)\}}{_INSIDE}*?\\end\{{(?P=name)\}})
    | (?P<escaped>\\\\?\$)
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_IS_DISPLAYED = {
    "dollars": True,
    "dollar": False,
    "brackets": True,
    "parentheses": False,
    "environment": True,
}
_DEFINITIONS = re.compile(r"\s*\\(def|let|(re)?newcommand|DeclareMathOperator)\b")
_BREAK_BEFORE_BRACKET = re.compile(r"\\\\(?=\s*\[(?![-+\d.,\s]+(pt|em|ex|mm|cm|in|px|mu)\s*\]))")
_STYLED_DIGIT = re.compile(
    r"\\(?P<style>mathbb|mathbf|boldsymbol|bm)\s*(?P<brace>\{)?(?P<digit>[0-9])(?(brace)\})"
)
_GLYPH = re.compile(r'<path(?=[^>]* id="(mathra-[\w-]+)")(?=[^>]* d="([^"]*)")[^>]*>(?:</path>)?')


def typeset(markdown: str, to_html: Callable[[str], str]) -> str:
    """The HTML that `to_html` makes of some Markdown, with its formulas drawn.

    Each formula is hidden from `to_html` behind a word that the text cannot hold.
    """
    word = f"formula{secrets.token_hex(8)}"
    sources: list[str] = []
    drawings: list[str] = []
    macros = ""

    def hide(token: re.Match[str]) -> str:
        nonlocal macros
        if token["escaped"]:
            return r"\$"
        kind = next((kind for kind in _IS_DISPLAYED if token[kind]), None)
        if kind is None:
            return token[0]
        latex = token[kind]
        if _is_quoted(token):
            latex = re.sub(r"\n[ \t>]*", "\n", latex)
        drawing = formula(macros + latex, is_displayed=_IS_DISPLAYED[kind])
        if _DEFINITIONS.match(latex) and drawing == "":
            macros += latex + "\n"
        sources.append(html.escape(token[0]))
        drawings.append(_as_typed(token[0]) if drawing is None else drawing)
        return f"{word}n{len(sources) - 1}n"

    page = to_html(_TOKEN.sub(hide, markdown))
    hidden = re.compile(rf"{word}n(\d+)n")
    # In code and inside a tag, a formula stays as it was typed.
    parts = re.split(r"(<code\b.*?</code>|<pre\b.*?</pre>|<[^<>]*>)", page, flags=re.DOTALL)
    parts[0::2] = [hidden.sub(lambda m: drawings[int(m[1])], part) for part in parts[0::2]]
    parts[1::2] = [hidden.sub(lambda m: sources[int(m[1])], part) for part in parts[1::2]]
    return "".join(parts)


@lru_cache(maxsize=4096)
def formula(latex: str, *, is_displayed: bool) -> str | None:
    """One formula as HTML, or `None` if it is faulty: a guess at it might change its meaning."""
    try:
        drawn = mathra.render(_for_mathra(latex), display=is_displayed)
    except ValueError:
        return None
    if drawn["warnings"]:
        return None
    if not drawn["text"] and _DEFINITIONS.match(latex):
        return ""
    svg = re.sub(r"<metadata>.*</metadata>|<style>.*</style>", "", drawn["svg"], flags=re.DOTALL)
    if is_displayed:
        return f'<span class="formula display">{svg}</span>'
    # The box around it scrolls if it is wider than the page, and so takes over its baseline.
    baseline = re.search(r' style="vertical-align:[^"]*"', svg)
    return f'<span class="formula"{baseline[0] if baseline else ""}>{svg}</span>'


def with_shared_glyphs(page: str) -> str:
    """The page with each glyph's outline only once, which makes it several times smaller."""
    first: dict[str, str] = {}
    renamed: dict[str, str] = {}

    def keep_first(glyph: re.Match[str]) -> str:
        name, outline = glyph.groups()
        is_new = outline not in first
        renamed[name] = first.setdefault(outline, name)
        return glyph[0] if is_new else ""

    page = _GLYPH.sub(keep_first, page)
    return re.sub(r'(?<=<use href="#)[\w-]+', lambda name: renamed.get(name[0], name[0]), page)


def _for_mathra(latex: str) -> str:
    """The same formula, without the forms that mathra reads otherwise than TeX does."""
    # A backslash that ends a line is a space in TeX.
    latex = re.sub(r"(?<!\\)\\\n", r"\\ ", latex)
    # mathra takes a line that begins with "u" or "eq" for a mangled "\nu" or "\neq".
    latex = latex.replace("\n", "\n ")
    # It takes whatever is in brackets at the start of a row for a length, and drops it.
    latex = _BREAK_BEFORE_BRACKET.sub(r"\\\\{}", latex)
    # It styles no digit, so an indicator or a vector of ones would look like the number.
    return _STYLED_DIGIT.sub(_as_unicode, latex)


def _as_unicode(styled: re.Match[str]) -> str:
    zero = "𝟘" if styled["style"] == "mathbb" else "𝟎"
    return "{" + chr(ord(zero) + int(styled["digit"])) + "}"


def _is_quoted(token: re.Match[str]) -> bool:
    """Whether it begins in a block quotation, whose marks also begin its later lines."""
    start = token.string.rfind("\n", 0, token.start()) + 1
    return token.string[start : token.start()].lstrip().startswith(">")


def _as_typed(source: str) -> str:
    return f'<span class="formula"><code>{html.escape(source)}</code></span>'
