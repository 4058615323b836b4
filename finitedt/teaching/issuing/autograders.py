"""The zip that Gradescope builds an autograder from."""

import ast
import json
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ..course.lessons import FOLDER
from ..grading.manifests import MANIFEST, Manifest

_COMMENT = b"finitedt autograder"
_PACKAGE = Path(__file__).parents[2]

_START = """#!/usr/bin/env bash
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
export PYTHONPATH="$root/source/packages"
"""
_SETUP = """
# The default image has Python 3.10, and finitedt needs 3.11. Ubuntu 22.04 packages both.
if ! python3.11 -c "import ensurepip" 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3.11 python3.11-venv
fi
python3.11 -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --only-binary :all: -r "$root/source/requirements.txt"

# If the exercises cannot run here, let the build fail, and not a student's submission.
"$root/venv/bin/python" -P -c "
import pathlib, sys
from finitedt.teaching.grading.manifests import confirm, read_manifest
manifest = read_manifest(pathlib.Path(sys.argv[1]))
student = manifest.students[0]
for name, task in manifest.book(student.variant).items():
    confirm(name, task, student)
" "$root/source"
"""
_RUN = """
"$root/venv/bin/python" -P -m finitedt grade "$root/source" "$root/submission" \\
    --gradescope --out "$root/results/results.json"
"""


def write_autograder(manifest: Manifest, out: Path) -> None:
    """Write the scripts, the assignment and this very version of finitedt."""
    if out.exists() and not _is_autograder(out):
        raise ValueError(f"{out} is in the way; move it, or choose another --out")
    # The marks in the platform's export are of no use to Gradescope, and stay here.
    students = [replace(student, exported={}) for student in manifest.students]
    texts = {
        "setup.sh": _START + _SETUP,
        "run_autograder": _START + _RUN,
        "requirements.txt": "\n".join(sorted(set(_requirements(manifest)))) + "\n",
        MANIFEST: json.dumps(replace(manifest, students=students).stored(), indent=1),
        **manifest.sources,
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    # It holds the salt and the solutions.
    out.touch(mode=0o600)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = _COMMENT
        for name, text in texts.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = (
                3,
                (0o100755 if text[:2] == "#!" else 0o100644) << 16,
            )
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
        for path in sorted(_PACKAGE.rglob("*")):
            # Grading needs neither the lessons' notebooks nor compiled files.
            if path.is_file() and FOLDER not in path.parents and path.suffix != ".pyc":
                archive.write(path, f"packages/{path.relative_to(_PACKAGE.parent).as_posix()}")


def _is_autograder(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _COMMENT


def _requirements(manifest: Manifest) -> Iterator[str]:
    """What finitedt needs, and the packages that the instructor's files import."""
    yield from (line for line in metadata.requires("finitedt") or () if "extra ==" not in line)
    modules = set()
    for node in (
        node for source in manifest.sources.values() for node in ast.walk(ast.parse(source))
    ):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module.partition(".")[0])
    if others := modules - {"finitedt", *sys.stdlib_module_names}:
        providers = metadata.packages_distributions()
        yield from (package for module in others for package in providers.get(module, ()))
