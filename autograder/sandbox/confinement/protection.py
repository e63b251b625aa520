"""Finding out which guards work on this machine, and saying so."""

import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import KitError
from autograder.runner.budget import RunBudget

# Before this version, Landlock lets any file be truncated, and only seccomp prevents it.
TRUNCATION_ABI = 3


@dataclass(frozen=True)
class Protection:
    """`guards` holds any of landlock, seccomp and uid. The portable worker is not `forked`."""

    guards: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    forked: bool = True
    # Whether a gap lets learner code read a secret or destroy a file, in spite of the guards.
    exposed: bool = False
    # Set where the whole run must end by a certain time, whatever the answers do.
    budget: RunBudget | None = None

    @property
    def guards_files(self) -> bool:
        return "landlock" in self.guards or "uid" in self.guards

    def describe(self) -> str:
        names = {"landlock": "Landlock", "seccomp": "seccomp", "uid": "a separate user id"}
        guards = " + ".join(names[guard] for guard in self.guards) or "none"
        return " ".join([f"Confinement: {guards}.", *self.gaps])


UNCONFINED = Protection(gaps=["Learner code can do anything that you can."], forked=False)


def available(secrets: Sequence[Path] = ()) -> Protection:
    """Try each guard for real, in a process that can be thrown away."""
    if sys.platform != "linux":
        return Protection(gaps=["Confinement needs Linux."], forked=False)
    command = [sys.executable, "-P", "-m", __name__, *map(str, secrets)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise KitError(f"Could not probe this machine's confinement:\n{done.stderr}")
    return Protection(**json.loads(done.stdout))


def required(secrets: Sequence[Path], unconfined: bool) -> Protection:
    """The protection to grade real submissions with."""
    protection = available(secrets)
    if unconfined and protection.guards_files:
        return UNCONFINED  # it was a choice, and not this machine's need
    if not (unconfined or protection.guards_files):
        raise KitError(
            f"{protection.describe()}\nLearner code could read the solutions and change your "
            "files. Grade on Linux 5.13 or later, or accept that with --unconfined."
        )
    if protection.exposed and not unconfined:
        raise KitError(f"{protection.describe()}\nNothing was graded. Put that right first.")
    return protection


def _works(attempt: Callable[[], object]) -> bool:
    pid = os.fork()
    if pid == 0:
        try:
            os._exit(0 if attempt() is not False else 1)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def _try_landlock(least_abi: int = 1) -> bool:
    from landlockpy import Ruleset

    rules = Ruleset()
    rules.restrict()
    return rules.abi_version >= least_abi


def _stranger_can_read(paths: Collection[str]) -> bool:
    from autograder.sandbox.confinement.guards import become, spare_uid

    def attempt() -> bool:
        become(spare_uid())
        return all(os.access(path, os.X_OK if os.path.isdir(path) else os.R_OK) for path in paths)

    return _works(attempt)


def _probe(secrets: Sequence[str]) -> Protection:
    from autograder.sandbox.confinement.syscalls import build_filter

    guards, gaps, exposed = [], [], False
    if _works(_try_landlock):
        guards.append("landlock")
    elif os.geteuid() != 0:
        gaps.append("Landlock is missing, and only root can switch to another user id.")
    elif _stranger_can_read([os.__file__, sysconfig.get_path("purelib")]):
        guards.append("uid")
        installed = Path(__file__).parents[2] / "bundled"
        readable = [path for path in (*secrets, str(installed)) if _stranger_can_read([path])]
        if exposed := bool(readable):
            gaps.append(f"Learner code can still read {', '.join(readable)}; use chmod 700.")
    else:
        gaps.append("Landlock is missing, and other users cannot read this Python installation.")
    if _works(lambda: build_filter().load()):
        guards.append("seccomp")
    else:
        gaps.append("Without libseccomp, the network and new processes are not fully shut off.")
        if "landlock" in guards and not _works(lambda: _try_landlock(TRUNCATION_ABI)):
            gaps.append("With this kernel's Landlock, learner code can also empty a file of yours.")
            exposed = True
    return Protection(guards, gaps, exposed=exposed)


if __name__ == "__main__":
    print(json.dumps(vars(_probe(sys.argv[1:]))))
