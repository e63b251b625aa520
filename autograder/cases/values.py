"""Values as plain JSON data, the only form in which they are stored or sent.

None, numbers, strings and lists stand for themselves. Anything else is a dict whose first
key says what it is: tuple, set, dict, tensor, given, sample (outcomes with
their counts), or other (a type name alone). An integer too long for JSON is an other, with its
size and a checksum.
"""

import hashlib
import importlib
import math
import numbers
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Plain = Any

MAX_DEPTH = 12
MAX_ITEMS = 200_000
MAX_OUTCOMES = 200
MAX_BITS = 1000
HUGE_INT = "huge int"
_DTYPE = re.compile(r"(numpy\.)?(bool|u?int\d\d?|b?float\d\d)")


# The kit's own factories are stored under these tags, so checks.json names none of our modules.
INSTANCE, REPEATED, GENERATOR = "instance", "repeated", "generator"
_TAGGED = {
    INSTANCE: "autograder.cases.instances.Blueprint",
    REPEATED: "autograder.cases.sampling.Repeated",
    GENERATOR: "autograder.cases.sampling.seeded",
}


def factory_of(data: Plain) -> tuple[str, str]:
    """The module and the name of what builds a `given` value."""
    module, _, name = _TAGGED.get(data["given"], data["given"]).rpartition(".")
    return module, name


class TooLarge(Exception):
    """The value is too long or too deeply nested to record."""


@dataclass(frozen=True)
class Given:
    """An argument that is built from the course's given code each time a case runs."""

    path: str
    args: tuple[Any, ...]


def given(factory: Callable[..., Any], *args: Any) -> Given:
    """An argument, such as a model, that is built as `factory(*args)` each time the case runs.

    Students must be able to import the factory, so keep your own in the given code.

    >>> build(given(torch.nn.Dropout, 0.25))
    Dropout(p=0.25, inplace=False)
    """
    return Given(f"{factory.__module__}.{factory.__qualname__}", args)


def build(value: Any) -> Any:
    """A fresh copy of a case's argument, with each `given(...)` built, to try on the reference.

    >>> build([3, given(torch.nn.Tanh)])
    [3, Tanh()]
    """
    return decode(encode(value))


def encode(value: Any) -> Plain:
    """Copy a value into plain data. No comparison of the value's own is ever called."""
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    room = MAX_ITEMS

    def walk(item: Any, depth: int) -> Plain:
        nonlocal room
        room -= item.numel() if torch and isinstance(item, torch.Tensor) else 1
        if room < 0 or depth > MAX_DEPTH:
            raise TooLarge
        if numpy and isinstance(item, numpy.generic | numpy.ndarray) and item.ndim == 0:
            item = item.item()
        if item is None or type(item) in (bool, float):
            return item
        if isinstance(item, str):
            return str(item)
        if isinstance(item, list):
            return [walk(part, depth + 1) for part in item]
        if isinstance(item, tuple):
            return {"tuple": [walk(part, depth + 1) for part in item]}
        if numpy and isinstance(item, numpy.ndarray) and item.dtype.kind in "biuf":
            flat = walk(item.reshape(-1)[: MAX_ITEMS + 1].tolist(), depth)
            return {"tensor": flat, "shape": list(item.shape), "dtype": f"numpy.{item.dtype}"}
        if torch and isinstance(item, torch.Tensor) and not item.is_complex():
            return {
                "tensor": item.detach().reshape(-1).tolist(),
                "shape": list(item.shape),
                "dtype": str(item.dtype).removeprefix("torch."),
            }
        if isinstance(item, numbers.Integral):
            return int(item) if int(item).bit_length() < MAX_BITS else _huge_int(int(item))
        if isinstance(item, numbers.Real):
            return float(item)
        if isinstance(item, dict):
            return {"dict": [[walk(k, depth + 1), walk(v, depth + 1)] for k, v in item.items()]}
        if isinstance(item, set | frozenset):
            return {"set": sorted((walk(part, depth + 1) for part in item), key=repr)}
        if isinstance(item, Given):
            return {"given": item.path, "args": [walk(part, depth + 1) for part in item.args]}
        return {"other": type(item).__name__}

    return walk(value, 0)


def _huge_int(number: int) -> Plain:
    checksum = hashlib.sha256(hex(number).encode()).hexdigest()[:32]
    return {"other": HUGE_INT, "bits": number.bit_length(), "checksum": checksum}


def without_checksums(data: Plain) -> Plain:
    """As release 1.0.0 stored it: a huge integer by its name alone."""
    if isinstance(data, list):
        return [without_checksums(part) for part in data]
    if not isinstance(data, dict):
        return data
    if "checksum" in data:
        return {"other": HUGE_INT}
    return {key: without_checksums(part) for key, part in data.items()}


def kind_of(data: Plain) -> str:
    if isinstance(data, dict):
        return str(next(iter(data)))
    if isinstance(data, int | float):
        return "number"
    return "None" if data is None else type(data).__name__


def parts_of(data: Plain) -> list[Plain]:
    """The items of a list, tuple or set, a dict's values, or a tensor's slices along axis 0."""
    if (kind := kind_of(data)) == "dict":
        return [part for _, part in data["dict"]]
    if kind == "tensor" and data["shape"]:
        rows, *shape = data["shape"]
        step = math.prod(shape)
        flats = (data["tensor"][row * step : (row + 1) * step] for row in range(rows))
        return [{**data, "tensor": flat, "shape": shape} if shape else flat[0] for flat in flats]
    return data if kind == "list" else data[kind] if kind in ("tuple", "set") else []


def decode(data: Plain) -> Any:
    """Build a fresh value. What an answer sent must have passed `is_result` first."""
    if isinstance(data, list):
        return [decode(part) for part in data]
    if not isinstance(data, dict):
        return data
    kind = kind_of(data)
    if kind == "tensor" and not _DTYPE.fullmatch(data["dtype"]):
        raise TypeError("its dtype is not a usual one")
    if kind == "tensor" and data["dtype"].startswith("numpy."):
        import numpy

        return numpy.array(data["tensor"], data["dtype"][6:]).reshape(data["shape"])
    if kind == "tensor":
        import torch

        flat = torch.tensor(data["tensor"], dtype=getattr(torch, data["dtype"]))
        return flat.reshape(data["shape"]).clone()
    if kind == "given":
        module, name = factory_of(data)
        return getattr(importlib.import_module(module), name)(*decode(data["args"]))
    if kind == "dict":
        return {decode(key): decode(value) for key, value in data["dict"]}
    if kind == "other":
        raise TypeError(
            f"a {data['other']} is no plain value. In a case, wrap its factory in given(...)"
        )
    return tuple(decode(data["tuple"])) if kind == "tuple" else set(decode(data["set"]))


def is_result(data: Plain, depth: int = 0) -> bool:
    """Whether JSON from a worker has the form that `encode` gives to a returned value."""
    if depth > 2 * MAX_DEPTH + 2:
        return False
    if isinstance(data, list):
        return all(is_result(part, depth + 1) for part in data)
    if not isinstance(data, dict):
        return not isinstance(data, int) or data.bit_length() < MAX_BITS
    keys = list(data)
    if keys == ["tensor", "shape", "dtype"]:
        flat, shape, dtype = data.values()
        return (
            isinstance(dtype, str)
            and isinstance(shape, list)
            and len(shape) <= MAX_DEPTH
            and all(type(size) is int and 0 <= size <= MAX_ITEMS for size in shape)
            and isinstance(flat, list)
            and len(flat) == math.prod(shape)
            and all(type(x) is float or (isinstance(x, int) and x.bit_length() < 65) for x in flat)
        )
    if keys == ["sample"]:
        rows = data["sample"]
        return (
            depth == 0
            and isinstance(rows, list)
            and 0 < len(rows) <= MAX_OUTCOMES + 1
            and all(isinstance(row, list) and len(row) == 2 for row in rows)
            and all(type(n) is int and 0 < n < 10**9 and is_result(x, 1) for x, n in rows)
        )
    if keys == ["other", "bits", "checksum"]:
        name, bits, checksum = data.values()
        return name == HUGE_INT and type(bits) is int and 0 < bits < 2**64 and type(checksum) is str
    if keys == ["other"]:
        return isinstance(data["other"], str)
    if keys not in (["tuple"], ["set"], ["dict"]) or not isinstance(data[keys[0]], list):
        return False
    parts = data[keys[0]]
    if keys == ["dict"] and not all(isinstance(pair, list) and len(pair) == 2 for pair in parts):
        return False
    return is_result(parts, depth + 1)


def rounded(data: Plain, digits: int = 7) -> Plain:
    """Shorten the floats in tensors to what float32 can tell apart."""
    if isinstance(data, list):
        return [rounded(part, digits) for part in data]
    if not isinstance(data, dict):
        return data
    if "tensor" in data:
        flat = [float(f"{x:.{digits}g}") if isinstance(x, float) else x for x in data["tensor"]]
        return {**data, "tensor": flat}
    return {key: rounded(part, digits) for key, part in data.items()}


def opaque_in(data: Plain) -> str:
    """The type of the first part that `encode` could only name, and that nothing can compare."""
    if kind_of(data) == "other":
        return "" if data["other"] == HUGE_INT else str(data["other"])
    if isinstance(data, dict) and "tensor" not in data:
        data = list(data.values())
    return next(filter(None, map(opaque_in, data)), "") if isinstance(data, list) else ""
