"""Edits that put something around a value, chosen by its type. Their order is at the end.

In each template, `_` stands for the value.
"""

import ast
from collections.abc import Callable

from autograder.marking.evidence import EditKind
from autograder.repair import tuning
from autograder.repair.edits import Option, Options, number_of
from autograder.repair.sites import Site, names_in
from autograder.repair.tracing import NUMBERS

_CASTS = {"int": ["float", "bool"], "float": ["long", "float"], "bool": ["float", "long"]}


def wrapper_options(site: Site) -> Options:
    node, parent = site.node, site.parent
    is_written_to = isinstance(getattr(parent, "ctx", None), ast.Store) and node is parent.value
    if is_written_to or isinstance(node, ast.Constant) or isinstance(parent, ast.Expr):
        return
    for generator in _GENERATORS.get(site.info().type, ()):
        for option in generator(site):
            weight = option.weight * _factor_for_position(site, option)
            yield Option(option.kind, option.new, weight=weight)


def _factor_for_position(site: Site, option: Option) -> float:
    if option.new == "-_" and isinstance(site.parent, ast.Return):
        return tuning.WRAPPER_NEGATING_THE_RESULT
    if isinstance(site.parent, ast.Attribute):
        return tuning.WRAPPER_IN_A_METHOD_CHAIN
    if site.parent is site.statement:
        return tuning.WRAPPER_ON_A_WHOLE_VALUE
    return tuning.WRAPPER_IN_AN_EXPRESSION


def _each(kind: EditKind, *templates: str, weight: float) -> Options:
    return (Option(kind, template, weight=weight) for template in templates)


# Tensors


def _tensor_by_rank(site: Site) -> Options:
    """`x` -> `x.unsqueeze(1)`, `x.transpose(0, 1)`, or whatever else its rank allows."""
    info = site.info()
    rank = len(info.shape)
    yield Option(EditKind.SHAPE, "_.unsqueeze(-1)", weight=1)
    if rank > 0:
        yield Option(EditKind.SHAPE, "_.unsqueeze(0)", weight=0.8)
        yield Option(EditKind.SHAPE, "_[-1]", weight=0.15)
        yield Option(EditKind.TYPE, "_.tolist()", weight=0.5)
    if rank == 1:
        yield Option(EditKind.SHAPE, "_.view(-1, 1, 1)", weight=0.3)
        yield Option(EditKind.LOGIC, "_.argsort()", weight=0.15 if info.item == "int" else 0.02)
    if rank > 1:
        yield Option(EditKind.SHAPE, "_.unsqueeze(1)", weight=0.9)
        yield Option(EditKind.SHAPE, "_.transpose(0, 1)", weight=0.6)
        yield from _each(EditKind.SHAPE, "_.flatten()", "_[:, -1]", "_.sum(-1)", weight=0.2)
        yield from _each(EditKind.BOUNDARY, "_[:, 1:]", "_[:, :-1]", weight=0.06)
    if rank > 2:
        yield Option(EditKind.SHAPE, "_.transpose(1, 2)", weight=0.5)
        yield Option(EditKind.SHAPE, "_.flatten(0, 1)", weight=0.3)


def _tensor_squeezed(site: Site) -> Options:
    """`x` -> `x.squeeze(1)` or `x.item()`, where it has axes of size 1."""
    shape = site.info().shape
    for axis, size in enumerate(shape):
        is_last = axis == len(shape) - 1
        if size == 1 and (axis <= 1 or is_last):
            dim = -1 if is_last and axis > 0 else axis
            yield Option(EditKind.SHAPE, f"_.squeeze({dim})", weight=0.9)
    if all(size == 1 for size in shape):
        yield Option(EditKind.TYPE, "_.item()", weight=0.9)


def _tensor_copied_or_cast(site: Site) -> Options:
    """`x` -> `x.clone()` or `x.float()`."""
    yield Option(EditKind.COPY, "_.clone()", weight=0.8)
    for cast in _CASTS[site.info().item]:
        yield Option(EditKind.TYPE, f"_.{cast}()", weight=0.6)


def _tensor_by_dtype(site: Site) -> Options:
    """`mask` -> `~mask`, `lengths` -> `lengths - 1`, or `scores` -> `scores.softmax(-1)`."""
    dtype = site.info().item
    if dtype == "bool":
        yield Option(EditKind.LOGIC, "~_", weight=0.5)
        yield from _each(EditKind.CALL, "_.all()", "_.any()", weight=0.3)
    elif dtype == "int":
        yield from _each(EditKind.BOUNDARY, "_ - 1", "_ + 1", weight=0.5)
        yield Option(EditKind.BOUNDARY, "_.clamp(min=0)", weight=0.1)
    else:
        yield Option(EditKind.GRADIENT, "_.detach()", weight=0.7)
        yield Option(EditKind.LOGIC, "-_", weight=0.2)
        yield Option(EditKind.TYPE, "_.double()", weight=0.3)
        yield from _each(EditKind.TERM, "_.exp()", "_.log()", "_.tanh()", "_.sigmoid()", weight=0.5)
        yield from _each(EditKind.TERM, "_.mean()", "_.sum()", "_.argmax(-1)", weight=0.5)
        yield from _each(EditKind.TERM, "_.softmax(-1)", "_.log_softmax(-1)", weight=0.9)


def _tensor_with_another(site: Site) -> Options:
    """`x` -> `x * mask`, `x[order]` or `x + y`."""
    info, already_used = site.info(), names_in(site.node)
    for name, other in site.scope.items():
        if name in already_used or other.type != "tensor" or not other.shape:
            continue
        if other.item == "bool":
            for sign in "&|" if info.item == "bool" else "*":
                yield from _each(EditKind.TERM, f"_ {sign} {name}", f"_ {sign} ~{name}", weight=0.5)
            continue
        if other.can_index_rows and info.shape:
            yield Option(EditKind.TERM, f"_[{name}]", weight=0.2)
        if other.item == info.item:
            yield from _each(EditKind.TERM, f"_ + {name}", f"_ - {name}", weight=0.1)


# Numbers


def _integer(site: Site) -> Options:
    """`n` -> `n - 1` or `max(n, 1)`."""
    yield from _each(EditKind.BOUNDARY, "_ - 1", "_ + 1", weight=0.7)
    yield Option(EditKind.BOUNDARY, "max(_, 0)", weight=0.2)
    yield Option(EditKind.BOUNDARY, "max(_, 1)", weight=0.15)
    yield Option(EditKind.TYPE, "float(_)", weight=0.15)
    yield Option(EditKind.TERM, "2 * _", weight=0.4)


def _float(site: Site) -> Options:
    """`p` -> `1 - p` or `math.log(p)`."""
    yield Option(EditKind.LOGIC, "1 - _", weight=0.25)
    value = site.values.samples.get(number_of(site.node))
    if isinstance(value, float) and abs(value) >= 1:  # on a smaller one it is just a way to write 0
        yield Option(EditKind.TYPE, "int(_)", weight=0.5)
    yield from _each(EditKind.BOUNDARY, "max(_, 0.0)", "min(_, 1.0)", weight=0.1)
    yield from _each(EditKind.TERM, "math.exp(_)", "math.log(_)", weight=0.4)


def _any_number(site: Site) -> Options:
    """`x` -> `abs(x)`, `min(x, limit)` or `x / len(tokens)`."""
    yield Option(EditKind.LOGIC, "-_", weight=0.2)
    yield Option(EditKind.TERM, "abs(_)", weight=0.4)
    already_used = names_in(site.node)
    for name in site.names(*NUMBERS):
        if name not in already_used and not name.isupper():
            for sign in "+-*/":
                yield Option(EditKind.TERM, f"_ {sign} {name}", weight=0.1)
            yield Option(EditKind.TERM, f"min(_, {name})", weight=0.1)
    if isinstance(site.parent, ast.Assign | ast.Return):
        for name in site.names("list"):
            yield Option(EditKind.TERM, f"_ / len({name})", weight=0.2)


# Lists and tuples


def _one_item(site: Site) -> Options:
    """`pair` -> `pair[0]`."""
    yield from _each(EditKind.SHAPE, "_[0]", "_[1]", "_[-1]", weight=0.5)


def _sequence(site: Site) -> Options:
    """`tokens` -> `tokens[1:]`, `list(tokens)` or `tokens[:limit]`."""
    if isinstance(site.node, ast.Tuple):
        return
    is_list = site.info().type == "list"
    yield Option(EditKind.BOUNDARY, "_[1:]", weight=0.4)
    yield Option(EditKind.BOUNDARY, "_[:-1]", weight=0.3)
    yield Option(EditKind.LOGIC, "_[::-1]", weight=0.1)
    yield Option(EditKind.TYPE, "len(_)", weight=0.3)
    yield Option(EditKind.TYPE, "tuple(_)" if is_list else "list(_)", weight=0.6)
    if is_list:
        yield Option(EditKind.COPY, "list(_)", weight=0.8)
        for name in site.names("int"):
            yield Option(EditKind.TERM, f"_[:{name}]", weight=0.2)
        for name in site.names("list"):
            yield Option(EditKind.TERM, f"_ + {name}", weight=0.15)


def _sequence_by_item(site: Site) -> Options:
    """`steps` -> `torch.stack(steps, 1)`."""
    if isinstance(site.node, ast.Tuple):
        return
    if site.info().item == "tensor":
        yield from _each(EditKind.TYPE, "torch.stack(_, 0)", "torch.stack(_, 1)", weight=0.4)
    elif site.info().item in NUMBERS:
        yield Option(EditKind.TYPE, "torch.tensor(_)", weight=0.4)


# Other values


def _condition(site: Site) -> Options:
    """`ended` -> `not ended` or `ended or done`."""
    yield Option(EditKind.LOGIC, "not _", weight=0.4)
    for name in site.names("bool"):
        yield from _each(EditKind.TERM, f"_ or {name}", f"_ and not {name}", weight=0.4)


def _missing_call(site: Site) -> Options:
    """`x.sum` -> `x.sum()`."""
    if site.node is not getattr(site.parent, "func", None):
        yield Option(EditKind.CALL, "_()", weight=1)


def _dictionary(site: Site) -> Options:
    """`counts` -> `counts.items()`."""
    yield from _each(EditKind.CALL, "_.items()", "_.values()", "_.copy()", weight=0.5)


def _as_a_sequence(site: Site) -> Options:
    """`zip(a, b)` -> `list(zip(a, b))`."""
    yield from _each(EditKind.TYPE, "list(_)", "tuple(_)", "_.tolist()", weight=0.6)


def _argument_in_a_list(site: Site) -> Options:
    """`bleu(sentence)` -> `bleu([sentence])`."""
    if isinstance(site.parent, ast.Call):
        yield Option(EditKind.SHAPE, "[_]", weight=0.6 if site.info().type == "list" else 0.3)


def _loop_over_indices(site: Site) -> Options:
    """`for i in xs` -> `for i in range(len(xs))`, or `for i in n` -> `for i in range(n)`."""
    if site.node is not getattr(site.parent, "iter", None):
        return
    if site.info().type == "list":
        yield from _each(EditKind.CALL, "enumerate(_)", "range(len(_))", weight=0.4)
    else:
        yield Option(EditKind.CALL, "range(_)", weight=1)


# By `ValueInfo.type`.
_GENERATORS: dict[str, list[Callable[[Site], Options]]] = {
    "tensor": [
        _tensor_by_rank,
        _tensor_squeezed,
        _tensor_copied_or_cast,
        _tensor_by_dtype,
        _tensor_with_another,
        _argument_in_a_list,
        _loop_over_indices,
    ],
    "int": [_integer, _any_number, _argument_in_a_list, _loop_over_indices],
    "float": [_float, _any_number],
    "list": [_one_item, _sequence, _sequence_by_item, _argument_in_a_list, _loop_over_indices],
    "tuple": [_one_item, _sequence, _sequence_by_item],
    "bool": [_condition],
    "callable": [_missing_call],
    "dict": [_dictionary],
    "set": [_as_a_sequence],
    "other": [_as_a_sequence],
}
