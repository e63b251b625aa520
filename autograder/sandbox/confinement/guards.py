"""The guards that a forked worker puts on before it runs learner code. Linux only."""

import ctypes
import os
import resource
import signal
import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope

from autograder.sandbox.confinement.syscalls import build_filter

MAX_FILE_BYTES = 16 * 2**20
# Far above any account, and different for each live worker, so that they cannot meet.
FIRST_SPARE_UID = 2_000_000

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR
_SCRATCH = (
    _READ | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.MAKE_REG | AccessFS.MAKE_DIR
) | (AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR | AccessFS.REFER)
_SYSTEM_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/local/lib")
_SYSTEM_FACTS = (
    "/etc/ld.so.cache", "/etc/localtime", "/proc/cpuinfo", "/sys/devices/system/cpu",
    "/dev/urandom", "/usr/share/zoneinfo",
)  # fmt: skip
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_libc = ctypes.CDLL(None, use_errno=True)


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Confinement:
    """Built once in the fork server; `enter` is called in each child."""

    def __init__(self, guards: Collection[str], stage: Path, secrets: Collection[Path]) -> None:
        self.guards = guards
        self._libraries: Ruleset | None = None
        self._roots = [*_library_roots(), stage / "given", *map(Path, _SYSTEM_FACTS)]
        if "landlock" in guards:
            self._libraries = self._library_rules(stage, secrets)
        if "seccomp" in guards:
            with tempfile.TemporaryFile() as exported:
                build_filter().export_bpf(exported)
                exported.seek(0)
                code = exported.read()
            self._program = _Program(len(code) // 8, code)

    def enter(self, scratch: Path, memory_mb: int, cpu_seconds: float) -> None:
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        for limit, value in (
            (resource.RLIMIT_AS, size + memory_mb * 2**20),
            (resource.RLIMIT_CPU, int(2 * cpu_seconds) + 10),  # in case the grader is gone
            (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_NOFILE, 256),
        ):
            hard = resource.getrlimit(limit)[1]
            value = value if hard == resource.RLIM_INFINITY else min(value, hard)
            resource.setrlimit(limit, (value, value))
        os.chdir(scratch)
        if self._libraries:
            self._restrict_files(self._libraries, scratch)
        if "uid" in self.guards:
            uid = spare_uid()
            os.chown(scratch, uid, uid)
            become(uid)
            tasks = 64 if "seccomp" in self.guards else 0  # threads count as processes here
            resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))
        elif self.guards:
            _drop_capabilities()
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if self.guards:
            _prctl(_PR_SET_NO_NEW_PRIVS, 1)
        if "seccomp" in self.guards:
            _prctl(_PR_SET_SECCOMP, 2, ctypes.addressof(self._program))

    def _library_rules(self, stage: Path, secrets: Collection[Path]) -> Ruleset:
        rules = Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
        self._roots = [root.resolve() for root in self._roots if root.exists()]
        for root in self._roots:
            if root.is_dir():
                rules.allow_path(root, AccessFS.READ_DIR)  # imports list their folders
            for path in _without_secrets(root, secrets):
                rules.allow_path(path, AccessFS.READ_FILE)
        outermost = {root for root in self._roots if not {*root.parents} & {*self._roots}}
        self._outermost = [(str(r), _READ if r.is_dir() else AccessFS.READ_FILE) for r in outermost]
        rules.allow_path(stage / "scratch", _SCRATCH)
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        return rules

    def _restrict_files(self, libraries: Ruleset, scratch: Path) -> None:
        # Both layers must agree. This small one narrows all scratch folders down to our own.
        with Ruleset() as own:
            for root, access in self._outermost:
                own.allow_path(root, access)
            own.allow_path(scratch, _SCRATCH)
            own.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
            own.restrict()
        with libraries:
            libraries.restrict()


def spare_uid() -> int:
    return FIRST_SPARE_UID + os.getpid()


def become(uid: int) -> None:
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)


def _library_roots() -> set[Path]:
    """Python's own library and its package folders; not the checkouts that .pth files add."""
    standard = Path(os.__file__).parent
    packages = {Path(p) for p in sys.path if Path(p).name in ("site-packages", "dist-packages")}
    return {
        standard,
        *packages,
        *_link_targets(packages),
        Path(sys.base_prefix, "lib"),
        *map(Path, _SYSTEM_LIBRARIES),
    }


def _link_targets(folders: Collection[Path]) -> Iterator[Path]:
    """Some installers link each package, or each of its files, to a store elsewhere."""
    for folder in filter(os.path.isdir, folders):
        for entry in filter(lambda path: not _is_course(path), folder.iterdir()):
            real = entry.resolve()
            if not entry.is_symlink() and (entry / "__init__.py").is_symlink():
                real = (entry / "__init__.py").resolve().parent
            if real.parent != folder.resolve() and real.name == entry.name != "autograder":
                yield from filter(os.path.exists, (real, real.with_name(f"{real.name}.libs")))


def _without_secrets(path: Path, secrets: Collection[Path], depth: int = 0) -> Iterator[Path]:
    """Cover `path` with as few paths as possible, leaving out secrets and installed kits."""
    if path in secrets or path.name == "autograder":
        return
    may_hold_kit = depth == 0 or path.name in ("site-packages", "dist-packages")
    may_hold_kit |= depth == 1 and path.name.startswith("python")
    if not path.is_dir() or not (may_hold_kit or any(path in s.parents for s in secrets)):
        yield path
        return
    if not os.access(path, os.R_OK | os.X_OK):
        return
    for entry in path.iterdir():
        # A link grants nothing: its target is covered, or not, where it really lies.
        if not entry.is_symlink() and not _is_course(entry):
            yield from _without_secrets(entry, secrets, depth + 1)


def _is_course(path: Path) -> bool:
    return os.path.exists(path / "solutions" / "course.toml")


def _drop_capabilities() -> None:
    header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    if _libc.capset(header, nothing):
        raise OSError(ctypes.get_errno(), "capset failed")


def _prctl(option: int, *arguments: int) -> None:
    if _libc.prctl(option, *map(ctypes.c_ulong, (*arguments, 0, 0, 0, 0)[:4])):
        raise OSError(ctypes.get_errno(), f"prctl {option} failed")
