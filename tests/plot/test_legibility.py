"""The words of each picture: whole, apart, in one style, and in the terms of the problem."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from legibility import drawn_text, faults
from numpy.testing import assert_allclose

import finitedt as fdt
from finitedt import plot

STATES = [f"the tumour is {kind}" for kind in ("benign", "malignant, at an early stage", "_late_")]
ACTIONS = ["discharge with no follow-up", "scan again in a year ($450 to $900)", "operate at once"]
RESULTS = ["the scan shows nothing unusual", "the scan shows a suspicious mass"]
LOSS = np.array([[0, 4, 9], [8, 3, 7], [16, 10, 5]])
CHANCES = [["4/5", "1/5"], ["2/5", "3/5"], ["1/10", "9/10"]]
RATE = fdt.Interval(0, 1)


def clinic(count, scale=1):
    labels = {"states": STATES[:count], "actions": ACTIONS, "observations": RESULTS}
    return fdt.Problem(LOSS[:count] * scale, CHANCES[:count], **labels)


def coins(draws, rates):
    return fdt.Problem(1 - np.eye(len(rates)), fdt.families.binomial(draws, rates))


PROBLEMS = {
    "two, long and huge": lambda: clinic(2, 10**7),
    "three, long and tiny": lambda: clinic(3, 1e-9),
    "three, long and huge": lambda: clinic(3, 10**5),
    "two, many vertices": lambda: coins(60, [0.4, 0.6]),
    "three, many vertices": lambda: coins(12, [0.3, 0.5, 0.7]),
    "ties": lambda: fdt.Problem([[0, 1, 1], [1, 0, 0]], [[0.4, 0.4, 0.2], [0.1, 0.1, 0.8]]),
    "flat": fdt.examples.rock_paper_scissors,
    "payoffs": fdt.examples.wildcatter,
    "five": fdt.examples.hodges_lehmann,
}
PICTURES = {
    "risk set": lambda problem: plot.risk_set(problem, minimax=True, prior="uniform"),
    "envelope": plot.bayes_envelope,
    "regions": lambda problem: plot.prior_regions(problem, minimax=True),
    "risk functions": plot.risk_functions,
    "rule": lambda problem: plot.rule(fdt.minimax(problem)),
}
QUICK = {"risk set"}


def words(ax):
    return " ".join(line for line, _ in drawn_text(ax.figure))


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize(
    "picture", [p if p in QUICK else pytest.param(p, marks=pytest.mark.slow) for p in PICTURES]
)
def test_no_text_is_cut_off_or_covered(picture, name):
    assert faults(PICTURES[picture](PROBLEMS[name]()).figure) == []


def test_the_check_sees_each_kind_of_fault():
    ax = plot.panels()
    ax.text(0.5, 0.5, "under")
    ax.text(0.5, 0.51, "3/5")
    ax.text(0.9, 0.2, "x" * 50, in_layout=False)
    kinds = [fault.split(":")[0] for fault in faults(ax.figure)]
    assert kinds == ["cut off", "fraction", "overlap"]


def test_side_by_side_and_on_the_users_own_axes():
    left, right = plot.panels(2)
    plot.risk_set(clinic(3), minimax=True, ax=left)
    plot.prior_regions(clinic(3), ax=right)
    assert faults(right.figure) == []
    assert words(right).count("Actions after") == 1
    ax = plot.risk_set(fdt.examples.oil(), minimax=True, ax=plt.subplots()[1])
    assert faults(ax.figure) == []
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


@pytest.mark.slow
def test_a_key_gives_way_in_a_figure_that_cannot_grow():
    problem = coins(60, [0.45, 0.55])
    alone = plot.panels(size=(6, 3))
    left, _ = plot.panels(2, size=(9, 4))
    for ax in alone, left:
        plot.risk_set(problem, minimax=True, ax=ax)
        assert faults(ax.figure) == []
        assert ax.bbox.height > 0.5 * ax.figure.bbox.height
    assert "Rules on 0, 1, …, 60" in words(plot.risk_set(problem, ax=plot.panels(size=(8, 6))))


@pytest.mark.parametrize("picture", [plot.risk_set, plot.bayes_envelope, plot.prior_regions])
def test_a_mark_shows_around_one_on_top_of_it(picture):
    problem = coins(1, [0.3, 0.7]) if picture is plot.risk_set else fdt.Problem(1 - np.eye(2))
    options = {} if picture is plot.bayes_envelope else {"minimax": True}
    lines = picture(problem, prior=[0.499, 0.501], **options).lines
    under, over = (line for line in lines if line.get_gid() in ("bayes", "minimax"))
    assert under.get_markersize() > max(over.get_markersize(), 15)


@pytest.mark.slow
@pytest.mark.parametrize(
    "states", [list("abc"), [f"{state}, as a second biopsy shows" for state in STATES]]
)
def test_a_solid_beside_a_tall_key_keeps_its_labels(states):
    loss = np.array([[0, 8, 9, 10], [4, 0, 4, 2], [6, 7, 0, 3]])
    chances = [[0.3, 0.12, 0.34, 0.24], [0.23, 0.27, 0.29, 0.21], [0.42, 0.18, 0.12, 0.28]]
    problem = fdt.Problem.from_payoffs(-1e6 * loss, chances, states=states)
    ax = plot.risk_set(problem, minimax=True, prior="uniform")
    assert faults(ax.figure) == []


def test_slanted_labels_stay_whole():
    states = [f"the price is over ${10 * k} a barrel in May" for k in range(5)]
    ax = plot.risk_functions(fdt.Problem(np.eye(5), states=states), ax=plot.panels(2)[0])
    assert faults(ax.figure) == []
    assert "…" not in words(ax)


def test_the_ticks_of_an_axis_are_grouped_alike():
    ax = plot.panels()
    ax.set_yticks([0, 5000, 10_000])
    assert {"5,000", "10,000"} <= set(words(ax).split())


def test_panels_and_legends_serve_the_users_own_charts():
    left, right = plot.panels(2)
    left.bar(["wet", "dry"], [20_000, 10_000], label="bars")
    right.errorbar([1, 100], [1, 2], 0.1, label="errors")
    right.set_xscale("log")
    plot.legend(left)
    plot.legend(right)
    assert {"wet", "dry", "20,000", "bars", "errors"} <= set(words(left).split())


def test_a_tree_has_room_for_long_labels():
    staged = fdt.SequentialProblem(clinic(2), cost="1/100", horizon=3)
    assert faults(plot.policy_tree(fdt.bayes(staged, ["1/2", "1/2"])).figure) == []


@pytest.mark.parametrize("suffix", ["pdf", "svg"])
def test_a_picture_saves_as_vectors(suffix, tmp_path):
    path = tmp_path / f"set.{suffix}"
    plot.risk_set(clinic(3), minimax=True).figure.savefig(path)
    assert path.stat().st_size > 5000
    assert b"<image" not in path.read_bytes() and b"/Subtype /Image" not in path.read_bytes()


@pytest.mark.parametrize("kind", ["counts", "triples", "three actions", "pairs of states"])
def test_no_tick_is_a_tuple(kind):
    oil = fdt.examples.oil()
    pair = oil.experiment.combine(oil.experiment)
    if kind == "counts":
        counts = fdt.families.multinomial(6, [[0.6, 0.2, 0.2], [0.2, 0.2, 0.6]])
        ax = plot.rule(fdt.most_powerful_test(counts, *counts.states, alpha=0.05))
    elif kind == "pairs of states":
        states = list(itertools.product([0.2, 0.6], repeat=2))
        ax = plot.risk_functions(fdt.Problem(np.eye(4), states=states))
    else:
        seen = pair.combine(oil.experiment) if kind == "triples" else pair
        ax = plot.rule(fdt.bayes(fdt.Problem(oil.loss, seen, actions=oil.actions), "uniform"))
    assert faults(ax.figure) == []
    ticks = [tick.get_text() for tick in (*ax.get_xticklabels(), *ax.get_yticklabels())]
    assert ticks and not any(mark in tick for tick in ticks for mark in "(,")


def test_a_map_of_three_counts_is_the_test():
    counts = fdt.families.multinomial(6, [[0.6, 0.2, 0.2], [0.2, 0.2, 0.6]])
    test = fdt.most_powerful_test(counts, *counts.states, alpha=0.05)
    cells = plot.rule(test).images[0].get_array()
    assert cells.count() == len(counts.observations)
    assert_allclose([cells[y, x] for x, y, _ in counts.observations], test.reject)


def three_kinds():
    finite = fdt.Problem.from_payoffs([[9, 2], [-4, 1]], [[0.3, 0.7], [0.8, 0.2]])
    continuous = fdt.ContinuousProblem.from_payoffs([0.5, RATE], fdt.families.binomial(4, RATE))
    return finite, continuous, fdt.SequentialProblem(finite, cost=0.1, horizon=2)


def pictures_of(finite, continuous, staged):
    rule = fdt.minimax(finite).rule
    yield plot.risk_set(finite, minimax=True, prior="uniform")
    yield plot.bayes_envelope(finite, prior="uniform")
    yield plot.risk_functions(finite)
    yield plot.loss_distribution(finite, rule, "uniform")
    yield plot.risk_functions(continuous)
    yield plot.risk_set(staged, minimax=True)
    yield plot.risk_set_by_horizon(staged)


@pytest.mark.parametrize("noun", ["payoff", "regret"])
def test_payoffs_and_regrets_are_called_so(noun):
    problems = [p.regret() if noun == "regret" else p for p in three_kinds()]
    texts = [words(ax) for ax in pictures_of(*problems)]
    texts += [repr(result) for p in problems for result in (p, fdt.minimax(p))]
    texts += [repr(fdt.bayes(p, "uniform")) for p in problems]
    texts += [repr(fdt.frontier(p)) for p in problems[::2]]
    for text in texts:
        assert noun in text and "risk" not in text and "loss" not in text


def test_payoffs_are_drawn_as_payoffs():
    finite = three_kinds()[0]
    ax = plot.risk_set(finite, minimax=True)
    lines = {line.get_gid(): line.get_xydata() for line in ax.lines}
    assert_allclose(lines["frontier"], -fdt.frontier(finite).vertices)
    value = -fdt.minimax(finite).value
    (quadrant,) = (part for part in ax.get_children() if part.get_gid() == "minimax quadrant")
    ax.figure.draw_without_rendering()
    probes = ax.transData.transform([[value + 0.1] * 2, [value - 0.1] * 2])
    assert quadrant.contains_points(probes, 0).tolist() == [True, False]
    explorer = plot.explore_loss(finite, cells=[(0, 0)]).set(payoff_0_0=10)
    (line,) = explorer.figure.findobj(lambda artist: artist.get_gid() == "frontier")
    assert_allclose(line.get_xydata()[0], [10, -4])
