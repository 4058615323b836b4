"""Blackwell's order and the deficiency, against a textbook tableau and their own certificates."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import finitedt as fdt
from finitedt.solver.sparse import factors
from finitedt.solver.sparse import program as sparse

import oracle
from certificates import exactly
from problems import tied_prior, wild_tables


def stochastic(rng, rows, columns):
    return np.array([tied_prior(rng, columns) for _ in range(rows)])


def pair(seed, most=3):
    """Two likelihoods in fractions. Half the time the second is a garbling of the first."""
    rng = np.random.default_rng(seed)
    states, given, wanted = (int(rng.integers(1, most + 1, 2).max()) for _ in range(3))
    first = stochastic(rng, states, given)
    garbled = first @ stochastic(rng, given, wanted)
    return first, garbled if seed % 2 else stochastic(rng, states, wanted)


def true_deficiency(first, second):
    """The best mixture of deterministic garblings against every state and set of reports."""
    reports = range(second.shape[1])
    events = [e for size in reports for e in itertools.combinations(reports, size + 1)]
    points = [
        tuple(
            sum(p for p, z in zip(row, garbling) if z in event) - sum(target[z] for z in event)
            for row, target in zip(first, second)
            for event in events
        )
        for garbling in itertools.product(reports, repeat=first.shape[1])
    ]
    return oracle.minimax_value(points)


def least_risk(likelihood, loss, prior):
    joint = exactly(prior)[:, None] * exactly(likelihood)
    return sum(
        min(sum(p * Fraction(v) if v < np.inf else v for p, v in zip(w, a) if p) for a in loss.T)
        for w in joint.T
    )


def check_garbling(garbling, exact):
    assert (garbling >= 0).all()
    assert (abs(garbling.sum(axis=1) - 1) <= (0 if exact else 1e-14)).all()
    assert {type(p) for p in garbling.flat} == {Fraction if exact else np.float64}


def checked_order(first, second, exact):
    first, second = (fdt.Experiment(e, exact=exact) for e in (first, second))
    result = fdt.blackwell(first, second)
    assert bool(result) is result.dominates is (result.counterexample is None)
    if result:
        check_garbling(result.garbling, exact)
        error = abs(first.matrix @ result.garbling - second.matrix)
        assert (error <= (0 if exact else 1e-11) * second.matrix).all()
    else:
        loss, prior = result.counterexample
        assert least_risk(second.matrix, loss, prior) < least_risk(first.matrix, loss, prior)
        risks = [fdt.bayes(fdt.Problem(loss, e), prior).value for e in (first, second)]
        assert risks[1] < risks[0] and tuple(risks) == result.risks
    return result.dominates


def checked_deficiency(first, second, exact):
    first, second = (fdt.Experiment(e, exact=exact).matrix for e in (first, second))
    result, slack = fdt.deficiency(first, second), 0 if exact else 1e-11
    check_garbling(result.garbling, exact)
    assert abs(abs(first @ result.garbling - second).sum(axis=1).max() / 2 - result.value) <= slack
    assert result.loss.min() >= 0 and result.loss.max() <= 1 and result.prior.min() >= 0
    assert abs(result.prior.sum() - 1) <= slack
    risks = [least_risk(e, result.loss, result.prior) for e in (first, second)]
    assert abs(risks[0] - risks[1] - result.value) <= slack
    assert 0 <= result.value - result.lower <= slack
    assert type(result.value) is type(result.lower) is (Fraction if exact else float)
    return result.value


@pytest.fixture(params=["pivoting", "interior"])
def route(request, monkeypatch):
    """Small programs take the way of large ones too, with nothing to fall back on."""
    if request.param == "interior":
        monkeypatch.setattr(sparse, "_SMALL", 0)
        monkeypatch.setattr(sparse, "_PIVOTABLE", 0)


@pytest.mark.parametrize("seed", range(14))
def test_against_brute_force(seed, route):
    first, second = pair(seed)
    truth = true_deficiency(first, second)
    assert checked_deficiency(first, second, True) == truth
    assert checked_deficiency(first, second, False) == pytest.approx(truth, rel=1e-10, abs=0)
    for exact in True, False:
        assert checked_order(first, second, exact) == (truth == 0)


@pytest.mark.parametrize("seed", range(8))
def test_probabilities_over_many_orders(seed):
    first = np.array(wild_tables(seed)[1])
    second = first @ stochastic(np.random.default_rng(seed), first.shape[1], 3)
    assert checked_order(first, second, True) and checked_order(first, second, False)
    assert checked_order(second, first, True) <= checked_order(second, first, False)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("rare", [Fraction(1, 10**30), Fraction(1, 10**300)])
def test_an_improbable_observation_counts(rare, exact, route):
    half = Fraction(1, 2)
    weak, strong = ([[half, half - rare, rare], [half, half - k * rare, k * rare]] for k in (2, 3))
    assert not checked_order(weak, strong, exact)
    assert not checked_order([[1], [1]], [[1, 0], [1 - rare, rare]], exact)
    assert not checked_order([[1 - rare, rare], [rare, 1 - rare]], [[1, 0], [0, 1]], exact)
    assert fdt.deficiency([[1.0], [1.0]], [[1, 0], [1 - rare, rare]]).value > 0


@pytest.mark.parametrize("exact", [True, False])
def test_more_draws_dominate_fewer(exact):
    die = fdt.Experiment([[0.1, 0.2, 0.7], [0.3, 0.3, 0.4], [0.6, 0.3, 0.1]], exact=exact)
    more, fewer = die.repeat(3), die.repeat(2)
    assert checked_order(more, fewer, exact) and not checked_order(fewer, more, exact)
    assert checked_order(fewer, die.combine(die), exact)
    assert checked_deficiency(more, fewer, exact) == 0 < checked_deficiency(fewer, more, exact)


@pytest.mark.slow
def test_tens_of_states_and_a_hundred_observations():
    chances = np.linspace(0.05, 0.95, 20)
    more, fewer = (fdt.families.binomial(n, chances) for n in (100, 30))
    assert checked_order(more, fewer, False)
    noisy = more.garble(np.random.default_rng(0).dirichlet(np.ones(12), 101))
    assert checked_order(more, noisy, False) and not checked_order(noisy, more, False)
    assert checked_deficiency(noisy, more, False) > 0.1


def test_nearby_states_whose_rows_are_almost_dependent():
    more, fewer = (fdt.families.binomial(n, np.linspace(0.4, 0.5, 16)) for n in (24, 14))
    garbling = fdt.blackwell(more, fewer).garbling
    assert more.matrix @ garbling == pytest.approx(fewer.matrix, rel=1e-10, abs=0)


@pytest.mark.parametrize("seed", [3, 6, 7])
def test_a_factorisation_that_breaks_down(seed, caplog):
    caplog.set_level("INFO", "finitedt")
    rng = np.random.default_rng(seed)
    tables = [rng.choice([0, 1e-160, 1, 1e-320], (6, n)) + np.eye(6, n) for n in (30, 25)]
    first, second = (table / table.sum(axis=1, keepdims=True) for table in tables)
    loss, prior = fdt.blackwell(first, second).counterexample
    assert least_risk(second, loss, prior) < least_risk(first, loss, prior)
    assert "factorisation broke down" in caplog.text


def test_without_the_qr_factorisation(monkeypatch):
    monkeypatch.setattr(factors, "_QR_WORK", 0)
    more, fewer = (fdt.families.binomial(n, [0.3, 0.6]) for n in (15, 12))
    assert checked_order(more, fewer, False) and not checked_order(fewer, more, False)


def test_states_are_matched_by_label():
    frame = pd.DataFrame([["0.9", "0.1"], ["0.2", "0.8"]], ["ill", "well"], ["+", "-"])
    result = fdt.blackwell(frame, frame.iloc[::-1])
    assert result.garbling.tolist() == [[1, 0], [0, 1]]
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert "does not dominate" in repr(fdt.blackwell([[1], [1]], frame))
    assert "Deficiency 7/20" in repr(fdt.deficiency([[1], [1]], frame))


@pytest.mark.parametrize("compare", [fdt.blackwell, fdt.deficiency])
def test_refusals(compare):
    with pytest.raises(ValueError, match="second has 3 rows; expected 2"):
        compare([[1], [1]], [[1], [1], [1]])
    with pytest.raises(ValueError, match="first for state 0 sums to 2"):
        compare([[1, 1]], [[1]])
    with pytest.raises(ValueError, match="second has the unknown state 'b'"):
        compare(fdt.Experiment([[1]], states=["a"]), fdt.Experiment([[1]], states=["b"]))
    with pytest.raises(ValueError, match="past the limit"):
        compare(*[np.full((100, 1000), 0.001)] * 2)


def test_a_mismatch_of_states_names_the_argument():
    with pytest.raises(ValueError, match="first has 3 states; expected 2"):
        fdt.blackwell([[0.5, 0.5]] * 3, fdt.examples.oil().experiment)


@pytest.mark.parametrize(("first", "second"), [(4, 6), (6, 4)])
def test_the_deficiency_holds_in_all_of_many_states(first, second):
    rates = np.linspace(0.02, 0.9, 150)
    tables = (fdt.families.binomial(n, rates).matrix for n in (first, second))
    assert (checked_deficiency(*tables, exact=False) > 0) == (first < second)
