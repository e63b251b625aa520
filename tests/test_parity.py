"""What passes for the student passes for the grader, or someone is told."""

import json
import os
import random
import re
import shutil
import sys
from contextlib import redirect_stdout
from io import StringIO

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.answers.notebook import Notebook, current_cells
from autograder.student.commands import check
from autograder.student.packing import pack
from tests.support import (
    PORTABLE,
    ROOT,
    copy_course,
    doubts,
    edit,
    grade,
    linux_only,
    notebook,
    reference,
    run,
    s2s,
    write,
)  # fmt: skip

RIGHT, NAME = reference("length_norm"), "length_norm"
FUNCTIONS = ["normalized_score", "rerank", "choose_alpha"]
HOME = f"assignments/{NAME}"
PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", HOME]


SPIN = """from time import process_time as now
def spin(seconds):
    end = now() + seconds
    while now() < end: pass
"""


def using(line, top=""):
    return top + "\n" + RIGHT.replace("    return logp /", f"    {line}\n    return logp /")


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    s2s("handout", "--out", folder := tmp_path_factory.mktemp("parity") / "handout", "--only", NAME)
    return folder


@pytest.fixture
def handout(fresh, tmp_path):
    return shutil.copytree(fresh, tmp_path / "handout")


PLACES = [HOME, "assignments", ".", "lib", f"{HOME}/sub", "assignments/lib", "assignments/seq2seq"]
IMPORTS = [
    "from {m} import one", "import {m}; one = {m}.one", "from sub.{m} import one",
    "from lib.{m} import one", "from .{m} import one", "from seq2seq.{m} import one",
    "from assignments.length_norm.{m} import one", "from sub import one",
    "import sys; sys.path.append('lib'); from {m} import one",
    "import importlib; one = importlib.import_module('{m}').one",
]  # fmt: skip


@pytest.mark.slow
def test_a_zip_that_packs_without_a_warning_gets_full_marks(fresh, tmp_path, monkeypatch):
    draw, clean = random.Random(0), []
    for number in range(16):
        home = shutil.copytree(fresh, tmp_path / f"home{number}", ignore=lambda *_: ["_kit"])
        module = draw.choice(["tools", "test_utils", "length_norm2", "old"])
        place, line = draw.choice([HOME, *PLACES]), draw.choice(IMPORTS).format(m=module)
        body = draw.choice(
            ["def one(): return 1", "from deeper import one", "from .deeper import one"]
        )
        files = {f"{place}/{module}.py": body, f"{place}/deeper.py": "def one(): return 1"}
        files |= (
            {f"{HOME}/sub/__init__.py": f"from .{module} import one"} if number % 3 == 0 else {}
        )
        write(home, files | {f"{HOME}/{NAME}.py": using("logp *= one()", line)})
        # As under pytest, which puts these on the path.
        monkeypatch.setattr(sys, "path", [str(home), str(home / HOME), *sys.path])
        with redirect_stdout(said := StringIO()), monkeypatch.context() as patch:
            patch.chdir(home)
            patch.setattr("autograder.student.progress.MAX_SEARCHES", 0)
            before = {*sys.modules}
            passed = check(home / "assignments", [NAME])
            pack(home / "assignments", [NAME], tmp_path / "class" / f"s{number}.zip")
            for name in {module, "deeper", "sub", "lib"} - before:
                sys.modules.pop(name, None)
        monkeypatch.undo()
        clean += [f"s{number}"] * (passed and "Warning" not in said.getvalue())
    students = grade(tmp_path / "class", tmp_path / "out", "--only", NAME)
    assert 3 < len(clean) < 14
    assert {
        name: (students[name]["total"], doubts(students[name])) for name in clean
    } == dict.fromkeys(clean, (10, []))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"mine.py": "", "answer": using("mine", "import mine")}, "no module named 'mine'"),
        ({"assignments/seq2seq/x.py": "", "answer": RIGHT}, "you have added seq2seq/x.py"),
        (
            {"answer": using(f"open('{HOME}/debug.log', 'a').close()")},
            "something that the grader lacks",
        ),
        ({"answer": using("open(__file__ + '.log', 'a').close()")}, "which the grader cannot"),
        ({"answer": using("match alpha:\n        case _: pass")}, "the grader's Python 3.9"),
        ({"answer": using("spin(1.6 * (alpha == 3))", SPIN)}, "is slow"),
    ],
)
def test_the_self_check_and_pack_warn_first(handout, files, words):
    write(handout, {f"{HOME}/{NAME}.py" if k == "answer" else k: v for k, v in files.items()})
    edit(handout / "assignments/grader.json", "[{}, {}]".format(*sys.version_info), "[3, 9]")
    manifest = json.loads((handout / "assignments/course.json").read_text())
    write(
        handout, {"assignments/course.json": json.dumps(manifest | {"line_in_self_check": False})}
    )
    assert words in run(sys.executable, "assignments", "pack", cwd=handout).output
    if "module" in words:
        assert words in run(*PYTEST, cwd=handout, code=1).output


TABLE = "ONES = []\nfor i in range(3):\n    ONES.append(1)\n"
OTHER_CELL = "def penalty(n): return 0\ndef corpus_bleu(): return penalty(1)"
ANNOTATED = using(
    "logp *= Scale().factor",
    """from dataclasses import dataclass
from typing import ClassVar
@dataclass
class Scale:
    shared: ClassVar[list] = []
    factor: Number = 1
LIMIT: Count = 3""",
).replace("logp: float", "logp: Tensor")
CLASS = {
    "unused_import": (using("math.pi", "import not_installed, math"), 10, ""),
    "lazy_import": (using("torch.broadcast_shapes((1,), (2,))", "import torch"), 10, ""),
    "table": (notebook(TABLE, using("logp *= ONES[2]")), 10, ""),
    "own_helper": (
        notebook(using("logp *= penalty(1)", "def penalty(n): return n"), OTHER_CELL),
        10,
        "",
    ),
    "annotations": (ANNOTATED, 10, ""),
    "annotated_cells": (notebook(ANNOTATED), 10, ""),
    "newer_python": (using("math.later_sum([])", "import math"), None, "math.later_sum"),
    "newer_torch": (using("torch.later_sum([])", "import torch"), None, "torch.later_sum"),
    "package": (using("not_installed.go()", "import not_installed"), None, "'not_installed'"),
    "path": (using(f"open('{HOME}/debug.log', 'a')"), None, "debug.log"),
    "syntax": (using("type Score = float ? 1"), 0, "may be in a later one"),
    "unloadable": (RIGHT + "def (", 0, "No answer loads"),
}


def test_the_grader_gives_full_marks_or_says_what_it_lacks(tmp_path):
    course = copy_course(tmp_path)
    edit(course / "solutions/course.toml", "call_seconds = 3 ", "call_seconds = 0.4 ")
    for student, (text, _, _) in CLASS.items():
        write(course / "class" / student, {"hw.ipynb" if text[0] == "{" else f"{NAME}.py": text})
    students = grade("class", course / "out", "--only", NAME, cwd=course)
    for student, (_, total, words) in CLASS.items():
        flags = " ".join(doubts(students[student]))
        assert total in (None, students[student]["total"]), student
        assert words in flags and bool(words) == bool(flags), student


@pytest.mark.slow
def test_a_result_is_reused_only_while_all_that_it_rests_on_is_the_same(tmp_path):
    course, packages = copy_course(tmp_path / "course"), tmp_path / "site-packages"
    write(course, {f"class/a/{NAME}.py": using("extra.go()", "import extra")})
    write(course, {"solutions/shared/__init__.py": "", "../site-packages/x.txt": ""})
    path = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))

    def again(code=0):
        command = ["grade", "class", "--only", NAME, *PORTABLE]
        return s2s(*command, cwd=course, env=os.environ | {"PYTHONPATH": path}, code=code).output

    assert "No module named 'extra'" in again()
    write(packages, {"extra.py": "def go(): pass"})
    assert "10/10" in again()
    write(course, {"solutions/shared/__init__.py": "SIZE = 2"})
    assert "Answers run: 1" in again()
    edit(course / f"solutions/{NAME}/{NAME}.py", "return logp /", "return 2 * logp /")
    assert "Run: s2s build" in again(code=1)


@linux_only
def test_a_package_that_is_made_of_links_can_be_imported(tmp_path):
    write(tmp_path, {"store/linked/__init__.py": "", "store/linked/late.py": "x = 1"})
    (tmp_path / "site-packages/linked").mkdir(parents=True)
    for path in (tmp_path / "store/linked").iterdir():
        (tmp_path / "site-packages/linked" / path.name).symlink_to(path)
    write(tmp_path, {f"class/a/{NAME}.py": using("import linked.late")})
    path = os.pathsep.join([str(tmp_path / "site-packages"), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path.rstrip(os.pathsep)}
    assert (
        grade(tmp_path / "class", tmp_path / "out", "--only", NAME, env=environment)["a"]["total"]
        == 10
    )


@pytest.mark.parametrize(
    ("old", "new"), [("alpha):", "alpha)"), ("import math\n", ""), ("def rerank", "def rank")]
)
def test_a_notebooks_check_judges_the_cell_as_it_now_is(old, new):
    cell = "import math\n" + "".join(f"def {f}(x, alpha):\n    return math.e\n" for f in FUNCTIONS)
    history = [cell, "check('length_norm')", edited := cell.replace(old, new, 1)]
    judged = Notebook(current_cells(history, FUNCTIONS)).extract(FUNCTIONS)
    assert judged.source == Notebook([edited]).extract(FUNCTIONS).source


def test_an_old_python_is_told_so(handout):
    code = "import sys; sys.version_info = (3, 10); import selfcheck"
    assert (
        "need Python 3.11"
        in run(sys.executable, "-c", code, cwd=handout / "assignments", code=1).output
    )


def test_annotations_in_an_answer_and_its_helper_cost_nothing_at_home(handout):
    answer = "from tools import one\n" + ANNOTATED.replace("Scale().factor", "one(Scale().factor)")
    helper = "def one(x: np.ndarray) -> Nothing: return x"
    write(handout / HOME, {f"{NAME}.py": answer, "tools.py": helper})
    output = run(sys.executable, "assignments", "check", cwd=handout).output
    assert "10/10" in output and "Warning" not in output and "While loading" not in output


def test_names_that_the_grader_lacks_are_warned_of_and_fail_validate(handout):
    path = handout / "assignments/grader.json"
    facts = json.loads(path.read_text())
    newer = {"math": "fsum", "itertools": "pairwise", "torch.nn.functional": "silu"}
    newer |= {"torch.Tensor": "nanmean"}
    for owner, name in (newer | {"typing": "Self"}).items():
        facts["names"][owner] = facts["names"][owner].replace(f" {name} ", " ")
    path.write_text(json.dumps(facts))
    top = "import math, torch, torch.nn.functional as F\nfrom itertools import pairwise as p\n"
    top += "import typing\nLIMIT: typing.Self = 1"
    line = "math.fsum([]), p([]), F.silu(torch.ones(1)).nanmean().item(), math.pi"
    write(handout / HOME, {f"{NAME}.py": using(line, top)})
    output = run(sys.executable, "assignments", "pack", cwd=handout).output
    assert output.count("Warning") == 4 and all(f"{o}.{n}," in output for o, n in newer.items())

    validate = [sys.executable, "-c", f"from selfcheck import validate; validate('{NAME}')"]
    home, asked = handout / "assignments", os.environ | {"NBGRADER_EXECUTION": "validate"}
    assert run(*validate, cwd=home).output == ""
    assert "uses math.fsum" in run(*validate, cwd=home, env=asked, code=1).output
    first_format = {key: facts[key] for key in ("python", "packages", "given")} | {"version": 1}
    path.write_text(json.dumps(first_format))
    assert "10/10" in run(*validate, cwd=home, env=asked).output


HELPED = using("logp *= scale(1)", "def scale(n):\n    return n")


@pytest.mark.slow
def test_an_inline_notebook_speaks_of_cells_and_is_graded_as_it_was_checked(tmp_path):
    s2s("handout", "--notebook", "--only", NAME, "--out", tmp_path)
    page = nbformat.read(tmp_path / "core.ipynb", 4)
    code, check = nbformat.v4.new_code_cell, f'check("{NAME}")'
    example = f"from selfcheck import run\nprint(run('{NAME}', 'normalized_score', -2.0, 4, 1))"
    validate = "import os; os.environ['NBGRADER_EXECUTION'] = 'validate'\n"
    validate += f"validate('{NAME}'); del os.environ['NBGRADER_EXECUTION']"
    right = HELPED.replace("logp: float", "logp: Tensor")
    wrong = right.replace("return n\n", "return m\n")
    scratch = "def scale(n): return 0\nmax = 3"
    texts = [wrong, check, example, f'hint("{NAME}", 1)', right, example, check, scratch, validate]
    cells = [*map(code, texts)]
    page.cells[3:] = cells
    NotebookClient(page, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    said = [
        "".join(o.get("text") or "\n".join(o.get("traceback", ())) for o in cell.outputs)
        for cell in cells
    ]
    assert "Cell [2], line 2, in scale" in said[1] and "Cell [2], line 2, in scale" in said[2]
    assert "Hint 1" in said[3] and not re.search(r"\.py\b|\.md\b", "".join(said[:4]))
    assert said[4] == "" and said[5] == "-0.5\n" and "10/10" in said[6] and "10/10" in said[8]

    page.cells[3:] = map(code, [right, check, scratch])
    write(tmp_path / "class/scratch", {"core.ipynb": nbformat.writes(page)})
    page.cells[3:] = map(code, [wrong, "def scale(n): return n", check, "from os import *"])
    write(tmp_path / "class/fixed_above", {"core.ipynb": nbformat.writes(page)})
    students = grade(tmp_path / "class", tmp_path / "out", "--only", NAME)
    assert [student["total"] for student in students.values()] == [10, 10]


def test_each_extracted_line_knows_its_cell_and_line():
    cells = ["", "%time 1\nK = [\n  1]\nprint(K)", "# mine\n@cache\ndef f():\n\n    return K"]
    cells.append("x = 1; from functools import cache")
    found = Notebook(cells).extract(["f"])
    lines = found.source.split("\n")
    assert {*found.origins} >= {number for number, text in enumerate(lines, 1) if text}
    for number, (cell, line) in found.origins.items():
        assert cells[cell - 1].split("\n")[line - 1].endswith(lines[number - 1])


LAB_EDITS = [
    ("slice(1000)", "slice(4000)"), ("1j", "2j"), ("...", "NotImplemented"),
    ("Fraction(1, 2)", "Fraction(1, 3)"), ("numpy.ones(2)", "numpy.zeros(2)"),
    ("math.sin", "math.cos"), ("{1: 'a'}", "{2: 'a'}"), ("Path('a')", "Path('b')"),
    ("partial(max, 1)", "partial(max, 2)"), ("deque([1])", "deque([2])"),
    ("[1, 23, max]", "[12, 3, max]"), ("re.compile('a')", "re.compile('b')"),
    ("SimpleNamespace(sizes=[1])", "SimpleNamespace(sizes=[2])"),
    ("torch.device('cpu')", "torch.device('meta')"), ("cache(lambda: 1)", "cache(lambda: 2)"),
]  # fmt: skip
LAB_SCRIPT = """
import math, re, numpy, torch
from collections import deque
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from autograder.student.lab import Lab
lab = Lab(Path({root!r}), "padding", {{}}, Path({answers!r}))
torch.manual_seed(0)
model = torch.nn.GRU(2, 2)
for text in {values!r}:
    value = eval(text)
    lab.cached("m", lambda: print("trained") if model or value.sizes else 0, [])
"""


@pytest.mark.slow
def test_a_lab_trains_again_for_a_change_to_a_value_of_any_type_and_only_then(tmp_path):
    values = [text for pair in LAB_EDITS for text in pair]
    places = {"root": str(ROOT / "assignments"), "answers": str(ROOT / "solutions")}
    command = [sys.executable, "-c", LAB_SCRIPT.format(values=values, **places)]
    assert run(*command, cwd=tmp_path).output.count("trained") == len(values)
    assert "trained" not in run(*command, cwd=tmp_path).output
