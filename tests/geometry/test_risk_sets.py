import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest

import finitedt as fdt
from finitedt.polytopes.cells import overlay

import oracle
import zoo
from certificates import exactly, slack
from problems import both_kinds, tied_tables, wild_tables


def orthogonal(vectors, basis=()):
    """Gram-Schmidt in fractions: the basis, extended to span the vectors."""
    basis = list(basis)
    for vector in vectors:
        for axis in basis:
            vector = vector - axis * (vector @ axis) / (axis @ axis)
        if vector.any():
            basis.append(vector)
    return basis


def rank(points):
    points = np.array(list(points))
    return len(orthogonal(points - points[0]))


def facets_by_brute_force(problem, corners):
    """Each facet is parallel to edges of the summands, so try every set of those."""
    pairs = itertools.combinations(problem.loss.T, 2)
    edges = [column * (a - b) for a, b in pairs for column in problem.likelihood.T]
    dimension, facets = rank(corners), set()
    for chosen in itertools.combinations(edges, dimension - 1) if dimension else []:
        normal = orthogonal(edges, orthogonal(chosen))[-1]
        heights = {corner: normal @ corner for corner in corners}
        for extreme in min(heights.values()), max(heights.values()):
            facets.add(frozenset(corner for corner in corners if heights[corner] == extreme))
    return {facet for facet in facets if rank(facet) == dimension - 1}


def check_facets(problem, risks):
    vertices = exactly(risks.vertices)
    for facet in risks.facets:
        assert abs(facet.normal).max() == 1
        normal, offset = exactly(facet.normal), Fraction(facet.offset)
        terms = abs(vertices) @ abs(normal)
        margin = slack(problem) * (terms + terms[facet.vertices].max() + Fraction(1, 10**290))
        assert (vertices @ normal - offset <= margin).all()
        assert (abs(vertices @ normal - offset) <= margin)[facet.vertices].all()


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_brute_force(seed, monkeypatch):
    tables = tied_tables(seed, states=4 if seed % 5 else 9)
    risk_of = oracle.risks(*tables)
    points = set(risk_of.values())
    corners = {point for point in points if not oracle.in_hull(points - {point}, point)}
    facets = facets_by_brute_force(both_kinds(*tables)[0], corners)
    for most_states, problem in itertools.product([6, 0], both_kinds(*tables)):
        monkeypatch.setattr(overlay, "MAX_STATES", most_states)
        risks = fdt.risk_set(problem)
        found = [risk_of[rule.actions] for rule in risks.vertex_rules]
        assert sorted(found) == sorted(corners)
        assert (abs(exactly(risks.vertices) - found) <= slack(problem)).all()
        assert risks.dimension == rank(corners)
        assert len(risks.facets) == len(facets)
        assert {frozenset(found[i] for i in facet.vertices) for facet in risks.facets} == facets
        check_facets(problem, risks)


@pytest.mark.parametrize("seed", range(8))
def test_membership_agrees_with_brute_force(seed):
    tables = tied_tables(seed)
    points = sorted(set(oracle.risks(*tables).values()))
    first, last = np.array(points[0]), np.array(points[-1])
    for problem in both_kinds(*tables):
        risks = fdt.risk_set(problem)
        for point in first, (first + 2 * last) / 3, 2 * last - first, first + Fraction(1, 100):
            assert (point in risks) == oracle.in_hull(points, point)
            if point in risks:
                assert (abs(problem.risk(risks.rule_at(point)) - point) <= slack(problem)).all()


def test_no_rule_has_a_point_outside():
    with pytest.raises(ValueError, match=r"point \(0, 0\) is outside the risk set"):
        fdt.risk_set(fdt.examples.oil()).rule_at([0, 0])


@pytest.mark.parametrize("seed", [6, 21, 56, 80, 137, 156])
def test_wild_floats_give_whole_facets(seed):
    exact, rounded = both_kinds(*wild_tables(seed, 5, 4, 3))
    risks = fdt.risk_set(rounded)
    assert risks.dimension == fdt.risk_set(exact).dimension
    check_facets(rounded, risks)
    facets = [set(facet.vertices.tolist()) for facet in risks.facets]
    assert min(map(len, facets)) >= risks.dimension
    assert not any(one <= other for one, other in itertools.permutations(facets, 2))


def test_a_cube_with_one_more_edge_in_eight_dimensions():
    for problem in both_kinds([[0, 1]] * 8, np.c_[np.eye(8, dtype=int), [1] * 8] * Fraction(1, 2)):
        risks = fdt.risk_set(problem)
        # Nine generators in general position: all but two sign patterns, and 2 * C(9, 7) facets.
        assert (risks.dimension, len(risks.vertices)) == (8, 2**9 - 2)
    assert [len(facet.vertices) for facet in risks.facets] == [2**7] * 72


def test_a_flat_set_among_many_states():
    p = np.linspace(0.1, 0.9, 40)
    risks = fdt.risk_set(
        fdt.Problem([[0, 1]] * 40, np.c_[p / 3, 2 * p / 3, (1 - p) / 2, (1 - p) / 2])
    )
    assert (risks.dimension, len(risks.vertices), len(risks.facets)) == (2, 4, 4)


def test_a_point_has_no_facets():
    risks = fdt.risk_set(fdt.Problem([[3], [4]], [[0.5, 0.5], [0.1, 0.9]]))
    assert (risks.dimension, risks.vertices.tolist(), list(risks.facets)) == (0, [[3, 4]], [])


def test_pickles_prints_and_is_read_only():
    risks = fdt.risk_set(fdt.examples.oil())
    assert "through vertices 0, 1" in repr(risks.facets[0])
    copy = pickle.loads(pickle.dumps(risks))
    assert repr(copy) == repr(risks)
    assert list(copy.vertex_rules) == risks.vertex_rules[:]
    assert copy.facets[-1].offset == risks.facets[-1].offset
    with pytest.raises(ValueError, match="read-only"):
        copy.vertices[0, 0] = 1


def test_a_very_thin_set_in_many_states_has_facets():
    rates = np.linspace(0.4, 0.4 + 0.012328834957474215, 10)
    problem = fdt.Problem(
        zoo.estimation_loss("absolute", rates, rates[[0, -1]]), zoo.normal(rates, 7)
    )
    risks = fdt.risk_set(problem)
    assert len(risks.facets) >= 2 * risks.dimension
    check_facets(problem, risks)


@pytest.mark.slow
def test_a_direction_that_rounding_hides_is_found_in_fractions():
    loss = zoo.estimation_loss("pinball", np.linspace(0, 1, 14), np.array([0.2, 0.8]))
    problem = fdt.Problem(loss, zoo.binomial(7, np.linspace(0.3, 0.3 + 0.001, 14)))
    check_facets(problem, fdt.risk_set(problem))


def test_many_classes_are_refused_at_the_default_limit():
    problem = fdt.Problem(1 - np.eye(200), np.random.default_rng(0).dirichlet(np.ones(3), 200))
    with pytest.raises(ValueError, match="max_vertices"):
        fdt.frontier(problem)
