"""The pages about the whole class: the queue, the students, the prices and the history."""

from itertools import islice
from urllib.parse import quote

from tornado.web import HTTPError

from autograder.classroom.marks import FOLDER
from autograder.classroom.verdicts import verdict_on
from autograder.errors import KitError
from autograder.feedback.explain import explanation
from autograder.marking.results import Cause
from autograder.marking.scoring import price
from autograder.reports.gradefiles import arithmetic_in
from autograder.review import course_edits, saving
from autograder.review.access import THEIR_FILES, Guarded, local
from autograder.review.page import MAX_NAME, Page

PER_PAGE = 25
_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "txt": "text/plain; charset=utf-8",
    "md": "text/plain; charset=utf-8",
}


class QueuePage(Page):
    def get(self) -> None:
        heading, skip = self.field("heading"), self.number("skip")
        items = list(islice(self.session.queue.waiting(heading), skip, skip + PER_PAGE + 1))
        claims = self.session.claims.others(self.marker)
        self.show("queue.html", items=items, heading=heading, claims=claims, per_page=PER_PAGE)


class NextItem(Page):
    def get(self) -> None:
        after, heading = self.field("after"), self.field("heading")
        taken = {after, *self.session.claims.others(self.marker)}
        for item in self.session.queue.waiting(heading, self.session.index.find(after)):
            if item.task.subject not in taken:
                return self.go(
                    f"/{item.task.subject}" + f"?heading={quote(heading)}" * bool(heading)
                )
        return self.go("/")


class MarkerPage(Page):
    needs_marker = False

    def get(self) -> None:
        self.show("marker.html", most=MAX_NAME)

    def post(self) -> None:
        if not (name := " ".join(self.field("name").split())[:MAX_NAME]):
            raise KitError("Type your name, so that each mark says who gave it.")
        self.set_cookie("s2s-marker", quote(name), httponly=True, samesite="Lax")
        self.go(local(self.field("then")))


class Names(Page):
    def post(self) -> None:
        wanted = "shown" if self.hides_names else "hidden"
        self.set_cookie("s2s-names", wanted, httponly=True, samesite="Lax")
        self.go(local(self.field("then")))


class Undo(Page):
    def post(self) -> None:
        decision = saving.undo(self.session, self.marker, self.field("decision"))
        is_item = self.session.index.find(decision.subject)
        self.go(f"/{decision.subject}" if is_item else "/history")


class Status(Page):
    """The part of the top bar that says whether the files are up to date."""

    def get(self) -> None:
        self.show("status.html")

    def post(self) -> None:
        self.session.updater.problem, self.session.updater.tried = "", -1
        self.go("/")


class HistoryPage(Page):
    def get(self) -> None:
        skip = self.number("skip")
        history = list(islice(self.session.newest_first(), skip, skip + PER_PAGE + 1))
        self.show("history.html", history=history, per_page=PER_PAGE)


class StudentsPage(Page):
    def get(self) -> None:
        index = self.session.index
        keys = index.search(self.field("q")[:200], self.number("skip"), PER_PAGE + 1)
        students = [(key, index.student(key)["record"]) for key in keys]
        self.show("students.html", students=students, per_page=PER_PAGE)


class StudentPage(Page):
    def get(self, key: str) -> None:
        index, log = self.session.index, self.session.log
        student = index.student(key)
        items = {subject: index.item(subject) for subject in student["subjects"]}
        groups = [item.group for item in items.values() if item.group]
        decisions = [d for subject in (*items, *groups) for d in log.history(subject)]
        exercises = student["record"]["exercises"]
        self.show(
            "student_marks.html",
            key=key,
            student=student,
            items=items,
            by_scope={item.task.scope: item for item in items.values()},
            verdicts={subject: verdict_on(item.task, log) for subject, item in items.items()},
            arithmetic={name: arithmetic_in(own) for name, own in exercises.items()},
            history=sorted(decisions, key=lambda decision: decision.id),
        )


class FeedbackPage(Page):
    def get(self, key: str) -> None:
        path = self.session.out / "feedback" / self.session.index.student(key)["page"]
        self.set_header("Content-Security-Policy", THEIR_FILES)
        self.finish(path.read_bytes())


class PricesPage(Page):
    def get(self) -> None:
        self.session.reread_course()
        rows = [
            (name, mistake, count, price(self.session.exercise(name).scheme, Cause(mistake, [])))
            for name, mistake, count in self.session.index.mistakes()
        ]
        self.show("prices.html", rows=rows)


class PricePage(Page):
    def get(self, name: str, mistake: str) -> None:
        exercise = self.session.exercise(name)
        now = price(exercise.scheme, Cause(mistake, []))
        cost = course_edits.read_price(exercise, mistake, self.field("cost") or f"{now:.4f}")
        moves = list(course_edits.moves(self.session, exercise, mistake, cost))
        told = explanation(exercise.checks, mistake)
        self.show(
            "price.html",
            exercise=exercise,
            mistake=mistake,
            told=told,
            now=now,
            cost=cost,
            moves=moves,
        )

    def post(self, name: str, mistake: str) -> None:
        self.session.reread_course()
        exercise = self.session.exercise(name)
        cost = course_edits.read_price(exercise, mistake, self.field("cost"))
        now = price(exercise.scheme, Cause(mistake, []))
        if self.field("now") != f"{now:g}":
            raise KitError(f"Someone has just set this price to {now:g}. Look again at who moves.")
        course_edits.set_price(self.session, self.marker, exercise, mistake, cost)
        self.go("/prices")


class StudentsFile(Guarded):
    """A plot or a document. Its name is a digest that we made, and the route allows no other."""

    def get(self, folder: str, name: str) -> None:
        out = self.settings["session"].out.resolve()
        path = (out / FOLDER / folder / name).resolve()
        if not (path.is_file() and path.is_relative_to(out)):
            raise HTTPError(404)
        self.set_header("Content-Security-Policy", THEIR_FILES)
        self.set_header("Content-Type", _TYPES.get(path.suffix[1:], "application/octet-stream"))
        if path.suffix[1:] not in _TYPES:
            self.set_header("Content-Disposition", f'attachment; filename="{name}"')
        self.finish(path.read_bytes())
