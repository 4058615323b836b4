"""`finitedt solve` keeps fractions, unless a large table holds floats that a program wrote."""

import json
from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt

RATES = np.linspace(0.1, 0.9, 30)
LARGE = fdt.Problem(fdt.losses.squared(RATES), fdt.families.binomial(25, RATES))


def as_csv(table):
    return "\n".join(",".join(map(repr, row)) for row in table.tolist())


def test_a_large_table_of_long_decimals_is_solved_in_floats(solve):
    tables = {"loss": as_csv(LARGE.loss), "likelihood": as_csv(LARGE.likelihood)}
    record = json.loads(solve("--json", "--prior=uniform", **tables).stdout)
    assert not record["exact"] and "--exact" in record["notes"][0]
    assert record["minimax"]["value"] == pytest.approx(fdt.minimax(LARGE).value, rel=1e-7)
    assert record["bayes"]["value"] == pytest.approx(fdt.bayes(LARGE, "uniform").value, rel=1e-12)


def test_short_decimals_and_small_tables_stay_exact(answers):
    likelihood = np.full((2, 10_000), 0.0001)
    assert answers(loss="0,1\n1,0", likelihood=as_csv(likelihood))["exact"]
    value = answers(loss="0,0.123456789012\n0.123456789012,0")["minimax"]["value"]
    assert Fraction(value) == Fraction("0.123456789012") / 2
    assert answers("--floats", loss="0,1\n1,0")["minimax"]["value"] == 0.5


@pytest.mark.parametrize(
    ("stated", "flags", "exact"),
    [
        ("", [], False),
        ("", ["--exact"], True),
        ("exact = true", [], True),
        ("exact = true", ["--floats"], False),
    ],
)
def test_an_option_overrides_the_file_and_the_file_its_size(
    monkeypatch, tmp_path, answers, stated, flags, exact
):
    monkeypatch.setattr("finitedt.model.files.precision.MAX_LONG_ENTRIES", 3)
    path = tmp_path / "problem.toml"
    path.write_text(f"{stated}\nloss = [[0, 0.123456789012], [1, 0]]", encoding="utf-8")
    assert answers(path, *flags)["exact"] == exact
    assert fdt.load(path).exact
