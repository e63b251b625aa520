"""Applying the decisions from `s2s review` to one student's code and total."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from autograder.classroom.batch import Graded
from autograder.classroom.decisions import Decisions
from autograder.classroom.groups import group_of
from autograder.classroom.overrides import PENALTY, TOTAL, Override
from autograder.classroom.quizzes import Sitting
from autograder.classroom.submission import IdKind, Submission
from autograder.classroom.verdicts import Mark, Queued, Task, Verdict, verdict_on
from autograder.course.exercise import Exercise
from autograder.grading.digests import answer_digest, digest
from autograder.marking.results import ExerciseResult, Status
from autograder.marking.scoring import score

TABLE = "the overrides table"
_PERSONAL = ("own", TOTAL, PENALTY, "flags", "drop", "quiz")
_NO_LIMIT = 1e6


def key_of(text: str) -> str:
    """Stands for a student in subjects and addresses, so that neither gives a name away."""
    return digest(text)[:12]


@dataclass
class Reviewed:
    """Each of these goes by exercise, TOTAL or PENALTY."""

    key: str
    overrides: dict[str, Override]
    tasks: dict[str, Task] = field(default_factory=dict)
    # The subject of the group that the answer is in, whether or not it has a mark of its own.
    groups: dict[str, str] = field(default_factory=dict)
    lines: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    disputed: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    quiz: Sitting | None = None


class Review:
    def __init__(
        self, log: Decisions, exercises: Sequence[Exercise], students: Sequence[Submission]
    ) -> None:
        self._log, self._exercises = log, exercises
        self._ids = {student.id for student in students}
        self._mentioned = {
            d.subject.rpartition(".")[2] for d in log.all.values() if d.kind in _PERSONAL
        }
        # New checks give a group a new subject, so a decision also names the answers that it saw.
        self._decided = {
            (exercise.name, answer): subject
            for exercise in exercises
            for subject in log.subjects(f"group.{exercise.name}")
            for decision in log.live(subject)
            for answer in decision.body["answers"]
        }

    def key(self, student: Submission) -> str:
        """A roster that comes later renames a student, and their marks must follow them."""
        kind, first = student.ids[0]
        is_theirs = kind != IdKind.GROUP and first not in self._ids
        keys = [key_of(text) for text in ([student.id, first] if is_theirs else [student.id])]
        return next((key for key in keys if key in self._mentioned), keys[0])

    def of(self, graded: Graded, table: Mapping[str, Override]) -> Reviewed:
        """`table` has the student's rows of the overrides table."""
        reviewed = Reviewed(self.key(graded.submission), dict(table))
        for exercise in self._exercises:
            self._mark_code(reviewed, graded, exercise)
        answers = {name: task.version for name, task in reviewed.tasks.items()}
        for target, version in ((TOTAL, digest(answers)[:16]), (PENALTY, "")):
            rows = _rows(table.get(target))
            task = Task(f"{target}.{reviewed.key}", target, version, _NO_LIMIT, rows=rows)
            self._apply(reviewed, target, task)
        return reviewed

    def _mark_code(self, reviewed: Reviewed, graded: Graded, exercise: Exercise) -> None:
        name, possible = exercise.name, exercise.possible
        result, answer = graded.results[name], graded.found[name].answer
        version, source = (answer_digest(answer)[:16], answer.source) if answer else ("", "")
        if name in graded.before_kept:
            result = self._for_kept_mistake(reviewed, graded, exercise, version, source)
        row = reviewed.overrides.get(name)
        base = score(exercise.scheme, result).points if row else 0
        shared = None
        if subject := self._group(exercise, graded, version):
            reviewed.groups[name] = subject
            shared = verdict_on(Task(subject, name, possible=possible), self._log)
            base = base if shared.points is None else shared.points
        applied = row and row.applied_to(base, possible)
        task = Task(f"own.{name}.{reviewed.key}", name, version, possible, rows=_rows(applied))
        own = self._apply(reviewed, name, task, source, is_right=result.status == Status.PASSED)
        if not shared:
            return
        if not own.marks:
            self._count(reviewed, name, shared, source)
        elif row and applied and row.by is not None and reviewed.overrides.get(name) is row:
            # Points that the table adds go on top of the group's mark.
            if shared.is_disputed:
                self._count(reviewed, name, shared, source)
            elif shared.points is not None:
                reviewed.overrides[name] = Override(
                    applied.points, f"{shared.comment} {row.reason}"
                )

    def _for_kept_mistake(
        self, reviewed: Reviewed, graded: Graded, exercise: Exercise, version: str, source: str
    ) -> ExerciseResult:
        """A student who was taken out of the group is not told that they made its mistake."""
        name = exercise.name
        own = self._log.live(f"own.{name}.{reviewed.key}")
        if any(d.version == version and "comment" not in d.body for d in own):
            graded.results[name] = graded.before_kept[name]
        elif subject := self._decided.get((name, version)):
            verdict = verdict_on(Task(subject, name, possible=exercise.possible), self._log)
            reviewed.lines[name] = _placed(verdict, source)
        return graded.results[name]

    def _group(self, exercise: Exercise, graded: Graded, version: str) -> str:
        name, result = exercise.name, graded.results[exercise.name]
        group = group_of(exercise, result, graded.found[name].answer)
        subject = f"group.{name}.{group}" if group else ""
        is_named = any(cause.name in exercise.kept for cause in result.causes)
        if self._log.live(subject) or is_named or result.status == Status.PASSED:
            return subject
        return self._decided.get((name, version), subject)

    def _apply(
        self, reviewed: Reviewed, target: str, task: Task, source: str = "", is_right: bool = False
    ) -> Verdict:
        reviewed.tasks[target], verdict = task, verdict_on(task, self._log)
        if verdict.outdated and not is_right:
            reviewed.outdated.append(target)
            changed = "work" if target == TOTAL else f"answer to {target}"
            reviewed.flags.append(Queued(f"The {changed} has changed since it was marked."))
        if any(mark.marker != TABLE for mark in verdict.marks):
            reviewed.overrides.pop(target, None)
            self._count(reviewed, target, verdict, source)
        return verdict

    def _count(self, reviewed: Reviewed, target: str, verdict: Verdict, source: str) -> None:
        if verdict.is_disputed:
            reviewed.disputed.append(target)
            reviewed.flags.append(verdict.dispute_flag(target))
        elif verdict.points is not None:
            reviewed.lines[target] = _placed(verdict, source)
            reviewed.overrides[target] = Override(
                verdict.points,
                verdict.comment or "A person has read your code.",
                automatic=max(mark.body.get("automatic") or 0 for mark in verdict.scored),
            )


def _rows(override: Override | None) -> list[Mark]:
    if not override:
        return []
    typed = override.points if override.by is None else override.by
    return [Mark(digest(typed, override.reason)[:12], TABLE, override.points, override.reason)]


def _placed(verdict: Verdict, source: str) -> list[tuple[int, str]]:
    """A comment goes to each member of a group who has that line, wherever they have it."""
    comments = [comment for mark in verdict.scored for comment in mark.body.get("lines", ())]
    lines, placed = [line.strip() for line in source.split("\n")] if comments else [], []
    for comment in comments:
        alike = [number for number, line in enumerate(lines, 1) if line == comment["code"]]
        if alike:
            wanted = int(comment["line"])
            placed.append((wanted if wanted in alike else alike[0], comment["text"]))
    return list(dict.fromkeys(placed))


def owners_given(log: Decisions) -> dict[str, str]:
    """By the key of a submission that matched nobody: the student whom a marker gave it to."""
    given = (log.last(subject) for subject in log.subjects("owner"))
    return {d.subject.partition(".")[2]: d.body["student"] for d in given if d}
