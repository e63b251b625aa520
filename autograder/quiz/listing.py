"""A function as a quiz shows it, and the mutants that change one of its lines."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from autograder.answers.syntax import functions_in
from autograder.marking.changes import is_idle
from autograder.repair.borrowing.trees import Replacer, header_of, statements_in
from autograder.repair.edits import changed
from autograder.repair.mutations import omissions, replacements, sites


class Mutation(NamedTuple):
    statement: ast.stmt
    old: ast.AST
    new: ast.AST

    @property
    def line(self) -> int:
        return self.statement.lineno

    @property
    def deletes(self) -> bool:
        return isinstance(self.new, ast.Pass)

    def applied(self, replacer: Replacer) -> Any:
        new = self.new if hasattr(self.new, "lineno") else ast.copy_location(self.new, self.old)
        return replacer.replaced(self.old, new)

    def row(self) -> str:
        """The changed statement's first line, or "" if it would not read as anyone's slip."""
        after = self.applied(Replacer(self.statement))
        if isinstance(after, ast.AnnAssign):
            after = _Bare().visit(after)
        is_idle_now = isinstance(after, ast.Expr) and not isinstance(after.value, ast.Call)
        blocks = {"body": [ast.Pass()], "orelse": []} if hasattr(after, "orelse") else {}
        row = ast.unparse(changed(after, **blocks)).partition("\n")[0]
        is_odd = re.search(r"`|[-+] ?0(?![.\d])|^(\S+) = \1$", row)
        return "" if self.deletes or is_idle_now or is_odd else row


def rows_of(module: ast.Module, functions: Sequence[str]) -> list[tuple[int, str]]:
    """One statement to a row, in one spelling, so that a changed line does not stand out.

    Comments are left out, since a student could write the answers there.
    """
    defined, rows = functions_in(module), []
    for name in sorted(functions, key=lambda name: defined[name].lineno):
        bare = _Bare().visit(copy.deepcopy(defined[name]))
        text = ast.unparse(bare)
        pairs = zip(_statements(ast.parse(text).body[0]), _statements(bare), strict=False)
        numbers = {new.lineno: getattr(old, "lineno", 0) for new, old in pairs}
        rows += [(numbers.get(n, 0), row) for n, row in enumerate(text.split("\n"), 1) if row]
    return rows


def mutations(function: ast.FunctionDef) -> Iterator[Mutation]:
    """Of the statements that have a line to themselves."""
    statements = [s for s in statements_in(function.body) if not isinstance(s, ast.FunctionDef)]
    lines = [statement.lineno for statement in statements]
    for statement in statements:
        if lines.count(statement.lineno) > 1 or isinstance(statement, ast.Assert | ast.Raise):
            continue
        if re.match(r"print\(", ast.unparse(statement)):
            continue
        annotation = getattr(statement, "annotation", None)
        parts = [part for part in header_of(statement) if part is not annotation]
        for node in (statement, *(n for part in parts for n, _, _ in sites(part, statement, ""))):
            for new in (*replacements(node), *omissions(node)):
                yield Mutation(statement, node, new)


def _statements(root: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(root) if isinstance(node, ast.stmt)]


class _Bare(ast.NodeTransformer):
    """Without docstrings and types, for which a sheet has no room."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.body, node.returns = [s for s in node.body if not is_idle(s)] or [ast.Pass()], None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return (
            ast.copy_location(ast.Assign([node.target], node.value), node) if node.value else node
        )
