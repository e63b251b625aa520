"""`s2s verify` holds for the core, and marks are as recorded. `make proof` does this for all."""

import random
import re
import sys

import pytest

from bench import golden
from tests.support import CORE, COURSE, copy_course, edit, mistaken, run, s2s, write


def test_the_core_is_proven_with_mutants():
    output = s2s("verify", "--mutants", "--only", "core").output
    for name in CORE:
        row = re.search(rf"{name} +100% +0% +\d+% +(\d+)/\1 +(\d+)/\2 +\2/\2 .* yes", output)
        assert int(row[1]) >= 3 and int(row[2]) >= (6 if name == "length_norm" else 10)


@pytest.mark.slow
def test_the_other_exercises_are_proven():
    others = [name for name in COURSE.exercises if name not in CORE]
    output = s2s("verify", "--only", ",".join(others)).output
    for name in others:
        row = re.search(rf"{name} +100% +0% +\d+% +(\d+)/\1 +(\d+)/\2 +\2/\2 .* yes", output)
        assert int(row[1]) >= 2 and int(row[2]) >= 5


def test_a_sample_of_the_answers_has_its_recorded_marks(tmp_path):
    recorded = golden.recorded()
    sample = random.Random(0).sample(sorted(recorded), 30)
    assert sum(bool(recorded[key]["lines"]) for key in sample) >= 10
    assert golden.marks(tmp_path, sample) == {key: recorded[key] for key in sample}


@pytest.mark.slow
def test_the_core_is_proven_on_another_seed(tmp_path):
    edit(copy_course(tmp_path) / "solutions" / "course.toml", "seed = 6050", "seed = 1")
    assert "holds on 1 seed" in s2s("verify", "--only", "core", cwd=tmp_path).output


def test_the_hidden_checks_can_be_run_by_hand(tmp_path):
    write(tmp_path, {"length_norm.py": mistaken("length_norm", "nothing_when_no_hits")})
    command = [sys.executable, "-m", "pytest", "solutions/length_norm", f"--answers={tmp_path}"]
    output = run(*command, code=1).output
    assert "1 failed, 5 passed" in output and "test_alpha_ties" in output
