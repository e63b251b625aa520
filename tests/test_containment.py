"""Each claim about confinement, with the guards on and with them off."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from autograder.errors import KitError
from autograder.sandbox.confinement import protection
from tests.attempts import ACTS
from tests.support import ROOT, copy_course, linux_only, run

pytestmark = linux_only
ALLOWED = {"own_scratch", "own_thread"}
NOBODY = 65534


def attempt(folder, guards, python=sys.executable, **options):
    return set(
        json.loads(
            run(python, "-m", "tests.attempts", folder, *guards, cwd=folder, **options).stdout
        )
    )


@pytest.fixture
def folder():
    """Other users can enter it, and it has all of ours that a worker imports."""
    with tempfile.TemporaryDirectory() as name:
        for package in ("autograder", "tests"):
            shutil.copytree(ROOT / package, Path(name, package))
        Path(name).chmod(0o755)
        yield copy_course(Path(name))


@pytest.fixture
def shared_python(folder):
    """A Python that another user can run, and the environment in which it finds our packages."""
    if os.geteuid():
        pytest.skip("only root can become another user")
    environment = {"PYTHONPATH": f"{folder}:{sysconfig.get_path('purelib')}", "HOME": str(folder)}
    for python in (sys.executable, "/usr/bin/python3"):
        try:
            command = [python, "-c", "import pydantic_core"]
            subprocess.run(command, user=NOBODY, env=environment, cwd=folder, check=True)
            return python, environment
        except (OSError, subprocess.CalledProcessError):
            continue
    pytest.skip("no other user can read this Python and its packages")


def needs_guards():
    if protection.available().guards != ["landlock", "seccomp"]:
        pytest.skip("this kernel lacks Landlock or seccomp")


def test_with_the_guards_off_every_act_works(folder):
    assert attempt(folder, []) == set(ACTS)


def test_with_the_guards_on_nothing_forbidden_works(folder):
    needs_guards()
    assert attempt(folder, ["landlock", "seccomp"]) == ALLOWED


def test_an_ordinary_user_is_as_well_protected(folder, shared_python):
    needs_guards()
    python, environment = shared_python
    run("chown", "-R", NOBODY, folder)
    assert attempt(folder, ["landlock", "seccomp"], python, user=NOBODY, env=environment) == ALLOWED


def test_without_landlock_root_uses_another_user_id(folder, shared_python):
    python, environment = shared_python
    assert attempt(folder, ["uid", "seccomp"], python, env=environment) == ALLOWED


def test_without_landlock_grading_is_refused_while_others_can_read_a_secret(folder, shared_python):
    python, environment = shared_python
    script = f"""
import sys, {protection.__name__} as protection
protection._try_landlock = lambda *abi: False
protection.available = lambda secrets: protection._probe(secrets)
print(protection.required(sys.argv[1:], unconfined=False).guards)
"""
    command = [python, "-c", script, folder / "solutions"]
    assert "chmod 700" in run(*command, cwd=folder, env=environment, code=1).output
    (folder / "solutions").chmod(0o700)
    assert "uid" in run(*command, cwd=folder, env=environment).output


def test_with_no_guard_grading_needs_the_flag(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(KitError, match="--unconfined"):
        protection.required([], unconfined=False)
    assert not protection.required([], unconfined=True).forked
