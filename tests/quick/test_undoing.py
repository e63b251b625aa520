"""Undoing a known mistake without a search."""

import ast

import pytest

from autograder.repair.undoing import with_mistake_undone

REFERENCE = """def mean(values):
    total = 0
    for value in values:
        total += value
    count = max(len(values), 1)
    return total / count
"""


def undone(answer, old, new):
    return with_mistake_undone(answer, REFERENCE.replace(old, new), REFERENCE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total += value", "total -= value"),
        ("max(len(values), 1)", "len(values)"),
        ("    total = 0\n", ""),
        ("    count = max(len(values), 1)\n", ""),
        ("    return", "    total = abs(total)\n    return"),
    ],
)
def test_the_students_own_names_are_kept(old, new):
    def theirs(source):
        return source.replace("total", "acc").replace("value ", "v ").replace("value\n", "v\n")

    if "total = 0" in old:  # nothing that is matched says what they call it
        theirs = str
    wrong = theirs(REFERENCE.replace(old, new))
    assert undone(wrong, old, new) == ast.unparse(ast.parse(theirs(REFERENCE)))


def test_a_wrong_expression_is_found_in_another_statement():
    answer = "def mean(values):\n    return sum(values) / max(len(values), 2)"
    assert undone(answer, "(values), 1)", "(values), 2)") == answer.replace("2)", "1)")


def test_an_answer_that_is_written_another_way_is_left_to_the_search():
    answer = "def mean(values):\n    return -sum(values) / len(values)"
    assert undone(answer, "total += value", "total -= value") is None
