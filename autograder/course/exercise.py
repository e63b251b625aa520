"""One exercise: its files, and the rules on its problem page."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from autograder.cases.public import PublicChecks
from autograder.course.settings import (
    SETTINGS,
    ExerciseSettings,
    KeptMistake,
    KeptMistakes,
    Marking,
    read_toml,
)
from autograder.errors import KitError
from autograder.files import read_text
from autograder.marking.forms import SLIPS
from autograder.marking.scoring import MarkScheme

# A graded rule on a problem page: "- **name** (2 points): text", perhaps over several lines.
RULE = re.compile(r"(?m)^- \*\*(\w+)\*\*(?: \([\d.]+ points?\))?: (.+(?:\n  +\S.*)*)")
# Beside the reference: the model answers to its written questions, and the mistakes from reviews.
RUBRIC, KEPT = "rubric.md", "kept_mistakes.toml"
_PICTURE = re.compile(r"\]\(([\w-][\w.-]*\.(?:png|jpe?g|gif))\)")
_FORBIDDEN = re.compile(r"(?m)^\*\*Forbidden\b.*")


class Exercise:
    def __init__(self, root: Path, name: str, entry: ExerciseSettings, marking: Marking) -> None:
        self.marking, self.costs, self.void = marking, entry.costs, entry.void
        self.name, self.assignment, self.possible = name, entry.assignment, entry.points
        scale = entry.points / sum(entry.criteria.values())
        self.rule_points = {rule: weight * scale for rule, weight in entry.criteria.items()}
        self.public, self.private = root / "assignments" / name, root / "solutions" / name
        self.stub, self.reference = self.public / f"{name}.py", self.private / f"{name}.py"
        self.page, self.probe = self.public / "README.md", self.public / "probe.py"
        self.hints = self.public / "hints.md"
        self.hidden_checks = self.private / "test_hidden.py"
        self.mistakes = self.private / "mistakes.py"
        for path in (self.reference, self.hidden_checks, self.page):
            if not path.is_file():
                raise KitError(f"{SETTINGS} lists {name}, but {path} is missing.")

    @property
    def alternatives(self) -> list[Path]:
        return sorted((self.private / "alternatives").glob("*.py"))

    @cached_property
    def kept(self) -> dict[str, KeptMistake]:
        path = self.private / KEPT
        return read_toml(path, KeptMistakes).mistakes if path.is_file() else {}

    @cached_property
    def checks(self) -> PublicChecks:
        if not (self.public / "checks.json").is_file():
            raise KitError(f"{self.public / 'checks.json'} is missing. Run: s2s build")
        checks = PublicChecks.read(self.public)
        if checks.rules.keys() != self.rule_points.keys():
            raise KitError(
                f"{SETTINGS} gives {self.name} the rules {', '.join(self.rule_points)}, but "
                f"it was built with {', '.join(checks.rules)}. Fix the file, or run: s2s build"
            )
        checks = replace(
            checks,
            explanations={k: m.explanation for k, m in self.kept.items()} | checks.explanations,
            costs={name: mistake.cost for name, mistake in self.kept.items()} | checks.costs,
        )
        known = [*checks.explanations, *SLIPS]
        if unknown := [name for name in self.costs if name not in known]:
            raise KitError(
                f"{SETTINGS} gives a cost to {unknown[0]}, which is no mistake of {self.name}. "
                f"Known: {', '.join(known)}."
            )
        return replace(checks, points=self.rule_points)

    @cached_property
    def scheme(self) -> MarkScheme:
        return MarkScheme(self.possible, self.rule_points, self.costs, self.checks.costs, self.void)

    def pictures(self) -> dict[str, Path]:
        """The page's pictures that are in its own folder, by the address that it gives them."""
        paths = {name: self.public / name for name in _PICTURE.findall(read_text(self.page))}
        return {name: path for name, path in paths.items() if path.is_file()}

    def forbidden(self) -> list[str]:
        """The names in backticks on the page's line that starts with **Forbidden."""
        return re.findall(r"`([\w.]+)`", " ".join(_FORBIDDEN.findall(read_text(self.page))))

    def rules(self) -> dict[str, str]:
        """The graded rules, which are written once, on the problem page."""
        graded = read_text(self.page).partition("## Graded rules")[2].partition("\n## ")[0]
        found = {name: " ".join(text.split()) for name, text in RULE.findall(graded)}
        if found.keys() != self.rule_points.keys():
            raise KitError(
                f"{self.page} lists the rules {', '.join(found) or '(none)'} under '## Graded "
                f"rules', but {SETTINGS} has the rules {', '.join(self.rule_points)}. "
                "Each needs a line like '- **name**: the rule'."
            )
        return {name: found[name] for name in self.rule_points}


def by_assignment(exercises: Sequence[Exercise]) -> dict[str, list[Exercise]]:
    groups: dict[str, list[Exercise]] = {}
    for exercise in exercises:
        groups.setdefault(exercise.assignment, []).append(exercise)
    return groups
