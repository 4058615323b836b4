"""In CSV and Excel, a frame's labels stay text, its numbers stay numbers, and it goes back in."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import finitedt as fdt

LIKELIHOOD = [["3/4", "1/4"], ["1/3", "2/3"]]
PROBLEM = fdt.Problem(
    [["-3/5", 3], [5, -1]],
    LIKELIHOOD,
    states=["=SUM(A1)", "@x"],
    actions=["+10% stock", "a;=1+1"],
    observations=["-ve", "{=A1}"],
)


def cells(frame, **options):
    return list(csv.reader(io.StringIO(frame.to_csv(**options))))


def through_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()), index_col=list(range(frame.index.nlevels)))


def test_labels_are_marked_and_numbers_are_not():
    frame = PROBLEM.to_frame()
    assert cells(frame) == [
        ["state", "'+10% stock", "a;'=1+1"],
        ["'=SUM(A1)", "-3/5", "3"],
        ["'@x", "5", "-1"],
    ]
    assert frame.index.tolist() == ["=SUM(A1)", "@x"]
    first = [row[:2] for row in cells(frame)]
    assert cells(frame, columns=["+10% stock"]) == cells(frame["+10% stock"]) == first
    assert cells(frame.reset_index(), index=False) == cells(frame)
    assert cells(pd.concat({"=1": frame}, names=["=2"]))[:2] == [
        ["'=2", *cells(frame)[0]],
        ["'=1", *cells(frame)[1]],
    ]


@pytest.mark.parametrize(
    "labels",
    [["-3/5", "-0.5"], ["+", "-"], [(-1, -2, -3), (0, -1)], ["(-2, -1]", "-5%"], [-1, -0.5]],
)
def test_what_is_no_formula_is_written_as_pandas_writes_it(labels):
    frame = fdt.Problem([[-0.25, 1], [1, 0]], states=labels, actions=labels).to_frame()
    for options in {}, {"float_format": "%.3f", "sep": ";", "decimal": ","}:
        assert frame.to_csv(**options) == pd.DataFrame(frame).to_csv(**options)


def test_a_workbook_holds_no_formula(tmp_path):
    frame = PROBLEM.to_frame()
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="openpyxl") as book:
        frame.to_excel(book, sheet_name="all")
        frame["+10% stock"].to_excel(book, sheet_name="column")
        frame.reset_index().to_excel(book, sheet_name="cells")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert [row[:2] for row in book["all"].values] == [
        ("state", "+10% stock"),
        ("'=SUM(A1)", "-3/5"),
        ("@x", "5"),
    ]


def test_a_rule_goes_back_in():
    rule = PROBLEM.rule(matrix=[["1/3", "2/3"], [0, 1]])
    assert PROBLEM.rule(through_csv(rule.to_frame())[::-1]) == rule


def test_a_policy_goes_back_in():
    problem = fdt.SequentialProblem(PROBLEM, cost="1/100", horizon=2)
    policy = fdt.bayes(problem, "uniform").policy
    frame = through_csv(policy.to_frame())
    assert set(frame["action"].dropna()) == {"'+10% stock", "a;'=1+1"}
    assert np.array_equal(problem.risk(frame), problem.risk(policy))


def test_a_column_is_typeset_as_its_frame_is():
    frame = PROBLEM.to_frame()
    assert frame["+10% stock"].to_latex() == frame[["+10% stock"]].to_latex()
