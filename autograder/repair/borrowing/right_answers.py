"""A right answer, made ready to lend its code to one student's."""

import ast
from collections import Counter
from collections.abc import Collection

from autograder.answers.definitions import definitions
from autograder.answers.syntax import functions_in, names_bound, parse, top_names
from autograder.marking.operations import operations
from autograder.repair.borrowing.trees import (
    header_of,
    parameters_of,
    renamed,
    statements_in,
    variables_of,
)
from autograder.repair.edits import Tree, changed


class RightAnswer:
    """`support` has the imports, constants and helpers that its functions need."""

    def __init__(
        self, source: str, number: int, graded: Collection[str], student: ast.Module
    ) -> None:
        body, shared = definitions(parse(source), graded), {*map(ast.dump, student.body)}
        names = {
            name: f"{name}_{number}_"
            for statement in body
            if ast.dump(statement) not in shared
            for name in names_bound(statement) - {*top_names(graded), "annotations", "*"}
        }
        names |= _attribute_names(functions_in(ast.Module(body, [])), functions_in(student))
        body = [_with_bound_names(renamed(statement, names), names) for statement in body]
        self.module = Tree(parse(ast.unparse(ast.Module(body, [])))).module
        self.functions = functions_in(self.module)
        self.support = [s for s in self.module.body if names_bound(s) & {*names.values()}]

    def in_terms_of(self, function: str, own: ast.FunctionDef) -> ast.FunctionDef | None:
        """Its `function`, with the variables of the student's `own` where they play like parts."""
        if not (lent := self.functions.get(function)):
            return None
        names = {}
        if own.name == lent.name:
            names = dict(zip(parameters_of(lent), parameters_of(own), strict=False))
        theirs, ours = _roles(lent), _roles(own)
        pairs = [(a, b) for a in theirs for b in ours]
        likeness = {(a, b): similarity(theirs[a], ours[b]) + (a == b) / 4 for a, b in pairs}
        for lent_name, own_name in sorted(pairs, key=lambda pair: -likeness[pair]):
            is_free = lent_name not in names and own_name not in names.values()
            if is_free and likeness[lent_name, own_name]:
                names[lent_name] = own_name
        names = {name: f"{name}_lent" for name in theirs} | names
        result: ast.FunctionDef = renamed(lent, names)
        return result


def similarity(one: Counter[str], other: Counter[str]) -> float:
    """Dice's coefficient, from 0 to 1."""
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def _roles(function: ast.FunctionDef) -> dict[str, Counter[str]]:
    """For each variable, the kinds of place where it is used, and what is computed into it."""
    roles = {name: Counter[str]() for name in variables_of(function)}
    for statement in statements_in(function.body):
        header = header_of(statement)
        made_by = [f"from {name}" for name in operations(header)]
        made_by += [f"is {type(part).__name__}" for part in header]
        for parent in (statement, *(node for part in header for node in ast.walk(part))):
            for field, value in ast.iter_fields(parent):
                for node in value if isinstance(value, list) else [value]:
                    if isinstance(node, ast.Name) and node.id in roles:
                        place = f"{type(parent).__name__} {getattr(parent, 'attr', field)}"
                        stored = made_by if isinstance(node.ctx, ast.Store) else []
                        roles[node.id].update([place, type(statement).__name__, *stored])
    return roles


def _attribute_names(
    lent: dict[str, ast.FunctionDef], own: dict[str, ast.FunctionDef]
) -> dict[str, str]:
    """The student's name for each attribute that they set alike, as in `self.size = size`."""

    def attributes(functions: dict[str, ast.FunctionDef]) -> dict[str, str]:
        return {
            target.attr: ast.dump(node.value)
            for name, function in functions.items()
            if name.endswith(".__init__")
            for node in function.body
            if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Attribute)
        }

    theirs, ours = attributes(lent), attributes(own)
    by_value = {value: name for name, value in ours.items() if name not in theirs}
    return {
        f"self.{name}": by_value[value]
        for name, value in theirs.items()
        if name not in ours and value in by_value
    }


def _with_bound_names(statement: ast.stmt, names: dict[str, str]) -> ast.stmt:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        statement.name = names.get(statement.name, statement.name)
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        for index, alias in enumerate(statement.names):
            bound = alias.asname or alias.name.partition(".")[0]
            if bound in names:
                module = alias.name if alias.asname else bound
                statement.names[index] = changed(alias, name=module, asname=names[bound])
    return statement
