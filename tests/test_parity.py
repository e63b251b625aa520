"""What passes for the student passes for the grader, or someone is told."""

import json
import os
import random
import shutil
import sys
from contextlib import redirect_stdout
from io import StringIO

import pytest

from autograder.core.notebook import Notebook, current_cells
from autograder.student.commands import check
from autograder.student.packing import pack
from tests.support import (
    PORTABLE,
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


def test_a_zip_that_packs_without_a_warning_gets_full_marks(fresh, tmp_path, monkeypatch):
    draw, clean = random.Random(0), []
    for number in range(30):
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
    assert 5 < len(clean) < 27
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
    outline = json.loads((handout / "assignments/course.json").read_text())
    write(handout, {"assignments/course.json": json.dumps(outline | {"line_in_self_check": False})})
    assert words in run(sys.executable, "assignments", "pack", cwd=handout).output
    if "module" in words:
        assert words in run(*PYTEST, cwd=handout, code=1).output


TABLE = "ONES = []\nfor i in range(3):\n    ONES.append(1)\n"
OTHER_CELL = "def penalty(n): return 0\ndef corpus_bleu(): return penalty(1)"
CLASS = {
    "unused_import": (using("math.pi", "import not_installed, math"), 10, ""),
    "lazy_import": (using("torch.broadcast_shapes((1,), (2,))", "import torch"), 10, ""),
    "table": (notebook(TABLE, using("logp *= ONES[2]")), 10, ""),
    "own_helper": (
        notebook(using("logp *= penalty(1)", "def penalty(n): return n"), OTHER_CELL),
        10,
        "",
    ),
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
