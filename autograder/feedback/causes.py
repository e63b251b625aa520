"""The causes of an answer's failures. Each rests on a run that shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from autograder.core.cases import Outcome, Symptom, Trial
from autograder.core.results import Cause
from autograder.feedback.evidence import constant_functions
from autograder.feedback.forms import AXIS
from autograder.feedback.recognition import recognise
from autograder.feedback.search.edits import Kind
from autograder.feedback.search.repair import OutOfCpu, Repair, Step

# How often the search goes on after its repair has failed the cases that count.
MAX_ROUNDS = 3


class Reading:
    """One version of the answer on the cases that count."""

    def __init__(self, trials: Sequence[Trial], symptoms: Sequence[Symptom]) -> None:
        self.trials = trials
        self.failing = {i for i, t in enumerate(trials) if not t.got.matches(t.expected)}
        found, constant = recognise(trials, symptoms), constant_functions(trials)
        self.named = found.named
        self.accounted = {i for i in found.accounted if trials[i].case.function not in constant}
        self.unaccounted = self.failing - self.accounted


@dataclass(frozen=True)
class Findings:
    """`last` is the answer after its repair, if there is one."""

    causes: list[Cause]
    last: Reading


def known_causes(first: Reading) -> Findings:
    return Findings([Cause(n, _criteria(first, cases)) for n, cases in first.named.items()], first)


def located_causes(
    first: Reading, search: Callable[[list[str]], Repair | None], read: Callable[[str], Reading]
) -> Findings:
    """`search` takes the keys of edits to leave out, and may add to them."""
    skip: list[str] = []
    best = known_causes(first)
    for _ in range(MAX_ROUNDS):
        if not (repair := search(skip)):
            break
        alone = len(repair.steps) == 1
        try:
            last = read(repair.source)
            undone = [(step, first if alone else read(step.without)) for step in repair.steps]
        except OutOfCpu:  # a repair that there was no time to prove counts for nothing
            break
        verdicts = {step.key: _strength(step, without, last) for step, without in undone}
        if last.failing <= first.failing and min(verdicts.values()) > 0:
            if best.last is first or len(last.unaccounted) < len(best.last.unaccounted):
                best = Findings(_causes(first, last, undone), last)
            if min(verdicts.values()) == 1:
                break
        skip.append(min(reversed(verdicts), key=verdicts.__getitem__))
    return best


def _strength(step: Step, without: Reading, last: Reading) -> float:
    """1 if the edit leaves nothing unexplained in a function, 0 if it proves nothing."""
    if not last.failing <= without.failing:
        return 0
    if step.kind == Kind.LEFTOVER:
        return 1
    gained = (without.failing - last.failing) | (without.unaccounted - last.unaccounted)
    shares = [0.0]
    for function in {last.trials[i].case.function for i in gained}:
        own = {i for i, trial in enumerate(last.trials) if trial.case.function == function}
        left = own & (last.unaccounted if own & without.unaccounted else last.failing)
        if not own & without.unaccounted and _names(last, own) < _names(without, own):
            left = own & last.unaccounted  # it repairs one of two known mistakes
        share = len(own & gained) / len(own & gained | left)
        shares.append(share if share == 1 or (share >= 0.5 and len(own & gained) > 2) else 0)
    return max(shares)


def _names(reading: Reading, indices: set[int]) -> set[str]:
    return {name for name, cases in reading.named.items() if cases & indices}


def _causes(first: Reading, last: Reading, undone: list[tuple[Step, Reading]]) -> list[Cause]:
    found = {cause.name: cause for cause in known_causes(first).causes}
    for name, cases in last.named.items():
        found.setdefault(name, Cause(name, _criteria(last, cases)))
    for step, without in undone:
        moved = {
            i for i in without.failing if not without.trials[i].got.matches(last.trials[i].got)
        }
        names = [name for name in without.named if name not in last.named]
        if not names and (moved <= first.accounted or not first.unaccounted):
            # It is one of the edits that a known mistake needs.
            names = [name for name in first.named if name not in last.named]
        elif not moved <= without.accounted:
            names = [name for name in names if name in first.named]
        names.sort(key=lambda name: -len(moved & (without.named.get(name) or first.named[name])))
        spoiled = _criteria(without, moved)
        twin = (key for key, cause in found.items() if _is_same(cause, step, spoiled))
        for key in names or [next(twin, f"line {step.lines}")]:
            old = found.get(key) or Cause(key if names else "", [])
            found[key] = replace(
                old,
                criteria=list(dict.fromkeys([*old.criteria, *spoiled])),
                kind=old.kind or step.kind,
                lines=sorted({*old.lines, *step.lines}),
                change="\n".join(filter(None, [old.change, step.change])),
            )
    shape = next((k for k, c in found.items() if not c.name and c.kind == Kind.SHAPE), None)
    if shape and AXIS in found.keys() - first.named.keys():  # the edit may have added that axis
        own, axis = found[shape], found.pop(AXIS)
        found[shape] = replace(own, change=f"{own.change}\n{axis.change}".strip())
    return list(found.values())


def _is_same(cause: Cause, step: Step, spoiled: list[str]) -> bool:
    """Two edits to one line are one cause, and so is a wrong shape that runs through several."""
    alike = cause.kind == step.kind in (Kind.SHAPE, Kind.TYPE) and cause.criteria == spoiled
    return not cause.name and (alike or bool({*cause.lines} & {*step.lines}))


def _criteria(reading: Reading, indices: set[int]) -> list[str]:
    trials = (reading.trials[i] for i in sorted(indices))
    started = (t for t in trials if t.got.outcome != Outcome.NOT_STARTED)
    return list(dict.fromkeys(trial.case.criterion for trial in started))
