"""The students' copy of a course, built from an allow-list."""

import json
import pkgutil
import site
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from autograder.answers import library
from autograder.answers.stamps import stamped
from autograder.authoring.build import handout_manifest_text
from autograder.authoring.given_code import handed_out
from autograder.authoring.kit import KIT_COURSE, PACKAGE, kit_requirements
from autograder.authoring.labs import lab_notebook
from autograder.authoring.leaks import require_no_leak
from autograder.authoring.old_shims import is_old_shim
from autograder.authoring.readme import handout_readme, own_readme
from autograder.authoring.record import Record
from autograder.cases import public
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import read_text, write_whole, zipped
from autograder.grading.digests import contents, digest, environment_digest
from autograder.student import manifest, parity
from autograder.student.keeping import stop_restoring

_REQUIRED = ("torch", "numpy", "pytest>", "chardet")
_SHIMS = ("selfcheck.py", "__main__.py", "conftest.py")
_PER_EXERCISE = ("README.md", "hints.md", "probe.py", public.FILENAME, "test_{}.py")
# The parts of the kit that ship in a handout.
_STUDENT_SIDE = (
    "__init__.py", "api.py", "errors.py", "evaluation.py", "files.py", "answers/*.py", "calls/*.py",
    "cases/*.py", "feedback/*.py", "marking/*.py", "quiz/*.py", "repair/**/*.py",
    "runner/*.py", "student/*.py",
)  # fmt: skip


def student_files(course: Course, exercises: Sequence[Exercise]) -> dict[str, bytes]:
    """What goes in a student's `assignments/`, by relative path."""
    paths = handed_out(course, own_readme(course))
    packages = [name for name in course.given if course.assignments / name / "__init__.py" in paths]
    for exercise in exercises:
        paths += [exercise.public / name.format(exercise.name) for name in _PER_EXERCISE]
        paths += exercise.pictures().values()
    files = {
        path.relative_to(course.assignments).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file()
    }
    files |= {name: _shim(course, name) for name in _SHIMS}
    files["README.md"] = handout_readme(course, packages).encode()
    files["requirements.txt"] = _requirements(course).encode()
    files[manifest.FILENAME] = handout_manifest_text(course, exercises, packages).encode()
    files[parity.FILENAME] = _grader_facts(course, packages).encode()
    # Never the stub on disk, which the instructor may have filled in.
    files |= {f"{e.name}/{e.name}.py": e.checks.stub.encode() for e in exercises}
    # Under _kit, it cannot be imported by accident in place of the installed package.
    for path in sorted(path for pattern in _STUDENT_SIDE for path in PACKAGE.glob(pattern)):
        files[f"_kit/autograder/{path.relative_to(PACKAGE).as_posix()}"] = path.read_bytes()
    return files


def _shim(course: Course, name: str) -> bytes:
    """The installed kit's, unless the instructor has edited the course's own."""
    if not Record.read(course).is_edited(course.root, f"assignments/{name}"):
        return (KIT_COURSE / "assignments" / name).read_bytes()
    if is_old_shim(path := course.assignments / name):
        raise KitError(
            f"{path} is from release 1.0.0, and would not work for students. Run `s2s upgrade`, "
            "which shows how it differs from the kit's, and make those changes in it."
        )
    return path.read_bytes()


def _grader_facts(course: Course, packages: Sequence[str]) -> str:
    """Grading is taken to happen where the handout is made."""
    installed = pkgutil.iter_modules([*site.getsitepackages(), site.getusersitepackages()])
    facts = parity.GraderFacts(
        python=list(sys.version_info[:2]),
        packages=sorted({"autograder", "numpy", "torch", *(module.name for module in installed)}),
        given={
            path.relative_to(course.assignments).as_posix(): parity.text_digest(path)
            for path in course.given_files()
            if path.relative_to(course.assignments).parts[0] in packages
        },
        standard_library=sorted(sys.stdlib_module_names),
        names=library_names(course),
    )
    return json.dumps({"version": parity.VERSION, **vars(facts)}) + "\n"


def library_names(course: Course) -> dict[str, str]:
    """Asked of another process, since it takes importing every module, and then kept."""
    installed = digest(environment_digest(), contents([Path(library.__file__)]))
    kept = course.solutions / "__pycache__" / f"library-{installed[:16]}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(kept.read_bytes()))
    command = [sys.executable, "-P", library.__file__]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise KitError(f"Could not list what this Python's libraries offer:\n{done.stderr}")
    with suppress(OSError):  # a read-only course asks each time
        write_whole(kept, done.stdout.splitlines()[-1])
    return dict(json.loads(done.stdout.splitlines()[-1]))


def _requirements(course: Course) -> str:
    """What this kit needs, then whatever the course's own requirements.txt adds."""
    own = course.assignments / "requirements.txt"
    added = read_text(own).splitlines() if own.is_file() else []
    added = [line for line in added if line.strip() and not line.startswith("#")]
    return "\n".join(dict.fromkeys([*kit_requirements(_REQUIRED), *added])) + "\n"


def handout_files(course: Course, exercises: Sequence[Exercise]) -> dict[str, bytes]:
    files = {f"assignments/{path}": data for path, data in student_files(course, exercises).items()}
    for lab in course.labs_completed_by(exercises):
        files[f"assignments/labs/{lab}.ipynb"] = stamped(lab_notebook(course, lab))
        files["requirements-labs.txt"] = b"-r requirements.txt\njupyterlab\nmatplotlib>=3.8\n"
    for name in ("README.md", "requirements.txt"):
        files[name] = files.pop(f"assignments/{name}")
    files["pytest.ini"] = b"[pytest]\ntestpaths = assignments\n"
    return files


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
    stop_restoring(out / "assignments")  # or an instructor's trial answers would come back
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
        is_cache = {"__pycache__", ".pytest_cache"} & set(path.relative_to(out).parts)
        if not is_cache and earlier.get(path.relative_to(out).as_posix()) != path.read_bytes():
            raise KitError(f"{path} would be lost. Move it, or name a new folder with --out.")
    return present
