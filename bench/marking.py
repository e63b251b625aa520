"""Marks, names and lines on wrong answers, against the labels that came with them."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from autograder.authoring.handout import write_handout
from autograder.course.layout import Course
from autograder.files import write_whole
from bench import refactory
from bench.accuracy import grade_set, print_accuracy, read_set
from bench.measure import S2S, measure, report, torch_seconds

AUTHORED = Path(__file__).with_name("authored")


def run(course: Course, scratch: Path, name: str) -> None:
    """`name` is "unseen", or "tuning" for the answers that prices and searches may be tuned to."""
    refactory.run(scratch / "refactory", name)

    answers = read_set(f"authored-{name}")
    grade_set(authored_course(scratch / "authored", name), answers)
    print_accuracy("A new author's exercises", answers)

    answers = read_set(name)
    grade_set(without_mistakes(course, scratch / "no-mistakes"), answers)
    print_accuracy("Our exercises, with no known mistakes", answers)

    grade_set(copied(course, scratch / "ours"), answers)
    print_accuracy("Our exercises", answers)
    wrong = {key: answer for key, answer in answers.items() if answer["kind"] != "right"}
    _self_check(course, scratch, wrong, torch_seconds())


def copied(course: Course, root: Path) -> Path:
    for part in ("assignments", "solutions"):
        shutil.copytree(course.root / part, root / part)
    return root


def without_mistakes(course: Course, root: Path) -> Path:
    for path in copied(course, root).glob("solutions/*/mistakes.py"):
        path.unlink()
    measure(*S2S, "build", cwd=root)
    return root


def authored_course(root: Path, name: str) -> Path:
    for path in (AUTHORED / name).rglob("*.*"):
        place = path.relative_to(AUTHORED / name).as_posix().removesuffix(".txt")
        write_whole(root / place, path.read_bytes())
    measure(*S2S, "build", cwd=root)
    return root


def _self_check(course: Course, scratch: Path, wrong: dict[str, Any], torch: float) -> None:
    """On every fourth answer with one bug, in a handout."""
    write_handout(course, course.select(), handout := scratch / "marking-handout")
    seconds, lengths = [], []
    for key in [key for key, answer in wrong.items() if answer["kind"] != "double"][::4]:
        folder = handout / "assignments" / key.split("/")[0]
        write_whole(folder / f"{folder.name}.py", wrong[key]["source"])
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", str(folder)]
        started = time.perf_counter()
        output = subprocess.run(command, cwd=handout, capture_output=True, text=True).stdout
        seconds += [time.perf_counter() - started] * ("where to look" in output)
        lengths.append(output.count("\n"))
    figures = f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"
    report("the self-check's line", figures, statistics.median(seconds) / torch, "3 or less")
    print(f"most lines of output for one bug, of {len(lengths)} answers: {max(lengths)}")
