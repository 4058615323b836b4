"""What data are worth, how experiments compare, when to stop sampling, and scoring rules."""

from .comparison.blackwell import Blackwell, Counterexample, blackwell
from .comparison.deficiency import Deficiency, deficiency
from .comparison.sufficiency import (
    MinimalSufficient,
    Sufficiency,
    condition,
    minimal_sufficient,
    sufficiency,
)
from .scoring import Properness, properness
from .stopping.policy import Policy, Step
from .stopping.sequential import Sequential, sequential
from .value import ValueOfInformation, value_of_information

__all__ = [
    "Blackwell",
    "Counterexample",
    "Deficiency",
    "MinimalSufficient",
    "Policy",
    "Properness",
    "Sequential",
    "Step",
    "Sufficiency",
    "ValueOfInformation",
    "blackwell",
    "condition",
    "deficiency",
    "minimal_sufficient",
    "properness",
    "sequential",
    "sufficiency",
    "value_of_information",
]
