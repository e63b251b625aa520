"""Every threshold and multiplier that steers the search, each with its reason.

They are heuristics, and changing one can change marks. An edit's own weight is beside that edit,
in its catalogue, and its price is in `marking.prices`.
"""

from typing import NamedTuple

from autograder.marking.evidence import EditKind

# The budget, in runs of one candidate on one case. Most candidates need just one.

# For the whole answer: it bounds the time that one wrong answer can take.
BUDGET = 2600
# For a function whose failures known mistakes explain: only the line is at stake.
BUDGET_IF_EXPLAINED = 500
# Each function gets this much, even if earlier ones have spent everything.
MIN_BUDGET_PER_FUNCTION = 250
# Of what is left, if a later function has unexplained failures and will need the rest.
BUDGET_SHARE_IF_MORE_TO_REPAIR = 0.75
# After a chain of edits passes, the search goes on this long, in case fewer edits will do.
BUDGET_FOR_A_SHORTER_REPAIR = 250
# Long runs and ranking take time too, so they are charged as runs.
LINES_CHARGED_AS_ONE_RUN = 300
RUNS_CHARGED_FOR_RANKING = 40

# Sizes

# With more, the function is being rewritten and not repaired.
MAX_EDITS_PER_FUNCTION = 3
# A larger answer has too many edits to rank, and is not searched.
MAX_SYNTAX_NODES = 6000
# A run of more lines than this counts as a loop that never ends.
MAX_LINES_PER_RUN = 60_000
# Many edits make such a loop, so screening allows only this many lines, plus this multiple of
# what the case took without the edit.
SCREENING_LINES = 1500
SCREENING_SLOWDOWN = 5
# Recording values is slow, and the first few rounds of a loop show their types.
RECORDING_LINES = 3000
VALUES_RECORDED_PER_NODE = 3
# Nothing that a small public case needs is this long. To look costs time, so it is done seldom.
MAX_VALUE_LENGTH = 300_000
LINES_BETWEEN_LENGTH_CHECKS = 13

# Screening: is a result closer? The levels in `closeness` are 1 apart.

# A smaller gain may be a number or two that agree by chance.
MIN_CLOSENESS_GAIN = 0.15
# For a wrong result whose numbers all agree. It is under 1, to stay below the next level.
AGREEMENT_BONUS = 0.9
# Right but for a slip of form: better than a known mistake, and not yet right.
ONLY_FORM_WRONG_BONUS = 0.5
# Of two wrong results, the one in the right form is closer.
WRONG_FORM_PENALTY = 0.3

# Grading: is a partial repair worth keeping?

# These cannot well put a mistake into an answer that did not have it.
LOW_RISK_EDITS = {
    EditKind.SHAPE,
    EditKind.TYPE,
    EditKind.CALL,
    EditKind.COPY,
    EditKind.BOUNDARY,
    EditKind.LEFTOVER,
}
# Any other edit may have made the known mistake that is left, so it must fix more than this share
# of the failing cases.
RISKY_EDIT_SHARE_FIXED = 0.3
# An edit that leaves unexplained failures must fix this share, or it may only have moved the bug.
PARTIAL_REPAIR_SHARE_FIXED = 0.5
# Taking out the stub's `raise` is right even if no case passes yet, so it counts as this share.
LEFTOVER_SHARE_FIXED = 0.1

# Chaining: a candidate's priority, which multiplies the weights of the edits that may follow it

# A square root: an unlikely edit is less unlikely once it has been seen to help.
EDIT_WEIGHT_EXPONENT = 0.5
# If known mistakes explain what is left, the repair is nearly done, unless the edit made them.
LOW_RISK_AND_EXPLAINED = 1.5
RISKY_AND_EXPLAINED = 0.5
# Otherwise other single edits should come first, unless this one fixed many cases.
LOW_RISK_AND_UNEXPLAINED = 0.6
RISKY_AND_UNEXPLAINED = 0.15
PRIORITY_PER_SHARE_FIXED = 1.5

# Ranking: an edit's weight = its own weight * the odds of its kind * its line's suspiciousness


class Odds(NamedTuple):
    """How likely a kind of edit is to be the fix, for each `ranking.Failure`."""

    crash: float
    structure: float
    value: float
    side_effect: float
    gradient: float


ODDS_BY_KIND = {
    EditKind.SHAPE: Odds(crash=1, structure=1, value=0.2, side_effect=0.01, gradient=0.01),
    EditKind.TYPE: Odds(crash=0.8, structure=0.8, value=0.12, side_effect=0.02, gradient=0.1),
    EditKind.CALL: Odds(crash=1, structure=1, value=0.9, side_effect=0.2, gradient=0.2),
    EditKind.COPY: Odds(crash=0.1, structure=0.05, value=0.15, side_effect=1, gradient=0.5),
    EditKind.GRADIENT: Odds(crash=0.2, structure=0.02, value=0.01, side_effect=0.02, gradient=1),
    EditKind.BOUNDARY: Odds(crash=0.4, structure=0.8, value=1, side_effect=0.2, gradient=0.02),
    EditKind.LOGIC: Odds(crash=0.3, structure=0.5, value=1, side_effect=0.3, gradient=0.05),
    EditKind.NAME: Odds(crash=0.35, structure=0.4, value=0.6, side_effect=0.1, gradient=0.1),
    EditKind.ORDER: Odds(crash=0.5, structure=0.6, value=0.8, side_effect=0.2, gradient=0.1),
    EditKind.TERM: Odds(crash=0.08, structure=0.15, value=0.3, side_effect=0.05, gradient=0.05),
    EditKind.DROP: Odds(crash=0.2, structure=0.5, value=0.6, side_effect=0.3, gradient=0.3),
    # Far above the rest: nothing below the stub's `raise` runs until it is gone.
    EditKind.LEFTOVER: Odds(crash=9, structure=9, value=9, side_effect=9, gradient=9),
}

# A wrapper is likeliest where a value is made, and least so in the middle of a chain of methods.
WRAPPER_ON_A_WHOLE_VALUE = 1
WRAPPER_IN_AN_EXPRESSION = 0.8
WRAPPER_IN_A_METHOD_CHAIN = 0.5
# A loss or a score is often returned with the wrong sign.
WRAPPER_NEGATING_THE_RESULT = 4

# The same edit at several like places is tried after the best of them alone.
REPEATED_EDIT_DISCOUNT = 0.7
# More places are a habit, and no slip. Unlikely edits are not worth a second try.
MAX_REPEATED_PLACES = 6
MIN_WEIGHT_TO_REPEAT = 0.02

# Ranking: a line's suspiciousness, from 0 to 1

# Squaring Ochiai's measure widens the lead of lines that only failing cases run.
OCHIAI_EXPONENT = 2
# In place of that measure, for a line that no failing case ran.
NOT_IN_A_FAILING_RUN = 0.1
# A line that many passing cases run can still be the faulty one.
MIN_SUSPICIOUSNESS = 0.15
# Constants outside functions run before tracing starts, so nothing is known about them.
MODULE_CONSTANT = 0.3
# Of its block's, for an edit that moves or adds a line that did not run.
LINE_NOT_RUN_DISCOUNT = 0.5
# After a crash, the fault is likeliest where it raised, then in the calls that led there, then in
# the assignments one and two steps before. Other lines keep only a share of their score.
CRASHING_LINE = 1.0
LINE_IN_TRACEBACK = 0.8
LINES_FEEDING_THE_CRASH = (0.7, 0.45)
AWAY_FROM_THE_CRASH_DISCOUNT = 0.25

# Borrowing from a right answer. A proposal's cost is in operations, and only sets its turn.

# Runs for one function. The first proposals get half, and each later link of a chain half again.
BORROWING_BUDGET = 1600
# For a function whose failures known mistakes explain: only the line is at stake.
BORROWING_BUDGET_IF_EXPLAINED = 200
MAX_BORROWED_IN_A_CHAIN = 3
# A one-line right answer passes wherever it is put, and teaches nothing about the student's code.
MAX_REWRITES_PASSED_OVER = 3
# Changing a statement is likelier than lacking one, and one place is likelier than two.
COST_OF_A_NEW_STATEMENT = 0.5
COST_OF_A_FURTHER_PLACE = 1
# A value of the wrong shape mostly crashes soon, so one that did not is seldom the fault.
COST_OF_ANOTHER_SHAPE = 1.5
# Sets of differences grow fast, so only the cheapest are tried, from the nearest right answers.
MAX_DIFFERENCES_TAKEN = 3
MAX_DIFFERENCES_COMBINED = 12
SETS_PER_RIGHT_ANSWER = 40
RIGHT_ANSWERS_ALIGNED = 4
# Values that are equal on two cases are seldom so by chance. Tracing is slow.
CASES_TRACED = 2
RIGHT_ANSWERS_TRACED = 3
NUMBERS_SUMMARISED = 64
PROPOSALS_PER_HEARTBEAT = 50
# A larger expression is most of a solution.
MAX_NODES_BORROWED = 150
# Failing cases that are added to the public ones, for each function and attempt.
COUNTEREXAMPLES = 2
