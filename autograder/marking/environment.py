"""Failures that may be the grading machine's doing rather than the answer's."""

import re
import sys
from collections.abc import Sequence

from autograder.answers import library
from autograder.answers.answer import Answer
from autograder.answers.syntax import try_parse
from autograder.cases.case import Observation, Outcome, Trial
from autograder.marking.evidence import Evidence

_LACKS = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "PermissionError", "OSError")
# Where a later Python is more generous: f-strings, t-strings, type parameters, bare `except A, B`.
_NEWER = re.compile(r"""(?i)\b(r?[ft]|[ft]r)["']|^\s*(type \w+|(def|class) \w+\[|except [\w.]+,)""")
_NO_ATTRIBUTE = re.compile(
    r"(?m)^AttributeError: (?:module '((?:torch|numpy)[\w.]*)'|'(Tensor|numpy.ndarray)' object)"
    r" has no attribute '(\w+)'"
)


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


def missing_names(answer: Answer, trials: Sequence[Trial], tracebacks: list[str]) -> list[str]:
    """Library names that the answer fails for want of, and that a later release may have."""
    raised = {t.got.value for t in trials if t.failed and t.got.outcome == Outcome.RAISED}
    undefined = any(t.got.outcome == Outcome.STOPPED and t.got.value == "missing" for t in trials)
    if not (undefined or raised & {"AttributeError", "ImportError", "NameError"}):
        return []
    found = set()
    for tree in filter(None, map(try_parse, (answer.source, *answer.helpers.values()))):
        for owner, name in {used[:2] for used in library.names_used(tree)}:
            offered = library.names_here(owner) if library.is_standard(owner) else None
            if offered and name not in offered and name[0] != "_":
                found.add(f"{owner}.{name}")
    # This process may not have torch loaded, so for that we go by what the worker said.
    for module, kind, name in _NO_ATTRIBUTE.findall("\n".join(tracebacks)):
        mistaken_for_another_type = kind and any(hasattr(t, name) for t in (list, dict, str, float))
        if not mistaken_for_another_type:
            found.add(f"{module or kind}.{name}")
    return sorted(found)[:5]


def environment_flag(answer: Answer, evidence: Evidence, tracebacks: list[str]) -> str:
    """For the instructor, if the answer uses a library name that this machine does not have."""
    if evidence.load_failure:
        tracebacks = [*tracebacks, evidence.load_failure.traceback]
    names = missing_names(answer, evidence.trials, tracebacks)
    return _missing_names_flag(names) if names else ""


def _missing_names_flag(names: list[str]) -> str:
    python = "{}.{}".format(*sys.version_info)
    return (
        f"it loses points for using {', '.join(names)}, which the grader (Python {python}) lacks. "
        "That may be a slip, or a name from a later release."
    )


def may_be_newer_syntax(source: str, line: int | None) -> bool:
    return bool(line and _NEWER.search("".join(source.split("\n")[line - 1 : line])))
