"""How near a wrong result is to the right one, so that the search can tell a step forward."""

from collections.abc import Iterator, Sequence

from autograder.cases.case import Observation, Outcome
from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, kind_of, parts_of
from autograder.marking.forms import conformed

CRASHED, MISSHAPEN, WRONG, KNOWN, RIGHT = 0, 1, 2, 3, 4


def closeness(got: Observation, expected: Observation, known: Sequence[Observation]) -> float:
    """One of the levels above. WRONG is raised by the share of the numbers that are right."""
    if got.matches(expected):
        return RIGHT
    if got.outcome == Outcome.BROKE_RULE or expected.outcome == Outcome.RAISED:
        return WRONG
    if got.outcome != Outcome.RETURNED:
        return CRASHED
    value, slips = conformed(got.value, expected.value)
    if slips and not first_difference(value, expected.value):
        return KNOWN + 0.5
    if any(
        seen.outcome == got.outcome and not first_difference(value, seen.value) for seen in known
    ):
        return KNOWN
    if is_misshapen(value, expected.value):
        return MISSHAPEN
    agreeing = list(_agreement(value, expected.value))
    return WRONG + 0.9 * sum(agreeing) / max(len(agreeing), 1) - 0.3 * bool(slips)


def is_misshapen(got: Plain, expected: Plain) -> bool:
    """Lists may differ in length: that is usually a wrong value, and no wrong shape."""
    if (kind := kind_of(expected)) == "tensor":
        return kind_of(got) != kind or got["shape"] != expected["shape"]
    if kind in ("list", "tuple", "dict"):
        if kind_of(got) not in (("dict",) if kind == "dict" else ("list", "tuple")):
            return True
        return any(map(is_misshapen, parts_of(got), parts_of(expected)))
    return kind_of(got) != kind and not (kind_of(got) == "tensor" and not got["shape"])


def _agreement(got: Plain, expected: Plain) -> Iterator[bool]:
    if not parts_of(expected):
        yield not first_difference(got, expected)
        return
    ours, theirs = parts_of(expected), parts_of(got)
    for actual, wanted in zip(theirs, ours, strict=False):
        yield from _agreement(actual, wanted)
    yield from [False] * abs(len(ours) - len(theirs))
