"""Advice on sizes that an exercise's cases never vary, so that an answer could assume them.

Many sizes must be fixed or equal, as a batch is across arguments. So one is named only after the
reference has taken a case in which it is different.
"""

import inspect
import re
import runpy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, product

from autograder.authoring.shapes import Size, is_instance, label, rank, resized, sizes_in
from autograder.calls.probe import single_threaded_torch
from autograder.cases.case import Case, Observation, Outcome
from autograder.cases.values import INSTANCE, TooLarge, decode, kind_of
from autograder.checks.hidden import Draw
from autograder.checks.plan import Planner
from autograder.grading.key import AnswerKey

MORE_DRAWS = 2
# How many sets of equal sizes to try growing together.
MAX_TRIES = 130
# A size of 1 grows to this, which is unlikely to broadcast with another by chance.
IN_PLACE_OF_ONE = 7

Dimension = tuple[Size, ...]


def fixed_sizes(key: AnswerKey) -> Iterator[str]:
    """A sentence for each set of functions that have some findings in common."""
    planner, functions_of = key.planner, dict[str, list[str]]()
    with single_threaded_torch():
        cases = list(_valid_cases(key))
        for function in planner.signatures:
            own = [case for case in cases if case.function == function]
            for finding in _Sizes(planner, own).findings() if own else ():
                functions_of.setdefault(finding, []).append(function)
    findings_of: dict[str, list[str]] = {}
    for finding, functions in functions_of.items():
        findings_of.setdefault(", ".join(functions), []).append(finding)
    for names, findings in findings_of.items():
        yield f"sizes never vary in {names}: {'; '.join(findings)}."


def _valid_cases(key: AnswerKey) -> Iterator[Case]:
    """With a few more draws, since one seed may give the public size by chance."""
    for batch in (key.public, key.graded):
        pairs = zip(batch.cases, batch.expected, strict=True)
        yield from (case for case, seen in pairs if seen.outcome == Outcome.RETURNED)
    planner = key.planner
    checks = runpy.run_path(str(planner.exercise.hidden_checks))
    for rule, number in product(planner.exercise.rule_points, range(MORE_DRAWS)):
        draw = Draw(f"sizes/{rule}/{number}", False, planner.reference.module)
        with suppress(Exception):  # a check that fails on other seeds is for --seeds to report
            drawn = checks[f"test_{rule}"].cases(draw)
            yield from (case for case in drawn if _run(planner, case).outcome == Outcome.RETURNED)


def _run(planner: Planner, case: Case) -> Observation:
    """Only the sizes are of interest, so nothing is watched, and a sample is drawn once."""
    return planner.probe.run(planner.reference, replace(case, watch="", draws=min(case.draws, 1)))


class _Sizes:
    """Those in the cases of one function."""

    def __init__(self, planner: Planner, cases: Sequence[Case]) -> None:
        owner, _, method = cases[0].function.partition(".")
        self._planner, self._owner = planner, getattr(planner.reference.module, owner)
        self._constructor = list(inspect.signature(self._owner).parameters) if method else []
        self._rows = [sizes_in(case, planner.signatures, self._constructor) for case in cases]
        # The case to experiment on has the most sizes, and among those the smallest but for 1.
        self._case, self._row = min(
            zip(cases, self._rows, strict=True),
            key=lambda pair: (
                -len(pair[1]),
                sum(min(values) < 2 for values in pair[1].values()),
                sum(map(max, pair[1].values())),
            ),
        )

    def findings(self) -> list[str]:
        fixed, equal = [], []
        for group in self._always_equal():
            values = {value for row in self._rows for size in group for value in row.get(size, ())}
            if len(values) > 1 and len(group) == 1:
                continue
            free = self._free_dimensions(group)
            if len(values) == 1:
                sizes = (dimension[0] for dimension in free if self._is_always_there(dimension[0]))
                fixed += [f"{label(size, self._rows)} is always {min(values)}" for size in sizes]
                continue
            # Lists that are zipped can differ in length too, but what is added then has no effect.
            usual = _run(self._planner, self._case)
            apart = [dimension[0] for dimension, seen in free.items() if not seen.matches(usual)]
            equal += [apart] if apart[1:] else []
        equal = [sizes for sizes in equal if not self._never_meet(sizes, equal)]
        labels = ([label(size, self._rows) for size in sizes] for sizes in equal)
        return fixed + [f"{' and '.join(names)} are always equal" for names in labels]

    def _is_always_there(self, size: Size) -> bool:
        return all(size in row for row in self._rows if rank(size, row))

    def _never_meet(self, sizes: list[Size], equal: list[list[Size]]) -> bool:
        """Tensors that are free in every axis, like an h and a c, are only being passed along."""
        places = [size.place for size in sizes]
        free = sum([size.place for size in other] == places for other in equal)
        return 1 < free == rank(sizes[0], self._row)

    def _always_equal(self) -> list[list[Size]]:
        def agree(one: Size, other: Size) -> bool:
            return all(row[one] == row[other] for row in self._rows if one in row and other in row)

        groups: list[list[Size]] = []
        for size, values in self._row.items():
            if len(values) > 1 or not self._is_a_size(size):
                continue
            if group := next((g for g in groups if all(agree(size, other) for other in g)), None):
                group.append(size)
            else:
                groups.append([size])
        return groups

    def _is_a_size(self, size: Size) -> bool:
        if size.kind != INSTANCE:
            # Beside a given model, a tuple is its state, and the answer only passes it on.
            models = [a for a in self._case.args if kind_of(a) == "given" and not is_instance(a)]
            return not (models and re.search(r"\[\d", size.place))
        # A constructor's integer is a size if the weights depend on it. An index is not.
        with suppress(Exception):  # the reference may refuse it in any way
            models = [self._owner(*decode(c.args[0]).args) for c in (self._case, self._grown(size))]
            before, after = ([p.shape for p in model.parameters()] for model in models)
            return before != after
        return False

    def _free_dimensions(self, group: list[Size]) -> dict[Dimension, Observation]:
        """The smallest sets of these that can grow together, with what the reference then gives."""
        free: dict[Dimension, Observation] = {}
        subsets = (s for count in range(len(group)) for s in combinations(group, count + 1))
        unused = (s for s in subsets if not any({*s} & {*known} for known in free))
        for subset in islice(unused, MAX_TRIES):
            with suppress(TooLarge):
                if (seen := _run(self._planner, self._grown(*subset))).outcome == Outcome.RETURNED:
                    free[subset] = seen
        return free

    def _grown(self, *sizes: Size) -> Case:
        [now] = self._row[sizes[0]]
        # Doubling keeps a size divisible, as by a number of heads.
        to = 2 * now if now > 1 else IN_PLACE_OF_ONE
        return resized(self._case, self._planner.signatures, self._constructor, sizes, to)
