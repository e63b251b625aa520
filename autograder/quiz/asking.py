"""What a worker does for a quiz: study a few functions, and make questions on them."""

import ast
import json
import random
from collections.abc import Callable, Collection
from dataclasses import asdict
from itertools import islice

from autograder.answers.answer import Answer
from autograder.answers.definitions import definitions
from autograder.answers.syntax import functions_in, parse, unwritten
from autograder.calls.probe import Probe
from autograder.cases.public import PublicChecks
from autograder.quiz import about_changes, about_values
from autograder.quiz.question import Kind, Question, Wanted
from autograder.quiz.study import Study
from autograder.repair.candidates import PublicCases
from autograder.repair.tracing import narrow_bare_excepts

_MAKERS = (
    (Kind.SHAPE, about_values.shape_questions),
    (Kind.VALUE, about_values.value_questions),
    (Kind.VALUE, about_values.result_questions),
    (Kind.RULE, about_changes.rule_questions),
    (Kind.BREAK, about_changes.break_questions),
    (Kind.EFFECT, about_changes.effect_questions),
    (Kind.MISTAKE, about_changes.mistake_questions),
    (Kind.BUG, about_changes.bug_questions),
)


def make_questions(
    probe: Probe,
    checks: PublicChecks,
    answer: Answer,
    wanted: Wanted,
    skip: Collection[str],
    heartbeat: Callable[[str], None],
) -> str:
    """As JSON. It takes one function after another until it has enough, the longer ones first."""
    module = ast.Module(definitions(parse(answer.source), checks.signatures), [])
    narrow_bare_excepts(module)
    if not checks.expected:  # the code on the sheet, which belongs to no exercise
        probe = Probe(checks.signatures)
    cases, draw = PublicCases(probe, checks, answer, heartbeat), random.Random(wanted.seed)
    defined, blank = functions_in(module), unwritten(module, checks.signatures)
    names = [name for name in checks.signatures if name in defined and name not in blank]
    names.sort(key=lambda name: -draw.random() * sum(1 for _ in ast.walk(defined[name])))
    questions, makers = list[Question](), [make for kind, make in _MAKERS if kind in wanted.kinds]
    for name in names:
        study = Study(cases, module, name, draw, skip)
        if len(study.listing.rows) <= wanted.rows and study.right:
            of_each_kind = max(1, wanted.count // 3)
            questions += [q for make in makers for q in islice(make(study), of_each_kind)]
        if len(questions) >= wanted.count:
            break
    return json.dumps([asdict(question) for question in questions])
