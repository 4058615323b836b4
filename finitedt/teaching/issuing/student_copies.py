"""An instructor's file of exercises, as it travels in a student's notebook: with no solutions."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import Any

from ..books import members
from ..definitions import Exercise

_SECRET = ("solution", "code")

_TELLING = 12
"""A line of a solution with fewer characters, such as a closing bracket, gives nothing away."""


def without_solutions(name: str, source: str, chosen: Collection[str]) -> str:
    """The file less its comments, its solutions, the exercises not chosen, and all that only
    those used. Raises if a solution is still there, however the file has hidden it.
    """
    exercises = {k: v for k, v in members(name, source).items() if isinstance(v, Exercise)}
    secrets = _secret_lines(exercises.values())
    tree = ast.parse(source)
    unneeded = {key for key, exercise in exercises.items() if (exercise.name or key) not in chosen}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and _is_declaration(node):
            for keyword in (k for k in node.keywords if k.arg in _SECRET):
                unneeded |= _used(keyword.value)
                keyword.value = ast.Constant("")
    tree.body = [statement for statement in tree.body if not _is_self_test(statement)]
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    for node in functions:
        if isinstance(node, ast.FunctionDef):
            own = unneeded - {argument.arg for argument in node.args.args}
            node.body = _pruned(node.body, own) or [ast.Pass()]
    tree.body = _pruned(tree.body, unneeded)
    # A solution may also lie in a dict, or be passed through a function of the instructor's. What
    # a function reads stays as it is, since a verifier may need it.
    bodies = [
        part for f in functions for part in (f.body if isinstance(f.body, list) else [f.body])
    ]
    inside = {node for part in bodies for node in ast.walk(part)}
    read = set[str]().union(*map(_used, bodies))
    for statement in (s for s in tree.body if not _defined(s) & read):
        for node in ast.walk(statement):
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and node not in inside
            ):
                node.value = "" if secrets & set(_lines(node.value)) else node.value
    copy = ast.unparse(tree)
    left = {line for value in members(name, copy).values() for line in _texts(value)}
    left |= {line for line in secrets if line.startswith("answer =") and line in copy}
    for line in sorted(secrets & left)[:1]:
        raise ValueError(
            f"{name} builds a solution in a way that cannot be taken out of the students' copy "
            f"({line[:40]!r}); pass it directly, as solution= or code="
        )
    return copy


def _is_declaration(call: ast.Call) -> bool:
    """Whether a call declares an exercise, perhaps through a helper of the instructor's."""
    keywords = {keyword.arg for keyword in call.keywords}
    is_ours = re.search(r"\b(exercise|written)$", ast.unparse(call.func))
    return bool(is_ours or keywords & {"title", "statement", "hints"} or keywords >= set(_SECRET))


def _is_self_test(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in _used(statement.test)


def _pruned(statements: list[ast.stmt], unneeded: set[str]) -> list[ast.stmt]:
    """Drop what defines an unneeded name that nothing else uses, and then what only that used."""
    uses, defines = {s: _used(s) for s in statements}, {s: _defined(s) for s in statements}
    while True:
        kept = [s for s in statements if not defines[s] or not defines[s] <= unneeded]
        needed = set[str]().union(*(uses[s] | defines[s] for s in kept))
        while more := [s for s in statements if s not in kept and defines[s] & needed]:
            kept += more
            needed = needed.union(*(uses[s] | defines[s] for s in more))
        freed = set[str]().union(*(uses[s] for s in statements if s not in kept))
        if freed <= unneeded:
            return [statement for statement in statements if statement in kept]
        unneeded = unneeded | freed


def _used(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def _defined(statement: ast.stmt) -> set[str]:
    """The names that a statement gives a value, or whose value it adds to."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=targets):
            return set[str]().union(*map(_used, targets))
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            return _used(target)
        case ast.Expr(
            ast.Call(
                func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "update")
            )
        ):
            return {name}
    return set()


def _secret_lines(exercises: Collection[Exercise]) -> set[str]:
    """The lines of the solutions that no statement or hint shows anyway."""
    public = {
        line
        for e in exercises
        for text in (e.title, e.statement, *e.hints)
        for line in _lines(text)
    }
    return {line for e in exercises for line in _lines(f"{e.solution}\n{e.code}")} - public


def _lines(text: str) -> Iterator[str]:
    lines = (" ".join(line.split()) for line in text.splitlines())
    return (line for line in lines if len(line) >= _TELLING or line.startswith("answer ="))


def _texts(value: Any, depth: int = 3) -> Iterator[str]:
    """The lines of text in a value that a student could print."""
    if isinstance(value, Exercise):
        value = value.solution, value.code
    if isinstance(value, str):
        yield from _lines(value)
    elif depth and isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part, depth - 1)
