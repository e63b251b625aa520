"""The name by which courses from release 1.0 import the plugin."""

from autograder.grading.plugin import *  # noqa: F403
