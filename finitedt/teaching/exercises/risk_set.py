"""Exercises for lesson 2: mixtures, the hull, the sum over observations, and duality."""

from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd

from ...model.arithmetic.numbers import Array
from ...model.problem import Problem
from .. import Answer, Data, Draw, Task, Wrong, exercise, say
from .common import least_bayes_risk, rising_likelihood

STATES = ("mild", "frost")
ACTIONS = ("sleep", "heat")
SKIES = ("cloudy", "hazy", "clear")
NUTRIENTS = ("nitrogen", "phosphorus", "potassium")
BRANDS = ("red", "green", "blue", "white")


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
    title="From a mixture to a randomized rule",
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
        list of pairs `(weight, rule)`, such as `("1/4", ["sleep", "sleep", "heat"])`. The weights
        may be on any scale: they are divided by their sum.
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
    weights = Answer([weight.value for weight, _ in pairs], task.tolerance, "`weights`").weights()
    rules = [rule.rule(problem) for _, rule in pairs]
    if not all(rule.is_deterministic for rule in rules):
        raise Wrong("One of your rules tosses a coin of its own. Mix deterministic rules only.")
    if (used := len({rule for rule, weight in zip(rules, weights) if weight})) > 3:
        raise Wrong(f"That mixes {used} rules. Slide the weights until only three are left.")
    risk = weights @ np.array([problem.risk(rule) for rule in rules])
    for state, yours, wanted, losses in zip(STATES, risk, task.target, problem.loss):
        if not task.close(yours, wanted, 2 * np.ptp(losses)):
            raise Wrong(f"The mixture's risk if {state} is {say(yours)}, not {say(wanted)}.")
    return "The target is the weighted average of your rules' risks."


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
    title="The least score, without listing the rules",
    statement=r"""
        Write the function that returns the least value of $w \cdot s$ over the risk set, without
        finitedt. It gets NumPy arrays `loss[state, action]`, `likelihood[state, observation]` and
        `weights[state]`. One trial has $4^{40}$ deterministic rules, so do not list them.
    """,
    hints=[
        "The least score in a Minkowski sum is the sum of the least scores in its pieces.",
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


def _contents(table: object) -> pd.DataFrame:
    """The kilograms of each nutrient in a sack of each brand of fertiliser."""
    rows, columns = pd.Index(NUTRIENTS, name="nutrient"), pd.Index(BRANDS, name="brand")
    return pd.DataFrame(np.array(table), index=rows, columns=columns)


def _impossible_order(draw: Draw) -> Data:
    """Sacks that span all three dimensions, and an order that lies just outside their cone."""
    normal = np.array(draw.shuffled([draw.integer(2, 3), -draw.integer(1, 2), -draw.integer(1, 2)]))

    def scoring(low: int, high: int, most: int) -> list[int]:
        while True:
            amounts = draw.integers(1, most, 3)
            if low <= normal @ amounts <= high:
                return amounts

    while True:
        sacks = [scoring(-8, 0, 9) for _ in BRANDS]
        if np.cross(sacks[0], sacks[1]) @ sacks[2] != 0:
            return {"contents": _contents(np.transpose(sacks)), "order": scoring(1, 4, 30)}


@exercise(
    _impossible_order,
    title="A certificate from Farkas' lemma",
    statement=r"""
        The matrix $A$ in `task.contents` gives the kilograms of three nutrients in a sack of each
        of four fertilisers. A grower may blend any non-negative amounts of them, and wants exactly
        $b$ = {{order}} kilograms of the nutrients. Prove that no blend will do: give a vector $y$
        of three numbers with $A^T y \le 0$ and $b \cdot y > 0$. The check is exact, so whole
        numbers are the safest.
    """,
    hints=[
        "The possible blends form a cone, and $y$ is perpendicular to a plane that bounds it.",
        "Each flat side of the cone contains two columns of $A$. Their cross product, "
        "`np.cross(first, second)`, is perpendicular to both.",
    ],
    solution=r"""
        The order lies outside the cone of the four columns, so it is beyond one of the cone's flat
        sides. Each side is spanned by two columns, and their cross product is perpendicular to it.
        Try each pair in both orders. If a blend $u \ge 0$ had $Au = b$, the vector that we find
        would give $b \cdot y = u \cdot A^T y \le 0$, which is false.
    """,
    code="""
        from itertools import permutations

        import numpy as np

        sacks = task.contents.to_numpy().T
        for first, second in permutations(sacks, 2):
            y = np.cross(first, second)
            if (sacks @ y <= 0).all() and y @ task.order > 0:
                answer = y
    """,
    tolerance=0,
)
def no_such_blend(task: Task, answer: Answer) -> str:
    weights = answer.vector(NUTRIENTS)
    for brand, score in zip(BRANDS, weights @ task.contents.to_numpy(dtype=object)):
        if score > 0:
            raise Wrong(f"A {brand} sack scores {say(score)}. No sack may score above 0.")
    if (score := weights @ np.array(task.order, dtype=object)) <= 0:
        raise Wrong(f"The order scores {say(score)}. It must score above 0.")
    return f"Every blend scores at most 0, and the order scores {say(score)}, so it is no blend."


def _buried_rule(draw: Draw) -> Data:
    problem = _orchard(draw)
    actions = draw.choice([("sleep", "heat", "sleep"), ("heat", "sleep", "heat")])
    return {"problem": problem, "rule": problem.rule(actions)}


@exercise(
    _buried_rule,
    title="Another rule with the same risk",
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
        so it is a multiple of their cross product, which `np.cross` computes. Here that has one
        sign at the hazy sky and the other sign at the other two. The given rule heats with chance
        1 at the hazy sky and 0 at the others, or the reverse. So one choice of sign raises every
        0 and lowers every 1, and the new chances stay between 0 and 1.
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
        raise Wrong("That is the same rule. Yours must act differently under some sky.")
    for state, yours, wanted in zip(STATES, problem.risk(rule), problem.risk(task.rule)):
        if yours != wanted:
            raise Wrong(f"Your rule's risk if {state} is {say(yours)}, not {say(wanted)}.")
    return "The risks are equal, so no criterion based on risk can tell the two rules apart."


def _two_rows(draw: Draw) -> Data:
    mild, frost = _orchard(draw).likelihood
    return {"mild": list(mild), "frost": list(frost)}


@exercise(
    _two_rows,
    title="A flat risk set",
    statement="""
        Add a third state, a chill, in which sleeping and heating also have different losses. The
        chances of the three skies are `task.mild` on a mild night and `task.frost` on a frosty one.
        Give their chances in a chill, unlike either of those, so that the risk set is flat: of
        dimension 2, in a space of three states. The three chances must sum to 1.
    """,
    hints=[
        "For a flat set, the three steps from sleeping to heating must be linearly dependent.",
        "The steps are the likelihood's columns, with each row scaled. So look at its rank: the "
        "greatest number of independent columns, which is also that of independent rows.",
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


def _cheapest_plan(draw: Draw) -> Data:
    """A program built around a plan and multipliers that satisfy complementary slackness."""
    while True:
        table = np.array(draw.table(1, 9, 3, 4))
        plan = np.array(draw.shuffled([*draw.integers(2, 6, 2), 0, 0]))
        multipliers = np.array(draw.shuffled([*draw.integers(1, 4, 2), 0]))
        (a, b), (c, d) = table[multipliers > 0][:, plan > 0]
        if a * d != b * c:
            return {
                "contents": _contents(table),
                "needs": (table @ plan - (multipliers == 0) * draw.integer(1, 3)).tolist(),
                "prices": (multipliers @ table + (plan == 0) * draw.integers(1, 5, 4)).tolist(),
                "plan": plan.tolist(),
            }


@exercise(
    _cheapest_plan,
    title="Prove that a plan is the cheapest",
    statement=r"""
        The matrix $A$ in `task.contents` gives the kilograms of three nutrients in a sack of each
        of four fertilisers, whose prices are $c$ = {{prices}}. An orchard needs at least
        $b$ = {{needs}} kilograms of the nutrients. The grower plans to buy $u$ = {{plan}} sacks.
        Prove that no plan is cheaper, even with fractions of a sack: give a feasible point $y$ of
        the dual program whose value equals her bill. Answer with one number for each nutrient.
    """,
    hints=[
        r"The dual is to maximise $b \cdot y$ subject to $A^T y \le c$ and $y \ge 0$.",
        "Of which nutrient does she buy more than she needs? What must its multiplier be?",
        "Each brand that she buys turns one constraint of the dual into an equation.",
    ],
    solution="""
        Use complementary slackness, from Theorem 2.9. One nutrient is in surplus, so its multiplier
        is 0. For each of the two brands that she buys, the nutrients in a sack, valued at $y$, must
        be worth exactly its price. These two equations give the other two multipliers. The result
        is feasible for the dual, so by weak duality no plan costs less than hers.
    """,
    code="""
        import numpy as np

        table, plan = task.contents.to_numpy(), np.array(task.plan)
        tight, bought = table @ plan == task.needs, plan > 0
        answer = np.zeros(3)
        answer[tight] = np.linalg.solve(table[tight][:, bought].T, np.array(task.prices)[bought])
    """,
)
def cheapest_plan(task: Task, answer: Answer) -> str:
    multipliers, table = answer.vector(NUTRIENTS), task.contents.to_numpy(dtype=object)
    for nutrient, multiplier in zip(NUTRIENTS, multipliers):
        if not task.at_most(0, multiplier):
            raise Wrong(f"The multiplier of {nutrient} is negative.")
    for brand, sack, price in zip(BRANDS, table.T, task.prices):
        if not task.at_most(worth := multipliers @ sack, price, sack.sum()):
            raise Wrong(
                f"That is not feasible for the dual: it values a {brand} sack at {say(worth)}, "
                f"above its price of {price}."
            )
    bound = multipliers @ np.array(task.needs, dtype=object)
    bill = sum(price * sacks for price, sacks in zip(task.prices, task.plan))
    if not task.at_most(bill, bound, sum(task.needs)):
        raise Wrong(f"That proves only that every plan costs at least {say(bound)}, not {bill}.")
    return f"By weak duality every plan costs at least {bill}, and hers costs exactly that."
