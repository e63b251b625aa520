"""Edits to an expression, chosen by its syntax. `_GENERATORS`, at the end, has their order."""

import ast
import builtins
import difflib
import itertools
from collections.abc import Callable
from typing import Any

from autograder.marking.evidence import EditKind
from autograder.repair.calls import CALL_GENERATORS
from autograder.repair.edits import Option, Options, changed, fill, number_of
from autograder.repair.operators import swaps_for
from autograder.repair.sites import Site, called_name, names_in
from autograder.repair.tracing import NUMBERS, ValueInfo
from autograder.repair.wrappers import wrapper_options

_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_OFF_BY_ONE: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_REDUCTIONS = ("mean", "sum", "none")
_CONFUSED_ATTRIBUTES = {"values": ["indices"], "indices": ["values"], "size": ["shape"]}
# Each of these keeps one node from using up the budget.
_MAX_ITEMS_TO_SWAP = 4
_MAX_SIBLINGS = 12
# With this many attributes, as a tensor has, some always look alike.
_TOO_MANY_ATTRIBUTES = 200


def expression_options(site: Site) -> Options:
    is_read = isinstance(getattr(site.node, "ctx", ast.Load()), ast.Load)
    for generator in (_GENERATORS if is_read else _TARGET_GENERATORS).get(type(site.node), ()):
        yield from generator(site)
    if is_read:
        yield from wrapper_options(site)


# Names


def _undefined_name(site: Site) -> Options:
    """`lenght` -> `length`, or `zeros` -> `torch.zeros`, where the name never had a value."""
    if site.info().type:
        return
    known = {*site.scope, *names_in(site.module), *vars(builtins)} - {site.node.id}
    for name in difflib.get_close_matches(site.node.id, sorted(known), n=3):
        yield Option(EditKind.CALL, name, weight=0.6)
    yield Option(EditKind.CALL, f"torch.{site.node.id}", weight=0.3)


def _other_module(site: Site) -> Options:
    """`math.exp(x)` -> `torch.exp(x)`."""
    if site.info().type == "module" and site.node.id in ("math", "torch"):
        yield Option(EditKind.CALL, "torch" if site.node.id == "math" else "math", weight=0.3)


def _other_variable(site: Site) -> Options:
    """`h` -> `new_h`, or `n` -> `len(tokens)`."""
    name, info = site.node.id, site.info()
    if info.type == "module":
        return
    for other, other_info in site.scope.items():
        if other != name and (weight := _confusability(name, info, other, other_info)):
            yield Option(EditKind.NAME, other, weight=weight)
    if info.type == "int":
        for sequence in site.names("list", "tensor"):
            yield Option(EditKind.NAME, f"len({sequence})", weight=0.1)


def _confusability(name: str, info: ValueInfo, other: str, other_info: ValueInfo) -> float:
    """The weight of writing one variable for the other, by their values and their names."""
    other_type, other_item_type, other_shape, same_shape = 0.03, 0.1, 0.3, 0.7
    related_name_bonus, constant_for_variable_discount = 0.3, 0.3
    types = {info.type, other_info.type}
    if info.type and len(types) > 1 and types != {*NUMBERS}:
        return 0 if "callable" in types else other_type
    if info == other_info:
        weight = same_shape
    else:
        weight = other_shape if info.item == other_info.item else other_item_type
    if name in other.split("_") or other in name.split("_"):  # `h` and `new_h`
        return weight + related_name_bonus
    if name.isupper() != other.isupper():
        return weight * constant_for_variable_discount
    return weight


def _other_target(site: Site) -> Options:
    """`new_h = cell(x, h)` -> `h = cell(x, h)`, likeliest if `new_h` is never read."""
    if not (isinstance(site.statement, ast.Assign) and site.function):
        return
    is_read = site.node.id in names_in(site.function)
    for name in site.names("tensor", "tuple", "list", *NUMBERS):
        if name != site.node.id:
            new = ast.Name(name, ast.Store())
            yield Option(EditKind.NAME, new, f"into {name}", weight=0.03 if is_read else 0.9)


# Constants


def _other_number(site: Site) -> Options:
    """`range(1, n)` -> `range(0, n)`, `dim=0` -> `dim=-1`, or `0` -> `pad_id`."""
    value = site.node.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return
    others, kind = [value + 1, value - 1, -1, 0, 1], EditKind.BOUNDARY
    may_be_an_axis = isinstance(site.parent, ast.Call | ast.keyword) and value in (0, 1, 2)
    if may_be_an_axis:
        others, kind = [*others, 2], EditKind.CALL
    for other in dict.fromkeys(others):
        if other != value and (other > 0 or not isinstance(site.parent, ast.UnaryOp)):  # no `-0`
            yield Option(kind, str(other), weight=0.8 if abs(other - value) == 1 else 0.5)
    yield Option(EditKind.LOGIC, "float('-inf')", weight=0.3)
    converted = float(value) if isinstance(value, int) else int(value)
    yield Option(EditKind.TYPE, str(converted), weight=0.3)
    for name in site.names(*NUMBERS):
        yield Option(EditKind.NAME, name, weight=0.2)


def _other_constant(site: Site) -> Options:
    """`True` -> `False`, `"inf"` -> `"-inf"`, `"mean"` -> `"sum"`, or `None` -> `state`."""
    value = site.node.value
    if isinstance(value, bool):
        yield Option(EditKind.LOGIC, str(not value), weight=0.8)
    elif value in ("inf", "-inf"):
        yield Option(EditKind.LOGIC, repr("-inf" if value == "inf" else "inf"), weight=0.8)
    elif value in _REDUCTIONS:
        for other in _REDUCTIONS:
            if other != value:
                yield Option(EditKind.CALL, repr(other), weight=0.7)
    elif value is None:
        for name in site.scope:
            yield Option(EditKind.NAME, name, weight=0.2)


# Operators


def _other_operator(site: Site) -> Options:
    """`a + b` -> `a - b`."""
    node, swaps = site.node, swaps_for(site.node.op)
    for new in swaps.common:
        yield Option(EditKind.LOGIC, changed(node, op=new()), new.__name__, weight=0.7)
    for new in swaps.rare:
        yield Option(EditKind.LOGIC, changed(node, op=new()), new.__name__, weight=0.3)


def _one_operand(site: Site) -> Options:
    """`n - 1` -> `n`, or `scores / scale` -> `scores`."""
    left, right = site.node.left, site.node.right
    for kept, lost, label in ((left, right, "left"), (right, left, "right")):
        by_one = isinstance(lost, ast.Constant) and lost.value == 1
        yield Option(EditKind.BOUNDARY if by_one else EditKind.DROP, kept, label, weight=0.9)


def _rearranged_operands(site: Site) -> Options:
    """`a / b` -> `b / a`, `a + b / c` -> `(a + b) / c`, or `p * a + q * b` -> `q * a + p * b`."""
    node, left, right = site.node, site.node.left, site.node.right
    if not isinstance(node.op, ast.Add | ast.Mult) or site.info().type == "list":
        yield Option(EditKind.LOGIC, changed(node, left=right, right=left), "swap", weight=0.5)
    if isinstance(right, ast.BinOp):
        inner = changed(node, right=right.left)
        yield Option(EditKind.LOGIC, changed(right, left=inner), "bracket left", weight=0.4)
    if isinstance(left, ast.BinOp):
        inner = changed(node, left=left.right)
        yield Option(EditKind.LOGIC, changed(left, right=inner), "bracket right", weight=0.4)
    if isinstance(left, ast.BinOp) and isinstance(right, ast.BinOp):
        crossed = {"left": changed(left, left=right.left), "right": changed(right, left=left.left)}
        yield Option(EditKind.LOGIC, changed(node, **crossed), "cross", weight=0.4)


def _unshared_items(site: Site) -> Options:
    """`[[]] * n` -> `[[] for each in range(n)]`."""
    node, left = site.node, site.node.left
    if isinstance(node.op, ast.Mult) and isinstance(left, ast.List) and len(left.elts) == 1:
        new = fill("[item for each in range(count)]", item=left.elts[0], count=node.right)
        yield Option(EditKind.CALL, new, "one each", weight=0.9)


def _where_for_product(site: Site) -> Options:
    """`scores * mask` -> `torch.where(mask.bool(), scores, 0.0)`."""
    if not isinstance(site.node.op, ast.Mult):
        return
    left, right = site.node.left, site.node.right
    for values, mask in ((left, right), (right, left)):
        if site.info(mask).type == "tensor" and site.info(values).item == "float":
            for filler in ("0.0", "float('-inf')"):
                template = f"torch.where(mask.bool(), values, {filler})"
                new = fill(template, mask=mask, values=values)
                yield Option(EditKind.CALL, new, f"{template} {mask is left}", weight=0.4)


def _other_comparison(site: Site) -> Options:
    """`i < n` -> `i <= n`, or `x in seen` -> `x not in seen`."""
    node = site.node
    for index, operator in enumerate(node.ops):
        old, common = type(operator), swaps_for(operator).common
        for new in _COMPARISONS if old in _COMPARISONS else (*common, ast.Eq):
            if new is old:
                continue
            compared = changed(node, ops=[*node.ops[:index], new(), *node.ops[index + 1 :]])
            label = f"{index} {new.__name__}"
            if new is _OFF_BY_ONE.get(old):
                yield Option(EditKind.BOUNDARY, compared, label, weight=1)
            else:
                yield Option(EditKind.LOGIC, compared, label, weight=0.7 if new in common else 0.45)


def _boolean(site: Site) -> Options:
    """`a and b` -> `a or b`, `a & b`, `b and a`, or `a`."""
    node, values, is_and = site.node, site.node.values, isinstance(site.node.op, ast.And)
    opposite = changed(node, op=ast.Or() if is_and else ast.And())
    yield Option(EditKind.LOGIC, opposite, "and, or", weight=0.8)
    if site.info(values[0]).type == "tensor":
        bitwise = ast.BinOp(values[0], ast.BitAnd() if is_and else ast.BitOr(), values[1])
        yield Option(EditKind.CALL, bitwise, "bitwise", weight=1)
    yield Option(EditKind.ORDER, changed(node, values=values[::-1]), "swap", weight=0.3)
    for index in range(len(values)):
        rest = [*values[:index], *values[index + 1 :]]
        shorter = changed(node, values=rest) if len(rest) > 1 else rest[0]
        yield Option(EditKind.DROP, shorter, f"{index}", weight=0.7)


def _unary(site: Site) -> Options:
    """`-x` -> `x`, `not mask` -> `~mask`, or `-1e9` -> `float('-inf')`."""
    node = site.node
    yield Option(EditKind.LOGIC, node.operand, "operand", weight=0.8)
    if isinstance(node.op, ast.Not) and site.info(node.operand).type == "tensor":
        yield Option(EditKind.CALL, changed(node, op=ast.Invert()), "invert", weight=1)
    if isinstance(node.operand, ast.Constant):
        yield Option(EditKind.CALL, "0", weight=0.5)
        yield Option(EditKind.CALL, "float('-inf')", weight=0.5)


def _conditional(site: Site) -> Options:
    """`a if c else b` -> `a`, `b`, or `b if c else a`."""
    node = site.node
    yield Option(EditKind.DROP, node.body, "body", weight=0.5)
    yield Option(EditKind.DROP, node.orelse, "orelse", weight=0.5)
    swapped = changed(node, body=node.orelse, orelse=node.body)
    yield Option(EditKind.LOGIC, swapped, "swap", weight=0.6)


# Attributes


def _no_attribute(site: Site) -> Options:
    """`loss.data` -> `loss`."""
    node = site.node
    if _is_an_existing_method(site):
        return
    if node.attr == "data":
        yield Option(EditKind.GRADIENT, node.value, "bare", weight=1)
    elif node.attr == "T":
        yield Option(EditKind.SHAPE, node.value, "bare", weight=1)
    else:
        yield Option(EditKind.DROP, node.value, "bare", weight=0.2)


def _other_attribute(site: Site) -> Options:
    """`x.unsqeeze` -> `x.unsqueeze`, or `self.key` -> `self.query`."""
    node, exists = site.node, bool(site.info().type)
    if _is_an_existing_method(site) or number_of(node.value) not in site.values.samples:
        return
    owner = site.values.samples[number_of(node.value)]
    public = [name for name in sorted({*dir(owner)} - {node.attr}) if name[0] != "_"]
    names = []
    if not exists:
        names = difflib.get_close_matches(node.attr, public, n=4)
    elif len(public) < _TOO_MANY_ATTRIBUTES:
        names = difflib.get_close_matches(node.attr, public, n=3)
    if exists and isinstance(node.value, ast.Name) and node.value.id == "self":
        names += _siblings(owner, node.attr, names)
    kind = EditKind.NAME if exists else EditKind.CALL
    for name in names + _CONFUSED_ATTRIBUTES.get(node.attr, []):
        yield Option(kind, changed(node, attr=name), f".{name}", weight=0.7)


def _is_an_existing_method(site: Site) -> bool:
    """Those are left to `calls`."""
    return site.node is getattr(site.parent, "func", None) and bool(site.info().type)


def _siblings(owner: Any, name: str, known: list[str]) -> list[str]:
    """Other attributes of the same type, such as a module's other linear layers."""
    own = getattr(owner, "__dict__", {})
    held = own.get("_modules", {}) | own.get("_parameters", {}) | own
    alike = [other for other, value in held.items() if type(value) is type(held.get(name))]
    unseen = [other for other in alike if other not in (name, *known) and other[0] != "_"]
    return unseen[:_MAX_SIBLINGS]


# Subscripts


def _no_subscript(site: Site) -> Options:
    """`states[0]` -> `states`."""
    kind = EditKind.SHAPE if site.info().type == "tensor" else EditKind.DROP
    yield Option(kind, site.node.value, "bare", weight=0.6)


def _other_axis(site: Site) -> Options:
    """`x[t]` -> `x[:, t]`, `x[:, t]` -> `x[t]`, or `x[:, i]` -> `x[torch.arange(len(x)), i]`."""
    node, parts = site.node, _index_parts(site.node)
    if site.info(node.value).type != "tensor":
        return
    yield Option(EditKind.SHAPE, _indexed(node, [ast.Slice(), *parts]), "[:, ...]", weight=0.8)
    if len(parts) > 1:
        yield Option(EditKind.SHAPE, _indexed(node, parts[1:]), "[1:]", weight=0.6)
    if isinstance(parts[0], ast.Slice) and len(parts) > 1:
        rows = fill("torch.arange(len(_))", _=node.value)
        yield Option(EditKind.SHAPE, _indexed(node, [rows, *parts[1:]]), "each row", weight=0.6)


def _other_slice(site: Site) -> Options:
    """`x[1:]` -> `x[:1]` or `x[1:-1]`, and `x[t]` -> `x[t:t + 1]`."""
    node, parts = site.node, _index_parts(site.node)
    for axis, part in enumerate(parts):
        if isinstance(part, ast.Slice):
            kind, others = EditKind.BOUNDARY, _slices_like(part)
        else:
            kind, others = EditKind.SHAPE, {"keep the axis": ast.Slice(part, fill("_ + 1", _=part))}
        for label, other in others.items():
            new = _indexed(node, [*parts[:axis], other, *parts[axis + 1 :]])
            yield Option(kind, new, f"{axis} {label}", weight=0.45)


def _slices_like(part: ast.Slice) -> dict[str, Any]:
    """By label."""
    given = [field for field, value in ast.iter_fields(part) if value]
    others = {f"no {field}": changed(part, **{field: None}) for field in given}
    if bool(part.lower) != bool(part.upper):
        others["other end"] = changed(part, lower=part.upper, upper=part.lower)
        others["index"] = part.lower or part.upper
    if not part.lower:
        others["from 1"] = changed(part, lower=ast.Constant(1))
    if not part.upper:
        others["to -1"] = changed(part, upper=fill("-1"))
    return others


def _call_for_subscript(site: Site) -> Options:
    """`x.size[0]` -> `x.size(0)`."""
    node = site.node
    if site.info(node.value).type == "callable":
        yield Option(EditKind.CALL, ast.Call(node.value, _index_parts(node), []), "call", weight=1)


def _other_reversal(site: Site) -> Options:
    """`tensor[::-1]` -> `tensor[:].flip(0)`, or `sorted(x)[::-1]` -> `sorted(x, reverse=True)`."""
    node, parts = site.node, _index_parts(site.node)
    for axis, part in enumerate(parts):
        if isinstance(part, ast.Slice) and part.step and site.info(node.value).type == "tensor":
            forward = _indexed(node, [*parts[:axis], changed(part, step=None), *parts[axis + 1 :]])
            for dim in (-1, 0):
                flipped = fill(f"_.flip({dim})", _=forward)
                yield Option(EditKind.CALL, flipped, f"flip {dim}", weight=1)
    if called_name(node.value) == "sorted" and ast.unparse(node.slice) == "::-1":
        keywords = [*node.value.keywords, ast.keyword("reverse", ast.Constant(True))]
        yield Option(EditKind.CALL, changed(node.value, keywords=keywords), "reverse", weight=1)


def _index_parts(node: ast.Subscript) -> list[Any]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _indexed(node: ast.Subscript, parts: list[Any]) -> ast.AST:
    return changed(node, slice=ast.Tuple(parts, ast.Load()) if len(parts) > 1 else parts[0])


# Tuples, lists and comprehensions


def _swapped_items(site: Site) -> Options:
    """`h, c` -> `c, h`."""
    items = site.node.elts
    if len(items) > _MAX_ITEMS_TO_SWAP:
        return
    for first, second in itertools.combinations(range(len(items)), 2):
        swapped = list(items)
        swapped[first], swapped[second] = items[second], items[first]
        new = changed(site.node, elts=swapped)
        yield Option(EditKind.ORDER, new, f"swap {first} {second}", weight=1)


def _fewer_items(site: Site) -> Options:
    """`(a, b)` -> `(a,)`, and `[BOS]` -> `BOS` or `[]`."""
    node, items = site.node, site.node.elts
    if len(items) > 1:
        for index in range(len(items)):
            rest = changed(node, elts=[*items[:index], *items[index + 1 :]])
            yield Option(EditKind.DROP, rest, f"without {index}", weight=0.25)
    elif items:
        if isinstance(node.ctx, ast.Load):
            yield Option(EditKind.SHAPE, items[0], "bare", weight=0.6)
        if isinstance(node, ast.List) and not isinstance(node.ctx, ast.Store):
            yield Option(EditKind.BOUNDARY, "[]", weight=0.4)


def _other_unpacking(site: Site) -> Options:
    """`a, b = ...` -> `a, b, unused = ...`, or `out, h, c = ...` -> `out, (h, c) = ...`."""
    node, items = site.node, site.node.elts
    if not isinstance(node.ctx, ast.Store):
        return
    longer = changed(node, elts=[*items, ast.Name("unused", ast.Store())])
    yield Option(EditKind.SHAPE, longer, "one more", weight=0.5)
    if len(items) == 3:
        nested = changed(node, elts=[items[0], ast.Tuple(items[1:], ast.Store())])
        yield Option(EditKind.CALL, nested, "nested", weight=0.8)


def _comprehension(site: Site) -> Options:
    """`[x for x in xs if x]` -> `[x for x in xs]` or `xs`, and a generator -> a list."""
    node, [first, *rest] = site.node, site.node.generators
    if first.ifs:
        unfiltered = changed(node, generators=[changed(first, ifs=[]), *rest])
        yield Option(EditKind.DROP, unfiltered, "if", weight=0.8)
    if not rest:
        yield Option(EditKind.DROP, first.iter, "as it was", weight=0.3)
    if isinstance(node, ast.GeneratorExp | ast.SetComp):
        yield Option(EditKind.TYPE, ast.ListComp(node.elt, node.generators), "list", weight=0.6)


# For an expression that is read.
_GENERATORS: dict[type[ast.AST], list[Callable[[Site], Options]]] = {
    ast.Name: [_undefined_name, _other_module, _other_variable],
    ast.Constant: [_other_number, _other_constant],
    ast.BinOp: [
        _other_operator,
        _one_operand,
        _rearranged_operands,
        _unshared_items,
        _where_for_product,
    ],
    ast.Compare: [_other_comparison],
    ast.BoolOp: [_boolean],
    ast.UnaryOp: [_unary],
    ast.IfExp: [_conditional],
    ast.Call: CALL_GENERATORS,
    ast.Attribute: [_no_attribute, _other_attribute],
    ast.Subscript: [_no_subscript, _other_axis, _other_slice, _call_for_subscript, _other_reversal],
    ast.Tuple: [_swapped_items, _fewer_items],
    ast.List: [_swapped_items, _fewer_items],
    ast.ListComp: [_comprehension],
    ast.GeneratorExp: [_comprehension],
    ast.SetComp: [_comprehension],
}
# For one that is assigned to, or deleted.
_TARGET_GENERATORS: dict[type[ast.AST], list[Callable[[Site], Options]]] = {
    ast.Name: [_other_target],
    ast.Subscript: [_other_axis, _other_slice],
    ast.Tuple: [_swapped_items, _fewer_items, _other_unpacking],
    ast.List: [_swapped_items, _fewer_items, _other_unpacking],
}
