"""The passes of a repair towards a right answer. The package's docstring lists them."""

import ast
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from autograder.answers.answer import Answer
from autograder.answers.call_graph import function_at, used_by
from autograder.answers.definitions import definitions
from autograder.answers.syntax import functions_in, parse, top_names, unwritten
from autograder.calls.probe import Probe
from autograder.cases.public import PublicChecks
from autograder.marking.changes import Change, change_between
from autograder.marking.evidence import Tier
from autograder.repair import tuning
from autograder.repair.borrowing.alignment import Alignment
from autograder.repair.borrowing.by_statement import statement_proposals
from autograder.repair.borrowing.by_value import trace, value_proposals
from autograder.repair.borrowing.right_answers import RightAnswer
from autograder.repair.borrowing.trees import Proposal, Replacer, statements_in
from autograder.repair.candidates import Candidate, PublicCases
from autograder.repair.edits import Tree, changed
from autograder.repair.tracing import narrow_bare_excepts


def borrow_repair(
    probe: Probe,
    checks: PublicChecks,
    answer: Answer,
    right_answers: Sequence[str],
    budgets: dict[str, int],
    skip: Collection[str],
    heartbeat: Callable[[str], None],
) -> str:
    """The repaired answer. `budgets` has the functions to repair, and the runs to spend on each."""
    module = ast.Module(definitions(parse(answer.source), checks.signatures), [])
    narrow_bare_excepts(module)
    lenders = [RightAnswer(s, n, checks.signatures, module) for n, s in enumerate(right_answers)]
    module.body += [statement for lender in lenders for statement in lender.support]
    bench = _Bench(PublicCases(probe, checks, answer, heartbeat), skip)
    defined = functions_in(module)
    for function in sorted(budgets, key=lambda name: len(used_by(name, defined))):
        module = _FunctionSearch(bench, lenders, module, function).best(budgets[function]) or module
    return ast.unparse(ast.Module(definitions(module, checks.signatures), []))


def _renumbered(module: ast.Module) -> ast.Module:
    """Borrowed nodes bring their own lines and numbers, which would confuse a trace."""
    return Tree(parse(ast.unparse(module))).module


class _Bench:
    """Runs versions of the answer. Each has a key, so that one that kills its worker is skipped."""

    def __init__(self, cases: PublicCases, skip: Collection[str]) -> None:
        self.cases, self._skip, self._keys = cases, skip, map(str, itertools.count())

    def may_run(self) -> bool:
        self.cases.current_edit = next(self._keys)
        return self.cases.current_edit not in self._skip

    def alive(self, proposals: Iterator[Proposal]) -> Iterator[Proposal]:
        """Making them can take seconds, which must not look like a hang."""
        for count, proposal in enumerate(proposals):
            if count % tuning.PROPOSALS_PER_HEARTBEAT == 0:
                self.cases.tracer.heartbeat()
            yield proposal

    def run(self, module: ast.Module, indices: Collection[int]) -> Candidate:
        candidate = Candidate(module)
        if not (self.may_run() and self.cases.run(candidate, sorted(indices))):
            candidate.failing = {*indices}
        return candidate

    def passes(self, module: ast.Module, indices: Collection[int]) -> bool:
        """It stops at the first failure, and tries that case first the next time."""
        order = [index for index in self.cases.order if index in indices]
        return self.may_run() and self.cases.run(Candidate(module), order, Candidate(module))


class _Found(NamedTuple):
    rank: tuple[int, int, int]
    module: ast.Module


class _FunctionSearch:
    def __init__(
        self, bench: _Bench, lenders: Sequence[RightAnswer], module: ast.Module, function: str
    ) -> None:
        self._bench, self._cases, self._lenders = bench, bench.cases, lenders
        self._function, self._module = function, _renumbered(module)
        self._defined, self._own = functions_in(self._module), bench.cases.of_function(function)
        self._cases.tracer.load(self._module, cache_code=True)
        self._cases.max_lines = tuning.MAX_LINES_PER_RUN
        self._start = bench.run(self._module, self._cases.indices)
        self._passing = {*self._cases.indices} - self._start.failing
        self._editable = self._functions_to_edit()
        self._found: list[_Found] = []

    def best(self, budget: int) -> ast.Module | None:
        if not self._own & self._start.failing:
            return None
        self._limit_lines()
        budget = 0 if unwritten(self._module, [self._function]) else budget
        for_shrinking = budget // 2
        current: Candidate | None = self._start
        for _ in range(tuning.MAX_BORROWED_IN_A_CHAIN if budget else 0):
            if current:
                current = self._try_proposals(current, budget := budget // 2)
        if all(found.rank[0] > [*Tier].index(Tier.STEP) for found in self._found):
            self._shrink_right_answers(self._cases.budget_spent + for_shrinking)
        return min(self._found, key=_rank).module if self._found else None

    def _limit_lines(self) -> None:
        """Many proposals loop for ever, so they get only a few times the lines that are needed."""
        right = self._bench.run(self._lenders[0].module, self._own)
        runs = [*right.runs.values(), *self._start.runs.values()]
        needed = max((run.steps for run in runs if not run.seen.fatal), default=0)
        self._cases.max_lines = tuning.SCREENING_LINES + tuning.SCREENING_SLOWDOWN * needed

    def _functions_to_edit(self) -> list[str]:
        """The function, and whatever its failing cases ran that has no cases of its own."""
        runs = (self._start.runs.get(index) for index in self._own & self._start.failing)
        ran = {function_at(line, self._defined) for run in runs if run for line in run.lines}
        tested = {case.function for case in self._cases.checks.cases}
        passing = tested - {self._cases.checks.cases[i].function for i in self._start.failing}
        # A constructor can pass its own cases, and still set up the wrong thing.
        spared = {name for name in tested if name not in passing or not name.endswith("__init__")}
        lent = {getattr(s, "name", "") for lender in self._lenders for s in lender.support}
        others = ran - spared - lent
        return [name for name in self._defined if name == self._function or name in others]

    def _try_proposals(self, current: Candidate, budget: int) -> Candidate | None:
        """If none passes, the result is the version that fixes most cases and breaks none."""
        failing, stop_at = self._own & current.failing, self._cases.budget_spent + budget
        target = min(sorted(failing), key=self._cases.sizes.__getitem__)
        replacer, best, fewest = Replacer(current.module), None, len(failing)
        rewrites = set[str]()
        proposals = self._bench.alive(self._proposals(current.module, failing))
        for proposal in sorted(proposals, key=_cost):
            if (
                self._cases.budget_spent > stop_at
                or len(rewrites) > tuning.MAX_REWRITES_PASSED_OVER
            ):
                break
            module = replacer.replaced(proposal.old, proposal.new)
            if not self._bench.passes(module, [target]):
                continue
            if not self._bench.passes(module, self._own - failing):
                continue
            if left := self._bench.run(module, failing - {target}).failing:
                if len(left) < fewest:
                    best, fewest = module, len(left)
            elif (lent := _lent_text(proposal)) not in rewrites and (tier := self._keep(module)):
                if tier != Tier.WHOLE:
                    return None
                rewrites.add(lent)
        if not best:
            return None
        self._cases.tracer.load(best := _renumbered(best), cache_code=True)
        return self._bench.run(best, self._own)

    def _proposals(self, module: ast.Module, failing: set[int]) -> Iterator[Proposal]:
        """Of those that cost the same, the first here is tried first."""
        cases, defined = self._cases, functions_in(module)
        plain = [i for i in sorted(failing) if not cases.checks.cases[i].draws]
        largest = sorted(plain, key=lambda i: -cases.sizes[i])[: tuning.CASES_TRACED]
        traced = [cases.checks.cases[i] for i in largest] if self._bench.may_run() else []
        ours = trace(cases.tracer, module, traced)
        for lender in self._lenders[: tuning.RIGHT_ANSWERS_TRACED]:
            theirs = trace(cases.tracer, lender.module, traced)
            for name, lent in itertools.product(self._editable, self._counterparts(lender)):
                yield from value_proposals(defined[name], ours, lent, theirs)
        for name in self._editable:
            graded = name if name in cases.checks.signatures else self._function
            versions = [lender.in_terms_of(graded, defined[name]) for lender in self._lenders]
            lenders = [version for version in versions if version]
            yield from statement_proposals(defined[name], lenders)
            alignments = sorted((Alignment(defined[name], lent) for lent in lenders), key=_cost)
            for alignment in alignments[: tuning.RIGHT_ANSWERS_ALIGNED]:
                yield from alignment.proposals()

    def _counterparts(self, lender: RightAnswer) -> Iterator[ast.FunctionDef]:
        """The right answer's function, and its own helpers."""
        for name in used_by(self._function, lender.functions):
            is_helper = name not in self._cases.checks.signatures
            if name in lender.functions and (name == self._function or is_helper):
                yield lender.functions[name]

    def _shrink_right_answers(self, stop_at: int) -> None:
        """Take every difference from the nearest ones, then give back each that is not needed."""
        own = self._defined[self._function]
        versions = [(r, r.in_terms_of(self._function, own)) for r in self._lenders]
        aligned = [(Alignment(own, lent), lender) for lender, lent in versions if lent]
        shrunk = 0
        for alignment, lender in sorted(aligned, key=lambda pair: pair[0].cost):
            replacer = Replacer(self._with_methods_of(lender))
            taken = sorted(alignment.differences, key=lambda pair: -alignment.differences[pair])
            if not self._bench.passes(replacer.replaced(own, alignment.taking(taken)), self._own):
                continue
            for pair in [*taken, *taken]:
                if self._cases.budget_spent >= stop_at:
                    break
                fewer = [other for other in taken if other is not pair]
                version = replacer.replaced(own, alignment.taking(fewer))
                if pair in taken and self._bench.passes(version, self._own):
                    taken = fewer
            shrunk += bool(self._keep(replacer.replaced(own, alignment.taking(taken))))
            if shrunk >= (
                tuning.RIGHT_ANSWERS_ALIGNED if self._cases.budget_spent < stop_at else 1
            ):
                return

    def _with_methods_of(self, lender: RightAnswer) -> ast.Module:
        """The answer, with any methods that the right function needs and the student lacks."""
        [owner] = top_names([self._function])
        needed = [n for n in used_by(self._function, lender.functions) if n not in self._defined]
        methods = [lender.functions[name] for name in needed if name.startswith(f"{owner}.")]
        body = [
            changed(node, body=[*node.body, *methods])
            if isinstance(node, ast.ClassDef) and node.name == owner
            else node
            for node in self._module.body
        ]
        return ast.Module(body, [])

    def _keep(self, module: ast.Module) -> Tier | None:
        """Record a version in which the function passes, unless it breaks another."""
        if not self._bench.passes(module, self._passing - self._own):
            return None
        module = _renumbered(module)
        # Code of the student's that no longer matters must not count as kept.
        rank = self._rank_of(module)
        if (bare := self._rank_of(pruned := self._pruned(module)))[0] > rank[0]:
            module, rank = pruned, bare
        self._found.append(_Found(rank, module))
        return [*Tier][rank[0]]

    def _pruned(self, module: ast.Module) -> ast.Module:
        statements = list(statements_in(functions_in(module)[self._function].body))
        for statement in reversed(statements):
            body = functions_in(module)[self._function].body
            at = (statement.lineno, statement.col_offset)
            current = next((s for s in statements_in(body) if (s.lineno, s.col_offset) == at), None)
            without = Replacer(module).replaced(current, []) if current else None
            if without and self._bench.passes(without, self._own):
                module = without
        return module

    def _rank_of(self, module: ast.Module) -> tuple[int, int, int]:
        changes = self._changes(module)
        tier = max(([*Tier].index(change.tier) for change in changes), default=0)
        return tier, sum(c.size for c in changes), sum(len(c.lines) for c in changes)

    def _changes(self, module: ast.Module) -> list[Change]:
        defined, found = functions_in(module), []
        for name in self._editable:
            lent = {*used_by(name, defined)} - {*used_by(name, self._defined)}
            helpers = [defined[n] for n in lent if n not in self._cases.checks.signatures]
            found.append(change_between(self._defined[name], defined[name], helpers))
        return [change for change in found if change.places]


def _lent_text(proposal: Proposal) -> str:
    parts = proposal.new if isinstance(proposal.new, list) else [proposal.new]
    return " ".join(ast.dump(part) for part in parts if part is not proposal.old)


def _rank(found: _Found) -> tuple[int, int, int]:
    return found.rank


def _cost(option: Proposal | Alignment) -> float:
    return option.cost
