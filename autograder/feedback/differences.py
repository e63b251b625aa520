"""What differs between two results, in the problem's own words."""

import ast
import re
from dataclasses import dataclass

from autograder.answers.syntax import functions_in, parse
from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, kind_of, parts_of

_SEQUENCES = ("list", "tuple")
_MAX_TO_MATCH = 60


@dataclass(frozen=True)
class Difference:
    """`expected` and `got` are the part that the sentence is about."""

    sentence: str
    expected: Plain
    got: Plain


def part_names(stub: str, function: str) -> list[str]:
    """From a line of the docstring such as `returns: (h, c)`."""
    docstring = ast.get_docstring(functions_in(parse(stub))[function]) or ""
    found = re.search(r"(?mi)^\s*returns: *\((\w+(?:, \w+)+)\)", docstring)
    return found[1].split(", ") if found else []


def difference(got: Plain, expected: Plain, names: list[str], label: str = "result") -> Difference:
    kinds = kind_of(got), kind_of(expected)
    if kinds == ("dict", "dict") and label == "result":  # what a probe recorded by name
        for (name, wanted), (other, actual) in zip(expected["dict"], got["dict"], strict=False):
            if isinstance(name, str) and name == other and first_difference(actual, wanted):
                return difference(actual, wanted, names if name == "result" else [], name)
    theirs, ours = parts_of(got), parts_of(expected)
    tensors = kinds == ("tensor", "tensor") and _layout(got) == _layout(expected)
    if (tensors or {*kinds} <= {*_SEQUENCES}) and len(theirs) == len(ours):
        wrong = [i for i, part in enumerate(ours) if first_difference(theirs[i], part)]
        if wrong and not tensors and len(names) == len(ours):
            return difference(theirs[wrong[0]], ours[wrong[0]], [], names[wrong[0]])
        if wrong and _same_items([theirs[i] for i in wrong], [ours[i] for i in wrong]):
            return Difference(f"{label}: the items are right, but the order is not", expected, got)
        if wrong and kind_of(ours[0]) in ("tensor", "list") and kinds[1] != "tuple":
            row = f"{label}, {'position' if ', row ' in label else 'row'} {wrong[0]}"
            return difference(theirs[wrong[0]], ours[wrong[0]], [], row)
        if wrong and ", " in label and kind_of(ours[0]) == "number":
            return Difference(f"{label} is wrong, first at index {wrong[0]}", expected, got)
    return Difference(first_difference(got, expected, label) or "", expected, got)


def _layout(tensor: Plain) -> tuple[list[int], str]:
    return tensor["shape"], tensor["dtype"]


def _same_items(theirs: list[Plain], ours: list[Plain]) -> bool:
    for item in theirs[:_MAX_TO_MATCH]:
        if (at := next((i for i, x in enumerate(ours) if not first_difference(item, x)), -1)) < 0:
            return False
        del ours[at]
    return not ours
