"""Small automatic changes to a reference, which the hidden checks should all notice."""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from autograder.course.markers import solution_regions
from autograder.repair.mutations import replacements, sites


def mutants(source: str, path: Path) -> Iterator[tuple[str, str]]:
    """Each with a name that says what changed. It survives other edits, so it can be recorded."""
    regions = solution_regions(source, path)
    tree = ast.parse(source)
    seen, counts = {ast.unparse(tree)}, Counter[str]()
    for node, parent, function in list(sites(tree, tree, "")):
        if not any(getattr(node, "lineno", 0) - 1 in region for region in regions):
            continue
        for replacement in replacements(node):
            # deepcopy's memo puts the replacement where the node was.
            text = ast.unparse(copy.deepcopy(tree, {id(node): replacement}))
            if text in seen:
                continue
            seen.add(text)
            small = isinstance(node, ast.Constant | ast.Name | ast.Attribute | ast.UnaryOp)
            old = parent if small and len(_brief(parent)) < 60 else node
            new = copy.deepcopy(old, {id(node): replacement})
            name = f"{function}: {_brief(old)} -> {_brief(new)}"
            counts[name] += 1
            yield name if counts[name] == 1 else f"{name} #{counts[name]}", text


def _brief(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]
