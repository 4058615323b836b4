"""Whether `forms @ p > 0` for some p, for many systems that grow a few forms at a time.

Unless the systems are *signed*, p must be positive.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arithmetic.numbers import TIE, Array, is_rounded, sign_of_sum
from ...model.arithmetic.stochastic import COPIES, perturbed
from ...model.arithmetic.working import exactly
from .tableau import SOLVED, Tableaux

_RETRIES = 4
"""How many orders of its forms a rounded system is tried in, before slower exact pivoting."""


@dataclass(frozen=True, eq=False)
class Systems:
    """Forms `[system, form, state]`, with tableaux that remember how far they were solved."""

    forms: Array
    tableaux: Tableaux
    points: Array
    """`[system, state]`: the last p that was found for each, which may outlast some new forms."""

    @classmethod
    def of(cls, forms: Array, *, signed: bool) -> "Systems":
        """From forms in working numbers."""
        points = np.zeros((len(forms), forms.shape[2]), dtype=forms.dtype)
        return cls(forms, Tableaux.of(perturbed(forms[:, None]), signed=signed), points)

    @classmethod
    def blank(cls, loss: Array, *, signed: bool) -> "Systems":
        """One system with no form yet, with the states and the working numbers of a loss."""
        points = np.zeros((1, len(loss)), dtype=loss.dtype)
        forms = np.zeros((1, 1 + COPIES * is_rounded(loss), 0, len(loss)), dtype=loss.dtype)
        return cls(forms[:, 0], Tableaux.of(forms, signed=signed), points)

    def take(self, chosen: Array) -> "Systems":
        """A copy of some of the systems."""
        return Systems(self.forms[chosen], self.tableaux.take(chosen), self.points[chosen])

    def extended(self, forms: Array) -> "Systems":
        """With further forms for each system."""
        longer = np.concatenate([self.forms, forms], axis=1)
        return Systems(longer, self.tableaux.extended(forms), self.points.copy())

    def solvable(self) -> Array:
        """Whether each system has a p at which every form is positive by more than a tie."""
        if not is_rounded(self.forms):
            return np.asarray(self.tableaux.solve() == SOLVED)
        solved, proved = self.verdicts(_RETRIES)
        if not proved.all():
            forms = exactly(self.forms[~proved])
            if self.tableaux.free:
                forms = np.c_[forms, -forms]
            forms = forms - abs(forms) / round(1 / TIE)
            solved[~proved] = Tableaux.of(forms[:, None]).solve() == SOLVED
        return solved

    def verdicts(self, retries: int) -> tuple[Array, Array]:
        """Which rounded systems have a p that checks out; and which have that, or a refutation.

        Those with neither are tried again from the start, with their forms in other orders,
        and each time with more patience.
        """
        solved, proved = self._try(1)
        rng = np.random.default_rng(0)
        for retry in range(retries):
            if proved.all():
                break
            left, states = np.flatnonzero(~proved), rng.permutation(self.forms.shape[2])
            forms = rng.permutation(self.forms[left], axis=1)[..., states]
            again = Systems.of(forms, signed=bool(self.tableaux.free))
            solved[left], proved[left] = again._try(3**retry)
            self.points[left[:, None], states] = again.points
        return solved, proved

    def _try(self, effort: int) -> tuple[Array, Array]:
        """One try at `verdicts`, which replaces the points that no longer hold."""
        rows, solved = self.tableaux.solve(effort=effort), self._holds(slice(None))
        fresh, refuted = (rows == SOLVED) & ~solved, (rows >= 0) & ~solved
        if fresh.any():
            self.points[fresh] = self.tableaux.take(fresh).points()
            solved[fresh] = self._holds(fresh)
        if refuted.any():
            weights = self.tableaux.take(refuted).multipliers(rows[refuted])
            sides = sign_of_sum(self.forms[refuted] * weights[:, :, None], axis=1)
            sides = abs(sides) if self.tableaux.free else sides
            refuted[refuted] = (sides <= 0).all(axis=1) & (weights > 0).any(axis=1)
        return solved, solved | refuted

    def _holds(self, chosen: Array | slice) -> Array:
        points = self.points[chosen]
        sides = sign_of_sum(self.forms[chosen] * points[:, None], axis=2)
        return np.asarray(
            (sides > 0).all(axis=1) & (points[:, self.tableaux.free :] > 0).all(axis=1)
        )
