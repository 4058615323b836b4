import base64
import io
import sys

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import finitedt as fdt
from finitedt import plot

OIL = fdt.examples.oil()


def points(explorer, name):
    (line,) = explorer.figure.findobj(lambda artist: artist.get_gid() == name)
    if hasattr(line, "get_xy1"):
        return line.get_xy1() + np.outer([0, 1], [1, line.get_slope()])
    return line.get_xydata()


def pixels(explorer):
    return np.asarray(Image.open(io.BytesIO(explorer.png)).convert("RGB")).astype(int)


def test_a_drag_rolls_the_supporting_line():
    explorer = plot.explore_prior(OIL)
    first = explorer.png
    explorer.controls["p"].value = 0.8
    assert_allclose(points(explorer, "support") @ [0.2, 0.8], [2.8, 2.8])
    assert explorer.png != first
    assert explorer.set(p=0.5).png == first
    assert len(first) < 30_000
    assert not plt.get_fignums()


def test_painting_over_a_background_gives_the_whole_picture():
    def still(ax):
        ax.plot([0, 1], [0, 1])
        ax.set(xlim=(0, 1), ylim=(0, 1))

    def moving(ax, height):
        ax.plot([0, 1], [height, height], color="red")
        ax.set_title(f"height {height}")

    layered = plot.explore(moving, background=still, height=(0, 1))
    whole = plot.explore(lambda ax, height: (still(ax), moving(ax, height)), height=(0, 1))
    difference = abs(pixels(layered.set(height=0.2)) - pixels(whole.set(height=0.2)))
    assert (difference > 40).mean() < 1e-4


def test_three_weights_are_scaled_to_a_prior():
    explorer = plot.explore_prior(fdt.examples.wildcatter())
    explorer.set(weight_0=1, weight_1=0.6, weight_2=0.4)
    titles = [ax.get_title() for ax in explorer.figure.axes]
    assert "Expected payoff 32.5 at prior (0.5, 0.3, 0.2)" in titles
    assert "Bayes rule 2: do not drill, drill, drill" in titles


def test_a_loss_slider_changes_that_loss():
    explorer = plot.explore_loss(OIL, cells=[("oil", "sell")]).set(loss_0_1=14)
    assert_allclose(points(explorer, "frontier")[-1], [14, 1])


def test_the_quality_runs_from_no_data_to_perfect_information():
    explorer = plot.explore_test(OIL)
    assert_allclose(points(explorer, "frontier"), fdt.frontier(OIL).vertices.astype(float))
    assert_allclose(points(explorer.set(quality=1), "frontier"), [[0, 1]])
    assert_allclose(points(explorer.set(quality=-1), "frontier"), [[0, 12], [5, 6], [10, 1]])


@pytest.mark.parametrize(
    "problem",
    [
        fdt.Problem([[1, 2]]),
        fdt.Problem([[0], [0]]),
        fdt.Problem(1 - np.eye(3), fdt.families.binomial(20, [0.3, 0.5, 0.7]).matrix),
        fdt.examples.hodges_lehmann(),
    ],
)
@pytest.mark.slow
def test_a_loss_explorer_follows_its_slider_on_any_problem(problem):
    uniform = np.full(len(problem.states), 1 / len(problem.states))
    taken = fdt.bayes(problem, uniform).rule.actions[0]
    explorer = plot.explore_loss(problem, cells=[(problem.states[0], taken)])
    first, [(name, slider)] = explorer.png, explorer.controls.items()
    assert explorer.set(**{name: slider.max}).png != first


def test_each_kind_of_slider_reaches_draw():
    seen = []
    plot.explore(
        lambda axes, **values: seen.append((len(axes), values)),
        panels=2,
        n=(2, 10),
        p=(0, 1),
        cost=plot.Slider("1/2", 3, start=1),
        name=["a", "b"],
        on=True,
    ).set(p=0.1 + 0.2)
    assert seen[-1] == (2, {"n": 6, "p": 0.3, "cost": 1, "name": "a", "on": True})
    assert type(seen[-1][1]["n"]) is int


@pytest.mark.parametrize("spec", [0.5, [], (1, 0), (0, 1, 0), ("a", 1), plot.Slider(0, 1, start=2)])
def test_a_bad_slider_is_named(spec):
    with pytest.raises(ValueError, match="chance"):
        plot.explore(lambda ax, chance: None, chance=spec)


def test_an_error_during_a_drag_is_shown_and_then_cleared():
    explorer = plot.explore(lambda ax, n: ax.axhline(1 / n), n=(0, 4))
    message = explorer.widget.children[-2]
    explorer.controls["n"].value = 0
    assert "ZeroDivisionError" in message.value and message.layout.display is None
    explorer.controls["n"].value = 1
    assert message.layout.display == "none"
    with pytest.raises(ZeroDivisionError):
        explorer.set(n=0)


def test_the_picture_is_one_output_which_follows_the_sliders(monkeypatch):
    outputs = []
    monkeypatch.setattr("IPython.display.display", lambda data, **how: outputs.append((data, how)))
    explorer = plot.explore(lambda ax, n: ax.axhline(n), n=(0, 4))
    explorer._ipython_display_()
    (live, _), _, (first, shown) = outputs
    model = live["application/vnd.jupyter.widget-view+json"]["model_id"]
    box = ipywidgets.widget_serialization["from_json"](f"IPY_MODEL_{model}", None)
    assert [type(child) for child in box.children] == [ipywidgets.IntSlider, ipywidgets.Label]
    assert base64.b64decode(first["image/png"]) == explorer.png
    explorer.controls["n"].value = 4
    [(second, updated)] = outputs[3:]
    assert updated == {"raw": True, "display_id": shown["display_id"], "update": True}
    assert second != first and base64.b64decode(second["image/png"]) == explorer.png


def test_without_ipywidgets_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(ImportError, match=r"\.\[course\]"):
        plot.explore_prior(OIL)
