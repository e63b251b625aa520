"""Lets `pytest solutions --answers DIR` run the hidden checks on one student's files."""

from autograder.grading.byhand import *  # noqa: F403
