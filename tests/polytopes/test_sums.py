import itertools

import numpy as np
import pytest

from finitedt import polytopes
from finitedt.polytopes import batches
from finitedt.polytopes.summands import Summands
from finitedt.polytopes.sums import lower_vertices

import oracle
from certificates import exactly
from problems import tied_tables
from workloads import generic


def keys(loss, likelihood):
    return lower_vertices(Summands.of(likelihood, loss), 10**6).keys.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_face_agrees_with_brute_force(seed):
    loss, likelihood = tables = [np.array(t) for t in tied_tables(seed, 7, 3, 4)]
    rng = np.random.default_rng(seed)
    allowed = rng.random((likelihood.shape[1], loss.shape[1])) < 0.5
    allowed[np.arange(len(allowed)), rng.integers(loss.shape[1], size=len(allowed))] = True
    rules = itertools.product(*map(np.flatnonzero, allowed))
    points = {oracle.risk(*tables, rule) for rule in rules}
    corners = sorted(point for point in points if not oracle.in_hull(points - {point}, point))
    dimension = np.linalg.matrix_rank((np.array(corners) - corners[0]).astype(float), tol=1e-9)
    for kind in object, float:
        face = likelihood.astype(kind), loss.astype(kind), allowed
        found = polytopes.vertices(*face)
        assert allowed[np.arange(len(allowed)), found].all()
        assert sorted(oracle.risk(*tables, rule) for rule in found) == corners
        assert polytopes.dimension(*face) == dimension


@pytest.mark.parametrize("size", [(2, 1500, 2), (2, 20, 30), (3, 25, 3), (4, 7, 4), (7, 4, 4)])
def test_floats_lose_no_vertex_of_the_problem_in_integers(size):
    rng = np.random.default_rng(1)
    counts = exactly(rng.integers(1, 100, size[:2]).tolist())
    likelihood, loss = counts / counts.sum(axis=1, keepdims=True), generic(*size)[0]
    assert keys(loss, likelihood.astype(float)) == keys(exactly(loss), likelihood)


@pytest.mark.parametrize("size", [(3, 12, 3), (7, 4, 3)])
def test_the_batch_size_does_not_matter(size, monkeypatch):
    expected = keys(*generic(*size))
    monkeypatch.setattr(batches, "BATCH", 100)
    assert keys(*generic(*size)) == expected


def test_a_cell_with_more_walls_than_a_word_has_bits():
    angles = np.linspace(0, 2 * np.pi, 71)[1:] + np.array([[0], [2], [4]]) * np.pi / 3
    # Seventy actions around a cheaper one, whose cell they all border.
    assert len(keys(np.c_[np.zeros(3), np.cos(angles) + 0.1], np.ones((3, 1)))) == 71
