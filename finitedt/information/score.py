"""A user's scoring function, called in the order that its parameters' names ask for."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_OUTCOME = re.compile(r"true|truth|actual|outcome|observed|label|target|event|state", re.IGNORECASE)
_REPORT = re.compile(r"pred|prob|forecast|report|score|belief|hat\b", re.IGNORECASE)


@dataclass(frozen=True)
class Score:
    """Called as `score(report, outcome)`, whichever order the function takes them in."""

    function: Callable[..., Any]
    outcome_first: bool
    takes_samples: bool
    """Whether it is a metric of scikit-learn, which scores arrays of cases."""

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Score":
        try:
            names = list(inspect.signature(function).parameters)
        except (TypeError, ValueError):
            names = []
        first, second = [*names, "", ""][:2]
        # `(y, p)` is the usual notation, though neither letter would settle it alone.
        leaning = _leaning(first) - _leaning(second) or (first == "y" and second in ("p", "q"))
        is_metric = str(getattr(function, "__module__", "")).startswith("sklearn.")
        return cls(function, leaning > 0, is_metric and "labels" in names)

    @property
    def call(self) -> str:
        """The order of the arguments, for the user to check."""
        return "loss(outcome, report)" if self.outcome_first else "loss(report, outcome)"

    def __call__(self, report: Any, outcome: int) -> Any:
        if self.takes_samples:
            reports = np.array([report], dtype=float)
            classes = reports.shape[1] if reports.ndim == 2 else 2
            return self.function([outcome], reports, labels=list(range(classes)))
        if self.outcome_first:
            return self.function(outcome, report)
        return self.function(report, outcome)


def _leaning(name: str) -> int:
    """1 for a name of the outcome, -1 for one of the report, such as `predicted_label`, else 0."""
    return -1 if _REPORT.search(name) else int(bool(_OUTCOME.search(name)))
