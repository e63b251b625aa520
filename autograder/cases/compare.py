"""The first difference between two values: type, then shape, then dtype, then value."""

import math
from typing import Any

from autograder.cases.source import as_source
from autograder.cases.values import Plain, kind_of, without_checksums

RELATIVE_TOLERANCE = 1e-4
TENSOR_TOLERANCE = 1e-4
# Tighter, so that a tiny score is told from a score of 0.
NUMBER_TOLERANCE = 1e-5
# The most chance that two samples from one distribution are called different.
FALSE_ALARM = 1e-9


def first_difference(
    got: Plain, expected: Plain, where: str = "result", tolerance: float = 0
) -> str | None:
    """A sentence about the first place where `got` is wrong, or None if it is right."""
    if got == expected:
        return None
    if kind_of(expected) == "number" and kind_of(got) == "tensor" and not got["shape"]:
        got = got["tensor"][0]
    kind = _family(expected)
    if _family(got) != kind:
        return f"{where} has the wrong type: expected {_name(expected)}, got {_name(got)}"
    if kind == "tensor":
        return _tensors(got, expected, where, tolerance)
    if kind == "sequence":
        return _sequences(_items(got), _items(expected), where, tolerance)
    if kind == "dict":
        return _dicts(got["dict"], expected["dict"], where, tolerance)
    if kind == "sample":
        return _samples(got["sample"], expected["sample"], tolerance)
    if kind == "number" and _close(got, expected, NUMBER_TOLERANCE, tolerance):
        return None
    # A stored huge integer may lack its checksum, and then any huge integer has to do.
    if kind in ("other", "set") and without_checksums(got) == expected:
        return None
    return f"{where}: expected {_short(expected)}, got {_short(got)}"


def _close(got: float, expected: float, usual: float, own: float) -> bool:
    if isinstance(expected, int) or not math.isfinite(expected):
        return got == expected or (got != got and expected != expected)
    return abs(got - expected) <= (own or usual) + (own or RELATIVE_TOLERANCE) * abs(expected)


def _tensors(got: Plain, expected: Plain, where: str, tolerance: float) -> str | None:
    shape = tuple(expected["shape"])
    if tuple(got["shape"]) != shape:
        return f"{where} has the wrong shape: expected {shape}, got {tuple(got['shape'])}"
    if got["dtype"] != expected["dtype"]:
        return f"{where} has the wrong dtype: expected {expected['dtype']}, got {got['dtype']}"
    for offset, (actual, wanted) in enumerate(zip(got["tensor"], expected["tensor"], strict=True)):
        if actual != wanted and not _close(actual, wanted, TENSOR_TOLERANCE, tolerance):
            index = [offset // math.prod(shape[i + 1 :]) % size for i, size in enumerate(shape)]
            return f"{where}{index or ''}: expected {_short(wanted)}, got {_short(actual)}"
    return None


def _sequences(got: list[Plain], expected: list[Plain], where: str, tolerance: float) -> str | None:
    if len(got) != len(expected):
        return f"{where} has the wrong length: expected {len(expected)}, got {len(got)}"
    for index, (actual, wanted) in enumerate(zip(got, expected, strict=True)):
        if difference := first_difference(actual, wanted, f"{where}[{index}]", tolerance):
            return difference
    return None


def _dicts(got: list[Plain], expected: list[Plain], where: str, tolerance: float) -> str | None:
    for key, wanted in expected:
        found = [value for other, value in got if first_difference(other, key) is None]
        if not found:
            return f"{where} lacks the key {_short(key)}"
        # A probe names what it saw with the keys of its outermost dict.
        label = key if where == "result" and isinstance(key, str) else f"{where}[{_short(key)}]"
        if difference := first_difference(found[0], wanted, label, tolerance):
            return difference
    if len(got) != len(expected):
        return f"{where} has the wrong number of keys: expected {len(expected)}, got {len(got)}"
    return None


def pooled(got: list[Plain], expected: list[Plain], tolerance: float = 0) -> list[list[Any]]:
    """Each outcome of two samples, with its count in the first and in the second."""
    rows = {repr(outcome): [outcome, 0, count] for outcome, count in expected}
    theirs = list(rows.values())
    for outcome, count in got:
        close = (r for r in theirs if not first_difference(outcome, r[0], tolerance=tolerance))
        row = rows.get(repr(outcome)) or next(close, None)
        (row or rows.setdefault(repr(outcome), [outcome, 0, 0]))[1] += count
    return list(rows.values())


def _samples(got: list[Plain], expected: list[Plain], tolerance: float) -> str | None:
    """A permutation test on each outcome, by Hoeffding's bound on the hypergeometric tail."""
    rows = pooled(got, expected, tolerance)
    n, m = (sum(row[side] for row in rows) for side in (1, 2))

    def surprise(row: list[Any]) -> float:
        counts = zip(row[1:], (n, m), strict=True)
        return sum(
            k * math.log(k * (n + m) / (size * (row[1] + row[2]))) for k, size in counts if k
        )

    outcome, ours, theirs = worst = max(rows, key=surprise)
    if surprise(worst) <= math.log(2 * len(rows) / FALSE_ALARM):
        return None
    shares = f"{ours / n:.1%} of {n} draws, and should be about {theirs / m:.1%}"
    return f"The result is {_short(outcome)} in {shares}"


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
