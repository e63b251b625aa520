"""The one record of how an answer did. Points are applied later, from course.toml."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    PASSED = "passed"
    PARTIAL = "partial"
    FAILED = "failed"
    NOT_STARTED = "not_started"
    MISSING = "missing"
    REFUSED = "refused"
    BROKEN = "broken"
    GRADER_ERROR = "grader_error"


@dataclass(frozen=True)
class Example:
    """A failure on a case that the student may see."""

    call: str
    inputs: str
    problem: str
    snippet: str
    expected: str = ""
    got: str = ""
    stage: str = ""
    traceback: str = ""
    printed: str = ""


@dataclass(frozen=True)
class CriterionResult:
    name: str
    passed: bool
    reason: str = ""
    mistakes: list[str] = field(default_factory=list)
    example: Example | None = None
    started: bool = True


@dataclass(frozen=True)
class ExerciseResult:
    status: str
    criteria: list[CriterionResult] = field(default_factory=list)
    problem: str = ""
    notes: list[str] = field(default_factory=list)
    # The same for answers that fail in the same way that no known mistake explains.
    unlisted: str = ""

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(name for c in self.criteria for name in c.mistakes))

    def points(self, rule_points: dict[str, float]) -> float:
        return round(sum(rule_points.get(c.name, 0.0) for c in self.criteria if c.passed), 4)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "ExerciseResult":
        criteria = [
            CriterionResult(**{**c, "example": c["example"] and Example(**c["example"])})
            for c in data["criteria"]
        ]
        return cls(**{**data, "criteria": criteria})


def status_of(criteria: list[CriterionResult]) -> Status:
    if all(c.passed for c in criteria):
        return Status.PASSED
    if any(c.passed for c in criteria):
        return Status.PARTIAL
    return Status.FAILED if any(c.started for c in criteria) else Status.NOT_STARTED
