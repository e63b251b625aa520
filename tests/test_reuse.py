"""What is kept or shared to save time changes no mark."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from autograder.answers.answer import Answer
from autograder.course.layout import Course
from autograder.grading.grader import Grader
from autograder.grading.key import AnswerKey
from autograder.runner.runner import Runner
from autograder.sandbox.confinement.protection import available
from autograder.sandbox.sharing import is_self_contained
from tests.support import copy_course, edit, grade, reference, s2s, write

NAME = "length_norm"
RIGHT = reference(NAME)


@pytest.fixture
def root(tmp_path):
    for key in copy_course(tmp_path).rglob("*.key"):
        key.unlink()
    return tmp_path


def key_of(root):
    """Its cases, and whether they had to be worked out."""
    key = AnswerKey(Course.find(root), NAME, threading.RLock())
    return key.graded.encoded, "planner" in vars(key)


def test_one_answers_run_does_not_wait_for_anothers(root, monkeypatch):
    together, run = threading.Barrier(2, timeout=60), Runner.run

    def meeting(*args, **options):
        together.wait()
        return run(*args, **options)

    monkeypatch.setattr(Runner, "run", meeting)
    course, answer = Course.find(root), Answer(f"{NAME}.py", RIGHT)
    with Grader(course, course.select([NAME]), available()) as grader, ThreadPoolExecutor(2) as two:
        results = list(two.map(grader.grade, [NAME] * 2, [answer] * 2))
    assert [result.status for result in results] == ["passed"] * 2


def test_the_key_is_kept_privately_until_something_changes(root):
    cases, made = key_of(root)
    assert made and key_of(root) == (cases, False)
    [kept] = root.rglob("*.key")
    assert kept.is_relative_to(root / "solutions") and kept.stat().st_mode & 0o077 == 0

    kept.write_bytes(kept.read_bytes()[:-9])
    assert key_of(root) == (cases, True)
    edit(root / "solutions" / NAME / f"{NAME}.py", "return logp /", "return 1 * logp /")
    assert key_of(root) == (cases, True)
    edit(root / "solutions" / "course.toml", "seed = 6050", "seed = 1")
    assert key_of(root)[0] != cases

    s2s("handout", "--only", NAME, cwd=root)
    assert not [*(root / "handout").rglob("*.key")]


def test_a_course_that_cannot_keep_the_key_works_it_out_each_time(root):
    cases, _ = key_of(root)
    shutil.rmtree(folder := root / "solutions" / NAME / "__pycache__")
    folder.write_text("in the way")
    assert key_of(root) == key_of(root) == (cases, True)


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("import torch.nn.functional as F; from seq2seq import EOS; {}.setdefault(1)", True),
        ("import torch; torch.set_default_dtype(torch.float64)", False),
        ("from torch import set_grad_enabled as off; off(False)", False),
        ("import os", False),
        ("import math; alias = math; alias.exp = abs", False),
        ("print.__self__.sorted = list", False),
    ],
)
def test_only_an_answer_that_keeps_to_itself_shares_a_worker(text, shares):
    assert is_self_contained(Answer("a.py", text), ["seq2seq"]) is shares


def test_a_students_answers_share_a_worker_and_none_changes_anothers_score(tmp_path):
    """The spoiler names nothing suspect, so it does run in the shared worker."""
    spoiler = reference("beam_search") + "\nimport typing\ntyping.EXCLUDED_ATTRIBUTES.clear()\n"
    victim = "import typing\n" + RIGHT.replace(
        "logp /", "bool(typing.EXCLUDED_ATTRIBUTES) * logp /"
    )
    # This one would pass only if the answer before it had defined `math.power`.
    helper = reference("beam_search") + "\nimport math\nmath.power = pow\n"
    needy = "import math\n" + RIGHT.replace("length**alpha", "math.power(length, alpha)")
    assert is_self_contained(Answer("a.py", spoiler), ["seq2seq"]) and "math.power" in needy
    files = {"a/beam_search.py": spoiler, f"a/{NAME}.py": victim, "b/beam_search.py": helper}
    files |= {f"b/{NAME}.py": needy, "b/bleu.py": reference("bleu")}
    students = grade(write(tmp_path / "class", files), tmp_path / "out", "--only", "core")
    statuses = [students[student]["exercises"][NAME]["status"] for student in "ab"]
    assert statuses[0] == "passed" != statuses[1]


def test_in_a_shared_portable_worker_no_answer_spoils_the_next(tmp_path):
    uses = RIGHT.replace("return logp /", "return math.fsum([logp, seq2seq.PAD]) /")
    spoilers = ["math.fsum = min", "seq2seq.PAD = 5", "import builtins; builtins.sorted = list"]
    sources = [text for spoiler in spoilers for text in (f"{RIGHT}\n{spoiler}", uses)]
    files = {f"{n}/{NAME}.py": f"import math, seq2seq\n{s}\nN = {n}" for n, s in enumerate(sources)}
    options = ("--only", NAME, "--unconfined", "--jobs", 1)
    students = grade(write(tmp_path / "class", files), tmp_path / "out", *options)
    assert uses != RIGHT and [students[n]["total"] for n in "135"] == [10] * 3
