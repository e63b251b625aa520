"""Which labs count, and which assignments are done in teams. The class's work plays no part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.course.exercise import Exercise, by_assignment
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.settings import SETTINGS


@dataclass(frozen=True)
class Inherited:
    """The choices with which an earlier release graded this folder. course.toml overrules them."""

    labs: list[str] = field(default_factory=list)
    teams: bool = False
    # Credit by cause was off unless the course turned it on.
    rules_alone: bool = False

    @classmethod
    def of(cls, results: Mapping[str, Any]) -> "Inherited":
        """From the folder's results.json."""
        if "inherited" in results:
            return cls(**results["inherited"])
        records = results.get("students", {}).values()
        labs = {name.rpartition("-")[0] for own in records for name in own.get("questions", ())}
        notes = (note for own in records for note in own["notes"])
        teams = any(note.startswith("Graded on the work that") for note in notes)
        return cls(sorted(labs), teams, rules_alone=bool(records))

    def applied_to(self, course: Course) -> Course:
        marking = course.settings.marking
        if not self.rules_alone or "credit_by_cause" in marking.model_fields_set:
            return course
        print(
            "This folder is marked by the rules alone, as it was when it was first graded. "
            f"For credit by cause, put `credit_by_cause = true` under [marking] in {SETTINGS}."
        )
        return course.with_settings(marking=marking.model_copy(update={"credit_by_cause": False}))


@dataclass(frozen=True)
class Declared:
    teams: list[str]
    labs: list[str]
    # Labs that go out with this work, and of which the course does not say whether they count.
    undeclared_labs: list[str]


def what_counts(
    course: Course,
    exercises: Sequence[Exercise],
    only: Sequence[str],
    inherited: Inherited,
    warnings: list[str],
) -> Declared:
    settings, homes = course.settings, course.labs_completed_by(course.select())
    lab_weeks = [home for lab, home in homes.items() if LAB_PREFIX + lab in only]
    assignments = list(dict.fromkeys([*by_assignment(exercises), *lab_weeks]))
    teams = [name for name in assignments if name in settings.teams]
    if inherited.teams and "teams" not in settings.model_fields_set:
        teams = assignments
        warnings.append(
            "The roster's groups share their work, as they did when this folder was first graded. "
            f"Say in {SETTINGS} which assignments are done in teams, or `teams = []` for none."
        )
    whole = [e for e in exercises if not only or e.assignment in only]
    going_out = course.labs_completed_by(whole) if whole else {}
    labs, undeclared = [], []
    for lab in course.select_labs():
        counts = settings.labs[lab].counts
        if LAB_PREFIX + lab in only or (lab in going_out and counts):
            labs.append(lab)
        elif lab in going_out and counts is None and lab in inherited.labs:
            labs.append(lab)
            warnings.append(
                f"{LAB_PREFIX}{lab} counts, as it did when this folder was first graded. "
                + how_to_declare(lab)
            )
        elif lab in going_out and counts is None:
            undeclared.append(lab)
    return Declared(teams, labs, undeclared)


def how_to_declare(lab: str) -> str:
    return f"Under [labs] in {SETTINGS}, write `{lab}.counts = true` or `{lab}.counts = false`."
