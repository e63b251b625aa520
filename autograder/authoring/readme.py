"""The README.md at the top of a handout."""

import re
from collections.abc import Collection

from autograder.authoring.kit import KIT_COURSE
from autograder.authoring.record import Record, file_digest
from autograder.course.layout import Course
from autograder.files import read_text

README = "assignments/README.md"


def own_readme(course: Course) -> str:
    """Empty unless the instructor has written or edited one."""
    path = course.root / README
    is_ours = file_digest(path) == file_digest(KIT_COURSE / README)
    is_own = not is_ours and Record.read(course).is_edited(course.root, README)
    return read_text(path) if is_own else ""


def handout_readme(course: Course, packages: Collection[str]) -> str:
    """The instructor's, or else the kit's without what the course lacks. Never under our title."""
    text = read_text(KIT_COURSE / README)
    our_title, title = text.partition("\n")[0], f"# {course.settings.title}"
    if own := own_readme(course):
        return own.replace(our_title, title, 1)
    if not any(exercise.hints.is_file() for exercise in course.select()):
        text = re.sub(r"(?m)^\| get a hint.*\n", "", text)
    if not course.select_labs():
        text = _without_section(text, "Labs").replace(", with its labs", "")
    if not any((KIT_COURSE / "assignments" / name / "__init__.py").is_file() for name in packages):
        text = _without_section(text, "The given code")
    return text.replace(our_title, title, 1)


def _without_section(text: str, heading: str) -> str:
    return re.sub(rf"(?ms)^## {heading}\n.*?(?=^## |\Z)", "", text)
