"""The code on the sheet of a student whose own gives too few questions. It solves no exercise."""

from autograder.answers.answer import Answer
from autograder.cases.case import Case
from autograder.cases.public import PublicChecks
from autograder.cases.values import Plain

NAME = "given code"
_SOURCE = """import torch
def token_accuracy(predicted, targets):
    is_real = targets != 0
    is_right = (predicted == targets) & is_real
    counts = is_real.sum(dim=1)
    hits = is_right.sum(dim=1)
    return hits / counts.clamp(min=1)
def padded(rows, longest):
    width = min(max(len(row) for row in rows), longest)
    batch = []
    for row in rows:
        kept = row[:width]
        filler = [0] * (width - len(kept))
        batch.append(kept + filler)
    return batch
"""
_RULES = {
    "accuracy": "A row's accuracy is the share of its target tokens that were predicted.",
    "padding": "A position whose target is 0 is padding, and is never counted as right or wrong.",
    "empty": "A row that is all padding has an accuracy of 0.",
    "fills": "Shorter rows get zeros at their end, up to the length of the longest row.",
    "limit": "No row of the result is longer than `longest`.",
    "order": "Rows that need no change come back as they are.",
}


def _tensor(*rows: list[int]) -> Plain:
    flat = [number for row in rows for number in row]
    return {"tensor": flat, "shape": [len(rows), len(rows[0])], "dtype": "int64"}


def _accuracy(rule: str, predicted: list[list[int]], targets: list[list[int]]) -> Case:
    return Case("token_accuracy", [_tensor(*predicted), _tensor(*targets)], rule=rule)


ANSWER = Answer("given.py", _SOURCE)
# With no expected results, its own are taken as right.
CHECKS = PublicChecks(
    exercise=NAME,
    stub="",
    signatures={"token_accuracy": ["predicted", "targets"], "padded": ["rows", "longest"]},
    rules=_RULES,
    points={},
    explanations={},
    cases=[
        _accuracy("accuracy", [[4, 5, 7], [3, 3, 8]], [[4, 5, 6], [3, 9, 9]]),
        _accuracy("accuracy", [[4, 6], [7, 7], [5, 3]], [[4, 6], [7, 8], [3, 5]]),
        _accuracy("padding", [[4, 5, 0], [3, 0, 0]], [[4, 6, 0], [3, 0, 0]]),
        _accuracy("padding", [[4, 5, 9], [3, 8, 0]], [[4, 5, 0], [3, 7, 0]]),
        _accuracy("empty", [[4, 5, 6], [3, 3, 3]], [[4, 5, 7], [0, 0, 0]]),
        Case("padded", [[[4], [5, 6, 7]], 5], rule="fills"),
        Case("padded", [[[4, 5], [6], [7, 8, 9]], 4], rule="fills"),
        Case("padded", [[[4, 5, 6, 7], [8, 9, 3]], 2], rule="limit"),
        Case("padded", [[[4, 5], [6, 7]], 2], rule="order"),
    ],
    expected=[],
    symptoms=[],
    built_from="",
)
