"""What a course takes from the installed kit, and never from the instructor."""

from collections.abc import Collection
from importlib.metadata import distribution, requires
from pathlib import Path

import autograder

PACKAGE = Path(autograder.__file__).parent
# The kit's own course: inside an installed package, or beside it in a checkout.
KIT_COURSE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
# All that a course takes from ours if it has none of our exercises.
FRAME = (
    "assignments/__main__.py",
    "assignments/conftest.py",
    "assignments/requirements.txt",
    "assignments/selfcheck.py",
    "solutions/conftest.py",
)


def changelog() -> str:
    """It lies at the top of a checkout, and among the metadata of a wheel."""
    if (path := KIT_COURSE / "CHANGELOG.md").is_file():
        return path.read_text(encoding="utf-8")
    return distribution("seq2seq-kit").read_text("extra_metadata/CHANGELOG.md") or ""


def kit_requirements(names: Collection[str]) -> list[str]:
    """These packages, in the versions that the installed kit asks for."""
    return [line for line in requires("seq2seq-kit") or () if line.startswith(tuple(names))]
