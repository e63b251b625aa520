"""Edits to a statement: take it out, move it, change it, or add one. Their order is at the end."""

import ast
from collections.abc import Callable
from typing import Any

from autograder.answers.syntax import is_placeholder_raise, names_bound
from autograder.marking.evidence import EditKind
from autograder.repair.calls import renamed
from autograder.repair.edits import Option, Options, changed, fill, number_of
from autograder.repair.operators import swaps_for
from autograder.repair.sites import Site, called_name, names_in
from autograder.repair.tracing import NUMBERS, ValueInfo

_LOOPS = (ast.For, ast.While)
_IMPORTS = {
    **{name: f"import {name}" for name in ("torch", "math", "itertools", "heapq", "collections")},
    **{name: f"from collections import {name}" for name in ("Counter", "defaultdict")},
    **{name: f"from math import {name}" for name in ("exp", "log", "inf", "sqrt")},
    "F": "import torch.nn.functional as F",
    "nn": "from torch import nn",
    "np": "import numpy as np",
}
# For a missing `return`: each candidate weighs this much of the one before it.
_NEXT_RESULT_DISCOUNT = 0.97
_MAX_NAMES_TO_PAIR = 6


def statement_options(site: Site) -> Options:
    for generator in (*_GENERATORS.get(type(site.node), ()), *_GENERATORS_FOR_ANY_STATEMENT):
        yield from generator(site)


# Simple statements


def _raise(site: Site) -> Options:
    """The stub's `raise NotImplementedError` -> `pass`, and any other -> `raise ValueError`."""
    if is_placeholder_raise(site.node):
        yield Option(EditKind.LEFTOVER, [ast.Pass()], "no raise", weight=1)
    elif site.node.exc:
        yield Option(EditKind.CALL, "raise ValueError", weight=0.8)


def _raise_for_assert(site: Site) -> Options:
    """`assert n > 0` -> `if not n > 0: raise ValueError`."""
    refusal = ast.If(fill("not _", _=site.node.test), [fill("raise ValueError")], [])
    yield Option(EditKind.CALL, refusal, "refuse", weight=0.8)


def _other_jump(site: Site) -> Options:
    """`break` -> `continue`, and back."""
    other = "continue" if isinstance(site.node, ast.Break) else "break"
    yield Option(EditKind.LOGIC, other, weight=0.3)


def _other_update(site: Site) -> Options:
    """`x += y` -> `x -= y`, `x = y`, or `x = x + y`."""
    node, target = site.node, site.node.target
    for new in swaps_for(node.op).common:
        yield Option(EditKind.LOGIC, changed(node, op=new()), new.__name__, weight=0.7)
    yield Option(EditKind.LOGIC, ast.Assign([target], node.value), "=", weight=0.5)
    total = ast.BinOp(changed(target, ctx=ast.Load()), node.op, node.value)
    yield Option(EditKind.COPY, ast.Assign([target], total), "not in place", weight=1)


def _update_for_assignment(site: Site) -> Options:
    """`done = ended` -> `done = done | ended`."""
    node, target = site.node, site.node.targets[0]
    is_new_variable = isinstance(target, ast.Name) and target.id not in site.scope
    if is_new_variable or isinstance(target, ast.Tuple | ast.List):
        return
    old = changed(target, ctx=ast.Load())
    for template in ("old + new", "old | new", "old & new", "old * new", "max(old, new)"):
        total = fill(template, old=old, new=node.value)
        yield Option(EditKind.LOGIC, changed(node, value=total), template, weight=0.3)


def _misread_result(site: Site) -> Options:
    """`x = x.append(y)` -> `x.append(y)`, or `out = rnn(x)` -> `out, unused = rnn(x)`."""
    node, target = site.node, site.node.targets[0]
    if not isinstance(target, ast.Name):
        return
    if site.info(node.value).type == "none":
        yield Option(EditKind.CALL, ast.Expr(node.value), "not assigned", weight=0.9)
    if site.info(node.value).type == "tuple":
        pair = ast.Tuple([target, ast.Name("unused", ast.Store())], ast.Store())
        yield Option(EditKind.SHAPE, changed(node, targets=[pair]), "unpack", weight=0.4)


def _copy_before_writing(site: Site) -> Options:
    """`x[i] = 0` -> `x = x.clone(); x[i] = 0`, and likewise before `x.append(y)`."""
    written = _changed_in_place(site)
    while isinstance(written, ast.Subscript | ast.Attribute):
        written = written.value
    if isinstance(written, ast.Name):
        method = "clone" if site.info(written).type == "tensor" else "copy"
        copying = fill(f"{written.id} = {written.id}.{method}()")
        yield Option(EditKind.COPY, [copying, site.node], "on a copy", weight=0.6)


def _changed_in_place(site: Site) -> ast.expr | None:
    node = site.node
    if isinstance(node, ast.Expr):
        return _receiver(site)
    target = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
    return target if isinstance(target, ast.Subscript) else None


def _receiver(site: Site) -> ast.expr | None:
    """The `x` of the statement `x.method()`, unless it is a module."""
    call = site.node.value
    owner = getattr(call.func, "value", None) if isinstance(call, ast.Call) else None
    return owner if owner and site.info(owner).type != "module" else None


def _returned_result(site: Site) -> Options:
    """`print(x)` or `x` -> `return x`."""
    value = site.node.value
    returned = value.args[0] if called_name(value) == "print" and value.args else value
    yield Option(EditKind.CALL, ast.Return(returned), "return it", weight=0.5)


def _kept_result(site: Site) -> Options:
    """`x.masked_fill(mask, 0)` or `x.masked_fill_(mask, 0)` -> `x = x.masked_fill(mask, 0)`."""
    call, name = site.node.value, called_name(site.node.value)
    if not isinstance(call, ast.Call) or site.info(call).type == "none":
        return
    is_in_place = name.endswith("_")
    kind = EditKind.COPY if is_in_place else EditKind.CALL
    for subject in (_receiver(site), *call.args[:1]):
        if isinstance(subject, ast.Name):
            kept = renamed(call, name[:-1]) if is_in_place else call
            yield Option(kind, changed(fill(f"{subject.id} = 0"), value=kept), "keep it", weight=1)


# Functions


def _no_decorators(site: Site) -> Options:
    """`@torch.no_grad() def f` -> `def f`."""
    if decorators := site.node.decorator_list:
        bare = changed(site.node, decorator_list=[])
        yield Option(EditKind.GRADIENT, bare, "bare", weight=1, line=decorators[0].lineno)


def _fresh_default(site: Site) -> Options:
    """`def f(out=[]):` -> `def f(out=[]): out = deepcopy(out)`, so that calls do not share it."""
    node = site.node
    for argument, default in zip(node.args.args[::-1], node.args.defaults[::-1], strict=False):
        if isinstance(default, ast.List | ast.Dict):
            fresh = fill(f"{argument.arg} = __import__('copy').deepcopy({argument.arg})")
            new = changed(node, body=[fresh, *node.body])
            yield Option(EditKind.CALL, new, "fresh default", weight=1)


def _missing_return(site: Site) -> Options:
    """Add `return x`, `return len(x)`, `return 0` or `return x, y` to a function that has none."""
    node, last = site.node, site.node.body[-1]
    if isinstance(last, ast.Return):
        return
    kept = node.body[:-1] if is_placeholder_raise(last) else node.body
    names = [*names_in(node, ast.Store)[::-1], *(argument.arg for argument in node.args.args)]
    paired = names[:_MAX_NAMES_TO_PAIR]
    results = [*names, *(f"len({name})" for name in names), "0"]
    results += [f"{a}, {b}" for a in paired for b in paired if a != b]
    for rank, result in enumerate(results):
        label, weight = f"return {result}", 0.9 * _NEXT_RESULT_DISCOUNT**rank
        ended = changed(node, body=[*kept, fill(label)])
        yield Option(EditKind.CALL, ended, label, weight=weight, line=last.end_lineno)


# Blocks


def _no_with(site: Site) -> Options:
    """`with torch.no_grad(): body` -> `body`."""
    yield Option(EditKind.GRADIENT, site.node.body, "no with", weight=1)


def _last_line_after_the_block(site: Site) -> Options:
    """Dedent a block's last statement, such as a `return` inside a loop."""
    node = site.node
    *rest, last = node.body
    if rest or isinstance(node, _LOOPS):
        dedented: list[Any] = [changed(node, body=rest or [ast.Pass()]), last]
        yield Option(EditKind.ORDER, dedented, "after the block", weight=0.7, line=last.lineno)


def _fewer_branches(site: Site) -> Options:
    """`if c: a; else: b` -> `a`, `b`, `if c: a`, or that and then `b`."""
    node = site.node
    yield Option(EditKind.DROP, node.body, "always", weight=0.5)
    if node.orelse:
        line = node.orelse[0].lineno
        yield Option(EditKind.DROP, node.orelse, "never", weight=0.4)
        yield Option(EditKind.DROP, changed(node, orelse=[]), "no else", weight=0.5, line=line)
        in_sequence = [changed(node, orelse=[]), *node.orelse]
        yield Option(EditKind.ORDER, in_sequence, "no elif", weight=0.5, line=line)


def _missing_jump(site: Site) -> Options:
    """`if token == EOS: finish()` -> `if token == EOS: finish(); break`."""
    node = site.node
    if not isinstance(node.body[-1], ast.Break | ast.Continue | ast.Return | ast.Raise):
        for jump in ("break", "continue"):
            longer = changed(node, body=[*node.body, fill(jump)])
            yield Option(EditKind.TERM, longer, jump, weight=0.8)


def _first_line_before_the_loop(site: Site) -> Options:
    """Hoist a loop's first statement, such as a `total = 0` that runs in every round."""
    first, *rest = site.node.body
    if rest:
        hoisted: list[Any] = [first, changed(site.node, body=rest)]
        yield Option(EditKind.ORDER, hoisted, "before the loop", weight=0.5, line=first.lineno)


def _else_after_the_loop(site: Site) -> Options:
    """Move a loop's closing `else: return False` after the loop, which it ends too soon."""
    *rest, last = site.node.body
    if isinstance(last, ast.If) and last.orelse:
        moved = [changed(site.node, body=[*rest, changed(last, orelse=[])]), *last.orelse]
        yield Option(EditKind.ORDER, moved, "else after", weight=0.6, line=last.orelse[0].lineno)


def _carried_value(site: Site) -> Options:
    """End a loop with `state = new_state`, where `state` is read and never updated."""
    scope = _scope_at_the_end(site)
    assigned, read = names_in(site.node, ast.Store), names_in(site.node)
    for old in read:
        if old in assigned or old not in scope:
            continue
        if scope[old].type not in ("tensor", "tuple", "list", *NUMBERS):
            continue
        for new in assigned:
            if new not in scope or scope[new] == scope[old]:
                is_likely = new not in read or old in new
                yield _ending_with(site, f"{old} = {new}", weight=0.9 if is_likely else 0.2)


def _missing_increment(site: Site) -> Options:
    """End `while i < n:` with `i += 1`."""
    assigned = names_in(site.node, ast.Store)
    for name in names_in(site.node.test):
        if name not in assigned:
            yield _ending_with(site, f"{name} += 1", weight=0.9)


def _scope_at_the_end(site: Site) -> dict[str, ValueInfo]:
    return site.values.scopes.get(number_of(site.node.body[-1]), site.scope)


def _ending_with(site: Site, statement: str, weight: float) -> Option:
    body = site.node.body
    longer = changed(site.node, body=[*body, fill(statement)])
    return Option(EditKind.ORDER, longer, statement, weight=weight, line=body[-1].end_lineno)


# Any statement


def _taken_out(site: Site) -> Options:
    """`x = x / n` -> `pass`."""
    if _is_in_a_function(site):
        weight = 0.8 if isinstance(site.node, ast.If) else 0.6
        yield Option(EditKind.DROP, [ast.Pass()], "take out", weight=weight)


def _missing_import(site: Site) -> Options:
    """`F.softmax(x)` -> `import torch.nn.functional as F; F.softmax(x)`."""
    if not _is_in_a_function(site) or hasattr(site.node, "body"):
        return
    if not (wanted := _IMPORTS.keys() & names_in(site.node)):
        return
    for name in sorted(wanted - {bound for top in site.module.body for bound in names_bound(top)}):
        if name not in site.scope:
            imported = [ast.Global([name]), fill(_IMPORTS[name]), site.node]
            yield Option(EditKind.CALL, imported, _IMPORTS[name], weight=1)


def _is_in_a_function(site: Site) -> bool:
    return site.function is not None and not isinstance(site.node, ast.FunctionDef)


def _moved_statement(site: Site) -> Options:
    """Move a statement of this one's body past, or into, another that shares a variable."""
    node = site.node
    if not isinstance(node, (ast.FunctionDef, ast.If, *_LOOPS)):
        return
    variables = [{*names_in(each), *names_in(each, ast.Store)} for each in node.body]
    for index, moved in enumerate(node.body):
        if isinstance(moved, (ast.Return, *_LOOPS)):
            continue
        for place, other in enumerate(node.body):
            is_related = place != index and variables[index] & variables[place]
            if is_related and not isinstance(other, ast.Return):
                yield from _moved_past(node, index, place)
                yield from _moved_into(node, index, place)


def _moved_past(block: Any, index: int, place: int) -> Options:
    """`a; b` -> `b; a`. In a loop a statement may go further, and elsewhere only one down."""
    if isinstance(block, _LOOPS) and place != index - 1:  # one up is the other's one down
        weight = 0.6 / abs(place - index)
    elif place == index + 1:
        weight = 0.2
    else:
        return
    body = list(block.body)
    moved = body.pop(index)
    body.insert(place, moved)
    new = changed(block, body=body)
    yield Option(EditKind.ORDER, new, f"{index} to {place}", weight=weight, line=moved.lineno)


def _moved_into(block: Any, index: int, place: int) -> Options:
    """Indent a statement into the block just above it, or put it first in a later block."""
    moved, other = block.body[index], block.body[place]
    if not isinstance(other, (ast.If, *_LOOPS)) or place < index - 1:
        return
    body = list(block.body)
    body[place] = changed(
        other, body=[*other.body, moved] if place < index else [moved, *other.body]
    )
    del body[index]
    new = changed(block, body=body)
    yield Option(EditKind.ORDER, new, f"{index} into {place}", weight=0.4, line=moved.lineno)


_LOOP_GENERATORS: list[Callable[[Site], Options]] = [
    _last_line_after_the_block,
    _first_line_before_the_loop,
    _else_after_the_loop,
    _carried_value,
]
_GENERATORS: dict[type[ast.AST], list[Callable[[Site], Options]]] = {
    ast.Raise: [_raise],
    ast.Assert: [_raise_for_assert],
    ast.Break: [_other_jump],
    ast.Continue: [_other_jump],
    ast.Assign: [_update_for_assignment, _misread_result, _copy_before_writing],
    ast.AugAssign: [_other_update, _copy_before_writing],
    ast.Expr: [_returned_result, _kept_result, _copy_before_writing],
    ast.FunctionDef: [_no_decorators, _fresh_default, _missing_return],
    ast.With: [_no_with],
    ast.If: [_last_line_after_the_block, _fewer_branches, _missing_jump],
    ast.For: _LOOP_GENERATORS,
    ast.While: [*_LOOP_GENERATORS, _missing_increment],
}
_GENERATORS_FOR_ANY_STATEMENT = [_taken_out, _missing_import, _moved_statement]
