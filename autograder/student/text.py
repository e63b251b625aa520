"""Results as text for a terminal."""

import os
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

from autograder.core.explain import NO_MATCH
from autograder.core.public import PublicChecks
from autograder.core.results import CriterionResult, Example, ExerciseResult, Status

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


def progress_lines(
    results: Mapping[str, tuple[PublicChecks, ExerciseResult]], order: list[str], folder: str
) -> Iterator[str]:
    """A row for each exercise checked, then what to do next."""
    width = max(map(len, results))
    for name, (checks, result) in results.items():
        passed = {c.name for c in result.criteria if c.passed}
        bar = "".join("#" if rule in passed else "." for rule in checks.rules)
        score = f"{result.points(checks.points):.3g}/{sum(checks.points.values()):.3g}"
        yield f"{name:<{width}}  {f'[{bar}]':<11} {score:>6}  {_state(checks, result)}"
    if not in_notebook():
        yield ""
        yield _next_step(results, order, folder)


def in_notebook() -> bool:
    """There, advice about shell commands would mislead."""
    return "S2S_NOTEBOOK" in os.environ


def _state(checks: PublicChecks, result: ExerciseResult) -> str:
    if result.status in (Status.NOT_STARTED, Status.MISSING, Status.BROKEN):
        return {Status.BROKEN: "does not load"}.get(
            Status(result.status), result.status.replace("_", " ")
        )
    wrong = [c.name for c in result.criteria if c.started and not c.passed]
    waiting = [c.name for c in result.criteria if not c.started]
    unchecked = [rule for rule in checks.rules if rule not in {c.name for c in result.criteria}]
    groups = {"fix": wrong, "still to write": waiting, "not checked": unchecked}
    return "; ".join(f"{k}: {', '.join(v)}" for k, v in groups.items() if v) or "done"


def _next_step(
    results: Mapping[str, tuple[PublicChecks, ExerciseResult]], order: list[str], folder: str
) -> str:
    for name, (_, result) in results.items():
        file = f"{folder}/{name}/{name}.py"
        if result.status == Status.NOT_STARTED:
            return f"Next: read {folder}/{name}/README.md, then fill in {file}."
        if result.status == Status.MISSING:
            return f"Next: put {file} back, or get a new stub: python {folder} reset {name}"
        if result.status != Status.PASSED:
            return f"Next: work on {file}. Stuck? python {folder} hint {name}"
    if len(results) < len(order) or any(
        len(r.criteria) < len(c.rules) for c, r in results.values()
    ):
        return f"These checks pass. Next: pytest {folder}"
    return f"All public checks pass. Next: python {folder} pack"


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


def shown_path(folder: Path) -> str:
    try:
        return Path(os.path.relpath(folder)).as_posix()
    except ValueError:  # another drive
        return str(folder)
