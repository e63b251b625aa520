"""Running one of a student's functions, and its mutants, on public cases."""

import ast
import random
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from autograder.answers.call_graph import used_by
from autograder.answers.syntax import functions_in
from autograder.cases.case import Case, Observation, Outcome
from autograder.quiz.listing import Mutation, mutations, rows_of
from autograder.quiz.question import Listing
from autograder.quiz.watching import Call, noting_version, watch
from autograder.repair import tuning
from autograder.repair.borrowing.trees import Replacer
from autograder.repair.candidates import PublicCases

MAX_MUTANTS = 16
CALLS_LOOKED_AT = 6
MAX_INPUT_WORDS = 330
# A change that breaks more rules than this says little about any one of them.
FEW_RULES = 2
# These come from code that nobody would write, so they test no understanding.
_SILLY = ("NameError", "UnboundLocalError", "AttributeError", "TypeError")


@dataclass
class Mutant:
    mutation: Mutation
    module: ast.Module
    key: str
    # By the index of a public case.
    seen: dict[int, Observation] = field(default_factory=dict)
    # Those on which it does not give what the student's own function gives.
    differing: list[int] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.mutation.line

    @cached_property
    def row(self) -> str:
        return self.mutation.row()


class Study:
    def __init__(
        self,
        cases: PublicCases,
        module: ast.Module,
        name: str,
        draw: random.Random,
        skip: Collection[str],
    ) -> None:
        self.checks, self.module, self.name, self.draw = cases.checks, module, name, draw
        self._cases, self._skip, defined = cases, skip, functions_in(module)
        self.function = defined[name]
        self.shown = tuple(used for used in used_by(name, defined) if used in defined)
        self.listing = Listing(self.checks.exercise, self.shown, (*rows_of(module, self.shown),))
        self._limit = tuning.SCREENING_LINES
        self._noting: dict[str, ast.Module] = {}

    @cached_property
    def right(self) -> dict[int, Observation]:
        """What the student's own function gives, on the cases that are used."""
        cases, seen = self._cases, {}
        cases.current_edit = ""
        loaded = cases.tracer.load(self.module, cache_code=True)
        own = [i for i in cases.order if self.checks.cases[i].function == self.name]
        for index in (i for i in own if loaded and not self.checks.cases[i].draws):
            assert loaded
            run = cases.tracer.run(loaded, self.checks.cases[index])
            if run.seen.fatal:
                break
            seen[index] = run.seen
            self._limit = max(self._limit, tuning.SCREENING_LINES + 2 * run.steps)
        return seen

    @cached_property
    def kept_rules(self) -> dict[str, list[int]]:
        """The rules whose cases the function passes, each with those cases, smallest first."""
        by_rule: dict[str, list[int]] = {}
        for index in self.right:
            by_rule.setdefault(self.checks.cases[index].rule, []).append(index)
        expected = self.checks.expected
        return {
            rule: own
            for rule, own in by_rule.items()
            if not expected or all(self.right[i].matches(expected[i]) for i in own)
        }

    @cached_property
    def calls(self) -> list[tuple[Case, Call]]:
        """A few small calls that return, and that can be told in a line or two."""
        plain = [
            self.checks.cases[index]
            for index, seen in self.right.items()
            if seen.outcome == Outcome.RETURNED and not self.checks.cases[index].watch
        ]
        smaller = plain[: max(CALLS_LOOKED_AT, 2 * len(plain) // 3)]
        chosen = self.draw.sample(smaller, min(len(smaller), CALLS_LOOKED_AT))
        calls = [(case, self.watch(case, describe=True)) for case in chosen]
        return [
            (c, call) for c, call in calls if call.returned and len(call.words) <= MAX_INPUT_WORDS
        ]

    @cached_property
    def mutants(self) -> list[Mutant]:
        """Those of a sample that could be someone's mistake. Each line gets its turn."""
        by_line: dict[int, list[Mutation]] = {}
        for mutation in mutations(self.function):
            by_line.setdefault(mutation.line, []).append(mutation)
        turns = [
            (turn, self.draw.random(), mutation)
            for own in by_line.values()
            for turn, mutation in enumerate(self.draw.sample(own, len(own)))
        ]
        found, replacer = list[Mutant](), Replacer(self.module)
        for number, (*_, mutation) in enumerate(sorted(turns)[: 3 * MAX_MUTANTS]):
            if not (mutation.deletes or mutation.row()):
                continue
            mutant = Mutant(mutation, mutation.applied(replacer), f"{self.name} {number}")
            if mutant.key not in self._skip and self._is_plausible(mutant):
                found.append(mutant)
            if len(found) == MAX_MUTANTS:
                break
        return found

    def _is_plausible(self, mutant: Mutant) -> bool:
        for own in self.kept_rules.values() or [list(self.right)]:
            self.run(mutant, own[:1])
            if own[0] not in mutant.differing:  # the smallest case may be too easy
                self.run(mutant, [own[len(own) // 3]])
            if any(
                s.fatal or (s.outcome == Outcome.RAISED and s.value in _SILLY)
                for s in mutant.seen.values()
            ):
                return False
            if len(self.broken_rules(mutant)) > FEW_RULES:
                break
        return True

    def run(self, mutant: Mutant, indices: Iterable[int]) -> None:
        if wanted := [index for index in dict.fromkeys(indices) if index not in mutant.seen]:
            self._cases.current_edit, tracer = mutant.key, self._cases.tracer
            loaded = tracer.load(mutant.module, cache_code=True)
            for index in wanted:
                crashed = Observation(Outcome.RAISED, _SILLY[0])
                case = self.checks.cases[index]
                seen = tracer.run(loaded, case, self._limit).seen if loaded else crashed
                mutant.seen[index] = seen
                if not seen.matches(self._expected(index)):
                    mutant.differing.append(index)

    def _expected(self, index: int) -> Observation:
        stored = self.checks.expected
        return stored[index] if stored and stored[index].assertion else self.right[index]

    def watch(self, case: Case, mutant: Mutant | None = None, describe: bool = False) -> Call:
        self._cases.current_edit = key = mutant.key if mutant else ""
        if key not in self._noting:
            self._noting[key] = noting_version(mutant.module if mutant else self.module, self.name)
        described = self.function if describe else None
        return watch(self._cases.tracer, self._noting[key], case, self._limit, described)

    def broken_rules(self, mutant: Mutant) -> set[str]:
        return {self.checks.cases[i].rule for i in mutant.differing} & self.kept_rules.keys()

    def row_of(self, mutant: Mutant) -> str:
        """The changed line, or "" if it would not read as a slip in one line."""
        before, row = dict(self.listing.rows).get(mutant.line, "").strip(), mutant.row
        row = f"el{row}" if row and before.startswith("elif ") else row
        return "" if row == before else row
