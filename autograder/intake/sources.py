"""Recognising what kind of source a path is, and splitting it by student."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

from autograder.core.errors import KitError
from autograder.core.files import read_text
from autograder.intake import lms
from autograder.intake.answers import exercise_named_by
from autograder.intake.submission import Intake, Submission, Upload
from autograder.intake.tree import File, is_archive, list_folder, list_zip, single_file

NBGRADER = "nbgrader"
_WORK_SUFFIX = re.compile(r"(?i)\.(zip|tar|tar\.gz|tgz|rar|7z|ipynb|py|py\.txt)$")


def is_nbgrader_course(path: Path) -> bool:
    marks = ("nbgrader_config.py", "gradebook.db")
    return any((path / mark).is_file() for mark in marks) and (path / "source").is_dir()


def read_source(
    path: Path, exercises: Collection[str], known_ids: Collection[str] = (), out: Path | None = None
) -> Intake:
    """`out` is left out if it lies inside the source."""
    if not path.exists():
        raise KitError(f"{path} does not exist.")
    if is_nbgrader_course(path):
        return _read_nbgrader(path / "submitted")
    name = _WORK_SUFFIX.sub("", path.resolve().name)
    zipped = path.is_file() and path.suffix.lower() == ".zip"
    if path.is_file() and not zipped:
        return _one_student(name, [single_file(path)])
    files = list_zip(path, str(path)) if zipped else list(list_folder(path))
    if out and out.resolve().is_relative_to(path.resolve()):
        inside = out.resolve().relative_to(path.resolve())
        if not inside.parts:
            raise KitError("--out must not be the source itself.")
        files = [file for file in files if not file.path.is_relative_to(inside)]
    if not files:
        raise KitError(f"{path} is empty.")

    inner = [file.below() for file in files if len(file.path.parts) > 1]
    wrapped = len({file.path.parts[0] for file in files}) == 1 and bool(inner)
    if intake := _read_lms(files, known_ids):
        return intake
    # One student's folder could hold a file that happens to look like Canvas's.
    intake = _read_lms(inner, known_ids) if wrapped else None
    if intake and (zipped or intake.kind != "Canvas" or len(intake.submissions) > 1):
        return intake
    if _is_one_student(files, exercises):
        return _one_student(name, [single_file(path)] if zipped else files)
    if zipped and wrapped:
        if _is_one_student(inner, exercises) or len(_by_top_level(inner).submissions) < 2:
            return _one_student(files[0].path.parts[0], [single_file(path)])
        files = inner
    return _by_top_level(files)


def _read_lms(files: Sequence[File], known_ids: Collection[str]) -> Intake | None:
    return (
        lms.read_gradescope(files)
        or lms.read_moodle(files)
        or lms.read_blackboard(files)
        or lms.read_canvas(files, known_ids)
    )


def _one_student(name: str, files: list[File]) -> Intake:
    submission = Submission(name)
    submission.upload.files = files
    return Intake("single submission", [submission])


def _is_one_student(files: Sequence[File], exercises: Collection[str]) -> bool:
    """Whether every answer is at the top, in its exercise's folder, or in `assignments/`."""
    named = [(f.path.parts, e) for f in files if (e := exercise_named_by(f.path.name, exercises))]
    own = [len(parts) == 1 or parts[0] in (exercise, "assignments") for parts, exercise in named]
    # A stray answer may also lie beside the students' own zips or notebooks.
    others = {
        f.path.parts[0] for f in files if is_archive(f.path.name) or f.path.suffix == ".ipynb"
    } - {"assignments", "labs", *exercises}
    return bool(own) and all(own) and len(others) < 2


def _by_top_level(files: Sequence[File]) -> Intake:
    """Each folder is a student, and so is each archive, notebook or module beside them."""
    found: dict[str, Submission] = {}
    strays = []
    for file in files:
        top = file.path.parts[0]
        is_loose = len(file.path.parts) == 1 and file.load is not None
        if (top.startswith(".") and not top.startswith("..")) or (
            is_loose and not _WORK_SUFFIX.search(top)
        ):
            strays.append(top)
            continue
        student = _WORK_SUFFIX.sub("", top) if is_loose else top
        upload = found.setdefault(student, Submission(student)).upload
        upload.files.append(file if len(file.path.parts) == 1 else file.below())
    return Intake("folder per student", list(found.values()), list(dict.fromkeys(strays)))


def _read_nbgrader(submitted: Path) -> Intake:
    intake = Intake(NBGRADER, [])
    for student in sorted(submitted.glob("*")):
        if not student.is_dir():
            intake.strays.append(student.name)
            continue
        submission = Submission(student.name)
        for folder in sorted(student.iterdir()):
            if folder.is_dir() and not folder.is_symlink():
                submission.uploads[folder.name] = read_nbgrader_upload(folder)
            else:
                intake.strays.append(f"{student.name}/{folder.name}")
        intake.submissions.append(submission)
    return intake


def read_nbgrader_upload(folder: Path) -> Upload:
    from dateutil.parser import parse

    stamp = folder / "timestamp.txt"
    time: datetime | None
    try:
        time = None if stamp.is_symlink() else parse(read_text(stamp))
    except (KitError, ValueError, OverflowError):
        time = None  # the late policy asks for a person
    if time and not time.tzinfo:
        time = time.replace(tzinfo=UTC)
    return Upload(list(list_folder(folder)), time)
