"""The term's arithmetic, against trying every way to drop weeks and spend days."""

import itertools
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from autograder.course.settings import LateRule, TermRule
from autograder.term.people import students_of
from autograder.term.totals import add_up
from autograder.term.weeks import Late, Result, Week

RULE = LateRule(percent_per_day=20, max_percent=50)
# For each week: the points earned of 10, the days late, and its weight.
TERMS = st.lists(
    st.tuples(st.integers(0, 10), st.integers(0, 4), st.integers(1, 30)), min_size=1, max_size=4
)
RULES = st.builds(TermRule, drop_lowest=st.integers(0, 2), slip_days=st.integers(0, 4))


def kept(earned, days):
    return earned * (1 - min(0.2 * days, 0.5))


def week(name, *results):
    return Week(name, Path(name), [name], [name], 10, RULE, "", list(results))


def result(earned=5, days=0, who="a", name="", ids=None):
    cost = earned - kept(earned, days)
    late = [Late("w", days, earned, cost)] if cost else []
    return Result(who, name, ids or [("", who)], earned - cost, "graded", cost, late)


def sums(term, rule, excused=()):
    results = {str(n): result(earned, days) for n, (earned, days, _) in enumerate(term)}
    weights = {str(n): weight for n, (*_, weight) in enumerate(term)}
    return add_up([week(name) for name in results], results, weights, excused, rule)


@given(TERMS, RULES)
def test_no_other_choice_of_drops_and_days_is_better(term, rule):
    counting = max(len(term) - rule.drop_lowest, 1)
    best = max(
        sum(
            kept(e, max(d - spent, 0)) * w / 10
            for (e, d, w), spent in zip(weeks, days, strict=True)
        )
        / sum(w for *_, w in weeks)
        for weeks in itertools.combinations(term, counting)
        for days in itertools.product(range(rule.slip_days + 1), repeat=counting)
        if sum(days) <= rule.slip_days
    )
    found = sums(term, rule)
    assert found.total == approx(best * found.possible, abs=0.001)
    assert sum(line.slip_days for line in found.lines) <= rule.slip_days


@given(TERMS, RULES, st.integers(0, 3), st.booleans())
def test_more_points_in_a_week_never_lower_the_total(term, rule, which, is_excused):
    earned, days, weight = term[which := which % len(term)]
    better = [*term[:which], (min(earned + 2, 10), days, weight), *term[which + 1 :]]
    excused = ["0"] if is_excused and term[1:] else []
    assert sums(better, rule, excused).total >= sums(term, rule, excused).total - 0.001


def test_a_day_that_gains_nothing_is_not_spent():
    assert [x.slip_days for x in sums([(10, 4, 10), (0, 1, 10)], TermRule(slip_days=1)).lines] == [
        0,
        0,
    ]


def test_a_pending_week_is_never_dropped_as_a_zero():
    results = {"1": result(), "2": replace(result(), total=None)}
    weeks, weights = [week("1"), week("2")], {"1": 10, "2": 10}
    assert add_up(weeks, results, weights, [], TermRule(drop_lowest=1)).total is None
    assert add_up(weeks, results, weights, ["2"], TermRule()).total == 10


def test_people_are_followed_by_lasting_ids_or_else_named():
    def moodle(number, name):
        return result(who=number, name=name, ids=[("participant", number)])

    first = week("1", moodle("7", "Ann Ash"), moodle("8", "Bo Li"), result(who="old", name="Cy Do"))
    second = week(
        "2", moodle("8", "Ann Ash"), moodle("7", "Di Ek"), result(who="new", name="Cy Do")
    )
    found = {s.name: s for s in students_of([first, second], [])}
    assert {name: [r.id for r in s.results.values()] for name, s in found.items()} == {
        "Ann Ash": ["7", "8"],
        "Bo Li": ["8"],
        "Di Ek": ["7"],
        "Cy Do": ["old", "new"],
    }
    assert len({s.id for s in found.values()}) == 4 and "by name alone" in found["Cy Do"].flags[0]
