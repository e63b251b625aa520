"""Splitting plain folders and archives by student."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from autograder.answers.archives import NOTEBOOK, File, is_archive
from autograder.answers.finding import exercise_named_by
from autograder.answers.versions import (
    ATTEMPT_WORDS,
    DATE,
    WORK_SUFFIX,
    is_backup,
    split_version,
    without_repeat,
)
from autograder.classroom.submission import Intake, Submission

_ATTEMPT = rf"(?<=[ _.-])(?:{ATTEMPT_WORDS})[ _.#-]*[0-9]{{1,2}}(?![0-9])"
_PART_OF_COURSE = re.compile(
    r"(?i)(week|hw|homework|assignment|ps|lab|part|unit|section|submissions|download)"
    r"[ _-]*(\(?[0-9]{1,2}\)?)?"
)
_HANDOUT_FOLDERS = ("assignments", "labs")


def one_student(name: str, files: list[File]) -> Intake:
    submission = Submission(name)
    submission.upload.files = files
    return Intake("single submission", [submission])


def is_one_student(files: Sequence[File], exercises: Collection[str]) -> bool:
    """Whether every answer is at the top, in its exercise's folder, or in `assignments/`."""
    named = [(f.path.parts, e) for f in files if (e := exercise_named_by(f.path.name, exercises))]
    own = [len(parts) == 1 or parts[0] in (exercise, "assignments") for parts, exercise in named]
    # An answer with no owner may also lie beside the students' own zips or notebooks.
    others = {
        f.path.parts[0] for f in files if is_archive(f.path.name) or f.path.suffix == ".ipynb"
    } - {*_HANDOUT_FOLDERS, *exercises}
    return bool(own) and all(own) and len(others) < 2


def by_top_level(files: Sequence[File]) -> Intake:
    """Each folder is a student, and so is each archive, notebook or module beside them."""
    found: dict[str, Submission] = {}
    unmatched = []
    for file in files:
        top = file.path.parts[0]
        is_loose = len(file.path.parts) == 1 and file.load is not None
        if (top.startswith(".") and not top.startswith("..")) or (
            is_loose and not WORK_SUFFIX.search(top)
        ):
            unmatched.append(top)
            continue
        student = WORK_SUFFIX.sub("", top) if is_loose else top
        upload = found.setdefault(student, Submission(student)).upload
        upload.files.append(file if len(file.path.parts) == 1 else file.below())
    return Intake("folder per student", list(found.values()), list(dict.fromkeys(unmatched)))


def why_not_students(intake: Intake, exercises: Collection[str], known_ids: Collection[str]) -> str:
    """Any sign that what `by_top_level` took for students is something else."""
    unknown = [student for student in intake.submissions if student.id not in known_ids]
    named = [s.id for s in unknown if s.id in exercises or _PART_OF_COURSE.fullmatch(s.id)]
    if len(named) > 1 and 2 * len(named) > len(intake.submissions):
        return f"{named[0]} and {named[1]} are named after parts of a course, and not students"
    for student in unknown:
        below = {WORK_SUFFIX.sub("", p) for file in student.upload.files for p in file.path.parts}
        if len(inside := sorted(name for name in below if name in known_ids)) > 1:
            return _holds_several(student.id, inside)
    classes = {
        student.id: inside
        for student in unknown
        if len(inside := _people_inside(student.upload.files, exercises)) > 1
    }
    # One student may well keep two attempts, so only a pattern counts.
    if 2 * len(classes) > len(intake.submissions):
        return _holds_several(*min(classes.items()))
    if pair := _of_one_student(unknown, exercises):
        return f"{pair[0]} and {pair[1]} seem to be one student's files or attempts"
    return ""


def _holds_several(folder: str, names: Sequence[str]) -> str:
    return f"{folder} seems to hold the work of several students, {names[0]} and {names[1]}"


def _people_inside(files: Sequence[File], exercises: Collection[str]) -> list[str]:
    """The folders or archives, side by side, that each hold an answer to the same exercise."""
    beside: dict[tuple[tuple[str, ...], str], dict[str, str]] = {}
    for file in files:
        is_packed = is_archive(file.path.name)
        work = "archive" if is_packed else exercise_named_by(file.path.name, exercises)
        if NOTEBOOK.fullmatch(file.path.name):
            work = file.path.name
        if not work or is_backup(file.path):
            continue
        parts = file.path.parts if is_packed else file.path.parent.parts
        for depth, part in enumerate(parts):
            name, (stem, _) = WORK_SUFFIX.sub("", part), split_version(part)
            # A short number is an attempt's, but a long one may be a student's id.
            key = name if re.fullmatch("[0-9]{3,}", name) else stem
            is_ours = name in (*_HANDOUT_FOLDERS, *exercises) or _PART_OF_COURSE.fullmatch(name)
            if key and not is_ours:
                beside.setdefault((parts[:depth], work), {})[key] = name
    # Nothing is known of what archives hold, and a student may hand in one for each part.
    found = [n for (_, work), n in beside.items() if work != "archive" or len(n) > 3]
    return sorted(max(found, key=len, default={}).values())


def _of_one_student(students: Sequence[Submission], exercises: Collection[str]) -> list[str]:
    """Two names that differ only in a date, the number of an attempt, or the name of a file."""
    exercise = rf"(?<![a-z])(?:{'|'.join(map(re.escape, exercises))})(?![a-z])"
    detail = re.compile(rf"(?i){DATE}|{_ATTEMPT}|{exercise}")
    loose = [s.id for s in students if all(_is_loose(s, file) for file in s.upload.files)]
    owners: dict[str, str] = {}
    for student in students:
        owners[student.id] = detail.sub("", student.id).strip(" _.-")
    for name in loose:
        if (first := without_repeat(name)[0]) in owners and split_version(first)[0] != "submission":
            owners[name] = owners[first]
        # ann_helpers.py goes with ann_attention.py.
        if match := re.fullmatch(rf"(?i)(.+[ _-]){exercise}", name):
            owners |= {other: owners[name] for other in loose if other.startswith(match[1])}
    counts = Counter(filter(None, owners.values()))
    shared = next((owner for owner, count in counts.items() if count > 1), None)
    return [name for name, owner in owners.items() if owner == shared]


def _is_loose(student: Submission, file: File) -> bool:
    return file.load is not None and WORK_SUFFIX.sub("", str(file.path)) == student.id
