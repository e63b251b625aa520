"""The people in a class."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from autograder.classroom.parsing import read_time
from autograder.classroom.submission import Id, IdKind
from autograder.classroom.tables import Row, heading, is_totals_row, read_table
from autograder.errors import KitError

LOGIN_HEADINGS = (
    "sis login id", "username", "login", "benutzername", "gebruikersnaam", "nom d utilisateur",
    "nombre de usuario", "nome do usuário", "nome de usuário",
)  # fmt: skip
# The first of these that a row has is the student's main id.
_ID_HEADINGS = {
    **dict.fromkeys(("id", "student id", "studentid", "sid", "identifier"), IdKind.UNSTATED),
    **dict.fromkeys(("identifiant", "identificador", "id number"), IdKind.UNSTATED),
    **dict.fromkeys(("orgdefinedid", "org defined id"), IdKind.UNSTATED),
    "sis user id": IdKind.SIS,
    "user id": IdKind.UNSTATED,
    **dict.fromkeys(LOGIN_HEADINGS, IdKind.LOGIN),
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
    "first": ("first name", "firstname", "given name", "vorname", "voornaam", "prénom", "nombre"),
    "last": ("last name", "lastname", "surname", "family name", "nachname", "achternaam", "nom",
             "apellidos", "apellido"),
    "group": GROUP_HEADINGS,
    "submitted": ("submitted",),
    "end of line": ("end of line indicator",),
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


def _id(text: str, row: Row) -> str:
    """The id as it was before a spreadsheet or an export changed it."""
    if re.fullmatch(r"[0-9]([.,][0-9]+)?[Ee]\+[0-9]+", text):
        raise row.error(f"the id {text} has been rounded. Format the column as text.")
    if re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+(\.0+)?", text):
        raise row.error(f"the id {text} has been saved as a number. Format the column as text.")
    if row.headings["end of line"] or "orgdefinedid" in row.headings["id"]:
        text = text.removeprefix("#")  # Brightspace's guard against lost zeros
    whole = re.fullmatch(r"([0-9]+)[.,]00?", text)
    return whole[1] if whole else text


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
        if is_totals_row([cell for cells in row.cells.values() for cell in cells]):
            warnings.append(f"{row.where} was taken for a row of totals, and not for a student.")
            continue
        typed = zip(row.headings["id"], row.cells["id"], strict=True)
        ids = [(_ID_HEADINGS[title], _id(text, row)) for title, text in typed if text]
        if row.cells["id"][:1] != [""] and ids and not ids[0][0]:
            ids[0] = first_id(ids[0][1])
        if not row.cells["id"] and row["student"]:  # beside an id, `student` is the name
            ids = [(IdKind.UNSTATED, _id(row["student"], row))]
        ids += [(IdKind.EMAIL, text) for text in row.cells["email"] if text]
        name = row["name"] or f"{row['first']} {row['last']}".strip()
        name = name or (row["student"] if row.cells["id"] else "")
        if not ids and not name:
            continue
        if not ids:
            raise row.error(f"{name} has no id.")
        if not re.search(r"\w", ids[0][1]):
            raise row.error(f"{ids[0][1]!r} is not an id.")
        try:
            submitted = read_time(row["submitted"], zone) if row["submitted"] else None
        except KitError as error:
            raise row.error(str(error)) from None
        person = Person(ids, name, group_of(row["group"]), submitted)
        if people.setdefault(person.id, person) != person:
            raise row.error(f"the id {person.id} is on an earlier row too.")
    return list(people.values())
