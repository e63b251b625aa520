"""Canvas: the names in its download, and its gradebook."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.core.errors import KitError
from autograder.gradebook.tables import heading
from autograder.reports.sheets import Grid, Line
from autograder.submissions.archives import File
from autograder.submissions.submission import Intake, Submission, intake_of, letters

_NUMBERS = re.compile(r"(?=_([0-9]{1,20})_([0-9]{1,20}|text\.html$|link\.html$)(?:_(.+))?$)", re.S)
_REPEAT = re.compile(r"-([0-9]{1,2}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.|$)")
_ASSIGNMENT = re.compile(r"(.*) \([0-9]+\)")
ID_HEADINGS = ("id", "sis user id", "sis login id", "integration id")
MAXIMUM_ROW = "points possible"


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
    readings = [m for m in _NUMBERS.finditer(filename) if m[3] or not m[2].isdigit()]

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


def read_download(files: Sequence[File], known_ids: Collection[str]) -> Intake | None:
    found: dict[str, Submission] = {}
    ours = set()
    for file in files:
        flat = len(file.path.parts) == 1 and (file.load or file.fault)
        if flat and (read := canvas_name(file.path.name, known_ids)):
            ours.add(file.path.name)
            student = found.setdefault(read.user, Submission(read.user, read.name))
            student.return_as = f"{letters(read.name)}_{read.user}_{read.attachment}_feedback.html"
            student.upload.marked_late |= read.late
            if not read.certain:
                student.flags.append(f"The user id in {file.path} is a guess. Give a roster.")
            name = PurePosixPath(_REPEAT.sub("", read.filename))
            student.upload.files.append(replace(file, path=name, order=read.attachment))
    return intake_of("Canvas", list(found.values()), files, ours)


def read_sheet(grid: Grid, column: str | None, assignments: Sequence[str]) -> list[Line]:
    headings = grid.headings
    if "student" not in headings or "id" not in headings:
        return []
    titles = {i: m for i, text in enumerate(grid.titles) if (m := _ASSIGNMENT.fullmatch(text))}
    wanted = [heading(name) for name in ([column] if column else assignments)]
    fitting = [i for i, text in enumerate(headings) if text in wanted]
    fitting += [i for i, title in titles.items() if heading(title[1]) in wanted]
    if len(fitting := fitting if fitting or column else list(titles)) != 1:
        known = "; ".join(title[0] for title in titles.values()) or "none"
        raise KitError(f"{grid.name}: say with --column which assignment to fill. It has: {known}.")
    [grade], maximum, lines = fitting, "", []
    for number, row in grid.rows(max(grade, headings.index("id"), headings.index("student"))):
        cells = dict(zip(headings, row, strict=False))
        if heading(cells["student"]) == MAXIMUM_ROW:
            maximum = row[grade]
        elif ids := [cells[kind] for kind in ID_HEADINGS if cells.get(kind)]:
            lines.append(Line(number, grade, ids, cells["student"], "", row[grade].upper() == "EX"))
    return [replace(line, maximum=maximum) for line in lines]
