"""An example's arguments, without the hundreds of decimals in a model's weights."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

from autograder.cases.case import Case
from autograder.cases.public import PublicChecks
from autograder.cases.source import as_source
from autograder.cases.values import INSTANCE, Plain, decode, factory_of, kind_of
from autograder.errors import KitError

# More than anyone reads, or traces by hand.
MAX_DECIMALS = 40


def in_brief(value: Plain, case: Case) -> str:
    """For reading. It is Python unless it is a model, or long."""
    kind = kind_of(value)
    if kind == "given" and value["given"] == INSTANCE:
        arguments = ", ".join(in_brief(part, case) for part in value["args"][0])
        weights = ", with weights that the check sets" if value["args"][1]["dict"] else ""
        return f"{case.function.partition('.')[0]}({arguments}){weights}"
    if not is_long(value):
        return as_source(value, indent=-sys.maxsize)
    if kind == "tensor":
        return f"<{value['dtype']} tensor of shape {tuple(value['shape'])}>"
    if kind == "given":
        return f"{factory_of(value)[1]}({', '.join(in_brief(x, case) for x in value['args'])})"
    if kind == "tuple":
        return f"({', '.join(in_brief(part, case) for part in value['tuple'])})"
    return f"<{kind} that holds {_decimals(value)} numbers>"


def is_long(value: Plain) -> bool:
    return _decimals(value) > MAX_DECIMALS


def stored_as(checks: PublicChecks, value: Plain) -> str:
    """The label under which `stored` finds a long argument, or "" if it is to be written out."""
    if is_long(value) and any(value in case.args for case in checks.cases):
        return _label(value)
    return ""


def stored(folder: Path, label: str) -> Any:
    """An argument of one of an exercise's public cases. Pasted examples call this."""
    for case in PublicChecks.read(folder).cases:
        for value in case.args:
            if _label(value) == label:
                return decode(value)
    raise KitError(f"This example is from other checks of {folder.name}. Run the check again.")


def _label(value: Plain) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def _decimals(value: Plain) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(_decimals, value)) if isinstance(value, list) else int(isinstance(value, float))
