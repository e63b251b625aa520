"""Gradescope's export of submissions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from autograder.answers.archives import File
from autograder.classroom.submission import (
    ANY_ASSIGNMENT,
    IdKind,
    Intake,
    Submission,
    Upload,
    merged,
)
from autograder.errors import KitError
from autograder.files import decode_text

METADATA = "submission_metadata.yml"


def read_download(files: Sequence[File]) -> Intake | None:
    metadata = next((file for file in files if str(file.path) == METADATA), None)
    if metadata is None:
        return None
    folders: dict[str, list[File]] = {}
    for file in files:
        is_flat = len(file.path.parts) == 1 and file.load
        folders.setdefault(file.path.parts[0], []).append(file if is_flat else file.below())
    del folders[METADATA]
    tops: dict[str, list[str]] = {}
    for top in folders:
        tops.setdefault(_number(top), []).append(top)
    found: dict[str, Submission] = {}
    for folder, time, students in sorted(_entries(metadata), key=lambda e: e[1]):
        own = [file for top in tops.pop(_number(folder), ()) for file in folders[top]]
        upload = Upload([replace(file, time=time) for file in own], time)
        for student in students:
            student.uploads[ANY_ASSIGNMENT] = upload
            if len(students) > 1:
                student.group = folder
                student.notes.append(f"Handed in by a group of {len(students)}.")
            if earlier := found.get(student.id):
                student.uploads[ANY_ASSIGNMENT] = merged([earlier.upload, upload])
                student.group = student.group or earlier.group
                student.notes.append("Of several submissions, each answer's latest counted.")
            found[student.id] = student
        if not students:
            found[folder] = Submission(folder, uploads={ANY_ASSIGNMENT: upload})
            found[folder].flags.append("The export names no submitter.")
    return Intake(
        "Gradescope", list(found.values()), [top for left in tops.values() for top in left]
    )


def _number(name: str) -> str:
    """Of `submission_12`, and of `12.py` in the flat form."""
    return name.removeprefix("submission_").partition(".")[0]


def _entries(metadata: File) -> list[tuple[str, datetime, list[Submission]]]:
    import yaml
    from dateutil.parser import parse

    def person(entry: dict[str, str]) -> Submission:
        kinds = {":sid": IdKind.UNSTATED, ":email": IdKind.EMAIL}
        ids = [(kind, entry[k]) for k, kind in kinds.items() if entry.get(k) not in (None, "", "~")]
        return Submission(ids[0][1] if ids else entry[":name"], entry.get(":name", ""), ids=ids)

    try:
        # The base loader keeps everything as text, so an id such as 007 is not read as octal.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        data: Any = yaml.load(decode_text(metadata.read(500), METADATA), loader)
        return [
            (
                folder,
                _zoned(parse(entry[":created_at"])),
                [person(submitter) for submitter in entry.get(":submitters") or ()],
            )
            for folder, entry in data.items()
        ]
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError) as error:
        raise KitError(f"{METADATA} is not as Gradescope writes it: {error}") from None


def _zoned(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)  # as YAML defines it
