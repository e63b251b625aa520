"""The Gradescope zip, run in that platform's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile

import pytest

from bench.measure import tree_memory
from tests.support import CORE, linux_only, reference, run, s2s, write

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
