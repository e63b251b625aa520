"""A real nbgrader course with an exchange, and real Jupyter servers on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import rows, run, s2s, wait_for, write


class NbCourse:
    def __init__(self, folder, course, *release_options, release=True):
        self.folder, self.course, self.root = folder, course, folder / "cs5"
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "IPYTHONDIR": str(folder / "ipython"),
        }
        (folder / "exchange").mkdir()
        settings = f"c = get_config()\nc.Exchange.root = {str(folder / 'exchange')!r}\n"
        write(
            folder,
            {"config/nbgrader_config.py": settings + "c.CourseDirectory.course_id = 'cs5'\n"},
        )
        if release:
            self.release(*release_options)

    def release(self, *options, code=0):
        return s2s("release", self.root, *options, cwd=self.course, env=self.environment, code=code)

    def nbgrader(self, *arguments, cwd=None, code=0):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        return run(*command, cwd=cwd or self.root, env=self.environment, code=code)

    def hand_in(self, student, assignment, files):
        """As `collect` leaves it, without the exchange."""
        folder = self.root / "submitted" / student / assignment
        shutil.copytree(self.root / "release" / assignment, folder, dirs_exist_ok=True)
        write(folder, {"timestamp.txt": "2027-02-15 12:00:00.000000 UTC", **files})

    def exported(self):
        self.nbgrader("export")
        scores = {}
        for row in rows(self.root / "grades.csv"):
            # A score that is not final is empty.
            scores[row["student_id"]] = scores.get(row["student_id"], 0) + float(
                row["score"] or "nan"
            )
        return scores

    @contextmanager
    def server(self, cwd):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        options = [
            f"--port={port}",
            "--ip=127.0.0.1",
            "--IdentityProvider.token=test",
            "--allow-root",
        ]
        quiet = ["--LabApp.news_url=", "--LabApp.extension_manager=readonly", "--no-browser"]
        quiet += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        command = [sys.executable, "-m", "jupyterlab", *options, *quiet]
        with subprocess.Popen(command, cwd=cwd, env=self.environment) as process:
            try:
                wait_for(lambda: _listening(port))
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def keep_screenshot(page, name):
    """Set S2S_SCREENSHOTS to a folder to look at what the browser saw."""
    if folder := os.environ.get("S2S_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))
