"""A case is one call; an observation is what came of it."""

import inspect
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from autograder.cases.author_code import assertion_error, compiled
from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, encode, kind_of, rounded
from autograder.errors import KitError

LEAST_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Case:
    """One call to an answer, as plain data. Make one with `call`, and use this name in types.

    >>> def doubling(draw: Draw) -> Case:
    ...     return call("double", draw.size(3, 99))
    >>> doubling(draw).args
    [3]
    """

    function: str
    args: list[Plain]
    watch: str = ""
    rule: str = ""
    # For a method: the source of a function that takes the instance and makes the calls.
    driver: str = ""
    # For a function that draws samples: how many, and the edges that its numbers are sorted by.
    draws: int = 0
    bins: list[float] = field(default_factory=list)
    tolerance: float = 0
    # The source of the author's own test, which judges the result in place of a comparison.
    assertion: str = ""

    def as_data(self) -> dict[str, Plain]:
        always = ("function", "args", "watch", "rule")
        kept = {key: part for key, part in vars(self).items() if part or key in always}
        return {"criterion" if key == "rule" else key: part for key, part in kept.items()}

    @classmethod
    def from_data(cls, data: dict[str, Plain]) -> "Case":
        return cls(**{"rule" if key == "criterion" else key: part for key, part in data.items()})

    def parameters(self, signatures: dict[str, list[str]]) -> list[str]:
        """A name for each argument."""
        names = signatures[self.function]
        if self.driver:
            names = list(inspect.signature(compiled(self.driver)).parameters)
        return (["model", *names[1:]] if "." in self.function else names)[: len(self.args)]


def call(function: str, *args: Any, watch: str = "", tolerance: float = 0) -> Case:
    """A case: the answer's `function` must do as the reference's does with these arguments.

    `watch` is "arguments", "gradients", or a word that the exercise's probe knows. With a
    `tolerance`, floats must agree within it, plus that share of their size.

    >>> case = call("double", [1, 2], watch="arguments")
    >>> case.function, case.args
    ('double', [[1, 2]])
    """
    if tolerance and not tolerance >= LEAST_TOLERANCE:
        raise KitError(f"a tolerance must be {LEAST_TOLERANCE} or more: cases keep seven digits")
    plain = rounded([encode(argument) for argument in args])
    return Case(function, plain, watch, tolerance=tolerance)


class Outcome(StrEnum):
    RETURNED = "returned"
    RAISED = "raised"
    BROKE_RULE = "broke_rule"
    NOT_STARTED = "not_started"
    STOPPED = "stopped"
    SKIPPED = "skipped"


STOPS = {
    "time": "ran out of time; look for a loop that never ends",
    "idle": "waited too long without computing; look for a sleep or a blocking read",
    "memory": "ran out of memory; look for a list or tensor that grows without end",
    "disk": "wrote too much to files; look for a loop that saves something each time round",
    "input": "asked for keyboard input; take out the call to input()",
    "exit": "ended the program; take out the call to exit()",
    "crash": "ended or crashed the Python process",
    "size": "returned a value that is far too large",
    "missing": "is not defined in the file; keep the name that the stub gave it",
}


@dataclass(frozen=True)
class Observation:
    """`value` is the result, a built-in exception's name, the rule broken, or a key of STOPS."""

    outcome: str
    value: Plain = None
    traceback: str = ""
    printed: str = ""
    stages: dict[str, Plain] = field(default_factory=dict)
    # The answer's own lines in the traceback, innermost last.
    lines: list[int] = field(default_factory=list)
    by_chance: bool = False
    # From the self-check: what the call did that would not work in grading.
    warnings: list[str] = field(default_factory=list)
    # In an expected observation: the case's own tolerance, or its test's source and arguments.
    tolerance: float = 0
    assertion: list[Plain] = field(default_factory=list)

    def matches(self, expected: "Observation") -> bool:
        return self.outcome == expected.outcome and not self.difference(expected)

    def difference(self, expected: "Observation") -> str | None:
        """What is wrong with the value, given that the outcome is right."""
        if expected.assertion and self.outcome == Outcome.RETURNED:
            return assertion_error(self.value, *expected.assertion)
        return first_difference(self.value, expected.value, tolerance=expected.tolerance)

    def as_data(self) -> dict[str, Plain]:
        return {key: part for key, part in vars(self).items() if part or key == "value"}

    @property
    def fatal(self) -> bool:
        return self.outcome == Outcome.STOPPED and self.value in FATAL

    def describe(self) -> str:
        """Finish the sentence "Your function ...", with nothing of the case in it."""
        if self.outcome == Outcome.STOPPED:
            return STOPS[self.value]
        if self.outcome == Outcome.RAISED:
            return f"raised {self.value}"
        if self.outcome == Outcome.NOT_STARTED:
            return "is not written yet"
        if self.outcome == Outcome.BROKE_RULE:
            return "broke a rule"
        return "returned a wrong result"


# After one of these, the rest of the rule's cases are skipped.
FATAL = ("time", "idle", "crash", "memory", "disk")
SKIPPED = Observation(Outcome.SKIPPED)


def stopped(reason: str) -> Observation:
    return Observation(Outcome.STOPPED, reason)


@dataclass(frozen=True)
class Trial:
    """One case, with what the reference and an answer made of it."""

    case: Case
    expected: Observation
    got: Observation

    @cached_property
    def passed(self) -> bool:
        return self.got.matches(self.expected)

    @property
    def failed(self) -> bool:
        """A case that was skipped, after a hang on an earlier one, neither passed nor failed."""
        return self.got.outcome != Outcome.SKIPPED and not self.passed


def only_gradient_is_wrong(trial: Trial) -> bool:
    """A case that watches gradients records the result first."""
    got, expected = trial.got.value, trial.expected.value
    both = trial.case.watch == "gradients" and kind_of(got) == kind_of(expected) == "dict"
    return both and not first_difference(got["dict"][:1], expected["dict"][:1])


@dataclass(frozen=True)
class Symptom:
    """What one form of a known mistake does on the cases that it gets wrong, by index."""

    mistake: str
    wrong: dict[int, Observation]

    def as_data(self) -> dict[str, Plain]:
        wrong = {str(index): seen.as_data() for index, seen in self.wrong.items()}
        return {"mistake": self.mistake, "wrong": wrong}

    @classmethod
    def from_data(cls, data: dict[str, Plain]) -> "Symptom":
        return cls(data["mistake"], {int(i): Observation(**o) for i, o in data["wrong"].items()})
