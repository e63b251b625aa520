"""The causes of an answer's failures, from each source of evidence in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from autograder.cases.case import Symptom
from autograder.marking.analysis import Analysis
from autograder.marking.evidence import EditKind, RepairEdit, Tier
from autograder.marking.forms import AXIS
from autograder.marking.repairs import TriedRepair
from autograder.marking.results import Cause
from autograder.marking.stub import trivial_functions


def named_causes(analysis: Analysis) -> dict[str, Cause]:
    return {
        name: Cause(name, analysis.rules_of(cases), function=_function_of(analysis, cases))
        for name, cases in analysis.named.items()
    }


def with_small_edits(answer: Analysis, repair: TriedRepair) -> list[Cause]:
    """An edit gives its lines to the known mistakes that it removes, or is a cause of its own."""
    causes = named_causes(answer)
    for name, cause in named_causes(repair.after).items():  # a crash may have hidden these
        causes.setdefault(name, cause)
    for edit, undone in repair.each_edit():
        changed = _changed(undone, repair.after)
        names = _mistakes_removed(answer, undone, repair.after, changed)
        spoiled = undone.rules_of(changed)
        same = (key for key, cause in causes.items() if _is_same_cause(cause, edit, spoiled))
        for key in names or [next(same, f"line {edit.lines}")]:
            function = _function_of(undone, changed, edit.function)
            old = causes.get(key) or Cause(key if names else "", [], function=function)
            causes[key] = replace(
                old,
                rules=list(dict.fromkeys([*old.rules, *spoiled])),
                kind=old.kind or edit.kind,
                lines=sorted({*old.lines, *edit.lines}),
                change="\n".join(filter(None, [old.change, edit.change])),
            )
    # An axis too many that shows only after a change of shape may have come from that change.
    shape = next((k for k, c in causes.items() if not c.name and c.kind == EditKind.SHAPE), None)
    if shape and AXIS in causes and AXIS not in answer.named:
        own, axis = causes[shape], causes.pop(AXIS)
        causes[shape] = replace(own, change=f"{own.change}\n{axis.change}".strip())
    return list(causes.values())


def with_borrowed(causes: Sequence[Cause], before: Analysis, repair: TriedRepair) -> list[Cause]:
    """Each borrowed edit is a cause, unless known mistakes explain all that it changes."""
    found = list(causes)
    for edit, undone in repair.each_edit():
        if not (changed := _changed(undone, repair.after)):
            continue
        function = _function_of(undone, changed, edit.function)
        own = {i for i in changed if undone.trials[i].case.function == function}
        for index, cause in enumerate(found):
            if own & before.named.get(cause.name, set()) and not cause.lines:
                found[index] = replace(cause, lines=edit.lines)
        if not own <= before.explained:
            rules = list(dict.fromkeys(undone.trials[i].case.rule for i in sorted(changed)))
            # A small edit to a line that had to be changed again was no cause of its own.
            redone = [c for c in found if c.kind and not c.name and {*c.lines} & {*edit.lines}]
            rules = list(dict.fromkeys([*rules, *(rule for c in redone for rule in c.rules)]))
            echoes = [c for c in found if c.name and _was_an_echo(c, edit, before, repair)]
            found = [cause for cause in found if cause not in redone + echoes]
            found.append(Cause("", rules, lines=edit.lines, function=function, tier=edit.tier))
    return found


def _was_an_echo(cause: Cause, edit: RepairEdit, before: Analysis, repair: TriedRepair) -> bool:
    """A right function can behave as a known mistake does, because one that it calls is wrong."""
    edited = {each.function for each in repair.repair.edits}
    shown_in = {before.trials[i].case.function for i in before.named.get(cause.name, ())}
    is_gone = cause.name in before.named and cause.name not in repair.after.named
    return is_gone and edit.function in before.failing_functions and not shown_in & edited


def with_mutants(
    causes: Sequence[Cause], answer: Analysis, mutants: Mapping[str, Sequence[Symptom]]
) -> list[Cause]:
    """A function that behaves as a mutant does is one change from right, however it is written.

    So its repairs become one cause, at the price of that change.
    """
    found = list(causes)
    for function in mutants.keys() - trivial_functions(answer.trials) if mutants else ():
        own = [cause for cause in found if cause.function == function and not cause.name]
        failing = {i for i in answer.failing if answer.trials[i].case.function == function}
        alike = [
            Tier(mutant.mistake)
            for mutant in mutants[function]
            if mutant.wrong.keys() == failing
            and all(answer.trials[i].got.matches(seen) for i, seen in mutant.wrong.items())
        ]
        if own and alike:
            merged = replace(
                own[0],
                rules=list(dict.fromkeys(rule for cause in own for rule in cause.rules)),
                kind="" if own[1:] else own[0].kind,
                lines=sorted({line for cause in own for line in cause.lines}),
                change="" if own[1:] else own[0].change,
                tier=min(alike, key=[*Tier].index),
            )
            found = [
                merged if cause is own[0] else cause for cause in found if cause not in own[1:]
            ]
    return found


def _changed(undone: Analysis, after: Analysis) -> set[int]:
    """The failing trials whose result an edit alters."""
    return {i for i in undone.failing if not undone.trials[i].got.matches(after.trials[i].got)}


def _function_of(analysis: Analysis, indices: set[int], edited: str = "") -> str:
    functions = [analysis.trials[index].case.function for index in sorted(indices)]
    return edited if edited in functions or not functions else functions[0]


def _mistakes_removed(
    answer: Analysis, undone: Analysis, after: Analysis, changed: set[int]
) -> list[str]:
    """By one edit, which `changed` these results. The one that it does most for comes first."""
    names = [name for name in undone.named if name not in after.named]
    if not names and (changed <= answer.explained or not answer.unexplained):
        # It is one of several edits that a known mistake needs.
        names = [name for name in answer.named if name not in after.named]
    elif not changed <= undone.explained:
        # It does more than remove a mistake, so only one that the answer itself showed counts.
        names = [name for name in names if name in answer.named]
    return sorted(names, key=lambda n: -len(changed & (undone.named.get(n) or answer.named[n])))


def _is_same_cause(cause: Cause, edit: RepairEdit, spoiled: list[str]) -> bool:
    """Two edits to one line are one cause, and so is a wrong shape that runs through several."""
    runs_through = cause.kind == edit.kind and edit.kind in (EditKind.SHAPE, EditKind.TYPE)
    same_line = bool({*cause.lines} & {*edit.lines})
    return not cause.name and (same_line or (runs_through and cause.rules == spoiled))
