"""The table of progress, and what to do next."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from autograder.cases.public import PublicChecks
from autograder.feedback.text import pointer_text
from autograder.marking.results import ExerciseResult, Status
from autograder.student.manifest import Manifest
from autograder.student.places import shown_path
from autograder.student.selfcheck import SelfCheck

MAX_SEARCHES = 3
Results = Mapping[str, tuple[PublicChecks, ExerciseResult]]


def progress_lines(
    results: Results, manifest: Manifest, folder: str, advise: bool = True
) -> Iterator[str]:
    """A row for each exercise checked, then what to do next."""
    width = max(map(len, results))
    homes = {name: (manifest.assignment_of or {}).get(name) for name in results}
    for name, (checks, result) in results.items():
        if (
            len({*homes.values()}) > 1
            and name == (own := [n for n in homes if homes[n] == homes[name]])[0]
        ):
            done = sum(results[other][1].status == Status.PASSED for other in own)
            yield f"-- {homes[name]}: {done} of {len(own)} done"
        passed = {c.name for c in result.rules if c.passed}
        bar = "".join("#" if rule in passed else "." for rule in checks.rules)
        score = f"{result.points(checks.points):.3g}/{sum(checks.points.values()):.3g}"
        yield f"{name:<{width}}  {f'[{bar}]':<11} {score:>6}  {_state(result)}"
    for name, (_, result) in results.items():
        yield from (f"Warning: {name}: {flag}" for flag in result.flags)
    if advise and not in_notebook():
        yield ""
        yield _next_step(results, manifest.exercises, folder)


def pointers(checks: Iterable[SelfCheck]) -> Iterator[str]:
    """The faulty lines of the first few wrong answers: each search takes a second or two."""
    wrong = (check for check in checks if check.result().status in (Status.PARTIAL, Status.FAILED))
    # nbgrader's Validate gives a cell only 30 seconds.
    for check in islice(wrong, 0 if "NBGRADER_VALIDATING" in os.environ else MAX_SEARCHES):
        if lines := check.faulty_lines():
            path = Path(check.answer.filename)
            yield pointer_text(
                path.name if in_notebook() else shown_path(path), check.answer.source, lines
            )


def in_notebook() -> bool:
    """There, advice about shell commands would mislead."""
    return "S2S_NOTEBOOK" in os.environ


def _state(result: ExerciseResult) -> str:
    if result.status == Status.BROKEN:
        return "does not load"
    if result.status in (Status.NOT_STARTED, Status.MISSING):
        return result.status.replace("_", " ")
    wrong = [c.name for c in result.rules if c.started and not c.passed]
    groups = {"fix": wrong, "still to write": [c.name for c in result.rules if not c.started]}
    return "; ".join(f"{k}: {', '.join(v)}" for k, v in groups.items() if v) or "done"


def _next_step(results: Results, order: list[str], folder: str) -> str:
    for name, (_, result) in results.items():
        file = f"{folder}/{name}/{name}.py"
        if result.status == Status.NOT_STARTED:
            return f"Next: read {folder}/{name}/README.md, then fill in {file}."
        if result.status == Status.MISSING:
            return f"Next: put {file} back, or get a new stub: python {folder} reset {name}"
        if result.status != Status.PASSED:
            hint = f" Stuck? python {folder} hint {name}"
            return f"Next: work on {file}.{hint if Path(folder, name, 'hints.md').exists() else ''}"
    if len(results) < len(order):
        return f"These checks pass. Next: pytest {folder}"
    return f"All public checks pass. Next: python {folder} pack"
