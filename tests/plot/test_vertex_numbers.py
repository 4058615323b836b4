"""A number in a picture is the index of that vertex in `risk_set` and `frontier`."""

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


def test_the_numbers_can_be_left_out():
    for picture in plot.risk_set, plot.bayes_envelope, plot.prior_regions:
        ax = picture(OIL, numbers=False)
        assert not ax.texts
        assert not any(entry.startswith("0:") for entry in key(ax))
