"""Lets `pytest solutions --answers DIR` run the hidden checks. Written by the kit."""

from autograder import api


def pytest_addoption(pluginmanager: object) -> None:
    api.add_hidden_checks(pluginmanager)
