"""The pytest plugin for running the hidden checks by hand. The answer is confined as ever."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import pytest

from autograder.checks.judge import criterion_of, declare_marker
from autograder.core.cases import Trial
from autograder.course.layout import Course
from autograder.grading.grader import Grader
from autograder.sandbox.confinement.protection import available, required
from autograder.submissions.answers import StudentFiles
from autograder.submissions.archives import list_folder, single_file

__all__ = ["hidden_trials", "pytest_addoption", "pytest_configure", "trials"]


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "one student's folder or file (default: the references)"
    parser.addoption("--answers", metavar="PATH", type=Path, help=meaning)


def pytest_configure(config: pytest.Config) -> None:
    declare_marker(config)
    config.option.importmode = "importlib"  # every exercise has a test_hidden.py
    _course(config).make_importable()


def _course(config: pytest.Config) -> Course:
    return Course.find(config.invocation_params.dir)


@pytest.fixture(scope="session")
def hidden_trials(pytestconfig: pytest.Config) -> Iterator[Callable[[str], list[Trial]]]:
    course, path = _course(pytestconfig), pytestconfig.getoption("answers", None)
    protection = required([course.solutions, path], unconfined=False) if path else available()
    path = path or course.solutions
    files = list(list_folder(path)) if path.is_dir() else [single_file(path)]
    student = StudentFiles(files, course.exercises, course.given)
    with Grader(course, course.select(), protection, [path]) as grader:

        @cache
        def run(name: str) -> list[Trial]:
            if name not in course.exercises:
                pytest.skip(f"{name} is not in course.toml")
            found = student.find(name, course.exercises[name].checks.signatures)
            if not found.answer:
                pytest.fail(f"{path} has no answer to {name}", pytrace=False)
            return grader.evaluation(name, found.answer).run()[0]

        yield run


@pytest.fixture
def trials(
    request: pytest.FixtureRequest, hidden_trials: Callable[[str], list[Trial]]
) -> list[Trial]:
    criterion = criterion_of(request.node)
    return [t for t in hidden_trials(request.path.parent.name) if t.case.criterion == criterion]
