"""One student's term: which weeks count, and where their slip days go. Pure functions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograder.course.settings import LateRule, TermRule
from autograder.term.weeks import Late, Result, Week

_TINY = 1e-9


@dataclass(frozen=True)
class Line:
    """One week. `points` are with its slip days, and are None while it is not final."""

    week: Week
    result: Result | None
    weight: float
    points: float | None
    slip_days: int = 0
    # "excused", "dropped" or "practice", for a week that does not count.
    left_out: str = ""

    @property
    def weighted(self) -> float:
        return (self.points or 0) * self.weight / self.week.possible

    @property
    def is_absent(self) -> bool:
        return not self.result or self.result.status == "no_submission"


@dataclass(frozen=True)
class Total:
    """Everyone's `possible` is the same, so the weeks that count for a student are scaled to it."""

    lines: list[Line]
    possible: float

    @property
    def counted(self) -> list[Line]:
        return [line for line in self.lines if not line.left_out]

    @property
    def earned(self) -> float:
        return sum(line.weighted for line in self.counted)

    @property
    def out_of(self) -> float:
        return sum(line.weight for line in self.counted)

    @property
    def total(self) -> float | None:
        if not self.counted or any(line.points is None for line in self.counted):
            return None
        return round(self.earned * self.possible / self.out_of, 4)


def possible_points(weights: Collection[float], rule: TermRule) -> float:
    counting = sorted(weight for weight in weights if weight)
    return sum(counting[min(rule.drop_lowest, len(counting) - 1) :])


def add_up(
    weeks: Sequence[Week],
    results: Mapping[str, Result],
    weights: Mapping[str, float],
    excused: Collection[str],
    rule: TermRule,
) -> Total:
    """While a week is pending, none is dropped and no day is spent: it may change both."""
    lines = []
    for week in weeks:
        result, weight = results.get(week.name), weights[week.name]
        left_out = "excused" if week.name in excused else "" if weight else "practice"
        lines.append(Line(week, result, weight, result.total if result else 0, 0, left_out))
    plain = Total(lines, possible_points(weights.values(), rule))
    if plain.total is None or not (rule.drop_lowest or rule.slip_days):
        return plain
    drops = min(rule.drop_lowest, len(plain.counted) - 1)
    choices = [_choices(line, rule.slip_days, drops) for line in lines]
    # Dinkelbach's method: the best share is the one that no choice can gain on.
    best, share = plain, 0.0
    while True:
        trial = Total(_best_lines(choices, share, drops, rule.slip_days), plain.possible)
        if best is not plain and trial.earned / trial.out_of <= share + _TINY:
            return best
        best, share = trial, trial.earned / trial.out_of


def _choices(line: Line, slip_days: int, drops: int) -> list[Line]:
    """The week as it is, with each number of slip days that gains something, and dropped."""
    choices, week, result = [line], line.week, line.result
    if line.left_out:
        return choices
    for days, gain in _gains(result.late if result else [], week.rule, slip_days).items():
        choices.append(Line(week, result, line.weight, round((line.points or 0) + gain, 4), days))
    if drops:
        choices.append(Line(week, result, line.weight, line.points, left_out="dropped"))
    return choices


def _gains(late: Sequence[Late], rule: LateRule, most: int) -> dict[int, float]:
    """By the days spent: the most points that come back, over the week's assignments."""
    best = {0: 0.0}
    for assignment in dict.fromkeys(row.assignment for row in late):
        rows = [row for row in late if row.assignment == assignment]
        for spent, gain in list(best.items()):
            for days in range(1, min(max(row.days for row in rows), most - spent) + 1):
                more = sum(_given_back(row, days, rule) for row in rows)
                if more > _TINY:
                    best[spent + days] = max(best.get(spent + days, 0), gain + more)
    return {days: gain for days, gain in sorted(best.items()) if days}


def _given_back(row: Late, days: int, rule: LateRule) -> float:
    def cost(days_late: int) -> float:
        return row.earned * min(days_late * rule.percent_per_day, rule.max_percent) / 100

    if days >= row.days:
        return row.cost
    # Of a penalty by some other rule, such as nbgrader's, we know only that it ends on time.
    return row.cost - cost(row.days - days) if abs(cost(row.days) - row.cost) < 0.001 else 0


class _Partial(NamedTuple):
    value: float
    lines: tuple[Line, ...]


def _best_lines(
    choices: Sequence[Sequence[Line]], share: float, drops: int, days: int
) -> list[Line]:
    """One choice for each week, to gain most over `share`. A day that gains nothing is kept."""
    best = {(0, 0): _Partial(0, ())}  # by the weeks dropped and the days spent
    for options in choices:
        following: dict[tuple[int, int], _Partial] = {}
        for (dropped, spent), partial in best.items():
            for line in options:
                key = dropped + (line.left_out == "dropped"), spent + line.slip_days
                value = partial.value + (
                    0 if line.left_out else line.weighted - share * line.weight
                )
                is_better = key not in following or value > following[key].value + _TINY
                if key[0] <= drops and key[1] <= days and is_better:
                    following[key] = _Partial(value, (*partial.lines, line))
        best = following
    complete = [partial for (dropped, _), partial in sorted(best.items()) if dropped == drops]
    return list(max(complete, key=lambda partial: round(partial.value, 9)).lines)
