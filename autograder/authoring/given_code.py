"""Which given code goes to the students: all of the instructor's, and what they use of ours."""

import re
from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.kit import KIT_COURSE
from autograder.course.layout import Course


def handed_out(course: Course, readme: str) -> list[Path]:
    """The same for each week's handout. `readme` is the instructor's own, if they wrote one."""
    given = list(course.given_files())
    ours = {p for p in given if (KIT_COURSE / p.relative_to(course.root)).is_file()}
    # Hidden checks may reach given code through a module that they share.
    unused = ours | {*course.solutions.glob("*.py")}
    found, text = [*_sources(course), *({*given} - ours)], readme
    while found:
        text += "".join(f"\n{path.read_text('utf-8', 'replace')}" for path in found)
        found = [path for path in unused if _is_named(path, course, text)]
        unused -= {*found}
    return [path for path in given if path not in unused]


def _sources(course: Course) -> Iterator[Path]:
    for exercise in course.select():
        paths = [exercise.page, exercise.hints, exercise.probe, *exercise.private.rglob("*.py")]
        yield from filter(Path.is_file, paths)
    for lab in course.select_labs():
        yield from filter(Path.is_file, course.lab_files(lab))


def _is_named(path: Path, course: Course, text: str) -> bool:
    """In code or in prose, where a package's bare name may be just a word."""
    package, module = path.parent.name, path.stem
    if path.parent == course.solutions:
        return bool(re.search(rf"\b(from|import) {re.escape(module)}\b", text))
    if not re.search(rf"\b(from|import) {package}\b|\b{package}[./]\w|`{package}/?`", text):
        return False
    imported = rf"from (?:{package}|\.) import (\([^)]*|.*)\b{module}\b"
    named = rf"(\b{package}[./]|from \.){module}\b|\b{module}\.py\b|{imported}"
    return module == "__init__" or bool(re.search(named, text))
