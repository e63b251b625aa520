"""Failures that may be the grading machine's doing rather than the answer's."""

import re
from collections.abc import Sequence

from autograder.core.cases import Observation, Outcome, Trial

_LACKS = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "PermissionError", "OSError")
# Where a later Python is more generous: f-strings, t-strings, type parameters, bare `except A, B`.
_NEWER = re.compile(r"""(?i)\b(r?[ft]|[ft]r)["']|^\s*(type \w+|(def|class) \w+\[|except [\w.]+,)""")


def lacking(
    trials: Sequence[Trial], load_failure: Observation | None, tracebacks: list[str]
) -> str:
    """What the answer failed for want of: a module, a file or a permission."""
    raised = {t.got.value for t in trials if t.failed and t.got.outcome == Outcome.RAISED}
    undefined = "NameError" in raised or any(t.got.outcome == Outcome.STOPPED for t in trials)
    if load_failure and load_failure.value in _LACKS and undefined:
        return load_failure.traceback.rpartition("\n")[2][:300]
    lines = (line for text in tracebacks for line in text.split("\n") if line.startswith(_LACKS))
    return next(lines, "")[:300] or next((name for name in _LACKS if name in raised), "")


def may_be_newer_syntax(source: str, line: int | None) -> bool:
    return bool(line and _NEWER.search("".join(source.split("\n")[line - 1 : line])))
