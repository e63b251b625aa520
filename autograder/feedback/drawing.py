"""A failure as a picture, in SVG, with the right result on the left and the student's beside it."""

import math
import re
from collections.abc import Mapping, Sequence
from html import escape, unescape

from autograder.cases.case import Trial
from autograder.cases.compare import first_difference, pooled
from autograder.cases.source import as_source
from autograder.cases.values import Plain, kind_of, parts_of
from autograder.feedback.differences import Difference
from autograder.feedback.wording import ordinal

MAX_ROWS, MAX_COLUMNS, MAX_LEAVES = 12, 8, 14
_ROW, _TOP = 24, 26
_PLAIN, _WRONG, _RIGHT = "#f4f6f9", "#ffd0cb", "#cdeed9"

Panel = tuple[str, float, float]  # its shapes, width and height
Beam = list[tuple[tuple[int, ...], float]]
TokenNames = Mapping[int, str]


def drawing(trial: Trial, found: Difference, names: TokenNames) -> str:
    """An SVG of the difference, or "" where a picture would say no more than the text."""
    got, expected = trial.got, trial.expected
    if kind_of(got.value) == kind_of(expected.value) == "sample":
        return _bars(got.value["sample"], expected.value["sample"])
    if picture := _beams(trial, found, names):
        return picture
    for actual, wanted in (_first_tensors(got.value, expected.value), (found.got, found.expected)):
        if _can_be_gridded(actual, wanted):
            tolerance = expected.tolerance
            pairs = list(zip(actual["tensor"], wanted["tensor"], strict=True))
            marks = [bool(first_difference(*pair, tolerance=tolerance)) for pair in pairs]
            subject = found.subject if wanted == found.expected else "the tensor that is wrong"
            rows = " Each row has its index on the left." if wanted["shape"][1:] else ""
            caption = f"The numbers in {subject}.{rows} Those that differ are coloured."
            return _beside(caption, _grid(wanted, marks, _RIGHT), _grid(actual, marks, _WRONG))
    return ""


def caption_of(figure: str) -> str:
    """It is shown as text under the picture, where it can wrap."""
    found = re.search("<desc>(.*?)</desc>", figure)
    return unescape(found[1]) if found else ""


def stacked(figure: str) -> str:
    """For a phone: the same picture, with the student's panel under the expected one."""
    size = re.search(r'width="[\d.]+" viewBox="0 0 ([\d.]+) ([\d.]+)"', figure)
    moves = list(re.finditer(r"translate\(([\d.]+) \d+\)", figure))
    if not size or len(moves) != 2:
        return figure
    middle, height = float(moves[1][1]), float(size[2])
    width = max(middle, float(size[1]) - middle) - 18
    figure = figure.replace(moves[1][0], f"translate(6 {height + _TOP:g})")
    return figure.replace(size[0], f'width="{width:g}" viewBox="0 0 {width:g} {2 * height:g}"')


def _beams(trial: Trial, found: Difference, names: TokenNames) -> str:
    got, expected = trial.got, trial.expected
    rounds = [(got.stages.get(label), wanted) for label, wanted in expected.stages.items()]
    wrong = next((i for i, pair in enumerate(rounds) if first_difference(*pair)), None)
    views = [("the result", [(got.value, expected.value)])]
    views.append((found.subject, [(found.got, found.expected)]))
    if wrong is not None and not _is_reordered(_beam(got.value), _beam(expected.value)):
        views.insert(0, (list(expected.stages)[wrong], rounds[: wrong + 1]))
    boxes = "Each box is a token, shown by its name or its id in the vocabulary."
    for subject, pairs in views:
        theirs, ours = ([_beam(pair[side]) for pair in pairs] for side in (0, 1))
        if not (all(theirs) and all(ours)):
            continue
        # A tree has one place for each hypothesis, so it shows neither an order nor a repeat.
        if _is_reordered(theirs[-1], ours[-1]) or len(dict(theirs[-1])) < len(theirs[-1]):
            return _beside(
                f"The hypotheses in {subject}, in order, each with its log-probability. {boxes} "
                "The rows that differ are coloured.",
                _ranking(ours[-1], theirs[-1], _RIGHT, names),
                _ranking(theirs[-1], ours[-1], _WRONG, names),
            )
        return _beside(
            f"The hypotheses in {subject}, each a path from BOS that ends with its "
            f"log-probability. {boxes} A hypothesis that differs ends in a coloured box.",
            _tree(ours, theirs[-1], _RIGHT, names),
            _tree(theirs, ours[-1], _WRONG, names),
        )
    return ""


def _is_reordered(got: Beam, expected: Beam) -> bool:
    theirs, ours = ([tokens for tokens, _ in beam] for beam in (got, expected))
    return theirs != ours and sorted(theirs) == sorted(ours)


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
    return [(tuple(tokens), logp) for tokens, logp in pairs] if sound else []


def _ranking(beam: Beam, other: Beam, colour: str, names: TokenNames) -> Panel:
    if len(beam) > MAX_LEAVES:
        return "", 0, 0
    shapes, end = [], 56 + 42 * max(len(tokens) for tokens, _ in beam)
    for row, (tokens, logp) in enumerate(beam):
        same = row < len(other) and tokens == other[row][0]
        fill = _PLAIN if same and not first_difference(logp, other[row][1]) else colour
        y = row * (_ROW + 4)
        shapes += [_text(26, y, ordinal(row)), _text(end + 28, y, f"{logp:.4g}")]
        shapes += [_box(56 + 42 * i, y, 42, _token(t, names), fill) for i, t in enumerate(tokens)]
    return "".join(shapes), end + 56, len(beam) * (_ROW + 4)


def _token(token: int, names: TokenNames) -> str:
    return names.get(token) or f"id {token}"


def _tree(rounds: Sequence[Beam], rival: Beam, colour: str, names: TokenNames) -> Panel:
    """Every hypothesis so far. Those in the last beam have their log-probability."""
    last, other = dict(rounds[-1]), dict(rival)
    nodes = sorted({path[:n] for beam in rounds for path, _ in beam for n in range(len(path) + 1)})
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
                f'<path d="M{from_x + 40:g} {from_y + 11:g}L{x:g} {y + 11:g}" stroke="#888"/>'
            )
        differs = node in last and first_difference(last[node], other.get(node))
        boxes.append(
            _box(
                x, y, 42, _token(node[-1], names) if node else "BOS", colour if differs else _PLAIN
            )
        )
        if node in leaves:
            boxes.append(_text(x + 70, y, f"{last[node]:.4g}" if node in last else "dropped"))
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
    return _beside("Each result, with the share of the draws that gave it.", *panels)


def _box(x: float, y: float, width: float, label: str, fill: str) -> str:
    size = f'x="{x:g}" y="{y:g}" width="{width - 2:g}" height="{_ROW - 2}"'
    return f'<rect {size} rx="3" fill="{fill}" stroke="#bbc"/>' + _text(x + width / 2 - 1, y, label)


def _text(x: float, y: float, label: str) -> str:
    if not label:
        return ""
    return f'<text x="{x:g}" y="{y + 15:g}" text-anchor="middle">{escape(label)}</text>'


def _beside(caption: str, *panels: Panel) -> str:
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
        f"<title>The right result beside yours</title><desc>{escape(caption)}</desc>"
        f"{''.join(groups)}</svg>"
    )
