"""Which part of a line an edit changes."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_TOKEN = re.compile(r"\w+|\*\*|//|[<>=!+*/-]=|\s+|.")
_MAX_QUOTED = 30


class EditLine(NamedTuple):
    sign: str
    pieces: list[tuple[str, bool]]  # some text, and whether the edit changes it


def edit_lines(change: str) -> list[EditLine]:
    """`change` has the lines that go, marked `-`, and those that come, marked `+`."""
    old, new = _tokens(change, "-"), _tokens(change, "+")
    kept: dict[str, set[int]] = {"-": set(), "+": set()}
    for i, j, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        kept["-"].update(range(i, i + size))
        kept["+"].update(range(j, j + size))
    lines, seen = [], {"-": 0, "+": 0}
    for line in change.split("\n"):
        if (sign := line[:1]) in seen:
            tokens = list(enumerate(_TOKEN.findall(line[2:]), seen[sign]))
            runs = groupby(tokens, lambda token: token[0] not in kept[sign])
            pieces = [("".join(text for _, text in run), changed) for changed, run in runs]
            lines.append(EditLine(sign, pieces))
            seen[sign] += len(tokens)
    return lines


def edit_in_words(change: str) -> str:
    """For plain text, which has no emphasis. Empty unless one short stretch of one line changes."""
    if [line[:1] for line in change.split("\n")] != ["-", "+"]:
        return ""
    old, new = _tokens(change, "-"), _tokens(change, "+")
    while old and new and old[0] == new[0]:
        del old[0], new[0]
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    goes, comes = "".join(old).strip(), "".join(new).strip()
    if not 0 < max(len(goes), len(comes)) <= _MAX_QUOTED:
        return ""
    if goes and comes:
        return f"It changes `{goes}` to `{comes}`."
    return f"It removes `{goes}`." if goes else f"It adds `{comes}`."


def _tokens(change: str, sign: str) -> list[str]:
    lines = (line[2:] for line in change.split("\n") if line[:1] == sign)
    return [token for line in lines for token in _TOKEN.findall(line)]
