"""Edits that put something around a value, chosen by its sort. `_` stands for the value."""

import ast
from collections.abc import Iterator

from autograder.marking.evidence import EditKind
from autograder.repair.sites import Site, names_in
from autograder.repair.tracing import NUMBERS, Seen

Wrappers = Iterator[tuple[EditKind, float, str]]


def wrappers(site: Site) -> Wrappers:
    sort = site.sort()
    if sort.type == "tensor":
        yield from _tensor_wrappers(site, sort)
    elif sort.type in NUMBERS:
        yield from _number_wrappers(site, sort)
    elif sort.type in ("list", "tuple"):
        yield from _sequence_wrappers(site, sort)
    elif sort.type == "bool":
        yield EditKind.LOGIC, 0.4, "not _"
        for name in site.names("bool"):
            yield from [
                (EditKind.TERM, 0.4, f"_ or {name}"),
                (EditKind.TERM, 0.4, f"_ and not {name}"),
            ]
    elif sort.type == "callable" and site.node is not getattr(site.parent, "func", None):
        yield EditKind.CALL, 1, "_()"
    elif sort.type == "dict":
        yield from ((EditKind.CALL, 0.5, f"_.{view}()") for view in ("items", "values", "copy"))
    elif sort.type in ("other", "set"):
        yield from ((EditKind.TYPE, 0.6, t) for t in ("list(_)", "tuple(_)", "_.tolist()"))
    if sort.type in ("tensor", "int", "list") and isinstance(site.parent, ast.Call):
        yield EditKind.SHAPE, 0.3 if sort.type != "list" else 0.6, "[_]"
    if sort.type == "list" and site.node is getattr(site.parent, "iter", None):
        yield from [(EditKind.CALL, 0.4, "enumerate(_)"), (EditKind.CALL, 0.4, "range(len(_))")]
    if sort.type in ("int", "tensor") and site.node is getattr(site.parent, "iter", None):
        yield EditKind.CALL, 1, "range(_)"


def _tensor_wrappers(site: Site, sort: Seen) -> Wrappers:
    rank = len(sort.shape)
    yield EditKind.SHAPE, 1, "_.unsqueeze(-1)"
    if rank:
        yield EditKind.SHAPE, 0.8, "_.unsqueeze(0)"
        yield EditKind.SHAPE, 0.15, "_[-1]"
        yield EditKind.TYPE, 0.5, "_.tolist()"
    if rank == 1:
        yield EditKind.SHAPE, 0.3, "_.view(-1, 1, 1)"
        yield EditKind.LOGIC, 0.15 if sort.item == "int" else 0.02, "_.argsort()"
    if rank > 1:
        yield EditKind.SHAPE, 0.9, "_.unsqueeze(1)"
        yield EditKind.SHAPE, 0.6, "_.transpose(0, 1)"
        yield from ((EditKind.SHAPE, 0.2, t) for t in ("_.flatten()", "_[:, -1]", "_.sum(-1)"))
        yield from ((EditKind.BOUNDARY, 0.06, t) for t in ("_[:, 1:]", "_[:, :-1]"))
    if rank > 2:
        yield from [
            (EditKind.SHAPE, 0.5, "_.transpose(1, 2)"),
            (EditKind.SHAPE, 0.3, "_.flatten(0, 1)"),
        ]
    for axis in sorted({0, 1, rank - 1} & {i for i, size in enumerate(sort.shape) if size == 1}):
        yield EditKind.SHAPE, 0.9, f"_.squeeze({-1 if axis == rank - 1 > 0 else axis})"
    if all(size == 1 for size in sort.shape):
        yield EditKind.TYPE, 0.9, "_.item()"
    yield EditKind.COPY, 0.8, "_.clone()"
    casts = {"int": ["float", "bool"], "float": ["long", "float"], "bool": ["float", "long"]}
    yield from ((EditKind.TYPE, 0.6, f"_.{cast}()") for cast in casts[sort.item])
    if sort.item == "bool":
        yield EditKind.LOGIC, 0.5, "~_"
        yield from ((EditKind.CALL, 0.3, f"_.{name}()") for name in ("all", "any"))
    elif sort.item == "int":
        yield from [(EditKind.BOUNDARY, 0.5, "_ - 1"), (EditKind.BOUNDARY, 0.5, "_ + 1")]
        yield EditKind.BOUNDARY, 0.1, "_.clamp(min=0)"
    else:
        yield from [(EditKind.GRADIENT, 0.7, "_.detach()"), (EditKind.LOGIC, 0.2, "-_")]
        yield EditKind.TYPE, 0.3, "_.double()"
        functions = ("exp()", "log()", "tanh()", "sigmoid()", "mean()", "sum()", "argmax(-1)")
        yield from ((EditKind.TERM, 0.5, f"_.{function}") for function in functions)
        yield from ((EditKind.TERM, 0.9, f"_.{name}(-1)") for name in ("softmax", "log_softmax"))
        yield EditKind.TERM, 0.3, "_ - _.amax(-1, keepdim=True)"
    own = names_in(site.node)
    for name, other in site.scope.items():
        if name in own or other.type != "tensor" or not other.shape:
            continue
        if other.item == "bool":
            operators = "&|" if sort.item == "bool" else "*"
            masks = (f"_ {sign} {flip}{name}" for sign in operators for flip in ("", "~"))
            yield from ((EditKind.TERM, 0.5, mask) for mask in masks)
        elif other.item == "int" and len(other.shape) == 1 and rank:
            yield EditKind.TERM, 0.2, f"_[{name}]"
        if other.item == sort.item != "bool":
            yield from ((EditKind.TERM, 0.1, f"_ {sign} {name}") for sign in "+-")


def _number_wrappers(site: Site, sort: Seen) -> Wrappers:
    if sort.type == "int":
        yield from [(EditKind.BOUNDARY, 0.7, "_ - 1"), (EditKind.BOUNDARY, 0.7, "_ + 1")]
        yield from [(EditKind.BOUNDARY, 0.2, "max(_, 0)"), (EditKind.BOUNDARY, 0.15, "max(_, 1)")]
        yield from [(EditKind.TYPE, 0.15, "float(_)"), (EditKind.TERM, 0.4, "2 * _")]
    else:
        yield from [(EditKind.LOGIC, 0.25, "1 - _"), (EditKind.TYPE, 0.5, "int(_)")]
        yield from [
            (EditKind.BOUNDARY, 0.1, "max(_, 0.0)"),
            (EditKind.BOUNDARY, 0.1, "min(_, 1.0)"),
        ]
        yield from ((EditKind.TERM, 0.4, f"math.{name}(_)") for name in ("exp", "log"))
    yield from [(EditKind.LOGIC, 0.2, "-_"), (EditKind.TERM, 0.4, "abs(_)")]
    own = names_in(site.node)
    for name in site.names(*NUMBERS):
        if name not in own and not name.isupper():
            yield from ((EditKind.TERM, 0.1, f"_ {sign} {name}") for sign in "+-*/")
            yield EditKind.TERM, 0.1, f"min(_, {name})"
    if isinstance(site.parent, ast.Assign | ast.Return):
        yield from ((EditKind.TERM, 0.2, f"_ / len({name})") for name in site.names("list"))


def _sequence_wrappers(site: Site, sort: Seen) -> Wrappers:
    yield from ((EditKind.SHAPE, 0.5, f"_[{index}]") for index in (0, 1, -1))
    if isinstance(site.node, ast.Tuple):
        return
    yield from [(EditKind.BOUNDARY, 0.4, "_[1:]"), (EditKind.BOUNDARY, 0.3, "_[:-1]")]
    yield from [(EditKind.LOGIC, 0.1, "_[::-1]"), (EditKind.TYPE, 0.3, "len(_)")]
    yield EditKind.TYPE, 0.6, "tuple(_)" if sort.type == "list" else "list(_)"
    if sort.type == "list":
        yield EditKind.COPY, 0.8, "list(_)"
        yield from ((EditKind.TERM, 0.2, f"_[:{name}]") for name in site.names("int"))
        yield from ((EditKind.TERM, 0.15, f"_ + {name}") for name in site.names("list"))
    if sort.item == "tensor":
        yield from ((EditKind.TYPE, 0.4, f"torch.stack(_, {axis})") for axis in (0, 1))
        for name, other in site.scope.items():
            if other.item in ("int", "bool") and len(other.shape) == 1:
                yield EditKind.TERM, 0.9, f"tuple(part[{name}] for part in _)"
    elif sort.item in NUMBERS:
        yield EditKind.TYPE, 0.4, "torch.tensor(_)"
