"""Where a course keeps things."""

import difflib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autograder.course.exercise import KEPT, RUBRIC, Exercise, by_assignment
from autograder.course.settings import SETTINGS, Settings, read_toml
from autograder.errors import KitError
from autograder.student.manifest import Manifest, last_needs

# Each lab is released as an assignment of its own, so that its marks stay apart.
LAB_PREFIX = "lab_"


@dataclass(frozen=True)
class Course:
    root: Path
    settings: Settings

    @classmethod
    def find(cls, start: Path) -> "Course":
        """The course that `start` is in."""
        if not start.exists():
            raise KitError(f"There is no course at {start}: it does not exist.")
        for folder in (start.resolve(), *start.resolve().parents):
            if (folder / SETTINGS).is_file():
                return cls(folder, read_toml(folder / SETTINGS, Settings))
        raise KitError(
            f"No {SETTINGS} in {start.resolve()} or above it. "
            "Go to your course's folder, or name it with --course."
        )

    @property
    def assignments(self) -> Path:
        return self.root / "assignments"

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        entries, marking = self.settings.exercises, self.settings.marking
        return {name: Exercise(self.root, name, entry, marking) for name, entry in entries.items()}

    @cached_property
    def given(self) -> list[str]:
        """The packages of given code: the folders of `assignments/` with an __init__.py."""
        return sorted(path.parent.name for path in self.assignments.glob("*/__init__.py"))

    def given_files(self) -> Iterator[Path]:
        for package in self.given:
            yield from sorted((self.assignments / package).rglob("*.py"))

    def check_sources(self, exercise: Exercise) -> list[Path]:
        """The files that decide an exercise's cases and their right results."""
        own = sorted(path for path in exercise.private.iterdir() if path.is_file())
        own = [path for path in own if path.name not in (RUBRIC, KEPT)]
        shared = self._shared_files()
        return [
            *own,
            *_inside(exercise.private, "alternatives"),
            *shared,
            *self.given_files(),
            exercise.probe,
        ]

    def _shared_files(self) -> list[Path]:
        """What hidden checks may import or read, beside their own folder."""
        others = [path.parent.name for path in self.solutions.glob("*/test_hidden.py")]
        return [*sorted(self.solutions.glob("*.py")), *_inside(self.solutions, "labs", *others)]

    def grading_files(self) -> dict[str, bytes]:
        """All that another machine needs in order to grade, by path from the root."""
        paths = [self.root / SETTINGS, *self._shared_files(), *self.given_files()]
        for exercise in self.select():
            paths += [exercise.page, exercise.probe, exercise.public / "checks.json"]
            paths += [*exercise.private.iterdir(), *_inside(exercise.private, "alternatives")]
        files = sorted(path for path in paths if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files}

    def make_importable(self) -> None:
        """Let hidden checks import the given code, and modules that they share in `solutions/`."""
        sys.path += [str(f) for f in (self.assignments, self.solutions) if str(f) not in sys.path]

    def assignment_names(self) -> list[str]:
        everything = list(self.exercises.values())
        return [*by_assignment(everything), *(LAB_PREFIX + n for n in self.labs_for(everything))]

    def select(self, names: Sequence[str] = ()) -> list[Exercise]:
        """The exercises that these exercise or assignment names stand for; all if none."""
        everything = list(self.exercises.values())
        known = [*self.exercises, *self.assignment_names()]
        for name in names:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                advice = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
                raise KitError(f"No exercise or assignment is called {name!r}. {advice}")
        return [e for e in everything if not names or e.name in names or e.assignment in names]

    def manifest(self, exercises: Sequence[Exercise]) -> Manifest:
        settings = self.settings
        return Manifest(
            title=settings.title,
            exercises=[exercise.name for exercise in exercises],
            labs=self.labs_for(exercises),
            given=self.given,
            call_seconds=settings.limits.call_seconds,
            output_characters=settings.limits.output_characters,
            credit_by_cause=settings.marking.credit_by_cause,
            line_in_self_check=settings.marking.line_in_self_check,
        )

    def labs_for(self, exercises: Sequence[Exercise]) -> dict[str, list[str]]:
        """The labs that need no other exercises than these, each with those that it needs."""
        names = {exercise.name for exercise in exercises}
        return {
            name: lab.needs for name, lab in self.settings.labs.items() if {*lab.needs} <= names
        }

    @property
    def assignment_of(self) -> dict[str, str]:
        return {name: entry.assignment for name, entry in self.settings.exercises.items()}

    def labs_completed_by(self, exercises: Sequence[Exercise]) -> dict[str, str]:
        """The labs that go out with these exercises, each with the assignment that it goes with."""
        names, homes = {exercise.name for exercise in exercises}, self.assignment_of
        last = {lab: last_needs(needs, homes) for lab, needs in self.select_labs().items()}
        return {lab: homes[min(own)] if own else "" for lab, own in last.items() if own <= names}

    def select_labs(self, names: Sequence[str] = ()) -> dict[str, list[str]]:
        """The labs that these names stand for; all if none."""
        labs = self.labs_for(self.select())
        return {lab: needs for lab, needs in labs.items() if not names or LAB_PREFIX + lab in names}

    def lab_files(self, name: str) -> tuple[Path, Path]:
        """The notebook as text, and its model answers."""
        if name not in (labs := self.select_labs()):
            raise KitError(
                f"{SETTINGS} has no lab {name!r}, or lacks an exercise that it needs. "
                f"Ready to run: {', '.join(labs) or 'none'}."
            )
        return self.assignments / "labs" / f"{name}.py", self.solutions / "labs" / f"{name}.md"

    def with_settings(self, **changes: object) -> "Course":
        return Course(self.root, self.settings.model_copy(update=changes))


def _inside(folder: Path, *left_out: str) -> list[Path]:
    """The files in its subfolders."""
    below = [f for f in folder.iterdir() if f.name not in left_out and not f.name.startswith(".")]
    paths = (path for subfolder in below for path in subfolder.rglob("*"))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
