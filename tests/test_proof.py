"""`s2s verify` holds for the course."""

import re
import sys

from tests.support import CORE, COURSE, copy_course, edit, mistaken, run, s2s, write


def test_every_exercise_is_proven_with_mutants():
    output = s2s("verify", "--mutants").output
    for name in COURSE.exercises:
        row = re.search(rf"{name} +100% +0% +\d+% +(\d+)/\1 +(\d+)/\2 +\2/\2 .* yes", output)
        least = (2, 5) if name not in CORE else (3, 6 if name == "length_norm" else 10)
        assert int(row[1]) >= least[0] and int(row[2]) >= least[1]


def test_the_core_is_proven_on_other_seeds(tmp_path):
    edit(copy_course(tmp_path) / "solutions" / "course.toml", "seed = 6050", "seed = 1")
    assert "holds on 2 seeds" in s2s("verify", "--only", "core", "--seeds", 2, cwd=tmp_path).output


def test_the_hidden_checks_can_be_run_by_hand(tmp_path):
    write(tmp_path, {"length_norm.py": mistaken("length_norm", "nothing_when_no_hits")})
    command = [sys.executable, "-m", "pytest", "solutions/length_norm", f"--answers={tmp_path}"]
    output = run(*command, code=1).output
    assert "1 failed, 5 passed" in output and "test_alpha_ties" in output
