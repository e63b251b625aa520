"""One student's grade: results, points and policy together. Every report renders this."""

from dataclasses import dataclass, field, replace

from autograder.answers.cell_lines import in_terms_of_cells
from autograder.classroom.overrides import PENALTY, TOTAL, Override
from autograder.classroom.policy import Lateness
from autograder.classroom.submission import Submission, Upload
from autograder.course.exercise import Exercise
from autograder.feedback.arithmetic import Row, arithmetic_of
from autograder.marking.results import ExerciseResult, Status
from autograder.marking.scoring import Score, score

TO_MARK = "still to mark."
# In place of an assignment, as a quiz is not handed in and is never late.
QUIZ = "the quiz"


@dataclass(frozen=True)
class Written:
    """A question that a person marks. `points` is None until someone has."""

    assignment: str
    name: str
    possible: float
    points: float | None
    comment: str = ""


@dataclass
class Manual:
    """What was entered by hand elsewhere, as in nbgrader's gradebook."""

    scores: dict[str, float] = field(default_factory=dict)
    extra_credit: dict[str, float] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    # By exercise, or by the id of a cell that is no question.
    comments: dict[str, str] = field(default_factory=dict)
    # By exercise: comments, each with the number of its line.
    lines: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    # The exercises, or TOTAL or PENALTY, on which markers disagree.
    disputed: list[str] = field(default_factory=list)
    # The questions that have a manual mark in nbgrader's gradebook.
    in_gradebook: list[str] = field(default_factory=list)
    # How many of the quiz's questions were right, and of how many.
    quiz: tuple[int, int] | None = None
    flags: list[str] = field(default_factory=list)
    # When each lab was handed in, by its assignment.
    uploads: dict[str, Upload] = field(default_factory=dict, repr=False)

    @property
    def unmarked(self) -> int:
        return sum(question.points is None for question in self.written)


@dataclass(frozen=True)
class ExerciseGrade:
    """`raw` and `points` are None where the grader failed. That is never a zero."""

    exercise: Exercise
    result: ExerciseResult
    file: str
    notes: list[str]  # on which file counted
    raw: float | None
    override: Override | None
    stale: str
    digest: str  # of the answer, if there is one
    lateness: Lateness = field(default_factory=Lateness)
    # For an answer from a notebook: each line's cell, and its line there.
    cells: dict[int, tuple[int, int]] = field(default_factory=dict)

    @property
    def points(self) -> float | None:
        return self.override.points if self.override else self.raw

    @property
    def score(self) -> Score:
        return score(self.exercise.scheme, self.result)

    @property
    def arithmetic(self) -> list[Row]:
        by_hand = self.override.points if self.override else None
        is_held = bool(self.override and self.override.held)
        return arithmetic_of(self.exercise.scheme, self.result, by_hand, is_held)

    def in_own_terms(self, text: str) -> str:
        """A student who worked in a notebook has cells, and no such file as a traceback names."""
        return (
            in_terms_of_cells(text, f"{self.exercise.name}.py", self.cells) if self.cells else text
        )

    @property
    def shows_edits(self) -> bool:
        """An edit is part of a solution, so it waits for a due date that is known to be past."""
        return self.lateness.due_has_passed


@dataclass(frozen=True)
class LateCharge:
    what: str
    assignment: str
    lateness: Lateness
    cost: float
    earned: float


@dataclass(frozen=True)
class StudentGrade:
    """total = raw + written + override - penalty."""

    submission: Submission
    exercises: dict[str, ExerciseGrade]
    # For each assignment that was handed in: the latest of its work that counted.
    lateness: dict[str, Lateness]
    overrides: dict[str, Override]
    manual: Manual
    flags: list[str]
    code: dict[str, str]
    # The assignments in which something is for a person to mark or decide.
    waiting: set[str] = field(default_factory=set)
    # What has changed since the student was last given their marks.
    news: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return all(grade.points is not None for grade in self.exercises.values())

    @property
    def possible(self) -> float:
        automatic = sum(grade.exercise.possible for grade in self.exercises.values())
        return automatic + sum(question.possible for question in self.manual.written)

    @property
    def raw(self) -> float:
        return round(sum(grade.raw or 0 for grade in self.exercises.values()), 4)

    @property
    def written(self) -> float | None:
        if self.manual.unmarked:
            return None
        return sum(question.points or 0 for question in self.manual.written)

    def earned(self, assignment: str | None = None) -> float:
        """So far, and before any late penalty. With no `assignment`, in all of them."""
        parts = [(g.exercise.assignment, g.points) for g in self.exercises.values()]
        parts += [(question.assignment, question.points) for question in self.manual.written]
        return sum(points or 0 for name, points in parts if assignment in (None, name))

    @property
    def late_charges(self) -> list[LateCharge]:
        """One for each assignment, or for each of its exercises if their lateness differs."""
        charges = []
        for assignment, latest in self.lateness.items():
            own = [g for g in self.exercises.values() if g.exercise.assignment == assignment]
            if all(grade.lateness.share == latest.share for grade in own):
                cost = self.earned(assignment) * latest.share
                charges.append(
                    LateCharge(assignment, assignment, latest, cost, self.earned(assignment))
                )
                continue
            for grade in own:
                cost = (grade.points or 0) * grade.lateness.share
                name, points = grade.exercise.name, grade.points or 0
                charges.append(LateCharge(name, assignment, grade.lateness, cost, points))
            for question in (q for q in self.manual.written if q.assignment == assignment):
                late = self.exercises[question.name.rpartition("-")[0]].lateness
                cost = (question.points or 0) * late.share
                charges.append(
                    LateCharge(question.name, assignment, late, cost, question.points or 0)
                )
        return charges

    @property
    def penalty(self) -> float:
        if PENALTY in self.overrides:
            return self.overrides[PENALTY].points
        return round(sum(charge.cost for charge in self.late_charges), 4)

    @property
    def subtotal(self) -> float:
        """Of what is known so far. It is no grade, so no report shows it."""
        if TOTAL in self.overrides:
            return self.overrides[TOTAL].points
        return round(max(0.0, self.earned() - self.penalty), 4)

    @property
    def total(self) -> float | None:
        """None until it is final."""
        is_final = TOTAL in self.overrides or (self.complete and not self.waiting)
        return self.subtotal if is_final else None

    @property
    def override(self) -> float:
        """By how much people changed the total."""
        if not (self.overrides and (self.complete or TOTAL in self.overrides)):
            return 0.0
        written = sum(question.points or 0 for question in self.manual.written)
        return round(self.subtotal + self.penalty - self.raw - written, 4)

    @property
    def status(self) -> str:
        if self.total is None and not self.complete:
            return "grader_error"
        if self.total is None:
            statuses = {grade.result.status for grade in self.exercises.values()}
            return "refused" if statuses == {Status.REFUSED} else "pending"
        if any(grade.stale for grade in self.exercises.values()):
            return "stale"
        return "graded" if self.lateness or self.overrides else "no_submission"

    def without_details(self) -> "StudentGrade":
        """For the reports on a class, whose code and examples would fill the memory."""
        exercises = {}
        for name, grade in self.exercises.items():
            rules = [replace(rule, example=None) for rule in grade.result.rules]
            exercises[name] = replace(grade, result=replace(grade.result, rules=rules))
        return replace(self, exercises=exercises, code={})

    def for_assignment(self, name: str) -> "StudentGrade":
        """Just that assignment, unless an override of the total or penalty spans several."""
        if self.overrides.keys() & {TOTAL, PENALTY}:
            return self
        exercises = {k: g for k, g in self.exercises.items() if g.exercise.assignment == name}
        written = [question for question in self.manual.written if question.assignment == name]
        comments = {k: text for k, text in self.manual.comments.items() if k in exercises}
        return replace(
            self,
            exercises=exercises,
            lateness={k: late for k, late in self.lateness.items() if k == name},
            overrides={k: override for k, override in self.overrides.items() if k in exercises},
            manual=replace(self.manual, written=written, comments=comments),
            waiting=self.waiting & {name},
        )
