"""Connects `pytest` to the public checks. Grading never uses this file."""

import pytest
from selfcheck import ROOT, find_kit

find_kit()


def pytest_configure(config: pytest.Config) -> None:
    from autograder.student.plugin import SelfCheckPlugin

    config.pluginmanager.register(SelfCheckPlugin(ROOT))
