"""The reference's mutants as automatic mistakes: what each gives on one function's cases."""

import ast
from collections.abc import Iterator

from autograder.answers.call_graph import used_by
from autograder.answers.syntax import functions_in, parse
from autograder.calls.probe import single_threaded_torch
from autograder.cases.case import Observation, Outcome, Symptom
from autograder.checks.plan import Plan, Planner
from autograder.course.markers import solution_regions
from autograder.marking.changes import change_between
from autograder.marking.evidence import Tier
from autograder.repair import tuning
from autograder.repair.borrowing.trees import Replacer
from autograder.repair.mutations import omissions, replacements, sites
from autograder.repair.tracing import Tracer


def mutant_results(planner: Planner, plan: Plan, function: str) -> list[Symptom]:
    """Each is named after its tier. One that crashes is left out, since any bug can crash alike."""
    indices = [index for index, case in enumerate(plan.cases) if case.function == function]
    if any(plan.cases[index].draws for index in indices):  # two samples never match closely
        return []
    tree, tracer = (
        parse(planner.source),
        Tracer(planner.probe, planner.reference.answer, lambda: None),
    )
    found = []
    with single_threaded_torch():
        right = tracer.load(tree, cache_code=True)
        needed = {index: tracer.run(right, plan.cases[index]).steps for index in indices if right}
        for tier, module in _mutants(planner, tree, function, {c.function for c in plan.cases}):
            loaded, wrong = tracer.load(module), {}
            for index, steps in needed.items() if loaded else ():
                assert loaded
                case, limit = plan.cases[index], tuning.SCREENING_LINES + 2 * steps
                got = tracer.run(loaded, case, limit).seen
                if got.matches(plan.expected[index]):
                    continue
                if got.outcome not in (Outcome.RETURNED, Outcome.BROKE_RULE):
                    break
                wrong[index] = Observation(got.outcome, got.value, tolerance=case.tolerance)
            else:
                found += [Symptom(tier, wrong)] if wrong else []
    return found


def _mutants(
    planner: Planner, tree: ast.Module, function: str, tested: set[str]
) -> Iterator[tuple[Tier, ast.Module]]:
    """Of the function, and of those that it uses which have no cases of their own."""
    regions = solution_regions(planner.source, planner.exercise.reference)
    defined, replacer = functions_in(tree), Replacer(tree)
    for name in used_by(function, defined):
        if name in tested - {function}:
            continue
        for node, _, _ in list(sites(defined[name], tree, "")):
            if any(getattr(node, "lineno", 0) - 1 in region for region in regions):
                for new in (*replacements(node), *omissions(node)):
                    module = replacer.replaced(node, new)
                    tier = change_between(functions_in(module)[name], defined[name]).tier
                    if tier != Tier.WHOLE:
                        yield tier, module
