"""What a class's grades add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from autograder.classroom.grade import TO_MARK, StudentGrade
from autograder.course.exercise import Exercise
from autograder.feedback.explain import explanation
from autograder.feedback.wording import plural
from autograder.marking.results import ExerciseResult, Status

BINS = 10
STRONG_CODE = 0.9
_NOT_ATTEMPTED = (Status.MISSING, Status.REFUSED, Status.NOT_STARTED, Status.GRADER_ERROR)


@dataclass(frozen=True)
class Group:
    """Students who go wrong in one way. `name` is empty where no known mistake explains it."""

    exercise: str
    name: str
    # For the instructor, and as the students were told it.
    description: str
    explanation: str
    students: list[StudentGrade]


@dataclass(frozen=True)
class ClassSummary:
    kind: str
    protection: str
    exercises: Sequence[Exercise]
    grades: Sequence[StudentGrade]
    warnings: list[str]
    # For each student whose total is not what the last run gave: from what, to what, and why.
    changes: dict[str, str]
    has_copies: bool

    @cached_property
    def totals(self) -> list[float]:
        handed_in = (grade for grade in self.grades if grade.status != "no_submission")
        return sorted(grade.total for grade in handed_in if grade.total is not None)

    @cached_property
    def possible(self) -> float:
        return max((grade.possible for grade in self.grades), default=0)

    @property
    def flagged(self) -> list[StudentGrade]:
        """Unmarked answers are only counted, or they would bury every other doubt."""
        flagged = (g for g in self.grades if any(not flag.endswith(TO_MARK) for flag in g.flags))
        return sorted(flagged, key=lambda grade: grade.complete)

    @cached_property
    def lowest(self) -> list[StudentGrade]:
        """Those who handed in work and have under half marks, lowest first."""
        final = (g for g in self.grades if g.total is not None and g.status != "no_submission")
        return sorted((g for g in final if g.subtotal < g.possible / 2), key=lambda g: g.subtotal)

    @cached_property
    def weak_quizzes(self) -> list[StudentGrade]:
        """Those with nearly full marks on their code, and half of the quiz at most."""
        return [
            grade
            for grade in self.grades
            if grade.manual.quiz and 2 * grade.manual.quiz[0] <= grade.manual.quiz[1]
            if grade.raw >= STRONG_CODE * sum(exercise.possible for exercise in self.exercises)
        ]

    @property
    def to_mark(self) -> str:
        counts = [grade.manual.unmarked for grade in self.grades if grade.manual.unmarked]
        answers = f"{plural(sum(counts), 'written answer')} {TO_MARK}"
        whose = "One total is" if len(counts) == 1 else f"{len(counts)} totals are"
        return f"{answers} {whose} not final." if counts else ""

    def histogram(self) -> list[int]:
        shares = (total / (self.possible or 1) for total in self.totals)
        counts = Counter(min(int(share * BINS + 1e-9), BINS - 1) for share in shares)
        return [counts[index] for index in range(BINS)]

    def pass_counts(self, exercise: Exercise) -> tuple[int, Counter[str]]:
        """How many attempted the exercise, and how many of them passed each rule."""
        results = [grade.exercises[exercise.name].result for grade in self.grades]
        attempts = [result for result in results if result.status not in _NOT_ATTEMPTED]
        return len(attempts), Counter(c.name for r in attempts for c in r.rules if c.passed)

    def unexplained(self) -> list[Group]:
        """The losses that no cause explains, grouped by their wrong results. Largest first."""
        groups: dict[tuple[str, str], Group] = {}
        for grade in self.grades:
            for name, own in grade.exercises.items():
                if own.result.unexplained_work and not own.override:
                    lost = ", ".join(rule.name for rule in own.result.rules if not rule.passed)
                    group = Group(
                        name, "Unexplained", f"They fail {lost}, in the same way.", "", []
                    )
                    groups.setdefault((name, own.result.failure_group), group).students.append(
                        grade
                    )
        return sorted(groups.values(), key=lambda group: -len(group.students))

    def groups(self) -> list[Group]:
        """Commonest first. An unlisted failure counts only if it is shared."""
        groups: dict[tuple[str, str], Group] = {}
        for grade, (name, own) in ((g, pair) for g in self.grades for pair in g.exercises.items()):
            checks = own.exercise.checks
            found = {
                m: Group(name, m, _rules_broken(own.result, m), explanation(checks, m), [])
                for m in own.result.mistakes
            }
            failed = [c for c in own.result.rules if c.started and not c.passed]
            if own.result.failure_group and failed:
                text = f"Their code fails {', '.join(c.name for c in failed)}."
                found[own.result.failure_group] = Group(name, "", text, failed[0].reason, [])
            for key, group in found.items():
                groups.setdefault((name, key), group).students.append(grade)
        kept = (group for group in groups.values() if group.name or len(group.students) > 1)
        return sorted(kept, key=lambda group: -len(group.students))


def _rules_broken(result: ExerciseResult, mistake: str) -> str:
    rules = [rule.name for rule in result.rules if mistake in rule.mistakes]
    return f"Their code fails {', '.join(rules)}."
