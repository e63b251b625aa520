"""Naming the known mistakes that an answer behaves like. It never reads the answer's code."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autograder.cases.case import Observation, Outcome, Symptom, Trial
from autograder.marking import prices


@dataclass(frozen=True)
class _Fit:
    """The cases of one function that a mistake fails, and those where the answer is wrong alike."""

    symptom: Symptom
    predicted: frozenset[int]
    confirmed: frozenset[int]


def match_mistakes(trials: Sequence[Trial], symptoms: Sequence[Symptom]) -> dict[str, set[int]]:
    """Each mistake that the answer shows, with the failed trials that it explains."""
    failed = {index for index, trial in enumerate(trials) if trial.failed}
    failing_functions = {trials[index].case.function for index in failed}
    explained: dict[str, set[int]] = defaultdict(set)
    misses: dict[str, int] = {}
    by_function: dict[str, set[int]] = defaultdict(set)
    by_chance = {t.case.function for t in trials if t.got.by_chance}
    for index, trial in enumerate(trials):
        # A broken rule or a hang hides the result, so it says nothing about other mistakes.
        visible = trial.got.outcome in (Outcome.RETURNED, Outcome.RAISED)
        if visible and trial.case.function not in by_chance:
            by_function[trial.case.function].add(index)

    for symptom in symptoms:
        rules = {seen.value for seen in symptom.wrong.values() if _broke_rule(seen)}
        same = {i for i in failed if _broke_rule(trials[i].got) and trials[i].got.value in rules}
        if same and all(trials[i].got.matches(seen) for i, seen in symptom.wrong.items()):
            same |= symptom.wrong.keys()  # its wrong results, too
        explained[symptom.mistake] |= same

    by_value = [s for s in symptoms if not any(map(_broke_rule, s.wrong.values()))]
    confirmed = [
        frozenset(i for i in failed & s.wrong.keys() if trials[i].got.matches(s.wrong[i]))
        for s in by_value
    ]
    for indices in by_function.values():
        fits = [
            _Fit(symptom, frozenset(symptom.wrong.keys() & indices), hits & indices)
            for symptom, hits in zip(by_value, confirmed, strict=True)
            if hits & indices
        ]
        for fit in _convincing(fits, failed & indices):
            # Away from the function where a mistake first shows, a case or two may be chance.
            # And if that function passes, the mistake is not this student's.
            first = min(fit.symptom.wrong)
            at_source = first in indices or explained[fit.symptom.mistake]
            is_possible = trials[first].case.function in failing_functions
            if at_source or (is_possible and len(fit.confirmed) >= prices.MATCHES_BEYOND_CHANCE):
                explained[fit.symptom.mistake] |= fit.confirmed
    for symptom, hits in zip(by_value, confirmed, strict=True):
        count = len(symptom.wrong) - len(hits)
        misses[symptom.mistake] = min(count, misses.get(symptom.mistake, count))
    return _fewest({name: cases for name, cases in explained.items() if cases}, misses)


def _broke_rule(seen: Observation) -> bool:
    return seen.outcome == Outcome.BROKE_RULE


def _convincing(fits: list[_Fit], failed: set[int]) -> Iterator[_Fit]:
    """Prefer one mistake that explains all of a function's failures, then two that do so together,
    then any whose wrong results are all there and are too many for chance.
    """
    exact = [fit for fit in fits if fit.predicted == fit.confirmed == failed]
    if exact:
        yield from exact
        return
    pairs = [pair for pair in itertools.combinations(fits, 2) if _together(*pair, failed)]
    if pairs:
        # Where several pairs fit, only a mistake that is in all of them is certain.
        certain = set.intersection(*({fit.symptom.mistake for fit in pair} for pair in pairs))
        yield from (fit for pair in pairs for fit in pair if fit.symptom.mistake in certain)
        return
    for fit in fits:
        results = {repr(fit.symptom.wrong[index].value) for index in fit.confirmed}
        if fit.predicted == fit.confirmed and len(results) >= prices.MATCHES_BEYOND_CHANCE:
            yield fit


def _together(first: _Fit, second: _Fit, failed: set[int]) -> bool:
    """Whether two mistakes account for every failure, each seen alone where the other is not."""
    alone = [
        (first.predicted - second.predicted, first),
        (second.predicted - first.predicted, second),
    ]
    return (
        first.symptom.mistake != second.symptom.mistake
        and failed == first.predicted | second.predicted
        and all(cases and cases <= fit.confirmed for cases, fit in alone)
    )


def _fewest(explained: dict[str, set[int]], misses: dict[str, int]) -> dict[str, set[int]]:
    """Drop mistakes that explain nothing new, and those that cannot be told apart."""

    def rank(name: str) -> tuple[int, int]:
        return -len(explained[name]), misses.get(name, 0)

    named: dict[str, set[int]] = {}
    covered: set[int] = set()
    for name in sorted(explained, key=rank):
        cases = explained[name]
        twins = [o for o in explained if explained[o] == cases and rank(o) == rank(name)]
        if cases - covered and twins == [name]:
            named[name] = cases
        covered |= cases
    return named
