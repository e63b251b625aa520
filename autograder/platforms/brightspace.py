"""Brightspace: the names in its download, and its gradebook."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from anyascii import anyascii

from autograder.answers.archives import File
from autograder.classroom.roster import Person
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
from autograder.reports.sheets import Grid, Line, choose_column

# <user id>-<folder id> - <name> - Dec 5, 2024 1149 AM, as a folder or before a file's name.
_IDS = re.compile(r"(?:^|[ _])(?P<user>[0-9]{2,})-(?P<folder>[0-9]{2,})(?: - | ?_| ?-?(?=[^\W\d]))")
_YEAR_AND_TIME = re.compile(
    r"(?<![0-9])20[0-9]{2}(?:-[0-9]{2}-[0-9]{2})?[ _,]+[0-9]{1,2}[:_h.]?[0-9]{2}"
)
_WHEN = re.compile(
    r"""(?xi) (?<![^\W_])
    (?: (?P<month>[^\W\d_]+) \.? [\s_] (?P<day>[0-9]{1,2}) ,? [\s_]+ (?P<year>20[0-9]{2})
      | (?P<day2>[0-9]{1,2}) \.? [\s_] (?:de[\s_])? (?P<month2>[^\W\d_]+) \.? ,? [\s_]+ (?:de[\s_])?
        (?P<year2>20[0-9]{2})
      | (?P<year3>20[0-9]{2}) - (?P<month3>[0-9]{2}) - (?P<day3>[0-9]{2}) )
    [\s_,]+ (?P<hour>[0-9]{1,2}) (?:\s?h\s?|[:_.])? (?P<minute>[0-9]{2}) (?![0-9])
    (?: [\s_]? (?P<half>[ap]) \.?\s?m\.? (?![^\W_]) )?"""
)
# How each month starts in English, Dutch, French, German, Portuguese and Spanish.
_MONTHS = (
    "jan ene", "feb fev", "mar mrt maa", "apr avr abr", "may mei mai", "jun juin",
    "jul juil", "aug aou ago", "sep set", "oct okt out", "nov", "dec dez dic",
)  # fmt: skip
_ITEM = re.compile(r"(?i)(.+?) Points Grade(?: ?<.*?MaxPoints: ?([0-9.,]*[0-9]).*>)?")
_ID_HEADINGS = {
    "orgdefinedid": IdKind.UNSTATED,
    "org defined id": IdKind.UNSTATED,
    "username": IdKind.LOGIN,
    "email": IdKind.EMAIL,
}


def _is_download(files: Sequence[File]) -> bool:
    names = {file.path.parts[0] for file in files}
    # With its index beside them, the dates may be in any language.
    theirs = [
        name
        for name in names
        if (ids := _IDS.search(name))
        if _YEAR_AND_TIME.search(name, ids.end())
        or _WHEN.search(name, ids.end())
        or ("index.html" in names and name.count(" - ") > 1)
    ]
    return bool(theirs) and 2 * len(theirs) >= len(names - {"index.html"})


def read_download(files: Sequence[File], known_ids: Collection[str] = ()) -> Intake | None:
    if not _is_download(files):
        return None
    found: dict[str, Submission] = {}
    attempts: dict[str, dict[datetime, Upload]] = {}
    folders, ours, known = dict[str, str](), {"index.html"}, {k.casefold() for k in known_ids}
    for file in files:
        top, *below = file.path.parts
        if not (ids := _IDS.search(top)):
            continue
        time, when = _time_in(top, ids.end())
        ours.add(top)
        folders.setdefault(ids["folder"], top)
        who = f"{top[: ids.start()]} {top[ids.end() : when.start()]}"
        student = found.setdefault(ids["user"], _student(ids["user"], who, known))
        own = attempts.setdefault(student.id, {})
        upload = own.setdefault(time, Upload(time=time))
        if path := PurePosixPath(re.sub(r"^( ?- ?|[ _])", "", top[when.end() :]), *below).parts:
            upload.files.append(replace(file, path=PurePosixPath(*path)))
        if time == max(own):
            student.return_as = f"{top[: when.end()]} - feedback.html"
    if len(folders) > 1:
        one, other, *_ = folders.values()
        raise KitError(
            f"{one} and {other} are from the Brightspace downloads of different assignments. "
            "Grade each download by itself, into an output folder of its own."
        )
    for student in found.values():
        student.uploads[ANY_ASSIGNMENT] = merged(list(attempts[student.id].values()))
        if (count := len(attempts[student.id])) > 1:
            student.notes.append(f"Of {count} attempts, each answer's latest counted.")
    return intake_of("Brightspace", list(found.values()), files, ours)


def _student(user: str, who: str, known_ids: Collection[str]) -> Submission:
    """Some schools put the username or the student number before the name."""
    who, ids = who.strip(" -_"), [(IdKind.BRIGHTSPACE, user)]
    first, *others = re.split(r" - | |_", who, maxsplit=1)
    if " - " in who:
        first, *others = who.split(" - ", 1)
    is_id = first.casefold() in known_ids or any(map(str.isdigit, first))
    if others and " " not in first and (is_id or (" - " in who and first.islower())):
        who = others[0]
        ids.append((IdKind.UNSTATED, first))
    return Submission(user, who.replace("_", " ").strip(" -"), ids=ids)


def _time_in(name: str, start: int) -> tuple[datetime, re.Match[str]]:
    if when := _WHEN.search(name, start):
        year, month, day = (
            when[part] or when[f"{part}2"] or when[f"{part}3"] for part in ("year", "month", "day")
        )
        word = anyascii(month).lower()
        named = (n for n, starts in enumerate(_MONTHS, 1) if word.startswith((*starts.split(),)))
        hour, half = int(when["hour"]), (when["half"] or "").lower()
        if half and hour <= 12:
            hour = hour % 12 + (12 if half == "p" else 0)
        try:
            number = int(month) if month.isdecimal() else next(named, 0)
            return datetime(int(year), number, int(day), hour, int(when["minute"])), when
        except ValueError:
            pass
    raise KitError(
        f"The date in {name} cannot be read, so the order and lateness of attempts are not known. "
        "Set your Brightspace account to English, and download again."
    )


def read_sheet(
    grid: Grid, column: str | None, assignments: Sequence[str], warnings: list[str]
) -> list[Line]:
    items = {i: item for i, title in enumerate(grid.titles) if (item := _ITEM.fullmatch(title))}
    naming = {i: _ID_HEADINGS[h] for i, h in enumerate(grid.headings) if h in _ID_HEADINGS}
    if not naming or not (items or "end of line indicator" in grid.headings):
        return []
    names = {i: item[1] for i, item in items.items()}
    grade = choose_column(grid, names, column, assignments, warnings)
    if not (maximum := items[grade][2] or ""):
        warnings.append(
            f"{grid.name} gives no MaxPoints for {names[grade]}, so nothing was scaled."
        )
    lines = []
    for number, row in grid.rows(max(grade, *naming)):
        # The # is Brightspace's guard against lost zeros.
        ids = [(kind, text) for i, kind in naming.items() if (text := row[i].removeprefix("#"))]
        grid.require_intact_ids(number, [text for _, text in ids])
        cells = dict(zip(grid.headings, row, strict=False))
        name = f"{cells.get('first name', '')} {cells.get('last name', '')}".strip()
        if ids:
            lines.append(Line(number, grade, Person(ids, name), maximum, row[grade]))
    return lines
