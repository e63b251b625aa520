"""The same student in every week."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.classroom.identity import find_again, name_key
from autograder.classroom.roster import Person
from autograder.classroom.submission import Id, IdKind, Submission
from autograder.term.weeks import Result, Week

# Moodle numbers its participants anew for each assignment, and the others are nobody's own.
_FOR_ONE_WEEK = (IdKind.PARTICIPANT, IdKind.GROUP, IdKind.ANONYMOUS)


@dataclass
class Student:
    id: str
    name: str
    ids: list[Id]
    results: dict[str, Result] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    @property
    def submission(self) -> Submission:
        return Submission(self.id, self.name, ids=list(self.ids), enrolled=True)


def students_of(weeks: Sequence[Week], roster: Sequence[Person]) -> list[Student]:
    students = [Student(person.id, person.name, list(person.ids)) for person in roster]
    taken = {student.id for student in students}
    for week in weeks:
        people = [Person(student.ids, student.name) for student in students]
        rows = [Submission(r.id, r.name, ids=_lasting_ids(r), enrolled=True) for r in week.results]
        matches = find_again(people, rows)
        for result, row, (position, by_name) in zip(week.results, rows, matches, strict=True):
            if position < 0:
                own_id = f"{result.id} ({week.name})" if result.id in taken else result.id
                taken.add(own_id)
                flags = ["They are not on the term's roster."] if roster else []
                students.append(Student(own_id, result.name, [], flags=flags))
            student = students[position]
            if position >= 0 and by_name and row.ids[0][0] != IdKind.ANONYMOUS:
                student.flags.append(f"In {week.name} they are {result.id}, matched by name alone.")
            student.ids += [one for one in row.ids if one not in student.ids]
            student.name = student.name or result.name
            student.results[week.name] = result
    _flag_namesakes(students, len(weeks))
    return sorted(students, key=lambda student: student.id)


def _lasting_ids(result: Result) -> list[Id]:
    lasting = [(kind, text) for kind, text in result.ids if kind not in _FOR_ONE_WEEK]
    # With no name either, as under blind marking, a number could join two strangers.
    return lasting or [(IdKind.ANONYMOUS, result.id)]


def _flag_namesakes(students: Sequence[Student], weeks: int) -> None:
    counts = Counter(name_key(student.name) for student in students if student.name)
    for student in students:
        if counts[name_key(student.name)] > 1 and len(student.results) < weeks:
            student.flags.append(
                "Another row has this name. If both are one person, give the term a roster with "
                "both of their ids in one row."
            )
