"""A number in a picture is the index of that vertex in `risk_set` and `frontier`."""

from fractions import Fraction

import numpy as np
import pytest
from mpl_toolkits.mplot3d.proj3d import proj_transform
from numpy.testing import assert_allclose

import finitedt as fdt
from finitedt import plot
from finitedt.plot.drawing.triangle import CORNERS

OIL = fdt.examples.oil()
WILDCATTER = fdt.examples.wildcatter()


def numbers(ax):
    """The point that each visible number belongs to."""
    ax.figure.draw_without_rendering()
    found = [label for label in ax.texts if label.get_gid() == "number" and label.get_visible()]
    assert found
    return {label.get_text(): np.array(label.xy) for label in found}


def key(ax):
    return [entry.get_text() for entry in ax.get_legend().get_texts()]


def coins(draws, rates):
    return fdt.Problem(1 - np.eye(len(rates)), fdt.families.binomial(draws, rates))


@pytest.mark.parametrize("rows", [[0, 1], [1, 0]])
def test_the_polygon_numbers_and_names_every_vertex(rows):
    ax = plot.risk_set(OIL, states=[OIL.states[row] for row in rows])
    whole, found = fdt.risk_set(OIL), numbers(ax)
    assert list(found) == list("012345")
    assert_allclose(list(found.values()), whole.vertices[:, rows].astype(float))
    for vertex, rule in enumerate(whole.vertex_rules):
        assert f"{vertex}: {', '.join(rule.actions)}" in key(ax)


@pytest.mark.parametrize(
    "problem", [coins(40, [0.4, 0.6]), fdt.SequentialProblem(OIL, cost="1/4", horizon=2)]
)
def test_so_do_large_and_staged_problems(problem):
    vertices = fdt.frontier(problem).vertices.astype(float)
    for vertex, point in numbers(plot.risk_set(problem)).items():
        assert_allclose(point, vertices[int(vertex)])


def sampling_plan(draws, rates, actions=("accept", "reject", "retest")):
    loss = 1 - np.eye(len(rates))
    return fdt.Problem(loss, fdt.families.binomial(draws, rates), actions=actions[: len(rates)])


def keyed(ax):
    """The name that the key gives each number or letter."""
    entries = [entry.replace("\n", " ").split(": ", 1) for entry in key(ax) if ": " in entry]
    return dict(entries)


@pytest.mark.parametrize(
    ("picture", "rates"),
    [
        (plot.risk_set, [0.45, 0.55]),
        (plot.bayes_envelope, [0.45, 0.55]),
        (plot.prior_regions, [0.45, 0.55]),
        pytest.param(plot.risk_set, [0.3, 0.5, 0.7], marks=pytest.mark.slow),
        pytest.param(plot.prior_regions, [0.3, 0.5, 0.7], marks=pytest.mark.slow),
    ],
)
def test_of_many_vertices_each_number_has_its_rule_in_the_key(picture, rates):
    problem = sampling_plan(58 if len(rates) == 2 else 7, rates, ("a", "b", "c"))
    table = dict(fdt.frontier(problem).to_frame().index.tolist())
    ax = picture(problem)
    assert 4 < len(keyed(ax)) <= 20 < len(table)
    assert keyed(ax) == {tag: table[int(tag)] for tag in numbers(ax)}


@pytest.mark.parametrize("picture", [plot.risk_set, plot.prior_regions])
def test_the_vertices_at_the_marks_are_among_those_numbered(picture):
    problem = sampling_plan(150, [0.49, 0.52])
    rules = list(fdt.frontier(problem).vertex_rules)
    best = fdt.minimax(problem)
    mixed = fdt.bayes(problem, best.prior).face.vertices
    vertices = fdt.frontier(problem).vertices
    wanted = {int(abs(vertices - risk).sum(axis=1).argmin()) for risk in mixed}
    wanted.add(rules.index(fdt.bayes(problem, [0.8, 0.2]).rule))
    ax = picture(problem, prior=[0.8, 0.2], minimax=True)
    assert len(wanted) == 3
    assert wanted <= set(map(int, numbers(ax)))


def test_many_rules_on_some_of_the_states_get_letters():
    problem = sampling_plan(30, [0.45, 0.55, 0.9])
    ax = plot.prior_regions(problem, states=[0.45, 0.55])
    assert set(keyed(ax)) == set(numbers(ax))
    for letter, (x, _) in numbers(ax).items():
        accepted = fdt.bayes(problem, [1 - x, x, 0]).rule.actions.count("accept")
        assert keyed(ax)[letter].startswith(f"accept at 0 to {accepted - 1};")


def test_an_action_keeps_its_letter_when_another_is_not_used():
    actions = [f"a long name for action {k}" for k in range(3)]
    problem = fdt.Problem([[9, 0, 1], [9, 1, 0]], [[0.7, 0.3], [0.2, 0.8]], actions=actions)
    for picture in plot.risk_set, plot.prior_regions:
        assert f"C = {actions[2]}" in key(picture(problem))


def test_policies_with_long_actions_have_a_key_in_decimals():
    actions = [f"{verb} the whole of this year's shipment at once" for verb in ("keep", "drop")]
    seen = [Fraction(3, 5), 0.35, 2]
    chances = [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]]
    problem = fdt.Problem(1 - np.eye(2), chances, actions=actions, observations=seen)
    staged = fdt.SequentialProblem(problem, cost=0.01, horizon=1)
    assert keyed(plot.risk_set(staged))["1"] == "draw (0.6: K; 0.35: K; 2: D)"
    tree = plot.policy_tree(fdt.frontier(staged).vertex_rules[1])
    assert "0.6" in [label.get_text() for label in tree.texts]


def test_vertices_that_look_like_one_point_share_a_label():
    assert list(numbers(plot.risk_set(coins(8, [0.02, 0.97])))) == [*"01", "2\N{EN DASH}7", *"89"]


def test_the_numbers_follow_a_solid_as_it_turns():
    ax = plot.risk_set(WILDCATTER)
    payoffs = -fdt.risk_set(WILDCATTER).vertices.astype(float)
    for azimuth in 40, 170:
        ax.view_init(20, azimuth)
        found = numbers(ax)
        assert list(found) == list("01234567")
        assert_allclose(list(found.values()), np.transpose(proj_transform(*payoffs.T, ax.M)[:2]))


@pytest.mark.parametrize(
    ("problem", "picture", "rows"),
    [
        (WILDCATTER, plot.prior_regions, [0, 1, 2]),
        (WILDCATTER, plot.prior_regions, [2, 0, 1]),
        (coins(6, [0.3, 0.5, 0.7]), plot.prior_regions, [0, 1, 2]),
        (OIL, plot.prior_regions, [1, 0]),
        (OIL, plot.bayes_envelope, [0, 1]),
        (coins(30, [0.45, 0.55]), plot.prior_regions, [0, 1]),
        (coins(30, [0.45, 0.55]), plot.bayes_envelope, [1, 0]),
    ],
)
def test_a_number_among_the_priors_is_the_bayes_vertex_there(problem, picture, rows):
    rules = fdt.frontier(problem).vertex_rules
    ax = picture(problem, states=[problem.states[row] for row in rows])
    for vertex, (x, y) in numbers(ax).items():
        prior = np.zeros(len(rows))
        prior[rows] = (
            np.linalg.solve([*CORNERS.T, [1, 1, 1]], [x, y, 1]) if len(rows) == 3 else [1 - x, x]
        )
        assert fdt.bayes(problem, prior).rule == rules[int(vertex)]


def test_each_side_of_the_triangle_measures_a_state():
    ax = plot.prior_regions(WILDCATTER)
    for state in range(3):
        ticks = [label for label in ax.texts if label.get_gid() == f"tick {state}"]
        assert len(ticks) == 4
        for tick in ticks:
            prior = np.linalg.solve([*CORNERS.T, [1, 1, 1]], [*tick.xy, 1])
            assert prior[state] == pytest.approx(float(tick.get_text()))


def test_a_projection_says_so_and_borrows_no_numbers():
    ax = plot.risk_set(WILDCATTER, states=["dry", "wet"])
    assert ax.get_title() == "Projection on 2 of the 3 states"
    assert "projected payoff set" in key(ax)
    assert not ax.texts
    ax = plot.prior_regions(WILDCATTER, states=["dry", "wet"])
    assert ax.get_title() == "Priors on 2 of the 3 states"
    assert all(tag.isalpha() for tag in numbers(ax))


def test_many_states_are_all_drawn():
    rng = np.random.default_rng(0)
    problem = fdt.Problem(rng.integers(0, 9, (5, 3)), rng.dirichlet([1, 1], 5))
    ax = plot.risk_set(problem, minimax=True, prior="uniform")
    lines = {line.get_label().split(":")[0]: line.get_ydata() for line in ax.lines}
    assert_allclose(lines["minimax rule"], fdt.minimax(problem).risk)
    (bayes,) = (line for line in ax.lines if line.get_gid() == "bayes")
    assert_allclose(bayes.get_ydata(), fdt.bayes(problem, "uniform").risk)
    for vertex, risk in enumerate(fdt.frontier(problem).vertices):
        assert_allclose(lines[f"vertex {vertex}"], risk)
    assert key(ax)[key(ax).index("Actions after 0, 1") + 1].startswith("vertex 0")


def test_the_numbers_can_be_left_out():
    for picture in plot.risk_set, plot.bayes_envelope, plot.prior_regions:
        ax = picture(OIL, numbers=False)
        assert not ax.texts
        assert not any(entry.startswith("0:") for entry in key(ax))
