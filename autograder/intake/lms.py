"""The download formats of Canvas, Moodle, Blackboard and Gradescope.

Each reader returns None if the files are not in its format.
"""

import itertools
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from autograder.core.errors import KitError
from autograder.core.files import decode_text
from autograder.intake.submission import ANY_ASSIGNMENT, Intake, Submission, Upload
from autograder.intake.tree import File

_MOODLE = re.compile(r"(.*?)_([0-9]+)_assignsubmission_(file|onlinetext)(?:_(.*))?", re.S)
_BLACKBOARD = re.compile(r"(.+?)_attempt_([0-9]{4}(?:-[0-9]{2}){5})(?:_(.+)|\.txt)", re.S)
_CANVAS_IDS = re.compile(
    r"(?=_([0-9]{1,20})_([0-9]{1,20}|text\.html$|link\.html$)(?:_(.+))?$)", re.S
)
_CANVAS_REPEAT = re.compile(r"-([0-9]{1,2}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.|$)")
GRADESCOPE_METADATA = "submission_metadata.yml"


@dataclass(frozen=True)
class CanvasName:
    name: str
    user: str
    attachment: int
    filename: str
    late: bool
    certain: bool


def canvas_name(filename: str, known_ids: Collection[str] = ()) -> CanvasName | None:
    """Read <name>_[LATE_]<user id>_<attachment id>_<file>. Names and files hold digits too."""
    readings = [m for m in _CANVAS_IDS.finditer(filename) if m[3] or not m[2].isdigit()]

    def evidence(match: re.Match[str]) -> tuple[bool, bool, int]:
        marked = filename[: match.start()].endswith("_LATE")
        return match[1] in known_ids, marked, min(len(match[1]), len(match[2]), 4)

    if not readings:
        return None
    best = max(readings, key=evidence)  # on a tie the first, which no student can choose
    before = filename[: best.start()]
    name = before.removesuffix("_LATE").removeprefix("LATE_")
    certain = [evidence(match) for match in readings].count(evidence(best)) == 1
    attachment = int(best[2]) if best[2].isdigit() else 0
    return CanvasName(name, best[1], attachment, best[3] or best[2], name != before, certain)


def read_canvas(files: Sequence[File], known_ids: Collection[str]) -> Intake | None:
    found: dict[str, Submission] = {}
    strays = []
    for file in files:
        flat = len(file.path.parts) == 1 and (file.load or file.fault)
        if not flat or not (read := canvas_name(file.path.name, known_ids)):
            strays.append(file)
            continue
        student = found.setdefault(read.user, Submission(read.user, read.name))
        student.return_as = f"{_letters(read.name)}_{read.user}_{read.attachment}_feedback.html"
        student.upload.marked_late |= read.late
        if not read.certain:
            student.flags.append(f"The user id in {file.path} is a guess. Give a roster.")
        name = PurePosixPath(_CANVAS_REPEAT.sub("", read.filename))
        student.upload.files.append(replace(file, path=name, order=read.attachment))
    return _intake("Canvas", found, strays, files)


def _letters(name: str) -> str:
    """Both systems split a returned file's name at underscores and look for numbers."""
    return "".join(filter(str.isalpha, name))[:60] or "student"


def read_moodle(files: Sequence[File]) -> Intake | None:
    found: dict[str, Submission] = {}
    strays = []
    for file in files:
        top, *rest = file.path.parts
        if not (match := _MOODLE.fullmatch(top)):
            strays.append(file)
            continue
        name, participant, _, flat_name = match.groups()
        student = found.setdefault(participant, Submission(participant, name))
        student.return_as = f"{_letters(name)}_{participant}_assignsubmission_file_feedback.html"
        student.upload.files.append(replace(file, path=PurePosixPath(flat_name or "", *rest)))
    return _intake("Moodle", found, strays, files)


def read_blackboard(files: Sequence[File]) -> Intake | None:
    attempts: dict[str, dict[datetime, Upload]] = {}
    people: dict[str, Submission] = {}
    strays = []
    for file in files:
        top, *rest = file.path.parts
        try:
            owner, stamp, filename = _BLACKBOARD.fullmatch(top).groups()  # type: ignore[union-attr]
            time = datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
        except (AttributeError, ValueError):
            strays.append(file)
            continue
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
        last = max(uploads, key=lambda time: (bool(uploads[time].files), time))
        student.uploads[ANY_ASSIGNMENT] = uploads[last]
        if len(uploads) > 1:
            student.notes.append(f"Of {len(uploads)} attempts, the one of {last} counted.")
    return _intake("Blackboard", found, strays, files)


def _receipt(file: File, owner: str) -> Submission | None:
    with suppress(KitError):
        first_line = decode_text(file.read(1), str(file.path)).partition("\n")[0][:300]
        match = re.fullmatch(r"[^:]*: *(.*?) *\(([^()]+)\)\s*", first_line)
        if match and owner.endswith(f"_{match[2]}"):
            return Submission(match[2], match[1])
    return None


def read_gradescope(files: Sequence[File]) -> Intake | None:
    metadata = next((file for file in files if str(file.path) == GRADESCOPE_METADATA), None)
    if metadata is None:
        return None
    folders: dict[str, list[File]] = {}
    for file in files:
        folders.setdefault(file.path.parts[0], []).append(file.below())
    del folders[GRADESCOPE_METADATA]
    found: dict[str, Submission] = {}
    for folder, time, students in sorted(_gradescope_entries(metadata), key=lambda e: e[1]):
        upload = Upload(folders.pop(folder, []), time)
        for student in students:
            student.uploads[ANY_ASSIGNMENT] = upload
            if len(students) > 1:
                student.notes.append(f"Handed in by a group of {len(students)}.")
            if student.id in found:
                student.notes.append(f"Of several submissions, the latest counted: {folder}.")
            found[student.id] = student
        if not students:
            found[folder] = Submission(folder, uploads={ANY_ASSIGNMENT: upload})
            found[folder].flags.append("The export names no submitter.")
    return Intake("Gradescope", list(found.values()), list(folders))


def _gradescope_entries(metadata: File) -> list[tuple[str, datetime, list[Submission]]]:
    import yaml
    from dateutil.parser import parse

    def person(entry: dict[str, str]) -> Submission:
        ids = [entry[key] for key in (":sid", ":email") if entry.get(key) not in (None, "", "~")]
        return Submission((ids or [entry[":name"]])[0], entry.get(":name", ""), aliases=ids[1:])

    try:
        # The base loader keeps everything as text, so an id such as 007 is not read as octal.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        data: Any = yaml.load(decode_text(metadata.read(500), GRADESCOPE_METADATA), loader)
        return [
            (
                folder,
                _zoned(parse(entry[":created_at"])),
                [person(submitter) for submitter in entry.get(":submitters") or ()],
            )
            for folder, entry in data.items()
        ]
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError) as error:
        raise KitError(f"{GRADESCOPE_METADATA} is not as Gradescope writes it: {error}") from None


def _zoned(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)  # as YAML defines it


def _intake(
    kind: str, found: dict[str, Submission], strays: Sequence[File], files: Sequence[File]
) -> Intake | None:
    """A format counts if at least half of the top-level names are in it."""
    others = list(dict.fromkeys(file.path.parts[0] for file in strays))
    if not found or 2 * len(others) > len({file.path.parts[0] for file in files}):
        return None
    return Intake(kind, list(found.values()), others)
