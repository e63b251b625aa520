"""Slips of form: the right content in another shape, type or order."""

import math
from collections.abc import Iterator

from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, kind_of, parts_of

AXIS, DTYPE, CONTAINER = "axis_of_size_one", "wrong_dtype", "wrong_container"
SWAPPED, LEADING, TRANSPOSED, PERCENT = "swapped_pair", "leading_token", "swapped_axes", "times_100"
SLIPS = {
    AXIS: "Your result has an axis of size 1 too many, or too few. Check its shape.",
    DTYPE: "Your result has another dtype than the one that the problem asks for.",
    CONTAINER: "Your result comes in another type than the problem asks for, as when a tensor "
    "stands for a list, or a number for a tensor.",
    SWAPPED: "The two parts of a pair in your result are the other way round.",
    LEADING: "Each sequence in your result starts with a token, such as BOS, that is not wanted.",
    TRANSPOSED: "The first two axes of your result are the other way round.",
    PERCENT: "Your result is 100 times too large, as a percentage would be.",
}
# The others can be read off the right result. These have to be tried.
GUESSES = (SWAPPED, LEADING, TRANSPOSED, PERCENT)
_SEQUENCES = ("list", "tuple")


def conformed(got: Plain, expected: Plain) -> tuple[Plain, set[str]]:
    """`got` in the form of `expected`, and the slips undone. A guess counts only if it is right."""
    plain = conformed_by("", got, expected)
    if first_difference(plain[0], expected):
        for guess in GUESSES:
            value, slips = conformed_by(guess, got, expected)
            if guess in slips and not first_difference(value, expected):
                return value, slips
    return plain


def conformed_by(guess: str, got: Plain, expected: Plain) -> tuple[Plain, set[str]]:
    slips: set[str] = set()
    return _conform(got, expected, guess, slips), slips


def _conform(got: Plain, expected: Plain, guess: str, slips: set[str]) -> Plain:
    kind, wanted = kind_of(got), kind_of(expected)
    if wanted == "tensor":
        return _as_tensor(got, expected, guess, slips)
    if wanted in _SEQUENCES and (kind in _SEQUENCES or (kind == "tensor" and got["shape"])):
        slips.update([CONTAINER] * (kind == "tensor"))
        return _as_sequence(parts_of(got), expected, guess, slips)
    if wanted == kind == "dict":
        others = {repr(key): part for key, part in expected["dict"]}
        pairs = [[k, _conform(v, others.get(repr(k)), guess, slips)] for k, v in got["dict"]]
        return {"dict": pairs}
    if wanted == "number" and kind == "tensor" and len(got["tensor"]) == 1:
        slips.update([CONTAINER] * bool(got["shape"]))
        got = got["tensor"][0]
    if guess == PERCENT and isinstance(expected, float) and kind_of(got) == "number" and got:
        slips.add(PERCENT)
        return got / 100
    return got


def _as_sequence(items: list[Plain], expected: Plain, guess: str, slips: set[str]) -> Plain:
    models = parts_of(expected)
    tokens = kind_of(expected) == "list" and all(type(model) is int for model in models)
    if tokens and models and len(items) == 1 and parts_of(items[0]):
        slips.add(AXIS)
        items = parts_of(items[0])
    if guess == SWAPPED and kind_of(expected) == "tuple" and len(items) == len(models) == 2:
        slips.add(SWAPPED)
        items, guess = items[::-1], ""
    if guess == LEADING and tokens and items:
        slips.add(LEADING)
        items = items[1:]
    models = [*models, *models[-1:] * len(items)] or [None] * len(items)
    return [_conform(a, b, guess, slips) for a, b in zip(items, models, strict=False)]


def _as_tensor(got: Plain, expected: Plain, guess: str, slips: set[str]) -> Plain:
    if kind_of(got) == "tensor":
        flat, shape = got["tensor"], got["shape"]
        if got["dtype"] != expected["dtype"]:
            slips.add(CONTAINER if "." in got["dtype"] else DTYPE)
    else:
        flat, shape, inner = list(leaves(got)), [], got
        while kind_of(inner) in (*_SEQUENCES, "tensor") and (parts := parts_of(inner)):
            shape, inner = [*shape, len(parts)], parts[0]
        if len(flat) != math.prod(shape) or any(kind_of(x) != "number" for x in flat):
            return got
        slips.add(CONTAINER)
    if guess == TRANSPOSED and len(shape) > 1:
        slips.add(TRANSPOSED)
        rows, columns, step = shape[0], shape[1], math.prod(shape[2:])
        starts = [(row * columns + c) * step for c in range(columns) for row in range(rows)]
        flat = [x for start in starts for x in flat[start : start + step]]
        shape = [columns, rows, *shape[2:]]
    if shape != expected["shape"] and _squeezed(shape) == _squeezed(expected["shape"]):
        slips.add(AXIS)
        shape = expected["shape"]
    return {"tensor": flat, "shape": shape, "dtype": expected["dtype"]}


def _squeezed(shape: list[int]) -> list[int]:
    return [size for size in shape if size != 1]


def leaves(value: Plain) -> Iterator[Plain]:
    if kind_of(value) == "tensor":
        yield from value["tensor"]
    elif kind_of(value) in (*_SEQUENCES, "set", "dict"):
        for part in parts_of(value):
            yield from leaves(part)
    else:
        yield value
