"""Blackboard: the names in its download, and its gradebook."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from autograder.answers.archives import File
from autograder.classroom.roster import LOGIN_HEADINGS, Person
from autograder.classroom.submission import (
    ANY_ASSIGNMENT,
    IdKind,
    Intake,
    Submission,
    Upload,
    intake_of,
    merged,
)
from autograder.classroom.tables import heading
from autograder.errors import KitError
from autograder.files import decode_text
from autograder.reports.sheets import Grid, Line, choose_column

# <assignment>_<user>_attempt_<time>_<file>, where `attempt` is in the site's language.
_NAME = re.compile(
    r"(?P<owner>.+?)_(?P<word>[^_0-9]+)_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?:_(?P<file>.+)|\.txt)",
    re.S,
)
# Such as `core [Total Pts: 50 Score] |337483`, in the site's language. A column that Blackboard
# works out itself has words before its number, as in "up to 50", and cannot be filled.
_COLUMN = re.compile(r"(.*?) ?\[[^][:]+: ?([0-9][0-9.,]*) ?([^][]*)\] ?(\|[0-9]+)?")
_NOT_POINTS = ("percentage", "letter", "text", "complete incomplete")


def read_download(files: Sequence[File], known_ids: Collection[str] = ()) -> Intake | None:
    attempts: dict[str, dict[datetime, Upload]] = {}
    people: dict[str, Submission] = {}
    ours = set()
    for file, name in _named(files):
        try:
            time = datetime.strptime(name["time"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            continue
        ours.add(name[0])
        upload = attempts.setdefault(name["owner"], {}).setdefault(time, Upload(time=time))
        if name["file"]:
            path = PurePosixPath(name["file"], *file.path.parts[1:])
            upload.files.append(replace(file, path=path))
        elif person := _receipt(file, name["owner"]):
            people[name["owner"]] = person
    prefixes = _possible_prefixes(attempts, people, known_ids)
    found = []
    for owner, uploads in attempts.items():
        student = people.get(owner) or Submission(owner.removeprefix(prefixes[-1]))
        student.ids = [(IdKind.LOGIN, student.id)]
        student.uploads[ANY_ASSIGNMENT] = merged(list(uploads.values()))
        if len(uploads) > 1:
            student.notes.append(f"Of {len(uploads)} attempts, each answer's latest counted.")
        if len(prefixes) > 1:
            student.flags.append(f"The user name in {owner} is a guess. Give a roster.")
        found.append(student)
    intake = intake_of("Blackboard", found, files, ours)
    if intake:
        _require_one_assignment(attempts, people, prefixes[-1])
    return intake


def _named(files: Sequence[File]) -> list[tuple[File, re.Match[str]]]:
    """A word that changes from file to file may be a student's name, unless it has a receipt."""
    named = [(file, name) for file in files if (name := _NAME.fullmatch(file.path.parts[0]))]
    words = {name["word"] for _, name in named}
    if len(words) > 1:
        words = {"attempt", *(n["word"] for _, n in named if not n["file"] and "_" in n["owner"])}
    return [(file, name) for file, name in named if name["word"] in words]


def _possible_prefixes(
    owners: Collection[str], people: Mapping[str, Submission], known_ids: Collection[str]
) -> list[str]:
    """An owner is <assignment>_<user>, and either may hold underscores."""
    if people:
        return [min(owner.removesuffix(person.id) for owner, person in people.items())]
    first, known = min(owners, default=""), {text.casefold() for text in known_ids}
    starts = [first[: mark.end()] for mark in re.finditer("_(?=.)", first)]
    shared = [s for s in starts if all(o.startswith(s) and o != s for o in owners)] or [""]

    def on_roster(prefix: str) -> int:
        return sum(owner.removeprefix(prefix).casefold() in known for owner in owners)

    best = max(shared, key=on_roster)
    return [best] if on_roster(best) else shared


def _require_one_assignment(
    owners: Collection[str], people: Mapping[str, Submission], prefix: str
) -> None:
    users = {owner.rpartition("_")[2] for owner in owners}
    if (
        any(owner != prefix + person.id for owner, person in people.items())
        or not all(owner.startswith(prefix) for owner in owners)
        or (not prefix and len(users) < len(owners))
    ):
        raise KitError(
            f"{min(owners)} and {max(owners)} are from the Blackboard downloads of different "
            "assignments. Grade each download by itself, into an output folder of its own."
        )


def _receipt(file: File, owner: str) -> Submission | None:
    with suppress(KitError):
        first_line = decode_text(file.read(1), str(file.path)).partition("\n")[0][:300]
        match = re.fullmatch(r"[^:]*: *(.*?) *\(([^()]+)\)\s*", first_line)
        if match and owner.endswith(f"_{match[2]}"):
            return Submission(match[2], match[1])
    return None


def read_sheet(
    grid: Grid, column: str | None, assignments: Sequence[str], warnings: list[str]
) -> list[Line]:
    found = {i: match for i, title in enumerate(grid.titles) if (match := _COLUMN.fullmatch(title))}
    if not any(match[4] or "[Total Pts" in match[0] for match in found.values()):
        return []
    # In any language, it starts with the last name, the first name and the username.
    login = next((i for i, text in enumerate(grid.headings) if text in LOGIN_HEADINGS), 2)
    if login >= min(found) and not {*grid.headings} & {*LOGIN_HEADINGS}:
        raise KitError(f"{grid.name} has no Username column. Download it from Blackboard again.")
    grade = choose_column(grid, {i: m[1] for i, m in found.items()}, column, assignments, warnings)
    if heading(found[grade][3]) in _NOT_POINTS:
        raise KitError(
            f"{grid.name}: {found[grade][1]} is shown as {found[grade][3]}, and not as points. "
            "Set its primary display to Score, and download the sheet again."
        )
    lines = []
    for number, row in grid.rows(max(grade, login)):
        student_id = dict(zip(grid.headings, row, strict=False)).get("student id", "")
        ids = [(IdKind.LOGIN, row[login]), (IdKind.UNSTATED, student_id)]
        grid.require_intact_ids(number, [row[login]])
        if row[login]:
            name = f"{row[1]} {row[0]}" if login == 2 < min(found) else ""
            person = Person([(kind, text) for kind, text in ids if text], name)
            present = row[grade] if re.search(r"(?i)^[0-9.,]+$|^ex", row[grade]) else ""
            lines.append(Line(number, grade, person, found[grade][2], present))
    return lines
