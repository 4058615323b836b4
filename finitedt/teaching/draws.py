"""Seeded random data that no upgrade can change.

NumPy and `random` do not promise the same stream in every release, so each draw is a SHA-256 hash
of the seed and a counter. Issued assignments depend on every method here: add, but never alter.
"""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeVar

from ..model.problem import Problem

T = TypeVar("T")


class Draw:
    """A stream of integers, fractions and small exact problems. Ranges include both ends.

    Parameters
    ----------
    seed : str
        The same text always gives the same stream.

    Examples
    --------
    >>> Draw("a seed").integers(1, 6, 5)
    [4, 3, 6, 6, 5]
    """

    def __init__(self, seed: str) -> None:
        self._seed, self._counter = seed, itertools.count()

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`.

        Parameters
        ----------
        low : int
            The least value allowed.
        high : int
            The greatest value allowed.

        Returns
        -------
        int
        """
        if high < low:
            raise ValueError(f"there is no integer from {low} to {high}")
        digest = hashlib.sha256(f"{self._seed}#{next(self._counter)}".encode()).digest()
        return low + int.from_bytes(digest, "big") % (high - low + 1)

    def integers(self, low: int, high: int, count: int) -> list[int]:
        """A list of whole numbers from `low` to `high`.

        Parameters
        ----------
        low : int
            The least value allowed.
        high : int
            The greatest value allowed.
        count : int
            How many to draw.

        Returns
        -------
        list of int
        """
        return [self.integer(low, high) for _ in range(count)]

    def table(self, low: int, high: int, rows: int, columns: int) -> list[list[int]]:
        """Rows of whole numbers from `low` to `high`.

        Parameters
        ----------
        low : int
            The least value allowed.
        high : int
            The greatest value allowed.
        rows : int
            The number of rows.
        columns : int
            The number of columns.

        Returns
        -------
        list of lists of int
        """
        return [self.integers(low, high, columns) for _ in range(rows)]

    def fraction(self, low: int, high: int, denominator: int) -> Fraction:
        """`k / denominator`, for a whole k from `low` to `high`.

        Parameters
        ----------
        low : int
            The least numerator.
        high : int
            The greatest numerator.
        denominator : int
            The fraction is a multiple of one over this.

        Returns
        -------
        Fraction
        """
        return Fraction(self.integer(low, high), denominator)

    def choice(self, options: Sequence[T]) -> T:
        """One of the options.

        Parameters
        ----------
        options : sequence
            What there is to choose from.

        Returns
        -------
        one of the options
        """
        return options[self.integer(0, len(options) - 1)]

    def sample(self, options: Iterable[T], count: int) -> list[T]:
        """`count` of the options, without replacement, in random order.

        Parameters
        ----------
        options : iterable
            What there is to choose from.
        count : int
            How many to draw.

        Returns
        -------
        list
        """
        left = list(options)
        return [left.pop(self.integer(0, len(left) - 1)) for _ in range(count)]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        """All the options, in random order.

        Parameters
        ----------
        options : sequence
            What to put in a random order.

        Returns
        -------
        list
        """
        return self.sample(options, len(options))

    def probabilities(self, count: int, denominator: int = 10) -> list[Fraction]:
        """Positive multiples of `1 / denominator` that sum to 1.

        Parameters
        ----------
        count : int
            How many to draw.
        denominator : int
            Each probability is a multiple of one over this.

        Returns
        -------
        list of Fraction
        """
        cuts = [0, *sorted(self.sample(range(1, denominator), count - 1)), denominator]
        return [Fraction(b - a, denominator) for a, b in itertools.pairwise(cuts)]

    def likelihood(self, rows: int, columns: int, denominator: int = 10) -> list[list[Fraction]]:
        """Rows of `probabilities`.

        Parameters
        ----------
        rows : int
            The number of rows.
        columns : int
            The number of columns.
        denominator : int
            Each probability is a multiple of one over this.

        Returns
        -------
        list of lists of Fraction
        """
        return [self.probabilities(columns, denominator) for _ in range(rows)]

    def problem(
        self, states: Sequence[object], actions: Sequence[object], observations: Sequence[object],
        largest_loss: int = 9, denominator: int = 10,
    ) -> Problem:  # fmt: skip
        """An exact problem with these labels, whole losses from 0 up, and a positive likelihood.

        Parameters
        ----------
        states : sequence of labels
            The labels of the states.
        actions : sequence of labels
            The labels of the actions.
        observations : sequence of labels
            The labels of the observations.
        largest_loss : int
            Each loss is a whole number from 0 to this.
        denominator : int
            Each probability is a multiple of one over this.

        Returns
        -------
        Problem
        """
        return Problem(
            self.table(0, largest_loss, len(states), len(actions)),
            self.likelihood(len(states), len(observations), denominator),
            states=states,
            actions=actions,
            observations=observations,
        )
