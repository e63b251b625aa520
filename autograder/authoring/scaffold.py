"""Starting a course, or a new exercise in one."""

import json
import re
import secrets
from pathlib import Path

from autograder.authoring.build import apply, manifest_text, pending_changes
from autograder.authoring.kit import FRAME, KIT_COURSE
from autograder.authoring.record import Record, course_files
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.settings import LABEL, SETTINGS, check_name
from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.student import manifest

TEMPLATES = Path(__file__).with_name("templates")
_ENTRY = """
[exercises.{name}]
assignment = "{assignment}"
points = 10
criteria = {{ values = 7, errors = 3 }}
"""


def init_course(target: Path, empty: bool = False, title: str | None = None) -> None:
    """A copy of the course that comes with the kit, or only its frame, with a seed of its own."""
    origin = Course.find(KIT_COURSE)
    if target.is_file() or any((target / part).exists() for part in ("assignments", "solutions")):
        raise KitError(f"{target} is a file, or holds a course already. Name a new folder.")
    for name in FRAME if empty else course_files(KIT_COURSE):
        write_whole(target / name, (KIT_COURSE / name).read_bytes())
    (target / "solutions").chmod(0o700)
    for exercise in () if empty else origin.select():
        write_whole(target / exercise.stub.relative_to(origin.root), exercise.checks.stub)
    title = title or (target.resolve().name if empty else origin.settings.title)
    write_whole(target / SETTINGS, _settings(title, empty))
    write_whole(target / "assignments" / manifest.FILENAME, manifest_text(Course.find(target)))
    Record.of(target).write(target)


def _settings(title: str, empty: bool) -> str:
    text = read_text(KIT_COURSE / SETTINGS)
    if empty:
        text = text.partition("\n[exercises.")[0]
    values = {"title": json.dumps(title, ensure_ascii=False), "seed": secrets.randbelow(10**12)}
    return re.sub(r"(?m)^(title|seed) = .*", lambda line: f"{line[1]} = {values[line[1]]}", text)


def new_exercise(course: Course, name: str, assignment: str) -> list[Path]:
    """A small exercise that is already proven. Returns the files to edit."""
    try:
        check_name(name)
    except ValueError as error:
        raise KitError(f"{error}.") from None
    if not re.fullmatch(LABEL, assignment):
        raise KitError(f"The assignment {assignment!r} must be letters, digits, _ and -.")
    for folder in (course.assignments, course.solutions):
        if (
            name in course.settings.exercises
            or any(folder.glob(f"{name}.py"))
            or (folder / name).exists()
        ):
            raise KitError(f"The name {name} is taken in {folder}.")
    written = _places(course.root, name)
    for template, path in written.items():
        write_whole(path, read_text(template).replace("NAME", name))
    settings = course.root / SETTINGS
    write_whole(settings, read_text(settings) + _ENTRY.format(name=name, assignment=assignment))
    course = Course.find(course.root)
    apply(pending_changes(course, [course.exercises[name]]))
    return [*written.values(), settings]


def is_optional(path: Path) -> bool:
    return path.name in ("hints.md", "mistakes.py") or path.parent.name == "alternatives"


def leftover_scaffold(exercise: Exercise) -> list[str]:
    """Sentences of the example, in an exercise that has become something else."""
    root, found = exercise.public.parents[1], {}
    for template, path in _places(root, exercise.name).items():
        text = read_text(template).replace("NAME", exercise.name)
        own = " ".join(read_text(path).split()) if path.is_file() else ""
        if path == exercise.reference and own == " ".join(text.split()):
            return []
        prose = re.findall(r"[A-Z][a-z]+ [^\n\"*#]{25,}", text)
        found[path] = next(
            (p for p in prose if p in own and "README" not in p and "In `" not in p), ""
        )
    return [
        f"{path.relative_to(root)} still has the scaffold's text: {text}"
        + (" You may delete the file." if is_optional(path) else "")
        for path, text in found.items()
        if text
    ]


def _places(root: Path, name: str) -> dict[Path, Path]:
    places = {}
    for template in sorted(TEMPLATES.rglob("*.in")):
        side, *rest = template.relative_to(TEMPLATES).with_suffix("").parts
        places[template] = root.joinpath(side, name, *(part.replace("NAME", name) for part in rest))
    return places
