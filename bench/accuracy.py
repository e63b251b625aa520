"""Grading labelled answers, and comparing the marks and lines with the labels."""

import json
import statistics
from pathlib import Path
from typing import Any

from autograder.files import write_whole
from bench.measure import S2S, Cost, measure

ANSWERS = Path(__file__).with_name("answers")
# By `<exercise>/<answer>`: the label, the answer's `source`, and later its `result`.
Labelled = dict[str, dict[str, Any]]


def read_set(name: str) -> Labelled:
    labels = json.loads((ANSWERS / name / "labels.json").read_text())
    return {
        key: label | {"source": (ANSWERS / name / f"{key}.py.txt").read_text()}
        for key, label in labels.items()
    }


def grade_set(course: Path, answers: Labelled) -> Cost:
    """In a scratch copy of a course. Each answer is one student's."""
    for number, (key, answer) in enumerate(answers.items()):
        write_whole(course / "class" / f"s{number}" / f"{key.split('/')[0]}.py", answer["source"])
    cost = measure(*S2S, "grade", "class", "--out", "marks", cwd=course)
    students = json.loads((course / "marks" / "results.json").read_text())["students"]
    for number, (key, answer) in enumerate(answers.items()):
        answer["result"] = students[f"s{number}"]["exercises"][key.split("/")[0]]
    return cost


def print_share(what: str, hits: list[bool]) -> None:
    if hits:
        print(f"  {what}: {sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})")


def print_accuracy(title: str, answers: Labelled) -> None:
    print(title)
    wrong = [answer for answer in answers.values() if answer["kind"] != "right"]
    right = [answer["result"] for answer in answers.values() if answer["kind"] == "right"]
    results = [answer["result"] for answer in wrong]
    print_share("right answers with full marks", [result["points"] == 10 for result in right])
    print_share("wrong answers with full marks", [result["points"] == 10 for result in results])
    print_share("located", [bool(result["lines"]) for result in results])
    print_share("named or located", [bool(r["mistakes"] or r["lines"]) for r in results])
    print_share("left for a person", [bool(result["unexplained"]) for result in results])
    lines = [(a["result"]["lines"], a["lines"]) for a in wrong if a.get("lines")]
    print_share("answers with a right line marked", [bool({*a} & {*b}) for a, b in lines])
    print_share("marked lines that are right", [n in b for a, b in lines for n in a])
    fair, ours = zip(
        *((a["fair"], a["result"]["points"]) for a in wrong if "fair" in a), strict=True
    )
    constant = statistics.median(fair)
    distances = [abs(a - b) for a, b in zip(fair, ours, strict=True)]
    print(
        f"  mean distance from the labelled mark: {statistics.mean(distances):.2f}; "
        f"the best constant mark, {constant:.3g}: "
        f"{statistics.mean(abs(label - constant) for label in fair):.2f}; "
        f"correlation: {statistics.correlation(fair, ours):.2f}"
    )
    print_share("off by 4 or more", [distance >= 4 for distance in distances])
