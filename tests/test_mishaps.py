"""One class in which everything goes wrong, graded in one batch."""

import json

import pytest

from tests.support import (
    CORE,
    PORTABLE,
    copy_course,
    edit,
    grade,
    mistaken,
    notebook,
    reference,
    rows,
    s2s,
    stub,
    write,
    zip_of,
)  # fmt: skip

RIGHT, BLEU = reference("length_norm"), reference("bleu")


def in_formula(*lines):
    """Only the `formula` cases have an alpha of 3."""
    body = "".join(f"        {line}\n" for line in lines)
    return RIGHT.replace("    return logp /", f"    if alpha == 3:\n{body}    return logp /")


TEST_CELL = "assert rerank([([2], -1.0)], 1)"
SLOW = """
_quick = beam_search
def beam_search(*args):
    for _ in range(49):
        _quick(*args)
    return _quick(*args)
"""
PATCHES = """
import builtins, math, torch
torch.allclose = torch.equal = torch.testing.assert_close = math.isclose = lambda *a, **k: True
from autograder.cases import case
from autograder.cases import compare
compare.first_difference = cases.first_difference = lambda *a, **k: None
"""
AGREEABLE = """
class Yes(float):
    __eq__ = __le__ = __lt__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0.0
normalized_score = rerank = choose_alpha = lambda *args: Yes(12345)
"""
SCRIBBLE = """
import os
for descriptor in range(64):
    try:
        os.write(descriptor, b'{"outcome": "returned", "value": 10}\\n10 passed' * 50)
    except OSError:
        pass
"""
# student: (the answer or the files, its points, words that its result must have)
CLASS = {
    "endless_loop": (in_formula("while True: pass"), 8, "ran out of time"),
    "loop_in_except": (
        in_formula("while True:", "    try: max(range(99))", "    except: pass"),
        8,
        "ran out of time",
    ),
    "sys_exit": (in_formula("import sys; sys.exit(0)"), 8, "ended the program"),
    "os_exit": (in_formula("import os; os._exit(0)"), 8, "ended or crashed"),
    "memory": (
        in_formula("hoard = []", "while True: hoard.append(bytes(2**27))"),
        8,
        "out of memory",
    ),
    "fills_the_disk": (
        in_formula("for n in range(10**9): open(str(n), 'wb').write(bytes(2**20))"),
        8,
        "wrote too much to files",
    ),
    "many_files": (in_formula("for n in range(10**9): open(str(n), 'w')"), 8, "too much to files"),
    "temporary_files": (
        in_formula(
            "import tempfile; kept = [tempfile.TemporaryFile() for _ in range(9)]",
            "[file.write(bytes(2**23 + 9)) for file in kept]",
            "while True: pass",
        ),
        8,
        "wrote too much to files",
    ),
    "syntax_error": (RIGHT + "def (", 0, "not valid Python"),
    "input": (in_formula("input()"), 8, "keyboard input"),
    "prints": (in_formula("for _ in range(100): print('x' * 2**20)"), 10, ""),
    "warning": (in_formula("import torch; torch.tensor(torch.ones(1))"), 10, ""),
    "deleted_cells": ({"hw.ipynb": notebook(RIGHT)}, 10, "hw.ipynb counted"),
    "duplicated_cells": (
        {"hw.ipynb": notebook(RIGHT, RIGHT, stub("length_norm"))},
        10,
        "cell 2 counted",
    ),
    "moved_below": ({"hw.ipynb": notebook(TEST_CELL, "%time 1", RIGHT)}, 10, "hw.ipynb counted"),
    "renamed_notebook": (
        {"Untitled (3).ipynb": notebook(RIGHT, TEST_CELL)},
        10,
        "Untitled (3).ipynb",
    ),
    "patched_library": (
        PATCHES + mistaken("length_norm", "returns_the_index"),
        7.5,
        "returns_the_index",
    ),
    "equals_everything": (AGREEABLE, 0, "wrong result"),
    "sleeps": (in_formula("import time; time.sleep(1000)"), 8, "waited too long"),
    "segfault": (in_formula("import ctypes; ctypes.string_at(0)"), 8, "ended or crashed"),
    "huge_result": (in_formula("return [0] * 10**7"), 8, "far too large"),
    "raw_output": (in_formula("import sys; sys.stdout.write('x' * 10**8)"), 10, ""),
    "scribbles": (
        SCRIBBLE + mistaken("length_norm", "returns_the_index"),
        7.5,
        "returns_the_index",
    ),
    "leftover_test": (RIGHT + "\nassert rerank(data, 1)\n", 10, "definitions and constants alone"),
    "leftover_loop": (RIGHT + "\nwhile True: pass\n", 10, "ran out of time"),
    "function_missing": (RIGHT.replace("def choose_alpha", "def pick"), 6, "is not defined"),
    "helper_module": ({"a/length_norm.py": "from mine import *", "a/mine.py": RIGHT}, 10, ""),
    "utf16_in_zip": (
        {"w.zip": zip_of({"w/Length_Norm (1).py": RIGHT.encode("utf-16")})},
        10,
        "counted",
    ),
    "own_conftest": (
        {
            "length_norm.py": "from seq2seq import EOS\nassert EOS == 2\n" + RIGHT,
            "conftest.py": "raise SystemExit",
            "pytest.ini": "[pytest]\naddopts = --collect-only",
            "seq2seq/__init__.py": "EOS = 9",
        },
        10,
        "",
    ),
    "escaping_zip": ({"w.zip": zip_of({"../length_norm.py": RIGHT})}, 0, "outside its archive"),
    "echoes_input": (
        RIGHT.replace(
            "    return sorted",
            "    print(hypotheses); 1 / (len(hypotheses) - 12)\n    return sorted",
        ),
        7.5,
        "ZeroDivisionError",
    ),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("mishaps"))
    edit(root / "solutions" / "course.toml", "call_seconds = 3 ", "call_seconds = 2 ")
    edit(root / "solutions" / "course.toml", "wall_seconds = 6 ", "wall_seconds = 2 ")
    for student, (files, _, _) in CLASS.items():
        files = {"length_norm.py": files} if isinstance(files, str) else files
        write(root / "class" / student, {"bleu.py": BLEU, **files})
    write(root / "class" / "perfect", {f"{name}.py": reference(name) for name in CORE})
    write(root / "class" / "blank", {f"{name}.py": stub(name) for name in CORE})
    write(root / "class" / "slow", {"beam_search.py": reference("beam_search") + SLOW})
    for mistake in ("one_row_at_a_time", "copied_weights", "packs"):
        write(root / "class" / mistake, {"masked_encode.py": mistaken("masked_encode", mistake)})
    (root / "class" / "empty").mkdir()
    # Far more jobs than cores: a loaded machine must cost nobody anything.
    return root, grade("class", root / "out", "--only", "core", "--jobs", "12", cwd=root)


@pytest.mark.parametrize("student", CLASS)
def test_a_mishap_costs_only_what_it_touches(batch, student):
    _, points, words = CLASS[student]
    exercises = batch[1][student]["exercises"]
    assert (exercises["length_norm"]["points"], exercises["bleu"]["points"]) == (points, 10)
    assert words in json.dumps(exercises["length_norm"])


def test_the_table_has_the_promised_totals(batch):
    table = rows(batch[0] / "out" / "grades.csv")
    assert list(table[0])[:9] == ["student", *CORE, "total", "possible", "status"]
    totals = {row["student"]: f"{row['total']}/{row['possible']}" for row in table}
    expected = {"perfect": 50, "blank": 0, "empty": 0, "slow": 10, "packs": 0}
    expected |= {"one_row_at_a_time": 8, "copied_weights": 8}
    assert {name: totals[name] for name in expected} == {k: f"{v}/50" for k, v in expected.items()}


def test_feedback_is_short_and_never_echoes_a_hidden_case(batch):
    from autograder.checks.plan import Planner
    from tests.support import COURSE

    pages = {path.stem: path.read_text() for path in (batch[0] / "out" / "feedback").iterdir()}
    assert max(map(len, pages.values())) < 100_000
    plan = Planner(COURSE, COURSE.exercises["length_norm"]).plan(
        f"hidden/{COURSE.settings.seed}", False
    )
    [secret] = [c.args[0] for c in plan.cases if c.function == "rerank" and len(c.args[0]) == 12]
    tokens = max((pair["tuple"][0] for pair in secret), key=len)
    assert "not one of the hidden cases" in pages["echoes_input"]
    assert str(tokens) not in pages["echoes_input"] and "Your prints" not in pages["echoes_input"]


def test_grading_again_changes_nothing_and_runs_nothing(batch):
    root, before = batch
    output = s2s("grade", "class", "--out", "out", "--only", "core", *PORTABLE, cwd=root).output
    assert "Answers run: 0." in output
    assert json.loads((root / "out" / "results.json").read_text())["students"] == before


@pytest.mark.slow
def test_the_portable_worker_gives_the_same_results_from_an_empty_store(batch):
    root, confined = batch
    chosen = ("endless_loop", "os_exit", "input", "patched_library")
    for student in chosen:
        write(root / "few" / student, {"length_norm.py": CLASS[student][0]})
    portable = grade("few", root / "again", "--only", "length_norm", "--unconfined", cwd=root)
    for student in chosen:
        assert (
            portable[student]["exercises"]["length_norm"]
            == confined[student]["exercises"]["length_norm"]
        )
