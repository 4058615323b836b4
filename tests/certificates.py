"""Proofs checked from scratch, in fractions, on `problem.loss` and `problem.likelihood`."""

from fractions import Fraction

import numpy as np

exactly = np.vectorize(Fraction, otypes=[object])


def slack(problem):
    """The share of its terms by which a sum may be off."""
    return 0 if problem.exact else Fraction(1, 10**11)


def tables(problem):
    return exactly(problem.loss), exactly(problem.likelihood)


def check_rule(problem, rule):
    assert rule.matrix.dtype == problem.loss.dtype
    assert (rule.matrix >= 0).all()
    assert (abs(exactly(rule.matrix).sum(axis=1) - 1) <= slack(problem)).all()
    if problem.exact:
        assert {type(p) for p in rule.matrix.flat} == {Fraction}


def check_bayes(problem, rule, prior):
    """No action beats one that the rule uses, at any observation."""
    loss, likelihood = tables(problem)
    for x, a in np.argwhere(rule.matrix > 0):
        terms = (exactly(prior) * likelihood[:, x])[:, None] * (loss - loss[:, [a]])
        assert (terms.sum(axis=0) >= -slack(problem) * abs(terms).sum(axis=0)).all()


def check_witness(problem, rule, witness):
    assert (witness > 0).all()
    assert abs(exactly(witness).sum() - 1) <= slack(problem)
    check_bayes(problem, rule, witness)


def difference(problem, rule, other):
    """`risk(rule) - risk(other)` and its absolute terms, summed as differences."""
    loss, likelihood = tables(problem)
    shift = exactly(rule.matrix) - exactly(other.matrix)
    gaps = loss[:, None, :] - loss[:, other.matrix.argmax(axis=1), None]
    terms = likelihood[:, :, None] * shift * gaps
    return terms.sum(axis=(1, 2)), abs(terms).sum(axis=(1, 2))


def check_dominates(problem, better, worse):
    assert (better.matrix >= 0).all()
    assert (abs(exactly(better.matrix).sum(axis=1) - 1) <= slack(problem)).all()
    total, terms = difference(problem, better, worse)
    assert (total <= slack(problem) * terms).all()
    assert (total < -slack(problem) * terms / 100 * (total > 0).any()).any()


def check_minimax(problem, result):
    """The rule's worst risk equals the least Bayes risk under the prior, and it has a witness."""
    check_rule(problem, result.rule)
    check_witness(problem, result.rule, result.witness)
    loss, likelihood = tables(problem)
    prior, floor = exactly(result.prior), loss.min(axis=1).max()
    assert (prior >= 0).all()
    assert abs(prior.sum() - 1) <= slack(problem)
    parts = (likelihood @ exactly(result.rule.matrix)) * (loss - floor)
    reply = (likelihood.T @ (prior[:, None] * (loss - floor))).argmin(axis=1)
    replied = prior[:, None] * likelihood * (loss - floor)[:, reply]
    lower, terms = replied.sum(), abs(parts).sum(axis=1) + abs(replied).sum()
    assert (parts.sum(axis=1) - lower <= slack(problem) * terms).all()
    margin = slack(problem) * (abs(floor) + terms.max())
    assert abs(Fraction(result.value) - floor - parts.sum(axis=1).max()) <= margin
    assert abs(Fraction(result.lower) - floor - lower) <= margin
    assert result.lower <= result.value == max(result.risk)


def check_in_floats(problem, rule, witness, tie=2e-12):
    assert (witness > 0).all()
    for x, a in np.argwhere(rule.matrix > 0):
        joint, gaps = witness * problem.likelihood[:, x], problem.loss - problem.loss[:, [a]]
        assert (joint @ gaps >= -tie * (joint @ abs(gaps))).all()
