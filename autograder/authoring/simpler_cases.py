"""Versions of a case in which some step of the work may have nothing to do."""

from collections.abc import Iterator
from dataclasses import replace

from autograder.authoring.shapes import Signatures, is_instance, label, resized, sizes_in
from autograder.cases.case import Case
from autograder.cases.values import Plain, kind_of


def simpler_cases(case: Case, signatures: Signatures) -> Iterator[tuple[str, Case]]:
    """Each with the words for what is special about it."""
    for index, name in enumerate(case.parameters(signatures)):
        for words, value in _simpler(case.args[index], name):
            yield words, replace(case, args=[*case.args[:index], value, *case.args[index + 1 :]])
    sizes = sizes_in(case, signatures, [])
    for number in sorted({min(values) for values in sizes.values()} - {0, 1}):
        if alike := [size for size, values in sizes.items() if values == {number}]:
            words = " and ".join(label(size, [sizes]) for size in alike)
            verb = "are" if alike[1:] else "is"
            yield f"{words} {verb} 1", resized(case, signatures, [], alike, 1)


def _simpler(data: Plain, name: str) -> Iterator[tuple[str, Plain]]:
    if kind_of(data) == "tensor" and "float" in data["dtype"]:
        for words, number in (("zeros", 0.0), ("ones", 1.0)):
            yield f"`{name}` is all {words}", data | {"tensor": [number] * len(data["tensor"])}
    elif kind_of(data) == "tensor" and data["dtype"] == "bool":
        yield f"`{name}` is all True", data | {"tensor": [True] * len(data["tensor"])}
    elif kind_of(data) == "number":
        yield from ((f"`{name}` is {n}", n) for n in map(type(data), (0, 1)))
    elif is_instance(data):
        args, weights, *mode = data["args"]
        for key, weight in weights["dict"]:
            zeros = weight | {"tensor": [0.0] * len(weight["tensor"])}
            changed = {"dict": [[k, zeros if k == key else w] for k, w in weights["dict"]]}
            yield f"the weight `{key}` is all zeros", data | {"args": [args, changed, *mode]}
