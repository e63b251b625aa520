"""Grading generated classes, and single submissions."""

import random
import shutil
import statistics
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from autograder.checks.plan import Planner
from autograder.course.layout import Course
from autograder.course.markers import unmarked
from autograder.files import write_whole
from bench import review, term
from bench.accuracy import read_set
from bench.measure import S2S, Cost, against_torch, measure, report
from bench.stock import floor_seconds, stock_seconds

CLASS, LARGE_CLASS, PORTABLE_CLASS = 300, 3000, 40
SHARES = {"right": 65, "mistaken": 28, "stub": 5, "unparsable": 2}
FROM_SCRATCH = {"right": 70, "from scratch": 30}


def write_class(
    course: Course, folder: Path, size: int, shares: Mapping[str, int] = SHARES
) -> None:
    """No two files are alike, so the store can save no work."""
    written = [(k.split("/")[0], a) for k, a in read_set("unseen").items() if a["kind"] != "right"]
    for exercise in course.select(["core"]):
        draw, planner = random.Random(exercise.name), Planner(course, exercise)
        pools = {
            "right": [planner.source, *(path.read_text() for path in exercise.alternatives)],
            "mistaken": [text for m in planner.mistakes for text in m.sources(planner.source)],
            "from scratch": [answer["source"] for name, answer in written if name == exercise.name],
            "stub": [exercise.checks.stub],
            "unparsable": [planner.source + "\ndef unfinished(:\n"],
        }
        for number in range(size):
            [kind] = draw.choices(list(shares), list(shares.values()))
            source = unmarked(draw.choice(pools[kind])) + f"\nSERIAL = {number}\n"
            write_whole(folder / f"s{number:04}" / exercise.reference.name, source)


def _grade(course: Course, folder: Path, *options: str, again: bool = False) -> Cost:
    out = folder.with_name(f"{folder.name}-grades")
    if not again:
        shutil.rmtree(out, ignore_errors=True)
    arguments = (str(folder), "--only", "core", "--out", str(out), *options)
    return measure(*S2S, "grade", *arguments, cwd=course.root, memory=folder.name == "large")


def run(course: Course, scratch: Path, large: bool) -> None:
    grade = partial(_grade, course)
    write_class(course, scratch / "keys", 3, {"mistaken": 1})
    grade(scratch / "keys")  # the answer keys are kept from the first run on a course
    write_class(course, scratch / "class", CLASS)
    first, again = grade(scratch / "class"), grade(scratch / "class", again=True)
    stock = stock_seconds(course, scratch)

    def against_stock(what: str, cost: Cost, target: str) -> None:
        figures = f"{cost.wall:.1f} s, against nbgrader's {stock:.2f} s each"
        report(what, figures, stock * CLASS / cost.wall, target)

    against_stock(f"{CLASS} submissions", first, "35 or more")
    floor = floor_seconds(course, scratch / "class")
    report("CPU time", f"{first.cpu:.1f} s, and a floor of {floor:.1f} s", first.cpu / floor, "2.0")
    report("unchanged class", f"{again.wall:.2f} s", again.wall / first.wall, "none")
    term.run(scratch / "class-grades", scratch)
    quizzed = shutil.copytree(scratch / "class-grades", scratch / "quizzed")
    cost = measure(*S2S, "quiz", "--out", quizzed, cwd=course.root)
    report(f"quizzes for {CLASS}", f"{cost.wall:.0f} s", cost.wall / first.wall, "2 or less")
    write_class(course, scratch / "scratch", CLASS, FROM_SCRATCH)
    against_stock("30% wrong, written from scratch", grade(scratch / "scratch"), "8 or more")
    review.count_decisions(scratch / "scratch-grades")
    if large:
        write_class(course, scratch / "large", LARGE_CLASS)
        cost = grade(scratch / "large")
        figures = f"{cost.wall:.0f} s, peak {cost.peak_mb:.0f} MB"
        report(f"{LARGE_CLASS} submissions", figures, cost.wall / first.wall, "11, 600 MB")
        rerun = grade(scratch / "large", again=True)
        figures = f"{rerun.wall:.1f} s, against {again.wall:.1f} s for {CLASS}"
        report(f"{LARGE_CLASS} unchanged", figures, rerun.wall / again.wall, "10 or less")
        review.compare(scratch / "class-grades", scratch / "large-grades")


def run_small(course: Course, scratch: Path) -> None:
    def wall(folder: Path, *options: str) -> float:
        return _grade(course, folder, *options).wall

    def first_run() -> float:
        for kept in course.solutions.glob("*/__pycache__/*.key"):
            kept.unlink()
        return wall(scratch / "first")

    write_class(course, scratch / "first", 1, {"mistaken": 1})
    against_torch("one submission, no key kept", first_run, "4 or less", runs=3)
    for kind in ("right", "mistaken"):
        write_class(course, scratch / kind, 1, {kind: 1})
        against_torch(f"one submission, five {kind}", partial(wall, scratch / kind), "1.6 or less")

    write_class(course, scratch / "portable", PORTABLE_CLASS)
    against_torch(
        f"the portable worker, each of {PORTABLE_CLASS}",
        lambda: wall(scratch / "portable", "--unconfined") / PORTABLE_CLASS,
        "0.8 or less",
        runs=3,
    )

    right, worst = statistics.median(_grade(course, scratch / "right").cpu for _ in range(5)), 0.0
    for exercise in course.select(["core"]):
        folder = shutil.copytree(scratch / "right", scratch / f"hanging-{exercise.name}")
        endless = exercise.checks.stub.replace("raise NotImplementedError()", "while True: pass")
        write_whole(folder / "s0000" / exercise.reference.name, endless)
        worst = max(worst, _grade(course, folder).cpu - right)
    print(f"an answer that always hangs, at worst: {worst:.1f} CPU s (target: 6)")
