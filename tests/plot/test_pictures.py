"""The plotted data, against brute force over the deterministic rules."""

import itertools

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial import ConvexHull

import finitedt as fdt
from finitedt import plot
from finitedt.plot.drawing import shapes

OIL = fdt.examples.oil()
AWKWARD = ["_a $x$", r"$\frac{$", r"5 \$"]
PROBLEMS = {
    "oil": OIL,
    "one state": fdt.Problem([[1, 2, 5]], [[0.5, 0.5]]),
    "point": fdt.Problem([[1], [2]]),
    "point in space": fdt.Problem([[0], [0], [0]]),
    "segment": fdt.Problem([[0, 1], [1, 0]]),
    "triangle": fdt.examples.rock_paper_scissors(),
    "wildcatter": fdt.examples.wildcatter(),
    "five states": fdt.examples.hodges_lehmann(),
    "awkward": fdt.Problem(
        1 - np.eye(3), [[0.7, 0.3], [0.2, 0.8], [0.5, 0.5]], states=AWKWARD, actions=AWKWARD
    ),
}


def drawn(ax, name):
    return [artist for artist in ax.get_children() if artist.get_gid() == name]


def points(ax, name):
    (artist,) = drawn(ax, name)
    if hasattr(artist, "get_xy1"):
        return artist.get_xy1() + np.outer([0, 1], [1, artist.get_slope()])
    return artist.get_xydata() if hasattr(artist, "get_xydata") else artist.get_xy()[:-1]


def every_risk(problem):
    loss, likelihood = problem.loss.astype(float), problem.likelihood.astype(float)
    rules = itertools.product(range(loss.shape[1]), repeat=likelihood.shape[1])
    return np.array([(likelihood * loss[:, rule]).sum(axis=1) for rule in rules])


def random_problem(seed, states, observations=3):
    rng = np.random.default_rng(seed)
    likelihood = rng.dirichlet(np.ones(observations), states)
    return fdt.Problem(rng.integers(0, 9, (states, 3)), likelihood)


def area(polygon):
    x, y = polygon.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


@pytest.mark.parametrize("seed", range(5))
def test_the_polygon_is_the_hull_and_the_line_supports_it(seed):
    problem, prior = random_problem(seed, 2), np.array([0.3, 0.7])
    ax, risks = plot.risk_set(problem, prior=prior), every_risk(problem)
    assert area(points(ax, "set")) == pytest.approx(ConvexHull(risks).volume)
    assert_allclose(points(ax, "rules"), risks)
    assert_allclose(points(ax, "support") @ prior, [(risks @ prior).min()] * 2)


def test_the_marks_on_the_oil_problem():
    ax = plot.risk_set(
        OIL, minimax=fdt.minimax(OIL), prior=["24/59", "35/59"], rule=["drill", "sell"]
    )
    assert_allclose(points(ax, "frontier"), [[0, 12], [1.5, 8.4], [3, 5.4], [6.5, 3], [10, 1]])
    assert_allclose(points(ax, "minimax"), [[261 / 59] * 2])
    assert_allclose(points(ax, "minimax quadrant").max(axis=0), [261 / 59] * 2)
    assert_allclose(sorted(points(ax, "face").tolist()), [[3, 5.4], [6.5, 3]])
    assert_allclose(points(ax, "rule quadrant").max(axis=0), [7, 7.6])


def test_the_marks_reach_the_edge_of_widened_limits():
    ax = plot.risk_set(OIL, minimax=True, prior=["1/2", "1/2"])
    ax.set(xlim=(-500, 500), ylim=(-500, 500))
    ax.figure.canvas.draw()
    (quadrant,) = drawn(ax, "minimax quadrant")
    inside = quadrant.contains_points(ax.transData.transform([[-499, -499], [-499, 20]]), 0)
    assert inside.tolist() == [True, False]
    for (line,) in drawn(ax, "support"), drawn(ax, "diagonal"):
        assert line.get_window_extent().width > 0.95 * ax.bbox.width


def test_a_pair_of_states_is_a_projection():
    problem = random_problem(0, 5)
    ax = plot.risk_set(problem, states=[3, 1], prior=[0.2] * 5)
    assert area(points(ax, "set")) == pytest.approx(
        ConvexHull(every_risk(problem)[:, [3, 1]]).volume
    )
    assert_allclose(points(ax, "bayes")[0], fdt.bayes(problem, [0.2] * 5).risk[[3, 1]])
    assert not drawn(ax, "support")
    assert "admissible" not in ax.get_legend_handles_labels()[1]


@pytest.mark.parametrize("seed", range(3))
def test_the_faces_in_space_make_up_the_surface(seed):
    problem = random_problem(seed, 3)
    faces = shapes.solid(problem).faces
    areas = [np.linalg.norm(np.cross(f, np.roll(f, 1, axis=0)).sum(axis=0)) / 2 for f in faces]
    assert sum(areas) == pytest.approx(ConvexHull(every_risk(problem)).area)


def test_a_sampled_solid_is_within_a_hundredth_of_the_set():
    problem = random_problem(0, 3, observations=16)
    solid = shapes.solid(problem)
    assert solid.is_sampled
    share = ConvexHull(np.concatenate(solid.faces)).volume
    share /= ConvexHull(fdt.risk_set(problem).vertices).volume
    assert 0.99 < share < 1 + 1e-9


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-12, 0), (1e15, 0), (1, 1e9)])
def test_the_envelope_in_any_units(scale, shift):
    problem = fdt.Problem(OIL.loss.astype(float) * scale + shift, OIL.likelihood.astype(float))
    ax = plot.bayes_envelope(problem)
    weights, values = points(ax, "envelope").T
    grid = np.linspace(0, 1, 101)
    least = (every_risk(OIL) @ [1 - grid, grid]).min(axis=0)
    assert_allclose(np.interp(grid, weights, (values - shift) / scale), least, atol=1e-6)
    assert points(ax, "minimax")[0, 0] == pytest.approx(35 / 59)


@pytest.mark.parametrize("p", [[0.47, 0.53], [0.3, 0.7]])
def test_the_envelope_with_improbable_observations(p):
    likelihood = fdt.families.binomial(400, p).matrix
    weights, values = points(
        plot.bayes_envelope(fdt.Problem(1 - np.eye(2), likelihood)), "envelope"
    ).T
    for w in 0.1, 0.5, 0.8:
        least = np.minimum((1 - w) * likelihood[0], w * likelihood[1]).sum()
        assert np.interp(w, weights, values) == pytest.approx(least, rel=1e-6, abs=0)


def test_regions_tile_the_triangle():
    (cells,) = drawn(plot.prior_regions(PROBLEMS["wildcatter"]), "regions")
    assert sum(area(path.vertices) for path in cells.get_paths()) == pytest.approx(3**0.5 / 4)


@pytest.mark.parametrize(
    "rules",
    [
        ["drill", "sell"],
        [["drill", "sell"]],
        {"flat": "drill", "dome": "sell"},
        {"mine": ["drill", "sell"]},
        OIL.rule(["drill", "sell"]),
    ],
)
def test_risk_functions_take_any_form_of_rule(rules):
    assert_allclose(points(plot.risk_functions(OIL, rules), "risk"), [[0, 7], [1, 7.6]])


def test_an_infinite_risk_is_flagged():
    ax = plot.risk_functions(fdt.Problem([[0, 1], [np.inf, 1]]), [0])
    assert points(ax, "infinite")[:, 0].tolist() == [1]


def test_the_heat_map_is_the_rule():
    (image,) = plot.rule(fdt.minimax(OIL).rule).images
    assert_allclose(image.get_array(), [[0, 35 / 59], [1, 0], [0, 24 / 59]])


def test_a_large_heat_map_loses_no_probability_and_its_ticks_stay_apart():
    names = [f"a{k}" for k in range(701)]
    problem = fdt.Problem(np.zeros((1, 701)), np.full((1, 999), 1 / 999), actions=names)
    ax = plot.rule(problem, [names[x % 701] for x in range(999)])
    assert_allclose(ax.images[0].get_array().sum(axis=0), 1)
    ax.figure.draw_without_rendering()
    for labels in ax.get_xticklabels(), ax.get_yticklabels():
        boxes = [label.get_window_extent() for label in labels]
        assert len(boxes) > 3
        assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize(
    "picture", ["risk_set", "bayes_envelope", "prior_regions", "risk_functions"]
)
def test_the_legend_is_whole_and_the_style_untouched(name, picture):
    before = mpl.rcParams.copy()
    ax = getattr(plot, picture)(PROBLEMS[name])
    ax.figure.draw_without_rendering()
    box, page = ax.get_legend().get_window_extent(), ax.figure.bbox
    assert page.contains(*box.p0) and page.contains(*box.p1)
    assert not box.overlaps(ax.bbox)
    assert dict(mpl.rcParams.copy(), backend=None) == dict(before, backend=None)


def test_labels_stay_text(tmp_path):
    problem = PROBLEMS["awkward"]
    ax = plot.risk_functions(problem, {label: [label] * 2 for label in AWKWARD})
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(tmp_path / "labels.svg")
    written = (tmp_path / "labels.svg").read_text("utf-8")
    assert len(ax.get_legend().findobj(Text)) >= 3
    assert [written.count(f"{label}</text>") for label in AWKWARD] == [2, 2, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.risk_set(OIL, states=["oil", "wet"]), "unknown state 'wet'"),
        (lambda: plot.risk_set(OIL, minimax=3), "minimax is 3"),
        (lambda: plot.risk_set(OIL, prior=[0.5, 0.6]), "prior"),
        (lambda: plot.risk_set(OIL.regret(), minimax=fdt.minimax(OIL)), "another problem"),
        (lambda: plot.risk_set(fdt.Problem([[0, np.inf], [1, 0]])), "finite losses"),
        (lambda: plot.risk_set(fdt.risk_set(OIL)), "takes a Problem first"),
        (lambda: plot.bayes_envelope(PROBLEMS["five states"], prior=[0.2] * 5), "states="),
        (lambda: plot.risk_functions(OIL, []), "rules is empty"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    "problem",
    [OIL, PROBLEMS["awkward"], PROBLEMS["five states"], fdt.Problem([[0, np.inf], [np.inf, 0]])],
)
@pytest.mark.slow
def test_an_overview_fills_both_panels(problem, tmp_path):
    plot.save_overview(problem, tmp_path / "a.png", np.eye(len(problem.states))[0])
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
    for half in np.array_split(pixels, 2, axis=1):
        assert (half.max(axis=2) - half.min(axis=2) > 100).any()
    assert not plt.get_fignums()


def test_an_overview_needs_a_picture_format(tmp_path):
    kept = tmp_path / "oil.toml"
    kept.write_text("mine")
    with pytest.raises(ValueError, match="picture format"):
        plot.save_overview(OIL, kept)
    assert kept.read_text("utf-8") == "mine"


def test_prior_regions_marks_the_prior_of_the_result_that_it_is_given():
    robust = fdt.minimax(OIL, priors=fdt.priors.contamination(["1/5", "4/5"], "1/10"))
    _, labels = plot.prior_regions(OIL, minimax=robust).get_legend_handles_labels()
    assert "least favourable prior\n(0.28, 0.72)" in labels
    with pytest.raises(ValueError, match="deterministic rules, which has no prior"):
        plot.prior_regions(OIL, minimax=fdt.minimax(OIL, randomized=False))


def test_risk_functions_takes_one_rule_in_any_form():
    spec = [{"drill": "1/2", "sell": "1/2"}, "sell"]
    for rule in spec, OIL.rule(spec).to_frame(), dict(zip(OIL.observations, spec)):
        (line,) = plot.risk_functions(OIL, rule).lines
        assert_allclose(line.get_ydata(), OIL.risk(spec).astype(float))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.rule(OIL), "a Problem and a rule"),
        (lambda: plot.roc(OIL.experiment), "a null and an alternative"),
        (lambda: plot.prior_regions(OIL, minimax="no"), "minimax is 'no'"),
        (lambda: plot.expected_score(fdt.properness(np.eye(2), [0, 1]), [0, 1]), "held="),
    ],
)
def test_a_missing_or_spare_argument_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
