"""The search for one function's repair: expand, screen, validate and grade, likeliest first."""

import heapq
import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from autograder.marking.evidence import EditKind
from autograder.repair import tuning
from autograder.repair.candidates import NOT_RUN, Candidate, PublicCases
from autograder.repair.closeness import CRASHED, KNOWN_MISTAKE, WRONG
from autograder.repair.edits import Edit, Tree
from autograder.repair.progress import NO_PROGRESS, Level, Progress, partial_progress, share_fixed
from autograder.repair.ranking import failure_of, ranked_edits
from autograder.repair.tracing import Run


@dataclass
class _Expansion:
    """The edits that may follow a candidate, likeliest first, to be screened on case `target`."""

    tree: Tree
    target: int
    edits: list[Edit]
    tried: int = 0


class _Task(NamedTuple):
    """Try the next edit of `expansion`, or expand the candidate if there is none yet."""

    negated_priority: float  # heapq gives the smallest first
    arrival: int  # breaks ties
    candidate: Candidate
    expansion: _Expansion | None


class FunctionSearch:
    """`own` has the indices of the function's cases, and `start` has been run on every case."""

    def __init__(
        self,
        cases: PublicCases,
        own: set[int],
        start: Candidate,
        budget: int,
        skip: Collection[str],
    ) -> None:
        self._cases, self._own, self._start, self._skip = cases, own, start, skip
        self._stop_at = cases.budget_spent + budget
        self._max_edits = len(start.edits) + tuning.MAX_EDITS_PER_FUNCTION
        self._queue: list[_Task] = []
        self._arrivals = itertools.count()
        self._behaviours_seen: set[str] = set()
        self._best: Candidate | None = None
        self._best_progress = NO_PROGRESS

    def best_candidate(self) -> Candidate | None:
        self._enqueue(self._start.priority, self._start)
        while self._queue and self._cases.budget_spent < self._stop_at:
            task = heapq.heappop(self._queue)
            candidate, expansion = task.candidate, task.expansion
            if len(candidate.edits) >= self._max_edits:
                continue
            if expansion:
                self._try_next_edit(candidate, expansion)
            else:
                expansion = self._expand(candidate)
            if expansion and expansion.tried < len(expansion.edits):
                next_edit = expansion.edits[expansion.tried]
                self._enqueue(candidate.priority * next_edit.weight, candidate, expansion)
        return self._best

    def _enqueue(
        self, priority: float, candidate: Candidate, expansion: _Expansion | None = None
    ) -> None:
        heapq.heappush(self._queue, _Task(-priority, next(self._arrivals), candidate, expansion))

    def _try_next_edit(self, parent: Candidate, expansion: _Expansion) -> None:
        edit, target = expansion.edits[expansion.tried], expansion.target
        expansion.tried += 1
        self._cases.current_edit = edit.key
        if self._cases.current_edit in self._skip:
            return
        child = Candidate(expansion.tree.edited(edit), (*parent.edits, edit))
        target_run = self._screen(parent, child, target)
        if not target_run or not self._validate(parent, child, target, target_run):
            return
        if not self._behaves_in_a_new_way(child, target_run):
            return
        child.priority = self._priority(parent, child)
        progress = self._grade(child)
        self._keep_if_best(child, progress)
        if progress.level == Level.ALL_CASES_PASS:
            self._look_only_for_fewer_edits(child)
        else:
            self._enqueue(child.priority, child)

    # Expand

    def _expand(self, candidate: Candidate) -> _Expansion | None:
        """None if the function has no failing case to aim at."""
        cases, runs = self._cases, candidate.runs
        tree = Tree(candidate.module)
        cases.rankings += 1
        cases.current_edit = candidate.edits[-1].key if candidate.edits else ""
        cases.tracer.load(candidate.module, cache_code=True)
        cases.run(candidate, sorted(self._own - runs.keys()))
        failing = [index for index in self._own & candidate.failing if runs[index] is not NOT_RUN]
        if not failing:
            return None
        target = self._choose_target(candidate, failing)
        edits = ranked_edits(
            candidate.module,
            cases.tracer.values(candidate.module, cases.checks.cases[target]),
            failure_of(cases.trial(candidate, target), runs[target]),
            target=runs[target],
            failing=[runs[index] for index in failing],
            passing=[run for index, run in runs.items() if index not in candidate.failing],
        )
        return _Expansion(tree, target, edits)

    def _choose_target(self, candidate: Candidate, failing: list[int]) -> int:
        """Prefer an unexplained failure, then a crash, then a plain case, then a small one."""
        cases, unexplained = self._cases, self._cases.unexplained(candidate)

        def preference(index: int) -> tuple[bool, bool, bool, int, int]:
            is_explained = index not in unexplained
            ran_to_the_end = cases.closeness(candidate.runs[index], index) > CRASHED
            watches_more = bool(cases.checks.cases[index].watch)
            return is_explained, ran_to_the_end, watches_more, cases.sizes[index], index

        return min(failing, key=preference)

    # Screen

    def _screen(self, parent: Candidate, child: Candidate, target: int) -> Run | None:
        """The child's run on the target case, if that is a step forward."""
        cases, before = self._cases, parent.runs[target]
        if not (loaded := cases.tracer.load(child.module)):
            return None
        max_lines = tuning.SCREENING_LINES
        if not before.seen.fatal:
            max_lines += tuning.SCREENING_SLOWDOWN * before.steps
        after = cases.tracer.run(loaded, cases.checks.cases[target], max_lines)
        was, now = cases.closeness(before, target), cases.closeness(after, target)
        is_closer = now >= was + tuning.MIN_CLOSENESS_GAIN
        crashes_later = (
            was == now == CRASHED and after.lines > before.lines and not after.seen.fatal
        )
        if is_closer or crashes_later or child.edits[-1].kind == EditKind.LEFTOVER:
            return after
        return None

    # Validate

    def _validate(self, parent: Candidate, child: Candidate, target: int, target_run: Run) -> bool:
        """False if the edit breaks a case. A mere step is not run further until it is expanded."""
        cases, kind = self._cases, child.edits[-1].kind
        was, now = cases.closeness(parent.runs[target], target), cases.closeness(target_run, target)
        ends_a_crash = was == CRASHED and now >= WRONG and kind in tuning.LOW_RISK_EDITS
        looks_like_a_fix = now >= KNOWN_MISTAKE or ends_a_crash or kind == EditKind.LEFTOVER
        if not looks_like_a_fix:
            return True
        return cases.run(child, [i for i in cases.order if i in self._own], baseline=parent)

    def _behaves_in_a_new_way(self, child: Candidate, target_run: Run) -> bool:
        """Many edits have one effect, and the first will do. Each that passes is still graded."""
        results = [(i, run.seen.value, run.crash) for i, run in sorted(child.runs.items())]
        behaviour = repr(results or target_run)
        is_new = behaviour not in self._behaviours_seen
        self._behaviours_seen.add(behaviour)
        return is_new or (bool(child.runs) and not self._own & child.failing)

    # Grade

    def _grade(self, child: Candidate) -> Progress:
        cases, own, start = self._cases, self._own, self._start
        if not own <= child.runs.keys():
            return NO_PROGRESS
        if own & child.failing:
            return partial_progress(cases, own, start, child)
        passed_elsewhere = [i for i in cases.order if i not in own and i not in start.failing]
        if cases.run(child, passed_elsewhere, baseline=start):
            return Progress(Level.ALL_CASES_PASS)
        return NO_PROGRESS

    def _keep_if_best(self, child: Candidate, progress: Progress) -> None:
        is_shorter = self._best is not None and len(child.edits) < len(self._best.edits)
        if progress > self._best_progress or (progress == self._best_progress and is_shorter):
            self._best, self._best_progress = child, progress

    def _look_only_for_fewer_edits(self, passing: Candidate) -> None:
        self._max_edits = len(passing.edits) - 1
        soon = self._cases.budget_spent + tuning.BUDGET_FOR_A_SHORTER_REPAIR
        self._stop_at = min(self._stop_at, soon)

    def _priority(self, parent: Candidate, child: Candidate) -> float:
        """How likely the child is to be on the way to a repair."""
        edit, was_validated = child.edits[-1], bool(child.runs)
        is_low_risk = edit.kind in tuning.LOW_RISK_EDITS
        if was_validated and not self._own & self._cases.unexplained(child):
            factor = tuning.LOW_RISK_AND_EXPLAINED if is_low_risk else tuning.RISKY_AND_EXPLAINED
        else:
            factor = (
                tuning.LOW_RISK_AND_UNEXPLAINED if is_low_risk else tuning.RISKY_AND_UNEXPLAINED
            )
            if was_validated:
                factor += tuning.PRIORITY_PER_SHARE_FIXED * share_fixed(self._own, parent, child)
        prior = min(edit.weight, 1.0) ** tuning.EDIT_WEIGHT_EXPONENT * min(parent.priority, 1.0)
        return prior * factor
