"""How much a borrowed repair supplied, and what the grader takes from a worker's text."""

import ast

import pytest

from autograder.answers.answer import Answer
from autograder.answers.inlining import inlined
from autograder.marking.borrowed import described
from autograder.marking.changes import change_between
from autograder.marking.operations import operations

RIGHT = """def f(q, k):
    s = q @ k.T
    s = s / len(q) ** 0.5
    w = s.softmax(-1)
    return (w * k.exp()).sum()
"""


def change(old, new=RIGHT):
    found = change_between(ast.parse(old).body[0], ast.parse(new).body[0])
    return found.tier, found.lines


def test_a_made_up_formula_is_not_one_step_from_a_short_solution():
    made_up = (
        "def f(x, n):\n    return x * exp(-n) - abs(sin(n)) + tanh(x) * min(n, 7) - cosh(n + 1)"
    )
    assert change(made_up, "def f(x, n):\n    return x * exp(-log(n))")[0] == "much"


@pytest.mark.parametrize(
    ("one", "other"),
    [("a @ b", "torch.matmul(a, b)"), ("a != b", "b.ne(a)"), ("a += b", "a = a.add(b).clone()")],
)
def test_spelling_changes_no_count(one, other):
    assert operations([ast.parse(one)]) == operations([ast.parse(other)]) != {}


def test_a_tier_follows_what_was_supplied():
    assert change(RIGHT.replace("-1", "0")) == ("detail", [4])
    assert change(RIGHT.replace("    s = s / len(q) ** 0.5\n", "")) == ("step", [2])
    assert change(RIGHT.replace(" / len(q) ** 0.5", "").replace(".exp()", "")) == ("steps", [3, 5])
    assert change("def f(q, k):\n    return q @ k")[0] == "whole"


def test_only_lines_and_a_tier_are_taken_from_a_repair():
    wrong = RIGHT.replace("-1", "0")
    [edit] = described(wrong, wrong, RIGHT, [RIGHT]).edits
    assert (edit.function, edit.tier, edit.lines, edit.change) == ("f", "detail", [4], "")


def test_a_forged_repair_cannot_hide_what_it_supplies():
    wrong = "def f(q, k):\n    return abs(q)\n"
    in_a_string = f"def f(q, k):\n    return abs(q)\nexec({RIGHT!r})"
    assert described(wrong, wrong, in_a_string, [RIGHT]) is None
    in_a_helper = RIGHT.replace("def f", "def g") + "def f(q, k):\n    abs(q)\n    return g(q, k)"
    assert [edit.tier for edit in described(wrong, wrong, in_a_helper, [RIGHT]).edits] == ["whole"]
    assert described(wrong, wrong, "def f(:", [RIGHT]) is None


@pytest.mark.parametrize(
    "main",
    [
        "from tools import twice\ndef f(x): return twice(x)",
        "from tools import twice as g\ndef f(x): return g(x)",
        "import tools as t\ndef f(x): return t.twice(x)",
    ],
)
def test_an_inlined_helper_is_the_one_that_runs_and_keeps_its_place(main):
    code = inlined(Answer("a.py", main, {"tools": "\ndef twice(x):\n    return 2 * x"}))
    lines, names = code.source.replace("2 * x", "3 * x").split("\n"), {}
    exec("\n".join(lines[1:]), names)
    assert names["f"](1) == 3
    assert code.place_in_helper(lines.index("    return 3 * x") + 1) == "tools.py, line 3"
    assert not code.place_in_helper(2)
