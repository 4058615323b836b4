"""Exercises for lesson 2: mixtures, the hull, the sum over observations, and flat risk sets."""

from fractions import Fraction
from itertools import product

import numpy as np

from ...model.numbers import Array
from ...model.problem import Problem
from .. import Answer, Data, Draw, Task, Wrong, exercise, say
from .common import least_bayes_risk, rising_likelihood

STATES = ("mild", "frost")
ACTIONS = ("sleep", "heat")
SKIES = ("cloudy", "hazy", "clear")


def _orchard(draw: Draw) -> Problem:
    """Clearer skies point ever more to frost, so the risk set is a hexagon."""
    likelihood, fuel = rising_likelihood(draw), draw.integer(2, 12)
    loss = [[0, fuel], [fuel + draw.integer(2, 18), fuel]]
    return Problem(loss, likelihood, states=STATES, actions=ACTIONS, observations=SKIES)


def _steps(problem: Problem) -> Array:
    """`[sky, state]`: what heating under each sky adds to the risk."""
    return np.asarray(problem.likelihood.T * (problem.loss[:, 1] - problem.loss[:, 0]))


def _mixture(draw: Draw) -> Data:
    plans = draw.sample(product(ACTIONS, repeat=3), 5)
    weights = draw.probabilities(5, denominator=20)
    return {"plans": [list(plan) for plan in plans], "weights": weights}


@exercise(
    _mixture,
    title="From noon to dusk",
    statement="""
        At noon the grower draws one of `task.plans`, with the probabilities `task.weights`. Each
        plan lists her actions under a cloudy, a hazy and a clear sky. Which randomized rule matches
        this mixture? Answer with its three chances of heating, in that order.
    """,
    hints=["Fix one sky. Which of the plans heat under it?"],
    solution="""
        Under each sky, add the weights of the plans that heat there, as in Theorem 2.1. The three
        chances belong to different skies, so they need not sum to 1.
    """,
    code="""
        import numpy as np

        answer = np.array(task.weights) @ (np.array(task.plans) == "heat")
    """,
)
def noon_to_dusk(task: Task, answer: Answer) -> str:
    heats = np.array(task.plans) == "heat"
    for sky, yours, plans in zip(SKIES, answer.vector(SKIES), heats.T):
        right = np.array(task.weights) @ plans
        if task.close(yours, right):
            continue
        if task.close(yours, 1 - right):
            raise Wrong(f"Under a {sky} sky, {say(yours)} is her chance of sleeping.")
        side = "more" if yours < right else "less"
        raise Wrong(f"Under a {sky} sky, the mixture heats {side} often than {say(yours)}.")
    return "The rule and the mixture act alike under every sky, so they have the same risk."


def _inner_point(draw: Draw) -> Data:
    problem = _orchard(draw)
    chances = [Fraction(tenths, 10) for tenths in draw.sample(range(1, 10), 3)]
    rule = problem.rule(matrix=[[1 - chance, chance] for chance in chances])
    return {"problem": problem, "target": list(problem.risk(rule))}


@exercise(
    _inner_point,
    title="Three rules are enough",
    statement="""
        Find a mixture of at most three deterministic rules whose risk is {{target}}. Answer with a
        list of pairs `(weight, rule)`, such as `("1/4", ["sleep", "sleep", "heat"])`.
    """,
    hints=[
        "Plot the eight rules and the target. Which triangles contain the target?",
        "For a given triangle, the weights solve three linear equations: two risks, and a sum.",
    ],
    solution="""
        Carathéodory's theorem promises a triangle of deterministic rules that contains the target.
        For each triangle, solve for the weights that sum to 1 and average its corners to the
        target, and stop when none is negative.
    """,
    code="""
        from itertools import combinations

        import numpy as np

        problem = task.problem
        for rules in combinations(problem.deterministic_rules(), 3):
            system = np.array([[*problem.risk(rule), 1] for rule in rules], dtype=float).T
            if np.linalg.matrix_rank(system) == 3:
                weights = np.linalg.solve(system, np.array([*task.target, 1], dtype=float))
                if weights.min() > -1e-12:
                    break
        answer = list(zip(weights.clip(0), rules))
    """,
)
def three_rules(task: Task, answer: Answer) -> str:
    problem, pairs = task.problem, [item.parts("weight", "rule") for item in answer.entries()]
    weights = np.array([weight.probability() for weight, _ in pairs])
    rules = [rule.rule(problem) for _, rule in pairs]
    if not all(rule.is_deterministic for rule in rules):
        raise Wrong("One of your rules tosses a coin of its own. Mix deterministic rules only.")
    if (used := len({rule for rule, weight in zip(rules, weights) if weight})) > 3:
        raise Wrong(f"That mixes {used} rules. Slide the weights until only three are left.")
    if not task.close(weights.sum(), 1, 3):
        raise Wrong(f"The weights sum to {say(weights.sum())}, not 1.")
    risk = weights @ np.array([problem.risk(rule) for rule in rules]) / weights.sum()
    for state, yours, wanted, losses in zip(STATES, risk, task.target, problem.loss):
        if not task.close(yours, wanted, 2 * np.ptp(losses)):
            raise Wrong(f"The mixture's risk if {state} is {say(yours)}, not {say(wanted)}.")
    return "The target is the centre of mass of your rules."


def _outer_point(draw: Draw) -> Data:
    """A point just beyond the middle of one of the hexagon's six edges."""
    problem, sky, side = _orchard(draw), draw.integer(0, 2), draw.choice([-1, 1])
    steps = _steps(problem)
    inward = side * np.array([-steps[sky, 1], steps[sky, 0]])
    heat = [Fraction(1, 2) if x == sky else int(steps[x] @ inward < 0) for x in range(3)]
    middle = problem.loss[:, 0] + np.array(heat) @ steps
    return {"problem": problem, "target": list(middle - np.sign(inward) * Fraction(1, 100))}


@exercise(
    _outer_point,
    title="Prove that it cannot be done",
    statement=r"""
        No rule has exactly the risk {{target}}, though some come close. Prove it: give weights
        $w$, for mild and frost, such that every rule's score $w \cdot R$ is strictly greater than
        the target's. The weights may be negative.
    """,
    hints=[
        "Draw the risk set and the target. Which edge is the target just outside?",
        "Take $w$ perpendicular to that edge, pointing into the set.",
        "Each edge is parallel to the change in risk from heating under one sky.",
    ],
    solution="""
        A point outside a polygon is beyond one of its edges. Each edge is parallel to one sky's
        piece, so there are six perpendicular directions to try. For each, Theorem 2.3 gives the
        least score of any rule.
    """,
    code="""
        import numpy as np

        loss, likelihood = task.problem.loss, task.problem.likelihood
        for across, up in likelihood.T * (loss[:, 1] - loss[:, 0]):
            for w in np.array([[-up, across], [up, -across]]):
                if ((likelihood.T * w) @ loss).min(axis=1).sum() > w @ task.target:
                    answer = w
    """,
    tolerance=0,
)
def out_of_reach(task: Task, answer: Answer) -> str:
    problem, weights = task.problem, answer.vector(STATES)
    rule = min(problem.deterministic_rules(), key=lambda rule: weights @ problem.risk(rule))
    least, score = weights @ problem.risk(rule), weights @ task.target
    if least <= score:
        raise Wrong(
            f"The rule {say(rule.actions)} scores {say(least)}, which is not above the target's "
            f"{say(score)}. Your line does not separate them."
        )
    return f"Every rule scores at least {say(least)}, and the target only {say(score)}."


def _scores(draw: Draw) -> Data:
    shapes = [(2, 2, 3), (2, 3, 1), (3, 4, 2), (1, 3, 4), (4, 3, 5), (3, 4, 40)]
    return {
        "trials": [
            {
                "loss": np.array(draw.table(-3, 9, states, actions), dtype=float),
                "likelihood": np.array(draw.likelihood(states, observations, 100), dtype=float),
                "weights": np.array(draw.sample([-3, -2, -1, 0, 1, 2, 3, 4], states), dtype=float),
            }
            for states, actions, observations in shapes
        ]
    }


@exercise(
    _scores,
    title="The lowest of very many",
    statement=r"""
        Write the function that returns the least value of $w \cdot s$ over the risk set, without
        finitedt. It gets NumPy arrays `loss[state, action]`, `likelihood[state, observation]` and
        `weights[state]`. One trial has $4^{40}$ deterministic rules, so do not list them.
    """,
    hints=[
        "The lowest point of a sum of sets is the sum of their lowest points.",
        r"Build the table of $w \cdot v(x, a)$, with a row for each observation.",
    ],
    solution="""
        By Theorem 2.3, score every action at every observation, keep the least score at each
        observation, and add them up.
    """,
    code="""
        def answer(loss, likelihood, weights):
            return ((likelihood.T * weights) @ loss).min(axis=1).sum()
    """,
)
def lowest_score(task: Task, output: Answer, loss: Array, likelihood: Array, weights: Array) -> str:
    given, least = output.number(), least_bayes_risk(loss, likelihood, weights)
    if task.close(given, least):
        return "One small minimum for each observation replaces the search over rules."
    if task.close(given, (weights @ loss).min()):
        raise Wrong("That is the best score of a rule that ignores the observation.")
    if given < least:
        raise Wrong(f"No rule scores as low as {say(given)}. A rule cannot see the state.")
    raise Wrong(f"Some rule scores less than {say(given)}. Choose afresh at each observation.")


def _buried_rule(draw: Draw) -> Data:
    problem = _orchard(draw)
    actions = draw.choice([("sleep", "heat", "sleep"), ("heat", "sleep", "heat")])
    return {"problem": problem, "rule": problem.rule(actions)}


@exercise(
    _buried_rule,
    title="A twin",
    statement="""
        Find a rule other than `task.rule` with exactly the same risk in both states. Give each sky
        an action, or chances such as `{"sleep": "2/7", "heat": "5/7"}`.
    """,
    hints=[
        "The risks are equal if, in each state, both rules heat with the same probability.",
        "That is two linear equations for the changes in three chances of heating.",
        "Scale a solution down, and choose its sign, so that the chances stay between 0 and 1.",
    ],
    solution="""
        The change in the chances of heating must be perpendicular to both rows of the likelihood,
        so it is a multiple of their cross product. Here that has one sign at the hazy sky and the
        other sign at the other two, which is just the way in which this rule has room to move.
    """,
    code="""
        import numpy as np

        heat = task.rule.matrix[:, 1]
        change = np.cross(*task.problem.likelihood)
        if (change[1] > 0) == (heat[1] == 1):
            change = -change
        answer = [{"sleep": 1 - chance, "heat": chance} for chance in heat + change]
    """,
    tolerance=0,
)
def twin(task: Task, answer: Answer) -> str:
    problem = task.problem
    rule = answer.rule(problem)
    if rule == task.rule:
        raise Wrong("That is the same rule. Its twin must act differently under some sky.")
    for state, yours, wanted in zip(STATES, problem.risk(rule), problem.risk(task.rule)):
        if yours != wanted:
            raise Wrong(f"Your rule's risk if {state} is {say(yours)}, not {say(wanted)}.")
    return "Two rules, one point: no criterion based on risk can tell them apart."


def _two_rows(draw: Draw) -> Data:
    mild, frost = _orchard(draw).likelihood
    return {"mild": list(mild), "frost": list(frost)}


@exercise(
    _two_rows,
    title="Flatten it",
    statement="""
        Add a third state, a chill, in which sleeping and heating also have different losses. The
        chances of the three skies are `task.mild` on a mild night and `task.frost` on a frosty one.
        Give their chances in a chill, unlike either of those, so that the risk set is flat: of
        dimension 2, in a space of three states.
    """,
    hints=[
        "For a flat set, the three steps from sleeping to heating must be linearly dependent.",
        "The steps are the likelihood's columns, with each row scaled. So look at its rank.",
    ],
    solution="""
        Scaling rows by non-zero differences of loss does not change a rank, so the dimension is the
        rank of the likelihood. It is 2 when the new row is a combination of the other two, such as
        their average. Every rule's chance of heating in a chill is then fixed by its other two.
    """,
    code="answer = [(mild + frost) / 2 for mild, frost in zip(task.mild, task.frost)]",
    tolerance=0,
)
def flatten(task: Task, answer: Answer) -> str:
    chill = answer.probabilities(SKIES)
    for state, row in zip(STATES, (task.mild, task.frost)):
        if all(chill == row):
            raise Wrong(f"That copies the row for {say(state)}. The chill must differ from both.")
    if np.cross(task.mild, task.frost) @ chill != 0:
        raise Wrong("The three skies' steps are linearly independent, so the risk set is solid.")
    return "The likelihood has rank 2, so the risk set lies in a plane."
