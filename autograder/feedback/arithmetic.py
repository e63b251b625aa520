"""How a mark adds up, as rows that the page, the plain text and `s2s explain` all show."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from autograder.marking.results import ExerciseResult
from autograder.marking.scoring import MarkScheme, Score, score


class Row(NamedTuple):
    kind: Literal["passed", "failed", "given", "charge", "mark"]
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
) -> list[Row]:
    rows = [
        Row("passed", rule, f"{shown(points)} / {shown(points)}")
        if rule in passed
        else Row("failed", rule, f"0 / {shown(points)}")
        for rule, points in rule_points.items()
    ]
    for rule in score.void:
        rows.append(
            Row("given", f"{rule} is voided for the class", f"+{shown(rule_points.get(rule, 0))}")
        )
    if score.charges:
        names = ", ".join(rule for rule in regained if rule not in score.void)
        label = f"Given back: {names}" if names else "Given back"
        why = "These fail only through what is below, and each cause is paid for once"
        rows.append(Row("given", f"{label}. {why}", f"+{shown(score.regained)}"))
        rows += [Row("charge", charge.what, f"-{shown(charge.cost)}") for charge in score.charges]
    if score.charges or score.void:
        rows.append(
            Row("mark", "Mark", f"{shown(score.points)} / {shown(sum(rule_points.values()))}")
        )
    return rows


def arithmetic_of(scheme: MarkScheme, result: ExerciseResult) -> list[Row]:
    passed = [rule.name for rule in result.rules if rule.passed]
    return arithmetic(scheme.rule_points, passed, result.regained, score(scheme, result))


def arithmetic_text(rows: list[Row]) -> list[str]:
    width = max((len(row.amount) for row in rows), default=0)
    return [f"  {row.amount:>{width}}  {row.label}" for row in rows]
