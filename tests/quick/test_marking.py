"""The verdict, the diagnosis and the score, on evidence that is written out here."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from autograder.cases.case import SKIPPED, Case, Observation, Outcome, Symptom, Trial, stopped
from autograder.feedback.arithmetic import arithmetic_of, arithmetic_text
from autograder.marking import prices
from autograder.marking.analysis import analyse
from autograder.marking.diagnosis import Findings, diagnose
from autograder.marking.evidence import EditKind, Evidence, Repair, RepairEdit, Tier
from autograder.marking.repairs import TriedRepair, edit_to_leave_out, is_settled_by_name
from autograder.marking.results import Cause, ExerciseResult, RuleResult, status_of
from autograder.marking.scoring import MarkScheme, score
from autograder.marking.verdict import passed_rules

POINTS = {"small": 3, "large": 5, "arguments": 2}
SCHEME = MarkScheme(10, POINTS)
RULES = ["small"] * 3 + ["large"] * 3 + ["arguments"]
RIGHT = [10, 20, 30, 40, 50, 60, 70]
WRONG = [11, 21, 31, 41, 51, 61, 71]
CRASH = Observation(Outcome.RAISED, "NameError")


def seen(result):
    return result if isinstance(result, Observation) else Observation(Outcome.RETURNED, result)


def trials(results):
    return tuple(
        Trial(
            Case("f", [n], "arguments" if rule == "arguments" else "", rule), seen(right), seen(got)
        )
        for n, (rule, right, got) in enumerate(zip(RULES, RIGHT, results, strict=True))
    )


def analysis(results, **mistakes):
    symptoms = [
        Symptom(name, {n: seen(got) for n, got in enumerate(own) if got != RIGHT[n]})
        for name, own in mistakes.items()
    ]
    return analyse(Evidence(trials(results)), symptoms)


def repair(after, *undone, kind=EditKind.NAME):
    """With an edit on line 1, 2 and so on for each version that lacks one."""
    edits = [RepairEdit(f"edit {n}", kind, [n], "", "") for n in range(1, len(undone) + 1)]
    return TriedRepair(Repair("", edits), after, undone)


def result_of(answer, *repairs, by_cause=True, **findings):
    found = diagnose(POINTS, answer, Findings(True, repairs=repairs, **findings), by_cause)
    rules = [RuleResult(rule, rule not in found.failed) for rule in POINTS]
    causes = {key: getattr(found, key) for key in ("causes", "regained", "shares")}
    return ExerciseResult(status_of(rules), rules, **causes)


def points(answer, *repairs, scheme=SCHEME, **options):
    return score(scheme, result_of(answer, *repairs, **options)).points


def test_a_rule_passes_only_if_all_its_cases_do():
    assert passed_rules(trials(RIGHT), False, True) == {*POINTS}
    assert passed_rules(trials([*RIGHT[:5], 0, 70]), False, True) == {"small", "arguments"}


def test_an_excused_hang_does_not_excuse_the_cases_that_it_skipped():
    hung = trials([stopped("time"), SKIPPED, SKIPPED, *RIGHT[3:]])
    assert passed_rules(hung, True, True, excused={0}) == {"large", "arguments"}


def test_a_wrong_result_is_not_penalized_again_by_the_check_on_side_effects():
    assert passed_rules(trials(WRONG), by_cause=True, real_work=True) == {"arguments"}
    assert passed_rules(trials(WRONG), by_cause=False, real_work=True) == set()


def test_a_placeholder_earns_nothing_for_leaving_its_arguments_alone():
    assert passed_rules(trials([0] * 7), True, True) == set()
    assert passed_rules(trials([1, 0, 0, 0, 0, 0, 0]), True, True) == set()
    assert passed_rules(trials([CRASH] * 7), True, real_work=False) == set()
    assert passed_rules(trials([CRASH] * 7), True, real_work=True) == {"arguments"}


def test_a_known_mistake_is_paid_for_once_at_the_first_price_that_applies():
    answer = analysis(WRONG, off_by_one=WRONG)
    assert is_settled_by_name(answer) and points(answer) == 7
    assert points(answer, scheme=MarkScheme(10, POINTS, shares={"off_by_one": 0.15})) == 8.5
    own = MarkScheme(10, POINTS, costs={"off_by_one": 1}, shares={"off_by_one": 0.15})
    assert points(answer, scheme=own) == 9
    assert points(answer, by_cause=False) == 0


def test_no_cause_costs_more_than_the_rules_that_it_spoils():
    results = [*WRONG[:3], *RIGHT[3:]]
    scheme = MarkScheme(10, POINTS, shares={"big": 0.9})
    assert points(analysis(results, big=results), scheme=scheme) == 7


def test_a_constant_gets_nothing_back_even_if_it_is_a_known_mistake():
    assert points(analysis([0] * 7, zero=[0] * 7)) == 0


def test_a_repair_that_holds_gives_the_line_and_the_price_of_its_kind():
    answer = analysis([CRASH] * 7)
    tried = repair(analysis(RIGHT), answer)
    assert result_of(answer, tried).lines == [1] and edit_to_leave_out(answer, tried) is None
    assert points(answer, tried) == 8
    assert points(answer, repair(analysis(RIGHT), answer, kind=EditKind.LOGIC)) == 7.5
    assert points(answer, repair(analysis(RIGHT), answer, kind="made up")) == 7.5


def test_a_repair_that_breaks_a_case_or_fixes_too_little_counts_for_nothing():
    answer = analysis([*WRONG[:6], 70])
    for after in ([*RIGHT[:6], 0], [10, 20, *WRONG[2:6], 70]):
        tried = repair(analysis(after), answer)
        assert not result_of(answer, tried).causes and edit_to_leave_out(answer, tried) == "edit 1"


def test_an_edit_that_changes_nothing_is_left_out_of_the_next_search():
    answer = analysis(WRONG)
    tried = repair(analysis(RIGHT), analysis(RIGHT), answer)
    assert edit_to_leave_out(answer, tried) == "edit 1" and points(answer, tried) == 2


def test_a_crash_may_hide_a_known_mistake_and_then_both_are_paid_for():
    answer = analysis([CRASH] * 7, off_by_one=WRONG)
    result = result_of(answer, repair(analysis(WRONG, off_by_one=WRONG), answer))
    assert [(cause.name, cause.lines) for cause in result.causes] == [("off_by_one", []), ("", [1])]
    assert [line.split()[0] for line in arithmetic_text(arithmetic_of(SCHEME, result))[3:]] == [
        "+8", "-3", "-1.4", "5.6",
    ]  # fmt: skip


def test_a_voided_rule_goes_only_to_those_who_tried():
    scheme = MarkScheme(10, POINTS, void=["large"])
    assert points(analysis(WRONG), scheme=scheme) == 7
    assert score(scheme, ExerciseResult("not_started")).points == 0


def test_every_kind_of_edit_has_a_price():
    assert prices.EDIT_TIERS.keys() == {*EditKind}
    shares = [prices.TIER_PRICES[tier].share for tier in Tier if tier != Tier.WHOLE]
    assert shares == sorted(set(shares))


def borrowed(answer, tier):
    edit = RepairEdit("f", "", [2], "", "", "f", tier)
    return TriedRepair(Repair("", [edit]), analysis(RIGHT), (answer,))


def test_the_more_a_repair_supplies_the_less_comes_back():
    answer = analysis(WRONG)
    marks = [points(answer, borrowed=borrowed(answer, tier)) for tier in list(Tier)[1:]]
    assert marks == [8, 7.5, 6, 4.5, 2]


def test_behaving_as_a_mutant_sets_the_price_whatever_the_repair_took():
    answer = analysis(WRONG)
    alike = Symptom(Tier.DETAIL, dict(enumerate(map(seen, WRONG))))
    unlike = Symptom(Tier.DETAIL, dict(enumerate(map(seen, WRONG[:-1]))))
    rewritten = borrowed(answer, Tier.WHOLE)
    assert points(answer, borrowed=rewritten, mutants={"f": [unlike, alike]}) == 8
    assert points(answer, borrowed=rewritten, mutants={"f": [unlike]}) == 2


def test_a_placeholder_gains_nothing_by_an_edit_or_a_name():
    answer = analysis(WRONG, off_by_one=WRONG)
    assert points(answer, placeholders={"f"}) == 2
    assert points(answer, repair(analysis(RIGHT), answer), placeholders={"f"}) == 2


def test_a_repair_that_fails_a_fresh_case_is_none():
    answer = analysis(WRONG)
    tried = replace(repair(analysis(RIGHT), answer), fresh=trials([*RIGHT[:6], 0]))
    assert not result_of(answer, tried).causes and edit_to_leave_out(answer, tried) == "edit 1"


SOME_RULES = st.lists(st.sampled_from(sorted(POINTS)), unique=True)
CAUSES = st.builds(
    Cause,
    st.sampled_from(["", "a", "wrong_dtype"]),
    SOME_RULES,
    st.sampled_from(EditKind),
    st.lists(st.integers(1, 3), max_size=2),
)


@given(SOME_RULES, SOME_RULES, st.lists(CAUSES, max_size=3))
def test_credit_never_lowers_a_mark_and_never_gives_a_wrong_answer_full_marks(failed, back, causes):
    rules = [RuleResult(rule, rule not in failed) for rule in POINTS]
    regained = [rule for rule in failed if rule in back]
    found = score(SCHEME, ExerciseResult(status_of(rules), rules, causes=causes, regained=regained))
    assert found.points >= sum(POINTS[rule] for rule in POINTS if rule not in failed)
    assert (found.points == 10) == (not failed)
