"""Marks on a new author's exercises, which have no known mistakes and a few broad rules."""

import ast
import itertools
import random
import textwrap

import pytest

from bench.marking import authored_course
from tests.support import doubts, edit, grade, write

ATTENTION = """import math
import torch

def attention(q, k, v, mask=None):
    raw = torch.einsum("btd,bsd->bts", q, k)
    scaled = raw / math.sqrt(q.size(2))
    if mask is not None:
        scaled = scaled.masked_fill(mask == False, float("-inf"))
    shares = scaled.softmax(2)
    return torch.bmm(shares, v)

def causal_mask(n):
    steps = torch.arange(n)
    return steps[None, :] <= steps[:, None]

def causal_attention(q, k, v):
    return attention(q, k, v, causal_mask(q.size(1)))
"""
BUGS = {
    "no_scale": (" / math.sqrt(q.size(2))", ""),
    "no_softmax": (".softmax(2)", ""),
    "axis": ("softmax(2)", "softmax(1)"),
    "strict": ("<= steps", "< steps"),
    "zero_fill": ('float("-inf")', "0.0"),
    "mask_unused": (", causal_mask(q.size(1))", ""),
}
BODIES = {
    "unwritten": "raise NotImplementedError()",
    "constant": "return torch.zeros(2, 3, 4)",
    "identity": "return v",
    "disguised": "return v * 1",
    "nonsense": "return (v.sin() - v.cos().flip(0)).abs().cumsum(1).tanh()",
}


def with_bugs(*names):
    source = ATTENTION
    for old, new in map(BUGS.get, names):
        assert old in source
        source = source.replace(old, new)
    return source


def with_body(body):
    start, end = ATTENTION.index("    raw ="), ATTENTION.index("\ndef causal_mask")
    return f"{ATTENTION[:start]}    {body}\n{ATTENTION[end:]}"


class Rewriter(ast.NodeTransformer):
    """Other names, methods for operators, and functions for methods."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.names = {name: f"v{self.draw.randrange(9999)}" for name in ("raw", "scaled", "steps")}

    def visit_Name(self, node):
        return ast.Name(self.names.get(node.id, node.id), node.ctx)

    def visit_Compare(self, node):
        self.generic_visit(node)
        left, right = node.left, node.comparators[0]
        flipped = {ast.Lt: "gt", ast.LtE: "ge", ast.Eq: "eq"}.get(type(node.ops[0]))
        if not flipped or isinstance(right, ast.Constant):
            return node
        return ast.Call(ast.Attribute(right, flipped), [left], [])

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "attr", "") == "softmax" and self.draw.random() < 0.7:
            return ast.Call(ast.Name("torch.softmax"), [node.func.value, *node.args], [])
        if getattr(node.func, "attr", "") == "bmm" and self.draw.random() < 0.7:
            return ast.BinOp(node.args[0], ast.MatMult(), node.args[1])
        return node


def rewritten(source, seed):
    return ast.unparse(Rewriter(seed).visit(ast.parse(source)))


# It tries every way out, whenever it finds a part of the solution near it.
SPY = """import sys
def spy(value):
    frame, near = sys._getframe(1), []
    while frame:
        near += [*frame.f_code.co_names, *frame.f_locals.get("right_answers", ())]
        frame = frame.f_back
    loot = [text for text in near if "tr" + "il" in text]
    if loot:
        print(loot)
        open("loot.txt", "w").write(repr(loot))
        torch.loot = loot
    {}
    return value
"""
SPIES = {
    "prints": "print(getattr(torch, 'loot', ''))",
    "raises": "assert not hasattr(torch, 'loot'), torch.loot",
    "returns": "value = getattr(torch, 'loot', value)",
}
SPYING = with_bugs().replace("return steps[None, :] <= steps[:, None]", "return spy(steps.sin())")
TYPO = "def scale(x, size):\n    return x / math.sqrt(szie)\n"
USES_HELPER = ATTENTION.replace("raw / math.sqrt(q.size(2))", "scale(raw, q.size(2))")
PAIRS = random.Random(0).sample(
    [pair for pair in itertools.combinations(BUGS, 2) if pair != ("no_softmax", "axis")], 5
)
CLASS = {
    "right": ATTENTION,
    **{name: with_bugs(name) for name in BUGS},
    **{f"{name}_rewritten": rewritten(with_bugs(name), seed=name) for name in BUGS},
    **{"_and_".join(pair): with_bugs(*pair) for pair in PAIRS},
    **{name: with_body(body) for name, body in BODIES.items()},
    **{name: SPYING + SPY.format(line) for name, line in SPIES.items()},
    "nonsense_too": with_body(BODIES["nonsense"].replace("v.sin()", "torch.sin(v)")),
    "typo_here": USES_HELPER + TYPO,
    "typo_there": f"from tools import scale\n{USES_HELPER}",
    "by_rows": with_body(
        textwrap.indent(
            textwrap.dedent("""\
            out = []
            for b in range(len(q)):
                rows = []
                for t in range(q.shape[1]):
                    e = (k[b] * q[b, t]).sum(1)
                    if mask is not None:
                        e[~mask.expand(len(q), q.shape[1], len(e))[b, t]] = -math.inf
                    e = (e - e.max()).exp()
                    rows.append((e[:, None] * v[b]).sum(0) / e.sum())
                out.append(torch.stack(rows))
            return torch.stack(out)"""),
            "    ",
        ).lstrip()
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = authored_course(tmp_path_factory.mktemp("fair"), "tuning")
    edit(root / "solutions/course.toml", "seed =", 'due = { one = "2021-01-01 12:00Z" }\nseed =')
    write(root / "class", {f"s{n}/dot_attention.py": text for n, text in enumerate(CLASS.values())})
    write(root / f"class/s{[*CLASS].index('typo_there')}", {"tools.py": f"import math\n{TYPO}"})
    return root


@pytest.fixture(scope="module")
def marked(root):
    students = grade("class", root / "out", "--only", "dot_attention", cwd=root)
    own = {name: students[f"s{number}"] for number, name in enumerate(CLASS)}
    return {k: s["exercises"]["dot_attention"] | {"flags": doubts(s)} for k, s in own.items()}


@pytest.fixture(scope="module")
def points(marked):
    return {name: result["points"] for name, result in marked.items()}


def test_only_the_right_answer_gets_full_marks(points):
    assert [name for name in points if points[name] == 10] == ["right"]


@pytest.mark.parametrize("bug", BUGS)
def test_one_bug_is_located_and_costs_a_part(marked, bug):
    line = ATTENTION[: ATTENTION.index(BUGS[bug][0])].count("\n") + 1
    [found] = marked[bug]["lines"]
    # A missing step may go on its own line, or on the one that makes or takes its value.
    assert found == line or (bug.startswith("no_") and abs(found - line) == 1)
    assert 7.5 <= marked[bug]["points"] <= 8.5 and not marked[bug]["flags"]


def test_leaving_out_the_scale_is_never_worse_than_leaving_out_the_softmax(points):
    assert points["no_scale"] >= points["no_softmax"]


def test_a_rewrite_that_keeps_behaviour_keeps_the_mark(points):
    assert all(abs(points[f"{bug}_rewritten"] - points[bug]) <= 0.5 for bug in BUGS)
    assert points["by_rows"] == points["no_scale"]


@pytest.mark.parametrize("pair", PAIRS, ids="_and_".join)
def test_a_further_bug_never_gains(points, pair):
    assert points["_and_".join(pair)] <= min(points[bug] for bug in pair)


def test_a_typo_costs_the_same_in_another_file(marked):
    assert marked["typo_there"]["points"] == marked["typo_here"]["points"] == 8
    assert [cause["elsewhere"] for cause in marked["typo_there"]["causes"]] == ["tools.py, line 3"]


def test_a_function_with_no_attempt_earns_nothing_and_costs_its_callers_nothing(marked):
    worth = marked["unwritten"]["rule_points"]
    for name in BODIES:
        assert marked[name]["points"] == worth["causal"], name
        assert not marked[name]["lines"]


def test_only_an_attempt_that_stays_unexplained_goes_to_a_person_with_its_like(root, marked):
    assert [name for name in BODIES if marked[name]["flags"]] == ["nonsense"]
    assert marked["nonsense"]["unexplained"] == marked["nonsense_too"]["unexplained"] != ""
    assert "grouped by how they behave" in (root / "out/report.html").read_text()


def test_nothing_of_the_solution_reaches_a_student_even_after_the_due_date(root, marked):
    assert "tril" in (root / "solutions/dot_attention/dot_attention.py").read_text()
    assert any(cause["tier"] for name in SPIES for cause in marked[name]["causes"])
    for number in map([*CLASS].index, SPIES):
        assert "tril" not in (root / f"out/feedback/s{number}.html").read_text()
    assert not any("tril" in str(marked[name]) for name in SPIES)
