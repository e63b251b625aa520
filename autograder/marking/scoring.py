"""From a result to its points. Each cause is paid for once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from autograder.marking import prices
from autograder.marking.evidence import EditKind, Tier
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
    charges = _charges(scheme, result, regained)
    points = round(rules + scheme.worth(regained) - sum(charge.cost for charge in charges), 4)
    # A function that is supplied whole has paid already, with the rules that stay lost.
    is_whole = any(cause.tier == Tier.WHOLE for cause in result.causes)
    is_paid_for = charges or is_whole or any(not price(scheme, c) for c in result.causes)
    if not is_paid_for or points <= rules:
        return Score(rules, rules, 0, [], sorted(void))
    return Score(min(points, scheme.possible), rules, scheme.worth(regained), charges, sorted(void))


def _charges(scheme: MarkScheme, result: ExerciseResult, regained: set[str]) -> list[Charge]:
    """No cause costs more than the rules that it spoils, and no line or edit is paid for twice.

    Nor do a function's repairs cost more than leaving that function unwritten.
    """
    left = {
        function: sum(scheme.worth([rule]) * shares.get(rule, 0) for rule in sorted(regained))
        for function, shares in result.shares.items()
    }
    charges, paid, is_first = list[Charge](), set[str](), True
    for cause in sorted(result.causes, key=lambda cause: -price(scheme, cause)):
        marks = {str(part) for part in (cause.lines, cause.elsewhere, cause.change) if part}
        if marks & paid:
            continue
        is_whole, cost = cause.tier == Tier.WHOLE, price(scheme, cause)
        if not (cause.name or is_first or is_whole):
            cost *= prices.FURTHER_CAUSE
        cost = min(cost, scheme.worth(regained.intersection(cause.rules)))
        if (is_whole or not cause.name) and cause.function in left:
            cost = min(cost, left[cause.function])
            left[cause.function] -= cost
        if cost := round(cost, 2 if cost >= 0.01 else 4):
            charges.append(Charge(describe(cause), cost, cause.lines))
            paid |= marks
            is_first &= is_whole
    return charges


def price(scheme: MarkScheme, cause: Cause) -> float:
    if cause.tier == Tier.WHOLE:
        return scheme.possible
    if cause.name in scheme.costs:
        return scheme.costs[cause.name]
    if not cause.name:
        return (
            prices.TIER_PRICES[Tier(cause.tier or _edit_tier(cause).tier)].share * scheme.possible
        )
    usual = prices.SLIP_OF_FORM if cause.name in SLIPS else prices.KNOWN_MISTAKE_WITHOUT_A_COST
    return scheme.shares.get(cause.name, usual) * scheme.possible


def describe(cause: Cause) -> str:
    if cause.tier == Tier.WHOLE:
        return f"`{cause.function}` is unwritten, or far from a right one"
    words = cause.name or _edit_tier(cause).words
    if cause.tier and not (cause.name or cause.kind):
        words = f"in `{cause.function}`, {prices.TIER_PRICES[Tier(cause.tier)].words}"
    return f"{words} ({cause.elsewhere})" if cause.elsewhere else words


def _edit_tier(cause: Cause) -> prices.EditTier:
    """A worker reported the kind, so it may be none of ours."""
    known = (row for kind, row in prices.EDIT_TIERS.items() if kind == cause.kind)
    return next(known, prices.EDIT_TIERS[EditKind.LOGIC])
