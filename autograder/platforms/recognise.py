"""Recognising which system a download, a roster or a grade sheet comes from."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path, PurePosixPath

from autograder.answers.archives import (
    File,
    Refused,
    is_archive,
    list_folder,
    list_zip,
    single_file,
)
from autograder.answers.versions import WORK_SUFFIX
from autograder.classroom import roster
from autograder.classroom.folders import (
    by_top_level,
    is_one_student,
    one_student,
    why_not_students,
)
from autograder.classroom.submission import Id, IdKind, Intake
from autograder.classroom.tables import Row
from autograder.errors import KitError
from autograder.platforms import autolab, blackboard, brightspace, canvas, moodle, submitty
from autograder.platforms.gradescope import export
from autograder.platforms.nbgrader.submitted import is_nbgrader_course, read_submitted
from autograder.reports.sheets import NoSuchColumn, Sheet, grids

_DOWNLOAD_DEPTH = 3


def read_source(
    path: Path, exercises: Collection[str], known_ids: Collection[str] = (), out: Path | None = None
) -> Intake:
    """`out` is left out if it lies inside the source."""
    if not path.exists():
        raise KitError(f"{path} does not exist.")
    if is_nbgrader_course(path):
        return read_submitted(path / "submitted")
    name = WORK_SUFFIX.sub("", path.resolve().name)
    zipped = path.is_file() and path.suffix.lower() == ".zip"
    if path.is_file() and not zipped:
        return one_student(name, [single_file(path)])
    files = list_zip(path, str(path)) if zipped else list(list_folder(path))
    if out and out.resolve().is_relative_to(path.resolve()):
        inside = out.resolve().relative_to(path.resolve())
        if not inside.parts:
            raise KitError("--out must not be the source itself.")
        files = [file for file in files if not file.path.is_relative_to(inside)]
    if not files:
        raise KitError(f"{path} is empty.")

    inner = [file.below() for file in files if len(file.path.parts) > 1]
    wrapped = len({file.path.parts[0] for file in files}) == 1 and bool(inner)
    if intake := _read_lms(files, known_ids):
        return intake
    # One student's folder could hold a file that happens to look like Canvas's.
    intake = _read_lms(inner, known_ids) if wrapped else None
    if intake and (zipped or intake.kind != "Canvas" or len(intake.submissions) > 1):
        return intake
    _require_no_downloads(inner if wrapped else files, path, known_ids)
    if is_one_student(files, exercises):
        return one_student(name, [single_file(path)] if zipped else files)
    if zipped and wrapped:
        if is_one_student(inner, exercises) or len(by_top_level(inner).submissions) < 2:
            return one_student(files[0].path.parts[0], [single_file(path)])
        files = inner
    intake = by_top_level(files)
    if reason := why_not_students(intake, exercises, known_ids):
        raise KitError(
            f"{path} is not laid out in a way that is known: {reason}. Give one folder that holds "
            "a folder for each student. If these are students, list them in a --roster."
        )
    return intake


def _require_no_downloads(files: Sequence[File], source: Path, known_ids: Collection[str]) -> None:
    """Each download, zipped or in a folder at any depth, would be taken for one student."""
    first_seen: dict[tuple[str, str], str] = {}
    unknown = [file for file in files if WORK_SUFFIX.sub("", file.path.parts[0]) not in known_ids]
    for place, inside in _folders_and_zips(unknown):
        if not (intake := _read_lms(inside, ())):
            continue
        people = [s.id for s in intake.submissions if any(map(_is_work, s.upload.files))]
        is_download = len(people) > 1 or (people and place.name.startswith("submissions"))
        if intake.kind == "Canvas":
            # A student's own run_1_10_a.py and run_2_10_a.py look like Canvas's names too.
            numbers = [f.order for s in intake.submissions for f in s.upload.files if f.order]
            distinct = len({*numbers}) == len(numbers)
            is_download = is_download and distinct and max(numbers, default=0) > 99
        elif people:
            top = place.parts[0]
            is_download = is_download or first_seen.setdefault((intake.kind, people[0]), top) != top
        if is_download:
            raise KitError(
                f"{source} holds {place}, which is a whole {intake.kind} download. "
                "Grade each download by itself, into an output folder of its own."
            )


def _is_work(file: File) -> bool:
    return bool(file.limit_mb) or is_archive(file.path.name)


def _folders_and_zips(files: Sequence[File]) -> Iterator[tuple[PurePosixPath, list[File]]]:
    """Each with its contents, as far down as a download is likely to be put."""
    folders: dict[tuple[str, ...], list[File]] = {}
    for file in files:
        for depth in range(1, min(len(file.path.parts), _DOWNLOAD_DEPTH + 1)):
            folders.setdefault(file.path.parts[:depth], []).append(file.below(depth))
        if len(file.path.parts) <= _DOWNLOAD_DEPTH and file.path.suffix.lower() == ".zip":
            with suppress(Refused, OSError), file.open() as stream:
                inside = list_zip(stream, file.path.name)
                yield file.path, inside
                if len({member.path.parts[0] for member in inside}) == 1:
                    yield file.path, [m.below() for m in inside if len(m.path.parts) > 1]
    for parts, inside in folders.items():
        yield PurePosixPath(*parts), inside


def _read_lms(files: Sequence[File], known_ids: Collection[str]) -> Intake | None:
    return (
        brightspace.read_download(files, known_ids)  # first, as its names may pass for Canvas's
        or export.read_download(files)
        or moodle.read_download(files)
        or blackboard.read_download(files, known_ids)
        or submitty.read_download(files)
        or autolab.read_download(files)
        or canvas.read_download(files, known_ids)
    )


def read_roster(path: Path, zone: tzinfo | None, warnings: list[str]) -> list[roster.Person]:
    def refine(rows: Sequence[Row]) -> tuple[Sequence[Row], Callable[[str], Id]]:
        if (people := canvas.gradebook_people(rows)) is None:
            return rows, moodle.roster_id
        return people, lambda text: (IdKind.CANVAS, text)

    return roster.read_roster(path, zone, warnings, refine)


def read_sheet(path: Path, column: str | None, names: Sequence[str], warnings: list[str]) -> Sheet:
    for grid in grids(path, warnings):
        lines = (
            brightspace.read_sheet(grid, column, names, warnings)
            or blackboard.read_sheet(grid, column, names, warnings)
            or canvas.read_sheet(grid, column, names, warnings)
            or moodle.read_sheet(grid, column)
        )
        if lines:
            return Sheet(grid, lines)
    raise NoSuchColumn(
        f"{path} is neither a gradebook from Canvas, Blackboard or Brightspace nor a Moodle "
        "worksheet, or it has no students. If its headings are translated, give --column."
    )
