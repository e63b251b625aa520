"""The student's loop, against the time that importing torch takes."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from autograder.authoring.handout import write_handout
from autograder.course.layout import Course
from bench.measure import against_torch, measure, report, torch_seconds


def run(course: Course, scratch: Path) -> None:
    exercises, handout = course.select(["core"]), scratch / "handout"
    write_handout(course, exercises, handout)
    answers = [handout / "assignments" / e.name / e.reference.name for e in exercises]
    for exercise, answer in zip(exercises, answers, strict=True):
        shutil.copy(exercise.reference, answer)
    # A student's environment has none of the pytest plugins that ours has.
    check = (sys.executable, "-m", "pytest", "--disable-plugin-autoload", "assignments")
    measure(*check, cwd=handout)
    against_torch(
        "self-check, five solved", lambda: measure(*check, cwd=handout).wall, "1.5 or less"
    )
    slowest, torch = _watch_latency(handout, answers), torch_seconds()
    report("watch mode, slowest exercise", f"{slowest:.2f} s", slowest / torch, "under 0.5")


def _watch_latency(handout: Path, answers: list[Path]) -> float:
    command = [sys.executable, "assignments", "watch"]
    with subprocess.Popen(command, cwd=handout, stdout=subprocess.PIPE, text=True) as watcher:

        def next_report() -> None:
            assert watcher.stdout
            next(line for line in watcher.stdout if line.startswith("Watching"))

        def save(answer: Path) -> float:
            started = time.perf_counter()
            answer.write_text(answer.read_text() + "\n")
            next_report()
            return time.perf_counter() - started

        try:
            next_report()
            return max(statistics.median(save(answer) for _ in range(3)) for answer in answers)
        finally:
            watcher.terminate()
