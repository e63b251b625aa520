"""What a search reports. It comes from a process that ran learner code, so it is checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

MAX_STEPS = 8
MAX_RESTARTS = 3


@dataclass(frozen=True)
class Step:
    """One edit. `without` is the repaired answer with this edit undone."""

    key: str
    kind: str
    lines: list[int]
    change: str
    without: str


@dataclass(frozen=True)
class Repair:
    source: str
    steps: list[Step]

    @classmethod
    def from_data(cls, data: Any) -> "Repair | None":
        try:
            source, steps = data[0], [Step(*step) for step in data[1]]
            texts = [source, *(x for s in steps for x in (s.key, s.kind, s.change, s.without))]
            lines = [line for step in steps for line in step.lines]
        except (TypeError, LookupError):
            return None
        sound = {*map(type, texts)} == {str} and {*map(type, lines)} == {int}
        return cls(source, steps) if sound and len(steps) <= MAX_STEPS else None

    def as_data(self) -> list[Any]:
        return [self.source, [list(vars(step).values()) for step in self.steps]]


class Stuck(Exception):
    """The search's process hung or died. The argument is the key of the edit that it was on."""


class OutOfCpu(Exception):
    """The answer is so slow that the search, or the proof of what it found, was ended early."""


class Attempt(Protocol):
    def __call__(self, skip: Sequence[str], /) -> Repair | None: ...


def despite_hangs(attempt: Attempt, skip: list[str]) -> Repair | None:
    """Start again without the edit that hung, and add it to `skip`. Stuck if that goes on."""
    for _ in range(MAX_RESTARTS):
        try:
            return attempt(skip)
        except Stuck as stuck:
            if not stuck.args[0]:  # on the answer as it was handed in
                return None
            skip.append(stuck.args[0])
    return attempt(skip)
