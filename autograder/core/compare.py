"""The first difference between two values: type, then shape, then dtype, then value."""

import math

from autograder.core.source import as_source
from autograder.core.values import Plain, kind_of

RELATIVE_TOLERANCE = 1e-4
TENSOR_TOLERANCE = 1e-4
# Tighter, so that a tiny score is told from a score of 0.
NUMBER_TOLERANCE = 1e-5


def first_difference(got: Plain, expected: Plain, where: str = "result") -> str | None:
    """A sentence about the first place where `got` is wrong, or None if it is right."""
    if got == expected:
        return None
    if kind_of(expected) == "number" and kind_of(got) == "tensor" and not got["shape"]:
        got = got["tensor"][0]
    kind = _family(expected)
    if _family(got) != kind:
        return f"{where} has the wrong type: expected {_name(expected)}, got {_name(got)}"
    if kind == "tensor":
        return _tensors(got, expected, where)
    if kind == "sequence":
        return _sequences(_items(got), _items(expected), where)
    if kind == "dict":
        return _dicts(got["dict"], expected["dict"], where)
    if kind == "number" and _close(got, expected, NUMBER_TOLERANCE):
        return None
    return f"{where}: expected {_short(expected)}, got {_short(got)}"


def _close(got: float, expected: float, tolerance: float) -> bool:
    if isinstance(expected, int) or not math.isfinite(expected):
        return got == expected or (got != got and expected != expected)
    return abs(got - expected) <= tolerance + RELATIVE_TOLERANCE * abs(expected)


def _tensors(got: Plain, expected: Plain, where: str) -> str | None:
    shape = tuple(expected["shape"])
    if tuple(got["shape"]) != shape:
        return f"{where} has the wrong shape: expected {shape}, got {tuple(got['shape'])}"
    if got["dtype"] != expected["dtype"]:
        return f"{where} has the wrong dtype: expected {expected['dtype']}, got {got['dtype']}"
    for offset, (actual, wanted) in enumerate(zip(got["tensor"], expected["tensor"], strict=True)):
        if actual != wanted and not _close(actual, wanted, TENSOR_TOLERANCE):
            index = [offset // math.prod(shape[i + 1 :]) % size for i, size in enumerate(shape)]
            return f"{where}{index or ''}: expected {_short(wanted)}, got {_short(actual)}"
    return None


def _sequences(got: list[Plain], expected: list[Plain], where: str) -> str | None:
    if len(got) != len(expected):
        return f"{where} has the wrong length: expected {len(expected)}, got {len(got)}"
    for index, (actual, wanted) in enumerate(zip(got, expected, strict=True)):
        if difference := first_difference(actual, wanted, f"{where}[{index}]"):
            return difference
    return None


def _dicts(got: list[Plain], expected: list[Plain], where: str) -> str | None:
    for key, wanted in expected:
        found = [value for other, value in got if first_difference(other, key) is None]
        if not found:
            return f"{where} lacks the key {_short(key)}"
        # A probe names what it saw with the keys of its outermost dict.
        label = key if where == "result" and isinstance(key, str) else f"{where}[{_short(key)}]"
        if difference := first_difference(found[0], wanted, label):
            return difference
    if len(got) != len(expected):
        return f"{where} has the wrong number of keys: expected {len(expected)}, got {len(got)}"
    return None


def _family(data: Plain) -> str:
    kind = kind_of(data)
    return "sequence" if kind in ("list", "tuple") else kind


def _items(data: Plain) -> list[Plain]:
    return data if isinstance(data, list) else list(data["tuple"])


def _name(data: Plain) -> str:
    kind = kind_of(data)
    if kind == "tensor":
        return (
            f"a {'NumPy array' if '.' in data['dtype'] else 'tensor'} of shape {(*data['shape'],)}"
        )
    return "None" if data is None else f"a {data['other'][:60] if kind == 'other' else kind}"


def _short(data: Plain) -> str:
    return as_source(data, digits=6)[:200]
