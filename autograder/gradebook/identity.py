"""Who is who. Submissions, rosters, sheets and typed ids are matched here and nowhere else."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from autograder.core.errors import KitError
from autograder.gradebook.roster import Person
from autograder.submissions.submission import Submission


class Directory:
    """The students of a run, by all their ids. A lookup gives the main id, or "" for nobody."""

    def __init__(self, students: Sequence[Submission]) -> None:
        self._ids = {student.id for student in students}
        self._known = [(s.id, alias.casefold()) for s in students for alias in s.aliases]
        self._known += [(s.id, s.id.casefold()) for s in students]

    def find(self, typed: str) -> str:
        if not typed:
            raise KitError("the student is missing.")
        found = {student for student, text in self._known if text == typed.casefold()}
        if typed in self._ids or len(found) == 1:
            return typed if typed in self._ids else found.pop()
        bare = typed.casefold().removesuffix(".0").lstrip("0")
        if close := sorted({student for student, text in self._known if text.lstrip("0") == bare}):
            raise KitError(
                f"{typed!r} is not exactly one student's id. Did you mean {' or '.join(close)}? "
                "Format the column as text, so that it keeps its zeros."
            )
        return ""

    def owners_of(self, rows: Mapping[str, list[str]]) -> dict[str, str]:
        """The student for each row of a sheet, from the ids in it."""
        by_id = {text: student for student, text in self._known} | {i: i for i in self._ids}
        owners, claims = {}, dict[str, str]()
        for where, ids in rows.items():
            found = (by_id.get(text) or by_id.get(text.casefold()) for text in ids)
            owner = owners[where] = next(filter(None, found), "")
            if owner and rows[other := claims.setdefault(owner, where)] != ids:
                raise KitError(f"{other} and {where} both match {owner}.")
        return owners


def name_key(name: str) -> str:
    """`Lee, Jordan`, `Jordan Lee` and `leejordan` are the same letters."""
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
