"""The seq2seq-kit autograder. It knows no exercise by name."""

import sys
from types import ModuleType

from autograder import errors

__version__ = "1.3.0"

# Courses' probes import RuleBroken from `autograder.core.errors`, as the manual told them to.
core = sys.modules["autograder.core"] = ModuleType("autograder.core")
vars(core)["errors"] = sys.modules["autograder.core.errors"] = errors
