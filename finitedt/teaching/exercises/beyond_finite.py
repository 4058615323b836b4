"""Exercises for lesson 15: grids, limits of Bayes rules, shrinkage and approximate posteriors."""

import itertools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from ...model.numbers import Array
from ...model.problem import Problem
from .. import Answer, Data, Draw, Task, Wrong, exercise, say

TOSSES = 4
MINIMAX = Fraction(1, 36)
"""Hodges and Lehmann's constant risk for four tosses."""


def _binomial(p: Fraction) -> Array:
    return np.array([math.comb(TOSSES, x) * p**x * (1 - p) ** (TOSSES - x) for x in range(5)])


def _squared_risk(estimates: Array, p: Fraction) -> Any:
    return _binomial(p) @ (estimates - p) ** 2


def _coarse_grid(draw: Draw) -> Data:
    while True:
        grid = np.array([Fraction(i, 20) for i in sorted(draw.sample(range(1, 20), 2))])
        weights = np.stack([_binomial(p) for p in grid])
        means = grid @ weights / weights.sum(axis=0)
        worst = max(_squared_risk(means, p) for p in grid)
        cap = Fraction(math.ceil(10_000 * worst) + 1, 10_000)
        if grid[1] - grid[0] >= Fraction(1, 5) and cap < MINIMAX:
            return {"grid": grid, "cap": cap}


@exercise(
    _coarse_grid,
    title="Too good to be true",
    statement="""
        A coin is tossed four times, and its chance $p$ of heads is estimated under squared loss.
        The minimax risk over $[0, 1]$ is 1/36. Find an estimator that seems to beat that, with a
        risk of at most {{cap}} at both points of `task.grid`. Then expose it, with a $p$ at which
        its risk is above 1/36. Answer with `"estimates"`, five numbers for 0 to 4 heads, and `"p"`.
    """,
    hints=[
        "Try the Bayes rule for a prior on the two grid points.",
        "That rule never estimates outside the grid. Plot its risk over the whole interval.",
    ],
    solution="""
        The posterior mean for equal weights on the grid meets the cap. It has staked everything on
        two values of $p$, so a search along the interval finds a place where it does badly.
    """,
    code="""
        import numpy as np
        from scipy.stats import binom

        grid, heads, ps = task.grid.astype(float), np.arange(5), np.linspace(0, 1, 101)[:, None]
        weights = binom.pmf(heads, 4, grid[:, None])
        estimates = grid @ weights / weights.sum(axis=0)
        risks = (binom.pmf(heads, 4, ps) * (estimates - ps) ** 2).sum(axis=1)
        answer = {"estimates": estimates, "p": ps[risks.argmax(), 0]}
    """,
    tolerance=0,
)
def off_the_grid(task: Task, answer: Answer) -> str:
    first, second = answer.parts("estimates", "p")
    estimates, p = first.vector(TOSSES + 1), second.probability()
    for point in task.grid:
        if (risk := _squared_risk(estimates, point)) > task.cap:
            raise Wrong(f"At the grid point {say(point)} the risk is {say(risk)}, above the cap.")
    if (risk := _squared_risk(estimates, p)) <= MINIMAX:
        raise Wrong(f"The cap is met, but at {say(p)} the risk is only {say(risk)}.")
    return f"It meets the cap on the grid, and has risk {say(risk)} at {say(p)}."


def _boast(draw: Draw) -> Data:
    noise = draw.integer(2, 12)
    return {"noise": noise, "claim": noise - draw.fraction(1, 15, 10)}


@exercise(
    _boast,
    title="Refute a boast",
    statement="""
        A reading is normal, with an unknown and unbounded mean and with variance {{noise}}. A
        vendor claims a rule whose mean squared error is always below {{claim}}. A normal prior
        refutes the claim if its least Bayes risk is at least that. Find the smallest prior variance
        that does.
    """,
    hints=[
        "Complete the square again, with the new variance of the reading.",
        "The reciprocal of the posterior variance is the sum of the other two reciprocals.",
    ],
    solution=r"""
        The least Bayes risk is the posterior variance, $1 / (1/v + 1/{{noise}})$ for a prior of
        variance $v$. Set it equal to the claim. Any claim below {{noise}} falls to a wide enough
        prior, but no one normal prior refutes them all.
    """,
    code="answer = task.noise * task.claim / (task.noise - task.claim)",
    tolerance="0.01",
)
def wide_enough(task: Task, answer: Answer) -> str:
    variance = answer.number()
    if variance <= 0:
        raise Wrong("The prior's variance must be positive.")
    if task.close(variance, task.noise * task.claim / (task.noise - task.claim)):
        return "Every rule's average risk under that prior is at least the claim, so its worst is."
    risk = task.noise * variance / (task.noise + variance)
    if risk < task.claim:
        raise Wrong(f"Its least Bayes risk is {say(risk)}, which leaves room for the claim.")
    raise Wrong("That prior refutes the claim, but so does a narrower one.")


def _inspection(draw: Draw) -> Problem:
    """A part whose test is worth following only for a narrow range of priors."""
    alarm = draw.integer(3, 14)
    rates = Fraction(alarm, 20), Fraction(alarm + draw.integer(2, 3), 20)
    return Problem(
        [[0, draw.integer(1, 9)], [draw.integer(1, 9), 0]],
        [[1 - rate, rate] for rate in rates],
        states=["sound", "faulty"],
        actions=["ship", "scrap"],
        observations=["pass", "fail"],
    )


def _two_inspections(draw: Draw) -> Data:
    return {"first": _inspection(draw), "second": _inspection(draw)}


@exercise(
    _two_inspections,
    title="A witness for two at once",
    statement="""
        Two parts are tested independently, and the losses are added. Prove that shipping each part
        exactly when it passes its own test is admissible, by giving a witness for the combined
        problem. Answer with a table of prior probabilities, with a row for each state of the first
        part and a column for each state of the second.
    """,
    hints=[
        "For each part alone, find the priors under which following the test is Bayes.",
        "Make the two states independent, so that neither test says anything about the other part.",
    ],
    solution="""
        For one part, choose the prior that makes shipping and scrapping tie before the test. Either
        result then tips the balance its own way. The product of the two priors has no zeros, and
        under it each decision depends only on its own test.
    """,
    code="""
        import numpy as np

        weights = [np.array([p.loss[1, 0], p.loss[0, 1]]) for p in (task.first, task.second)]
        answer = np.outer(*(w / w.sum() for w in weights))
    """,
)
def product_witness(task: Task, answer: Answer) -> str:
    first, second = task.first, task.second
    prior = answer.table(first.states, second.states)
    if prior.min() <= 0:
        raise Wrong("A witness must give every pair of states a positive weight.")
    if not task.close(prior.sum(), 1, prior.size):
        raise Wrong(f"The weights sum to {say(prior.sum())}, not 1.")
    for x, y in itertools.product(range(2), repeat=2):
        weights = prior * np.outer(first.likelihood[:, x], second.likelihood[:, y])
        for name, problem, own, axis in ("first", first, x, 1), ("second", second, y, 0):
            losses = weights.sum(axis=axis) / weights.sum() @ problem.loss
            if not task.at_most(losses[own], losses.min(), problem.loss.max()):
                seen = say([first.observations[x], second.observations[y]])
                better = problem.actions[1 - own]
                raise Wrong(f"After {seen} it is better to {better} the {name} part.")
    return "The rule is Bayes for this prior, which has no zeros."


def _readings(draw: Draw) -> Data:
    trials = []
    for size, variance in (3, 1), (5, 1), (4, draw.integer(2, 5)), (8, draw.integer(6, 9)):
        centre = np.array(draw.integers(-5, 5, size), dtype=float) * (size > 3)
        readings = centre + draw.sample(range(-6, 7), size)
        trials.append({"readings": readings, "centre": centre, "variance": variance})
    return {"trials": trials}


@exercise(
    _readings,
    title="Shrink toward anywhere",
    statement="""
        There is nothing special about the origin, or about a variance of 1. Write the function that
        returns James and Stein's estimate when each of the `readings` has this `variance`, and the
        estimate is pulled toward the vector `centre`. Do not clip the shrinking factor at zero.
    """,
    hints=[
        "Change units, so that the centre is 0 and the variance is 1.",
        "There, $d$ readings $x$ are multiplied by $1 - (d - 2) / |x|^2$. Then change back.",
    ],
    solution="""
        Subtract the centre and divide by the standard deviation. That multiplies every loss by one
        constant, so the domination carries over. It holds for any centre chosen before the readings
        are seen, though the gain is large only if the centre is near the truth.
    """,
    code="""
        def answer(readings, centre, variance):
            offset = readings - centre
            return centre + (1 - (len(offset) - 2) * variance / (offset @ offset)) * offset
    """,
)
def shrink(task: Task, output: Answer, readings: Array, centre: Array, variance: int) -> str:
    given, offset = output.vector(len(readings)), readings - centre
    pull = (len(offset) - 2) * offset / (offset @ offset)
    if task.close(given, readings - variance * pull):
        return "Noisier readings are pulled harder, and distant ones less."
    if task.close(given, readings - pull):
        raise Wrong("That is the rule for a variance of 1. Noisier readings need a stronger pull.")
    moved = (given - readings).astype(float)
    if not task.close(moved, offset * (moved @ offset) / (offset @ offset), 2):
        raise Wrong("The estimate should lie on the line through the readings and the centre.")
    raise Wrong("The estimate is on the right line, but is pulled by the wrong amount.")


def _lopsided(draw: Draw) -> Data:
    over, under = draw.sample(range(1, 10), 2)
    return {"over": over, "under": under, "steps": draw.integer(3, 20)}


@exercise(
    _lopsided,
    title="The last witness",
    statement="""
        There are two states and no data. An estimate $a$ loses ${{over}} a^2$ in state 0 and
        ${{under}} (1 - a)^2$ in state 1, and must be a multiple of 1/{{steps}} from 0 to 1. Find
        the largest prior weight on state 1 for which the estimate 0 is Bayes, as a fraction.
    """,
    hints=[
        "The Bayes risk is convex in the estimate, so only the nearest rival matters.",
        "Find the weight at which 0 ties with the smallest positive estimate.",
    ],
    solution=r"""
        Moving from 0 to the step $h$ costs ${{over}} h^2$ in state 0 and saves
        ${{under}} (2h - h^2)$ in state 1. The weight at which these balance is the cost over their
        sum. The cost is of second order and the saving of first, so the weight tends to 0 with $h$.
    """,
    code="""
        from fractions import Fraction

        h = Fraction(1, task.steps)
        cost, saving = task.over * h**2, task.under * (2 * h - h**2)
        answer = cost / (cost + saving)
    """,
    tolerance=0,
)
def last_witness(task: Task, answer: Answer) -> str:
    p, estimates = answer.probability(), [Fraction(i, task.steps) for i in range(task.steps + 1)]
    risks = {a: (1 - p) * task.over * a**2 + p * task.under * (1 - a) ** 2 for a in estimates}
    stay = risks.pop(Fraction(0))
    rival = min(risks, key=risks.__getitem__)
    if risks[rival] < stay:
        raise Wrong(f"With that weight the estimate {say(rival)} beats 0.")
    if risks[rival] > stay:
        raise Wrong("With that weight 0 beats every rival strictly, so the weight can grow.")
    return "There 0 ties with its neighbour. A finer grid would leave still less room."


FAR, NEAR = Fraction(2, 5), Fraction(1, 20)
ACTIONS = ("ship", "rework", "scrap")


def _best_actions(loss: Array, belief: Array) -> list[int]:
    losses = belief @ loss
    return [a for a, value in enumerate(losses) if value == losses.min()]


def _distance(first: Array, second: Array) -> Any:
    return abs(first - second).sum() / 2


def _close_call(draw: Draw) -> Data:
    certain = np.eye(3, dtype=int)
    while True:
        loss = np.array(draw.table(1, 12, 3, 3), dtype=object) * (1 - certain)
        posterior = np.array(draw.probabilities(3, 20))
        best = _best_actions(loss, posterior)
        nudged = [posterior + NEAR * (to - away) for to, away in itertools.permutations(certain, 2)]
        turns = any(best[0] not in _best_actions(loss, belief) for belief in nudged)
        if len(best) == 1 and turns and 1 - posterior[best[0]] >= FAR:
            problem = Problem(
                loss, states=["sound", "rough", "faulty"], actions=ACTIONS, exact=True
            )
            return {"problem": problem, "posterior": posterior}


@exercise(
    _close_call,
    title="Far but harmless, near but harmful",
    statement="""
        Give two approximations to `task.posterior`, each as three probabilities. The one called
        `"far"` must be at least 0.4 away in total variation, and have the same best action and no
        other. The one called `"near"` must be at most 0.05 away, and make that action no longer
        best.
    """,
    hints=[
        "Find the best action and the runner-up. In which state is the best action perfect?",
        "For the near one, move 0.05 of probability from one state to another.",
    ],
    solution="""
        Being certain of the state that suits the best action is far from the truth, and harmless.
        The posterior lies close to a boundary between actions, so a small step across it does harm.
        Distance alone does not say which errors matter.
    """,
    code="""
        from fractions import Fraction

        import numpy as np

        loss, certain = task.problem.loss, np.eye(3, dtype=int)
        best = (task.posterior @ loss).argmin()
        steps = [task.posterior + Fraction(1, 20) * (a - b) for a in certain for b in certain]
        near = max(steps, key=lambda belief: belief @ loss[:, best] - min(belief @ loss))
        answer = {"far": certain[best], "near": near}
    """,
    tolerance=0,
)
def far_and_near(task: Task, answer: Answer) -> str:
    far, near = (part.prior(task.problem) for part in answer.parts("far", "near"))
    loss, posterior = task.problem.loss, task.posterior
    [best] = _best_actions(loss, posterior)
    if (distance := _distance(far, posterior)) < FAR:
        raise Wrong(f"The far one is only {say(distance)} away.")
    if rivals := [a for a in _best_actions(loss, far) if a != best]:
        raise Wrong(f"The far one allows {say(ACTIONS[rivals[0]])}, and the posterior does not.")
    if (distance := _distance(near, posterior)) > NEAR:
        raise Wrong(f"The near one is {say(distance)} away, which is too far.")
    if best in _best_actions(loss, near):
        raise Wrong("Under the near one, the posterior's action is still best.")
    return "The large error costs nothing, and the small one changes the decision."
