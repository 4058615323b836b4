import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

import finitedt as fdt
from finitedt.cli import main

OIL = Path(__file__).parent / "data" / "oil.toml"


def solve(*arguments):
    return CliRunner().invoke(main, ["solve", *map(str, arguments)])


def edited(tmp_path, old, new):
    path = tmp_path / "problem.toml"
    path.write_text(OIL.read_text("utf-8").replace(old, new), encoding="utf-8")
    return path


def test_a_file_in_format_1_opens():
    problem, oil = fdt.load(OIL), fdt.examples.oil()
    assert (problem.loss == oil.loss).all()
    assert (problem.likelihood == oil.likelihood).all()
    assert fdt.load_prior(OIL).tolist() == [Fraction(1, 5), Fraction(4, 5)]


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "oil.toml"
    path.write_text(OIL.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert solve(path).output == solve(OIL).output


def test_numbers_as_labels_and_floats_on_request(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_text("states = [1, 0.5]\nloss = [[1], [2.5]]\nexact = false")
    assert (fdt.load(path).states, fdt.load(path).exact) == ((1, 0.5), False)
    assert fdt.load_prior(path) is None
    path.write_text(path.read_text("utf-8") + '\nprior = {"0.5" = 1, 1 = 0}')
    assert fdt.load_prior(path).tolist() == [0, 1]


def test_the_report_and_the_json_agree():
    report, record = solve(OIL).output, json.loads(solve(OIL, "--json").stdout)
    for phrase in "Minimax value 261/59", "35/59", "Bayes risk 14/5", "5 vertices", "sell, share":
        assert phrase in report
    assert record["minimax"]["prior"] == ["24/59", "35/59"]
    assert record["bayes"]["actions"] == ["sell", "sell"]
    assert record["frontier"]["vertices"][0] == ["0", "12"]
    assert "Minimax regret 226/59" in solve(OIL, "--regret").output


def test_infinite_losses_leave_out_the_frontier(tmp_path):
    path = edited(tmp_path, "12", "inf")
    assert "some losses are infinite" in solve(path).output
    assert json.loads(solve(path, "--json").stdout)["frontier"] is None


@pytest.mark.parametrize("name", fdt.examples.ALL)
def test_every_example_is_solved_and_drawn(name, tmp_path):
    result = solve("--example", name, "--json", "--plot", tmp_path / "picture.png")
    answer = json.loads(result.stdout)["minimax"]
    assert answer["value"] == answer["lower"]
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.7", "0.6", "likelihood for state 'oil' sums to 9/10"),
        ("0.7", "nan", "observation 'dome' is NaN"),
        ("0.7", "7/10", "not valid TOML"),
        ("likelihood", "likelyhood", "unknown key 'likelyhood'"),
        ("format = 1", "format = 2", "format is 2"),
        ("dry = 0.8", "wet = 0.8", "unknown state 'wet'"),
    ],
)
def test_errors_take_one_line(tmp_path, old, new, message):
    result = solve(edited(tmp_path, old, new))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_an_infinite_minimax_value_does_not_cost_the_bayes_rule(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_text('loss = [[0, "inf"], ["inf", 0]]\nprior = [1, 0]\n')
    assert "every rule's worst risk is infinite" in solve(path).output
    record = json.loads(solve(path, "--json").output)
    assert (record["minimax"], record["bayes"]["value"]) == (None, "0")


def test_a_label_that_the_output_cannot_encode_is_escaped(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_text('states = ["θ₁", "é"]\nloss = [[0, 1], [1, 0]]', encoding="utf-8")
    command = [sys.executable, "-m", "finitedt", "solve", path]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u03b8\u2081" in output and "é" in output.decode("cp1252")
