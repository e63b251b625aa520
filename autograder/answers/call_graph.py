"""Which of an answer's functions use which."""

import ast
from collections.abc import Mapping


def used_by(function: str, defined: Mapping[str, ast.FunctionDef]) -> list[str]:
    """The function, and those that it uses, directly or not. `defined` is from `functions_in`.

    A method uses its class's `__init__`, and whoever names a class may use any of its methods.
    """
    found = [function]
    for name in found:
        used = [f"{name.partition('.')[0]}.__init__"]
        for node in ast.walk(defined[name]) if name in defined else ():
            if isinstance(node, ast.Name):
                used += [other for other in defined if other.partition(".")[0] == node.id]
            elif isinstance(node, ast.Attribute) and node.attr != "__init__":
                used += [other for other in defined if other.rpartition(".")[2] == node.attr]
        found += [other for other in dict.fromkeys(used) if other in defined and other not in found]
    return found


def function_at(line: int, defined: Mapping[str, ast.FunctionDef]) -> str:
    """Empty if the line is in none."""
    inside = (k for k, node in defined.items() if node.lineno <= line <= (node.end_lineno or 0))
    return next(inside, "")
