"""The search for a repair, called directly on exercises of a few lines."""

import ast
from dataclasses import dataclass, field, replace
from textwrap import dedent

import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autograder.answers.answer import Answer
from autograder.answers.loading import LoadedAnswer
from autograder.calls.probe import Probe, single_threaded_torch
from autograder.cases.case import Symptom, call
from autograder.cases.public import PublicChecks
from autograder.marking.evidence import EditKind
from autograder.repair import tuning
from autograder.repair.search import find_repair


@dataclass
class Exercise:
    """A slip is a pair: some text of the reference, and what a student wrote in its place."""

    reference: str
    cases: list
    known_mistakes: list = field(default_factory=list)

    def __post_init__(self):
        self.reference = dedent(self.reference).lstrip()
        functions = [n for n in ast.parse(self.reference).body if isinstance(n, ast.FunctionDef)]
        self.signatures = {f.name: [arg.arg for arg in f.args.args] for f in functions}
        self.probe = Probe(self.signatures)

    def with_slips(self, *slips):
        source = self.reference
        for right, wrong in slips:
            assert source.count(right) == 1
            source = source.replace(right, wrong)
        return source

    def results(self, source):
        loaded = LoadedAnswer(Answer("answer.py", source))
        self.probe.load(loaded)
        return [self.probe.run(loaded, case) for case in self.cases]

    def wrong_results(self, source):
        pairs = enumerate(zip(self.results(source), self.results(self.reference), strict=True))
        return {index: got for index, (got, expected) in pairs if not got.matches(expected)}

    def repair(self, source, skip=(), heartbeat=lambda key: None):
        stubs = [
            f"def {name}({', '.join(parameters)}):\n    raise NotImplementedError\n"
            for name, parameters in self.signatures.items()
        ]
        checks = PublicChecks(
            exercise="tiny",
            stub="".join(stubs),
            signatures=self.signatures,
            rules={},
            points={},
            explanations={},
            cases=self.cases,
            expected=self.results(self.reference),
            symptoms=[
                Symptom(slip[1], self.wrong_results(self.with_slips(slip)))
                for slip in self.known_mistakes
            ],
            built_from="",
        )
        with single_threaded_torch():
            return find_repair(self.probe, checks, Answer("answer.py", source), skip, heartbeat)


def edits_of(repair):
    return [(edit.kind, edit.lines, edit.change) for edit in repair.edits]


SCORES = [torch.tensor([[1.0, 2.0, 4.0], [3.0, 9.0, 5.0]]), torch.tensor([[2.0, 7.0]] * 3)]
MEAN_ABOVE = Exercise(
    """
    def mean_above(scores, floor):
        total, count = 0, 0
        for score in scores:
            if score > floor:
                total += score
                count += 1
        return total / count
    """,
    [
        call("mean_above", [3, 5, 8], 3),
        call("mean_above", [1, 2, 7, 10], 2),
        call("mean_above", [4, 9, 6, 2, 12], 4),
        call("mean_above", [5, 11, 13, 20], 1),
    ],
)
NORMALIZE = Exercise(
    """
    def normalize(scores):
        weights = scores.exp()
        totals = weights.sum(-1)
        return weights / totals.unsqueeze(-1)
    """,
    [call("normalize", scores, watch=watch) for watch in ("", "gradients") for scores in SCORES],
)
RANKED = Exercise(
    """
    def ranked(tokens, end):
        kept = list(tokens)
        kept.append(end)
        best = sorted(kept, reverse=True)
        return tuple(best), len(kept)
    """,
    [
        call("ranked", tokens, 4, watch=watch)
        for watch in ("", "arguments")
        for tokens in ([3, 9], [7, 1, 5])
    ],
)
HALVINGS = Exercise(
    """
    def halvings(size):
        steps = 0
        while size > 1:
            size //= 2
            steps += 1
        return steps
    """,
    [call("halvings", size) for size in (9, 7, 16, 100)],
)
TYPO = ("+= score", "+= scroe")
BOUNDARY = ("score > floor", "score >= floor")
WRONG_NAME = ("total += score", "total += floor")
WRONG_OPERATOR = ("total / count", "total * count")
EXTRA_STEP = ("total / count", "total / count / floor")

# Each kind's exercise and slip, with the line and the change that repair it.
EXAMPLES = {
    EditKind.SHAPE: (
        NORMALIZE,
        ("totals.unsqueeze(-1)", "totals"),
        4,
        "- return weights / totals\n+ return weights / totals.unsqueeze(-1)",
    ),
    EditKind.TYPE: (
        NORMALIZE,
        ("scores.exp()", "scores.tolist().exp()"),
        2,
        "- weights = scores.tolist().exp()\n+ weights = scores.exp()",
    ),
    EditKind.CALL: (
        RANKED,
        (", reverse=True", ""),
        4,
        "- best = sorted(kept)\n+ best = sorted(kept, reverse=True)",
    ),
    EditKind.COPY: (
        RANKED,
        ("list(tokens)", "tokens"),
        2,
        "- kept = tokens\n+ kept = list(tokens)",
    ),
    EditKind.GRADIENT: (
        NORMALIZE,
        ("sum(-1)", "sum(-1).detach()"),
        3,
        "- totals = weights.sum(-1).detach()\n+ totals = weights.sum(-1)",
    ),
    EditKind.BOUNDARY: (MEAN_ABOVE, BOUNDARY, 4, "- if score >= floor:\n+ if score > floor:"),
    EditKind.LOGIC: (
        MEAN_ABOVE,
        WRONG_OPERATOR,
        7,
        "- return total * count\n+ return total / count",
    ),
    EditKind.NAME: (MEAN_ABOVE, WRONG_NAME, 5, "- total += floor\n+ total += score"),
    EditKind.ORDER: (
        MEAN_ABOVE,
        ("    return", "        return"),
        7,
        "-     return total / count\n+ return total / count",
    ),
    EditKind.TERM: (
        MEAN_ABOVE,
        ("total / count", "total"),
        7,
        "- return total\n+ return total / count",
    ),
    EditKind.DROP: (
        MEAN_ABOVE,
        EXTRA_STEP,
        7,
        "- return total / count / floor\n+ return total / count",
    ),
    EditKind.LEFTOVER: (
        HALVINGS,
        ("steps = 0", "raise NotImplementedError\n    steps = 0"),
        2,
        "- raise NotImplementedError\n+ pass",
    ),
}


@pytest.mark.parametrize("kind", EditKind)
def test_each_kind_of_slip_is_repaired_at_its_line(kind):
    exercise, slip, line, change = EXAMPLES[kind]
    repair = exercise.repair(exercise.with_slips(slip))
    assert edits_of(repair) == [(kind, [line], change)]
    assert not exercise.wrong_results(repair.source)


def test_two_slips_are_repaired_by_a_chain_of_two_edits():
    repair = MEAN_ABOVE.repair(MEAN_ABOVE.with_slips(TYPO, BOUNDARY))
    assert edits_of(repair) == [
        ("call", [5], "- total += scroe\n+ total += score"),
        ("boundary", [4], "- if score >= floor:\n+ if score > floor:"),
    ]


def test_an_edit_that_fixes_no_case_is_kept_only_if_a_known_mistake_explains_the_rest():
    beyond_repair = ("total / count", "sorted(scores)[1] ** 3 % 17")
    source = MEAN_ABOVE.with_slips(TYPO, beyond_repair)
    assert MEAN_ABOVE.repair(source) is None
    repair = replace(MEAN_ABOVE, known_mistakes=[beyond_repair]).repair(source)
    assert edits_of(repair) == [("call", [5], "- total += scroe\n+ total += score")]


def test_a_skipped_edit_is_never_run_and_another_is_found():
    source, tried = MEAN_ABOVE.with_slips(BOUNDARY), []
    [first] = MEAN_ABOVE.repair(source).edits
    second = MEAN_ABOVE.repair(source, skip=[first.key], heartbeat=tried.append)
    assert first.key not in tried
    assert edits_of(second) == [("boundary", [4], "- if score >= floor:\n+ if score - 1 >= floor:")]
    assert second.edits[0].key in tried


@pytest.mark.parametrize(
    "source",
    [HALVINGS.reference, "def halvings(size):\n    raise NotImplementedError\n"],
    ids=["right", "not started"],
)
def test_no_edit_is_tried_where_there_is_nothing_to_repair(source):
    tried = []
    assert HALVINGS.repair(source, heartbeat=tried.append) is None
    assert set(tried) == {""}


def test_an_edit_that_would_loop_for_ever_is_passed_over():
    tried = []
    repair = HALVINGS.repair(HALVINGS.with_slips(("> 1", "> 4")), heartbeat=tried.append)
    assert edits_of(repair) == [("boundary", [3], "- while size > 4:\n+ while size > 1:")]
    halving_by_one = "4.17-18 1"
    assert tried.index(halving_by_one) < tried.index(repair.edits[0].key)


def test_an_answer_that_loops_for_ever_is_repaired():
    repair = HALVINGS.repair(HALVINGS.with_slips(("size //= 2", "size //= 1")))
    assert edits_of(repair) == [("boundary", [4], "- size //= 1\n+ size //= 2")]


def test_an_answer_that_is_too_large_is_not_searched(monkeypatch):
    monkeypatch.setattr(tuning, "MAX_SYNTAX_NODES", 20)
    assert MEAN_ABOVE.repair(MEAN_ABOVE.with_slips(BOUNDARY)) is None


def undo(edit, source):
    """Apply the edit's one-line diff backwards."""
    removed, added = (line[2:] for line in edit.change.split("\n"))
    assert source.count(added) == 1
    return source.replace(added, removed)


@settings(max_examples=8, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    slip=st.sampled_from([BOUNDARY, WRONG_OPERATOR, EXTRA_STEP]),
    with_a_typo=st.booleans(),
    blank_lines=st.integers(0, 5),
)
def test_a_repair_is_repeatable_and_each_edit_is_needed(slip, with_a_typo, blank_lines):
    slips = [TYPO, slip] if with_a_typo else [slip]
    source = "\n" * blank_lines + MEAN_ABOVE.with_slips(*slips)
    tried, tried_again = [], []
    repair = MEAN_ABOVE.repair(source, heartbeat=tried.append)
    assert MEAN_ABOVE.repair(source, heartbeat=tried_again.append) == repair
    assert tried == tried_again
    assert len(repair.edits) == len(slips)
    assert not MEAN_ABOVE.wrong_results(repair.source)
    for edit in repair.edits:
        assert undo(edit, repair.source) == edit.undone
        assert MEAN_ABOVE.wrong_results(edit.undone)
