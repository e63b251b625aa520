"""An exercise's cases for one seed, with what the reference and each mistake make of them.

This runs the course's own code in the trusted process. It never sees a student's.
"""

import itertools
import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from autograder.answers.answer import Answer
from autograder.answers.loading import LoadedAnswer
from autograder.calls.probe import Probe, single_threaded_torch
from autograder.cases.case import Case, Observation, Outcome, Symptom
from autograder.cases.public import PublicChecks
from autograder.cases.values import MAX_OUTCOMES, opaque_in
from autograder.checks.hidden import Cases, Draw
from autograder.checks.mistakes import Mistake
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.markers import graded_functions
from autograder.errors import KitError
from autograder.files import read_text

# How many cases a generator may offer while we look for one that shows a mistake.
MAX_OFFERS = 400


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    expected: list[Observation]


@contextmanager
def errors_located_in(path: Path) -> Iterator[None]:
    """Report an error in an author's file by that file's name and line."""
    try:
        yield
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", None)
        cause = str(error) if isinstance(error, KitError) else f"{type(error).__name__}: {error}"
        raise KitError(f"{path}{f', line {line}' if line else ''}: {cause}") from error


class Planner:
    def __init__(self, course: Course, exercise: Exercise) -> None:
        course.make_importable()
        self.exercise = exercise
        self.source = read_text(exercise.reference)
        self.signatures = graded_functions(self.source, exercise.reference)
        with errors_located_in(exercise.probe):
            self.probe = Probe(self.signatures, exercise.probe, exercise.forbidden())
        with errors_located_in(exercise.reference):
            self.reference = self.probe.reference = self._load(self.source)
        self._seen: dict[tuple[int, int], tuple[Case, Observation]] = {}
        self._generators = self._read_generators()
        with errors_located_in(exercise.mistakes):
            listed = runpy.run_path(str(exercise.mistakes)) if exercise.mistakes.is_file() else {}
            self.mistakes: list[Mistake] = listed.get("MISTAKES", [])
            self.equivalent_mutants: dict[str, str] = listed.get("EQUIVALENT_MUTANTS", {})
            for mistake in self.mistakes:
                if mistake.loses not in exercise.rule_points:
                    raise KitError(f"{mistake.name} loses {mistake.loses!r}, which is no rule")

    @cached_property
    def _wrong_answers(self) -> list[tuple[Mistake, LoadedAnswer]]:
        with errors_located_in(self.exercise.mistakes):
            if stale := [text for mistake in self.mistakes for text in mistake.stale(self.source)]:
                raise KitError("\n  ".join(["these edits no longer fit the reference:", *stale]))
            return [(m, self._load(text)) for m in self.mistakes for text in m.sources(self.source)]

    def plan(self, seed: str, public: bool) -> Plan:
        """Draw each rule's cases, then more until its mistakes show and can be told apart."""
        plan, offers = Plan([], []), {}
        with single_threaded_torch():
            for rule in self._generators:
                draw = Draw(f"{seed}/{self.exercise.name}/{rule}", public, self.reference.module)
                for case in self._draw(draw, rule):
                    self._add(plan, case, public)
                offers[rule] = self._draw_for_ever(draw, rule)
            for rule, more in offers.items():
                wrong = [(m, answer) for m, answer in self._wrong_answers if m.loses == rule]
                for mistake, answer in wrong:
                    own = [case for case in plan.cases if case.rule == rule]
                    if not any(self._differ(answer, self.reference, case) for case in own):
                        found = self._find(answer, self.reference, more)
                        self._add(plan, found or self._never_shows(mistake, public), public)
                for (first, one), (second, other) in itertools.combinations(wrong, 2):
                    known = sorted(plan.cases, key=lambda case: case.rule != rule)
                    if first is second or any(self._differ(one, other, case) for case in known):
                        continue
                    # If no case tells them apart, `s2s verify` reports that they get no name.
                    if found := self._find(one, other, more):
                        self._add(plan, found, public)
        return plan

    def agrees_with(self, checks: PublicChecks) -> bool:
        """Whether the reference still gives the stored results, which feedback quotes."""
        with single_threaded_torch():
            pairs = zip(checks.cases, checks.expected, strict=True)
            return all(self.probe.run(self.reference, case).matches(seen) for case, seen in pairs)

    def symptoms(self, plan: Plan) -> list[Symptom]:
        symptoms = []
        with single_threaded_torch():
            for mistake, wrong in self._wrong_answers:
                seen = enumerate(self._observe(wrong, case) for case in plan.cases)
                differing = {
                    i: Observation(got.outcome, got.value, tolerance=got.tolerance)
                    for i, got in seen
                    if not got.matches(plan.expected[i])
                }
                symptoms.append(Symptom(mistake.name, differing))
        return symptoms

    def _add(self, plan: Plan, case: Case, public: bool) -> None:
        if case not in plan.cases:
            plan.cases.append(case)
            plan.expected.append(self._expect(case, public))

    def _find(self, one: LoadedAnswer, other: LoadedAnswer, offers: Cases) -> Case | None:
        distinctive = (
            c for c in itertools.islice(offers, MAX_OFFERS) if self._differ(one, other, c)
        )
        return next(distinctive, None)

    def _never_shows(self, mistake: Mistake, public: bool) -> NoReturn:
        raise KitError(
            f"{self.exercise.hidden_checks}: none of {MAX_OFFERS} "
            f"{'public' if public else 'hidden'} cases from test_{mistake.loses} "
            f"tells the mistake {mistake.name} from the reference."
        )

    def _differ(self, one: LoadedAnswer, other: LoadedAnswer, case: Case) -> bool:
        return not self._observe(one, case).matches(self._observe(other, case))

    def _observe(self, answer: LoadedAnswer, case: Case) -> Observation:
        key = id(answer), id(case)
        if key not in self._seen:
            seen = self._as_standard(self.probe.run(answer, case), case, answer is self.reference)
            self._seen[key] = case, seen  # holding the case keeps its id
        return self._seen[key][1]

    def _as_standard(self, seen: Observation, case: Case, is_reference: bool) -> Observation:
        """So that other observations are compared with it in the case's own way."""
        args = case.args["." in case.function :]
        assertion = [case.assertion, args] if case.assertion and is_reference else []
        return replace(seen, tolerance=case.tolerance, assertion=assertion)

    def _draw_for_ever(self, draw: Draw, rule: str) -> Cases:
        while True:
            yield from self._draw(draw, rule)

    def _draw(self, draw: Draw, rule: str) -> list[Case]:
        with errors_located_in(self.exercise.hidden_checks):
            cases = [replace(case, rule=rule) for case in self._generators[rule](draw)]
            if not cases:
                raise KitError(f"test_{rule} yields no cases")
            if unknown := {case.function for case in cases} - self.signatures.keys():
                raise KitError(f"{unknown.pop()} is not a function or method with solution markers")
        return cases

    def _expect(self, case: Case, public: bool) -> Observation:
        seen = (
            self.probe.run(self.reference, case, True)
            if public
            else self._observe(self.reference, case)
        )
        # A reference may refuse bad input with ValueError. Anything else is the author's bug.
        if seen.outcome == Outcome.RETURNED or seen.matches(Observation("raised", "ValueError")):
            bare = Observation(seen.outcome, seen.value, stages=seen.stages)
            expected = self._as_standard(bare, case, is_reference=True)
            if flaw := _flaw(case, expected):
                raise KitError(f"{self.exercise.hidden_checks}: in test_{case.rule}, {flaw}")
            return expected
        details = self.probe.run(self.reference, case, detailed=True).traceback or seen.value
        raise KitError(
            f"{self.exercise.reference}: {case.function} {seen.describe()} "
            f"on a case from test_{case.rule}.\n{details}"
        )

    def _load(self, source: str) -> LoadedAnswer:
        loaded = LoadedAnswer(Answer(str(self.exercise.reference), source))
        loaded.forbidden = self.probe.forbidden
        loaded.load()
        return loaded

    def _read_generators(self) -> dict[str, Callable[[Draw], Cases]]:
        with errors_located_in(self.exercise.hidden_checks):
            names: dict[str, Any] = runpy.run_path(str(self.exercise.hidden_checks))
            found = {
                name.removeprefix("test_"): test.cases
                for name, test in names.items()
                if name.startswith("test_") and hasattr(test, "cases")
            }
            for name, test in names.items():
                if not (name.startswith(("test", "Test")) and callable(test)):
                    continue
                if not hasattr(test, "cases"):
                    raise KitError(
                        f"{name} would count for nothing. Make it the check of a rule, "
                        "with @hidden_check or @for_cases"
                    )
                if hasattr(test, "pytestmark") or "pytestmark" in names:
                    raise KitError(f"{name} has a pytest mark, which grading would not follow")
            if found.keys() != self.exercise.rule_points.keys():
                raise KitError(
                    f"it has hidden checks for {', '.join(found) or 'nothing'}, but course.toml "
                    f"has the rules {', '.join(self.exercise.rule_points)}"
                )
        return {rule: found[rule] for rule in self.exercise.rule_points}


def _flaw(case: Case, expected: Observation) -> str:
    """Why the reference's result cannot be the standard."""
    if kind := opaque_in(expected.value):
        return (
            f"{case.function} returns a {kind}, which cannot be compared. Return numbers, strings, "
            "tensors or arrays, or grade the class itself with draw.instance."
        )
    if case.draws and expected.outcome == Outcome.RETURNED:
        if case.assertion:
            return "a sample is compared with the reference's, and takes no assertions."
        if len(expected.value["sample"]) > MAX_OUTCOMES // 2:
            return (
                f"{case.function} has over {MAX_OUTCOMES // 2} different results, too many to "
                "count. Use a smaller input, or sort its numbers into `bins`."
            )
    assertion_error = expected.difference(expected) if case.assertion else None
    return f"the reference's {assertion_error}" if assertion_error else ""
