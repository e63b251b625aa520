"""The submissions that `nbgrader collect` leaves."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from autograder.answers.archives import list_folder
from autograder.classroom.submission import Intake, Submission, Upload
from autograder.errors import KitError
from autograder.files import read_text


def is_nbgrader_course(path: Path) -> bool:
    marks = ("nbgrader_config.py", "gradebook.db")
    return any((path / mark).is_file() for mark in marks) and (path / "source").is_dir()


def read_submitted(submitted: Path) -> Intake:
    intake = Intake("nbgrader", [])
    for student in sorted(submitted.glob("*")):
        if not student.is_dir():
            intake.unmatched.append(student.name)
            continue
        submission = Submission(student.name)
        for folder in sorted(student.iterdir()):
            if folder.is_dir() and not folder.is_symlink():
                submission.uploads[folder.name] = read_upload(folder)
            else:
                intake.unmatched.append(f"{student.name}/{folder.name}")
        intake.submissions.append(submission)
    return intake


def folder_name(student: Submission) -> str:
    """The name of the folder in submitted/, whatever the roster calls its owner."""
    return student.ids[0][1]


def read_upload(folder: Path) -> Upload:
    upload, stamp = Upload(list(list_folder(folder))), folder / "timestamp.txt"
    if stamp.is_file() and not stamp.is_symlink():
        with suppress(KitError, ValueError, OverflowError):  # the late policy asks for a person
            upload.time, upload.zone_name = _time(read_text(stamp).strip())
    return upload


def _time(text: str) -> tuple[datetime, str]:
    from dateutil import parser, tz
    from nbgrader.utils import parse_utc

    *when, zone = text.split(" ")
    if len(when) == 2 and zone.isalpha() and not tz.gettz(zone):
        return parser.parse(" ".join(when)), zone  # nbgrader would take CEST or PDT for UTC
    if len(when) == 2 and zone[0] in "+-":  # and +0100 for 100 seconds
        text = " ".join(when) + zone
    return parse_utc(text).replace(tzinfo=UTC), ""
