"""All that the pages share while the server runs."""

from collections.abc import Iterator
from pathlib import Path

from autograder.classroom.decisions import Decision, Decisions
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.review.index import Index
from autograder.review.queue import Claims, Queue
from autograder.review.updating import Updater


class Session:
    def __init__(self, out: Path) -> None:
        self.out, self.index = out, Index(out)
        self.log, self.claims, self.updater = Decisions(out), Claims(), Updater(out)
        self.queue = Queue(self.index, self.log)
        self._course: Course | None = None

    def catch_up(self) -> None:
        """Another server or `s2s grade` may be at work in the same folder."""
        self.log.catch_up()
        if self.index.is_outdated:
            self.index, self._course = Index(self.out), None
            self.queue = Queue(self.index, self.log)
            self.updater.problem, self.updater.tried = "", -1
        self.queue.catch_up()

    @property
    def is_behind(self) -> bool:
        """Whether some decision has not reached the totals and the files yet."""
        return self.log.latest > int(self.index.about["decided"])

    async def update_files(self) -> None:
        self.catch_up()
        if self.is_behind:
            await self.updater.update(self.log.latest)

    @property
    def course(self) -> Course:
        self._course = self._course or Course.find(Path(self.index.about["command"]["course"]))
        return self._course

    def reread_course(self) -> None:
        self._course = None

    def exercise(self, name: str) -> Exercise:
        if name not in self.course.exercises:
            raise KitError(f"The course no longer has {name}. Run `s2s grade` again.")
        return self.course.exercises[name]

    def newest_first(self) -> Iterator[Decision]:
        return reversed(self.log.all.values())

    def last_by(self, marker: str) -> Decision | None:
        """What this marker's Undo would take back."""
        live = (d for d in self.newest_first() if not d.undoes and d.id not in self.log.undone)
        return next((decision for decision in live if decision.marker == marker), None)
