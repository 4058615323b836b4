"""Finite statistical decision problems, solved with proofs."""

import importlib
from typing import TYPE_CHECKING, Any

from .model.experiment import Experiment
from .model.files import load, load_prior
from .model.joint import from_joint
from .model.problem import Problem
from .model.rule import Rule
from .optimal.admissibility import Admissibility, admissibility
from .optimal.bayes import Bayes, bayes
from .optimal.cvxpy_model import CvxpyModel, cvxpy_model
from .optimal.face import Face
from .optimal.minimax import Minimax, minimax
from .solver.errors import SolverError

if TYPE_CHECKING:
    from . import examples, families, losses, priors
    from .geometry import (
        CompleteClass,
        EssentialCompleteness,
        Facet,
        Frontier,
        MonotoneLikelihoodRatio,
        RiskSet,
        Roc,
        complete_class,
        essential_completeness,
        frontier,
        monotone_likelihood_ratio,
        risk_set,
        roc,
    )
    from .hypotheses.power import MostPowerfulTest, most_powerful_test
    from .information.blackwell import Blackwell, Counterexample, blackwell
    from .information.deficiency import Deficiency, deficiency
    from .information.policy import Policy, Step
    from .information.scoring import Properness, properness
    from .information.sequential import Sequential, sequential
    from .information.sufficiency import (
        MinimalSufficient,
        Sufficiency,
        condition,
        minimal_sufficient,
        sufficiency,
    )
    from .information.value import ValueOfInformation, value_of_information
    from .optimal.decomposition import RiskDecomposition, risk_decomposition
    from .optimal.distribution import LossDistribution, loss_distribution
    from .optimal.restricted import InfeasibleCaps, RestrictedBayes, restricted_bayes

__all__ = [
    "Admissibility",
    "Bayes",
    "Blackwell",
    "CompleteClass",
    "Counterexample",
    "CvxpyModel",
    "Deficiency",
    "EssentialCompleteness",
    "Experiment",
    "Face",
    "Facet",
    "Frontier",
    "InfeasibleCaps",
    "LossDistribution",
    "MinimalSufficient",
    "Minimax",
    "MonotoneLikelihoodRatio",
    "MostPowerfulTest",
    "Policy",
    "Problem",
    "Properness",
    "RestrictedBayes",
    "RiskDecomposition",
    "RiskSet",
    "Roc",
    "Rule",
    "Sequential",
    "SolverError",
    "Step",
    "Sufficiency",
    "ValueOfInformation",
    "admissibility",
    "bayes",
    "blackwell",
    "complete_class",
    "condition",
    "cvxpy_model",
    "deficiency",
    "essential_completeness",
    "examples",
    "families",
    "from_joint",
    "frontier",
    "load",
    "load_prior",
    "loss_distribution",
    "losses",
    "minimal_sufficient",
    "minimax",
    "monotone_likelihood_ratio",
    "most_powerful_test",
    "priors",
    "properness",
    "restricted_bayes",
    "risk_decomposition",
    "risk_set",
    "roc",
    "sequential",
    "sufficiency",
    "value_of_information",
]


_SUBMODULES = "examples", "families", "losses", "plot", "priors", "teaching"
_HOMES = {
    "optimal.decomposition": "RiskDecomposition risk_decomposition",
    "optimal.distribution": "LossDistribution loss_distribution",
    "hypotheses.power": "MostPowerfulTest most_powerful_test",
    "optimal.restricted": "InfeasibleCaps RestrictedBayes restricted_bayes",
    "geometry": """CompleteClass EssentialCompleteness Facet Frontier MonotoneLikelihoodRatio
        RiskSet Roc complete_class essential_completeness frontier monotone_likelihood_ratio
        risk_set roc""",
}
"""Where the names beyond the core live. The rest are in `information`."""


def __getattr__(name: str) -> Any:
    """Load what lies beyond the core on first use, which keeps `import finitedt` quick."""
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name in _SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in __all__:
        home = next((m for m, names in _HOMES.items() if name in names.split()), "information")
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES})
