"""Time every public call on a small and a large input, and the printing of what it returns.

    python tests/benchmarks/calls.py [WORD ...]

With words, only the rows that hold one of them run. Times are seconds of the processor. They leave
out imports and the making of the inputs, except that a command's time includes its start-up.
The script fails if a public function or method has no row. The rows are in `call_rows.py`.
"""

import argparse
import contextlib
import importlib
import inspect
import io
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parents[1])]

import matplotlib.pyplot as plt  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from call_rows import CALLS, INPUTS, UNTIMED  # noqa: E402
from scipy import stats  # noqa: E402

import finitedt as fdt  # noqa: E402
from finitedt.cli import main as command_line  # noqa: E402

from rows import grading  # noqa: E402

MODULES = ["constraints", "examples", "families", "losses", "plot", "priors", "teaching"]
CLASSES = [
    fdt.Problem,
    fdt.ContinuousProblem,
    fdt.SequentialProblem,
    fdt.Experiment,
    fdt.ContinuousExperiment,
    fdt.Rule,
    fdt.Policy,
]


def without_a_row():
    """The public functions, methods and commands that no row calls."""
    wanted = [f'command("{name}' for name in command_line.list_commands(None)]
    for prefix, module in [("fdt", fdt), *((name, getattr(fdt, name)) for name in MODULES)]:
        functions = [own for own in module.__all__ if inspect.isfunction(getattr(module, own))]
        wanted += [f"{prefix}.{name}(" for name in functions]
    for kind in CLASSES:
        methods = inspect.getmembers(kind, callable)
        wanted += [f".{name}(" for name, _ in methods if not name.startswith("_")]
    text = "\n".join([*CALLS, UNTIMED])
    return sorted({name for name in wanted if name not in text})


def command(words):
    """Run `finitedt` in a process of its own."""
    subprocess.run(
        [sys.executable, "-m", "finitedt", *words.split()], check=True, capture_output=True
    )


def new_file(suffix, text):
    """Write a file under a new name in the present folder, and return the name."""
    path = Path(f"input-{len(os.listdir())}{suffix}")
    path.write_text(text, encoding="utf-8")
    return path.name


def saved(table):
    """A spreadsheet of a table."""
    return new_file(".csv", table.to_csv(lineterminator="\n"))


def problem_file(**tables):
    """A problem in floats, as TOML."""
    lines = [f"{key} = {table.tolist()}" for key, table in tables.items()]
    return new_file(".toml", "\n".join(["format = 1", "exact = false", *lines]))


class Inputs:
    """The inputs of one size. Each is made when a row first names it."""

    def __init__(self, is_large):
        self.names = {
            "fdt": fdt,
            "np": np,
            "pd": pd,
            "stats": stats,
            "command": command,
            "grading": grading,
            "problem_file": problem_file,
            "saved": saved,
            "size": lambda small, large: large if is_large else small,
            **{name: getattr(fdt, name) for name in MODULES},
        }

    def ready(self, source):
        """Make the inputs that an expression names, and return a function that evaluates it."""
        for word in re.findall(r'(?<![.\w"])\w+\b(?!=)', source):
            if word in INPUTS and word not in self.names:
                self.names[word] = self.ready(INPUTS[word])()
        return lambda: eval(source, self.names)


def processor_time():
    """Of this process, and of the children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(work):
    """As text, the seconds that a call takes, and those that it takes to print or to draw."""
    start = processor_time()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            result = work()
    except TimeoutError:
        return "out of time", ""
    middle = processor_time()
    repr(result)
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")
    taken = "out of time" if getattr(result, "timed_out", False) else f"{middle - start:.3f}"
    return taken, f"{processor_time() - middle:.3f}"


def import_everything():
    plt.switch_backend("Agg")
    for module in pkgutil.walk_packages(fdt.__path__, "finitedt."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    importlib.import_module("cvxpy")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD")
    words = parser.parse_args().words or [""]
    if missing := without_a_row():
        sys.exit(f"No row calls: {' '.join(missing)}")
    import_everything()
    sizes = [Inputs(is_large=False), Inputs(is_large=True)]
    print("| Call | Small | Large | Printing the large |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for source in CALLS:
            if any(word in source for word in words):
                (small, _), (large, shown) = (measure(own.ready(source)) for own in sizes)
                print(f"| `{source}` | {small} | {large} | {shown} |", flush=True)


if __name__ == "__main__":
    main()
