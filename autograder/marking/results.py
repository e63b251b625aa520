"""The one record of how an answer did. Points are applied later, from course.toml."""

from dataclasses import dataclass, field
from enum import StrEnum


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
    figure: str = ""  # SVG


@dataclass(frozen=True)
class RuleResult:
    name: str
    passed: bool
    reason: str = ""
    mistakes: list[str] = field(default_factory=list)
    example: Example | None = None
    started: bool = True
    # The earlier rule whose failure is shown in place of this one's.
    shown_under: str = ""
    crashed: bool = False
    # Every failing call raised, hung or was stopped.
    returned_nothing: bool = False


@dataclass(frozen=True)
class Cause:
    """A known mistake, which has a `name`, or a repair. `rules` are those that it spoils."""

    name: str
    rules: list[str]
    kind: str = ""
    lines: list[int] = field(default_factory=list)
    change: str = ""
    # The graded function that it is in, or the first that fails through it.
    function: str = ""
    # Sets the price, if it is not the usual one for its name or its kind of edit.
    tier: str = ""
    # Such as "tools.py, line 3", in place of `lines`.
    elsewhere: str = ""


@dataclass(frozen=True)
class ExerciseResult:
    status: str
    rules: list[RuleResult] = field(default_factory=list)
    problem: str = ""
    notes: list[str] = field(default_factory=list)
    # The same for answers that fail in the same way that no known mistake explains.
    failure_group: str = ""
    causes: list[Cause] = field(default_factory=list)
    # With credit by cause: the failed rules whose every failure those causes account for.
    regained: list[str] = field(default_factory=list)
    # By function: its part in each failed rule, which it shares with any others that fail there.
    shares: dict[str, dict[str, float]] = field(default_factory=dict)
    # Real work, with a failure that nothing accounts for.
    unexplained_work: bool = False
    flags: list[str] = field(default_factory=list)
    # Shared by answers that are the same apart from names, if that is unlikely by chance.
    fingerprint: str = ""

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(name for c in self.rules for name in c.mistakes))

    @property
    def lines(self) -> list[int]:
        return sorted({line for cause in self.causes for line in cause.lines})

    def points(self, rule_points: dict[str, float]) -> float:
        return round(sum(rule_points.get(c.name, 0.0) for c in self.rules if c.passed), 4)


def status_of(rules: list[RuleResult]) -> Status:
    if all(c.passed for c in rules):
        return Status.PASSED
    if any(c.passed for c in rules):
        return Status.PARTIAL
    return Status.FAILED if any(c.started for c in rules) else Status.NOT_STARTED
