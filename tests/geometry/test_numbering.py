"""A vertex has one number, and print says which rule it is."""

import numpy as np
import pytest

import finitedt as fdt
from finitedt.geometry.names import rule_names
from finitedt.polytopes import sums

from policies import small_problems
from problems import both_kinds, light_tables, tied_tables, wild_tables


def check_numbering(problem):
    whole, lower = fdt.risk_set(problem), fdt.frontier(problem)
    count = len(lower.vertices)
    assert whole.vertices[whole.admissible].tolist() == lower.vertices.tolist()
    assert whole.admissible[:count].all()
    assert rule_names(whole.vertex_rules[:count]) == rule_names(lower.vertex_rules[:])
    return whole


@pytest.mark.parametrize("tables", [tied_tables, wild_tables, light_tables])
@pytest.mark.parametrize("seed", range(20))
def test_the_risk_set_begins_with_the_frontier(seed, tables):
    exact, rounded = both_kinds(*tables(seed))
    check_numbering(rounded)
    whole = check_numbering(exact)
    for vertex in range(0, len(whole.vertices), 3):
        rule = whole.vertex_rules[vertex]
        assert exact.risk(rule).tolist() == whole.vertices[vertex].tolist()
        assert bool(fdt.admissibility(exact, rule)) == whole.admissible[vertex]


@pytest.mark.parametrize("seed", range(10))
def test_so_does_that_of_a_problem_in_stages(seed):
    for problem in small_problems(seed, 2):
        check_numbering(problem)


def test_a_vertex_that_only_the_frontier_finds_is_added(monkeypatch):
    oil = fdt.examples.oil()
    expected = repr(fdt.risk_set(oil))
    key = fdt.frontier(oil)._vertices.keys.tolist()[2]
    grow_all = sums._grow_all

    def forgetful(summands, limit):
        builder, states = grow_all(summands, limit)
        del builder.leaves[key]
        return builder, states

    monkeypatch.setattr(sums, "_grow_all", forgetful)
    assert repr(check_numbering(oil)) == expected


@pytest.mark.parametrize("question", [fdt.risk_set, fdt.frontier, fdt.complete_class])
def test_print_names_the_rule_of_each_vertex(question):
    oil = fdt.examples.oil()
    result = question(oil)
    for vertex, rule in enumerate(fdt.frontier(oil).vertex_rules):
        name = ", ".join(rule.actions)
        assert f"\n  {vertex}       {name} " in repr(result)
        assert f'>{vertex}</th><td style="text-align:right">{name}' in result._repr_html_()


def test_many_observations_print_as_runs():
    rates = [0.4, 0.6]
    problem = fdt.Problem(1 - np.eye(2), fdt.families.binomial(20, rates), actions=["<a>", "b"])
    lower = fdt.frontier(problem)
    assert lower.vertex_rules[18].actions == ("<a>",) * 3 + ("b",) * 18
    assert "  18      <a> at 0 to 2; b at 3 to 20 " in repr(lower)
    assert "<a>" not in lower._repr_html_()


def test_long_names_go_under_the_table():
    actions = ["treat every patient straight away", "wait for the laboratory's results"]
    problem = fdt.Problem(1 - np.eye(2), [[0.8, 0.2], [0.3, 0.7]], actions=actions)
    assert f"\n  1: {actions[0]}, {actions[1]}\n" in repr(fdt.frontier(problem))


def test_a_policy_prints_as_its_tree():
    staged = fdt.SequentialProblem(fdt.examples.oil(), horizon=2, cost="1/4")
    name = "draw (flat: draw (flat: sell; dome: drill); dome: drill)"
    assert rule_names(fdt.frontier(staged).vertex_rules[:2]) == ["drill", name]
