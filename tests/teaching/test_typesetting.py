import re

import pytest

from finitedt.teaching.grading.writing.markup import markdown_html, student_html
from finitedt.teaching.typesetting import formula, with_shared_glyphs


def drawn(latex, is_displayed=False):
    drawing = formula(latex, is_displayed=is_displayed)
    assert "<svg" in drawing
    return drawing


@pytest.mark.parametrize(
    ("text", "latex", "is_displayed"),
    [
        ("so $a_1 * b_2 * c$.", "a_1 * b_2 * c", False),
        ("so $ a < b $.", " a < b ", False),
        (r"so \\(a\\).", "a", False),
        (r"so \\[a\\].", "a", True),
        ("so $$a\n- b$$ and", "a\n- b", True),
        ("> $$a\n> + b$$", "a\n+ b", True),
        ("| a |\n|---|\n| $|x|$ |", "|x|", False),
        (r"$1 \text{ if $x$}$", r"1 \text{ if $x$}", False),
        ("$$a \\\\\n[0, 1] \\\\[b]$$", r"a \\ \lbrack 0, 1] \\ \lbrack b]", True),
        (r"$\mathbf{1}_A \mathbb 1 \boldsymbol0$", "𝟏_A 𝟙 𝟎", False),
        (r"$\newcommand{\E}{\mathbb E}$ and $\E$", r"\mathbb E", False),
    ],
)
def test_formulas_are_found_as_in_jupyterlab(text, latex, is_displayed):
    def outlines(page):
        return re.findall(r' (?:d="|viewBox="|class="formula)[^"]*', page)

    assert outlines(student_html(text)) == outlines(drawn(latex, is_displayed))


@pytest.mark.parametrize("name", ["aligned", "align", "align*", "split", "eqnarray"])
def test_the_lines_of_an_environment_are_aligned(name):
    page = markdown_html(rf"\begin{{{name}}} a &= b \\ a + a + a &= b \end{{{name}}}")
    glyphs = re.findall(r'<use href="([^"]*)" x="([^"]*)" y="([^"]*)"', page)
    first, second = [(float(x), float(y)) for glyph, x, y in glyphs if glyph == glyphs[1][0]]
    assert first[0] == pytest.approx(second[0], abs=1) and first[1] > second[1]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`$a$`", "<code>$a$</code>"),
        ("```\n$a$\n```", "<code>$a$\n</code>"),
        ("    $a < b$", "<code>$a &lt; b$"),
        (r"\$5 and \\$6", "$5 and $6"),
        ("$5\n\nand $6", "$5</p>\n<p>and $6"),
        (r"$\unknown <b>$", r"<code>$\unknown &lt;b&gt;$</code>"),
        ("<b onclick='a()'>", "&lt;b onclick"),
        ("[a](javascript:b) ![c](d.png) <http://e>", "[a](javascript:b) ![c](d.png) &lt;http://e"),
        ("[1]: Wald", "[1]: Wald"),
    ],
)
def test_anything_else_stays_text(text, shown):
    page = student_html(text)
    assert shown in page and "<svg" not in page


def test_html_inside_a_formula_stays_text():
    page = student_html(r'$\text{<img src="a">}$ <div class="tex2jax_ignore"><i></div>')
    assert "<svg" in page and not re.search('<img|<i>|<div class="tex2', page)


def test_the_labels_of_a_table_are_not_formulas():
    table = '<div class="tex2jax_ignore mathjax_ignore"><p>$5 or $6</p></div>'
    assert table in markdown_html(table)


def test_a_page_holds_each_glyph_once():
    page = with_shared_glyphs(drawn("x + y") + drawn("y + x + x"))
    defined = re.findall(r'<path id="([^"]*)"', page)
    assert len(defined) == 3 and set(re.findall(r'href="#([^"]*)"', page)) == set(defined)


def test_a_length_after_a_line_break_is_not_drawn():
    assert drawn(r"a \\[-1.5ex] b", is_displayed=True).count("<use") == 2


def test_a_line_of_a_formula_may_begin_with_any_letter():
    assert "<svg" in student_html("$$\\begin{gathered}a = 1 \\\\\nu = 2\\end{gathered}$$")
