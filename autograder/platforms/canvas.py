"""Canvas: the names in its download, and its gradebook."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.answers.archives import File
from autograder.classroom.roster import Person
from autograder.classroom.submission import IdKind, Intake, Submission, intake_of, letters
from autograder.classroom.tables import Row, heading
from autograder.errors import KitError
from autograder.reports.returned import SUFFIXES, suffix_of
from autograder.reports.sheets import Grid, Line, choose_column

_NUMBERS = re.compile(r"(?=_([0-9]{1,20})_([0-9]{1,20}|text\.html$|link\.html$)(?:_(.+))?$)", re.S)
_REPEAT = re.compile(r"-([0-9]{1,2}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.|$)")
_ASSIGNMENT = re.compile(r"(.*) \([0-9]+\)")
_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]{4,8})_(?:([0-9]{1,20})_)?(.+)", re.S)
_QUIZ = re.compile(r"(.*?)([0-9]{1,20})_question_[0-9]{1,20}_([0-9]{1,20})_(.+)", re.S)
_ID_HEADINGS = {"id": IdKind.CANVAS, "sis user id": IdKind.SIS, "sis login id": IdKind.LOGIN}
_MAXIMUM_ROW = "points possible"


@dataclass(frozen=True)
class CanvasName:
    name: str
    user: str
    attachment: int
    filename: str
    late: bool | None  # a quiz's files do not say
    certain: bool
    kind: IdKind = IdKind.CANVAS


def canvas_name(filename: str, known_ids: Collection[str] = ()) -> CanvasName | None:
    """Read <name>_[LATE_]<user id>_<attachment id>_<file>. Names and files hold digits too."""
    if found := _ANONYMOUS.fullmatch(filename):
        late, user, attachment, rest = found.groups()
        return CanvasName(
            name="",
            user=user,
            attachment=int(attachment or 0),
            filename=rest,
            late=bool(late),
            certain=True,
            kind=IdKind.ANONYMOUS,
        )
    if (found := _QUIZ.fullmatch(filename)) and not _NUMBERS.search(found[1] + found[2] + "_x"):
        name, digits, attachment, rest = found.groups()
        # The name may end in a digit too.
        user = next((digits[i:] for i in range(len(digits)) if digits[i:] in known_ids), digits)
        return CanvasName(name, user, int(attachment), rest, late=None, certain=True)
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
    number = int(best[2]) if best[2].isdigit() else 0
    return CanvasName(name, best[1], number, best[3] or best[2], name != before, certain)


def read_download(files: Sequence[File], known_ids: Collection[str]) -> Intake | None:
    found: dict[str, Submission] = {}
    names: dict[str, list[CanvasName]] = {}
    ours = set()
    for file in files:
        flat = len(file.path.parts) == 1 and (file.load or file.fault)
        if flat and (read := canvas_name(file.path.name, known_ids)):
            ours.add(file.path.name)
            student = found.setdefault(
                read.user, Submission(read.user, read.name, ids=[(read.kind, read.user)])
            )
            names.setdefault(read.user, []).append(read)
            student.upload.marked_late = student.upload.marked_late or read.late
            if not read.certain:
                student.flags.append(f"The user id in {file.path} is a guess. Give a roster.")
            name = PurePosixPath(_REPEAT.sub("", read.filename))
            student.upload.files.append(replace(file, path=name, order=read.attachment))
    for user, own in names.items():
        attachments = [read.attachment for read in own if read.attachment]
        # Canvas never gives a number twice, as `cs_224_2027_ann.zip` and `cs_224_2027_bo.zip` do.
        if len(found) == 1 and len({*attachments}) < len(attachments):
            return None
        found[user].return_as = _feedback_name(own)
    return intake_of("Canvas", list(found.values()), files, ours)


def _feedback_name(uploads: Sequence[CanvasName]) -> str:
    """Canvas renames feedback after the upload whose number it has, so their kinds must agree."""
    usable = [read for read in uploads if read.attachment and suffix_of(read.filename)]
    if not usable:
        return ""
    best = min(usable, key=lambda r: (SUFFIXES.index(suffix_of(r.filename)), -r.attachment))
    who = "anon" if best.kind == IdKind.ANONYMOUS else letters(best.name)
    return f"{who}_{best.user}_{best.attachment}_feedback{suffix_of(best.filename)}"


def gradebook_people(rows: Sequence[Row]) -> list[Row] | None:
    """The rows for people, if this roster is a gradebook."""
    people = [row for row in rows if heading(row["student"] or row["last"]) != _MAXIMUM_ROW]
    titles = rows[0].headings if rows else {"id": []}
    is_gradebook = len(people) < len(rows) or {"id", "sis user id"} <= {*titles["id"]}
    return people if is_gradebook else None


def read_sheet(
    grid: Grid, column: str | None, assignments: Sequence[str], warnings: list[str]
) -> list[Line]:
    headings = grid.headings
    naming = [name for name in ("student", "lastname", "firstname") if name in headings]
    if not naming or "id" not in headings:
        return []
    names = {i: m[1] for i, text in enumerate(grid.titles) if (m := _ASSIGNMENT.fullmatch(text))}
    # A column that someone has added for a new assignment has no number yet.
    wanted = heading(column or (assignments[0] if len(assignments) == 1 else ""))
    names |= {i: grid.titles[i] for i, text in enumerate(headings) if wanted and text == wanted}
    grade, maximum, lines = choose_column(grid, names, column, assignments, warnings), "", []
    for number, row in grid.rows(max(grade, *map(headings.index, ("id", *naming)))):
        cells = dict(zip(headings, row, strict=False))
        name = ", ".join(filter(None, (cells[part] for part in naming)))
        if heading(name) == _MAXIMUM_ROW:
            maximum = row[grade]
        elif ids := [
            (kind, cells[title]) for title, kind in _ID_HEADINGS.items() if cells.get(title)
        ]:
            grid.require_intact_ids(number, [text for _, text in ids])
            ids += [(IdKind.EMAIL, text) for _, text in ids if "@" in text]
            lines.append(Line(number, grade, Person(ids, name), "", row[grade]))
    if lines and not maximum:
        raise KitError(
            f"{grid.name} has no Points Possible for {grid.titles[grade]}, so totals cannot be "
            "scaled to it. Export the gradebook again."
        )
    return [replace(line, maximum=maximum) for line in lines]
