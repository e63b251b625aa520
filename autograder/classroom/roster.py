"""Matching submissions with the people in a class."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from autograder.classroom.tables import read_table
from autograder.classroom.typed import read_time
from autograder.core.errors import KitError
from autograder.intake.submission import Submission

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


def read_roster(path: Path, zone: tzinfo | None) -> list[Person]:
    """A Canvas gradebook, a Moodle worksheet and an earlier grades.csv all serve."""
    for required in ("id", "student", "email"):
        try:
            rows = read_table(path, COLUMNS, [required])
            break
        except KitError as error:
            if "needs a row of headings" not in str(error):
                raise
    else:
        raise KitError(f"{path} needs a row of headings that has one of: id, student, email.")
    people: dict[str, Person] = {}
    for row in rows:
        # In Canvas's export, `Student` is the name and `ID` is beside it.
        own = row.cells["id"] or row.cells["student"]
        ids = [re.sub(r"^Participant ?", "", text) for text in (*own, *row.cells["email"]) if text]
        name = row["name"] or f"{row['first']} {row['last']}".strip()
        name = name or (row["student"] if row.cells["id"] else "")
        if not ids and row["student"].casefold() in ("", "points possible") and not row["name"]:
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


def name_key(name: str) -> str:
    """`Lee, Jordan`, `Jordan Lee` and Canvas's `leejordan` are the same letters."""
    return "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if c.isalnum())


def _name_keys(name: str) -> set[str]:
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return {name_key(first + last), name_key(last + first)} - {""}


def match_roster(submissions: Sequence[Submission], people: Sequence[Person]) -> list[Submission]:
    """Everyone on the roster, under the roster's id, and every submission that matched nobody."""
    owners = _owners(submissions, people)
    matched: dict[str, list[Submission]] = {}
    result = []
    for submission, owner in zip(submissions, owners, strict=True):
        if owner:
            matched.setdefault(owner.ids[0], []).append(submission)
        else:
            submission.flags.append("This submission matches nobody on the roster.")
            result.append(submission)
    enrolled = [_enrolled(person, matched.get(person.ids[0], [])) for person in people]
    groups: dict[str, Submission] = {}
    for person, own in sorted(zip(people, enrolled, strict=True), key=lambda p: _recency(p[1])):
        if person.group and own.uploads:
            groups[person.group] = own
    for person, own in zip(people, enrolled, strict=True):
        if not own.uploads and (mate := groups.get(person.group)):
            own.uploads = mate.uploads
            own.notes.append(
                f"Graded on the work that {mate.name or mate.id} handed in for the group."
            )
    return [*enrolled, *result]


def _owners(submissions: Sequence[Submission], people: Sequence[Person]) -> list[Person | None]:
    exact = {person.ids[0]: person for person in people}
    by_id: dict[str, list[Person]] = {}
    by_name: dict[str, list[Person]] = {}
    for person in people:
        for key in {text.casefold() for text in person.ids}:
            by_id.setdefault(key, []).append(person)
        for key in _name_keys(person.name):
            by_name.setdefault(key, []).append(person)
    owners: list[Person | None] = []
    for submission in submissions:
        found = (by_id.get(text.casefold(), []) for text in (submission.id, *submission.aliases))
        sure = next((candidates[0] for candidates in found if len(candidates) == 1), None)
        owners.append(exact.get(submission.id, sure))
    # A name counts only if one person has it, one submission has it, and no id got there first.
    taken = {owner.ids[0] for owner in owners if owner}
    names = [name_key(submission.name or submission.id) for submission in submissions]
    for index, (submission, name) in enumerate(zip(submissions, names, strict=True)):
        candidates = by_name.get(name, [])
        unique = not owners[index] and len(candidates) == 1 and names.count(name) == 1
        if unique and candidates[0].ids[0] not in taken:
            owners[index] = candidates[0]
            submission.flags.append(f"Matched with the roster by name alone, from {submission.id}.")
    return owners


def _recency(submission: Submission) -> datetime:
    times = [
        u.time.replace(tzinfo=u.time.tzinfo or UTC) for u in submission.uploads.values() if u.time
    ]
    return max(times, default=datetime.min.replace(tzinfo=UTC))


def _enrolled(person: Person, submissions: list[Submission]) -> Submission:
    if not submissions:
        return Submission(person.ids[0], person.name, aliases=person.ids[1:])
    chosen = max(submissions, key=_recency)
    aliases = [*person.ids[1:], *(text for s in submissions for text in (s.id, *s.aliases))]
    own = replace(chosen, id=person.ids[0], name=person.name or chosen.name, aliases=aliases)
    if others := [submission.id for submission in submissions if submission is not chosen]:
        own.flags.append(f"{chosen.id} counted; also this student's: {', '.join(others)}.")
    if person.submitted:
        own.uploads = {key: replace(u, time=person.submitted) for key, u in own.uploads.items()}
    return own
