"""Recognising the shims of release 1.0.0, which import modules that the kit no longer has."""

from pathlib import Path

_REMOVED_MODULES = (b"autograder.core.notebook", b"autograder.grading.byhand")


def is_old_shim(path: Path) -> bool:
    return path.is_file() and any(name in path.read_bytes() for name in _REMOVED_MODULES)
