import math
import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import finitedt as fdt

import oracle
from problems import both_kinds, tied_prior, tied_tables

OIL = fdt.examples.oil()
LOSS = [[0, 10, 5], [12, 1, 6]]
CHANCES = [[0.3, 0.7], [0.6, 0.4]]
NAMES = {"states": ["oil", "dry"], "actions": OIL.actions, "observations": OIL.observations}


@pytest.mark.parametrize(
    ("loss", "likelihood", "exact"),
    [
        ([[0, 1]], [[1]], False),
        ([[0, 1]], [["1"]], True),
        ([[Decimal("0.1"), math.inf]], None, True),
        ([[Fraction(1, 3), 0.5]], None, False),
        ([["1/3", 1]], np.array([[0.5, 0.5]]), False),
        (np.array([[0, 1]]), fdt.Experiment([["1/2", "1/2"]]), True),
    ],
)
def test_kind_of_number(loss, likelihood, exact):
    problem = fdt.Problem(loss, likelihood)
    assert problem.exact == exact
    assert problem.likelihood.dtype == problem.loss.dtype == (object if exact else float)


def test_exact_reads_floats_as_they_were_meant():
    loss = fdt.Problem([[0.3, 1 / 3, 0.123456789, 1e-30, 22 / 7]], exact=True).loss[0]
    assert list(map(str, loss[[0, 1, 2, 4]])) == ["3/10", "1/3", "123456789/1000000000", "22/7"]
    assert loss[3] == Fraction(1, 10**30)


def test_sums_near_one_are_normalised():
    single = np.array([[0.7, 0.2, 0.1]], dtype=np.float32)
    assert abs(fdt.Problem([[0]], single).likelihood.sum() - 1) < 1e-15
    nullable = pd.DataFrame(single).astype("Float32")
    assert fdt.Problem([[0]], nullable, exact=True).likelihood[0, 0] == Fraction(7, 10)
    assert fdt.Problem([[0]], [["0.3333333333"] * 3]).likelihood[0, 0] == Fraction(1, 3)


def test_labelled_inputs_follow_the_loss():
    loss = pd.DataFrame(LOSS, ["oil", "dry"], OIL.actions)
    likelihood = pd.DataFrame(CHANCES, ["oil", "dry"], OIL.observations)[::-1]
    for given in likelihood, fdt.Experiment(likelihood):
        assert fdt.Problem(loss, given).likelihood.tolist() == CHANCES
    turned = fdt.Problem(loss, likelihood, states=["dry", "oil"], observations=["dome", "flat"])
    assert turned.loss.tolist() == LOSS[::-1]
    assert turned.likelihood.tolist() == [[0.4, 0.6], [0.7, 0.3]]
    assert turned.risk(OIL.rule(["sell", "drill"])) == pytest.approx([5.4, 3])
    assert turned.prior(pd.Series({"oil": 0.2, "dry": 0.8})).tolist() == [0.8, 0.2]


def frame(rows, index, columns=None):
    return pd.DataFrame(rows, index, columns)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"loss": [[0, math.nan, 5], [12, 1, 6]]}, "loss for state 'oil' and action 'sell' is nan"),
        ({"loss": np.array([[0, 1, 5], [12, 1, np.nan]])}, "state 'dry' and action 'share' is nan"),
        ({"loss": [[0, "", 5], [12, 1, 6]]}, "action 'sell' is empty"),
        ({"loss": [[0, None, 5], [12, 1, 6]]}, "action 'sell' is empty"),
        ({"loss": [[0, "1,5", 5], [12, 1, 6]]}, "'1,5'; expected a number"),
        ({"loss": [[0, "1e999999999", 5], [12, 1, 6]]}, "exponent"),
        ({"loss": [[0, -math.inf, 5], [12, 1, 6]]}, "'sell' is -inf"),
        ({"loss": [[math.inf] * 3, [12, 1, 6]]}, "state 'oil' is infinite for every action"),
        ({"loss": [[0, 10], [12, 1, 6]]}, "loss is ragged: row 1 has 3"),
        ({"loss": np.transpose(LOSS)}, "loss looks transposed"),
        ({"loss": np.transpose(LOSS), "states": None, "actions": None}, "transposed"),
        ({"likelihood": fdt.minimal_sufficient(CHANCES)}, "pass its .experiment"),
        ({"loss": []}, "loss"),
        ({"loss": frame(LOSS, ["oil", "gas"])}, "loss has the unknown state 'gas'"),
        ({"likelihood": [[1.1, -0.1], [0.6, 0.4]]}, "'oil' and observation 'dome' is -0.1"),
        ({"likelihood": [[0.3, 0.7], [0.6, 0.399]]}, "likelihood for state 'dry' sums to 0.999"),
        ({"likelihood": np.transpose(CHANCES)}, "transposed"),
        ({"likelihood": frame(CHANCES, OIL.observations, OIL.states)}, "transposed"),
        ({"likelihood": frame(CHANCES[:1], ["oil"], OIL.observations)}, "lacks the state 'dry'"),
        ({"likelihood": CHANCES * 2}, "likelihood has 4 rows; expected 2"),
        ({"loss": frame(LOSS, None, ["Unnamed: 0", "a", "b"])}, "index_col=0"),
        ({"likelihood": frame([["oil", 1], ["dry", 1]], None)}, "row labels in the column 0"),
        ({"states": ["oil", "oil"]}, "states has the duplicate label 'oil'"),
        ({"actions": "abc"}, "actions must be a sequence"),
        ({"exact": "yes"}, "exact must be"),
    ],
)
def test_bad_tables_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        fdt.Problem(**{"loss": LOSS, "likelihood": CHANCES, **NAMES, **changes})


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"oil": 1}, "prior lacks the state 'dry'"),
        ({"oil": 0.5, "wet": 0.5}, "unknown state 'wet'"),
        ([0.5, 0.6], r"prior sums to 11/10 \(1.1\)"),
        ([1], "prior has 1 entries; expected 2"),
        ([2, -1], "prior for state 'dry' is -1"),
    ],
)
def test_bad_priors_are_named(prior, message):
    with pytest.raises(ValueError, match=message):
        fdt.bayes(OIL, prior)


def test_problems_are_immutable_also_after_pickling():
    loss = np.array(LOSS, dtype=float)
    problem = fdt.Problem(loss, CHANCES)
    loss[0, 0] = 99
    for copy in problem, pickle.loads(pickle.dumps(problem)):
        assert copy.loss.tolist() == LOSS
        assert not copy.loss.flags.writeable
        assert not copy.likelihood.flags.writeable
        with pytest.raises(AttributeError):
            copy.loss = loss


@pytest.mark.parametrize("seed", range(25))
def test_risks_and_posteriors_match_brute_force(seed):
    loss, likelihood = tied_tables(seed)
    prior = tied_prior(np.random.default_rng(seed), len(loss))
    exact, rounded = both_kinds(loss, likelihood)
    risks = oracle.risks(loss, likelihood)
    assert {r.actions: tuple(exact.risk(r)) for r in exact.deterministic_rules()} == risks
    joint = np.array(prior)[:, None] * np.array(likelihood)
    marginal = exact.marginal(prior)
    assert (marginal == joint.sum(axis=0)).all()
    assert (exact.posterior(prior) * marginal == joint).all()
    assert (exact.posterior(prior).sum(axis=0) == (marginal > 0)).all()
    assert (exact.posterior_loss(prior) * marginal[:, None] == joint.T @ np.array(loss)).all()
    assert rounded.posterior_loss(prior) == pytest.approx(exact.posterior_loss(prior).astype(float))


def test_the_posterior_survives_underflow():
    problem = fdt.Problem(np.eye(3), [[1, 0], [1, 1e-300], [1, 3e-300]])
    assert problem.posterior([1, 1e-200, 1e-200])[:, 1] == pytest.approx([0, 0.25, 0.75])


@pytest.mark.parametrize("problem", both_kinds([[0, 1], ["inf", 2]], [["1/2", "1/2"], [0, 1]]))
def test_zero_times_infinity_is_zero(problem):
    assert problem.risk([0, 1]).tolist() == [0.5, 2]
    assert problem.risk([1, 0]).tolist() == [0.5, math.inf]
    assert problem.bayes_risk([1, 0], [1, 0]) == 0.5
    assert problem.posterior_loss([0.5, 0.5])[:, 0].tolist() == [0, math.inf]
    assert problem.regret().loss.tolist() == [[0, 1], [math.inf, 0]]


def test_payoffs_are_negated():
    assert fdt.Problem.from_payoffs([["1/2", "-inf"]]).loss.tolist() == [[-0.5, math.inf]]
    with pytest.raises(ValueError, match="payoffs for state 0 and action 1 is inf"):
        fdt.Problem.from_payoffs([[1, math.inf]])


def test_large_objects_print_short_and_labels_stay_text():
    labels = [f"<b>{i}$\x1b" for i in range(300)]
    problem = fdt.Problem(np.ones((300, 40)), np.full((300, 5000), 1 / 5000), states=labels)
    best = fdt.bayes(problem, np.full(300, 1 / 300))
    for shown in problem, problem.experiment, best, best.face, best.rule:
        assert len(repr(shown)) < 4000
        assert "\x1b" not in repr(shown)
        assert "<b>" not in shown._repr_html_()
    assert "e8010 deterministic rules" in repr(best.face)


def test_import_loads_only_numpy():
    heavy = {"cvxpy", "scipy", "pandas", "flint", "matplotlib", "tqdm", "click"}
    code = f"import sys, finitedt; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_public_name_loads():
    assert all(getattr(fdt, name).__name__.endswith(name) for name in dir(fdt))
    assert not hasattr(fdt, "maximin")


def test_two_transposed_tables_are_called_that():
    with pytest.raises(ValueError, match="both may be transposed"):
        fdt.Problem(np.transpose(LOSS), [["1/4"] * 2] * 4)


def test_a_class_of_rules_that_all_risk_infinity_is_blamed():
    with pytest.raises(ValueError, match="each of these rules has an infinite risk in state 0"):
        fdt.Problem([[0, math.inf], [1, 0]]).among([[1]])
