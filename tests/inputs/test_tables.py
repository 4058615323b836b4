"""Tables, weights and functions as users bring them."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, sparse, stats
from sklearn import metrics

import finitedt as fdt
from finitedt import families, losses

COIN = families.binomial(10, [0.2, 0.5, 0.8])


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_weights_on_the_alternative(form):
    test = fdt.most_powerful_test(COIN, 0.5, form({0.2: 0.99, 0.8: 0.01}), 0.05)
    assert test.power == pytest.approx(0.639, abs=5e-4)
    assert test.power == pytest.approx(test.power_function @ [0.99, 0, 0.01])
    assert "average power" in str(test) and not test.is_uniformly_most_powerful
    with pytest.raises(ValueError, match="null has weights"):
        fdt.most_powerful_test(COIN, form({0.5: 1}), 0.8, 0.05)


@pytest.mark.parametrize("seed", range(8))
def test_the_weighted_test_agrees_with_scipy_and_carries_its_proof(seed):
    rng = np.random.default_rng(seed)
    law, weights = rng.dirichlet(np.ones(7), 6), rng.integers(1, 5, 3)
    test = fdt.most_powerful_test(law, [0, 1, 2], dict(zip([3, 4, 5], weights)), 0.1)
    q = weights @ law[3:] / weights.sum()
    best = optimize.linprog(-q, law[:3], [0.1] * 3, bounds=(0, 1))
    assert test.power == pytest.approx(-best.fun)
    surplus = q - test.threshold * test.null_prior @ law[:3]
    assert test.power == pytest.approx(test.threshold * 0.1 + surplus.clip(0).sum())


def test_a_weighted_test_may_be_uniformly_most_powerful():
    coin = families.binomial(5, ["1/4", "1/2", "3/4"])
    test = fdt.most_powerful_test(coin, "1/4", {"1/4": 0, "1/2": 1, "3/4": 2}, "1/10")
    assert test.is_uniformly_most_powerful
    assert test.alternative_prior.tolist() == [Fraction(1, 3), Fraction(2, 3)]


def test_a_bare_series_could_be_states_or_weights():
    with pytest.raises(ValueError, match="states or weights"):
        fdt.most_powerful_test(COIN, 0.5, pd.Series([0.2, 0.8]), 0.05)


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"wait": [0, 20], "treat": [1, 2]}),
        pl.DataFrame({"state": ["ill", "well"], "wait": [20, 0], "treat": [2, 1]}),
        np.array([(0, 1), (20, 2)], dtype=[("wait", int), ("treat", int)]),
    ],
)
def test_any_frame_is_read_by_its_column_names(frame):
    problem = fdt.Problem(frame, states=["well", "ill"], actions=["treat", "wait"])
    assert problem.loss.tolist() == [[1, 0], [2, 20]]
    with pytest.raises(ValueError, match="unknown action 'wait'"):
        fdt.Problem(frame, actions=["treat", "refer"])


def test_a_frames_column_of_numeric_states():
    problem = fdt.Problem(pl.LazyFrame({"state": [1, 2], "wait": [0, 20], "treat": [1, 2]}))
    assert (problem.states, problem.actions) == ((1, 2), ("wait", "treat"))


def test_frames_as_rules_priors_and_data():
    oil = fdt.examples.oil()
    rule = oil.rule(pl.DataFrame({"share": [0, 1], "sell": [1, 0], "drill": [0, 0]}))
    assert rule.act(pl.Series(["dome", "flat"])).tolist() == ["share", "sell"]
    priors = fdt.priors.hull(pl.DataFrame({"dry": [0.8], "oil": [0.2]}))
    assert fdt.minimax(oil, priors=priors).value == Fraction(14, 5)


def test_a_sparse_likelihood():
    dense = np.array([[0.5, 0.5, 0], [0, 0.25, 0.75]])
    for form in sparse.csr_array, sparse.coo_matrix:
        assert np.array_equal(fdt.Problem([[0, 1], [1, 0]], form(dense)).likelihood, dense)
    with pytest.raises(ValueError, match="past the limit"):
        fdt.Experiment(sparse.eye_array(10**5))


@pytest.mark.parametrize(
    ("law", "same"),
    [
        (stats.binom(2000, [0.02, 0.03]), families.binomial(2000, [0.02, 0.03])),
        ([stats.poisson(1), stats.poisson(2)], families.poisson([1, 2])),
        (stats.norm([[0], [1]]), families.normal([0, 1], [-50, 0, 1])),
    ],
)
def test_a_scipy_distribution_gets_the_line_that_converts_it(law, same):
    with pytest.raises(ValueError, match="scipy.stats") as error:
        fdt.Problem([[0, 1], [1, 0]], law)
    names = {"fdt": fdt, "likelihood": law, "states": same.states, "edges": [-50, 0, 1]}
    found = eval(str(error.value).split("with: ")[1], names)
    assert (found.states, found.observations) == (same.states, same.observations)
    assert found.log_matrix == pytest.approx(same.log_matrix, abs=1e-9)


def test_a_scipy_prior_gets_its_line_too():
    problem = fdt.Problem(losses.squared([0, 0.5, 1]))
    names = {"np": np, "problem": problem, "prior": stats.beta(0.5, 0.5)}
    with pytest.raises(ValueError, match="scipy.stats") as error:
        fdt.bayes(problem, names["prior"])
    exec(str(error.value).split("with: ")[1], names)
    assert problem.prior(names["prior"]) == pytest.approx([1 / 3] * 3)


def test_vector_states():
    states, actions = np.array([[0, 0], [3, 4]]), [(0, 0), (3, 0)]
    assert losses.squared(states, actions).to_numpy().tolist() == [[0, 9], [25, 16]]
    assert losses.absolute(states, actions).to_numpy().tolist() == [[0, 3], [7, 4]]
    assert losses.tolerance(states, actions, 3).to_numpy().tolist() == [[0, 0], [1, 1]]
    with pytest.raises(ValueError, match="2 coordinates and actions have 1"):
        losses.squared(states, [0, 1])


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("30%", "3/10"), ("12.5 %", "1/8"), ("$1,200", 1200), ("-$3.50", "-7/2"), ("(500)", -500),
        ("1,200.5", "2401/2"), ("1,200,000", 1200000), ("1 200 €", 1200), ("($20)", -20),
    ],
)  # fmt: skip
def test_text_cells(text, number):
    assert fdt.Problem([[text]]).loss[0, 0] == Fraction(number)


@pytest.mark.parametrize("text", ["1,200", "1,5", "%", "30%%", "(-5)", "1 2", "$"])
def test_doubtful_text_cells_are_refused(text):
    with pytest.raises(ValueError, match="expected a number"):
        fdt.Problem([[text]])


@pytest.mark.parametrize("prior", [[0.5, 0.3, 0.2], {"boom": 0.5, "flat": 0.3, "bust": 0.2}])
def test_a_payoff_table_with_actions_in_rows(prior):
    table = pd.DataFrame([[9, 4, -3], [5, 5, 5]], ["stocks", "bonds"], ["boom", "flat", "bust"])
    with pytest.raises(ValueError, match="payoff table looks transposed"):
        fdt.bayes(fdt.Problem.from_payoffs(table), prior)


def test_results_of_payoffs_print_as_payoffs():
    problem = fdt.Problem.from_payoffs([[60, 20], [10, 30]], [["3/4", "1/4"], ["1/4", "3/4"]])
    best = fdt.bayes(problem, "uniform")
    assert best.value == Fraction(-75, 2) and str(best).startswith("Expected payoff 75/2")
    for result in (
        problem,
        best,
        fdt.minimax(problem),
        fdt.minimax(problem.among([[0, 0], [1, 1]]), priors=fdt.priors.box("1/4")),
        fdt.restricted_bayes(problem, "uniform", -27),
        fdt.admissibility(problem, [1, 0]),
        fdt.value_of_information(problem, "uniform"),
        fdt.sequential(problem, "uniform", cost=1, horizon=2),
        fdt.loss_distribution(problem, best.rule, "uniform"),
        fdt.essential_completeness(problem, [[0, 0]]),
        fdt.frontier(problem),
    ):
        text = str(result).lower()
        assert "payoff" in text and " -" not in text and "risk" not in text, text
    assert str(fdt.bayes(problem.regret(), "uniform")).startswith("Bayes regret")


def textbook_log_loss(y_true, y_pred):
    return -np.log(y_pred if y_true else 1 - y_pred)


@pytest.mark.parametrize(
    ("score", "order"),
    [
        (textbook_log_loss, "outcome, report"),
        (metrics.log_loss, "outcome, report"),
        (lambda y, p: textbook_log_loss(y, p), "outcome, report"),
        (
            lambda predicted_label, actual: textbook_log_loss(actual, predicted_label),
            "report, outcome",
        ),
        (lambda a, b: textbook_log_loss(b, a), "report, outcome"),
    ],
)
def test_a_score_is_called_in_the_order_of_its_names(score, order):
    verdict = fdt.properness(score, np.linspace(0.1, 0.9, 5))
    assert verdict.strict and f"loss({order})" in str(verdict)


def test_a_sample_of_raw_scores_is_not_a_law():
    rng = np.random.default_rng(0)
    y, score = rng.integers(0, 2, 500), rng.random(500)
    for table in (
        pd.crosstab(y, score),
        pd.crosstab(y, score.round(3)),
        pd.crosstab(y, score, normalize=True),
        pd.crosstab(y, (score * 10**6).astype(int), normalize=True),
    ):
        with pytest.raises(ValueError, match="Bin the observations.*is_law=True"):
            fdt.from_joint(table)
    assert fdt.roc(fdt.from_joint(pd.crosstab(y, score), is_law=True)[0], 0, 1).area == 1
    assert fdt.roc(fdt.from_joint(pd.crosstab(y, pd.qcut(score, 10)))[0], 0, 1).area < 0.62
    assert fdt.from_joint(np.eye(40) / 40)[1] == pytest.approx(1 / 40)


@pytest.mark.parametrize("solver", [cp.CLARABEL, cp.SCS, cp.HIGHS])
def test_a_cvxpy_solution_becomes_a_rule(solver):
    oil = fdt.examples.oil()
    model = fdt.cvxpy_model(oil)
    with pytest.raises(ValueError, match="no value"):
        model.to_rule()
    cp.Problem(cp.Minimize(cp.max(model.risk)), model.constraints).solve(solver)
    rule = model.to_rule()
    assert rule.matrix.sum(axis=1).tolist() == [1, 1]
    assert float(max(oil.risk(rule))) == pytest.approx(261 / 59, rel=1e-3)
    cp.Problem(cp.Minimize(cp.max(model.risk))).solve(solver)
    with pytest.raises(ValueError, match="include model.constraints"):
        model.to_rule()


def test_facets_are_public():
    assert isinstance(fdt.risk_set(fdt.examples.oil()).facets[0], fdt.Facet)
