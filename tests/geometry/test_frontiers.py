import itertools
import pickle
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest

import finitedt as fdt
from finitedt.polytopes.cells import overlay

import oracle
from certificates import check_bayes, check_witness, exactly, slack
from problems import both_kinds, light_tables, tied_tables, wild_tables
from workloads import generic


def faces_by_brute_force(risk_of, observations, actions):
    """The largest sets of tied actions whose centre is admissible."""
    points = set(risk_of.values())
    good = {point for point in points if oracle.is_admissible(points, point)}
    subsets = [s for k in range(actions) for s in itertools.combinations(range(actions), k + 1)]
    faces = []
    for ties in sorted(
        itertools.product(subsets, repeat=observations), key=lambda t: -sum(map(len, t))
    ):
        rules = set(itertools.product(*ties))
        if all(risk_of[rule] in good for rule in rules) and not any(rules <= f for f in faces):
            centre = np.array([risk_of[rule] for rule in rules]).sum(axis=0) / len(rules)
            if oracle.is_admissible(points, centre):
                faces.append(rules)
    return sorted(map(sorted, faces))


def mixture(face):
    matrix = [[Fraction(int(tied), int(row.sum())) for tied in row] for row in face.tied]
    return face.problem.rule(matrix=matrix)


def shape(frontier):
    return (
        sorted(rule.actions for rule in frontier.vertex_rules),
        sorted(face.tied_actions for face in frontier.faces),
    )


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_brute_force(seed, monkeypatch):
    loss, likelihood = tied_tables(seed, states=4 if seed % 5 else 12)
    risk_of = oracle.risks(loss, likelihood)
    points = set(risk_of.values())
    faces = faces_by_brute_force(risk_of, len(likelihood[0]), len(loss[0]))
    good = {risk_of[rule] for face in faces for rule in face}
    corners = sorted(point for point in good if not oracle.in_hull(points - {point}, point))
    for most_states, problem in itertools.product([6, 0], both_kinds(loss, likelihood)):
        monkeypatch.setattr(overlay, "MAX_STATES", most_states)
        frontier = fdt.frontier(problem)
        found = [risk_of[rule.actions] for rule in frontier.vertex_rules]
        assert sorted(found) == corners
        assert (abs(exactly(frontier.vertices) - found) <= slack(problem)).all()
        listed = list(frontier.faces)
        assert sorted([r.actions for r in face.deterministic_rules()] for face in listed) == faces
        for face in listed:
            check_witness(problem, mixture(face), face.prior)
            assert fdt.bayes(problem, face.prior).face.tied_actions == face.tied_actions


@pytest.mark.parametrize("seed", range(5, 15))
def test_regions_are_the_priors_for_which_a_vertex_is_bayes(seed):
    exact, rounded = map(fdt.frontier, both_kinds(*tied_tables(seed)))
    regions = [exact.region(i) for i in range(len(exact.vertices))]
    priors = np.concatenate([*regions, exactly(np.eye(len(exact.problem.states), dtype=int))])
    priors = np.concatenate([priors, (priors + priors[::-1]) / 2])
    for i, region in enumerate(regions):
        corners = list(map(tuple, region))
        assert not any(oracle.in_hull(set(corners) - {corner}, corner) for corner in corners)
        for prior in priors[:: len(priors) // 12 + 1]:
            is_bayes = prior @ exact.vertices[i] == (exact.vertices @ prior).min()
            assert oracle.in_hull(corners, prior) == is_bayes
        assert len(rounded.region(i)) == len(region)
        for corner in rounded.region(i):
            check_bayes(rounded.problem, rounded.vertex_rules[i], corner)


def test_a_region_of_three_states_goes_around():
    frontier = fdt.frontier(fdt.Problem(*generic(3, 6, 3)))
    for i in range(len(frontier.vertices)):
        corners = frontier.region(i)
        turns = np.linalg.det([np.roll(corners, k, axis=0)[:3] for k in range(len(corners))])
        assert abs(np.sign(turns).sum()) == len(corners)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_cvxpy(seed):
    problem = fdt.Problem(*generic(3, 4, 3, seed))
    frontier, model = fdt.frontier(problem), fdt.cvxpy_model(problem)
    priors = [face.prior for face in frontier.faces[:3]]
    for prior in [*priors, *np.random.default_rng(seed).dirichlet([1, 1, 1], 4)]:
        least = cp.Problem(cp.Minimize(prior @ model.risk), model.constraints).solve(cp.HIGHS)
        assert (frontier.vertices @ prior).min() == pytest.approx(least)
    for vertex in frontier.vertices[::5]:
        under = [*model.constraints, model.risk <= vertex + 1e-9]
        least = cp.Problem(cp.Minimize(cp.sum(model.risk)), under).solve(cp.HIGHS)
        assert least == pytest.approx(vertex.sum(), abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_units_and_order_do_not_matter(seed):
    loss, likelihood = (np.array(t, dtype=float) for t in tied_tables(seed, 4, 5, 4))
    loss = np.round(30 * loss)
    expected = shape(fdt.frontier(fdt.Problem(loss, likelihood)))
    for other in loss * 1e-12, loss * 1e15, loss + 1e9, loss * 1e-300, loss * 1e297:
        assert shape(fdt.frontier(fdt.Problem(other, likelihood))) == expected
    assert shape(fdt.frontier(fdt.Problem(loss[::-1], likelihood[::-1]))) == expected


@pytest.mark.parametrize("seed", [*range(10), 101, 132, 152, 165])
def test_wild_floats_give_true_vertices_and_undominated_faces(seed):
    exact, rounded = both_kinds(*wild_tables(seed, 5, 4, 3))
    frontier = fdt.frontier(rounded)
    assert set(frontier.vertex_rules) <= set(fdt.frontier(exact).vertex_rules)
    faces = list(frontier.faces)
    assert all(any(rule in face for face in faces) for rule in frontier.vertex_rules)
    assert not any((a.tied <= b.tied).all() for a, b in itertools.permutations(faces, 2))
    for face in faces:
        check_witness(rounded, mixture(face), face.prior)
        assert fdt.admissibility(rounded, mixture(face))


@pytest.mark.parametrize(("n", "p"), [(100, [0.4, 0.6]), (400, [0.3, 0.7])])
def test_every_threshold_test_is_a_vertex(n, p):
    frontier = fdt.frontier(fdt.Problem([[0, 1], [1, 0]], fdt.families.binomial(n, p)))
    thresholds = [(0,) * k + (1,) * (n + 1 - k) for k in range(n + 1, -1, -1)]
    assert [rule.actions for rule in frontier.vertex_rules] == thresholds
    assert frontier.vertices[1, 0] == pytest.approx(p[0] ** n, rel=1e-9, abs=0)
    assert [face.count for face in frontier.faces] == [2] * (n + 1)


def test_weights_that_would_underflow_are_fractions():
    rare = [[1e-300, 0, 1], [1, 1e-300, 0], [0, 1, 0]]
    problem = fdt.Problem([[0, 1, 1], [1, 0, 1], [1, 1, 0]], rare)
    priors = [face.prior for face in fdt.frontier(problem).faces]
    assert 0 < min(prior.min() for prior in priors) < Fraction(1, 10**500)


def test_three_states_and_sixty_observations():
    frontier = fdt.frontier(fdt.Problem(*generic(3, 60, 3)))
    assert len(frontier.vertices) == 2598
    assert len(repr(frontier).splitlines()) < 30
    assert repr(frontier.vertex_rules) == "<2598 vertex rules>"


def test_pickles_with_its_faces():
    frontier = fdt.frontier(fdt.examples.oil())
    expected = shape(frontier)
    assert shape(pickle.loads(pickle.dumps(frontier))) == expected


def test_a_vertex_is_named_by_position():
    frontier = fdt.frontier(fdt.examples.oil())
    assert frontier.region(-1).tolist() == frontier.region(len(frontier.vertices) - 1).tolist()
    with pytest.raises(IndexError, match="no vertex 9 among 5 vertices"):
        frontier.region(9)


@pytest.mark.parametrize(
    "tables",
    [
        *(light_tables(seed, 5, 1, 3) for seed in (62, 79, 158, 303)),
        wild_tables(197, 5, 4, 3),
        wild_tables(3011, 5, 4, 3),
    ],
)
@pytest.mark.slow
def test_a_sliver_between_nearly_equal_walls_adds_no_vertex(tables):
    exact, rounded = both_kinds(*tables)
    for call in fdt.frontier, fdt.risk_set:
        true, found = ({rule.actions for rule in call(p).vertex_rules} for p in (exact, rounded))
        assert found <= true
    assert all(fdt.admissibility(rounded, rule) for rule in fdt.frontier(rounded).vertex_rules)


@pytest.mark.parametrize("tables", [light_tables(1005, 9, 1, 3), wild_tables(21293, 6, 5, 4)])
@pytest.mark.slow
def test_a_face_whose_ties_cancel_in_the_heavy_states_is_split(tables):
    problem = fdt.Problem(*tables, exact=False)
    for face in fdt.frontier(problem).faces:
        centre = face.tied / face.tied.sum(axis=1, keepdims=True)
        assert fdt.admissibility(problem, problem.rule(matrix=centre))


def test_a_face_that_rounding_leaves_unproved_is_settled_in_fractions():
    exact, rounded = both_kinds(*light_tables(3066, 4, 3, 3))
    found = fdt.frontier(rounded)
    assert all(any(rule in face for face in found.faces) for rule in found.vertex_rules)
    assert all(fdt.admissibility(exact, rule.actions) for rule in found.vertex_rules)
