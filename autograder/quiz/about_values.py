"""Questions on the shape or the value of a variable at a line, and on what a call returns."""

import ast
import builtins
import re
from collections.abc import Iterator

from autograder.cases.compare import first_difference
from autograder.cases.values import Plain, kind_of, opaque_in, parts_of
from autograder.quiz.options import with_wrong_values
from autograder.quiz.question import Kind, Question
from autograder.quiz.study import Study
from autograder.quiz.watching import Call, has_floats, in_outline, with_other_floats, written
from autograder.repair.borrowing.trees import header_of, statements_in, variables_of

MAX_VALUE = 60
MAX_RESULT = 90
MAX_FACTS = 3
MUTANTS_WATCHED = 12
_LIBRARIES = ("torch", "F", "nn", "math", "Counter", "collections", "itertools")
_TRIVIAL = ("zeros", "ones", "empty", "full", "arange", "clone", "detach", "float", "long", "to")


def shape_questions(study: Study) -> Iterator[Question]:
    """On the call whose sizes differ most, so that one axis is not taken for another."""
    if not study.calls:
        return
    case, call = max(study.calls, key=lambda pair: (len(pair[1].sizes - {1}), -len(pair[1].words)))
    again = study.watch(with_other_floats(case))
    others = [shape for value in call.assigned.values() for shape in _shapes_in(value)]
    for statement, name, facts in _targets(study, call):
        value, line = call.assigned[statement.lineno], statement.lineno
        if kind_of(value) != "tensor" or not value["shape"] or _is_trivial(statement):
            continue
        shape = tuple(value["shape"])
        if list(_shapes_in(again.assigned.get(line))) != [shape]:
            continue
        wrong = [other for other in dict.fromkeys(others) if other and other != shape]
        # Shapes from elsewhere in the run are as likely to be right as this one, so they go first.
        slips = [slip for base in (shape, *wrong) for slip in _slips(base) if slip != shape]
        wrong += study.draw.sample(slips, min(len(slips), max(0, 5 - len(wrong))))
        if options := with_wrong_values(f"`{shape}`", (f"`{s}`" for s in wrong), study.draw):
            text = f"{_setting(study, call, facts)} What shape has `{name}` {_when(call, line)}?"
            reason = f"Run on this input, line {line} gives `{name}` the shape {shape}."
            yield Question(Kind.SHAPE, study.listing, line, text, *options, reason)


def value_questions(study: Study) -> Iterator[Question]:
    """The wrong options are what the variable holds after a slip on the way to it."""
    calls = [pair for pair in study.calls if not pair[1].opaque]
    for case, call in sorted(calls, key=lambda pair: -len(pair[1].assigned))[:2]:
        targets = [
            (statement.lineno, name)
            for statement, name, facts in _targets(study, call)
            if not facts and _is_traceable(call.assigned[statement.lineno])
            if not _is_trivial(statement) and not _is_arithmetic(statement)
        ]
        if not targets:
            continue
        again = study.watch(with_other_floats(case))
        earlier = [m for m in study.mutants if m.line <= max(targets)[0]][:MUTANTS_WATCHED]
        slipped = [study.watch(case, mutant).assigned for mutant in earlier]
        for line, name in targets:
            value = call.assigned[line]
            wrong = [own[line] for own in slipped if line in own] + list(call.assigned.values())
            texts = [f"`{written(w)}`" for w in wrong if _is_traceable(w) and _is_like(w, value)]
            options = with_wrong_values(f"`{written(value)}`", texts, study.draw)
            if options and again.assigned.get(line) == value:
                text = f"{_setting(study, call, [])} What is `{name}` {_when(call, line)}?"
                reason = f"Run on this input, line {line} sets `{name}` to `{written(value)}`."
                yield Question(Kind.VALUE, study.listing, line, text, *options, reason)


def result_questions(study: Study) -> Iterator[Question]:
    """For a function that arranges or picks, and so needs no arithmetic."""
    whole = [(case, call) for case, call in study.calls if call.is_shown_whole and call.inputs]
    for case, call in sorted(whole, key=lambda pair: -len(written(pair[1].returned[0])))[:3]:
        value, text = call.returned[0], written(call.returned[0])
        is_copied = all(number in call.words for number in re.findall(r"\d+\.\d+", text))
        if (
            kind_of(value) == "number"
            or opaque_in(value)
            or not is_copied
            or len(text) > MAX_RESULT
        ):
            continue
        slips = [r for m in study.mutants[:MUTANTS_WATCHED] for r in study.watch(case, m).returned]
        # What is left of a wrong order or a wrong cut, where the mutants give too few.
        slips += [value[::-1], value[1:], value[:-1]] if isinstance(value, list) else []
        wrong = [written(s) for s in slips if _is_like(s, value) and first_difference(s, value)]
        shown = (f"`{other}`" for other in wrong if len(other) <= MAX_RESULT)
        if options := with_wrong_values(f"`{text}`", shown, study.draw):
            asked = f"{_setting(study, call, [])} What does it return?"
            reason = f"Run on this input, it returns `{text}`."
            yield Question(
                Kind.VALUE, study.listing, study.function.lineno, asked, *options, reason
            )
            return


def _setting(study: Study, call: Call, facts: list[str]) -> str:
    return " ".join([f"In a call of `{study.name}`, {call.words}.", *facts])


def _when(call: Call, line: int) -> str:
    return f"just after line {line} {'first runs' if call.counts[line] > 1 else 'runs'}"


def _targets(study: Study, call: Call) -> Iterator[tuple[ast.Assign, str, list[str]]]:
    """Assignments that can be worked out, each with what must be told of the calls before it."""
    facts: list[str] = []
    statements = list(statements_in(study.function.body))
    lines = [statement.lineno for statement in statements]
    # How often such a loop runs may depend on a model, so nothing after it can be worked out.
    ends = [
        loop.end_lineno or 0
        for loop in statements
        if isinstance(loop, ast.While | ast.For) and not call.is_shown_whole
        if isinstance(loop, ast.While) or any(isinstance(n, ast.Break) for n in ast.walk(loop))
    ]
    for statement in statements:
        line, is_opaque = statement.lineno, _uses_what_is_not_shown(study, call, statement)
        if line > min(ends, default=line) or (is_opaque and line not in call.assigned):
            return
        if is_opaque:
            facts.append(f"Line {line} assigns {in_outline(call.assigned[line])}.")
        elif isinstance(statement, ast.Assign) and line in call.assigned and lines.count(line) == 1:
            [target, *_] = statement.targets
            if isinstance(target, ast.Name) and len(facts) <= MAX_FACTS and call.inputs:
                yield statement, target.id, list(facts)


def _uses_what_is_not_shown(study: Study, call: Call, statement: ast.stmt) -> bool:
    known = {*_LIBRARIES, *vars(builtins), *variables_of(study.function), *study.shown}
    for node in (node for part in header_of(statement) for node in ast.walk(part)):
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in call.opaque:
            return True
        if (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Name)
            and node.func.id not in known
        ):
            return True
    return False


def _is_trivial(statement: ast.Assign) -> bool:
    """Its shape or value is written on the line, or it only copies another."""
    value = statement.value
    called = getattr(getattr(value, "func", None), "attr", "").removeprefix("new_")
    is_literal = isinstance(value, ast.Name | ast.Constant | ast.List | ast.Tuple | ast.Dict)
    return is_literal or called.removesuffix("_like") in _TRIVIAL


def _is_arithmetic(statement: ast.Assign) -> bool:
    calls = [ast.unparse(n.func) for n in ast.walk(statement.value) if isinstance(n, ast.Call)]
    is_size = ".shape" in ast.unparse(statement.value) or any(c.endswith(".size") for c in calls)
    is_plain = not any(
        isinstance(n, ast.Compare | ast.Subscript) for n in ast.walk(statement.value)
    )
    return is_size or (is_plain and {*calls} <= {"len"})


def _is_traceable(value: Plain) -> bool:
    return not (has_floats(value) or opaque_in(value)) and len(written(value)) <= MAX_VALUE


def _is_like(wrong: Plain, right: Plain) -> bool:
    """Of the same type, and not another way of writing it, as `1` is for `True`."""
    is_alike = kind_of(wrong) == kind_of(right) and wrong != right
    if kind_of(right) in ("dict", "set"):
        return is_alike and sorted(written(wrong)) != sorted(written(right))
    return is_alike and (kind_of(right) != "tensor" or wrong["dtype"] == right["dtype"])


def _shapes_in(value: Plain) -> Iterator[tuple[int, ...]]:
    if kind_of(value) == "tensor":
        yield tuple(value["shape"])
    elif kind_of(value) == "tuple":
        yield from (shape for part in parts_of(value) for shape in _shapes_in(part))


def _slips(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """An axis that is lost or kept by a reduction, and two that are swapped."""
    lost = [(*shape[:i], *shape[i + 1 :]) for i in range(len(shape)) if shape[1:]]
    kept = [(*shape[:i], 1, *shape[i + 1 :]) for i in range(len(shape))]
    return [*lost, *kept, (*shape, 1), (1, *shape), (*shape[1:2], *shape[:1], *shape[2:])]
