"""Marks, names and lines on model-written answers, against the labels that came with them."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from autograder.authoring.handout import write_handout
from autograder.course.layout import Course
from autograder.course.settings import SETTINGS
from autograder.files import write_whole
from bench.measure import S2S, measure, report, torch_seconds

ANSWERS = Path(__file__).with_name("answers")
_NO_SEARCH = "credit_by_cause = false\nline_in_feedback = false"


def read_set(name: str) -> dict[str, dict[str, Any]]:
    """By `<exercise>/<answer>`: the label, and the answer's `source`."""
    labels = json.loads((ANSWERS / name / "labels.json").read_text())
    return {
        key: label | {"source": (ANSWERS / name / f"{key}.py.txt").read_text()}
        for key, label in labels.items()
    }


def run(course: Course, scratch: Path, name: str) -> None:
    answers, folder = read_set(name), scratch / name
    for key, answer in answers.items():
        write_whole(folder / key.replace("/", "-") / f"{key.split('/')[0]}.py", answer["source"])
    usual, plain = _copy(course, scratch / "with-search"), _copy(course, scratch / "no-search")
    searching = measure(*S2S, "grade", folder, "--out", scratch / "marks", cwd=usual)
    students = json.loads((scratch / "marks" / "results.json").read_text())["students"]
    for key, answer in answers.items():
        answer["result"] = students[key.replace("/", "-")]["exercises"][key.split("/")[0]]
    wrong = {key: answer for key, answer in answers.items() if answer["kind"] != "right"}
    print_accuracy(list(answers.values()))

    text = (plain / SETTINGS).read_text().replace("line_in_feedback = true", "")
    write_whole(plain / SETTINGS, text.replace("credit_by_cause = true", _NO_SEARCH))
    without = measure(*S2S, "grade", folder, "--out", scratch / "rules", cwd=plain)
    each = (searching.cpu - without.cpu) / len(wrong)
    torch = torch_seconds()
    report("a search and its proof", f"{each:.2f} CPU s (target: 1.5)", each / torch, "none")
    _self_check(course, scratch, wrong, torch)


def _copy(course: Course, root: Path) -> Path:
    """Without kept answer keys, so that both runs pay alike for making them."""
    for part in ("assignments", "solutions"):
        shutil.copytree(course.root / part, root / part, ignore=shutil.ignore_patterns("*.key"))
    return root


def print_accuracy(answers: list[dict[str, Any]]) -> None:
    def share(what: str, hits: list[bool]) -> None:
        print(f"{what}: {sum(hits)} of {len(hits)} ({sum(hits) / max(len(hits), 1):.0%})")

    wrong = [answer for answer in answers if answer["kind"] != "right"]
    results = [answer["result"] for answer in wrong]
    right = [answer["result"] for answer in answers if answer["kind"] == "right"]
    share("right answers with full marks", [result["points"] == 10 for result in right])
    share("wrong answers with full marks", [result["points"] == 10 for result in results])
    share("named", [bool(result["mistakes"]) for result in results])
    share("located", [bool(result["lines"]) for result in results])
    share("named or located", [bool(r["mistakes"] or r["lines"]) for r in results])
    share(
        "marked lines that are labelled",
        [n in a["lines"] for a in wrong for n in a["result"]["lines"]],
    )
    fair = [(a["fair"], a["result"]["points"]) for a in wrong if "fair" in a]
    constant = statistics.median(label for label, _ in fair)
    print(f"mean distance from the fair mark: {statistics.mean(abs(a - b) for a, b in fair):.2f}")
    distance = statistics.mean(abs(label - constant) for label, _ in fair)
    print(f"mean distance of the best constant mark, {constant:g}: {distance:.2f}")
    share("off by 4 or more", [abs(a - b) >= 4 for a, b in fair])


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
