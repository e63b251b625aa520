"""How a mark adds up, as rows that the page, the plain text and `s2s explain` all show."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from autograder.marking.results import ExerciseResult
from autograder.marking.scoring import MarkScheme, Score, score


class Row(NamedTuple):
    kind: Literal["passed", "failed", "spoiled", "given", "charge", "mark"]
    label: str
    amount: str


def shown(points: float | None) -> str:
    """Points without needless decimals. No grade is an empty cell."""
    return "" if points is None else f"{round(points, 2) + 0:.2f}".rstrip("0").rstrip(".")


def arithmetic(
    rule_points: Mapping[str, float],
    passed: Collection[str],
    regained: Collection[str],
    score: Score,
    by_hand: float | None = None,
    is_held: bool = False,
) -> list[Row]:
    """`by_hand` takes the score's place. A person set it, or it `is_held` as it was published."""
    given_back = [rule for rule in regained if rule not in score.void] if score.regained else []
    rows = [
        Row("passed", rule, f"{shown(points)} / {shown(points)}")
        if rule in passed
        else Row("spoiled" if rule in given_back else "failed", rule, f"0 / {shown(points)}")
        for rule, points in rule_points.items()
    ]
    for rule in score.void:
        rows.append(
            Row("given", f"{rule} is voided for the class", f"+{shown(rule_points.get(rule, 0))}")
        )
    if score.regained:
        mark_is_full = score.points >= round(sum(rule_points.values()), 4)
        label = f"Given back: {', '.join(given_back)}" if given_back else "Given back"
        why = "you pay once for each cause" if score.charges else "the fault is in another function"
        why = "its cause costs nothing" if not score.charges and mark_is_full else why
        rows.append(Row("given", f"{label} ({why})", f"+{shown(score.regained)}"))
    rows += [Row("charge", charge.what, f"-{shown(charge.cost)}") for charge in score.charges]
    mark = score.points if by_hand is None else by_hand
    if change := round(mark - score.points, 2):
        why = "Kept from the published mark" if is_held else "Changed by hand"
        rows.append(Row("given", why, f"{change:+g}"))
    if len(rows) > len(rule_points):
        rows.append(Row("mark", "Mark", f"{shown(mark)} / {shown(sum(rule_points.values()))}"))
    return rows


def arithmetic_of(
    scheme: MarkScheme, result: ExerciseResult, by_hand: float | None = None, is_held: bool = False
) -> list[Row]:
    passed = [rule.name for rule in result.rules if rule.passed]
    return arithmetic(
        scheme.rule_points, passed, result.regained, score(scheme, result), by_hand, is_held
    )


def arithmetic_text(rows: list[Row]) -> list[str]:
    width = max((len(row.amount) for row in rows), default=0)
    return [f"  {row.amount:>{width}}  {row.label}" for row in rows]
