"""Marks and lines on real beginners' programs, against their tutors' marks.

Neither set of data is ours to ship. Put them in bench/data: data.zip from
github.com/githubhuyang/refactory (Hu et al., 2019), and task1_tutors.json to task3_tutors.json
from github.com/zhiyufan/conceptgrader (Fan et al., 2023). The course is made here, from our own
references and cases. It has no known mistakes, and nine of the students' right answers.
"""

import json
import math
import random
import zipfile
from pathlib import Path
from typing import NamedTuple

from autograder.files import write_whole
from bench.accuracy import Labelled, grade_set, print_accuracy
from bench.measure import S2S, measure

DATA = Path(__file__).with_name("data")
RIGHT_ANSWERS = 9
# Programs are chosen by their number. Only those with an even one were read while tuning.
EVERY, REMAINDER = 4, {"tuning": 0, "unseen": 1}


class Task(NamedTuple):
    name: str
    # By the line that starts each function, its body.
    functions: dict[str, str]
    # By rule, the body of its hidden check.
    checks: dict[str, str]


_SEARCH = """
    for position, value in enumerate(seq):
        if x <= value:
            return position
    return len(seq)
"""
_SEARCH_CASES = """
    for kind in (list, tuple):
        yield call("search", 3, kind())
        for count in (1, draw.size(3, 6)):
            values = sorted(draw.sample(range(-20, 20, 2), count))
            for x in (values[0] - 1, *values, *(value + 1 for value in values)):
                yield call("search", x, kind(values))
"""
_UNIQUE = """
    matches = 0
    for birthday in possible_birthdays:
        if birthday[{}] == {}:
            matches += 1
    return matches == 1
"""
_CONTAINS = """
    for its_month, day in possible_birthdays:
        if its_month == month and unique_day(day, possible_birthdays):
            return True
    return False
"""
_BIRTHDAY_CASES = """
    months, days = ["May", "June", "July", "August"], ["1", "14", "15", "16", "17"]
    for count in (1, 2, 3, 5, draw.size(6, 9)):
        birthdays = tuple(draw.sample([(m, d) for m in months[:3] for d in days[:4]], count))
        for value in {1}:
            yield call("{0}", value, birthdays)
"""
_REMOVE = """
    kept = []
    for item in lst:
        if item not in kept:
            kept.append(item)
    return kept
"""
_REMOVE_CASES = """
    for values in ([], [4], [2, 2, 2, 2], [3, 1, 2], [5, 1, 5, 1, 5], [7, 7, 3, 9, 3]):
        yield call("remove_extras", values)
    for _ in range(6):
        yield call("remove_extras", [draw.randint(1, 5) for _ in range(draw.size(5, 9))])
"""
_BIRTHDAYS = {"unique_day": "days", "unique_month": "months", "contains_unique_day": "months"}
TASKS = {
    1: Task("search", {"search(x, seq)": _SEARCH}, {"values": _SEARCH_CASES}),
    2: Task(
        "birthdays",
        {
            "unique_day(day, possible_birthdays)": _UNIQUE.format(1, "day"),
            "unique_month(month, possible_birthdays)": _UNIQUE.format(0, "month"),
            "contains_unique_day(month, possible_birthdays)": _CONTAINS,
        },
        {name: _BIRTHDAY_CASES.format(name, values) for name, values in _BIRTHDAYS.items()},
    ),
    3: Task("remove_extras", {"remove_extras(lst)": _REMOVE}, {"values": _REMOVE_CASES}),
}


def run(root: Path, part: str) -> None:
    if not (DATA / "data.zip").is_file():
        print(f"Real programs are left out. {__doc__}")
        return
    answers = graded(root, part)
    for task in TASKS.values():
        own = {key: answer for key, answer in answers.items() if key.startswith(task.name)}
        print_accuracy(f"Real programs: {task.name}", own)
    print_accuracy("Real programs: all three tasks", answers)


def graded(root: Path, part: str) -> Labelled:
    """Without the few that pass our cases, which differ from those of the data's own course."""
    settings, answers = 'version = 1\ntitle = "Scratch"\nseed = 1\n', Labelled()
    with zipfile.ZipFile(DATA / "data.zip") as data:
        for number, task in TASKS.items():
            rules = ", ".join(f"{rule} = 1" for rule in task.checks)
            settings += f'[exercises.{task.name}]\nassignment = "one"\ncriteria = {{ {rules} }}\n'
            _write_exercise(root, task)
            right = random.Random(number).sample(_members(data, number, "correct"), RIGHT_ANSWERS)
            for member in right:
                folder = root / "solutions" / task.name / "alternatives"
                write_whole(folder / Path(member).name, _program(data, member))
            marks = _tutors_marks(number)
            for member in _members(data, number, "wrong"):
                if int(member[-6:-3]) % EVERY == REMAINDER[part]:
                    label = {"fair": marks[name]} if (name := Path(member).name) in marks else {}
                    answer = {"kind": "wrong", "source": _program(data, member)} | label
                    answers[f"{task.name}/{Path(member).stem}"] = answer
    write_whole(root / "solutions/course.toml", settings)
    measure(*S2S, "build", cwd=root)
    grade_set(root, answers)
    failing = {key: a for key, a in answers.items() if a["result"]["status"] != "passed"}
    print(f"Of {len(answers)} real programs, {len(failing)} fail our cases.")
    return failing


def _write_exercise(root: Path, task: Task) -> None:
    marked = "def {}:\n    ### BEGIN SOLUTION{}    ### END SOLUTION\n\n\n"
    reference = "".join(marked.format(*function) for function in task.functions.items())
    checks = "from autograder.checks import call, hidden_check\n"
    checks += "".join(f"@hidden_check\ndef test_{k}(draw):{v}" for k, v in task.checks.items())
    page = "## Graded rules\n" + "".join(f"- **{rule}**: It is right.\n" for rule in task.checks)
    write_whole(root / f"solutions/{task.name}/{task.name}.py", reference)
    write_whole(root / f"solutions/{task.name}/test_hidden.py", checks)
    write_whole(root / f"assignments/{task.name}/README.md", page)


def _members(data: zipfile.ZipFile, task: int, kind: str) -> list[str]:
    return sorted(name for name in data.namelist() if f"question_{task}/code/{kind}/{kind}" in name)


def _program(data: zipfile.ZipFile, member: str) -> str:
    """The data's own harness provides this name."""
    return f"{data.read(member).decode()}\nfrom collections import OrderedDict\n"


def _tutors_marks(task: int) -> dict[str, float]:
    rows = map(json.loads, (DATA / f"task{task}_tutors.json").read_text().splitlines())
    return {row["name"]: row["score"] / 10 for row in rows if not math.isnan(row["score"])}
