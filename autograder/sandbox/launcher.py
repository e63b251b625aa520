"""Starting the fork server and spawned workers. This imports little, so that it can run first."""

import atexit
import os
import shutil
import site
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

SETUP = "setup.json"


class Launcher:
    """Owns the folder that workers are staged in, and the log of what they complain of."""

    def __init__(self) -> None:
        self.stage = Path(tempfile.mkdtemp(prefix="s2s-")).resolve()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.parent: subprocess.Popen[bytes] | None = None

    def start_parent(self) -> None:
        """It imports torch, and then waits for word that the stage is ready."""
        self.control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self.parent = self.popen("fork_server", cwd=self.stage, control=theirs.fileno())

    def popen(self, module: str, cwd: Path, control: int | None = None) -> subprocess.Popen[bytes]:
        passed = [] if control is None else [control]
        stream = subprocess.PIPE if control is None else subprocess.DEVNULL
        command = [sys.executable, "-P", "-B", "-c", _MAIN.format(module)]
        return subprocess.Popen(
            [*command, str(self.stage / SETUP), *map(str, passed)],
            stdin=stream,
            stdout=stream,
            stderr=self.log,
            cwd=cwd,
            env=_clean_environment(cwd),
            pass_fds=passed,
            start_new_session=True,  # Ctrl-C is for the grader, which then tidies up
        )


# Collecting garbage while torch is being imported finds none, and takes a sixth of the time.
_MAIN = "import gc; gc.disable(); from autograder.sandbox.{} import main; main()"
_early: list[Launcher] = []


def start_early() -> None:
    """Let the fork server import torch while this process is still reading its input."""
    if sys.platform == "linux" and not _early:
        _early.append(Launcher())
        _early[0].start_parent()


def take_launcher(forked: bool) -> Launcher:
    return _early.pop() if forked and _early else Launcher()


@atexit.register
def _end_unused() -> None:
    for launcher in _early:
        assert launcher.parent
        launcher.parent.kill()
        launcher.parent.wait()
        shutil.rmtree(launcher.stage, ignore_errors=True)


def _clean_environment(home: Path) -> dict[str, str]:
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE")
    windows = ("PATH", "PATHEXT", "COMSPEC", "WINDIR") if sys.platform == "win32" else ()
    return {
        **{name: os.environ[name] for name in (*needed, *windows) if name in os.environ},
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home)),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "agg",
        "CUDA_VISIBLE_DEVICES": "",
        "USER": "student",
    }
