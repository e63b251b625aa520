"""What an answer's failures are recognised as: known mistakes, under any slips of form."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from autograder.cases.case import Outcome, Symptom, Trial
from autograder.marking import prices
from autograder.marking.forms import GUESSES, conformed_by
from autograder.marking.matching import match_mistakes


@dataclass(frozen=True)
class Recognition:
    """Each name with the trials that show it, and the failures that they explain between them."""

    named: dict[str, set[int]]
    explained: set[int]


def recognise(trials: Sequence[Trial], symptoms: Sequence[Symptom]) -> Recognition:
    """Known mistakes first. Where failures are left, undo a slip of form, and look again."""
    best, trials = _known(trials, symptoms), list(trials)
    failed = {index for index, trial in enumerate(trials) if trial.failed}
    slipped: dict[str, set[int]] = {}
    for function in dict.fromkeys(trials[i].case.function for i in sorted(failed - best.explained)):
        chosen = None
        for guess in ("", *GUESSES):
            if failed <= best.explained:
                break
            if not (attempt := _undoing(guess, function, trials, symptoms)):
                continue
            adjusted, slips = attempt
            known = _known(adjusted, symptoms)
            explained = known.explained | {i for i in failed if not adjusted[i].failed}
            if len(explained) > len(best.explained):
                named = {name: slipped.get(name, set()) | cases for name, cases in slips.items()}
                best = Recognition(known.named | slipped | named, explained)
                chosen = adjusted, slipped | named
        trials, slipped = chosen or (trials, slipped)
    return best


def _undoing(
    guess: str, function: str, trials: Sequence[Trial], symptoms: Sequence[Symptom]
) -> tuple[list[Trial], dict[str, set[int]]] | None:
    """One function's results with their slips undone, if that shows anything."""
    adjusted, slips, hits, tried = list(trials), dict[str, set[int]](), set(), 0
    for index, trial in enumerate(trials):
        outcomes = {trial.got.outcome, trial.expected.outcome}
        if trial.case.function != function or outcomes != {Outcome.RETURNED}:
            continue
        value, found = conformed_by(guess, trial.got.value, trial.expected.value)
        if not found:
            continue
        now = replace(trial, got=replace(trial.got, value=value))
        if not trial.failed:
            if now.failed:
                return None
            continue
        adjusted[index], tried = now, tried + 1
        known = (symptom.wrong[index] for symptom in symptoms if index in symptom.wrong)
        if not now.failed or any(map(now.got.matches, known)):
            hits.add(repr(value))
            for slip in found:
                slips.setdefault(slip, set()).add(index)
    if guess and (
        guess not in slips
        or len(hits) < prices.GUESSED_SLIP_CASES
        or len(slips[guess]) < prices.GUESSED_SLIP_SHARE * tried
    ):
        return None
    return (adjusted, slips) if slips else None


def _known(trials: Sequence[Trial], symptoms: Sequence[Symptom]) -> Recognition:
    totals = Counter(trial.case.function for trial in trials)
    named = {}
    for name, cases in match_mistakes(trials, symptoms).items():
        crashes = Counter(
            trials[i].case.function for i in cases if trials[i].got.outcome == Outcome.RAISED
        )
        widespread = any(
            count > prices.WIDESPREAD_CRASH_SHARE * totals[f] for f, count in crashes.items()
        )
        if crashes.total() < len(cases) or not widespread:
            named[name] = cases
    # Where two mistakes meet, the result is neither's own.
    predicted = Counter(
        index
        for name in named
        for index in {i for symptom in symptoms if symptom.mistake == name for i in symptom.wrong}
    )
    shared = {index for index, count in predicted.items() if count > 1 and trials[index].failed}
    return Recognition(named, shared.union(*named.values()))
