"""Every price and threshold that a mark depends on, each with its reason."""

from typing import NamedTuple

from autograder.marking.evidence import EditKind, Tier


class TierPrice(NamedTuple):
    share: float
    words: str  # what the feedback calls it


class EditTier(NamedTuple):
    tier: Tier
    words: str


# Prices are shares of an exercise's points. `costs` in course.toml comes first, then the `cost`
# of a known mistake in mistakes.py, and then these.

# The content is right, and only its shape, type or order is not.
SLIP_OF_FORM = 0.2
# Most authors' own prices are near this.
KNOWN_MISTAKE_WITHOUT_A_COST = 0.3

# A function that has to be supplied whole has no price: it loses its own rules.
TIER_PRICES = {
    # The answer is all there, and only the placeholder above it was not deleted.
    Tier.LEFT_IN: TierPrice(0.1, "something left in"),
    # The student had the step, and got a detail of it wrong.
    Tier.DETAIL: TierPrice(0.2, "one detail is wrong"),
    # The step itself is wrong, missing or not wanted.
    Tier.STEP: TierPrice(0.25, "one step is wrong, missing or without effect"),
    Tier.STEPS: TierPrice(0.4, "a few steps are wrong or missing"),
    # The outline is the student's, and little else.
    Tier.MUCH: TierPrice(0.55, "much of the method is wrong or missing"),
}
# A teacher takes less for a second slip than for the first: three of them are not a missing answer.
FURTHER_CAUSE = 0.7

EDIT_TIERS = {
    EditKind.LEFTOVER: EditTier(Tier.LEFT_IN, "the stub's `raise`, left in"),
    EditKind.SHAPE: EditTier(Tier.DETAIL, "a slip in a shape"),
    EditKind.TYPE: EditTier(Tier.DETAIL, "a slip in a type"),
    EditKind.CALL: EditTier(Tier.DETAIL, "a slip in a call"),
    EditKind.COPY: EditTier(Tier.DETAIL, "a missing copy"),
    EditKind.GRADIENT: EditTier(Tier.DETAIL, "a slip in what carries a gradient"),
    EditKind.BOUNDARY: EditTier(Tier.DETAIL, "a slip at a boundary"),
    EditKind.NAME: EditTier(Tier.DETAIL, "a wrong variable"),
    EditKind.ORDER: EditTier(Tier.DETAIL, "a slip in the order"),
    EditKind.LOGIC: EditTier(Tier.STEP, "a slip in the logic"),
    EditKind.TERM: EditTier(Tier.STEP, "a missing step"),
    EditKind.DROP: EditTier(Tier.STEP, "a step too many"),
}

# The tier of a borrowed repair, by the operations that it supplies

# A step such as `/ sqrt(d)` or `if not seq: return 0` has two or three.
LARGEST_SIZE = {Tier.STEP: 3, Tier.STEPS: 7}
# A second place is a second thing that was wrong, however small.
OPERATIONS_PER_FURTHER_PLACE = 2
# With this share of the working function supplied, it is no longer the student's.
REWRITTEN_SHARE = 0.7
# A short solution supplies little, even to an answer that was all wrong. If this share of the
# student's own operations had to go, and they are more than a few steps, much was wrong.
DISCARDED_SHARE = 0.7
# More marked lines point at nothing.
MOST_LINES_MARKED = 4
# If undoing a known mistake changes more lines than this, a search may find a closer one.
MOST_LINES_UNDONE = 2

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
# A function that gives back an argument or a constant is a placeholder, unless it has more
# operations than this: a real attempt can do the same through one slip.
PLACEHOLDER_OPERATIONS = 2
