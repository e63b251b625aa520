"""The names that Python's library, torch and numpy offer, and those that an answer uses."""

import ast
import importlib
import json
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

PACKAGES = ("torch", "numpy")
# The types whose methods an answer calls most, with no import to show whose they are.
TYPES = ("torch.Tensor", "numpy.ndarray")
# Importing one of these does something, or needs a screen.
_NEVER_IMPORTED = ("antigravity", "idlelib", "this", "tkinter", "turtle", "turtledemo")


def is_standard(module: str) -> bool:
    """Whether it is a public module of Python's own, which is harmless to import."""
    return module in sys.stdlib_module_names and module[0] != "_" and module not in _NEVER_IMPORTED


def names_in(owner: Any) -> set[str]:
    """Its public names, with those of a package's modules, which may not be imported yet."""
    inner = pkgutil.iter_modules(vars(owner).get("__path__", ()))
    return {name for name in (*dir(owner), *(m.name for m in inner)) if name[0] != "_"}


def names_here(owner: str) -> set[str] | None:
    """The names of a module or class on this machine. None if it has no such thing."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return names_in(pkgutil.resolve_name(owner))
    return None


def names_used(tree: ast.Module) -> Iterator[tuple[str, str, int]]:
    """Each owner, name and line, such as ("math", "sumprod", 3), in code that may be run."""
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                imported[alias.asname or package] = alias.name if alias.asname else package
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    for node in outside_annotations(tree):
        if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
            continue
        first, attributes = _chain(node)
        if first in imported:
            parts = [*imported[first].split("."), *attributes]
            for end in range(1, len(parts)):
                yield ".".join(parts[:end]), parts[end], node.lineno


def outside_annotations(tree: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`. An answer's annotations are never evaluated."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
        pending += [child for child in ast.iter_child_nodes(node) if child not in annotations]


def _chain(node: ast.expr) -> tuple[str, list[str]]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    return node.id if isinstance(node, ast.Name) else "", attributes


def _survey() -> dict[str, str]:
    """The names in each module that an answer is likely to use, with spaces between them."""
    for name in (*filter(is_standard, sys.stdlib_module_names), *PACKAGES, "numpy.random"):
        with suppress(Exception):
            importlib.import_module(name)

    def is_wanted(module: str) -> bool:
        parts = module.split(".")
        is_public = not any(part.startswith("_") for part in parts)
        is_near = len(parts) <= 2 or (parts[:2] == ["torch", "nn"] and parts[2] != "modules")
        return is_public and is_near and (is_standard(parts[0]) or parts[0] in PACKAGES)

    owners = sorted([*filter(is_wanted, sys.modules), *TYPES])
    return {owner: " ".join(sorted(names)) for owner in owners if (names := names_here(owner))}


if __name__ == "__main__":
    print(json.dumps(_survey()))
