"""When one worker may run one answer after another.

This guards against accidents, and not against attacks. So a confined worker is shared only by
one student's own answers, and a portable one, which has no guards anyway, by the class.
"""

import ast
import builtins
import importlib
import re
import sys
from collections.abc import Collection
from types import ModuleType

import psutil

from autograder.answers.answer import Answer
from autograder.answers.syntax import try_parse

LIBRARIES = """
    __future__ bisect collections copy dataclasses fractions functools heapq itertools math numpy
    operator random statistics torch typing
""".split()  # noqa: SIM905
MAX_GROWTH_MB = 100
# Names that reach settings, hooks, files or other modules, which no namespace would show.
_REACHING = re.compile(
    r"(set(?!default$)|register|use_|enable_|disable_|save|load|dump)\w.*|__(?!init__|name__).*"
    r"|_C|backends|exec|eval|compile|open|globals|vars|getattr|delattr|save|load|tofile"
    r"|os|sys|distributed|multiprocessing|overrides|library|_\w*(hooks|dynamo)"
)


def is_self_contained(answer: Answer, given: Collection[str]) -> bool:
    """Whether its text imports and names nothing that could change the process for good."""
    allowed = {*LIBRARIES, *given, *(helper.partition(".")[0] for helper in answer.helpers)}
    for source in (answer.source, *answer.helpers.values()):
        if not (tree := try_parse(source)):
            return False
        for node in ast.walk(tree):
            if type(node) is ast.Name:
                names = [node.id]
            elif type(node) is ast.Attribute:
                is_own = type(node.value) is ast.Name and node.value.id == "self"
                if type(node.ctx) is not ast.Load and not is_own:
                    return False
                names = [node.attr]
            elif isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias.name.rpartition(".")[2] for alias in node.names]
                imported = [alias.name for alias in node.names]
                modules = imported if isinstance(node, ast.Import) else [node.module or ""]
                if any(module.partition(".")[0] not in allowed for module in modules):
                    return False
            else:
                continue
            if any(map(_REACHING.fullmatch, names)):
                return False
    return True


class Baseline:
    """What the libraries' modules and classes held before any answer ran."""

    def __init__(self, given: Collection[str]) -> None:
        for name in (*LIBRARIES, "numpy.random"):
            importlib.import_module(name)
        watched = {*LIBRARIES, *given}
        modules = [m for name, m in sys.modules.items() if name.partition(".")[0] in watched]
        members = (member for module in modules for member in vars(module).values())
        classes = {id(member): member for member in members if issubclass(type(member), type)}
        self._held = [(vars(x), dict(vars(x))) for x in (builtins, *modules, *classes.values())]
        self._memory = psutil.Process().memory_info().rss

    def holds(self) -> bool:
        for now, before in self._held:
            added = now.keys() - before.keys() if len(now) != len(before) else ()
            if any(now.get(name, now) is not value for name, value in before.items()) or any(
                type(now[name]) is not ModuleType and name not in _BOOKKEEPING for name in added
            ):
                return False
        return psutil.Process().memory_info().rss - self._memory < MAX_GROWTH_MB * 2**20


_BOOKKEEPING = ("__warningregistry__", "__slotnames__", "__annotations__")
