"""The Gradescope autograder: building its zip, and what runs inside it."""

import json
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from autograder.answers.archives import list_folder
from autograder.authoring.kit import PACKAGE, kit_requirements
from autograder.classroom.batch import grade_upload
from autograder.classroom.submission import Upload
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import write_whole
from autograder.grading.key import AnswerKey
from autograder.marking.scoring import score
from autograder.reports.plain import graded_text
from autograder.runner.budget import RunBudget
from autograder.sandbox.confinement.protection import required
from autograder.sandbox.launcher import start_early

# Of the default 768 MB, two copies of torch take most.
MEMORY_MB = 192
# Half a CPU for 10 minutes, less the start.
CPU_SECONDS = 240
# By the clock, for all answers and their repairs. The rest of the 10 minutes is a margin.
RUN_SECONDS = 510
METADATA = "submission_metadata.json"
SCRIPTS = ("setup.sh", "run_autograder")
_NEEDED = (
    "chardet", "filelock", "landlockpy", "psutil", "pydantic", "pyseccomp",
    "pytest", "tzdata",
)  # fmt: skip

_SETUP = """\
#!/usr/bin/env bash
# Gradescope's image has Python 3.10, so uv brings the instructor's, where any user can read it.
set -euo pipefail
apt-get update
apt-get install -y python3-pip libseccomp2
python3 -m pip install uv || python3 -m pip install --break-system-packages uv
export UV_PYTHON_INSTALL_DIR=/opt/s2s-python
python3 -m uv venv --python {python} /opt/s2s
python3 -m uv pip install --python /opt/s2s/bin/python --torch-backend cpu --compile-bytecode \\
    -r /autograder/source/requirements.txt
# The answer keys stay in the image, so that no submission waits for them.
PYTHONPATH=/autograder/source/kit /opt/s2s/bin/python -P -c \\
    'from autograder.platforms.gradescope.container import keep_keys; keep_keys("/autograder")'
"""
_RUN = """\
#!/usr/bin/env bash
set -u
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
python=${S2S_PYTHON:-/opt/s2s/bin/python}
[ -x "$python" ] || python=python3
mkdir -p "$root/results"
# Where Landlock is missing, answers run as another user, and these modes are the guard.
chmod go-rwx "$root/source" "$root/results" "$root/submission" 2>/dev/null
# This holds the hidden results of earlier submissions.
chmod go-rwx "$root/submission_metadata.json" 2>/dev/null
# It has no score, so Gradescope reports a failure and records no zero.
echo '{"output": "The autograder failed. Tell your instructor."}' > "$root/results/results.json"
PYTHONPATH="$root/source/kit" exec "$python" -P -m autograder.platforms.gradescope.container "$root"
"""


def autograder_files(
    course: Course, exercises: Sequence[Exercise], visibility: str
) -> dict[str, bytes]:
    modules = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py")]
    # The versions that the handout records, and that the self-check keeps students to.
    pinned = [f"{name}=={version(name).partition('+')[0]}" for name in ("torch", "numpy")]
    job = {"version": 1, "exercises": [e.name for e in exercises], "visibility": visibility}
    texts = {
        "setup.sh": _SETUP.format(python="{}.{}".format(*sys.version_info)),
        "run_autograder": _RUN,
        "requirements.txt": "\n".join([*pinned, *kit_requirements(_NEEDED), ""]),
        "job.json": json.dumps(job),
    }
    return (
        {name: text.encode() for name, text in texts.items()}
        | {f"course/{name}": content for name, content in course.grading_files().items()}
        | {
            f"kit/autograder/{path.as_posix()}": (PACKAGE / path).read_bytes()
            for path in modules
            if path.parts[0] != "bundled"
        }
    )


def keep_keys(root: str) -> None:
    job = json.loads(Path(root, "source", "job.json").read_text(encoding="utf-8"))
    course = Course.find(Path(root, "source", "course"))
    for name in job["exercises"]:
        key = AnswerKey(course, name, threading.RLock())
        print(f"{name}: {len(key.graded.cases)} cases, {len(key.symptoms)} wrong answers")


def _last_due_date(root: Path) -> tuple[datetime | None, bool]:
    """When submissions end, if that is known, and whether that is the whole class's date."""
    try:
        metadata = json.loads((root / METADATA).read_bytes())
        extensions = [user.get("assignment") or {} for user in metadata.get("users") or ()]
        common = _dates(metadata["assignment"])
        last = max([*common, *(date for own in extensions for date in _dates(own))])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None, False
    return last, last in common


def _dates(assignment: dict[str, Any]) -> list[datetime]:
    texts = filter(None, map(assignment.get, ("due_date", "late_due_date")))
    return [datetime.fromisoformat(text).astimezone(UTC) for text in texts]


def run(root: Path) -> dict[str, Any]:
    deadline = time.monotonic() + RUN_SECONDS
    job = json.loads((root / "source" / "job.json").read_text(encoding="utf-8"))
    course = Course.find(root / "source" / "course")
    limits = course.settings.limits
    memory = min(limits.memory_mb, MEMORY_MB)
    cpu = min(limits.cpu_seconds, CPU_SECONDS / len(job["exercises"]))
    limits = limits.model_copy(update={"memory_mb": memory, "cpu_seconds": cpu})
    course = course.with_settings(limits=limits)
    exercises = course.select(job["exercises"])
    folder = root / "submission"
    upload = Upload(list(list_folder(folder)) if folder.is_dir() else [])
    protection = required([root / "source", root / "results", root / METADATA], unconfined=False)
    protection = replace(protection, budget=RunBudget(deadline, len(exercises)))
    print(protection.describe())
    with tempfile.TemporaryDirectory() as store:
        graded = grade_upload(course, exercises, upload, protection, Path(store))
    results = graded.results
    points = {e.name: score(e.scheme, results[e.name]).points for e in exercises}
    for name, result in results.items():  # what is printed is for the instructor alone
        for flag in (*graded.found[name].flags, *result.flags):
            print(f"{name}: {flag}")
    # An edit is part of a solution. Gradescope can hold text back until the class's due date.
    due, is_common = _last_due_date(root)
    is_over = due is not None and due < datetime.now(UTC)
    shows_edits = is_over or (is_common and job["visibility"] == "after_due_date")

    def text(exercise: Exercise, with_edits: bool) -> str:
        result, found = results[exercise.name], graded.found[exercise.name]
        source = found.answer.source if found.answer else ""
        return graded_text(exercise, result, found.notes, with_edits, source, found.cells)

    tests = [
        {
            "name": e.name,
            "score": points[e.name],
            "max_score": e.possible,
            "status": "passed" if results[e.name].status == "passed" else "failed",
            "output": text(e, shows_edits),
            "output_format": "text",
            "visibility": job["visibility"],
        }
        for e in exercises
    ]
    if is_common and not is_over and job["visibility"] == "visible":
        tests += [
            {
                "name": f"{e.name}, with an edit that gets further",
                "score": 0,
                "max_score": 0,
                "output": text(e, with_edits=True),
                "output_format": "text",
                "visibility": "after_due_date",
            }
            for e in exercises
            if text(e, with_edits=True) != text(e, with_edits=False)
        ]
    # A file that is missing or does not load is worth knowing about before the deadline.
    problems = [f"{name}: {result.problem}" for name, result in results.items() if result.problem]
    return {
        "score": round(sum(points.values()), 4),
        "output": "\n".join(problems) or "Your files were found and read.",
        "output_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


if __name__ == "__main__":
    home = Path(sys.argv[1])
    start_early()
    try:
        write_whole(home / "results" / "results.json", json.dumps(run(home)))
    except KitError as error:
        sys.exit(f"s2s: {error}")
