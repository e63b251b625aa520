"""What a student reads: the words for a difference, pictures, the page and the plain text."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from html import unescape

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from autograder.cases.case import Observation, Outcome, Trial
from autograder.cases.compare import first_difference
from autograder.cases.values import encode
from autograder.classroom.grade import ExerciseGrade, Manual, StudentGrade
from autograder.classroom.overrides import Override
from autograder.classroom.policy import Lateness
from autograder.classroom.submission import Submission
from autograder.errors import KitError
from autograder.feedback.arithmetic import arithmetic
from autograder.feedback.differences import difference
from autograder.feedback.drawing import caption_of
from autograder.feedback.edits import edit_in_words, edit_lines
from autograder.feedback.explain import NO_MATCH, explain_failure
from autograder.feedback.inputs import stored
from autograder.feedback.naming import result_of
from autograder.feedback.text import result_text
from autograder.marking.results import Cause, Example, ExerciseResult, RuleResult
from autograder.marking.scoring import Score, score
from autograder.reports.pages import student_page
from autograder.reports.plain import graded_text
from tests.support import COURSE

NORM = COURSE.exercises["length_norm"]
RULES = list(NORM.rule_points)
SOURCE = "def normalized_score(logp, length, alpha):\n    return logp/(length^alpha)\n"
CHANGE = "- return logp / (length ^ alpha)\n+ return logp / (length ** alpha)"
SLIP = Cause("", RULES, "logic", [2], CHANGE)
BEAMS = "up to k hypotheses (tokens without BOS, log-probability), best first"
A, B = ([3, 2], -0.5), ([4, 2], -1.5)


@pytest.mark.parametrize(
    ("returns", "got", "expected", "words"),
    [
        (BEAMS, [([4], -0.5)], [([3], -0.5)], "The first token of the best hypothesis should be"),
        (BEAMS, [([3, 5], -0.5)], [A], "should be EOS (id 2), not id 5."),
        (BEAMS, [A, ([4, 2], -1.0)], [A, B], "The log-probability of the second-best hypothesis"),
        (BEAMS, [A], [A, B], "The result should have 2 hypotheses, not 1."),
        (BEAMS, [B, A], [A, B], "wrong order: the one that should come first comes second"),
        (f"B beams, each {BEAMS}", [[A], [A]], [[A], [B]], "best hypothesis of the second beam"),
        ("(loss, count)", (1.0, 2), (1.0, 3), 'The returned "count" should be 3, not 2.'),
        ("(B, T)", torch.eye(2), torch.ones(2, 2), "The second number in the first row of the"),
        ("", [[1], [3]], [[1], [2]], "The first number of the second list of the result should"),
        ("", [3, 2, 1], [1, 2, 3], "has the right numbers, but in reverse order"),
        ("", {(1,): 2}, {(1,): 3}, "The value for (1,) in the result should be 3, not 2."),
        ("", None, [1], "The result should be a list, not None."),
        ("", torch.ones(1), torch.ones(2), "The result should have shape (2,), not (1,)."),
    ],
)
def test_a_difference_is_put_in_words(returns, got, expected, words):
    stub = f'def f():\n    """Do it.\n\n    returns: {returns}\n    ids: EOS = 2\n    """'
    assert words in difference(encode(got), encode(expected), result_of(stub, "f")).sentence


TENSORS = st.lists(st.sampled_from([0.0, 1.0, float("nan")]), max_size=2).map(torch.tensor)
VALUES = st.recursive(
    st.sampled_from([None, 1, 2, 0.5, "a", {1}, 1j, torch.tensor(1), torch.eye(2)]) | TENSORS,
    lambda v: (
        st.lists(v, max_size=2) | st.tuples(v, v) | st.dictionaries(st.just("k") | st.just(1), v)
    ),
    max_leaves=4,
).map(encode)


@given(VALUES, VALUES)
def test_whatever_differs_gets_a_sentence(got, expected):
    place = result_of(COURSE.exercises["beam_search"].checks.stub, "beam_search")
    assert bool(difference(got, expected, place).sentence) == bool(first_difference(got, expected))


def test_the_ids_in_docstrings_are_those_of_the_given_code():
    import seq2seq

    for checks in (exercise.checks for exercise in COURSE.select()):
        for name, number in re.findall(r"ids: +(\w+) = (\d+)", checks.stub):
            assert getattr(seq2seq, name) == int(number)


def example_of(name, index, value):
    checks = COURSE.exercises[name].checks
    trial = Trial(checks.cases[index], checks.expected[index], Observation(Outcome.RETURNED, value))
    return explain_failure(checks, [trial], trial.case.rule, [], trial).example


def test_a_wrong_order_is_drawn_as_a_ranking_with_a_caption():
    results = [seen.value for seen in COURSE.exercises["beam_search"].checks.expected]
    index = next(i for i, beam in enumerate(results) if isinstance(beam, list) and len(beam) == 2)
    figure = example_of("beam_search", index, results[index][::-1]).figure
    expected, yours = (re.findall(r">([^<]+)</text>", side) for side in figure.split("<g ")[1:])
    assert expected[1] == yours[1] == "first" and expected[2:] != yours[2:]
    assert "in order" in caption_of(figure) and "token" in caption_of(figure)


def test_a_models_weights_are_loaded_and_not_printed():
    exercise = COURSE.exercises["encoder_decoder"]
    cases = exercise.checks.cases
    index = max(range(len(cases)), key=lambda i: len(str(cases[i].args)))
    example = example_of(exercise.name, index, None)
    assert "EncoderDecoder(" in example.inputs and len(example.inputs + example.snippet) < 2000
    label = re.search(r"model = stored\(.*'(\w+)'\)", example.snippet)[1]
    assert stored(exercise.public, label).weights
    with pytest.raises(KitError, match="Run the check again"):
        stored(exercise.public, "outdated")


def test_the_changed_part_of_an_edit_is_picked_out():
    changed = [[text for text, new in line.pieces if new] for line in edit_lines(CHANGE)]
    assert changed == [["^"], ["**"]]
    assert edit_in_words(CHANGE) == "It changes `^` to `**`."
    assert edit_in_words("- f(x)\n+ f(x).T") == "It adds `.T`."
    assert edit_in_words("+ x = 1") == ""


def failing(*causes, problem="It is wrong."):
    reason, example = "Your f returned a wrong result.", Example("f()", "", problem, "")
    rules = [RuleResult(rule, False, reason, example=example) for rule in RULES]
    return ExerciseResult("failed", rules, causes=[*causes], regained=RULES if causes else [])


@pytest.fixture(params=["page", "text"])
def read(request):
    def words(result, override=None, is_due=True):
        if request.param == "text":
            return graded_text(NORM, result, [], is_due, SOURCE, override=override)
        due = datetime(2001, 1, 1, tzinfo=UTC) if is_due else None
        raw, late = score(NORM.scheme, result).points, Lateness(due)
        own = ExerciseGrade(NORM, result, "a.py", [], raw, override, "", "", late)
        overrides, code = {NORM.name: override} if override else {}, {NORM.name: SOURCE}
        grade = StudentGrade(Submission("a"), {NORM.name: own}, {}, overrides, Manual(), [], code)
        body = student_page(COURSE, grade, in_notebook=False).partition("<body>")[2]
        return unescape(re.sub("<[^>]+>", "", body))

    return words


def test_the_cause_and_the_line_come_before_the_arithmetic(read):
    text = read(failing(SLIP))
    parts = ["a slip in the logic", "Line 2", "logp/(length^alpha)", "** alpha", "Given back"]
    assert sorted(parts, key=text.index) == parts


def test_no_match_is_said_only_where_nothing_was_found(read):
    assert NO_MATCH in read(failing())
    for cause in (SLIP, Cause("", RULES[:1]), Cause("swapped_pair", RULES[:1])):
        assert NO_MATCH not in read(failing(cause))


def test_leaking_state_is_a_cause_too():
    checks = NORM.checks
    trial = Trial(checks.cases[0], checks.expected[0], Observation(Outcome.RETURNED, "wrong"))
    failed = explain_failure(checks, [trial], trial.case.rule, [], trial, leaks_state=True)
    assert "does not match" not in result_text(checks, ExerciseResult("failed", [failed]))


def test_there_is_one_status_and_one_mark(read):
    text = read(failing(SLIP))
    assert "partly right" in text and "failed" not in text
    assert {*re.findall(r"([\d.]+) / 10", text)} == {"7.5"}
    text = read(failing(), Override(6, "Appeal"))
    assert "marked by hand" in text and "Appeal" in text and "+6" in text
    assert {*re.findall(r"([\d.]+) / 10", text)} == {"6"}


def test_an_edit_is_promised_only_if_there_is_one(read):
    text = read(failing(SLIP), is_due=False)
    assert "small change" in text and "** alpha" not in text
    for is_due in (False, True):
        text = read(failing(replace(SLIP, change="")), is_due=is_due)
        assert "Line 2" in text and "small change" not in text and "We tried" not in text
    text = read(failing(replace(SLIP, change="", lines=[])))
    assert "Diagnosis: a slip in the logic" in text and "Line" not in text


def test_rules_given_back_without_a_charge_still_add_up():
    rows = arithmetic({"a": 3, "b": 5, "c": 2}, ["c"], ["b"], Score(7, 2, 5, [], []))
    assert [row.amount for row in rows] == ["0 / 3", "0 / 5", "2 / 2", "+5", "7 / 10"]
