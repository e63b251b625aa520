"""Bringing a course up to the installed kit. It is tried on a copy first."""

import difflib
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from packaging.version import Version

from autograder import __version__
from autograder.authoring.kit import FRAME, KIT_COURSE, changelog
from autograder.authoring.readme import README
from autograder.authoring.record import RECORD, Record, course_files, file_digest
from autograder.course.layout import Course
from autograder.course.settings import SETTINGS
from autograder.errors import KitError
from autograder.files import read_text, write_whole

_GENERATED = re.compile(r"assignments/(course\.json|(\w+)/(checks\.json|(test_)?\2\.py))")


class Upgrade:
    """`staged` becomes the upgraded course. The real one is untouched until `apply`."""

    def __init__(self, course: Course, staged: Path) -> None:
        self._course, self._staged = course, staged
        self._old, self._new = Record.read(course), Record.of(KIT_COURSE)
        if Version(self._old.kit) > Version(__version__):
            raise KitError(f"The course is from release {self._old.kit}, after this {__version__}.")
        self._own = {n: file_digest(course.root / n) for n in course_files(course.root)}
        # A course that has no folder from ours gets none.
        self._has_ours = course.root == KIT_COURSE.resolve() or any(
            _folder(name) and name in self._own for name in self._old.files
        )
        if not self._has_ours:
            frame = {*FRAME, *({README} & self._old.files.keys())}
            self._old, self._new = self._old.only(frame), self._new.only(frame)
        self._held_back: dict[str, str] = {}
        self._edited: list[str] = []
        for name in self._own:
            _copy(course.root, staged, name)
        if course.root != KIT_COURSE.resolve() and (replaced := self._replace_untouched()):
            self._rebuild(replaced)
        names = sorted({*self._own, *course_files(staged)})
        self._changed = [n for n in names if _bytes(course.root / n) != _bytes(staged / n)]
        self.needed = bool(self._changed) or self._old.kit != __version__
        self.report = "\n".join(self._report())

    def apply(self) -> Path:
        """Returns the folder with the backup."""
        root, stamp = self._course.root, f"{datetime.now():%Y-%m-%d-%H%M%S}"
        backup = self._course.solutions / ".backups" / f"{stamp}-before-{__version__}"
        write_whole(backup / "report.txt", self.report + "\n")
        for name in (*self._changed, RECORD):
            _copy(root, backup, name)
        for name in self._changed:
            _copy(self._staged, root, name)
        kept = {n: d for n, d in self._old.files.items() if _folder(n) in self._held_back}
        fresh = {n: d for n, d in self._new.files.items() if _folder(n) not in self._held_back}
        Record(__version__, fresh | kept).write(root)
        return backup

    def _replace_untouched(self) -> list[str]:
        old, new, replaced = self._old.files, self._new.files, []
        # An exercise of the instructor's own may have the name of one that the kit now brings.
        own_folders = {*map(_folder, self._own)} - {*map(_folder, old)}
        for name in sorted({*old, *new} - {SETTINGS.as_posix(), RECORD}):
            own = self._own.get(name)
            if own == new.get(name):
                continue
            if _folder(name) in own_folders:
                self._held_back[_folder(name)] = "you have a folder of this name already."
            elif own == old.get(name):
                _copy(KIT_COURSE, self._staged, name)
                replaced.append(name)
            elif own and not _GENERATED.fullmatch(name):
                self._edited.append(name)
        return replaced

    def _rebuild(self, replaced: list[str]) -> None:
        """An exercise whose new files do not fit the instructor's edits keeps all its old ones."""
        if not self._course.exercises or not self._build_error():
            return
        for exercise in self._course.exercises:
            if error := self._build_error("--only", exercise):
                self._held_back[exercise] = f"its new files do not build with yours. {error}"
                for name in replaced:
                    if _folder(name) == exercise:
                        _copy(self._course.root, self._staged, name)
        if error := self._build_error():
            raise KitError(f"Nothing was changed, as the upgraded course does not build. {error}")

    def _build_error(self, *options: str) -> str:
        # Another process, since this one may have imported the course's old modules.
        command = [sys.executable, "-PB", "-m", "autograder", "--course", self._staged, "build"]
        done = subprocess.run([*command, *options], capture_output=True, text=True)  # type: ignore[list-item]
        error = done.stderr.removeprefix("s2s: ").replace(f"{self._staged}/", "").strip()
        return error or "It stopped." if done.returncode else ""

    def _report(self) -> Iterator[str]:
        course, old = self._course, Version(self._old.kit)
        yield f"The course is from release {old}, and the kit is {__version__}."
        sources = {p for e in course.select() for p in course.check_sources(e)}
        sources -= {course.solutions / "conftest.py"}
        moving = [name for name in self._changed if course.root / name in sources]
        engine = _changes_since(old, "Can move a grade")
        if self.needed:
            yield from _section("Can move a grade", [*engine, *moving] or ["Nothing."])
            yield from _section("To do", _changes_since(old, "Upgrade steps"))
        others = [n for n in self._changed if n not in moving and not _GENERATED.fullmatch(n)]
        yield from _section("Also replaced or added", others)
        yield from _section(
            "Held back", [f"{name}: {why}" for name, why in self._held_back.items()]
        )
        yield from _section("Left as you edited them", self._edited)
        for name in self._edited:
            yield from _difference(course.root / name, KIT_COURSE / name, name)
        yield from _section(f"New, and off until you add them to {SETTINGS}", self._offers())
        if not self.needed:
            yield "\nThere is nothing to upgrade."

    def _offers(self) -> Iterator[str]:
        """The lines of the kit's course.toml for what this course has never had."""
        text = read_text(KIT_COURSE / SETTINGS)
        if not self._has_ours:
            text = text.partition("\n[exercises.")[0]
        own = tomllib.loads(read_text(self._course.root / SETTINGS))
        had = {*map(_folder, self._old.files), *self._course.exercises}
        for block in re.finditer(r"(?m)^\[(?:exercises\.)?(\w+)\]\n(?:.+\n)*", text):
            if block[1] not in had and block[1] not in own and block[1] != "limits":
                yield from [*block[0].splitlines(), ""]
        for lab in re.finditer(r"(?m)^(\w+)\.needs = .*", text):
            if f"assignments/labs/{lab[1]}.py" not in self._old.files:
                yield f"Under [labs]: {lab[0]}"


@contextmanager
def plan_upgrade(course: Course) -> Iterator[Upgrade]:
    with tempfile.TemporaryDirectory() as staged:
        yield Upgrade(course, Path(staged).resolve())


def _changes_since(release: Version, heading: str) -> list[str]:
    """The lines under this heading in CHANGELOG.md, for each later release."""
    lines, is_later, is_wanted = [], False, False
    for line in changelog().splitlines():
        if line.startswith("## "):
            is_later, is_wanted = Version(line.removeprefix("## ")) > release, False
        elif line.startswith("### "):
            is_wanted = is_later and line.removeprefix("### ") == heading
        elif is_wanted and line:
            lines.append(line)
    return lines


def _folder(name: str) -> str:
    parts = name.split("/")
    return parts[1] if len(parts) > 2 else ""


def _bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _copy(source: Path, target: Path, name: str) -> None:
    """A file that `source` lacks is removed."""
    if (content := _bytes(source / name)) is None:
        (target / name).unlink(missing_ok=True)
    else:
        write_whole(target / name, content)


def _section(title: str, items: Iterable[str]) -> Iterator[str]:
    if lines := [f"  {item}".rstrip() for item in items]:
        yield from [f"\n{title}:", *lines]


def _difference(own: Path, kits: Path, name: str) -> Iterator[str]:
    try:
        texts = [read_text(path).splitlines() if path.is_file() else [] for path in (own, kits)]
    except KitError:  # a picture
        return
    yield from [
        "",
        *difflib.unified_diff(texts[0], texts[1], f"yours/{name}", f"kit/{name}", lineterm=""),
    ]
