"""What is said about each cause. Graded feedback opens with this, as a page or as text."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.cases.public import PublicChecks
from autograder.feedback.edits import edit_in_words
from autograder.feedback.explain import explanation
from autograder.feedback.text import paragraph
from autograder.marking.results import Cause
from autograder.marking.scoring import describe

EDIT_TRIED = "We tried this edit to your code, and it then passed more of the checks:"
EDIT_WITHHELD = "A small change here makes your code pass more of the checks. It is yours to find."
_MAX_LINE = 300

Cells = Mapping[int, tuple[int, int]]  # for each line of a notebook's answer: its cell and line


@dataclass(frozen=True)
class Finding:
    """One cause, with only what this student may see of it."""

    what: str
    explanation: str
    place: str = ""
    code: str = ""
    edit: str = ""
    has_hidden_edit: bool = False


def findings(
    checks: PublicChecks,
    causes: Sequence[Cause],
    source: str,
    cells: Cells,
    shows_lines: bool,
    shows_edits: bool,
) -> list[Finding]:
    found = []
    for cause in sorted(causes, key=lambda cause: not cause.lines):
        finding = Finding(describe(cause), explanation(checks, cause.name))
        if cause.lines and shows_lines:
            finding = replace(
                finding,
                place=place_of(cause.lines, cells),
                code=_quoted(source, cause.lines),
                edit=cause.change if shows_edits else "",
                has_hidden_edit=bool(cause.change) and not shows_edits,
            )
        found.append(finding)
    return list(dict.fromkeys(found))


def finding_text(finding: Finding) -> str:
    lines = [paragraph("Diagnosis", f"{finding.what}. {finding.explanation}")]
    if finding.place:
        lines.append(f"{finding.place} of your code{':' if finding.code else '.'}")
        lines.append(textwrap.indent(finding.code, "    "))
    if finding.edit:
        lines += [EDIT_TRIED, textwrap.indent(finding.edit, "    "), edit_in_words(finding.edit)]
    if finding.has_hidden_edit:
        lines.append(EDIT_WITHHELD)
    return "\n".join(filter(None, lines))


def place_of(lines: Sequence[int], cells: Cells) -> str:
    if cells and cells.keys() >= {*lines}:
        return "; ".join("Cell {}, line {}".format(*cells[line]) for line in lines)
    return f"{'Lines' if lines[1:] else 'Line'} {', '.join(map(str, lines))}"


def _quoted(source: str, lines: Sequence[int]) -> str:
    code = source.split("\n")
    own = (code[line - 1].rstrip()[:_MAX_LINE] for line in lines if 0 < line <= len(code))
    return textwrap.dedent("\n".join(own))
