"""What the examples in the README, the manual and the docstrings need in order to run as tests."""

import matplotlib.pyplot as plt
import pytest


def pytest_runtest_teardown(item):
    """Examples leave their figures open, and matplotlib warns once there are over twenty."""
    if isinstance(item, pytest.DoctestItem):
        plt.close("all")
