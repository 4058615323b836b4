"""`finitedt solve` on the tables that people keep in a spreadsheet."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from finitedt.cli import main

PAYOFFS = "Decision,Strong,Weak\nSmall,8,7\nMedium,14,5\nLarge,2000,-9.5\n"
PRIOR = "state,prior\nStrong,0.8\nWeak,0.2\n"


@pytest.fixture
def solve(tmp_path):
    def run(*flags, **tables):
        for name, text in tables.items():
            path = tmp_path / f"{name}.csv"
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
            flags += (f"--{name}", str(path))
        return CliRunner().invoke(main, ["solve", *map(str, flags)])

    return run


def answers(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_textbook_criteria(solve):
    tables = {"payoffs": PAYOFFS.replace("2000,-9.5", "20,-9"), "prior": PRIOR}
    report = solve("--actions-in-rows", **tables).stdout
    assert "Expected value: Large, expected payoff 71/5 (14.2); EVPI 16/5 (3.2)" in report
    assert "Maximin: Small, worst payoff 7" in report
    assert "Least worst regret: Medium, worst regret 6" in report
    criteria = answers(solve("--actions-in-rows", "--json", **tables))["criteria"]
    assert criteria["worst"] == {"actions": ["Small"], "value": "-7"}
    assert "Minimax: 0 or 1, worst loss 1" in solve(loss="0,1\n1,0").stdout


def test_the_oil_problem_from_three_files(solve):
    loss, likelihood = (
        ",drill,sell,share\noil,0,10,5\ndry,12,1,6",
        ",flat,dome\ndry,60%,40%\noil,30%,70%",
    )
    record = answers(solve("--json", loss=loss, likelihood=likelihood, prior="dry,oil\n4/5,1/5"))
    assert (record["minimax"]["value"], record["bayes"]["value"]) == ("261/59", "14/5")
    assert record["criteria"] is None


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAYOFFS.replace("\n", "\r\n"),
        "Decision;Strong;Weak\nSmall;8;7\nMedium;14;5\nLarge;2.000;-9,50\n",
        PAYOFFS.replace(",", "\t"),
        "Plant size,,\n,,\n,State of nature,\n" + PAYOFFS + "\nSource: our own estimates\n",
        ',Strong,Weak\nSmall,$8,$7\nMedium,$14,$5\nLarge,"$2,000",($9.50)\n',
        '"Strong","Weak"\n"Small",8,7\n"Medium",14,5\n"Large",2000,-9.5\n',
        ",Decision,Strong,Weak,Notes\n,Small,8,7,\n,Medium,14,5,ok\n,Large,2000,-9.5,\n",
    ],
)
def test_a_table_as_people_save_it(solve, text):
    clean = solve("--actions-in-rows", payoffs=PAYOFFS, prior=PRIOR)
    assert answers(solve("--actions-in-rows", "--json", payoffs=text))["states"] == [
        "Strong",
        "Weak",
    ]
    assert solve("--actions-in-rows", payoffs=text, prior=PRIOR).output == clean.output


@pytest.mark.parametrize(
    "text",
    [
        PRIOR, "Weak,20%\nStrong,80%", "0.8\n0.2", "0.8,0.2", "Weak,Strong\n0.2,0.8", "p\n0.8\n0.2",
        ",Weak,Strong\nprobability,0.2,0.8", PRIOR + "Total,1\n", "Strong;0,8\nWeak;0,2",
        ",prior\nWeak,0.2\nStrong,0.8", "prior,state\n0.2,Weak\n0.8,Strong", "prior,0.8,0.2",
    ],
)  # fmt: skip
def test_a_prior_as_people_save_it(solve, text):
    record = answers(solve("--actions-in-rows", "--json", payoffs=PAYOFFS, prior=text))
    assert record["bayes"]["prior"] == ["4/5", "1/5"]


def test_other_places_for_the_prior(solve):
    for flags, table, prior in (
        ([], PAYOFFS + "Probability,0.8,0.2\n", ["4/5", "1/5"]),
        (["--prior", "80%,20%"], PAYOFFS, ["4/5", "1/5"]),
        (["--prior", "uniform"], PAYOFFS, ["1/2", "1/2"]),
    ):
        record = answers(solve("--actions-in-rows", "--json", *flags, payoffs=table))
        assert (record["actions"], record["bayes"]["prior"]) == (
            ["Small", "Medium", "Large"],
            prior,
        )


def test_odd_names_are_only_names(solve):
    record = answers(solve("--json", loss="State,Wait,Prior authorization\n# 1,0,1\n# 2,5,0"))
    assert (record["states"], record["actions"][1]) == (["# 1", "# 2"], "Prior authorization")


def test_numbers_as_states(solve):
    for prior in "20,0.75\n10,0.25", "20,10\n0.75,0.25":
        record = answers(solve("--json", loss="state,a,b\n10,0,1\n20,1,0", prior=prior))
        assert record["bayes"]["prior"] == ["1/4", "3/4"]


def test_an_excel_workbook(solve, tmp_path):
    path = tmp_path / "loss.xlsx"
    pd.DataFrame([[0.1 + 0.2, 1], [1, 0]], ["a", "b"], ["x", "y"]).to_excel(path, startrow=2)
    assert answers(solve("--json", "--loss", path))["minimax"]["value"] == "10/17"
    path.write_text("a,b")
    assert "not an Excel workbook" in solve("--loss", path).stderr


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"payoffs": PAYOFFS}, "transposed; add --actions-in-rows"),
        ({"payoffs": PAYOFFS[8:], "prior": PRIOR}, "looks transposed"),
        ({"payoffs": PAYOFFS[8:] + "Probability,.8,.2"}, "transposed; add --actions-in-rows"),
        ({"loss": "wait,treat,refer\n0,1,2\n20,2,3"}, "could be numbers or the names of the rows"),
        ({"loss": "well,0,1\nill,20,2"}, "could be numbers or the names of the columns"),
        ({"loss": ",a,b\nx,1,2\nTotal,1,2"}, "summary"),
        ({"loss": ",a,b\nx,1,2\ny,,"}, "state 'y' and action 'a' is empty"),
        ({"loss": ",a,b\nx,tbd,n/a\ny,1,2"}, "is 'tbd'"),
        ({"loss": ";a;b\nx;1.200;2\ny;1;2"}, "decimals or for thousands"),
        ({"loss": ",a,b\nx,1,2".encode("utf-16")}, "not UTF-8"),
        ({"loss": ",a,b,Max,Probability\nx,1,2,2,.5\ny,2,1,2,.5"}, "'Max' looks like a summary"),
        ({"loss": ",a,b\nx,1,2\nDo nothing at all,,"}, "is empty"),
        ({"loss": "\ta\tb\nx\t1.200 €\t2\ny\t1\t2"}, "decimals or for thousands"),
        ({"loss": ""}, "no table"),
        ({"loss": ",a,b\nx,1,2\ny,2,1", "prior": "x,n/a\ny,0.5"}, "state 'x' is 'n/a'"),
        ({"loss": ",a,b\nx,1,2\ny,2,1", "likelihood": ",u,v\nx,.5,.4\ny,1,0"}, "likelihood.csv"),
    ],
)
def test_what_could_be_misread_is_refused(solve, tables, message):
    result = solve(**tables)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
