"""The pytest plugin for running the hidden checks by hand. The answer is confined as ever."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import pytest

from autograder.answers.archives import list_folder, single_file
from autograder.answers.finding import StudentFiles
from autograder.course.layout import Course
from autograder.grading.grader import Grader
from autograder.marking.results import ExerciseResult
from autograder.sandbox.confinement.protection import available, required


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "one student's folder or file (default: the references)"
    parser.addoption("--answers", metavar="PATH", type=Path, help=meaning)


def pytest_configure(config: pytest.Config) -> None:
    config.option.importmode = "importlib"  # every exercise has a test_hidden.py
    _course(config).make_importable()


def _course(config: pytest.Config) -> Course:
    return Course.find(config.invocation_params.dir)


@pytest.fixture(scope="session")
def hidden_verdict(pytestconfig: pytest.Config) -> Iterator[Callable[[str], ExerciseResult]]:
    course, path = _course(pytestconfig), pytestconfig.getoption("answers", None)
    protection = required([course.solutions, path], unconfined=False) if path else available()
    path = path or course.solutions
    files = list(list_folder(path)) if path.is_dir() else [single_file(path)]
    student = StudentFiles(files, course.exercises, course.given)
    with Grader(course, course.select(), protection, [path]) as grader:

        @cache
        def verdict(name: str) -> ExerciseResult:
            if name not in course.exercises:
                pytest.skip(f"{name} is not in course.toml")
            exercise = course.exercises[name]
            # Its other right answers lie beside a reference, and are not the one that is meant.
            own = StudentFiles([single_file(exercise.reference)], [name], course.given)
            found = (own if path == course.solutions else student).find(
                name, exercise.checks.signatures
            )
            if not found.answer:
                pytest.fail(f"{path} has no answer to {name}", pytrace=False)
            return grader.verdict(name, found.answer)

        yield verdict


@pytest.fixture
def assert_rule_holds(
    request: pytest.FixtureRequest, hidden_verdict: Callable[[str], ExerciseResult]
) -> Callable[[str], None]:
    def check(rule: str) -> None:
        result = hidden_verdict(request.path.parent.name)
        own = next((own for own in result.rules if own.name == rule), None)
        if not own:
            pytest.fail(result.problem or "The answer is still the stub.", pytrace=False)
        if not own.passed:
            pytest.fail(" ".join([own.reason, *own.mistakes]), pytrace=False)

    return check
