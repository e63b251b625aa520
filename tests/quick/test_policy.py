"""Due dates, extensions, penalties, overrides and pending totals, with no answer being run."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.answers.finding import Found
from autograder.classroom.assessing import assess
from autograder.classroom.batch import Graded
from autograder.classroom.grade import Manual, Written
from autograder.classroom.identity import Directory
from autograder.classroom.overrides import Override, read_overrides
from autograder.classroom.policy import Policy
from autograder.classroom.submission import Submission, Upload
from autograder.course.layout import Course
from autograder.course.settings import Settings
from autograder.errors import KitError
from autograder.marking.results import ExerciseResult, RuleResult, Status

ROOT = Path(__file__).parents[2]
EXERCISES = Course.find(ROOT).settings.exercises
DUE = datetime(2027, 2, 15, 23, 59, tzinfo=UTC)
SECOND, MINUTE, DAY = timedelta(seconds=1), timedelta(minutes=1), timedelta(days=1)
ANN, BO = Submission("ann"), Submission("bo")


def make_course(**changes):
    """length_norm is in week1, and bleu in week2. The lab needs both."""
    weeks = {"length_norm": "week1", "bleu": "week2"}
    usual = {
        "version": 1,
        "title": "Test",
        "seed": 1,
        "timezone": "UTC",
        "due": {"week1": "2027-02-15 23:59", "week2": "2027-02-22 23:59"},
        "exercises": {n: EXERCISES[n].model_copy(update={"assignment": weeks[n]}) for n in weeks},
        "labs": {"think": {"needs": [*weeks]}},
    }
    return Course(ROOT, Settings.model_validate(usual | changes))


COURSE = make_course()


@dataclass
class FakePlatform:
    dates: dict = field(default_factory=dict)
    extra_time: dict = field(default_factory=dict)
    points_off: float | None = None

    def due_dates(self):
        return self.dates

    def extensions(self, student):
        return self.extra_time.get(student.id, {})

    def late_share(self, student, assignment, earned, overdue):
        if self.points_off is None:
            return None
        return self.points_off / earned if overdue > timedelta(0) else 0.0


def make_policy(extensions=None, platform=None, warnings=None, **changes):
    warnings = [] if warnings is None else warnings
    return Policy(make_course(**changes), [ANN, BO], warnings, extensions, platform)


def charge(policy, time, student=ANN, assignment="week1"):
    late = policy.lateness(student, assignment, Upload(time=time), earned=8)
    return late.days, late.share


def due_for(policy, student, assignment):
    return policy.lateness(student, assignment, Upload(), earned=8).due


@pytest.fixture
def extensions(tmp_path):
    def write(*rows):
        (path := tmp_path / "extensions.csv").write_text(
            "\n".join(["student,assignment,due", *rows])
        )
        return path

    return write


@pytest.fixture
def overrides(tmp_path):
    def read(*rows, earlier=None):
        path = tmp_path / "overrides.csv"
        path.write_text("\n".join(["student,exercise,points,add,reason", *rows]))
        return read_overrides(path, COURSE, Directory([ANN, BO]), earlier or {}, [])["ann"]

    return read


def grade_of(overrides=None, upload=None, status=Status.PARTIAL, written=()):
    """Ann's grade for length_norm, in which she lost a rule that is worth 2 of its 10 points."""
    exercise = COURSE.exercises["length_norm"]
    rules = [RuleResult(rule, passed=rule != "formula") for rule in exercise.rule_points]
    graded = Graded(
        submission=Submission("ann", uploads={"week1": upload or Upload(time=DUE)}),
        found={exercise.name: Found()},
        results={exercise.name: ExerciseResult(status, rules if status == Status.PARTIAL else [])},
        stale={},
        refusals=[],
        newly_graded=1,
    )
    return assess(graded, [exercise], make_policy(), overrides or {}, Manual(written=[*written]))


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (-DAY, (0, 0)),
        (59 * SECOND, (0, 0)),
        (MINUTE, (1, 0.1)),
        (DAY, (1, 0.1)),
        (DAY + MINUTE, (2, 0.2)),
        (30 * DAY, (30, 1)),
    ],
)
def test_each_day_that_has_begun_costs_a_tenth(after, expected):
    assert charge(make_policy(), DUE + after) == expected


def test_grace_forgives_but_does_not_move_the_due_date():
    policy = make_policy(late={"percent_per_day": 20, "max_percent": 50, "grace_minutes": 15})
    assert charge(policy, DUE + 15 * MINUTE) == (0, 0)
    assert charge(policy, DUE + 16 * MINUTE) == (1, 0.2)
    assert charge(policy, DUE + DAY + MINUTE) == (2, 0.4)
    assert charge(policy, DUE + 3 * DAY) == (3, 0.5)


def test_dates_are_in_the_courses_zone_and_a_day_alone_means_its_end():
    policy = make_policy(timezone="America/New_York", due={"week1": "2027-02-15"})
    assert due_for(policy, ANN, "week1") == datetime(2027, 2, 16, 4, 59, 59, tzinfo=UTC)
    assert charge(policy, datetime(2027, 2, 15, 23, 59)) == (0, 0)
    assert charge(policy, datetime(2027, 2, 16, 0, 0)) == (1, 0.1)
    assert charge(policy, DUE + 99 * DAY, assignment="week2") == (0, 0)


def test_a_due_date_needs_a_zone_and_a_known_assignment():
    with pytest.raises(KitError, match=r"due\.week1: .* has no time zone"):
        make_policy(timezone=None)
    with pytest.raises(KitError, match="no assignment is called 'week3'"):
        make_policy(due={"week3": "2027-03-01"})


@settings(max_examples=50)
@given(
    minutes=st.integers(-3000, 20_000),
    percent=st.integers(0, 100),
    most=st.integers(0, 100),
    grace=st.integers(0, 2000),
)
def test_the_penalty_follows_its_formula(minutes, percent, most, grace):
    rule = {"percent_per_day": percent, "max_percent": most, "grace_minutes": grace}
    days = (minutes + 1439) // 1440 if minutes > grace else 0
    expected = days, min(days * percent, most) / 100
    assert charge(make_policy(late=rule), DUE + minutes * MINUTE) == expected


def test_an_extension_is_for_one_student_and_one_assignment(extensions):
    policy = make_policy(extensions("ann,week1,2027-02-17 23:59"))
    assert charge(policy, DUE + 3 * DAY, ANN) == (1, 0.1)
    assert charge(policy, DUE + 3 * DAY, BO) == (3, 0.3)
    assert due_for(policy, ANN, "week2") == DUE + 7 * DAY


def test_an_extension_never_brings_a_date_forward(extensions):
    warnings = []
    path = extensions("ann,,2027-02-18 23:59", "*,week2,2027-02-20 23:59")
    policy = make_policy(path, warnings=warnings)
    assert due_for(policy, ANN, "week1") == DUE + 3 * DAY
    assert due_for(policy, ANN, "week2") == due_for(policy, BO, "week2") == DUE + 7 * DAY
    assert warnings == [f"{path}: week2 is due later already, so that date stands."]


def test_the_later_of_the_classs_extension_and_ones_own_counts(extensions):
    rows = "ann,week1,2027-02-16 23:59", "*,week1,2027-02-17 23:59", "bo,week1,2027-02-18 23:59"
    policy = make_policy(extensions(*rows))
    assert [due_for(policy, s, "week1") for s in (ANN, BO)] == [DUE + 2 * DAY, DUE + 3 * DAY]


def test_two_extensions_that_disagree_are_refused(extensions):
    with pytest.raises(KitError, match="an earlier row gives ann another date"):
        make_policy(extensions("ann,week1,2027-02-17", "ann,,2027-02-18"))


def test_a_lab_is_due_with_the_last_week_that_it_needs(extensions):
    policy = make_policy(extensions("ann,week2,2027-02-24 23:59"))
    assert due_for(policy, BO, "lab_think") == DUE + 7 * DAY
    assert due_for(policy, ANN, "lab_think") == DUE + 9 * DAY
    dated = make_policy(due={"week2": "2027-02-22 23:59", "lab_think": "2027-02-16 23:59"})
    assert due_for(dated, BO, "lab_think") == DUE + DAY


def test_a_platforms_date_costs_nothing_until_someone_sets_a_penalty():
    platform, late = FakePlatform({"week1": DUE}), DUE + 2 * DAY
    assert charge(make_policy(platform=platform, due={}), late) == (2, 0)
    assert charge(make_policy(platform=platform), late) == (2, 0.2)
    rule = {"percent_per_day": 5}
    assert charge(make_policy(platform=platform, due={}, late=rule), late) == (2, 0.1)


def test_a_platforms_penalty_counts_to_the_second_unless_the_course_has_its_own():
    platform = FakePlatform({"week1": DUE}, points_off=2)
    assert charge(make_policy(platform=platform), DUE) == (0, 0)
    assert charge(make_policy(platform=platform), DUE + SECOND) == (1, 0.25)
    own = make_policy(platform=platform, late={"percent_per_day": 5})
    assert charge(own, DUE + MINUTE) == (1, 0.05)


def test_a_platforms_extension_is_added_to_the_usual_date():
    policy = make_policy(platform=FakePlatform(extra_time={"ann": {"week1": 2 * DAY}}))
    assert [due_for(policy, s, "week1") for s in (ANN, BO)] == [DUE + 2 * DAY, DUE]


def test_dates_that_disagree_with_the_platforms_are_refused(extensions):
    make_policy(platform=FakePlatform({"week1": DUE + 59 * SECOND}))
    with pytest.raises(KitError, match=r"week1 is due 2027-02-15 23:59 UTC .* 2027-02-16 00:00"):
        make_policy(platform=FakePlatform({"week1": DUE + MINUTE}))
    platform = FakePlatform(extra_time={"ann": {"week1": DAY}})
    make_policy(extensions("ann,week1,2027-02-16 23:59"), platform)
    with pytest.raises(KitError, match="For ann, week1 is due 2027-02-17 23:59 UTC"):
        make_policy(extensions("ann,week1,2027-02-17 23:59"), platform)


@pytest.mark.parametrize(
    ("rows", "penalty", "total"),
    [
        (["length_norm,5,"], 1, 4),
        (["length_norm,,1"], 1.8, 7.2),
        (["length_norm,+1,"], 1.8, 7.2),
        (["length_norm,,5"], 2, 8),
        (["length_norm,,-9"], 0, 0),
        (["penalty,0,"], 0, 8),
        (["penalty,,-0.6"], 1, 7),
        (["total,3,"], 1.6, 3),
        (["total,,1"], 1.6, 7.4),
        (["total,,1", "penalty,0.5,", "length_norm,,1"], 0.5, 9.5),
    ],
)
def test_overrides_of_8_points_that_are_two_days_late(overrides, rows, penalty, total):
    grade = grade_of(overrides(*(f"ann,{row},why" for row in rows)), Upload(time=DUE + 2 * DAY))
    assert (grade.raw, grade.penalty, grade.total, grade.status) == (8, penalty, total, "graded")
    assert grade.raw + grade.override - grade.penalty == pytest.approx(total)


@settings(max_examples=30)
@given(st.integers(-15, 15))
def test_added_points_keep_an_exercise_between_nothing_and_full_marks(added):
    grade = grade_of({"length_norm": Override(abs(added), "why", by=added)})
    assert grade.total == sorted([0, 8 + added, 10])[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["ann,bleu,5,1,why"], "fill in either `points`"),
        (["ann,bleu,5,,"], "needs a reason"),
        (["ann,bleu,11,,why"], "bleu is worth 10, not 11"),
        (["ann,blue,5,,why"], "no exercise is called 'blue'"),
        (["ann,bleu,5,,why", "ann,bleu,6,,why"], "an earlier row overrides bleu for ann too"),
    ],
)
def test_an_unclear_override_is_refused(overrides, rows, message):
    with pytest.raises(KitError, match=message):
        overrides(*rows)


def test_a_plus_that_a_spreadsheet_dropped_is_noticed(overrides):
    earlier = {"ann": {"overrides": {"bleu": {"by": 2, "reason": "why"}}}}
    with pytest.raises(KitError, match=r"this was \+2 in the last run"):
        overrides("ann,bleu,2,,why", earlier=earlier)
    assert overrides("ann,bleu,,2,why", earlier=earlier) == {"bleu": Override(2, "why", by=2)}


def outcome(grade):
    return grade.total, grade.status


def test_a_total_is_pending_until_each_written_answer_is_marked(overrides):
    unmarked, marked = ([Written("week1", "why", possible=2, points=p)] for p in (None, 1.5))
    assert outcome(grade_of(written=unmarked)) == (None, "pending")
    assert outcome(grade_of(written=marked)) == (9.5, "graded")
    assert outcome(grade_of(overrides("ann,total,,1,why"), written=unmarked)) == (None, "pending")
    assert outcome(grade_of(overrides("ann,total,7,,why"), written=unmarked)) == (7, "graded")


def test_late_work_with_no_time_is_pending_until_its_penalty_is_set(overrides):
    upload = Upload(marked_late=True)
    assert outcome(grade_of(upload=upload)) == (None, "pending")
    assert outcome(grade_of(overrides("ann,penalty,2,,why"), upload)) == (6, "graded")
    assert outcome(grade_of(upload=Upload(marked_late=False))) == (8, "graded")


def test_a_grader_error_is_never_a_zero(overrides):
    failed, absent = Status.GRADER_ERROR, (None, "grader_error")
    assert outcome(grade_of(status=failed)) == absent
    assert outcome(grade_of(overrides("ann,length_norm,,1,why"), status=failed)) == absent
    assert outcome(grade_of(overrides("ann,length_norm,6,,why"), status=failed)) == (6, "graded")
