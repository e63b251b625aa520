"""Hidden checks. An exercise's author imports everything from here."""

from autograder.cases.case import Case, call
from autograder.cases.values import build, given
from autograder.checks.cases import Instance, repeated, sample
from autograder.checks.hidden import Cases, Draw, for_cases, hidden_check
from autograder.checks.mistakes import Mistake
from autograder.errors import RuleBroken

__all__ = [
    "Case",
    "Cases",
    "Draw",
    "Instance",
    "Mistake",
    "RuleBroken",
    "build",
    "call",
    "for_cases",
    "given",
    "hidden_check",
    "repeated",
    "sample",
]
