"""Who is who. Submissions, rosters, sheets and typed ids are matched here and nowhere else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from autograder.answers.versions import sortable
from autograder.classroom.roster import Person
from autograder.classroom.sharing import combined, dated, share_within_teams
from autograder.classroom.submission import Id, IdKind, Submission
from autograder.errors import KitError

# A person has one id of each of these kinds, so two that differ mean two people.
_UNIQUE = (IdKind.BRIGHTSPACE, IdKind.CANVAS, IdKind.PARTICIPANT, IdKind.SIS)
# Moodle numbers its participants anew for each assignment, but these stay with a person.
_LASTING = (IdKind.CANVAS, IdKind.SIS, IdKind.LOGIN)
_NOBODYS = (IdKind.GROUP, IdKind.ANONYMOUS)
UNMATCHED = "This submission matches nobody on the roster"


class Directory:
    """The students of a run, by all their ids."""

    def __init__(self, students: Sequence[Submission]) -> None:
        self._students, self._ids = students, {student.id for student in students}
        self._known = [(s.id, text.casefold()) for s in students for _, text in s.ids]

    def find(self, typed: str) -> str:
        """The main id, or "" for nobody."""
        if not typed:
            raise KitError("the student is missing.")
        if typed in self._ids:
            return typed
        if len(found := {s for s, text in self._known if text == typed.casefold()}) == 1:
            return found.pop()
        bare = typed.casefold().removesuffix(".0").lstrip("0")
        if close := sorted({student for student, text in self._known if text.lstrip("0") == bare}):
            raise KitError(
                f"{typed!r} is not exactly one student's id. Did you mean {' or '.join(close)}? "
                "Format the column as text, so that it keeps its zeros."
            )
        return ""

    def find_exactly(self, text: str) -> str:
        """For an id that the kit itself stored, which no spreadsheet has changed."""
        try:
            return self.find(text)
        except KitError:
            return ""

    def owners_of(self, rows: Sequence[Person], notes: list[str]) -> list[str]:
        """The student for each row of a sheet, or "" unless that is certain."""
        claims: list[list[str]] = [[] for _ in rows]
        teams: list[list[str]] = [[] for _ in rows]
        index = _Index(rows)
        for student in self._students:
            members = index.team(student)
            found, conflict = ([], "") if members else index.by_id(student)
            if conflict:
                notes.append(f"No cell was filled for {student.label}: {conflict}")
            for row in members or ([] if conflict else found):
                (teams if members else claims)[row].append(student.id)
        owners = [own or team for own, team in zip(claims, teams, strict=True)]
        notes += [
            f"{' and '.join(ids)} match one row, so it is unchanged." for ids in owners if ids[1:]
        ]
        return [ids[0] if len(ids) == 1 else "" for ids in owners]


class _Index:
    """People by their ids, groups and names. Lookups give positions in the list."""

    def __init__(self, people: Sequence[Person]) -> None:
        self._people = people
        self._by_text: dict[str, set[int]] = {}
        self._by_group: dict[str, list[int]] = {}
        self.by_name: dict[str, list[int]] = {}
        for position, person in enumerate(people):
            for _, text in person.ids:
                self._by_text.setdefault(text.casefold(), set()).add(position)
            for key in _name_keys(person.name):
                self.by_name.setdefault(key, []).append(position)
            if person.group:
                self._by_group.setdefault(name_key(person.group), []).append(position)

    def team(self, submission: Submission) -> list[int]:
        """Moodle names a team's folder as it does a person's, with the group's name and number."""
        kind, key = submission.ids[0][0], name_key(submission.name)
        if (
            kind not in (IdKind.PARTICIPANT, IdKind.BRIGHTSPACE, IdKind.GROUP)
            or submission.enrolled
        ):
            return []
        # A tutorial group may be named after someone who hands in work of their own.
        for position in self.by_name.get(key, ()):
            number = dict(self._people[position].ids).get(IdKind.PARTICIPANT)
            if number in (None, submission.ids[0][1]):
                return []
        return self._by_group.get(key, [])

    def named(self, submission: Submission) -> int | None:
        """The only person of that name, unless an id shows them to be someone else."""
        found = self.by_name.get(name_key(submission.name or submission.id), [])
        if len(found) != 1:
            return None
        theirs = dict(self._people[found[0]].ids)
        differs = any(
            kind in _LASTING and theirs.get(kind, text).casefold() != text.casefold()
            for kind, text in submission.ids
        )
        return None if differs else found[0]

    def by_id(self, submission: Submission) -> tuple[list[int], str]:
        """Those who match best, and any reason not to trust that."""
        near = {p for _, text in submission.ids for p in self._by_text.get(text.casefold(), ())}
        strengths = {p: _strength(submission.ids, self._people[p].ids) for p in sorted(near)}
        best = max(strengths.values(), default=0)
        found = [p for p, strength in strengths.items() if strength == best > 0]
        if len({tuple(self._people[p].ids) for p in found}) > 1:
            ids = " and ".join(self._people[p].name or self._people[p].id for p in found[:3])
            return found, f"the id fits both {ids}."
        if (
            found
            and not submission.enrolled
            and _is_another(submission, self._people[found[0]], best)
        ):
            return found, f"the id is that of {self._people[found[0]].name}, but the name is not."
        return found, ""


def _strength(ours: Iterable[Id], theirs: Iterable[Id]) -> int:
    """3 for an id of the same kind, 2 or 1 if one is of no stated kind, and 0 for no match."""
    pairs = [(a, b) for a in ours for b in theirs if a[0] not in _NOBODYS]
    for kind in _UNIQUE:
        same = [x.casefold() == y.casefold() for (a, x), (b, y) in pairs if a == b == kind]
        if same and not any(same):
            return 0
    scores = [
        3 if a and a == b else 0 if a and b else 1 + (x == y)
        for (a, x), (b, y) in pairs
        if x.casefold() == y.casefold()
    ]
    return max(scores, default=0)


def _is_another(submission: Submission, person: Person, strength: int) -> bool:
    """Each LMS numbers people in its own way, and Moodle numbers groups as well."""
    kind = submission.ids[0][0]
    is_loose = kind in (IdKind.CANVAS, IdKind.BRIGHTSPACE) and strength < 3
    return (kind == IdKind.PARTICIPANT or is_loose) and _names_differ(submission.name, person.name)


def _names_differ(one: str, other: str) -> bool:
    key, words = name_key(one), [name_key(word) for word in re.split(r"[\s,-]+", other)]
    return bool(key and any(words)) and not any(word and word in key for word in words)


def name_key(name: str) -> str:
    """`Lee, Jordan`, `Lee Jordan` and `leejordan` are the same letters."""
    return "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if c.isalnum())


def _name_keys(name: str) -> set[str]:
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return {name_key(first + last), name_key(last + first)} - {""}


def match_roster(
    submissions: Sequence[Submission],
    people: Sequence[Person],
    in_teams: Collection[str] = (),
    owner_of: Callable[[Submission], str | None] = lambda submission: None,
) -> list[Submission]:
    """Everyone on the roster, under the roster's id, and every submission that matched nobody.

    The roster's groups share work only for the assignments `in_teams`. `owner_of` gives the id of
    the person to whom a marker has given a submission.
    """
    matched: list[list[Submission]] = [[] for _ in people]
    index, left, unmatched = _Index(people), [], []
    positions = {person.id: position for position, person in enumerate(people)}
    for submission in submissions:
        if (owner := owner_of(submission)) in positions:
            # Its own ids must not claim anyone else's row in a sheet.
            ids = [(IdKind.ANONYMOUS, text) for _, text in submission.ids]
            matched[positions[owner]].append(replace(submission, ids=ids))
            continue
        if members := index.team(submission):
            team = replace(
                submission,
                ids=[(IdKind.GROUP, f"group {submission.id}")],
                notes=[f"Handed in by {submission.name}."],
                group=submission.name,
            )
            for position in members:
                matched[position].append(team)
            continue
        found, conflict = index.by_id(submission)
        if found and not conflict:
            matched[found[0]].append(submission)
        else:
            left.append((submission, conflict))
    # A name counts only if one person has it, no id got there first, and one submission has it.
    claims: dict[int, list[str]] = {}
    for submission, _ in left:
        if (named := index.named(submission)) is not None and not matched[named]:
            claims.setdefault(named, []).append(submission.id)
    taken = {person.id for person in people}
    # For people who share a name: the submissions that may be theirs.
    doubtful: dict[int, list[str]] = {}
    for submission, conflict in left:
        if (named := index.named(submission)) is not None and len(claims.get(named, ())) == 1:
            matched[named].append(submission)
            # Brightspace's download gives nothing else that its gradebook has.
            if submission.ids[0][0] != IdKind.BRIGHTSPACE:
                flag = f"Matched with the roster by name alone, from {submission.id}."
                submission.flags.append(flag)
            continue
        namesakes = index.by_name.get(name_key(submission.name), [])
        for position in namesakes if namesakes[1:] else ():
            doubtful.setdefault(position, []).append(submission.id)
        submission.flags.append(f"{UNMATCHED}{': ' + conflict if conflict else '.'}")
        # It must not take the row, or the cell, of a person who has the same id.
        own_id = f"{submission.id} (unmatched)" if submission.id in taken else submission.id
        ids = (
            [(IdKind.ANONYMOUS, text) for _, text in submission.ids] if conflict else submission.ids
        )
        unmatched.append(replace(submission, id=own_id, ids=ids))
    enrolled = [_enrolled(person, own) for person, own in zip(people, matched, strict=True)]
    # Folders that match nobody at all are more likely an unknown layout than a wrong roster.
    only_folders = all(own.ids[0][0] == IdKind.UNSTATED for own in unmatched)
    if people and len(unmatched) > 1 and only_folders and not claims and not any(matched):
        raise KitError(
            f"No submission matches anyone on the roster, not {submissions[0].id} nor "
            f"{submissions[1].id}. Is it this class's roster, and is each folder named by an id?"
        )
    for position, claimants in claims.items():
        if len(claimants) > 1:
            enrolled[position].undecided = True
            enrolled[position].flags.append(
                f"{' and '.join(claimants)} have this name. Put the right one's id on the roster."
            )
    for position, candidates in doubtful.items():
        if not matched[position]:
            enrolled[position].undecided = True
            enrolled[position].flags.append(
                f"Another student has this name, so {' or '.join(candidates)} may be theirs. "
                "Say so in `s2s review`, or put that id on the roster."
            )
    share_within_teams(people, enrolled, in_teams)
    return [*enrolled, *unmatched]


def find_again(people: Sequence[Person], students: Sequence[Submission]) -> list[tuple[int, bool]]:
    """For each student of one week: their position among the `people` of the others, or -1.

    The flag says that only their name showed it. Nobody is given to two students.
    """
    index, found = _Index(people), [-1] * len(students)
    for number, student in enumerate(students):
        positions, conflict = index.by_id(student)
        if positions and not conflict:
            person = people[positions[0]]
            is_certain = _strength(student.ids, person.ids) == 3
            if is_certain or not _names_differ(student.name, person.name):
                found[number] = positions[0]
    taken = Counter(found)
    by_name = [
        named if position < 0 and (named := index.named(s)) is not None and not taken[named] else -1
        for s, position in zip(students, found, strict=True)
    ]
    claims = taken + Counter(by_name)
    return [
        (max(pair) if claims[max(pair)] == 1 else -1, pair[1] >= 0)
        for pair in zip(found, by_name, strict=True)
    ]


def _enrolled(person: Person, submissions: list[Submission]) -> Submission:
    if not submissions:
        return Submission(person.id, person.name, ids=person.ids, enrolled=True)
    # Stored marks are keyed by the first id of the latest.
    latest = max(
        submissions,
        key=lambda s: max((sortable(u.time) for u in s.uploads.values()), default=sortable(None)),
    )
    others = [submission for submission in submissions if submission is not latest]
    flags = list(latest.flags)
    if others:
        names = " and ".join(submission.id for submission in submissions)
        flags.append(f"{names} are this student's. Each answer's latest counted.")
    assignments = dict.fromkeys(name for submission in submissions for name in submission.uploads)
    group = next((s.group for s in (latest, *others) if s.group), "")
    # Before version 4.1, Moodle gives each member a copy of the team's folder: <group>-<name>.
    if person.group and latest.ids[0][0] == IdKind.PARTICIPANT:
        group = person.group if latest.name == f"{person.group}-{person.name}" else group
    return replace(
        latest,
        id=person.id,
        name=person.name or latest.name,
        uploads={name: dated(combined(submissions, name), person) for name in assignments},
        ids=[*latest.ids, *person.ids, *(one for other in others for one in other.ids)],
        notes=list(latest.notes),
        flags=flags,
        enrolled=True,
        group=group,
    )
