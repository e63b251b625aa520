"""How near a wrong result is to the right one, so that the search can tell a step forward."""

from collections.abc import Iterator, Sequence

from autograder.cases.case import Observation, Outcome
from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, kind_of, parts_of
from autograder.marking.forms import conformed
from autograder.repair import tuning

CRASHED = 0
MISSHAPEN = 1
WRONG = 2
KNOWN_MISTAKE = 3
RIGHT = 4


def closeness(got: Observation, expected: Observation, known: Sequence[Observation]) -> float:
    """One of the levels above. WRONG is raised by the share of the numbers that are right.

    `known` has what the known mistakes give on this case.
    """
    if got.matches(expected):
        return RIGHT
    if got.outcome == Outcome.BROKE_RULE or expected.outcome == Outcome.RAISED:
        return WRONG
    if got.outcome != Outcome.RETURNED:
        return CRASHED
    value, slips = conformed(got.value, expected.value)
    if slips and not first_difference(value, expected.value):
        return KNOWN_MISTAKE + tuning.ONLY_FORM_WRONG_BONUS
    if any(
        seen.outcome == got.outcome and not first_difference(value, seen.value) for seen in known
    ):
        return KNOWN_MISTAKE
    if is_misshapen(value, expected.value):
        return MISSHAPEN
    agreeing = list(_agreement(value, expected.value))
    score = WRONG + tuning.AGREEMENT_BONUS * sum(agreeing) / max(len(agreeing), 1)
    return score - tuning.WRONG_FORM_PENALTY if slips else score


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
    expected_parts, got_parts = parts_of(expected), parts_of(got)
    for actual, wanted in zip(got_parts, expected_parts, strict=False):
        yield from _agreement(actual, wanted)
    for _missing_or_extra in range(abs(len(expected_parts) - len(got_parts))):
        yield False
