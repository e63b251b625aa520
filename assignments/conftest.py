"""Connects `pytest` to the public checks. Written by the kit."""

import pytest
from selfcheck import ROOT, api


def pytest_configure(config: pytest.Config) -> None:
    api.add_public_checks(ROOT, config.pluginmanager)
