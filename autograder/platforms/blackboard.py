"""Blackboard: the names in its download."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from autograder.core.errors import KitError
from autograder.core.files import decode_text
from autograder.submissions.archives import File
from autograder.submissions.submission import (
    ANY_ASSIGNMENT,
    IdKind,
    Intake,
    Submission,
    Upload,
    intake_of,
)

_NAME = re.compile(r"(.+?)_attempt_([0-9]{4}(?:-[0-9]{2}){5})(?:_(.+)|\.txt)", re.S)


def read_download(files: Sequence[File]) -> Intake | None:
    attempts: dict[str, dict[datetime, Upload]] = {}
    people: dict[str, Submission] = {}
    ours = set()
    for file in files:
        top, *rest = file.path.parts
        try:
            owner, stamp, filename = _NAME.fullmatch(top).groups()  # type: ignore[union-attr]
            time = datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
        except (AttributeError, ValueError):
            continue
        ours.add(top)
        upload = attempts.setdefault(owner, {}).setdefault(time, Upload(time=time))
        if filename:
            upload.files.append(replace(file, path=PurePosixPath(filename, *rest)))
        elif person := _receipt(file, owner):
            people[owner] = person
    # `owner` is <assignment>_<user>, and either may hold underscores.
    columns = zip(*(owner.split("_")[:-1] for owner in attempts), strict=False)
    shared = "".join(f"{c[0]}_" for c in itertools.takewhile(lambda c: len(set(c)) == 1, columns))
    prefix = next((owner.removesuffix(person.id) for owner, person in people.items()), shared)
    found = {}
    for owner, uploads in attempts.items():
        student = found[owner] = people.get(owner) or Submission(owner.removeprefix(prefix))
        student.ids = [(IdKind.LOGIN, student.id)]
        last = max(uploads, key=lambda time: (bool(uploads[time].files), time))
        student.uploads[ANY_ASSIGNMENT] = uploads[last]
        if len(uploads) > 1:
            student.notes.append(f"Of {len(uploads)} attempts, the one of {last} counted.")
    return intake_of("Blackboard", list(found.values()), files, ours)


def _receipt(file: File, owner: str) -> Submission | None:
    with suppress(KitError):
        first_line = decode_text(file.read(1), str(file.path)).partition("\n")[0][:300]
        match = re.fullmatch(r"[^:]*: *(.*?) *\(([^()]+)\)\s*", first_line)
        if match and owner.endswith(f"_{match[2]}"):
            return Submission(match[2], match[1])
    return None
