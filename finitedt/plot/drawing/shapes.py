"""The geometry behind the pictures, as floats. Nothing here draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from ...geometry.frontiers import Frontier
from ...model.arithmetic.numbers import Array, above_least, floats, scaled
from ...model.counts import compositions
from ...model.experiment import Experiment
from ...model.kernels import part_of
from ...model.labels import read_labels
from ...model.problem import Problem
from ...model.reading.matching import locate
from ...model.report import counted
from ...model.rule import Rule
from ...questions.frontier import frontier
from ...questions.minimax import minimax
from ...questions.risk_set import risk_set
from ...results.minimax import Minimax
from ...staged.geometry import visible_vertices

T = TypeVar("T")

MAX_RULES = 64
"""Deterministic rules are drawn one by one when they are no more than this."""

MAX_REGIONS = 500
"""With three states, a frontier with more vertices is neither numbered nor cut up."""

MAX_LINES = 60
"""With more states each vertex is a line, and more lines than this would be a blur."""

_MAX_CHOICES = 30
_DIRECTIONS = 1500

_STAND_INS: WeakSet[Problem] = WeakSet()
"""Problems whose actions are only the vertices of another's risk set, and not all of its rules."""


def remembered(compute: Callable[..., T]) -> Callable[..., T]:
    """Keep results for as long as their problem lives, so that a slider need not recompute them."""
    known: WeakKeyDictionary[Problem, dict[Any, T]] = WeakKeyDictionary()

    @wraps(compute)
    def recall(problem: Problem, *key: Any) -> T:
        results = known.setdefault(problem, {})
        if key not in results:
            results[key] = compute(problem, *key)
        return results[key]

    return recall


def chosen_states(problem: Any, states: Any) -> list[int]:
    """The positions of the states to draw: by default all of up to three, or the first and last."""
    count = len(problem.states)
    if states is None:
        return list(range(count)) if count <= 3 else [0, count - 1]
    labels = read_labels(states, "states")
    if len(labels) > 3:
        raise ValueError(f"states names {counted(len(labels), 'state')}; a picture holds up to 3")
    return [int(i) for i in locate(labels, problem.states, "states", "state")]


def projected(problem: Problem, rows: list[int]) -> Problem:
    """The problem with only these states. Its risk set is a projection of the whole one."""
    return problem if rows == list(range(len(problem.states))) else _projected(problem, *rows)


@remembered
def _projected(problem: Problem, *rows: int) -> Problem:
    part = part_of(problem.experiment.kernel, np.array(rows), np.arange(len(problem.observations)))
    states = tuple(problem.states[i] for i in rows)
    experiment = Experiment.of(part, states, problem.observations)
    return Problem.of(problem.loss[list(rows)], experiment, problem.actions, problem.wording)


@remembered
def stand_in(problem: Any, *rows: int) -> Problem:
    """A problem with no data that has the risk set, in these states, of a problem in stages.

    Its actions are the vertices, without those that the eye could not tell from a face.
    """
    risks = visible_vertices(problem, list(rows))
    seen = Problem(risks.T, states=[problem.states[row] for row in rows], exact=False)
    seen = Problem.of(seen.loss, seen.experiment, seen.actions, problem.wording)
    _STAND_INS.add(seen)
    return seen


@remembered
def solved_minimax(problem: Problem) -> Minimax:
    """The minimax rule and a least favourable prior."""
    return minimax(problem)


@remembered
def few_rules(problem: Problem) -> tuple[list[Rule], Array]:
    """The deterministic rules and their risks `[rule, state]`; none if they are many."""
    few = len(problem.actions) ** min(len(problem.observations), 7) <= MAX_RULES
    rules = list(problem.deterministic_rules()) if few and problem not in _STAND_INS else []
    return rules, floats([problem.risk(rule) for rule in rules]).reshape(-1, len(problem.states))


@remembered
def outline(problem: Problem) -> Array:
    """`[vertex, state]`: the risk set of one or two states, in order around it."""
    return around(floats(risk_set(problem).vertices))


@remembered
def lower_boundary(problem: Problem) -> Array:
    """`[vertex, state]`: the admissible vertices, in order of their risk in the first state."""
    return floats(frontier(problem).vertices)


def within(question: Callable[..., T], problem: Any, limit: int) -> T | None:
    """`frontier` or `risk_set` of a bounded problem, unless it has more than `limit` vertices."""
    try:
        return question(problem, max_vertices=limit)
    except ValueError:
        return None


def small_frontier(problem: Problem) -> Frontier | None:
    """The frontier, unless it has too many vertices to be worth listing for a picture."""
    if len(problem.states) <= 2:
        return frontier(problem)
    return within(frontier, problem, MAX_REGIONS if len(problem.states) == 3 else MAX_LINES)


def around(points: Array) -> Array:
    """The corners of a convex polygon, in any number of dimensions, in order around it."""
    if len(points) <= 3:
        return points
    centred = scaled(points - points.mean(axis=0), axis=0)
    across, up = np.linalg.svd(centred, full_matrices=False)[0].T[:2]
    return points[np.argsort(np.arctan2(up, across))]


@dataclass(frozen=True)
class Envelope:
    """The least Bayes risk of two states, against the weight of the second."""

    corners: Array
    """`[corner, (weight, least Bayes risk)]`."""
    vertices: Array
    """The vertex that is Bayes between each corner and the next, or -1 if several take turns."""


@remembered
def envelope(problem: Problem) -> Envelope:
    """The envelope, without the bends that are too slight to see."""
    regrets = lower_boundary(problem.regret())
    steps = abs(np.diff(regrets, axis=0))
    # Where neighbours differ by little more than rounding, their crossing is noise.
    clear = np.flatnonzero((steps > 1e-10 * np.maximum(regrets[1:], regrets[:-1])).all(axis=1))
    weights = np.r_[0, steps[clear, 0] / steps[clear].sum(axis=1), 1]
    # Near 1, subtracting the weight would lose the other state's.
    others = np.r_[1, steps[clear, 1] / steps[clear].sum(axis=1), 0]
    first, second = (regrets[np.r_[0, clear, -1]] + floats(problem.loss.min(axis=1))).T
    lasts = np.r_[clear, len(regrets) - 1]
    vertices = np.where(np.diff(np.r_[-1, lasts]) == 1, lasts, -1)
    return Envelope(np.column_stack([weights, others * first + weights * second]), vertices)


def is_intricate(problem: Problem) -> bool:
    """Whether three states would give more faces than the eye can follow."""
    return len(problem.observations) * (len(problem.actions) - 1) > _MAX_CHOICES


def supports(problem: Problem, directions: Array) -> Array:
    """`[direction, state]`: a risk vector that minimises `direction @ risk`, for each direction."""
    loss, likelihood = floats(problem.loss), floats(problem.likelihood)
    regret = above_least(loss)
    risks = np.zeros(directions.shape)
    for column in likelihood.T:
        risks += column * loss.T[((directions * column) @ regret).argmin(axis=1)]
    return risks


@dataclass(frozen=True)
class Solid:
    """The risk set of three states. Each face is `[corner, state]`, in order around it."""

    faces: list[Array]
    admissible: list[Array]
    is_sampled: bool
    """Whether the faces only join the extreme points in many directions."""


@remembered
def solid(problem: Problem) -> Solid:
    """The surface of the risk set, and its admissible faces."""
    if is_intricate(problem):
        return _sampled_solid(problem)
    whole = risk_set(problem)
    points = floats(whole.vertices)
    faces = [points[facet.vertices] for facet in whole.facets] if whole.dimension == 3 else [points]
    lower = [around(floats(face.vertices)) for face in frontier(problem).faces]
    return Solid([around(face) for face in faces], lower, is_sampled=False)


def _sampled_solid(problem: Problem) -> Solid:
    directions = np.random.default_rng(0).normal(size=(_DIRECTIONS, 3))
    directions = np.r_[directions, directions**5]
    spans = floats(np.ptp(problem.loss, axis=1))
    points = supports(problem, directions / np.where(spans > 0, spans, 1))
    faces, normals = _hull(np.unique(points, axis=0))
    # A small frontier may be only edges, which the sampled faces would miss.
    if (small := within(frontier, problem, MAX_LINES)) is not None:
        return Solid(faces, [around(floats(face.vertices)) for face in small.faces], True)
    lower = [face for face, normal in zip(faces, normals) if (normal < -1e-6).all()]
    return Solid(faces, lower or [points[(directions > 0).all(axis=1)][:1]], is_sampled=True)


def _hull(points: Array) -> tuple[list[Array], Array]:
    """Triangles and their outward normals. Joggling lets Qhull take a flat set."""
    from scipy.spatial import ConvexHull

    if len(points) == 1:
        return [points], -np.ones((1, 3))
    points = np.r_[points, points]
    hull = ConvexHull(scaled(points - points.mean(axis=0), axis=0), qhull_options="QJ")
    return list(points[hull.simplices]), hull.equations[:, :3]


@remembered
def regions(problem: Problem) -> list[Array] | None:
    """For each admissible vertex, the corners of the priors for which it is Bayes; if few."""
    lower = small_frontier(problem)
    if lower is None:
        return None
    return [floats(lower.region(i)) for i in range(len(lower.vertices))]


@remembered
def bayes_surface(problem: Problem) -> tuple[Array, Array]:
    """A grid of priors `[prior, state]` on three states, and the least Bayes risk of each."""
    priors = compositions(60, 3) / 60
    return priors, (priors * supports(problem, priors)).sum(axis=1)


def slice_of_box(box: Array, normal: Array, level: float) -> Array:
    """The corners of `normal @ point = level` inside the box `[(low, high), axis]`."""
    size = box.shape[1]
    corners = box[np.indices((2,) * size).reshape(size, -1).T, np.arange(size)]
    edges = [(i, i | 1 << k) for i in range(2**size) for k in range(size) if not i >> k & 1]
    heights = corners @ normal - level
    cuts = [
        corners[i] + (corners[j] - corners[i]) * heights[i] / (heights[i] - heights[j])
        for i, j in edges
        if (heights[i] > 0) != (heights[j] > 0)
    ]
    return around(np.array(cuts).reshape(-1, size))


def frame(points: Array, margin: float = 0.08) -> Array:
    """`[(low, high), axis]`: a box around the points, with some width on every axis."""
    low, high = points.min(axis=0), points.max(axis=0)
    spans = np.where(high - low > 1e-13 * abs(high), high - low, 0)
    room = np.where(spans > 0, margin * spans, spans.max() / 2 or abs(points).max() / 2 or 1)
    return np.array([low - room, high + room])
