"""One pytest session, kept open, that runs the hidden checks on each answer's trials.

Starting pytest costs more than grading a whole submission, so it collects only once.
"""

import ast
import os
import queue
import re
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import pytest

from autograder.checks.hidden import comparing_test
from autograder.core.cases import Trial
from autograder.core.errors import KitError
from autograder.core.files import read_text
from autograder.core.syntax import names_bound, try_parse
from autograder.course.exercise import Exercise

_UNUSED_PLUGINS = (
    "cacheprovider", "capture", "faulthandler", "junitxml", "logging", "terminal",
    "threadexception", "unraisableexception", "warnings", "stepwise", "pastebin",
)  # fmt: skip
_OURS = (["hidden_check"], ["for_cases"])
_STARTING = threading.Lock()


def declare_marker(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "criterion(name): the criterion that a hidden check is for")


def criterion_of(item: pytest.Item) -> str:
    marker = item.get_closest_marker("criterion")
    return str(marker.args[0]) if marker else ""


class Judge:
    def __init__(self, exercises: Sequence[Exercise]) -> None:
        self._session = _Session()
        self._closing = threading.Lock()
        files = [str(exercise.hidden_checks) for exercise in exercises]
        root = str(exercises[0].private.parent)
        options = [
            *("-c", os.devnull, "--rootdir", root, "--confcutdir", root, "--noconftest"),
            *("--disable-plugin-autoload", "--import-mode=importlib", "--assert=plain"),
            *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
        ]
        self._thread = threading.Thread(target=self._session.run, args=([*options, *files],))
        self._thread.daemon = True
        # Options meant for the instructor's own pytest runs must not deselect a check.
        with _STARTING, pytest.MonkeyPatch.context() as patch:
            for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
                patch.delenv(name, raising=False)
            self._thread.start()
            self._session.collected.result()

    def passed(self, exercise: Exercise, trials: Sequence[Trial]) -> set[str]:
        """The criteria whose every check ran and passed. A skipped check earns nothing."""
        verdict: Future[set[str]] = Future()
        with self._closing:
            if not self._thread.is_alive():
                raise KitError("The hidden checks have been shut down.")
            self._session.jobs.put((exercise.hidden_checks, trials, verdict))
        return verdict.result()

    def close(self) -> None:
        with self._closing:
            self._session.jobs.put(None)
            self._thread.join()


def _usual_tests(path: Path) -> list[str]:
    """The file's tests, if all are made by our decorators and nothing in it speaks to pytest."""
    source = read_text(path)
    tree = try_parse(source)
    if not tree or re.search(r"pytest|setup|teardown|__test__|import \*", source):
        return []
    names = []
    for node in tree.body:
        bound, decorators = names_bound(node), getattr(node, "decorator_list", [])
        if tests := [name for name in bound if name.lower().startswith("test")]:
            if [ast.unparse(getattr(d, "func", d)) for d in decorators] not in _OURS:
                return []
            names += tests
        elif [*bound] in _OURS and getattr(node, "module", "") != "autograder.checks":
            return []
    return names


class _Unimported(pytest.Module):
    """Those tests, without their file: only drawing the cases needs it, and it imports torch."""

    def collect(self) -> list[pytest.Item | pytest.Collector]:
        return [
            pytest.Function.from_parent(self, name=name, callobj=comparing_test(name))
            for name in _usual_tests(self.path)
        ]


class _Session:
    """The plugin that replaces pytest's run loop with a queue."""

    def __init__(self) -> None:
        self.jobs = queue.Queue[tuple[Path, Sequence[Trial], Future[set[str]]] | None]()
        self.collected: Future[None] = Future()
        self._trials: Sequence[Trial] = ()
        self._reports: list[pytest.TestReport] = []
        self._bug: BaseException | None = None
        self._collection_errors: list[str] = []

    def run(self, arguments: list[str]) -> None:
        try:
            pytest.main(arguments, plugins=[self])
        finally:
            if not self.collected.done():
                self.collected.set_exception(KitError("pytest could not start the hidden checks."))

    @pytest.fixture
    def trials(self) -> Sequence[Trial]:
        return self._trials

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        parser.addoption("--tb", dest="tbstyle", default="line")  # normally the terminal's

    def pytest_configure(self, config: pytest.Config) -> None:
        declare_marker(config)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(
        self, module_path: Path, parent: pytest.Collector
    ) -> pytest.Module | None:
        usual = _usual_tests(module_path)
        return _Unimported.from_parent(parent, path=module_path) if usual else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._collection_errors.append(str(report.longrepr))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.collected.set_result(None)
        while job := self.jobs.get():
            path, trials, verdict = job
            try:
                items = [item for item in session.items if item.path == path]
                if not items:
                    raise KitError("\n".join(["nothing was collected", *self._collection_errors]))
                verdict.set_result(self._judge(items, trials))
            except BaseException as error:
                verdict.set_exception(KitError(f"A hidden check in {path} is broken: {error!r}"))
        return True

    def _judge(self, items: list[pytest.Item], trials: Sequence[Trial]) -> set[str]:
        self._reports, self._bug = [], None
        criteria = {item.nodeid: criterion_of(item) for item in items}
        for item in items:
            self._trials = [t for t in trials if t.case.criterion == criteria[item.nodeid]]
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if self._bug:
            raise self._bug
        return {*criteria.values()} - {criteria[r.nodeid] for r in self._reports if not r.passed}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        """pytest's own report would render a traceback, which nobody reads."""
        error = call.excinfo and call.excinfo.value
        if isinstance(error, Exception) and not isinstance(error, AssertionError):
            self._bug = error  # the check's own fault, which must not cost the student
        ending: Any = "failed" if error else "passed", None, call.when
        return pytest.TestReport(item.nodeid, ("", 0, ""), {}, *ending)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)
