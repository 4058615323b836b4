"""Reading answers, after the trip through JSON that every answer takes."""

import json
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import finitedt as fdt
from finitedt.teaching import Answer
from finitedt.teaching.checking.storage import decode, encode

OIL = fdt.examples.oil()


def read(value, tolerance="0.001"):
    stored = json.dumps(encode(value), allow_nan=False, sort_keys=True)
    # As in a browser, which holds every JSON number as a float.
    return Answer(
        decode(json.loads(stored, parse_int=lambda n: int(float(n)))), Fraction(tolerance)
    )


@pytest.mark.parametrize(
    "value",
    [
        0.3,
        0.1 + 0.2,
        "0.3",
        " 3 / 10",
        "30.0%",
        Decimal("0.30"),
        Fraction(3, 10),
        np.float32(0.3),
        np.array(0.3),
    ],
)
def test_a_number_is_what_its_writer_meant(value):
    assert read(value).number() == Fraction(3, 10)


def test_numbers_are_not_moved_further_than_rounding():
    assert read(1 - 1 / 3).number() == Fraction(2, 3)
    assert read(0.667).number() == Fraction(667, 1000)
    assert read(1e-17).number() == Fraction(1, 10**17)
    assert read(3**100 + 1).number() == 3**100 + 1
    assert read(math.inf).number(infinite=True) == math.inf


@pytest.mark.parametrize("value", [math.nan, math.inf, True, [1], "x", "1e-9999", 1e200, None])
def test_what_is_not_a_number_is_refused(value):
    with pytest.raises(ValueError, match="the answer"):
        read(value).number()


@pytest.mark.parametrize(
    "value",
    [
        (0.25, 0.75),
        np.array([0.25, 0.75]),
        {"dry": "3/4", "oil": "1/4"},
        pd.Series({"dry": 0.75, "oil": 0.25}),
    ],
)
def test_a_prior_follows_its_labels(value):
    assert list(read(value).prior(OIL)) == [Fraction(1, 4), Fraction(3, 4)]


def test_rounded_probabilities_are_normalised_within_the_tolerance_only():
    assert list(read([0.333] * 3).probabilities(3)) == [Fraction(1, 3)] * 3
    for value, tolerance in ([0.33] * 3, "0.001"), ([0.333] * 3, 0):
        with pytest.raises(ValueError, match="sums to 0.99"):
            read(value, tolerance).probabilities(3)
    with pytest.raises(ValueError, match="from 0 to 1"):
        read([-0.5, 1.5]).probabilities(2)


def test_weights_may_be_on_any_scale():
    assert list(read({"b": 6, "a": 2}).weights("ab")) == [Fraction(1, 4), Fraction(3, 4)]
    for value in [0, 0], [2, -1]:
        with pytest.raises(ValueError, match="not negative, and not all 0"):
            read(value).weights(2)


def test_a_set_is_not_an_ordered_pair():
    for reading in lambda a: a.vector(2), lambda a: a.parts("x", "y"), lambda a: a.prior(OIL):
        with pytest.raises(ValueError, match="is a set, which has no order"):
            reading(read({0.25, 0.75}))
    assert read({1, 0}).labels([0, 1, (0, 1)]) == {0, 1}


def test_every_form_of_a_rule_is_the_same_rule():
    spec = {"dome": {"sell": "2/3", "drill": "1/3"}, "flat": "share"}
    rule = OIL.rule(spec)
    rows = ["share", [0.333, 0.666, 0]]
    for form in (spec, rule, rule.matrix, rule.matrix.astype(float), rule.to_frame()[::-1], rows):
        assert read(form).rule(OIL) == rule


def test_an_estimators_frame_is_its_rule():
    problem = fdt.examples.hodges_lehmann()
    low, high = problem.actions[:2]
    for choice in low, {low: "1/4", high: "3/4"}:
        rule = problem.rule([choice] * len(problem.observations))
        assert read(rule.to_frame()).rule(problem) == rule


def test_labels_may_be_tuples_or_rounded_numbers():
    actions = [(0, 1), Fraction(1, 3), Fraction(2, 3)]
    problem = fdt.Problem(
        [[0, 1, 2]], [["1/2", "1/2"]], actions=actions, observations=[(0, 0), (1, 0)]
    )
    rule = problem.rule(actions[:2])
    for form in (rule, [(0, 1), 0.333], {(1, 0): "1/3", (0, 0): (0, 1)}):
        assert read(form).rule(problem) == rule
    assert read({(0, 1), 2 / 3}).labels(actions) == {(0, 1), Fraction(2, 3)}
    assert read((0, 1)).labels(actions) == {(0, 1)}
    assert read([]).labels(actions) == set()
    with pytest.raises(ValueError, match="expected one of"):
        read(0.0015).choice([Fraction(1, 1000), Fraction(2, 1000)])


def test_a_problem_is_read_as_its_two_tables():
    loss, likelihood = read(OIL).parts("loss", "likelihood")
    assert (loss.table() == OIL.loss).all()
    assert (likelihood.likelihood(OIL.states[::-1], 2) == OIL.likelihood[::-1]).all()


def test_the_rows_of_a_table_must_agree():
    assert read([{"a": 1, "b": 2}, {"b": 4, "a": 3}]).table().tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="entry 1 of the answer has 1 entry"):
        read([[1, 2], [3]]).table()


def test_a_label_given_twice_is_refused():
    with pytest.raises(ValueError, match="twice"):
        read(pd.Series([1, 2], ["a", "a"]))
    with pytest.raises(ValueError, match="twice"):
        read({0.5: 1, "1/2": 2}).vector([Fraction(1, 2)])


def test_limits_hold_when_an_answer_is_stored():
    loop = []
    loop.append(loop)
    for value in (
        loop,
        range(10**12),
        np.zeros((10**4, 10**3)),
        10**100,
        Fraction(1, 10**100),
        "x" * 251,
    ):
        with pytest.raises(ValueError, match="limit"):
            encode(value)


@pytest.mark.parametrize(
    "stored",
    [
        {"fraction": "1/0"}, {"fraction": "1e99999999"}, {"fraction": "9" * 101}, {"float": []},
        {"pairs": [1]}, {"pairs": [[1, 2, 3]]}, {"pairs": [[{"pairs": []}, 1]]}, {}, 0.5,
        [0] * 20_001, json.loads("[" * 50 + "]" * 50), 10**100, "x" * 251,
    ],
    ids=lambda stored: str(stored)[:20],
)  # fmt: skip
def test_a_damaged_record_is_a_value_error(stored):
    with pytest.raises(ValueError):
        decode(stored)


def test_the_ends_of_an_interval_must_be_in_order_up_to_rounding():
    assert [end.number() for end in read({"high": 2, "low": 1}).ends()] == [1, 2]
    assert len(read([0.334, 0.333]).ends()) == 2
    with pytest.raises(ValueError, match="wrong order: `least` is above `most`"):
        read([0.34, 0.33]).ends("least", "most")
