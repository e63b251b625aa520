"""Which rules an answer passes. The self-check, `pytest solutions` and `s2s grade` all ask here."""

from collections import Counter
from collections.abc import Collection, Sequence

from autograder.cases.case import Outcome, Trial
from autograder.marking import prices
from autograder.marking.forms import leaves


def passed_rules(
    trials: Sequence[Trial], by_cause: bool, real_work: bool, excused: Collection[int] = ()
) -> set[str]:
    """A rule passes if it has cases, and the answer did as the reference did on all of them.

    The `excused` trials, by index, are not held against it: their cause is charged instead.
    """
    wrong = {index for index, trial in enumerate(trials) if not trial.passed} - {*excused}
    if wrong and by_cause:
        wrong -= already_penalized(trials, real_work, excused)
    return {t.case.rule for t in trials} - {trials[i].case.rule for i in wrong}


def already_penalized(
    trials: Sequence[Trial], real_work: bool, excused: Collection[int] = ()
) -> set[int]:
    """A wrong result is not penalized again by the checks on side effects.

    Say `rerank` sorts the wrong way, and loses its rule on values. The case that watches its
    arguments gets a wrong result too, but the arguments are unharmed, so that rule is kept.
    The same goes for a case that only checks that valid input is not refused.
    """
    failed = {i: trial for i, trial in enumerate(trials) if trial.failed and i not in excused}
    about_errors = {t.case.rule for t in trials if t.expected.outcome == Outcome.RAISED}
    incidental, penalized = set(), set()
    for index, trial in failed.items():
        case, outcome = trial.case, trial.got.outcome
        if case.watch == "arguments" and outcome == Outcome.RAISED:
            if real_work:
                incidental.add(index)
        elif case.watch not in ("", "gradients") or case.rule in about_errors:
            if outcome == trial.expected.outcome == Outcome.RETURNED:
                incidental.add(index)
        elif not case.watch:
            penalized.add(case.function)
    # A placeholder has no side effects either, and must earn nothing by that.
    penalized -= constant_functions(trials, excused)
    penalized -= {name for name in penalized if _looks_memorised(name, failed.values())}
    return {index for index in incidental if trials[index].case.function in penalized}


def constant_functions(trials: Sequence[Trial], excused: Collection[int] = ()) -> set[str]:
    """Those whose results, unlike the right ones, do not depend on the input."""
    got: dict[str, set[frozenset[str]]] = {}
    wanted: dict[str, set[str]] = {}
    for index, trial in enumerate(trials):
        function, seen = trial.case.function, trial.expected if index in excused else trial.got
        if len(got.get(function, ())) > 1:
            continue
        if seen.outcome == Outcome.RETURNED and trial.case.watch != "gradients":
            got.setdefault(function, set()).add(frozenset(map(repr, leaves(seen.value))))
            wanted.setdefault(function, set()).add(repr(trial.expected.value))
    return {function for function in got if len(got[function]) == 1 < len(wanted[function])}


def _looks_memorised(function: str, failed: Collection[Trial]) -> bool:
    own = [trial.got for trial in failed if trial.case.function == function]
    results = Counter(repr(got.value) for got in own if got.outcome == Outcome.RETURNED)
    if results.total() < prices.MEMORISED_CASES:
        return False
    return max(results.values()) > prices.MEMORISED_SHARE * results.total()
