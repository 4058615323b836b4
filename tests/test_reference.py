"""Every public name says what it takes, in its docstring and in its annotations."""

import dataclasses
import inspect
import re
from pathlib import Path
from typing import Any

import pytest

import finitedt as fdt

MODULES = (
    fdt,
    fdt.constraints,
    fdt.examples,
    fdt.families,
    fdt.losses,
    fdt.plot,
    fdt.priors,
    fdt.teaching,
)


def public():
    """Each public function, class and method, by name."""
    for module in MODULES:
        for name in module.__all__:
            member = getattr(module, name)
            if inspect.isfunction(member) or inspect.isclass(member):
                yield f"{module.__name__}.{name}", member
            for key, value in vars(member).items() if inspect.isclass(member) else ():
                method = getattr(value, "__func__", value)
                if inspect.isfunction(method) and not key.startswith("_"):
                    yield f"{module.__name__}.{name}.{key}", getattr(member, key)


def is_made_by_users(kind):
    """Results and errors are made by the library, and describe their fields instead."""
    is_record = dataclasses.is_dataclass(kind) and kind.__dataclass_params__.init
    is_protocol = getattr(kind, "_is_protocol", False)
    return "__init__" in vars(kind) and not (
        is_record or is_protocol or issubclass(kind, Exception)
    )


PUBLIC = dict(public())


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_is_described_and_annotated(name):
    member = PUBLIC[name]
    text = inspect.getdoc(member)
    assert text
    if inspect.isclass(member) and not is_made_by_users(member):
        return
    parameters = [p for p in inspect.signature(member).parameters.values() if p.name != "self"]
    section = re.search(r"^Parameters\n-+\n(.*?)(\n\n|\Z)", text, re.MULTILINE | re.DOTALL)
    heads = re.findall(r"^(\S[^:\n]*).*\n +\S", section[1] if section else "", re.MULTILINE)
    assert sorted(re.findall(r"\w+", " ".join(heads))) == sorted(p.name for p in parameters)
    for parameter in parameters:
        if parameter.kind is not parameter.VAR_KEYWORD:
            assert parameter.annotation not in (Any, parameter.empty), parameter.name


def test_the_manual_lists_each_public_name_once():
    pages = (Path(__file__).parents[1] / "docs" / "reference").glob("*.md")
    text = "".join(page.read_text("utf-8") for page in pages)
    listed = re.findall(r"^::: finitedt\.(\w+)$", text, re.MULTILINE)
    assert sorted(listed) == sorted({*fdt.__all__, "plot", "teaching", "typing"} - {"__version__"})
