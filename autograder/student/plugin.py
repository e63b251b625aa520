"""The pytest plugin behind `pytest assignments`."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from autograder.core.errors import KitError
from autograder.core.outline import Outline
from autograder.core.results import CriterionResult, ExerciseResult, Status, status_of
from autograder.student.selfcheck import SelfCheck
from autograder.student.text import failure_text, progress_lines, shown_path

NOT_STARTED = "not started"
SAME_PROBLEM = "blocked"
_QUIET = pytest.StashKey[str]()


class SelfCheckPlugin:
    def __init__(self, root: Path) -> None:
        self.root = root
        try:
            self.outline = Outline.read(root)
        except KitError as error:
            raise pytest.UsageError(str(error)) from None
        self._checks: dict[str, SelfCheck] = {}
        self._criteria: dict[str, list[CriterionResult]] = {}
        self._told: dict[str, dict[str, str]] = {}

    @pytest.fixture
    def assert_rule_holds(self, request: pytest.FixtureRequest) -> Callable[[str], None]:
        """Run the public cases of one graded rule on the answer beside the test."""
        return lambda criterion: self._judge(request.node, request.path.parent.name, criterion)

    def _judge(self, item: pytest.Item, exercise: str, criterion: str) -> None:
        first = exercise not in self._checks
        if first:
            echo = item.config.getoption("capture") == "no"
            self._checks[exercise] = SelfCheck(self.root, exercise, echo)
        check = self._checks[exercise]
        if obstacle := check.obstacle:
            message = obstacle.problem or NOT_STARTED
            if obstacle.status == Status.NOT_STARTED:
                item.stash[_QUIET] = NOT_STARTED
            elif not first:
                item.stash[_QUIET] = SAME_PROBLEM
        else:
            result = check.criterion(criterion)
            self._criteria.setdefault(exercise, []).append(result)
            if result.passed:
                return
            if not result.started:
                item.stash[_QUIET] = NOT_STARTED
            message = failure_text(check.checks, result, self._told.setdefault(exercise, {}))
        if item.config.getoption("usepdb", False) and criterion in check.errors:
            raise check.errors[criterion]  # so that the debugger opens in the student's frame
        pytest.fail(message, pytrace=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(
        self, module_path: Path, parent: pytest.Collector
    ) -> pytest.Module | None:
        # Naming the answer itself on the command line means its checks.
        if module_path.parent.parent == self.root and module_path.stem == module_path.parent.name:
            checks = module_path.with_name(f"test_{module_path.name}")
            return pytest.Module.from_parent(parent, path=checks)
        return None

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        # The given code, and any exercise dropped from the course, stay out of the run.
        if collection_path.parent == self.root and collection_path.is_dir():
            return collection_path.name not in self.outline.exercises or None
        return None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        order = {self.root / name: rank for rank, name in enumerate(self.outline.exercises)}
        items.sort(key=lambda item: order.get(item.path.parent, len(order)))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.failed and _QUIET in item.stash:
            report.quiet_category = item.stash[_QUIET]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        # Still a failure for the exit code, but pytest prints no section for it.
        category = getattr(report, "quiet_category", None)
        return (category, "-", category.upper()) if category else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, Any, Any]:
        if self._checks:
            terminalreporter.reportchars = ""  # the table below replaces pytest's short summary
        outcome = yield
        if self._checks:
            results = {name: (c.checks, self._result(name)) for name, c in self._checks.items()}
            terminalreporter.section("your progress on the public checks")
            for line in progress_lines(results, self.outline.exercises, shown_path(self.root)):
                terminalreporter.line(line)
        return outcome

    def _result(self, exercise: str) -> ExerciseResult:
        criteria = self._criteria.get(exercise, [])
        # Not `.obstacle` itself: after Ctrl-C during loading, that would load the file again.
        obstacle = vars(self._checks[exercise]).get("obstacle")
        return obstacle or ExerciseResult(status_of(criteria), criteria)
