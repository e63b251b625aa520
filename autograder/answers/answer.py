"""An answer as text: one module, and the student's own modules that it imports."""

import ast
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from autograder.answers.syntax import try_parse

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
    pending = [("", source)]
    while pending:
        for name in sorted(_imported(*pending.pop())):
            if name in helpers or name.partition(".")[0] in RESERVED:
                continue
            if (text := find(name)) is not None:
                helpers[name] = text
                pending.append((name, text))
    return helpers


def relative_homes(importer: str, level: int) -> list[str]:
    """The prefixes that `from .` may stand for in the helper `importer`.

    In `tools.text`, that is `tools.text.` if the helper is a package, and `tools.` if it is not.
    """
    parts = importer.split(".") if importer else []
    ends = (len(parts) - level + 1, len(parts) - level)
    return [".".join(parts[:end]) + "." for end in ends if end > 0]


def _imported(importer: str, source: str) -> set[str]:
    tree = try_parse(source)
    dotted: set[str] = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            dotted.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names]
            homes = relative_homes(importer, node.level) if node.level else []
            dotted.update(home + name for home in ("", *homes) for name in names)
    # Any run of the parts may be the helper: `assignments.unit.tools` is the file tools.py.
    return {
        ".".join(parts[start:end])
        for parts in (name.split(".")[:6] for name in dotted if name.split(".")[0] != "torch")
        for start in (range(len(parts)) if parts[0] == "assignments" else [0])
        for end in range(start + 1, len(parts) + 1)
    }
