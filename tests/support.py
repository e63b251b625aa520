"""What several test files need."""

import csv
import io
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

from autograder.course.layout import Course
from autograder.course.markers import unmarked

ROOT = Path(__file__).parents[1]
COURSE = Course.find(ROOT)
COURSE.make_importable()
CORE = [exercise.name for exercise in COURSE.select(["core"])]
S2S = [sys.executable, "-m", "autograder"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
# Where nothing can confine a worker, grading needs the flag.
PORTABLE = [] if sys.platform == "linux" else ["--unconfined"]


def run(*command, cwd=ROOT, code=0, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=800, **options
    )
    done.output = done.stdout + done.stderr
    assert code is None or done.returncode == code, done.output
    return done


def s2s(*arguments, **options):
    return run(*S2S, *arguments, **options)


def grade(source, out, *arguments, **options):
    """The students in results.json."""
    s2s("grade", source, "--out", out, *PORTABLE, *arguments, **options)
    return results(out)


def released_kit(commit, folder):
    """A function that runs the `s2s` of that release, taken from this repository's history."""
    if not folder.exists():
        archive = folder.with_suffix(".tar")
        taken = run("git", "archive", "--output", archive, commit, code=None)
        if taken.returncode and not os.environ.get("S2S_CI"):
            pytest.skip(f"this clone lacks the commit {commit}")
        shutil.unpack_archive(archive, folder)

    def old(*arguments, cwd, **variables):
        environment = os.environ | variables | {"PYTHONPATH": str(folder)}
        return run(*S2S, *arguments, cwd=cwd, env=environment)

    return old


def results(out):
    return json.loads((out / "results.json").read_text())["students"]


def doubts(student):
    """Its flags, but for copies: most answers in these tests are made from our solutions."""
    return [flag for flag in student["flags"] if "may be a copy" not in flag]


def without_tags(html):
    return re.sub(r"<[^>]*>", "", html)


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def reference(name):
    return unmarked(COURSE.exercises[name].reference.read_text())


def stub(name):
    return COURSE.exercises[name].checks.stub


def solved(name):
    return SimpleNamespace(**runpy.run_path(str(COURSE.exercises[name].reference)))


def mistaken(name, mistake):
    exercise = COURSE.exercises[name]
    [found] = [m for m in runpy.run_path(str(exercise.mistakes))["MISTAKES"] if m.name == mistake]
    return unmarked(next(found.sources(exercise.reference.read_text())))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def notebook(*cells):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]))


def copy_course(folder):
    """With its answer keys, which hold for as long as the copy's checks are not edited."""
    for part in ("assignments", "solutions"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.pyc"))
    return folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
