"""The submissions that `nbgrader collect` leaves."""

from datetime import UTC, datetime
from pathlib import Path

from autograder.core.errors import KitError
from autograder.core.files import read_text
from autograder.submissions.archives import list_folder
from autograder.submissions.submission import Intake, Submission, Upload


def is_nbgrader_course(path: Path) -> bool:
    marks = ("nbgrader_config.py", "gradebook.db")
    return any((path / mark).is_file() for mark in marks) and (path / "source").is_dir()


def read_submitted(submitted: Path) -> Intake:
    intake = Intake("nbgrader", [])
    for student in sorted(submitted.glob("*")):
        if not student.is_dir():
            intake.strays.append(student.name)
            continue
        submission = Submission(student.name)
        for folder in sorted(student.iterdir()):
            if folder.is_dir() and not folder.is_symlink():
                submission.uploads[folder.name] = read_upload(folder)
            else:
                intake.strays.append(f"{student.name}/{folder.name}")
        intake.submissions.append(submission)
    return intake


def read_upload(folder: Path) -> Upload:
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
