"""From an answer to its result, for the self-check and the grader alike.

    answer -> run -> evidence -> diagnose -> explain
                        ^            |
                        +-- repair --+

`runner` does all the running, `marking` all the deciding, and `feedback` finds the words.
Points come later, from `marking.scoring`, so that new weights run nothing again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from autograder.answers.answer import Answer
from autograder.answers.inlining import Inlined, inlined
from autograder.answers.syntax import parse, unwritten
from autograder.cases.case import Trial
from autograder.cases.public import PublicChecks
from autograder.feedback.explain import best_example, explain_failure
from autograder.feedback.folding import shown_under
from autograder.marking.analysis import Analysis
from autograder.marking.diagnosis import Diagnosis, Findings, diagnose
from autograder.marking.environment import environment_flag, lacking
from autograder.marking.evidence import Evidence
from autograder.marking.repairs import best_repair, is_settled_by_name
from autograder.marking.results import Cause, ExerciseResult, RuleResult, Status, status_of
from autograder.marking.stub import is_real_work, placeholders, with_leftover_raises
from autograder.runner.observing import Key, observe, tree_of, without_running
from autograder.runner.repairing import Repairer
from autograder.runner.runner import Batch, RepairCutShort, Runner

_CUT_SHORT = "the search for the faulty line ran out of time, so credit may be missing."


@dataclass(frozen=True)
class Options:
    by_cause: bool
    repair: bool = False
    # Even where one known mistake explains every failure, so that only the line is to gain.
    repair_named: bool = False
    examples: bool = True


def evaluate(
    runner: Runner, key: Key, options: Options, analysis: Analysis | None = None
) -> ExerciseResult:
    """`analysis` is from `observe`, if the answer has been run already."""
    checks = runner.checks
    if result := without_running(checks, runner.answer):
        return result
    analysis = analysis or observe(runner, key)
    if not analysis.failing:
        passed = [RuleResult(rule, passed=True) for rule in checks.rules]
        return _with_load_failure(ExerciseResult(Status.PASSED, passed), analysis.evidence)

    code = inlined(runner.answer)
    tree = parse(code.source)
    found = Findings(is_real_work(tree, checks.stub), placeholders(tree, analysis.trials))
    finished = True
    if options.repair and (options.repair_named or not is_settled_by_name(analysis)):
        found, finished = _with_repairs(runner.with_source(code.source), key, analysis, found)
    diagnosis = diagnose(checks.rules, analysis, found, options.by_cause)

    rules = _explain(runner, key, analysis, diagnosis, options.examples)
    is_unstarted = status_of(rules) == Status.NOT_STARTED
    result = ExerciseResult(
        Status.PARTIAL if is_unstarted and diagnosis.regained else status_of(rules),
        rules,
        failure_group=diagnosis.failure_group,
        causes=[_in_its_file(cause, code) for cause in diagnosis.causes],
        regained=diagnosis.regained,
        shares=diagnosis.shares,
        unexplained_work=diagnosis.unexplained_work,
        flags=[_CUT_SHORT] if options.by_cause and not finished else [],
    )
    result = _with_what_the_machine_lacks(result, runner.answer, analysis.evidence, key)
    return _with_load_failure(result, analysis.evidence)


def _with_repairs(
    runner: Runner, key: Key, analysis: Analysis, found: Findings
) -> tuple[Findings, bool]:
    """Small edits, then borrowed ones, then mutants. The flag is false if time ran out first."""

    def diagnosis() -> Diagnosis:
        return diagnose(runner.checks.rules, analysis, found, by_cause=True)

    repairer, finished = Repairer(runner, key, analysis), True
    try:
        if is_settled_by_name(analysis) and repairer.undo(*analysis.named):
            return replace(found, repairs=repairer.tried), finished
        if diagnosis().attempted:
            repairer.try_small_edits()
            found = replace(found, repairs=repairer.tried)
        if key.right_answers:
            unlocated = [cause.name for cause in diagnosis().causes if not cause.lines]
            repairer.borrow(best_repair(analysis, repairer.tried), unlocated)
    except RepairCutShort:
        # Where known mistakes explain everything, only their lines are missing.
        finished = not analysis.unexplained
    unexplained = {analysis.trials[index].case.function for index in analysis.unexplained}
    mutants = {name: key.mutants(name) for name in sorted(unexplained - {*found.placeholders})}
    found = replace(found, repairs=repairer.tried, borrowed=repairer.borrowed, mutants=mutants)
    return found, finished


def _in_its_file(cause: Cause, code: Inlined) -> Cause:
    own = [line for line in cause.lines if not code.place_in_helper(line)]
    elsewhere = "; ".join(filter(None, map(code.place_in_helper, cause.lines)))
    return replace(cause, lines=own, elsewhere=elsewhere)


def _explain(
    runner: Runner, key: Key, analysis: Analysis, diagnosis: Diagnosis, with_examples: bool
) -> list[RuleResult]:
    """Each rule's result. Of the rules that fail for one cause, only the first gets an example."""
    checks, trials, causes = runner.checks, analysis.trials, diagnosis.causes
    mistakes = {
        rule: [cause.name for cause in causes if cause.name and rule in cause.rules]
        for rule in diagnosis.attempted
    }
    under = shown_under(diagnosis.attempted, trials, causes, tree_of(runner))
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
        functions = {trial.case.function for trial in trials if trial.case.rule == rule}
        if not failure.started and not unwritten(tree_of(runner), functions):
            failure = replace(failure, reason="This calls on code that is not written yet.")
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
    return with_leftover_raises(shown, tree_of(runner), runner.checks.stub)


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
