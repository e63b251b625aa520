"""What shows only over several weeks: who is falling behind, and which errors last."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import mean
from typing import NamedTuple

from autograder.term.gradebook import TermGrade
from autograder.term.weeks import Result

RECENT_WEEKS = 2
LOW_SHARE = 0.5
# Of full marks: more than one hard week usually takes off.
LARGE_FALL = 0.25


class Behind(NamedTuple):
    recent: float
    grade: TermGrade
    why: str


class Lasting(NamedTuple):
    name: str
    # By week: how many students had it.
    counts: Counter[str]
    # Those who had it in more than one week.
    students: list[TermGrade]


def falling_behind(grades: Sequence[TermGrade]) -> list[Behind]:
    return sorted(_behind(grades), key=lambda behind: behind.recent)


def _behind(grades: Sequence[TermGrade]) -> Iterator[Behind]:
    for grade in grades:
        lines = [x for x in grade.sums.lines if x.points is not None and x.left_out != "excused"]
        while lines and not lines[0].result:  # before they joined
            del lines[0]
        shares = [(line.points or 0) / line.week.possible for line in lines]
        count = min(RECENT_WEEKS, max(len(shares) - 1, 1))
        if not shares:
            continue
        recent, earlier = mean(shares[-count:]), shares[:-count]
        weeks = " and ".join(line.week.name for line in lines[-count:])
        if all(line.is_absent for line in lines[-count:]):
            yield Behind(recent, grade, f"nothing handed in for {weeks}")
        elif recent < LOW_SHARE or (earlier and mean(earlier) - recent >= LARGE_FALL):
            before = f", after {mean(earlier):.0%} before" if earlier else ""
            yield Behind(recent, grade, f"{recent:.0%} in {weeks}{before}")


def lasting(
    grades: Sequence[TermGrade], errors: Callable[[Result], Sequence[str]]
) -> list[Lasting]:
    """The errors that appear in more than one week. Those that most students repeat come first."""
    found: dict[str, Lasting] = {}
    for grade in grades:
        own = [
            (week, name)
            for week, result in grade.student.results.items()
            for name in errors(result)
        ]
        for week, name in own:
            found.setdefault(name, Lasting(name, Counter(), [])).counts[week] += 1
        for name, weeks in Counter(name for _, name in own).items():
            if weeks > 1:
                found[name].students.append(grade)
    spread = (error for error in found.values() if len(error.counts) > 1)
    return sorted(
        spread, key=lambda error: (-len(error.students), -error.counts.total(), error.name)
    )
