"""A worker's replies. Learner code can write anything here, so nothing is taken on trust."""

import builtins
import json
from dataclasses import astuple
from functools import lru_cache

from autograder.cases.case import STOPS, Observation, Outcome, stopped
from autograder.cases.values import Plain, is_result
from autograder.marking.evidence import MAX_REPAIR_EDITS, Repair, RepairEdit

MAX_TEXT = 20_000
# Sent in place of a reply while a library is being imported, which is not the answer's time.
IMPORTING = b"importing"
_MAX_REMEMBERED = 8000
_WITH_TEXT_VALUE = (Outcome.RAISED, Outcome.STOPPED, Outcome.BROKE_RULE)


def frame(token: str, seen: Observation, limit: int) -> bytes:
    body = json.dumps(seen.as_data(), separators=(",", ":"))
    if len(body) > limit:
        body = json.dumps(stopped("size").as_data())
    # The first newline ends any junk that the answer wrote to this descriptor.
    return f"\n{token}{body}\n".encode()


class Replies:
    """Picks framed replies out of a stream, holding at most one reply's worth of it."""

    def __init__(self, token: str, limit: int) -> None:
        self._token = token.encode()
        self._limit = limit + len(token)
        self._partial = b""

    def feed(self, data: bytes) -> list[bytes]:
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > self._limit:
            self._partial = b"-"  # the rest of this line no longer starts with the token
        start = len(self._token)
        return [x[start:] for x in lines if x.startswith(self._token) and len(x) <= self._limit]


def read_reply(body: bytes, detailed: bool) -> Observation:
    """A checked observation. Without `detailed`, its text is dropped: it could echo the case."""
    return (_remembered if len(body) < _MAX_REMEMBERED else _checked)(body, detailed)


def _checked(body: bytes, detailed: bool) -> Observation:
    try:
        data = json.loads(body)
        seen = Observation(**data)
        if not _well_formed(seen):
            return stopped("crash")
    except (ValueError, TypeError, RecursionError):
        return stopped("crash")
    if not detailed:
        return Observation(seen.outcome, seen.value, by_chance=bool(seen.by_chance))
    texts = _shortened(seen.traceback), _shortened(seen.printed)
    warnings = [_shortened(text) for text in seen.warnings]
    return Observation(
        seen.outcome, seen.value, *texts, seen.stages, seen.lines, bool(seen.by_chance), warnings
    )


# Right answers mostly reply with the very same bytes.
_remembered = lru_cache(maxsize=2048)(_checked)


def repair_as_value(repair: Repair | None) -> Plain:
    return [repair.source, [list(astuple(edit)) for edit in repair.edits]] if repair else []


def read_repair(value: Plain) -> Repair | None:
    try:
        source, edits = value[0], [RepairEdit(*edit) for edit in value[1]]
        texts = [source, *(x for e in edits for x in (e.key, e.kind, e.change, e.undone))]
        lines = [line for edit in edits for line in edit.lines]
    except (TypeError, LookupError):
        return None
    sound = {*map(type, texts)} == {str} and {*map(type, lines)} == {int}
    return Repair(source, edits) if sound and len(edits) <= MAX_REPAIR_EDITS else None


def _shortened(text: str) -> str:
    return text[:MAX_TEXT].encode(errors="replace").decode()


def _well_formed(seen: Observation) -> bool:
    texts = [seen.traceback, seen.printed, *seen.warnings]
    if {*map(type, texts)} != {str} or {*map(type, seen.lines)} - {int}:
        return False
    if not isinstance(seen.stages, dict) or not all(map(is_result, seen.stages.values())):
        return False
    if seen.outcome == Outcome.RETURNED:
        return is_result(seen.value)
    if seen.outcome not in _WITH_TEXT_VALUE or not isinstance(seen.value, str):
        return seen.outcome == Outcome.NOT_STARTED and seen.value is None
    if seen.outcome == Outcome.RAISED:
        kind = vars(builtins).get(seen.value)
        return isinstance(kind, type) and issubclass(kind, BaseException)
    return seen.outcome == Outcome.BROKE_RULE or seen.value in STOPS
