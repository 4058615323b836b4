"""The links to the manual that its builder does not check."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def pages_in(navigation):
    for entry in navigation:
        if isinstance(entry, str):
            yield entry
        else:
            (target,) = entry.values()
            yield from pages_in([target] if isinstance(target, str) else target)


def test_the_navigation_has_each_page_once():
    navigation = tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]["nav"]
    pages = [page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")]
    assert sorted(pages_in(navigation)) == sorted(pages)


def test_each_page_or_picture_that_is_named_outside_the_manual_exists():
    files = [
        ROOT / "README.md",
        *(ROOT / "course").glob("*.*"),
        *(ROOT / "finitedt").rglob("*.py"),
        *(ROOT / "tools").glob("*.py"),
    ]
    named = {
        name
        for file in files
        for name in re.findall(r"\bdocs/([\w/-]+\.(?:md|png))", file.read_text("utf-8"))
    }
    assert named
    assert not [name for name in named if not (DOCS / name).exists()]
