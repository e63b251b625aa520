"""A failure as a picture, in SVG, with the right result on the left and the student's beside it."""

import math
from collections.abc import Sequence
from html import escape

from autograder.cases.case import Trial
from autograder.cases.compare import first_difference, pooled
from autograder.cases.source import as_source
from autograder.cases.values import Plain, kind_of, parts_of
from autograder.feedback.differences import Difference

MAX_ROWS, MAX_COLUMNS, MAX_LEAVES = 12, 8, 14
_ROW, _TOP = 24, 26
_PLAIN, _WRONG, _RIGHT = "#f4f6f9", "#ffd0cb", "#cdeed9"

Panel = tuple[str, float, float]  # its shapes, width and height
Beam = dict[tuple[int, ...], float]


def drawing(trial: Trial, found: Difference) -> str:
    """An SVG of the difference, or "" where a picture would say no more than the text."""
    got, expected = trial.got, trial.expected
    if kind_of(got.value) == kind_of(expected.value) == "sample":
        return _bars(got.value["sample"], expected.value["sample"])
    rounds = [(got.stages.get(label), wanted) for label, wanted in expected.stages.items()]
    wrong = next((i for i, pair in enumerate(rounds) if first_difference(*pair)), None)
    for pairs in (
        rounds[: wrong + 1] if wrong is not None else [],
        [(got.value, expected.value)],
        [(found.got, found.expected)],
    ):
        theirs, ours = ([_beam(pair[side]) for pair in pairs] for side in (0, 1))
        if pairs and all(theirs) and all(ours):
            return _beside(_tree(ours, theirs[-1], _RIGHT), _tree(theirs, ours[-1], _WRONG))
    for actual, wanted in (_first_tensors(got.value, expected.value), (found.got, found.expected)):
        if _can_be_gridded(actual, wanted):
            tolerance = expected.tolerance
            pairs = list(zip(actual["tensor"], wanted["tensor"], strict=True))
            marks = [bool(first_difference(*pair, tolerance=tolerance)) for pair in pairs]
            return _beside(_grid(wanted, marks, _RIGHT), _grid(actual, marks, _WRONG))
    return ""


def _first_tensors(got: Plain, expected: Plain) -> tuple[Plain, Plain]:
    if kind_of(expected) in ("tuple", "list", "dict") and kind_of(got) != "tensor":
        for pair in zip(parts_of(got), parts_of(expected), strict=False):
            if first_difference(*pair):
                return _first_tensors(*pair)
    return got, expected


def _can_be_gridded(got: Plain, expected: Plain) -> bool:
    if not kind_of(got) == kind_of(expected) == "tensor" or got["shape"] != expected["shape"]:
        return False
    *leading, columns = expected["shape"] or [0]
    fits = 0 < columns <= MAX_COLUMNS and math.prod(leading) <= MAX_ROWS
    return fits and len(got["tensor"]) > 2 and got["dtype"] == expected["dtype"]


def _grid(tensor: Plain, marks: Sequence[bool], colour: str) -> Panel:
    *leading, columns = tensor["shape"]
    shapes, left, width = [], 16 * len(leading) + 14, 58
    for offset, value in enumerate(tensor["tensor"]):
        row, column = divmod(offset, columns)
        if leading and not column:
            index = [row // math.prod(leading[i + 1 :]) % size for i, size in enumerate(leading)]
            shapes.append(_text(left / 2 - 2, row * _ROW, str(index).replace(" ", "")))
        label = f"{value:.4g}" if abs(value) >= 1 else f"{value:.3f}".rstrip("0").rstrip(".")
        fill = colour if marks[offset] else _PLAIN
        shapes.append(_box(left + column * width, row * _ROW, width, label, fill))
    return "".join(shapes), left + columns * width, len(marks) // columns * _ROW


def _beam(value: Plain) -> Beam:
    """Empty unless it is a list of (tokens, log-probability)."""
    pairs = [parts_of(part) for part in value] if isinstance(value, list) else []
    sound = all(
        len(pair) == 2
        and isinstance(pair[0], list)
        and 0 < len(pair[0]) <= MAX_COLUMNS
        and all(type(token) is int and 0 <= token < 10**4 for token in pair[0])
        and isinstance(pair[1], float)
        for pair in pairs
    )
    return {tuple(tokens): logp for tokens, logp in pairs} if sound else {}


def _tree(rounds: Sequence[Beam], other: Beam, colour: str) -> Panel:
    """Every hypothesis so far. Those in the last beam have their log-probability."""
    last = rounds[-1]
    nodes = sorted({path[:n] for beam in rounds for path in beam for n in range(len(path) + 1)})
    leaves = [node for node in nodes if node in last or not any(o[:-1] == node for o in nodes if o)]
    if len(leaves) > MAX_LEAVES:
        return "", 0, 0

    def place(node: tuple[int, ...]) -> tuple[float, float]:
        rows = [row for row, leaf in enumerate(leaves) if leaf[: len(node)] == node]
        return 54 * len(node), (rows[0] if node in last else sum(rows) / len(rows)) * (_ROW + 4)

    lines, boxes = [], []
    for node in nodes:
        (x, y), (from_x, from_y) = place(node), place(node[:-1])
        if node:  # the root has no parent
            lines.append(
                f'<path d="M{from_x + 34:g} {from_y + 11:g}L{x:g} {y + 11:g}" stroke="#888"/>'
            )
        differs = node in last and first_difference(last[node], other.get(node))
        boxes.append(
            _box(x, y, 36, str(node[-1]) if node else "BOS", colour if differs else _PLAIN)
        )
        if node in leaves:
            boxes.append(_text(x + 66, y, f"{last[node]:.4g}" if node in last else "dropped"))
    return "".join(lines + boxes), 54 * max(map(len, nodes)) + 100, len(leaves) * (_ROW + 4)


def _bars(got: list[Plain], expected: list[Plain]) -> str:
    rows = pooled(got, expected)
    totals = {side: sum(row[side] for row in rows) for side in (1, 2)}
    rows.sort(key=lambda row: -max(row[side] / totals[side] for side in totals))
    rows = rows[:MAX_ROWS]
    bare = [row[0]["tensor"] if kind_of(row[0]) == "tensor" else row[0] for row in rows]
    labels = [as_source(outcome, 3, -(10**6))[:30] for outcome in bare]
    left, panels = 7.4 * max(map(len, labels)) + 10, []
    for side, colour in ((2, _RIGHT), (1, _WRONG)):
        shapes = []
        for number, (row, label) in enumerate(zip(rows, labels, strict=True)):
            share, y = row[side] / totals[side], number * _ROW
            shapes += [_text(left / 2 - 3, y, label), _box(left, y, 3 + 150 * share, "", colour)]
            shapes.append(_text(left + 150 * share + 24, y, f"{share:.0%}"))
        panels.append(("".join(shapes), left + 195, len(rows) * _ROW * 1.0))
    return _beside(*panels)


def _box(x: float, y: float, width: float, label: str, fill: str) -> str:
    size = f'x="{x:g}" y="{y:g}" width="{width - 2:g}" height="{_ROW - 2}"'
    return f'<rect {size} rx="3" fill="{fill}" stroke="#bbc"/>' + _text(x + width / 2 - 1, y, label)


def _text(x: float, y: float, label: str) -> str:
    if not label:
        return ""
    return f'<text x="{x:g}" y="{y + 15:g}" text-anchor="middle">{escape(label)}</text>'


def _beside(*panels: Panel) -> str:
    if not all(shapes for shapes, _, _ in panels):
        return ""
    groups, x = [], 6.0
    for title, (shapes, width, _) in zip(("Expected", "Yours"), panels, strict=True):
        heading = f'<text y="-9" font-weight="bold">{title}</text>'
        groups.append(f'<g transform="translate({x:g} {_TOP})">{heading}{shapes}</g>')
        x += width + 24
    height = max(panel[2] for panel in panels) + _TOP + 4
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{x:g}" '
        f'viewBox="0 0 {x:g} {height:g}" '
        'font-family="monospace" font-size="12" style="max-width: 100%; background: white">'
        f"<title>The right result beside yours</title>{''.join(groups)}</svg>"
    )
