"""A result of every public call, on each kind of problem, with lambdas wherever they can go."""

from fractions import Fraction
from functools import cache

import numpy as np
from scipy import stats

import finitedt as fdt
from finitedt import constraints, families, losses, priors

UNIT = fdt.Interval(0, 1)
LABELS = {
    "states": ["R&D", "top_5%"],
    "actions": ["#1 {wait}", "$ sell ^~\\"],
    "observations": ["<5", "[5, 10)", "*never*"],
}
LIKELIHOOD = [["3/4", "1/4", 0], ["1/3", "2/3", 0]]
NOISY = [["1/2", "1/2"], ["2/5", "3/5"]]


def finite(problem, prior):
    """The results for a finite problem."""
    first, last = problem.states[0], problem.states[-1]
    experiment = problem.experiment
    best = fdt.bayes(problem, prior)
    constant = [problem.actions[0]] * len(problem.observations)
    contrary = problem.rule(indices=len(problem.actions) - 1 - best.rule.indices)
    frontier = fdt.frontier(problem)
    risks = fdt.risk_set(problem)
    worst = fdt.minimax(problem)
    blind = [[1]] * len(problem.states)
    return {
        "problem": problem,
        "experiment": experiment,
        "bayes": best,
        "rule": best.rule,
        "face": best.face,
        "minimax": worst,
        "minimax rule": worst.rule,
        "deterministic minimax": fdt.minimax(problem, randomized=False),
        "gamma minimax": fdt.minimax(problem, priors=priors.contamination(prior, "1/10")),
        "restricted": fdt.restricted_bayes(problem, prior, worst.value + Fraction(1, 100)),
        "admissible": fdt.admissibility(problem, best.rule),
        "inadmissible": fdt.admissibility(problem, contrary),
        "worst risk": fdt.worst_risk(problem, lambda x: problem.actions[0]),
        "excess risk": fdt.worst_risk(problem, constant, against=best.rule),
        "frontier": frontier,
        "risk set": risks,
        "facet": risks.facets[0],
        "complete class": fdt.complete_class(problem),
        "complete": fdt.essential_completeness(problem, frontier.vertex_rules),
        "incomplete": fdt.essential_completeness(problem, [contrary]),
        "value": fdt.value_of_information(problem, prior),
        "distribution": fdt.loss_distribution(problem, best.rule, prior),
        "decomposition": fdt.risk_decomposition(problem, prior, constant, among=[constant]),
        "roc": fdt.roc(experiment, first, last),
        "test": fdt.most_powerful_test(experiment, first, last, "1/10"),
        "dominates": fdt.blackwell(experiment, blind),
        "does not dominate": fdt.blackwell(blind, experiment),
        "deficiency": fdt.deficiency(blind, experiment),
        "minimal sufficient": fdt.minimal_sufficient(experiment),
        "sufficient": fdt.sufficiency(experiment, lambda x: x),
        "insufficient": fdt.sufficiency(experiment, lambda x: 0),
        "ratio": fdt.monotone_likelihood_ratio(experiment),
    }


def pairs():
    """A problem whose states, observations and estimates are all pairs."""
    arm = families.binomial(1, ["1/4", "1/2"])
    both = arm.cross(fdt.Experiment(NOISY[:1], states=["1/2"]))
    states = [(Fraction(1, 4), Fraction(1, 2)), (Fraction(1, 2), Fraction(1, 2))]
    loss = losses.squared(states).to_numpy()
    likelihood = {"states": states, "actions": states, "observations": both.observations}
    return fdt.Problem(loss, both.matrix, **likelihood)


def continuous():
    class Tilted(stats.rv_continuous):
        def _pdf(self, p):
            return 2 * p

        def _cdf(self, p):
            return p * p

        def _ppf(self, share):
            return np.sqrt(share)

    def coin(p):
        return np.stack([1 - p, p], axis=1)

    weight = 2
    trials = families.binomial(3, UNIT)
    library = fdt.ContinuousProblem(losses.squared(UNIT), trials)
    own = fdt.ContinuousProblem(lambda p, a: weight * (p - a) ** 2, coin, states=UNIT)
    target = fdt.ContinuousProblem(losses.squared(UNIT, target=lambda p: p * p), trials)
    payoffs = fdt.ContinuousProblem.from_payoffs(lambda p, a: a * (p - 0.5), trials, actions=[0, 1])
    arms = trials.cross(trials)
    mirror = constraints.symmetric(lambda x: 3 - x, lambda a: 1 - a)
    near = priors.contamination(Tilted(a=0, b=1)(), 0.5)
    return {
        "own problem": own,
        "own experiment": own.experiment,
        "own loss": own.loss,
        "own minimax": fdt.minimax(own),
        "own bayes": fdt.bayes(own, {0.2: 0.5, 0.7: 0.5}),
        "own density": fdt.bayes(library, Tilted(a=0, b=1)()),
        "own target": fdt.bayes(target, "uniform"),
        "own value": fdt.value_of_information(own, "uniform"),
        "own worst risk": fdt.worst_risk(own, lambda x: x),
        "own test": fdt.most_powerful_test(own.experiment, 0.3, fdt.Interval(0.6, 1), 0.1),
        "payoffs": fdt.bayes(payoffs, {0.2: 0.5, 0.7: 0.5}),
        "regret": fdt.minimax(payoffs.regret()),
        "minimax": fdt.minimax(library),
        "estimator": fdt.bayes(library, "uniform").rule,
        "symmetry": mirror,
        "symmetric minimax": fdt.minimax(library, subject_to=mirror),
        "set of priors": near,
        "gamma minimax": fdt.minimax(library, priors=near),
        "hull": priors.hull([Tilted(a=0, b=1)(), stats.beta(2, 5)]),
        "restricted": fdt.restricted_bayes(library, stats.beta(2, 5), 0.08),
        "p-value": fdt.p_value(trials, fdt.Interval(0, 0.3), 3, statistic=lambda x: x),
        "interval": fdt.confidence_interval(trials, 1, 0.05),
        "coverage": fdt.coverage(trials, lambda x: (0, (x + 1) / 4), target=lambda p: p * p),
        "coverage of two arms": fdt.coverage(arms, lambda x: (-0.9, 0.9), target=(1, -1)),
        "shortest": fdt.shortest_intervals(trials, 0.05),
    }


def sequential():
    coin = fdt.Problem([[0, 20], [27, 0]], [["2/3", "1/3"], ["1/3", "2/3"]], actions=["no", "yes"])
    tosses = fdt.SequentialProblem(coin, cost=1, horizon=2)
    clinic = fdt.SequentialProblem(
        fdt.Problem.from_payoffs([[0.0, -20], [-200, -30]], actions=["wait", "treat"]),
        experiments={"x_ray": [[0.8, 0.2], [0.1, 0.9]], "biopsy": [[0.98, 0.02], [0.05, 0.95]]},
        cost={"x_ray": 0.5, "biopsy": 3},
        repeat=False,
    )
    found = {"old form": fdt.sequential(coin, "uniform", cost=1, horizon=3)}
    for name, problem in {"tosses": tosses, "clinic": clinic}.items():
        best = fdt.bayes(problem, ["3/5", "2/5"])
        worst = fdt.minimax(problem)
        own = problem.policy(lambda counts, action=problem.actions[0]: action)
        results = {
            "problem": problem,
            "bayes": best,
            "face": best.face,
            "policy": best.policy,
            "own policy": own,
            "step": best.policy.start(seed=0),
            "minimax": worst,
            "randomized policy": worst.policy,
            "restricted": fdt.restricted_bayes(problem, "uniform", worst.value + 1),
            "admissibility": fdt.admissibility(problem, own),
            "worst risk": fdt.worst_risk(problem, own),
            "frontier": fdt.frontier(problem),
            "risk set": fdt.risk_set(problem),
        }
        found |= {f"{name} {key}": result for key, result in results.items()}
    return found


def designs():
    patient = families.binomial(1, UNIT)
    terms = {"alpha": 0.1, "beta": 0.2, "looks": [4, 9]}
    design = fdt.sequential_test(patient, 0.2, 0.6, **terms)
    arms = patient.cross(patient)
    return {
        "design": design,
        "prices": design.prices,
        "policy": design.policy,
        "stopping points": design.experiment,
        "randomized": fdt.sequential_test(patient, 0.2, 0.6, **terms, randomized=True),
        "downward": fdt.sequential_test(patient, 0.8, 0.4, **terms),
        "two arms": fdt.sequential_test(
            arms, [(0.2, 0.2), (0.6, 0.6)], (0.2, 0.9), 0.1, 0.2, looks=[2, 5], randomized=True
        ),
    }


def on_grids():
    trials = families.binomial(4, ["1/5", "1/2", "4/5"])
    beliefs = [0.2, 0.4, 0.7]
    return {
        "p-value": fdt.p_value(trials, "1/5", 4, statistic=lambda x: x),
        "interval": fdt.confidence_interval(trials, 4, "1/20"),
        "coverage": fdt.coverage(trials, lambda x: (0, (x + 1) / 5), target=lambda p: p),
        "bins": families.normal([0, 1], [0, 0.5]),
        "proper": fdt.properness(lambda report, outcome: (report - outcome) ** 2, beliefs),
        "improper": fdt.properness(lambda report, outcome: abs(report - outcome), beliefs),
        "falling ratio": fdt.monotone_likelihood_ratio(NOISY[::-1]),
    }


GROUPS = {
    "exact": lambda: finite(fdt.Problem([[0, 3], [5, 1]], LIKELIHOOD, **LABELS), ["1/2", "1/2"]),
    "payoffs": lambda: finite(
        fdt.Problem.from_payoffs([[4, -1], [0, 3]], LIKELIHOOD, exact=False, **LABELS), [0.5, 0.5]
    ),
    "pairs": lambda: finite(pairs(), ["1/2", "1/2"]),
    "continuous": continuous,
    "sequential": sequential,
    "designs": designs,
    "grids": on_grids,
}


@cache
def results(group):
    """A group's results, by name."""
    return GROUPS[group]()
