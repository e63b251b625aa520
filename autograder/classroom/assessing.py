"""Making a student's grade from their results, the marks of people, and the late policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from autograder.classroom.batch import Graded
from autograder.classroom.grade import QUIZ, TO_MARK, ExerciseGrade, Manual, StudentGrade
from autograder.classroom.overrides import PENALTY, TOTAL, Override
from autograder.classroom.policy import Policy
from autograder.classroom.verdicts import Queued
from autograder.course.exercise import Exercise, by_assignment
from autograder.feedback.wording import plural
from autograder.grading.digests import answer_digest
from autograder.marking.results import Status
from autograder.marking.scoring import score

_NO_WORK = {Status.MISSING, Status.NOT_STARTED, Status.REFUSED}


def assess(
    graded: Graded,
    exercises: Sequence[Exercise],
    policy: Policy,
    overrides: Mapping[str, Override],
    manual: Manual,
) -> StudentGrade:
    flags = [*graded.submission.flags, *graded.refusals[:5], *manual.flags]
    grades = {
        e.name: _exercise_grade(graded, e, overrides.get(e.name), manual, flags) for e in exercises
    }
    in_force = {name: grade.override for name, grade in grades.items() if grade.override}
    code = {name: found.answer.source for name, found in graded.found.items() if found.answer}
    grade = StudentGrade(graded.submission, grades, {}, in_force, manual, flags, code)
    grade = _with_lateness(grade, graded, policy)
    flags += _about_the_work(grade)
    if penalty := overrides.get(PENALTY):
        grade.overrides[PENALTY] = penalty.applied_to(grade.penalty)
    grade.waiting.update(_waiting(grade, graded))
    if (total := overrides.get(TOTAL)) and (grade.total is not None or total.by is None):
        if total.by is None and max(total.points, total.automatic) < (grade.total or 0):
            flags.append(f"An override holds the total at {total.points:g}, below {grade.total:g}.")
        grade.overrides[TOTAL] = total.applied_to(grade.total or 0)
    if (grade.total or 0) > grade.possible:
        flags.append(f"The total is above the {grade.possible:g} possible.")
    return grade


def _exercise_grade(
    graded: Graded, exercise: Exercise, override: Override | None, manual: Manual, flags: list[str]
) -> ExerciseGrade:
    name = exercise.name
    result, found, stale = graded.results[name], graded.found[name], graded.stale.get(name, "")
    raw = None if result.status == Status.GRADER_ERROR else score(exercise.scheme, result).points
    if override and raw is None and override.by is not None:
        flags.append(f"The override of {name} waits for its automatic mark.")
        override = None
    if override:
        override = override.applied_to(raw or 0, exercise.possible)
    if name in manual.scores or name in manual.extra_credit:
        if override:
            flags.append(f"{name} has an override and a manual grade. The manual one counts.")
        points = manual.scores.get(name, override.points if override else raw or 0)
        points += manual.extra_credit.get(name, 0)
        override = Override(points, "Entered by hand in the gradebook.")
    if stale:
        flags.append(f"{name} could not be regraded, so its earlier result stands. {stale}")
    elif raw is None:
        flags.append(f"{name} has no automatic grade. {result.problem}")
    flags += [f"{name}: {flag}" for flag in found.flags]
    if override and override.by is None and max(override.points, override.automatic) < (raw or 0):
        flags.append(
            f"An override holds {name} at {override.points:g}, below its automatic {raw:g}."
        )
    if not override:
        if exercise.marking.credit_by_cause and result.unexplained_work:
            earns = f"real work earns {raw or 0:g} of {exercise.possible:g}"
            flags.append(Queued(f"{name}: {earns}, and no cause explains that."))
        flags += [f"{name}: {flag}" for flag in result.flags]
    digest = answer_digest(found.answer) if found.answer else ""
    return ExerciseGrade(
        exercise, result, found.path, found.notes, raw, override, stale, digest, cells=found.cells
    )


def _with_lateness(grade: StudentGrade, graded: Graded, policy: Policy) -> StudentGrade:
    """Each answer is as late as the attempt that it came in."""
    student, exercises, lateness = grade.submission, dict(grade.exercises), {}
    for assignment, own in by_assignment([g.exercise for g in exercises.values()]).items():
        if not (upload := student.upload_for(assignment)):
            continue
        found, earned = {e.name: graded.found[e.name] for e in own}, grade.earned(assignment)
        times = [answer.time for answer in found.values() if answer.time]
        latest = max(times, default=upload.time)
        for name, answer in found.items():
            timed = replace(upload, time=answer.time or latest)
            late = policy.lateness(student, assignment, timed, earned)
            exercises[name] = replace(exercises[name], lateness=late)
        lateness[assignment] = policy.lateness(
            student, assignment, replace(upload, time=latest), earned
        )
    for assignment, upload in grade.manual.uploads.items():
        lateness[assignment] = policy.lateness(
            student, assignment, upload, grade.earned(assignment)
        )
    return replace(grade, exercises=exercises, lateness=lateness)


def _about_the_work(grade: StudentGrade) -> Iterator[str]:
    yield from dict.fromkeys(late.flag for late in grade.lateness.values() if late.flag)
    statuses = {own.result.status for own in grade.exercises.values()}
    if not grade.lateness:
        yield "Nothing was handed in."
    elif statuses == {Status.MISSING}:
        yield "No answer was found among the files."
    elif statuses - _NO_WORK == {Status.BROKEN}:
        yield "No answer loads."
    assignments = [own.exercise.assignment for own in grade.exercises.values()]
    assignments += [q.assignment for q in grade.manual.written if q.assignment != QUIZ]
    absent = [name for name in dict.fromkeys(assignments) if name not in grade.lateness]
    if grade.lateness and absent:
        yield f"Nothing was handed in for {', '.join(absent)}."
    if count := grade.manual.unmarked:
        yield Queued(f"{plural(count, 'written answer')} {TO_MARK}")


def _waiting(grade: StudentGrade, graded: Graded) -> Iterator[str]:
    """The assignments whose total is pending until a person marks something or overrides it."""
    yield from (q.assignment for q in grade.manual.written if q.points is None)
    for name, own in grade.exercises.items():
        unknown = own.result.status == Status.REFUSED or graded.found[name].undecided
        unknown |= grade.submission.undecided
        if (unknown and not own.override) or {name, TOTAL, PENALTY} & {*grade.manual.disputed}:
            yield own.exercise.assignment
    if PENALTY not in grade.overrides:
        yield from (a for a, late in grade.lateness.items() if late.undecided and grade.earned(a))
