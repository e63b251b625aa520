"""From a result to its points. Each cause is paid for once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from autograder.marking import prices
from autograder.marking.evidence import EditKind
from autograder.marking.forms import SLIPS
from autograder.marking.results import Cause, ExerciseResult, Status


@dataclass(frozen=True)
class MarkScheme:
    """One exercise's points. Changing any of this runs no answer again."""

    possible: float
    rule_points: Mapping[str, float]
    # By known mistake: the instructor's cost in points, and the author's as a share.
    costs: Mapping[str, float] = field(default_factory=dict)
    shares: Mapping[str, float] = field(default_factory=dict)
    # The rules that are given to everyone who attempted the exercise.
    void: Collection[str] = ()

    def worth(self, rules: Collection[str]) -> float:
        return round(sum(self.rule_points.get(rule, 0.0) for rule in rules), 4)


@dataclass(frozen=True)
class Charge:
    what: str
    cost: float
    lines: list[int]


@dataclass(frozen=True)
class Score:
    """points = rules + regained - the charges. Both are empty unless that beats the rules alone."""

    points: float
    rules: float
    regained: float
    charges: list[Charge]
    void: list[str]  # failed, and counted in `rules` all the same


def score(scheme: MarkScheme, result: ExerciseResult) -> Score:
    attempted = result.status in (Status.PARTIAL, Status.FAILED, Status.BROKEN)
    passed = {rule.name for rule in result.rules if rule.passed}
    void = {*scheme.void} - passed if attempted else set()
    rules, regained = scheme.worth(passed | void), {*result.regained} - void
    charges: list[Charge] = []
    for cause in sorted(result.causes, key=lambda cause: -price(scheme, cause)):
        # No cause costs more than the rules that it spoils, and a line is paid for once.
        spoiled = scheme.worth(regained.intersection(cause.rules))
        if spoiled and not (cause.lines and any(cause.lines == paid.lines for paid in charges)):
            cost = round(min(price(scheme, cause), spoiled), 4)
            charges.append(Charge(describe(cause), cost, cause.lines))
    points = round(rules + scheme.worth(regained) - sum(charge.cost for charge in charges), 4)
    if not charges or points <= rules:
        return Score(rules, rules, 0, [], sorted(void))
    return Score(min(points, scheme.possible), rules, scheme.worth(regained), charges, sorted(void))


def price(scheme: MarkScheme, cause: Cause) -> float:
    if cause.name in scheme.costs:
        return scheme.costs[cause.name]
    if not cause.name:
        return _edit_price(cause).share * scheme.possible
    usual = prices.SLIP_OF_FORM if cause.name in SLIPS else prices.KNOWN_MISTAKE_WITHOUT_A_COST
    return scheme.shares.get(cause.name, usual) * scheme.possible


def describe(cause: Cause) -> str:
    return cause.name or _edit_price(cause).words


def _edit_price(cause: Cause) -> prices.EditPrice:
    """A worker reported the kind, so it may be none of ours."""
    known = (row for kind, row in prices.EDIT_PRICES.items() if kind == cause.kind)
    return next(known, prices.EDIT_PRICES[EditKind.LOGIC])
