"""Asking workers for repairs, and running what they find. Nothing is decided here."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.answers.call_graph import function_at, used_by
from autograder.answers.syntax import functions_in, parse, unwritten
from autograder.cases.case import Trial
from autograder.marking import prices
from autograder.marking.analysis import Analysis
from autograder.marking.borrowed import described
from autograder.marking.evidence import Repair, Tier
from autograder.marking.repairs import TriedRepair, edit_to_leave_out, failures_left
from autograder.repair import tuning
from autograder.repair.edits import difference
from autograder.repair.undoing import with_mistake_undone
from autograder.runner.observing import Key, observe, tree_of, without_running
from autograder.runner.runner import Runner


class Repairer:
    """`tried` and `borrowed` keep what was found before any `RepairCutShort`."""

    def __init__(self, runner: Runner, key: Key, analysis: Analysis) -> None:
        self._runner, self._key, self._analysis = runner, key, analysis
        self.tried: list[TriedRepair] = []
        self.borrowed: TriedRepair | None = None

    def undo(self, mistake: str) -> bool:
        """Whether reversing one of the mistake's own forms makes the whole answer pass."""
        source, right = self._runner.answer.source, self._key.right_answers
        for form in self._key.forms_of(mistake):
            text = with_mistake_undone(source, form, right[0])
            repair = described(source, source, text, right) if text else None
            if not repair or len(repair.edits) > 1:
                continue
            [edit] = repair.edits
            if not 0 < len(edit.lines) <= prices.MOST_LINES_UNDONE:
                continue
            if edit.tier == Tier.DETAIL:  # no more than a small edit would show
                edit = replace(edit, change=difference(parse(source), parse(repair.source)))
            tried = self._run(Repair(repair.source, [edit]), self._analysis, holds_solution=True)
            if not tried.after.failing:
                self.tried.append(tried)
                return True
        return False

    def try_small_edits(self) -> None:
        """Search on the public cases, and run what is found on the graded ones.

        If it does not hold there, search again without its weakest edit.
        """
        defined, skip = functions_in(tree_of(self._runner)), list[str]()
        while len(self.tried) < prices.REPAIR_ATTEMPTS:
            repair, hung = self._runner.search(skip)
            if not repair:
                return
            edits = [
                replace(edit, function=function_at(min(edit.lines, default=0), defined), tier="")
                for edit in repair.edits
            ]
            self.tried.append(self._run(Repair(repair.source, edits), self._analysis))
            if not (weakest := edit_to_leave_out(self._analysis, self.tried[-1])):
                return
            skip += [*hung, weakest]

    def borrow(self, edited: TriedRepair | None, unlocated: Collection[str]) -> None:
        """Repair what the small edits have left, and find the lines of the `unlocated` mistakes.

        A case that the result fails is given to the next attempt, and the last takes a right
        function whole.
        """
        before = edited.after if edited else self._analysis
        source = edited.repair.source if edited else self._runner.answer.source
        if not (budgets := _budgets(source, before, unlocated, self._runner.checks.signatures)):
            return
        extra = _smallest([before.trials[i] for i in sorted(before.failing)], budgets)
        attempts = prices.REPAIR_ATTEMPTS if before.unexplained else 1
        for attempt in range(attempts):
            if attempt and attempt == attempts - 1:
                budgets = dict.fromkeys(budgets, 0)
            text = self._runner.repaired(source).borrow(self._key.right_answers, budgets, extra)
            repair = described(self._runner.answer.source, source, text, self._key.right_answers)
            if not repair:
                return
            tried = self._run(repair, before, holds_solution=True)
            if not (left := failures_left(before, tried)):
                self.borrowed = tried
                return
            extra += _smallest(left, self._runner.checks.signatures)

    def _run(self, repair: Repair, before: Analysis, holds_solution: bool = False) -> TriedRepair:
        def version(source: str) -> Analysis:
            edited = self._runner.repaired(source, holds_solution)
            is_runnable = not without_running(edited.checks, edited.answer)
            return observe(edited, self._key) if is_runnable else before

        after = version(repair.source)
        undone = [version(edit.undone) for edit in repair.edits] if repair.edits[1:] else [before]
        fresh: Sequence[Trial] = ()
        # Where known mistakes explain everything, no point rests on the repair.
        if before.unexplained and self._key.graded is not self._key.public:
            mended, cases = (
                before.failing_functions - after.failing_functions,
                self._key.fresh.cases,
            )
            indices = [i for i, c in enumerate(cases[: len(before.trials)]) if c.function in mended]
            repaired = self._runner.repaired(repair.source, holds_solution)
            fresh = repaired.run(self._key.fresh, indices).trials
        return TriedRepair(repair, after, tuple(undone), tuple(fresh))


def _budgets(
    source: str, analysis: Analysis, unlocated: Collection[str], graded: Collection[str]
) -> dict[str, int]:
    """An unwritten function is supplied only if a written one needs it."""
    tree = parse(source)
    defined, trials = functions_in(tree), analysis.trials
    named = (index for name in unlocated for index in analysis.named.get(name, ()))
    budgets = {trials[i].case.function: tuning.BORROWING_BUDGET_IF_EXPLAINED for i in sorted(named)}
    budgets |= {
        trials[i].case.function: tuning.BORROWING_BUDGET for i in sorted(analysis.unexplained)
    }
    blank = {*unwritten(tree, graded)}
    written = [name for name in budgets if name in defined and name not in blank]
    needed = {used for name in written for used in used_by(name, defined)}
    # A function is never edited to make up for a fault in one that it calls.
    callees = dict.fromkeys(sorted(needed & analysis.failing_functions), 0)
    return callees | {name: budget for name, budget in budgets.items() if name in needed}


def _smallest(failures: Sequence[Trial], functions: Collection[str]) -> list[Trial]:
    by_size = sorted(failures, key=lambda trial: len(str(trial.case.args)))
    by_function = ([t for t in by_size if t.case.function == name] for name in functions)
    return [trial for own in by_function for trial in own[: tuning.COUNTEREXAMPLES]]
