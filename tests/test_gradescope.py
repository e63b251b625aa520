"""The Gradescope zip, run in that platform's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from autograder.runner.budget import RunBudget
from bench.measure import tree_memory
from tests.support import CORE, edit, linux_only, reference, run, s2s, write

pytestmark = linux_only
HOARDER = "def rerank(*args):\n    kept = []\n    while True:\n        kept.append(b'x' * 2**24)\n"
UPLOADS = {
    "perfect": ({f"{name}.py": reference(name) for name in CORE}, 50),
    "unparsable": ({"bleu.py": "def (<eos>", "length_norm.py": HOARDER}, 0),
    "empty": ({}, 0),
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("gradescope") / "autograder.zip"
    s2s("gradescope", "--only", "core", "--out", path)
    return zipfile.ZipFile(path)


@pytest.mark.parametrize("upload", UPLOADS)
def test_run_autograder_writes_valid_results_within_768_mb(archive, tmp_path, upload):
    files, score = UPLOADS[upload]
    assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    archive.extractall(tmp_path / "source")
    run("bash", "-n", tmp_path / "source" / "setup.sh")
    if upload == "perfect":  # as the last step of setup.sh does
        step = (tmp_path / "source" / "setup.sh").read_text().splitlines()[-1].strip(" '")
        kit = {"PYTHONPATH": str(tmp_path / "source" / "kit")}
        run(sys.executable, "-P", "-c", step.replace("/autograder", str(tmp_path)), env=kit)
    keys = {path: path.stat().st_ino for path in tmp_path.rglob("*.key")}
    assert len(keys) == 2 * len(CORE) * (upload == "perfect")
    script = shutil.copy(tmp_path / "source" / "run_autograder", tmp_path)
    os.chmod(script, 0o755)
    (tmp_path / "submission").mkdir()
    write(tmp_path / "submission", files)
    peak = 0
    with subprocess.Popen(
        [script], env={"S2S_PYTHON": sys.executable, "PATH": os.defpath}
    ) as process:
        while process.poll() is None:
            peak = max(peak, tree_memory(process.pid))
            time.sleep(0.03)
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert process.returncode == 0 and 0 < peak < 768 * 2**20
    assert all(path.stat().st_ino == before for path, before in keys.items())
    assert results["score"] == sum(test["score"] for test in results["tests"]) == score
    described = [(t["name"], t["max_score"], t["output_format"]) for t in results["tests"]]
    assert described == [(name, 10, "text") for name in CORE]
    assert ("not valid Python" in results["output"]) == (upload == "unparsable")


def submit(archive, root, files, metadata=None, changes=()):
    """The results, and what was printed for the instructor."""
    archive.extractall(root / "source")
    for path, old, new in changes:
        edit(root / "source" / path, old, new)
    write(root / "submission", files)
    if metadata:
        write(root, {"submission_metadata.json": json.dumps(metadata)})
    environment = {"S2S_PYTHON": sys.executable, "PATH": os.defpath}
    done = run("bash", root / "source/run_autograder", cwd=root, env=environment)
    return json.loads((root / "results/results.json").read_text()), done.output


def dated(days, late_days=None):
    def date(days):
        return days and (datetime.now(UTC) + timedelta(days)).isoformat()

    return {"assignment": {"due_date": date(days), "late_due_date": date(late_days)}}


def test_the_bundle_installs_the_instructors_python(archive):
    assert "--python {}.{} ".format(*sys.version_info) in archive.read("setup.sh").decode()


@pytest.mark.parametrize(
    ("metadata", "shown_when"),
    [
        ({"assignment": {}}, []),
        (dated(-1, late_days=1), ["after_due_date"]),
        (dated(-1) | {"users": [dated(2)]}, []),
        (dated(-1), ["visible"]),
    ],
)
def test_an_edit_waits_for_the_due_date_and_the_metadata_is_private(
    archive, tmp_path, metadata, shown_when
):
    slip = reference("length_norm").replace("logp / length", "1 + logp / length")
    visible = [("job.json", "after_published", "visible")]
    results, _ = submit(archive, tmp_path, {"length_norm.py": slip}, metadata, visible)
    tests = results["tests"]
    assert "Line " in next(t["output"] for t in tests if t["name"] == "length_norm")
    assert [t["visibility"] for t in tests if "return logp /" in t["output"]] == shown_when
    assert (tmp_path / "submission_metadata.json").stat().st_mode & 0o077 == 0


def test_slow_answers_and_their_repair_end_within_the_budget_of_the_run(archive, tmp_path):
    # Each call is too short to be timed by itself, and the slip sets the search going.
    wait = '    __import__("time").sleep(0.04)\n    return logp // length'
    slow = reference("length_norm").replace("    return logp / length", wait)
    files = {"length_norm.py": slow}
    shorter = [("kit/autograder/platforms/gradescope/container.py", "= 510", "= 20")]
    started = time.monotonic()
    results, _ = submit(archive, tmp_path, files, changes=shorter)
    scores = {test["name"]: test["score"] for test in results["tests"]}
    assert time.monotonic() - started < 35 and scores["length_norm"] < 7


def test_slow_answers_leave_time_for_the_later_ones():
    budget = RunBudget(end := time.monotonic() + 300, answers=3)
    assert [round(end - budget.next_deadline()) for _ in range(3)] == [100, 50, 0]
