"""Keeping a copy of a student's work, and putting it back when a handout has landed on it."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.answers.stamps import is_edited, stamp_of
from autograder.answers.syntax import try_parse, unwritten
from autograder.cases import public
from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.student import parity
from autograder.student.copies import Copies, copies_for
from autograder.student.manifest import Manifest
from autograder.student.places import is_unpacked_notebook, lab_documents, shown_path

MAX_FILE_MB = 20
# Left beside the labs. While it is there, a lab that is gone was deleted or renamed on purpose.
LAB_MARKER = ".work-is-kept"
_SHIMS = ("selfcheck.py", "__main__.py", "conftest.py")
_NOT_WORK = ("_kit", "__pycache__", "venv", "site-packages", "borrowed")


def protect_work(root: Path) -> list[str]:
    """Restore what was lost, then keep what has changed. Returns what to tell the student.

    No trouble with the copies is allowed to stop a self-check.
    """
    if not _is_a_students_folder(root):
        return []
    manifest, messages = Manifest.read(root), list[str]()
    places = copies_for(root, manifest.title)
    for copies in places:
        with suppress(OSError):
            if pieces := copies.pieces():
                for piece in pieces:
                    messages += _restore(root, piece, copies.latest(piece), places)
                break
    try:
        for piece, files in _work(root, Manifest.read(root)):
            if not _keep(places, piece, files):
                raise OSError("no folder for it can be written to")
    except OSError as error:
        messages.append(f"No spare copy of your work was kept ({error}). Make one yourself.")
    return messages


def stop_restoring(root: Path, pieces: Collection[str] | None = None) -> None:
    """After a fresh start that was asked for. The copies themselves stay."""
    for copies in copies_for(root, Manifest.read(root).title):
        for piece in copies.pieces() if pieces is None else pieces:
            copies.stop_restoring(piece)


def keep_cells(root: Path, exercise: str, source: str) -> list[str]:
    """An open notebook cannot be written to, so this only says where the lost answer is."""
    with suppress(OSError, KitError):
        places, name = copies_for(Path.cwd(), Manifest.read(root).title), f"{exercise}.py"
        piece, functions = f"cells-{exercise}", _checks(root, exercise)["signatures"]
        if _unwritten(source, functions) != {*functions}:
            _keep(places[-1:], piece, {name: source.encode(errors="replace")})
        elif places and (copy := places[-1].latest(piece).get(name)):
            return [f"Your {exercise} cell is a stub again. What you last checked is in {copy}."]
    return []


def _is_a_students_folder(root: Path) -> bool:
    # An answer that came back in an instructor's folder could be released to the class.
    in_nbgrader_course = any((up / "s2s.json").is_file() for up in root.resolve().parents[:3])
    is_handed_out = (root / parity.FILENAME).is_file()
    return is_handed_out and not in_nbgrader_course and not is_unpacked_notebook(root)


def _keep(places: list[Copies], piece: str, files: dict[str, bytes]) -> bool:
    kept = False
    for copies in places:
        with suppress(OSError):
            copies.keep(piece, files)
            kept = True
    return kept


def _work(root: Path, manifest: Manifest) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each exercise that was started, with every module that it might import, and each lab."""
    elsewhere = [*manifest.exercises, *manifest.given, *_SHIMS]
    modules = [path for path in _files(root, elsewhere) if path.suffix == ".py"]
    for name in manifest.exercises:
        if _is_started(root, name):
            yield name, _contents(root, [*_files(root / name), *modules])
    notebooks = [*root.glob("labs/*.ipynb"), *root.glob("lab_*.ipynb")]
    for name, data in _contents(root, [*notebooks, *lab_documents(root)]).items():
        if not name.endswith(".ipynb") or is_edited(data):
            with suppress(OSError):
                (root / name).with_name(LAB_MARKER).touch()
            yield f"lab-{Path(name).name}", {name: data}


def _files(folder: Path, leaving_out: Collection[str] = ()) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        skipped = {*_NOT_WORK, *(leaving_out if Path(parent) == folder else ())}
        folders[:] = [name for name in folders if name not in skipped and name[0] != "."]
        for name in files:
            if name not in skipped and name[0] != "." and not name.endswith(".bak"):
                yield Path(parent, name)


def _contents(root: Path, paths: list[Path]) -> dict[str, bytes]:
    found = {}
    for path in paths:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_FILE_MB * 2**20:
                found[path.relative_to(root).as_posix()] = path.read_bytes()
    return found


def _is_started(root: Path, name: str) -> bool:
    """An empty file is not work: an editor may empty one before it saves."""
    with suppress(KitError):
        return bool(read_text(root / name / f"{name}.py").strip()) and not _is_stub(root, name)
    return False


def _is_stub(root: Path, name: str) -> bool:
    with suppress(KitError):
        stub: str = _checks(root, name)["stub"]
        return read_text(root / name / f"{name}.py").split() == stub.split()
    return False


def _checks(root: Path, name: str) -> dict[str, Any]:
    return public.read_stored(root / name)


def _unwritten(source: str, functions: Collection[str]) -> set[str]:
    tree = try_parse(source)
    return {*unwritten(tree, functions)} if tree else set()


def _restore(root: Path, piece: str, kept: dict[str, Path], places: list[Copies]) -> list[str]:
    try:
        if f"{piece}/{piece}.py" in kept:
            return _restore_answer(root, piece, kept)
        if not piece.startswith("lab-") or not kept:
            return []
        [(name, copy)] = kept.items()
        if (root / name).exists() or not (root / name).with_name(LAB_MARKER).exists():
            return _restore_lab(root / name, copy.read_bytes())
        for copies in places:
            copies.stop_restoring(piece)
        return []
    except (OSError, KitError) as error:
        folder = next(iter(kept.values())).parent
        return [f"Your work on {piece} could not be put back ({error}). Copies are in {folder}."]


def _restore_answer(root: Path, name: str, kept: dict[str, Path]) -> list[str]:
    answer = f"{name}/{name}.py"
    path = root / answer
    if path.exists() and not _is_stub(root, name):
        return _partly_lost(root, name, kept[answer])
    what_happened = "had turned back into the stub" if path.exists() else "was missing"
    # A later week's folder lacks this exercise's checks. A corrected one has newer checks.
    handed_out = ("README.md", "hints.md", "probe.py", public.FILENAME, f"test_{name}.py")
    has_checks = (root / name / public.FILENAME).is_file()
    newer = {f"{name}/{file}" for file in handed_out} if has_checks else set()
    for other, copy in kept.items():
        if other != answer and other not in newer and not (root / other).exists():
            write_whole(root / other, copy.read_bytes())
    write_whole(path, kept[answer].read_bytes())
    return [
        f"{answer} {what_happened}, so your work was restored as you last checked it.",
        f"To start it again instead, run: python {shown_path(root)} reset {name}",
    ]


def _partly_lost(root: Path, name: str, copy: Path) -> list[str]:
    """New work on top of a stub is not replaced, but the earlier work must not go unnoticed."""
    with suppress(KitError):
        now, before = read_text(root / name / f"{name}.py"), read_text(copy)
        if now != before and try_parse(before):
            functions = _checks(root, name)["signatures"]
            if lost := sorted(_unwritten(now, functions) - _unwritten(before, functions)):
                return [
                    f"In {name}/{name}.py, you had written {', '.join(lost)}, and the stub is "
                    f"back there. The version that you checked before is in {copy}."
                ]
    return []


def _restore_lab(path: Path, kept: bytes) -> list[str]:
    if not path.exists():
        write_whole(path, kept)
        return [f"{path.name} was missing, so it was restored as it was at your last self-check."]
    if path.suffix != ".ipynb" or is_edited(blank := path.read_bytes()):
        return []
    messages = [
        f"{path.name} had turned back into the blank lab, so your work was restored as it was at "
        "your last self-check. If it is open, close it without saving, and open it again."
    ]
    corrected = path.with_stem(f"{path.stem}-new")
    is_free = not corrected.exists() or not is_edited(corrected.read_bytes())
    if stamp_of(blank) != stamp_of(kept) and is_free:
        write_whole(corrected, blank)
        messages.append(f"The corrected lab is beside it, as {corrected.name}.")
    write_whole(path, kept)
    return messages
