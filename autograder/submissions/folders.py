"""Splitting plain folders and archives by student."""

import re
from collections.abc import Collection, Sequence

from autograder.submissions.answers import exercise_named_by
from autograder.submissions.archives import File, is_archive
from autograder.submissions.submission import Intake, Submission

WORK_SUFFIX = re.compile(r"(?i)\.(zip|tar|tar\.gz|tgz|rar|7z|ipynb|py|py\.txt)$")


def one_student(name: str, files: list[File]) -> Intake:
    submission = Submission(name)
    submission.upload.files = files
    return Intake("single submission", [submission])


def is_one_student(files: Sequence[File], exercises: Collection[str]) -> bool:
    """Whether every answer is at the top, in its exercise's folder, or in `assignments/`."""
    named = [(f.path.parts, e) for f in files if (e := exercise_named_by(f.path.name, exercises))]
    own = [len(parts) == 1 or parts[0] in (exercise, "assignments") for parts, exercise in named]
    # A stray answer may also lie beside the students' own zips or notebooks.
    others = {
        f.path.parts[0] for f in files if is_archive(f.path.name) or f.path.suffix == ".ipynb"
    } - {"assignments", "labs", *exercises}
    return bool(own) and all(own) and len(others) < 2


def by_top_level(files: Sequence[File]) -> Intake:
    """Each folder is a student, and so is each archive, notebook or module beside them."""
    found: dict[str, Submission] = {}
    strays = []
    for file in files:
        top = file.path.parts[0]
        is_loose = len(file.path.parts) == 1 and file.load is not None
        if (top.startswith(".") and not top.startswith("..")) or (
            is_loose and not WORK_SUFFIX.search(top)
        ):
            strays.append(top)
            continue
        student = WORK_SUFFIX.sub("", top) if is_loose else top
        upload = found.setdefault(student, Submission(student)).upload
        upload.files.append(file if len(file.path.parts) == 1 else file.below())
    return Intake("folder per student", list(found.values()), list(dict.fromkeys(strays)))
