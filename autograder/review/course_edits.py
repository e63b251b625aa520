"""The two decisions that change the course itself: a mistake's price, and a kept mistake."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from filelock import FileLock

from autograder.answers.definitions import definitions
from autograder.answers.syntax import parse
from autograder.classroom.decisions import Decision
from autograder.classroom.groups import as_known_mistake
from autograder.classroom.parsing import read_number
from autograder.course.exercise import KEPT, Exercise
from autograder.course.settings import SETTINGS
from autograder.errors import KitError
from autograder.feedback.arithmetic import shown
from autograder.files import read_text, write_whole
from autograder.marking.forms import SLIPS
from autograder.marking.scoring import score
from autograder.reports.review_index import RESULT, Item
from autograder.review.session import Session


class Move(NamedTuple):
    student: str
    before: float
    after: float
    # A person's mark stands, whatever the price.
    is_by_hand: bool


def read_price(exercise: Exercise, mistake: str, typed: str) -> float:
    if mistake not in (*exercise.checks.explanations, *SLIPS):
        raise KitError(f"{exercise.name} has no known mistake called {mistake}.")
    if (cost := read_number(typed)) > exercise.possible:
        raise KitError(f"{exercise.name} is worth {shown(exercise.possible)}, not {typed}.")
    return cost


def moves(session: Session, exercise: Exercise, mistake: str, cost: float) -> Iterator[Move]:
    """Of everyone who made the mistake, if it had this price."""
    scheme = replace(exercise.scheme, costs={**exercise.costs, mistake: cost})
    for subject in session.index.answers_with(exercise.name, mistake):
        content = session.index.content(subject)
        result = RESULT.validate_python(content["result"])
        marks = (score(each, result).points for each in (exercise.scheme, scheme))
        yield Move(subject.rpartition(".")[2], next(marks), next(marks), content["is_by_hand"])


def set_price(session: Session, marker: str, exercise: Exercise, mistake: str, cost: float) -> None:
    before = _write_price(session, exercise.name, mistake, cost)
    session.log.add(marker, f"price.{exercise.name}.{mistake}", {"cost": cost, "before": before})


def as_kept(
    session: Session, group: Item, name: str, points: float, comment: str
) -> dict[str, Any]:
    """The entry for kept_mistakes.toml. It raises unless that would give this very mark."""
    exercise, members = session.exercise(group.task.scope), session.queue.members(group)
    content = session.index.content((members or group.students)[0])
    result = RESULT.validate_python(content["result"])
    if not result.unexplained_work:
        raise KitError("Only code that runs, and that the kit cannot explain, can be kept.")
    if not comment:
        raise KitError("To keep it, write a comment. It will be the mistake's explanation.")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        raise KitError("A mistake's name has only English letters, digits and spaces, up to 60.")
    if name in (*exercise.checks.explanations, *SLIPS):
        raise KitError(f"{exercise.name} has a known mistake called {name} already.")
    share = round(1 - points / exercise.possible, 6)
    given = score(replace(exercise.scheme, shares={name: share}), as_known_mistake(result, name))
    if abs(given.points - points) > 0.011:
        raise KitError(
            f"A known mistake costs at most the rules that it fails, so it would get "
            f"{shown(given.points)} and not {shown(points)}. Give that, or save without keeping."
        )
    code = tomlkit.string(_without_remarks(content["code"], exercise), multiline=True)
    return {"explanation": comment, "cost": share, "code": code}


def keep(session: Session, marker: str, group: Item, name: str, entry: dict[str, Any]) -> None:
    exercise = session.exercise(group.task.scope)
    with _editing(session, exercise.private / KEPT) as document:
        document.setdefault("version", 1)
        document.setdefault("mistakes", tomlkit.table(is_super_table=True))[name] = entry
    session.log.add(marker, f"kept.{exercise.name}.{name}", {"group": group.task.subject})


def reverse(session: Session, decision: Decision) -> None:
    """Take a decision's change out of the course, if it made one."""
    if decision.kind not in ("price", "kept"):
        return
    session.reread_course()
    _, name, mistake = decision.subject.split(".")
    exercise = session.exercise(name)
    if decision.kind == "price":
        if exercise.costs.get(mistake) != decision.body["cost"]:
            raise KitError(f"The price of {mistake} has been changed again since then.")
        _write_price(session, name, mistake, decision.body["before"])
        return
    if mistake in exercise.costs:
        _write_price(session, name, mistake, None)
    with _editing(session, exercise.private / KEPT) as document:
        document.setdefault("version", 1)
        document.get("mistakes", {}).pop(mistake, None)


def _write_price(session: Session, exercise: str, mistake: str, cost: float | None) -> float | None:
    """Returns the price that course.toml gave it before."""
    with _editing(session, session.course.root / SETTINGS) as document:
        entry = document["exercises"][exercise]
        if "costs" not in entry:
            entry["costs"] = tomlkit.inline_table()
        before = entry["costs"].pop(mistake, None)
        if cost is not None:
            entry["costs"][mistake] = cost
        if not entry["costs"]:
            del entry["costs"]
    return None if before is None else float(before)


@contextmanager
def _editing(session: Session, path: Path) -> Iterator[Any]:
    """The author's comments and layout stay as they are."""
    with FileLock(session.out / ".course.lock"):
        try:
            document = tomlkit.parse(read_text(path) if path.is_file() else "")
        except tomlkit.exceptions.ParseError as error:
            raise KitError(f"{path} is not valid TOML: {error}.") from None
        yield document
        write_whole(path, tomlkit.dumps(document))
    session.reread_course()


def _without_remarks(source: str, exercise: Exercise) -> str:
    """Comments and docstrings may name the student, and the course outlives the class."""
    tree = ast.Module(definitions(parse(source), exercise.checks.signatures), [])
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return f"{ast.unparse(tree)}\n"
