"""Hidden checks. An exercise's author imports everything from here."""

from autograder.checks.cases import Instance, repeated, sample
from autograder.checks.hidden import Cases, Draw, assert_same, for_cases, hidden_check
from autograder.checks.mistakes import Mistake
from autograder.core.cases import Case, Trial, call
from autograder.core.errors import RuleBroken
from autograder.core.values import build, given

__all__ = [
    "Case",
    "Cases",
    "Draw",
    "Instance",
    "Mistake",
    "RuleBroken",
    "Trial",
    "assert_same",
    "build",
    "call",
    "for_cases",
    "given",
    "hidden_check",
    "repeated",
    "sample",
]
