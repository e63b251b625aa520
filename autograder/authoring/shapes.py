"""The sizes in a case's arguments, and the same case at other sizes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from autograder.cases.case import Case
from autograder.cases.values import INSTANCE, Plain, decode, encode, kind_of

Signatures = dict[str, list[str]]


class Size(NamedTuple):
    """`axis` counts from the end, since a batch may have more axes in some cases than in others."""

    kind: str
    place: str
    axis: int = 0


def label(size: Size, rows: Sequence[Collection[Size]]) -> str:
    """`rows` has the sizes of each case. An axis is counted from 0 if their ranks agree."""
    if size.kind != "tensor":
        return f"len({size.place})" if size.kind == "list" else f"the constructor's {size.place}"
    ranks = {rank(size, row) for row in rows} - {0}
    return f"{size.place}.shape[{size.axis + (min(ranks) if len(ranks) == 1 else 0)}]"


def rank(size: Size, row: Collection[Size]) -> int:
    """Of the tensor that it belongs to, or 0 if that case lacks it."""
    return sum(other[:2] == size[:2] for other in row)


def sizes_in(case: Case, signatures: Signatures, constructor: list[str]) -> dict[Size, set[int]]:
    """The items of a list share one place, which can so have several values."""
    found: dict[Size, set[int]] = {}
    for name, argument in zip(case.parameters(signatures), case.args, strict=False):
        for size, value in _sizes(argument, name, constructor):
            found.setdefault(size, set()).add(value)
    return found


def _sizes(data: Plain, place: str, constructor: list[str]) -> Iterator[tuple[Size, int]]:
    if (kind := kind_of(data)) == "tensor":
        shape = data["shape"]
        yield from ((Size(kind, place, axis), shape[axis]) for axis in range(-len(shape), 0))
    elif kind == "list":
        yield Size(kind, place), len(data)
        for item in data:
            yield from _sizes(item, f"{place}[i]", constructor)
    elif kind == "tuple":
        for index, item in enumerate(data[kind]):
            yield from _sizes(item, f"{place}[{index}]", constructor)
    elif is_instance(data):
        named = zip(constructor, data["args"][0], strict=False)
        yield from ((Size(INSTANCE, name), value) for name, value in named if type(value) is int)


def resized(
    case: Case, signatures: Signatures, constructor: list[str], sizes: Collection[Size], to: int
) -> Case:
    """Cut short, or filled with copies of the last item. A resized instance loses its weights."""

    def kept(count: int) -> list[int]:
        return [min(index, count - 1) for index in range(to if count else 0)]

    def walk(data: Plain, place: str) -> Plain:
        if (kind := kind_of(data)) == "tensor":
            value = decode(data)
            for axis in (size.axis for size in sizes if size[:2] == (kind, place)):
                value = value.swapaxes(0, axis)[kept(value.shape[axis])].swapaxes(0, axis)
            return encode(value)
        if kind == "list":
            items = [walk(item, f"{place}[i]") for item in data]
            return [items[i] for i in kept(len(items))] if Size(kind, place) in sizes else items
        if kind == "tuple":
            return {kind: [walk(item, f"{place}[{i}]") for i, item in enumerate(data[kind])]}
        if is_instance(data) and any(size.kind == INSTANCE for size in sizes):
            args, _, *mode = data["args"]
            places = {constructor.index(size.place) for size in sizes if size.kind == INSTANCE}
            args = [to if index in places else value for index, value in enumerate(args)]
            return data | {"args": [args, encode({}), *mode]}
        return data

    named = zip(case.args, case.parameters(signatures), strict=False)
    args = [walk(argument, name) for argument, name in named]
    return replace(case, args=[*args, *case.args[len(args) :]])


def is_instance(data: Plain) -> bool:
    return kind_of(data) == "given" and data["given"] == INSTANCE
