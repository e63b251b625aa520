"""A question, and the code that it is about."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

LETTERS = "ABCD"
MAX_TEXT = 1500
MAX_ROWS = 70


class Kind(StrEnum):
    SHAPE = "shape"  # of a variable at a line
    VALUE = "value"
    RULE = "rule"  # which line keeps it
    BREAK = "break"  # which change breaks a rule
    EFFECT = "effect"  # what a change does to the result
    MISTAKE = "mistake"  # which known mistake a change makes
    BUG = "bug"  # which line was changed


@dataclass(frozen=True)
class Wanted:
    """What a worker is asked for. `rows` is the longest listing that there is room for."""

    seed: str
    count: int
    kinds: Sequence[str] = (*Kind,)
    rows: int = 48  # a longer one takes too much of a sheet, and of ten minutes


@dataclass(frozen=True)
class Listing:
    """Each row has its line's number in the student's code, or 0 as for an `else`."""

    exercise: str
    functions: tuple[str, ...]
    rows: tuple[tuple[int, str], ...]
    is_changed: bool = False


@dataclass(frozen=True)
class Question:
    """Backticks in its texts mark code. `right` is an index into `options`."""

    kind: str
    listing: Listing
    line: int
    text: str
    options: tuple[str, ...]
    right: int
    reason: str

    @property
    def letter(self) -> str:
        return LETTERS[self.right]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Question":
        code = data["listing"]
        rows = tuple((int(number), _text(text)) for number, text in code["rows"][:MAX_ROWS])
        names = tuple(map(_text, code["functions"]))
        listing = Listing(_text(code["exercise"]), names, rows, bool(code["is_changed"]))
        options, right = tuple(map(_text, data["options"])), int(data["right"])
        if not (len({*options}) == len(options) == len(LETTERS) and 0 <= right < len(LETTERS)):
            raise ValueError("a question needs four different options")
        texts = _text(data["text"]), options, right, _text(data["reason"])
        return cls(Kind(data["kind"]), listing, int(data["line"]), *texts)


def read_questions(reply: Any) -> list[Question]:
    """From a worker, which has run learner code and may send anything."""
    try:
        return [Question.from_data(data) for data in json.loads(reply[0])]
    except (TypeError, ValueError, LookupError, OverflowError, RecursionError):
        return []


def _text(value: object) -> str:
    return str(value)[:MAX_TEXT].encode(errors="replace").decode()
