"""A frame's LaTeX: labels stay text, and numbers keep their digits."""

import shutil
import subprocess
from fractions import Fraction

import pandas as pd
import pytest

import finitedt as fdt

from every_result import GROUPS, results


def rows(frame, **options):
    lines = frame.to_latex(**options).splitlines()
    return [line.removesuffix(r" \\") for line in lines if line.endswith(r"\\")]


def test_labels_are_escaped_and_fractions_stay_fractions():
    assert rows(results("exact")["bayes"].to_frame()) == [
        "state & prior & risk",
        r"R\&D & 1/2 & 3/4",
        r"top\_5\% & 1/2 & 7/3",
    ]
    assert rows(results("exact")["rule"].to_frame()) == [
        r"observation & \#1 \{wait\} & \$ sell \textasciicircum{}\textasciitilde{}\textbackslash{}",
        r"\textless{}5 & 1 & 0",
        "{}[5, 10) & 0 & 1",
        "{}*never* &  & ",
    ]


def test_numbers_keep_their_size_and_sign():
    numbers = [1.5e-12, -0.25, 2e20, float("inf"), 1 / 3]
    frame = fdt.Problem([numbers], states=[0.1]).to_frame()
    assert rows(frame)[-1] == (
        r"0.1 & $1.5 \times 10^{-12}$ & $-0.25$ & $2 \times 10^{20}$ & $\infty$ & 0.333333"
    )
    long = fdt.Problem([[Fraction(10**20 + 1, 3 * 10**20), Fraction(-1, 3)]]).to_frame()
    assert rows(long)[-1] == r"0 & $\approx 0.333333$ & $-1/3$"


def test_the_options_of_pandas_work(tmp_path):
    frame = results("exact")["bayes"].to_frame()
    assert rows(frame, float_format="%.2f")[1] == r"R\&D & 0.50 & 0.75"
    assert rows(frame, escape=False)[1] == "R&D & 1/2 & 3/4"
    assert rows(frame, columns=["risk"], index=False) == ["risk", "3/4", "7/3"]
    assert rows(frame, header=[r"$\pi$", "$R$"])[0] == r" & $\pi$ & $R$"
    assert rows(frame, formatters={"risk": "${}$".format})[1] == r"R\&D & 1/2 & $3/4$"
    assert rows(frame, bold_rows=True)[-1].startswith(r"\textbf{top\_5\%}")
    frame.to_latex(tmp_path / "table.tex", caption="Risks")
    assert r"\caption{Risks}" in (tmp_path / "table.tex").read_text()
    assert r"\begin{tabular}{lrr}" in frame.to_latex()


def test_a_table_made_from_frames_is_typeset_alike():
    frame = results("exact")["bayes"].to_frame()
    table = pd.concat({"a_1": frame, "a_2": frame}).astype(float).round(1)
    assert rows(table)[:2] == [" & state & prior & risk", r"a\_1 & R\&D & 0.5 & 0.8"]
    assert rows(frame.T)[0] == r" & R\&D & top\_5\%"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_frame_compiles(tmp_path):
    found = [result for group in GROUPS for result in results(group).values()]
    tables = [result.to_frame().to_latex() for result in found if hasattr(result, "to_frame")]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([start, *tables, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1000:]
