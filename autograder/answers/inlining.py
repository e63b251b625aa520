"""An answer with its helper modules as one text, so that a fault costs the same in any file."""

import ast
from dataclasses import dataclass

from autograder.answers.answer import Answer
from autograder.answers.definitions import definitions
from autograder.answers.syntax import names_bound, try_parse


@dataclass(frozen=True)
class Inlined:
    """The answer's own lines come first, and keep their numbers."""

    source: str
    # The number of lines above each helper's first.
    offsets: dict[str, int]

    def place_in_helper(self, line: int) -> str:
        """Such as "tools.py, line 3". Empty for one of the answer's own lines."""
        above = [(offset, name) for name, offset in self.offsets.items() if offset < line]
        offset, name = max(above, default=(0, ""))
        return f"{name.replace('.', '/')}.py, line {line - offset}" if name else ""


def inlined(answer: Answer) -> Inlined:
    """Later definitions replace what the imports bound. A helper whose names clash is left out."""
    source, offsets = answer.source, dict[str, int]()
    for name, text in answer.helpers.items():
        joined = f"{source}\n{text}"
        tree, helper = try_parse(source), try_parse(text)
        if not (tree and helper and try_parse(joined)) or _defined(tree) & _defined(helper):
            continue
        offsets[name] = source.count("\n") + 1
        source = "\n".join([joined, *_aliases(tree, name.rpartition(".")[2], _defined(helper))])
    return Inlined(source, offsets)


def _defined(tree: ast.Module) -> set[str]:
    own = (s for s in definitions(tree) if not isinstance(s, ast.Import | ast.ImportFrom))
    return {name for statement in own for name in names_bound(statement)}


def _aliases(tree: ast.Module, module: str, names: set[str]) -> list[str]:
    """What `import tools` and `from tools import f as g` need in order to reach the copies."""
    members = ", ".join(f"{name}={name}" for name in sorted(names))
    lines = []
    for node in tree.body:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if alias.name == module:
                bound = alias.asname or module
                lines += ["import types", f"{bound} = types.SimpleNamespace({members})"]
            elif alias.asname and alias.name in names and isinstance(node, ast.ImportFrom):
                lines.append(f"{alias.asname} = {alias.name}")
    return lines
