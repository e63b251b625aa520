"""Edits to a statement: take it out, move it, change what it does, or add one beside it."""

import ast
from collections.abc import Iterator
from typing import Any

from autograder.answers.syntax import is_placeholder_raise, names_bound
from autograder.marking.evidence import EditKind
from autograder.repair.calls import renamed
from autograder.repair.edits import Option, fill
from autograder.repair.mutations import OPERATORS, changed
from autograder.repair.sites import Site, called_name, names_in
from autograder.repair.tracing import NUMBERS

Options = Iterator[Option]
_LOOPS = (ast.For, ast.While)
_IMPORTS = {
    **{name: f"import {name}" for name in ("torch", "math", "itertools", "heapq", "collections")},
    **{name: f"from collections import {name}" for name in ("Counter", "defaultdict")},
    **{name: f"from math import {name}" for name in ("exp", "log", "inf", "sqrt")},
    "F": "import torch.nn.functional as F",
    "nn": "from torch import nn",
    "np": "import numpy as np",
}


def statement_options(site: Site) -> Options:
    node = site.node
    if is_placeholder_raise(node):
        yield Option(EditKind.LEFTOVER, 1, [ast.Pass()], "no raise")
    elif isinstance(node, ast.Raise) and node.exc:
        yield Option(EditKind.CALL, 0.8, "raise ValueError")
    elif isinstance(node, ast.Assert):
        refusal = ast.If(fill("not _", _=node.test), [fill("raise ValueError")], [])
        yield Option(EditKind.CALL, 0.8, refusal, "refuse")
    elif isinstance(node, ast.Break | ast.Continue):
        yield Option(EditKind.LOGIC, 0.3, "continue" if isinstance(node, ast.Break) else "break")
    elif isinstance(node, ast.Assign | ast.AugAssign):
        yield from _assignment(site)
    elif isinstance(node, ast.Expr):
        yield from _unused_result(site)
    elif isinstance(node, ast.FunctionDef):
        yield from _function(site)
    elif isinstance(node, ast.With):
        yield Option(EditKind.GRADIENT, 1, node.body, "no with")
    if isinstance(node, (ast.If, *_LOOPS)):
        yield from _block(site)
    if site.function and not isinstance(node, ast.FunctionDef):
        guard = isinstance(node, ast.If)
        yield Option(EditKind.DROP, 0.8 if guard else 0.6, [ast.Pass()], "take out")
        yield from _missing_imports(site)
    yield from _moves(site)


def _assignment(site: Site) -> Options:
    node = site.node
    target = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
    if isinstance(node, ast.AugAssign):
        for new in OPERATORS.get(type(node.op), ()):
            yield Option(EditKind.LOGIC, 0.7, changed(node, op=new()), new.__name__)
        yield Option(EditKind.LOGIC, 0.5, ast.Assign([target], node.value), "=")
        total = ast.BinOp(changed(target, ctx=ast.Load()), node.op, node.value)
        yield Option(EditKind.COPY, 1, ast.Assign([target], total), "not in place")
    elif not isinstance(target, ast.Tuple | ast.List):
        old = changed(target, ctx=ast.Load())
        if not isinstance(target, ast.Name) or target.id in site.scope:
            for template in ("old + new", "old | new", "old & new", "old * new", "max(old, new)"):
                total = fill(template, old=old, new=node.value)
                yield Option(EditKind.LOGIC, 0.3, changed(node, value=total), template)
        if isinstance(target, ast.Name) and site.sort(node.value).type == "none":
            yield Option(EditKind.CALL, 0.9, ast.Expr(node.value), "not assigned")
        if isinstance(target, ast.Name) and site.sort(node.value).type == "tuple":
            pair = ast.Tuple([target, ast.Name("unused", ast.Store())], ast.Store())
            yield Option(EditKind.SHAPE, 0.4, changed(node, targets=[pair]), "unpack")
    if isinstance(target, ast.Subscript):
        yield from _on_a_copy(site, target)


def _unused_result(site: Site) -> Options:
    value = site.node.value
    name = called_name(value)
    returned = value.args[0] if name == "print" and value.args else value
    yield Option(EditKind.CALL, 0.5, ast.Return(returned), "return it")
    if not isinstance(value, ast.Call):
        return
    owner = getattr(value.func, "value", None)
    owner = owner if site.sort(owner or value).type != "module" else None
    for subject in (owner, *value.args[:1]):
        if isinstance(subject, ast.Name) and site.sort(value).type != "none":
            kept = renamed(value, name[:-1]) if name.endswith("_") else value
            assignment = changed(fill(f"{subject.id} = 0"), value=kept)
            yield Option(
                EditKind.COPY if name.endswith("_") else EditKind.CALL, 1, assignment, "keep it"
            )
    if owner:
        yield from _on_a_copy(site, owner)
    for number in site.names("float") if name == "append" else ():
        guarded = ast.If(fill(f"{number} > float('-inf')"), [changed(site.node)], [])
        yield Option(EditKind.LOGIC, 0.5, guarded, f"finite {number}")


def _on_a_copy(site: Site, target: Any) -> Options:
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    if isinstance(target, ast.Name):
        copied = "{0}.clone()" if site.sort(target).type == "tensor" else "{0}.copy()"
        first = fill(f"{target.id} = {copied.format(target.id)}")
        yield Option(EditKind.COPY, 0.6, [first, site.node], "on a copy")


def _function(site: Site) -> Options:
    node, last = site.node, site.node.body[-1]
    if node.decorator_list:
        line = node.decorator_list[0].lineno
        yield Option(EditKind.GRADIENT, 1, changed(node, decorator_list=[]), "bare", line)
    for argument, default in zip(node.args.args[::-1], node.args.defaults[::-1], strict=False):
        if isinstance(default, ast.List | ast.Dict):  # one value, shared by every call
            fresh = fill(f"{argument.arg} = __import__('copy').deepcopy({argument.arg})")
            yield Option(EditKind.CALL, 1, changed(node, body=[fresh, *node.body]), "fresh default")
    if isinstance(last, ast.Return):
        return
    kept = node.body[:-1] if is_placeholder_raise(last) else node.body
    names = [*names_in(node, ast.Store)[::-1], *(argument.arg for argument in node.args.args)]
    results = [*names, *(f"len({name})" for name in names), "0"]
    results += [f"{a}, {b}" for a in names[:6] for b in names[:6] if a != b]
    for rank, result in enumerate(results):
        ended = changed(node, body=[*kept, fill(f"return {result}")])
        yield Option(EditKind.CALL, 0.9 * 0.97**rank, ended, f"return {result}", last.end_lineno)


def _block(site: Site) -> Options:
    node = site.node
    *rest, last = node.body
    if rest or isinstance(node, _LOOPS):
        dedented: list[Any] = [changed(node, body=rest or [ast.Pass()]), last]
        yield Option(EditKind.ORDER, 0.7, dedented, "after the block", last.lineno)
    if isinstance(node, ast.If):
        yield Option(EditKind.DROP, 0.5, node.body, "always")
        if node.orelse:
            yield Option(EditKind.DROP, 0.4, node.orelse, "never")
            line = node.orelse[0].lineno
            yield Option(EditKind.DROP, 0.5, changed(node, orelse=[]), "no else", line)
            yield Option(
                EditKind.ORDER, 0.5, [changed(node, orelse=[]), *node.orelse], "no elif", line
            )
        if not isinstance(last, ast.Break | ast.Continue | ast.Return | ast.Raise):
            for jump in ("break", "continue"):
                yield Option(EditKind.TERM, 0.8, changed(node, body=[*node.body, fill(jump)]), jump)
        return
    first = node.body[0]
    if rest:
        hoisted: list[Any] = [first, changed(node, body=node.body[1:])]
        yield Option(EditKind.ORDER, 0.5, hoisted, "before the loop", first.lineno)
    if isinstance(last, ast.If) and last.orelse:  # an `else` that ends the loop too soon
        shorter = changed(node, body=[*rest, changed(last, orelse=[])])
        yield Option(
            EditKind.ORDER, 0.6, [shorter, *last.orelse], "else after", last.orelse[0].lineno
        )
    scope = site.values.scopes.get(vars(last)["number"], site.scope)
    made, read = names_in(node, ast.Store), names_in(node)
    endings = [  # a value that is never carried to the next round
        (0.9 if new not in read or old in new else 0.2, f"{old} = {new}")
        for old in read
        for new in made
        if old not in made and old in scope and scope[old] == scope.get(new, scope[old])
        if scope[old].type in ("tensor", "tuple", "list", *NUMBERS)
    ]
    rows = [n for n, sort in scope.items() if sort.item in ("int", "bool") and len(sort.shape) == 1]
    rows = [name for name in rows if scope[name].type == "tensor"]
    for name in (name for name in made if name in scope):  # one that is not reordered with the rest
        template = {"tensor": "{0}[{1}]", "tuple": "tuple(part[{1}] for part in {0})"}
        if pattern := template.get(scope[name].type):
            endings += [(0.15, f"{name} = {pattern.format(name, index)}") for index in rows]
    if isinstance(node, ast.While):
        endings += [(0.9, f"{name} += 1") for name in names_in(node.test) if name not in made]
    for weight, text in endings:
        longer = changed(node, body=[*node.body, fill(text)])
        yield Option(EditKind.ORDER, weight, longer, text, last.end_lineno)


def _moves(site: Site) -> Options:
    """Of the statements in this one's body."""
    node = site.node
    body: list[Any] = node.body if isinstance(node, (ast.FunctionDef, ast.If, *_LOOPS)) else []
    for index, moved in enumerate(body):
        rest = [*body[:index], *body[index + 1 :]]
        touched = {*names_in(moved), *names_in(moved, ast.Store)}
        if not touched or isinstance(moved, (ast.Return, *_LOOPS)):
            continue
        for place, other in enumerate(body):
            shared = touched & {*names_in(other), *names_in(other, ast.Store)}
            if place == index or not shared or isinstance(other, ast.Return):
                continue
            if isinstance(node, _LOOPS) and place != index - 1:
                new = changed(node, body=[*rest[:place], moved, *rest[place:]])
                weight = 0.6 / abs(place - index)
                yield Option(EditKind.ORDER, weight, new, f"{index} to {place}", moved.lineno)
            elif place == index + 1:
                new = changed(node, body=[*rest[:place], moved, *rest[place:]])
                yield Option(EditKind.ORDER, 0.2, new, f"{index} to {place}", moved.lineno)
            if isinstance(other, (ast.If, *_LOOPS)) and (place == index - 1 or place > index):
                inside = [*other.body, moved] if place < index else [moved, *other.body]
                around = [changed(other, body=inside) if x is other else x for x in rest]
                label = f"{index} into {place}"
                yield Option(EditKind.ORDER, 0.4, changed(node, body=around), label, moved.lineno)


def _missing_imports(site: Site) -> Options:
    if hasattr(site.node, "body") or not (wanted := _IMPORTS.keys() & names_in(site.node)):
        return
    for name in sorted(wanted - {n for top in site.module.body for n in names_bound(top)}):
        if name not in site.scope:
            line = [ast.Global([name]), fill(_IMPORTS[name]), site.node]
            yield Option(EditKind.CALL, 1, line, _IMPORTS[name])
