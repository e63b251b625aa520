"""The students' copy of a course, built from an allow-list."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import autograder
from autograder.authoring.build import outline_text
from autograder.authoring.labs import lab_notebook
from autograder.core import outline, public
from autograder.core.errors import KitError
from autograder.core.files import read_text, write_whole
from autograder.course.layout import Course, Exercise
from autograder.course.markers import make_stub, solution_regions

_SHARED = ("README.md", "requirements.txt", "conftest.py", "selfcheck.py", "__main__.py")
_PER_EXERCISE = ("README.md", "hints.md", "probe.py", public.FILENAME, "test_{}.py")
_STUDENT_SIDE = ("__init__.py", "core/*.py", "student/*.py")
# Shorter lines, such as `return total / count`, turn up in honest text too.
MIN_SECRET_LINE = 45


def student_files(course: Course, exercises: Sequence[Exercise]) -> dict[str, bytes]:
    """What goes in a student's `assignments/`, by relative path."""
    paths = [course.assignments / name for name in _SHARED] + list(course.given_files())
    for exercise in exercises:
        paths += [exercise.public / name.format(exercise.name) for name in _PER_EXERCISE]
    files = {
        path.relative_to(course.assignments).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file()
    }
    files[outline.FILENAME] = outline_text(course, exercises).encode()
    # Never the stub on disk, which the instructor may have filled in.
    files |= {f"{e.name}/{e.name}.py": e.checks.stub.encode() for e in exercises}
    # Under _kit, it cannot be imported by accident in place of the installed package.
    package = Path(autograder.__file__).parent
    for path in sorted(path for pattern in _STUDENT_SIDE for path in package.glob(pattern)):
        files[f"_kit/autograder/{path.relative_to(package).as_posix()}"] = path.read_bytes()
    return files


def handout_files(course: Course, exercises: Sequence[Exercise]) -> dict[str, bytes]:
    files = {f"assignments/{path}": data for path, data in student_files(course, exercises).items()}
    for lab in course.labs_for(exercises):
        files[f"assignments/labs/{lab}.ipynb"] = json.dumps(
            lab_notebook(course, lab), indent=1
        ).encode()
        files["requirements-labs.txt"] = b"-r requirements.txt\njupyterlab\nmatplotlib>=3.8\n"
    for name in ("README.md", "requirements.txt"):
        files[name] = files.pop(f"assignments/{name}", b"")
    files["pytest.ini"] = b"[pytest]\ntestpaths = assignments\n"
    return files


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
    for path, candidates in secret.items():
        for line in (" ".join(line.split()) for line in candidates):
            plumbing = line.startswith(("import ", "from ", "def ")) or line in stub
            if len(line) >= MIN_SECRET_LINE and not plumbing:
                yield path, line


def require_no_leak(course: Course, files: dict[str, bytes]) -> None:
    if found := leaks(course, files):
        raise KitError("\n".join(["Nothing was written, as it would give away a secret:", *found]))


def zipped(files: dict[str, bytes], executable: Sequence[str] = ()) -> bytes:
    """The same bytes for the same files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if path in executable else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_handout(course: Course, exercises: Sequence[Exercise], out: Path) -> Path:
    """Write the folder and the zip beside it, whose path is returned."""
    out = out.resolve()
    files = handout_files(course, exercises)
    require_no_leak(course, files)
    archive = out.with_name(f"{out.name}.zip")
    for path in _replaceable(out, archive):
        path.unlink()
    for folder in sorted((p for p in out.rglob("*") if p.is_dir()), reverse=True):
        folder.rmdir()
    for name, data in files.items():
        write_whole(out / name, data)
    write_whole(archive, zipped({f"{out.name}/{name}": data for name, data in files.items()}))
    return archive


def _replaceable(out: Path, archive: Path) -> list[Path]:
    """The files now in `out`, provided that they are an earlier handout that nobody changed."""
    if out.is_file():
        raise KitError(f"{out} is a file. Name a folder with --out.")
    present = [path for path in out.rglob("*") if not path.is_dir()]
    earlier: dict[str, bytes] = {}
    if present and zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as old:
            earlier = {name.partition("/")[2]: old.read(name) for name in old.namelist()}
    for path in present:
        cache = {"__pycache__", ".pytest_cache"} & set(path.relative_to(out).parts)
        if not cache and earlier.get(path.relative_to(out).as_posix()) != path.read_bytes():
            raise KitError(f"{path} would be lost. Move it, or name a new folder with --out.")
    return present
