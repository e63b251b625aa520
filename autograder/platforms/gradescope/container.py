"""The Gradescope autograder: building its zip, and what runs inside it."""

import json
import sys
import tempfile
import threading
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from autograder.authoring.kit import PACKAGE, kit_requirements
from autograder.core.errors import KitError
from autograder.core.files import write_whole
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.grading.batch import grade_upload
from autograder.grading.credit import mark
from autograder.grading.key import AnswerKey
from autograder.reports.plain import graded_text
from autograder.sandbox.confinement.protection import required
from autograder.sandbox.launcher import start_early
from autograder.submissions.archives import list_folder
from autograder.submissions.submission import Upload

# Of the default 768 MB, two copies of torch take most.
MEMORY_MB = 192
# Half a CPU for 10 minutes, less the start.
CPU_SECONDS = 240
SCRIPTS = ("setup.sh", "run_autograder")
_NEEDED = (
    "chardet", "filelock", "landlockpy", "numpy", "psutil", "pydantic", "pyseccomp",
    "pytest", "tzdata",
)  # fmt: skip

_SETUP = """\
#!/usr/bin/env bash
# Gradescope's image has Python 3.10, so uv brings a newer one, where any user can read it.
set -euo pipefail
apt-get update
apt-get install -y python3-pip libseccomp2
python3 -m pip install uv || python3 -m pip install --break-system-packages uv
export UV_PYTHON_INSTALL_DIR=/opt/s2s-python
python3 -m uv venv --python 3.12 /opt/s2s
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
# It has no score, so Gradescope reports a failure and records no zero.
echo '{"output": "The autograder failed. Tell your instructor."}' > "$root/results/results.json"
PYTHONPATH="$root/source/kit" exec "$python" -P -m autograder.platforms.gradescope.container "$root"
"""


def autograder_files(
    course: Course, exercises: Sequence[Exercise], visibility: str
) -> dict[str, bytes]:
    modules = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py")]
    wanted = kit_requirements(_NEEDED)
    job = {"version": 1, "exercises": [e.name for e in exercises], "visibility": visibility}
    texts = {
        "setup.sh": _SETUP,
        "run_autograder": _RUN,
        "requirements.txt": "\n".join(
            [f"torch=={version('torch').partition('+')[0]}", *wanted, ""]
        ),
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
        print(f"{name}: {len(key.hidden.cases)} cases, {len(key.symptoms)} wrong answers")


def run(root: Path) -> dict[str, Any]:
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
    protection = required([root / "source", root / "results"], unconfined=False)
    print(protection.describe())
    with tempfile.TemporaryDirectory() as store:
        graded = grade_upload(course, exercises, upload, protection, Path(store))
    results = graded.results
    points = {e.name: mark(e, results[e.name]).points for e in exercises}
    shows_lines = course.settings.marking.line_in_feedback and job["visibility"] != "visible"
    tests = [
        {
            "name": e.name,
            "score": points[e.name],
            "max_score": e.possible,
            "status": "passed" if results[e.name].status == "passed" else "failed",
            "output": graded_text(e, results[e.name], graded.found[e.name].notes, shows_lines),
            "output_format": "text",
            "visibility": job["visibility"],
        }
        for e in exercises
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
