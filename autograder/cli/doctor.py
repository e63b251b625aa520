"""What is installed, what protects the grader, and what to do about anything missing."""

import platform
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from autograder import __version__
from autograder.errors import KitError

_SHOWN = ("torch", "numpy", "pytest", "nbgrader")


@dataclass(frozen=True)
class Finding:
    """With a `remedy`, something is missing. It is `serious` if grading cannot go ahead."""

    text: str
    remedy: str = ""
    serious: bool = False


def doctor(options: Namespace) -> int:
    versions = f"seq2seq-kit {__version__}, Python {platform.python_version()}"
    findings = [Finding(f"{versions}, {platform.platform()}"), *_packages()]
    if not any(finding.serious for finding in findings):
        findings += [_kernel(), *_course(Path(options.course or "."))]
    for finding in findings:
        label = "PROBLEM" if finding.serious else "note" if finding.remedy else "ok"
        remedy = f"\n{'':<8}Remedy: {finding.remedy}" if finding.remedy else ""
        print(f"{label:<8}{finding.text}{remedy}")
    return any(finding.serious for finding in findings)


def _packages() -> Iterator[Finding]:
    from packaging.requirements import Requirement

    for wanted in map(Requirement, requires("seq2seq-kit") or ()):
        if wanted.marker and not wanted.marker.evaluate({"extra": "dask"}):
            continue
        optional = bool(wanted.marker and "extra" in str(wanted.marker))
        remedy = f"pip install '{wanted.name}{wanted.specifier}'"
        try:
            found = version(wanted.name)
        except PackageNotFoundError:
            use = " Only --scheduler needs it." if optional else ""
            yield Finding(f"{wanted.name} is not installed.{use}", remedy, not optional)
            continue
        if not wanted.specifier.contains(found, prereleases=True):
            yield Finding(f"{wanted.name} {found} is not {wanted.specifier}.", remedy, not optional)
        elif wanted.name in _SHOWN:
            yield Finding(f"{wanted.name} {found}")


def _kernel() -> Finding:
    from jupyter_client.kernelspec import KernelSpecManager

    if "python3" in KernelSpecManager().find_kernel_specs():
        return Finding("The Jupyter kernel python3 is there, for labs and nbgrader.")
    return Finding(
        "No Jupyter kernel is called python3.", "python -m ipykernel install --sys-prefix"
    )


def _course(start: Path) -> Iterator[Finding]:
    from autograder.authoring.build import require_built
    from autograder.authoring.record import Record
    from autograder.course.layout import Course
    from autograder.course.settings import SETTINGS
    from autograder.feedback.wording import plural
    from autograder.sandbox.confinement.protection import available

    secrets = []
    try:
        course = Course.find(start)
        secrets.append(course.solutions)
        require_built(course, course.select())
        yield Finding(
            f"The course in {course.root} has {plural(len(course.exercises), 'exercise')}.",
            "" if course.exercises else "s2s new NAME",
        )
        if (record := Record.read(course)).kit != __version__:
            yield Finding(f"The course is from release {record.kit} of the kit.", "s2s upgrade")
    except KitError as error:
        exists = any((folder / SETTINGS).is_file() for folder in (start, *start.resolve().parents))
        yield Finding(
            str(error), "fix that, and run s2s build" if exists else "s2s init DIR", exists
        )
    protection = available(secrets)
    remedy = "grade on Linux 5.13 or later with libseccomp2 installed, or pass --unconfined"
    yield Finding(protection.describe(), remedy if protection.gaps else "")
