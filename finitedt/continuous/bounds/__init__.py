"""The supremum of a risk function over a set of states: proved if it can be, or else searched.

docs/continuous-methods.md has the method and the argument.
"""

from .record import Maximum
from .supremum import maximize

__all__ = ["Maximum", "maximize"]
