"""Nothing is lost, and nothing is graded twice."""

import re
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import psutil
import pytest

from tests.support import (
    S2S,
    copy_course,
    edit,
    grade,
    linux_only,
    reference,
    results,
    rows,
    s2s,
    wait_for,
    write,
)  # fmt: skip

pytestmark = linux_only
SIZE = 40
GRADE = ["grade", "class", "--out", "out", "--only", "length_norm"]


@pytest.fixture
def root(tmp_path):
    files = {f"s{n:02}/length_norm.py": f"{reference('length_norm')}# {n}" for n in range(SIZE)}
    write(tmp_path / "class", files)
    return copy_course(tmp_path)


def new_answers(output):
    return int(re.search(r"Answers run: (\d+)", output)[1])


def start(root, *arguments):
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A shell has background jobs ignore Ctrl-C, and their children inherit that.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen([*S2S, *GRADE, *arguments], cwd=root, preexec_fn=listening, **pipe)


def assert_goes_on(root):
    assert 0 < new_answers(s2s(*GRADE, cwd=root).output) < SIZE
    assert [student["total"] for student in results(root / "out").values()] == [10] * SIZE


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_is_resumed(root, ending):
    with start(root, "--jobs", "1") as process:
        wait_for(lambda: len(list(root.glob("out/feedback/*.html"))) >= 2)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate()[0]
    assert family

    def alive(member):
        try:
            return member.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, family)), 30)
    assert_goes_on(root)


def test_a_full_disk_stops_the_run_and_records_no_zero(root):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    assert "disk full" in s2s(*GRADE, cwd=root, code=2, preexec_fn=small_disk).output
    assert not (root / "out" / "grades.csv").exists()
    assert_goes_on(root)


def test_two_runs_on_one_folder_take_turns(root):
    with start(root) as first, start(root) as second:
        outputs = [first.communicate()[0], second.communicate()[0]]
    assert sorted(map(new_answers, outputs)) == [0, SIZE]
    with closing(sqlite3.connect(root / "out" / "results.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        database.execute("PRAGMA user_version = 99")
    assert "format 99" in s2s(*GRADE, cwd=root, code=2).output


def test_only_what_changed_is_graded_again(tmp_path):
    root, out = copy_course(tmp_path), tmp_path / "out"
    files = {"length_norm.py": "from mine import *", "mine.py": reference("length_norm")}
    write(root / "class" / "a", files | {"bleu.py": reference("bleu")})
    command = [*GRADE[:-1], "length_norm,bleu"]
    assert new_answers(s2s(*command, cwd=root).output) == 2

    edit(root / "class" / "a" / "mine.py", "max(alphas", "max(alphas[::-1]")
    assert new_answers(s2s(*command, cwd=root).output) == 1
    assert results(out)["a"]["total"] == 19

    edit(
        root / "solutions" / "course.toml",
        "points = 10\ncriteria = { clip",
        "points = 5\ncriteria = { clip",
    )
    assert new_answers(s2s(*command, cwd=root).output) == 0
    assert results(out)["a"]["total"] == 14

    edit(root / "solutions" / "bleu" / "test_hidden.py", "(n, 3 * n)", "(n, 4 * n)")
    assert new_answers(s2s(*command, cwd=root).output) == 1

    assert "no longer cover bleu" in s2s(*GRADE, cwd=root).output

    # A broken check keeps the earlier result, and gives a newcomer no grade instead of 0.
    edit(root / "solutions" / "bleu" / "test_hidden.py", "(n, 4 * n)", "(n, typo)")
    write(root / "class" / "b", files | {"bleu.py": reference("bleu")})
    students = grade("class", out, *command[4:], cwd=root, code=1)
    assert (students["a"]["total"], students["a"]["status"]) == (14, "stale")
    assert "typo" in students["a"]["flags"][0]
    assert "typo" not in (out / "feedback" / "b.html").read_text()
    row = rows(out / "grades.csv")[1]
    assert [row[k] for k in ("length_norm", "bleu", "total", "status")] == [
        "10",
        "",
        "",
        "grader_error",
    ]
    # Nor does the result of an earlier answer stand for a new one.
    write(root / "class" / "a", {"bleu.py": reference("bleu") + "# changed"})
    assert grade("class", out, *command[4:], cwd=root, code=1)["a"]["total"] is None
