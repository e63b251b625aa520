"""What every page does: know the marker, show the progress, and report bad input."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemLoader
from tornado.web import Finish

from autograder.classroom.decisions import Decision
from autograder.errors import KitError
from autograder.feedback.arithmetic import shown
from autograder.reports.pages import TEMPLATES, environment
from autograder.reports.review_index import Item
from autograder.review.access import Guarded
from autograder.review.index import Gone
from autograder.review.session import Session

MAX_NAME = 60


class Page(Guarded):
    needs_marker = True

    @property
    def session(self) -> Session:
        return self.settings["session"]

    @property
    def marker(self) -> str:
        return unquote(self.get_cookie("s2s-marker") or "")[:MAX_NAME]

    @property
    def hides_names(self) -> bool:
        usual = "hidden" if self.session.index.about["command"]["anonymous"] else "shown"
        return self.get_cookie("s2s-names", usual) == "hidden"

    def prepare(self) -> None:
        super().prepare()
        self.session.catch_up()
        if self.needs_marker and not self.marker:
            self.redirect(f"/marker?then={quote(self.request.uri or '/')}", status=303)
            raise Finish

    def field(self, name: str) -> str:
        return self.get_argument(name, "").replace("\r\n", "\n")

    def number(self, name: str) -> int:
        return int(typed) if (typed := self.field(name)).isdecimal() and len(typed) < 9 else 0

    def go(self, address: str) -> None:
        self.redirect(address, status=303)

    def show(self, template: str, **context: Any) -> None:
        shared = {"page": self, "session": self.session, "queue": self.session.queue, "error": ""}
        html = _environment().get_template(template).render(shared | context)
        self.finish(f"<!doctype html>\n{html}".encode(errors="replace"))

    def who(self, key: str) -> str:
        """`key` may be a subject, which ends in the student's key."""
        key = key.rpartition(".")[2]
        return f"Student {key[:6]}" if self.hides_names else self.session.index.label(key)

    def whose(self, item: Item) -> str:
        students = self.session.queue.members(item) if item.kind == "group" else item.students
        return self.who(students[0]) if len(students) == 1 else f"{len(students)} students"

    def describe(self, decision: Decision) -> str:
        """For the history, and for the Undo button."""
        body, (kind, *names) = decision.body, decision.subject.split(".")
        if decision.undoes:
            return f"undid: {self.describe(self.session.log.all[decision.undoes])}"
        if kind == "tick" and not body["points"]:
            return f"saved the comment \u201c{body['text']}\u201d for {names[0]}"
        if kind == "tick":
            return (
                f"set the tick \u201c{body['text']}\u201d in {names[0]} to {shown(body['points'])}"
            )
        if kind == "price":
            return f"priced {names[1]} in {names[0]} at {shown(body['cost'])}"
        if kind == "kept":
            return f"kept {names[1]} as a known mistake of {names[0]}"
        if kind == "owner":
            owner = self.session.index.key_for(body["student"])
            return f"gave a submission to {self.who(owner) if owner else 'nobody'}"
        if kind == "drop":
            return f"{'accepted' if body['marks'] else 'refused'} the drop for {self.who(names[0])}"
        item = self.session.index.find(decision.subject)
        whose = self.whose(item) if item else self._gone(decision)
        what = f"{names[0] if names[1:] else kind} of {whose}"
        if kind == "copy":
            return f"{'cleared' if body['cleared'] else 'kept the flag on'} the matching {what}"
        if "points" not in body:
            return f"accepted the {what}"
        if body["points"] is None and not body.get("ticks"):
            return f"took the {what} out of its group"
        points = (body["points"] or 0) + sum(tick["points"] for tick in body.get("ticks", ()))
        most = item.task.possible if item else points
        return f"gave {shown(min(max(points, 0), most))} to the {what}"

    def _gone(self, decision: Decision) -> str:
        """Whom a decision was about, if the last run no longer has its item."""
        return "a group" if decision.kind in ("group", "copy") else self.who(decision.subject)

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", [None, None])[1]
        if not isinstance(error, KitError | OSError):
            return super().write_error(status_code, **details)
        self.set_status(404 if isinstance(error, Gone) else 400)
        return self.show("problem.html", error=str(error), typed=self.field("comment"))

    def log_exception(self, kind: Any, error: BaseException | None, stack: Any) -> None:
        if not isinstance(error, KitError):
            super().log_exception(kind, error, stack)


@cache
def _environment() -> Environment:
    loader = FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATES])
    return environment().overlay(loader=loader)
