"""Commands for grading."""

import json
import shlex
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

from autograder.classroom.batch import Engine
from autograder.classroom.cluster import ClusterEngine
from autograder.classroom.declared import Inherited
from autograder.classroom.local import LocalEngine, default_jobs
from autograder.cli.common import find_course, selection
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.feedback.wording import plural
from autograder.pipeline import GradingRun, InstructorFiles
from autograder.platforms.nbgrader.cell import grade_for_cell
from autograder.platforms.nbgrader.submitted import is_nbgrader_course
from autograder.reports.folder import earlier_results
from autograder.reports.terminal import MAX_ROWS, print_summary, printable
from autograder.sandbox.confinement.protection import available, required


def grade(options: Namespace) -> int:
    files = InstructorFiles(*(getattr(options, field.name) for field in fields(InstructorFiles)))
    source, out, only = options.source, options.out, options.only
    with ExitStack() as stack:
        if is_nbgrader_course(source):
            from autograder.cli.nbgrader import NbgraderCourse

            own = NbgraderCourse(
                source, only, out, find_course(options) if options.course else None
            )
            course, exercises, book = (
                own.course,
                own.exercises,
                stack.enter_context(own.open_gradebook()),
            )
            run = GradingRun(course, exercises, source, out, files, only, book)
            out.mkdir(parents=True, exist_ok=True)
            own.remember(out, files, options.unconfined)
        else:
            course = Inherited.of(earlier_results(out)).applied_to(find_course(options))
            exercises = course.select(only)
            run = GradingRun(course, exercises, source, out, files, only)
        code = _finish(run, _engine(options, course, exercises), options, course)
    if run.marking:
        print(f"Sheets:       {run.marking}, for marking the written answers without a server")
    if run.sheet:
        print(f"To upload:    {run.filled_sheet}, with {run.sheet.column} filled in")
    folder = shlex.quote(str(out))
    for student, drop in list(run.drops.items())[:MAX_ROWS]:
        print(printable(f"Held back:    {student}: {drop.text}"))
    if run.drops:
        print(f"To accept:    s2s publish --out {folder} --accept STUDENT, or --accept all")
    if run.unpublished and options.command == "grade":
        whose = f"the marks of {plural(len(run.unpublished), 'student')}"
        print(f"To publish:   when you hand back {whose}, run s2s publish --out {folder}")
    return code


def _engine(options: Namespace, course: Course, exercises: Sequence[Exercise]) -> Engine:
    if options.scheduler:
        return ClusterEngine(course, options.scheduler, options.unconfined)
    secrets = [course.solutions, options.source, options.out]
    options.out.mkdir(parents=True, exist_ok=True)  # so that its mode is checked too
    # The demo's answers are the course's own code, so they may run where nothing confines them.
    protection = available() if options.command == "demo" else required(secrets, options.unconfined)
    return LocalEngine(course, exercises, protection, secrets, options.jobs or default_jobs())


def _finish(run: GradingRun, engine: Engine, options: Namespace, course: Course) -> int:
    command = {k: str(v.resolve()) if isinstance(v, Path) else v for k, v in vars(options).items()}
    count = len(run.intake.submissions)
    print(f"Found {plural(count, 'submission')} ({run.intake.kind}).")
    print(engine.description, flush=True)
    command["course"] = str(course.root)
    # The demo's answers are all made from our solutions.
    summary = run.finish(engine, command, find_copies=options.command != "demo")
    print(
        f"Answers run: {run.newly_graded}. Copies, and answers with a stored result, need no run."
    )
    print_summary(summary, options.out)
    return int(any(grade.status in ("grader_error", "stale") for grade in summary.grades))


def demo(options: Namespace) -> int:
    from autograder.authoring.demo import write_example_class

    course, exercises = selection(options)
    source, out = options.out / "submissions", options.out / "grades"
    write_example_class(course, exercises, source)
    print(f"Generated a class in {source}. One answer hangs, so a time limit will run out.")
    files = vars(InstructorFiles())
    more = {"source": source, "out": out, "jobs": None, "scheduler": None, "unconfined": False}
    return grade(Namespace(**vars(options) | files | more))


def explain(options: Namespace) -> None:
    from autograder.appeal import Appeal

    appeal = Appeal(options.out, options.student, options.exercise, options.course)
    if options.save:
        appeal.require_empty(options.save)
    for text in appeal.story(options.unconfined) if options.full else appeal.summary():
        print(printable(text))
    if options.save:
        appeal.save(options.save)
        print(f"\nIn {options.save}, `pytest` runs the hidden cases. Keep that folder to yourself.")


def cell(options: Namespace) -> None:
    print(json.dumps(grade_for_cell(options.exercise, Path.cwd())))
