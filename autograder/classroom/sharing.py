"""Putting submissions together: those of one person, and those of a declared team."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.answers.archives import is_archive
from autograder.classroom.roster import Person
from autograder.classroom.submission import Submission, Upload, merged


def combined(submissions: Sequence[Submission], assignment: str) -> Upload:
    """Merge uploads. Each gets a folder of its own, so that an answer stays with its helpers."""
    uploads = [(s.id, upload) for s in submissions if (upload := s.upload_for(assignment))]
    if len(uploads) == 1:
        return uploads[0][1]
    return merged(
        [
            replace(upload, files=[replace(f, path=f"from {name}" / f.path) for f in upload.files])
            for name, upload in uploads
        ]
    )


def dated(upload: Upload, person: Person) -> Upload:
    """A roster's `submitted` replaces every time that the download gave."""
    if not person.submitted:
        return upload
    files = [replace(file, time=person.submitted) for file in upload.files]
    return replace(upload, files=files, time=person.submitted, zone_name="")


def share_within_teams(
    people: Sequence[Person], students: Sequence[Submission], in_teams: Collection[str]
) -> None:
    """For each assignment that is done in teams, a member with no code gets the others'."""
    teams: dict[str, list[tuple[Person, Submission]]] = {}
    for person, student in zip(people, students, strict=True):
        if person.group and in_teams:
            teams.setdefault(person.group.casefold(), []).append((person, student))
    for members in teams.values():
        for _, student in members:
            if not student.group:  # a team that the download declares holds for all of it
                student.group, student.group_assignments = members[0][0].group, in_teams
        for assignment in in_teams:
            _share(members, assignment)


def _share(members: Sequence[tuple[Person, Submission]], assignment: str) -> None:
    authors = [student for _, student in members if _has_code(student.upload_for(assignment))]
    names = " and ".join(author.name or author.id for author in authors)
    for person, student in members:
        if authors and not _has_code(student.upload_for(assignment)):
            student.uploads[assignment] = dated(combined([*authors, student], assignment), person)
            student.notes.append(
                f"{assignment} was graded on the work that {names} handed in for {person.group}."
            )


def _has_code(upload: Upload | None) -> bool:
    return bool(upload and any(f.limit_mb or is_archive(f.path.name) for f in upload.files))
