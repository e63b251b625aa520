"""Commands for grading."""

import json
import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.cli.common import find_course, selection
from autograder.core.errors import KitError
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.grading.batch import Engine
from autograder.grading.cluster import ClusterEngine
from autograder.grading.local import LocalEngine
from autograder.pipeline import GradingRun, InstructorFiles
from autograder.platforms.nbgrader.cell import grade_for_cell
from autograder.platforms.nbgrader.link import Link
from autograder.platforms.nbgrader.submitted import is_nbgrader_course
from autograder.reports.terminal import print_summary, printable
from autograder.sandbox.confinement.protection import available, required

if TYPE_CHECKING:
    from autograder.platforms.nbgrader.gradebook import NbgraderBook


def grade(options: Namespace) -> int:
    files = InstructorFiles(*(getattr(options, field.name) for field in fields(InstructorFiles)))
    with ExitStack() as stack:
        gradebook = None
        if is_nbgrader_course(options.source):
            course, exercises, gradebook = _open_nbgrader(options, stack)
        else:
            course = find_course(options)
            exercises = course.select(options.only)
        run = GradingRun(course, exercises, options.source, options.out, files, options.only)
        code = _finish(run, _engine(options, course, exercises), options.out, gradebook)
    if run.marking:
        print(f"To mark:      {run.marking}, which has a page for each question, and the sheets")
    if run.sheet:
        print(f"To upload:    {run.filled_sheet}, with {run.sheet.column} filled in")
    return code


def _open_nbgrader(
    options: Namespace, stack: ExitStack
) -> tuple[Course, list[Exercise], "NbgraderBook"]:
    from autograder.platforms.nbgrader.gradebook import NbgraderBook

    link = Link.read(options.source)
    course = find_course(options) if options.course else Course.find(Path(link.course))
    course.select(options.only)  # refuses an unknown name
    handed_in = {path.name for path in options.source.glob("submitted/*/*")}
    chosen = {
        assignment: [n for n in names if not options.only or {n, assignment} & {*options.only}]
        for assignment, names in link.assignments.items()
        if ({assignment, *names} & {*options.only} if options.only else assignment in handed_in)
    }
    if not chosen:
        raise KitError(f"{options.source} has no submissions to grade. Run `nbgrader collect`.")
    names = [name for own in chosen.values() for name in own]
    gradebook = stack.enter_context(closing(NbgraderBook(options.source, link, chosen)))
    return course, course.select(names) if names else [], gradebook


def _engine(options: Namespace, course: Course, exercises: Sequence[Exercise]) -> Engine:
    if options.scheduler:
        return ClusterEngine(course, options.scheduler, options.unconfined)
    secrets = [course.solutions, options.source, options.out]
    protection = required(secrets, options.unconfined)
    return LocalEngine(course, exercises, protection, secrets, options.jobs or _default_jobs())


def _default_jobs() -> int:
    """More than the cores, which keeps them busy while results are being judged."""
    affinity = getattr(os, "sched_getaffinity", None)
    return (len(affinity(0)) if affinity else os.cpu_count() or 1) + 2


def _finish(
    run: GradingRun,
    engine: Engine,
    out: Path,
    gradebook: "NbgraderBook | None" = None,
    find_copies: bool = True,
) -> int:
    count = len(run.intake.submissions)
    print(f"Found {count} submission{'s' * (count != 1)} ({run.intake.kind}).")
    print(engine.description, flush=True)
    summary = run.finish(engine, gradebook, find_copies)
    print(
        f"Answers run: {run.newly_graded}. Copies, and answers with a stored result, need no run."
    )
    print_summary(summary, out)
    return int(any(grade.status in ("grader_error", "stale") for grade in summary.grades))


def demo(options: Namespace) -> int:
    from autograder.authoring.demo import write_example_class

    course, exercises = selection(options)
    source, out = options.out / "submissions", options.out / "grades"
    write_example_class(course, exercises, source)
    print(f"Generated a class in {source}. One answer hangs, so a time limit will run out.")
    # The answers are the course's own code, so they may run even where nothing confines them.
    engine = LocalEngine(course, exercises, available(), [source, out], _default_jobs())
    run = GradingRun(course, exercises, source, out, InstructorFiles())
    return _finish(run, engine, out, find_copies=False)  # they are all made from our solutions


def explain(options: Namespace) -> None:
    from autograder.appeal import Appeal

    appeal = Appeal(options.out, options.student, options.exercise, options.course)
    if options.save:
        appeal.require_empty(options.save)
    for text in appeal.story(options.unconfined):
        print(printable(text))
    if options.save:
        appeal.save(options.save)
        print(f"\nIn {options.save}, `pytest` runs the hidden cases. Keep that folder to yourself.")


def cell(options: Namespace) -> None:
    print(json.dumps(grade_for_cell(options.exercise, Path.cwd())))
