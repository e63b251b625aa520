"""Adding a later week or a correction to a student's folder, without touching their work."""

import itertools
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from packaging.version import Version

from autograder import __version__
from autograder.answers.stamps import is_untouched, stamp_of
from autograder.cases import public
from autograder.cases.public import PublicChecks
from autograder.errors import KitError
from autograder.files import decode_text, write_whole
from autograder.student import manifest

MAX_MB = 200
Files = dict[str, bytes]


def update(root: Path, source: Path) -> list[str]:
    """Install the handout at `source`, and return the lines to show the student."""
    files = _read(source)
    theirs = json.loads(files.get(f"assignments/{manifest.FILENAME}", b"{}"))
    ours = manifest.Manifest.read(root)
    if "assignment_of" not in theirs:
        raise KitError(f"{source} is not a handout, or is older than your folder.")
    if theirs["title"] != ours.title and not {*ours.exercises} & {*theirs["assignment_of"]}:
        raise KitError(f"{source} is for another course: {theirs['title']}.")
    if _has_older_kit(files):
        files = {name: data for name, data in files.items() if "/_kit/" not in name}
    if not (root.parent / "pytest.ini").is_file():  # the folder above is not a handout's
        files = {name: data for name, data in files.items() if name.startswith("assignments/")}
    return list(_install(root, files)) or ["You have all of that already."]


def _has_older_kit(files: Files) -> bool:
    package = files.get("assignments/_kit/autograder/__init__.py", b"")
    found = re.search(rb'"(\d+(?:\.\d+)*)"', package)
    return bool(found and Version(found[1].decode()) < Version(__version__))


def _read(source: Path) -> Files:
    """By path from the handout's top. A browser may have unzipped it already."""
    try:
        if source.is_dir():
            files = dict(_folder(source))
        else:
            with zipfile.ZipFile(source) as archive:
                entries = [entry for entry in archive.infolist() if not entry.is_dir()]
                if sum(entry.file_size for entry in entries) > MAX_MB * 2**20:
                    raise KitError(
                        f"{source} unpacks to more than {MAX_MB} MB, so it is no handout."
                    )
                files = {entry.filename: archive.read(entry) for entry in entries}
    except (zipfile.BadZipFile, EOFError):
        raise KitError(f"{source} is not a zip that can be read. Download it again.") from None
    marker = "assignments/selfcheck.py"
    top = min(
        (name.removesuffix(marker) for name in files if name.endswith(marker)), key=len, default=""
    )
    files = {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}
    if any(".." in PurePosixPath(name).parts or re.search(r"^/|[:\\]", name) for name in files):
        raise KitError(f"{source} has a path that leads outside its folder.")
    return files


def _folder(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not re.search(r"(^|/)(\.|__pycache__)", name):
            yield name, path.read_bytes()


def _install(root: Path, files: Files) -> Iterator[str]:
    backups = (root / ".backups" / str(number) for number in itertools.count(1))
    backup, replaced = next(path for path in backups if not path.exists()), []
    exercises = [name.split("/")[1] for name in files if name.endswith(f"/{public.FILENAME}")]
    for name in exercises:
        checks = PublicChecks.from_data(json.loads(files[f"assignments/{name}/{public.FILENAME}"]))
        yield from _answer(root / name, checks)
        files.pop(f"assignments/{name}/{name}.py", None)
    for name, data in files.items():
        inside = name.removeprefix("assignments/")
        path = (root.parent if inside == name else root) / inside
        if name.endswith(".ipynb"):
            yield from _lab(path, data)
        elif not path.is_file():
            write_whole(path, data)
        elif path.read_bytes() != data:
            if not inside.startswith("_kit/") and path.suffix != ".json":
                write_whole(backup / f"{inside}.bak", path.read_bytes())
                replaced.append(inside)
            write_whole(path, data)
    if replaced:
        yield f"Replaced {', '.join(replaced)}. The earlier files are in {backup}."
    if "requirements.txt" in replaced:
        yield "Run again: pip install -r requirements.txt"


def _answer(folder: Path, new: PublicChecks) -> Iterator[str]:
    path, name, old = folder / f"{folder.name}.py", folder.name, None
    with suppress(KitError):
        old = PublicChecks.read(folder)
    if not path.exists():
        write_whole(path, new.stub)
        yield f"Added {name}."
        return
    if not old:
        yield f"Added the checks of {name}. Your {path.name} is as it was."
        return
    started = True
    with suppress(KitError):
        started = decode_text(path.read_bytes(), name).split() != old.stub.split()
    if not started and old.stub != new.stub:
        write_whole(path, new.stub)
    if (old.stub, old.rules, old.cases, old.points) != (new.stub, new.rules, new.cases, new.points):
        advice = " Your answer is as it was: check it again." if started else ""
        yield f"Corrected {name}.{advice}"
    for function, parameters in new.signatures.items():
        if old.signatures.get(function) != parameters:
            yield f"Warning: {name} now needs {function}({', '.join(parameters)})."
    for rule, text in new.rules.items():
        if old.rules.get(rule) != text:
            yield f"Warning: in {name}, the rule {rule} is now: {text}"
    if gone := [rule for rule in old.rules if rule not in new.rules]:
        yield f"Warning: {name} no longer has the rule {', '.join(gone)}."
    if banned := [thing for thing in new.forbidden if thing not in old.forbidden]:
        yield f"Warning: {name} now forbids {', '.join(banned)}."


def _lab(path: Path, data: bytes) -> Iterator[str]:
    own = path.read_bytes() if path.exists() else None
    if own is not None and stamp_of(own) == stamp_of(data):
        return
    if own is None or is_untouched(own):
        write_whole(path, data)
        yield f"{'Added' if own is None else 'Corrected'} the lab {path.name}."
    else:
        fresh = path.with_stem(f"{path.stem}-new")
        if list(_lab(fresh, data)):
            yield f"Your {path.name} is as it was. The corrected lab is beside it, as {fresh.name}."
