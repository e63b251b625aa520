"""An answer as text: one module, and the student's own modules that it imports."""

import ast
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from autograder.core.errors import KitError
from autograder.core.files import read_text
from autograder.core.syntax import try_parse

# A student's file of one of these names never stands in for the real module.
RESERVED = sys.stdlib_module_names | {
    "assignments", "autograder", "conftest", "numpy", "probe", "pytest", "selfcheck", "torch",
}  # fmt: skip


@dataclass(frozen=True)
class Answer:
    filename: str
    source: str
    helpers: dict[str, str] = field(default_factory=dict)


def gather_helpers(source: str, find: Callable[[str], str | None]) -> dict[str, str]:
    """The source of each module that `source` imports, directly or not, and `find` knows."""
    helpers: dict[str, str] = {}
    pending = [source]
    while pending:
        for name in sorted(_imported(pending.pop())):
            if name in helpers or name.partition(".")[0] in RESERVED:
                continue
            if (text := find(name)) is not None:
                helpers[name] = text
                pending.append(text)
    return helpers


def _imported(source: str) -> set[str]:
    tree = try_parse(source)
    dotted: set[str] = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            dotted.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            dotted.update(f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names)
    # Any run of the parts may be the helper: `assignments.unit.tools` is the file tools.py.
    return {
        ".".join(parts[start:end])
        for parts in (name.split(".")[:6] for name in dotted if name.split(".")[0] != "torch")
        for start in (range(len(parts)) if parts[0] == "assignments" else [0])
        for end in range(start + 1, len(parts) + 1)
    }


def read_answer(path: Path, given: Iterable[str] = ()) -> Answer:
    """The answer in a file, with the helper modules beside it or one folder up."""
    if not path.is_file():
        raise KitError(f"{path.name} is missing from {path.parent}.")

    def find(name: str) -> str | None:
        if name.partition(".")[0] in (*given, path.stem):
            return None
        for folder in (path.parent, path.parent.parent):
            base = folder.joinpath(*name.split("."))
            for candidate in (base.with_suffix(".py"), base / "__init__.py"):
                if candidate.is_file():
                    return read_text(candidate)
        return None

    source = read_text(path)
    return Answer(str(path), source, gather_helpers(source, find))
