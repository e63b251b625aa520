"""Which edits to try first, from how the answer fails and which lines the failures run."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum

from autograder.cases.case import Outcome, Trial, only_gradient_is_wrong
from autograder.marking.evidence import EditKind
from autograder.repair import tuning
from autograder.repair.closeness import is_misshapen
from autograder.repair.edits import Edit, Part, label_of
from autograder.repair.expressions import expression_options
from autograder.repair.localization import suspiciousness
from autograder.repair.sites import Site, called_name, sites_in
from autograder.repair.statements import statement_options
from autograder.repair.tracing import Run, Values


class Failure(StrEnum):
    """How a case fails. Each is a field of `tuning.Odds`."""

    CRASH = "crash"
    STRUCTURE = "structure"
    VALUE = "value"
    SIDE_EFFECT = "side_effect"
    GRADIENT = "gradient"


def failure_of(trial: Trial, run: Run) -> Failure:
    got, expected = trial.got, trial.expected
    if got.outcome == Outcome.BROKE_RULE:
        return Failure.SIDE_EFFECT if trial.case.watch == "arguments" else Failure.VALUE
    if got.fatal or expected.outcome == Outcome.RAISED:
        return Failure.VALUE
    if got.outcome != Outcome.RETURNED:
        # An error outside the answer's lines is taken to come from the backward pass.
        return Failure.CRASH if run.crash else Failure.GRADIENT
    if only_gradient_is_wrong(trial):
        return Failure.GRADIENT
    return Failure.STRUCTURE if is_misshapen(got.value, expected.value) else Failure.VALUE


def ranked_edits(
    module: ast.Module,
    values: Values,
    failure: Failure,
    target: Run,
    failing: Sequence[Run],
    passing: Sequence[Run],
) -> list[Edit]:
    """Edits to the code that `target` ran, likeliest first."""
    by_line = suspiciousness(module, target, failing, passing)
    edits = []
    alike = defaultdict[object, list[Edit]](list)
    for site in sites_in(module, values):
        if not (here := _site_suspiciousness(site, by_line)):
            continue
        similarities = list(_similarities(site))
        for edit in _edits_at(site, failure, here, by_line):
            edits.append(edit)
            if edit.weight > tuning.MIN_WEIGHT_TO_REPEAT and edit.kind != EditKind.TERM:
                for similarity in similarities:
                    alike[label_of(edit.parts[0].option), similarity].append(edit)
    edits += _repeated_edits(list(alike.values()))
    return sorted(edits, key=lambda edit: -edit.weight)


def _site_suspiciousness(site: Site, by_line: dict[int, float]) -> float:
    """That of its statement's most suspicious line, or 0 if the statement did not run."""
    statement = site.statement
    if not site.function and isinstance(statement, ast.Assign | ast.AnnAssign):
        return tuning.MODULE_CONSTANT
    last_line = statement.end_lineno
    if hasattr(statement, "body") and site.node is not statement:  # in a block's header
        last_line = max(statement.lineno, statement.body[0].lineno - 1)
    return max((by_line.get(line, 0) for line in range(statement.lineno, last_line + 1)), default=0)


def _edits_at(
    site: Site, failure: Failure, here: float, by_line: dict[int, float]
) -> Iterator[Edit]:
    node = site.node
    is_statement = node is site.statement
    is_block = is_statement and hasattr(node, "body")
    for option in statement_options(site) if is_statement else expression_options(site):
        line_score = here
        if is_block:  # the edit counts at the line that it moves or adds
            line_score = by_line.get(
                option.line or node.lineno, here * tuning.LINE_NOT_RUN_DISCOUNT
            )
        odds = getattr(tuning.ODDS_BY_KIND[option.kind], failure)
        yield Edit([Part(node, option)], option.weight * odds * line_score)


def _repeated_edits(groups: list[list[Edit]]) -> Iterator[Edit]:
    """One edit from each group of the same change at like places, as on both `h` and `c`."""
    seen = set()
    for group in groups:
        members = tuple(map(id, group))
        if 1 < len(group) <= tuning.MAX_REPEATED_PLACES and members not in seen:
            seen.add(members)
            weight = tuning.REPEATED_EDIT_DISCOUNT * max(edit.weight for edit in group)
            yield Edit([part for edit in group for part in edit.parts], weight)


def _similarities(site: Site) -> Iterator[object]:
    """Nodes that share one of these are like places, and may well share a slip."""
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
    # The same spot in statements of the same structure, as for h and then c.
    own = [] if hasattr(site.statement, "body") else list(ast.walk(site.statement))
    if own:
        yield id(site.function), tuple(map(type, own)), own.index(node)
