"""Which failures count against the rule that they fall under."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.core.cases import Outcome, Trial
from autograder.core.compare import first_difference
from autograder.core.values import kind_of
from autograder.feedback.forms import leaves


def as_if_right(trials: Sequence[Trial], indices: Collection[int]) -> list[Trial]:
    return [replace(t, got=t.expected) if i in indices else t for i, t in enumerate(trials)]


def paid_for_elsewhere(trials: Sequence[Trial], real_work: bool) -> set[int]:
    """Wrong results on cases that test something else, where the function loses a rule for them.

    Such a case watches the call, or checks that valid input is not refused.
    """
    refusing = {t.case.criterion for t in trials if t.expected.outcome == Outcome.RAISED}
    aside, paying = set(), set()
    for index, trial in enumerate(trials):
        if not trial.failed:
            continue
        case, returned = trial.case, trial.got.outcome == Outcome.RETURNED
        if case.watch == "arguments" and trial.got.outcome == Outcome.RAISED:
            aside |= {index} if real_work else set()
        elif case.watch not in ("", "gradients") or case.criterion in refusing:
            aside |= {index} if returned and trial.expected.outcome == Outcome.RETURNED else set()
        elif not case.watch:
            paying.add(case.function)
    paying -= constant_functions(trials) | {f for f in paying if _mostly_one_result(f, trials)}
    return {index for index in aside if trials[index].case.function in paying}


def _mostly_one_result(function: str, trials: Sequence[Trial]) -> bool:
    """As from an answer that has memorised some cases, and has one result for all the others."""
    wrong = [t for t in trials if t.case.function == function and t.failed]
    results = Counter(repr(t.got.value) for t in wrong if t.got.outcome == Outcome.RETURNED)
    return results.total() > 3 and 2 * max(results.values()) > results.total()


def constant_functions(trials: Sequence[Trial]) -> set[str]:
    """Those whose results, unlike the right ones, do not depend on the input."""
    got: dict[str, set[frozenset[str]]] = {}
    wanted: dict[str, set[str]] = {}
    for trial in trials:
        if len(got.get(trial.case.function, ())) > 1:
            continue
        if trial.got.outcome == Outcome.RETURNED and trial.case.watch != "gradients":
            values = frozenset(map(repr, leaves(trial.got.value)))
            got.setdefault(trial.case.function, set()).add(values)
            wanted.setdefault(trial.case.function, set()).add(repr(trial.expected.value))
    return {function for function in got if len(got[function]) == 1 < len(wanted[function])}


def only_gradient_is_wrong(trial: Trial) -> bool:
    """A case that watches gradients records the result first."""
    got, expected = trial.got.value, trial.expected.value
    both = trial.case.watch == "gradients" and kind_of(got) == kind_of(expected) == "dict"
    return both and not first_difference(got["dict"][:1], expected["dict"][:1])
