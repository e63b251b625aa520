"""The page of one item in the queue, and what its buttons do."""

import asyncio
import sys
from contextlib import suppress
from subprocess import DEVNULL
from typing import Any

from autograder.classroom.identity import name_key
from autograder.classroom.marks import FOLDER
from autograder.classroom.verdicts import ticks_for, verdict_on
from autograder.course.markers import unmarked
from autograder.errors import KitError
from autograder.feedback.arithmetic import arithmetic_of
from autograder.files import read_text
from autograder.reports.review_index import RESULT, Item
from autograder.review import course_edits, saving
from autograder.review.page import Page
from autograder.review.pdf import MAX_PAGES
from autograder.review.queue import DISPUTES, MARKED
from autograder.review.saving import Form

PDF_SECONDS = 30
MAX_LISTED = 30
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class ItemPage(Page):
    async def get(self, subject: str) -> None:
        item = self.session.index.item(subject)
        self.session.claims.take(self.marker, subject)
        await self._show(item, saving.form_for(self.session, item))

    async def post(self, subject: str) -> None:
        item = self.session.index.item(subject)
        numbers, texts = self.get_arguments("line"), self.get_arguments("line_comment")
        form = Form(
            self.field("version"),
            self.get_arguments("seen"),
            self.field("points"),
            self.field("comment"),
            self.get_arguments("tick"),
            list(zip(numbers, texts, strict=False)),
            self.field("member"),
            self.field("letters"),
        )
        try:
            if item.kind not in MARKED:
                self._note(item, form)
            elif self.field("action") == "ticks":
                self._save_ticks(item)
                return await self._show(item, form)  # with what has been typed so far
            elif self.field("action") == "take out":
                saving.take_out(self.session, self.marker, item, form.member)
                return self.go(f"/{form.member}")
            else:
                self._mark(item, form)
        except KitError as error:
            self.set_status(400)
            return await self._show(item, form, str(error))
        return self._move_on(item, form)

    def _mark(self, item: Item, form: Form) -> None:
        session, marker = self.session, self.marker
        if chosen := self.field("choose"):
            return saving.save_mark(
                session, marker, item, form, saving.body_of_mark(session, item, chosen)
            )
        body = saving.checked_body(session, item, form)
        if self.field("action") != "keep" or item.kind != "group":
            return saving.save_mark(session, marker, item, form, body)
        session.reread_course()
        name = "_".join(self.field("name").lower().split()) or f"mistake_{item.task.subject[-4:]}"
        entry = course_edits.as_kept(session, item, name, *saving.points_of(session, item, body))
        saving.save_mark(session, marker, item, form, body)
        if not verdict_on(item.task, session.log).is_disputed:
            course_edits.keep(session, marker, item, name, entry)
        return None

    def _save_ticks(self, item: Item) -> None:
        """Only the rows that this marker changed, so that another's changes are not put back."""
        columns = ("tick_id", "tick_text", "tick_points", "tick_was")
        for tick, text, points, was in zip(*map(self.get_arguments, columns), strict=False):
            if (tick or text or points) and f"{points} {text}" != was:
                saving.save_tick(self.session, self.marker, item, tick, text, points)
        self.session.queue.catch_up()

    def _note(self, item: Item, form: Form) -> None:
        body: dict[str, Any] = {"comment": form.comment[: saving.MAX_COMMENT]}
        if item.kind == "copy":
            body["cleared"] = self.field("action") == "clear"
        elif item.kind == "drop":
            is_accepted = self.field("action") == "accept" and form.version == item.task.version
            marks = self.session.index.content(item.task.subject)["marks"]
            body["marks"] = marks if is_accepted else {}
        elif item.kind == "owner":
            body["student"] = self._owner()
        earlier = self.session.log.last(item.task.subject, form.version)
        if earlier and str(earlier.id) not in form.seen:
            raise KitError(f"{earlier.marker} has just {self.describe(earlier)}. Look again.")
        self.session.log.add(self.marker, item.task.subject, body, form.version)

    def _owner(self) -> str:
        if self.field("action") == "nobody":
            return ""
        typed, absent = self.field("student"), self.session.index.about["absent"]
        named = [student for student, name in absent if name and name_key(name) == name_key(typed)]
        key = self.session.index.key_for(student := named[0] if len(named) == 1 else typed)
        if not (key and self.session.index.student(key)["enrolled"]):
            raise KitError(f"Nobody on the roster has the id or the name {student!r}.")
        return student

    def _move_on(self, item: Item, form: Form) -> None:
        queue, subject = self.session.queue, item.task.subject
        queue.catch_up()
        if queue.open.get(subject) == DISPUTES or form.version != item.task.version:
            self.go(f"/{subject}?clash=1")
        elif self.field("from") == "student" and item.kind != "group":
            self.go(f"/student/{item.students[0]}")
        else:
            self.go(f"/next?after={subject}&heading={self.url_field('heading')}")

    def url_field(self, name: str) -> str:
        return typed if (typed := self.field(name)).isalpha() and typed.isascii() else ""

    async def _show(self, item: Item, form: Form, error: str = "") -> None:
        session, task = self.session, item.task
        context = {"item": item, "task": task, "form": form, "error": error}
        context["content"] = content = session.index.content(task.subject)
        context["history"] = session.log.history(task.subject)
        context["claimed"] = session.claims.others(self.marker).get(task.subject)
        if item.kind not in MARKED:
            codes = self._codes(item) if item.kind == "copy" else []
            decided = session.log.last(task.subject, task.version)
            return self.show(f"{item.kind}.html", codes=codes, decided=decided, **context)
        verdict = verdict_on(task, session.log)
        if error:  # the page now shows any mark that has come in since
            form.seen = [mark.id for mark in verdict.marks]
        context |= {"verdict": verdict, "ticks": list(ticks_for(task, session.log).values())}
        if item.kind == "written":
            documents = [(d, await self._pictures(d["copy"])) for d in content["documents"]]
            return self.show("written.html", documents=documents, most_pages=MAX_PAGES, **context)
        if item.kind in ("group", "own"):
            return self.show("code.html", **context, **self._evidence(item, form))
        return self.show("letters.html" if item.kind == "quiz" else "total.html", **context)

    def _codes(self, match: Item) -> list[tuple[str, str]]:
        keys = match.students[self.number("skip") :][:MAX_LISTED]
        subjects = (f"own.{match.task.scope}.{key}" for key in keys)
        return [(subject, self.session.index.content(subject)["code"]) for subject in subjects]

    def _evidence(self, item: Item, form: Form) -> dict[str, Any]:
        session, exercise = self.session, self.session.exercise(item.task.scope)
        members = session.queue.members(item) if item.kind == "group" else []
        wanted = [m for m in (self.field("member"), form.member) if m in members]
        shown = next(iter([*wanted, *members]), item.students[0] if item.kind == "group" else "")
        answer = session.index.content(shown or item.task.subject)
        if shown != form.member and not self.request.body:
            form.lines = self._lines_in(answer["code"], item)
        form.member, result = shown, RESULT.validate_python(answer["result"])
        failed = [r for r in result.rules if not r.passed and r.name in exercise.rule_points]
        with_example = [rule for rule in failed if rule.example]
        group = item.group and session.index.find(item.group)
        return {
            "exercise": exercise,
            "reference": unmarked(read_text(exercise.reference)),
            "answer": answer,
            "result": result,
            "smallest": min(with_example or failed, key=_size_of_example, default=None),
            "arithmetic": arithmetic_of(exercise.scheme, result),
            "members": members,
            "position": members.index(shown) if shown in members else 0,
            "most_listed": MAX_LISTED,
            "shared": verdict_on(group.task, session.log) if group else None,
        }

    def _lines_in(self, code: str, item: Item) -> list[tuple[str, str]]:
        """The saved comments on lines, by this member's numbers. One that they lack has none."""
        lines = [line.strip() for line in code.split("\n")]
        marks = verdict_on(item.task, self.session.log).scored[-1:]
        return [
            (str(lines.index(line["code"]) + 1) if line["code"] in lines else "", line["text"])
            for mark in marks
            for line in mark.body.get("lines", ())
        ]

    async def _pictures(self, name: str) -> list[str]:
        """The addresses of the pictures that show a document."""
        folder = self.session.out / FOLDER
        if not name.endswith(".pdf"):
            return [f"/files/{name}"] if name.endswith(_PICTURES) else []
        pattern = f"{name.removesuffix('.pdf')}-*.png"
        if not any((folder / "plots").glob(pattern)):
            command = "-P", "-m", "autograder.review.pdf", folder / "files" / name, folder / "plots"
            process = await asyncio.create_subprocess_exec(sys.executable, *command, stderr=DEVNULL)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), PDF_SECONDS)
            with suppress(ProcessLookupError):
                process.kill()
        return [f"/plots/{path.name}" for path in sorted((folder / "plots").glob(pattern))]


def _size_of_example(rule: Any) -> int:
    return len(rule.example.snippet) if rule.example else 0
