"""Wrong answers that behave the same, and so can be marked once."""

from dataclasses import replace

from autograder.answers.answer import Answer
from autograder.course.exercise import Exercise
from autograder.grading.digests import answer_digest, digest
from autograder.grading.fingerprint import fingerprint
from autograder.marking.results import Cause, ExerciseResult, Status


def group_of(exercise: Exercise, result: ExerciseResult, answer: Answer | None) -> str:
    """Empty unless the answer needs a person.

    Any code can crash or hang, so answers that do only that are alike only if their code is too.
    """
    if not answer or not (result.unexplained_work or result.status == Status.BROKEN):
        return ""
    failed = [rule for rule in result.rules if not rule.passed]
    behaviour = [result.failure_group, sorted(result.mistakes), [rule.name for rule in failed]]
    unnamed = [rule for rule in failed if rule.started and not rule.mistakes]
    if not result.failure_group or all(rule.returned_nothing for rule in unnamed):
        structure = fingerprint(answer.source, exercise.checks.signatures).structure
        behaviour.append(structure if structure and not answer.helpers else answer_digest(answer))
    return digest(behaviour)[:12]


def as_known_mistake(result: ExerciseResult, name: str) -> ExerciseResult:
    """The result, with all its failures put down to a mistake that a marker kept."""
    failed = [rule.name for rule in result.rules if not rule.passed]
    return replace(
        result,
        rules=[rule if rule.passed else replace(rule, mistakes=[name]) for rule in result.rules],
        causes=[Cause(name, failed, lines=result.lines)],
        regained=failed,
        shares={},
        failure_group="",
        unexplained_work=False,
    )
