"""Who handed in what, and when."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from autograder.answers.archives import File
from autograder.answers.versions import sortable

ANY_ASSIGNMENT = ""


class IdKind(StrEnum):
    """A folder's name or a roster's `id` is of no stated kind, and may be any."""

    UNSTATED = ""
    CANVAS = "canvas"
    PARTICIPANT = "participant"
    BRIGHTSPACE = "brightspace"
    SIS = "sis"
    LOGIN = "login"
    EMAIL = "email"
    GROUP = "group"
    ANONYMOUS = "anonymous"


Id = tuple[IdKind, str]


@dataclass
class Upload:
    """A `time` without a zone is in the course's. Some sources give only `marked_late`."""

    files: list[File] = field(default_factory=list)
    time: datetime | None = None
    marked_late: bool | None = None
    # The zone that the source named, where that name alone does not say which it is.
    zone_name: str = ""


def merged(uploads: Sequence[Upload]) -> Upload:
    """Attempts as one upload, in which each file keeps its own attempt's time."""
    files = [replace(f, time=f.time or upload.time) for upload in uploads for f in upload.files]
    if all(file.time for file in files):
        moments = sorted({(sortable(file.time), file.order) for file in files})
        rank = {moment: number for number, moment in enumerate(moments)}
        files = [replace(file, order=rank[sortable(file.time), file.order]) for file in files]
    latest = max(uploads, key=lambda upload: (bool(upload.files), sortable(upload.time)))
    marked_late = any(upload.marked_late for upload in uploads) or latest.marked_late
    return replace(latest, files=files, marked_late=marked_late)


@dataclass
class Submission:
    id: str
    name: str = ""
    uploads: dict[str, Upload] = field(default_factory=dict)
    # All the student's ids and addresses, the source's first.
    ids: list[Id] = field(default_factory=list)
    # `notes` are for the student too. `flags` are for the instructor, under "Needs a person".
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    # The name under which the LMS takes the feedback back.
    return_as: str = ""
    # Whether it has been matched with a person on the roster.
    enrolled: bool = False
    # A team that the course or the download declares, and the assignments that it does together.
    group: str = ""
    group_assignments: Collection[str] = (ANY_ASSIGNMENT,)
    # Whether work was handed in that may be this student's, and a person has to say.
    undecided: bool = False

    def __post_init__(self) -> None:
        self.ids = self.ids or [(IdKind.UNSTATED, self.id)]

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id

    def upload_for(self, assignment: str) -> Upload | None:
        return self.uploads.get(assignment) or self.uploads.get(ANY_ASSIGNMENT)

    def group_for(self, assignment: str) -> str:
        return self.group if {assignment, ANY_ASSIGNMENT} & {*self.group_assignments} else ""

    @property
    def upload(self) -> Upload:
        """For sources that hold one assignment, and do not say which."""
        return self.uploads.setdefault(ANY_ASSIGNMENT, Upload())


@dataclass
class Intake:
    kind: str
    submissions: list[Submission]
    # Whatever belongs to nobody. It is reported, never dropped in silence.
    unmatched: list[str] = field(default_factory=list)


def intake_of(
    kind: str, found: list[Submission], files: Sequence[File], ours: set[str]
) -> Intake | None:
    """A format counts if at least half of the top-level names are `ours`."""
    names = dict.fromkeys(file.path.parts[0] for file in files)
    unmatched = [name for name in names if name not in ours]
    return Intake(kind, found, unmatched) if found and 2 * len(unmatched) <= len(names) else None


def letters(name: str) -> str:
    """An LMS splits a returned file's name at underscores, and looks for numbers."""
    return "".join(filter(str.isalpha, name))[:60] or "student"
