"""From an answer to its result, for the self-check and the grader alike.

    answer -> run -> evidence -> diagnose -> explain
                        ^            |
                        +-- repair --+

`runner` does all the running, `marking` all the deciding, and `feedback` finds the words.
Points come later, from `marking.scoring`, so that new weights run nothing again.
"""

import ast
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from autograder.answers.answer import Answer
from autograder.answers.syntax import parse, try_parse, unwritten
from autograder.cases.case import Symptom, Trial
from autograder.cases.public import PublicChecks
from autograder.feedback.explain import best_example, explain_failure
from autograder.feedback.folding import shown_under
from autograder.marking import prices
from autograder.marking.analysis import Analysis, analyse
from autograder.marking.diagnosis import Diagnosis, diagnose
from autograder.marking.environment import environment_flag, lacking, may_be_newer_syntax
from autograder.marking.evidence import Evidence
from autograder.marking.repairs import TriedRepair, edit_to_leave_out, is_settled_by_name
from autograder.marking.results import ExerciseResult, RuleResult, Status, status_of
from autograder.marking.stub import is_real_work, with_leftover_raises
from autograder.runner.runner import Batch, RepairCutShort, Runner

_CUT_SHORT = "the search for the faulty line ran out of time, so credit may be missing."


class Key(Protocol):
    """An exercise's cases with their right results. In the self-check, `graded` is `public`."""

    graded: Batch
    public: Batch

    @property
    def symptoms(self) -> Sequence[Symptom]:
        """What each known mistake gives on the graded cases."""

    @property
    def fresh(self) -> Batch:
        """More cases that may be shown, for a failure that no public case has."""


@dataclass(frozen=True)
class Options:
    by_cause: bool
    repair: bool = False
    # Even where one known mistake explains every failure, so that only the line is to gain.
    repair_named: bool = False
    examples: bool = True


def evaluate(
    runner: Runner, key: Key, options: Options, answer: Analysis | None = None
) -> ExerciseResult:
    """`answer` is from `observe`, if the answer has been run already."""
    checks = runner.checks
    if result := without_running(checks, runner.answer):
        return result
    answer = answer or observe(runner, key)
    if not answer.failing:
        passed = [RuleResult(rule, passed=True) for rule in checks.rules]
        return _with_load_failure(ExerciseResult(Status.PASSED, passed), answer.evidence)

    real_work = is_real_work(_tree(runner), checks.stub)
    diagnosis = diagnose(checks.rules, answer, [], options.by_cause, real_work)
    finished = True
    is_worth_repairing = options.repair_named or not is_settled_by_name(answer)
    if options.repair and diagnosis.attempted and is_worth_repairing:
        repairs, finished = _try_repairs(runner, key, answer)
        diagnosis = diagnose(checks.rules, answer, repairs, options.by_cause, real_work)

    rules = _explain(runner, key, answer, diagnosis, options.examples)
    result = ExerciseResult(
        status_of(rules),
        rules,
        failure_group=diagnosis.failure_group,
        causes=diagnosis.causes,
        regained=diagnosis.regained,
        unexplained_work=diagnosis.unexplained_work,
        flags=[_CUT_SHORT] if options.by_cause and not finished else [],
    )
    result = _with_what_the_machine_lacks(result, runner.answer, answer.evidence, key)
    return _with_load_failure(result, answer.evidence)


def without_running(checks: PublicChecks, answer: Answer) -> ExerciseResult | None:
    """The result of a file that is not valid Python, or is still the stub."""
    try:
        tree = try_parse(answer.source) or parse(answer.source, f"{checks.exercise}.py")
    except SyntaxError as error:
        details = "".join(traceback.format_exception_only(error)).rstrip()[:1500]
        result = ExerciseResult(Status.BROKEN, [], f"The file is not valid Python.\n{details}")
        if not may_be_newer_syntax(answer.source, error.lineno):
            return result
        version = "{}.{}".format(*sys.version_info)
        flag = f"line {error.lineno} is not valid in Python {version}, but may be in a later one."
        return replace(result, flags=[flag])
    if len(unwritten(tree, checks.signatures)) == len(checks.signatures):
        return ExerciseResult(Status.NOT_STARTED)
    return None


def observe(runner: Runner, key: Key, evidence: Evidence | None = None) -> Analysis:
    """Run the graded cases, unless there is `evidence` already, and name the known mistakes."""
    evidence = evidence or runner.run(key.graded, detailed=key.graded is key.public)
    if all(trial.passed for trial in evidence.trials):
        return analyse(evidence, ())  # the symptoms are slow to work out
    trials = with_leftover_raises(evidence.trials, _tree(runner), runner.checks.stub)
    return analyse(replace(evidence, trials=trials), key.symptoms)


def _tree(runner: Runner) -> ast.Module:
    return try_parse(runner.answer.source) or parse(runner.answer.source)


def _try_repairs(runner: Runner, key: Key, answer: Analysis) -> tuple[list[TriedRepair], bool]:
    """Search on the public cases, and run what is found on the graded ones.

    If it does not hold there, search again without its weakest edit. The flag is false if time
    ran out first.
    """

    def version(source: str) -> Analysis:
        edited = runner.repaired(source)
        return answer if without_running(runner.checks, edited.answer) else observe(edited, key)

    tried: list[TriedRepair] = []
    skip: list[str] = []
    try:
        while len(tried) < prices.REPAIR_ATTEMPTS:
            repair, hung = runner.search(skip)
            if not repair:
                break
            after = version(repair.source)
            undone = (
                [version(edit.undone) for edit in repair.edits] if repair.edits[1:] else [answer]
            )
            tried.append(TriedRepair(repair, after, tuple(undone)))
            if not (weakest := edit_to_leave_out(answer, tried[-1])):
                break
            skip += [*hung, weakest]
    except RepairCutShort:
        return tried, False
    return tried, True


def _explain(
    runner: Runner, key: Key, answer: Analysis, diagnosis: Diagnosis, with_examples: bool
) -> list[RuleResult]:
    """Each rule's result. Of the rules that fail for one cause, only the first gets an example."""
    checks, trials, causes = runner.checks, answer.trials, diagnosis.causes
    mistakes = {
        rule: [cause.name for cause in causes if cause.name and rule in cause.rules]
        for rule in diagnosis.attempted
    }
    under = shown_under(diagnosis.attempted, trials, causes, _tree(runner))
    wanted = {
        rule: names for rule, names in mistakes.items() if with_examples and rule not in under
    }
    showable = _showable(runner, key, wanted) if key.graded is not key.public else trials
    results = []
    for rule in checks.rules:
        if rule not in diagnosis.failed:
            results.append(RuleResult(rule, passed=True))
            continue
        example = best_example(trials, rule, showable) if rule in wanted else None
        leaks = bool(example and not mistakes[rule] and _passes_alone(runner, example))
        failure = explain_failure(checks, trials, rule, mistakes.get(rule, []), example, leaks)
        results.append(replace(failure, shown_under=under.get(rule, "")))
    return results


def _showable(runner: Runner, key: Key, mistakes: dict[str, list[str]]) -> Sequence[Trial]:
    """Failures of these rules on public cases, or failing that, on freshly made ones."""

    def unshown() -> set[str]:
        return mistakes.keys() - {trial.case.rule for trial in shown if trial.failed}

    likely = [
        i for rule in mistakes for i in _smallest_showing(runner.checks, rule, mistakes[rule])
    ]
    shown = list(runner.run(key.public, sorted(likely), detailed=True).trials)
    if rules := unshown():
        shown += runner.run(key.public, key.public.indices_of(rules), detailed=True).trials
    if rules := unshown():
        for trial in runner.run(key.fresh, key.fresh.indices_of(rules), detailed=True).trials:
            # Prints and exception text are shown from public cases alone.
            shown.append(replace(trial, got=replace(trial.got, traceback="", printed="")))
    return with_leftover_raises(shown, _tree(runner), runner.checks.stub)


def _smallest_showing(checks: PublicChecks, rule: str, mistakes: list[str]) -> set[int]:
    """For each form of these mistakes, the smallest public case of the rule that it fails."""
    smallest = set()
    for symptom in (symptom for symptom in checks.symptoms if symptom.mistake in mistakes):
        if own := [i for i in symptom.wrong if checks.cases[i].rule == rule]:
            smallest.add(min(own, key=lambda i: len(str(checks.cases[i].args))))
    return smallest


def _passes_alone(runner: Runner, example: Trial) -> bool:
    """Then state is kept from earlier calls, and the pasted example would not show the fault."""
    if example.got.fatal:
        return False
    return runner.run(Batch([example.case], [example.expected])).trials[0].passed


def _with_what_the_machine_lacks(
    result: ExerciseResult, answer: Answer, evidence: Evidence, key: Key
) -> ExerciseResult:
    tracebacks = [c.example.traceback for c in result.rules if c.example]
    if wanted := lacking(evidence.trials, evidence.load_failure, tracebacks):
        flag = f"it loses points for something that the grader lacks. {wanted}"
        return replace(result, flags=[flag], failure_group="", unexplained_work=False)
    # At home, a name that is missing says nothing about the grader.
    if key.graded is not key.public and (flag := environment_flag(answer, evidence, tracebacks)):
        return replace(result, flags=[*result.flags, flag])
    return result


def _with_load_failure(result: ExerciseResult, evidence: Evidence) -> ExerciseResult:
    if not (failure := evidence.load_failure):
        return result
    cause = f"While loading, the file {failure.describe()}."
    if result.regained or any(rule.passed for rule in result.rules):
        note = f"{cause} It was graded on its imports, definitions and constants alone."
        return replace(result, notes=[note])
    return replace(result, status=Status.BROKEN, problem=f"{cause}\n{failure.traceback}".rstrip())
