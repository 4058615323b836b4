"""A long seeded search for inputs that break a promise. Not part of the test suite.

    python tests/search.py FIRST_SEED LAST_SEED [--only WORD]

Each seed gives three finite problems: one full of ties, one at wild scales, one with improbable
states. Every proof is checked from scratch, and the float answers are held against the exact ones.
The seed also goes to the seeded tests in `SEEDED`, which cover the other kinds of problem. Each of
them draws a problem, and checks the answer against an oracle or a certificate.
"""

import argparse
import importlib
import inspect
import math
import sys
import time
import traceback
import warnings
from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt

from certificates import check_bayes, check_dominates, check_minimax, check_witness, exactly
from problems import both_kinds, light_tables, random_rule, tied_prior, tied_tables, wild_tables


def close(found, exact, problem):
    return (
        abs(Fraction(found) - exact)
        <= abs(exact) / 10**9 + (exact == 0) * problem.loss.max() / 10**14
    )


def bayes(exact, rounded, rng, tied):
    prior = tied_prior(rng, len(exact.states))
    true, found = fdt.bayes(exact, prior), fdt.bayes(rounded, prior)
    for problem, best in (exact, true), (rounded, found):
        check_bayes(problem, best.rule, best.prior)
        assert fdt.admissibility(problem, best.rule)
    assert close(found.value, true.value, exact)
    assert np.all(found.face.tied == true.face.tied if tied else found.face.tied >= true.face.tied)


def minimax(exact, rounded, rng, tied):
    true, found = fdt.minimax(exact), fdt.minimax(rounded)
    for problem, best in (exact, true), (rounded, found):
        check_minimax(problem, best)
        assert fdt.admissibility(problem, best.rule)
    assert close(found.value, true.value, exact)
    assert not tied or found.rule.matrix[found.rule.matrix > 0].min() > 1e-9


def deterministic(exact, rounded, rng, tied):
    true, found = (fdt.minimax(problem, randomized=False) for problem in (exact, rounded))
    assert close(found.value, true.value, exact)


def admissibility(exact, rounded, rng, tied):
    matrix = random_rule(rng, exact)
    true, found = (fdt.admissibility(p, p.rule(matrix=matrix)) for p in (exact, rounded))
    for problem, verdict in (exact, true), (rounded, found):
        if verdict:
            check_witness(problem, verdict.rule, verdict.witness)
        else:
            assert fdt.admissibility(problem, verdict.dominated_by)
            check_dominates(problem, verdict.dominated_by, verdict.rule)
    # At wild scales a tie can make a rule dominated in floats alone.
    assert bool(found) == bool(true) or (not tied and not found)


def restricted(exact, rounded, rng, tied):
    prior, matrix = tied_prior(rng, len(exact.states)), random_rule(rng, exact)
    caps = exact.risk(exact.rule(matrix=matrix))
    true, found = (fdt.restricted_bayes(problem, prior, caps) for problem in (exact, rounded))
    check_witness(rounded, found.rule, found.witness)
    assert np.all(true.risk <= caps)
    assert np.all(exactly(found.risk) <= caps * (1 + Fraction(1, 10**10)))
    assert not tied or close(found.value, true.value, exact)


def infinite(exact, rounded, rng, tied):
    loss = np.where(rng.random(exact.loss.shape) < 0.25, math.inf, exact.loss)
    loss[:, 0] = exact.loss[:, 0]
    prior = tied_prior(rng, len(loss))
    for call in fdt.minimax, lambda problem: fdt.bayes(problem, prior):
        true, found = map(call, both_kinds(loss, exact.likelihood))
        assert close(found.value, true.value, exact)


def frontier(exact, rounded, rng, tied):
    if len(exact.actions) ** len(exact.observations) > 300:
        return
    true, found = fdt.frontier(exact), fdt.frontier(rounded)
    assert not tied or len(found.vertices) == len(true.vertices)
    assert not tied or len(found.faces) == len(true.faces)
    assert actions(found.vertex_rules) <= actions(true.vertex_rules)
    prior = tied_prior(rng, len(exact.states))
    assert close(min(exactly(found.vertices) @ prior), fdt.bayes(exact, prior).value, exact)
    assert all(any(rule in face for face in found.faces) for rule in found.vertex_rules)
    face = found.faces[rng.integers(len(found.faces))]
    centre = exact.rule(matrix=exactly(1 * face.tied) / face.tied.sum(axis=1, keepdims=True))
    check_witness(rounded, centre, face.prior)
    assert fdt.admissibility(rounded, centre) or (not tied and fdt.admissibility(exact, centre))


def risk_set(exact, rounded, rng, tied):
    if len(exact.actions) ** len(exact.observations) > 300:
        return
    true, found = (actions(fdt.risk_set(problem).vertex_rules) for problem in (exact, rounded))
    assert found == true if tied else found <= true


def units(exact, rounded, rng, tied):
    s, x, a = map(rng.permutation, (*exact.likelihood.shape, len(exact.actions)))
    scale, matrix = rng.choice([1e-12, 1e15]), np.array(random_rule(rng, exact))
    other = fdt.Problem(rounded.loss[np.ix_(s, a)] * scale, rounded.likelihood[np.ix_(s, x)])
    assert close(fdt.minimax(other).value / scale, fdt.minimax(exact).value, exact)
    before = fdt.admissibility(rounded, rounded.rule(matrix=matrix))
    after = fdt.admissibility(other, other.rule(matrix=matrix[np.ix_(x, a)]))
    assert bool(before) == bool(after)


def actions(rules):
    return {rule.actions for rule in rules}


CHECKS = (
    bayes,
    minimax,
    deterministic,
    admissibility,
    restricted,
    infinite,
    frontier,
    risk_set,
    units,
)

SEEDED = {
    "finite.test_constraints": ["test_small_problems_agree_with_the_whole_program"],
    "continuous.test_bounds": ["test_a_proved_bound_is_never_beaten_and_is_tight"],
    "continuous.test_continuous_minimax": ["test_both_bounds_hold_from_scratch"],
    "continuous.test_regions": ["test_a_bound_over_a_region_is_never_beaten_and_is_tight"],
    "continuous.test_seeded_priors": [
        "test_bayes_and_the_value_of_information",
        "test_the_value_of_a_trial",
        "test_a_quantile_of_the_difference_of_two_rates",
        "test_a_cap_holds_and_its_multipliers_prove_the_bound",
        "test_minimax_over_a_hull",
        "test_minimax_under_contamination",
        "test_minimax_over_the_priors_with_given_moments",
    ],
    "staged.test_questions": [
        "test_bayes",
        "test_minimax",
        "test_restricted_bayes",
        "test_admissibility",
        "test_the_risk_set_and_its_frontier",
        "test_a_long_float_policy_is_right_at_every_node",
        "test_floats_give_the_exact_value_at_wild_scales",
    ],
    "designs.test_search": [
        "test_given_looks_match_brute_force",
        "test_chosen_looks_match_brute_force",
        "test_randomized_designs_match_the_whole_program",
    ],
    "designs.test_seeded_designs": [
        "test_counts_keep_their_errors_on_whole_intervals",
        "test_two_arms_keep_their_level_at_every_common_rate",
    ],
    "inference.test_p_value": [
        "test_equal_rates_against_fractions_and_a_grid",
        "test_a_margin_against_a_grid",
    ],
    "inference.test_confidence_interval": ["test_a_difference_excludes_just_what_the_p_values_do"],
    "inference.test_coverage": ["test_seeded_tables_against_a_fine_grid"],
    "inference.test_shortest_intervals": [
        "test_one_rate_at_any_size_and_level",
        "test_an_urn_against_brute_force",
        "checked_unequal_arms",
    ],
    "inference.test_seeded_families": [
        "test_a_p_value_of_any_statistic",
        "test_an_interval_keeps_the_states_that_neither_tail_rejects",
        "test_the_coverage_of_any_intervals",
        "test_the_shortest_intervals_cover",
    ],
}
"""By module, the tests that hold for every seed."""

SLOW_SECONDS = 10
"""A check that takes more of the processor's time is reported, though it has not failed."""


def run_test(test, seed):
    """Call a seeded test as pytest would. The seed also picks among its other parameters."""
    arguments = {"seed": seed}
    for mark in getattr(test, "pytestmark", []):
        if mark.name == "parametrize" and mark.args[0] != "seed":
            name, choices = mark.args
            choice = choices[np.random.default_rng(seed).integers(len(choices))]
            arguments[name] = getattr(choice, "values", [choice])[0]
    with pytest.MonkeyPatch.context() as patch:
        if "monkeypatch" in inspect.signature(test).parameters:
            arguments["monkeypatch"] = patch
        test(**arguments)


def trials(seed):
    """Each check for this seed, with its name and its arguments."""
    sizes = [(4, 3, 3), (3, 6, 3), (6, 5, 4)][seed % 3]
    for tables in tied_tables, wild_tables, light_tables:
        problems = both_kinds(*tables(seed, *sizes))
        for check in CHECKS:
            arguments = *problems, np.random.default_rng(seed), tables is tied_tables
            yield f"finite.{tables.__name__}{(seed, *sizes)} {check.__name__}", check, arguments
    for module, names in SEEDED.items():
        for name in names:
            test = getattr(importlib.import_module(module), name)
            yield f"{module}.{name}({seed})", run_test, (test, seed)


def passes(name, check, arguments):
    """Run one check, and print it if it fails or is slow."""
    start = time.process_time()
    try:
        check(*arguments)
    except (Exception, pytest.fail.Exception) as error:
        line = traceback.extract_tb(error.__traceback__)[-1].line
        print(f"{name}: {error!r} {line}", flush=True)
        return False
    if (seconds := time.process_time() - start) > SLOW_SECONDS:
        print(f"{name}: passed, but took {seconds:.0f} s", flush=True)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs=2)
    parser.add_argument("--only", default="", help="run the checks whose names hold this word")
    options = parser.parse_args()
    first, last = options.seeds
    warnings.simplefilter("error", RuntimeWarning)
    verdicts = [
        passes(name, check, arguments)
        for seed in range(first, last + 1)
        for name, check, arguments in trials(seed)
        if options.only in name
    ]
    print(f"{verdicts.count(False)} failures in {len(verdicts)} checks")
    sys.exit(not verdicts or not all(verdicts))
