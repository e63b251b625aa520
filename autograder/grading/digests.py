"""Digests of everything that a result depends on, so that nothing is graded twice."""

import hashlib
import json
import os
import platform
import site
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import autograder
from autograder.answers.answer import Answer
from autograder.course.exercise import Exercise
from autograder.course.layout import Course

_ENGINE = (
    "answers", "calls", "cases", "checks", "feedback", "grading", "marking", "repair", "runner",
    "sandbox",
)  # fmt: skip


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def contents(paths: Iterable[Path]) -> list[str]:
    return [hashlib.sha256(p.read_bytes()).hexdigest() if p.is_file() else "" for p in paths]


@cache
def engine_digest() -> str:
    package = Path(autograder.__file__).parent
    modules = sorted(path for part in _ENGINE for path in (package / part).rglob("*.py"))
    return digest(contents([package / "evaluation.py", *modules]))


def environment_digest() -> str:
    """Python, and whatever an answer could import. A distribution's folder has its version."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    folders += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    entries = [
        entry for folder in map(Path, folders) if folder.is_dir() for entry in folder.iterdir()
    ]
    suffixes = (".dist-info", ".egg-info", ".py", ".pth", ".so", ".pyd")
    names = {e.name for e in entries if e.suffix in suffixes or os.path.isfile(e / "__init__.py")}
    return digest(platform.python_version(), sorted(names))


def checks_digest(course: Course, exercise: Exercise, machine: object) -> str:
    """Points are left out: they are applied when reporting, so reweighting runs nothing."""
    settings = course.settings
    stored = exercise.checks.as_data()
    public = (
        [stored[key] for key in ("stub", "cases", "expected", "symptoms")],
        exercise.forbidden(),
    )
    return digest(
        engine_digest(),
        contents(course.check_sources(exercise)),
        [settings.seed, settings.limits.model_dump(), list(exercise.rule_points), public, machine],
        settings.marking.model_dump(exclude={"line_in_self_check"}),
    )


def key_digest(course: Course, exercise: Exercise) -> str:
    return digest(
        [engine_digest(), environment_digest(), platform.machine()],
        contents([*course.check_sources(exercise), exercise.public / "checks.json"]),
        [course.settings.seed, list(exercise.rule_points), exercise.forbidden()],
    )


def answer_digest(answer: Answer) -> str:
    return digest(answer.source, sorted(answer.helpers.items()))
