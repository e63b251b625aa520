"""When a known mistake is named, and when it is not. Every case's right result is 0."""

from autograder.cases.case import Case, Observation, Outcome, Symptom, Trial
from autograder.marking.matching import match_mistakes


def seen(value):
    return Observation(Outcome.BROKE_RULE if isinstance(value, str) else Outcome.RETURNED, value)


def named(results, functions="f" * 9, **mistakes):
    trials = [
        Trial(Case(f, [i]), seen(0), seen(x))
        for i, (f, x) in enumerate(zip(functions, results, strict=False))
    ]
    symptoms = [
        Symptom(name, {i: seen(x) for i, x in enumerate(wrong) if x})
        for name, wrong in mistakes.items()
    ]
    return match_mistakes(trials, symptoms)


def test_the_same_wrong_results_on_the_same_cases_name_a_mistake():
    assert named([1, 0, 2], a=[1, 0, 2], b=[1, 0, 3]) == {"a": {0, 2}}


def test_failing_the_same_cases_in_another_way_names_nothing():
    assert named([1, 0, 2], a=[4, 0, 5]) == {}


def test_a_mistake_that_would_fail_a_passed_case_is_not_named():
    assert named([1, 2, 3, 0], a=[1, 2, 3, 4]) == {}


def test_two_mistakes_are_named_if_each_shows_alone_and_together_they_cover_all():
    assert named([1, 2, 7, 0], a=[1, 0, 3, 0], b=[0, 2, 4, 0]) == {"a": {0}, "b": {1}}


def test_two_mistakes_are_not_named_if_a_failure_is_left_over():
    assert named([1, 2, 7, 9], a=[1, 0, 3, 0], b=[0, 2, 4, 0]) == {}


def test_a_second_mistake_that_never_shows_alone_is_not_named():
    assert named([1, 7], a=[1, 3], b=[0, 4]) == {}


def test_of_several_fitting_pairs_only_the_shared_mistake_is_named():
    assert named([1, 2], a=[1, 0], b=[0, 2], c=[0, 2]) == {"a": {0}}


def test_three_different_results_name_a_mistake_among_other_failures():
    assert named([1, 2, 3, 9], a=[1, 2, 3, 0]) == {"a": {0, 1, 2}}
    assert named([1, 1, 1, 9], a=[1, 1, 1, 0]) == {}


def test_mistakes_that_cannot_be_told_apart_get_no_name():
    assert named([1, 2], a=[1, 2], b=[1, 2]) == {}


def test_each_function_is_diagnosed_alone():
    assert named([1, 9], "fg", a=[1, 0]) == {"a": {0}}


def test_a_broken_rule_names_its_mistake_and_hides_no_other():
    assert named([2, "packs"], a=[0, "packs"], b=[2, 1]) == {"a": {1}, "b": {0}}
