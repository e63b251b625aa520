"""A best-first search for a few edits that make a function pass its public cases.

Every limit is a count, so that an answer gets the same repair on any machine.
"""

import ast
import heapq
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from autograder.answers.answer import Answer
from autograder.answers.definitions import definitions
from autograder.answers.syntax import leftover_raises, parse
from autograder.calls.probe import Probe
from autograder.cases.case import SKIPPED, Outcome, Trial, only_gradient_is_wrong
from autograder.cases.public import PublicChecks
from autograder.marking.evidence import MAX_REPAIR_EDITS, EditKind, Repair, RepairEdit
from autograder.marking.recognition import Recognition, recognise
from autograder.repair.closeness import CRASHED, KNOWN, WRONG, closeness, is_misshapen
from autograder.repair.edits import LOW_RISK_EDITS, Edit, Tree, difference
from autograder.repair.ranking import Failure, ranked_edits
from autograder.repair.sites import names_in
from autograder.repair.tracing import Run, Tracer

# Runs of one candidate on one case. Most candidates need just one.
BUDGET = 2600
# Where known mistakes explain the failures, only the line is at stake.
BUDGET_IF_EXPLAINED = 500
# A chain of edits is held this long, in case fewer will do.
PATIENCE = 250
MAX_EDITS = 3
MAX_NODES = 6000
_LINES_PER_RUN = 300
_COST_OF_RANKING = 40
_NOT_RUN = Run(SKIPPED, set(), 0, [])


@dataclass
class State:
    """The answer after some edits. `promise` scales the weights of the edits that may follow."""

    module: ast.Module
    edits: tuple[Edit, ...] = ()
    promise: float = 1.0
    runs: dict[int, Run] = field(default_factory=dict)
    failing: set[int] = field(default_factory=set)
    # With the number of runs that it was made from.
    recognition: tuple[int, Recognition] | None = None


def find_repair(
    probe: Probe,
    checks: PublicChecks,
    answer: Answer,
    skip: Collection[str],
    heartbeat: Callable[[str], None],
) -> Repair | None:
    """`skip` holds the keys of edits to leave out. `heartbeat` gets the key of each that is run."""
    whole = parse(answer.source)
    module = ast.Module(definitions(whole, checks.signatures), [])
    if sum(1 for _ in ast.walk(module)) > MAX_NODES:
        return None
    # Edits may use these. One that the answer uses itself is for it to import.
    unused = sorted({"math", "torch"} - {*names_in(module)})
    module.body += [parse(f"import {name}").body[0] for name in unused]
    for node in ast.walk(module):
        if isinstance(node, ast.ExceptHandler) and not node.type:  # it would catch our stop
            node.type = ast.copy_location(ast.Name("Exception", ast.Load()), node)
    search = _Search(probe, checks, answer, skip, heartbeat)
    search.leftovers = leftover_raises(whole, checks.stub).keys()
    edits = search.repair(Tree(module).module)[:MAX_REPAIR_EDITS]
    if not edits:
        return None
    repaired, steps = _applied(module, edits), []
    for edit in edits:
        without = _applied(module, [other for other in edits if other is not edit])
        change = difference(without, repaired)
        steps.append(
            RepairEdit(edit.key, edit.kind.value, edit.lines, change, ast.unparse(without))
        )
    return Repair(ast.unparse(repaired), steps)


def _applied(module: ast.Module, edits: Sequence[Edit]) -> ast.Module:
    for edit in edits:
        module = Tree(module).edited(edit)
    return module


class _Search:
    def __init__(
        self,
        probe: Probe,
        checks: PublicChecks,
        answer: Answer,
        skip: Collection[str],
        heartbeat: Callable[[str], None],
    ) -> None:
        self._checks, self._skip, self._current = checks, skip, ""
        self._tracer = Tracer(probe, answer, lambda: heartbeat(self._current))
        self._sizes = [len(str(case.args)) for case in checks.cases]
        self._known = [
            [symptom.wrong[i] for symptom in checks.symptoms if i in symptom.wrong]
            for i in range(len(checks.cases))
        ]
        # The case that last showed an edit to be harmful goes first.
        self._order = sorted(range(len(checks.cases)), key=self._sizes.__getitem__)
        self._overhead = 0
        self.leftovers: Collection[str] = ()

    @property
    def _spent(self) -> int:
        return self._tracer.calls + self._tracer.steps // _LINES_PER_RUN + self._overhead

    def repair(self, module: ast.Module) -> tuple[Edit, ...]:
        """Function by function, since later ones are often built on earlier ones."""
        state, cases = State(module), self._checks.cases
        self._assess(state, range(len(cases)))
        for function in self._checks.signatures:
            own = {i for i, case in enumerate(cases) if case.function == function}
            outcomes = {state.runs[i].seen.outcome for i in own & state.failing}
            if not outcomes or (Outcome.NOT_STARTED in outcomes and function not in self.leftovers):
                continue
            unexplained = self._unexplained(state)
            left = max(BUDGET - self._spent, BUDGET_IF_EXPLAINED // 2)
            if not own & unexplained:
                left = min(left, BUDGET_IF_EXPLAINED)
            elif any(index > max(own) for index in unexplained):
                left = left * 3 // 4
            better = self._repair_function(state, own, self._spent + left)
            # Half a repair may only be hiding the fault of a function that this one calls.
            called = {getattr(node, "name", "") for node in definitions(state.module, [function])}
            inherits = any(cases[index].function in called for index in unexplained - own)
            if better and not (inherits and own & self._unexplained(better)):
                state = State(better.module, better.edits)
                self._assess(state, range(len(cases)))
        return state.edits

    def _repair_function(self, root: State, own: set[int], limit: int) -> State | None:
        tickets, outcomes = itertools.count(), set[str]()
        # An entry is a state with its ranked edits, if it has been opened, and the next to try.
        queue: list[tuple[float, int, State, tuple[Tree, int, list[Edit]] | None, int]]
        queue = [(-1.0, next(tickets), root, None, 0)]
        best, best_rank = None, (0.0, 0)
        most, start = len(root.edits) + MAX_EDITS, own & root.failing
        explained = not own & self._unexplained(root)
        while queue and self._spent < limit:
            _, _, state, opened, position = heapq.heappop(queue)
            if len(state.edits) >= most:
                continue
            if not opened:
                if not (opened := self._open(state, own)):
                    continue
            else:
                tree, target, edits = opened
                child = self._try(state, tree, edits[position], target, own, outcomes)
                position += 1
                if child:
                    worth = self._worth(child, root, own, start, explained)
                    if (rank := (worth, -len(child.edits))) > best_rank and worth:
                        best, best_rank = child, rank
                    if worth == 2:
                        most, limit = len(child.edits) - 1, min(limit, self._spent + PATIENCE)
                    else:
                        heapq.heappush(queue, (-child.promise, next(tickets), child, None, 0))
            if position < len(opened[2]):
                priority = -state.promise * opened[2][position].weight
                heapq.heappush(queue, (priority, next(tickets), state, opened, position))
        return best

    def _worth(
        self, child: State, root: State, own: set[int], start: set[int], explained: bool
    ) -> float:
        """2 if the function passes, 1 if known mistakes explain the rest, else the share fixed."""
        if not own <= child.runs.keys():
            return 0
        if not own & child.failing:
            others = [i for i in self._order if i not in own and i not in root.failing]
            return 2 * self._assess(child, others, root)
        kinds = {edit.kind for edit in child.edits[len(root.edits) :]}
        fixed = 1 - len(own & child.failing) / len(start)
        if len(child.edits) > len(root.edits) + 1:
            return 0
        if explained:  # it may still repair one of two known mistakes
            clean = fixed > 0 and not own & self._unexplained(child)
            return 1 if clean and self._named(child) < self._named(root) else 0
        # Where the answer ran, a moved boundary could as well put a known mistake in.
        crashed = any(root.runs[i].seen.outcome != Outcome.RETURNED for i in start)
        low_risk = kinds <= LOW_RISK_EDITS and (crashed or EditKind.BOUNDARY not in kinds)
        low_risk &= not child.edits[-1].selects
        if (low_risk or fixed > 0.3) and not own & self._unexplained(child):
            return 1 + fixed / 2
        if kinds == {EditKind.LEFTOVER}:
            return max(fixed, 0.1)
        return fixed if fixed >= 0.5 and EditKind.TERM not in kinds else 0

    def _open(self, state: State, own: set[int]) -> tuple[Tree, int, list[Edit]] | None:
        tree, self._overhead = Tree(state.module), self._overhead + _COST_OF_RANKING
        self._current = state.edits[-1].key if state.edits else ""
        self._tracer.load(state.module, keep=True)
        self._assess(state, sorted(own - state.runs.keys()))
        cases = self._checks.cases
        if not (failing := [i for i in own & state.failing if state.runs[i] is not _NOT_RUN]):
            return None
        unexplained = self._unexplained(state)
        target = min(
            failing,
            key=lambda i: (
                i not in unexplained,
                self._closeness(state.runs[i], i) > CRASHED,
                bool(cases[i].watch),
                self._sizes[i],
                i,
            ),
        )
        edits = ranked_edits(
            state.module,
            self._tracer.values(state.module, cases[target]),
            self._failure(state.runs[target], target),
            state.runs[target],
            [state.runs[i] for i in failing],
            [run for i, run in state.runs.items() if i not in state.failing],
        )
        return tree, target, edits

    def _try(
        self, state: State, tree: Tree, edit: Edit, target: int, own: set[int], outcomes: set[str]
    ) -> State | None:
        """The state after this edit, if that is a step forward that was not seen before."""
        self._current = edit.key
        module = tree.edited(edit)
        if self._current in self._skip or not (loaded := self._tracer.load(module)):
            return None
        before = state.runs[target]
        limit = 1500 + (0 if before.seen.fatal else 5 * before.steps)
        run = self._tracer.run(loaded, self._checks.cases[target], limit)
        was, now = self._closeness(before, target), self._closeness(run, target)
        further = now == was == CRASHED and run.lines > before.lines and not run.seen.fatal
        if now < was + 0.15 and not further and edit.kind != EditKind.LEFTOVER:
            return None
        child = State(module, (*state.edits, edit))
        runs_at_last = was == CRASHED and now >= WRONG and edit.kind in LOW_RISK_EDITS
        promising = now >= KNOWN or runs_at_last or edit.kind == EditKind.LEFTOVER
        if promising and not self._assess(child, [i for i in self._order if i in own], state):
            return None
        outcome = repr([(i, r.seen.value, r.crash) for i, r in sorted(child.runs.items())] or run)
        if outcome in outcomes and (own & child.failing or not child.runs):
            return None
        outcomes.add(outcome)
        likely = min(1.0, edit.weight) ** 0.5 * min(state.promise, 1)
        fixed = 1 - len(own & child.failing) / len(own & state.failing) if child.runs else 0
        if child.runs and not own & self._unexplained(child):
            likely *= 1.5 if edit.kind in LOW_RISK_EDITS else 0.5
        else:
            likely *= (0.6 if edit.kind in LOW_RISK_EDITS else 0.15) + 1.5 * fixed
        return replace(child, promise=likely)

    def _assess(self, state: State, indices: Collection[int], before: State | None = None) -> bool:
        """Run these cases, but give up at one that passed `before` and does not now."""
        if not indices or not (loaded := self._tracer.load(state.module)):
            return not indices
        hung = set[str]()
        for index in sorted(indices, key=lambda i: bool(before and i in before.failing)):
            case = self._checks.cases[index]
            run = _NOT_RUN if case.function in hung else self._tracer.run(loaded, case)
            state.runs[index] = run
            if run.seen.fatal:
                hung.add(case.function)
            if not run.seen.matches(self._checks.expected[index]):
                state.failing.add(index)
                if before and index not in before.failing:
                    self._order.sort(key=lambda i: i != index)
                    return False
        return True

    def _unexplained(self, state: State) -> set[int]:
        return state.failing - self._recognition(state).explained

    def _named(self, state: State) -> set[str]:
        return {*self._recognition(state).named}

    def _recognition(self, state: State) -> Recognition:
        if state.recognition and state.recognition[0] == len(state.runs):
            return state.recognition[1]
        checks = self._checks
        trials = [
            Trial(case, expected, state.runs.get(index, _NOT_RUN).seen)
            for index, (case, expected) in enumerate(
                zip(checks.cases, checks.expected, strict=True)
            )
        ]
        state.recognition = len(state.runs), recognise(trials, checks.symptoms)
        return state.recognition[1]

    def _closeness(self, run: Run, index: int) -> float:
        return closeness(run.seen, self._checks.expected[index], self._known[index])

    def _failure(self, run: Run, index: int) -> Failure:
        seen, expected = run.seen, self._checks.expected[index]
        if seen.outcome == Outcome.BROKE_RULE:
            is_about_arguments = self._checks.cases[index].watch == "arguments"
            return Failure.SIDE_EFFECT if is_about_arguments else Failure.VALUE
        if seen.fatal or expected.outcome == Outcome.RAISED:
            return Failure.VALUE
        if seen.outcome != Outcome.RETURNED:
            return Failure.CRASH if run.crash else Failure.GRADIENT
        if only_gradient_is_wrong(Trial(self._checks.cases[index], expected, seen)):
            return Failure.GRADIENT
        return Failure.STRUCTURE if is_misshapen(seen.value, expected.value) else Failure.VALUE
