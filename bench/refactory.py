"""python -m bench.refactory DATA.zip: the faulty line in real beginners' programs.

The data is data.zip from github.com/githubhuyang/refactory (Hu et al., 2019). The course that it
is graded in is made here, from our own references and cases, and has no known mistakes.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from autograder.files import write_whole
from bench.measure import S2S, measure

EVERY = 3
_SETTINGS = """version = 1
title = "Scratch"
seed = 1
[marking]
credit_by_cause = true
[exercises.search]
assignment = "one"
criteria = { values = 1 }
[exercises.remove_extras]
assignment = "one"
criteria = { values = 1 }
"""
_REFERENCE = "def {}({}):\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION\n"
_CASES = """
from autograder.checks import call, hidden_check

@hidden_check
def test_values(draw):
"""
_SEARCH = """
    for kind in (list, tuple):
        yield call("search", 3, kind())
        for count in (1, draw.size(3, 6)):
            values = sorted(draw.sample(range(-20, 20, 2), count))
            for x in (values[0] - 1, *values, *(value + 1 for value in values)):
                yield call("search", x, kind(values))
"""
_REMOVE = """
    for values in ([], [4], [2, 2, 2, 2], [3, 1, 2], [5, 1, 5, 1, 5], [7, 7, 3, 9, 3]):
        yield call("remove_extras", values)
    for _ in range(6):
        yield call("remove_extras", [draw.randint(1, 5) for _ in range(draw.size(5, 9))])
"""
TASKS = {
    1: ("search", "x, seq", "sum(value < x for value in seq)", _SEARCH),
    3: ("remove_extras", "lst", "list(dict.fromkeys(lst))", _REMOVE),
}


def main(data: zipfile.ZipFile, root: Path) -> None:
    write_whole(root / "solutions/course.toml", _SETTINGS)
    for name, parameters, body, cases in TASKS.values():
        write_whole(root / f"solutions/{name}/{name}.py", _REFERENCE.format(name, parameters, body))
        write_whole(root / f"solutions/{name}/test_hidden.py", _CASES + cases)
        write_whole(root / f"assignments/{name}/README.md", "## Graded rules\n- **values**: All.\n")
    measure(*S2S, "build", cwd=root)
    for task, (name, *_) in TASKS.items():
        folder = f"question_{task}/code/wrong/wrong"
        for member in sorted(m for m in data.namelist() if folder in m)[::EVERY]:
            # The task's own harness provides this name.
            source = data.read(member) + b"\nfrom collections import OrderedDict\n"
            write_whole(root / name / Path(member).stem / f"{name}.py", source)
        measure(*S2S, "grade", name, "--only", name, "--out", f"{name}-grades", cwd=root)
        students = json.loads((root / f"{name}-grades/results.json").read_text())["students"]
        results = [student["exercises"][name] for student in students.values()]
        wrong = [result for result in results if result["status"] != "passed"]
        located = sum(bool(result["lines"]) for result in wrong)
        repaired = sum(result["points"] > 0 for result in wrong)
        print(
            f"task {task}: of {len(results)} programs, {len(wrong)} fail our cases; located "
            f"{located} ({located / len(wrong):.0%}), wholly repaired {repaired}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(zipfile.ZipFile(sys.argv[1]), Path(scratch))
