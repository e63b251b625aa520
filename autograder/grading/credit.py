"""From a result to its mark: each cause is paid for once."""

from dataclasses import dataclass

from autograder.core.results import Cause, ExerciseResult, Status
from autograder.course.exercise import Exercise
from autograder.feedback.forms import SLIPS
from autograder.feedback.search.edits import Kind

# Shares of the exercise's points.
SLIP_OF_FORM = 0.2
UNPRICED_MISTAKE = 0.3
_EDITS = {
    Kind.LEFTOVER: (0.1, "the stub's `raise`, left in"),
    Kind.SHAPE: (0.25, "a slip in a shape"),
    Kind.TYPE: (0.25, "a slip in a type"),
    Kind.CALL: (0.25, "a slip in a call"),
    Kind.COPY: (0.25, "a missing copy"),
    Kind.GRADIENT: (0.25, "a slip in what carries a gradient"),
    Kind.BOUNDARY: (0.25, "a slip at a boundary"),
    Kind.NAME: (0.25, "a wrong variable"),
    Kind.ORDER: (0.25, "a slip in the order"),
    Kind.LOGIC: (0.3, "a slip in the logic"),
    Kind.TERM: (0.3, "a missing step"),
    Kind.DROP: (0.3, "a step too many"),
}


@dataclass(frozen=True)
class Charge:
    what: str
    cost: float
    lines: list[int]


@dataclass(frozen=True)
class Mark:
    """points = rules + regained - the charges. Both are empty unless that beats the rules alone."""

    points: float
    rules: float
    regained: float
    charges: list[Charge]
    void: list[str]  # failed, and counted in `rules` all the same


def describe(cause: Cause) -> str:
    return cause.name or _edit(cause)[1]


def mark(exercise: Exercise, result: ExerciseResult) -> Mark:
    def worth(criteria: set[str]) -> float:
        return round(sum(exercise.rule_points.get(name, 0.0) for name in criteria), 4)

    # A voided rule is given to everyone who attempted the exercise.
    attempted = result.status in (Status.PARTIAL, Status.FAILED, Status.BROKEN)
    passed = {criterion.name for criterion in result.criteria if criterion.passed}
    void = {*exercise.void} - passed if attempted else set()
    rules, regained = worth(passed | void), {*result.regained} - void
    charges: list[Charge] = []
    for cause in sorted(result.causes, key=lambda cause: -_cost(exercise, cause)):
        # No cause costs more than the rules that it spoils, and a line is paid for once.
        spoiled = worth(regained.intersection(cause.criteria))
        if spoiled and not (cause.lines and any(cause.lines == paid.lines for paid in charges)):
            cost = round(min(_cost(exercise, cause), spoiled), 4)
            charges.append(Charge(describe(cause), cost, cause.lines))
    points = round(rules + worth(regained) - sum(charge.cost for charge in charges), 4)
    if not charges or points <= rules:
        return Mark(rules, rules, 0, [], sorted(void))
    return Mark(min(points, exercise.possible), rules, worth(regained), charges, sorted(void))


def _cost(exercise: Exercise, cause: Cause) -> float:
    if cause.name in exercise.costs:
        return exercise.costs[cause.name]
    usual = SLIP_OF_FORM if cause.name in SLIPS else UNPRICED_MISTAKE
    share = exercise.checks.costs.get(cause.name, usual) if cause.name else _edit(cause)[0]
    return share * exercise.possible


def _edit(cause: Cause) -> tuple[float, str]:
    return next((_EDITS[kind] for kind in Kind if kind == cause.kind), _EDITS[Kind.LOGIC])
