"""Autolab: the names in its download."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.answers.archives import File
from autograder.classroom.submission import IdKind, Intake, Submission, intake_of

# <email>_<version>_<file>
_NAME = re.compile(r"([^@\s]+@[^@\s_]+)_([0-9]{1,4})_(.+)", re.S)


def read_download(files: Sequence[File]) -> Intake | None:
    found: dict[str, Submission] = {}
    ours = set()
    for file in files:
        top, *rest = file.path.parts
        if match := _NAME.fullmatch(top):
            ours.add(top)
            email, version, name = match.groups()
            student = found.setdefault(email, Submission(email, ids=[(IdKind.EMAIL, email)]))
            path = PurePosixPath(name, *rest)
            student.upload.files.append(replace(file, path=path, order=int(version)))
    return intake_of("Autolab", list(found.values()), files, ours)
