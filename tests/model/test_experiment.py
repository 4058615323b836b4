import itertools
import pickle
from collections import Counter
from fractions import Fraction
from math import prod

import numpy as np
import pandas as pd
import pytest

import finitedt as fdt

from problems import tied_tables


@pytest.mark.parametrize("seed", range(12))
def test_repeat_sums_the_paths(seed):
    likelihood, n = tied_tables(seed)[1], seed % 4
    exact, rounded = (fdt.Experiment(likelihood, exact=kind).repeat(n) for kind in (True, False))
    for chances, law in zip(likelihood, exact.matrix):
        expected = Counter()
        for path in itertools.product(range(len(chances)), repeat=n):
            expected[tuple(map(path.count, range(len(chances))))] += prod(chances[x] for x in path)
        assert dict(zip(exact.observations, law)) == dict(expected)
    assert rounded.matrix == pytest.approx(exact.matrix.astype(float), rel=1e-13, abs=0)


def test_combine_and_garble_align_labels():
    first = fdt.Experiment([["1/2", "1/2"], [1, 0]], states=["a", "b"], observations=["x", "y"])
    second = pd.DataFrame([[0, 1], ["1/3", "2/3"]], ["b", "a"], ["u", "v"])
    both = first.combine(second)
    assert both.observations == (("x", "u"), ("x", "v"), ("y", "u"), ("y", "v"))
    assert (both.matrix * 6).tolist() == [[1, 2, 1, 2], [0, 6, 0, 0]]
    garbled = first.garble(pd.DataFrame([[0, 1], ["1/2", "1/2"]], ["y", "x"], ["lo", "hi"]))
    assert (garbled.observations, (garbled.matrix * 4).tolist()) == (("lo", "hi"), [[1, 3], [2, 2]])
    with pytest.raises(ValueError, match="other has the unknown state 'c'"):
        first.combine(second.rename({"a": "c"}))


@pytest.mark.parametrize("exact", [True, False])
def test_a_crossed_experiment_acts_as_its_kronecker_product(exact):
    parts = [fdt.Experiment(tied_tables(seed)[1], exact=exact) for seed in (0, 2, 5)]
    crossed = parts[0].cross(parts[1].cross(parts[2]))
    dense = np.kron(parts[0].matrix, np.kron(parts[1].matrix, parts[2].matrix))
    rng = np.random.default_rng(0)
    order = rng.permutation(len(dense))
    states, loss = [crossed.states[s] for s in order], rng.integers(0, 9, (len(dense), 3))
    factored = pickle.loads(pickle.dumps(fdt.Problem(loss, crossed, states=states)))
    whole, prior = fdt.Problem(loss, dense[order]), [Fraction(1, len(dense))] * len(dense)
    choice = rng.integers(0, 3, dense.shape[1]).tolist()
    assert factored.risk(choice) == pytest.approx(whole.risk(choice))
    assert factored.posterior_loss(prior) == pytest.approx(whole.posterior_loss(prior))
    assert "matrix" not in vars(factored.experiment.kernel)
    assert fdt.minimax(factored).value == pytest.approx(fdt.minimax(whole).value)
    assert (factored.likelihood == dense[order]).all()


def test_what_cannot_be_held_is_refused():
    die = fdt.Experiment(np.full((2, 6), 1 / 6))
    with pytest.raises(ValueError, match="n is 1000.*limit"):
        die.repeat(1000)
    arm = fdt.families.binomial(100, np.linspace(0, 1, 201))
    with pytest.raises(ValueError, match="past the limit"):
        np.asarray(arm.cross(arm))


def test_from_joint_reads_a_crosstab():
    sick, test = pd.Series(list("yynnnn")), pd.Series(list("++--+-"))
    experiment, prior = fdt.from_joint(pd.crosstab(sick, test), exact=True)
    assert (experiment.states, experiment.observations) == (("n", "y"), ("+", "-"))
    problem = fdt.Problem(fdt.losses.zero_one(["y", "n"]), experiment)
    assert (6 * problem.prior(prior)[:, None] * problem.likelihood).tolist() == [[2, 0], [1, 3]]
    with pytest.raises(ValueError, match="margins"):
        fdt.from_joint(pd.crosstab(sick, test, margins=True))
    with pytest.raises(ValueError, match="state 1 is all zeros"):
        fdt.from_joint([[1, 2], [0, 0]])
