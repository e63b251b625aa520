"""An exercise's stored public checks: the file checks.json beside its stub."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.cases.case import Case, Observation, Symptom
from autograder.cases.values import GENERATOR, INSTANCE, REPEATED
from autograder.files import read_versioned

FILENAME = "checks.json"
VERSION = 2
# Format 1 named the kit's factories by their modules, where format 2 has tags.
_TAGS_OF_FORMAT_1 = {
    "autograder.core.instances.Blueprint": INSTANCE,
    "autograder.core.sampling.Repeated": REPEATED,
    "autograder.core.sampling.seeded": GENERATOR,
}


def read_stored(folder: Path) -> dict[str, Any]:
    """An exercise's checks.json, in today's format."""
    return {"version": VERSION} | read_versioned(folder / FILENAME, VERSION, 1, _with_tag)


def _with_tag(data: dict[str, Any]) -> dict[str, Any]:
    tag = _TAGS_OF_FORMAT_1.get(data["given"]) if data.keys() == {"given", "args"} else None
    return data | {"given": tag} if tag else data


@dataclass(frozen=True)
class PublicChecks:
    exercise: str
    stub: str
    signatures: dict[str, list[str]]
    rules: dict[str, str]
    points: dict[str, float]
    explanations: dict[str, str]
    cases: list[Case]
    expected: list[Observation]
    symptoms: list[Symptom]
    built_from: str
    # Most exercises have neither of these, and then the file leaves them out.
    forbidden: list[str] = field(default_factory=list)
    costs: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "PublicChecks":
        return cls.from_data(read_stored(folder))

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "PublicChecks":
        data = {key: value for key, value in data.items() if key != "version"}
        data["cases"] = [Case.from_data(case) for case in data["cases"]]
        data["expected"] = [Observation(**seen) for seen in data["expected"]]
        data["symptoms"] = [Symptom.from_data(symptom) for symptom in data["symptoms"]]
        return cls(**data)

    def as_data(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            **{k: v for k, v in vars(self).items() if v or k not in ("forbidden", "costs")},
            "cases": [case.as_data() for case in self.cases],
            "expected": [seen.as_data() for seen in self.expected],
            "symptoms": [symptom.as_data() for symptom in self.symptoms],
        }


def as_json_lines(data: dict[str, Any]) -> str:
    """JSON with one list item to a line, which keeps diffs readable and the file small."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"))

    def entry(value: Any) -> str:
        if isinstance(value, list):
            return "[\n" + ",\n".join(map(compact, value)) + "\n]"
        return compact(value)

    return "{\n" + ",\n".join(f'"{key}":{entry(value)}' for key, value in data.items()) + "\n}\n"
