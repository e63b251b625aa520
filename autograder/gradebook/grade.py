"""One student's grade: results, points and policy together. Every report renders this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from autograder.core.results import ExerciseResult, Status
from autograder.course.exercise import Exercise, by_assignment
from autograder.gradebook.policy import PENALTY, TOTAL, Lateness, Override, Policy
from autograder.grading.batch import Graded
from autograder.grading.credit import Mark, mark
from autograder.grading.fingerprint import answer_digest
from autograder.submissions.submission import Submission

VERY_LOW = 0.4
TO_MARK = "still to mark."
_NO_WORK = {Status.MISSING, Status.NOT_STARTED, Status.REFUSED}


@dataclass(frozen=True)
class Written:
    """A question that a person marks. `points` is None until someone has."""

    assignment: str
    name: str
    possible: float
    points: float | None
    comment: str = ""


@dataclass
class Manual:
    """What was entered by hand elsewhere, as in nbgrader's gradebook."""

    scores: dict[str, float] = field(default_factory=dict)
    extra_credit: dict[str, float] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    @property
    def unmarked(self) -> int:
        return sum(question.points is None for question in self.written)


@dataclass(frozen=True)
class ExerciseGrade:
    """`raw` and `points` are None where the grader failed. That is never a zero."""

    exercise: Exercise
    result: ExerciseResult
    file: str
    notes: list[str]  # on which file counted
    raw: float | None
    override: Override | None
    stale: str
    digest: str  # of the answer, if there is one

    @property
    def points(self) -> float | None:
        return self.override.points if self.override else self.raw

    @property
    def mark(self) -> Mark:
        return mark(self.exercise, self.result)


@dataclass(frozen=True)
class StudentGrade:
    """total = raw + written + override - penalty."""

    submission: Submission
    exercises: dict[str, ExerciseGrade]
    lateness: dict[str, Lateness]
    overrides: dict[str, Override]
    manual: Manual
    flags: list[str]
    code: dict[str, str]

    @property
    def complete(self) -> bool:
        return all(grade.points is not None for grade in self.exercises.values())

    @property
    def possible(self) -> float:
        automatic = sum(grade.exercise.possible for grade in self.exercises.values())
        return automatic + sum(question.possible for question in self.manual.written)

    @property
    def raw(self) -> float:
        return round(sum(grade.raw or 0 for grade in self.exercises.values()), 4)

    @property
    def written(self) -> float:
        return sum(question.points or 0 for question in self.manual.written)

    def earned(self, assignment: str) -> float:
        """Before any late penalty."""
        own = [g.points for g in self.exercises.values() if g.exercise.assignment == assignment]
        own += [q.points for q in self.manual.written if q.assignment == assignment]
        return sum(points or 0 for points in own)

    @property
    def penalty(self) -> float:
        if PENALTY in self.overrides:
            return self.overrides[PENALTY].points
        return round(sum(self.earned(a) * late.share for a, late in self.lateness.items()), 4)

    @property
    def total(self) -> float | None:
        if TOTAL in self.overrides:
            return self.overrides[TOTAL].points
        earned = sum(grade.points or 0 for grade in self.exercises.values()) + self.written
        return round(max(0.0, earned - self.penalty), 4) if self.complete else None

    @property
    def override(self) -> float:
        """By how much people changed the total."""
        if self.total is None or not self.overrides:
            return 0.0
        return round(self.total + self.penalty - self.raw - self.written, 4)

    def shows_lines(self, name: str) -> bool:
        exercise = self.exercises[name].exercise
        late = self.lateness.get(exercise.assignment, Lateness())
        return exercise.marking.line_in_feedback and not late.still_open

    @property
    def status(self) -> str:
        statuses = {grade.result.status for grade in self.exercises.values()}
        if self.total is None:
            return "grader_error"
        if any(grade.stale for grade in self.exercises.values()):
            return "stale"
        if not self.lateness and not self.overrides:
            return "no_submission"
        return "refused" if statuses == {Status.REFUSED} else "graded"


def assess(
    graded: Graded, exercises: Sequence[Exercise], policy: Policy, manual: Manual
) -> StudentGrade:
    student = graded.submission
    overrides = policy.overrides(student.id)
    flags = [*student.flags, *graded.refusals[:5], *manual.flags]
    grades = {}
    for exercise in exercises:
        name, result = exercise.name, graded.results[exercise.name]
        raw = None if result.status == Status.GRADER_ERROR else mark(exercise, result).points
        if name in overrides and (raw is not None or overrides[name].by is None):
            overrides[name] = overrides[name].applied_to(raw or 0, exercise.possible)
        elif overrides.pop(name, None):
            flags.append(f"The override of {name} waits for its automatic mark.")
        if name in manual.scores or name in manual.extra_credit:
            if name in overrides:
                flags.append(f"{name} has an override and a manual grade. The manual one counts.")
            base = overrides[name].points if name in overrides else raw or 0
            points = manual.scores.get(name, base) + manual.extra_credit.get(name, 0)
            overrides[name] = Override(points, "Entered by hand in the gradebook.")
        stale = graded.stale.get(name, "")
        if stale:
            flags.append(f"{name} could not be regraded, so its earlier result stands. {stale}")
        elif raw is None:
            flags.append(f"{name} has no automatic grade. {result.problem}")
        found, override = graded.found[name], overrides.get(name)
        flags += [f"{name}: {flag}" for flag in found.flags]
        if override and override.by is None and override.points < (raw or 0):
            flags.append(
                f"An override holds {name} at {override.points:g}, below its automatic {raw:g}."
            )
        if not override:
            flags += [f"{name}: {flag}" for flag in _doubts(exercise, result, raw or 0)]
        grades[name] = ExerciseGrade(
            exercise,
            result,
            found.path,
            found.notes,
            raw,
            override,
            stale,
            answer_digest(found.answer) if found.answer else "",
        )

    assignments = [*by_assignment(exercises), *(q.assignment for q in manual.written)]
    uploads = {a: upload for a in assignments if (upload := student.upload_for(a))}
    lateness = {a: policy.lateness(student.id, a, upload) for a, upload in uploads.items()}
    flags += dict.fromkeys(late.flag for late in lateness.values() if late.flag)
    if not uploads:
        flags.append("Nothing was handed in.")
    elif {grade.result.status for grade in grades.values()} == {Status.MISSING}:
        flags.append("No answer was found among the files.")
    elif {grade.result.status for grade in grades.values()} - _NO_WORK == {Status.BROKEN}:
        flags.append("No answer loads.")
    if uploads and (absent := [name for name in dict.fromkeys(assignments) if name not in uploads]):
        flags.append(f"Nothing was handed in for {', '.join(absent)}.")
    if manual.unmarked:
        flags.append(f"{manual.unmarked} written answer{'s' * (manual.unmarked > 1)} {TO_MARK}")
    in_force = {k: v for k, v in overrides.items() if k in grades or k in (TOTAL, PENALTY)}
    code = {name: found.answer.source for name, found in graded.found.items() if found.answer}
    plain = {name: override for name, override in in_force.items() if name in grades}
    grade = StudentGrade(student, grades, lateness, plain, manual, flags, code)
    if penalty := in_force.get(PENALTY):
        grade = replace(grade, overrides=plain | {PENALTY: penalty.applied_to(grade.penalty)})
    if (total := in_force.get(TOTAL)) and (grade.total is not None or total.by is None):
        if total.by is None and total.points < (grade.total or 0):
            flags.append(f"An override holds the total at {total.points:g}, below {grade.total:g}.")
        grade = replace(
            grade, overrides=grade.overrides | {TOTAL: total.applied_to(grade.total or 0)}
        )
    above = [f"The total is above the {grade.possible:g} possible."]
    return replace(grade, flags=flags + above) if (grade.total or 0) > grade.possible else grade


def _doubts(exercise: Exercise, result: ExerciseResult, points: float) -> list[str]:
    if (
        exercise.marking.credit_by_cause
        and result.puzzling
        and points <= VERY_LOW * exercise.possible
    ):
        low = f"real work earns {points:g} of {exercise.possible:g}, and no cause explains that."
        return [low, *result.flags]
    return result.flags
