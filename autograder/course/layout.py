"""Where a course keeps things."""

import difflib
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from autograder.core.errors import KitError
from autograder.core.files import read_text
from autograder.core.outline import Outline
from autograder.core.public import PublicChecks
from autograder.course.settings import Settings, read_toml

SETTINGS = Path("solutions", "course.toml")
# Each lab is released as an assignment of its own, so that its marks stay apart.
LAB_PREFIX = "lab_"
# A graded rule on a problem page: "- **name** (2 points): text", perhaps over several lines.
RULE = re.compile(r"(?m)^- \*\*(\w+)\*\*(?: \([\d.]+ points?\))?: (.+(?:\n  +\S.*)*)")


@dataclass(frozen=True)
class Exercise:
    name: str
    assignment: str
    possible: float
    worth: dict[str, float]
    public: Path
    private: Path

    @property
    def reference(self) -> Path:
        return self.private / f"{self.name}.py"

    @property
    def stub(self) -> Path:
        return self.public / f"{self.name}.py"

    @property
    def page(self) -> Path:
        return self.public / "README.md"

    @property
    def probe(self) -> Path:
        return self.public / "probe.py"

    @property
    def hidden_checks(self) -> Path:
        return self.private / "test_hidden.py"

    @property
    def mistakes(self) -> Path:
        return self.private / "mistakes.py"

    @property
    def alternatives(self) -> list[Path]:
        return sorted((self.private / "alternatives").glob("*.py"))

    @cached_property
    def checks(self) -> PublicChecks:
        if not (self.public / "checks.json").is_file():
            raise KitError(f"{self.public / 'checks.json'} is missing. Run: s2s build")
        checks = PublicChecks.read(self.public)
        if checks.rules.keys() != self.worth.keys():
            raise KitError(
                f"{SETTINGS} gives {self.name} the criteria {', '.join(self.worth)}, but it was "
                f"built with {', '.join(checks.rules)}. Mend the file, or run: s2s build"
            )
        return replace(checks, points=self.worth)

    def rules(self) -> dict[str, str]:
        """The graded rules, which are written once, on the problem page."""
        graded = read_text(self.page).partition("## Graded rules")[2].partition("\n## ")[0]
        found = {name: " ".join(text.split()) for name, text in RULE.findall(graded)}
        if found.keys() != self.worth.keys():
            raise KitError(
                f"{self.page} lists the rules {', '.join(found) or '(none)'} under '## Graded "
                f"rules', but {SETTINGS} has the criteria {', '.join(self.worth)}. "
                "Each needs a line like '- **name**: the rule'."
            )
        return {name: found[name] for name in self.worth}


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
        exercises = {}
        for name, entry in self.settings.exercises.items():
            scale = entry.points / sum(entry.criteria.values())
            worth = {criterion: weight * scale for criterion, weight in entry.criteria.items()}
            public, private = self.assignments / name, self.solutions / name
            exercise = Exercise(name, entry.assignment, entry.points, worth, public, private)
            for path in (exercise.reference, exercise.hidden_checks, exercise.page):
                if not path.is_file():
                    raise KitError(f"{SETTINGS} lists {name}, but {path} is missing.")
            exercises[name] = exercise
        return exercises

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
        return [*own, *sorted(self.solutions.glob("*.py")), *self.given_files(), exercise.probe]

    def grading_files(self) -> dict[str, bytes]:
        """All that another machine needs in order to grade, by path from the root."""
        paths = [self.root / SETTINGS, *self.solutions.glob("*.py"), *self.given_files()]
        for exercise in self.select():
            paths += [exercise.page, exercise.probe, exercise.public / "checks.json"]
            paths += exercise.private.iterdir()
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

    def outline(self, exercises: Sequence[Exercise]) -> Outline:
        limits = self.settings.limits
        names = [exercise.name for exercise in exercises]
        title, labs = self.settings.title, self.labs_for(exercises)
        return Outline(
            title, names, labs, self.given, limits.call_seconds, limits.output_characters
        )

    def labs_for(self, exercises: Sequence[Exercise]) -> dict[str, list[str]]:
        """The labs that need no other exercises than these, each with those that it needs."""
        names = {exercise.name for exercise in exercises}
        return {
            name: lab.needs for name, lab in self.settings.labs.items() if {*lab.needs} <= names
        }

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

    def with_seed(self, seed: int) -> "Course":
        return Course(self.root, self.settings.model_copy(update={"seed": seed}))

    def with_limits(self, **limits: float) -> "Course":
        changed = self.settings.limits.model_copy(update=limits)
        return Course(self.root, self.settings.model_copy(update={"limits": changed}))


def by_assignment(exercises: Sequence[Exercise]) -> dict[str, list[Exercise]]:
    groups: dict[str, list[Exercise]] = {}
    for exercise in exercises:
        groups.setdefault(exercise.assignment, []).append(exercise)
    return groups
