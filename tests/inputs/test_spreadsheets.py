"""`finitedt solve` on the tables that people keep in a spreadsheet."""

from pathlib import Path

import pandas as pd
import pytest

SHEETS = Path(__file__).parents[1] / "data" / "sheets"
PAYOFFS = "Decision,Strong,Weak\nSmall,8,7\nMedium,14,5\nLarge,2000,-9.5\n"
PRIOR = "state,prior\nStrong,0.8\nWeak,0.2\n"


def test_the_textbook_criteria(solve, answers):
    tables = {"payoffs": PAYOFFS.replace("2000,-9.5", "20,-9"), "prior": PRIOR}
    report = solve("--actions-in-rows", **tables).stdout
    assert "Expected value: Large, expected payoff 71/5 (14.2); EVPI 16/5 (3.2)" in report
    assert "Maximax: Large, best payoff 20" in report
    assert "Maximin: Small, worst payoff 7" in report
    assert "Least worst regret: Medium, worst regret 6" in report
    criteria = answers("--actions-in-rows", **tables)["criteria"]
    assert criteria["worst"] == {"actions": ["Small"], "value": "-7"}
    assert "Minimax: 0 or 1, worst loss 1" in solve(loss="0,1\n1,0").stdout


def test_the_oil_problem_from_three_files(answers):
    loss, likelihood = (
        ",drill,sell,share\noil,0,10,5\ndry,12,1,6",
        ",flat,dome\ndry,60%,40%\noil,30%,70%",
    )
    record = answers(loss=loss, likelihood=likelihood, prior="dry,oil\n4/5,1/5")
    assert (record["minimax"]["value"], record["bayes"]["value"]) == ("261/59", "14/5")
    assert record["criteria"] is None


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAYOFFS.replace("\n", "\r\n"),
        "Decision;Strong;Weak\nSmall;8;7\nMedium;14;5\nLarge;2.000;-9,50\n",
        PAYOFFS.replace(",", "\t"),
        PAYOFFS.replace("Small", ",$,$\nSmall"),
        "Plant size,,\n,,\n,State of nature,\n" + PAYOFFS + "\nSource: our own estimates\n",
        ',Strong,Weak\nSmall,$8,$7\nMedium,$14,$5\nLarge,"$2,000",($9.50)\n',
        '"Strong","Weak"\n"Small",8,7\n"Medium",14,5\n"Large",2000,-9.5\n',
        ",Decision,Strong,Weak,Notes\n,Small,8,7,\n,Medium,14,5,ok\n,Large,2000,-9.5,\n",
    ],
)
def test_a_table_as_people_save_it(solve, answers, text):
    clean = solve("--actions-in-rows", payoffs=PAYOFFS, prior=PRIOR)
    assert answers("--actions-in-rows", payoffs=text)["states"] == [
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
def test_a_prior_as_people_save_it(answers, text):
    record = answers("--actions-in-rows", payoffs=PAYOFFS, prior=text)
    assert record["bayes"]["prior"] == ["4/5", "1/5"]


def test_other_places_for_the_prior(answers):
    for flags, table, prior in (
        ([], PAYOFFS + "Probability,0.8,0.2\n", ["4/5", "1/5"]),
        (["--prior", "80%,20%"], PAYOFFS, ["4/5", "1/5"]),
        (["--prior", "uniform"], PAYOFFS, ["1/2", "1/2"]),
    ):
        record = answers("--actions-in-rows", *flags, payoffs=table)
        assert (record["actions"], record["bayes"]["prior"]) == (
            ["Small", "Medium", "Large"],
            prior,
        )


def test_odd_names_are_only_names(answers):
    record = answers(loss="State,Wait,Prior authorization\n# 1,0,1\n# 2,5,0")
    assert (record["states"], record["actions"][1]) == (["# 1", "# 2"], "Prior authorization")


def test_names_that_were_marked_as_text_lose_the_mark(answers):
    assert answers(loss="state,'=a,b\n'+10% demand,0,1\nflat,5,0")["states"][0] == "+10% demand"


def test_numbers_as_states(answers):
    for prior in "20,0.75\n10,0.25", "20,10\n0.75,0.25":
        record = answers(loss="state,a,b\n10,0,1\n20,1,0", prior=prior)
        assert record["bayes"]["prior"] == ["1/4", "3/4"]


def test_an_excel_workbook(solve, answers, tmp_path):
    path = tmp_path / "loss.xlsx"
    pd.DataFrame([[0.1 + 0.2, 1], [1, 0]], ["a", "b"], ["x", "y"]).to_excel(path, startrow=2)
    assert answers("--loss", path)["minimax"]["value"] == "10/17"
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
        ({"loss": ",a,b\nx,8.000,700\ny,20.000,900"}, "decimals or for thousands"),
        ({"loss": ",a,b,P\nx,$8.000,$7,0.5\ny,$2,$9,0.5"}, "decimals or for thousands"),
        ({"loss": ',a,b\nx,"380,000",1\ny,1,2'}, "decimals or for thousands"),
        ({"loss": ",a,b\nx,-,1\ny,1,2"}, "write 0 for zero"),
        ({"loss": ",a,b\nx,3,1\ny,1,2\n,,\nRegret,a,b\nx,2,0\ny,0,1"}, "a second table"),
        ({"loss": ",a,b,P\nx,tbd,7,.5\ny,2,9,.5\nEV,3,8,"}, "is 'tbd'"),
        ({"loss": ""}, "no table"),
        ({"loss": ",a,b\nx,1,2\ny,2,1", "prior": "x,n/a\ny,0.5"}, "state 'x' is 'n/a'"),
        ({"loss": ",a,b\nx,1,2\ny,2,1", "likelihood": ",u,v\nx,.5,.4\ny,1,0"}, "likelihood.csv"),
    ],
)
def test_what_could_be_misread_is_refused(solve, tables, message):
    result = solve(**tables)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "flags", "action", "payoff"),
    [
        ("working_column", ["--prior=uniform", "--ignore=Maximum in a Row"], "B", 55),
        ("working_column", ["--prior=0.5,0.5"], "B", 55),
        ("newsvendor", [], "150", 210),
        ("probability_total", [], "A1", 64),
        ("thousands", ["--prior=uniform"], "Large", 400_000),
        ("accounting_zero", ["--prior=uniform"], "Large", 5500),
        ("en_dash", ["--prior=uniform"], "Small", 75),
    ],
)
def test_tables_as_people_type_them(answers, name, flags, action, payoff):
    record = answers("--payoffs", SHEETS / f"{name}.csv", "--actions-in-rows", *flags)
    assert record["criteria"]["expected"] == {"actions": [action], "value": str(-payoff)}


@pytest.mark.parametrize(
    ("name", "message"),
    [("working_column", "--ignore 'Maximum in a Row'"), ("dots_for_thousands", "(20000)")],
)
def test_ambiguous_tables_as_people_type_them(solve, name, message):
    result = solve("--payoffs", SHEETS / f"{name}.csv", "--actions-in-rows", "--prior=uniform")
    assert result.exit_code == 1 and message in result.stderr


def test_a_line_of_probabilities_in_spanish(solve):
    report = solve("--loss", SHEETS / "spanish_losses.csv").stdout
    assert "Expected value: Alquilar, expected loss 60" in report
    assert "the column 'Probabilidad'" in report


@pytest.mark.parametrize(
    ("cells", "risk"),
    [
        ("1.200.000;8.000", ["1200000", "8000"]),
        ("1,200,000;8,000", ["1200000", "8000"]),
        ("1,20,000;8,000", ["120000", "8000"]),
        ("$1,200;8,000", ["1200", "8000"]),
        ("1.200,50 €;- €", ["2401/2", "0"]),
        ("R$ 1.200,50;R$ -", ["2401/2", "0"]),
        ("Rs. 500;Rs. 1,20,000", ["500", "120000"]),
        ("CHF 1'200;—3 CHF", ["1200", "-3"]),
        ("1 200 zł;‑3 zł", ["1200", "-3"]),
        ("7 000,5;900-", ["14001/2", "-900"]),
        ("8.0000;700", ["8", "700"]),
        ("8,0000;700", ["8", "700"]),
    ],
)
def test_number_formats(answers, cells, risk):
    assert answers("--actions-in-rows", loss=f";x;y\nact;{cells}")["minimax"]["risk"] == risk


def test_three_decimals_are_decimals_among_small_numbers(answers):
    assert answers(loss=",a\nx,1.125\ny,3")["minimax"]["risk"] == ["9/8", "3"]


def test_the_numbers_of_a_workbook_are_never_taken_for_thousands(solve, answers, tmp_path):
    path = tmp_path / "loss.xlsx"
    pd.DataFrame({"a": [1.125, 700]}, ["x", "y"]).to_excel(path)
    assert answers("--loss", path)["minimax"]["risk"] == ["9/8", "700"]
    pd.DataFrame({"a": [1.125, "2,5"]}, ["x", "y"]).to_excel(path)
    assert "'2,5'" in solve("--loss", path).stderr


def test_a_workbook_with_several_sheets_says_which_was_read(solve, tmp_path):
    path = tmp_path / "book.xlsx"
    sheets = {"Costs": pd.DataFrame({"a": [3, 1]}, ["x", "y"]), "About": pd.DataFrame({"Hi": []})}
    for names in ["Costs"], ["Costs", "About"], ["About", "Costs"]:
        with pd.ExcelWriter(path) as book:
            for name in names:
                sheets[name].to_excel(book, sheet_name=name)
        result = solve("--loss", path)
        assert result.exit_code == (names[0] == "About")
        assert ("first sheet" in result.output) == (repr(names[0]) in result.output)
        assert ("first sheet" in result.output) == (len(names) > 1)


SURVEY = ["--payoffs", SHEETS / "survey_payoffs.csv", "--actions-in-rows"]
POSTERIORS = (SHEETS / "survey_posteriors.csv").read_text("utf-8")


@pytest.mark.parametrize("text", [POSTERIORS, ",F,U\nS1,0.6,0.2\nS2,0.4,0.8"])
def test_posteriors_are_recognised_and_solved(solve, text):
    assert "--posteriors" in solve(*SURVEY, "--prior=0.4,0.6", likelihood=text).stderr
    report = solve(*SURVEY, "--prior=0.4,0.6", posteriors=text).stdout
    for phrase in "Expected payoff 294", "D2, expected payoff 276", "EVSI 18:", "EVPI 72:":
        assert phrase in report


@pytest.mark.parametrize(
    "tables",
    [
        {"posteriors": ",S1,S2\nS1,.6,.4\nS2,.2,.8", "prior": "Our,view\nState,p\nS1,.4\nS2,.6"},
        {"posteriors": ",P(x),S2,S1\nF,0.5,0.4,0.6\nU,0.5,0.8,0.2"},
        {"posteriors": ",S1,S2,Suma\nF,0.6,0.4,1\nU,0.2,0.8,1", "prior": "40\n60"},
        {"likelihood": ",F,U,Summe\nS1,3/4,1/4,1\nS2,1/3,2/3,1", "prior": "S1,.4\nS2,.6\nΣ,1"},
        {"likelihood": ",S1,S2\nF,3/4,1/3\nU,1/4,2/3\n合計,1,1", "prior": "40%,60%,100%"},
    ],
)
def test_the_same_survey_in_other_forms(answers, tables):
    record = answers(*SURVEY, **tables)
    assert record["bayes"]["value"] == "-294"
    assert record["information"] == {
        "action_without_data": "D2",
        "risk_without_data": "-276",
        "evsi": "18",
        "evpi": "72",
    }


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ([], POSTERIORS, "add --prior"),
        (["--prior=0.9,0.1"], POSTERIORS, "average to the prior"),
        (["--prior=0.4,0.6"], POSTERIORS + "N,0.4,0.6", "does not settle"),
        (["--prior=0.5,0.5"], ",S1,S2,P\nF,.6,.4,.5\nU,.2,.8,.5", "average to 0.4, 0.6"),
    ],
)
def test_posteriors_that_give_no_one_likelihood(solve, flags, text, message):
    assert message in solve(*SURVEY, *flags, posteriors=text).stderr


def test_an_observation_as_likely_as_the_rest_is_no_total(answers):
    record = answers(*SURVEY, likelihood=",a,b,c\nS1,.2,.3,.5\nS2,.4,.1,.5")
    assert record["observations"] == ["a", "b", "c"]
