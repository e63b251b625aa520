"""The format of course.toml."""

import keyword
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
    field_validator,
    model_validator,
)

from autograder.answers.answer import RESERVED
from autograder.errors import KitError
from autograder.files import read_text

SETTINGS = Path("solutions", "course.toml")


def check_name(name: str) -> str:
    """Exercises become module names and column headings."""
    if not (name.isascii() and name.isidentifier() and name.islower()) or name[0] == "_":
        raise ValueError(f"{name!r} must be lower-case letters, digits and _, from a letter")
    if keyword.iskeyword(name) or name in _TAKEN or name.startswith("test_"):
        raise ValueError(f"the name {name!r} is taken by Python or by the kit")
    return name


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone, such as 'America/New_York'") from None
    return name


# The columns of grades.csv that follow the exercises'.
GRADE_COLUMNS = (
    "total", "possible", "status", "name", "raw", "written", "override", "penalty",
    "days_late", "submitted", "notes",
)  # fmt: skip
_TAKEN = RESERVED | {"student", "labs", *GRADE_COLUMNS}
_CAUSES = {
    "extra_forbidden": "no such setting",
    "missing": "this setting is missing",
    "float_type": "must be a number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "int_type": "must be a whole number, without quotes",
    "list_type": 'must be a list, such as ["week1"]',
    "string_pattern_mismatch": "must be a plain name, of letters, digits and _",
}

Model = TypeVar("Model", bound=BaseModel)
Name = Annotated[str, AfterValidator(check_name)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]
Percent = Annotated[float, Field(ge=0, le=100, strict=True)]
Count = Annotated[int, Field(gt=0, strict=True)]
LABEL = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
Label = Annotated[str, Field(pattern=LABEL)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Limits(Table):
    call_seconds: Positive = 3
    cpu_seconds: Positive = 60
    wall_seconds: Positive = 6
    memory_mb: Count = 1024
    output_characters: Count = 2000
    result_kb: Count = 1024


class Marking(Table):
    credit_by_cause: StrictBool = True
    line_in_self_check: StrictBool = True
    line_in_feedback: StrictBool = True
    line_for_known_mistakes: StrictBool = True


class ExerciseSettings(Table):
    assignment: Label
    points: Positive = 10
    criteria: dict[Annotated[str, Field(pattern=r"^[a-z]\w*$")], Positive] = Field(min_length=1)
    costs: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]] = {}
    void: list[str] = []

    @model_validator(mode="after")
    def _voids_its_own(self) -> Self:
        if unknown := {*self.void} - self.criteria.keys():
            raise ValueError(f"void names {min(unknown)!r}, which is not among its rules")
        return self


class LabSettings(Table):
    needs: list[Name]
    counts: StrictBool | None = None


class LateRule(Table):
    percent_per_day: Percent = 10
    max_percent: Percent = 100
    grace_minutes: Annotated[int, Field(ge=0, strict=True)] = 0


class TermRule(Table):
    """A week goes by its output folder's name, or by the one assignment that the folder holds."""

    weights: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]] = {}
    drop_lowest: Annotated[int, Field(ge=0, strict=True)] = 0
    slip_days: Annotated[int, Field(ge=0, strict=True)] = 0
    # By student: the weeks that do not count for them.
    excused: dict[str, list[str]] = {}
    # By week, or "total": its heading in the LMS's sheet.
    columns: dict[str, str] = {}


class Settings(Table):
    version: Literal[1]
    title: str
    seed: StrictInt
    timezone: Annotated[str, AfterValidator(_check_zone)] | None = None
    due: dict[Label, Annotated[str, BeforeValidator(str)]] = {}
    late: LateRule = LateRule()
    # The assignments that are done in the teams of the roster's `group` column.
    teams: list[Label] = []
    # By assignment: what its quiz is worth. A quiz that is not here counts for nothing.
    quiz: dict[Label, Positive] = {}
    limits: Limits = Limits()
    marking: Marking = Marking()
    term: TermRule = TermRule()
    exercises: dict[Name, ExerciseSettings] = {}
    labs: dict[Label, LabSettings] = {}

    @model_validator(mode="after")
    def _names_assignments(self) -> Self:
        for setting in ("teams", "quiz"):
            named = {*getattr(self, setting)}
            if unknown := named - {entry.assignment for entry in self.exercises.values()}:
                raise ValueError(f"{setting} names {min(unknown)!r}, which is no assignment")
        return self

    @field_validator("exercises")
    @classmethod
    def _one_spelling(cls, exercises: dict[str, ExerciseSettings]) -> dict[str, ExerciseSettings]:
        spellings: dict[str, str] = {}
        for name in (exercise.assignment for exercise in exercises.values()):
            if (other := spellings.setdefault(name.lower(), name)) != name:
                raise ValueError(f"the assignments {other!r} and {name!r} differ only in case")
        return exercises


class KeptMistake(Table):
    """A student's wrong answer, with the share of the points that a marker took off for it."""

    explanation: str
    cost: Annotated[float, Field(ge=0, le=1, strict=True)]
    code: str


class KeptMistakes(Table):
    version: Literal[1]
    mistakes: dict[Label, KeptMistake] = {}


def read_toml(path: Path, model: type[Model]) -> Model:
    text = read_text(path)
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise KitError(f"{path} is not valid TOML: {error}.{_faulty_line(text, error)}") from None
    except ValidationError as error:
        causes = [
            f"  {'.'.join(map(str, problem['loc'])).removesuffix('.[key]')}: "
            + _CAUSES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
            for problem in error.errors()
        ]
        raise KitError("\n".join([f"{path} has a mistake:", *causes])) from None


def _faulty_line(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line, and any curly quote or no-break space in it, which an editor would not show."""
    if not (place := re.search(r"at line (\d+)", str(error))):
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    odd = re.search("[\xa0\u200b\u2018-\u201f]", line)
    return f"\n  {line}" + (f"\nIt has a {unicodedata.name(odd[0]).lower()}." if odd else "")
