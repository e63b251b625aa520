"""What running an answer shows. The runner makes these, and nothing changes them afterwards."""

from dataclasses import dataclass
from enum import StrEnum

from autograder.cases.case import Observation, Trial

MAX_REPAIR_EDITS = 8


@dataclass(frozen=True)
class Evidence:
    trials: tuple[Trial, ...]
    # Set if the whole file would not load, so that only its definitions were run.
    load_failure: Observation | None = None
    # From the self-check: what worked there, and would not in grading.
    warnings: tuple[str, ...] = ()


class EditKind(StrEnum):
    """What an edit changes. Each kind has a row in `prices.EDIT_TIERS`."""

    SHAPE = "shape"
    TYPE = "type"
    CALL = "call"
    COPY = "copy"
    GRADIENT = "gradient"
    BOUNDARY = "boundary"
    LOGIC = "logic"
    NAME = "name"
    ORDER = "order"
    TERM = "term"
    DROP = "drop"
    LEFTOVER = "leftover"


class Tier(StrEnum):
    """How much was wrong, least first. Each but the last has a row in `prices.TIER_PRICES`."""

    LEFT_IN = "left_in"
    DETAIL = "detail"
    STEP = "step"
    STEPS = "steps"
    MUCH = "much"
    WHOLE = "whole"


@dataclass(frozen=True)
class RepairEdit:
    """`change` shows it as a diff. `undone` is the repaired answer without this one edit.

    A small edit has a `kind`. One that borrows from a right answer has a `tier`, and no `change`.
    """

    key: str
    kind: str
    lines: list[int]
    change: str
    undone: str
    function: str = ""
    tier: str = ""


@dataclass(frozen=True)
class Repair:
    """The answer after some edits that made it do better on the public cases."""

    source: str
    edits: list[RepairEdit]
