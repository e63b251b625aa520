"""Generating the student's side of each exercise from the instructor's."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.answers.syntax import parse, try_parse
from autograder.cases import public
from autograder.cases.compare import first_difference
from autograder.cases.public import PublicChecks, as_json_lines
from autograder.cases.values import encode, rounded
from autograder.course.exercise import RULE, Exercise
from autograder.course.layout import Course
from autograder.course.markers import make_stub
from autograder.course.questions import answer_blocks, page_questions
from autograder.errors import KitError
from autograder.feedback.wording import plural
from autograder.files import read_text, write_whole
from autograder.grading.digests import contents, digest
from autograder.student import manifest

# Room for the last two of the seven digits that a case keeps.
ARGUMENT_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Change:
    path: Path
    content: str
    # A stub that someone has worked on. It is reported, and never overwritten.
    filled_in: bool = False
    # Only the digest of the sources is new, so nothing is out of date.
    quiet: bool = False


def pending_changes(course: Course, exercises: Sequence[Exercise]) -> list[Change]:
    changes, errors = list[Change](), []
    for exercise in exercises:
        try:
            changes += _exercise_changes(course, exercise)
        except KitError as error:
            errors.append(str(error))
    if errors:
        raise KitError("\n".join(errors))
    return [*changes, *_if_different(course.assignments / manifest.FILENAME, manifest_text(course))]


def apply(changes: Sequence[Change]) -> None:
    for change in changes:
        if not change.filled_in:
            write_whole(change.path, change.content)


def require_built(course: Course, exercises: Sequence[Exercise]) -> None:
    """Running every case again is slow, so it is done only where a source has changed."""
    touched = [
        exercise
        for exercise in exercises
        if _stored(exercise.public / public.FILENAME).get("built_from")
        != _sources(course, exercise)
    ]
    stale = [
        change.path
        for change in pending_changes(course, touched)
        # A handout gets a manifest of its own, so the course's copy may lag.
        if not (change.filled_in or change.quiet or change.path.name == manifest.FILENAME)
    ]
    if stale:
        names = ", ".join(str(path.relative_to(course.root)) for path in stale)
        raise KitError(f"Out of date: {names}. Run: s2s build")


def manifest_text(course: Course) -> str:
    return _as_text(course.manifest(course.select()))


def handout_manifest_text(course: Course, exercises: Sequence[Exercise], given: list[str]) -> str:
    found, labs = course.manifest(exercises), course.select_labs()
    return _as_text(replace(found, labs=labs, given=given, assignment_of=course.assignment_of))


def _as_text(found: manifest.Manifest) -> str:
    return json.dumps(found.as_data(), indent=2) + "\n"


def _exercise_changes(course: Course, exercise: Exercise) -> Iterator[Change]:
    from autograder.checks.plan import Planner

    planner = Planner(course, exercise)
    plan = planner.plan("public", public=True)
    checks = PublicChecks(
        exercise=exercise.name,
        stub=make_stub(planner.source, exercise.reference) + answer_blocks(exercise),
        signatures=planner.signatures,
        rules=exercise.rules(),
        points=exercise.rule_points,
        explanations={mistake.name: mistake.explanation for mistake in planner.mistakes},
        cases=plan.cases,
        expected=plan.expected,
        symptoms=planner.symptoms(plan),
        built_from=_sources(course, exercise),
        forbidden=exercise.forbidden(),
        costs={mistake.name: mistake.cost for mistake in planner.mistakes if mistake.cost},
    )
    path, data = exercise.public / public.FILENAME, rounded(checks.as_data())
    stored = _stored(path)
    for change in _if_different(exercise.stub, checks.stub):
        touched = exercise.stub.exists() and read_text(exercise.stub) != stored.get("stub")
        yield Change(change.path, change.content, filled_in=touched)
    if not _is_up_to_date(stored, data):
        yield Change(path, as_json_lines(data))
    elif stored["built_from"] != checks.built_from:
        drawn = any(case.draws for case in checks.cases)
        kept = data if drawn or stored["cases"] != data["cases"] else stored
        yield Change(path, as_json_lines(kept | {"built_from": checks.built_from}), quiet=True)
    tests = exercise.public / f"test_{exercise.name}.py"
    _require_nothing_added(tests, {*checks.rules, *stored.get("rules", ())})
    yield from _if_different(tests, _test_module(checks.rules))
    yield from _if_different(exercise.page, _page_with_points(exercise))


def _require_nothing_added(path: Path, rules: set[str]) -> None:
    """The file is generated, so writing it again would lose whatever someone put in it."""
    if not path.is_file():
        return
    ours = {ast.dump(node) for node in parse(_test_module(rules)).body}
    tree = try_parse(read_text(path))
    for node in tree.body if tree else ():
        if (
            ast.dump(node) not in ours
            and not isinstance(node, ast.Import | ast.ImportFrom)
            and node.lineno > 1
        ):
            raise KitError(
                f"{path}, line {node.lineno}: this is yours, but `s2s build` writes the "
                "file. Move it to test_hidden.py to grade it, or to a file of its own."
            )


def _sources(course: Course, exercise: Exercise) -> str:
    page = exercise.rules(), exercise.rule_points, *exercise.forbidden()
    page += tuple(question.name for question in page_questions(exercise))
    return digest(contents(course.check_sources(exercise)), *page)[:16]


def _stored(path: Path) -> dict[str, Any]:
    try:
        return public.read_stored(path.parent)
    except (KitError, ValueError, TypeError):
        return {}


def _is_up_to_date(stored: dict[str, Any], fresh: dict[str, Any]) -> bool:
    """Computed numbers are compared by tolerance: their last digits differ between processors."""
    if stored.keys() != fresh.keys():
        return False
    computed = {"cases": _case_differs, "expected": _differs, "symptoms": _differs}
    fresh = json.loads(json.dumps(fresh))
    return all(
        stored[key] == fresh[key] for key in fresh if key not in (*computed, "built_from")
    ) and all(
        len(stored[key]) == len(fresh[key]) and not any(map(differs, stored[key], fresh[key]))
        for key, differs in computed.items()
    )


def _case_differs(old: Any, new: dict[str, Any]) -> bool:
    if not isinstance(old, dict) or old | {"args": None} != new | {"args": None}:
        return True
    before, after = encode(old.get("args")), encode(new["args"])
    return bool(first_difference(before, after, tolerance=ARGUMENT_TOLERANCE))


def _differs(old: Any, new: Any) -> bool:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return bool(first_difference(encode(old), encode(new)))
    if old.keys() == new.keys() == {"sample"}:
        return bool(first_difference(old, new))
    return old.keys() != new.keys() or any(_differs(old[key], new[key]) for key in old)


def _if_different(path: Path, content: str) -> Iterator[Change]:
    if not path.is_file() or read_text(path) != content:
        yield Change(path, content)


def _page_with_points(exercise: Exercise) -> str:
    def restate(match: re.Match[str]) -> str:
        if match[1] not in exercise.rule_points:
            return match[0]
        points = round(exercise.rule_points[match[1]], 2)
        return f"- **{match[1]}** ({plural(points, 'point')}): {match[2]}"

    return RULE.sub(restate, read_text(exercise.page))


def _test_module(rules: Iterable[str]) -> str:
    header = textwrap.dedent('''\
        """One public check for each graded rule in README.md. Generated by `s2s build`."""

        from collections.abc import Callable
        ''')
    tests = [
        f"def test_{name}(assert_rule_holds: Callable[[str], None]) -> None:\n"
        f'    assert_rule_holds("{name}")\n'
        for name in rules
    ]
    return "\n\n".join([header, *tests])
