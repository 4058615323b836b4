"""The likelihood behind a table of posterior probabilities, by Bayes' theorem."""

from dataclasses import replace

import numpy as np

from ..arithmetic.numbers import Array
from ..arithmetic.rationals import as_fractions, echelon, rationals
from ..labels import quote
from ..reading.tables import Table, read_table

_GIVE_CHANCES = "add a line to the table with each observation's probability"


def from_posteriors(
    table: Table, chances: Array | None, prior: Array | None
) -> tuple[Table, Array]:
    """The likelihood and the prior, from posteriors. Both tables are `[state, observation]`.

    `likelihood[s, x] = chances[x] * posteriors[x, s] / prior[s]`, where `chances` has each
    observation's probability. Since `chances @ posteriors = prior`, either gives the other.
    """
    turned = replace(table, nouns=table.nouns[::-1], cells=table.cells.T, labels=table.labels[::-1])
    posteriors = turned.probabilities(True)
    if prior is not None:
        prior = read_table(prior, "prior", "state").probabilities(True)
    if chances is None:
        if prior is None:
            raise ValueError("posteriors need the prior that they came from; add --prior")
        chances = _chances(posteriors, prior)
    joint = (chances[:, None] * posteriors).T
    implied = joint.sum(axis=1)
    if prior is not None and (implied != prior).any():
        raise ValueError(
            f"the posteriors average to {', '.join(f'{float(p):.6g}' for p in implied)}, which is "
            "not the prior; correct them or, if they are rounded, give no prior"
        )
    for state in np.flatnonzero(implied == 0)[:1]:
        name = quote(table.axis(0)[state])
        raise ValueError(f"the state {name} has probability 0, and so no likelihood; delete it")
    return replace(table, cells=joint / implied[:, None]), implied


def _chances(posteriors: Array, prior: Array) -> Array:
    """The one solution of `chances @ posteriors = prior`."""
    count = len(posteriors)
    reduced = as_fractions(echelon(rationals(np.column_stack([posteriors.T, prior]))))
    is_solvable = reduced[-1, :count].any()
    if is_solvable and len(reduced) < count:
        raise ValueError(
            f"the prior does not settle how likely each observation is; {_GIVE_CHANCES}"
        )
    if not is_solvable or (reduced[:, -1] < 0).any():
        raise ValueError(
            "no probabilities of the observations make these posteriors average to the prior; "
            f"correct them or, if they are rounded, {_GIVE_CHANCES} and give no prior"
        )
    return reduced[:, -1]
