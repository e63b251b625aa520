"""Submitty: a folder for each student, with a numbered folder for each version."""

import json
from collections.abc import Sequence
from datetime import datetime

from autograder.answers.archives import File
from autograder.classroom.submission import (
    ANY_ASSIGNMENT,
    IdKind,
    Intake,
    Submission,
    Upload,
    intake_of,
    merged,
)
from autograder.errors import KitError

SETTINGS = "user_assignment_settings.json"


def read_download(files: Sequence[File]) -> Intake | None:
    settings = {file.path.parts[0]: file for file in files if file.path.parts[1:] == (SETTINGS,)}
    versions: dict[tuple[str, ...], list[File]] = {}
    for file in files:
        if len(file.path.parts) > 2:
            versions.setdefault(file.path.parts[:2], []).append(file.below(2))
    users = {user for user, version in versions if version.isdecimal()} & settings.keys()
    found = [Submission(user, ids=[(IdKind.LOGIN, user)]) for user in sorted(users)]
    # In any other class, a student's own file of that name must change nothing.
    if len(users) < len({user for user, _ in versions}):
        return None
    intake = intake_of("Submitty", found, files, users)
    for student in intake.submissions if intake else ():
        if uploads := [
            Upload(versions.get((student.id, str(version)), []), time)
            for version, time in _versions(settings[student.id])
        ]:
            student.uploads[ANY_ASSIGNMENT] = merged(uploads)
    return intake


def _versions(settings: File) -> list[tuple[int, datetime]]:
    """Up to the one that the student chose. Version 0 means that the work was withdrawn."""
    try:
        data = json.loads(settings.read(1))
        if "team_history" in data:
            raise KitError(
                f"{settings.path} is from a Submitty team assignment, which this release cannot "
                "read. Put each team's files in one member's folder, and give teams in a roster."
            )
        return [
            (entry["version"], datetime.fromisoformat(entry["time"]))
            for entry in data["history"]
            if entry["version"] <= data["active_version"]
        ]
    except (ValueError, LookupError, TypeError) as error:
        raise KitError(f"{settings.path} is not as Submitty writes it: {error}") from None
