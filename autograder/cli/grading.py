"""Commands for grading."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.cli.common import Commands, Options, add_command, find_course, positive, selection
from autograder.core.errors import KitError

if TYPE_CHECKING:
    from autograder.course.layout import Course, Exercise
    from autograder.grading.engines import Engine
    from autograder.pipeline import Gradebook, GradingRun

_PAPERS = {
    "roster": "who is in the class (default: roster.csv in the output folder)",
    "extensions": "later due dates (default: extensions.csv in the output folder)",
    "overrides": "points set by hand (default: overrides.csv in the output folder)",
    "sheet": "a Canvas gradebook or Moodle worksheet; a filled-in copy is written",
}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, grade, "submissions.zip --only core --out grades")
    meaning = "a folder per student, an LMS download, an nbgrader course, or one file"
    parser.add_argument("source", metavar="SOURCE", type=Path, help=meaning)
    meaning = "the output folder (default: grades)"
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("grades"), help=meaning)
    meaning = "answers to run at once (default: two more than there are cores)"
    parser.add_argument("--jobs", metavar="N", type=positive, help=meaning)
    for name, meaning in _PAPERS.items():
        parser.add_argument(f"--{name}", metavar="FILE", type=Path, help=meaning)
    parser.add_argument("--column", metavar="HEADING", help="which column of the sheet to fill")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    meaning = "run learner code with no protection, as macOS and Windows must"
    parser.add_argument("--unconfined", action="store_true", help=meaning)

    parser = add_command(commands, demo, "--only core")
    meaning = "where to put it (default: demo)"
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("demo"), help=meaning)

    parser = add_command(commands, cell, "EXERCISE", course=False)
    parser.add_argument("exercise", metavar="EXERCISE")


def grade(options: Options) -> int:
    """Grade submissions, and write the grades, the feedback and a class report.

    Run it again whenever you like: only what has changed is graded again.
    Exits with 0 when every submission got a grade.
    """
    from autograder.intake.sources import is_nbgrader_course
    from autograder.pipeline import GradingRun, Paperwork

    papers = Paperwork(**{name: getattr(options, name) for name in (*_PAPERS, "column")})
    with ExitStack() as stack:
        gradebook = None
        if is_nbgrader_course(options.source):
            course, exercises, gradebook = _open_nbgrader(options, stack)
        else:
            course, exercises = selection(options)
        run = GradingRun(course, exercises, options.source, options.out, papers)
        code = _finish(run, _engine(options, course, exercises), options.out, gradebook)
    if options.sheet:
        print(f"To upload:    {run.filled_sheet}")
    return code


def _open_nbgrader(
    options: Options, stack: ExitStack
) -> tuple["Course", list["Exercise"], "Gradebook"]:
    from autograder.course.layout import Course
    from autograder.platforms.gradebook import NbgraderBook
    from autograder.platforms.link import Link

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


def _engine(options: Options, course: "Course", exercises: Sequence["Exercise"]) -> "Engine":
    from autograder.grading.engines import ClusterEngine, LocalEngine
    from autograder.running.protection import required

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
    run: "GradingRun", engine: "Engine", out: Path, gradebook: "Gradebook | None" = None
) -> int:
    from autograder.reports.terminal import print_summary

    count = len(run.intake.submissions)
    print(f"Found {count} submission{'s' * (count != 1)} ({run.intake.kind}).")
    print(engine.description, flush=True)
    summary = run.finish(engine, gradebook)
    print(
        f"Answers run: {run.newly_graded}. Copies, and answers with a stored result, need no run."
    )
    print_summary(summary, out)
    return int(any(grade.status in ("grader_error", "stale") for grade in summary.grades))


def demo(options: Options) -> int:
    """Generate a small example class, and grade it."""
    from autograder.authoring.demo import write_example_class
    from autograder.grading.engines import LocalEngine
    from autograder.pipeline import GradingRun, Paperwork
    from autograder.running.protection import available

    course, exercises = selection(options)
    source, out = options.out / "submissions", options.out / "grades"
    write_example_class(course, exercises, source)
    print(f"Generated a class in {source}. One answer hangs, so a time limit will run out.")
    # The answers are the course's own code, so they may run even where nothing confines them.
    engine = LocalEngine(course, exercises, available(), [source, out], _default_jobs())
    return _finish(GradingRun(course, exercises, source, out, Paperwork()), engine, out)


def cell(options: Options) -> int:
    """Print one exercise's points and feedback as JSON. nbgrader's grade cells call this."""
    from autograder.platforms.alone import grade_for_cell

    print(json.dumps(grade_for_cell(options.exercise, Path.cwd())))
    return 0
