"""Plain data written back as Python that can be pasted."""

import math
import sys
from typing import Any

from autograder.cases.values import Plain, factory_of, kind_of

WIDTH = 88


def as_source(data: Plain, digits: int | None = None, indent: int = 0) -> str:
    """Python source for a value, broken over lines where it is long."""
    kind = kind_of(data)
    if isinstance(data, float):
        if not math.isfinite(data):
            return f'float("{data}")'
        return repr(data if digits is None else float(f"{data:.{digits}g}"))
    if kind in ("None", "number", "str"):
        return repr(data)
    if kind == "other" and "checksum" in data:
        return f"<integer of {data['bits']} bits, checksum {data['checksum'][:8]}>"
    if kind == "other":
        return f"<{data['other']}>"
    if kind == "tensor":
        return _tensor(data, digits, indent)
    if kind == "sample":
        total = sum(count for _, count in data["sample"])
        rows = [(as_source(x, digits, -sys.maxsize), n) for x, n in data["sample"]]
        return ", ".join(f"{count / total:.1%} {text}" for text, count in rows)
    if kind == "dict":
        pairs = [
            f"{as_source(key, digits, -sys.maxsize)}: {as_source(value, digits, indent + 4)}"
            for key, value in data["dict"]
        ]
        return _join("{", pairs, "}", indent)
    items = data if kind == "list" else data["args" if kind == "given" else kind]
    parts = [as_source(item, digits, indent + 4) for item in items]
    if kind == "given":
        return _join(factory_of(data)[1] + "(", parts, ")", indent)
    if kind == "tuple":
        return _join("(", parts, ",)" if len(parts) == 1 else ")", indent)
    if kind == "set":
        return _join("{", parts, "}", indent) if parts else "set()"
    return _join("[", parts, "]", indent)


def imports_for(data: Plain) -> set[str]:
    """The import lines that `as_source(data)` needs."""
    if isinstance(data, list):
        return {line for part in data for line in imports_for(part)}
    if not isinstance(data, dict):
        return set()
    if "tensor" in data:
        return {"import numpy" if "." in data["dtype"] else "import torch"}
    lines = imports_for(list(data.values()))
    if "given" in data:
        module, name = factory_of(data)
        lines.add(f"from {module} import {name}")
    return lines


def _tensor(data: Plain, digits: int | None, indent: int) -> str:
    shape, dtype = data["shape"], data["dtype"]
    if 0 in shape and "." not in dtype:
        return f"torch.empty({tuple(shape)}, dtype=torch.{dtype})"
    nested: list[Any] = data["tensor"]
    for size in reversed(shape):
        nested = [nested[start : start + size] for start in range(0, len(nested), size or 1)]
    if "." in dtype:
        return f"numpy.array({as_source(nested[0] if nested else [], digits, indent)}, {dtype})"
    suffix = "" if dtype in ("float32", "int64", "bool") else f", dtype=torch.{dtype}"
    return f"torch.tensor({as_source(nested[0], digits, indent)}{suffix})"


def _join(opening: str, parts: list[str], closing: str, indent: int) -> str:
    line = opening + ", ".join(parts) + closing
    flat = not any(part[-1:] in ")]}" for part in parts)
    if flat or ("\n" not in line and indent + len(line) <= WIDTH):
        return line
    margin = " " * indent
    body = "".join(f"{margin}    {part},\n" for part in parts)
    return f"{opening}\n{body}{margin}{closing.lstrip(',')}"
