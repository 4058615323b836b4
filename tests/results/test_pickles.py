"""Every problem and result goes to a fresh process with the standard pickle, and works there."""

import copy
import inspect
import io
import os
import pickle
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

import finitedt as fdt
from finitedt.model.pickling import Picklable
from finitedt.model.report import Report

from every_result import GROUPS, UNIT, results

USES = {
    ("continuous", "own problem"): "x.risk([0.3, 0.6], [0.2, 0.9]), fdt.bayes(x, {0.2: 1})",
    ("continuous", "own experiment"): "x.on_grid([0.25])",
    ("continuous", "own minimax"): "fdt.worst_risk(x.problem, x.rule), x.rule.matrix",
    ("continuous", "own density"): "fdt.bayes(x.problem, x.prior)",
    ("continuous", "own target"): "x.problem.risk(x.rule, 0.4)",
    ("continuous", "own test"): "x.power_function([0.3, 0.8])",
    ("continuous", "coverage"): "x.coverage_function([0.3, 0.8])",
    ("continuous", "gamma minimax"): "x.priors.prior.mean().round(9)",
    ("continuous", "hull"): "x.members[0].cdf(0.5)",
    ("continuous", "symmetry"): "x.observations(1), x.actions(0.25)",
    ("designs", "design"): "x.power_function(0.5), x.policy.run([1] * 9), x.experiment",
    ("exact", "frontier"): "list(x.faces), x.region(1), x.vertex_rules[1].act('<5')",
    ("exact", "risk set"): "list(x.facets), x.rule_at([2, 3])",
    ("sequential", "tosses own policy"): "x.run([1, 0])",
    ("sequential", "tosses step"): "x.observe(1), x.posterior",
    ("sequential", "clinic bayes"): "x.sample_size, x.policy in x.face",
}

PICTURES = {
    ("continuous", "own minimax"): "fdt.plot.risk_functions(x)",
    ("continuous", "own test"): "fdt.plot.power(x)",
    ("continuous", "coverage"): "fdt.plot.coverage(x)",
    ("designs", "design"): "fdt.plot.boundaries(x)",
    ("exact", "roc"): "fdt.plot.roc(x)",
    ("sequential", "tosses policy"): "fdt.plot.policy_tree(x)",
}

FRESH_PROCESS = """
import pickle, sys
import finitedt as fdt
tasks = pickle.load(sys.stdin.buffer)
pickle.dump([repr(eval(code, {"fdt": fdt, "x": x})) for x, code in tasks], sys.stdout.buffer)
"""


def run(script, given=b""):
    """What a new Python writes. It can import the package, and none of the tests."""
    settings = {"PYTHONPATH": str(Path(fdt.__file__).parents[1]), "MPLBACKEND": "agg"}
    done = subprocess.run(
        [sys.executable, "-c", script], input=given, capture_output=True, env=os.environ | settings
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def assert_same_in_a_fresh_process(tasks):
    there = pickle.loads(run(FRESH_PROCESS, pickle.dumps(tasks)))
    assert there == [repr(eval(code, {"fdt": fdt, "x": x})) for x, code in tasks]


def everything():
    return [result for group in GROUPS for result in results(group).values()]


def test_each_prints_exports_and_computes_in_a_fresh_process():
    tasks = [(x, "x") for x in everything() if isinstance(x, Report)]
    tasks += [(x, "x.to_frame().to_csv()") for x in everything() if hasattr(x, "to_frame")]
    tasks += [(results(group)[name], code) for (group, name), code in USES.items()]
    assert_same_in_a_fresh_process(tasks)


@pytest.mark.slow
def test_pictures_are_the_same_in_a_fresh_process():
    import matplotlib.pyplot as plt

    lines = "[line.get_xydata().tolist() for line in {}.figure.axes[0].lines]"
    tasks = [(results(group)[name], lines.format(code)) for (group, name), code in PICTURES.items()]
    assert_same_in_a_fresh_process(tasks)
    plt.close("all")


@pytest.mark.slow
def test_a_function_of_a_script_travels_with_what_it_uses():
    script = (
        "import pickle, sys, finitedt as fdt\n"
        "WEIGHT = 3\n"
        "def loss(p, a): return WEIGHT * (p - a) ** 2\n"
        "problem = fdt.ContinuousProblem(loss, fdt.families.binomial(1, fdt.Interval(0, 1)))\n"
        "pickle.dump(problem, sys.stdout.buffer)"
    )
    assert pickle.loads(run(script)).risk([0, 1], 0.5) == 3 / 4


def test_a_function_may_refer_to_its_own_problem():
    def loss(p, a):
        return study["weight"] * (p - a) ** 2

    study = {"weight": 3}
    study["problem"] = fdt.ContinuousProblem(loss, fdt.families.binomial(1, UNIT))
    for twin in pickle.loads(pickle.dumps(study["problem"])), copy.deepcopy(study["problem"]):
        assert twin.risk([0, 1], 0.5) == 3 / 4


def test_every_public_call_has_a_result_here():
    import every_result

    source = inspect.getsource(every_result)
    calls = {name for name in fdt.__all__ if inspect.isfunction(getattr(fdt, name))}
    # The first four give a rule, a problem, a prior and an experiment. The last is cvxpy's.
    others = {"condition", "load", "load_prior", "from_joint", "cvxpy_model"}
    assert {name for name in calls if f"fdt.{name}(" not in source} == others


def test_no_object_takes_its_caches_along():
    kinds = set()

    class Census(pickle.Pickler):
        def reducer_override(self, value):
            kinds.add(type(value))
            return NotImplemented

    Census(io.BytesIO()).dump(everything())
    assert fdt.Rule in kinds
    for kind in kinds:
        members = inspect.getmembers_static(kind)
        has_cache = any(isinstance(member, cached_property) for _, member in members)
        if has_cache and kind.__module__.startswith("finitedt"):
            assert issubclass(kind, Picklable), kind


def test_use_does_not_make_a_pickle_larger():
    grid = np.linspace(0, 1, 20)
    arm = fdt.families.binomial(30, grid)
    estimator = fdt.ContinuousProblem(fdt.losses.squared(UNIT), fdt.families.binomial(300, UNIT))
    crossed, rule = arm.cross(arm), estimator.rule(lambda x: x / 300)
    before = len(pickle.dumps([crossed, rule]))
    assert crossed.matrix.nbytes + rule.matrix.nbytes > 100 * before
    assert len(pickle.dumps([crossed, rule])) == before


def test_results_share_their_problem_in_one_pickle():
    exact = results("exact")
    best, worst = pickle.loads(pickle.dumps([exact["bayes"], exact["minimax"]]))
    assert best.problem is worst.problem
    assert not best.prior.flags.writeable and not best.rule.matrix.flags.writeable
