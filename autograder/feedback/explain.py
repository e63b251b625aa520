"""From failed trials to a verdict that a student can act on."""

import json
from collections.abc import Sequence

from autograder.core.cases import Case, Outcome, Trial
from autograder.core.compare import first_difference
from autograder.core.public import PublicChecks
from autograder.core.results import CriterionResult, Example
from autograder.core.source import as_source, imports_for
from autograder.core.values import Plain, kind_of

NO_MATCH = "This does not match any mistake that we know, so start from the example."
MAX_SHOWN = 1500


def explain_failure(
    checks: PublicChecks,
    criterion: str,
    trials: Sequence[Trial],
    mistakes: list[str],
    showable: Sequence[Trial],
) -> CriterionResult:
    """`trials` may be secret. Only `showable` trials are ever quoted."""
    failed = {i for i, t in enumerate(trials) if t.case.criterion == criterion and t.failed}
    if not failed:
        return CriterionResult(criterion, False, "A check of this rule did not pass.")
    if all(trials[i].got.outcome == Outcome.NOT_STARTED for i in failed):
        waiting = ", ".join(sorted({trials[i].case.function for i in failed}))
        return CriterionResult(criterion, False, f"Not started: {waiting}.", started=False)
    # A stop is the most useful thing to know, and it ended the criterion's trials.
    first = trials[min(failed, key=lambda i: (trials[i].got.outcome != Outcome.STOPPED, i))]
    candidates = [t for t in showable if t.case.criterion == criterion and t.failed]
    smallest = min(candidates, key=lambda t: _awkwardness(t, first), default=None)
    return CriterionResult(
        criterion,
        passed=False,
        reason=f"Your {first.case.function} {first.got.describe()}.",
        mistakes=mistakes,
        example=_example(checks, smallest) if smallest else None,
    )


def _awkwardness(trial: Trial, like: Trial) -> tuple[bool, bool, int]:
    return (
        trial.case.function != like.case.function,
        trial.got.outcome != like.got.outcome,
        len(json.dumps(trial.case.args)),
    )


def _example(checks: PublicChecks, trial: Trial) -> Example:
    case, expected, got = trial.case, trial.expected, trial.got
    names = checks.signatures[case.function][: len(case.args)]
    inputs = "\n".join(f"{n} = {as_source(a)}" for n, a in zip(names, case.args, strict=True))
    shown = ["", ""]
    if got.outcome == Outcome.BROKE_RULE:
        problem = f"Your {case.function} {got.value[:200]}."
    elif expected.outcome == Outcome.RAISED and got.outcome in (Outcome.RETURNED, Outcome.RAISED):
        did = "returned a result" if got.outcome == Outcome.RETURNED else got.describe()
        problem = f"Expected {expected.value} to be raised, but your {case.function} {did}."
    elif got.outcome == Outcome.RETURNED:
        problem = first_difference(got.value, expected.value) or ""
        if case.watch == "arguments":
            problem = f"The arguments are unharmed, but the result must be right too. {problem}"
        if case.watch == "gradients" and _result_is_right(trial):
            problem = (
                f"The result is right, but not the gradient of a weighted sum of it. {problem}"
            )
        if kind_of(expected.value) != "number":
            shown = [_show(value) for value in _differing_part(expected.value, got.value)]
    elif case.watch == "gradients" and got.outcome == Outcome.RAISED and not got.lines:
        problem = (
            f"Your {case.function} returned, but working out its gradients {got.describe()}. "
            "Look for a tensor that you change in place after using it."
        )
    else:
        problem = f"Your {case.function} {got.describe()}."
    return Example(
        call=f"{case.function}({', '.join(names)})",
        inputs=inputs,
        problem=problem,
        snippet=_snippet(checks.exercise, case, names, inputs),
        expected=shown[0],
        got=shown[1],
        stage=_first_wrong_stage(trial),
        traceback=got.traceback,
        printed=got.printed,
    )


def _result_is_right(trial: Trial) -> bool:
    """A case that watches gradients records the result first."""
    got, expected = trial.got.value, trial.expected.value
    both = kind_of(got) == kind_of(expected) == "dict"
    return both and not first_difference(got["dict"][:1], expected["dict"][:1])


def _differing_part(expected: Plain, got: Plain) -> tuple[Plain, Plain]:
    """Of the many things that a probe recorded by name, the first that is wrong."""
    if kind_of(expected) == kind_of(got) == "dict":
        for (name, wanted), (other, actual) in zip(expected["dict"], got["dict"], strict=False):
            if isinstance(name, str) and name == other and first_difference(actual, wanted):
                return wanted, actual
    return expected, got


def _first_wrong_stage(trial: Trial) -> str:
    for label, wanted in trial.expected.stages.items():
        if label in trial.got.stages and first_difference(trial.got.stages[label], wanted):
            actual = trial.got.stages[label]
            return f"First difference: {label}.\nexpected {_show(wanted)}\ngot      {_show(actual)}"
    return ""


def _show(value: Plain) -> str:
    text = as_source(value, digits=4)
    return text if len(text) <= MAX_SHOWN else text[:MAX_SHOWN] + " ..."


def _snippet(exercise: str, case: Case, names: list[str], inputs: str) -> str:
    options = [f"watch={case.watch!r}"] if case.watch else []
    arguments = ", ".join([repr(exercise), repr(case.function), *names, *options])
    return "\n".join(
        [
            'import sys; sys.path[:0] = ["assignments", ".", ".."]',
            "from selfcheck import run",
            *sorted(imports_for(case.args), reverse=True),
            inputs,
            f"print(run({arguments}))",
        ]
    )
