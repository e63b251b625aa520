"""--scheduler, on a real local Dask cluster."""

import os
import signal
import subprocess

import pytest
from distributed import Client, LocalCluster

from tests.support import (
    ROOT,
    S2S,
    grade,
    linux_only,
    mistaken,
    reference,
    results,
    wait_for,
    write,
)

SIZE = 48


@linux_only
@pytest.mark.slow
def test_a_class_is_graded_though_a_worker_is_lost(tmp_path):
    sources = [reference("length_norm"), mistaken("length_norm", "returns_the_index")]
    sources.append(sources[0].replace("return logp /", "return logq /"))
    write(
        tmp_path / "class",
        {f"s{n:02}/length_norm.py": f"{sources[n % 3]}# {n}" for n in range(SIZE)},
    )
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        command = [
            *S2S,
            "grade",
            tmp_path / "class",
            "--only",
            "length_norm",
            "--out",
            tmp_path / "out",
        ]
        with subprocess.Popen(
            [*command, "--scheduler", cluster.scheduler_address], cwd=ROOT
        ) as grading:
            wait_for(
                lambda: any(tmp_path.glob("out/feedback/*.html")) or grading.poll() is not None
            )
            busy = wait_for(lambda: [w for w, tasks in client.processing().items() if tasks], 20)
            os.kill(workers[busy[0]], signal.SIGKILL)
            assert grading.wait(300) == 0
    students = results(tmp_path / "out")
    alone = grade(tmp_path / "class", tmp_path / "alone", "--only", "length_norm")
    assert [s["exercises"] for s in students.values()] == [s["exercises"] for s in alone.values()]
    assert [student["total"] for student in students.values()] == [10, 7.5, 8] * (SIZE // 3)
    assert students["s02"]["exercises"]["length_norm"]["lines"]
    assert students["s01"]["exercises"]["length_norm"]["mistakes"] == ["returns_the_index"]
    assert "Dask, 2 workers" in (tmp_path / "out" / "report.html").read_text()
