"""Digests of everything that a result depends on, so that nothing is graded twice."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import autograder
from autograder.core.answer import Answer
from autograder.course.exercise import Exercise
from autograder.course.layout import Course

_ENGINE = ("core", "feedback", "checks", "sandbox", "grading")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def contents(paths: Iterable[Path]) -> list[str]:
    return [hashlib.sha256(p.read_bytes()).hexdigest() if p.is_file() else "" for p in paths]


@cache
def engine_digest() -> str:
    package = Path(autograder.__file__).parent
    return digest(contents(sorted(p for part in _ENGINE for p in (package / part).rglob("*.py"))))


def checks_digest(course: Course, exercise: Exercise, confined: bool) -> str:
    """Points are left out: they are applied when reporting, so reweighting runs nothing."""
    settings = course.settings
    public = [vars(case) for case in exercise.checks.cases], exercise.forbidden()
    return digest(
        engine_digest(),
        version("torch"),
        contents(course.check_sources(exercise)),
        [settings.seed, settings.limits.model_dump(), list(exercise.rule_points), public, confined],
        [settings.marking.credit_by_cause, settings.marking.line_in_feedback],
    )


def answer_digest(answer: Answer) -> str:
    return digest(answer.source, sorted(answer.helpers.items()))
