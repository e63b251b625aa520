"""Telling which system a download, a roster or a grade sheet comes from."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

from autograder.core.errors import KitError
from autograder.gradebook import roster
from autograder.gradebook.tables import Row
from autograder.platforms import blackboard, canvas, moodle
from autograder.platforms.gradescope import export
from autograder.platforms.nbgrader.submitted import is_nbgrader_course, read_submitted
from autograder.reports.sheets import Sheet, grids
from autograder.submissions.archives import File, Refused, list_folder, list_zip, single_file
from autograder.submissions.folders import WORK_SUFFIX, by_top_level, is_one_student, one_student
from autograder.submissions.submission import Id, IdKind, Intake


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
    _require_no_downloads(inner if wrapped else files, path)
    if is_one_student(files, exercises):
        return one_student(name, [single_file(path)] if zipped else files)
    if zipped and wrapped:
        if is_one_student(inner, exercises) or len(by_top_level(inner).submissions) < 2:
            return one_student(files[0].path.parts[0], [single_file(path)])
        files = inner
    return by_top_level(files)


def _require_no_downloads(files: Sequence[File], source: Path) -> None:
    """Each zip would be taken for one student."""
    for file in files:
        if len(file.path.parts) == 1 and file.path.suffix.lower() == ".zip":
            with suppress(Refused, OSError), file.open() as stream:
                inside = _read_lms(list_zip(stream, file.path.name), ())
                if inside and (
                    len(inside.submissions) > 1 or file.path.stem.startswith("submissions")
                ):
                    raise KitError(
                        f"{source} holds {file.path}, which is a whole {inside.kind} download. "
                        "Grade each download by itself, into an output folder of its own."
                    )


def _read_lms(files: Sequence[File], known_ids: Collection[str]) -> Intake | None:
    return (
        export.read_download(files)
        or moodle.read_download(files)
        or blackboard.read_download(files)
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
        if lines := canvas.read_sheet(grid, column, names, warnings) or moodle.read_sheet(
            grid, column
        ):
            return Sheet(grid, lines)
    raise KitError(
        f"{path} is neither a Canvas gradebook (with Student and ID) nor a Moodle worksheet "
        "(with Identifier and Grade). If its headings are translated, give --column."
    )
