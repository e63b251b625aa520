"""Every price and threshold that a mark depends on, each with its reason."""

from typing import NamedTuple

from autograder.marking.evidence import EditKind


class EditPrice(NamedTuple):
    share: float
    words: str  # what the feedback calls it


# Prices are shares of an exercise's points. `costs` in course.toml comes first, then the `cost`
# of a known mistake in mistakes.py, and then these.

# The content is right, and only its shape, type or order is not.
SLIP_OF_FORM = 0.2
# Most authors' own prices are near this.
KNOWN_MISTAKE_WITHOUT_A_COST = 0.3
# The answer is all there, and only the placeholder above it was not deleted.
_LEFT_IN = 0.1
# The student had the step, and got a detail of it wrong.
_DETAIL = 0.25
# The step itself is wrong, missing or not wanted.
_STEP = 0.3

EDIT_PRICES = {
    EditKind.LEFTOVER: EditPrice(_LEFT_IN, "the stub's `raise`, left in"),
    EditKind.SHAPE: EditPrice(_DETAIL, "a slip in a shape"),
    EditKind.TYPE: EditPrice(_DETAIL, "a slip in a type"),
    EditKind.CALL: EditPrice(_DETAIL, "a slip in a call"),
    EditKind.COPY: EditPrice(_DETAIL, "a missing copy"),
    EditKind.GRADIENT: EditPrice(_DETAIL, "a slip in what carries a gradient"),
    EditKind.BOUNDARY: EditPrice(_DETAIL, "a slip at a boundary"),
    EditKind.NAME: EditPrice(_DETAIL, "a wrong variable"),
    EditKind.ORDER: EditPrice(_DETAIL, "a slip in the order"),
    EditKind.LOGIC: EditPrice(_STEP, "a slip in the logic"),
    EditKind.TERM: EditPrice(_STEP, "a missing step"),
    EditKind.DROP: EditPrice(_STEP, "a step too many"),
}

# Naming a known mistake

# One or two wrong results can match by chance. This many different ones do not.
MATCHES_BEYOND_CHANCE = 3
# Any number of bugs crash on more than this share of a function's cases, so that names none.
WIDESPREAD_CRASH_SHARE = 0.6
# A slip of form that has to be guessed, such as a swapped pair, can fit one case by chance, as
# when a list of two is merely in the wrong order. It must fit this many, and this share of them.
GUESSED_SLIP_CASES = 2
GUESSED_SLIP_SHARE = 0.5

# Believing a repair

# An edit that leaves failures in its function must fix this share of them, and this many, or it
# may only have moved the bug.
PARTIAL_REPAIR_SHARE = 0.5
PARTIAL_REPAIR_CASES = 3
# How many repairs are tried on the graded cases. Each costs a search, and later ones seldom hold.
REPAIR_ATTEMPTS = 3

# Telling an attempt from a placeholder

# Syntax nodes beyond the stub's: about four lines. With less, a crash earns no rule at all.
REAL_WORK_NODES = 40
# An answer that has memorised some cases has one result for all the others. That shows if it has
# this many wrong results, and more than this share of them are the same.
MEMORISED_CASES = 4
MEMORISED_SHARE = 0.5
# Real work that earns this or less, with no cause found, may be marked unfairly, and is flagged.
FLAGGED_AT_OR_BELOW = 0.4
