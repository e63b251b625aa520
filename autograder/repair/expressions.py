"""Edits to an expression, chosen by its syntax."""

import ast
import builtins
import difflib
from collections.abc import Iterator
from typing import Any

from autograder.marking.evidence import EditKind
from autograder.repair.calls import call_options
from autograder.repair.edits import Option, fill, number_of
from autograder.repair.mutations import OPERATORS, changed
from autograder.repair.sites import Site, called_name, names_in
from autograder.repair.tracing import NUMBERS, Seen
from autograder.repair.wrappers import wrappers

Options = Iterator[Option]
_MORE_OPERATORS: dict[type[ast.AST], tuple[type[ast.operator], ...]] = {
    ast.Add: (ast.Mult, ast.BitOr), ast.Sub: (ast.Div,), ast.Mult: (ast.Pow, ast.MatMult),
    ast.Div: (ast.Sub, ast.Pow), ast.FloorDiv: (ast.Div,), ast.MatMult: (ast.Mult,),
    ast.BitXor: (ast.Pow, ast.BitOr),
}  # fmt: skip
_NEAREST: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)


def expression_options(site: Site) -> Options:
    node, parent = site.node, site.parent
    if isinstance(node, ast.Tuple | ast.List):
        yield from _reorderings(node)
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield from _targets(site)
        return
    if maker := _BY_SYNTAX.get(type(node)):
        yield from maker(site)
    is_written_to = isinstance(getattr(parent, "ctx", None), ast.Store) and node is parent.value
    if not (is_written_to or isinstance(node, ast.Constant) or isinstance(parent, ast.Expr)):
        # A change is likelier where a value is made than in the middle of a chain of methods.
        share = 0.5 if isinstance(parent, ast.Attribute) else 1 if parent is site.statement else 0.8
        for kind, weight, template in wrappers(site):
            last_sign = template == "-_" and isinstance(parent, ast.Return)
            yield Option(kind, weight * (4 if last_sign else share), template)


def _name(site: Site) -> Options:
    node, sort = site.node, site.sort()
    if not sort.type:  # it may be what raised a NameError
        known = [*site.scope, *names_in(site.module), *vars(builtins)]
        for name in difflib.get_close_matches(node.id, sorted({*known} - {node.id}), 3):
            yield Option(EditKind.CALL, 0.6, name)
        yield Option(EditKind.CALL, 0.3, f"torch.{node.id}")
    if sort.type == "module":
        if node.id in ("math", "torch"):
            yield Option(EditKind.CALL, 0.3, "torch" if node.id == "math" else "math")
        return
    for name, other in site.scope.items():
        if name != node.id and (weight := _likeness(node.id, sort, name, other)):
            yield Option(EditKind.NAME, weight, name)
    if sort.type == "int":
        for name in site.names("list", "tensor"):
            yield Option(EditKind.NAME, 0.1, f"len({name})")


def _likeness(name: str, sort: Seen, other_name: str, other: Seen) -> float:
    if sort.type and sort.type != other.type and {sort.type, other.type} != {*NUMBERS}:
        return 0.03 if "callable" not in (sort.type, other.type) else 0
    weight = 0.7 if sort == other else 0.3 if sort.item == other.item else 0.1
    if name in other_name.split("_") or other_name in name.split("_"):
        return weight + 0.3  # `h` and `new_h`
    return weight * (0.3 if name.isupper() != other_name.isupper() else 1)


def _targets(site: Site) -> Options:
    """A result that is put in the wrong variable, or thrown away."""
    if isinstance(site.node, ast.Name) and isinstance(site.statement, ast.Assign) and site.function:
        unread = site.node.id not in names_in(site.function)
        for name, sort in site.scope.items():
            if name != site.node.id and sort.type in ("tensor", "tuple", "list", *NUMBERS):
                new = ast.Name(name, ast.Store())
                yield Option(EditKind.NAME, 0.9 if unread else 0.03, new, f"into {name}")
    elif isinstance(site.node, ast.Subscript):
        yield from _indices(site)


def _constant(site: Site) -> Options:
    value = site.node.value
    if isinstance(value, bool):
        yield Option(EditKind.LOGIC, 0.8, str(not value))
    elif isinstance(value, int | float):
        is_axis = isinstance(site.parent, ast.Call | ast.keyword) and value in range(3)
        others = dict.fromkeys([value + 1, value - 1, -1, 0, 1, *([2] * is_axis)])
        for other in (other for other in others if other != value):
            near = abs(other - value) == 1
            yield Option(
                EditKind.CALL if is_axis else EditKind.BOUNDARY, 0.8 if near else 0.5, str(other)
            )
        yield Option(EditKind.LOGIC, 0.3, "float('-inf')")
        yield Option(
            EditKind.TYPE, 0.3, str(float(value) if isinstance(value, int) else int(value))
        )
        yield from (Option(EditKind.NAME, 0.2, name) for name in site.names(*NUMBERS))
    elif value in ("inf", "-inf"):
        yield Option(EditKind.LOGIC, 0.8, repr("-inf" if value == "inf" else "inf"))
    elif value in ("mean", "sum", "none"):
        yield from (
            Option(EditKind.CALL, 0.7, repr(x)) for x in ("mean", "sum", "none") if x != value
        )
    elif value is None:
        yield from (Option(EditKind.NAME, 0.2, name) for name in site.scope)


def _binary(site: Site) -> Options:
    node, operator = site.node, type(site.node.op)
    left, right = node.left, node.right
    for table, weight in ((OPERATORS, 0.7), (_MORE_OPERATORS, 0.3)):
        for new in table.get(operator, ()):
            yield Option(EditKind.LOGIC, weight, changed(node, op=new()), new.__name__)
    for kept, lost, label in ((left, right, "left"), (right, left, "right")):
        by_one = isinstance(lost, ast.Constant) and lost.value == 1
        yield Option(EditKind.BOUNDARY if by_one else EditKind.DROP, 0.9, kept, label)
    if operator not in (ast.Add, ast.Mult) or site.sort().type == "list":
        yield Option(EditKind.LOGIC, 0.5, changed(node, left=right, right=left), "swap")
    if isinstance(right, ast.BinOp):  # brackets that are missing, or too many
        inner = changed(node, right=right.left)
        yield Option(EditKind.LOGIC, 0.4, changed(right, left=inner), "bracket left")
    if isinstance(left, ast.BinOp):
        inner = changed(node, left=left.right)
        yield Option(EditKind.LOGIC, 0.4, changed(left, right=inner), "bracket right")
    if isinstance(left, ast.BinOp) and isinstance(right, ast.BinOp):
        crossed = {"left": changed(left, left=right.left), "right": changed(right, left=left.left)}
        yield Option(EditKind.LOGIC, 0.4, changed(node, **crossed), "cross")
    if operator is ast.Mult and isinstance(left, ast.List) and len(left.elts) == 1:
        new_each = fill("[item for each in range(count)]", item=left.elts[0], count=right)
        yield Option(EditKind.CALL, 0.9, new_each, "one each")
    for values, mask in ((left, right), (right, left)) if operator is ast.Mult else ():
        if site.sort(mask).type == "tensor" and site.sort(values).item == "float":
            for filler in ("0.0", "float('-inf')"):
                template = f"torch.where(mask.bool(), values, {filler})"
                new = fill(template, mask=mask, values=values)
                yield Option(EditKind.CALL, 0.4, new, f"{template} {mask is left}")


def _comparison(site: Site) -> Options:
    node = site.node
    for index, old in enumerate(map(type, node.ops)):
        others = _COMPARISONS if old in _COMPARISONS else (*OPERATORS.get(old, ()), ast.Eq)
        for new in (new for new in others if new is not old):
            operators = [*node.ops[:index], new(), *node.ops[index + 1 :]]
            weight = 0.7 if new in OPERATORS.get(old, ()) else 0.45
            kind, weight = (
                (EditKind.BOUNDARY, 1) if _NEAREST.get(old) is new else (EditKind.LOGIC, weight)
            )
            yield Option(kind, weight, changed(node, ops=operators), f"{index} {new.__name__}")


def _boolean(site: Site) -> Options:
    node, is_and = site.node, isinstance(site.node.op, ast.And)
    yield Option(
        EditKind.LOGIC, 0.8, changed(node, op=ast.Or() if is_and else ast.And()), "and, or"
    )
    if site.sort(node.values[0]).type == "tensor":
        bitwise = ast.BinOp(node.values[0], ast.BitAnd() if is_and else ast.BitOr(), node.values[1])
        yield Option(EditKind.CALL, 1, bitwise, "bitwise")
    yield Option(EditKind.ORDER, 0.3, changed(node, values=node.values[::-1]), "swap")
    for index in range(len(node.values)):
        rest = [*node.values[:index], *node.values[index + 1 :]]
        yield Option(
            EditKind.DROP, 0.7, changed(node, values=rest) if rest[1:] else rest[0], f"{index}"
        )


def _unary(site: Site) -> Options:
    node = site.node
    yield Option(EditKind.LOGIC, 0.8, node.operand, "operand")
    if isinstance(node.op, ast.Not) and site.sort(node.operand).type == "tensor":
        yield Option(EditKind.CALL, 1, changed(node, op=ast.Invert()), "invert")
    if isinstance(node.operand, ast.Constant):
        yield from (Option(EditKind.CALL, 0.5, other) for other in ("0", "float('-inf')"))


def _conditional(site: Site) -> Options:
    node = site.node
    yield from (
        Option(EditKind.DROP, 0.5, getattr(node, side), side) for side in ("body", "orelse")
    )
    yield Option(EditKind.LOGIC, 0.6, changed(node, body=node.orelse, orelse=node.body), "swap")


def _attribute(site: Site) -> Options:
    node = site.node
    if node is getattr(site.parent, "func", None) and site.sort().type:
        return
    kind = {"data": EditKind.GRADIENT, "T": EditKind.SHAPE}.get(node.attr, EditKind.DROP)
    yield Option(kind, 1 if kind != EditKind.DROP else 0.2, node.value, "bare")
    if (owner := number_of(node.value)) in site.values.samples:
        names = sorted({*dir(site.values.samples[owner])} - {node.attr})
        public = [name for name in names if name[0] != "_"]
        close = difflib.get_close_matches(node.attr, public, 3) if len(public) < 200 else []
        if not site.sort().type:
            close = difflib.get_close_matches(node.attr, public, 4)
        if _is_self(node.value) and site.sort().type:  # another layer of the same kind
            close += _siblings(site.values.samples[owner], node.attr, close)
        close += {"values": ["indices"], "indices": ["values"], "size": ["shape"]}.get(
            node.attr, []
        )
        for name in close:
            kind = EditKind.NAME if site.sort().type else EditKind.CALL
            yield Option(kind, 0.7, changed(node, attr=name), f".{name}")


def _is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def _siblings(owner: Any, name: str, known: list[str]) -> list[str]:
    own = getattr(owner, "__dict__", {})
    held = own.get("_modules", {}) | own.get("_parameters", {}) | own
    alike = [other for other, value in held.items() if type(value) is type(held.get(name))]
    return [other for other in alike if other not in (name, *known) and other[0] != "_"][:12]


def _subscript(site: Site) -> Options:
    node = site.node
    yield Option(
        EditKind.DROP if site.sort().type != "tensor" else EditKind.SHAPE, 0.6, node.value, "bare"
    )
    yield from _indices(site)
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if site.sort(node.value).type == "callable":
        yield Option(EditKind.CALL, 1, ast.Call(node.value, parts, []), "call")
    for axis, part in enumerate(parts):
        if isinstance(part, ast.Slice) and part.step and site.sort(node.value).type == "tensor":
            forward = _indexed(node, [*parts[:axis], changed(part, step=None), *parts[axis + 1 :]])
            for flipped in (-1, 0):
                yield Option(
                    EditKind.CALL, 1, fill(f"_.flip({flipped})", _=forward), f"flip {flipped}"
                )
    if called_name(node.value) == "sorted" and ast.unparse(node.slice) == "::-1":
        keywords = [*node.value.keywords, ast.keyword("reverse", ast.Constant(True))]
        yield Option(EditKind.CALL, 1, changed(node.value, keywords=keywords), "reverse")


def _indices(site: Site) -> Options:
    node, whole = site.node, ast.Slice()
    parts: list[Any] = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if site.sort(node.value).type == "tensor":
        yield Option(EditKind.SHAPE, 0.8, _indexed(node, [whole, *parts]), "[:, ...]")
        if len(parts) > 1:
            yield Option(EditKind.SHAPE, 0.6, _indexed(node, parts[1:]), "[1:]")
        if isinstance(parts[0], ast.Slice) and len(parts) > 1:
            rows = fill("torch.arange(len(_))", _=node.value)
            yield Option(EditKind.SHAPE, 0.6, _indexed(node, [rows, *parts[1:]]), "each row")
    for axis, part in enumerate(parts):
        if isinstance(part, ast.Slice):
            others = {f"no {f}": changed(part, **{f: None}) for f, v in ast.iter_fields(part) if v}
            if bool(part.lower) != bool(part.upper):
                others["other end"] = changed(part, lower=part.upper, upper=part.lower)
                others["index"] = part.lower or part.upper
            others |= {} if part.lower else {"from 1": changed(part, lower=ast.Constant(1))}
            others |= {} if part.upper else {"to -1": changed(part, upper=fill("-1"))}
        else:
            others = {"keep the axis": ast.Slice(part, fill("_ + 1", _=part))}
        for label, other in others.items():
            new = _indexed(node, [*parts[:axis], other, *parts[axis + 1 :]])
            kind = EditKind.BOUNDARY if isinstance(part, ast.Slice) else EditKind.SHAPE
            yield Option(kind, 0.45, new, f"{axis} {label}")


def _indexed(node: ast.Subscript, parts: list[Any]) -> ast.AST:
    return changed(node, slice=ast.Tuple(parts, ast.Load()) if parts[1:] else parts[0])


def _reorderings(node: ast.Tuple | ast.List) -> Options:
    items = node.elts
    for first in range(len(items) if len(items) <= 4 else 0):
        for second in range(first + 1, len(items)):
            new = list(items)
            new[first], new[second] = new[second], new[first]
            yield Option(EditKind.ORDER, 1, changed(node, elts=new), f"swap {first} {second}")
    if len(items) == 1 and isinstance(node.ctx, ast.Load):
        yield Option(EditKind.SHAPE, 0.6, items[0], "bare")
    for index in range(len(items) if len(items) > 1 else 0):
        rest = changed(node, elts=[*items[:index], *items[index + 1 :]])
        yield Option(EditKind.DROP, 0.25, rest, f"without {index}")
    if isinstance(node.ctx, ast.Store):
        spare = ast.Name("unused", ast.Store())
        yield Option(EditKind.SHAPE, 0.5, changed(node, elts=[*items, spare]), "one more")
        if len(items) == 3:
            nested = [items[0], ast.Tuple(items[1:], ast.Store())]
            yield Option(EditKind.CALL, 0.8, changed(node, elts=nested), "nested")
    elif isinstance(node, ast.List) and len(items) == 1:
        yield Option(EditKind.BOUNDARY, 0.4, "[]")


def _comprehension(site: Site) -> Options:
    node, [first, *rest] = site.node, site.node.generators
    if first.ifs:
        yield Option(
            EditKind.DROP, 0.8, changed(node, generators=[changed(first, ifs=[]), *rest]), "if"
        )
    if not rest:
        yield Option(EditKind.DROP, 0.3, first.iter, "as it was")
    if isinstance(node, ast.GeneratorExp | ast.SetComp):
        yield Option(EditKind.TYPE, 0.6, ast.ListComp(node.elt, node.generators), "list")


_BY_SYNTAX = {
    ast.Name: _name, ast.Constant: _constant, ast.BinOp: _binary, ast.Compare: _comparison,
    ast.BoolOp: _boolean, ast.UnaryOp: _unary, ast.IfExp: _conditional, ast.Call: call_options,
    ast.Attribute: _attribute, ast.Subscript: _subscript, ast.ListComp: _comprehension,
    ast.GeneratorExp: _comprehension, ast.SetComp: _comprehension,
}  # fmt: skip
