"""Proposals from values: put in an expression whose value the student's run never reaches.

Say the right answer has `softmax(scores, -1)`, and the student's `s` has the value of `scores`.
Then `softmax(s, -1)` is offered wherever the student has a value of that shape. Neither names nor
the way that the work is split into statements matter.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from autograder.cases.case import Case
from autograder.repair import tuning
from autograder.repair.borrowing.trees import (
    Proposal,
    cost_of,
    header_of,
    parameters_of,
    statements_in,
    variables_of,
)
from autograder.repair.edits import changed, number_of
from autograder.repair.tracing import Tracer

# A value on each of a few cases, as its form and a summary of its content.
Value = tuple[tuple[Hashable, Hashable], ...]
_OWN_SCOPE = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


@dataclass
class Trace:
    """By node number: each expression's first value, and each statement's variables then."""

    values: dict[int, Value] = field(default_factory=lambda: defaultdict(tuple))
    variables: dict[int, dict[str, Value]] = field(default_factory=dict)


def trace(tracer: Tracer, module: ast.Module, cases: Sequence[Case]) -> Trace:
    found, seen, started = Trace(), set[int](), set[int]()

    def record(number: int, statement: int, value: object) -> object:
        if statement not in started:
            started.add(statement)
            variables = found.variables.setdefault(statement, {})
            for name, held in sys._getframe(1).f_locals.items():
                if name.isidentifier() and (summary := _summary(held)):
                    variables[name] = (*variables.get(name, ()), summary)
        if number not in seen:
            seen.add(number)
            if summary := _summary(value):
                found.values[number] += (summary,)
        return value

    for case in cases:
        seen.clear()
        started.clear()
        tracer.record(module, case, record)
    return found


def _summary(value: object, depth: int = 0) -> tuple[Hashable, Hashable] | None:
    """None for a model, a function or anything else that cannot be compared."""
    if type(value) is Tensor or isinstance(value, Tensor):
        numbers = value.detach().flatten()[: tuning.NUMBERS_SUMMARISED].tolist()
        finite = (x if abs(x) < 1e8 else 1e3 if x > 0 else -1e3 for x in numbers)
        return tuple(value.shape), f"{sum(x * (i % 7 + 1.3) for i, x in enumerate(finite)):.4g}"
    if isinstance(value, list | tuple) and depth < 3:
        parts = [_summary(part, depth + 1) for part in value[: tuning.NUMBERS_SUMMARISED]]
        return ("sequence", tuple(parts)) if all(parts) else None
    if type(value) in (int, float):
        return ("number", f"{value:.5g}") if abs(value) < 1e100 else None  # type: ignore[arg-type]
    return (type(value).__name__, value) if type(value) in (bool, str) else None


def value_proposals(
    own: ast.FunctionDef, ours: Trace, lent: ast.FunctionDef, theirs: Trace
) -> Iterator[Proposal]:
    reached = {*ours.values.values()}
    missing = [
        node
        for statement in statements_in(lent.body)
        for node in _expressions(statement)
        if (value := theirs.values.get(number_of(node))) and value not in reached
        if not isinstance(node, ast.Name | ast.Constant)
    ]
    lender = _Lender(lent, theirs, own)
    for statement in statements_in(own.body):
        if (variables := ours.variables.get(number_of(statement))) is None:
            continue
        nodes = list(_expressions(statement))
        at_hand = {ours.values.get(number_of(node)): node for node in nodes}
        at_hand |= {value: ast.Name(name, ast.Load()) for name, value in variables.items()}
        # Small numbers are often equal by chance, so there is a second try that trusts none.
        certain = {
            v: node for v, node in at_hand.items() if v and v[0][0] not in ("number", "bool")
        }
        for wanted in missing:
            options = (lender.expressed(wanted, known) for known in (at_hand, certain))
            for new in {ast.dump(new): new for new in options if new}.values():
                for old in nodes:
                    had, has = ours.values.get(number_of(old)), theirs.values[number_of(wanted)]
                    fits = bool(had) and [*_forms(had or ())] == [*_forms(has)]
                    if fits or old in header_of(statement):
                        penalty = 0 if fits or not had else tuning.COST_OF_ANOTHER_SHAPE
                        yield Proposal(cost_of([old], [new]) + penalty, old, new)


def _forms(value: Value) -> Iterator[Hashable]:
    return (form for form, _ in value)


def _expressions(statement: ast.stmt) -> Iterator[ast.expr]:
    """Those that it evaluates in the function's own scope, outermost first."""
    nodes = header_of(statement)
    for node in nodes:
        if isinstance(node, ast.expr) and type(getattr(node, "ctx", ast.Load())) is ast.Load:
            yield node
        if not isinstance(node, _OWN_SCOPE):
            nodes += ast.iter_child_nodes(node)


class _Inexpressible(Exception):
    pass


class _Lender:
    """Writes a right function's expressions with what the student has at hand."""

    def __init__(self, lent: ast.FunctionDef, theirs: Trace, own: ast.FunctionDef) -> None:
        self._values, self._variables = theirs.values, {*variables_of(lent)}
        # For each use of a variable, the expression that was last assigned to it.
        self._definitions: dict[int, ast.expr | None] = {}
        pairs = zip(parameters_of(lent), parameters_of(own), strict=False)
        current: dict[str, ast.expr | None] = {a: ast.Name(b, ast.Load()) for a, b in pairs}
        for statement in statements_in(lent.body):
            for node in (n for part in header_of(statement) for n in ast.walk(part)):
                if isinstance(node, ast.Name):
                    self._definitions[number_of(node)] = current.get(node.id)
            if number_of(statement) in theirs.variables:  # it ran
                current |= _assigned(statement)

    def expressed(self, node: ast.expr, at_hand: dict[Any, ast.expr]) -> ast.expr | None:
        self._nodes_left = tuning.MAX_NODES_BORROWED
        try:
            return self._written(node, at_hand, frozenset())  # type: ignore[no-any-return]
        except _Inexpressible:
            return None

    def _written(self, node: Any, at_hand: dict[Any, ast.expr], bound: frozenset[str]) -> Any:
        if isinstance(node, list):
            return [self._written(item, at_hand, bound) for item in node]
        if not isinstance(node, ast.AST) or isinstance(node, ast.Constant):
            return node
        if (number := vars(node).get("number")) is None and isinstance(node, ast.Name):
            return node  # one of the student's parameters
        self._nodes_left -= 1
        if self._nodes_left < 0:
            raise _Inexpressible
        is_variable = isinstance(node, ast.Name) and node.id in self._variables - bound
        value = self._values.get(number or -1)
        if value and value in at_hand and (is_variable or not bound):
            return at_hand[value]
        if is_variable:
            if not (definition := self._definitions.get(number or -1)):
                raise _Inexpressible
            return self._written(definition, at_hand, frozenset())
        if isinstance(node, _OWN_SCOPE):
            bound |= {*variables_of(node)}
        parts = {k: self._written(part, at_hand, bound) for k, part in ast.iter_fields(node)}
        return changed(node, **parts)


def _assigned(statement: ast.stmt) -> dict[str, ast.expr | None]:
    """The variables that it changes, each with its new value if one expression gives that."""
    if isinstance(statement, ast.AugAssign) and isinstance(target := statement.target, ast.Name):
        before = changed(target, ctx=ast.Load())
        return {target.id: ast.BinOp(before, statement.op, statement.value)}
    if isinstance(statement, ast.Assign):
        first, value = statement.targets[0], statement.value
        if isinstance(first, ast.Name):
            return {first.id: value}
        if isinstance(first, ast.Tuple) and all(type(part) is ast.Name for part in first.elts):
            picked = [
                ast.Subscript(value, ast.Constant(i), ast.Load()) for i in range(len(first.elts))
            ]
            values = value.elts if isinstance(value, ast.Tuple) else picked
            return dict(zip(map(ast.unparse, first.elts), values, strict=False))
    # Anything else that is stored into, or has a method called for its effect, is unknown now.
    parts = [getattr(statement, "target", None), *getattr(statement, "targets", ())]
    parts += [getattr(statement.value, "func", None)] if isinstance(statement, ast.Expr) else []
    for index, part in enumerate(parts):
        while isinstance(part, ast.Attribute | ast.Subscript):
            parts[index] = part = part.value
    names = (n.id for part in parts if part for n in ast.walk(part) if isinstance(n, ast.Name))
    return dict.fromkeys(name for name in names if name != "self")
