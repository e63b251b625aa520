"""From what a marker typed to a decision in the log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.classroom.decisions import Decision
from autograder.classroom.overrides import PENALTY, TOTAL
from autograder.classroom.parsing import read_number
from autograder.classroom.quizzes import marked_letters
from autograder.classroom.verdicts import mark_of, ticks_for, verdict_on
from autograder.course.questions import Tick, tick_id
from autograder.errors import KitError
from autograder.feedback.arithmetic import shown
from autograder.reports.review_index import Item
from autograder.review import course_edits
from autograder.review.session import Session

MAX_COMMENT = 5000


@dataclass
class Form:
    """The marking form, as it was typed. `version` and `seen` say what the page showed."""

    version: str = ""
    seen: Sequence[str] = ()
    points: str = ""
    comment: str = ""
    ticks: Sequence[str] = ()
    # A line's number and the comment on it, in the code of this member of a group.
    lines: Sequence[tuple[str, str]] = field(default_factory=list)
    member: str = ""
    letters: str = ""


def form_for(session: Session, item: Item) -> Form:
    """It starts from the mark that counts, if there is one."""
    verdict = verdict_on(item.task, session.log)
    form = Form(item.task.version, [mark.id for mark in verdict.marks])
    if verdict.points is not None:
        mark = verdict.scored[-1]
        body = mark.body or {"points": mark.points, "comment": mark.comment}
        form.points, form.comment = shown(body["points"]), body["comment"]
        form.ticks = [tick["id"] for tick in body.get("ticks", ())]
        form.lines = [(str(line["line"]), line["text"]) for line in body.get("lines", ())]
        form.member, form.letters = body.get("member", ""), body.get("letters", "")
    return form


def checked_body(session: Session, item: Item, form: Form) -> dict[str, Any]:
    task, ticks = item.task, ticks_for(item.task, session.log)
    if item.elsewhere:
        raise KitError(item.elsewhere)
    if item.kind == "quiz":
        right, words = marked_letters(form.letters, session.index.content(task.subject)["key"])
        return {"points": right, "comment": words, "letters": form.letters}
    if any(len(text) > MAX_COMMENT for text in (form.comment, *(text for _, text in form.lines))):
        raise KitError(f"A comment may have {MAX_COMMENT:,} characters at most.")
    given = [ticks[tick] for tick in dict.fromkeys(form.ticks) if tick in ticks]
    points = read_number(form.points) if form.points else None
    if points is None and not any(tick.points > 0 for tick in given):
        # Ticks that only take points off count down from full marks.
        if not any(tick.points for tick in given):
            raise KitError("Type the points, or choose a tick that has some.")
        points = task.possible
    if (points or 0) > task.possible:
        raise KitError(f"This is worth {shown(task.possible)} at most, not {form.points}.")
    lines = _line_comments(session, item, form)
    if item.kind in ("own", TOTAL, PENALTY) and not (form.comment or given or lines):
        raise KitError("Give a reason for the change. The student will see it.")
    body = {"points": points, "comment": form.comment, "ticks": [vars(tick) for tick in given]}
    return body | {"lines": lines, "member": form.member}


def points_of(session: Session, item: Item, body: dict[str, Any]) -> tuple[float, str]:
    """The mark and the comment that this would come to."""
    mark = mark_of(Decision(0, "", "", "", body=body), item.task, ticks_for(item.task, session.log))
    return mark.points or 0, mark.comment


def body_of_mark(session: Session, item: Item, chosen: str) -> dict[str, Any]:
    """For settling a dispute with one of its marks."""
    for mark in verdict_on(item.task, session.log).marks:
        if mark.id == chosen:
            return mark.body or {"points": mark.points, "comment": mark.comment}
    raise KitError("Someone has changed that mark since this page was opened. Look again.")


def save_mark(session: Session, marker: str, item: Item, form: Form, body: dict[str, Any]) -> None:
    """It replaces only the marks that were on the page. Any other that differs makes a dispute."""
    log, subject = session.log, item.task.subject
    content = session.index.content(subject)
    if members := content.get("members", {}).values():
        answers, automatic = zip(*members, strict=True)
        body = body | {"answers": sorted({*answers}), "automatic": max(automatic)}
    else:
        body = body | {"automatic": content.get("automatic")}
    earlier = [old for d in log.history(subject) if str(d.id) in form.seen for old in d.replaces]
    log.add(marker, subject, body, form.version, sorted({*form.seen, *earlier}))


def take_out(session: Session, marker: str, group: Item, member: str) -> None:
    if member not in session.queue.members(group):
        raise KitError("That student is no longer in this group.")
    session.log.add(marker, member, {"points": None}, session.index.item(member).task.version)


def save_tick(session: Session, marker: str, item: Item, tick: str, text: str, typed: str) -> None:
    """A new tick, or new words or points for one."""
    if not text or len(text) > MAX_COMMENT:
        raise KitError(f"A tick needs some words, and at most {MAX_COMMENT:,} characters.")
    number = typed.replace("\u2212", "-")
    size = read_number(number[1:].strip() if number[:1] in "+-" else number) if number else 0
    if size > item.task.possible:
        raise KitError(f"This is worth {shown(item.task.possible)} at most, not {typed}.")
    known = ticks_for(item.task, session.log)
    new = Tick(tick if tick in known else tick_id(text), text, -size if number[:1] == "-" else size)
    if not tick and new.id in known and known[new.id] != new:
        raise KitError("There is a tick with those words already. Change that one's points.")
    if known.get(new.id) != new:
        session.log.add(marker, f"tick.{item.task.scope}.{new.id}", vars(new))


def undo(session: Session, marker: str, number: str) -> Decision:
    decision = session.log.all.get(int(number) if number.isdecimal() else 0)
    if not decision or decision.undoes or decision.id in session.log.undone:
        raise KitError("That has been undone already.")
    course_edits.reverse(session, decision)
    session.log.add(marker, decision.subject, {}, undoes=decision.id)
    return decision


def _line_comments(session: Session, item: Item, form: Form) -> list[dict[str, Any]]:
    typed = [(number, text) for number, text in form.lines if text or number.strip("0123456789")]
    if not typed:
        return []
    owner = form.member if form.member in item.students else item.task.subject
    code, comments = session.index.content(owner).get("code", "").split("\n"), []
    for number, text in typed:
        if not (
            number.isdecimal() and 0 < int(number) <= len(code) and code[int(number) - 1].strip()
        ):
            raise KitError(f"This answer has no code on line {number or '(none)'}.")
        comments.append({"line": int(number), "code": code[int(number) - 1].strip(), "text": text})
    return comments
