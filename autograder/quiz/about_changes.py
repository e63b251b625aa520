"""Questions on what one changed line does, and on which line keeps a rule."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from autograder.cases.case import Case, Outcome
from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, kind_of, opaque_in, parts_of
from autograder.quiz.listing import rows_of
from autograder.quiz.options import with_wrong_lines, with_wrong_options
from autograder.quiz.question import LETTERS, Kind, Question
from autograder.quiz.study import FEW_RULES, Mutant, Study
from autograder.quiz.watching import Call, in_outline, with_other_floats, written
from autograder.repair.borrowing.trees import statements_in

MAX_RULE = 330
MAX_OPTION = 130
MAX_RESULT = 120
# Of each kind, for one function. Each takes more runs to prove.
ENOUGH = 3
MUTANTS_WATCHED = 10
ERROR, SAME = "It stops with an error.", "It returns the same as before."
SHAPE, VALUES = "Its result changes shape or length.", "Only the values in its result change."
LARGER, SMALLER = "It returns a larger number.", "It returns a smaller number."


def rule_questions(study: Study) -> Iterator[Question]:
    """The right line has a change that breaks this rule alone. The wrong ones were seen
    to break it only by crashing."""
    if len(study.kept_rules) <= FEW_RULES:
        return
    broken = [(mutant, study.broken_rules(mutant)) for mutant in study.mutants]
    for rule in _askable_rules(study):
        lines = {
            mutant.line for mutant, rules in broken if rule in rules and len(rules) <= FEW_RULES
        }
        alone = [mutant for mutant, rules in broken if rules == {rule} and not _crashes(mutant)]
        if len(lines) != 1 or not alone:
            continue
        bearing = {m.line for m, rules in broken if rule in rules and not _crashes(m)}
        if any(study.right[index].outcome == Outcome.RAISED for index in study.kept_rules[rule]):
            bearing |= _lines_that_raise(study.function)
        others = {m.line for m in study.mutants} - lines - bearing
        if not (options := with_wrong_lines((mutant := alone[0]).line, others, study.draw)):
            continue
        study.run(mutant, study.right)
        if study.broken_rules(mutant) == {rule}:
            text = (
                f"A rule of the exercise says: \u201c{study.checks.rules[rule]}\u201d "
                f"Which line of `{study.name}` is there to keep it? A slip in that line could "
                "break this rule and no other."
            )
            reason = f"{_change(study, mutant)}, only the cases of the rule {rule} fail."
            yield Question(Kind.RULE, study.listing, mutant.line, text, *options, reason)


def break_questions(study: Study) -> Iterator[Question]:
    """The wrong options break other rules, and pass every case of this one."""
    shown = [(m, row) for m in study.mutants if 0 < len(row := study.row_of(m)) <= MAX_OPTION]
    for rule in _askable_rules(study):
        cases, wrong = study.kept_rules[rule], list[str]()
        # A crash would break any rule, so the question would be unfair.
        fair = [(m, row, study.broken_rules(m)) for m, row in shown if not _crashes(m)]
        right = [(m, row) for m, row, rules in fair if rules == {rule}]
        others = [
            (m, row) for m, row, rules in fair if rule not in rules and len(rules) <= FEW_RULES
        ]
        if not right or len(others) < len(LETTERS) - 1:
            continue
        for mutant, row in others:
            if len(wrong) < len(LETTERS):
                study.run(mutant, cases)
                wrong += [f"Line {mutant.line}: `{row}`"] * (rule not in study.broken_rules(mutant))
        mutant, row = study.draw.choice(right)
        if options := with_wrong_options(f"Line {mutant.line}: `{row}`", wrong, study.draw):
            text = (
                f"A rule of the exercise says: \u201c{study.checks.rules[rule]}\u201d "
                f"Which one of these changes to `{study.name}` breaks this rule?"
            )
            reason = (
                f"{_change(study, mutant)}, a case of {rule} fails. The other three pass them all."
            )
            yield Question(Kind.BREAK, study.listing, mutant.line, text, *options, reason)


def effect_questions(study: Study) -> Iterator[Question]:
    """Each effect comes once before any comes twice, so that none is a much better guess."""
    mutants = [mutant for mutant in study.mutants if study.row_of(mutant) and study.calls]
    firsts: dict[str, Question] = {}
    repeats: list[tuple[Mutant, Case, Call, Call]] = []
    for mutant in mutants[:MUTANTS_WATCHED]:
        case, call = study.draw.choice(study.calls)
        effect = _effect(call, changed := study.watch(case, mutant))
        if effect in firsts:
            repeats.append((mutant, case, call, changed))
        elif question := _effect_question(study, mutant, case, call, changed):
            firsts[effect] = question
    yield from study.draw.sample(list(firsts.values()), len(firsts))
    if len(firsts) < ENOUGH:
        more = (_effect_question(study, *repeat) for repeat in repeats)
        yield from islice(filter(None, more), ENOUGH - len(firsts))


def _effect_question(
    study: Study, mutant: Mutant, case: Case, call: Call, changed: Call
) -> Question | None:
    effect = _effect(call, changed)
    if not (effect and _follows_from_what_is_shown(study, case, call, mutant, effect)):
        return None
    others = [LARGER, SMALLER] if _is_number(call.returned[0]) else [SHAPE, VALUES]
    options = with_wrong_options(effect, [ERROR, SAME, *others], study.draw)
    text = (
        f"Suppose that line {mutant.line} is changed to `{study.row_of(mutant)}`. "
        f"What does `{study.name}` then do{f', when {call.words}' if call.inputs else ''}?"
    )
    reason = (
        f"As written, it {_outcome(call, call)}. With the change, it {_outcome(changed, call)}."
    )
    return options and Question(Kind.EFFECT, study.listing, mutant.line, text, *options, reason)


def mistake_questions(study: Study) -> Iterator[Question]:
    """The change gives the very results of one known mistake, and passes a case of each other."""
    checks = study.checks
    symptoms = [s for s in checks.symptoms if s.wrong.keys() & study.right.keys()]
    # A mistake in a function that this one calls shows here too, but is not this one's.
    callees = {*study.shown} - {study.name}
    symptoms = [s for s in symptoms if not {checks.cases[i].function for i in s.wrong} & callees]

    def alike(mutant: Mutant) -> set[str]:
        wrong = mutant.differing
        return {
            symptom.mistake
            for symptom in symptoms
            if any(mutant.seen[i].outcome == Outcome.RETURNED for i in wrong)
            if {*wrong} == symptom.wrong.keys() & mutant.seen.keys()
            if all(mutant.seen[i].matches(symptom.wrong[i]) for i in wrong)
        }

    made = {name for mutant in study.mutants for name in alike(mutant)}
    for mutant in [m for m in study.mutants if alike(m) and study.row_of(m)][:ENOUGH]:
        study.run(mutant, study.right)
        if len(names := alike(mutant)) != 1:
            continue
        [name], failing = names, {*mutant.differing}
        near = {s.mistake for s in symptoms if s.wrong.keys() & study.right.keys() <= failing}
        # The right one is a subtle mistake, so blatant ones would be easy to rule out.
        others = sorted(
            (s for s in symptoms if s.mistake not in near),
            key=lambda s: (s.mistake not in made, abs(len(s.wrong) - len(failing))),
        )
        wrong = dict.fromkeys(_first_sentence(checks.explanations[s.mistake]) for s in others)
        right, nearest = _first_sentence(checks.explanations[name]), [*filter(None, wrong)]
        if right and (options := with_wrong_options(right, nearest[: len(LETTERS)], study.draw)):
            text = (
                f"Suppose that line {mutant.line} is changed to `{study.row_of(mutant)}`. "
                "Which feedback describes what then goes wrong?"
            )
            reason = f"It then gives the results of {name}. {checks.explanations[name]}"
            yield Question(Kind.MISTAKE, study.listing, mutant.line, text, *options, reason)


def bug_questions(study: Study) -> Iterator[Question]:
    """Its listing has the change in it, so the function must be nowhere else on the sheet."""
    lines = {mutant.line for mutant in study.mutants}
    kept = {index for cases in study.kept_rules.values() for index in cases}
    calls = [(case, call) for case, call in study.calls if study.checks.cases.index(case) in kept]
    calls.sort(key=lambda pair: not pair[1].is_shown_whole)
    for mutant in [m for m in study.mutants if study.broken_rules(m) and study.row_of(m)][:ENOUGH]:
        options = with_wrong_lines(mutant.line, lines - {mutant.line}, study.draw)
        for case, call in calls[:ENOUGH] if options else ():
            changed = study.watch(case, mutant)
            if not options or _effect(call, changed) in ("", SAME):
                continue
            seen = f"it {_outcome(changed, call)}, where yours {_outcome(call, call)}"
            if _outcome(changed, call) == _outcome(call, call):
                seen = "its result has the right shape, but wrong values"
            rows = (*rows_of(mutant.module, study.shown),)
            listing = replace(study.listing, functions=(study.name,), rows=rows, is_changed=True)
            text = (
                f"One line of `{study.name}` has been changed in this copy. Now "
                f"{f'when {call.words}, ' if call.inputs else ''}{seen}. Which line was changed?"
            )
            reason = f"Line {mutant.line} was `{dict(study.listing.rows)[mutant.line].strip()}`."
            yield Question(Kind.BUG, listing, mutant.line, text, *options, reason)
            return


def _lines_that_raise(function: ast.FunctionDef) -> set[int]:
    """Each `raise` or `assert`, and the `if` that leads to it."""
    return {
        node.lineno
        for node in statements_in(function.body)
        if any(isinstance(s, ast.Raise | ast.Assert) for s in (node, *getattr(node, "body", ())))
    }


def _crashes(mutant: Mutant) -> bool:
    return any(
        seen.outcome == Outcome.RAISED and seen.value != "ValueError"
        for seen in mutant.seen.values()
    )


def _askable_rules(study: Study) -> list[str]:
    """A case that watches for something fails for any wrong result too, so it is left out."""
    rules = [
        rule
        for rule, cases in study.kept_rules.items()
        if len(study.checks.rules[rule]) <= MAX_RULE
        if not any(study.checks.cases[index].watch for index in cases)
    ]
    return study.draw.sample(rules, len(rules))


def _change(study: Study, mutant: Mutant) -> str:
    if mutant.mutation.deletes:
        return f"Without line {mutant.line}"
    row = study.row_of(mutant)
    return f"With line {mutant.line} as `{row}`" if row else f"With a slip in line {mutant.line}"


def _effect(before: Call, after: Call) -> str:
    """Empty if no one of the options says it."""
    if not after.returned:
        return ERROR if after.seen.outcome == Outcome.RAISED else ""
    old, new = before.returned[0], after.returned[0]
    if opaque_in(old) or opaque_in(new) or kind_of(old) != kind_of(new):
        return ""
    if _types(old) != _types(new):  # people could call that the same, or not
        return ""
    if not first_difference(new, old):
        return SAME
    if _is_number(old):
        was, now = (_number(value) if _is_number(value) else None for value in (old, new))
        return "" if now is None or was is None or now != now else LARGER if now > was else SMALLER
    if _form(old) == _form(new):
        return VALUES
    # If only a list inside a list is longer, people could call that either.
    return SHAPE if kind_of(old) != "list" or len(old) != len(new) else ""


def _follows_from_what_is_shown(
    study: Study, case: Case, call: Call, mutant: Mutant, effect: str
) -> bool:
    if call.is_shown_whole:
        return True
    if effect in (LARGER, SMALLER):  # the numbers are not shown
        return False
    if effect == SAME:
        study.run(mutant, study.right)
        if any(not study.checks.cases[i].watch for i in mutant.differing):
            return False
    other = with_other_floats(case)
    pairs = [(other, study.watch(other)), *(study.calls[:4] if call.opaque else ())]
    return all(own.returned and _effect(own, study.watch(c, mutant)) == effect for c, own in pairs)


def _outcome(call: Call, described: Call) -> str:
    if not call.returned:
        return f"raises `{call.seen.value}`"
    result = call.returned[0]
    is_short = len(written(result)) <= MAX_RESULT and (
        described.is_shown_whole or _is_number(result)
    )
    return f"returns `{written(result)}`" if is_short else f"returns {in_outline(result)}"


def _is_number(value: Plain) -> bool:
    return kind_of(value) == "number" or (kind_of(value) == "tensor" and not value["shape"])


def _number(value: Plain) -> float:
    return value["tensor"][0] if kind_of(value) == "tensor" else value


def _types(value: Plain) -> set[str]:
    if kind_of(value) in ("list", "tuple") and parts_of(value):
        return {name for part in parts_of(value) for name in _types(part)}
    return {value["dtype"] if kind_of(value) == "tensor" else type(value).__name__}


def _form(value: Plain) -> object:
    return value["shape"] if kind_of(value) == "tensor" else [_form(p) for p in parts_of(value)]


def _first_sentence(explanation: str) -> str:
    """Empty if it is too long to be an option."""
    own = explanation.rpartition("this exercise does not. ")[2]
    sentence = re.split(r"(?<=[a-z0-9`)\]][.?]) (?=[A-Z`])", own)[0]
    return sentence if len(sentence) <= MAX_OPTION else ""
