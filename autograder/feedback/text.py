"""Results as text for a terminal."""

import textwrap
from collections.abc import Iterator

from autograder.core.public import PublicChecks
from autograder.core.results import CriterionResult, Example, ExerciseResult
from autograder.feedback.explain import NO_MATCH

WIDTH = 88


def failure_text(checks: PublicChecks, failed: CriterionResult, told: dict[str, str]) -> str:
    """Explain one failed criterion. `told` remembers the causes already given in full."""
    lines = [_paragraph("Rule", checks.rules[failed.name])]
    example = failed.example
    cause = ", ".join(failed.mistakes) or (example.traceback if example else "")
    if cause and told.setdefault(cause, failed.name) != failed.name:
        return f"{lines[0]}\nSame cause as `{told[cause]}` above."
    for name in failed.mistakes:
        lines.append(_paragraph("Diagnosis", f"{name}. {checks.explanations[name]}"))
    if not failed.mistakes and not (example and example.traceback):
        lines.append(_paragraph("Diagnosis", NO_MATCH))
    return "\n".join([*lines, *(_example_lines(example) if example else [failed.reason])])


def result_text(checks: PublicChecks, result: ExerciseResult) -> str:
    told: dict[str, str] = {}
    parts = [result.problem, *result.notes]
    for criterion in result.criteria:
        if criterion.started and not criterion.passed:
            heading = f" {checks.exercise}: {criterion.name} ".center(WIDTH, "_")
            parts.append(f"{heading}\n{failure_text(checks, criterion, told)}")
    return "\n\n".join(filter(None, parts))


def _example_lines(example: Example) -> Iterator[str]:
    yield ""
    yield f"Example: {example.call}. Paste this into Python to see it happen."
    yield ""
    yield example.snippet  # not indented, so that it pastes as it is
    yield ""
    yield example.problem
    blocks = {"Expected": example.expected, "Got": example.got, "": example.stage}
    blocks |= {"Traceback": example.traceback, "Your prints": example.printed}
    for label, text in blocks.items():
        if text:
            yield f"{label}:\n{textwrap.indent(text.rstrip(), '    ')}" if label else text


def _paragraph(label: str, text: str) -> str:
    return textwrap.fill(f"{label}: {text}", WIDTH, subsequent_indent="    ")


def graded_text(checks: PublicChecks, result: ExerciseResult, notes: list[str]) -> str:
    passed = {criterion.name for criterion in result.criteria if criterion.passed}
    lines = [f"{checks.exercise}: {result.status.replace('_', ' ')}"]
    for name, points in checks.points.items() if result.criteria else ():
        lines.append(f"  {name:<16} {points * (name in passed):.3g}/{points:.3g}")
    return "\n".join([*lines, "", *notes, result_text(checks, result)]).rstrip()
