"""Looking for the course's secrets in files that are meant for students."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.markers import make_stub, solution_regions
from autograder.errors import KitError
from autograder.files import read_text

# Shorter lines, such as `return total / count`, turn up in honest text too.
MIN_SECRET_LINE = 45


def leaks(course: Course, files: dict[str, bytes]) -> list[str]:
    """Lines of a reference, another right answer, a hidden check or a rubric in `files`."""
    texts = {path: " ".join(data.decode(errors="replace").split()) for path, data in files.items()}
    secrets = [found for exercise in course.select() for found in _secret_lines(exercise)]
    for rubric in course.solutions.glob("labs/*.md"):
        lines = (" ".join(line.split()) for line in read_text(rubric).split("\n"))
        secrets += [(rubric, line) for line in lines if len(line) >= MIN_SECRET_LINE]
    return [
        f"{path} contains a line of {origin.relative_to(course.root)}: {line}"
        for origin, line in secrets
        for path, text in texts.items()
        if line in text and "_kit/" not in path
    ]


def _secret_lines(exercise: Exercise) -> Iterator[tuple[Path, str]]:
    source = read_text(exercise.reference)
    lines = source.split("\n")
    marked = [lines[i] for region in solution_regions(source, exercise.reference) for i in region]
    secret = {exercise.reference: marked}
    for path in (exercise.hidden_checks, *exercise.alternatives):
        secret[path] = read_text(path).split("\n")
    stub = " ".join(make_stub(source, exercise.reference).split())
    # A driver or an assertion goes out with its cases.
    with suppress(KitError):  # one that is not built yet is in no handout
        shipped = {text for c in exercise.checks.cases for text in (c.driver, c.assertion)}
        stub += " ".join(" ".join(shipped).split()).replace("'", '"')
    for path, candidates in secret.items():
        for line in (" ".join(line.split()) for line in candidates):
            plumbing = line.startswith(("import ", "from ", "def ", "class "))
            plumbing |= line in stub or line.replace("'", '"') in stub
            if len(line) >= MIN_SECRET_LINE and not plumbing:
                yield path, line


def require_no_leak(course: Course, files: dict[str, bytes]) -> None:
    if found := leaks(course, files):
        raise KitError("\n".join(["Nothing was written, as it would give away a secret:", *found]))
