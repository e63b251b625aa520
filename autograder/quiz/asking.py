"""What a worker does for a quiz: study a few functions, and make questions of every kind."""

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
from autograder.quiz.question import Question
from autograder.quiz.study import Study
from autograder.repair.candidates import PublicCases
from autograder.repair.tracing import narrow_bare_excepts

# A longer listing takes too much of a sheet, and of ten minutes.
MAX_LISTING = 48
_KINDS = (
    about_values.shape_questions,
    about_values.value_questions,
    about_values.result_questions,
    about_changes.rule_questions,
    about_changes.break_questions,
    about_changes.effect_questions,
    about_changes.mistake_questions,
    about_changes.bug_questions,
)


def make_questions(
    probe: Probe,
    checks: PublicChecks,
    answer: Answer,
    seed: str,
    enough: int,
    skip: Collection[str],
    heartbeat: Callable[[str], None],
) -> str:
    """As JSON. It takes one function after another until it has `enough`, the longer ones first."""
    module = ast.Module(definitions(parse(answer.source), checks.signatures), [])
    narrow_bare_excepts(module)
    if not checks.expected:  # the code on the sheet, which belongs to no exercise
        probe = Probe(checks.signatures)
    cases, draw = PublicCases(probe, checks, answer, heartbeat), random.Random(seed)
    defined, blank = functions_in(module), unwritten(module, checks.signatures)
    names = [name for name in checks.signatures if name in defined and name not in blank]
    names.sort(key=lambda name: -draw.random() * sum(1 for _ in ast.walk(defined[name])))
    questions: list[Question] = []
    for name in names:
        study = Study(cases, module, name, draw, skip)
        if study.right and len(study.listing.rows) <= MAX_LISTING:
            questions += [q for kind in _KINDS for q in islice(kind(study), enough // 3)]
        if len(questions) >= enough:
            break
    return json.dumps([asdict(question) for question in questions])
