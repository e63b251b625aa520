"""Results as text for a terminal."""

import textwrap
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile

from autograder.cases.public import PublicChecks
from autograder.feedback.drawing import caption_of
from autograder.feedback.explain import NO_MATCH, explanation, is_a_mystery
from autograder.marking.results import Example, ExerciseResult, RuleResult

WIDTH = 88
FIGURE = "\x1efigure "
MAX_LINES = {"Traceback": 12, "Your prints": 6}
# Only a case that is not in the handout has a longer one, as its weights must be written out.
MAX_SNIPPET = 4000


def failure_text(
    checks: PublicChecks,
    result: ExerciseResult,
    failed: RuleResult,
    figures: bool = False,
    told: Collection[str] = (),
) -> str:
    """The mistakes in `told` have been explained already."""
    lines, example = [paragraph("Rule", checks.rules[failed.name])], failed.example
    for name in (name for name in failed.mistakes if name not in told):
        lines.append(paragraph("Diagnosis", f"{name}. {explanation(checks, name)}"))
    if is_a_mystery(result, failed):
        lines.append(paragraph("Diagnosis", NO_MATCH))
    if folded := [c.name for c in result.rules if c.shown_under == failed.name]:
        lines.append(paragraph("Also failing", f"{', '.join(folded)}. Fix this one first."))
    if example and any(c.example for c in takewhile(lambda c: c is not failed, result.rules)):
        # One bug can show as two causes, and the two should still fit on a screen.
        ending = "\n".join(example.traceback.splitlines()[-4:])
        lines_apart = '"""' in example.snippet
        one_line = example.snippet if lines_apart else "; ".join(example.snippet.splitlines())
        example = replace(example, stage="", printed="", traceback=ending, snippet=one_line)
    return "\n".join([*lines, *(_example_lines(example, figures) if example else [failed.reason])])


def result_text(
    checks: PublicChecks, result: ExerciseResult, figures: bool = False, told: Collection[str] = ()
) -> str:
    """With `figures`, a line may be FIGURE and then a picture, for a notebook to show."""
    parts = [result.problem, *result.notes]
    for rule in result.rules:
        if rule.started and not (rule.passed or rule.shown_under):
            heading = f" {checks.exercise}: {rule.name} ".center(WIDTH, "_")
            parts.append(f"{heading}\n{failure_text(checks, result, rule, figures, told)}")
    return "\n\n".join(filter(None, parts))


def pointer_text(path: str, source: str, lines: list[int]) -> str:
    """Show the lines that are likely to be faulty, without the edit that would fix them."""
    code = source.split("\n")
    where = "this line" if len(lines) == 1 else "these lines"
    quoted = [f"{path}:{n}: {code[n - 1].strip()[:120]}" for n in lines if 0 < n <= len(code)]
    return "\n".join([f"Look at {where}. A small change there gets you further:", *quoted[:6]])


def _example_lines(example: Example, figures: bool) -> Iterator[str]:
    yield ""
    yield textwrap.fill(example.problem, WIDTH)
    if figures and example.figure:
        yield FIGURE + example.figure
        yield textwrap.fill(caption_of(example.figure), WIDTH)
    blocks = {"Expected": example.expected, "Yours": example.got, "": example.stage}
    blocks |= {"Traceback": example.traceback, "Your prints": example.printed}
    for label, text in blocks.items():
        lines = text.rstrip().splitlines()
        if (extra := len(lines) - MAX_LINES.get(label, len(lines))) > 0:
            lines[-extra - 1 :] = [f"[{extra + 1} more lines]"]
        if len(lines) == 1 and label in ("Expected", "Yours"):
            yield f"{label + ':':<10}{lines[0]}"
        elif lines:
            yield "\n    ".join([f"{label}:", *lines]) if label else text
    yield ""
    if len(example.snippet) > MAX_SNIPPET:
        yield f"Example: {example.call}, with\n{textwrap.indent(example.inputs, '    ')}"
        return
    yield f"Example: {example.call}. Paste this into Python to see it happen."
    yield example.snippet  # not indented, so that it pastes as it is


def paragraph(label: str, text: str) -> str:
    return textwrap.fill(f"{label}: {text}", WIDTH, subsequent_indent="    ")
