"""The people in a class."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from autograder.core.errors import KitError
from autograder.gradebook.parsing import read_time
from autograder.gradebook.tables import read_table

COLUMNS = {
    "id": (
        "id", "student id", "studentid", "sid", "identifier", "id number", "sis user id", "user id",
        "sis login id", "username", "login", "lms id", "canvas id", "moodle id", "student number",
    ),
    "student": ("student",),
    "email": ("email", "email address", "e mail"),
    "name": ("name", "full name", "student name"),
    "first": ("first name", "given name"),
    "last": ("last name", "surname", "family name"),
    "group": ("group", "team"),
    "submitted": ("submitted",),
}  # fmt: skip


@dataclass(frozen=True)
class Person:
    ids: list[str]
    name: str
    group: str
    submitted: datetime | None


def read_roster(
    path: Path, zone: tzinfo | None, warnings: list[str], id_prefix: str, nobody: str
) -> list[Person]:
    """An LMS's own sheet serves. It may put `id_prefix` before ids, and have a row for `nobody`."""
    rows = read_table(path, COLUMNS, ["id", "student", "email"], warnings)
    people: dict[str, Person] = {}
    for row in rows:
        # Beside an id, `student` is the name.
        own = row.cells["id"] or row.cells["student"]
        ids = [re.sub(rf"^{id_prefix} ?", "", text) for text in (*own, *row.cells["email"]) if text]
        name = row["name"] or f"{row['first']} {row['last']}".strip()
        name = name or (row["student"] if row.cells["id"] else "")
        if not ids and row["student"].casefold() in ("", nobody) and not row["name"]:
            continue
        if not ids:
            raise row.error(f"{name or 'this row'} has no id.")
        if not re.search(r"\w", ids[0]):
            raise row.error(f"{ids[0]!r} is not an id.")
        if re.fullmatch(r"[0-9][.,][0-9]+E\+[0-9]+", ids[0]):
            raise row.error(f"the id {ids[0]} has been rounded. Format the column as text.")
        try:
            submitted = read_time(row["submitted"], zone) if row["submitted"] else None
        except KitError as error:
            raise row.error(str(error)) from None
        person = Person(ids, name, row["group"], submitted)
        if people.setdefault(ids[0], person) != person:
            raise row.error(f"the id {ids[0]} is on an earlier row too.")
    return list(people.values())
