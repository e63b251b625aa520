"""Which of the marks that people gave to one piece of work counts.

Marks from `s2s review`, the markers' sheets and the overrides table all meet here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.classroom.decisions import Decision, Decisions
from autograder.course.questions import Tick
from autograder.feedback.arithmetic import shown


class Queued(str):
    """A flag about something that has an item of its own in the review's queue."""


@dataclass(frozen=True)
class Mark:
    """One person's mark, or one row of a table. Without `points`, it only has a comment."""

    id: str
    marker: str
    points: float | None
    comment: str = ""
    # The decision as it was saved, with its ticks and its comments on lines.
    body: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """Something that a person can decide. `scope` is the question or exercise that it is in."""

    subject: str
    scope: str = ""
    version: str = ""
    possible: float = 0
    rubric: Sequence[Tick] = ()
    # The marks that it has in sheets and tables.
    rows: Sequence[Mark] = ()


@dataclass(frozen=True)
class Verdict:
    """`marks` are those that nobody has replaced. It is `outdated` if the work has changed."""

    marks: list[Mark]
    outdated: bool = False

    @property
    def scored(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.points is not None]

    @property
    def is_disputed(self) -> bool:
        return len({mark.points for mark in self.scored}) > 1

    @property
    def points(self) -> float | None:
        return self.scored[0].points if self.scored and not self.is_disputed else None

    @property
    def comment(self) -> str:
        """The student sees no comment of a dispute."""
        comments = dict.fromkeys(mark.comment for mark in self.marks if mark.comment)
        return "" if self.points is None else " ".join(comments)

    def dispute_flag(self, what: str) -> str:
        places = " and ".join(mark.marker for mark in self.scored)
        return Queued(f"{what} has marks that differ, from {places}.")


def verdict_on(task: Task, log: Decisions) -> Verdict:
    live = log.live(task.subject)
    current = [decision for decision in live if decision.version == task.version]
    replaced = {mark for decision in current for mark in decision.replaces}
    ticks = ticks_for(task, log) if current else {}
    marks = [*task.rows, *(mark_of(decision, task, ticks) for decision in current)]
    return Verdict([mark for mark in marks if mark.id not in replaced], bool(live) and not marks)


def ticks_for(task: Task, log: Decisions) -> dict[str, Tick]:
    """The rubric's ticks and the markers' own, each at its latest points."""
    ticks = {tick.id: tick for tick in task.rubric}
    for subject in log.subjects(f"tick.{task.scope}"):
        if decision := log.last(subject):
            ticks[decision.body["id"]] = Tick(**decision.body)
    return ticks


def mark_of(decision: Decision, task: Task, ticks: dict[str, Tick]) -> Mark:
    """A tick that has left the rubric keeps the points that it had when it was given."""
    body = decision.body
    given = [ticks.get(tick["id"], Tick(**tick)) for tick in body.get("ticks", ())]
    points = body.get("points")
    if given or points is not None:
        points = (points or 0) + sum(tick.points for tick in given)
        points = round(min(max(points, 0), task.possible), 4)
    comment = " ".join(filter(None, [*map(_in_words, given), body.get("comment")]))
    return Mark(str(decision.id), decision.marker, points, comment, body)


def _in_words(tick: Tick) -> str:
    text = tick.text if tick.text.endswith((".", "?", "!")) else f"{tick.text}."
    if not tick.points:
        return text
    return f"{'+' if tick.points > 0 else '-'}{shown(abs(tick.points))}: {text}"
