"""Pictures of decision problems, and explorers that put sliders on them.

Each picture takes `ax=None`, returns the axes, and leaves matplotlib's global style alone.
"""

from .drawing.legends import legend
from .drawing.style import COLOURS, PALETTE, panels
from .interactive.explorer import Explorer, explore
from .interactive.ready_made import explore_loss, explore_prior, explore_test
from .interactive.sliders import Slider
from .pictures.coverage import coverage
from .pictures.curves import roc
from .pictures.designs import boundaries, power, sample_size
from .pictures.distributions import loss_distribution
from .pictures.horizons import risk_set_by_horizon
from .pictures.overview import save_overview
from .pictures.priors import bayes_envelope, prior_regions
from .pictures.risk_functions import risk_functions
from .pictures.risk_sets import risk_set
from .pictures.rules import rule
from .pictures.sampling import value_of_information
from .pictures.scores import expected_score
from .pictures.stopping import stopping_regions
from .pictures.trees import policy_tree

__all__ = [
    "COLOURS",
    "PALETTE",
    "Explorer",
    "Slider",
    "bayes_envelope",
    "boundaries",
    "coverage",
    "expected_score",
    "explore",
    "explore_loss",
    "explore_prior",
    "explore_test",
    "legend",
    "loss_distribution",
    "panels",
    "policy_tree",
    "power",
    "prior_regions",
    "risk_functions",
    "risk_set",
    "risk_set_by_horizon",
    "roc",
    "rule",
    "sample_size",
    "save_overview",
    "stopping_regions",
    "value_of_information",
]
