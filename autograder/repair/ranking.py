"""Which edits to try first, from how the answer fails and which lines the failures run."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from autograder.marking.evidence import EditKind
from autograder.repair.edits import Edit, Option, label_of
from autograder.repair.expressions import expression_options
from autograder.repair.sites import Site, called_name, names_in, sites_in
from autograder.repair.statements import statement_options
from autograder.repair.tracing import Run, Values

MAX_TWINS = 6


class Failure(IntEnum):
    CRASH = 0
    STRUCTURE = 1
    VALUE = 2
    SIDE_EFFECT = 3
    GRADIENT = 4


# How likely each kind of edit is to be the fix, for each kind of failure, in the order above.
_ODDS = {
    EditKind.SHAPE: (1, 1, 0.2, 0.01, 0.01),
    EditKind.TYPE: (0.8, 0.8, 0.12, 0.02, 0.1),
    EditKind.CALL: (1, 1, 0.9, 0.2, 0.2),
    EditKind.COPY: (0.1, 0.05, 0.15, 1, 0.5),
    EditKind.GRADIENT: (0.2, 0.02, 0.01, 0.02, 1),
    EditKind.BOUNDARY: (0.4, 0.8, 1, 0.2, 0.02),
    EditKind.LOGIC: (0.3, 0.5, 1, 0.3, 0.05),
    EditKind.NAME: (0.35, 0.4, 0.6, 0.1, 0.1),
    EditKind.ORDER: (0.5, 0.6, 0.8, 0.2, 0.1),
    EditKind.TERM: (0.08, 0.15, 0.3, 0.05, 0.05),
    EditKind.DROP: (0.2, 0.5, 0.6, 0.3, 0.3),
    EditKind.LEFTOVER: (9, 9, 9, 9, 9),
}


def ranked_edits(
    module: ast.Module,
    values: Values,
    failure: Failure,
    target: Run,
    failing: Sequence[Run],
    passing: Sequence[Run],
) -> list[Edit]:
    """Edits to the code that `target` ran, likeliest first."""
    suspicion = _suspicion(module, target, failing, passing)
    edits, twins = [], defaultdict[object, list[tuple[Any, Option, float]]](list)
    for site in sites_in(module, values):
        node, statement = site.node, site.statement
        # An edit to a block counts at the line that it moves or adds.
        whole = statement is node and hasattr(node, "body")
        span = range(statement.lineno, _end_of_header(statement, whole) + 1)
        here = max((suspicion.get(line, 0) for line in span), default=0)
        if not site.function and isinstance(statement, ast.Assign | ast.AnnAssign):
            here = 0.3
        elif not here:
            continue
        options = statement_options(site) if statement is node else expression_options(site)
        places = list(_places(site))
        for option in options:
            line = option.line or node.lineno
            odds = suspicion.get(line, here * 0.5) if whole else here
            weight = option.weight * _ODDS[option.kind][failure] * odds
            edits.append(Edit([(node, option)], weight))
            if weight > 0.02 and option.kind != EditKind.TERM:
                for place in places:
                    twins[label_of(option), place].append((node, option, weight))
    seen = set()
    for group in twins.values():
        mark = tuple(id(option) for _, option, _ in group)
        if 1 < len(group) <= MAX_TWINS and mark not in seen:
            seen.add(mark)
            parts = [(node, option) for node, option, _ in group]
            edits.append(Edit(parts, 0.7 * max(weight for _, _, weight in group)))
    return sorted(edits, key=lambda edit: -edit.weight)


def _end_of_header(statement: Any, whole: bool) -> int:
    if whole or not hasattr(statement, "body"):
        return int(statement.end_lineno)
    return int(max(statement.lineno, statement.body[0].lineno - 1))


def _places(site: Site) -> Iterator[object]:
    """Nodes that share one of these are twins, and may well share a slip."""
    node, parent = site.node, site.parent
    if isinstance(node, ast.Raise | ast.Assert | ast.AugAssign):
        yield type(node)
    if isinstance(node, ast.stmt):
        return
    if isinstance(parent, ast.Tuple | ast.List):
        yield id(parent)
    if isinstance(node, ast.Call):
        yield called_name(node)
    if isinstance(node, ast.Attribute):
        yield node.attr
    if not isinstance(node, ast.Constant):
        yield id(site.function), ast.dump(node)
    # The same spot in statements of the same build, as for h and then c.
    own = [] if hasattr(site.statement, "body") else list(ast.walk(site.statement))
    if own:
        yield id(site.function), tuple(map(type, own)), own.index(node)


def _suspicion(
    module: ast.Module, target: Run, failing: Sequence[Run], passing: Sequence[Run]
) -> dict[int, float]:
    """Ochiai's measure for each line, raised for the line that crashed and what feeds it."""
    scores = {}
    for line in target.lines:
        bad = sum(line in run.lines for run in failing)
        good = sum(line in run.lines for run in passing)
        scores[line] = (bad / math.sqrt(len(failing) * (bad + good))) ** 2 if bad else 0.1
    top = max(scores.values(), default=1)
    scores = {line: max(score / top, 0.15) for line, score in scores.items()}
    if not target.crash:
        return scores
    simple = [n for n in ast.walk(module) if isinstance(n, ast.stmt) and not hasattr(n, "body")]
    spans = [(node, range(node.lineno, (node.end_lineno or 0) + 1)) for node in simple]
    shares = dict.fromkeys(target.crash, 0.8) | {target.crash[-1]: 1.0}
    near = [node for node, span in spans if any(line in span for line in target.crash)]
    for share in (0.7, 0.45):
        wanted = {name for node in near for name in names_in(node)}
        feeding = [(n, span) for n, span in spans if wanted & {*_written_by(n)}]
        shares = {line: share for _, span in feeding for line in span} | shares
        near = [node for node, _ in feeding]
    return {line: shares.get(line, 0.25 * score) for line, score in scores.items()}


def _written_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Expr):  # such as `outputs.append(x)`
        return names_in(getattr(statement.value, "func", statement))
    return names_in(statement, ast.Store)
