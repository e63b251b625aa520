"""From failed trials to a verdict that a student can act on."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace

from autograder.cases.case import Case, Observation, Outcome, Trial, only_gradient_is_wrong
from autograder.cases.compare import first_difference
from autograder.cases.public import PublicChecks
from autograder.cases.source import as_source, imports_for
from autograder.cases.values import Plain, kind_of
from autograder.feedback.differences import Difference, difference
from autograder.feedback.drawing import drawing
from autograder.feedback.inputs import in_brief, stored_as
from autograder.feedback.naming import Place, result_of
from autograder.marking.forms import SLIPS
from autograder.marking.results import Example, ExerciseResult, RuleResult

NO_MATCH = "This does not match any mistake that we know, so start from the example."
_LEAKING = (
    "Made alone, as when pasted, this call is right: state is leaking between calls. "
    "Look for a global, a cache, or a list or dict as a default argument."
)
MAX_SHOWN = 600
MAX_SHOWN_LINES = 6


def explanation(checks: PublicChecks, name: str) -> str:
    return checks.explanations.get(name) or SLIPS.get(name, "")


def is_a_mystery(result: ExerciseResult, failed: RuleResult) -> bool:
    """Whether to say NO_MATCH: the result is wrong, and nothing at all is known about why."""
    if result.causes or result.mistakes or not failed.example:
        return False
    only_wrong = failed.reason.endswith(f"{Observation(Outcome.RETURNED).describe()}.")
    return only_wrong and not failed.example.traceback and _LEAKING not in failed.example.problem


def best_example(trials: Sequence[Trial], rule: str, showable: Sequence[Trial]) -> Trial | None:
    """The smallest of the `showable` failures that is most like the graded one."""
    candidates = [t for t in showable if t.case.rule == rule and t.failed]
    failed = [t for t in trials if t.case.rule == rule and t.failed]
    return min(candidates, key=lambda t: _awkwardness(t, _most_useful(failed)), default=None)


def explain_failure(
    checks: PublicChecks,
    trials: Sequence[Trial],
    rule: str,
    mistakes: list[str],
    shown: Trial | None = None,
    leaks_state: bool = False,
) -> RuleResult:
    """Why a rule failed. Only the `shown` trial is quoted, since `trials` may be hidden cases."""
    failed = [trial for trial in trials if trial.case.rule == rule and trial.failed]
    if not failed:
        return RuleResult(rule, passed=False, reason="A check of this rule did not pass.")
    if all(trial.got.outcome == Outcome.NOT_STARTED for trial in failed):
        waiting = ", ".join(sorted({trial.case.function for trial in failed}))
        return RuleResult(rule, passed=False, reason=f"Not started: {waiting}.", started=False)
    first, example = _most_useful(failed), _example(checks, shown) if shown else None
    if example and leaks_state:
        example = replace(example, problem=f"{example.problem.rstrip('.')}. {_LEAKING}")
    return RuleResult(
        rule,
        passed=False,
        reason=f"Your {first.case.function} {first.got.describe()}.",
        mistakes=mistakes,
        example=example,
        crashed=all(trial.got.outcome == Outcome.RAISED for trial in failed),
        returned_nothing=not {t.got.outcome for t in failed}
        & {Outcome.RETURNED, Outcome.BROKE_RULE},
    )


def _most_useful(failed: Sequence[Trial]) -> Trial:
    """A hang or a crash is the most useful thing to know, and it ended its rule's trials."""
    return min(failed, key=lambda trial: trial.got.outcome != Outcome.STOPPED)


def _awkwardness(trial: Trial, like: Trial) -> tuple[bool, bool, int]:
    return (
        trial.case.function != like.case.function,
        trial.got.outcome != like.got.outcome,
        len(json.dumps([trial.case.args, trial.expected.value])),
    )


def _example(checks: PublicChecks, trial: Trial) -> Example:
    case, expected, got = trial.case, trial.expected, trial.got
    names = case.parameters(checks.signatures)
    # One line each, and what is built from weights last.
    arguments = sorted(zip(names, case.args, strict=True), key=lambda a: kind_of(a[1]) == "given")
    inputs = "\n".join(f"{n} = {in_brief(a, case)}" for n, a in arguments)
    shown, figure = ["", ""], ""
    if got.outcome == Outcome.BROKE_RULE:
        problem = f"Your {case.function} {got.value[:300]}."
    elif expected.outcome == Outcome.RAISED and got.outcome in (Outcome.RETURNED, Outcome.RAISED):
        did = "returned a result" if got.outcome == Outcome.RETURNED else got.describe()
        problem = f"Expected {expected.value} to be raised, but your {case.function} {did}."
    elif got.outcome == Outcome.RETURNED:
        place = Place() if case.driver else result_of(checks.stub, case.function)
        if expected.assertion:
            found = Difference(got.difference(expected) or "", expected.value, got.value)
        else:
            found = difference(got.value, expected.value, place, expected.tolerance)
        problem = found.sentence
        if case.watch == "arguments":
            problem = f"The arguments are unharmed, but the result must be right too. {problem}"
        if only_gradient_is_wrong(trial):
            problem = (
                f"The result is right, but not the gradient of a weighted sum of it. {problem}"
            )
        if kind_of(found.expected) != "number":
            shown = ["" if expected.assertion else _show(found.expected), _show(found.got)]
        if not expected.assertion:
            figure = drawing(trial, found, place.token_names)
    elif case.watch == "gradients" and got.outcome == Outcome.RAISED and not got.lines:
        problem = (
            f"Your {case.function} returned, but working out its gradients {got.describe()}. "
            "Look for a tensor that you change in place after using it."
        )
    else:
        problem = f"Your {case.function} {got.describe()}."
    return Example(
        call=f"{_called(case)}({', '.join(names)})",
        inputs=f"{case.driver}\n{inputs}".lstrip(),
        problem=problem,
        snippet=_snippet(checks, case, names, arguments),
        expected=shown[0],
        got=shown[1],
        stage=_first_wrong_stage(trial),
        traceback=got.traceback,
        printed=got.printed,
        figure=figure,
    )


def _called(case: Case) -> str:
    return case.driver.removeprefix("def ").partition("(")[0] or case.function


def _escaped(source: str) -> str:
    return source.replace("\\", "\\\\").replace('"', '\\"')


def _first_wrong_stage(trial: Trial) -> str:
    for label, wanted in trial.expected.stages.items():
        if label in trial.got.stages and first_difference(trial.got.stages[label], wanted):
            actual = trial.got.stages[label]
            texts = [_show(value, 1) for value in (wanted, actual)]
            return f"First difference: {label}.\nexpected {texts[0]}\nyours    {texts[1]}"
    return ""


def _show(value: Plain, lines: int = MAX_SHOWN_LINES) -> str:
    text = as_source(value, digits=4)
    if text.count("\n") >= lines:
        text = as_source(value, digits=4, indent=-sys.maxsize)
    return text if len(text) <= MAX_SHOWN else text[:MAX_SHOWN] + " ..."


def _snippet(
    checks: PublicChecks, case: Case, names: list[str], arguments: list[tuple[str, Plain]]
) -> str:
    lines, imports, shim = [], set(), "run"
    for name, value in arguments:
        if label := stored_as(checks, value):
            lines.append(f"{name} = stored(ROOT / {checks.exercise!r}, {label!r})")
            imports.add("from autograder.feedback.inputs import stored")
            shim = "ROOT, run"
        else:
            lines.append(f"{name} = {as_source(value, indent=-sys.maxsize)}")
            imports |= imports_for(value)
    options = [f"{k}={v!r}" for k in ("watch", "draws", "bins") if (v := getattr(case, k))]
    if case.driver:
        options.append("driver=driver")
        lines.insert(0, f'driver = """{_escaped(case.driver)}"""')
    call = ", ".join([repr(checks.exercise), repr(case.function), *names, *options])
    return "\n".join(
        [
            f'import sys; sys.path[:0] = ["assignments", ".", ".."]; from selfcheck import {shim}',
            *filter(None, ["; ".join(sorted(imports, reverse=True))]),
            *lines,
            f"print(run({call}))",
        ]
    )
