"""The pytest plugin behind `pytest assignments`."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from autograder.errors import KitError
from autograder.feedback.text import failure_text
from autograder.marking.results import ExerciseResult, Status
from autograder.student.keeping import protect_work
from autograder.student.manifest import Manifest
from autograder.student.places import shown_path
from autograder.student.progress import pointers, progress_lines
from autograder.student.selfcheck import SelfCheck

NOT_STARTED = "not started"
SAME_PROBLEM = "blocked"
FOLDED = "also failing"
_QUIET = pytest.StashKey[str]()


class SelfCheckPlugin:
    def __init__(self, root: Path) -> None:
        self.root = root
        try:
            self._news = protect_work(root)
            self.manifest = Manifest.read(root)
        except KitError as error:
            raise pytest.UsageError(str(error)) from None
        self._checks: dict[str, SelfCheck] = {}
        self._results: dict[str, ExerciseResult] = {}
        self._told: set[tuple[str, str]] = set()

    @pytest.fixture
    def assert_rule_holds(self, request: pytest.FixtureRequest) -> Callable[[str], None]:
        """Run the public cases of one graded rule on the answer beside the test."""
        return lambda rule: self._judge(request.node, request.path.parent.name, rule)

    def _judge(self, item: pytest.Item, exercise: str, rule: str) -> None:
        if first := exercise not in self._results:
            echo = item.config.getoption("capture") == "no"
            self._checks[exercise] = SelfCheck(self.root, exercise, echo)
            self._results[exercise] = self._checks[exercise].result()
        check, result = self._checks[exercise], self._results[exercise]
        own = next((c for c in result.rules if c.name == rule), None)
        if own and own.passed:
            return
        if result.problem:
            message = result.problem
            if not first:
                item.stash[_QUIET] = SAME_PROBLEM
        elif own and own.started:
            shown = next(c for c in result.rules if c.name == (own.shown_under or rule))
            message = failure_text(check.checks, result, shown)
            if (exercise, shown.name) in self._told:
                item.stash[_QUIET] = FOLDED
            self._told.add((exercise, shown.name))
        else:
            message = item.stash[_QUIET] = NOT_STARTED
        wants_debugger = item.config.getoption("usepdb", False) and result.status != Status.MISSING
        if wants_debugger and (error := check.error_for_debugger(rule)):
            raise error  # so that the debugger opens in the student's frame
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
            return collection_path.name not in self.manifest.exercises or None
        return None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        order = {self.root / name: rank for rank, name in enumerate(self.manifest.exercises)}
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
        if self._results:
            terminalreporter.reportchars = ""  # the table below replaces pytest's short summary
        outcome = yield
        if self._news:
            terminalreporter.section("your files")
            terminalreporter.line("\n".join(self._news))
        if self._results:
            results = {name: (self._checks[name].checks, r) for name, r in self._results.items()}
            for name, result in self._results.items():
                for note in result.notes:
                    terminalreporter.line(f"{name}: {note}")
            terminalreporter.flush()
            for pointer in pointers(self._checks.values()):
                terminalreporter.section("where to look")
                terminalreporter.line(pointer)
            terminalreporter.section("your progress on the public checks")
            for line in progress_lines(results, self.manifest, shown_path(self.root)):
                terminalreporter.line(line)
        return outcome
