"""The output folder: the instructor's tables in it, and what an earlier run left there."""

import hashlib
import itertools
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.classroom.store import Store
from autograder.errors import KitError
from autograder.files import read_text

_READABLE = (".csv", ".xlsx", ".tsv", ".txt")
_REWRITTEN = ("grades.csv", "grades.xlsx")
_SAVING_SECONDS = 5


def table_in(out: Path, name: str) -> Path | None:
    """Find a table under any name that saving may have given it, preferring one with rows."""
    pattern = re.compile(rf"(?i)(copy of )?{name.removesuffix('s')}s?(?![a-z]).*(?<!\.bak)(?<!~)")
    found = sorted(p for p in out.glob("*") if p.is_file() and pattern.fullmatch(p.name))
    filled = [
        p for p in found if p.suffix.lower() != ".csv" or p.read_bytes().strip().splitlines()[1:]
    ]
    if filled[1:]:
        raise KitError(f"Both {filled[0]} and {filled[1]} have rows. Keep one of them.")
    if filled and filled[0].suffix.lower() not in _READABLE:
        raise KitError(f"{filled[0]} cannot be read. Save it as CSV or .xlsx, and move it away.")
    return next(iter(filled or found), None)


def earlier_results(out: Path) -> dict[str, Any]:
    with suppress(KitError, ValueError, LookupError, TypeError):
        results = json.loads(read_text(out / "results.json"))
        return results | {"students": dict(results["students"])}
    return {}


def earlier_students(out: Path) -> dict[str, Any]:
    return earlier_results(out).get("students", {})


def keep_copy(path: Path, why: str) -> Path:
    names = (path.with_stem(f"{path.stem}-{why}-{number}") for number in itertools.count(1))
    return Path(shutil.copy2(path, next(name for name in names if not name.exists())))


def keep_edits(out: Path, store: Store) -> list[str]:
    """Warnings about the grade files that someone has typed into, of which copies are kept."""
    written, results, warnings = store.notes("written"), out / "results.json", []
    for path in (out / name for name in _REWRITTEN if (out / name).is_file()):
        if path.name in written:
            edited = written[path.name] != _digest(path)
        else:  # an earlier release wrote it, just after results.json
            edited = (
                results.is_file()
                and path.stat().st_mtime > results.stat().st_mtime + _SAVING_SECONDS
            )
        if edited:
            warnings.append(
                f"{path.name} was edited, and is kept as {keep_copy(path, 'edited').name}. Edits "
                "there do not count: put changed marks in overrides.csv."
            )
    return warnings


def note_written(out: Path, store: Store) -> None:
    store.note("written", {name: _digest(out / name) for name in _REWRITTEN})


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
