"""What still needs a person, with the most points at stake first."""

import time
from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from autograder.classroom.decisions import Decisions
from autograder.classroom.overrides import PENALTY, TOTAL
from autograder.classroom.verdicts import verdict_on
from autograder.reports.review_index import Item
from autograder.review.index import Index

# What the queue calls each kind of item.
HEADINGS = {
    "group": "code",
    "own": "code",
    "written": "written",
    "copy": "copies",
    "drop": "drops",
    "quiz": "quiz",
    "owner": "unmatched",
    "flags": "other",
    TOTAL: "other",
    PENALTY: "other",
}
DISPUTES = "disputes"
MARKED = ("group", "own", "written", "quiz", TOTAL, PENALTY)
# For this long after someone opens an item, the others are led past it.
CLAIM_SECONDS = 180


class Queue:
    """A decision looks again only at what it is about, so a save costs the same in any class."""

    def __init__(self, index: Index, log: Decisions) -> None:
        self._index, self._log, self._seen = index, log, 0
        self.items = {item.task.subject: item for item in index.queued()}
        self._order = sorted(self.items.values(), key=_rank)
        # By subject: the heading of each item that is still open.
        self.open: dict[str, str] = {}
        self.counts = Counter[str]()
        # It keeps those that a regrade has since taken out of the queue.
        self.done: set[str] = set()
        for item in self._order:
            self._check(item)
        self.catch_up()

    def catch_up(self) -> None:
        decisions = [
            self._log.all[number] for number in range(self._seen + 1, self._log.latest + 1)
        ]
        subjects = {decision.subject for decision in decisions}
        for scope in {d.subject.split(".")[1] for d in decisions if d.kind == "tick"}:
            subjects.update(self._with_several_marks(scope))
        for subject in subjects:
            if item := self.items.get(subject) or self._index.find(subject):
                self._check(item)
                if item.group in self.items:
                    self._check(self.items[item.group])
            elif subject.partition(".")[0] in HEADINGS:
                (self.done.add if self._log.live(subject) else self.done.discard)(subject)
        self._seen = self._log.latest

    def members(self, group: Item) -> list[str]:
        """Without those who have been taken out, or have a mark of their own."""
        return [
            subject
            for subject in group.students
            if not self._log.history(subject)
            or not verdict_on(self._index.item(subject).task, self._log).marks
        ]

    def waiting(self, heading: str = "", after: Item | None = None) -> Iterator[Item]:
        """From the item that follows `after`, and round again to the top."""
        start = bisect_right(self._order, _rank(after), key=_rank) if after else 0
        for position in chain(range(start, len(self._order)), range(start)):
            found = self.open.get(self._order[position].task.subject)
            if found and heading in ("", found):
                yield self._order[position]

    def _with_several_marks(self, scope: str) -> Iterator[str]:
        """New points for a tick can start or end a dispute among these."""
        for subject in chain(*(self._log.subjects(f"{kind}.{scope}") for kind in MARKED)):
            item = self.items.get(subject)
            if self._log.history(subject)[1:] or not item or item.task.rows:
                yield subject

    def _check(self, item: Item) -> None:
        subject = item.task.subject
        if before := self.open.pop(subject, ""):
            self.counts[before] -= 1
        heading = self._heading(item)
        is_done = not heading and (item.queued or self._log.live(subject))
        (self.done.add if is_done else self.done.discard)(subject)
        if heading:
            self.open[subject] = heading
            self.counts[heading] += 1
            if subject not in self.items:
                self.items[subject] = item
                insort(self._order, item, key=_rank)

    def _heading(self, item: Item) -> str:
        """Empty once the item is settled."""
        task, heading = item.task, HEADINGS[item.kind]
        if item.elsewhere:
            return heading if item.queued else ""
        if item.kind not in MARKED:
            return "" if self._log.last(task.subject, task.version) else heading
        verdict = verdict_on(task, self._log)
        if verdict.points is not None or (item.kind == "group" and not self.members(item)):
            return ""
        if verdict.is_disputed:
            return DISPUTES
        is_needed = verdict.marks or (item.queued and item.kind in ("group", "written", "quiz"))
        return heading if is_needed or (verdict.outdated and item.queued) else ""


def _rank(item: Item) -> tuple[float, str, str, str]:
    return -item.stake, item.title, item.order, item.task.subject


class Claims:
    """Who has what open. It only steers markers apart, and a save never depends on it."""

    def __init__(self) -> None:
        self._by_marker: dict[str, tuple[str, float]] = {}

    def take(self, marker: str, subject: str) -> None:
        self._by_marker[marker] = subject, time.monotonic()

    def others(self, marker: str) -> dict[str, str]:
        """By subject."""
        return {
            subject: other
            for other, (subject, since) in self._by_marker.items()
            if other != marker and time.monotonic() - since < CLAIM_SECONDS
        }
