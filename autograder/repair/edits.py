"""Edits to a syntax tree. A tree is never changed: an edit copies only the path to its node."""

import ast
import difflib
import itertools
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, NamedTuple

from autograder.marking.evidence import EditKind

# A node, statements in place of a statement, or source in which `_` stands for the old node.
Replacement = ast.AST | list[ast.stmt] | str
_numbers = itertools.count()


@dataclass(frozen=True, slots=True)
class Option:
    """One way to change a node. Options with the same `label` are the same change elsewhere.

    `weight` is how likely the change is to be the fix, against others of its kind:

        1            the usual fix wherever it applies, such as `<=` for `<`
        0.6 to 0.9   a common slip
        0.3 to 0.5   plausible
        less         a long shot, or one of many guesses, such as each variable in scope

    `label` is part of the edit's key, and defaults to the new code. `line` is the line to show
    the student, if that is not the node's first.
    """

    kind: EditKind
    new: Replacement
    label: str = ""
    _: KW_ONLY
    weight: float
    line: int = 0


Options = Iterator[Option]


class Part(NamedTuple):
    node: Any
    option: Option


@dataclass(frozen=True, slots=True)
class Edit:
    """One option, or the same one at several like places, such as on both `h` and `c`."""

    parts: Sequence[Part]
    weight: float

    @property
    def kind(self) -> EditKind:
        return self.parts[0].option.kind

    @property
    def lines(self) -> list[int]:
        return sorted({option.line or node.lineno for node, option in self.parts})

    @property
    def selects_a_part(self) -> bool:
        """Whether it takes another part of a value, which may well change what is computed."""
        label = label_of(self.parts[0].option)
        return label.startswith(("_[", "_.sum", "bare", "len(", "[1:]"))

    @property
    def key(self) -> str:
        """The same in every run."""
        return ";".join(
            f"{node.lineno}.{node.col_offset}-{node.end_col_offset} {label_of(option)}"
            for node, option in self.parts
        )


def label_of(option: Option) -> str:
    if option.label or isinstance(option.new, str):
        return option.label or str(option.new)
    return ast.unparse(ast.Module(option.new, []) if isinstance(option.new, list) else option.new)


class Tree:
    """A module whose nodes keep their numbers when an edit copies them."""

    def __init__(self, module: ast.Module) -> None:
        self.module = module
        self.parents: dict[int, Any] = {}
        for parent in ast.walk(module):
            for child in (parent, *ast.iter_child_nodes(parent)):
                if "number" not in vars(child):
                    vars(child)["number"] = next(_numbers)
                if child is not parent:
                    self.parents[number_of(child)] = parent

    def edited(self, edit: Edit) -> ast.Module:
        changes = {number_of(node): option.new for node, option in edit.parts}
        ancestors: set[int] = set()
        for number in changes:
            while number in self.parents:
                if (number := number_of(self.parents[number])) in ancestors:
                    break
                ancestors.add(number)
        result: ast.Module = _rebuilt(self.module, changes, ancestors)
        return result


def changed(node: ast.AST, **fields: object) -> Any:
    """A shallow copy with these fields replaced. It keeps the node's position and number."""
    clone = ast.AST.__new__(type(node))
    vars(clone).update(vars(node), **fields)
    return clone


def number_of(node: ast.AST) -> int:
    return int(vars(node)["number"])


def _rebuilt(node: Any, changes: Mapping[int, Replacement], ancestors: set[int]) -> Any:
    number = getattr(node, "number", -1)
    if number in changes:
        new = changes[number]
        made = fill(new, _=node) if isinstance(new, str) else new
        for part in made if isinstance(made, list) else [made]:
            if not hasattr(part, "lineno"):
                ast.copy_location(part, node)
            ast.fix_missing_locations(part)
        return made
    if number not in ancestors:
        return node
    clone = changed(node)
    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            items = []
            for item in value:
                rebuilt = _rebuilt(item, changes, ancestors)
                items += rebuilt if isinstance(rebuilt, list) else [rebuilt]
            setattr(clone, field, items)
        else:
            setattr(clone, field, _rebuilt(value, changes, ancestors))
    return clone


def fill(template: str, **parts: ast.AST) -> Any:
    """The expression or statement in `template`, with nodes in place of some of its names."""

    def build(node: Any) -> Any:
        if isinstance(node, list):
            return [build(item) for item in node]
        if isinstance(node, ast.Name) and node.id in parts:
            return parts[node.id]
        if not isinstance(node, ast.AST):
            return node
        return type(node)(**{field: build(value) for field, value in ast.iter_fields(node)})

    return build(_parsed(template))


@cache
def _parsed(template: str) -> ast.AST:
    statement = ast.parse(template).body[0]
    return statement.value if isinstance(statement, ast.Expr) else statement


def difference(before: ast.Module, after: ast.Module) -> str:
    """The lines that go, marked `-`, and those that come, marked `+`."""
    old, new = (ast.unparse(tree).split("\n") for tree in (before, after))
    lines = [line for line in list(difflib.unified_diff(old, new, n=0))[2:] if line[0] in "+-"]
    texts = textwrap.dedent("\n".join(line[1:] for line in lines)).split("\n")
    return "\n".join(f"{line[0]} {text}" for line, text in zip(lines, texts, strict=False))
