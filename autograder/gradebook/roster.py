"""The people in a class."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from autograder.core.errors import KitError
from autograder.gradebook.parsing import read_time
from autograder.gradebook.tables import Row, heading, read_table
from autograder.submissions.submission import Id, IdKind

# The first of these that a row has is the student's main id.
_ID_HEADINGS = {
    **dict.fromkeys(("id", "student id", "studentid", "sid", "identifier"), IdKind.UNSTATED),
    **dict.fromkeys(("identifiant", "identificador", "id number"), IdKind.UNSTATED),
    "sis user id": IdKind.SIS,
    "user id": IdKind.UNSTATED,
    **dict.fromkeys(("sis login id", "username", "login"), IdKind.LOGIN),
    "lms id": IdKind.UNSTATED,
    "canvas id": IdKind.CANVAS,
    "moodle id": IdKind.PARTICIPANT,
    "student number": IdKind.UNSTATED,
}  # fmt: skip
GROUP_HEADINGS = ("group", "team", "gruppe", "groupe", "grupo")
COLUMNS = {
    "id": tuple(_ID_HEADINGS),
    "student": ("student",),
    "email": ("email", "email address", "e mail", "e mail adresse", "adresse de courriel"),
    "name": ("name", "full name", "student name", "vollständiger name", "nom complet"),
    "first": ("first name", "firstname", "given name"),
    "last": ("last name", "lastname", "surname", "family name"),
    "group": GROUP_HEADINGS,
    "submitted": ("submitted",),
}  # fmt: skip
_NO_GROUP = re.compile(
    r"|0|n ?a|none|null|nan|tb[ad]|solo|individual|unassigned|default( group| team)?|standardgruppe"
    r"|groupe par défaut|grupo (por defecto|predeterminado)|(no|not|kein\w*|aucun\w*|sin) .*"
)


@dataclass(frozen=True)
class Person:
    ids: list[Id]
    name: str = ""
    group: str = ""
    submitted: datetime | None = None

    @property
    def id(self) -> str:
        return self.ids[0][1]


def group_of(cell: str) -> str:
    """What systems and people write for "no group" is no group."""
    return "" if _NO_GROUP.fullmatch(heading(cell)) else cell


def read_roster(
    path: Path,
    zone: tzinfo | None,
    warnings: list[str],
    refine: Callable[[Sequence[Row]], tuple[Sequence[Row], Callable[[str], Id]]],
) -> list[Person]:
    """An LMS's own sheet serves. `refine` drops its other rows, and reads its first ids."""
    rows, first_id = refine(read_table(path, COLUMNS, ["id", "student", "email"], warnings))
    people: dict[str, Person] = {}
    for row in rows:
        typed = zip(row.headings["id"], row.cells["id"], strict=True)
        ids = [(_ID_HEADINGS[title], text) for title, text in typed if text]
        if row.cells["id"][:1] != [""] and ids and not ids[0][0]:
            ids[0] = first_id(ids[0][1])
        if not row.cells["id"] and row["student"]:  # beside an id, `student` is the name
            ids = [(IdKind.UNSTATED, row["student"])]
        ids += [(IdKind.EMAIL, text) for text in row.cells["email"] if text]
        name = row["name"] or f"{row['first']} {row['last']}".strip()
        name = name or (row["student"] if row.cells["id"] else "")
        if not ids and not name:
            continue
        if not ids:
            raise row.error(f"{name} has no id.")
        if not re.search(r"\w", ids[0][1]):
            raise row.error(f"{ids[0][1]!r} is not an id.")
        if re.fullmatch(r"[0-9][.,][0-9]+E\+[0-9]+", ids[0][1]):
            raise row.error(f"the id {ids[0][1]} has been rounded. Format the column as text.")
        try:
            submitted = read_time(row["submitted"], zone) if row["submitted"] else None
        except KitError as error:
            raise row.error(str(error)) from None
        person = Person(ids, name, group_of(row["group"]), submitted)
        if people.setdefault(person.id, person) != person:
            raise row.error(f"the id {person.id} is on an earlier row too.")
    return list(people.values())
